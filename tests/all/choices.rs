//! The rule for what may be searched, and what becomes of a recipe whose choices it rules out.

use std::collections::BTreeSet;

use irgym::Level;
use irgym_protocol::choices::table::{Rule, Scope, TABLE};
use serde_json::{Value as Json, json};

use crate::forced::force;
use crate::harness::{Folder, Ran, THUMB, X86, assert_says, case, files_in, llvm};
use crate::tune::{project, tune};

const TRIPLES: [&str; 4] = ["x86_64-linux-gnu", "thumbv7m-none-eabi", "riscv32-unknown-elf", "aarch64-linux-gnu"];
const X86_TRIPLE: &str = "x86_64-unknown-linux-gnu";

fn pass_names(pipeline: &str) -> impl Iterator<Item = &str> {
    pipeline.split([',', '(', ')', ' ', '\n']).filter_map(|pass| pass.trim_start_matches('-').split('<').next())
}

/// The passes that stock clang runs, in the middle end and in the back end.
fn stock_passes(folder: &Folder, triple: &str, level: Level) -> BTreeSet<String> {
    let (target, level) = (format!("--target={triple}"), format!("-{level}"));
    let printed = |option| {
        let words = [&target, &level, "-c", "-x", "c", "/dev/null", "-o", "empty.o", "-mllvm", option];
        let ran = Ran::of(&mut folder.command(&llvm("clang"), &words));
        ran.ok() + &ran.stderr
    };
    // Each loop pass manager runs `lcssa`, and does not print it.
    pass_names(&(printed("-print-pipeline-passes") + &printed("-debug-pass=Arguments") + " lcssa"))
        .map(String::from)
        .collect()
}

#[test]
fn a_search_adds_repeats_and_skips_only_passes_that_clang_runs_for_the_target() {
    let folder = Folder::new();
    for (triple, level) in TRIPLES.map(|triple| (triple, Level::Oz)).into_iter().chain([(TRIPLES[0], Level::O3)]) {
        let (stock, choices) = (stock_passes(&folder, triple, level), irgym_tune::searched_choices(triple, level));
        let names_passes =
            |kind: &str| kind.contains('-') || ["before", "after", "early", "mid", "late"].contains(&kind);
        let named = choices.iter().filter(|choice| names_passes(choice.kind())).flat_map(|it| pass_names(it.text()));
        let named: Vec<_> = named.filter(|name| !["", "again"].contains(name)).collect();
        assert!(named.len() > 5, "{triple}");
        let foreign: Vec<_> = named.iter().filter(|name| !stock.contains(**name)).collect();
        assert!(foreign.is_empty(), "clang -{level} does not run {foreign:?} for {triple}");
    }
}

#[test]
fn each_choice_says_how_it_meets_the_rule_and_each_own_one_has_tests() {
    let passes = std::fs::read_dir(case("passes")).unwrap().map(|entry| entry.unwrap().path());
    let inputs = passes.flat_map(|folder| files_in(folder.to_str().unwrap(), "ll"));
    let inputs: String = inputs.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    for kind in &TABLE.kinds {
        let is_tested = |start: String| inputs.contains(start.trim_end_matches(|c: char| c == '*' || c.is_numeric()));
        assert!(kind.rule != Rule::Own || is_tested(format!("{}:", kind.name)), "{}", kind.name);
        for (text, value) in &kind.values {
            let choice = format!("{}:{text}", kind.name);
            assert!(!TABLE.retired.contains(&choice), "{choice}");
            match value.rule.unwrap_or(kind.rule) {
                Rule::Own => assert!(is_tested(choice.clone()), "{choice}"),
                Rule::Threshold => assert!(text.split_once('=').unwrap().1.parse::<i32>().is_ok(), "{choice}"),
                Rule::Earned => {
                    // Only there does a function's precondition see what inlining has brought into it.
                    assert!(
                        !kind.stage.optimises() && value.scope.unwrap_or(kind.scope) == Scope::Function,
                        "{choice}"
                    );
                    assert!(value.handles.as_ref().is_some_and(|own| own.len() < kind.handles.len()), "{choice}");
                }
                rule => assert_ne!(rule, Rule::User, "{choice}"),
            }
        }
    }
}

#[track_caller]
fn cc(folder: &Folder, arguments: &[&str]) -> String {
    let ran = folder.irgym(&[&["cc", "--recipe", "recipe.json", "-c"], arguments].concat());
    ran.ok();
    ran.stderr
}

#[test]
fn retired_choices_are_left_out_with_one_note() {
    let (folder, sources) = (project(), ["ledger.c", "main.c"]);
    force(&folder, &sources, X86_TRIPLE, json!(["layout:0"]), json!({}));
    cc(&folder, &[X86, &sources].concat());
    let without = sources.map(|source| folder.read(&source.replace(".c", ".o")));

    let module = TABLE.retired.iter().map(String::as_str).chain(["layout:0"]).collect::<Vec<_>>();
    force(&folder, &sources, X86_TRIPLE, json!(module), json!({ "find": ["not:regalloc:basic", "late:sink"] }));
    let notes = cc(&folder, &[X86, &sources].concat());
    assert_eq!(notes.matches("retired").count(), 1, "{notes}");
    assert!(sources.map(|source| folder.read(&source.replace(".c", ".o"))) == without);

    folder.write("out/recipe.json", folder.read("recipe.json"));
    let resumed = folder
        .irgym(&[&["tune", "-o", "out", "--evaluations", "1", "--no-prune"][..], &sources, &["--"], X86].concat());
    resumed.ok();
    assert_eq!(resumed.stderr.matches("retired").count(), 1, "{}", resumed.stderr);
    let recipe = String::from_utf8(folder.read("out/recipe.json")).unwrap();
    assert!(!TABLE.retired.iter().any(|choice| recipe.contains(&format!("{choice}\""))), "{recipe}");
}

#[test]
fn a_tried_pass_applies_to_the_very_code_and_to_no_other() {
    let folder = Folder::new();
    folder.write("a.c", "#include \"config.h\"\nQUALIFIER int flag;\nconst char *f(void) { __atomic_store_n(&flag, 1, ORDER); return TEXT; }\n");
    let configure = |qualifier: &str, order: &str, text: &str| {
        let defines =
            format!("#define QUALIFIER {qualifier}\n#define ORDER __ATOMIC_{order}\n#define TEXT \"{text}\"\n");
        folder.write("config.h", defines);
    };
    configure("", "SEQ_CST", "one");
    let search = ["a.c", "--try", "function(lower-atomic)", "--evaluations", "1", "--no-prune"];
    tune(&folder, &[&search, &["--build", "cp $OBJ $OUT", "--run", "test -e $BIN", "--"], THUMB]);
    let mut recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
    assert_eq!(recipe["files"][0]["module"], json!(["try:function(lower-atomic)"]));
    let is_applied = |recipe: &Json, flags: &[&str]| {
        folder.write("recipe.json", recipe.to_string());
        let notes = cc(&folder, &[THUMB, flags, &["a.c"]].concat());
        let is_applied = !folder.llvm("llvm-objdump", &["-d", "a.o"]).contains("dmb");
        assert_eq!(is_applied, !notes.contains("--try"), "{notes}");
        is_applied
    };
    assert!(is_applied(&recipe, &[]) && is_applied(&recipe, &["-g"]));
    for (qualifier, order, text) in [("", "RELEASE", "one"), ("volatile", "SEQ_CST", "one"), ("", "SEQ_CST", "two")] {
        configure(qualifier, order, text);
        assert!(!is_applied(&recipe, &[]), "{qualifier} {order} {text}");
    }
    configure("", "SEQ_CST", "one");
    assert!(!is_applied(&recipe, &["-mcpu=cortex-m3", "-mno-unaligned-access"]));
    recipe["files"][0].as_object_mut().unwrap().remove("code");
    assert!(!is_applied(&recipe, &[]));
}

#[test]
fn the_summary_says_what_limits_a_files_choices() {
    let folder = Folder::new();
    let (back_end, none) = ("only back-end choices, as", "no choices, as");
    let cases = [
        ("__attribute__((section(\".ramfunc\"))) void f(void) {}", back_end, "f is in the section .ramfunc"),
        ("__attribute__((interrupt)) void f(void) {}", back_end, "f has the attribute \"interrupt\""),
        ("__attribute__((nomerge)) void g(void); void f(void) { g(); }", back_end, "f makes a call that must not"),
        ("void *memset(void *p, int c, unsigned n) { return p; }", back_end, "memset is a routine"),
        ("static int v; int f(void) { __asm__(\"ldr r0, =v\" ::: \"r0\"); return v++; }", back_end, "v is named in"),
        ("__attribute__((section(\".cal\"))) const int k[2] = {1}; int f(int i) { return k[i]; }", back_end, "k is in"),
        ("#pragma clang section data=\".fast\"\nstatic int n = 1; int f(void) { return n++; }", back_end, "n is in"),
        ("static void *memcpy(void *p) { return p; } void *f(void *p) { return memcpy(p); }", none, "memcpy is static"),
    ];
    for (source, extent, reason) in cases {
        folder.write("a.c", format!("{source}\nint other(int x) {{ return x * 7; }}\n"));
        let words = ["tune", "a.c", "-o", "out", "--fresh", "--evaluations", "2", "--", "-ffreestanding"];
        let ran = folder.irgym(&[&words, THUMB].concat());
        assert_says(&(ran.ok() + &ran.stderr), &[&format!("a.c takes {extent} {reason}")]);
    }
    folder.write(
        "a.c",
        "__attribute__((naked)) void f(void) { __asm__(\"bx lr\"); } int g(volatile int *p) { return *p; }",
    );
    assert_eq!(tune(&folder, &[&["a.c", "--evaluations", "2", "--"], THUMB])["files"][0]["restraint"], Json::Null);
}
