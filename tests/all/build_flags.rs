//! On source, the flags of the build command and those of the program are one set. On IR the command runs as typed.

use irgym::{Commands, Env, ErrorKind};

use crate::harness::{Folder, Ran, THUMB, assert_says, integer, program, settings};

const SOURCE: &str = "#ifdef HEADER\n#include \"size.h\"\n#endif\n#ifndef N\n#define N 1\n#endif\n\
    enum kind { ONE };\nconst long table[N] = {1};\nconst enum kind kinds[N] = {ONE};\n\
    long total(int n) { long sum = 0; for (int i = 0; i < n; i++) sum += table[i] * kinds[i] + i; return sum; }\n";

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("a.c", SOURCE);
    folder.write("my include/size.h", "#define N 77\n");
    folder.write("flags.rsp", "-DN=40\r\n--target=thumbv6m-none-eabi\r\n");
    folder
}

fn words(text: &str) -> Vec<String> {
    irgym_process::text::shell_split(text).unwrap()
}

fn observe(folder: &Folder, input: &str, space: &str, command: &str, flags: &str) -> Ran {
    let flags = words(flags);
    let fixed = ["observe", input, "--json", "-s", space, "--build", command, "--"];
    folder.irgym(&fixed.into_iter().chain(flags.iter().map(String::as_str)).collect::<Vec<_>>())
}

/// The value, which must come with no warning.
#[track_caller]
fn size(folder: &Folder, space: &str, command: &str, flags: &str) -> i64 {
    let ran = observe(folder, "a.c", space, command, flags);
    assert_eq!(ran.stderr, "", "{command}");
    ran.json()[space].as_i64().unwrap()
}

fn stock(folder: &Folder, arguments: &str) -> i64 {
    folder.llvm("clang", &words(&format!("{arguments} -o stock")).iter().map(String::as_str).collect::<Vec<_>>());
    folder.llvm_size("stock").0
}

#[test]
fn a_command_that_compiles_the_program_is_enough_by_itself() {
    let folder = project();
    for flags in [
        "-target thumbv7m-none-eabi -DN=4 -Oz",
        "--target=arm-none-eabi -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -D N=300 -fshort-enums -Os",
        "-DHEADER -I 'my include' -Werror -O2",
        "-DN=5 -UN -include 'my include/size.h' -m32 -fno-pic -O3",
        "@flags.rsp -Oz",
    ] {
        let command = format!("$CC {flags} -c $IN");
        assert_eq!(size(&folder, "TextSizeBytes", &command, ""), stock(&folder, &format!("{flags} -c a.c")), "{flags}");
        for level in ["Oz", "O3"] {
            let expected = stock(&folder, &format!("{flags} -{level} -c a.c"));
            assert_eq!(size(&folder, &format!("TextSize{level}"), &command, ""), expected, "{flags} at -{level}");
        }
    }
}

#[test]
fn each_flag_may_stand_in_either_place() {
    let (folder, flags) = (project(), "--target=arm-none-eabi -mcpu=cortex-m0 -DN=9 -ffunction-sections");
    let expected = size(&folder, "TextSizeBytes", &format!("$CC {flags} -c $IN"), flags);
    assert_eq!(size(&folder, "TextSizeBytes", &format!("$CC {flags} -c $IN"), ""), expected);
    assert_eq!(size(&folder, "TextSizeBytes", "$CC -c $IN", flags), expected);
    assert_eq!(
        size(&folder, "TextSizeBytes", &format!("sh -c 'true && $CC {flags} -c $IN -o $OUT; true'"), ""),
        expected
    );
    assert_eq!(size(&folder, "TextSizeBytes", &format!("$CC {flags} -c $IN"), "--target=thumbv6m-none-eabi"), expected);
}

#[test]
fn a_link_gives_its_flags_to_the_source_and_compiles_its_other_files_as_typed() {
    let folder = project();
    folder.write(
        "start.c",
        "long total(int); int _start(void) { int s = 0; for (int i = 0; i < N; i++) s += total(i); return s; }",
    );
    let flags = "--target=thumbv7m-none-eabi -DN=30 -ffunction-sections -nostdlib -fuse-ld=lld -Oz";
    let expected = stock(&folder, &format!("{flags} a.c start.c"));
    for input in ["$OBJ", "$IN"] {
        assert_eq!(size(&folder, "TextSizeOz", &format!("$CC {flags} {input} start.c"), ""), expected, "{input}");
    }
}

#[test]
fn a_cross_gcc_gives_the_target_that_its_name_has() {
    let folder = project();
    let command = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -mthumb-interwork -DN=30 -nostdlib -r $OBJ";
    assert_eq!(
        size(&folder, "TextSizeBytes", command, ""),
        size(&folder, "TextSizeBytes", command, "-DN=30 --target=thumbv7m-none-eabi")
    );
    assert!((240..400).contains(&size(&folder, "TextSizeBytes", command, "")));
}

#[test]
fn flags_that_contradict_each_other_are_an_error() {
    let folder = project();
    for (here, there) in [
        ("-DN=4", "-DN=5"),
        ("-DN", "-UN"),
        ("--target=thumbv7m-none-eabi", "--target=riscv32-unknown-elf"),
        ("--target=thumbv7m-none-eabi", "--target=thumbv6m-none-eabi"),
        ("-march=haswell", "-march=x86-64"),
        ("-fshort-enums", "-fno-short-enums"),
        ("-fPIC", "-fno-pie"),
    ] {
        observe(&folder, "a.c", "TextSizeBytes", &format!("$CC {here} -c $IN"), there)
            .fails(2, &[here, "contradicts", there]);
    }
    assert_eq!(
        size(&folder, "TextSizeBytes", "$CC -DN -c $IN", "-DN=1"),
        size(&folder, "TextSizeBytes", "$CC -c $IN", "")
    );
}

#[test]
fn what_only_a_shell_could_put_right_is_an_error() {
    let folder = project();
    observe(&folder, "a.c", "TextSizeBytes", "sh -c '$CC -DN=$N -c $IN -o $OUT'", "").fails(2, &["-DN=$N", "`--`"]);
    observe(&folder, "a.c", "TextSizeBytes", "sh -c '$CC -c $IN -o $OUT'", THUMB[0]).fails(2, &["names no target"]);
}

#[test]
fn a_command_that_comes_after_loading_takes_effect_or_is_an_error() {
    let folder = project();
    let loaded = program(&folder.path("a.c"), &[]);
    let expected = stock(&folder, "-DN=1000 --target=thumbv7m-none-eabi -Oz -c a.c");
    std::fs::remove_file(folder.path("a.c")).unwrap();
    let commands = Commands { build: Some("$CC -DN=1000 --target=thumbv7m-none-eabi -Oz -c $IN".into()), run: None };
    let mut env = Env::new(loaded.built_by(commands.clone()).unwrap(), settings()).unwrap();
    assert_eq!(integer(&mut env, "TextSizeBytes"), expected);
    let error = Env::new(loaded.with_commands(commands), settings()).unwrap().observe("TextSizeBytes").unwrap_err();
    assert_eq!(error.kind, ErrorKind::Usage);
    assert_says(&error.message, &["-DN=1000"]);
}

#[test]
fn on_ir_the_command_runs_as_typed() {
    let folder = project();
    folder.irgym(&["opt", "a.c", "-o", "a.bc"]).ok();
    for (flags, says) in [("-DN=1000", "-DN=1000"), ("-w --target=aarch64-linux-gnu", "aarch64"), ("-O2", "$OBJ")] {
        let command = format!("$CC {flags} -c $IN");
        let ran = observe(&folder, "a.bc", "TextSizeBytes", &command, "");
        assert_eq!(ran.json()["TextSizeBytes"], stock(&folder, &format!("{flags} -c a.bc")));
        assert_says(&observe(&folder, "a.bc", "TextSizeOz", &command, "").stderr, &[says]);
    }
}

#[test]
fn ir_is_not_lowered_for_another_kind_of_machine() {
    let folder = project();
    folder.irgym(&["opt", "a.c", "-o", "host.bc", "--", "--target=x86_64-linux-gnu"]).ok();
    folder
        .irgym(&["observe", "host.bc", "-s", "TextSizeBytes", "--", THUMB[0]])
        .fails(1, &["host.bc", "x86_64", "thumbv7m"]);
    folder.irgym(&["opt", "a.c", "-o", "thumb.bc", "--", THUMB[0]]).ok();
    folder.observe(&["thumb.bc", "-s", "TextSizeBytes", "--", "-mcpu=cortex-m4"]);
}
