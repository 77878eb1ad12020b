//! `irgym tune` and `irgym cc` do with a command what clang would.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value as Json, json};

use crate::harness::{Folder, IRGYM, Ran, assert_says, llvm};
use crate::tune::{flash, project, tune};

const CORTEX: [&str; 3] = ["--target=thumbv7m-none-eabi", "-mcpu=cortex-m3", "-ffunction-sections"];
const QUICK: [&str; 3] = ["--evaluations", "16", "--no-prune"];
const COMPILE: [&str; 2] = ["-c", "ledger.c"];

/// A project whose `ledger.c` has a recipe that beats clang.
fn tuned() -> Folder {
    let folder = project();
    retune(&folder, "ledger.c", &CORTEX);
    folder
}

#[track_caller]
fn retune(folder: &Folder, input: &str, flags: &[&str]) {
    let outcome = tune(folder, &[&[input, "--fresh"], &QUICK, &["--"], flags]);
    assert!(outcome["best"].as_f64() < outcome["baseline"].as_f64(), "nothing was gained");
}

#[track_caller]
fn cc(folder: &Folder, arguments: &[&[&str]]) -> Ran {
    folder.irgym(&[&["cc", "--recipe", "out/recipe.json"], &CORTEX[..], &arguments.concat()].concat())
}

/// Compiles `ledger.c` with no word said.
#[track_caller]
fn compile(folder: &Folder, flags: &[&str]) {
    let ran = cc(folder, &[flags, &COMPILE]);
    assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{flags:?}");
}

fn append(folder: &Folder, text: &str) {
    folder.write("ledger.c", [&folder.read("ledger.c"), text.as_bytes()].concat());
}

fn has(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn flags_that_do_not_change_the_code_keep_the_gain() {
    let folder = tuned();
    for flags in [
        "-g -gz -gdwarf-aranges -Wa,--noexecstack",
        "-Os -fstack-usage -fno-show-column -fdollars-in-identifiers -fstrict-flex-arrays=1",
        "-g -gsplit-dwarf -ftime-trace -fsave-optimization-record --serialize-diagnostics a.dia",
        "-save-temps",
    ] {
        compile(&folder, &flags.split(' ').collect::<Vec<_>>());
        assert_eq!(flash(&folder, "ledger.o"), flash(&folder, "out/ledger.o"), "{flags}");
    }
    for ending in ["su", "dwo", "json", "opt.yaml", "i", "s"] {
        assert!(!folder.read(&format!("ledger.{ending}")).is_empty());
    }
}

#[test]
fn a_databases_command_gives_the_bytes_that_tune_wrote_and_files_that_describe_them() {
    let folder = project();
    let flags = "-Os -g -gsplit-dwarf -fstack-usage -grecord-gcc-switches -Werror -MD -MJ obj/entry.json -o obj/a.o";
    let flags: Vec<_> = flags.split(' ').collect();
    let command = [&["clang"][..], &CORTEX, &flags, &COMPILE].concat();
    folder.write("db.json", json!([{ "file": "ledger.c", "arguments": command }]).to_string());
    folder.write("obj/keep", "");
    folder.llvm("clang", &[&command[1..], &["-Oz"]].concat());
    let clangs = ["obj/a.su", "obj/a.dwo"].map(|name| folder.read(name));

    retune(&folder, "db.json", &[]);
    compile(&folder, &flags);
    assert!(folder.read("obj/a.o") == folder.read("out/ledger.o"));
    let mut recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
    recipe["files"][0]["functions"] = json!({ "mix": ["inline:never"] });
    folder.write("out/recipe.json", recipe.to_string());
    compile(&folder, &flags);
    assert!(has(&folder.read("obj/a.su"), b":mix\t") && !has(&clangs[0], b":mix\t"));
    assert!(folder.read("obj/a.dwo") != clangs[1] && !has(&folder.read("obj/a.dwo"), b"irgym-scratch"));
    assert_says(&folder.llvm("llvm-dwarfdump", &["--name=ledger_apply", "obj/a.dwo"]), &["DW_TAG_subprogram"]);
    assert_says(&folder.llvm("llvm-symbolizer", &["--obj=obj/a.o", "ledger_apply"]), &["ledger.c"]);
    assert_says(
        &String::from_utf8(folder.read("obj/entry.json")).unwrap(),
        &[r#""file": "ledger.c", "output": "obj/a.o""#],
    );
}

#[test]
fn the_back_ends_warnings_are_clangs() {
    let folder = project();
    append(&folder, "void slow(void) __attribute__((warning(\"it is slow\")));\n");
    append(&folder, "#ifdef SLOW\nvoid use(void) { slow(); }\n#endif\n");
    retune(&folder, "ledger.c", &CORTEX);
    assert_eq!(cc(&folder, &[&COMPILE, &["-DSLOW"]]).stderr.matches("warning: call to 'slow'").count(), 1);
    cc(&folder, &[&COMPILE, &["-DSLOW", "-Werror"]]).fails(1, &["error: call to 'slow'"]);
    assert!(!folder.names().contains(&"ledger.o".into()));
    cc(&folder, &[&["ledger.c", "-DSLOW", "-Werror", "-nostdlib"]]).fails(1, &["error: call to 'slow'"]);
}

#[test]
fn a_flag_that_stops_tuning_is_named_and_the_level_stays() {
    let folder = tuned();
    let ran = cc(&folder, &[&COMPILE, &["-O1", "-frwpi"]]);
    assert_says(&ran.stderr, &["ledger.c", "-frwpi needs clang's own back end"]);
    folder.llvm("clang", &[&CORTEX[..], &COMPILE, &["-Oz", "-frwpi", "-o", "clangs.o"]].concat());
    assert!(ran.status == Some(0) && folder.read("ledger.o") == folder.read("clangs.o"));
    let ran = folder.irgym(&[&["tune", "ledger.c", "-o", "other"][..], &QUICK, &["--", CORTEX[0], "-frwpi"]].concat());
    assert_says(&ran.stderr, &["ledger.c", "-frwpi needs clang's own back end"]);
}

#[test]
fn defines_reach_the_object_however_they_are_spelt() {
    let folder = project();
    append(&folder, "const char who[] = WHO, eol[] = EOL;\n");
    folder.write("inner", b"-w '-DWHO=\"M\xfcller\"'");
    folder.write("flags", r#"--include-directory . -fdebug-compilation-dir . '-DEOL="x\\ny"' @inner"#);
    let command = [&["clang"][..], &CORTEX, &["@flags"], &COMPILE].concat();
    folder.write("db.json", json!([{ "file": "ledger.c", "arguments": command }]).to_string());
    retune(&folder, "db.json", &[]);
    let object = folder.read("out/ledger.o");
    assert!(has(&object, b"M\xfcller\0") && has(&object, b"x\ny\0"));
    compile(&folder, &["@flags"]);
    assert!(folder.read("ledger.o") == object);

    let typed = [OsStr::from_bytes(b"-DWHO=\"M\xfcller\""), r#"-DEOL="x\ny""#.as_ref(), "-w".as_ref()];
    let run = |words: &[&[&str]]| Ran::of(folder.command(IRGYM, &words.concat()).args(CORTEX).args(typed)).ok();
    run(&[&["tune", "ledger.c", "-o", "out", "--fresh"], &QUICK, &["--"]]);
    run(&[&["cc", "--recipe", "out/recipe.json", "-o", "typed.o"], &COMPILE]);
    assert!(folder.read("out/ledger.o") == object && folder.read("typed.o") == object);
    folder.irgym(&["tune", "ledger.c", "-o", "out", "--", "@mistyped"]).fails(1, &["mistyped", "missing"]);
}

#[test]
fn a_header_precompiled_at_another_level_works_until_it_is_stale() {
    let folder = tuned();
    folder.write("pre.h", "#define UNUSED 1\n");
    cc(&folder, &[&["-Os", "-x", "c-header", "pre.h", "-o", "pre.h.pch"]]).ok();
    let as_cmake_does =
        ["-Os", "-Xclang", "-include-pch", "-Xclang", "pre.h.pch", "-Xclang", "-include", "-Xclang", "pre.h"];
    for flags in [&as_cmake_does[..], &["-Os", "-include", "pre.h"], &["-Os", "-include-pch", "pre.h.pch"]] {
        compile(&folder, flags);
        assert!(folder.read("ledger.o") == folder.read("out/ledger.o"));
    }
    retune(&folder, "ledger.c", &[&CORTEX[..], &as_cmake_does].concat());
    folder.write("pre.h", "#define UNUSED 22\n");
    cc(&folder, &[&as_cmake_does, &COMPILE]).fails(1, &["has been modified"]);
}

#[test]
fn any_name_any_output_and_other_inputs_work() {
    let folder = tuned();
    let tuned = folder.read("out/ledger.o");
    let piped = [&["cc", "--recipe", "out/recipe.json", "-o", "-"][..], &CORTEX, &COMPILE].concat();
    assert!(folder.command(IRGYM, &piped).output().unwrap().stdout == tuned);
    compile(&folder, &["-o", "/dev/null"]);
    assert_says(&cc(&folder, &[&["-v", "-c", "--", "ledger.c"]]).stderr, &["-cc1"]);
    assert!(folder.read("ledger.o") == tuned);
    cc(&folder, &[&COMPILE, &["-fno-such-flag"]]).fails(1, &["unknown argument"]);

    folder.write("table.inc", folder.read("ledger.c"));
    folder.write("start.s", "nop\n");
    retune(&folder, "table.inc", &[&CORTEX[..], &["-x", "c"]].concat());
    let ran = cc(&folder, &[&["-c", "start.s", "-x", "c", "table.inc"]]);
    assert!(ran.status == Some(0) && folder.read("table.o") == folder.read("out/table.o"), "{}", ran.stderr);
    assert_eq!(flash(&folder, "start.o"), 2);
}

#[test]
fn a_known_source_costs_two_runs_of_clang_and_any_other_one() {
    let folder = tuned();
    let script = format!("#!/bin/sh\n[ \"$1\" = -dumpversion ] || echo >> runs\nexec '{}' \"$@\"\n", llvm("clang"));
    let counting = folder.write("counting", script);
    std::fs::set_permissions(&counting, PermissionsExt::from_mode(0o755)).unwrap();
    folder.write("other.c", "int other;");
    for (source, runs) in [("ledger.c", 2), ("other.c", 1)] {
        folder.write("runs", "");
        let words = [&["cc", "--recipe", "out/recipe.json", "-g", "-MD", "-c", source][..], &CORTEX].concat();
        Ran::of(folder.command(IRGYM, &words).env("IRGYM_CLANG", &counting)).ok();
        assert_eq!(folder.read("runs").len(), runs);
    }
}

#[test]
fn stock_commands_run_as_printed_from_where_tune_ran() {
    let folder = project();
    folder.write("-a.c", folder.read("ledger.c"));
    folder.write("build/db.json", json!([{ "file": "../ledger.c", "command": "cc -c ../ledger.c" }]).to_string());
    for (input, object) in [("build/db.json", "ledger.o"), ("./-a.c", "./-a.o")] {
        let outcome = tune(&folder, &[&[input, "--fresh", "--stock"], &QUICK, &["--"], &CORTEX]);
        for command in outcome["files"][0]["stock_commands"].as_array().unwrap() {
            Ran::of(&mut folder.command("sh", &["-c", command.as_str().unwrap()])).ok();
        }
        assert_eq!(flash(&folder, object), outcome["best"]);
    }
}

#[test]
fn a_flag_of_any_one_file_stops_the_tuning_of_a_whole_program() {
    let folder = project();
    let entry = |file: &str, flags: &str| json!({ "file": file, "command": format!("cc {flags} -c {file}") });
    folder.write("db.json", json!([entry("ledger.c", ""), entry("main.c", "-mllvm -disable-lsr")]).to_string());
    let ran = folder.irgym(&[&["tune", "db.json", "-o", "out", "--whole-program"][..], &QUICK].concat());
    assert_says(&ran.stderr, &["-mllvm -disable-lsr needs clang's own back end"]);
    ran.ok();
}
