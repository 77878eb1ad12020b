//! No action of the spaces `default` and `size` breaks a program, and `compilergym` has them unguarded.

use irgym::{Action, ActionSpace, Env, ErrorKind, NamedAction, Program, ProgramSpec, SavedState};

use crate::harness::{assert_says, case, env, integer, program, settings};
use crate::random_episodes::{Subject, engine};
use crate::stock::{assert_opt_agrees, assert_same_ir, ir, kill_worker};

const ROTATED: &str = "-sroa -simplifycfg -loop-rotate -simplifycfg";
const RAMPS_INLINED: &str = "-coro-early -inline -coro-split -instcombine -inline";

fn entries<'a>(space: &'a ActionSpace, flags: &str) -> Vec<&'a NamedAction> {
    flags.split_whitespace().map(|flag| space.get(space.position(flag).unwrap()).unwrap()).collect()
}

fn take(env: &mut Env, space: &str, flags: &str) -> bool {
    let space = ActionSpace::named(space).unwrap();
    let actions: Vec<_> = entries(&space, flags).iter().map(|entry| entry.action.clone()).collect();
    env.step_with(&actions, &[], &[]).unwrap().changed
}

fn of_ir(text: &str) -> Env {
    Env::new(Program::from_ir("a.ll", text.to_owned()).unwrap(), settings()).unwrap()
}

#[test]
fn actions_that_break_a_program_in_compilergyms_space_do_not_in_the_default_one() {
    let [guarded, plain] = ["default", "compilergym"].map(|name| ActionSpace::named(name).unwrap());
    let engine = engine(30);
    let cases = [
        ("audit/cxx/exceptions.cpp", "-lowerinvoke -simplifycfg -mem2reg"),
        ("audit/cxx/coroutines.cpp", "-coro-early -coro-cleanup"),
        ("audit/cxx/coroutines.cpp", "-reg2mem"),
        ("audit/cxx/coroutines.cpp", &format!("{RAMPS_INLINED} -coro-early")),
        ("audit/cxx/library.cpp", "-elim-avail-extern"),
        ("audit/calls.c", "-mergereturn"),
        ("audit/poison.c", "-sroa -flattencfg -inline -sccp -instcombine -simplifycfg"),
        ("audit/jumps.c", "-sroa -lower-expect -hotcoldsplit"),
        ("audit/symbols.c", "-mergefunc"),
        ("audit/symbols.c", "-strip"),
        ("audit/symbols.c", "-strip-nondebug"),
        ("audit/twins.c", "-sroa -mergefunc -inline -gvn"),
        ("audit/twins.c", "-insert-gcov-profiling"),
        ("audit/vectors.c", "-sroa -separate-const-offset-from-gep"),
        ("audit/nests.c", &format!("{ROTATED} -loop-fusion")),
        ("audit/nests.c", &format!("{ROTATED} -instcombine -simplifycfg -loop-interchange")),
        ("crash/attributor_miscompile.ll", "-attributor -early-cse"),
    ];
    for (path, flags) in cases {
        let subject = Subject::new(&engine, &case(path), if path.ends_with(".ll") { "" } else { "-O2 -g" }).unwrap();
        assert_eq!(subject.fault_after(&engine, &entries(&guarded, flags)), None, "{path} {flags}");
        assert!(subject.fault_after(&engine, &entries(&plain, flags)).is_some(), "{path} bears {flags}");
    }
}

/// No run would show a race every time.
#[test]
fn atomics_stay_and_vector_code_does_not_crash_llvm() {
    let mut threads = env(&case("audit/threads.c"));
    assert!(!take(&mut threads, "default", "-loweratomic"));
    assert!(take(&mut threads, "compilergym", "-loweratomic"));
    assert!(!take(&mut env(&case("crash/scalarizer_segv.ll")), "default", "-scalarizer"));
}

#[test]
fn a_guarded_action_still_runs_where_it_is_safe() {
    let cannot_unwind = "declare i32 @personality(...)\ndeclare void @g() nounwind\n\
                         define void @f() personality ptr @personality {\n invoke void @g() to label %a unwind label %b\n\
                         a:\n ret void\nb:\n %p = landingpad i32 cleanup\n resume i32 %p\n}";
    let twins = "define internal i32 @f(i32 %x) {\n %y = call i32 @f(i32 %x)\n ret i32 %y\n}\n\
                 define internal i32 @g(i32 %x) {\n %y = call i32 @g(i32 %x)\n ret i32 %y\n}";
    let cold = "declare void @g() cold\ndefine void @f(i1 %c) {\n br i1 %c, label %a, label %b\n\
                a:\n call void @g()\n call void @g()\n call void @g()\n call void @g()\n br label %b\nb:\n ret void\n}";
    let both = "declare void @g()\ndefine void @f(i1 noundef %x, i8 noundef %y) {\n br i1 %x, label %a, label %c\n\
                a:\n %z = icmp eq i8 %y, 0\n br i1 %z, label %b, label %c\n\
                b:\n call void @g()\n br label %c\nc:\n ret void\n}";
    let coroutines = || Env::new(program(&case("audit/cxx/coroutines.cpp"), &["-std=c++20"]), settings()).unwrap();
    let cases = [
        (of_ir(cannot_unwind), "", "-lowerinvoke"),
        (of_ir(twins), "", "-mergefunc"),
        (of_ir("define available_externally void @f() {\n ret void\n}"), "", "-elim-avail-extern"),
        (of_ir("define <2 x i8> @f(<2 x i8> %x) {\n %y = add <2 x i8> %x, %x\n ret <2 x i8> %y\n}"), "", "-scalarizer"),
        (env("builtin/json"), "", "-strip"),
        (env("builtin/json"), "-sroa", "-reg2mem"),
        (of_ir(both), "", "-flattencfg"),
        (of_ir(cold), "", "-hotcoldsplit"),
        (env("builtin/sha256"), "-sroa", "-separate-const-offset-from-gep"),
        (coroutines(), "-coro-early", "-coro-split"),
        (coroutines(), "-coro-early -coro-split", "-coro-cleanup"),
    ];
    for (mut env, before, flag) in cases {
        take(&mut env, "default", before);
        let (start, mut plain) = (ir(&mut env), env.fork().unwrap());
        take(&mut env, "default", flag);
        take(&mut plain, "compilergym", flag);
        assert!(ir(&mut env) != start, "{flag} did nothing");
        assert_same_ir(&ir(&mut plain), &ir(&mut env), flag);
    }
}

#[test]
fn an_episode_with_withheld_actions_is_reproduced_in_every_way() {
    let mut env = Env::new(program(&case("audit/cxx/coroutines.cpp"), &["-std=c++20"]), settings()).unwrap();
    // The repeats are answered without the worker.
    for flags in
        ["-coro-cleanup", "-coro-cleanup", "-loweratomic", "-loweratomic -coro-cleanup -coro-early -attributor"]
    {
        take(&mut env, "default", flags);
    }
    let mut env = env.fork().unwrap();
    take(&mut env, "default", "-coro-split -lowerinvoke -coro-cleanup");
    let (text, pipeline) = (ir(&mut env), env.pipeline().unwrap());
    assert_eq!(
        pipeline.replace(",invalidate<all>", ""),
        "function(lower-atomic),function(lower-atomic),coro-early,cgscc(coro-split),coro-cleanup"
    );
    assert_opt_agrees(&mut env);

    let saved = SavedState::from_json(&env.save().unwrap().to_json()).unwrap();
    let mut replayed = saved.replay(env.engine(), env.program().clone()).unwrap();
    kill_worker(&env);
    for env in [&mut env, &mut replayed] {
        assert_same_ir(&text, &ir(env), "a replay");
        assert_eq!(env.pipeline().unwrap(), pipeline);
    }
}

#[test]
fn a_reproducer_leaves_out_what_was_withheld() {
    let actions = ["guarded(attributor)", "function(scalarizer)"].map(Action::from);
    let error = env(&case("crash/scalarizer_segv.ll")).step_with(&actions, &[], &[]).err().unwrap();
    assert_says(&error.message, &["'-passes=function(scalarizer)'"]);
}

#[test]
fn a_flag_is_guarded_and_pipeline_text_is_not() {
    let (plain, guarded) = (Action::from("mergefunc"), Action::from("guarded(mergefunc)"));
    for (name, by_flag) in [("default", &guarded), ("size", &guarded), ("compilergym", &plain)] {
        let space = ActionSpace::named(name).unwrap();
        let meant =
            ["-mergefunc", "mergefunc", "guarded(mergefunc)"].map(|text| space.resolve(text).unwrap().remove(0).1);
        assert_eq!(meant, [by_flag, &plain, &guarded].map(Action::clone), "{name}");
        assert_eq!(space.with(["-mergefunc"]).unwrap().entries()[0].action, *by_flag);
        assert_eq!(space.entries().iter().any(|entry| entry.unsafe_because.is_some()), name == "compilergym");
    }
    assert_eq!(ActionSpace::custom(["-mergefunc"]).unwrap().entries()[0].action, guarded);
    assert_eq!(env("builtin/crc32").step("guarded(sroa)").unwrap_err().kind, ErrorKind::Usage);
}

#[test]
fn a_coroutine_has_a_size_at_every_stage() {
    for flags in [&["-std=c++20"][..], &["-std=c++20", "-mllvm", "-inline-threshold=9"]] {
        let mut env = Env::new(program(&case("audit/cxx/coroutines.cpp"), flags), settings()).unwrap();
        for flag in ["", "-coro-early", "-coro-split", "-coro-cleanup"] {
            take(&mut env, "default", flag);
            assert!(integer(&mut env, "TextSizeBytes") > 1000);
        }
    }
}

#[test]
fn clang_can_build_from_coroutines_that_were_split_and_inlined() {
    let mut spec = ProgramSpec::new([case("audit/cxx/coroutines.cpp")]);
    spec.flags = vec!["-std=c++20".into(), "-O2".into()];
    spec.commands.build = Some("$CXX $IN -o $OUT".into());
    spec.commands.run = Some("$BIN".into());
    let mut env = Env::new(spec.load().unwrap(), settings()).unwrap();
    take(&mut env, "default", RAMPS_INLINED);
    let before = env.pipeline();
    take(&mut env, "default", "-coro-early");
    assert_eq!(env.pipeline(), before, "it is withheld");
    assert_eq!(env.validate().unwrap().problems, [""; 0]);
}

/// `make bench ONLY=audit` is the long form of this.
#[test]
fn delicate_programs_still_work_after_random_actions() {
    let engine = engine(30);
    for (seed, subject) in (0..).zip(Subject::delicate(&engine, "-O2")) {
        for name in ["default", "size"] {
            subject.audit(&engine, &ActionSpace::named(name).unwrap(), seed).unwrap();
        }
    }
}
