//! Hosts with a limited address space, and names that are not UTF-8 or that look alike.

use std::path::PathBuf;

use irgym::{Dataset, Digest, Env, Program};
use serde_json::Value as Json;

use crate::greedy::build_script;
use crate::harness::{Folder, IRGYM, Ran, assert_says, case, integer, llvm, settings};
use crate::wat_plugins;

fn shell(folder: &Folder, script: &str) -> Ran {
    let script = format!("set -e; e=$'\\xe9'\n{script}");
    Ran::of(folder.command("bash", &["-c", &script]).env("IRGYM", IRGYM).env("CLANG", llvm("clang")))
}

/// A module of this many instructions.
fn module(instructions: usize) -> String {
    format!("define void @f() {{\n{}  ret void\n}}\n", "  fence seq_cst\n".repeat(instructions - 1))
}

#[test]
fn plugins_and_scripts_work_in_a_small_address_space() {
    let folder = Folder::new();
    let script = build_script(&folder, "greedy", "rust", None);
    let commands = format!(
        "$IRGYM observe builtin/crc32 --json -s InstCount -s TextSizeOz -s Autophase -s Programl -s LexedIr
         $IRGYM script '{script}' builtin/crc32 --arg steps=1"
    );
    assert_eq!(shell(&folder, &format!("ulimit -v 1000000\n{commands}")).ok(), shell(&folder, &commands).ok());
    let greedy = format!("ulimit -v 700000; $IRGYM opt '{}' --passes attributor -o -", case("memory/huge_array.ll"));
    shell(&folder, &greedy).fails(1, &["memory", "in the pass attributor"]);
}

#[test]
fn every_path_may_be_latin_1() {
    let folder = Folder::new();
    folder.write("a.c", "#include \"a.h\"\nint main(void) { return ZERO; }\n");
    folder.write("a.h", "#define ZERO 0\nvoid f(void) { asm(\".incbin \\\"a.h\\\"\"); }\n");
    folder.write("p.wasm", wat_plugins::constant("own", "0.1.0", 7));
    let script = r#"
        mkdir -p caf$e/{tmp$e,inc$e,set$e}; cp a.c caf$e/set$e/$e.c; cp a.h caf$e/inc$e; cp p.wasm caf$e/p$e.wasm; cd caf$e
        mkdir -p "$IRGYM_HOME"; ln -s "$IRGYM_HOME" home$e; export IRGYM_HOME=$PWD/home$e TMPDIR=$PWD/tmp$e
        echo 'exec "$1"' > run$e; echo 'timeout = 90' > $e.toml
        $IRGYM observe set$e/$e.c --json -s IsRunnable -s TextSizeBytes --run "sh run$e \$BIN" --project $e.toml \
            --plugin p$e.wasm --allow-read own=inc$e -- -Iinc$e
        $IRGYM opt set$e/$e.c -o $e.ll -- -Iinc$e; $IRGYM split $e.ll -o pieces$e; $IRGYM merge pieces$e -o $e.bc
        $IRGYM observe $e.bc --json -s TextSizeBytes -- -Iinc$e
        $IRGYM observe --each set$e -s TextSizeBytes -- -Iinc$e
        $IRGYM observe "$($IRGYM datasets set$e)" --json -s TextSizeBytes -- -Iinc$e
        printf '[{"directory": "%s", "file": "%s", "command": "cc -Iinc%s -c %s"}]' "$PWD" set$e/$e.c $e set$e/$e.c > $e.json
        $IRGYM observe --each $e.json -s TextSizeBytes
        $IRGYM tune set$e/$e.c -o tuned$e --evaluations 2 -j 1 -- -Iinc$e >&2
        $IRGYM cc --recipe tuned$e/recipe.json -Oz -Iinc$e -c set$e/$e.c -o $e.o; cmp $e.o tuned$e/*.o
        $IRGYM plugin new plug$e/own --lang c >&2; $IRGYM plugin build plug$e/own -o own$e.wasm >&2
        $IRGYM doctor >&2
        ln -s "$(dirname "$(realpath "$CLANG")")" bin$e; IRGYM_CLANG=bin$e/clang $IRGYM opt set$e/$e.c -o $e.ll -- -Iinc$e"#;
    let ran = shell(&folder, script);
    let rows: Vec<Json> = ran.ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(rows.len() == 5 && rows[0]["IsRunnable"] == 1 && rows[0]["TextSizeBytes"].is_u64(), "{rows:?}");
    assert!(rows.iter().all(|row| row["TextSizeBytes"] == rows[0]["TextSizeBytes"]), "{rows:?}");
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    shell(&folder, "echo nonsense > $e.ll; $IRGYM observe $e.ll").fails(1, &["\\xe9.ll"]);
}

#[test]
fn a_utf_8_path_has_the_digest_that_it_always_had() {
    #[derive(serde::Serialize)]
    struct Now(#[serde(with = "irgym_protocol::os_text::path")] PathBuf);
    let path = PathBuf::from("/home/me/café");
    assert_eq!(Digest::of_value(&Now(path.clone())), Digest::of_value(&path));
}

#[test]
fn each_program_of_a_folder_is_its_own_file() {
    let folder = Folder::new();
    let names = ["a b.ll", "a%20b.ll", "a%2520b.ll", "A b.ll", "é.ll", "e\u{301}.ll", "\u{fffd}.ll", "\u{10fee9}.ll"];
    for (index, name) in names.iter().enumerate() {
        folder.write(&format!("s%41t/{name}"), module(index + 1));
    }
    (9..=11).for_each(|count| drop(folder.write(&count.to_string(), module(count))));
    shell(&folder, "mv 9 s%41t/$e.ll; mv 10 s%41t/$'\\xe8'.ll; mv 11 11.ll; $IRGYM opt 11.ll -o 's%41t/a b.bc'").ok();
    folder.write("sAt/a b.ll", module(20));

    let rows = folder.irgym(&["observe", "--each", "s%41t", "-s", "IrInstructionCount"]).ok();
    let rows: Vec<Json> = rows.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let listed: Vec<_> = rows.iter().map(|row| row["IrInstructionCount"].as_i64().unwrap()).collect();
    let mut sorted = listed.clone();
    sorted.sort();
    assert_eq!(sorted, Vec::from_iter(1..=11));

    let dataset = Dataset::open(&format!("file://{}", folder.path("s%2541t"))).unwrap();
    let count = |name: irgym::Result<String>| {
        let program = Program::open(&dataset.uri_of(&name.unwrap())).unwrap();
        integer(&mut Env::new(program, settings()).unwrap(), "IrInstructionCount")
    };
    assert_eq!(dataset.names().unwrap().map(count).collect::<Vec<_>>(), listed);
}

#[test]
fn a_projects_folder_of_programs_starts_at_the_project() {
    let folder = Folder::new();
    folder.write("study/irgym.toml", "programs = ['set']\n");
    folder.write("study/set/own.ll", module(3));
    folder.write("set/other.ll", module(5));
    let rows = folder.irgym(&["observe", "--each", "--project", "study/irgym.toml", "-s", "IrInstructionCount"]).ok();
    assert_says(&rows, &["study/set/own.ll\",\"IrInstructionCount\":3,"]);
}
