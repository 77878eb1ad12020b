//! Clang in the place of a real GCC: its flags, headers and ABI, and what keeps a file GCC's.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use irgym::CompileCommand;
use irgym_toolchain::gcc::{Original, Translation, Unfit};
use irgym_toolchain::{Arguments, Compiler, Driver, Family, Invocation};
use serde_json::json;

use crate::harness::*;

pub const M0: &str = "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os --specs=nano.specs";
const M4: &str = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os";
const RV: &str = "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -Os --specs=picolibc.specs";

pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

pub fn run(folder: &Folder, line: &str) -> Ran {
    Ran::of(&mut folder.command(words(line)[0], &words(line)[1..]))
}

pub fn script(folder: &Folder, name: &str, body: &str) -> String {
    let path = folder.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn vet(folder: &Folder, command: &str, name: &str) -> Result<Translation, Unfit> {
    let directory = folder.directory();
    let Invocation { compiler, words, .. } = Invocation::split(words(command), &directory);
    let driver = Driver { directory: &directory, timeout: Duration::from_secs(120) };
    Original { compiler: &compiler, flags: &Arguments::divide(words), name: name.as_ref(), driver }.vet().unwrap()
}

fn verdict(command: &str, source: &str) -> Result<Translation, Unfit> {
    let folder = Folder::new();
    folder.write("a.c", source);
    vet(&folder, command, "a.c")
}

/// What clang writes for a source under a GCC's command.
#[track_caller]
fn assembly(command: &str, source: &str) -> String {
    let folder = Folder::new();
    folder.write("a.c", source);
    let flags = vet(&folder, command, "a.c").unwrap().flags.and(["-S", "-o", "-", "a.c"]).to_text();
    folder.llvm("clang", &flags.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Links GCC's half of `pair.c` with clang's, by GCC, and runs them.
#[track_caller]
fn check_pair(command: &str, qemu: &str) {
    let folder = Folder::new();
    for name in ["pair.c", "start.c"] {
        folder.write(name, std::fs::read(case(&format!("gcc/{name}"))).unwrap());
    }
    run(&folder, &format!("{command} -DME=gcc -DPEER=clang -c pair.c start.c")).ok();
    let translation = vet(&folder, &format!("{command} -DME=clang -DPEER=gcc"), "pair.c").unwrap();
    let flags = translation.flags.and(["-c", "pair.c", "-o", "ours.o"]).to_text();
    folder.llvm("clang", &flags.iter().map(String::as_str).collect::<Vec<_>>());
    folder.write("ours.o", translation.finish(&folder.read("ours.o")).unwrap());
    let linker = command.replace("g++", "gcc");
    let linked = run(&folder, &format!("{linker} -nostartfiles -Wl,--no-relax start.o pair.o ours.o -o pair"));
    assert_eq!((linked.status, &*linked.stderr), (Some(0), ""), "{command}");
    assert_eq!(run(&folder, &format!("{qemu} pair")).status, Some(0), "{command}");
}

#[test]
fn objects_agree_with_gccs_on_cortex_m0() {
    check_pair(&format!("{M0} -g"), "qemu-arm");
    check_pair(&format!("{} -fno-exceptions -ffreestanding", M0.replace("gcc", "g++")), "qemu-arm");
}

#[test]
fn objects_agree_with_gccs_on_cortex_m4_with_hard_float() {
    check_pair(&format!("{M4} -fsingle-precision-constant -fsigned-char"), "qemu-arm");
    check_pair(&format!("{} -fno-exceptions", M4.replace("gcc", "g++")), "qemu-arm");
}

#[test]
fn objects_agree_with_gccs_on_rv32() {
    check_pair(&format!("{RV} -g -fshort-enums -msave-restore"), "qemu-riscv32");
    check_pair(&format!("{} -fno-exceptions", RV.replace("gcc", "g++")), "qemu-riscv32");
    check_pair(&format!("{RV} -march=rv32imafc -mabi=ilp32f"), "qemu-riscv32");
}

#[test]
fn the_usual_cores_and_libraries_are_translated() {
    let source = "#include <inttypes.h>\n#include <limits.h>\n#include <math.h>\n#include <stdio.h>\n\
        #include <stdlib.h>\n#include <string.h>\n#include <time.h>\nint f(uint32_t n) { return printf(\"%\" PRIu32, n); }";
    for command in [
        "arm-none-eabi-gcc",
        "arm-none-eabi-gcc -mcpu=cortex-m0plus --specs=picolibc.specs",
        "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=softfp -specs=nano.specs -specs=nosys.specs -std=c99",
        "arm-none-eabi-gcc -mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=hard -fshort-wchar -fno-short-enums",
        "arm-none-eabi-gcc -mcpu=cortex-m33 -mcmse",
        "arm-none-eabi-gcc -mcpu=cortex-m23",
        "arm-none-eabi-gcc -march=armv7e-m+fp -mthumb -mfloat-abi=hard",
        "arm-none-eabi-gcc -mcpu=cortex-a9 -marm",
        "riscv64-unknown-elf-gcc --specs=picolibc.specs",
        "riscv64-unknown-elf-gcc -march=rv32ec -mabi=ilp32e -mcmodel=medlow --specs=picolibc.specs",
        "gcc -O2 -fPIC",
    ] {
        assert_eq!(verdict(command, source).err(), None, "{command}");
    }
    let source = "#include <array>\n#include <cstdint>\n#include <vector>\n\
        struct Base { virtual ~Base(); int32_t n; }; struct Derived : Base { std::array<char, 3> a; static int s; };\n\
        Base::~Base() {} int f(std::vector<int32_t> &v, Derived d) { v.push_back(d.n); return d.a[1]; }";
    for command in ["g++ -O2", "arm-none-eabi-g++ -mcpu=cortex-m4 -Os --specs=nano.specs -fno-rtti"] {
        assert_eq!(verdict(command, source).err(), None, "{command}");
    }
}

#[test]
fn specs_choose_the_headers_and_types_keep_their_names() {
    let source = "#include <newlib.h>\n#include <stdint.h>\n#ifdef _NANO_FORMATTED_IO\nint nano;\n#endif\n\
        _Static_assert(_Generic((int32_t)0, long: 1) && _Generic(UINT32_C(0), unsigned long: 1), \"\");";
    assert!(assembly(M0, source).contains("nano:") && !assembly(M4, source).contains("nano:"));
    let source = "#include <stdint.h>\nvoid f(int32_t, int_fast8_t) {}";
    assert_says(&assembly("riscv64-unknown-elf-g++ -march=rv32i -mabi=ilp32 -ffreestanding", source), &["_Z1fli:"]);
}

#[test]
fn flags_that_change_meaning_are_honoured() {
    let has = |flags: &str, source: &str, text: &str| {
        let (with, without) = flags.split_once(" + ").map(|(base, more)| (format!("{base} {more}"), base)).unwrap();
        (assembly(without, source).contains(text), assembly(&with, source).contains(text))
    };
    let clear = "void f(char *p, int n) { for (int i = 0; i < n; i++) p[i] = 0; }";
    assert_eq!(has(&format!("{M4} + -fno-tree-loop-distribute-patterns"), clear, "memset"), (true, false));
    let unaligned = "struct __attribute__((packed)) s { char c; int n; }; int f(struct s *p) { return p->n; }";
    assert_eq!(has(&format!("{M4} + -mno-unaligned-access"), unaligned, "ldrb"), (false, true));
    let scale =
        "#include <float.h>\n_Static_assert(DBL_MAX < __builtin_inf(), \"\"); float f(float x) { return x * 0.1; }";
    assert_eq!(has(&format!("{M4} + -fsingle-precision-constant"), scale, "__aeabi_dmul"), (true, false));
    let busy = "int g(void); int f(void) { int a = g(), b = g(), c = g(); return a * b * c * g(); }";
    assert_eq!(has(&format!("{RV} + -ffixed-s1"), busy, "s1,"), (true, false));
    assert_eq!(has(&format!("{RV} + -msave-restore"), busy, "__riscv_save"), (false, true));
    let size = "struct s { char c; int n; }; int size = sizeof(struct s);";
    assert_eq!(has(&format!("{M0} + -fpack-struct"), size, ".long\t5"), (false, true));
    let device = "struct r { unsigned on : 1; }; void f(volatile struct r *r) { r->on = 1; }";
    assert!(!assembly(&format!("{M4} -fstrict-volatile-bitfields"), device).contains("strb"));
    let aliased = "int f(int *n, float *x) { *n = 1; *x = 0; return *n; }";
    assert_eq!(has(&format!("{M4} + -O1"), aliased, "ldr"), (false, true));
}

#[test]
fn a_flag_with_no_counterpart_is_named() {
    let reason = |flags: &str| verdict(&format!("{M0} {flags}"), "int a;").err();
    assert_eq!(
        reason("-fno-ipa-sra --param max-inline-insns-single=5 -Wall -Wa,-adhlns=a.lst -Wl,--gc-sections"),
        None
    );
    assert_eq!(
        reason("-mcpu=cortex-m3 -mapcs-frame -mno-sched-prolog -fno-hosted -mfix-cortex-m3-ldrd -Wa,-a,-ad"),
        None
    );
    assert_eq!(reason("-mcpu=cortex-a9 -marm -mapcs-frame"), Some(Unfit::Flag("-mapcs-frame".into())));
    for flag in ["-mpoke-function-name", "-fno-toplevel-reorder", "-fcall-saved-r3", "-ffixed-lr", "-pg"] {
        assert_eq!(reason(flag), Some(Unfit::Flag(flag.into())));
    }
    for flag in ["-fnew-in-gcc-99", "-Wa,--defsym,A=1", "-Wp,-DA,-fshort-wchar", "-I@flags"] {
        assert!(matches!(reason(flag), Some(Unfit::UnknownFlag(named)) if named.contains(flag)), "{flag}");
    }
    assert!(matches!(reason("--specs=missing.specs"), Some(Unfit::Unasked(_))));
}

#[test]
fn source_that_the_compilers_read_apart_stays_gccs() {
    let construct = |what: &str| Unfit::Construct(what.into());
    let layout = |what: &str| Unfit::Layout(what.into());
    let for_gcc = |text: &str| format!("#ifdef __clang__\n#define IT\n#else\n#define IT {text}\n#endif\n");
    for (source, reason) in [
        ("#pragma GCC optimize (\"O0\")\nint a;".into(), construct("#pragma GCC optimize (\"O0\")")),
        ("__attribute__((used, __optimize__(\"O0\"))) void f(void) {}".into(), construct("the attribute optimize")),
        ("[[gnu::noipa]] void f(void) {}".into(), construct("the attribute noipa")),
        (for_gcc("__attribute__((long_call))") + "IT void f(void);", construct("the attribute long_call")),
        (
            for_gcc("__attribute__((interrupt))") + "IT void f(void) {}",
            construct("the attribute interrupt for GCC alone"),
        ),
        (for_gcc("__attribute__((packed))") + "struct IT s { char c; int n; };", layout("the layout of s")),
        (for_gcc("long long") + "typedef struct { struct { IT int n; } a[2]; } t;", layout("the type t")),
        (for_gcc("long long") + "int f(IT int n) { return n; }", layout("the parameters of f")),
        (for_gcc("+ 1") + "enum { COUNT = 3 IT };", layout("the value of COUNT")),
        ("#if __GNUC__ >= 5\nint modern;\n#endif".into(), layout("the symbol modern")),
        (for_gcc("+ 1") + "char buffer[8 IT];", layout("the symbol buffer")),
    ] {
        assert_eq!(verdict(M0, &source).err(), Some(reason), "{source}");
    }
    for source in [
        "int f(int x) { int g(int y) { return x + y; } return g(1); }",
        "register int *base asm(\"r6\"); int f(void) { return *base; }",
        "char *f(void) { register char *top asm(\"sp\"); return top; }",
    ] {
        assert!(matches!(verdict(M0, source), Err(Unfit::Rejected(_))), "{source}");
    }
    let device = "struct r { unsigned on : 1; }; void f(QUALIFIER struct r *r) { r->on = 1; }";
    assert!(matches!(verdict(&format!("{RV} -DQUALIFIER=volatile"), device), Err(Unfit::Construct(_))));
    assert_eq!(verdict(&format!("{RV} -DQUALIFIER="), device).err(), None);
    let harmless = "#pragma GCC diagnostic ignored \"-Wall\"\nconst char *s = \"__attribute__((optimize(0)))\";\n\
        __attribute__((section(\".text.\" \"boot\"), externally_visible)) int f(void) { return undeclared(); }";
    assert_eq!(verdict(M0, harmless).err(), None);
}

#[test]
fn a_command_is_divided_into_launchers_compiler_and_arguments() {
    let folder = Folder::new();
    script(&folder, "wrapper", "");
    script(&folder, "libgcc-1.so", "");
    let split = |line: &str| {
        let Invocation { launchers, compiler, words } = Invocation::split(words(line), &folder.directory());
        (launchers.len(), compiler.family, compiler.is_cxx(), words.len())
    };
    assert_eq!(split("ccache /opt/bin/arm-none-eabi-g++-13.2 -c a.c"), (1, Family::Gcc, true, 2));
    assert_eq!(split(&format!("{} a.c", llvm("clang++"))), (0, Family::Ours, true, 1));
    assert_eq!(split("/opt/bin/clang-14 a.c"), (0, Family::Clang, false, 1));
    assert_eq!(split("./wrapper a.c"), (0, Family::Unknown, false, 1));
    for first in ["my-gcc-main.c", "cc.o", "./libgcc-1.so", "-v", "@flags"] {
        assert_eq!(split(first), (0, Family::Ours, false, 1), "{first}");
    }
    assert_eq!(Compiler::named("cc".as_ref(), &folder.directory()).family, Family::Gcc);
}

fn database(folder: &Folder, command: &str) {
    let entry = json!({ "directory": folder.path(""), "file": "e.c", "command": format!("{command} -c e.c") });
    folder.write("compile_commands.json", json!([entry]).to_string());
}

const ENUMS: &str = "enum mode { A, B }; struct cfg { enum mode m; char on; };\n\
    _Static_assert(sizeof(struct cfg) == 2 && _Generic((__INT32_TYPE__)0, long: 1), \"\");\n\
    int get(const struct cfg *p) { return p->on; }";

#[test]
fn a_database_is_measured_with_gccs_abi_and_headers() {
    let folder = Folder::new();
    folder.write("e.c", format!("#include <string.h>\n{ENUMS}"));
    database(
        &folder,
        &format!("{M0} -mthumb-interwork -fno-tree-loop-distribute-patterns -fstrict-volatile-bitfields"),
    );
    assert_says(&folder.irgym(&["observe", "--each", "compile_commands.json", "-s", "TextSizeOz"]).ok(), &[":4,"]);
    CompileCommand::read_all(&folder.directory()).unwrap()[0].spec().load().unwrap();
}

#[test]
fn with_no_gcc_to_ask_its_name_gives_the_abi() {
    let folder = Folder::new();
    folder.write("e.c", ENUMS);
    database(&folder, "arm-none-eabi-gcc-99 -mcpu=cortex-m3 -mthumb -Os -mthumb-interwork");
    let tuned = folder.irgym(&["tune", "compile_commands.json", "-o", "out", "--evaluations", "1"]);
    tuned.ok();
    assert_says(&tuned.stderr, &["arm-none-eabi-gcc-99 is not on PATH"]);
    assert_says(&folder.llvm("llvm-objdump", &["-d", "out/e.o"]), &["ldrb\tr0, [r0, #0x1]"]);
}

#[test]
fn a_database_cannot_choose_a_program_to_run() {
    let folder = Folder::new();
    folder.write("e.c", ENUMS);
    let mark = folder.temporaries().with_file_name("ran");
    for name in ["arm-none-eabi-gcc", "arm-none-eabi-gcc-99", "cc1"] {
        script(&folder, name, &format!("touch {}", mark.display()));
    }
    for name in ["own.specs", "lib/own.specs"] {
        folder.write(name, "*cpp:\n-DOWN\n\n*trad_capable_cpp:\n./cc1\n");
    }
    for command in [
        "./arm-none-eabi-gcc",
        "arm-none-eabi-gcc-99",
        "arm-none-eabi-gcc -B.",
        "arm-none-eabi-gcc -wrapper ./cc1",
        "arm-none-eabi-gcc --specs=own.specs",
        "arm-none-eabi-gcc --specs=./own.specs",
        "arm-none-eabi-gcc --sysroot=. -specs own.specs",
    ] {
        database(&folder, &format!("{command} -mcpu=cortex-m3"));
        let mut tune = folder.command(IRGYM, &["tune", "compile_commands.json", "-o", "out", "--evaluations", "1"]);
        let ran = Ran::of(tune.env("PATH", format!("{}:.", std::env::var("PATH").unwrap())));
        assert!(!mark.exists(), "{command}");
        assert!(ran.stderr.contains("cannot be asked") || ran.stderr.contains("stays as GCC"), "{command}: {ran:?}");
    }
}

#[test]
fn a_compiler_is_asked_once_until_it_changes() {
    let folder = Folder::new();
    folder.write("e.c", ENUMS);
    let (bin, log) = (folder.path("bin"), folder.path("log"));
    let body = format!("echo >> '{log}'; exec /usr/bin/arm-none-eabi-gcc \"$@\"");
    let runs = |flags: &str| {
        folder.write("log", "");
        database(&folder, &format!("arm-none-eabi-gcc {flags}"));
        let mut observe =
            folder.command(IRGYM, &["observe", "--each", "compile_commands.json", "-s", "IrInstructionCount"]);
        Ran::of(observe.env("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap()))).ok();
        folder.read("log").len()
    };
    script(&folder, "bin/arm-none-eabi-gcc", &body);
    assert!(runs("-mcpu=cortex-m3") > 0);
    assert_eq!(runs("-mcpu=cortex-m3 -DMORE -Iinclude -Wall -ffile-prefix-map=a=b"), 0);
    assert!(runs("-mcpu=cortex-m4") > 0);
    script(&folder, "bin/arm-none-eabi-gcc", &format!("{body} # upgraded"));
    assert!(runs("-mcpu=cortex-m3") > 0);
}
