//! Folders of bitcode with their flags, as MLGO's tool extracts them from a build.

use serde_json::{Value as Json, json};

use crate::harness::*;

/// Builds a source as MLGO asks, extracts it as its tool does, and gives the size of the build without that.
fn extract(folder: &Folder, module: &str, source: &str, flags: &[&str]) -> i64 {
    let source = root(&format!("host/datasets/builtin/{source}.c"));
    let clang = |more: &[&str]| folder.llvm("clang", &[flags, &["-Oz", "-c", &source], more].concat());
    clang(&["-Xclang", "-fembed-bitcode=all", "-o", "embedded.o"]);
    let [bitcode, command] = ["bc", "cmd"].map(|ending| folder.write(&format!("corpus/{module}.{ending}"), ""));
    let sections = [format!("--dump-section=.llvmbc={bitcode}"), format!("--dump-section=.llvmcmd={command}")];
    folder.llvm("llvm-objcopy", &[&sections[0], &sections[1], "embedded.o", "/dev/null"]);
    clang(&["-o", "plain.o"]);
    let (text, data) = folder.llvm_size("plain.o");
    text + data
}

fn describe(folder: &Folder, modules: &[&str]) {
    folder.write("corpus/corpus_description.json", json!({ "has_thinlto": false, "modules": modules }).to_string());
}

#[test]
fn each_listed_module_is_lowered_as_its_build_lowered_it() {
    let folder = Folder::new();
    let sizes = [
        extract(&folder, "a/json.c.o", "json", &[THUMB, &["-ffunction-sections", "-fdata-sections", "-g"]].concat()),
        extract(&folder, "vm.c.o", "vm", &[X86, &["-fno-pic", "-ffunction-sections"]].concat()),
    ];
    folder.write("corpus/vm.c.o.thinlto.bc", "an index");
    describe(&folder, &["vm.c.o", "a/json.c.o"]);
    assert_eq!(folder.irgym(&["datasets", "corpus"]).ok(), "corpus/a/json.c.o.bc\ncorpus/vm.c.o.bc\n");
    let ran = folder.irgym(&["observe", "--each", "corpus", "-s", "FlashOz"]);
    let rows = ran.ok();
    let rows = rows.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()["FlashOz"].clone());
    assert_eq!((Vec::from_iter(rows), &*ran.stderr), (sizes.map(Json::from).into(), ""));

    let module = folder.path("corpus/a/json.c.o.bc");
    let snapshot = program(&module, &[]).with_ir("snapshot", std::fs::read(&module).unwrap());
    assert_eq!(integer(&mut irgym::Env::new(snapshot, settings()).unwrap(), "FlashOz"), sizes[0]);

    std::fs::remove_file(folder.path("corpus/a/json.c.o.cmd")).unwrap();
    assert_ne!(folder.observe(&["corpus/a/json.c.o.bc", "-s", "FlashOz"])["FlashOz"], sizes[0]);
}

#[test]
fn an_option_that_irgym_lacks_is_named_and_never_reaches_clang() {
    let folder = Folder::new();
    let size = extract(&folder, "m", "crc32", X86);
    folder.write(
        "corpus/m.cmd",
        [&folder.read("corpus/m.cmd")[..], b"-load\0absent.so\0-fpass-plugin=absent.so\0"].concat(),
    );
    let ran = folder.irgym(&["observe", "corpus/m.bc", "-s", "FlashOz", "--json"]);
    assert_eq!(ran.json()["FlashOz"], size);
    assert_says(&ran.stderr, &["corpus/m.cmd", "-load -fpass-plugin=absent.so"]);
}

#[test]
fn a_bad_description_is_named() {
    let folder = Folder::new();
    describe(&folder, &["../outside"]);
    folder.irgym(&["datasets", "corpus"]).fails(1, &["corpus_description.json", "outside its folder"]);
    folder.write("corpus/corpus_description.json", "{}");
    folder.irgym(&["datasets", "corpus"]).fails(1, &["corpus_description.json", "missing field `modules`"]);
}
