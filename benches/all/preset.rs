//! What `irgym cc --preset size` wins with no search, on files that it was not drawn from, and what it takes.

use std::path::Path;

use crate::harness::{Folder, Ran};
use crate::ratio::{Target, medians, report, time};
use crate::tune::{HELD_OUT, flash, geometric_mean, irgym, paths, percent_under};
use crate::tune_targets::MACHINES;

const TIMED_COMPILES: usize = 5;

pub fn run() {
    let folder = Folder::new();
    for machine in &MACHINES {
        let (mut sizes, mut times) = (Vec::new(), Vec::new());
        for path in paths(&HELD_OUT) {
            let compile = [machine.flags, &["-Oz", "-w", "-c", &path, "-o"]].concat();
            let preset = [&["cc", "--preset", "size", "--strict"], &compile[..], &["preset.o"]].concat();
            let [ours, clangs] = medians(
                TIMED_COMPILES,
                || time(|| Ran::of(&mut folder.command(&irgym(), &preset)).ok()),
                || time(|| folder.llvm("clang", &[&compile[..], &["clang.o"]].concat())),
            );
            let (before, after) = (flash(&folder, "clang.o"), flash(&folder, "preset.o"));
            let (name, under) = (Path::new(&path).file_stem().unwrap().display(), percent_under(&[after / before]));
            println!("    {name:<12} {before:>6} to {after:>6} bytes, {under:>4.1}% under, {ours:.0?} / {clangs:.0?}");
            sizes.push(after / before);
            times.push(ours.div_duration_f64(clangs));
        }
        let what = |figure: &str| format!("{}: the preset's {figure}", machine.name);
        report(&what("percent under clang -Oz"), percent_under(&sizes), Target::AtLeast(5.0), "geometric mean");
        report(&what("time / clang's"), geometric_mean(&times), Target::AtMost(2.5), "geometric mean");
    }
}
