//! The plugin `stack`, against `-fstack-usage` and against what programs use under QEMU.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::analyses::sources;
use crate::harness::{Folder, IRGYM, RV32, Ran, THUMB, X86, assert_says, case, llvm};
use crate::tune::tune;

/// A processor, the GCC that has libraries for it, and what runs it.
struct Core {
    clang: &'static str,
    gcc: Option<&'static str>,
    emulator: &'static str,
}

const ARM: &str = "qemu-arm -cpu cortex-a15";
const CORES: [Core; 7] = [
    Core {
        clang: "--target=thumbv6m-none-eabi",
        gcc: Some("arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb"),
        emulator: ARM,
    },
    Core {
        clang: "--target=thumbv7m-none-eabi",
        gcc: Some("arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb"),
        emulator: ARM,
    },
    Core {
        clang: "--target=armv7a-none-eabi -mfloat-abi=soft",
        gcc: Some("arm-none-eabi-gcc -march=armv7-a -marm"),
        emulator: ARM,
    },
    Core {
        clang: RISCV,
        gcc: Some("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -mno-relax"),
        emulator: "qemu-riscv32",
    },
    Core {
        clang: "--target=riscv32-unknown-elf -march=rv32imac -msave-restore",
        gcc: Some("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -mno-relax -msave-restore"),
        emulator: "qemu-riscv32",
    },
    Core { clang: "--target=x86_64-linux-gnu", gcc: None, emulator: "qemu-x86_64" },
    Core { clang: "--target=aarch64-none-elf", gcc: None, emulator: "qemu-aarch64" },
];
const RISCV: &str = "--target=riscv32-unknown-elf -march=rv32imac";
const CASES: [&str; 9] =
    ["leaf", "large", "arguments", "variadic", "tail", "switch", "repeated", "library", "outlined"];

fn run(folder: &Folder, line: &str, more: &[&str]) -> String {
    let words: Vec<_> = line.split_whitespace().chain(more.iter().copied()).collect();
    let program = match words[0] {
        "clang" => llvm("clang"),
        "irgym" => IRGYM.into(),
        other => other.into(),
    };
    Ran::of(&mut folder.command(&program, &words[1..])).ok()
}

/// A space of a file of machine code.
fn observed(folder: &Folder, file: &str, space: &str, option: &str) -> Json {
    folder.write("empty.ll", "; no code");
    folder.observe(&["empty.ll", "--build", &format!("cp {file} $OUT"), "-s", space, "--option", option])[space].take()
}

impl Core {
    fn library(&self, folder: &Folder) -> Option<String> {
        self.gcc.map(|gcc| run(folder, gcc, &["-print-libgcc-file-name"]).trim().into())
    }

    /// Links `code.o`, and measures its function `entry`.
    fn measure(&self, folder: &Folder, entry: &str) -> Option<(u64, Json)> {
        let link = format!("start.o code.o -e start -o image -z noexecstack --defsym=work={entry}");
        let library = self.library(folder);
        folder.llvm("ld.lld", &Vec::from_iter(link.split(' ').chain(library.as_deref())));
        self.measure_image(folder, "image", entry)
    }

    /// The bytes that a run uses, and the report on `entry`. `None` if it does not end at once.
    fn measure_image(&self, folder: &Folder, image: &str, entry: &str) -> Option<(u64, Json)> {
        let words = Vec::from_iter(["5"].into_iter().chain(self.emulator.split(' ')).chain([image]));
        let ran = Some(Ran::of(&mut folder.command("timeout", &words))).filter(|ran| ran.status != Some(124))?;
        let report = observed(folder, image, "StackReport", &format!("stack.entries={entry}"));
        Some((u64::from_str_radix(&ran.ok(), 16).unwrap(), report))
    }

    /// Each way to compile for it.
    fn compilers(&self) -> Vec<String> {
        let clang = ["clang -O0", "clang -O2", "clang -Oz -fomit-frame-pointer", "irgym cc --preset size"];
        let gcc = self.gcc.into_iter().flat_map(|gcc| ["-O0", "-Os"].map(|level| format!("{gcc} {level}")));
        clang.map(|start| format!("{start} {}", self.clang)).into_iter().chain(gcc).collect()
    }

    fn folder(&self) -> Folder {
        let folder = Folder::new();
        run(
            &folder,
            &format!("clang {} -O1 -ffreestanding -fno-pic -c -o start.o", self.clang),
            &[&case("stack/painted.c")],
        );
        folder
    }
}

const BARE: &str = "-w -ffreestanding -fno-pic -fno-unwind-tables -fno-stack-protector -c -o code.o";

#[test]
fn the_bound_is_found_and_is_never_below_what_a_run_uses() {
    let mut wrong = Vec::new();
    for core in &CORES {
        let folder = core.folder();
        for compiler in core.compilers() {
            run(&folder, &format!("{compiler} {BARE}"), &[&case("stack/shapes.c")]);
            for name in CASES {
                let (used, report) = core.measure(&folder, &format!("case_{name}")).unwrap();
                // A red zone, padding, and the deepest path of a library routine may go unused.
                if report["bytes"].as_u64().is_none_or(|bound| bound < used || bound > used + 192) {
                    wrong.push(format!("{name} by {compiler} used {used}: {report}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// In place of `csmith.h`, which needs a C library.
const BARE_CSMITH: &str = r#"
#include <limits.h>
#include <stdint.h>
#define STATIC static inline
#define FUNC_NAME(name) safe_##name
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define UNSAFE_FLOAT
#include "/usr/include/csmith/safe_math.h"
#define platform_main_begin()
#define platform_main_end(...)
"#;

#[test]
fn on_random_programs_a_bound_is_never_below_what_a_run_uses() {
    let (seeds, mut bounded, mut all) =
        (std::env::var("IRGYM_TEST_PROGRAMS").map_or(2, |it| it.parse().unwrap()), 0, 0);
    for (index, core) in CORES.iter().enumerate() {
        let folder = core.folder();
        for seed in (0..seeds).map(|seed| seed * CORES.len() + index) {
            let options =
                "--no-checksum --no-argc --no-packed-struct --no-structs --no-unions --no-arrays --max-funcs 6";
            let program = run(&folder, &format!("csmith --no-jumps {options} --seed {seed}"), &[]);
            folder.write(
                "random.c",
                program.replace("#include \"csmith.h\"", BARE_CSMITH).replace("int main", "int checked"),
            );
            for compiler in core.compilers() {
                run(&folder, &format!("{compiler} {BARE} random.c"), &[]);
                let Some((used, report)) = core.measure(&folder, "checked") else { break };
                assert!(
                    report["bytes"].as_u64().is_none_or(|bound| used <= bound),
                    "seed {seed} by {compiler} used {used}: {report}"
                );
                (bounded, all) = (bounded + usize::from(report["bounded"] == true), all + 1);
            }
        }
    }
    assert!(all >= 20 * seeds && 10 * bounded >= 9 * all, "{bounded} of {all} have a bound");
}

#[test]
fn on_the_corpus_the_frames_are_those_of_fstack_usage() {
    let folder = Folder::new();
    for source in sources() {
        for target in [X86, THUMB, RV32] {
            // Clang writes no such file for a source that has only data.
            folder.write("a.su", "");
            folder.llvm("clang", &[target, &["-w", "-Oz", "-fstack-usage", "-c", &source, "-o", "a.o"]].concat());
            let usage = String::from_utf8(folder.read("a.su")).unwrap();
            let row = |line: &str| {
                let columns: Vec<_> = line.split('\t').collect();
                (columns[0].rsplit(':').next().unwrap().to_owned(), columns[1].parse::<u64>().unwrap())
            };
            let words = [&source, "--passes", "baseline<Oz>", "-s", "FrameSizes", "--", "-w"];
            let ours = folder.observe(&[&words[..], target].concat());
            assert_eq!(ours["FrameSizes"], json!(usage.lines().map(row).collect::<BTreeMap<_, _>>()), "{source}");
        }
    }
}

#[test]
fn what_has_no_bound_is_never_given_one() {
    let cases = [
        ("int f(int n) { return n ? f(n - 1) * 3 ^ f(n / 2) : g; }", "recursion"),
        (
            "int h(int); int f(int n) { return n ? h(n - 1) * 3 : g; } __attribute__((noinline)) int h(int n) { return f(n) ^ f(g); }",
            "recursion",
        ),
        ("int f(int (*p)(void)) { return p() + 1; }", "indirect call"),
        ("int f(int (*p)(void)) { return p(); }", "indirect call"),
        (
            "extern int (*t[])(void); int f(int n) { switch (n) { case 0: return g; case 1: return g * 3; case 2: return g - 8; case 3: return g ^ n; case 4: return t[g](); } return 0; }",
            "indirect call",
        ),
        ("int f(int n) { volatile char a[n]; a[0] = 1; return a[n - 1]; }", "dynamic frame"),
        ("int f(int n) { while (n--) *(volatile char *)__builtin_alloca(16) = 1; return g; }", "dynamic frame"),
        ("int h(void); int f(void) { return h() + 1; }", "unknown callee"),
        ("__attribute__((weak)) int h(void) { return g; } int f(void) { return h() + 1; }", "unknown callee"),
        ("void f(char *a, char *b, int n) { __builtin_memcpy(a, b, n); }", "unknown callee"),
    ];
    let folder = Folder::new();
    for (source, reason) in cases {
        folder.write("a.c", format!("volatile int g; {source}"));
        for (core, level) in CORES.iter().filter(|it| !it.clang.contains("save")).zip(["Oz", "O3"].into_iter().cycle())
        {
            let passes = format!("baseline<{level}>");
            let observe = |space| {
                let words = ["observe", "a.c", "--json", "--passes", &passes, "-s", space, "--"];
                folder.irgym(&Vec::from_iter(words.into_iter().chain(core.clang.split(' '))))
            };
            let report = observe("StackReport").json()["StackReport"].take();
            assert!(
                report["bytes"].is_null() && report["unbounded"].to_string().contains(reason),
                "{source} {}: {report}",
                core.clang
            );
            observe("StackBytes").fails(1, &["stack@", "no bound", reason]);
        }
    }
}

#[test]
fn the_report_gives_the_chain_and_the_user_can_close_its_gaps() {
    let folder = Folder::new();
    let source = "#define APART __attribute__((noinline))\nvoid puts(volatile char *); int (*volatile hook)(void);\n\
        APART int deep(void) { volatile char a[200]; puts(a); return a[1]; }\n\
        APART int middle(void) { volatile char a[40]; a[1] = 1; return hook() + a[1]; }\n\
        int top(void) { return middle() + 1; }";
    folder.write("a.c", source);
    let observe = |options: &[&str]| {
        let options = Vec::from_iter(options.iter().flat_map(|it| ["--option", it]));
        let words = [
            "observe",
            "a.c",
            "--json",
            "--passes",
            "baseline<Oz>",
            "-s",
            "StackBytes",
            "-s",
            "StackReport",
            "-s",
            "FrameSizes",
        ];
        folder.irgym(&[&words[..], &options, &["--", "-ffreestanding"], THUMB].concat())
    };
    observe(&["stack.indirect=deep"]).fails(1, &["deep calls puts", "stack.assume"]);
    observe(&["stack.indirect=depe"]).fails(1, &["depe", "no such function"]);
    observe(&["stack.assume=puts"]).fails(1, &["a number of bytes"]);
    let values = observe(&["stack.indirect=deep", "stack.assume=puts=24"]).json();
    let link = |function: &str| json!({ "function": function, "bytes": values["FrameSizes"].get(function).unwrap_or(&json!(24)) });
    let chain = ["top", "middle", "deep", "puts"].map(link);
    assert_eq!((&values["StackReport"]["chain"], &values["StackReport"]["assumed"]), (&json!(chain), &json!(["puts"])));
    assert_eq!(values["StackBytes"], chain.iter().map(|it| it["bytes"].as_i64().unwrap()).sum::<i64>());
    assert_eq!(observe(&["stack.indirect=deep", "stack.unknown=24"]).json()["StackBytes"], values["StackBytes"]);
}

#[test]
fn a_search_keeps_within_a_limit_on_the_stack_or_on_cycles_and_says_how_the_stack_changed() {
    let (folder, source) = (Folder::new(), case("stack/shapes.c"));
    let search = |more: &[&str]| {
        let words = [&source, "--fresh", "--evaluations", "24", "--no-prune", "--option", "stack.unknown=0"];
        tune(&folder, &[&words, more, &["--", "-ffreestanding"], THUMB])
    };
    let free = search(&[]);
    let depth = observed(&folder, "out/shapes.o", "StackBytes", "stack.unknown=0");
    assert_eq!(free["stack"]["best"], json!({ "known_bytes": depth, "bounded": true }));
    let within = search(&["--limit", &format!("StackBytes={depth}")]);
    assert!(
        within["best"].as_i64() < within["baseline"].as_i64()
            && within["stack"]["best"]["known_bytes"].as_i64() <= depth.as_i64()
    );
    for limit in ["StackBytes=70000", "EstimatedCycles=10"] {
        let tight = search(&["--limit", limit]);
        assert!(tight["best"] == tight["baseline"] && tight["over_limit"].as_u64() > Some(0), "{tight}");
    }
    let words = ["tune", &source, "-o", "other", "--evaluations", "1", "--no-prune"];
    let summary = folder.irgym(&[&words[..], &["--"], THUMB].concat()).ok();
    assert_says(&summary, &["Stack depth: 70", "That is no bound"]);
    let unbounded = folder.irgym(&[&words[..], &["--limit", "StackBytes=99999", "--"], THUMB].concat());
    unbounded.fails(1, &["shapes.c", "--limit", "__aeabi_ldivmod"]);
}

#[test]
fn a_tuned_image_is_held_to_both_limits_and_uses_no_more_than_its_bound() {
    for core in [&CORES[0], &CORES[1], &CORES[3]] {
        let folder = core.folder();
        let calls: Vec<_> = CASES.iter().filter(|it| **it != "large").map(|name| format!("case_{name}()")).collect();
        let shapes = std::fs::read_to_string(case("stack/shapes.c")).unwrap();
        folder.write("work.c", format!("{shapes}\nint work(void) {{ return {}; }}", calls.join(" ^ ")));
        let record = format!("irgym cc --record recorded {} -Oz -ffunction-sections", core.clang);
        run(&folder, &format!("{record} {BARE} work.c"), &[]);
        let link = format!("{record} -fuse-ld=lld -nostdlib -Wl,-e,start,--gc-sections start.o code.o -o image");
        run(&folder, &link, &[&core.library(&folder).unwrap()]);

        let words = ["recorded", "--fresh", "--evaluations", "16", "--no-prune", "--option", "stack.entries=work"];
        let free = tune(&folder, &[&words, &["--limit", "EstimatedCycles=1e12", "--limit", "StackBytes=6000"]]);
        run(&folder, "chmod +x out/image.elf", &[]);
        let (used, report) = core.measure_image(&folder, "out/image.elf", "work").unwrap();
        assert!(free["best"].as_i64() < free["baseline"].as_i64(), "{free}");
        assert!(
            Some(used) <= report["bytes"].as_u64() && free["stack"]["best"]["known_bytes"] == report["bytes"],
            "{used}: {report}"
        );
        for limit in ["EstimatedCycles=10", &format!("StackBytes={}", used - 200)] {
            let tight = tune(&folder, &[&words, &["--limit", limit]]);
            assert!(tight["best"] == tight["baseline"] && tight["over_limit"].as_u64() > Some(0), "{tight}");
        }
    }
}
