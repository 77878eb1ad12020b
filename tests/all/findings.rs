//! The constructs that LLVM's side finds in a module, which the preconditions go by.

use std::collections::BTreeSet;

use irgym_llvm::{Module, Optimiser, Passes};
use irgym_protocol::Input;
use irgym_protocol::choices::table::TABLE;
use irgym_protocol::choices::{Choice, Choices, Finding, Findings};

pub fn module(ir: &str) -> Module {
    let text = format!("target triple = \"x86_64-unknown-linux-gnu\"\ndeclare void @g()\n{ir}");
    Module::link([&Input { name: "input.ll".into(), bytes: text.into_bytes() }]).unwrap()
}

fn constructs<'a>(found: impl IntoIterator<Item = &'a Finding>) -> String {
    let names: BTreeSet<_> = found.into_iter().map(|finding| &*finding.construct).collect();
    Vec::from_iter(names).join(" ")
}

fn having<'a>(findings: &'a Findings, construct: &str) -> Vec<&'a str> {
    let functions = findings.functions.iter().filter(|(_, found)| found.iter().any(|it| it.construct == construct));
    functions.map(|(name, _)| &**name).collect()
}

/// A module, the constructs of its functions, and those of the file.
const CASES: &[(&str, &str, &str)] = &[
    ("define void @f() minsize nounwind { %a = alloca i8 call void @g() ret void }", "", ""),
    ("define void @f() naked { unreachable }", "sealed", ""),
    ("define void @f() noinline optnone { ret void }", "sealed", ""),
    (r#"define void @f() "interrupt"="IRQ" { ret void }"#, "handler", "special-function"),
    ("define x86_intrcc void @f(ptr byval(i8) %frame) { ret void }", "handler", "special-function"),
    (r#"define void @f() "never-heard-of" { ret void }"#, "unknown-attribute", "special-function"),
    (r#"define void @f() naked "never-heard-of" { unreachable }"#, "sealed unknown-attribute", "special-function"),
    ("define preserve_mostcc void @f() { ret void }", "own-convention", "special-function"),
    (r#"define void @f() section ".ram" { ret void }"#, "named-section", "special-function"),
    (r#"define available_externally void @f() section ".ram" { ret void }"#, "named-section", ""),
    ("define void @memcpy() { ret void }", "runtime-routine", "special-function"),
    ("define internal void @memcpy() { ret void }", "runtime-routine", "special-function static-routine"),
    ("define void @f() prefix i32 1 { ret void }", "data-in-code", "special-function"),
    ("define void @f() { call void @g() nomerge ret void }", "unmergeable-call", "special-function"),
    (r#"define void @f() { call void asm "nop", ""() ret void }"#, "inline-assembly", ""),
    (
        r#"@v = internal global i8 0 define void @f() { call void asm "incb v", ""() ret void }"#,
        "inline-assembly",
        "named-in-assembly",
    ),
    (
        r#"define void @f() { callbr void asm "", "!i"() to label %a [label %b] a: ret void b: ret void }"#,
        "asm-goto inline-assembly",
        "",
    ),
    ("define void @f() { call void @g() returns_twice ret void }", "returns-twice", ""),
    ("define void @f(ptr %p) { call i32 @llvm.eh.sjlj.setjmp(ptr %p) ret void }", "returns-twice", ""),
    (r#"define void @f() "target-features"="+reserve-r7" { ret void }"#, "reserved-register", ""),
    ("define void @f() { tail call void @f() ret void }", "tail-call-loop", ""),
    ("define void @f(ptr %p) { store volatile i8 0, ptr %p ret void }", "volatile-access", ""),
    ("define void @f() { fence seq_cst ret void }", "atomic-access", ""),
    (
        "define void @f() personality ptr @g { invoke void @g() to label %a unwind label %b
            a: ret void b: landingpad { ptr, i32 } cleanup ret void }",
        "exceptions",
        "",
    ),
    ("define ptr @f() { br label %a a: ret ptr blockaddress(@f, %a) }", "block-address", ""),
    ("define void @f(i32 %n) { %a = alloca i8, i32 %n ret void }", "dynamic-stack", ""),
    ("define void @f(...) { ret void }", "variable-arguments", ""),
    (r#"@k = constant i8 1, section ".cal" define ptr @f() { ret ptr @k }"#, "", "section-variable"),
];

#[test]
fn each_construct_of_the_table_is_found_with_a_reason_and_no_other_is() {
    let (mut in_functions, mut in_files) = (BTreeSet::new(), BTreeSet::new());
    for (ir, of_functions, of_file) in CASES {
        let Findings { file, functions } = module(ir).findings();
        let found: Vec<_> = functions.into_iter().flat_map(|(_, found)| found).collect();
        assert_eq!((&*constructs(&found), &*constructs(&file)), (*of_functions, *of_file), "{ir}");
        assert!(found.iter().chain(&file).all(|finding| finding.reason.contains(' ')), "{ir}");
        in_functions.extend(found.into_iter().map(|finding| finding.construct));
        in_files.extend(file.into_iter().map(|finding| finding.construct));
    }
    assert_eq!(in_functions, TABLE.constructs.function.keys().cloned().collect());
    assert_eq!(in_files, TABLE.constructs.file.keys().cloned().collect());
}

#[test]
fn tail_calls_loop_in_a_circle_and_wherever_they_lead_to_a_pointer() {
    let calls = [
        ("ping", "@pong"),
        ("pong", "@ping"),
        ("into_the_circle", "@ping"),
        ("far", "@near"),
        ("near", "@pointer"),
        ("pointer", "%p"),
        ("outward", "@g"),
    ];
    let define =
        |(name, callee)| format!("define void @{name}(ptr %p) {{ tail call void {callee}(ptr %p) ret void }}\n");
    let findings = module(&calls.map(define).concat().replace("@g(ptr %p)", "@g()")).findings();
    assert_eq!(having(&findings, "tail-call-loop"), ["far", "near", "ping", "pointer", "pong"]);
}

#[test]
fn a_long_circle_of_tail_calls_is_found() {
    const LENGTH: usize = 30_000;
    let define = |at| format!("define void @f{at}() {{ tail call void @f{}() ret void }}\n", (at + 1) % LENGTH);
    let findings = module(&(0..LENGTH).map(define).collect::<String>()).findings();
    assert_eq!(having(&findings, "tail-call-loop").len(), LENGTH);
}

#[test]
fn a_special_function_is_spared_even_if_a_plan_cannot_spell_its_name() {
    for name in ["0", r#""\FF""#] {
        let mut module = module(&format!(
            r#"define void @{name}() section ".ram" {{ ret void }}
            define void @caller() {{ call void @{name}() ret void }}"#
        ));
        let findings = Findings { file: Vec::new(), ..module.findings() };
        let plan = Choices::for_module(vec![Choice::new("inline:never")]).plan(&findings);
        Optimiser::like_opt("").unwrap().optimise(&mut module, Passes::Text("no-op-module"), &plan).unwrap();
        assert!(!String::from_utf8_lossy(&module.to_text()).contains("noinline"), "{name}");
    }
}
