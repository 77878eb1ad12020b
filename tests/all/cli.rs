//! What the command line prints and writes.

use crate::harness::{Folder, IRGYM, Ran, assert_says, case};

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let folder = Folder::new();
    for (typed, meant) in [("InstCuont", "InstCount?"), ("textsizebytes", "TextSizeBytes?"), ("FlashBytesOz", "Flash")]
    {
        folder.irgym(&["observe", "builtin/crc32", "-s", typed]).fails(2, &[typed, &format!("did you mean {meant}")]);
    }
    folder.irgym(&["observe", "builtin/crc32", "-s", "zzz"]).fails(2, &["irgym spaces"]);
    folder.irgym(&["observe", "builtin/crc32", "--option", "InstCount.x=1"]).fails(2, &["no option named InstCount.x"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::new();
    folder.irgym(&["observe"]).fails(2, &["PROGRAM"]);
    folder.irgym(&["observe", "builtin/crc32", "--passes", "sroa,nonsense"]).fails(2, &["unknown", "'nonsense'"]);
    for timeout in ["0", "nan", "1 week", "soon"] {
        folder.irgym(&["observe", "builtin/crc32", "--timeout", timeout]).fails(2, &["seconds above 0"]);
    }
}

#[test]
fn every_time_takes_a_unit() {
    for (text, seconds) in [("90", 90.0), ("500ms", 0.5), ("1.5m", 90.0), ("2 min", 120.0), ("2h", 7200.0)] {
        assert_eq!(irgym_process::duration::parse(text).unwrap().as_secs_f64(), seconds, "{text}");
    }
    Folder::new().irgym(&["observe", "builtin/crc32", "--timeout", "1e99", "--plugin-timeout", "2m"]).ok();
}

#[test]
fn the_table_aligns_numbers_and_escapes_names() {
    let folder = Folder::new();
    folder.write("a.ll", "target triple = \"x86_64-linux-gnu\"\ndefine void @\"a\\1B[0m\"() nounwind {\n ret void\n}");
    let table = folder.irgym(&["observe", "a.ll", "-s", "IrInstructionCount", "-s", "FunctionSizes"]).ok();
    assert_eq!(table, "IrInstructionCount  1\nFunctionSizes\n  a\\u{1b}[0m        1\n");
}

#[test]
fn opt_writes_what_stock_opt_writes() {
    let (folder, input) = (Folder::new(), case("features/flow.ll"));
    let body = |name| String::from_utf8(folder.read(name)).unwrap().lines().skip(1).collect::<Vec<_>>().join("\n");
    for passes in ["default<Oz>", "sroa,gvn", "globalopt,function(simplifycfg)"] {
        folder.llvm("opt", &[&input, "-passes", passes, "-o", "stock.bc"]);
        folder.irgym(&["opt", &input, "--passes", passes, "-o", "ours.bc"]).ok();
        folder.irgym(&["opt", &input, "--passes", passes, "-o", "text.ll"]).ok();
        folder.llvm("llvm-dis", &["stock.bc", "ours.bc"]);
        let without_comments = |name| {
            body(name).lines().map(|line| line.split(" ;").next().unwrap().trim_end().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(without_comments("ours.ll"), without_comments("stock.ll"), "{passes}");
        assert_eq!(without_comments("text.ll"), without_comments("stock.ll"), "{passes}");
    }
}

#[test]
fn a_failed_opt_leaves_the_output_as_it_was() {
    let folder = Folder::new();
    folder.write("out.bc", "mine");
    folder
        .irgym(&["opt", &case("crash/scalarizer_segv.ll"), "--passes", "scalarizer", "-o", "out.bc"])
        .fails(1, &["scalarizer"]);
    folder.irgym(&["opt", "builtin/crc32", "-o", "no/out.bc"]).fails(1, &["cannot write no/out.bc"]);
    assert_eq!((folder.names(), folder.read("out.bc")), (vec!["out.bc".into()], b"mine".into()));
}

#[test]
fn spaces_lists_each_cost_with_its_baselines_and_rewards() {
    let folder = Folder::new();
    assert_says(&folder.irgym(&["spaces"]).ok(), &["int64[70]", "FlashO0, FlashO3, FlashOz", "FlashBytes, FlashNorm"]);
    let spaces = folder.irgym(&["spaces", "--json"]).json();
    let baseline = spaces.as_array().unwrap().iter().find(|space| space["name"] == "ObjectTextSizeO3").unwrap();
    assert_eq!((&baseline["plugin"], &baseline["baseline"]), (&"textsize".into(), &"O3".into()));
}

#[test]
fn doctor_says_what_is_missing() {
    let folder = Folder::new();
    assert!(folder.irgym(&["doctor", "--json"]).json().as_array().unwrap().iter().all(|check| check["status"] == "ok"));
    let without = |name| Ran::of(folder.command(IRGYM, &["doctor"]).env(name, "/nonexistent"));
    assert_says(&without("IRGYM_CLANG").ok(), &["warning", "only .ll and .bc files"]);
    let broken = without("IRGYM_WORKER");
    assert_eq!(broken.status, Some(1));
    assert_says(&broken.stdout, &["cannot start /nonexistent"]);
}

#[test]
fn only_the_worker_links_llvm() {
    let links_llvm = |path| Ran::of(&mut Folder::new().command("ldd", &[path])).ok().contains("libLLVM");
    assert_eq!((links_llvm(IRGYM), links_llvm(crate::harness::WORKER)), (false, true));
}
