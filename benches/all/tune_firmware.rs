//! The differential test on firmware-shaped programs, through `irgym cc`.
//!
//! `SEEDS=FROM..TO` chooses the programs.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::firmware::{self, Executable, project};
use crate::harness::{llvm, shared_home};
use crate::ratio::{Target, report};
use crate::tune::irgym;

const RECIPES: usize = 5;
/// A few have no stock build that runs, and 500 must be left.
const PROJECTS: &str = "0..515";

fn seeds(usual: &str) -> Range<u64> {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| usual.into());
    let (from, to) = seeds.split_once("..").expect("SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

fn llvm_folder() -> PathBuf {
    Path::new(&llvm("clang")).with_file_name("")
}

fn threads() -> usize {
    std::thread::available_parallelism().unwrap().get()
}

pub fn run() {
    let subject = Executable { path: irgym().into() };
    let found = firmware::run(&llvm_folder(), &subject, seeds("0..2000"), RECIPES, threads());
    found.to_string().lines().for_each(|line| println!("    {line}"));
    let detail = format!("each program under {RECIPES} random recipes");
    report("firmware-shaped programs: differences", found.differences.len() as f64, Target::AtMost(0.0), &detail);
}

pub fn projects() {
    let tools = project::Tools::new(Path::new(&irgym()), &shared_home(), &llvm_folder());
    let found = project::run(&tools, seeds(PROJECTS), threads());
    found.to_string().lines().for_each(|line| println!("    {line}"));
    let detail = &format!("{} of them, each under a tuned recipe and a random one", found.usable());
    report("firmware-shaped projects: failures", found.failures().count() as f64, Target::AtMost(0.0), detail);
    let compared = 100.0 * found.usable() as f64 / seeds(PROJECTS).count() as f64;
    report(
        "firmware-shaped projects: percent compared",
        compared,
        Target::AtLeast(100.0 * 500.0 / 515.0),
        "their stock builds run",
    );
}
