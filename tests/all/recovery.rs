//! LLVM crashes and hangs, and workers that are killed.

use std::time::Duration;

use irgym::{Action, Engine, Env, ErrorKind, Format};
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Folder, Ran, assert_says, case, env, eventually, integer, is_alive, llvm, program, settings};

/// The passes that line 1 of a case names.
fn passes_of(path: &str) -> String {
    std::fs::read_to_string(path).unwrap().lines().next().unwrap().strip_prefix("; passes: ").unwrap().into()
}

#[test]
fn a_crash_names_the_pass_and_saves_a_reproducer_that_crashes_stock_opt() {
    let folder = Folder::new();
    for (name, pass) in [("attributor_segv", "attributor"), ("scalarizer_segv", "scalarizer")] {
        let path = case(&format!("crash/{name}.ll"));
        let passes = format!("no-op-module,{},globaldce", passes_of(&path));
        let ran = folder.irgym(&["observe", &path, "--passes", &passes]);
        ran.fails(1, &[&path, &format!("crashed in the pass {pass}"), "SIGSEGV"]);
        let command = ran.stderr.split("reproducer: opt-22").nth(1).unwrap();
        let stock = Ran::of(&mut folder.command("sh", &["-c", &format!("exec {} {command}", llvm("opt"))]));
        assert_eq!(stock.status, None, "{}", stock.stderr);
    }
}

#[test]
fn a_hang_names_the_pass_and_leaves_the_env_as_it_was() {
    let (path, mut settings) = (case("crash/attributor_blowup_hang.ll"), settings());
    settings.timeout = Duration::from_secs(4);
    let mut env = Env::new(program(&path, &[]), settings).unwrap();
    let before = env.observe("InstCount").unwrap();
    let error = env.step(&*passes_of(&path)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Timeout);
    assert_says(&error.message, &["timed out after 4 s in the pass ", "reproducer"]);
    assert!(error.reproducer.unwrap().is_file() && env.actions().is_empty());
    env.step("no-op-module").unwrap();
    assert_eq!(env.observe("InstCountDict").unwrap().to_json()["TotalInstsCount"], before.to_json()[0]);
}

#[test]
fn a_crash_in_lowering_costs_one_observation() {
    let ir = "target triple = \"x86_64-linux-gnu\"\ndefine void @f() {\n %a = alloca i8\n call void @llvm.arm.hint(i32 0)\n ret void\n}";
    let mut env = Env::new(irgym::Program::from_ir("odd.ll", ir).unwrap(), settings()).unwrap();
    let step = env.step_with(&[Action::from("dce")], &["TextSizeBytes", "IrInstructionCount"], &[]).unwrap();
    let error = step.observations[0].clone().unwrap_err();
    assert_eq!(error.kind, ErrorKind::Crash);
    assert_says(&error.message, &["fatal error in code generation", "Cannot select", "reproducer"]);
    assert_eq!((step.observations[1].clone().unwrap().as_integer(), env.actions().len()), (Some(2), 1));
}

#[test]
fn a_killed_worker_is_replaced_and_its_envs_replayed() {
    let mut env = env("builtin/crc32");
    env.step("sroa").unwrap();
    let mut fork = env.fork().unwrap();
    let worker = env.engine().worker_id().unwrap();
    kill_process(Pid::from_raw(worker as i32).unwrap(), Signal::KILL).unwrap();
    env.step("instcombine").unwrap();

    let folder = Folder::new();
    for (env, passes) in [(&mut env, "sroa,instcombine"), (&mut fork, "sroa")] {
        assert_eq!(
            integer(env, "TextSizeBytes"),
            folder.observe(&["builtin/crc32", "--passes", passes])["TextSizeBytes"]
        );
    }
    let replacement = env.engine().worker_id().unwrap();
    assert_ne!(replacement, worker);
    drop((env, fork));
    eventually("the worker is gone", || !is_alive(replacement));
}

#[test]
fn a_started_step_gives_the_same_whether_it_is_finished_given_up_or_killed() {
    let (observed, rewarded) = (["InstCount"], ["IrInstructionCount"]);
    let step = |env: &mut Env, action: &str| {
        let step = env.step_with(&[action.into()], &observed, &rewarded).unwrap();
        (step.changed, step.observations, step.rewards)
    };
    let start = |env: &Env, action: &str| env.start_step(&[action.into()], &observed, &rewarded);
    let [mut plain, mut eager] = [(); 2].map(|()| env("builtin/crc32"));
    assert!(!start(&eager, "sroa"), "the reward's baseline comes first");
    assert_eq!(step(&mut eager, "sroa"), step(&mut plain, "sroa"));

    let worker = eager.engine().worker_id();
    assert!(start(&eager, "simplifycfg"));
    assert_eq!(step(&mut eager, "simplifycfg"), step(&mut plain, "simplifycfg"));
    assert_eq!(eager.engine().worker_id(), worker);

    assert!(start(&eager, "reg2mem"));
    assert_eq!(step(&mut eager, "instcombine"), step(&mut plain, "instcombine"));

    kill_process(Pid::from_raw(eager.engine().worker_id().unwrap() as i32).unwrap(), Signal::KILL).unwrap();
    assert!(start(&eager, "reg2mem"));
    assert_eq!(step(&mut eager, "reg2mem"), step(&mut plain, "reg2mem"));
    assert_eq!(eager.actions(), plain.actions());
}

#[test]
fn an_object_does_not_depend_on_the_targets_that_its_engine_has_seen() {
    let folder = Folder::new();
    let source = "int n; int g(int); int f(int x) { switch (x) { case 0: return g(3); case 1: return g(n); case 2: n++;
        case 3: return g(x) + 1; case 4: return g(9) * 3; case 5: return n; } return 0; }";
    let (path, shared) = (folder.write("a.c", source), Engine::new(settings()).unwrap());
    let mut envs = Vec::new();
    for target in ["avr", "x86_64-linux-gnu", "x86_64-linux-gnux32", "thumbv7m-none-eabi"] {
        let program = program(&path, &[&format!("--target={target}"), "-gdwarf-5"]);
        let alone = Env::new(program.clone(), settings()).unwrap().export(Format::Object).unwrap();
        let mut env = Env::on(&shared, program).unwrap();
        assert!(env.export(Format::Object).unwrap() == alone, "{target}");
        envs.push((env, alone));
    }
    for (env, alone) in &mut envs {
        assert!(env.export(Format::Object).unwrap() == *alone);
    }
}
