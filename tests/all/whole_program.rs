//! What `--whole-program` keeps for its link, and the ISA that bitcode is lowered for.

use serde_json::Value as Json;

use crate::harness::{Folder, assert_says};
use crate::tune::tune;
use crate::tune_cc::output_of;

const SEARCH: [&str; 7] = ["--whole-program", "--export", "main", "--fresh", "--evaluations", "4", "--no-prune"];

fn defined(folder: &Folder) -> Vec<String> {
    folder.llvm("llvm-nm", &["-gj", "--defined-only", "out/program.o"]).lines().map(String::from).collect()
}

fn exports(folder: &Folder) -> Json {
    serde_json::from_slice::<Json>(&folder.read("out/recipe.json")).unwrap()["whole_program_exports"].take()
}

/// The program prints `expected` whether the link is given to `tune`, or only to `cc`.
#[track_caller]
fn assert_both_ways_print(folder: &Folder, sources: &[&str], link: &[&str], expected: &str) {
    tune(folder, &[sources, &SEARCH]);
    folder.irgym(&[&["cc", "--recipe", "out/recipe.json", "-o", "replayed"], sources, link].concat()).ok();
    assert_eq!(output_of(folder, "replayed"), expected);
    tune(folder, &[sources, &SEARCH, &["--build", &format!("$CC $OBJ {} -o $OUT", link.join(" "))]]);
    folder.llvm("clang", &[&["out/program.o", "-o", "tuned"], link].concat());
    assert_eq!(output_of(folder, "tuned"), expected);
}

#[test]
fn what_a_library_refers_to_is_kept_and_nothing_else() {
    let folder = Folder::new();
    let main = "int printf(const char *, ...); int start(void), late(void);
        int level = 3; _Thread_local int depth = 4; int unused(void) { return 9; }
        int hook(void) { return 10 + late(); } int second_hook(void) { return 200; }
        int main(void) { printf(\"%d\\n\", start()); }";
    folder.write("main.c", main);
    let weak = |name| format!("__attribute__((weak)) int {name}(void) {{ return 0; }}");
    let start = "extern int level; extern _Thread_local int depth; int start(void) { return hook() + level + depth; }";
    folder.write("start.c", weak("hook") + start);
    // Only `hook` draws this member in.
    folder.write("late.c", weak("second_hook") + "int late(void) { return second_hook(); }");
    folder.llvm("clang", &["-Oz", "-c", "start.c", "late.c"]);
    folder.llvm("llvm-ar", &["rc", "libboard.a", "start.o", "late.o"]);
    for linker in ["-fuse-ld=lld", "-fuse-ld=bfd"] {
        assert_both_ways_print(&folder, &["main.c"], &["libboard.a", linker], "217\n");
        assert_eq!(defined(&folder), ["depth", "hook", "level", "main", "second_hook"]);
    }
}

#[test]
fn a_wrapped_function_is_still_called_through_its_wrapper() {
    let folder = Folder::new();
    folder.write("main.c", "int printf(const char *, ...), get(void); int main(void) { printf(\"%d\\n\", get()); }");
    folder.write("get.c", "int get(void) { return 1; }");
    folder.write("wrap.c", "int __real_get(void); int __wrap_get(void) { return __real_get() + 40; }");
    folder.llvm("clang", &["-Oz", "-c", "wrap.c"]);
    let link = ["-fuse-ld=lld", "-Wl,--wrap=get"];
    assert_both_ways_print(&folder, &["main.c", "get.c"], &[&link[..], &["wrap.o"]].concat(), "41\n");
    assert_both_ways_print(&folder, &["main.c", "get.c", "wrap.c"], &link, "41\n");

    // With every symbol kept, the baseline has to heed the wrap too.
    let build = "$CC $OBJ wrap.o -fuse-ld=lld -Wl,--wrap=get -o $OUT";
    let check = ["--build", build, "--run", "sh -c 'test $($BIN) = 41'"];
    let words = ["tune", "main.c", "get.c", "-o", "all", "--whole-program", "--evaluations", "1"];
    let ran = folder.irgym(&[&words[..], &check].concat());
    assert!(ran.status == Some(0) && !ran.stderr.contains("warning"), "{}", ran.stderr);
}

#[test]
fn a_wrap_that_the_linker_would_miss_is_not_lost() {
    let folder = Folder::new();
    folder.write("main.c", "int printf(const char *, ...), get(void); int main(void) { printf(\"%d\\n\", get()); }");
    folder.write("get.c", "int get(void) { return 1; }");
    folder.write("wrap.c", "int __real_get(void); int __wrap_get(void) { return __real_get() + 40; }");
    let link = ["wrap.c", "-fuse-ld=bfd", "-Wl,--wrap=get"];
    tune(&folder, &[&["main.c", "get.c"], &SEARCH]);
    folder
        .irgym(&[&["cc", "--recipe", "out/recipe.json", "main.c", "get.c", "-o", "replayed"], &link[..]].concat())
        .ok();
    assert_eq!(output_of(&folder, "replayed"), "41\n");
    let build = format!("$CC $OBJ {}", link.join(" "));
    let words = ["tune", "main.c", "get.c", "-o", "out", "--whole-program", "--build", &build];
    folder.irgym(&words).fails(1, &["--wrap=get", "-fuse-ld=lld"]);
}

#[test]
fn names_in_assembly_are_kept() {
    let folder = Folder::new();
    let main = "int printf(const char *, ...), bounce(void); __asm__(\".globl bounce\\nbounce: jmp target\");
        int main(void) { int x; __asm__(\"movl counter(%%rip), %0\" : \"=r\"(x)); printf(\"%d\\n\", bounce() + x); }";
    folder.write("main.c", main);
    folder.write("rest.c", "int counter = 5; int target(void) { return 30; } int unused(void) { return 1; }");
    assert_both_ways_print(&folder, &["main.c", "rest.c"], &[], "35\n");
    assert!(!defined(&folder).contains(&"unused".into()));
}

#[test]
fn a_library_function_that_the_optimiser_calls_is_kept() {
    let folder = Folder::new();
    folder.write("main.c", "int printf(const char *, ...); int main(void) { printf(\"hello\\n\"); }");
    folder.write("uart.c", "long write(int, const void *, long); int puts(const char *s) { return write(1, s, 2); }");
    assert_both_ways_print(&folder, &["main.c", "uart.c"], &[], "he");
}

#[test]
fn a_link_that_exports_every_symbol_keeps_every_symbol() {
    let folder = Folder::new();
    folder.write("main.c", "int plugin_api(void) { return 1; } int main(void) { return 0; }");
    let words = [&["tune", "main.c", "-o", "out", "--build", "$CC $OBJ -rdynamic -o $OUT"][..], &SEARCH].concat();
    let ran = folder.irgym(&words);
    ran.ok();
    assert_says(&ran.stderr, &["all are kept"]);
    assert_eq!((defined(&folder), exports(&folder)), (vec!["main".into(), "plugin_api".into()], Json::Array(vec![])));
}

#[test]
fn bitcode_is_lowered_for_the_isa_and_abi_that_it_records() {
    let folder = Folder::new();
    folder.write("a.c", "extern int n; float main(float x, int y) { return x * (n / y); }");
    let targets: [&[&str]; 6] = [
        &["--target=riscv32-unknown-elf", "-march=rv32im"],
        &["--target=riscv32-unknown-elf", "-march=rv32e", "-mabi=ilp32e"],
        &["--target=riscv32-unknown-elf", "-march=rv32imafc", "-mabi=ilp32f", "-mcmodel=medany"],
        &["--target=thumbv7em-none-eabihf", "-mcpu=cortex-m7", "-mfpu=fpv5-d16"],
        &["--target=thumbv7em-none-eabi", "-mcpu=cortex-m4", "-mfloat-abi=softfp"],
        &["--target=thumbv7m-none-eabi", "-fPIC"],
    ];
    // The header's flags, the build attributes, and the kinds of relocation.
    let traits = |object: &str| {
        let text = folder.llvm("llvm-readelf", &["-h", "-A", "-r", object]);
        let words = text.lines().filter(|line| ["Flags:", "Value:", "Description:"].iter().any(|it| line.contains(it)));
        let relocations = text.split_whitespace().filter(|word| word.starts_with("R_"));
        words.chain(relocations).map(String::from).collect::<std::collections::BTreeSet<_>>()
    };
    for flags in targets {
        let flags = [flags, &["-Oz", "-ffreestanding", "-c", "a.c"]].concat();
        folder.llvm("clang", &flags);
        folder.llvm("clang", &[&flags[..], &["-emit-llvm"]].concat());
        tune(&folder, &[&["a.bc"], &SEARCH[3..]]);
        assert_eq!(traits("out/a.o"), traits("a.o"), "{flags:?}");
        tune(&folder, &[&["a.bc"], &SEARCH]);
        assert_eq!(traits("out/program.o"), traits("a.o"), "whole: {flags:?}");
    }
}
