//! What `irgym tune` writes is true, can be read back, and can be shared.

use std::os::unix::ffi::OsStrExt;

use serde_json::{Value as Json, json};

use crate::forced::force;
use crate::harness::{Folder, IRGYM, Ran, THUMB, assert_says};
use crate::tune::{flash, project, tune};

const BOTH: [&str; 2] = ["main.c", "ledger.c"];
const SOME: [&str; 3] = ["--evaluations", "24", "--no-prune"];

/// The plugin imports the commands, and only some of its costs use them.
const COSTS: &str = r#"#include <irgym.h>
static int64_t ops(void) { return irgym_count("load") + irgym_count("store") + irgym_count("br") + irgym_count("ret"); }
static int64_t image(void) { return irgym_build().len; }
IRGYM_EXPORT("two", "0.1.0", "", {"Ops", "Reads only the IR", .cost = ops}, {"Image", "Uses the build", .cost = image});
"#;

#[test]
fn a_total_is_that_of_the_objects_whatever_the_plugin_imports() {
    let folder = project();
    folder.write("two/plugin.c", COSTS);
    folder.irgym(&["plugin", "build", "two", "-o", "two.wasm"]).ok();
    let search = |more: &[&str]| tune(&folder, &[&BOTH, &SOME, &["--fresh", "--plugin", "two.wasm", "--cost"], more]);
    let (plain, run) = (search(&["Ops"]), search(&["Ops", "--run", "$BIN"]));
    let sum = |figure: &str| run["files"].as_array().unwrap().iter().map(|it| it[figure].as_i64()).sum::<Option<i64>>();
    assert_eq!((run["baseline"].as_i64(), run["best"].as_i64()), (sum("baseline"), sum("best")));
    assert_eq!((&run["baseline"], &run["best"]), (&plain["baseline"], &plain["best"]));

    // Compressed, two files' gains are not their sum.
    let image = search(&["Image", "--build", "sh -c 'cat $OBJ | gzip > $OUT'"]);
    let size = Ran::of(&mut folder.command("sh", &["-c", "cat out/main.o out/ledger.o | gzip | wc -c"])).ok();
    assert_eq!(image["best"].to_string(), size.trim());
    assert!(image["best"].as_i64() < image["baseline"].as_i64());
}

#[test]
fn a_noisy_gain_is_saved_but_not_claimed_until_it_is_tested() {
    let folder = project();
    folder.llvm("clang", &["-O3", "-c", "ledger.c"]);
    // Only clang's object is slow. The run interrupts the search once a choice is saved.
    let run = "sh -c 'cmp -s $BIN ledger.o && sleep 0.15; grep -qs try: out/recipe.json && kill -INT $(cat id); \
        test -s $BIN'";
    let once = ["--option", "Runtime.repeats=1", "--option", "Runtime.warmups=0"];
    let words = ["-c", "echo $$ > id; exec \"$@\"", "sh", IRGYM, "tune", "ledger.c", "-o", "out", "--json"];
    let search = ["--cost", "Runtime", "--try", "default<O3>", "--build", "cp $OBJ $OUT", "--run", run];
    let ran = Ran::of(&mut folder.command("sh", &[&words[..], &search, &once, &["--evaluations", "2"]].concat()));
    assert_eq!(ran.status, Some(130), "{ran:?}");
    assert_says(&ran.stderr, &["no gain is claimed"]);
    let outcome: Json = serde_json::from_str(&ran.stdout).unwrap();
    let recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
    for figures in [&outcome, &outcome["files"][0], &recipe["files"][0]] {
        assert_eq!(figures["best"], figures["baseline"]);
    }
    assert_eq!(outcome["won_by"], json!({}));
}

#[test]
fn no_flag_command_or_folder_is_in_the_recipe_or_the_report() {
    let (folder, sources) = (Folder::new(), project());
    sources.write("my key.c", "#warning hush\nconst char *key(void) { return KEY; }");
    let (key, include) = ("-DKEY=\"hush\"", format!("-I{}", sources.path("hush")));
    let entry = json!({ "directory": sources.path("."), "file": "ledger.c", "arguments": ["cc", key, "ledger.c"] });
    let database = sources.write("compile_commands.json", json!([entry]).to_string());
    let address = format!("file://{}", sources.path("my key.c").replace(' ', "%20"));
    let inputs = [&*database, &sources.path("main.c"), &address];
    let commands = ["--build", &format!("$CC $OBJ '{include}' -DX=hush -o $OUT"), "--run", "$BIN hush"];
    for more in [&[][..], &["--stock"], &["--whole-program"]] {
        let outcome = tune(&folder, &[&inputs, &SOME, &commands, more, &["--", key, &include]]);
        let written = ["out/recipe.json", "out/report.html"].map(|name| String::from_utf8(folder.read(name)).unwrap());
        let is_stock = more == ["--stock"];
        assert_eq!(written[1].contains("clang-22 $FLAGS -Oz"), is_stock);
        // The commands that were asked for are printed in full.
        assert_eq!(outcome.to_string().contains("hush"), is_stock);
        for secret in ["hush", "caf", std::env::temp_dir().to_str().unwrap()] {
            assert!(!written.concat().contains(secret), "{secret}: {written:?}");
        }
    }
}

#[test]
fn a_recipe_is_read_back_whatever_the_functions_are_called() {
    let folder = project();
    folder
        .llvm("clang", &[THUMB, &["-Oz", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "ledger.c"]].concat());
    let ir = String::from_utf8(folder.read("ledger.ll")).unwrap();
    let long = "\\02".repeat(100_000);
    for [apply, hash] in
        [["\"caf\\E9\"", "\"caf\\E8\""], ["\"a\\0A\\1B\\22, b\"", &format!("\"{long}\"")], ["\"\\01raw\"", "0"]]
    {
        let renamed = ir.replace("@ledger_apply", &format!("@{apply}")).replace("@ledger_hash", &format!("@{hash}"));
        folder.write("odd.ll", renamed);
        let outcome = tune(&folder, &[&["odd.ll", "--fresh", "--evaluations", "60", "--no-prune"]]);
        assert!(
            outcome["best"].as_i64() < outcome["baseline"].as_i64() && outcome["refused"].as_i64() < Some(8),
            "{apply}: {outcome}"
        );
        let ran = folder.irgym(&["cc", "--recipe", "out/recipe.json", "-c", "odd.ll"]);
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
        assert!(folder.read("odd.o") == folder.read("out/odd.o") && outcome["best"] == flash(&folder, "odd.o"));
    }
}

#[test]
fn a_recipe_never_outgrows_what_can_be_read() {
    let folder = project();
    // Another file's entry leaves room for this one's, and for few of its choices.
    let name = "f".repeat(irgym_tune::Recipe::MAX_BYTES as usize - 1500);
    force(&folder, &["other.c"], "x", json!([]), json!({ name: ["inline:never"] }));
    folder.write("out/recipe.json", folder.read("recipe.json"));
    let outcome = tune(&folder, &[&["ledger.c", "--evaluations", "16", "--no-prune"]]);
    assert!(outcome["refused"].as_i64() > Some(0), "{outcome}");
    assert_eq!(irgym_tune::Recipe::read(folder.path("out/recipe.json").as_ref()).unwrap().files.len(), 2);
}

#[test]
fn a_small_recipe_takes_little_memory_however_it_is_nested() {
    let folder = Folder::new();
    let read = || {
        let words = ["-c", "ulimit -d 150000; exec \"$0\" cc --recipe recipe.json", IRGYM];
        Ran::of(&mut folder.command("sh", &words))
    };
    let many = |count| (0..count).map(|seed| format!("layout:{seed}")).collect::<Vec<_>>();
    let functions = (0..20_000).map(|index| (format!("f{index}"), json!(["inline:never"]))).collect();
    for (module, functions, reason) in [
        (json!([]), json!({ "f": ["not:".repeat(15_000) + "regalloc:basic"] }), "is not a choice"),
        (json!([format!("try:{}", "function(".repeat(15_000))]), json!({}), "is not a choice"),
        (json!(many(10_000)), json!({}), "too many choices"),
        (json!(many(500)), Json::Object(functions), "too many choices"),
    ] {
        force(&folder, &["a.c"], "x", module, functions);
        let ran = read();
        ran.fails(1, &["recipe.json", reason]);
        assert!(ran.stderr.len() < 1000);
    }

    // A field that irgym does not know is passed over, and not held.
    force(&folder, &["a.c"], "x", json!(["nonsense"]), json!({}));
    let unknown = format!("\"x\":[{}{}{}],\"module\"", "0,".repeat(8 << 20), "[".repeat(100_000), "]".repeat(100_000));
    folder.write("recipe.json", String::from_utf8(folder.read("recipe.json")).unwrap().replace("\"module\"", &unknown));
    read().fails(1, &["`nonsense` is not a choice"]);
}

#[test]
fn a_build_command_gives_the_sources_their_flags() {
    let folder = project();
    folder.write("a.c", "#include <ledger.h>\nint table[N] = {1};\nint f(int i) { return table[i % N]; }");
    folder.llvm("clang", &["-target", "thumbv7m-none-eabi", "-DN=40", "-I.", "-Oz", "-c", "a.c"]);
    let search = |more: &[&str]| tune(&folder, &[&["a.c", "--evaluations", "2"], more]);
    let (link, thumb) = ("$CC -DN=40 -I. -fuse-ld=lld -nostdlib -r $OBJ", "--target=thumbv7m-none-eabi");
    for (more, is_built) in [
        (&["--build", "$CC -target thumbv7m-none-eabi -DN=40 -I. -Oz -c $IN"][..], false),
        (&["--build", &format!("{link} {thumb}")], true),
        (&["--build", link, "--", thumb], true),
    ] {
        let outcome = search(more);
        assert_eq!((&outcome["baseline"], &outcome["built"]), (&flash(&folder, "a.o").into(), &is_built.into()));
    }
    folder.irgym(&["tune", "a.c", "-o", "out", "--build", link, "--", "-DN=4"]).fails(2, &["contradicts"]);
}

#[test]
fn the_baseline_of_ir_is_what_clang_ships_of_its_source() {
    let folder = project();
    folder.llvm("clang", &[THUMB, &["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"], &BOTH].concat());
    for whole in [&[][..], &["--whole-program"]] {
        let source = tune(&folder, &[&BOTH, whole, &["--fresh", "--evaluations", "1", "--no-prune", "--"], THUMB]);
        let ir = tune(&folder, &[&["main.bc", "ledger.bc", "--fresh"], whole, &SOME]);
        assert_eq!(ir["baseline"], source["baseline"]);
        let (inputs, object) =
            if whole.is_empty() { (&["ledger.bc"][..], 1) } else { (&["main.bc", "ledger.bc"][..], 0) };
        let ran = folder.irgym(&[&["cc", "--recipe", "out/recipe.json", "-c", "-o", "again.o"], inputs].concat());
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
        assert!(
            folder.read("again.o") == folder.read(&format!("out/{}", ir["files"][object]["object"].as_str().unwrap()))
        );
    }
}

#[test]
fn a_source_whose_name_is_not_utf_8_is_known_again() {
    let (folder, name) = (project(), std::ffi::OsStr::from_bytes(b"caf\xe9.c"));
    std::fs::write(folder.directory().join(name), folder.read("ledger.c")).unwrap();
    let run = |words: &[&str]| Ran::of(folder.command(IRGYM, words).arg(name));
    for _ in 0..2 {
        let outcome = run(&["tune", "-o", "out", "--json", "--evaluations", "4", "--no-prune"]).json();
        assert_eq!((&outcome["files"][0]["object"], &outcome["kept"]), (&"caf_.o".into(), &json!([])));
    }
    run(&["cc", "--recipe", "out/recipe.json", "-c", "-o", "again.o"]).ok();
    assert!(folder.read("again.o") == folder.read("out/caf_.o"));
}
