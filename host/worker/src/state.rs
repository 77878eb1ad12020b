use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::rc::Rc;

use irgym_llvm::analyses::{Analyses, Remarks};
use irgym_llvm::stack::StackUse;
use irgym_llvm::symbols::SymbolTable;
use irgym_llvm::{Module, Optimiser, Passes, Residue, tables};
use irgym_protocol::choices::Plan;
use irgym_protocol::{Action, Digest, Effect, Error, ErrorKind, Format, ProgramData, Result};

use crate::build::{Artifact, Buildable, stack_use};
use crate::once::try_init;
use crate::program::Program;
use crate::{baseline, functions, link, nesting, watchdog};

/// A program after some actions. It has a module, its bitcode, or both: either is made from the other on demand.
pub struct State {
    pub program: Rc<Program>,
    /// Whether a plugin has asked for a build.
    pub was_built: Cell<bool>,
    /// Those of the last step, in a copy that has taken it for them.
    pub remarks: Option<Remarks>,
    module: OnceCell<Module>,
    /// Made at a fork. A module that was only ever read from bitcode needs none.
    residue: OnceCell<Rc<Residue>>,
    /// Makes the bitcode of a state that has neither yet.
    origin: Option<Box<dyn Fn() -> Result<Vec<u8>>>>,
    derived: Derived,
}

/// What has been worked out from the module since it last changed.
#[derive(Default)]
struct Derived {
    bitcode: OnceCell<Rc<Vec<u8>>>,
    lowerable: OnceCell<Rc<Vec<u8>>>,
    fingerprint: OnceCell<u64>,
    symbols: OnceCell<SymbolTable>,
    object: OnceCell<Vec<u8>>,
    unoptimised_object: OnceCell<Vec<u8>>,
    artifact: OnceCell<Rc<Artifact>>,
    analyses: OnceCell<Analyses>,
    frames: OnceCell<Vec<(String, u64)>>,
    stack_use: OnceCell<StackUse>,
    function_texts: OnceCell<HashMap<String, String>>,
}

impl State {
    /// Loads a program, and returns its start.
    pub fn load(data: &ProgramData, digest: Digest) -> Result<Self> {
        let (program, module) = Program::load(data, digest)?;
        Ok(Self { module: module.map(OnceCell::from).unwrap_or_default(), ..Self::start(program.into()) })
    }

    pub fn start(program: Rc<Program>) -> Self {
        Self::from_bitcode(program.start.clone(), program.as_loaded().clone())
    }

    pub fn from_bitcode(bitcode: Rc<Vec<u8>>, program: Rc<Program>) -> Self {
        Self::with(program, Derived { bitcode: bitcode.into(), ..Derived::default() })
    }

    fn with(program: Rc<Program>, derived: Derived) -> Self {
        let (was_built, module, residue) = Default::default();
        Self { program, was_built, module, residue, remarks: None, origin: None, derived }
    }

    /// A state whose module is made only if a plugin asks for it.
    pub fn made_by(program: Rc<Program>, bitcode: impl Fn() -> Result<Vec<u8>> + 'static) -> Self {
        Self { origin: Some(Box::new(bitcode)), ..Self::with(program, Derived::default()) }
    }

    /// The same, with its `$OBJ` already made.
    pub fn compiled(program: Rc<Program>, object: Vec<u8>, bitcode: impl Fn() -> Result<Vec<u8>> + 'static) -> Self {
        Self { derived: Derived { object: object.into(), ..Derived::default() }, ..Self::made_by(program, bitcode) }
    }

    pub fn fork(&self) -> Result<Self> {
        if let Some(module) = self.module.get() {
            self.residue.get_or_init(|| watchdog::in_llvm("its writer", || module.residue()).into());
        }
        Ok(Self { residue: self.residue.clone(), ..Self::from_bitcode(self.bitcode()?.clone(), self.program.clone()) })
    }

    /// With no guard, and with whoever is being consulted.
    pub fn apply_one(&mut self, action: &Action) -> Result<Effect> {
        if let Action::Baseline(level) = action {
            let (module, program) = baseline::of(&self.program, *level)?;
            module.take_warnings().into_iter().for_each(link::warn);
            *self = Self { module: module.into(), ..Self::with(program, Derived::default()) };
            return Ok(Effect::Changed);
        }
        let module = self.module()?;
        // An option can give a pass something to do in any module.
        let has_options = self.program.has_llvm_options();
        if !has_options && action.passes().is_some_and(|passes| module.is_immune_to(passes)) {
            return Ok(Effect::Nothing);
        }
        let (before, mark) = (*self.derived.fingerprint.get_or_init(|| module.fingerprint()), module.residue_mark());
        let module = self.module.get_mut().expect("it was just parsed");
        let claims_change = match action {
            Action::Passes(passes) | Action::Guarded(passes) => {
                let passes = if has_options { Passes::Text(passes) } else { Passes::Action(passes) };
                self.program.with_optimiser(|optimiser| run(optimiser, module, passes))?
            }
            Action::WithoutOptions(passes) => run(self.program.optimiser()?, module, Passes::Action(passes))?,
            Action::Only(names, passes) => {
                functions::check_defined(&self.program, module, names)?;
                self.program.with_optimiser(|optimiser| {
                    let passes = nesting::for_functions(optimiser, passes)?.to_string();
                    watchdog::in_llvm("the optimiser", || optimiser.optimise_only(module, names, &passes))
                })?
            }
            Action::Clang(level) => {
                self.program.warn_of_optnone();
                self.program.lowering()?.optimise(&self.program.module_id, module, *level)?;
                true
            }
            Action::Baseline(_) => unreachable!("it replaces the module"),
            Action::Advised(..) => return Err(Error::usage("an advised action cannot be advised again")),
        };
        module.take_warnings().into_iter().for_each(link::warn);
        // Some passes change the module and say that they did not.
        let effect = if claims_change || module.fingerprint() != before {
            self.derived = Derived::default();
            Effect::Changed
        } else if module.residue_mark() != mark {
            Effect::Hidden
        } else {
            return Ok(Effect::Nothing);
        };
        self.residue.take();
        Ok(effect)
    }

    pub fn module(&self) -> Result<&Module> {
        try_init(&self.module, || {
            let bitcode = self.bitcode()?;
            watchdog::in_llvm("its reader", || match self.residue.get() {
                Some(residue) => residue.module(&self.program.module_id, bitcode),
                None => Module::from_bitcode(&self.program.module_id, bitcode),
            })
        })
    }

    pub fn bitcode(&self) -> Result<&Rc<Vec<u8>>> {
        try_init(&self.derived.bitcode, || match self.module.get() {
            Some(module) => Ok(watchdog::in_llvm("its writer", || module.to_bitcode()).into()),
            None => self.origin.as_ref().expect("a state has a module, its bitcode or an origin")().map(Rc::new),
        })
    }

    pub fn symbols(&self) -> Result<&SymbolTable> {
        try_init(&self.derived.symbols, || self.module().map(SymbolTable::of))
    }

    pub fn analyses(&self) -> Result<&Analyses> {
        try_init(&self.derived.analyses, || {
            let bitcode = self.bitcode()?;
            watchdog::in_llvm("its reader", || Module::from_bitcode(&self.program.module_id, bitcode).map(Analyses::of))
        })
    }

    /// What `-fstack-usage` gives for each function of `$OBJ`.
    pub fn frames(&self) -> Result<&Vec<(String, u64)>> {
        try_init(&self.derived.frames, || match self.origin {
            Some(_) => Err(Error::input("LLVM reports no frames for the objects of a search: read the routines")),
            None => self.program.lowering()?.frames(&self.program.name, self.lowerable()?, self.program.level),
        })
    }

    pub fn stack_use(&self) -> Result<&StackUse> {
        try_init(&self.derived.stack_use, || stack_use(self.object()?))
    }

    /// `$OBJ`.
    pub fn object(&self) -> Result<&Vec<u8>> {
        let lower = || self.program.lowering()?.object(&self.program.name, self.lowerable()?, self.program.level);
        try_init(&self.derived.object, lower)
    }

    /// The bitcode, after any passes without which it could not be lowered and linked. Clang runs them at every level.
    fn lowerable(&self) -> Result<&Rc<Vec<u8>>> {
        try_init(&self.derived.lowerable, || {
            let mut passes = self.module()?.outstanding_passes();
            // The first release measured an object without it, and its saved rewards must still add up.
            passes.retain(|pass| !(self.program.is_first_release && pass == "always-inline"));
            if passes.is_empty() {
                return self.bitcode().cloned();
            }
            let mut copy = Self::from_bitcode(self.bitcode()?.clone(), self.program.clone());
            copy.apply_one(&Action::Passes(passes.join(",").into()))?;
            copy.bitcode().cloned()
        })
    }

    /// The bitcode for a pipeline of clang's, each of which starts with coro-early. What has been compiled is past that.
    fn fit_for_clang(&self) -> Result<&Rc<Vec<u8>>> {
        let would_abort = self.origin.is_none() && self.module()?.is_at_risk_from("coro-early")?;
        if would_abort { self.lowerable() } else { self.bitcode() }
    }

    pub fn unoptimised_object(&self) -> Result<&Vec<u8>> {
        let lower = || self.program.lowering()?.unoptimised_object(&self.program.name, self.fit_for_clang()?);
        try_init(&self.derived.unoptimised_object, lower)
    }

    /// The result of the build command, which runs once for as long as the module stays the same.
    pub fn artifact(&self) -> Result<&Rc<Artifact>> {
        try_init(&self.derived.artifact, || self.build().map(Rc::new))
    }

    /// Runs the build command afresh.
    pub fn build(&self) -> Result<Artifact> {
        Artifact::build(&self.program, self)
    }

    /// What `llvm-dis` prints for the bitcode on standard input, which names no file that the module does not.
    pub fn text(&self) -> Result<Vec<u8>> {
        // Reading resets the attributes of intrinsics, so the live module's text would differ from its fork's.
        let bitcode = self.bitcode()?;
        watchdog::in_llvm("its printer", || Module::from_bitcode("<stdin>", bitcode).map(|it| it.to_text()))
    }

    pub fn function_text(&self, name: &str) -> Result<String> {
        let texts = try_init(&self.derived.function_texts, || functions::texts(self))?;
        texts.get(name).cloned().ok_or_else(|| functions::missing(name, texts.keys()))
    }

    pub fn export(&self, format: Format) -> Result<Vec<u8>> {
        let verified = || {
            let module = self.module()?;
            watchdog::in_llvm("the verifier", || module.verify()).map(|()| module)
        };
        match format {
            Format::Bitcode => verified().and_then(|_| Ok(self.bitcode()?.to_vec())),
            Format::Text => verified().and_then(|_| self.text()),
            Format::Object => self.object().cloned(),
        }
    }
}

fn run(optimiser: &Optimiser, module: &mut Module, passes: Passes) -> Result<bool> {
    let mut run = |passes| watchdog::in_llvm("the optimiser", || optimiser.optimise(module, passes, &Plan::default()));
    let (Passes::Text(text) | Passes::Action(text)) = passes else { return run(passes) };
    // An error of usage is the parser's, so no pass has run.
    match (!nesting::may_abort(text)).then(|| run(passes)) {
        Some(Err(Error { kind: ErrorKind::Usage, .. })) | None => run(Passes::Tree(&nesting::nested(optimiser, text)?)),
        Some(result) => result,
    }
}

impl Buildable for State {
    fn as_bitcode(&self) -> Result<&[u8]> {
        Ok(self.fit_for_clang()?)
    }

    fn as_object(&self) -> Result<&[u8]> {
        Ok(self.object()?)
    }

    fn function_names(&self) -> Result<Vec<String>> {
        self.module().map(tables::function_names)
    }
}
