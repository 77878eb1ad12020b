//! The output folder of `irgym tune`: no run loses another's work, or writes over what is not its own.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Stdio};

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use crate::harness::{Folder, IRGYM, Ran, THUMB, assert_says, case, eventually};
use crate::signals::{ending, signal};
use crate::tune::{flash, project, tune};

const SOME: [&str; 3] = ["--evaluations", "12", "--no-prune"];
const TINY: [&str; 3] = ["--evaluations", "1", "--no-prune"];

fn recipe(folder: &Folder) -> Json {
    serde_json::from_slice(&folder.read("out/recipe.json")).unwrap()
}

#[track_caller]
fn entry(folder: &Folder, path: &str) -> Json {
    let recipe = recipe(folder);
    let found = recipe["files"].as_array().unwrap().iter().find(|file| file["sources"][0]["path"] == path);
    found.unwrap_or_else(|| panic!("{path} is not in {recipe}")).clone()
}

fn listing(folder: &Folder) -> String {
    Ran::of(&mut folder.command("ls", &["-A", "out"])).ok().trim().replace('\n', " ")
}

/// Each object is what the recipe makes and says, and the report has it.
#[track_caller]
fn assert_agrees(folder: &Folder, flags: &[&str]) {
    let report = String::from_utf8(folder.read("out/report.html")).unwrap();
    for file in recipe(folder)["files"].as_array().unwrap() {
        let (source, object) = (file["sources"][0]["path"].as_str().unwrap(), file["object"].as_str().unwrap());
        let ran =
            folder.irgym(&[&["cc", "--recipe", "out/recipe.json", "-c", source, "-o", "again.o"], flags].concat());
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
        assert!(folder.read("again.o") == folder.read(&format!("out/{object}")), "{object}");
        assert_eq!(file["best"], flash(folder, "again.o"));
        let cells = format!(
            "{source}</td><td class=\"figure\">{}</td><td class=\"figure\">{}<",
            file["baseline"], file["best"]
        );
        assert_says(&report, &[&cells]);
    }
}

/// A search that has saved a gain, and has far to go.
fn under_way(folder: &Folder, more: &[&str]) -> Child {
    let words = [&["tune", "ledger.c", "-o", "out", "-j1", "--evaluations", "1000000"], more].concat();
    let search = folder.command(IRGYM, &words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("a gain is saved", || {
        let is_there = std::fs::exists(folder.path("out/recipe.json")).unwrap();
        is_there && entry(folder, "ledger.c")["best"] != entry(folder, "ledger.c")["baseline"]
    });
    search
}

#[test]
fn a_killed_search_leaves_a_checked_result_that_the_next_goes_on_from() {
    let folder = project();
    // Each object that is run is noted, and the search stands still once a gain has been saved.
    let run = "sh -c 'cksum < $BIN >> ran; if grep -qs \"[a-z]:\" out/recipe.json; then touch still; sleep 600; fi'";
    let mut search = under_way(&folder, &["--build", "cp $OBJ $OUT", "--run", run]);
    eventually("the next candidate runs", || folder.names().contains(&"still".into()));
    signal(&search, Signal::KILL);
    ending(&mut search);
    let sum = Ran::of(&mut folder.command("sh", &["-c", "cksum < out/ledger.o"])).ok();
    assert_says(&String::from_utf8(folder.read("ran")).unwrap(), &[&sum]);
    assert_says(&String::from_utf8(folder.read("out/report.html")).unwrap(), &["had not ended"]);
    assert_eq!(listing(&folder), "ledger.o recipe.json report.html");

    let saved = entry(&folder, "ledger.c");
    eventually("the killed search's temporary files are swept", || {
        Ran::of(&mut folder.command(IRGYM, &["spaces"])).ok();
        !folder.has_temporaries()
    });
    assert_agrees(&folder, &[]);
    let resumed = &tune(&folder, &[&["ledger.c"], &TINY])["won_by"]["resumed"];
    assert_eq!(resumed.as_f64(), Some(saved["baseline"].as_f64().unwrap() - saved["best"].as_f64().unwrap()));
}

#[test]
fn a_second_search_in_a_folder_is_refused_while_the_first_goes_on() {
    let folder = project();
    let mut first = under_way(&folder, &[]);
    let second = Ran::of(&mut folder.command(IRGYM, &["tune", "main.c", "-o", "./out/"]));
    signal(&first, Signal::TERM);
    assert_eq!(ending(&mut first), Some(143));
    second.fails(1, &["another search is using it"]);
    assert_agrees(&folder, &[]);
}

#[test]
fn some_of_the_files_or_another_order_leave_each_its_choices_and_its_object() {
    let folder = project();
    folder.write("a/util.c", folder.read("ledger.c"));
    folder.write("b/util.c", folder.read("main.c"));
    let flags = [&["-I."], THUMB].concat();
    let search = |files: &[&str], budget: &[&str]| tune(&folder, &[files, budget, &["--"], &flags]);
    let first = search(&["a/util.c", "b/util.c"], &["--evaluations", "30", "--no-prune"]);
    let (a, object) = (entry(&folder, "a/util.c"), folder.read("out/util.o"));
    assert!(a["best"].as_i64() < a["baseline"].as_i64());

    for more in [&TINY[..], &["--fresh", "--evaluations", "12"]] {
        let subset = search(&["b/util.c"], more);
        assert_eq!((&subset["files"][0]["object"], &subset["kept"][0]["best"]), (&"util-2.o".into(), &a["best"]));
        assert_eq!(subset["baseline"], first["files"][1]["baseline"]);
        assert!(entry(&folder, "a/util.c") == a && folder.read("out/util.o") == object);
    }
    let before = a["best"].as_i64().unwrap() + entry(&folder, "b/util.c")["best"].as_i64().unwrap();
    let reversed = search(&["b/util.c", &folder.path("a/util.c")], &TINY);
    assert!(reversed["best"].as_i64() <= Some(before) && reversed["files"][1]["object"] == "util.o", "{reversed}");

    // A copy is another file while the original is there.
    folder.write("c/util.c", folder.read("ledger.c"));
    assert_eq!(search(&["c/util.c"], &TINY)["files"][0]["object"], "util-3.o");
    assert_agrees(&folder, &flags);
}

#[test]
fn namesakes_outside_the_current_folder_stay_apart() {
    let (folder, sources) = (Folder::new(), project());
    let a = sources.write("a/util.c", sources.read("ledger.c"));
    let b = sources.write("b/util.c", sources.read("main.c"));
    let flags = ["-I", &sources.path(".")];
    tune(&folder, &[&[&a, &b], &SOME, &["--"], &flags]);
    sources.write("b/util.c", "int edited(int x) { return x * 7; }");
    let again = tune(&folder, &[&[&b, &a], &TINY, &["--"], &flags]);
    let named = |file: &Json| [file["source"].clone(), file["object"].clone()];
    assert_eq!(named(&again["files"][1]), ["a/util.c", "util.o"]);
    assert_eq!(named(&again["files"][0]), ["b/util.c", "util-2.o"]);
    assert_eq!(again["kept"], json!([]));
}

#[test]
fn a_run_for_something_else_sets_the_recipe_aside_and_a_return_goes_on_from_it() {
    let folder = project();
    let mut best = tune(&folder, &[&["ledger.c", "--evaluations", "40", "--no-prune"]])["best"].as_i64();
    let others: [(&[&str], &str); 5] = [
        (&["--cost", "IrInstructionCount"], "ledger.o"),
        (&["--whole-program"], "program.o"),
        (&["--stock"], "ledger.o"),
        (&["--", "--target=aarch64-linux-gnu", "-ffreestanding"], "ledger.o"),
        (&["--", "-fno-asynchronous-unwind-tables"], "ledger.o"),
    ];
    for (other, object) in others {
        let before = folder.read("out/recipe.json");
        let outcome = tune(&folder, &[&["ledger.c"], &TINY, other]);
        let aside = outcome["set_aside"].as_str().unwrap_or_else(|| panic!("{other:?}: {outcome}"));
        assert!(folder.read(&format!("out/{aside}")) == before);
        assert_eq!(listing(&folder), format!("earlier {object} recipe.json report.html"));
        let back = tune(&folder, &[&["ledger.c"], &TINY])["best"].as_i64();
        assert!(back <= std::mem::replace(&mut best, back), "{other:?}");
    }
    assert_agrees(&folder, &[]);

    // What was discarded does not come back.
    tune(&folder, &[&["ledger.c", "--fresh"], &TINY]);
    assert!(tune(&folder, &[&["ledger.c"], &TINY])["best"].as_i64() > best);
}

#[test]
fn a_run_that_cannot_keep_the_other_files_choices_is_refused() {
    let folder = project();
    tune(&folder, &[&["ledger.c"], &SOME]);
    let before = folder.read("out/recipe.json");
    for other in [&["--cost", "IrInstructionCount"][..], &["--whole-program"]] {
        let ran = folder.irgym(&[&["tune", "main.c", "-o", "out"], &TINY[..], other].concat());
        ran.fails(1, &["the choices for ledger.c would be lost", "--fresh"]);
    }
    assert!(folder.read("out/recipe.json") == before);
    assert_eq!(listing(&folder), "ledger.o recipe.json report.html");
}

#[test]
fn a_whole_program_in_another_order_is_the_same_program() {
    let folder = project();
    folder.write("a/util.c", folder.read("ledger.c"));
    folder.write("b/util.c", folder.read("main.c"));
    let search = |files: [&str; 2], budget| tune(&folder, &[&files, budget, &["--whole-program", "--", "-I."]]);
    let (first, second) = (search(["a/util.c", "b/util.c"], &SOME), search(["b/util.c", "a/util.c"], &TINY));
    assert!(second["best"].as_i64() <= first["best"].as_i64() && second["set_aside"].is_null(), "{second}");
    folder.irgym(&["cc", "--recipe", "out/recipe.json", "-I.", "-c", "b/util.c", "a/util.c", "-o", "again.o"]).ok();
    assert!(folder.read("again.o") == folder.read("out/program.o"));
}

#[test]
fn a_stored_recipe_opens_beside_a_new_file() {
    let folder = project();
    folder.write("out/recipe.json", std::fs::read(case("tune/recipe_v1.json")).unwrap());
    let stored = entry(&folder, "ledger.c");
    tune(&folder, &[&["main.c"], &TINY, &["--"], THUMB]);
    assert_eq!(entry(&folder, "ledger.c"), stored);

    // Without its retired choices it is no longer as good, so it is kept.
    let aside = tune(&folder, &[&["ledger.c"], &TINY, &["--"], THUMB])["set_aside"].take();
    assert_eq!((aside, &entry(&folder, "ledger.c")["evaluations"]), ("earlier/1.json".into(), &61.into()));
}

#[test]
fn what_cannot_be_written_or_is_anothers_is_refused_before_the_search() {
    let refused = |prepare: &dyn Fn(&Folder), input: &str, reason: &str| {
        let folder = project();
        std::fs::create_dir(folder.path("out")).unwrap();
        prepare(&folder);
        let state = || Ran::of(&mut folder.command("sh", &["-c", "find . -type f | sort | xargs cksum"])).ok();
        let before = state();
        let ran = folder.irgym(&["tune", input, "-o", "out", "--fresh", "--evaluations", "1000000"]);
        assert!(ran.status != Some(0) && state() == before, "{ran:?}");
        assert_says(&ran.stderr, &[reason]);
    };
    for name in ["out/ledger.o", "out/recipe.json", "out/report.html"] {
        refused(&|folder| drop(folder.write(name, "[\"mine\"]")), "ledger.c", "no search wrote");
        refused(&|folder| std::fs::create_dir(folder.path(name)).unwrap(), "ledger.c", name);
        refused(&|folder| symlink("../ledger.h", folder.path(name)).unwrap(), "ledger.c", "ledger.h");
        refused(&|folder| symlink("/dev/full", folder.path(name)).unwrap(), "ledger.c", name);
    }
    let linked = |folder: &Folder| {
        folder.llvm("clang", &["-c", "-emit-llvm", "ledger.c"]);
        tune(folder, &[&["ledger.bc"], &TINY]);
        std::fs::remove_file(folder.path("out/ledger.o")).unwrap();
        symlink("../ledger.bc", folder.path("out/ledger.o")).unwrap();
    };
    refused(&linked, "ledger.bc", "one of the inputs");
    // Not even root can make a file there.
    project().irgym(&["tune", "ledger.c", "-o", "/proc/self", "--evaluations", "1000000"]).fails(1, &["cannot write"]);
}

#[test]
fn a_recipe_leads_to_no_file_outside_its_folder_and_a_damaged_one_is_kept() {
    let folder = project();
    tune(&folder, &[&["ledger.c", "main.c"], &TINY]);
    let mut edited = recipe(&folder);
    for (index, name) in ["one.o", "two.o"].into_iter().enumerate() {
        folder.write(name, [0]);
        let object = std::mem::replace(&mut edited["files"][index]["object"], format!("../{name}").into());
        std::fs::remove_file(folder.path(&format!("out/{}", object.as_str().unwrap()))).unwrap();
    }
    folder.write("out/recipe.json", edited.to_string());
    tune(&folder, &[&["ledger.c", "--fresh", "--cost", "IrInstructionCount"], &TINY]);
    assert_eq!([folder.read("one.o"), folder.read("two.o")], [[0], [0]]);

    folder.write("out/recipe.json", "<<<<<<< HEAD");
    folder.irgym(&["tune", "ledger.c", "-o", "out"]).fails(1, &["--fresh"]);
    let outcome = tune(&folder, &[&["ledger.c", "--fresh"], &TINY]);
    assert_eq!(folder.read(&format!("out/{}", outcome["set_aside"].as_str().unwrap())), b"<<<<<<< HEAD");
}

#[test]
fn an_object_keeps_its_link_and_its_mode() {
    let folder = project();
    tune(&folder, &[&["ledger.c"], &TINY]);
    std::fs::rename(folder.path("out/ledger.o"), folder.path("linked.o")).unwrap();
    symlink("../linked.o", folder.path("out/ledger.o")).unwrap();
    std::fs::set_permissions(folder.path("linked.o"), PermissionsExt::from_mode(0o600)).unwrap();
    assert_eq!(tune(&folder, &[&["ledger.c"], &SOME])["best"], flash(&folder, "linked.o"));
    assert_eq!(std::fs::metadata(folder.path("linked.o")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(std::fs::read_link(folder.path("out/ledger.o")).is_ok());
}
