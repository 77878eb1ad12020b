//! Several files give one program in any order.

use irgym::{Engine, Env, Format, ProgramSpec};

use crate::harness::{Folder, settings};

const TRIPLE: &str = "target triple = \"x86_64-pc-linux-gnu\"\n";
const FIRST: &str = "define i32 @first() {\n ret i32 0\n}";
const CALLS: &str = "declare i32 @helper()\ndefine i32 @main() {\n %r = call i32 @helper()\n ret i32 %r\n}";
const READS: &str = "@helper = external global i32\ndefine i32 @main() {\n %r = load i32, ptr @helper\n ret i32 %r\n}";

/// An env for each of the six orders of three modules.
fn in_every_order(folder: &Folder, engine: &Engine, modules: [&str; 3]) -> [Env; 6] {
    let paths = [0, 1, 2].map(|index| folder.write(&format!("{index}.ll"), [TRIPLE, modules[index]].concat()));
    [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].map(|order| {
        let mut spec = ProgramSpec::new(order.map(|index| &paths[index]));
        spec.commands.run = Some("$BIN".into());
        Env::on(engine, spec.load().unwrap()).unwrap()
    })
}

fn text(env: &mut Env) -> String {
    String::from_utf8(env.export(Format::Text).unwrap()).unwrap()
}

#[test]
fn a_definition_that_only_a_later_file_uses_stays() {
    let (folder, engine) = (Folder::new(), Engine::new(settings()).unwrap());
    let seven = "define internal i32 @seven() {\n ret i32 7\n}\n";
    let cases = [
        [FIRST, "define linkonce_odr i32 @helper() {\n ret i32 7\n}", CALLS],
        [FIRST, "@helper = linkonce global i32 7", READS],
        [FIRST, &format!("{seven}@helper = linkonce_odr alias i32 (), ptr @seven"), CALLS],
        [
            FIRST,
            "$group = comdat any\n@group = linkonce_odr global i32 7, comdat\n\
             define linkonce_odr i32 @helper() comdat($group) {\n %r = load i32, ptr @group\n ret i32 %r\n}",
            CALLS,
        ],
        // The first definition that is put back needs a second.
        [
            "define linkonce_odr i32 @deep() {\n ret i32 7\n}",
            "declare i32 @deep()\ndefine linkonce_odr i32 @helper() {\n %r = call i32 @deep()\n ret i32 %r\n}",
            CALLS,
        ],
        // A static function has the name too.
        [
            "define internal i32 @helper() {\n ret i32 1\n}\n@pointer = global ptr @helper",
            "define linkonce_odr i32 @helper() {\n ret i32 7\n}",
            CALLS,
        ],
        // Only assembly uses these.
        [FIRST, &format!("module asm \".globl helper; helper: jmp seven\"\n{seven}"), CALLS],
        ["module asm \".globl helper; helper: jmp deep\"", "define linkonce i32 @deep() {\n ret i32 7\n}", CALLS],
    ];
    for modules in cases {
        for mut env in in_every_order(&folder, &engine, modules) {
            assert_eq!(env.state().unwrap().run().map(|outcome| outcome.status), Ok(7), "{}", text(&mut env));
        }
    }
}

#[test]
fn a_body_for_inlining_stays_and_keeps_its_linkage() {
    let (folder, engine) = (Folder::new(), Engine::new(settings()).unwrap());
    let copy = "define available_externally i32 @helper() {\n ret i32 7\n}";
    for (first, linkage) in
        [(FIRST, "available_externally"), (&copy.replace("available_externally", "linkonce_odr"), "linkonce_odr")]
    {
        for mut env in in_every_order(&folder, &engine, [first, copy, CALLS]) {
            let text = text(&mut env);
            assert!(text.contains(&format!("define {linkage} i32 @helper()")), "{text}");
        }
    }
}

/// Saved states replay on the linked module, so it must stay what LLVM's own linker makes.
#[test]
fn a_definition_that_nothing_uses_is_still_left_out() {
    let (folder, engine) = (Folder::new(), Engine::new(settings()).unwrap());
    let helper = "define linkonce_odr i32 @unused() {\n ret i32 1\n}\ndefine i32 @helper() {\n ret i32 7\n}";
    let [mut env, ..] = in_every_order(&folder, &engine, [FIRST, helper, CALLS]);
    assert!(!text(&mut env).contains("@unused"));
}
