//! The back end. LLVM's options are process-wide, so only one thread may be in here with a plan.

use std::sync::Arc;

use irgym_protocol::choices::table::Goal;
use irgym_protocol::choices::{Choice, Findings, Plan};
use irgym_protocol::compile::{Lowered, Price, Scrutiny, SideOutput};
use irgym_protocol::{ErrorKind, Result};

use super::machine::Machine;
use super::plan::{check_unplaced, encode};
use crate::Module;
use crate::ffi::{self, Name, Receiver, Sink, Slice, checked};

/// How to lower. The default is clang's own compile.
#[derive(Clone, Copy, Default)]
pub struct Job<'a> {
    /// Present unless the object is to be clang's own, even if all the choices were the middle end's.
    pub tuned: Option<Tuned<'a>>,
    pub with_prices: bool,
}

#[derive(Clone, Copy)]
pub struct Tuned<'a> {
    pub plan: &'a Plan,
    /// The module's, for its special functions are kept from the outliner.
    pub findings: &'a Findings,
    pub scrutiny: Scrutiny,
}

type Frames = (Vec<Name>, Vec<u64>);

/// What else a lowering finds out.
pub(super) enum Extra<'a> {
    Nothing,
    /// For a part: the words of each function that has a price.
    Steps(&'a mut Vec<Vec<u32>>),
    Frames(&'a mut Frames),
}

impl Machine {
    /// Emits an object. Code generation rewrites the IR, so the module is of no further use.
    ///
    /// What the machine verifier, an audit or a pass's checker finds is an error of the kind `Refused`.
    pub fn lower(&self, module: Module, job: Job) -> Result<Lowered> {
        match job.tuned {
            Some(_) => self.unused()?.emit(module, job, Extra::Nothing),
            None => self.emit(module, job, Extra::Nothing),
        }
    }

    /// What `-fstack-usage` gives for each function of clang's own compile.
    pub fn frames(&self, module: Module) -> Result<Vec<(String, u64)>> {
        let mut frames = Frames::default();
        self.emit(module, Job::default(), Extra::Frames(&mut frames))?;
        Ok(frames.0.into_iter().map(String::from).zip(frames.1).collect())
    }

    /// Runs the plan's `late` passes, as [`Machine::lower`] does first.
    pub fn run_late_passes(&self, module: &mut Module, plan: &Plan) -> Result<()> {
        let (machine, plan) = (self.unused()?, encode(plan)?);
        // SAFETY: both are live, and the module is ours to change.
        checked(ErrorKind::Input, |error| unsafe {
            ffi::irgym_run_late_passes(machine.raw(), module.raw_mut(), (&plan).into(), error)
        })?;
        module.check_diagnostics()
    }

    pub(super) fn emit(&self, mut module: Module, Job { tuned, with_prices }: Job, extra: Extra) -> Result<Lowered> {
        let (is_part, wants_frames) = (matches!(extra, Extra::Steps(_)), matches!(extra, Extra::Frames(_)));
        let mut unwanted = (Vec::new(), Frames::default());
        let (steps, (framed, frames)) = match extra {
            Extra::Nothing => (&mut unwanted.0, &mut unwanted.1),
            Extra::Steps(steps) => (steps, &mut unwanted.1),
            Extra::Frames(frames) => (&mut unwanted.0, frames),
        };
        self.retarget(&mut module);
        let plan = tuned.map(|tuned| encode(tuned.plan)).transpose()?.unwrap_or_default();
        let special = tuned.iter().flat_map(|tuned| tuned.findings.special_functions());
        let special: String = special.flat_map(|name| [name, "\0"]).collect();
        let [mut object, mut stack_usage, mut split_dwarf] = [const { Vec::<u8>::new() }; 3];
        let (mut priced, mut prices, mut unplaced) = (Vec::<String>::new(), Vec::<Price>::new(), Vec::<String>::new());
        let options = self.codegen().map(|codegen| codegen.llvm_options.join("\n")).unwrap_or_default();
        let split = self.codegen().and_then(|codegen| codegen.split_dwarf.as_ref());
        let raw = ffi::Lowering {
            given_options: Slice::from(&options).raw(),
            wants_split_dwarf: split.is_some_and(|split| split.is_own_file),
            plan: Slice::from(&plan).raw(),
            special: Slice::from(&special).raw(),
            is_tuned: tuned.is_some(),
            is_scrutinised: tuned.is_some_and(|tuned| tuned.scrutiny == Scrutiny::Full),
            wants_prices: with_prices,
            is_part,
            steps: Sink::from(steps).raw(),
            wants_frames,
            framed: Sink::from(framed).raw(),
            frames: Sink::from(frames).raw(),
            object: Sink::from(&mut object).raw(),
            stack_usage: Sink::from(&mut stack_usage).raw(),
            split_dwarf: Sink::from(&mut split_dwarf).raw(),
            priced: Sink::from(&mut priced).raw(),
            prices: Sink::from(&mut prices).raw(),
            unplaced: Sink::from(&mut unplaced).raw(),
        };
        // SAFETY: both are live, the module is ours to change, and what `raw` borrows is left alone until after the call.
        checked(ErrorKind::Input, |error| unsafe { ffi::irgym_lower(self.raw(), module.raw_mut(), &raw, error) })?;
        module.check_diagnostics()?;
        if let Some(Tuned { plan, .. }) = tuned {
            let goal = Goal::of(&module.triple(), self.level());
            unplaced.iter().try_for_each(|choice| check_unplaced(&Choice::new(choice), plan, goal))?;
        }
        let side_outputs = [(SideOutput::StackUsage, stack_usage), (SideOutput::SplitDwarf, split_dwarf)];
        let written = side_outputs.into_iter().filter(|(_, bytes)| !bytes.is_empty());
        Ok(Lowered {
            object: Arc::new(object.into()),
            prices: priced.into_iter().map(Arc::from).zip(prices).collect(),
            warnings: module.take_warnings(),
            side_outputs: written.map(|(kind, bytes)| (kind, Arc::new(bytes.into()))).collect(),
        })
    }
}

impl Receiver for Vec<Price> {
    fn receive(&mut self, bytes: &[u8]) {
        for row in bytes.chunks_exact(size_of::<ffi::Price>()) {
            // SAFETY: the row has the struct's size, and any bytes are valid for its integers.
            let ffi::Price { sixteenths, hash } = unsafe { row.as_ptr().cast::<ffi::Price>().read_unaligned() };
            self.push(Price { bytes: f64::from(sixteenths) / 16.0, hash });
        }
    }
}
