//! What clang does to a program after its front end: its pipelines, and code generation.
//!
//! It runs in the worker unless a flag needs clang itself.

use std::cell::{OnceCell, RefCell};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use irgym_llvm::{Job, Machine, Module, Optimiser, Passes, targets};
use irgym_process::Scratch;
use irgym_protocol::choices::Plan;
use irgym_protocol::codegen::Codegen;
use irgym_protocol::{Digest, Error, Level, Result};
use irgym_toolchain::{Arguments, Driver, cc1};
use lru::LruCache;

use crate::once::try_init;
use crate::shelf::Shelf;
use crate::watchdog;

const KEPT_OBJECT_BYTES: usize = 8 << 20;

/// What says how a program is lowered, in words for `clang -cc1`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Basis {
    /// The job that compiled its source.
    Job(Vec<String>),
    /// What clang would choose for the module's target given no flags, and what the module records of its own.
    Ir { defaults: Vec<String>, recorded: Vec<String> },
}

/// All that decides how a program is lowered. Programs that agree on it share their target machines.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    basis: Basis,
    /// With their response files written out. There are none where a job says it all.
    flags: Arguments,
    /// Those of its configuration files too.
    contents: Digest,
    directory: PathBuf,
}

pub struct Lowering {
    /// `None` if a flag can be honoured only by clang.
    codegen: Option<Codegen>,
    /// The flags for clang itself, and where it runs.
    flags: Arguments,
    directory: PathBuf,
    recorded: Vec<String>,
    /// One for each level.
    optimisers: [OnceCell<Optimiser>; 6],
    target: String,
    /// For what LLVM knows of the target, where only clang can honour the flags.
    plain_machine: OnceCell<Machine>,
}

impl Lowering {
    /// `target` is the module's, which the flags may overrule.
    pub fn of(basis: &Basis, target: &str, flags: &[String], directory: &Path) -> Result<Rc<Self>> {
        thread_local! {
            static KNOWN: RefCell<LruCache<Key, Rc<Lowering>>> = LruCache::new(const { NonZero::new(8).unwrap() }).into();
        }
        let flags = if matches!(basis, Basis::Job(job) if cc1::read(job, directory).is_ok()) { &[] } else { flags };
        let (contents, flags) = (Arguments::digest(flags, directory), Arguments::from_text(flags, directory)?);
        let key = Key { basis: basis.clone(), flags, contents, directory: directory.into() };
        KNOWN.with_borrow_mut(|known| known.try_get_or_insert(key.clone(), || Self::new(key, target)).cloned())
    }

    fn new(Key { basis, flags: given, directory, .. }: Key, target: &str) -> Result<Rc<Self>> {
        let (all, ours) = (given.with_configs(&directory).unwrap_or_else(|_| given.clone()), Arguments::default());
        let ours = ours.and(all.target().is_none().then(|| format!("--target={target}")));
        let flags = ours.and(all.level().is_none().then_some("-Oz")).and(given.flags().words());
        let (job, recorded) = match basis {
            Basis::Job(job) => (job, Vec::new()),
            Basis::Ir { defaults, recorded } => {
                let job = match given.leave_lowering_alone() {
                    true => [defaults, given.without(|flag| !flag.is("-I*")).to_text()].concat(),
                    false => Driver { directory: &directory, timeout: watchdog::timeout() }.back_end(&flags)?,
                };
                // One target's features mean nothing to another.
                let is_same = cc1::value(&job, "-triple").is_none_or(|triple| targets::same(triple, target));
                let recorded = if is_same { cc1::left_open(&recorded, &all) } else { Vec::new() };
                (cc1::as_recorded(&job, &recorded), recorded)
            }
        };
        let codegen = cc1::read(&job, &directory).ok();
        let (optimisers, plain_machine) = Default::default();
        Ok(Rc::new(Self { codegen, flags, directory, recorded, optimisers, target: target.into(), plain_machine }))
    }

    /// `None` if only clang can honour the flags.
    pub fn codegen(&self) -> Option<&Codegen> {
        self.codegen.as_ref()
    }

    /// Those of the program's that apply under its flags.
    pub fn recorded_flags(&self) -> &[String] {
        &self.recorded
    }

    /// What clang's own passes run under at this level, or `None` if only clang can honour the flags.
    pub fn optimiser(&self, level: Level) -> Result<Option<&Optimiser>> {
        let make = |codegen| watchdog::in_llvm("setting up the target", || Optimiser::like_clang(codegen, level));
        self.codegen().map(|codegen| try_init(&self.optimisers[level as usize], || make(codegen))).transpose()
    }

    /// For the costs of instructions.
    pub fn machine(&self) -> Result<&Machine> {
        let level = self.codegen().map_or(Level::Oz, Codegen::lowering_level);
        let plain = || watchdog::in_llvm("setting up the target", || Machine::like_opt(&self.target));
        self.optimiser(level)?.and_then(Optimiser::machine).map_or_else(|| try_init(&self.plain_machine, plain), Ok)
    }

    /// Runs clang's pipeline for the level.
    pub fn optimise(&self, name: &str, module: &mut Module, level: Level) -> Result<()> {
        match self.optimiser(level)? {
            Some(optimiser) => watchdog::in_llvm("the optimiser", || run_level(optimiser, module, level)),
            None => {
                let bitcode = watchdog::in_llvm("its writer", || module.to_bitcode());
                let optimised = self.clang_output(name, &bitcode, &[&format!("-{level}"), "-emit-llvm"])?;
                *module = watchdog::in_llvm("its reader", || Module::from_bitcode(name, &optimised))?;
                Ok(())
            }
        }
    }

    /// What [`Lowering::optimise`] runs, as `opt -passes` text.
    pub fn pipeline(&self, level: Level) -> Result<String> {
        match self.optimiser(level)? {
            Some(optimiser) => Ok(optimiser.pipeline(level)),
            None => {
                let print = [&format!("-{level}"), "-emit-llvm", "-mllvm", "-print-pipeline-passes"];
                let scratch = Scratch::new()?;
                let arguments =
                    self.flags_with(&print).and(["-fno-lto", "-c", "-x", "ir", &scratch.write("module.bc", b"")?]);
                let arguments = arguments.and(["-o", &scratch.word("output")]);
                let text = self.driver().run(&arguments, &scratch)?;
                // The last element is clang's own bitcode writer.
                Ok(text.trim().rsplit_once(',').map_or("", |(passes, _)| passes).into())
            }
        }
    }

    /// Lowers as clang does at a level, with no IR passes. By default that is `-Oz`, or `-O3` if the flags have it.
    pub fn object(&self, name: &str, bitcode: &[u8], level: Option<Level>) -> Result<Vec<u8>> {
        match self.codegen() {
            Some(codegen) => self.lower(name, bitcode, level.unwrap_or(codegen.lowering_level())),
            None => {
                let given = self.flags.level().filter(|level| level.is("-O3 -Ofast"));
                let given = given.and_then(|level| level.words()[0].to_str()).unwrap_or("-Oz");
                let level = level.map_or(given.into(), |level| format!("-{level}"));
                self.clang_output(name, bitcode, &[&level, "-Xclang", "-disable-llvm-passes"])
            }
        }
    }

    /// What `-fstack-usage` gives for each function of [`Lowering::object`].
    pub fn frames(&self, name: &str, bitcode: &[u8], level: Option<Level>) -> Result<Vec<(String, u64)>> {
        let optimiser = self.codegen().map(|codegen| self.optimiser(level.unwrap_or(codegen.lowering_level())));
        let machine = optimiser.transpose()?.flatten().and_then(Optimiser::machine);
        let machine = machine
            .ok_or_else(|| Error::input("one of the flags needs clang's own back end, which reports no frames"))?;
        let frames = watchdog::in_llvm("code generation", || {
            let module = Module::from_bitcode(name, bitcode)?;
            module.verify().and_then(|()| machine.frames(module))
        });
        frames.map_err(|error| error.context("LLVM cannot lower the module"))
    }

    /// Compiles as `clang -c` does with no `-O`, which runs the `O0` passes first.
    pub fn unoptimised_object(&self, name: &str, bitcode: &[u8]) -> Result<Vec<u8>> {
        match self.codegen() {
            Some(_) => self.lower(name, bitcode, Level::O0),
            None => self.clang_output(name, bitcode, &["-O0"]),
        }
    }

    fn lower(&self, name: &str, bitcode: &[u8], level: Level) -> Result<Vec<u8>> {
        thread_local! {
            /// An episode often comes back to a module, and so do later episodes.
            static OBJECTS: Shelf<Vec<u8>> = Shelf::new(KEPT_OBJECT_BYTES, Vec::len);
        }
        let key = Digest::of_value(&(&self.codegen, name, Digest::of(bitcode), level));
        if let Some(known) = OBJECTS.with(|objects| objects.find(key)) {
            return Ok(known.to_vec());
        }
        let optimiser = self.optimiser(level)?.expect("the flags are honoured");
        let machine = optimiser.machine().expect("clang always has a target");
        let lowered = watchdog::in_llvm("code generation", || {
            let mut module = Module::from_bitcode(name, bitcode)?;
            module.verify()?;
            if level == Level::O0 {
                run_level(optimiser, &mut module, level)?;
            }
            let has_assembly = module.has_assembly();
            let object = Arc::unwrap_or_clone(machine.lower(module, Job::default())?.object).into_vec();
            // Assembly can read files, which may be edited.
            if !has_assembly {
                OBJECTS.with(|objects| objects.put(key, object.clone()));
            }
            Ok(object)
        });
        lowered.map_err(|error: Error| error.context("LLVM cannot lower the module"))
    }

    /// What `clang -c` makes of the bitcode.
    fn clang_output(&self, name: &str, bitcode: &[u8], arguments: &[&str]) -> Result<Vec<u8>> {
        self.driver().output_of(&self.flags_with(arguments), name, bitcode)
    }

    fn flags_with(&self, arguments: &[&str]) -> Arguments {
        self.flags.and(arguments).and(cc1::handed_on(&self.recorded))
    }

    fn driver(&self) -> Driver<'_> {
        Driver { directory: &self.directory, timeout: watchdog::timeout() }
    }
}

fn run_level(optimiser: &Optimiser, module: &mut Module, level: Level) -> Result<()> {
    optimiser.machine().expect("clang always has a target").retarget(module);
    optimiser.optimise(module, Passes::Level(level), &Plan::default()).map(drop)
}
