//! The worker's memory limit, and workers that the kernel kills.

use irgym::{Engine, Env, ErrorKind, Program, Settings};
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Folder, WORKER, assert_says, case, eventually, integer, program, resident_bytes, settings};

/// Settings whose workers each add their process id to the file `started`.
fn counted(folder: &Folder, mebibytes: u64) -> Settings {
    let script = format!("#!/bin/sh\necho $$ >> '{}'\nexec '{WORKER}' \"$@\"\n", folder.path("started"));
    folder.write("script", script);
    // A file that this process has written may still be open in a child of another test, and could not be run.
    folder.command("install", &["script", "worker"]).status().unwrap();
    let mut settings = settings();
    (settings.worker, settings.worker_memory) = (Some(folder.path("worker").into()), mebibytes << 20);
    settings
}

fn started(folder: &Folder) -> Vec<u32> {
    String::from_utf8(folder.read("started")).unwrap().lines().map(|id| id.parse().unwrap()).collect()
}

fn greedy_env(settings: Settings) -> Env {
    // Compiling the plugins would make the first worker large.
    integer(&mut crate::harness::env("builtin/crc32"), "IrInstructionCount");
    Env::new(program(&case("memory/huge_array.ll"), &[]), settings).unwrap()
}

#[test]
fn a_pass_that_eats_memory_fails_once_and_leaves_the_env_as_it_was() {
    let folder = Folder::new();
    let mut env = greedy_env(counted(&folder, 200));
    env.step("instcombine").unwrap();
    let before = integer(&mut env, "IrInstructionCount");
    let error = env.step_with(&["attributor".into()], &["InstCount"], &[]).map(drop).unwrap_err();
    assert_eq!((error.kind, error.pass.as_deref()), (ErrorKind::Memory, Some("attributor")));
    assert_says(&error.message, &["memory limit of 200 MiB in the pass attributor", "--worker-memory"]);
    env.step("no-op-module").unwrap();
    assert_eq!((integer(&mut env, "IrInstructionCount"), env.actions().len()), (before, 2));
    assert_eq!(started(&folder).len(), 2);
}

#[test]
fn a_worker_that_is_killed_while_large_is_not_run_again() {
    let folder = Folder::new();
    let mut env = greedy_env(counted(&folder, 4096));
    let worker = env.engine().worker_id().unwrap();
    let error = std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the worker is large", || resident_bytes(worker) > 600 << 20);
            kill_process(Pid::from_raw(worker as i32).unwrap(), Signal::KILL).unwrap();
        });
        env.step("attributor").unwrap_err()
    });
    assert_eq!(error.kind, ErrorKind::Memory);
    assert_says(&error.message, &["was killed in the pass attributor", "MiB of memory"]);
    assert_eq!(started(&folder).len(), 2);
}

#[test]
fn a_worker_that_is_full_of_other_states_fails_no_step() {
    let folder = Folder::new();
    let engine = Engine::without_plugins(counted(&folder, 100));
    let function = |n| format!("define i32 @f{n}(i32 %x) {{\n  %y = add i32 %x, 0\n  ret i32 %y\n}}\n");
    let program = Program::from_ir("many.ll", (0..5000).map(function).collect::<String>()).unwrap();
    let mut held = Vec::new();
    while held.is_empty() || started(&folder).len() < 3 {
        assert!(held.len() < 500, "the limit was never reached");
        let mut env = Env::on(&engine, program.clone()).unwrap();
        assert!(env.step("instsimplify").unwrap());
        held.push(env);
    }
    assert!(!held[0].step("instsimplify").unwrap());
}

#[test]
fn the_limit_comes_from_a_flag_or_the_project_file() {
    let (folder, path) = (Folder::new(), case("memory/huge_array.ll"));
    folder.write("irgym.toml", "worker_memory = 120\n");
    let opt = ["opt", &path, "--passes", "attributor", "-o", "out.bc", "--project", "irgym.toml"];
    folder.irgym(&opt).fails(1, &["memory limit of 120 MiB"]);
    folder.irgym(&[&opt[..], &["--worker-memory", "90"]].concat()).fails(1, &["memory limit of 90 MiB"]);
    folder.write("irgym.toml", "\nworker_memory = 0\n");
    folder.irgym(&opt).fails(1, &["irgym.toml, line 2"]);
    assert_eq!(folder.names(), ["irgym.toml"]);
    assert!((256 << 20..=4 << 30).contains(&settings().worker_memory));
}

#[test]
fn the_limit_does_not_bind_the_program_that_is_run() {
    let folder = Folder::new();
    let body = "volatile char *p = malloc(400 << 20); for (int i = 0; i < 400 << 20; i += 4096) p[i] = 1; return 0;";
    folder.write("a.c", format!("#include <stdlib.h>\nint main(void) {{ {body} }}\n"));
    let observed = folder.observe(&["a.c", "-s", "IsRunnable", "--run", "$BIN", "--worker-memory", "250"]);
    assert_eq!(observed["IsRunnable"], 1);
}

#[test]
fn the_tuner_goes_on_after_a_candidate_that_eats_memory() {
    let (folder, path) = (Folder::new(), case("memory/huge_array.ll"));
    folder.write(
        "main.c",
        "int f(long); void fill(int *p) { *p = 0; } int main(int n, char **) { return n > 9 && f(0); }",
    );
    let commands = ["--build", "$CC -std=c23 $OBJ main.c -o $OUT", "--run", "$BIN", "--try", "attributor"];
    let limits = ["--worker-memory", "200", "--evaluations", "12", "-j", "1", "--json", "-o", "tuned"];
    let ran = folder.irgym(&[&["tune", &path], &commands[..], &limits[..]].concat());
    assert_eq!((&ran.json()["evaluations"], &ran.json()["refused"]), (&12.into(), &1.into()));
}
