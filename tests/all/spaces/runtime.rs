//! The runtime plugin, against commands that record what was done with them.

use irgym::{Commands, Env};
use serde_json::{Value as Json, json};

use crate::harness::{Folder, assert_says, program, settings};

/// A program that does `after` in place of `before` once [`FOLD`] has run: a miscompile on demand.
fn changes_under_passes(folder: &Folder, before: &str, after: &str) -> String {
    let source = format!(
        "#include <stdio.h>\n#include <stdlib.h>\n\
         int main(void) {{ int x = 1; if (__builtin_constant_p(x)) {{ {after}; }} else {{ {before}; }} }}"
    );
    folder.write("main.c", source)
}

const FOLD: [&str; 2] = ["--passes", "sroa,instcombine"];

#[test]
fn warmups_are_run_and_not_timed() {
    let folder = Folder::new();
    // The first run is of the unoptimised program, and the next two are the warm-ups. Only later ones sleep.
    let run = "sh -c 'echo >> runs; $BIN; [ $(wc -l < runs) -le 3 ] || sleep 0.05'";
    let options = ["--option", "runtime.warmups=2", "--option", "RuntimeSamples.repeats=4"];
    let got = folder.observe(&[&["builtin/crc32", "-s", "RuntimeSamples", "--run", run], &options[..]].concat());
    let samples = got["RuntimeSamples"].as_array().unwrap();
    assert_eq!((samples.len(), folder.read("runs").len()), (4, 7));
    assert!(samples.iter().all(|seconds| seconds.as_f64() >= Some(0.05)), "{samples:?}");
}

#[test]
fn the_spread_is_reported() {
    let ran = Folder::new().irgym(&["observe", "builtin/crc32", "--json", "-s", "Runtime", "-s", "RuntimeStats"]);
    assert_says(&ran.stderr, &["median", "stdev", "runs 5"]);
    let got = ran.json();
    let [min, median, mean, max, stdev] =
        ["min", "median", "mean", "max", "stdev"].map(|name| got["RuntimeStats"][name].as_f64().unwrap());
    assert!(got["Runtime"].as_f64() > Some(0.0));
    assert!(0.0 < min && min <= median.min(mean) && median.max(mean) <= max, "{got}");
    assert!(0.0 < stdev && stdev <= max - min, "{got}");
}

#[test]
fn a_time_is_never_reused() {
    let folder = Folder::new();
    let commands =
        Commands { build: None, run: Some(format!("sh -c '$BIN; echo >> \"$0\"' '{}'", folder.path("runs"))) };
    let mut env = Env::new(program("builtin/crc32", &[]).with_commands(commands), settings()).unwrap();
    for (key, value) in [("Runtime.warmups", "0"), ("Runtime.repeats", "1"), ("Runtime.quiet", "true")] {
        env.set_option(key, value).unwrap();
    }
    for round in 1..=2 {
        env.observe("Runtime").unwrap();
        assert_eq!(folder.read("runs").len(), 2 * round);
    }
    assert!(env.step_with(&["sroa".into()], &[], &["RuntimeO3"]).unwrap().rewards[0].as_ref().unwrap().is_finite());
}

#[test]
fn a_run_that_goes_wrong_is_an_error_and_not_a_time() {
    let folder = Folder::new();
    for (after, message) in [
        ("puts(\"wrong\")", "output differs from the unoptimised program's"),
        ("puts(\"right\"); return 3", "the program exited with status 3"),
        ("abort()", "the program did not finish"),
    ] {
        let source = changes_under_passes(&folder, "puts(\"right\")", after);
        let observe = ["observe", &source, "-s", "Runtime", "--run", "$BIN"];
        folder.irgym(&observe).ok();
        folder.irgym(&[&observe[..], &FOLD].concat()).fails(1, &[message]);
    }
}

#[test]
fn a_program_that_cannot_be_timed_is_told_why() {
    let folder = Folder::new();
    folder.write("main.c", "int main(void) {}");
    for (arguments, message) in [
        (&[][..], "no run command"),
        (&["--run", "false"], "the unoptimised program exited with status 1"),
        (&["--run", "sh -c '$BIN; echo $$'"], "varies from run to run"),
        (&["--run", "$BIN", "--build", "false"], "the build command exited with status 1"),
        (&["--run", "$BIN", "--option", "Runtime.repeats=0"], "repeats must be from 1 to 500, not 0"),
        (&["--run", "$BIN", "--option", "Runtime.warmups=few"], "warmups cannot be `few`"),
    ] {
        folder.irgym(&[&["observe", "main.c", "-s", "Runtime"], arguments].concat()).fails(1, &[message]);
    }
}

#[test]
fn the_flags_say_whether_the_commands_work() {
    let folder = Folder::new();
    folder.write("main.c", "int main(int count, char **words) { return count - 1; }");
    for (commands, expected) in [
        (&[][..], [0, 0]),
        (&["--build", "$CC $OBJ -o $OUT"], [1, 0]),
        (&["--build", "false", "--run", "$BIN"], [0, 0]),
        (&["--run", "$BIN"], [1, 1]),
        (&["--run", "$BIN extra"], [1, 0]),
    ] {
        let got = folder.observe(&[&["main.c", "-s", "IsBuildable", "-s", "IsRunnable"], commands].concat());
        assert_eq!(got.as_object().unwrap().values().cloned().collect::<Json>(), json!(expected), "{commands:?}");
    }
}

#[test]
fn buildtime_covers_the_build_command() {
    let build = "sh -c 'sleep 0.2; cp \"$OBJ\" \"$OUT\"'";
    let got = Folder::new().observe(&["builtin/crc32", "-s", "Buildtime", "--build", build]);
    assert!(got["Buildtime"].as_f64() >= Some(0.2), "{got}");
}
