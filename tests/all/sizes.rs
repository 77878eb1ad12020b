//! Lowering in the worker, against stock clang.

use irgym::{Engine, Env, Format, Level, State};

use crate::harness::{Folder, IRGYM, RV32, Ran, THUMB, X86, corpus, files_in, integer, llvm, program, settings};

/// Needs no header, and has something for each part of a back end: tables, strings, floats, statics and constructors.
pub const SAMPLE: &str = r#"
extern int sink(const char *, long), shared[8];
static int counter;
int zeroed[4], filled[4] = {1, 2, 3, 4};
__attribute__((constructor)) static void start(void) { counter = sink("start", 0); }
static inline __attribute__((always_inline)) int twice(int x) { return 2 * x; }
const char *name(int n) { switch (n) { case 0: return "none"; case 1: return "one"; case 2: return "two"; case 3: return "few"; default: return "many"; } }
float mix(float a, float b, double c) { return a * b + (float)c; }
long long divide(long long a, long long b) { return a / b + shared[a & 7]; }
int total(int *p, int n) { int sum = 0; for (int i = 0; i < n; i++) sum += twice(p[i]) + filled[i & 3]; return sum + counter++; }
void quad(int *a, const int *b) { a[0] += b[0]; a[1] += b[1]; a[2] += b[2]; a[3] += b[3]; sink(name(*a), zeroed[1]++); }
"#;

fn clang_size(folder: &Folder, arguments: &[&[&str]]) -> (i64, i64) {
    folder.llvm("clang", &[&["-w", "-c", "-o", "stock.o"], &arguments.concat()[..]].concat());
    folder.llvm_size("stock.o")
}

/// The baselines and `ObjectTextSizeBytes` of a source file, each against the clang command that defines it.
fn check_source(engine: &Engine, folder: &Folder, source: &str, flags: &[&str]) -> Env {
    let mut env = Env::on(engine, program(source, flags)).unwrap();
    let (text, data) = clang_size(folder, &[&["-Oz", source], flags]);
    assert_eq!(integer(&mut env, "TextSizeOz"), text, "TextSizeOz of {source} with {flags:?}");
    assert_eq!(integer(&mut env, "FlashOz"), text + data, "FlashOz of {source} with {flags:?}");
    let (text, _) = clang_size(folder, &[&["-O3", source], flags]);
    assert_eq!(integer(&mut env, "TextSizeO3"), text, "TextSizeO3 of {source} with {flags:?}");
    folder.write("start.bc", env.export(Format::Bitcode).unwrap());
    let (text, _) = clang_size(folder, &[&["start.bc"], flags]);
    assert_eq!(integer(&mut env, "ObjectTextSizeBytes"), text, "ObjectTextSizeBytes of {source} with {flags:?}");
    env
}

/// Every source file of zlib and bzip2.
fn check_corpus(target: &[&str]) {
    let (engine, folder) = (Engine::new(settings()).unwrap(), Folder::new());
    let sources = [files_in(&corpus("zlib"), "c"), files_in(&corpus("bzip2"), "c")].concat();
    assert_eq!(sources.len(), 28);
    for source in &sources {
        // A bare-metal libc does not declare the `lstat` that bzip2.c calls.
        let flags = [target, &["-w", "-DHAVE_UNISTD_H", "-Wno-implicit-function-declaration"]].concat();
        let env = check_source(&engine, &folder, source, &flags);
        let commands = irgym::Commands { build: Some(format!("$CC {} -O0 -c $IN", target[0])), run: None };
        let mut built = Env::on(&engine, env.program().with_commands(commands)).unwrap();
        let in_a_shell = format!("{} {} -O0 -c start.bc -o shell.o", llvm("clang"), target[0]);
        Ran::of(&mut folder.command("sh", &["-c", &in_a_shell])).ok();
        assert_eq!(integer(&mut built, "TextSizeBytes"), folder.llvm_size("shell.o").0, "the build of {source}");
    }
}

#[test]
fn corpus_sizes_equal_clangs_on_x86_64() {
    check_corpus(X86);
}

#[test]
fn corpus_sizes_equal_clangs_on_thumb() {
    check_corpus(THUMB);
}

#[test]
fn corpus_sizes_equal_clangs_on_rv32() {
    check_corpus(RV32);
}

#[test]
fn code_generation_flags_are_honoured() {
    let (engine, folder) = (Engine::new(settings()).unwrap(), Folder::new());
    let source = folder.write("sample.c", SAMPLE);
    for flags in [
        "-DNOTHING",
        "-fno-pic",
        "-fPIC",
        "-g",
        "-ffunction-sections -fdata-sections",
        "-march=haswell -ffp-contract=fast",
        "-ffast-math",
        "-fno-asynchronous-unwind-tables -fno-omit-frame-pointer",
        "-fno-slp-vectorize -fno-unroll-loops",
        "-fno-zero-initialized-in-bss",
        "-mcmodel=large",
        "-falign-loops=64",
        "-m32",
        "-ffreestanding -fno-jump-tables -fstack-protector-all",
        "--target=thumbv6m-none-eabi -mcpu=cortex-m0plus -ffunction-sections",
        "--target=arm-none-eabi -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16",
        "--target=thumbv7m-none-eabi -funwind-tables -mexecute-only",
        "--target=riscv32-unknown-elf -march=rv32imfc -mabi=ilp32f -msave-restore",
        "--target=riscv32-unknown-elf -march=rv32e -mno-relax -mcmodel=medany",
        "--target=avr -mmcu=atmega328p",
        // Only clang can honour these.
        "-mllvm -disable-lsr -mllvm -enable-tail-merge=0",
        "-fbasic-block-sections=all",
        "--target=aarch64-linux-gnu -mno-outline",
    ] {
        check_source(&engine, &folder, &source, &flags.split(' ').collect::<Vec<_>>());
    }
}

#[test]
fn ir_for_any_target_is_lowered_as_clang_would_with_no_clang_installed() {
    let folder = Folder::new();
    folder.write("sample.c", SAMPLE);
    for triple in [
        "x86_64-linux-gnu",
        "i686-linux-gnu",
        "x86_64-unknown-freebsd",
        "x86_64-apple-macos12",
        "arm64-apple-macos12",
        "x86_64-pc-windows-msvc",
        "x86_64-w64-mingw32",
        "aarch64-linux-gnu",
        "aarch64-none-elf",
        "armv7-linux-gnueabihf",
        "thumbv6m-none-eabi",
        "thumbv7m-none-eabi",
        "thumbv7em-none-eabihf",
        "thumbv8m.main-none-eabi",
        "riscv32-unknown-elf",
        "riscv64-linux-gnu",
        "wasm32",
        "powerpc64le-linux-gnu",
        "mipsel-linux-gnu",
        "s390x-linux-gnu",
        "loongarch64-linux-gnu",
        "msp430",
    ] {
        let target = format!("--target={triple}");
        folder.irgym(&["opt", "sample.c", "-o", "sample.bc", "--", &target]).ok();
        let spaces = ["observe", "sample.bc", "--json", "-s", "TextSizeOz", "-s", "ObjectTextSizeBytes"];
        let got = Ran::of(folder.command(IRGYM, &spaces).env("IRGYM_CLANG", "/nonexistent").env("PATH", "")).json();
        assert_eq!(got["TextSizeOz"], clang_size(&folder, &[&["-Oz", &target, "sample.c"]]).0, "{triple}");
        assert_eq!(got["ObjectTextSizeBytes"], clang_size(&folder, &[&[&target, "sample.bc"]]).0, "{triple}");
    }
}

#[test]
fn the_baseline_pipeline_is_the_one_that_clang_prints() {
    let (engine, folder) = (Engine::new(settings()).unwrap(), Folder::new());
    let source = folder.write("sample.c", SAMPLE);
    for target in [X86, THUMB, RV32, &["-mllvm", "-enable-gvn-hoist"]] {
        for level in [Level::Oz, Level::O3] {
            let print = [&format!("-{level}"), "-c", &source, "-mllvm", "-print-pipeline-passes"];
            let printed = folder.llvm("clang", &[&print, target].concat());
            assert_eq!(State::new(&engine, &program(&source, target)).clang_pipeline(level).unwrap(), printed.trim());
        }
    }
}

#[test]
fn ir_that_cannot_be_lowered_fails_only_for_sizes() {
    let folder = Folder::new();
    let x86 = "target triple = \"x86_64-linux-gnu\"\n";
    for (ir, cause) in [
        (
            format!("{x86}define void @f() {{\n call void asm \"nonsense\", \"\"()\n ret void\n}}"),
            "invalid instruction mnemonic",
        ),
        (format!("{x86}define void @f() {{\n call void @llvm.arm.hint(i32 0)\n ret void\n}}"), "Cannot select"),
        ("target triple = \"z80-unknown-none\"\ndefine void @f() {\n unreachable\n}".into(), "no target for `z80"),
    ] {
        folder.write("odd.ll", ir);
        assert_eq!(folder.observe(&["odd.ll", "-s", "InstCountDict"])["InstCountDict"]["TotalBlocksCount"], 1);
        for space in ["TextSizeBytes", "ObjectTextSizeBytes"] {
            folder.irgym(&["observe", "odd.ll", "-s", space]).fails(1, &[space, "odd.ll", cause]);
        }
    }
}

#[test]
fn a_table_made_read_only_moves_from_data_to_text_and_is_counted_once() {
    let folder = Folder::new();
    folder.write("table.c", "static int table[256] = {1, 2, 3};\nint get(int i) { return table[i]; }");
    let measure = |passes| {
        let spaces = ["-s", "SectionSizes", "-s", "TextSizeBytes", "-s", "FlashBytes"];
        folder.observe(&[&spaces[..], &["table.c", "--passes", passes, "--", THUMB[0]]].concat())
    };
    let (before, after) = (measure("sroa"), measure("function(sroa),globalopt"));
    assert_eq!((&before["SectionSizes"][".data"], &after["SectionSizes"][".rodata"]), (&1024.into(), &1024.into()));
    assert_eq!(after["TextSizeBytes"].as_i64().unwrap() - before["TextSizeBytes"].as_i64().unwrap(), 1024);
    assert_eq!(before["FlashBytes"], after["FlashBytes"]);
}
