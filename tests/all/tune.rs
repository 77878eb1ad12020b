//! `irgym tune`.

use std::process::Stdio;

use serde_json::Value as Json;

use crate::harness::{Folder, IRGYM, Ran, THUMB, assert_says, case, eventually, llvm};
use crate::tune_targets::{MACHINES, scramble};

const BOTH: [&str; 2] = ["ledger.c", "main.c"];
const QUICK: [&str; 3] = ["--evaluations", "12", "--no-prune"];

pub fn project() -> Folder {
    let folder = Folder::new();
    for name in ["ledger.c", "ledger.h", "main.c"] {
        folder.write(name, std::fs::read(case(&format!("tune/{name}"))).unwrap());
    }
    folder
}

/// Tunes into `out`.
#[track_caller]
pub fn tune(folder: &Folder, arguments: &[&[&str]]) -> Json {
    folder.irgym(&[&["tune", "--json", "-o", "out"], &arguments.concat()[..]].concat()).json()
}

pub fn flash(folder: &Folder, object: &str) -> i64 {
    let (text, data) = folder.llvm_size(object);
    text + data
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

fn recipe(folder: &Folder) -> Json {
    serde_json::from_slice(&folder.read("out/recipe.json")).unwrap()
}

#[test]
fn on_each_target_the_objects_are_smaller_than_clangs_and_do_the_same() {
    for machine in &MACHINES {
        let folder = project();
        let outcome = tune(&folder, &[&BOTH, &["--evaluations", "70", "--no-prune", "--", "-O2"], machine.flags]);
        folder.llvm("clang", &[machine.flags, &["-Oz", "-c"], &BOTH].concat());
        assert_eq!(outcome["baseline"], flash(&folder, "ledger.o") + flash(&folder, "main.o"));
        assert_eq!(outcome["best"], flash(&folder, "out/ledger.o") + flash(&folder, "out/main.o"));
        assert!(outcome["best"].as_i64() < outcome["baseline"].as_i64(), "{outcome}");
        assert_eq!((&outcome["evaluations"], &outcome["validated"]), (&70.into(), &false.into()));

        let expected = machine.run(&folder, &["ledger.o", "main.o"], 20);
        assert_eq!((expected.0, expected.1.matches("checksum").count()), (Some(0), 3));
        assert_eq!(machine.run(&folder, &["out/ledger.o", "out/main.o"], 20), expected, "{}", machine.name);
        let symbols = |object| folder.llvm("llvm-nm", &["--extern-only", "-j", object]);
        assert_eq!(symbols("out/ledger.o"), symbols("ledger.o"));

        folder
            .irgym(
                &[&["cc", "--recipe", "out/recipe.json", "-O2", "-c", "ledger.c", "-o", "again.o"], machine.flags]
                    .concat(),
            )
            .ok();
        assert!(folder.read("again.o") == folder.read("out/ledger.o"), "{}", machine.name);

        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..4 {
            scramble(&folder, "out/recipe.json", &mut random);
            folder.irgym(&[&["cc", "--recipe", "out/recipe.json", "-c"], &BOTH[..], machine.flags].concat()).ok();
            assert_eq!(machine.run(&folder, &["ledger.o", "main.o"], 20), expected, "{}", recipe(&folder));
        }
    }
}

#[test]
fn the_result_is_the_same_for_any_number_of_jobs_and_every_part_earns() {
    let results = ["1", "3"].map(|jobs| {
        let folder = project();
        let outcome = tune(&folder, &[&["ledger.c", "--evaluations", "50", "--seed", "7", "-j", jobs, "--"], THUMB]);
        let file = &recipe(&folder)["files"][0];
        let own: usize =
            file["functions"].as_object().unwrap().values().map(|list| list.as_array().unwrap().len()).sum();
        let earnings = outcome["files"][0]["earnings"].as_array().unwrap();
        assert_eq!(
            (&outcome["pruned"], earnings.len()),
            (&true.into(), own + file["module"].as_array().unwrap().len())
        );
        assert!(!earnings.is_empty() && earnings.iter().all(|it| it["gain"].as_f64().unwrap() > 0.0), "{outcome}");
        (text(&folder, "out/recipe.json"), folder.read("out/ledger.o"))
    });
    assert!(results[0] == results[1]);
}

#[test]
fn a_miscompile_that_would_win_is_rejected() {
    let folder = Folder::new();
    let program = std::fs::read_to_string(case("crash/attributor_miscompile.ll")).unwrap();
    folder.write("wrong.ll", &program);
    let passes = program.lines().next().unwrap().strip_prefix("; passes: ").unwrap();
    let outcome = tune(
        &folder,
        &[
            &[
                "wrong.ll",
                "--cost",
                "IrInstructionCount",
                "--try",
                passes,
                "--build",
                "$CC $OBJ -o $OUT",
                "--run",
                "$BIN",
            ],
            &QUICK,
        ],
    );
    assert_eq!((&outcome["rejected"], &outcome["validated"]), (&1.into(), &true.into()), "{outcome}");
    assert!(!text(&folder, "out/recipe.json").contains("attributor"));
    assert_eq!(MACHINES[0].run(&folder, &["out/wrong.o"], 20).0, Some(0));
}

#[test]
fn a_candidate_that_crashes_or_hangs_llvm_is_dropped_and_counted() {
    for (name, count) in [("attributor_segv", "crashed"), ("attributor_blowup_hang", "hung")] {
        let (folder, path) = (Folder::new(), case(&format!("crash/{name}.ll")));
        let program = std::fs::read_to_string(&path).unwrap();
        let passes = program.lines().next().unwrap().strip_prefix("; passes: ").unwrap();
        let commands =
            ["--build", "cp $OBJ $OUT", "--run", "test -e $BIN", "--timeout", "3", "--evaluations", "4", "--no-prune"];
        let outcome = tune(&folder, &[&[&path, "--try", passes], &commands]);
        assert_eq!((&outcome[count], &outcome["evaluations"]), (&1.into(), &4.into()), "{outcome}");
    }
}

#[test]
fn with_a_run_command_the_output_is_checked_and_the_time_is_reported() {
    let folder = project();
    let outcome = tune(&folder, &[&BOTH, &QUICK, &["--build", "sh -c '$CC $OBJ -o \"$OUT\"'", "--run", "$BIN"]]);
    assert!(
        outcome["validated"] == true && outcome["rejected"] == 0 && outcome["run_time"]["median"].as_f64() > Some(0.0)
    );

    // Any object but the baseline's makes this print something else, or take far longer.
    folder.llvm("clang", &["-Oz", "-c", "ledger.c"]);
    for (run, count) in [
        ("cmp $BIN ledger.o", "rejected"),
        ("sh -c 'test -e $BIN && { cmp -s $BIN ledger.o || sleep 0.4; }'", "too_slow"),
    ] {
        let commands = ["--build", "cp $OBJ $OUT", "--run", run, "--max-slowdown", "10%"];
        let outcome = tune(&folder, &[&["ledger.c", "--fresh", "--evaluations", "1"], &commands]);
        assert_eq!((&outcome["best"], &outcome[count]), (&outcome["baseline"], &1.into()), "{outcome}");
        assert!(folder.read("out/ledger.o") == folder.read("ledger.o"));
    }
}

#[test]
fn debug_and_unwind_information_is_kept() {
    let folder = Folder::new();
    let source = case("tune/throws.cpp");
    tune(&folder, &[&[&source, "--evaluations", "50", "--no-prune", "--", "-g"]]);
    folder.llvm("llvm-dwarfdump", &["--verify", "out/throws.o"]);
    assert_says(&folder.llvm("llvm-dwarfdump", &["out/throws.o"]), &["\"descend\"", "\"depth\""]);
    let mut random = fastrand::Rng::with_seed(2);
    for object in ["out/throws.o", "throws.o", "throws.o", "throws.o"] {
        assert_eq!(MACHINES[0].run(&folder, &[object, "-lstdc++"], 20), (Some(0), "3 caught, 24 unwound\n".into()));
        scramble(&folder, "out/recipe.json", &mut random);
        folder.irgym(&["cc", "--recipe", "out/recipe.json", "-g", "-c", &source]).ok();
    }
    assert!(!text(&folder, "out/recipe.json").contains("\"/"));
}

#[test]
fn a_whole_program_is_compared_with_lto() {
    for (exports, visible) in [(&[][..], "ledger_apply\nledger_hash\nmain\n"), (&["--export", "main"], "main\n")] {
        let folder = project();
        let outcome = tune(&folder, &[&BOTH, &QUICK, &["--whole-program"], exports]);
        assert_eq!(outcome["best"], flash(&folder, "out/program.o"));
        assert_eq!(folder.llvm("llvm-nm", &["--extern-only", "--defined-only", "-j", "out/program.o"]), visible);
        assert_eq!(MACHINES[0].run(&folder, &["out/program.o"], 20).0, Some(0));
        folder.irgym(&["cc", "--recipe", "out/recipe.json", "-c", "main.c", "ledger.c", "-o", "again.o"]).ok();
        assert!(folder.read("again.o") == folder.read("out/program.o"));
        if exports.is_empty() {
            folder.llvm(
                "clang",
                &["-Oz", "-flto", "-fuse-ld=lld", "-nostdlib", "-r", "ledger.c", "main.c", "-o", "lto.o"],
            );
            assert_eq!(outcome["baseline"], flash(&folder, "lto.o"));
        }
    }
}

#[test]
fn a_compilation_database_gives_each_file_its_flags() {
    let folder = project();
    folder.write("a/util.c", "int twice(int x) { return N * x; }");
    folder.write("b/util.c", "const int table[] = {N, 2};");
    let entry = |directory: &str, file: &str| {
        let command = format!("cc -DN=2 -MD -MF x.d -c {file} -o x.o");
        serde_json::json!({ "directory": folder.path(directory), "file": file, "command": command })
    };
    let entries = [entry("a", "util.c"), entry("b", "util.c"), entry(".", "ledger.c"), entry(".", "start.S")];
    folder.write("compile_commands.json", Json::from(&entries[..]).to_string());
    let outcome = tune(&folder, &[&["compile_commands.json", "--evaluations", "60", "--no-prune"]]);
    let files = outcome["files"].as_array().unwrap();
    let names: Vec<_> =
        files.iter().map(|file| format!("{} {}", file["source"], file["object"]).replace('"', "")).collect();
    assert_eq!(names, ["a/util.c util.o", "b/util.c util-2.o", "ledger.c ledger.o"]);
    assert!(files[1]["evaluations"] == 0 && files[2]["best"].as_i64() < files[2]["baseline"].as_i64(), "{outcome}");
    assert!(!folder.names().contains(&"x.d".into()));
}

#[test]
fn another_cost_is_minimised_in_its_own_terms() {
    let folder = project();
    let outcome = tune(&folder, &[&["ledger.c", "--cost", "IrInstructionCount", "--evaluations", "60", "--no-prune"]]);
    assert_eq!(
        outcome["baseline"],
        folder.observe(&["ledger.c", "-s", "IrInstructionCountOz"])["IrInstructionCountOz"]
    );
    assert!(outcome["best"].as_i64() < outcome["baseline"].as_i64(), "{outcome}");
}

#[test]
fn run_time_is_compared_with_o3_and_noise_is_no_gain() {
    let folder = project();
    // No object can change how long this takes.
    let commands =
        ["--build", "cp $OBJ $OUT", "--run", "sh -c 'test -e $BIN && sleep 0.01'", "--option", "Runtime.repeats=1"];
    let outcome = tune(&folder, &[&["ledger.c", "--cost", "Runtime", "--evaluations", "10"], &commands]);
    folder.llvm("clang", &["-O3", "-c", "ledger.c"]);
    assert_eq!((&outcome["level"], &outcome["validated"]), (&"O3".into(), &true.into()));
    // One time in 200, noise passes a test at this level.
    let is_significant = outcome["noise"]["high"].as_f64().is_some_and(|high| high < 1.0);
    assert_eq!(outcome["best"] == outcome["baseline"], !is_significant, "{outcome}");
    assert_eq!(folder.read("out/ledger.o") == folder.read("ledger.o"), !is_significant);
}

#[test]
fn a_real_gain_in_run_time_is_claimed_for_all_the_objects_linked() {
    let folder = project();
    folder.llvm("clang", &["-O3", "-c", "ledger.c", "main.c"]);
    // Slow only where clang's own ledger.o is among the objects. Optimising twice makes another.
    let build =
        "sh -c 'for o in $OBJ; do cmp -s $o ledger.o && echo sleep 0.15; done > $OUT; test $(echo $OBJ | wc -w) = 2'";
    let commands =
        ["--build", build, "--run", "sh $BIN", "--option", "Runtime.repeats=1", "--option", "Runtime.warmups=0"];
    let outcome = tune(
        &folder,
        &[&BOTH, &["--cost", "Runtime", "--try", "default<O3>", "--evaluations", "6", "--no-prune"], &commands],
    );
    assert!(
        outcome["best"].as_f64() < outcome["baseline"].as_f64() && outcome["noise"]["high"].as_f64() < Some(1.0),
        "{outcome}"
    );
}

#[test]
fn the_stock_commands_give_the_same_size() {
    let folder = project();
    let outcome = tune(&folder, &[&["ledger.c", "--stock", "--evaluations", "40", "--"], THUMB]);
    for command in outcome["files"][0]["stock_commands"].as_array().unwrap() {
        let (tool, arguments) = command.as_str().unwrap().split_once("-22 ").unwrap();
        Ran::of(&mut folder.command("sh", &["-c", &format!("{} {arguments}", llvm(tool))])).ok();
    }
    assert!(outcome["best"].as_i64() < outcome["baseline"].as_i64());
    assert_eq!(outcome["best"], flash(&folder, "ledger.o"));
}

#[test]
fn ctrl_c_keeps_the_best_and_the_next_run_goes_on_from_it() {
    let folder = project();
    // The build command marks the baseline, then the first better candidate, then one after that was taken.
    let build = "sh -c 'cp $OBJ $OUT; echo >> builds'";
    let arguments = ["tune", "ledger.c", "-o", "out", "--budget", "10m", "--json", "--build", build];
    let child = folder.command(IRGYM, &arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    eventually("a candidate was taken", || std::fs::read(folder.path("builds")).is_ok_and(|marks| marks.len() > 2));
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    let first: Json = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &first["interrupted"]), (Some(130), &true.into()));
    assert!(first["best"].as_i64() < first["baseline"].as_i64() && !folder.has_temporaries());
    assert_eq!(first["best"], flash(&folder, "out/ledger.o"));

    let second = tune(&folder, &[&["ledger.c", "--evaluations", "1", "--no-prune"]]);
    assert_eq!(
        second["won_by"]["resumed"].as_f64(),
        Some(first["baseline"].as_f64().unwrap() - first["best"].as_f64().unwrap())
    );
}

#[test]
fn the_report_is_one_page_on_which_names_stay_text() {
    let folder = project();
    let source = text(&folder, "ledger.c").replace(
        "int ledger_apply(",
        "int f(struct ledger *, int, unsigned, unsigned) __asm__(\"<script>&\");\nint f(",
    );
    folder.write("<b>.c", source);
    let printed = folder.irgym(&[&["tune", "<b>.c", "-o", "out"], &QUICK[..]].concat()).ok();
    assert_says(&printed, &["Nothing was run", "irgym cc --recipe"]);
    let page = text(&folder, "out/report.html");
    assert_says(&page, &["&lt;script&gt;&amp;", "&lt;b&gt;.c", "<svg", ".text", "Nothing was run"]);
    assert!(["<script", "<b>", "src=", "href=", "url("].iter().all(|markup| !page.contains(markup)));
}

#[test]
fn flags_that_need_clangs_back_end_leave_the_baseline() {
    let folder = project();
    let ran = folder.irgym(&["tune", "ledger.c", "-o", "out", "--json", "--", "-fsanitize=address"]);
    assert_eq!(ran.json()["best"], ran.json()["baseline"]);
    assert_says(&ran.stderr, &["ledger.c stays as clang compiles it", "-fsanitize"]);
}

#[test]
fn bad_requests_say_why_and_write_nothing() {
    let folder = project();
    folder.write("broken.c", "int f( {");
    folder.write("empty.json", "[]");
    let cases: [(&[&str], i32, &str); 11] = [
        (&["missing.c"], 1, "missing.c"),
        (&["broken.c"], 1, "broken.c:1"),
        (&["empty.json"], 1, "no C or C++ file"),
        (&["main.c", "--cost", "InstCount"], 2, "is not a cost"),
        (&["main.c", "--budget", "soon"], 2, "90s"),
        (&["main.c", "-j", "0"], 2, "jobs"),
        (&["main.c", "--max-slowdown", "5%"], 2, "needs --run"),
        (&["main.c", "--whole-program", "--export", "mian"], 2, "mian"),
        (&["main.c", "--build", "$CC $OBJ -o $OUT"], 1, "cannot build the baseline"),
        (
            &["main.c", "--build", "cp $OBJ $OUT", "--run", "sh -c 'test -e $BIN && date +%N'"],
            1,
            "two runs of the baseline differ",
        ),
        (&["main.c", "--try", "no-such-pass", "--run", "true"], 2, "no-such-pass"),
    ];
    for (arguments, status, reason) in cases {
        folder.irgym(&[&["tune", "-o", "out"], arguments].concat()).fails(status, &[reason]);
        assert!(!folder.names().contains(&"out".into()));
    }
}
