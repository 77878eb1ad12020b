use irgym_protocol::{ErrorKind, Result};

use crate::ffi::{self, checked};

/// The options of LLVM's own command line that a program's flags give.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct UserOptions {
    pub words: Vec<String>,
    /// Clang has taken them, so one that LLVM lacks is clang's own and no mistake.
    pub are_checked: bool,
}

impl UserOptions {
    /// They are process-wide while `work` runs, so only one thread may be in LLVM, and calls must not nest.
    pub fn hold<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.words.is_empty() {
            return work();
        }
        let words = self.words.join("\0");
        // SAFETY: it takes no pointer but in a slice and a sink, which are valid for the call.
        let set = checked(ErrorKind::Usage, |error| unsafe {
            ffi::irgym_set_options((&words).into(), self.are_checked, error)
        });
        let result = set.and_then(|()| work());
        // SAFETY: it takes nothing.
        unsafe { ffi::irgym_reset_options() };
        result
    }
}
