//! What in a module makes a pass unsafe, or keeps the back end from lowering it.

use irgym_protocol::{Error, Result};

use crate::{Module, ffi};

/// Fails unless this very text has a guard.
pub fn check_guard(passes: &str) -> Result<()> {
    // SAFETY: it takes no pointer but in a slice, which is valid for the call.
    if unsafe { ffi::irgym_knows_hazard(passes.into()) } {
        return Ok(());
    }
    Err(Error::usage(format_args!("there is no guard for `{passes:.200}`"))
        .note("`irgym actions` shows which actions have one"))
}

impl Module {
    /// Whether these passes could change what the module does, or crash on it.
    pub fn is_at_risk_from(&self, passes: &str) -> Result<bool> {
        // SAFETY: the module is live, and is only read.
        check_guard(passes).map(|()| unsafe { ffi::irgym_has_hazard(self.raw(), passes.into()) })
    }

    /// The passes that must still run before the module can be lowered and linked, as for a coroutine. Mostly it is empty.
    pub fn outstanding_passes(&self) -> Vec<String> {
        // SAFETY: the module is live.
        ffi::collect(|sink| unsafe { ffi::irgym_outstanding_passes(self.raw(), sink) })
    }
}
