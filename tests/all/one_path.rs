//! Preconditions and guards sit below the search, so whoever asks for a compile meets them.

use irgym::{Engine, ErrorKind, Result, State};
use irgym_protocol::choices::Choices;
use serde_json::{Value as Json, json};

use crate::forced::force;
use crate::harness::{Folder, THUMB, assert_says, compile_under, program, settings};
use crate::tune::tune;

const TRIPLE: &str = "thumbv7m-unknown-none-eabi";

fn compile(path: &str, choices: Json) -> Result<Vec<u8>> {
    let choices: Choices = serde_json::from_value(choices).unwrap();
    let mut state = State::new(&Engine::without_plugins(settings()), &program(path, THUMB));
    compile_under(&mut state, &choices).map(|lowered| lowered.object.to_vec())
}

#[test]
fn a_request_gets_no_choice_past_its_precondition() {
    let folder = Folder::new();
    let choices = json!({ "module": ["opt-skip:early-cse", "attribute:frame-pointer=all"], "functions": {} });
    for (attribute, is_changed) in [("", true), ("section(\".ramfunc\")", false), ("interrupt", false)] {
        let source = format!("extern int n; __attribute__(({attribute})) void f(void) {{ n += n >> 3; }}");
        let path = folder.write("a.c", source);
        let plain = compile(&path, json!({ "module": [], "functions": {} })).unwrap();
        assert_eq!(compile(&path, choices.clone()).unwrap() != plain, is_changed, "{attribute}");
    }
    let unlisted = json!({ "module": ["llc:-print-after-all=1"], "functions": {} });
    assert_says(&compile(&folder.path("a.c"), unlisted).unwrap_err().message, &["not a choice"]);
}

#[test]
fn a_request_a_build_and_a_resumed_search_meet_the_same_guard() {
    let folder = Folder::new();
    let source = "void missing(void); static int square(int x) { return x * x; }
        int f(void) { if (square(2) != 4) missing(); return square(3); }";
    let (path, functions) = (folder.write("a.c", source), json!({ "square": ["inline:never"] }));
    let refusal = compile(&path, json!({ "module": [], "functions": functions })).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::Refused);
    assert_says(&refusal.message, &["guard on symbols"]);

    force(&folder, &["a.c"], TRIPLE, json!([]), functions);
    let built = folder.irgym(&[&["cc", "--recipe", "recipe.json", "-Oz", "-c", "a.c"], THUMB].concat());
    assert_says(&(built.ok() + &built.stderr), &[&refusal.message, "clang compiles it"]);
    folder.llvm("clang", &[&["-Oz", "-c", "a.c", "-o", "clang.o"], THUMB].concat());
    assert!(folder.read("a.o") == folder.read("clang.o"));

    folder.write("out/recipe.json", folder.read("recipe.json"));
    tune(&folder, &[&["a.c", "--evaluations", "20", "--"], THUMB]);
    assert_eq!(folder.llvm("llvm-nm", &["-u", "out/a.o"]), folder.llvm("llvm-nm", &["-u", "clang.o"]));
}
