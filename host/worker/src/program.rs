use std::cell::{OnceCell, RefCell};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use irgym_llvm::{Module, Optimiser, UserOptions, targets};
use irgym_protocol::{Commands, Digest, Error, Input, Level, Origin, ProgramData, Result, Source};
use irgym_toolchain::llvm_options;
use lru::LruCache;

use crate::lowering::{Basis, Lowering};
use crate::once::try_init;
use crate::{link, watchdog};

/// A program that has been linked and verified.
#[derive(Clone)]
pub struct Program {
    /// Of its [`ProgramData`].
    pub digest: Digest,
    pub name: String,
    /// Bitcode does not hold a module's identifier, and IR text shows it, so every copy is given this one.
    pub module_id: String,
    /// The start module. Every episode begins with a parse of these same bytes.
    pub start: Rc<Vec<u8>>,
    /// Empty if the module names no target.
    pub triple: String,
    pub flags: Vec<String>,
    pub directory: PathBuf,
    pub commands: Commands,
    /// Each module, and what it was compiled from. It is empty if all were given as IR.
    pub sources: Vec<(Arc<Input>, Option<Arc<Source>>)>,
    pub takes_command_flags: bool,
    pub is_first_release: bool,
    /// Set for a baseline and the states that follow it, which are lowered at its level.
    pub level: Option<Level>,
    /// The program that a baseline was made from.
    loaded: Option<Rc<Program>>,
    basis: Basis,
    optnone_functions: usize,
    /// A file of flags that cannot be read fails only the steps.
    llvm_options: Result<UserOptions>,
    optimiser: OnceCell<Rc<Optimiser>>,
    /// Made under `llvm_options`, since a pass builder and a target machine read some options only once.
    optimiser_with_options: OnceCell<Rc<Optimiser>>,
    lowering: OnceCell<Rc<Lowering>>,
}

impl Program {
    /// Also returns the start module, where loading happened to make it.
    pub fn load(data: &ProgramData, digest: Digest) -> Result<(Self, Option<Module>)> {
        let inputs = Vec::from_iter(data.inputs.iter().map(|input| &**input));
        let module = watchdog::in_llvm("its reader", || match data.is_first_release {
            true => Module::link_as_first_release(&inputs),
            false => Module::link(inputs),
        })?;
        module.take_warnings().into_iter().for_each(|text| link::warn(format_args!("{}: {text}", data.name)));
        let given = match &data.inputs[..] {
            [only] if Module::is_bitcode(&only.bytes) => Some(&only.bytes),
            _ => None,
        };
        let triple = module.triple();
        let basis = match &data.origin {
            Origin::Source(job) => Basis::Job(job.clone()),
            Origin::Ir(_) => {
                Basis::Ir { defaults: module.default_job(&target_of(&triple)), recorded: module.recorded_job() }
            }
        };
        let program = Self {
            digest,
            name: data.name.clone(),
            module_id: data.inputs.first().map_or(&data.name, |input| &input.name).clone(),
            start: given.cloned().unwrap_or_else(|| watchdog::in_llvm("its writer", || module.to_bitcode())).into(),
            sources: data.inputs.iter().cloned().zip(data.sources.iter().cloned()).collect(),
            takes_command_flags: data.takes_command_flags(),
            is_first_release: data.is_first_release,
            level: None,
            loaded: None,
            basis,
            triple,
            flags: data.flags.clone(),
            directory: data.directory.clone(),
            commands: data.commands.clone(),
            optnone_functions: module.optnone_functions(),
            llvm_options: llvm_options(data)
                .map(|words| UserOptions { words, are_checked: matches!(data.origin, Origin::Source(_)) }),
            optimiser: OnceCell::new(),
            optimiser_with_options: OnceCell::new(),
            lowering: OnceCell::new(),
        };
        Ok((program, given.map(|_| module)))
    }

    /// The program as clang lowers it at a level. `job` is that of the front end, if the source was compiled again.
    pub fn at(self: &Rc<Self>, level: Level, job: Option<Vec<String>>) -> Self {
        let program = Self { level: Some(level), loaded: Some(self.clone()), ..Self::clone(self) };
        let Some(job) = job else { return program };
        Self { basis: Basis::Job(job), lowering: OnceCell::new(), ..program }
    }

    /// The program itself, if this is one of its baselines.
    pub fn as_loaded(self: &Rc<Self>) -> &Rc<Self> {
        self.loaded.as_ref().unwrap_or(self)
    }

    /// The size of the modules and files that it holds.
    pub fn bytes(&self) -> usize {
        let held = self.sources.iter().map(|(input, it)| input.bytes.len() + it.as_deref().map_or(0, Source::bytes));
        self.start.len() + held.sum::<usize>()
    }

    /// The triple that objects are made for, unless the flags give another.
    pub fn target(&self) -> String {
        target_of(&self.triple)
    }

    pub fn has_llvm_options(&self) -> bool {
        !self.llvm_options.as_ref().is_ok_and(|options| options.words.is_empty())
    }

    /// Lends what runs this program's actions, while its `-mllvm` options hold.
    pub fn with_optimiser<T>(&self, work: impl FnOnce(&Optimiser) -> Result<T>) -> Result<T> {
        if !self.has_llvm_options() {
            return work(self.optimiser()?);
        }
        let make = || {
            self.warn_of_optnone();
            watchdog::in_llvm("setting up the target", || Optimiser::like_opt(&self.triple)).map(Rc::new)
        };
        self.llvm_options.as_ref().map_err(Error::clone)?.hold(|| work(try_init(&self.optimiser_with_options, make)?))
    }

    /// What runs passes as stock `opt` does when it is given no option.
    pub fn optimiser(&self) -> Result<&Optimiser> {
        thread_local! {
            static BY_TRIPLE: RefCell<LruCache<String, Rc<Optimiser>>> =
                LruCache::new(const { NonZero::new(8).unwrap() }).into();
        }
        let optimiser = try_init(&self.optimiser, || {
            self.warn_of_optnone();
            let make = || watchdog::in_llvm("setting up the target", || Optimiser::like_opt(&self.triple)).map(Rc::new);
            BY_TRIPLE.with_borrow_mut(|known| known.try_get_or_insert(self.triple.clone(), make).cloned())
        });
        optimiser.map(Rc::as_ref)
    }

    pub fn lowering(&self) -> Result<&Lowering> {
        let make = || {
            let lowering = Lowering::of(&self.basis, &self.target(), &self.flags, &self.directory)?;
            if let Some(triple) = lowering.codegen().map(|codegen| &codegen.triple)
                && !self.triple.is_empty()
                && !are_akin(triple, &self.triple)
            {
                let why = format_args!("{} is IR for {}, and the flags are for {triple}", self.name, self.triple);
                return Err(Error::input(why).note("IR has its target's types and calling convention: give the source"));
            }
            Ok(lowering)
        };
        try_init(&self.lowering, make).map(Rc::as_ref)
    }

    pub fn warn_of_optnone(&self) {
        if self.optnone_functions > 0 {
            link::warn(format_args!(
                "{}: passes skip the {} function(s) marked optnone, as `clang -O0` marks them all. \
                 Give irgym the source, or compile with `-Xclang -disable-O0-optnone`",
                self.name, self.optnone_functions
            ));
        }
    }
}

/// Whether IR for one triple can be lowered for the other. They may differ in the version of the instruction set.
pub fn are_akin(one: &str, other: &str) -> bool {
    let family = |triple: &str| match triple.split_once('-') {
        Some((name, rest)) if name.starts_with("thumb") || name.starts_with("arm") && !name.starts_with("arm64") => {
            // Clang takes the float ABI from a flag, and then writes it into the triple.
            format!("arm{}-{}", if name.contains("eb") { "eb" } else { "" }, rest.trim_end_matches("hf"))
        }
        _ => triple.into(),
    };
    targets::same(&family(one), &family(other))
}

fn target_of(triple: &str) -> String {
    if triple.is_empty() { targets::host_triple() } else { triple.into() }
}
