//! What a module says of how to lower it, in words for `clang -cc1`. With them, IR needs no clang.

use crate::Module;
use crate::ffi::{self, collect};

impl Module {
    /// What `clang --target=TRIPLE -Oz` would choose.
    pub fn default_job(&self, triple: &str) -> Vec<String> {
        // SAFETY: the module is live.
        collect(|sink| unsafe { ffi::irgym_driver_defaults(triple.into(), self.raw(), sink) })
    }

    /// The ISA, ABI and code model that it was compiled for.
    pub fn recorded_job(&self) -> Vec<String> {
        // SAFETY: the module is live.
        collect(|sink| unsafe { ffi::irgym_recorded_flags(self.raw(), sink) })
    }
}
