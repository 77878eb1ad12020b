//! `irgym cc`.

use serde_json::{Value as Json, json};

use crate::harness::{Folder, IRGYM, Ran, THUMB, assert_says, case, corpus};
use crate::tune::{flash, project, tune};
use crate::tune_targets::MACHINES;

const MAKEFILE: &str =
    "CFLAGS = -O2 -Wall -Werror -MMD -MP\nprogram: main.o ledger.o\n\t$(CC) $^ -o $@\n-include main.d ledger.d\n";

/// A project of which only `ledger.c` is in the recipe.
fn tuned() -> Folder {
    let folder = project();
    tune(&folder, &[&["ledger.c", "--evaluations", "3", "--no-prune"]]);
    folder
}

#[track_caller]
fn cc(folder: &Folder, arguments: &[&str]) -> Ran {
    folder.irgym(&[&["cc", "--recipe", "out/recipe.json"], arguments].concat())
}

pub fn output_of(folder: &Folder, program: &str) -> String {
    Ran::of(&mut folder.command(&folder.path(program), &[])).ok()
}

#[test]
fn make_builds_an_unchanged_project_and_notices_an_edited_header() {
    let folder = tuned();
    folder.write("Makefile", MAKEFILE);
    let make = || Ran::of(&mut folder.command("make", &[&format!("CC={IRGYM} cc --recipe out/recipe.json")]));
    let same_as_clang = || {
        folder.llvm("clang", &["-O2", "main.c", "ledger.c", "-o", "plain"]);
        assert_eq!(output_of(&folder, "program"), output_of(&folder, "plain"));
    };
    let first = make();
    assert_eq!((first.status, &*first.stderr), (Some(0), ""));
    assert!(folder.read("ledger.o") == folder.read("out/ledger.o"));
    let recipe = folder.path("out/recipe.json").replace(' ', "\\ ");
    let rules = format!("ledger.o: ledger.c ledger.h \\\n {recipe}\nledger.h:\n{recipe}:\n");
    assert_eq!(String::from_utf8(folder.read("ledger.d")).unwrap(), rules);
    folder.llvm("clang", &["-O2", "-c", "main.c", "-o", "plain.o"]);
    assert!(folder.read("main.o") == folder.read("plain.o"));
    same_as_clang();

    folder.write("ledger.h", String::from_utf8(folder.read("ledger.h")).unwrap().replace("13", "11"));
    let second = make();
    second.ok();
    assert_says(&second.stderr, &["ledger.c is stale"]);
    same_as_clang();
}

#[test]
fn ir_is_compiled_as_it_was_tuned() {
    let folder = project();
    folder.llvm("clang", &["-Oz", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "ledger.c"]);
    tune(&folder, &[&["ledger.bc", "--evaluations", "3", "--no-prune"]]);
    cc(&folder, &["-c", "ledger.bc"]).ok();
    assert!(folder.read("ledger.o") == folder.read("out/ledger.o"));
}

#[test]
fn whatever_makes_no_object_is_clangs_own_work() {
    let folder = tuned();
    for arguments in [&["-E", "ledger.c"][..], &["-S", "ledger.c", "-o", "-"], &["--version"], &["-dumpmachine"]] {
        assert_eq!(
            cc(&folder, arguments).ok().lines().take(2).collect::<Vec<_>>(),
            folder.llvm("clang", arguments).lines().take(2).collect::<Vec<_>>()
        );
    }
}

#[test]
fn one_command_can_compile_several_files_and_link_them() {
    let folder = tuned();
    folder.write("words", "-c\r\nledger.c 'main.c'");
    cc(&folder, &["@words"]).ok();
    assert!(folder.read("ledger.o") == folder.read("out/ledger.o"));
    let expected = MACHINES[0].run(&folder, &["ledger.o", "main.o"], 20).1;
    cc(&folder, &["-Werror", "-I.", "-x", "c", "ledger.c", "main.c", "-lm", "-o", "linked"]).ok();
    assert_eq!(output_of(&folder, "linked"), expected);
    folder.llvm("clang", &["out/ledger.o", "main.o", "-lm", "-o", "by_clang"]);
    assert_eq!(flash(&folder, "linked"), flash(&folder, "by_clang"));
}

#[test]
fn a_file_is_known_from_another_folder_and_a_namesake_is_not() {
    let folder = tuned();
    folder.write("other/ledger.c", "int other(void) { return 1; }");
    let from_other = ["cc", "--recipe", "../out/recipe.json", "-MD", "-c", &folder.path("ledger.c"), "-oknown.o"];
    let ran = Ran::of(folder.command(IRGYM, &from_other).current_dir(folder.path("other")));
    assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
    assert_eq!(flash(&folder, "other/known.o"), flash(&folder, "out/ledger.o"));
    assert!(folder.read("other/known.d").starts_with(b"known.o: "));
    assert_eq!(cc(&folder, &["-c", "other/ledger.c"]).stderr, "");
}

#[test]
fn another_target_or_a_broken_source_goes_to_clang() {
    let folder = tuned();
    assert_says(&cc(&folder, &[&["-c", "ledger.c"], THUMB].concat()).stderr, &["it was tuned for x86_64"]);
    assert_says(&folder.llvm("llvm-readelf", &["-h", "ledger.o"]), &["ARM"]);
    folder.write("ledger.c", "int f( {");
    cc(&folder, &["-c", "ledger.c"]).fails(1, &["ledger.c:1:"]);
    assert!(!folder.names().contains(&"ledger.o".into()));
}

#[test]
fn a_stored_recipe_still_applies_and_a_newer_or_foreign_one_is_refused() {
    let (folder, stored) = (project(), std::fs::read_to_string(case("tune/recipe_v1.json")).unwrap());
    folder.write("out/recipe.json", format!("\u{feff}{}", stored.replace('\n', "\r\n")));
    let notes = cc(&folder, &[&["-c", "ledger.c"], THUMB].concat()).stderr;
    assert_says(&notes, &["left out: early:stable-gvn-sink, llc:-lsr-preferred"]);
    assert_eq!(notes.lines().count(), 1, "{notes}");
    folder.llvm("clang", &[&["-Oz", "-c", "ledger.c", "-o", "plain.o"], THUMB].concat());
    assert!(folder.read("ledger.o") != folder.read("plain.o"));

    let edits = [
        ("\"version\": 1", "\"version\": 3", "newer irgym"),
        ("\"module\": [", "\"module\": [\"llc:-info-output-file=x\",", "-info-output-file=x` is not a choice"),
        ("\"files\"", "\"fils\"", "missing field `files`"),
    ];
    for (old, new, reason) in edits {
        folder.write("out/recipe.json", stored.replace(old, new));
        cc(&folder, &["-c", "ledger.c"]).fails(1, &["recipe.json", reason]);
    }
}

/// Leaves a recipe with these choices for a file of zlib, and returns the file's path.
fn chosen_for_zlib(folder: &Folder, name: &str, module: Json, functions: Json) -> String {
    let source = format!("{}/{name}.c", corpus("zlib"));
    tune(folder, &[&[&source, "--evaluations", "1", "--no-prune", "--", "-DZ_SOLO"]]);
    let mut recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
    recipe["files"][0]["module"] = module;
    recipe["files"][0]["functions"] = functions;
    folder.write("out/recipe.json", recipe.to_string());
    source
}

#[test]
fn one_function_can_have_pre_when_the_others_go_without() {
    let (folder, own) = (Folder::new(), json!({ "scan_tree": ["not:opt:-enable-pre=0"] }));
    let source = chosen_for_zlib(&folder, "trees", json!(["opt:-enable-pre=0"]), own);
    let objects = [(); 3].map(|()| {
        let ran = cc(&folder, &["-DZ_SOLO", "-c", &source]);
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
        folder.read("trees.o")
    });
    assert!(objects[0] == objects[1] && objects[1] == objects[2]);
}

#[test]
fn a_function_without_its_modules_option_has_the_analyses_that_it_needs() {
    let (folder, option) = (Folder::new(), "llc:-tail-dup-placement=0");
    let source = chosen_for_zlib(&folder, "inflate", json!([option]), json!({ "inflate": [format!("not:{option}")] }));
    let compile = ["-DZ_SOLO", "-ffunction-sections", "-Oz", "-c", &source];
    let code = || folder.llvm("llvm-objdump", &["-d", "-j", ".text.inflate", "inflate.o"]);
    folder.llvm("clang", &compile);
    let clangs = code();
    let notes = cc(&folder, &compile).stderr;
    assert!(!notes.contains("so clang compiles it") && code() == clangs, "{notes}");
}

#[test]
fn trading_registers_spares_a_value_that_hoisting_spills_has_split() {
    let (folder, own) = (Folder::new(), json!({ "inflate_table": ["opt-skip:early-cse", "registers:380"] }));
    chosen_for_zlib(&folder, "inftrees", json!(["frequencies:622"]), own);
    let (zlib, main) = (corpus("zlib"), case("tune/round_trip.c"));
    let sources = ["adler32", "crc32", "deflate", "inffast", "inflate", "inftrees", "trees", "zutil"];
    let sources = sources.map(|name| format!("{zlib}/{name}.c"));
    let build = [&sources.each_ref().map(String::as_str)[..], &[&main, "-DZ_SOLO", "-w", "-I", &zlib, "-o"]].concat();
    folder.llvm("clang", &[&build[..], &["plain"]].concat());
    cc(&folder, &[&build[..], &["tuned"]].concat()).ok();
    assert_eq!(output_of(&folder, "tuned"), output_of(&folder, "plain"));
}
