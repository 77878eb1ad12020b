//! Says on standard error what LLVM was doing when it takes the process down.

use irgym_protocol::DEATH_MARK;

use crate::ffi;

/// Reports fatal errors and signals from now on. Call it before wasmtime installs its handlers, which chain to these.
pub fn install() {
    // SAFETY: it copies what it is lent into a fixed static buffer.
    unsafe { ffi::irgym_report_crashes(DEATH_MARK.into()) };
}

/// Names the work under way, or none with the empty text. A running pass is named in its place.
pub fn set_activity(what: &str) {
    // SAFETY: it copies what it is lent into a fixed static buffer.
    unsafe { ffi::irgym_set_activity(what.into()) };
}

/// Goes up with each pass, so another thread can tell progress from a hang.
pub fn passes_started() -> u64 {
    // SAFETY: it only reads fixed static buffers.
    unsafe { ffi::irgym_passes_started() }
}

/// Writes the report, for a death that is no crash.
pub fn report() {
    // SAFETY: it only reads fixed static buffers.
    unsafe { ffi::irgym_report_death() };
}

/// Exits without running LLVM's static destructors, which another thread may be inside of.
pub fn exit(status: i32) -> ! {
    // SAFETY: it only calls `_exit`.
    unsafe { ffi::irgym_exit(status) }
}
