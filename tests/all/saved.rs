//! Saved states, their replay and their validation.

use std::path::Path;

use irgym::{Commands, Digest, Engine, Env, ErrorKind, Format, Notice, ProgramSpec, SavedState};

use crate::harness::{Folder, assert_says, case, env, integer, listening_settings, program, settings};
use crate::stock::ir;

fn running(input: &str, run: &str) -> Env {
    let commands = Commands { build: None, run: Some(run.into()) };
    Env::new(program(input, &[]).with_commands(commands), settings()).unwrap()
}

#[test]
fn a_saved_state_brings_back_the_module_the_rewards_and_the_limit() {
    let (folder, mut env) = (Folder::new(), env("builtin/crc32"));
    env.set_step_limit(Some(5));
    env.step_with(&["sroa".into(), "instcombine".into()], &[], &["IrInstructionCountOz"]).unwrap();
    env.step("clang<Oz>").unwrap();
    let path = folder.directory().join("state.json");
    env.save().unwrap().write(&path).unwrap();
    assert!(env.reward("IrInstructionCountOz").unwrap() > 0.0, "saving took the reward that was due");

    let saved = SavedState::read(&path).unwrap();
    let instcount = env.engine().catalog().unwrap().plugin("instcount").unwrap().source.digest;
    assert!(saved.plugins.iter().any(|plugin| plugin.name == "instcount" && plugin.sha256 == instcount));
    let engine = Engine::new(settings()).unwrap();
    let mut replayed = saved.replay(&engine, saved.program().unwrap()).unwrap();
    assert_eq!((ir(&mut replayed), replayed.steps_left()), (ir(&mut env), Some(3)));
    assert_eq!(replayed.episode_reward("IrInstructionCountOz"), env.episode_reward("IrInstructionCountOz"));
    let validation = saved.validate(&engine, saved.program().unwrap()).unwrap();
    assert!(validation.ran && validation.is_ok(), "{validation:?}");

    let mut boast = saved.clone();
    boast.rewards.insert("IrInstructionCountOz".into(), 2.5);
    assert_says(
        &boast.validate(&engine, saved.program().unwrap()).unwrap().problems[0],
        &["IrInstructionCountOz", "2.5"],
    );
}

#[test]
fn the_stored_sample_of_version_1_opens_with_a_warning_about_its_plugin() {
    let folder = Folder::new();
    let sample = std::fs::read_to_string(case("episodes/state-v1.json")).unwrap();
    let path = folder.write("state.json", format!("\u{feff}{}", sample.replace('\n', "\r\n")));
    let (saved, (settings, notices)) = (SavedState::read(Path::new(&path)).unwrap(), listening_settings());
    let mut env = saved.replay(&Engine::new(settings).unwrap(), program(&case("episodes/sum.ll"), &[])).unwrap();
    assert_eq!((integer(&mut env, "IrInstructionCount"), env.episode_reward("IrInstructionCount")), (2, 3.0));
    let notices = notices.lock().unwrap();
    assert!(notices.iter().any(|it| matches!(it, Notice::Warning(text) if text.contains("instcount@0.0.1"))));
}

#[test]
fn a_state_of_version_1_keeps_its_ir_and_validates_against_the_baselines_that_it_had() {
    let saved = SavedState::read(case("episodes/state-v1-baselines.json").as_ref()).unwrap();
    let engine = Engine::new(listening_settings().0).unwrap();
    let mut env = saved.replay(&engine, saved.program().unwrap()).unwrap();
    let bitcode = Digest::of(&env.export(Format::Bitcode).unwrap()).to_string();
    assert_eq!(bitcode, "f8881a411abf9cfa5a975e6dda6398d569d1da8080c3d1e40c4b1bb2e5bd7819");
    let validation = saved.validate(&engine, saved.program().unwrap()).unwrap();
    assert!(validation.ran && validation.is_ok(), "{validation:?}");
    // What is measured from here on is measured against clang.
    assert_eq!(integer(&mut env, "TextSizeO3"), integer(&mut self::env("builtin/crc32"), "TextSizeO3"));
    assert_ne!(env.episode_reward("TextSizeO3"), saved.rewards["TextSizeO3"]);
}

/// The state as the first release would have written it.
fn in_version_1(env: &mut Env) -> SavedState {
    let mut json: serde_json::Value = serde_json::from_str(&env.save().unwrap().to_json()).unwrap();
    json["version"] = 1.into();
    json.as_object_mut().unwrap().remove("baselines").unwrap();
    json["source"].as_object_mut().unwrap().remove("first_release").unwrap();
    SavedState::from_json(&json.to_string()).unwrap()
}

#[test]
fn a_state_of_version_1_takes_no_flags_from_the_build_command() {
    let folder = Folder::new();
    let mut spec =
        ProgramSpec::new([folder.write("a.c", "#ifndef N\n#define N 1\n#endif\nconst char table[N] = {1};")]);
    let mut first = Env::new(spec.load().unwrap(), settings()).unwrap();
    first.step_with(&["globalopt".into()], &[], &["TextSizeBytes"]).unwrap();
    let (old, new) = (in_version_1(&mut first), first.save().unwrap());

    spec.commands.build = Some("$CC -DN=9 -c $IN".into());
    let mut env = Env::new(spec.load().unwrap(), listening_settings().0).unwrap();
    assert_says(&env.restore(&new).unwrap_err().message, &["is not that IR"]);
    assert!(old.validate(env.engine(), spec.load().unwrap()).unwrap().problems.is_empty());
    env.restore(&old).unwrap();
    assert_eq!(ir(&mut env), ir(&mut first));
    let mut again = env.save().unwrap().replay(env.engine(), spec.load().unwrap()).unwrap();
    assert_eq!(ir(&mut again), ir(&mut first));
}

#[test]
fn a_state_of_version_1_names_its_module_as_it_did() {
    let folder = Folder::new();
    let path = folder.write("a.ll", "define void @f() {\n ret void\n}");
    let mut env = env(&path);
    assert!(ir(&mut env).starts_with("source_filename = \"a.ll\""));
    let old = in_version_1(&mut env);
    env.restore(&old).unwrap();
    let stock = folder.llvm("opt", &["-S", &path]);
    assert_eq!(ir(&mut env), stock.split_once('\n').unwrap().1);
}

#[test]
fn a_state_of_version_1_links_its_files_as_it_did() {
    let folder = Folder::new();
    let files = [
        ("a.ll", ""),
        ("b.ll", "define available_externally i32 @g() {\n ret i32 1\n}"),
        ("c.ll", "declare i32 @g()\ndefine i32 @f() {\n %a = call i32 @g()\n ret i32 %a\n}"),
    ];
    let spec = ProgramSpec::new(files.map(|(name, text)| folder.write(name, text)));
    let mut env = Env::new(spec.load().unwrap(), settings()).unwrap();
    let (old, count) = (in_version_1(&mut env), integer(&mut env, "IrInstructionCount"));
    env.restore(&old).unwrap();
    assert_eq!((count, integer(&mut env, "IrInstructionCount")), (3, 2));
}

#[test]
fn llvm_options_do_not_reach_the_actions_of_version_1() {
    let stepped = |flags: &[&str]| {
        let mut env = Env::new(program("builtin/json", flags), settings()).unwrap();
        env.step("default<O3>").unwrap();
        env
    };
    let (mut plain, mut tuned) = (stepped(&["-O2"]), stepped(&["-O2", "-mllvm", "-inline-threshold=2000"]));
    assert_ne!(ir(&mut tuned), ir(&mut plain));
    let old = in_version_1(&mut tuned);
    tuned.restore(&old).unwrap();
    assert_eq!(ir(&mut tuned), ir(&mut plain));
}

#[test]
fn the_stored_sample_of_version_2_validates() {
    let saved = SavedState::read(case("episodes/state-v2.json").as_ref()).unwrap();
    let validation = saved.validate(&Engine::new(listening_settings().0).unwrap(), saved.program().unwrap()).unwrap();
    assert!(validation.ran && validation.is_ok(), "{validation:?}");
}

#[test]
fn a_state_that_could_not_be_read_back_is_not_written() {
    let (folder, saved) = (Folder::new(), env("builtin/crc32").save().unwrap());
    let (mut long, mut endless) = (saved.clone(), saved);
    long.actions = vec!["x".repeat(1 << 20); 65];
    endless.rewards.insert("TextSizeBytes".into(), f64::INFINITY);
    for (state, cause) in [(long, "64 MiB"), (endless, "TextSizeBytes")] {
        assert_says(&state.write(folder.path("state.json").as_ref()).unwrap_err().message, &["state.json", cause]);
    }
    assert!(folder.names().is_empty());
}

#[test]
fn a_bad_file_gets_an_error_that_names_it_and_the_cause() {
    let (folder, sample) = (Folder::new(), std::fs::read_to_string(case("episodes/state-v1.json")).unwrap());
    for (text, cause) in [
        ("", "not a saved state"),
        (&sample[..sample.len() / 2], "EOF"),
        (r#"{"format": "recipe", "version": 1}"#, "its format is recipe"),
        (r#"{"format": "irgym-state", "version": 3}"#, "newer irgym"),
        (&sample.replace("\"actions\"", "\"moves\""), "missing field `actions`"),
    ] {
        let path = folder.write("state.json", text);
        assert_says(&SavedState::read(Path::new(&path)).unwrap_err().message, &[&path, cause]);
    }
}

#[test]
fn a_changed_program_is_refused_and_the_env_stays_as_it_was() {
    let folder = Folder::new();
    let source = folder.write("a.c", "int f(void) { return 1; }");
    let saved = env(&source).save().unwrap();
    folder.write("a.c", "int f(void) { return 2; }");
    let mut env = Env::new(saved.program().unwrap(), settings()).unwrap();
    env.step("sroa").unwrap();
    assert_says(&env.restore(&saved).unwrap_err().message, &["a.c", "has changed"]);
    assert_eq!(env.actions().len(), 1);
}

#[test]
fn nothing_in_a_saved_state_is_run_by_itself() {
    let folder = Folder::new();
    let mut spec = ProgramSpec::new([folder.write("a.c", "int main(void) { return N; }")]);
    let touch = format!("touch '{}'", folder.path("ran"));
    spec.commands = Commands { build: Some(touch.clone()), run: Some(touch) };
    spec.flags = ["-D", "N=0", "-O2", "-fno-builtin"].map(String::from).to_vec();
    let mut env = Env::new(spec.load().unwrap(), settings()).unwrap();
    let mut saved = env.save().unwrap();
    saved.rewards.insert("TextSizeBytes".into(), 0.0);
    assert_eq!(saved.source.commands, spec.commands);
    let validation = saved.validate(env.engine(), saved.program().unwrap()).unwrap();
    assert!(validation.is_ok() && !validation.ran);
    assert_eq!(folder.names(), ["a.c"]);

    for flags in ["-fplugin=./a.so", "-Xclang -load", "@flags", "-I @flags", "-D@flags", "-B.", "-Wl,-z", "-I"] {
        saved.source.flags = flags.split(' ').map(String::from).collect();
        assert_eq!(saved.program().unwrap_err().kind, ErrorKind::Denied, "{flags}");
    }
    saved.actions.push("function(view-cfg<)".into());
    assert_eq!(env.restore(&saved).unwrap_err().kind, ErrorKind::Denied);
}

#[test]
fn validation_finds_a_miscompile_that_the_verifier_passes() {
    let mut env = running(&case("crash/attributor_miscompile.ll"), "$BIN");
    env.step("function(early-cse)").unwrap();
    assert!(env.validate().unwrap().is_ok());
    env.reset();
    env.step("attributor,function(early-cse)").unwrap();
    assert_says(&env.validate().unwrap().problems[0], &["exits with status", "unoptimised program with 0"]);

    let mut env = running(&case("episodes/shapes.cpp"), "$BIN");
    env.step("lower-invoke").unwrap();
    assert_says(&env.validate().unwrap().problems[0], &["SIGABRT"]);
}

#[test]
fn a_program_whose_output_varies_cannot_be_validated() {
    let error = running("builtin/crc32", "sh -c '$BIN && echo $$'").validate().unwrap_err();
    assert_says(&error.message, &["builtin/crc32", "two runs of it differ"]);
}
