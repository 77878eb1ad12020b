//! The differential test on firmware-shaped programs, through `irgym cc`.
//!
//! `SEEDS=FROM..TO` chooses the programs.

use std::path::Path;

use crate::firmware::{self, Executable};
use crate::harness::llvm;
use crate::ratio::{Target, report};
use crate::tune::irgym;

const RECIPES: usize = 5;

pub fn run() {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..2000".into());
    let (from, to) = seeds.split_once("..").expect("SEEDS is FROM..TO");
    let subject = Executable { path: irgym().into() };
    let (seeds, threads) = (from.parse().unwrap()..to.parse().unwrap(), std::thread::available_parallelism().unwrap());
    let found = firmware::run(&Path::new(&llvm("clang")).with_file_name(""), &subject, seeds, RECIPES, threads.get());
    found.to_string().lines().for_each(|line| println!("    {line}"));
    let detail = format!("each program under {RECIPES} random recipes");
    report("firmware-shaped programs: differences", found.differences.len() as f64, Target::AtMost(0.0), &detail);
}
