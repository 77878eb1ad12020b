//! Plugins that decide inlining, in episodes and in builds.

use irgym::{Action, Engine, Env, Format, SavedState, Settings};
use serde_json::{Value as Json, json};

use crate::analyses::FACTS;
use crate::analyses::sources;
use crate::gcc_builds::quietly;
use crate::harness::{Folder, Ran, THUMB, X86, assert_says, case, integer, llvm, program, settings};
use crate::probes::ADVISOR;
use crate::tune::{flash, project, tune};
use crate::tune_targets::MACHINES;

fn advised(policy: &str) -> Settings {
    let mut settings = settings();
    settings.advisor = Some(ADVISOR.clone().into());
    settings.options.insert("probe.policy".into(), policy.into());
    settings
}

/// Runs a subcommand, with the advisor's flags after it.
fn with(folder: &Folder, policy: &str, words: &[&[&str]]) -> Ran {
    let (words, option) = (words.concat(), format!("probe.policy={policy}"));
    folder.irgym(&[&[words[0], "--advisor", &ADVISOR, "--option", &option], &words[1..]].concat())
}

/// How often the module names `helper`, its definition included.
fn mentions(ran: Ran) -> usize {
    ran.ok().matches("@helper(").count()
}

#[test]
fn one_that_echoes_llvm_gives_the_object_that_none_does_whatever_it_reads() {
    let engines =
        [settings(), advised("echo"), advised("features"), advised("tables")].map(|it| Engine::new(it).unwrap());
    let actions =
        ["clang<Oz>", "baseline<O3>", "function(sroa),cgscc(inline),default<O2>,cgscc(inline)", "module-inline"];
    for (index, source) in sources().iter().enumerate() {
        let program = program(source, &[&["-w", "-g"], THUMB].concat());
        let action = actions[index % actions.len()];
        let object = |engine: &Engine, action: &str| {
            let mut env = Env::on(engine, program.clone()).unwrap();
            env.step(action).unwrap();
            assert_eq!(env.actions(), [Action::from(action)]);
            env.export(Format::Object).unwrap()
        };
        let reads_tables = index % 7 > 3;
        for action in std::collections::BTreeSet::from([actions[0], action]) {
            let plain = object(&engines[0], action);
            let advised = &engines[1..if reads_tables { 4 } else { 3 }];
            assert!(advised.iter().all(|engine| object(engine, action) == plain), "{source} after {action}");
        }
    }
}

#[test]
fn it_can_read_the_module_after_an_inliner_has_emptied_a_function() {
    let folder = Folder::new();
    let functions = "static int f(int x) { return x + 1; }\nstatic int g(int x) { return x * 3; }\n";
    folder.write("dead.c", format!("{functions}int both(int x) {{ return f(x) ^ g(x); }}"));
    for passes in ["module-inline", "cgscc(inline)"] {
        let words = ["opt", "dead.c", "--passes", passes, "-o", "-", "--", "-g"];
        let module = with(&folder, "tables", &[&words]).ok();
        assert!(module == folder.irgym(&words).ok() && !module.contains("@f("), "{module}");
    }
}

#[test]
fn its_answers_are_followed_wherever_the_inliner_runs() {
    let (folder, source) = (Folder::new(), case("advice/calls.c"));
    for passes in ["clang<Oz>", "baseline<Oz>", "default<Oz>", "module-inline", "inline", "default<Oz>,cgscc(inline)"] {
        let passes = format!("{}{passes}", if passes.contains('<') { "" } else { "function(sroa,instcombine)," });
        let passes = passes.replace(",inline", ",cgscc(inline)");
        let words = ["opt", &source, "--passes", &passes, "-o", "-"];
        assert_eq!(["never", "always"].map(|policy| mentions(with(&folder, policy, &[&words]))), [4, 0], "{passes}");
    }
    let words = ["opt", &source, "--passes", "clang<Oz>", "-o", "-"];
    assert_eq!(mentions(with(&folder, "loops", &[&words])), 3);
    folder.write("data/callees", "helper\n");
    with(&folder, "listed", &[&words]).fails(1, &["--allow-read probe=DIR"]);
    assert_eq!(mentions(with(&folder, "listed", &[&words, &["--allow-read", "probe=data"]])), 0);
}

#[test]
fn it_is_given_mlgos_features() {
    let folder = Folder::new();
    let module = "define internal i32 @leaf(i32 %a, i32 %b) minsize {\n %c = icmp eq i32 %b, 0\n br i1 %c, label %x, label %y\n\
        x:\n ret i32 %a\ny:\n %d = sdiv i32 %a, %b\n ret i32 %d\n}\n\
        define i32 @top(i32 %n) minsize {\n %r = call i32 @leaf(i32 7, i32 %n)\n ret i32 %r\n}\n\
        define i32 @root(i32 %n) noinline {\n %r = call i32 @top(i32 %n) noinline\n ret i32 %r\n}";
    folder.write("a.ll", module);
    let told = with(&folder, "tell", &[&["opt", "a.ll", "--passes", "cgscc(inline)", "-o", "out.ll"]]).stderr;
    let expected = "callee_basic_block_count=3 callsite_height=1 node_count=3 nr_ctant_params=1 edge_count=2 caller_users=2 \
        caller_conditionally_executed_blocks=0 caller_basic_block_count=1 callee_conditionally_executed_blocks=2 callee_users=1 \
        constant_args=1 is_multiple_blocks=1 last_call_to_static_bonus=1 is_callee_avail_external=0";
    assert_eq!((told.lines().count(), told.matches('=').count()), (1, 38), "{told}");
    assert_says(&told, &["top>leaf"]);
    expected.split(' ').for_each(|feature| assert_says(&told, &[&format!(" {feature} ")]));
}

#[test]
fn no_answer_makes_illegal_code_or_unbounded_growth() {
    let folder = Folder::new();
    let source = "#include <setjmp.h>\n#include <stdarg.h>\njmp_buf here; volatile int v;\n\
        static int jumps(void) { return setjmp(here); }\n\
        static int listed(int n, ...) { va_list a; va_start(a, n); n = va_arg(a, int); va_end(a); return n; }\n\
        __attribute__((noinline)) static int kept(int n) { return n * v; }\n\
        __attribute__((target(\"avx2\"))) static int wide(int n) { return n * v + v * v; }\n\
        __attribute__((section(\".ram\"))) static int placed(int n) { while (n--) v += n * v / 3; return v; }\n\
        __attribute__((always_inline)) static inline int forced(int n) { return n + v; }\n\
        static int even(int); static int odd(int n) { return n ? even(n - 1) * v : 0; } static int even(int n) { return n ? odd(n - 1) + odd(v) : 1; }\n\
        int all(void) { return jumps() + listed(1, v) + kept(v) + wide(v) + placed(v) + placed(v) + forced(v) + even(v); }";
    folder.write("a.c", source);
    let text = |policy| with(&folder, policy, &[&["opt", "a.c", "--passes", "clang<Oz>", "-o", "-", "--"], X86]).ok();
    assert_says(&text("always"), &["@jumps(", "@listed(", "@kept(", "@wide(", "@placed("]);
    assert!(!text("never").contains("@forced("));

    let level = |n: u32| format!("static int f{n}(int x) {{ return f{0}(x) * f{0}(x + v) + v; }}\n", n - 1);
    let levels: String = (1..40).map(level).collect();
    folder.write(
        "b.c",
        format!("volatile int v; static int f0(int x) {{ return x * v; }}\n{levels}int top(void) {{ return f39(v); }}"),
    );
    let words = ["observe", "b.c", "--json", "--passes", "function(sroa),cgscc(inline)", "-s", "IrInstructionCount"];
    let count = with(&folder, "always", &[&words]).json()["IrInstructionCount"].as_i64().unwrap();
    assert!((10_000..100_000).contains(&count), "{count}");
}

#[test]
fn a_state_replays_without_it_and_baselines_never_have_it() {
    let start = program("builtin/json", &[]);
    let mut env = Env::new(start.clone(), advised("mixed")).unwrap();
    let mut plain = Env::new(start.clone(), settings()).unwrap();
    for action in ["sroa", "cgscc(inline)", "clang<Oz>"] {
        env.step(action).and_then(|_| plain.step(action)).unwrap();
    }
    let (object, saved) = (env.export(Format::Object).unwrap(), env.save().unwrap().to_json());
    assert!(object != plain.export(Format::Object).unwrap() && saved.contains("advised<") && !saved.contains("probe"));
    assert_eq!(integer(&mut env, "FlashOz"), integer(&mut plain, "FlashOz"));
    assert_says(&env.pipeline().unwrap_err().message, &["advisor", "save the state"]);

    let saved = SavedState::from_json(&saved).unwrap();
    for settings in [settings(), advised("always"), advised("panic")] {
        let mut replayed = saved.replay(&Engine::new(settings).unwrap(), start.clone()).unwrap();
        assert!(replayed.export(Format::Object).unwrap() == object);
    }
    let mut unadvised = plain.save().unwrap().replay(env.engine(), start).unwrap();
    assert!(unadvised.export(Format::Object).unwrap() == plain.export(Format::Object).unwrap());

    // A new worker is given the answers, and is not asked for them.
    env.set_option("probe.policy", "panic").unwrap();
    let worker = rustix::process::Pid::from_raw(env.engine().worker_id().unwrap() as i32).unwrap();
    rustix::process::kill_process(worker, rustix::process::Signal::KILL).unwrap();
    assert!(env.export(Format::Object).unwrap() == object);
    env.reset();
    assert!(env.step("clang<Oz>").is_err() && env.actions().is_empty() && env.step("sroa").unwrap());
}

#[test]
fn a_trap_or_a_time_out_is_an_error_that_names_it_and_its_line() {
    let (folder, source) = (Folder::new(), case("advice/calls.c"));
    let probe = include_str!("../cases/advice/probe.rs");
    let line = |mark: &str| format!("src/lib.rs:{}", 1 + probe.lines().position(|line| line.ends_with(mark)).unwrap());
    let faults = [
        ("panic", "index out of bounds", format!("fail, {}", line("// panics"))),
        ("spin", "time limit of 0.2 s", "spin, src/lib.rs".into()),
        ("recurse", "stack limit", format!("recurse, {}, again and again", line("// recurses"))),
        ("other", "no policy is named other", "helper".into()),
    ];
    for (policy, cause, place) in faults {
        let commands: [&[&str]; 4] = [
            &["observe", "--plugin-timeout", "0.2s", &source, "--passes", "clang<Oz>"],
            &["opt", "--plugin-timeout", "0.2s", &source, "--passes", "clang<Oz>", "-o", "out.bc"],
            &["tune", "--plugin-timeout", "0.2s", &source, "-o", "out", "--evaluations", "1"],
            &["cc", "--plugin-timeout", "0.2s", "-Oz", "-c", &source],
        ];
        for command in commands {
            with(&folder, policy, &[command]).fails(1, &["probe@0.1.0", "calls.c", cause, &place]);
        }
    }
    assert!(folder.names().iter().all(|name| name == "out"), "{:?}", folder.names());
    folder.irgym(&["observe", &source, "--advisor", &FACTS]).fails(1, &["is not an advisor"]);
    folder.irgym(&["opt", &source, "--advisor", "absent.wasm", "-o", "-"]).fails(1, &["absent.wasm"]);
}

#[test]
fn cc_keeps_the_commands_level_and_what_it_builds_runs_the_same() {
    for (machine, level) in MACHINES.iter().cycle().zip(["-Oz", "-Os", "-O2", "-O3", "-O1", "-Os"]) {
        let folder = project();
        let command = [machine.flags, &[level, "-c", "ledger.c", "main.c"]].concat();
        let results = || (folder.read("ledger.o"), machine.run(&folder, &["ledger.o", "main.o"], 20));
        folder.llvm("clang", &command);
        let (clangs, expected) = results();
        let mut objects = Vec::new();
        for policy in ["echo", "never", "always", "mixed"] {
            quietly(with(&folder, policy, &[&["cc", "--strict"], &command]));
            let (object, got) = results();
            assert_eq!(got, expected, "{policy} at {level} on {}", machine.name);
            objects.push(object);
        }
        assert!(objects[0] == clangs && objects[1] != objects[2], "{level} on {}", machine.name);
    }
}

/// The one answer is about the first file's code, so the second's shows the level's own pipeline.
#[test]
fn cc_changes_nothing_but_what_the_advisor_does() {
    let folder = Folder::new();
    let loops = "void scale(int *restrict a, int *restrict b, int n) { for (int i = 0; i < n; i++) a[i] = b[i] * 3; }";
    folder.write(
        "a.c",
        format!("volatile int v; static int small(void) {{ return v; }} int f(void) {{ return small(); }}\n{loops}"),
    );
    for level in ["-O1", "-O2", "-O3", "-Os", "-Oz"] {
        let command = [X86, &[level, "-ffunction-sections", "-c", "a.c"]].concat();
        let code = || ["--disassemble-symbols=scale", "--syms"].map(|what| folder.llvm("llvm-objdump", &[what, "a.o"]));
        folder.llvm("clang", &command);
        let clangs = code();
        quietly(with(&folder, "never", &[&["cc", "--strict"], &command]));
        assert!(code()[0] == clangs[0] && code()[1].contains("small") && !clangs[1].contains("small"), "{level}");
    }
}

#[test]
fn cc_says_where_it_cannot_be_asked() {
    let (folder, source) = (Folder::new(), case("advice/calls.c"));
    assert_says(&with(&folder, "panic", &[&["cc", "-c", &source]]).stderr, &["not asked", "-O0"]);
    with(&folder, "echo", &[&["cc", "--strict", "arm-none-eabi-gcc", "-Os", "-c", &source]])
        .fails(1, &["--preset size"]);
    with(&folder, "echo", &[&["cc", "--recipe", "r.json", "-c", &source]]).fails(2, &["--advisor", "--recipe"]);
    let sizes = ["echo", "always"].map(|policy| {
        quietly(with(
            &folder,
            policy,
            &[&["cc", "--preset", "size", "arm-none-eabi-gcc", "-mcpu=cortex-m3", "-O0", "-c", &source]],
        ));
        flash(&folder, "calls.o")
    });
    assert!(sizes[1] < sizes[0], "{sizes:?}");
}

#[test]
fn tune_keeps_the_decisions_that_win_and_the_recipe_builds_without_it() {
    let folder = Folder::new();
    folder.write("calls.c", std::fs::read(case("advice/calls.c")).unwrap());
    let search = |policy: &str| {
        let words = ["calls.c", "--fresh", "--evaluations", "1", "--advisor", &ADVISOR, "--option"];
        tune(&folder, &[&words, &[&format!("probe.policy={policy}"), "--"], THUMB])
    };
    let (echoed, outcome) = (search("echo"), search("helpers"));
    assert_eq!(echoed["advisor"]["answers"], 0);
    assert!(
        outcome["best"].as_i64() < echoed["best"].as_i64() && outcome["won_by"]["advisor"].as_f64() > Some(0.0),
        "{outcome}"
    );
    let recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
    assert!(
        recipe["files"][0]["functions"]["first"].as_array().unwrap().contains(&json!("inline-site:helper#0")),
        "{recipe}"
    );
    quietly(
        folder.irgym(&[&["cc", "--strict", "--recipe", "out/recipe.json", "-Oz", "-c", "calls.c"], THUMB].concat()),
    );
    assert!(folder.read("calls.o") == folder.read("out/calls.o"));
    let symbols = Ran::of(&mut folder.command(&llvm("llvm-nm"), &["calls.o"])).ok();
    assert!(!symbols.contains("helper"), "{symbols}");
}
