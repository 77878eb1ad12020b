//! The built-in programs, the generators and folders. Archives have a module of their own.

use std::collections::BTreeSet;

use irgym::{Dataset, Program};
use serde_json::json;

use crate::harness::*;

fn names(dataset: &Dataset) -> Vec<String> {
    dataset.names().unwrap().map(Result::unwrap).collect()
}

fn builtin_names() -> Vec<String> {
    names(&Dataset::open("builtin").unwrap())
}

fn builtin_file(name: &str, extension: &str) -> String {
    root(&format!("host/datasets/builtin/{name}.{extension}"))
}

#[test]
fn builtin_bitcode_is_current() {
    let folder = Folder::new();
    let mut regenerate = folder.command(&root("host/datasets/builtin/regenerate"), &["."]);
    Ran::of(regenerate.env("CLANG", llvm("clang"))).ok();
    assert_eq!(folder.names().len(), files_in(&root("host/datasets/builtin"), "bc").len());
    for name in builtin_names().into_iter().flat_map(|name| [format!("{name}.O3"), name]) {
        let (fresh, shipped) = (folder.path(&format!("{name}.bc")), builtin_file(&name, "bc"));
        // The bytes hold clang's patch release, so they may differ where the modules do not.
        let text = |path: &str| {
            let text = folder.llvm("llvm-dis", &["--preserve-ll-uselistorder", path, "-o", "-"]);
            text.split_once('\n').unwrap().1.to_owned()
        };
        let is_same =
            std::fs::read(&fresh).unwrap() == std::fs::read(&shipped).unwrap() || text(&fresh) == text(&shipped);
        assert!(is_same, "{name}.bc is out of date: run host/datasets/builtin/regenerate");
    }
}

#[test]
fn builtin_programs_pass_their_checks_with_no_undefined_behaviour() {
    let folder = Folder::new();
    let mut outputs = BTreeSet::new();
    for name in builtin_names() {
        let output = |input: String, flags: &[&str]| {
            folder.llvm("clang", &[&[&*input, "-o", "program"], flags].concat());
            Ran::of(&mut folder.command(&folder.path("program"), &[])).ok()
        };
        let strict = ["-std=c11", "-pedantic", "-Wall", "-Werror", "-fsanitize=undefined", "-fsanitize-trap=all"];
        let checked = output(builtin_file(&name, "c"), &strict);
        assert!(checked.starts_with(&name), "{checked}");
        assert_eq!(output(builtin_file(&name, "bc"), &["-Oz"]), checked);
        outputs.insert(checked);
    }
    assert!(outputs.len() >= 16);
}

#[test]
fn a_builtin_program_has_a_run_command_and_measures_as_its_source() {
    assert_eq!(Program::open("benchmark://builtin/crc32").unwrap().commands().run.as_deref(), Some("$BIN"));
    let folder = Folder::new();
    let measure = |arguments: &[&str]| folder.observe(&[&["-s", "InstCount", "-s", "TextSizeOz"], arguments].concat());
    let source = builtin_file("lisp", "c");
    assert_eq!(measure(&["builtin/lisp"]), measure(&[&source, "--", X86[0]]));
    assert_eq!(measure(&[&["builtin/lisp", "--"], THUMB].concat()), measure(&[&[&source, "--"], THUMB].concat()));
}

#[test]
fn a_seed_names_one_generated_program_and_leaves_no_file() {
    let folder = Folder::new();
    for dataset in ["csmith-v0", "llvm-stress-v0"] {
        let counts = |program: String| folder.observe(&[&program, "-s", "InstCount"]);
        let first = counts(format!("{dataset}/3"));
        assert_eq!(first, counts(format!("generator://{dataset}/3")));
        assert_ne!(first, counts(format!("benchmark://{dataset}/4")));
        for name in ["x", "-1", "4294967296"] {
            folder.irgym(&["observe", &format!("{dataset}/{name}")]).fails(1, &["seeds, from 0 to 4294967295"]);
        }
    }
    assert_eq!(Program::open("csmith-v0/3").unwrap(), Program::open("csmith-v0/3").unwrap());
    assert!(folder.names().is_empty());
}

#[test]
fn a_missing_generator_says_how_to_get_it() {
    let folder = Folder::new();
    let mut command = folder.command(IRGYM, &["datasets", "install", "csmith-v0"]);
    Ran::of(command.env("PATH", folder.directory())).fails(1, &["csmith was not found", "apt-get install csmith"]);
}

#[test]
fn mistyped_names_get_a_suggestion() {
    let folder = Folder::new();
    folder.irgym(&["observe", "builtin/crc23"]).fails(1, &["no program named crc23", "did you mean builtin/crc32?"]);
    folder.irgym(&["observe", "biultin/crc32"]).fails(1, &["no dataset named biultin", "did you mean builtin?"]);
    folder.irgym(&["observe", "benchmark://builtin"]).fails(1, &["is a dataset, not a program"]);
    folder.irgym(&["datasets", "install", "CBench-v1"]).fails(1, &["did you mean cbench-v1?"]);
    folder.irgym(&["datasets", "qqq"]).fails(1, &["no dataset or folder named qqq", "`irgym datasets` lists"]);
}

#[test]
fn the_command_lists_datasets_and_programs() {
    let folder = Folder::new();
    let all = folder.irgym(&["datasets", "--json"]).json();
    let named = |name: &str| all.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone();
    assert_eq!(all.as_array().unwrap().len(), 18);
    assert_eq!(named("builtin")["size"], builtin_names().len());
    assert_eq!(named("csmith-v0")["unbounded"], true);
    assert_eq!(named("linux-v0")["licence"], "GPL-2.0");
    assert_eq!(named("cBench-v0")["installed"], false);
    assert_says(&folder.irgym(&["datasets"]).ok(), &["builtin", "unbounded", "cbench-v1", "BSD 3-Clause"]);

    assert_says(&folder.irgym(&["datasets", "builtin"]).ok(), &["\nbuiltin/crc32\n"]);
    let seeds = folder.irgym(&["datasets", "list", "csmith-v0", "--limit", "2", "--json"]).json();
    assert_eq!(seeds, json!(["csmith-v0/0", "csmith-v0/1"]));
    folder.irgym(&["datasets", "csmith-v0"]).fails(2, &["--limit"]);
}

#[test]
fn a_folder_lists_its_programs_in_byte_order() {
    let folder = Folder::new();
    let mut rng = fastrand::Rng::with_seed(5);
    let mut expected = BTreeSet::new();
    for _ in 0..300 {
        let depth = rng.usize(1..4);
        let parts: Vec<_> =
            (0..depth).map(|_| rng.choice(["a", "a-", "a b", "a0", "é", "B", "a\nb"]).unwrap()).collect();
        let name = format!("{}.{}", parts.join("/"), rng.choice(["c", "cc", "cpp", "ll", "bc"]).unwrap());
        folder.write(&name, "");
        expected.insert(name);
    }
    for other in ["a/notes.txt", "a/a.h", ".git/x.c", "a/._a.c"] {
        folder.write(other, "");
    }
    std::os::unix::fs::symlink("..", folder.path("a/loop")).unwrap();

    let dataset = Dataset::open(&folder.path("")).unwrap();
    let listed = names(&dataset);
    assert_eq!(listed, Vec::from_iter(expected));
    assert_eq!(dataset.size().unwrap(), Some(listed.len() as u64));
    assert_eq!((0..listed.len() as u64).map(|position| dataset.nth(position).unwrap()).collect::<Vec<_>>(), listed);
    assert!(dataset.nth(listed.len() as u64).is_err());
    assert_eq!(dataset.entry(&listed[0]).unwrap().uri, folder.path(&listed[0]));
    assert!(Dataset::open(&folder.path("a")).unwrap().entry(&format!("../{}", listed[0])).is_err());
}

#[test]
fn a_seed_picks_the_same_member_everywhere() {
    let builtin = Dataset::open("builtin").unwrap();
    let picked: BTreeSet<_> = (0..400).map(|seed| builtin.random(seed).unwrap()).collect();
    assert_eq!(Vec::from_iter(picked), names(&builtin));
    // The first four bytes of the SHA-256 of eight zero bytes, little-endian.
    assert_eq!(Dataset::open("csmith-v0").unwrap().random(0).unwrap(), 0xf57055af_u32.to_string());
    let empty = Folder::new();
    assert_says(&Dataset::open(&empty.path("")).unwrap().random(0).unwrap_err().message, &["has no programs"]);
}
