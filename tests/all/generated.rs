//! A seeded sample of the differential test on firmware-shaped programs. `make bench ONLY=tune-firmware` runs it all.

use std::path::PathBuf;

use crate::firmware::{Check, Clang, Executable, Target, project, run};
use crate::harness::{IRGYM, llvm, shared_home};

fn llvm_folder() -> PathBuf {
    PathBuf::from(llvm("clang")).with_file_name("")
}

#[test]
fn random_recipes_change_nothing_that_firmware_depends_on() {
    let report = run(&llvm_folder(), &Executable { path: IRGYM.into() }, 0..35, 3, 2);
    assert!(report.unusable.is_empty() && report.programs.len() == Target::ALL.len(), "{report}");
    assert!(report.differences.is_empty() && report.checked > 80, "{report}");
}

fn tools() -> project::Tools {
    project::Tools::new(IRGYM.as_ref(), &shared_home(), &llvm_folder())
}

/// Six seeds are each compiler for each core, and seed 1 has constructors that LLVM would run out of turn.
///
/// `make bench ONLY=tune-projects` runs more.
#[test]
fn a_tuned_project_does_what_its_stock_build_does() {
    let report = project::run(&tools(), 0..6, 2);
    assert!(report.failures().next().is_none() && report.usable() == 6 && report.random_images() >= 4, "{report}");
}

#[test]
fn a_link_that_changes_a_projects_meaning_is_found() {
    let cases = [
        ("Makefile", ",--wrap=scaled", ",--defsym=__real_scaled=scaled", Check::Output),
        ("Makefile", "libparts.a -L", "-Wl,-u,idle libparts.a -L", Check::Output),
        ("image.ld", "KEEP(*(.init_array))", "", Check::Output),
        ("image.ld", "*placed.o", "*absent.o", Check::Sections),
    ];
    let tools = tools();
    for (file, old, new, check) in cases {
        let found = project::after_edit(&tools, 0, file, |text| text.replace(old, new));
        assert_eq!(found.map(|(check, _)| check), Some(check), "{old}");
    }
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
