//! Takes programs through clang and a subject, and shrinks the recipes that make a difference.

use std::fs;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use fastrand::Rng;
use tempfile::TempDir;

use super::check::{behaviour, compare};
use super::machine::{Build, Machine, clang_object};
use super::{Check, Difference, Program, Recipe, Refusal, Report, Subject, generate};

/// Tries each seed's program under `recipes` random recipes. `llvm` is LLVM's `bin` folder.
///
/// The report depends on the seeds and the subject's choices, and not on the number of threads.
pub fn run(
    llvm: &Path,
    subject: &dyn Subject,
    seeds: impl IntoIterator<Item = u64>,
    recipes: usize,
    threads: usize,
) -> Report {
    let machine = Machine::new(llvm);
    let report = |seed| match Trial::new(&machine, subject, seed) {
        Ok(trial) => trial.report(recipes),
        Err(why) => Report { unusable: vec![(seed, why)], ..Report::default() },
    };
    let mut total = Report::default();
    each_seed(seeds, threads, report).into_iter().for_each(|report| total.add(report));
    total
}

/// The results are in the order of their seeds.
pub fn each_seed<T: Send>(
    seeds: impl IntoIterator<Item = u64>,
    threads: usize,
    result: impl Fn(u64) -> T + Sync,
) -> Vec<T> {
    let seeds = Mutex::new(seeds.into_iter().collect::<Vec<_>>().into_iter());
    let next = || seeds.lock().unwrap().next();
    let work = || std::iter::from_fn(next).map(|seed| (seed, result(seed))).collect::<Vec<_>>();
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.max(1)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    });
    results.sort_by_key(|(seed, _)| *seed);
    results.into_iter().map(|(_, result)| result).collect()
}

/// One program, with clang's build of it.
struct Trial<'a> {
    machine: &'a Machine,
    subject: &'a dyn Subject,
    seed: u64,
    program: Program,
    folder: TempDir,
    clang: Build,
}

impl<'a> Trial<'a> {
    fn new(machine: &'a Machine, subject: &'a dyn Subject, seed: u64) -> Result<Self, String> {
        let (program, folder) = (generate(seed), TempDir::new().expect("a temporary folder can be made"));
        fs::write(folder.path().join(program.file), &program.text).expect("the folder is writable");
        let object = clang_object(machine.llvm(), folder.path(), &program, &[])?;
        let clang = machine.build(folder.path(), program.target, object)?;
        if !clang.log.contains("output ends") {
            return Err(clang.log.lines().rev().take(2).collect::<Vec<_>>().join(", after "));
        }
        Ok(Self { machine, subject, seed, program, folder, clang })
    }

    fn report(&self, count: usize) -> Report {
        let Self { seed, ref program, .. } = *self;
        let choices = self.subject.choices(program.target.triple(), program.level);
        let mut random = Rng::with_seed(!seed);
        let recipes: Vec<_> = (0..count).map(|_| Recipe::random(&program.functions, &choices, &mut random)).collect();
        let objects = self.subject.compile(self.folder.path(), program, &recipes);
        assert_eq!(objects.len(), count, "a subject gives a result for each recipe");

        let programs = [(program.target, 1)].into();
        let mut report = Report { programs, delicate: program.is_delicate.into(), ..Report::default() };
        for (recipe, object) in recipes.into_iter().zip(objects) {
            match object {
                Err(why) => report.refusals.push(Refusal { seed, why }),
                Ok(object) if object == self.clang.object => report.identical += 1,
                Ok(object) => {
                    report.checked += 1;
                    for (check, seen) in self.failures(object.clone()) {
                        if matches!(check, Check::Output | Check::Accesses) && self.clang_is_outvoted(&object) {
                            report.unusable = vec![(seed, format!("-O1 and the subject both give {seen}"))];
                        } else {
                            report.differences.push(self.difference(check, seen, &recipe, &report.differences));
                        }
                    }
                }
            }
        }
        report
    }

    fn failures(&self, object: Vec<u8>) -> Vec<(Check, String)> {
        if object == self.clang.object {
            return Vec::new();
        }
        match self.machine.build(self.folder.path(), self.program.target, object) {
            Ok(build) => compare(&self.program, &self.clang, &build),
            Err(why) => vec![(Check::Link, why)],
        }
    }

    /// Clang has bugs too. Its `-O1` settles who is wrong, if it does what the subject's object does.
    fn clang_is_outvoted(&self, object: &[u8]) -> bool {
        let build = |object| self.machine.build(self.folder.path(), self.program.target, object);
        let referee = clang_object(self.machine.llvm(), self.folder.path(), &self.program, &["-O1"]).and_then(build);
        matches!((referee, build(object.into())), (Ok(referee), Ok(subject)) if behaviour(&referee, &subject).is_none())
    }

    fn difference(&self, check: Check, mut seen: String, recipe: &Recipe, earlier: &[Difference]) -> Difference {
        // Shrinking takes tens of compiles, and a program tends to fail for the same reason again.
        let is_within = |known: &&Difference| known.recipe.0.iter().all(|part| recipe.0.contains(part));
        let suspect = earlier.iter().filter(|known| known.check == check).find(is_within);
        if let Some(known) = suspect {
            return known.clone();
        }
        let recipe = recipe.clone().shrunk(|smaller| {
            let object = self.subject.compile(self.folder.path(), &self.program, std::slice::from_ref(smaller)).pop();
            let failures = object.and_then(Result::ok).map(|object| self.failures(object)).unwrap_or_default();
            failures.into_iter().find(|(failed, _)| *failed == check).map(|(_, now)| seen = now).is_some()
        });
        Difference { seed: self.seed, target: self.program.target, check, seen, recipe }
    }
}
