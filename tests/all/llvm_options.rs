//! `-mllvm` in a program's flags holds for its actions, and for no other program's.

use irgym::{Engine, Env, ErrorKind, Format, Program, ProgramSpec, SavedState, State};

use crate::harness::{Folder, assert_says, integer, program, settings};
use crate::stock::{assert_same_ir, ir, kill_worker, reloaded};

const GENEROUS: &str = "-inline-threshold=2000";

fn json(flags: &[&str]) -> Program {
    program("builtin/json", &[&["-O2", "-fno-pic"], flags].concat())
}

fn count_after(engine: &Engine, program: Program, action: &str) -> i64 {
    let mut env = Env::on(engine, program).unwrap();
    env.step(action).unwrap();
    integer(&mut env, "IrInstructionCount")
}

/// A program of IR, whose flags no clang has seen.
fn of_ir(folder: &Folder, flags: &[&str]) -> Program {
    let mut spec = ProgramSpec::new([folder.write("a.ll", "define void @f() {\n ret void\n}")]);
    spec.flags = flags.iter().map(|&flag| flag.into()).collect();
    spec.load().unwrap()
}

#[test]
fn an_action_runs_as_stock_opt_does_with_the_same_options() {
    let (folder, mut env) = (Folder::new(), Env::new(json(&["-mllvm", GENEROUS]), settings()).unwrap());
    env.step("sroa").unwrap();
    env.step("cgscc(inline)").unwrap();
    env.step("default<O3>").unwrap();
    kill_worker(&env);
    folder.write("start.bc", State::new(env.engine(), env.program()).export(Format::Bitcode).unwrap());
    folder.llvm("opt", &["start.bc", GENEROUS, &format!("-passes={}", env.pipeline().unwrap()), "-o", "end.bc"]);
    let mut stock = Env::on(env.engine(), env.program().with_ir("end.bc", folder.read("end.bc"))).unwrap();
    assert_same_ir(&ir(&mut stock), &ir(&mut reloaded(&mut env)), "stock opt");
}

#[test]
fn every_spelling_counts_and_programs_in_one_worker_keep_their_own_options() {
    let (folder, engine) = (Folder::new(), Engine::new(settings()).unwrap());
    let count = |flags: &[&str]| count_after(&engine, json(flags), "default<O3>");
    let (plain, generous) = (count(&[]), count(&["-mllvm", GENEROUS]));
    assert!(generous > plain);
    let file = format!("@{}", folder.write("flags", format!("-mllvm {GENEROUS}")));
    for flags in [
        &[&*file][..],
        &["-mllvm=--inline-threshold=2000"],
        &["-Xclang", "-mllvm", "-Xclang", GENEROUS],
        &["-mllvm", "-inline-threshold", "-mllvm", "2000", "-mllvm", "-pass-remarks=inline"],
    ] {
        assert_eq!((count(flags), count(&[])), (generous, plain), "{flags:?}");
    }
}

#[test]
fn a_pass_that_acts_only_on_options_is_not_skipped() {
    let (folder, option) = (Folder::new(), "-force-attribute=f:cold");
    let file = format!("@{}", folder.write("flags", format!("-mllvm={option}")));
    for flags in [&["-mllvm", option][..], &["-Xclang", "-mllvm", "-Xclang", option], &[&file]] {
        let mut env = Env::new(of_ir(&folder, flags), settings()).unwrap();
        assert!(env.step("forceattrs").unwrap());
        assert_says(&ir(&mut env), &["cold"]);
    }
}

#[test]
fn source_keeps_the_options_that_it_was_compiled_with() {
    let (folder, engine) = (Folder::new(), Engine::new(settings()).unwrap());
    let file = folder.write("flags", format!("-mllvm {GENEROUS}"));
    let program = json(&[&format!("@{file}")]);
    std::fs::remove_file(file).unwrap();
    let expected = count_after(&engine, json(&["-mllvm", GENEROUS]), "default<O3>");
    assert_eq!(count_after(&engine, program, "default<O3>"), expected);
}

#[test]
fn an_option_that_no_action_can_take_is_an_error_that_names_it() {
    let (folder, engine) = (Folder::new(), Engine::new(settings()).unwrap());
    let worker = engine.worker_id();
    for option in ["-help", "-version", "-load=a.so", "-opt-bisect-limit=3", "-no-such", "-inline-threshold=x"] {
        let program = of_ir(&folder, &["-mllvm", "-force-attribute=f:cold", "-mllvm", option]);
        let error = Env::on(&engine, program).unwrap().step("sroa").unwrap_err();
        assert_eq!(error.kind, ErrorKind::Usage);
        assert_says(&error.message, &[option, "a.ll"]);
    }
    let mut env = Env::on(&engine, of_ir(&folder, &["-mllvm", GENEROUS])).unwrap();
    assert!(!env.step("forceattrs").unwrap());
    assert_eq!(engine.worker_id(), worker);
}

#[test]
fn a_state_of_version_1_replays_without_the_options_as_it_was_made() {
    let (engine, program) = (Engine::new(settings()).unwrap(), json(&["-mllvm", GENEROUS]));
    let mut env = Env::on(&engine, program.clone()).unwrap();
    env.step("default<O3>").unwrap();
    let mut file: serde_json::Value = serde_json::from_str(&env.save().unwrap().to_json()).unwrap();
    file["version"] = 1.into();
    let mut old = SavedState::from_json(&file.to_string()).unwrap().replay(&engine, program.clone()).unwrap();
    let mut saved_again = old.save().unwrap().replay(&engine, program).unwrap();
    for env in [&mut old, &mut saved_again] {
        assert_eq!(integer(env, "IrInstructionCount"), count_after(&engine, json(&[]), "default<O3>"));
    }
}
