//! Forks, limits, rewards and workers over whole episodes.

use std::process::Stdio;
use std::sync::Arc;

use irgym::{Action, ActionSpace, Env, ErrorKind, Format, Program};
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{
    Folder, IRGYM, assert_says, case, env, eventually, integer, is_alive, program, resident_bytes, settings,
};
use crate::stock::{assert_opt_agrees, assert_same_ir, deterministic_actions, ir, reloaded};

fn step_reward(env: &mut Env, action: &Action, reward: &str) -> f64 {
    env.step_with(std::slice::from_ref(action), &[], &[reward]).unwrap().rewards.remove(0).unwrap()
}

#[test]
fn a_fork_before_each_of_100_steps_gives_the_same_ir_and_reward() {
    let mut env = Env::new(program(&case("episodes/shapes.cpp"), &["-fno-discard-value-names"]), settings()).unwrap();
    let (mut random, actions) = (fastrand::Rng::with_seed(5), deterministic_actions());
    let mut total = 0.0;
    for _ in 0..100 {
        let (action, mut fork) = (random.choice(&actions).unwrap(), env.fork().unwrap());
        let rewards = [&mut env, &mut fork].map(|env| step_reward(env, action, "IrInstructionCountOz"));
        assert_eq!(rewards[0], rewards[1], "{action}");
        assert_same_ir(&ir(&mut env), &ir(&mut fork), &action.to_string());
        total += rewards[0].abs();
    }
    assert!(total > 0.5, "the actions did next to nothing");
}

#[test]
fn a_fork_names_new_symbols_as_its_parent_does() {
    let ir_text = r#"@a = private constant [3 x i8] c"a\0A\00"
        declare i32 @printf(ptr, ...)
        define void @f() {
          %slot = alloca ptr
          store ptr @a, ptr %slot
          call i32 (ptr, ...) @printf(ptr @a)
          call i32 (ptr, ...) @printf(ptr @a)
          call i32 (ptr, ...) @printf(ptr @a)
          br label %later
        later:
          %text = load ptr, ptr %slot
          call i32 (ptr, ...) @printf(ptr %text)
          ret void
        }"#;
    let mut env = Env::new(Program::from_ir("puts.ll", ir_text).unwrap(), settings()).unwrap();
    // Each printf becomes a puts of a new `@str.N`, and the last only after mem2reg.
    env.step("instcombine,early-cse").unwrap();
    let mut fork = env.fork().unwrap();
    for env in [&mut env, &mut fork] {
        env.step("mem2reg,instcombine").unwrap();
    }
    assert_says(&ir(&mut env), &["@str.3"]);
    assert_same_ir(&ir(&mut env), &ir(&mut fork), "the fork");
}

#[test]
fn a_fork_keeps_the_dead_constants_that_hold_globalopt_back() {
    let mut env = env(&case("episodes/shapes.cpp"));
    for action in ["inline", "globalopt", "instcombine"] {
        env.step(action).unwrap();
    }
    let mut fork = env.fork().unwrap();
    for env in [&mut env, &mut fork] {
        env.step("globalopt").unwrap();
    }
    assert_same_ir(&ir(&mut env), &ir(&mut fork), "the fork");
    assert_opt_agrees(&mut fork);
}

#[test]
fn a_crash_leaves_the_env_at_its_last_good_state_and_its_fork_untouched() {
    let mut env = env(&case("crash/scalarizer_segv.ll"));
    env.step("instnamer").unwrap();
    let (before, mut fork) = (ir(&mut env), env.fork().unwrap());
    let error = env.step_with(&["strip".into(), "scalarizer".into()], &["InstCount"], &[]).err().unwrap();
    assert_eq!(error.kind, ErrorKind::Crash);
    assert!(error.reproducer.unwrap().is_file());
    for env in [&mut env, &mut fork] {
        assert_eq!((ir(env), env.actions().len(), env.steps()), (before.clone(), 1, 1));
        assert!(env.step("strip").unwrap());
    }
}

#[test]
fn a_mistyped_action_leaves_the_env_and_its_fork_as_they_were() {
    let mut env = env("builtin/crc32");
    let (before, mut fork) = (ir(&mut env), env.fork().unwrap());
    let error = env.step_with(&["sroa".into(), "sora".into()], &[], &[]).err().unwrap();
    assert_eq!(error.kind, ErrorKind::Usage);
    assert_eq!([ir(&mut env), ir(&mut fork)], [before.clone(), before]);
}

#[test]
fn the_baseline_pipeline_as_one_action_earns_a_reward_of_1() {
    let mut env = env("builtin/huffman");
    let printed = env.state().unwrap().clang_pipeline(irgym::Level::Oz).unwrap();
    for action in ["clang<Oz>", &printed] {
        for (cost, baseline) in [("IrInstructionCount", "IrInstructionCountOz"), ("TextSizeBytes", "TextSizeOz")] {
            env.reset();
            assert_eq!(step_reward(&mut env, &action.into(), baseline), 1.0);
            assert_eq!((integer(&mut env, cost), env.episode_reward(baseline)), (integer(&mut env, baseline), 1.0));
        }
    }
}

#[test]
fn stock_opt_repeats_each_of_clangs_pipelines_as_the_first_action() {
    for flags in [&[][..], &["-g"]] {
        for action in ["clang<O0>", "clang<O3>", "clang<Oz>"] {
            let mut env = Env::new(program("builtin/queens", flags), settings()).unwrap();
            env.step(action).unwrap();
            assert_opt_agrees(&mut env);
        }
    }
}

#[test]
fn a_pipeline_that_stock_opt_would_run_otherwise_is_not_given() {
    let mut env = Env::new(program("builtin/queens", &["-O3", "-fno-vectorize"]), settings()).unwrap();
    env.step("clang<O3>").unwrap();
    assert_says(&env.pipeline().unwrap_err().message, &["clang<O3>", "save the state"]);
}

#[test]
fn stock_opt_makes_clangs_relative_lookup_tables_when_told_that_code_is_position_independent() {
    let (folder, mut env) = (Folder::new(), env("builtin/json"));
    folder.write("start.bc", env.export(Format::Bitcode).unwrap());
    env.step("clang<Oz>").unwrap();
    let passes = format!("-passes={}", env.pipeline().unwrap());
    folder.llvm("opt", &["start.bc", "-relocation-model=pic", &passes, "-o", "end.bc"]);
    let mut stock = Env::on(env.engine(), env.program().with_ir("end.bc", folder.read("end.bc"))).unwrap();
    assert_says(&ir(&mut stock), &["llvm.load.relative"]);
    assert_eq!(ir(&mut stock), ir(&mut reloaded(&mut env)));
}

#[test]
fn rewards_are_finite_and_rightly_signed_where_oz_gains_nothing() {
    let minimal = "define i32 @f(i1 %c) {\n br i1 %c, label %a, label %b\na:\n call void @g()\n br label %b\n\
        b:\n %r = call i32 @h()\n call void @g()\n ret i32 %r\n}\ndeclare void @g()\ndeclare i32 @h()";
    let grows = "define void @f() {\n call void @i()\n call void @i()\n ret void\n}\ndeclare void @g()\n\
        define void @i() alwaysinline {\n call void @g()\n call void @g()\n call void @g()\n ret void\n}";
    for (ir, oz_grows) in [(minimal, false), (grows, true)] {
        let mut env = Env::new(Program::from_ir("small.ll", ir).unwrap(), settings()).unwrap();
        let gain = integer(&mut env, "IrInstructionCountO0") - integer(&mut env, "IrInstructionCountOz");
        assert_eq!(gain.signum(), -i64::from(oz_grows));
        let loss = step_reward(&mut env, &"reg2mem".into(), "IrInstructionCountOz");
        let win = step_reward(&mut env, &"mem2reg,dce".into(), "IrInstructionCountOz");
        assert!(loss.is_finite() && loss < 0.0 && win.is_finite() && win > 0.0, "{loss} {win}");
    }
}

#[test]
fn a_fork_inherits_what_is_left_of_a_step_limit() {
    let mut env = env("builtin/crc32");
    env.set_step_limit(Some(10));
    env.step("sroa").unwrap();
    env.observe("InstCount").unwrap();
    let mut fork = env.fork().unwrap();
    assert_eq!(fork.steps_left(), Some(9));
    let truncated: Vec<_> = (0..9).map(|_| fork.step_with(&["dce".into()], &[], &[]).unwrap().truncated).collect();
    assert_eq!(truncated.iter().position(|&it| it), Some(8));
    fork.reset();
    assert_eq!((env.steps_left(), fork.steps_left()), (Some(9), Some(10)));
}

#[test]
fn actions_of_ones_own_work_and_export() {
    let mut env = env("builtin/sorts");
    let texts = [
        "-mem2reg",
        "simplifycfg<bonus-inst-threshold=4;hoist-common-insts>, instcombine",
        "loop-rotate,indvars",
        "licm<no-allowspeculation>,loop-instsimplify",
        "function-attrs,argpromotion,gvn",
        "function<eager-inv>(reg2mem),sroa,globaldce",
    ];
    let space = ActionSpace::custom(texts).unwrap();
    env.check_actions(&space).unwrap();
    for entry in space.entries() {
        assert!(env.step(&entry.action).unwrap(), "{} did nothing", entry.flag);
    }
    assert_opt_agrees(&mut env);

    let error = env.check_actions(&ActionSpace::custom(["sroa", "gvn<quickly>"]).unwrap()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Usage);
    assert_says(&error.message, &["gvn<quickly>"]);
}

#[test]
fn any_two_loop_actions_in_a_row_export_to_stock_opt() {
    let mut actions = deterministic_actions();
    actions.retain(|action| ["loop(", "loop-mssa("].iter().any(|adaptor| action.to_string().contains(adaptor)));
    actions.extend(["licm", "loop-rotate"].map(Action::from));
    assert!(actions.len() > 15);
    // One episode has every pair that starts with the same action, since each run of `opt` costs more than its passes.
    let mut env = env("builtin/crc32");
    for first in &actions {
        env.reset();
        env.step("sroa").unwrap();
        let pairs: Vec<_> = actions.iter().flat_map(|second| [first.clone(), second.clone()]).collect();
        env.step_with(&pairs, &[], &[]).unwrap();
        assert_opt_agrees(&mut env);
    }
}

#[test]
fn an_action_that_did_nothing_is_run_again_once_the_module_changes() {
    let mut env = env("builtin/crc32");
    env.step("mem2reg").unwrap();
    let counts = env.observe("InstCount").unwrap();
    for _ in 0..2 {
        let step = env.step_with(&["mem2reg".into()], &["InstCount"], &[]).unwrap();
        assert!(!step.changed && Arc::ptr_eq(step.observations[0].as_ref().unwrap(), &counts));
    }
    assert!(env.step("reg2mem").unwrap() && env.step("mem2reg").unwrap());
    assert_eq!(env.actions().len(), 5);
}

#[test]
fn memory_levels_off_over_10000_resets_to_different_programs() {
    let (mut env, mut sizes) = (env("builtin/crc32"), Vec::new());
    for index in 0..10_000 {
        let ir = format!("define i32 @f{index}(i32 %x) {{\n %y = add i32 %x, {index}\n ret i32 %x\n}}");
        env.reset_to(Program::from_ir(&format!("{index}.ll"), ir).unwrap()).unwrap();
        assert_eq!(step_reward(&mut env, &"dce".into(), "IrInstructionCount"), 1.0);
        if index % 1000 == 999 {
            sizes.push(resident_bytes(env.engine().worker_id().unwrap()));
        }
    }
    assert!(sizes[9] < sizes[1] + (1 << 20), "{sizes:?}");
}

#[test]
fn thirty_two_envs_start_at_once_on_an_empty_cache() {
    let folder = Folder::new();
    let arguments = ["observe", "builtin/crc32", "-s", "IrInstructionCount", "--json"];
    let start = |_| {
        let mut command = folder.command(IRGYM, &arguments);
        command.env("IRGYM_HOME", folder.path("home")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let children: Vec<_> = (0..32).map(start).collect();
    let outputs: Vec<_> = children.into_iter().map(|child| child.wait_with_output().unwrap()).collect();
    let expected = folder.irgym(&arguments).ok();
    for output in outputs {
        assert_eq!((String::from_utf8_lossy(&output.stdout), &output.stderr[..]), (expected.as_str().into(), &[][..]));
    }
}

#[test]
fn no_worker_or_temporary_file_outlives_its_parent() {
    let mut closed = env("builtin/crc32");
    let (worker, fork) = (closed.engine().worker_id().unwrap(), closed.fork().unwrap());
    let scratch = std::fs::read_link(format!("/proc/{worker}/cwd")).unwrap();
    drop((closed, fork));
    assert!(!is_alive(worker) && !scratch.exists());

    let hang = [&case("crash/attributor_blowup_hang.ll"), "--passes", "attributor,function(instcombine)"];
    for signal in [Signal::INT, Signal::KILL] {
        let folder = Folder::new();
        let mut command = folder.command(IRGYM, &[&["observe"], &hang[..]].concat());
        let mut parent = command.stderr(Stdio::null()).spawn().unwrap();
        eventually("the worker has its folder", || folder.has_temporaries());
        let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", parent.id())).unwrap();
        let worker = children.split_whitespace().next().unwrap().parse().unwrap();
        kill_process(Pid::from_child(&parent), signal).unwrap();
        assert!(!parent.wait().unwrap().success());
        eventually("the worker is gone", || !is_alive(worker));
        // This checks that no temporary file is left.
        folder.observe(&["builtin/crc32", "-s", "IrInstructionCount"]);
    }
}
