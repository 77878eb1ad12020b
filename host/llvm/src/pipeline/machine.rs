use std::ptr::NonNull;

use irgym_protocol::{Error, Level, Result};

use super::target_options;
use crate::ffi::{self, Sink};
use crate::{Codegen, Module, targets};

/// An `llvm::TargetMachine`.
pub struct Machine(NonNull<ffi::TargetMachine>);

impl Machine {
    /// The machine that clang makes for these flags at this level.
    pub fn like_clang(codegen: &Codegen, level: Level) -> Result<Self> {
        Self::create(|error| target_options::clang_machine(codegen, level, error))
    }

    /// The machine that stock `opt` makes when it is given no flags.
    pub fn like_opt(triple: &str) -> Result<Self> {
        // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
        Self::create(|error| unsafe { ffi::irgym_opt_machine(triple.into(), error) })
    }

    fn create(make: impl FnOnce(Sink) -> *mut ffi::TargetMachine) -> Result<Self> {
        targets::initialize();
        let mut error = String::new();
        NonNull::new(make((&mut error).into())).map(Self).ok_or_else(|| Error::input(error))
    }

    /// Gives the module this machine's triple and data layout, as clang does with IR input.
    pub fn retarget(&self, module: &mut Module) {
        // SAFETY: both are live.
        unsafe { ffi::irgym_retarget(self.raw(), module.raw_mut()) }
    }

    /// Emits an object. Code generation rewrites the IR, so the module is of no further use.
    pub fn lower(&self, mut module: Module) -> Result<Vec<u8>> {
        self.retarget(&mut module);
        let mut object = Vec::new();
        // SAFETY: both are live, and the module is ours to change.
        if !unsafe { ffi::irgym_lower(self.raw(), module.raw(), (&mut object).into()) } {
            return Err(Error::input(format_args!("LLVM cannot write objects for {}", module.triple())));
        }
        module.check_diagnostics()?;
        Ok(object)
    }

    pub(crate) fn raw(&self) -> *mut ffi::TargetMachine {
        self.0.as_ptr()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: the machine is ours, and whatever borrowed it is gone.
        unsafe { ffi::irgym_dispose_machine(self.raw()) }
    }
}
