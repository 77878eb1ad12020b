//! The choices that only a link can price, and one for Cortex-M0. `own_passes` has their small cases.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::firmware::{Choice, Executable, Level, Program, Recipe, Subject, offered, run};
use crate::harness::{IRGYM, llvm};

/// `irgym cc` with nothing else to draw from. It counts the objects that have outlined code.
struct Linked(Executable, AtomicUsize);

impl Subject for Linked {
    fn choices(&self, triple: &str, level: Level) -> Vec<Choice> {
        let is_wanted = |it: &Choice| irgym_tune::Choice::new(&it.text).needs_link() || it.text == "immediates:blocks";
        offered(triple, level).into_iter().filter(is_wanted).collect()
    }

    fn compile(&self, folder: &Path, program: &Program, recipes: &[Recipe]) -> Vec<Result<Vec<u8>, String>> {
        let objects = self.0.compile(folder, program, recipes);
        let has_outlined = |object: &&Vec<u8>| object.windows(10).any(|bytes| bytes == b"FUNCTION_L");
        self.1.fetch_add(objects.iter().flatten().filter(has_outlined).count(), Ordering::Relaxed);
        objects
    }
}

/// `IRGYM_TEST_PROGRAMS` asks for more.
#[test]
fn they_change_nothing_that_firmware_depends_on() {
    let programs = std::env::var("IRGYM_TEST_PROGRAMS").map_or(12, |count| count.parse().unwrap());
    // Seeds take the five targets in turn, and these are Cortex-M0, Cortex-M4 and RV32.
    let seeds: Vec<_> = (100..).filter(|seed| (1..=3).contains(&(seed % 5))).take(programs).collect();
    let subject = Linked(Executable { path: IRGYM.into() }, AtomicUsize::new(0));
    let report = run(&PathBuf::from(llvm("clang")).with_file_name(""), &subject, seeds, 2, 2);
    let outlined = subject.1.into_inner();
    println!("{report}\n{outlined} objects have outlined code");
    assert!(report.differences.is_empty() && outlined >= programs / 3);
}
