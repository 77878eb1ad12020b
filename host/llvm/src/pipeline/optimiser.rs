use irgym_protocol::{Error, Level, Result};

use crate::ffi::{self, Tuning, collect};
use crate::{Codegen, Machine, Module};

/// Runs pipelines on any module of one target. No analysis survives from one run to the next.
pub struct Optimiser {
    raw: *mut ffi::Optimiser,
    machine: Option<Machine>,
}

impl Optimiser {
    /// Acts as stock `opt` does on a module with this triple, which may be empty.
    pub fn like_opt(triple: &str) -> Result<Self> {
        let machine = (!triple.is_empty()).then(|| Machine::like_opt(triple)).transpose()?;
        Ok(Self::new(machine, None))
    }

    /// Acts as clang does with these flags at this level.
    pub fn like_clang(codegen: &Codegen, level: Level) -> Result<Self> {
        let vectorize = |flag, default| if codegen.is_for(level) { codegen.has(flag) } else { default };
        let tuning = Tuning {
            unroll_loops: !codegen.has("-fno-unroll-loops"),
            vectorize_loops: vectorize("-vectorize-loops", level == Level::O3),
            vectorize_slp: vectorize("-vectorize-slp", level != Level::O0),
            track_assignments: level != Level::O0 && codegen.value("-debugger-tuning=") != "lldb",
        };
        Ok(Self::new(Some(Machine::like_clang(codegen, level)?), Some(&tuning)))
    }

    fn new(machine: Option<Machine>, tuning: Option<&Tuning>) -> Self {
        let tuning = tuning.map_or(std::ptr::null(), std::ptr::from_ref);
        // SAFETY: the machine may be null, and otherwise lives as long as the optimiser, which owns it.
        let raw = unsafe { ffi::irgym_optimiser(machine.as_ref().map_or(std::ptr::null_mut(), Machine::raw), tuning) };
        Self { raw, machine }
    }

    pub fn machine(&self) -> Option<&Machine> {
        self.machine.as_ref()
    }

    /// Runs `opt -passes` text, and says whether the passes claim to have changed the module.
    pub fn run(&self, module: &mut Module, passes: &str) -> Result<bool> {
        if passes.is_empty() {
            return Ok(false);
        }
        let mut error = String::new();
        // SAFETY: both are live, and the module is ours to change.
        let changed = unsafe { ffi::irgym_run_passes(self.raw, module.raw_mut(), passes.into(), (&mut error).into()) };
        if !error.is_empty() {
            return Err(Error::usage(error));
        }
        module.check_diagnostics().map(|()| changed)
    }

    /// The same pipeline with the adaptors that `opt` infers from its first pass written out, so that others can follow it.
    pub fn as_module_passes(&self, passes: &str) -> Result<String> {
        let mut result = String::new();
        // SAFETY: the optimiser is live.
        let is_valid = unsafe { ffi::irgym_as_module_passes(self.raw, passes.into(), (&mut result).into()) };
        if is_valid { Ok(result) } else { Err(Error::usage(result)) }
    }

    /// The passes that a text stands for, as LLVM prints them. It is empty if the text is invalid.
    pub fn expansion(&self, passes: &str) -> String {
        // SAFETY: the optimiser is live.
        collect(|sink| unsafe { ffi::irgym_reading(self.raw, passes.into(), sink) })
    }

    /// As [`Optimiser::run`], for LLVM's default pipeline at a level.
    pub fn run_level(&self, module: &mut Module, level: Level) -> Result<bool> {
        // SAFETY: both are live, and the module is ours to change.
        let changed = unsafe { ffi::irgym_run_level(self.raw, module.raw_mut(), letter(level)) };
        module.check_diagnostics().map(|()| changed)
    }

    /// What [`Optimiser::run_level`] runs, as `opt -passes` text.
    pub fn pipeline(&self, level: Level) -> String {
        // SAFETY: the optimiser is live.
        collect(|sink| unsafe { ffi::irgym_print_level(self.raw, letter(level), sink) })
    }
}

impl Module {
    /// True if the text is one pass, and the module has none of the construct that it acts on.
    pub fn is_immune_to(&self, passes: &str) -> bool {
        // SAFETY: the module is live.
        unsafe { ffi::irgym_lacks_trigger(self.raw(), passes.into()) }
    }
}

fn letter(level: Level) -> std::ffi::c_char {
    (match level {
        Level::O0 => b'0',
        Level::O3 => b'3',
        Level::Oz => b'z',
    }) as _
}

impl Drop for Optimiser {
    fn drop(&mut self) {
        // SAFETY: the optimiser is ours, and its machine is dropped after it.
        unsafe { ffi::irgym_dispose_optimiser(self.raw) }
    }
}
