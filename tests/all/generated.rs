//! A seeded sample of the differential test on firmware-shaped programs. `make bench ONLY=tune-firmware` runs it all.

use std::path::PathBuf;

use crate::firmware::{Check, Clang, Executable, Target, run};
use crate::harness::{IRGYM, llvm};

fn llvm_folder() -> PathBuf {
    PathBuf::from(llvm("clang")).with_file_name("")
}

#[test]
fn random_recipes_change_nothing_that_firmware_depends_on() {
    let report = run(&llvm_folder(), &Executable { path: IRGYM.into() }, 0..35, 3, 2);
    assert!(report.unusable.is_empty() && report.programs.len() == Target::ALL.len(), "{report}");
    assert!(report.differences.is_empty() && report.checked > 80, "{report}");
}

#[test]
fn flags_that_change_a_programs_meaning_are_found() {
    let cases = [
        ("-Xclang -fmerge-functions", 28, Check::Output),
        ("-Dvolatile=", 24, Check::Accesses),
        ("-fcf-protection=none", 15, Check::LandingPads),
        ("-fno-data-sections", 12, Check::Collection),
        ("-Dsection(x)=nothrow", 20, Check::Sections),
        ("-Dnomerge=nothrow", 8, Check::Nomerge),
    ];
    for (option, seed, check) in cases {
        let report = run(&llvm_folder(), &Clang { llvm: llvm_folder(), options: vec![option.into()] }, [seed], 1, 1);
        assert!(report.differences.iter().any(|difference| difference.check == check), "{option}: {report}");
    }
}
