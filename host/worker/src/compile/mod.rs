//! The path of every compile under choices: preconditions, optimise, lower, guard.
//!
//! A search asks for many that differ in little, so the result of each step is kept by what went into it.

mod answers;
mod parts;
mod stages;

use std::rc::Rc;

use irgym_llvm::guards::Reference;
use irgym_protocol::choices::{Choices, Findings, Plan, Stage};
use irgym_protocol::compile::{Bytes, Lowered, Scrutiny, Setup};
use irgym_protocol::{Digest, Error, Result};

use self::parts::Parted;
use self::stages::Optimised;
pub use self::stages::{at_level, outline};
use crate::program::Program;
use crate::shelf::Shelf;
use crate::watchdog;

/// What is kept between compiles.
pub struct Shelves {
    findings: Shelf<Findings>,
    /// The start modules of sketches.
    sketched: Shelf<Vec<u8>>,
    /// Each with the digest of its bitcode, since many choices make the same.
    optimised: Shelf<(Digest, Optimised)>,
    parted: Shelf<Parted>,
    lowered: Shelf<Lowered>,
    references: Shelf<Reference>,
}

impl Default for Shelves {
    fn default() -> Self {
        Self {
            findings: Shelf::new(4 << 20, |findings| 128 * findings.functions.len()),
            sketched: Shelf::new(0, Vec::len),
            optimised: Shelf::new(64 << 20, |(_, optimised)| optimised.bitcode.len()),
            parted: Shelf::new(32 << 20, |parted| parted.bitcode.len() + 256 * parted.bodies.len()),
            lowered: Shelf::new(32 << 20, |lowered| lowered.object.len() + 64 * lowered.prices.len()),
            references: Shelf::new(16 << 20, Reference::size),
        }
    }
}

/// Compiles one program under any choices.
#[derive(Clone)]
pub struct Compiler {
    pub shelves: Rc<Shelves>,
    pub program: Rc<Program>,
    pub setup: Setup,
}

impl Compiler {
    /// A choice is left out wherever its precondition fails. A result that a guard refuses is an error.
    pub fn compile(&self, choices: &Choices, scrutiny: Scrutiny) -> Result<Rc<Lowered>> {
        self.guarded(self, choices, scrutiny)
    }

    /// The same, without anything that an earlier compile made.
    pub fn compile_afresh(&self, choices: &Choices, scrutiny: Scrutiny) -> Result<Rc<Lowered>> {
        self.guarded(&Self { shelves: Rc::default(), ..self.clone() }, choices, scrutiny)
    }

    /// Fills the shelves for a compile under full scrutiny.
    pub fn prepare(&self, choices: &Choices) -> Result<()> {
        choices.check()?;
        self.lower(&choices.admitted(&self.findings()?.file), Scrutiny::Full).map(drop)
    }

    fn guarded(&self, maker: &Self, choices: &Choices, scrutiny: Scrutiny) -> Result<Rc<Lowered>> {
        choices.check()?;
        let choices = choices.admitted(&self.findings()?.file);
        let lowered = maker.lower(&choices, scrutiny)?;
        if !choices.is_empty() {
            self.guard(&lowered, &choices)?;
        }
        Ok(lowered)
    }

    /// Equal for two sets of choices only if they give the back end the same IR.
    pub fn module_key(&self, choices: &Choices) -> Result<Digest> {
        let plans = (self.middle_plan(choices)?, choices.keeping(|choice| choice.stage() == Stage::Late));
        Ok(Digest::of_value(&(self.key(), plans)))
    }

    /// The IR that the choices make, as bitcode.
    pub fn module(&self, choices: &Choices) -> Result<Vec<u8>> {
        let (_, optimised) = &*self.optimise(choices)?;
        let late = choices.keeping(|choice| choice.stage() == Stage::Late).plan(&optimised.findings);
        if late.is_empty() {
            return Ok(optimised.bitcode.clone());
        }
        stages::prepared(&self.program, self.setup.level, optimised, &late)
    }

    pub fn with_stand_ins(&self) -> Result<Bytes> {
        let plain = Plan::default();
        let optimised = self.optimised(&plain, true)?;
        Ok(stages::lower(&self.program, self.setup.level, &optimised, &plain, Some(Scrutiny::Quick))?.object)
    }

    fn key(&self) -> Digest {
        Digest::of_value(&(self.program.digest, self.setup.level, &self.setup.whole, &self.setup.sketch))
    }

    fn findings(&self) -> Result<Rc<Findings>> {
        self.shelves.findings.get(self.program.digest, || stages::start_findings(&self.program))
    }

    fn middle_plan(&self, choices: &Choices) -> Result<Plan> {
        Ok(choices.keeping(|choice| choice.stage().optimises()).plan(&*self.findings()?))
    }

    fn optimise(&self, choices: &Choices) -> Result<Rc<(Digest, Optimised)>> {
        let plan = self.middle_plan(choices)?;
        self.shelves.optimised.get(Digest::of_value(&(self.key(), &plan)), || {
            let optimised = self.optimised(&plan, false)?;
            Ok((Digest::of(&optimised.bitcode), optimised))
        })
    }

    /// The plan must have no answers.
    fn optimised_by_llvm(&self, plan: &Plan, with_stand_ins: bool) -> Result<Optimised> {
        let Self { program, setup, shelves } = self;
        let start = match &setup.sketch {
            Some(sketch) => shelves.sketched.get(self.key(), || stages::sketched(program, setup, sketch))?,
            None => program.start.clone(),
        };
        stages::optimise((program, &start), setup, (plan, &self.findings()?.file), with_stand_ins)
    }

    fn lower(&self, choices: &Choices, scrutiny: Scrutiny) -> Result<Rc<Lowered>> {
        let (digest, optimised) = &*self.optimise(choices)?;
        // Inlining moves constructs into other functions, so the back end's preconditions go by the optimised module.
        let plan = choices.keeping(|choice| !choice.stage().optimises()).plan(&optimised.findings);
        let scrutiny = (!choices.is_empty() || self.setup.whole.is_some()).then_some(scrutiny);
        self.shelves.lowered.get(Digest::of_value(&(self.key(), digest, &plan, scrutiny)), || {
            stages::lower(&self.program, self.setup.level, optimised, &plan, scrutiny)
        })
    }

    fn guard(&self, candidate: &Lowered, choices: &Choices) -> Result<()> {
        let plain = || self.lower(&Choices::default(), Scrutiny::Quick);
        let reference = self.shelves.references.get(Digest::of_value(&(self.key(), &self.setup.reference)), || {
            let object = self.setup.reference.clone().map_or_else(|| plain().map(|plain| plain.object.clone()), Ok)?;
            let findings = self.findings()?;
            let reference = watchdog::in_llvm("its object reader", || Reference::new(&object, &findings))?;
            let hides_symbols = self.setup.whole.as_ref().is_some_and(|whole| !whole.exports.is_empty());
            Ok(if hides_symbols { reference.of_whole_program() } else { reference })
        })?;
        watchdog::in_llvm("its object reader", || reference.admit_under(choices, &candidate.object))?;
        // Under -Werror, a frame that has outgrown -Wframe-larger-than would have failed the build.
        match candidate.warnings.last() {
            Some(warning) if candidate.warnings.len() > plain()?.warnings.len() => Err(Error::refused(format_args!(
                "the guard on warnings: the back end warns more than it does for clang: {warning}"
            ))),
            _ => Ok(()),
        }
    }
}
