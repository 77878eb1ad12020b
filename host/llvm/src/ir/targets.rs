//! What this LLVM is, and what it can generate code for.

use std::sync::Once;

use crate::ffi::{self, collect};

pub(crate) fn initialize() {
    static ONCE: Once = Once::new();
    // SAFETY: `ONCE` keeps other threads out while LLVM registers its targets.
    ONCE.call_once(|| unsafe { ffi::irgym_initialize() });
}

pub fn llvm_version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

pub fn names() -> Vec<String> {
    initialize();
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    let mut names: Vec<String> = collect(|sink| unsafe { ffi::irgym_target_names(sink) });
    names.sort();
    names
}

pub fn host_triple() -> String {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    collect(|sink| unsafe { ffi::irgym_host_triple(sink) })
}

/// Whether two triples name one target, spelling and vendor aside.
pub fn same(first: &str, second: &str) -> bool {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    unsafe { ffi::irgym_same_target(first.into(), second.into()) }
}
