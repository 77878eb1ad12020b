//! What clang does to a program after its front end: its pipelines, and code generation.
//!
//! This is the one place that says what a baseline is. It runs in the worker unless a flag needs clang itself.

use std::cell::{OnceCell, RefCell};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use irgym_llvm::{Codegen, Job, Module, Optimiser, Passes, targets};
use irgym_process::{Command, Scratch, text, tools};
use irgym_protocol::choices::Plan;
use irgym_protocol::{Error, Level, Result};
use lru::LruCache;

use crate::build::MAX_ARTIFACT_BYTES;
use crate::program::{Program, try_init};
use crate::{link, watchdog};

/// All that decides how a program is lowered. Programs that agree on it share their target machines.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    defaults: Codegen,
    recorded: Vec<String>,
    flags: Vec<String>,
    directory: PathBuf,
}

pub struct Lowering {
    key: Key,
    /// `None` if a flag can be honoured only by clang.
    codegen: Option<Codegen>,
    /// One for each of `Level::ALL`.
    optimisers: [OnceCell<Optimiser>; 3],
}

impl Lowering {
    pub fn of(program: &Program) -> Result<Rc<Self>> {
        thread_local! {
            static KNOWN: RefCell<LruCache<Key, Rc<Lowering>>> = LruCache::new(const { NonZero::new(8).unwrap() }).into();
        }
        let (flags, directory) = (program.flags.clone(), program.directory.clone());
        let (defaults, recorded) = (program.default_codegen.clone(), program.recorded_flags.clone());
        let key = Key { defaults, recorded, flags, directory };
        let lowering =
            KNOWN.with_borrow_mut(|known| known.try_get_or_insert(key.clone(), || Self::new(key)).cloned())?;
        if let Some(triple) = lowering.codegen.as_ref().map(Codegen::triple)
            && !program.triple.is_empty()
            && !targets::same(triple, &program.triple)
        {
            link::warn(format_args!(
                "{} is IR for {}, and the flags lower it for {triple}",
                program.name, program.triple
            ));
        }
        Ok(lowering)
    }

    fn new(mut key: Key) -> Result<Rc<Self>> {
        let only_preprocess =
            key.flags.iter().all(|flag| ["-D", "-U", "-I", "-std="].iter().any(|f| flag.starts_with(f)));
        let job = (!only_preprocess).then(|| ask_the_driver(&key)).transpose()?;
        let triple = job.iter().flatten().skip_while(|word| *word != "-triple").nth(1);
        // One target's features mean nothing to another.
        if triple.is_some_and(|triple| !targets::same(triple, key.defaults.triple())) {
            key.recorded.clear();
        }
        let codegen = match job {
            Some(words) => words.get(1..).and_then(|words| Codegen::from_cc1(words).ok()),
            None => Some(key.defaults.clone()),
        };
        let mut codegen = codegen.map(|codegen| codegen.as_recorded(&key.recorded));
        if let Some(codegen) = &mut codegen {
            let included = key.flags.iter().enumerate().filter_map(|(index, flag)| match flag.strip_prefix("-I")? {
                "" => key.flags.get(index + 1).map(String::as_str),
                folder => Some(folder),
            });
            let folders = [""].into_iter().chain(included).map(|folder| key.directory.join(folder));
            codegen.include_folders = folders.map(|folder| folder.to_string_lossy().into_owned()).collect();
        }
        Ok(Rc::new(Self { key, codegen, optimisers: Default::default() }))
    }

    /// `None` if only clang can honour the flags.
    pub fn codegen(&self) -> Option<&Codegen> {
        self.codegen.as_ref()
    }

    /// Those of the program's that apply under its flags.
    pub fn recorded_flags(&self) -> &[String] {
        &self.key.recorded
    }

    /// What clang's own passes run under at this level, or `None` if only clang can honour the flags.
    pub fn optimiser(&self, level: Level) -> Result<Option<&Optimiser>> {
        let make = |codegen| watchdog::in_llvm("setting up the target", || Optimiser::like_clang(codegen, level));
        self.codegen.as_ref().map(|codegen| try_init(&self.optimisers[level as usize], || make(codegen))).transpose()
    }

    /// Runs clang's pipeline for the level.
    pub fn optimise(&self, name: &str, module: &mut Module, level: Level) -> Result<()> {
        match self.optimiser(level)? {
            Some(optimiser) => watchdog::in_llvm("the optimiser", || run_level(optimiser, module, level)),
            None => {
                let bitcode = watchdog::in_llvm("its writer", || module.to_bitcode());
                let (optimised, _) = self.run_clang(&bitcode, &[&format!("-{level}"), "-emit-llvm"])?;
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
                let (_, text) = self.run_clang(b"", &print)?;
                // The last element is clang's own bitcode writer.
                Ok(text.trim().rsplit_once(',').map_or("", |(passes, _)| passes).into())
            }
        }
    }

    /// Lowers as `clang -Oz` does, with no IR passes. Flags with `-O3` make it `clang -O3`.
    pub fn object(&self, name: &str, bitcode: &[u8]) -> Result<Vec<u8>> {
        match &self.codegen {
            Some(codegen) => self.lower(name, bitcode, codegen.lowering_level()),
            None => {
                let given = self.key.flags.iter().rfind(|flag| flag.starts_with("-O"));
                let level = given.filter(|flag| matches!(flag.as_str(), "-O3" | "-Ofast")).map_or("-Oz", |flag| flag);
                Ok(self.run_clang(bitcode, &[level, "-Xclang", "-disable-llvm-passes"])?.0)
            }
        }
    }

    /// Compiles as `clang -c` does with no `-O`, which runs the `O0` passes first.
    pub fn unoptimised_object(&self, name: &str, bitcode: &[u8]) -> Result<Vec<u8>> {
        match self.codegen {
            Some(_) => self.lower(name, bitcode, Level::O0),
            None => Ok(self.run_clang(bitcode, &["-O0"])?.0),
        }
    }

    fn lower(&self, name: &str, bitcode: &[u8], level: Level) -> Result<Vec<u8>> {
        let optimiser = self.optimiser(level)?.expect("the flags are honoured");
        let machine = optimiser.machine().expect("clang always has a target");
        let lowered = watchdog::in_llvm("code generation", || {
            let mut module = Module::from_bitcode(name, bitcode)?;
            module.verify()?;
            if level == Level::O0 {
                run_level(optimiser, &mut module, level)?;
            }
            machine.lower(module, Job::default()).map(|lowered| Arc::unwrap_or_clone(lowered.object).into_vec())
        });
        lowered.map_err(|error| error.context("LLVM cannot lower the module"))
    }

    /// The output file and standard output of `clang -c` on the bitcode.
    fn run_clang(&self, bitcode: &[u8], arguments: &[&str]) -> Result<(Vec<u8>, String)> {
        let scratch = Scratch::new()?;
        let (input, output) = (scratch.write("module.bc", bitcode)?, scratch.write("output", b"")?);
        let recorded: Vec<_> = self.key.recorded.iter().flat_map(|word| ["-Xclang", word]).collect();
        let arguments = [arguments, &recorded, &["-o", &output, "-x", "ir", &input]].concat();
        let finished = clang(&self.key, &arguments)?.temporaries_in(&scratch).run(watchdog::timeout())?;
        Ok((scratch.read("output", MAX_ARTIFACT_BYTES).unwrap_or_default(), finished.stdout.text()))
    }
}

fn run_level(optimiser: &Optimiser, module: &mut Module, level: Level) -> Result<()> {
    optimiser.machine().expect("clang always has a target").retarget(module);
    optimiser.optimise(module, Passes::Level(level), &Plan::default()).map(drop)
}

fn clang(key: &Key, arguments: &[&str]) -> Result<Command> {
    let start = [tools::clang()?, format!("--target={}", key.defaults.triple()), "-Oz".into()];
    let ours = ["-fno-lto", "-w", "-Qunused-arguments", "-fno-crash-diagnostics", "-c"].iter().chain(arguments);
    let words: Vec<&str> = start.iter().chain(&key.flags).map(String::as_str).chain(ours.copied()).collect();
    Ok(Command::new("clang", &words).directory(&key.directory))
}

/// Has clang's driver turn the user's flags into those of `-cc1`, once for each set of flags. Nothing is compiled.
/// There are no words if it would run anything but one job.
fn ask_the_driver(key: &Key) -> Result<Vec<String>> {
    let printed = clang(key, &["-###", "-o", "module.o", "-x", "ir", "-"])?.run(watchdog::timeout())?.stderr.text();
    let jobs: Vec<_> = printed.lines().filter(|line| line.starts_with(" \"")).collect();
    let [job] = jobs[..] else { return Ok(Vec::new()) };
    text::shell_split(job).ok_or_else(|| Error::system(format_args!("cannot read clang's job: {job}")))
}
