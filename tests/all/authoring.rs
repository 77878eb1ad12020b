//! Each template is made, built and run outside the checkout.

use irgym::{Env, Level};
use serde_json::json;

use crate::harness::{Folder, assert_says, case, files_in, program, root, settings};
use crate::installing::{at_home, install};

/// Three loads and stores, in blocks of 1, 5 and 2 instructions.
const MODULE: &str = "define i32 @f(i32 %a) {
  br label %body
body:
  %p = alloca i32
  store i32 %a, ptr %p
  store i32 1, ptr %p
  %b = load i32, ptr %p
  br label %end
end:
  %c = add i32 %b, %a
  ret i32 %c
}";

fn new(folder: &Folder, name: &str, language: &str, kind: &str) {
    folder.irgym(&["plugin", "new", name, "--lang", language, "--kind", kind]).ok();
    folder.write("f.ll", MODULE);
}

fn build(folder: &Folder, name: &str) -> String {
    let file = folder.path(&format!("{name}.wasm"));
    let ran = folder.irgym(&["plugin", "build", name, "-o", &file]);
    ran.ok();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    file
}

fn edit(folder: &Folder, file: &str, from: &str, to: &str) {
    let text = String::from_utf8(folder.read(file)).unwrap();
    assert!(text.contains(from), "{file} has no {from}");
    folder.write(file, text.replace(from, to));
}

fn check_cost(folder: &Folder, plugin: &str) {
    let values =
        folder.observe(&["f.ll", "--plugin", plugin, "-s", "MemoryOps", "-s", "MemoryOpsO0", "-s", "MemoryOpsOz"]);
    assert_eq!(values, json!({ "MemoryOps": 3, "MemoryOpsO0": 3, "MemoryOpsOz": 0 }));
    assert_says(&folder.irgym(&["plugin", "check", plugin]).ok(), &["memory-ops@0.1.0", "read the module", " ok "]);
}

fn check_observation(folder: &Folder, plugin: &str) {
    assert_eq!(folder.observe(&["f.ll", "--plugin", plugin, "-s", "Blocks"]), json!({ "Blocks": [1, 1, 1, 0, 0] }));
    folder.irgym(&["plugin", "check", plugin]).ok();
}

#[test]
fn the_tutorial_gives_a_cost_with_baselines_and_rewards() {
    let folder = Folder::new();
    let page = std::fs::read_to_string(root("docs/plugins.md")).unwrap();
    let session = page.split("```console\n").nth(1).unwrap().split("```").next().unwrap();
    let commands: Vec<_> = session.lines().filter_map(|line| line.strip_prefix("$ irgym ")).collect();
    let printed: Vec<_> = commands.iter().map(|line| folder.irgym(&line.split(' ').collect::<Vec<_>>()).ok()).collect();
    assert!(printed.len() == 3 && session.ends_with(&printed[2]), "{printed:?}");

    let plugin = folder.path("memory-ops.wasm");
    let mut settings = settings();
    settings.plugins = vec![plugin.clone().into()];
    let mut env = Env::new(program(&folder.write("f.ll", MODULE), &[]), settings).unwrap();
    env.step(irgym::Action::Clang(Level::Oz)).unwrap();
    assert_eq!(["MemoryOps", "MemoryOpsNorm", "MemoryOpsOz"].map(|name| env.reward(name).unwrap()), [3.0, 1.0, 1.0]);
    check_cost(&folder, &plugin);
}

#[test]
fn the_rust_observation_template_runs() {
    let folder = Folder::new();
    new(&folder, "blocks", "rust", "observation");
    check_observation(&folder, &build(&folder, "blocks"));
}

#[test]
fn the_rust_split_template_runs() {
    let folder = Folder::new();
    new(&folder, "halves", "rust", "split");
    let plugin = build(&folder, "halves");
    folder.irgym(&["split", "builtin/json", "--plugin", &plugin, "-o", "pieces"]).ok();
    let pieces = files_in(&folder.path("pieces"), "bc");
    let count = |piece: &str| folder.observe(&[piece, "-s", "IrInstructionCount"])["IrInstructionCount"].clone();
    assert_eq!(pieces.iter().map(|piece| count(piece)).collect::<Vec<_>>(), [json!(0), count("builtin/json")]);
    assert_says(&folder.irgym(&["plugin", "check", &plugin]).ok(), &["(splitter)", "plan  ok"]);
}

#[test]
fn a_panic_reaches_the_user_and_a_namesake_is_not_mistaken_for_it() {
    let (first, second) = (Folder::new(), Folder::new());
    new(&first, "twin", "rust", "cost");
    new(&second, "twin", "rust", "cost");
    edit(&second, "twin/src/lib.rs", "let counts", "assert!(module.has_run_command(), \"no {} here\", 42); let counts");
    let ran = second.irgym(&["observe", "f.ll", "--plugin", &build(&second, "twin"), "-s", "Twin"]);
    ran.fails(1, &["twin@0.1.0", "src/lib.rs:", "no 42 here"]);
    // These sources are older than that build, so cargo by itself would reuse it.
    assert_eq!(first.observe(&["f.ll", "--plugin", &build(&first, "twin"), "-s", "Twin"]), json!({ "Twin": 3 }));
}

#[test]
fn a_newer_instcount_replaces_the_built_in_one() {
    let folder = Folder::new();
    new(&folder, "instcount", "rust", "observation");
    for path in files_in(&root("plugins/instcount/src"), "rs") {
        folder.write(&format!("instcount/src/{}", path.rsplit('/').next().unwrap()), std::fs::read(&path).unwrap());
    }
    edit(&folder, "instcount/Cargo.toml", "0.1.0", "9.0.0");
    edit(&folder, "instcount/src/lib.rs", "Value::Integer(", "Value::Integer(1000 + ");
    install(&folder, &std::fs::read(build(&folder, "instcount")).unwrap()).ok();
    let count = |space: &str| at_home(&folder, &["observe", "f.ll", "--json", "-s", space]).json()[space].clone();
    assert_eq!([count("IrInstructionCount"), count("instcount@0.1.0:IrInstructionCount")], [1008, 8]);
    at_home(&folder, &["plugin", "remove", "instcount"]).ok();
    assert_eq!(count("IrInstructionCount"), 8);
}

#[test]
fn the_c_templates_run_and_build_to_the_same_bytes_anywhere() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    new(&folder, "memory-ops", "c", "cost");
    check_cost(&folder, &build(&folder, "memory-ops"));
    for folder in [&folder, &elsewhere] {
        new(folder, "blocks", "c", "observation");
        build(folder, "blocks");
    }
    check_observation(&folder, "blocks.wasm");
    assert!(folder.read("blocks.wasm") == elsewhere.read("blocks.wasm"));
}

#[test]
fn a_c_loop_that_clang_turns_into_a_wide_product_links() {
    let folder = Folder::new();
    new(&folder, "squares", "c", "cost");
    let sum =
        "uint64_t n = irgym_count(\"ret\") << 40, s = 0; for (uint64_t i = 0; i < n; i++) s += i * i; return s; //";
    edit(&folder, "squares/plugin.c", "return", sum);
    let n = 1_u128 << 40;
    let value = folder.observe(&["f.ll", "--plugin", &build(&folder, "squares"), "-s", "Squares"]);
    assert_eq!(value["Squares"], ((n - 1) * n * (2 * n - 1) / 6) as i64);
}

#[test]
fn failures_in_c_reach_the_user() {
    let folder = Folder::new();
    folder.write("c/plugin.c", std::fs::read(case("wit-0.1.0/every-import.c")).unwrap());
    let (plugin, empty) = (build(&folder, "c"), folder.write("empty.ll", "@a = global i8 0"));
    let observe = |space| folder.irgym(&["observe", &empty, "--plugin", &plugin, "-s", space]);
    observe("Tables").fails(1, &["plugin.c:11: assertion failed: blocks.len >= 2"]);
    observe("Grants").fails(1, &["every-import@1.0.0", "--build"]);
    assert_eq!(observe("Printed").ok(), "-7|  ab|00ff|-9000000000|2.50|1.000|100%|1 2 3 5 8\n");

    let before = folder.read("c.wasm");
    edit(&folder, "c/plugin.c", "\"Printed\"", "\"Not a name\"");
    folder.irgym(&["plugin", "build", "c", "-o", &plugin]).fails(1, &["built from c", "Not a name"]);
    edit(&folder, "c/plugin.c", "free(n)", "free(m)");
    folder.irgym(&["plugin", "build", "c", "-o", &plugin]).fails(1, &["plugin.c:", "undeclared identifier 'm'"]);
    assert!(folder.read("c.wasm") == before);
}

/// Building and compiling an interpreter is slow, so both templates and the other cases share one plugin.
#[test]
fn the_python_templates_run_and_exceptions_reach_the_user() {
    let folder = Folder::new();
    new(&folder, "memory-ops", "python", "cost");
    new(&folder, "blocks", "python", "observation");
    folder.write("memory-ops/blocks.py", folder.read("blocks/plugin.py"));
    folder.write("memory-ops/cases.py", std::fs::read(case("authoring/cases.py")).unwrap());
    edit(&folder, "memory-ops/plugin.py", "from irgym_plugin", "import blocks, cases\nfrom irgym_plugin");
    edit(&folder, "memory-ops/plugin.py", "\"MemoryOps\"", r#""MemoryOps", hints={"needs": "run"}"#);
    let plugin = build(&folder, "memory-ops");
    let observe = |words: &[&str]| folder.irgym(&[&["observe", "f.ll", "--plugin", &plugin, "--json"], words].concat());
    let values = observe(&["-s", "MemoryOps", "-s", "MemoryOpsOz", "-s", "Blocks", "-s", "Tree"]).json();
    assert_eq!(
        values,
        json!({ "MemoryOps": 3, "MemoryOpsOz": 0, "Blocks": [1, 1, 1, 0, 0], "Tree": { "sizes": [3] } })
    );

    let tuned = folder.irgym(&["tune", "f.ll", "-o", "out", "--plugin", &plugin, "--cost", "MemoryOps"]);
    tuned.fails(2, &["--cost MemoryOps needs --run"]);

    folder.write("data/weights.txt", "\u{feff}store 2.5\r\nload 1\r\n");
    let weighed = observe(&["-s", "Weighed", "--allow-read", "memory-ops=data", "--option", "Weighed.scale=2"]);
    assert_eq!(weighed.json(), json!({ "Weighed": { "store": 10.0, "load": 2.0 } }));
    assert_says(&weighed.stderr, &["[memory-ops@0.1.0] scale is 2.0", "logged"]);
    observe(&["-s", "Weighed"]).fails(1, &["--allow-read memory-ops=DIR"]);
    observe(&["-s", "Weighed", "--option", "Weighed.scale=big"]).fails(1, &["scale cannot be `big`"]);
    let mistakes = [
        ("divide", "ZeroDivisionError: division by zero"),
        ("divide", "in mistaken, cases.py:"),
        ("type", "TypeError: 'str' object cannot be interpreted as an integer"),
        ("open", "use irgym_plugin.files"),
        ("import", "import fractions at the top"),
        ("exit", "SystemExit: 3"),
    ];
    for (how, words) in mistakes {
        observe(&["-s", "Mistaken", "--option", &format!("Mistaken.how={how}")]).fails(1, &["memory-ops@0.1.0", words]);
    }
    let cases = include_str!("../cases/authoring/cases.py");
    let stops = [("spin", "time limit", "spin"), ("trap", "stopped", "mistaken"), ("nest", "stack limit", "nest")];
    for (how, cause, function) in stops {
        let line = 1 + cases.lines().position(|line| line.contains(&format!("# {how}s"))).unwrap();
        let ran = observe(&["-s", "Mistaken", "--plugin-timeout", "3s", "--option", &format!("Mistaken.how={how}")]);
        ran.fails(1, &[cause, &format!("in {function}, cases.py:{line}")]);
    }
    let known = json!({
        "others": [8, 1, 3],
        "flow": [[null, 0, 1], [0, 0, 0], [1.0, 1.0, 1.0], []],
        "labels": [["external"], [{}], null, 8],
        "machine": [["f"], ["f"], []],
    });
    assert_eq!(observe(&["-s", "Known"]).json()["Known"], known);
}

#[test]
fn new_and_build_refuse_what_they_cannot_use() {
    let folder = Folder::new();
    folder.write("taken/notes.txt", "mine");
    folder.irgym(&["plugin", "new", "taken"]).fails(1, &["taken already exists"]);
    folder.irgym(&["plugin", "new", "a\"b"]).fails(2, &["cannot be a plugin's name"]);
    folder.irgym(&["plugin", "new", "x", "--lang", "c", "--kind", "split"]).fails(2, &["--lang rust"]);
    folder.irgym(&["plugin", "build", "taken"]).fails(1, &["no Cargo.toml, plugin.c or plugin.py"]);
    folder.irgym(&["plugin", "build", "absent"]).fails(1, &["cannot read absent"]);
    assert_eq!(folder.names(), ["taken"]);
}
