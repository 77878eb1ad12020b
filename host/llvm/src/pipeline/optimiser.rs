use irgym_protocol::choices::Plan;
use irgym_protocol::codegen::Codegen;
use irgym_protocol::os_text::from_text;
use irgym_protocol::{Error, ErrorKind, Level, Pipeline, Result};

use super::plan;
use crate::ffi::{self, Tuning, checked, collect};
use crate::{Machine, Module};

/// What an optimiser can run.
#[derive(Clone, Copy)]
pub enum Passes<'a> {
    /// LLVM's default pipeline.
    Level(Level),
    /// As for `opt -passes`.
    Text(&'a str),
    /// The same, but one function pass is spared the functions in which it has no work. LLVM's options must be unset.
    Action(&'a str),
    Tree(&'a Pipeline),
}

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
        let vectorize = |given, default| if codegen.level == Some(level) { given } else { default };
        let tuning = Tuning {
            unroll_loops: !codegen.no_unrolling && level != Level::O1,
            vectorize_loops: vectorize(codegen.vectorize_loops, level == Level::O3),
            vectorize_slp: vectorize(codegen.vectorize_slp, level != Level::O0),
            track_assignments: level != Level::O0 && codegen.debugger_tuning != "lldb",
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

    /// Runs passes, and says whether they claim to have changed the module. With an empty plan they run as they are.
    ///
    /// LLVM's options are process-wide, so only one thread may be in here with a plan. One that adds function passes needs
    /// their [`slot`](crate::slot) in the pipeline. If it leaves invalid IR, the error is of the kind `Refused`.
    pub fn optimise(&self, module: &mut Module, passes: Passes, plan: &Plan) -> Result<bool> {
        let text;
        let (passes, text) = match passes {
            Passes::Text("") | Passes::Action("") => return Ok(false),
            Passes::Text(text) if plan.is_empty() => (ffi::PASSES_TEXT, text),
            Passes::Action(text) if plan.is_empty() => (ffi::PASSES_ACTION, text),
            Passes::Level(level) if plan.is_empty() => (level_passes(level), ""),
            Passes::Tree(pipeline) if plan.is_empty() => {
                text = pipeline.to_string();
                (ffi::PASSES_TEXT, &*text)
            }
            _ => {
                text = plan::steerable(self.tree(passes)?, plan)?;
                (ffi::PASSES_TEXT, &*text)
            }
        };
        let (plan, mut changed) = (plan::encode(plan)?, false);
        // SAFETY: both are live, and the module is ours to change.
        checked(ErrorKind::Usage, |error| unsafe {
            ffi::irgym_optimise(self.raw, module.raw_mut(), passes, text.into(), (&plan).into(), &mut changed, error)
        })?;
        module.check_diagnostics().map(|()| changed)
    }

    /// Runs function passes on the functions that have these names, and says whether they claim a change.
    pub fn optimise_only(&self, module: &mut Module, names: &[String], passes: &str) -> Result<bool> {
        let (names, mut changed) = (from_text(&names.join("\0")), false);
        let names = names.as_encoded_bytes();
        // SAFETY: both are live, and the module is ours to change.
        checked(ErrorKind::Usage, |error| unsafe {
            ffi::irgym_optimise_only(self.raw, module.raw_mut(), names.into(), passes.into(), &mut changed, error)
        })?;
        module.check_diagnostics().map(|()| changed)
    }

    fn tree(&self, passes: Passes) -> Result<Pipeline> {
        match passes {
            Passes::Level(level) => self.pipeline(level).parse(),
            Passes::Text(text) | Passes::Action(text) => text.parse(),
            Passes::Tree(pipeline) => Ok(pipeline.clone()),
        }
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
        collect(|sink| unsafe { ffi::irgym_print_passes(self.raw, ffi::PASSES_TEXT, passes.into(), sink) })
    }

    /// What [`Passes::Level`] runs, as `opt -passes` text.
    pub fn pipeline(&self, level: Level) -> String {
        // SAFETY: the optimiser is live.
        collect(|sink| unsafe { ffi::irgym_print_passes(self.raw, level_passes(level), "".into(), sink) })
    }
}

impl Module {
    /// True if the text is one pass, and the module has none of the construct that it acts on.
    pub fn is_immune_to(&self, passes: &str) -> bool {
        // SAFETY: the module is live.
        unsafe { ffi::irgym_lacks_trigger(self.raw(), passes.into()) }
    }
}

fn level_passes(level: Level) -> ffi::Passes {
    match level {
        Level::O0 => ffi::PASSES_O0,
        Level::O1 => ffi::PASSES_O1,
        Level::O2 => ffi::PASSES_O2,
        Level::O3 => ffi::PASSES_O3,
        Level::Os => ffi::PASSES_OS,
        Level::Oz => ffi::PASSES_OZ,
    }
}

impl Drop for Optimiser {
    fn drop(&mut self) {
        // SAFETY: the optimiser is ours, and its machine is dropped after it.
        unsafe { ffi::irgym_dispose_optimiser(self.raw) }
    }
}
