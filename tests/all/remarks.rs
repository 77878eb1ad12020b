//! The space `Remarks`, and others that are of the last step.

use irgym::{Env, Value};
use serde_json::{Value as Json, json};

use crate::analyses::FACTS;
use crate::harness::{Folder, Ran, case, env, integer, llvm, program, settings};

fn remarks(env: &mut Env) -> Vec<Json> {
    let Value::Json(text) = &*env.observe("Remarks").unwrap() else { panic!("it is JSON") };
    serde_json::from_str(text).unwrap()
}

#[test]
fn they_are_those_that_opt_prints() {
    let folder = Folder::new();
    folder.irgym(&["opt", &case("advice/calls.c"), "-o", "calls.bc", "--", "-g", "-O2"]).ok();
    let mut words = vec!["-disable-output", "calls.bc", "-passes=default<O2>"];
    words.extend(["-pass-remarks=.*", "-pass-remarks-missed=.*", "-pass-remarks-analysis=.*"]);
    let theirs = Ran::of(&mut folder.command(&llvm("opt"), &words)).stderr;
    let observed = folder.observe(&["calls.bc", "--passes", "default<O2>", "-s", "Remarks"]);
    let line = |it: &Json| {
        let (file, place) = (it["location"]["file"].as_str().unwrap_or("<unknown>"), &it["location"]);
        let [line, column] = ["line", "column"].map(|key| place[key].as_u64().unwrap_or(0));
        format!("remark: {file}:{line}:{column}: {}\n", it["message"].as_str().unwrap())
    };
    let all = observed["Remarks"].as_array().unwrap();
    assert_eq!(all.iter().map(line).collect::<String>(), theirs);
    let inlined = all.iter().find(|it| it["pass"] == "inline").unwrap();
    assert_eq!([&inlined["kind"], &inlined["name"], &inlined["arguments"]["Callee"]], ["passed", "Inlined", "helper"]);
}

#[test]
fn they_are_of_the_last_step_alone_even_if_it_changed_nothing_and_after_a_fork_or_a_crash() {
    let mut env = env(&case("advice/calls.c"));
    assert_eq!(remarks(&mut env), [] as [Json; 0]);
    env.step("sroa").unwrap();
    for _ in 0..2 {
        assert!(!env.step("cgscc(inline)").unwrap());
        assert_eq!(Vec::from_iter(remarks(&mut env).iter().map(|it| it["name"].clone())), vec![json!("TooCostly"); 3]);
    }
    let (before, mut fork) = (remarks(&mut env), env.fork().unwrap());
    env.step("no-op-module").unwrap();
    assert!(remarks(&mut env).is_empty());
    let worker = rustix::process::Pid::from_raw(env.engine().worker_id().unwrap() as i32).unwrap();
    rustix::process::kill_process(worker, rustix::process::Signal::KILL).unwrap();
    assert_eq!(remarks(&mut fork), before);
    env.restore(&fork.save().unwrap()).unwrap();
    assert_eq!(remarks(&mut env), before);
    env.reset();
    assert!(remarks(&mut env).is_empty());
}

#[test]
fn a_plugin_reads_them_only_in_a_space_that_says_so() {
    let mut settings = settings();
    settings.plugins.push(FACTS.clone().into());
    let mut env = Env::new(program(&case("advice/calls.c"), &[]), settings).unwrap();
    env.step("cgscc(inline)").unwrap();
    assert_eq!([integer(&mut env, "Missed"), integer(&mut env, "MissedO0")], [3, 0]);
    assert!(env.observe("Stepless").unwrap_err().message.contains("per-step"));
}
