//! Many pipelines at once.

use std::num::NonZero;
use std::sync::Arc;

use irgym::{Action, ActionSpace, Env, ErrorKind, Format, Score, Value};
use serde_json::Value as Json;

use crate::harness::*;

fn score(env: &mut Env, texts: &[&str], spaces: &[&str], jobs: usize) -> Vec<Score> {
    let pipelines = Vec::from_iter(texts.iter().map(|text| ActionSpace::read(text)));
    env.score(&pipelines, spaces, NonZero::new(jobs).unwrap()).unwrap()
}

fn by_a_fork(env: &mut Env, actions: &[Action], spaces: &[&str]) -> Vec<Option<Arc<Value>>> {
    env.fork().unwrap().step_with(actions, spaces, &[]).unwrap().observations.into_iter().map(Result::ok).collect()
}

fn lines(text: &str) -> Vec<Json> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_score_is_what_a_fork_would_observe_and_the_env_does_not_move() {
    let space = ActionSpace::default();
    let steady = Vec::from_iter(space.entries().iter().filter(|it| it.nondeterministic_because.is_none()));
    for (seed, name) in ["builtin/base64", "builtin/uart", "builtin/queens"].into_iter().enumerate() {
        let (mut random, mut env) = (fastrand::Rng::with_seed(seed as u64), env(name));
        env.step(["no-op-module", "sroa", "baseline<O3>"][seed]).unwrap();
        // Each is the start of an earlier one, with more after it.
        let mut pipelines = vec![Vec::new(), vec![Action::from("baseline<Oz>")], vec![Action::from("clang<Oz>")]];
        for _ in 0..60 {
            let parent: &Vec<Action> = &pipelines[random.usize(..pipelines.len())];
            let mut child = parent[..random.usize(..=parent.len())].to_vec();
            child.extend((0..random.usize(..8)).map(|_| steady[random.usize(..steady.len())].action.clone()));
            pipelines.push(child);
        }
        let (before, spaces) = (env.export(Format::Bitcode).unwrap(), ["IrSha1", "FlashBytes", "FlashOz"]);
        let expected = Vec::from_iter(pipelines.iter().map(|actions| by_a_fork(&mut env, actions, &spaces)));
        let pipelines = Vec::from_iter(pipelines.into_iter().map(Ok));
        for jobs in [1, 3] {
            let scores = env.score(&pipelines, &spaces, NonZero::new(jobs).unwrap()).unwrap();
            assert_eq!(Vec::from_iter(scores.into_iter().map(|it| it.values)), expected, "{name} on {jobs}");
        }
        assert_eq!((env.action_count(), env.export(Format::Bitcode).unwrap()), (1, before));
    }
}

#[test]
fn a_bad_pipeline_is_a_row_and_harms_no_other() {
    let mut env = env(&case("crash/scalarizer_segv.ll"));
    let texts = ["-dce", "-dce scalarizer", "-dce scalarizer -gvn", "-dce -gvn", "-dce -gnv", "-x=1", ""];
    let scores = score(&mut env, &texts, &["IrInstructionCount"], 1);
    let kinds = Vec::from_iter(scores.iter().map(|it| it.error.as_ref().map(|error| error.kind)));
    let (crash, usage) = (Some(ErrorKind::Crash), Some(ErrorKind::Usage));
    assert_eq!(kinds, [None, crash, crash, None, usage, usage, None]);
    assert!(scores.iter().all(|it| it.error.is_some() != it.number(0).is_some()));
    assert_eq!(env.score(&[], &["Nothing"], NonZero::<usize>::MIN).unwrap_err().kind, ErrorKind::Usage);
}

#[test]
fn a_prefix_runs_once_even_behind_actions_that_do_nothing() {
    let (settings, notices) = listening_settings();
    let mut env = Env::new(program("builtin/queens", &[]), settings).unwrap();
    let texts = ["-sroa helloworld -gvn", "-barrier -sroa helloworld -dce", "-sroa -coro-early helloworld -sccp"];
    score(&mut env, &texts, &["IrInstructionCount"], 1);
    assert_eq!(notices.lock().unwrap().len(), 1);
}

#[test]
fn a_space_of_the_last_step_sees_the_whole_pipeline() {
    let (mut env, texts) = (env("builtin/json"), ["-sroa -inline", "-sroa -inline -gvn", "-sroa"]);
    for (text, score) in texts.iter().zip(score(&mut env, &texts, &["Remarks"], 2)) {
        assert_eq!(score.values, by_a_fork(&mut env, &ActionSpace::read(text).unwrap(), &["Remarks"]));
    }
}

#[test]
fn a_noisy_cost_is_run_alone_and_many_times_and_once_for_equal_modules() {
    let folder = Folder::new();
    folder.write("lists", "-mem2reg\n-mem2reg -mem2reg\nfunction(mem2reg),no-op-module\n");
    folder.write("a.c", "int main(void) { int zero = 0; return zero; }");
    folder.write("b.c", "int main(void) { int one = 1; return one - 1; }");
    let run = "sh -c 'mkdir busy && echo >> runs && $BIN && rmdir busy'";
    let words = ["score", "a.c", "b.c", "--pipelines", "lists", "-s", "Runtime", "-j", "4", "--json", "--run", run];
    let ran = folder.irgym(&[&words[..], &["--option", "Runtime.repeats=1", "--option", "Runtime.warmups=0"]].concat());
    let rows = lines(&ran.ok());
    assert_eq!((rows.len(), &*ran.stderr), (6, ""));
    assert!(
        rows.chunks(3)
            .all(|it| it[0]["Runtime"].as_f64().unwrap() > 0.0
                && it.iter().all(|row| row["Runtime"] == it[0]["Runtime"]))
    );
    // One measurement of each program would take two runs, one of them the unoptimised program's.
    assert!(folder.read("runs").len() > 4);
}

#[test]
fn the_command_gives_a_row_for_each_program_and_line() {
    let folder = Folder::new();
    folder.write("é lists.txt", "\u{feff}-Oz\r\n\r\n# mine\r\n-sroa -gvn\r\nonly<main>(sroa)\r\n=sroa\r\n");
    folder.write("broken.c", "int main( {");
    let words = ["score", "builtin/crc32", "broken.c", "builtin/avl", "--pipelines", "é lists.txt"];
    let ran = folder.irgym(&[&words[..], &["--json"]].concat());
    let rows = lines(&ran.ok());
    assert_says(&ran.stderr, &["6 of 12 rows failed"]);
    let alone = folder.observe(&["builtin/avl", "--passes", "-sroa -gvn"]);
    assert_eq!([&rows[9]["program"], &rows[9]["pipeline"]], ["builtin/avl", "-sroa -gvn"]);
    assert_eq!([&rows[9]["FlashBytes"], &rows[9]["error"]], [&alone["FlashBytes"], &Json::Null]);
    assert_says(rows[4]["error"].as_str().unwrap(), &["cannot compile broken.c"]);
    assert_eq!(lines(&folder.irgym(&[&words[..], &["--json", "-j", "1"]].concat()).ok()), rows);
    assert_says(&folder.irgym(&[&words[..], &["--csv"]].concat()).ok(), &["\"builtin/avl\",\"'=sroa\",,,\""]);

    let table = folder.irgym(&words).ok();
    let ranked = table.split("-Oz / FlashBytes").nth(1).unwrap().lines().skip(1);
    let ranked = Vec::from_iter(ranked.map(|line| Vec::from_iter(line.split_whitespace())));
    assert_eq!(
        (&ranked[0][..], &ranked[3][..]),
        (&["1.0000", "1.0000", "1", "-Oz"][..], &["0.0000", "0.0000", "3", "=sroa"][..])
    );
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::new();
    folder.write("empty", "\n# none\n");
    folder.write("typo", "-sraa");
    let score = |file, more: &[&str]| folder.irgym(&[&["score", "builtin/crc32", "--pipelines", file], more].concat());
    score("absent", &[]).fails(1, &["cannot read absent"]);
    score("empty", &[]).fails(1, &["empty has no pipelines"]);
    score("typo", &["-s", "FlashByte"]).fails(2, &["did you mean FlashBytes?"]);
    let ran = score("typo", &[]);
    assert_eq!(ran.status, Some(1));
    assert_says(&(ran.stdout + &ran.stderr), &["did you mean sroa?", "every row failed"]);
}

#[test]
fn an_advisor_decides_in_the_pipelines_and_not_in_their_baseline() {
    let folder = Folder::new();
    folder.write("lists", "-Oz");
    let advice = ["--advisor", &crate::probes::ADVISOR, "--option", "probe.policy=never"];
    let sizes = folder
        .observe(&[&["builtin/json", "--passes", "-Oz", "-s", "FlashBytes", "-s", "FlashOz"], &advice[..]].concat());
    let ratio = sizes["FlashOz"].as_f64().unwrap() / sizes["FlashBytes"].as_f64().unwrap();
    assert!(ratio < 1.0);
    let table = folder.irgym(&[&["score", "builtin/json", "--pipelines", "lists"], &advice[..]].concat()).ok();
    assert_says(&table, &[&format!("{ratio:.4}")]);
}
