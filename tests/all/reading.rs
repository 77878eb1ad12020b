//! A plugin that reads another's space.

use serde_json::json;

use crate::analyses::FACTS;
use crate::harness::{Folder, Ran, THUMB, case, root};
use crate::probes::built;
use crate::tune::tune;

fn observe(folder: &Folder, space: &str, more: &[&str]) -> Ran {
    folder.irgym(&[&["observe", "builtin/crc32", "--json", "--plugin", &FACTS, "-s", space], more].concat())
}

#[test]
fn a_combined_cost_has_the_others_values_and_baselines_of_its_own() {
    let spaces = ["TwiceOz", "IrInstructionCount", "FlashBytes", "IrInstructionCountOz", "FlashOz"];
    let values = observe(&Folder::new(), "Twice", &spaces.map(|space| ["-s", space]).concat()).json();
    let twice = |one: &str, other: &str| json!(2 * (values[one].as_i64().unwrap() + values[other].as_i64().unwrap()));
    assert_eq!([&values["Twice"], &values["TwiceOz"]], [&twice(spaces[1], spaces[2]), &twice(spaces[3], spaces[4])]);
}

#[test]
fn what_cannot_be_read_is_an_error_that_says_why() {
    let folder = Folder::new();
    observe(&folder, "Hen", &[]).fails(1, &["facts@0.1.0", "a cycle: Hen reads Egg reads Hen"]);
    observe(&folder, "Unlisted", &[]).fails(1, &["cannot read FlashBytes", "`reads`"]);
    observe(&folder, "Mistyped", &[]).fails(2, &["Mistyped of the plugin facts@0.1.0", "did you mean FlashBytes?"]);
    observe(&folder, "Noisy", &[]).fails(1, &["Runtime", "not deterministic"]);
    observe(&folder, "OfBaseline", &[]).fails(1, &["FlashOz", "baseline"]);
    observe(&folder, "Sum", &["--build", "false"]).fails(1, &["cannot read FlashBytes", "the build command"]);
}

#[test]
fn a_reader_gets_none_of_the_others_grants() {
    let folder = Folder::new();
    folder.write("v/v.json", r#"{"Opcodes":{"Ret":[1]},"Types":{"VoidTy":[1]},"Arguments":{"Constant":[1]}}"#);
    folder.write("own/notes", "");
    let granting = |grants: &[&str]| {
        observe(&folder, "Borrower", &Vec::from_iter(grants.iter().flat_map(|it| ["--allow-read", it])))
    };
    granting(&["ir2vec=v"]).fails(1, &["ir2vec has been granted a folder", "--allow-read facts=DIR"]);
    granting(&["ir2vec=v", "facts=own"]).fails(1, &["ir2vec has been granted a folder"]);
    granting(&["facts=v"]).fails(1, &["--allow-read ir2vec=DIR"]);
    assert_eq!(granting(&["ir2vec=v", "facts=v"]).json()["Borrower"], 1);

    // A dataset's commands are for irgym's own plugins alone.
    let mut settings = crate::harness::settings();
    settings.plugins.push(FACTS.clone().into());
    let mark = folder.path("built");
    let commands = irgym::Commands { build: Some(format!("cp $OBJ '{mark}'")), run: None };
    let program =
        crate::harness::program("builtin/crc32", &[]).with_commands(commands).granted_to(irgym::Grantees::Builtin);
    let error = irgym::Env::new(program, settings).unwrap().observe("Sum").unwrap_err();
    assert!(error.kind == irgym::ErrorKind::Denied && !std::fs::exists(mark).unwrap(), "{error}");
}

/// The Rust of the manual that declares this space.
fn example(space: &str) -> String {
    let page = std::fs::read_to_string(root("docs/facts.md")).unwrap();
    let mut blocks = page.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.find(|block| block.contains(&format!("{space:?}"))).unwrap().into()
}

#[test]
fn the_manuals_loop_weighted_cost_and_its_combined_cost_are_short_and_right() {
    let (folder, [weighted, combined]) = (Folder::new(), ["LoopWeighted", "BytesAndCycles"].map(example));
    assert!(weighted.lines().count() < 25 && combined.lines().count() < 25);
    let plugin = built("loop-weighted", "cost", &weighted);
    let sum = root("host/authoring/templates/cases/common/tests/sum.ll");
    assert_eq!(folder.observe(&[&sum, "--plugin", &plugin, "-s", "LoopWeighted"])["LoopWeighted"], 3 + 10 * 7 + 2);

    let (plugin, source) = (built("bytes-and-cycles", "cost", &combined), case("tune/ledger.c"));
    let spaces =
        ["-s", "BytesAndCycles", "-s", "FlashBytes", "-s", "EstimatedCycles", "--option", "BytesAndCycles.lambda=2"];
    let values = folder.observe(&[&[&source, "--plugin", &plugin], &spaces[..]].concat());
    let number = |space: &str| values[space].as_f64().unwrap();
    assert_eq!(number("BytesAndCycles"), number("FlashBytes") + 2.0 * number("EstimatedCycles"));
    let search = ["--plugin", &plugin, "--cost", "BytesAndCycles", "--evaluations", "12", "--no-prune", "--"];
    let outcome = tune(&folder, &[&[&source], &search, THUMB]);
    assert!(outcome["best"].as_f64() < outcome["baseline"].as_f64(), "{outcome}");
}

#[test]
fn a_given_plugins_space_hides_a_built_in_one_of_its_name() {
    let folder = Folder::new();
    folder.irgym(&["plugin", "new", "stack-bytes", "--lang", "c"]).ok();
    folder.irgym(&["plugin", "build", "stack-bytes"]).ok();
    let words = ["stack-bytes/tests/sum.ll", "--plugin", "stack-bytes.wasm", "-s", "StackBytes", "-s", "StackOz"];
    assert_eq!(folder.observe(&words), json!({ "StackBytes": 4, "StackOz": 1 }));
}

#[test]
fn a_c_plugin_reads_the_analyses_and_other_spaces() {
    let folder = Folder::new();
    let source = r#"#include <irgym.h>
        static double both(void) { return irgym_number("IrInstructionCount") + irgym_frequencies().ptr[1] * irgym_loop_depths().ptr[1]; }
        IRGYM_EXPORT("both", "0.1.0", "", {"Both", "", .real = both, .reads = "IrInstructionCount"});"#;
    folder.write("both/plugin.c", source);
    folder.irgym(&["plugin", "build", "both"]).ok();
    let sum = root("host/authoring/templates/cases/common/tests/sum.ll");
    assert_eq!(folder.observe(&[&sum, "--plugin", "both.wasm", "-s", "Both"])["Both"], 12.0 + 32.0);
}
