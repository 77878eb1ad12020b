//! The search prices most candidates function by function, and keeps only what it has compiled whole.

use irgym_tune::{Options, Source};

use crate::harness::{Folder, THUMB, assert_says, case, corpus};
use crate::tune::{flash, tune};
use crate::tune_targets::MACHINES;

#[test]
fn a_function_that_is_lowered_alone_has_the_code_that_it_has_among_the_rest() {
    let sources = [
        (format!("{}/gzread.c", corpus("zlib")), &["-w", "-DHAVE_UNISTD_H"][..]),
        (format!("{}/lundump.c", corpus("lua")), &["-g"]),
        (case("tune/ledger.c"), &["-ffunction-sections", "-fdata-sections"]),
    ];
    for (seed, machine) in MACHINES.iter().enumerate() {
        for (path, flags) in &sources {
            let folder = Folder::new();
            let mut options = Options::new(folder.path("out"));
            (options.evaluations, options.seed, options.jobs) = (Some(70), seed as u64, 2);
            (options.check_estimates, options.prune) = (true, false);
            // A part has no debug information, which sways LLVM's `-apply-ext-tsp-for-size`.
            let own = flags.iter().filter(|flag| **flag != "-g" || machine.name != "RV32");
            let flags: Vec<_> = machine.flags.iter().chain(own).map(|&flag| flag.to_owned()).collect();
            let outcome = irgym_tune::tune(&[Source::new(path, &flags).unwrap()], &options, &|_| {}).unwrap();
            let counts = outcome.counts;
            assert!(counts.compared > 100 && counts.mismatched == 0, "{path} for {}: {counts:?}", machine.name);
            assert_eq!(outcome.best, flash(&folder, &format!("out/{}", outcome.files[0].object)) as f64);
        }
    }
}

#[test]
fn a_budget_that_the_baselines_use_up_leaves_clangs_objects_and_says_so() {
    let folder = Folder::new();
    let names: Vec<_> = (0..12).map(|index| format!("f{index}.c")).collect();
    for (index, name) in names.iter().enumerate() {
        folder.write(name, format!("int f{index}(int x) {{ return x * {index}; }}"));
    }
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let summary =
        folder.irgym(&[&["tune", "-o", "out", "--budget", "0.001s"], &names[..], &["--"], THUMB].concat()).ok();
    assert_says(&summary, &["No candidate was tried: the baselines of the 12 files took"]);
    folder.llvm("clang", &[THUMB, &["-Oz", "-c", "f7.c"]].concat());
    assert!(folder.read("f7.o") == folder.read("out/f7.o"));
}

#[test]
fn such_a_budget_loses_nothing_that_an_earlier_run_won() {
    let folder = crate::tune::project();
    let [first, second] = [["--evaluations", "6"], ["--budget", "0.001s"]]
        .map(|budget| tune(&folder, &[&["ledger.c", "main.c", "--no-prune"], &budget]));
    assert!(first["best"].as_f64() < first["baseline"].as_f64());
    assert_eq!(second["best"], first["best"]);
}

/// Inlining one call of a helper can remove the helper and grow its other caller. That is no gain, and must not keep
/// the true ones out.
#[test]
fn inlining_that_wins_is_kept() {
    let source = format!("{}/ldo.c", corpus("lua"));
    let outcome = tune(&Folder::new(), &[&[&source, "--evaluations", "300", "--no-prune", "--", "-w"], THUMB]);
    assert!(outcome["won_by"]["inlining"].as_f64() > Some(0.0), "{}", outcome["won_by"]);
}
