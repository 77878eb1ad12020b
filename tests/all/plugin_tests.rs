//! `irgym plugin test`, backtraces, and what else an author meets.

use crate::harness::{Folder, THUMB, assert_says, case, files_in};

fn new(folder: &Folder, name: &str, language: &str, kind: &str) {
    folder.irgym(&["plugin", "new", name, "--lang", language, "--kind", kind]).ok();
}

fn passes_its_own_cases(language: &str, kinds: &[&str]) {
    let folder = Folder::new();
    for kind in kinds {
        new(&folder, &format!("my-{kind}"), language, kind);
        let printed = folder.irgym(&["plugin", "test", &format!("my-{kind}")]).ok();
        assert!(printed.starts_with("ok      1: ") && printed.lines().all(|line| line.starts_with("ok ")), "{printed}");
    }
}

#[test]
fn each_rust_and_c_template_passes_its_own_cases() {
    passes_its_own_cases("rust", &["cost", "observation", "split", "script", "advisor"]);
    passes_its_own_cases("c", &["cost", "observation"]);
}

/// Each takes an interpreter's build. The cost and the observation have the cases of the other languages.
#[test]
fn the_python_advisor_template_passes_its_own_cases() {
    passes_its_own_cases("python", &["advisor"]);
}

#[test]
fn a_case_that_fails_shows_both_values_and_the_others_still_run() {
    let folder = Folder::new();
    new(&folder, "ops", "c", "cost");
    let cases = "\u{feff}version = 1\r\n\r\n\
        [[case]]\r\nmodule = 'sum.ll'\r\nspace = 'Ops'\r\nvalue = 5\r\n\
        [[case]]\r\nmodule = 'absent.ll'\r\nspace = 'Ops'\r\nvalue = 4\r\n\
        [[case]]\r\nmodule = 'sum.ll'\r\nspace = 'Ops'\r\nerror = 'no'\r\n\
        [[case]]\r\nmodule = 'sum.ll'\r\nspace = 'Ops'\r\nvalue = 4.1\r\ntolerance = 0.05\r\n\
        [[case]]\r\nmodule = 'builtin/crc32'\r\nspace = 'Opz'\r\nerror = 'did you mean Ops'\r\n";
    folder.write("ops/tests/cases.toml", cases);
    let ran = folder.irgym(&["plugin", "test", "ops"]);
    let lines = [
        "FAILED  1: Ops sum.ll\n  expected 5\n  got      4",
        "absent.ll",
        "expected an error",
        "ok      4",
        "ok      5",
    ];
    assert_says(&ran.stdout, &lines);
    assert!(ran.status == Some(1) && ran.stderr.contains("3 of the 5 cases"), "{ran:?}");

    let files = [
        ("version = 1", "no [[case]]"),
        ("version = 2\nnew = 1", "version 2"),
        ("version = 1\n[[case]]\nmodule = 'sum.ll'\nspace = 'Ops'", "case 1 needs either"),
        ("version = 1\n[[case]]\nmodule = 'sum.ll'\nvaleu = 1", "valeu"),
    ];
    for (text, why) in files {
        folder.write("ops/tests/cases.toml", text);
        folder.irgym(&["plugin", "test", "ops"]).fails(1, &["ops/tests/cases.toml", why]);
    }
    assert_eq!(folder.names(), ["ops"]);
}

const FAULTY: &str = r#"#include <irgym.h>
static volatile int on = 1;
__attribute__((noinline)) static int64_t spin(void) { while (on) {} return 0; }
__attribute__((noinline)) static int64_t down(int n) { return on ? down(n + 1) * down(n + 2) : 0; }
static int64_t fault(void) {
  if (*irgym_option("how") == 's') return spin() + 1;
  if (*irgym_option("how") == 'r') return down(0) + 1;
  return *(volatile int64_t *)0xfffffff0;
}
static int64_t picky(void) { if (irgym_count("switch") != 1) irgym_fail("NO PRICE for this shape"); return irgym_count("br"); }
IRGYM_EXPORT("faulty", "0.1.0", "", {"Fault", "", .cost = fault, .settings = IRGYM_SETTINGS({"how", "", ""})}, {"Picky", "", .cost = picky});
"#;

#[test]
fn a_c_plugins_faults_show_their_lines_and_tune_shows_its_errors() {
    let folder = Folder::new();
    folder.write("faulty/plugin.c", FAULTY);
    folder.irgym(&["plugin", "build", "faulty"]).ok();
    let faults: [(_, &[_]); 3] = [
        ("spin", &["time limit", "in spin, plugin.c", "in fault, plugin.c:6"]),
        ("recurse", &["stack limit", "in down, plugin.c:4, again and again"]),
        ("trap", &["out of bounds", "in fault, plugin.c:8"]),
    ];
    for (how, words) in faults {
        let flags = ["--plugin", "faulty.wasm", "--plugin-timeout", "0.2s", "--option", &format!("Fault.how={how}")];
        folder.irgym(&[&["observe", "builtin/crc32", "-s", "Fault"], &flags[..]].concat()).fails(1, words);
    }

    let source = "volatile int v; static int pick(int n) { switch (n) { case 0: return v; case 3: return v * 7; case 9: return v / 5; } return n; }\n\
        int one(int n) { return pick(n) + pick(v); }";
    folder.write("a.c", source);
    let words = ["tune", "a.c", "-o", "out", "--plugin", "faulty.wasm", "--cost", "Picky", "--evaluations", "60", "--"];
    let summary = folder.irgym(&[&words[..], THUMB].concat()).ok();
    assert_says(&summary, &["could not be measured", "faulty@0.1.0 says: NO PRICE"]);
    assert!(!summary.contains("failed to compile"), "{summary}");
}

#[test]
fn the_flags_of_cargos_configuration_reach_the_compiler() {
    let folder = Folder::new();
    folder.write("p/Cargo.toml", "[package]\nname='p'\nversion='0.1.0'\n[lib]\ncrate-type=['cdylib']\n[workspace]");
    folder.write("p/src/lib.rs", "#[cfg(mine)] compile_error!(\"FLAGS KEPT\");");
    for table in ["build", "target.wasm32-unknown-unknown", "target.'cfg(target_arch = \"wasm32\")'"] {
        folder.write("p/.cargo/config.toml", format!("[{table}]\nrustflags = ['--cfg', 'mine']"));
        folder.irgym(&["plugin", "build", "p"]).fails(1, &["FLAGS KEPT"]);
    }
}

#[test]
fn names_that_are_not_utf8_stay_apart_and_piped_json_is_json() {
    let folder = Folder::new();
    let names = ["f\\FF", "f\\FE", "a\\7Fb", "c\\C2\\9B", "d\\E2\\80\\AE"];
    folder.write("a.ll", names.map(|name| format!("define void @\"{name}\"() {{\n ret void\n}}\n")).concat());
    for space in ["FunctionSizes", "FrameSizes", "FunctionProperties"] {
        assert_eq!(folder.observe(&["a.ll", "-s", space])[space].as_object().unwrap().len(), 5, "{space}");
    }
    for space in ["ProgramlJson", "FunctionProperties", "StackReport"] {
        let piped = folder.irgym(&["observe", "a.ll", "-s", space]);
        assert_eq!(piped.json(), folder.observe(&["a.ll", "-s", space])[space]);
        assert!(!piped.stdout.contains(['\u{7f}', '\u{9b}', '\u{202e}']));
    }
}

#[test]
fn an_absolute_link_is_followed_only_within_the_granted_folder() {
    let folder = Folder::new();
    let vocabulary = r#"{"Opcodes":{"Ret":[1]},"Types":{"VoidTy":[1]},"Arguments":{"Constant":[1]}}"#;
    let links =
        [("inside", folder.write("v/2/w.json", vocabulary)), ("outside", folder.write("secret.json", vocabulary))];
    for (name, target) in links.into_iter().chain([("up", folder.path("")), ("broken", folder.path("absent"))]) {
        std::os::unix::fs::symlink(target, folder.path(&format!("v/{name}"))).unwrap();
    }
    let observe = |path: &str| {
        let option = format!("ir2vec.vocabulary={path}");
        folder.irgym(&[
            "observe",
            "builtin/crc32",
            "-s",
            "Ir2VecSymbolic",
            "--allow-read",
            "ir2vec=v",
            "--option",
            &option,
        ])
    };
    assert_eq!(observe("inside").ok(), observe("2/w.json").ok());
    for path in ["outside", "broken", "up/secret.json", "up/v/2/w.json", "../v/2/w.json", &folder.path("v/2/w.json")] {
        observe(path).fails(1, &["outside its granted folder"]);
    }
}

#[test]
fn a_piece_borrows_the_macros_of_the_modules_assembly_and_merging_gives_them_back() {
    let folder = Folder::new();
    folder.irgym(&["opt", &case("split/assembly_macro.c"), "-o", "whole.bc"]).ok();
    folder.irgym(&["split", "whole.bc", "-o", "pieces"]).ok();
    for piece in files_in(&folder.path("pieces"), "bc") {
        assert!(folder.observe(&[&piece, "-s", "TextSizeBytes"])["TextSizeBytes"].as_i64() > Some(0));
    }
    folder.irgym(&["merge", "pieces", "-o", "merged.bc"]).ok();
    let assembly = |file| {
        let text = folder.llvm("llvm-dis", &[file, "-o", "-"]);
        text.lines().filter(|line| line.starts_with("module asm")).collect::<String>()
    };
    assert_eq!(assembly("merged.bc"), assembly("whole.bc"));
}
