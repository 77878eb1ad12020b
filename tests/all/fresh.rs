//! No number comes from a file as it once was, from a look-alike, or from noise.

use irgym::{Commands, Engine, Env, Program, ProgramSpec};

use crate::harness::{Folder, THUMB, assert_says, integer, program, settings};

fn built(folder: &Folder, build: Option<&str>, flags: &[&str]) -> Program {
    folder.write("a.c", "#ifndef N\n#define N 1\n#endif\nconst char table[N] = {1};\nint total;\nvoid _start(void) { total += table[total]; }");
    let mut spec = ProgramSpec::new(["a.c"]);
    (spec.flags, spec.directory) = (flags.iter().map(|&flag| flag.into()).collect(), Some(folder.directory()));
    spec.commands.build = build.map(Into::into);
    spec.load().unwrap()
}

fn sizes(env: &mut Env) -> [i64; 4] {
    ["TextSizeBytes", "TextSizeO0", "TextSizeOz", "TextSizeO3"].map(|space| integer(env, space))
}

#[test]
fn a_new_episode_sees_an_edited_linker_script() {
    let (folder, engine) = (Folder::new(), Engine::new(settings()).unwrap());
    let script = |padding| folder.write("link.ld", format!("SECTIONS {{ .text : {{ *(.text*) . += {padding}; }} }}"));
    let program = built(&folder, Some("$CC -fuse-ld=lld -nostdlib $OBJ -T link.ld"), &[THUMB[0]]);
    script(0);
    let mut env = Env::on(&engine, program.clone()).unwrap();
    let first = sizes(&mut env);
    let starts: [&dyn Fn(&mut Env); 3] = [&Env::reset, &|env| env.reset_to(program.clone()).unwrap(), &|env| {
        *env = Env::on(&engine, program.clone()).unwrap()
    }];
    for (padding, start) in [400, 800, 1200].into_iter().zip(starts) {
        script(padding);
        start(&mut env);
        assert_eq!(sizes(&mut env), first.map(|size| size + padding));
        env.step("no-op-module").unwrap();
        assert_eq!(env.reward("TextSizeBytes").unwrap(), 0.0);
    }
}

#[test]
fn a_new_episode_sees_an_edited_response_file() {
    for (build, flags) in [(None, &["@flags.rsp"][..]), (Some("$CC @flags.rsp -c $IN"), &[])] {
        let folder = Folder::new();
        folder.write("flags.rsp", "-DN=2000");
        let mut env = Env::new(built(&folder, build, flags), settings()).unwrap();
        let first = sizes(&mut env);
        folder.write("flags.rsp", "-DN=3000");
        env.reset();
        assert_eq!(sizes(&mut env), first.map(|size| size + 1000));
        folder.write("flags.rsp", "-DN=]");
        env.reset();
        assert_says(&env.observe("TextSizeBytes").unwrap_err().message, &["cannot compile a.c"]);
    }
}

#[test]
fn a_new_episode_sees_an_edited_vocabulary() {
    let (folder, mut settings) = (Folder::new(), settings());
    let vocabulary = |weight: u32| {
        folder
            .write("words/v.json", format!(r#"{{"Opcodes": {{"Ret": [{weight}]}}, "Types": {{}}, "Arguments": {{}}}}"#))
    };
    vocabulary(1);
    settings.allow_read.insert("ir2vec".into(), folder.path("words").into());
    settings.options.insert("ir2vec.vocabulary".into(), "v.json".into());
    let mut env = Env::new(program(&folder.write("a.ll", "define void @f() {\n ret void\n}"), &[]), settings).unwrap();
    let first = env.observe("Ir2VecSymbolic").unwrap();
    for (weight, is_same) in [(20, false), (1, true)] {
        vocabulary(weight);
        env.reset();
        assert_eq!(env.observe("Ir2VecSymbolic").unwrap() == first, is_same);
    }
}

#[test]
fn programs_are_timed_one_at_a_time_unless_the_user_says_otherwise() {
    let folder = Folder::new();
    let run = "sh -c 'mkdir busy || touch clash; $BIN; status=$?; sleep 0.1; rmdir busy; exit $status'";
    folder.irgym(&["observe", "--each", "builtin", "--limit", "3", "-s", "Runtime", "--run", run]).ok();
    assert!(folder.names().is_empty());
}

#[test]
fn a_baseline_is_built_once_in_an_episode() {
    let folder = Folder::new();
    let mut env = Env::new(built(&folder, Some("sh -c 'echo >> builds; cp $OBJ $OUT'"), &[]), settings()).unwrap();
    for episode in 1..=2 {
        env.step_with(&["no-op-module".into()], &["TextSizeOz"], &["TextSizeOz"]).unwrap();
        env.fork().unwrap().observe("FlashO0").unwrap();
        env.fork().unwrap().observe("TextSizeOz").unwrap();
        assert!(folder.read("builds").len() <= 3 * episode);
        env.reset();
    }
}

#[test]
fn a_noisy_cost_pays_only_for_a_module_that_changed() {
    let folder = Folder::new();
    let run = format!("sh -c 'echo >> \"$0\"; \"$BIN\"' '{}'", folder.path("runs"));
    let commands = Commands { build: None, run: Some(run) };
    let mut env = Env::new(program("builtin/crc32", &[]).with_commands(commands), settings()).unwrap();
    for (key, value) in [("Runtime.warmups", "0"), ("Runtime.repeats", "1"), ("Runtime.quiet", "true")] {
        env.set_option(key, value).unwrap();
    }
    let step = |env: &mut Env, action: &str| {
        env.step_with(&[action.into()], &[], &["RuntimeOz"]).unwrap().rewards.remove(0).unwrap()
    };
    assert_eq!(step(&mut env, "no-op-module"), 0.0);
    let earned = step(&mut env, "function(sroa),strip");
    assert_ne!(earned, 0.0);
    let runs = folder.read("runs").len();
    // `invalidate<all>` and `strip` claim a change, whether or not they made one.
    for action in ["no-op-module", "function(sroa)", "invalidate<all>", "strip"] {
        assert_eq!((step(&mut env, action), step(&mut env.fork().unwrap(), action)), (0.0, 0.0), "{action}");
    }
    assert_eq!((env.episode_reward("RuntimeOz"), folder.read("runs").len()), (earned, runs));
    env.step("function(reg2mem)").unwrap();
    assert_ne!(step(&mut env, "no-op-module"), 0.0, "an earlier change is still paid for");
}

#[test]
fn a_file_uri_names_one_file() {
    let folder = Folder::new();
    folder.write("a b.ll", "define void @f() {\n ret void\n}");
    folder.write("a%20b.ll", "");
    let count = |name: &str| {
        let uri = format!("file://{}/{name}", folder.directory().display());
        folder.observe(&[&uri, "-s", "IrInstructionCount"])["IrInstructionCount"].clone()
    };
    assert_eq!([count("a%20b.ll"), count("a%2520b.ll")], [1, 0]);
}

#[test]
fn a_program_of_an_archive_is_the_same_in_any_home() {
    let folder = Folder::new();
    folder.write("set/one.c", "#include <assert.h>\n#include \"own.h\"\n#include <user.h>\nint half(int n) { assert(n); return own(n) / TWO; }");
    folder.write("set/own.h", "static int own(int n) { assert(n > 1); return n; }");
    folder.write("own.h", "#error this is not the archive's");
    folder.write("include/user.h", "#define TWO 2");
    folder.command("tar", &["cf", "own.tar", "set"]).status().unwrap();
    let sha256 = irgym::Digest::of(&folder.read("own.tar"));
    let table = format!(
        "version = 1\n[[dataset]]\nname = 'own-v0'\nurl = 'file:///own.tar'\nsha256 = '{sha256}'\nextension = 'c'"
    );
    let results = ["home-a", "home-with-a-longer-name"].map(|home| {
        folder.write(&format!("{home}/datasets.toml"), &table);
        folder.write(&format!("{home}/datasets/archives/own.tar"), folder.read("own.tar"));
        let irgym = |words: &[&str]| {
            let words = [words, &["own-v0/set/one", "--", "-g", "-Iinclude"]].concat();
            crate::harness::Ran::of(folder.command(crate::harness::IRGYM, &words).env("IRGYM_HOME", folder.path(home)))
                .ok()
        };
        [irgym(&["opt", "-o", "-"]), irgym(&["opt", "-o", "-", "--passes", "baseline<O3>"])]
    });
    assert_eq!(results[0], results[1]);
    assert!(results[0].iter().all(|ir| ir.contains("set/own.h") && !ir.contains("home-a")));
}
