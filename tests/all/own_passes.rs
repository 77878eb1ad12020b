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

use serde_json::{Value as Json, json};

use crate::forced::force;
use crate::harness::{Folder, Ran, case, files_in, llvm};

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
    disassembly.split("Disassembly of section .text.").skip(1).filter_map(|section| section.split_once(':')).collect()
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

fn check(pass: &str) {
    files_in(&case(&format!("passes/{pass}")), "ll").iter().for_each(|path| check_input(path));
}

#[test]
fn registers_are_traded_for_shorter_ones_only_where_that_is_safe() {
    check("registers");
}

#[test]
fn blocks_are_reordered_only_where_that_is_safe() {
    check("layout");
}

#[test]
fn even_frequencies_move_spills_only_where_they_are_chosen() {
    check("frequencies");
}

#[test]
fn branch_weights_are_replaced_only_where_they_are_chosen() {
    check("weights");
}

#[test]
fn only_enough_far_accesses_get_a_second_base() {
    check("rebase");
}

#[test]
fn only_a_pushed_and_popped_constant_becomes_a_move() {
    check("constants");
}

#[test]
fn inlining_is_decided_only_where_the_source_left_it_open() {
    check("inlining");
}

#[test]
fn an_attribute_is_set_only_where_the_code_cannot_depend_on_its_absence() {
    check("attributes");
}
