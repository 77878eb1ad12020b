//! irgym's own passes, each on the inputs in `tests/cases/passes`: where it acts, and where it must not.
//!
//! An input's comments say how to compile it, and FileCheck reads the rest of them:
//!
//! ```text
//! ; Module = layout:0                         the module's choices
//! ; Function opts_out = not:layout:0          one function's choices
//! ; Target X86 = x86_64-unknown-linux-gnu     a prefix, a normalised triple, and any flags
//! ; Changes on X86 = plain                    the only functions whose code the choices may change, and must
//! ; X86-STOCK: jmp                            in the disassembly without the choices
//! ; X86-TUNED-NOT: jmp                        in the disassembly with them
//! ; X86: ret                                  in both
//! ```
//!
//! `CHECK`, `STOCK` and `TUNED` are the same for every target.

use std::collections::{BTreeMap, BTreeSet};

use irgym_protocol::choices::table::{Rule, TABLE};
use serde_json::{Value as Json, json};

use crate::forced::force;
use crate::harness::{Folder, Ran, assert_says, case, files_in, llvm};

/// For each comment `; KEY NAME = WORDS`, the name and the words.
fn headers<'a>(input: &'a str, key: &str) -> BTreeMap<&'a str, Vec<&'a str>> {
    let header = |line: &'a str| {
        let (name, words) = line.strip_prefix("; ")?.strip_prefix(key)?.split_once(" = ")?;
        Some((name.trim(), words.split_whitespace().collect()))
    };
    input.lines().filter_map(header).collect()
}

/// The disassembly of `input.ll` under these choices.
fn compile(folder: &Folder, triple: &str, flags: &[&str], module: Json, functions: Json) -> String {
    force(folder, &["input.ll"], triple, module, functions);
    let target = format!("--target={triple}");
    // With a section each, one function's size does not move the addresses in the next.
    let words = ["cc", "--recipe", "recipe.json", &target, "-ffunction-sections", "-c", "input.ll"];
    let ran = folder.irgym(&[&words, flags].concat());
    ran.ok();
    assert!(!ran.stderr.contains("so clang compiles it"), "{}", ran.stderr);
    folder.llvm("llvm-objdump", &["-dr", "--no-show-raw-insn", "--no-leading-addr", "--no-print-imm-hex", "input.o"])
}

fn code_by_function(disassembly: &str) -> BTreeMap<&str, &str> {
    let sections = disassembly.split("Disassembly of section .text.").skip(1);
    sections.filter_map(|section| section.trim_end().split_once(':')).collect()
}

fn check_input(path: &str) {
    let (folder, input) = (Folder::new(), std::fs::read_to_string(path).unwrap());
    folder.write("input.ll", &input);
    let (module, functions) = (headers(&input, "Module").remove("").unwrap_or_default(), headers(&input, "Function "));
    let (targets, changes) = (headers(&input, "Target "), headers(&input, "Changes on "));
    assert!(!targets.is_empty() && changes.keys().all(|name| targets.contains_key(name)), "{path} lacks a target");
    for (name, words) in targets {
        let stock = compile(&folder, words[0], &words[1..], json!([]), json!({}));
        let tuned = compile(&folder, words[0], &words[1..], json!(module), json!(functions));
        for (side, disassembly) in [("STOCK", &stock), ("TUNED", &tuned)] {
            let prefixes = format!("--check-prefixes=CHECK,{side},{name},{name}-{side}");
            let words = [path, &prefixes, "--allow-unused-prefixes", "--input-file", &folder.write(side, disassembly)];
            Ran::of(&mut folder.command(&llvm("FileCheck"), &words)).ok();
        }
        let (before, after) = (code_by_function(&stock), code_by_function(&tuned));
        let all = before.keys().chain(after.keys()).copied();
        let changed: BTreeSet<_> = all.filter(|function| before.get(function) != after.get(function)).collect();
        let expected: BTreeSet<_> = changes.get(name).into_iter().flatten().copied().collect();
        assert_eq!(changed, expected, "{path} on {name}:\n{stock}\n{tuned}");
    }
}

/// A new pass needs only a folder of inputs.
#[test]
fn each_pass_acts_where_it_is_chosen_and_safe_and_nowhere_else() {
    let passes = std::fs::read_dir(case("passes")).unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = passes.map(|folder| files_in(folder.to_str().unwrap(), "ll")).collect();
    assert!(!inputs.is_empty() && inputs.iter().all(|paths| !paths.is_empty()));
    std::thread::scope(|scope| {
        for paths in &inputs {
            scope.spawn(|| paths.iter().for_each(|path| check_input(path)));
        }
    });
}

#[test]
fn the_registered_passes_are_the_tables_own_kinds() {
    let mut registered = irgym_llvm::own_kinds().to_vec();
    let mut declared: Vec<_> = TABLE.kinds.iter().filter(|kind| kind.rule == Rule::Own).map(|it| &*it.name).collect();
    registered.sort();
    declared.sort();
    assert_eq!(registered, declared);
}

/// What `irgym cc` says of a small function under these choices.
fn notes(triple: &str, choices: &[&str]) -> String {
    let folder = Folder::new();
    folder.write("a.c", "int f(int x) { return x * 7; }");
    force(&folder, &["a.c"], triple, json!(choices), json!({}));
    let ran = folder.irgym(&["cc", "--recipe", "recipe.json", &format!("--target={triple}"), "-Oz", "-c", "a.c"]);
    ran.ok();
    ran.stderr
}

#[test]
fn a_choice_whose_anchor_the_target_lacks_is_an_error() {
    for (triple, choice) in [
        ("thumbv7m-unknown-none-eabi", "llc-skip:x86-fixup-leas"),
        ("wasm32-unknown-unknown", "registers:0"),
        ("wasm32-unknown-unknown", "llc-repeat:block-placement"),
    ] {
        assert_says(&notes(triple, &[choice]), &[&format!("`{choice}` cannot apply"), "clang compiles it"]);
    }
}

#[test]
fn a_recipe_that_a_search_could_have_written_needs_no_anchor() {
    for (triple, choices) in [
        ("wasm32-unknown-unknown", &["frequencies:0", "llc-skip:machine-cp"][..]),
        ("x86_64-unknown-linux-gnu", &["llc:-disable-block-placement=1", "layout:0"]),
    ] {
        let notes = notes(triple, choices);
        assert!(!notes.contains("clang compiles it"), "{notes}");
    }
}
