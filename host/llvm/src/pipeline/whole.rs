//! A whole program: which of its symbols stay visible to the link.

use irgym_protocol::Result;
use irgym_protocol::compile::{Sketch, Visibility};

use crate::Module;
use crate::ffi::{self, collect};

impl Module {
    /// The symbols that a whole program keeps whatever it exports.
    pub fn needed_symbols(&self) -> Vec<String> {
        // SAFETY: the module is live.
        collect(|names| unsafe { ffi::irgym_needed_symbols(self.raw(), names) })
    }

    pub fn sketch(&mut self, Sketch { ignores_math_errno, features }: &Sketch) {
        // SAFETY: the module is live and ours to change.
        unsafe { ffi::irgym_sketch(self.raw_mut(), *ignores_math_errno, features.into()) }
    }

    /// Hides the symbols that the link does not need, and calls `optimise`. With `with_stand_ins`, each of them then gets
    /// an empty definition.
    pub fn as_whole(
        &mut self,
        visibility: &Visibility,
        with_stand_ins: bool,
        optimise: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let (exports, wrapped) = (visibility.exports.join("\0"), visibility.wrapped.join("\0"));
        // SAFETY: the module is live and ours to change, and the result keeps no reference to it.
        let hidden = unsafe { ffi::irgym_hide_symbols(self.raw_mut(), (&exports).into(), (&wrapped).into()) };
        let optimised = optimise(self);
        // SAFETY: as above, and `hidden` is freed once.
        unsafe { ffi::irgym_finish_whole(self.raw_mut(), hidden, with_stand_ins) };
        optimised.and_then(|_| self.verify())
    }
}
