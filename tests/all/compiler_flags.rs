//! Reading compiler commands, against clang's own driver.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use irgym::{Engine, Env, Format, Program, ProgramSpec};
use irgym_process::Scratch;
use irgym_protocol::Origin;
use irgym_toolchain::{Arguments, Driver, cc1, link, travel, words};

use crate::harness::{Folder, IRGYM, Ran, assert_says, integer, llvm, settings};
use crate::sizes::SAMPLE;

const CORTEX: &str = "--target=arm-none-eabi -mcpu=cortex-m4";

fn driver(directory: &Path) -> Driver<'_> {
    Driver { directory, timeout: Duration::from_secs(60) }
}

fn load(folder: &Folder, input: &str, flags: &[&str]) -> irgym::Result<Program> {
    let mut spec = ProgramSpec::new([input]);
    (spec.flags, spec.directory) = (flags.iter().map(|&flag| flag.into()).collect(), Some(folder.directory()));
    spec.load()
}

/// Each option is followed by a missing file. The driver names those that it takes for inputs.
#[test]
fn each_option_takes_as_many_words_as_it_does_for_the_driver() {
    let folder = Folder::new();
    let listed = folder.llvm("clang", &["--autocomplete=-"]);
    // These end the driver's work, or its reading of options, at once.
    let is_final = |name: &str| {
        let starts = ["-print", "--print", "-dump", "-help", "--help", "--version", "--config", "-cc1", "-ccc-print"];
        starts.iter().any(|start| name.starts_with(start)) || ["--", "-working-directory", "-x"].contains(&name)
    };
    let names = listed.lines().filter_map(|line| line.split('\t').next()).filter(|name| name.starts_with('-'));
    let names: Vec<_> =
        names.filter(|name| !name.starts_with("-W") && !name.ends_with('=') && !is_final(name)).collect();
    assert!(names.len() > 1500, "{}", names.len());
    let pairs = names.iter().enumerate().flat_map(|(index, name)| [name.to_string(), format!("missing{index}.c")]);
    let pairs: Vec<_> = pairs.collect();
    let said = Ran::of(folder.command(&llvm("clang"), &["-###"]).args(&pairs)).stderr;
    let is_unknown = |name: &str| {
        [format!("unknown argument: '{name}'"), format!("unknown argument '{name}'")].iter().any(|it| said.contains(it))
    };
    let differs = |pair: &&[String]| -> bool {
        let is_input = said.contains(&format!("no such file or directory: '{}'", pair[1]));
        is_input != (Arguments::divide(*pair).inputs().count() == 1) && !is_unknown(&pair[0])
    };
    assert_eq!(pairs.chunks(2).filter(differs).map(|pair| &pair[0]).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_response_file_gives_the_words_that_it_gives_clang() {
    let (folder, scratch) = (Folder::new(), Scratch::new().unwrap());
    let (directory, wide) = (folder.directory(), "\u{feff}-DWIDE=é".encode_utf16().flat_map(u16::to_be_bytes));
    folder.write("a.c", "");
    folder.write("in/nested", "-DINNER\r\n");
    folder.write("wide", wide.collect::<Vec<_>>());
    folder.write("in/board.cfg", "# -DNO\n-DDIR=<CFGDIR> \\\n -DNEXT @nested\n");
    for text in [
        &br#"'-DEOL="\\n"' "-DA=b c" -DB=\'x\ y\' -DC='a'"b"c"#[..],
        b"-DWHO=\\\"M\xfcller\\\"",
        b"\xef\xbb\xbf-DA#b\t-DD=$HOME '-DLINE=a\nb' @in/nested @wide \"-DOPEN=a b",
        b"-DFIRST --config in/board.cfg",
    ] {
        folder.write("flags", text);
        let read = Arguments::read(["@flags"], &directory).unwrap().with_configs(&directory).unwrap();
        let jobs = |flags: &Arguments| driver(&directory).jobs(&flags.and(["-c", "a.c"]), &scratch).unwrap();
        assert_eq!(jobs(&read), jobs(&Arguments::divide(["@flags"])), "{}", String::from_utf8_lossy(text));
    }
    assert_says(&load(&folder, "a.c", &["@mistyped"]).unwrap_err().message, &["mistyped", "missing"]);
    assert_says(&load(&folder, "a.c", &["-include"]).unwrap_err().message, &["-include lacks its value"]);
}

#[test]
fn any_bytes_survive_as_text_and_in_a_shell() {
    for bytes in [&b"M\xfcller 'x'"[..], "\u{10FE80}é".as_bytes(), b"\xf4\x8f\xba", b""] {
        let word = OsStr::from_bytes(bytes);
        assert_eq!(words::from_text(&words::to_text(word)), word);
        let line = format!("printf %s {}", words::shell_line([word]));
        assert_eq!(std::process::Command::new("sh").args(["-c", &line]).output().unwrap().stdout, bytes);
    }
}

/// The flags leave the work to irgym's back end, and its object has the very bytes of clang's.
fn check_objects(source: &str, common: &str, sets: &[&str]) {
    let (engine, folder) = (Engine::new(settings()).unwrap(), Folder::new());
    folder.write("sample.c", source);
    folder.write("inc/blob", "abc");
    let differs = |set: &&&str| {
        let flags: Vec<_> = common.split_whitespace().chain(set.split_whitespace()).collect();
        let program = load(&folder, "sample.c", &flags).unwrap();
        let Origin::Source(job) = &program.data().origin else { panic!("it is source") };
        cc1::read(job, &folder.directory()).unwrap_or_else(|obstacle| panic!("{set} gives {obstacle:?}"));
        assert_eq!(folder.names().iter().filter(|name| name.starts_with("sample.")).count(), 1, "{set} wrote a file");
        let mut env = Env::on(&engine, program).unwrap();
        env.step("clang<Oz>").unwrap();
        folder.llvm("clang", &[&flags[..], &["-Oz", "-w", "-c", "sample.c"]].concat());
        let clangs = folder.read("sample.o");
        for name in folder.names().iter().filter(|name| name.starts_with("sample.") && *name != "sample.c") {
            std::fs::remove_file(folder.path(name)).unwrap();
        }
        env.export(Format::Object).unwrap() != clangs
    };
    assert_eq!(sets.iter().filter(differs).collect::<Vec<_>>(), [&""; 0], "with {common}");
}

#[test]
fn the_flags_of_firmware_builds_give_clangs_object() {
    let sets = [
        "-gz -gdwarf-4",
        "-gdwarf-aranges",
        "-fdebug-types-section -gstrict-dwarf -gpubnames",
        "-gsplit-dwarf",
        "-gsplit-dwarf=single",
        "-fstack-usage -fstack-size-section -MD -MP -ftime-trace",
        "-Wa,--noexecstack -Wa,-mimplicit-it=always -Wa,--fatal-warnings",
        "-fstrict-flex-arrays=3 -fno-show-column -fdollars-in-identifiers -fdiagnostics-absolute-paths -ftabstop=4",
        "-ffreestanding -fno-builtin -fno-common -fshort-enums -fshort-wchar -funsigned-char -fno-strict-aliasing",
        "-ffunction-sections -fdata-sections -fno-unique-section-names -fno-addrsig -fno-ident -ftls-model=local-exec",
        "-mfloat-abi=hard -mfpu=fpv4-sp-d16 -meabi gnu -mno-unaligned-access -ffixed-r9 -mlong-calls",
        "-fno-strict-overflow -fno-delete-null-pointer-checks -ftrivial-auto-var-init=zero -fstack-protector-strong",
        "-g3 -fmacro-prefix-map=/a=b -ffile-prefix-map=/c=d -fforce-dwarf-frame -fno-dwarf-directory-asm",
        "-gline-tables-only",
        "-fms-extensions -std=gnu11 -pedantic -Wframe-larger-than=4096 -fmessage-length=0 -pipe -nostdlib -fno-pie",
    ];
    check_objects(SAMPLE, &format!("{CORTEX} -g"), &sets);
    let sets = ["-msave-restore -msmall-data-limit=8 -gz", "-gdwarf-aranges -mno-relax -gsplit-dwarf -mcmodel=medany"];
    check_objects(SAMPLE, "--target=riscv32-unknown-elf -g", &sets);
}

#[test]
fn the_flags_of_hosted_builds_give_clangs_object() {
    let sets = [
        "",
        "-g -gz -gdwarf64 -fcf-protection -fstack-clash-protection -D_FORTIFY_SOURCE=2 -fno-omit-frame-pointer",
        "-fPIC -fvisibility=hidden -fno-plt -fno-semantic-interposition -Wa,-mrelax-relocations=no -pthread",
        "-mcmodel=medium -mlarge-data-threshold=8 -fbinutils-version=2.30 -falign-loops=32 -falign-functions=32",
        "-mrelax-all -Wa,--crel,--allow-experimental-crel -fseparate-named-sections -fzero-call-used-regs=used",
        "-mno-red-zone -mcmodel=kernel -fno-pic -mno-mmx -mstackrealign -fpatchable-function-entry=2",
        "-g -gsce -Wa,--gsframe,--allow-experimental-sframe -ftrapv -frounding-math",
        "-x c++ -std=c++20 -fno-rtti -fvisibility-inlines-hidden -fno-threadsafe-statics -fchar8_t -ftemplate-depth=99",
    ];
    check_objects(SAMPLE, "--target=x86_64-linux-gnu", &sets);
    check_objects(
        r#"void f(void) { __asm__(".incbin \"blob\""); }"#,
        "",
        &["-Iinc", "--include-directory inc", "-iquote inc"],
    );
}

#[test]
fn a_flag_that_only_clang_can_honour_is_named_as_it_was_typed() {
    let folder = Folder::new();
    folder.write("board.cfg", "-fsanitize=kcfi");
    for (flags, named) in [
        ("-g -frwpi -Wall", "-frwpi"),
        ("-DA -mllvm -disable-lsr -g", "-mllvm -disable-lsr"),
        ("-mno-global-merge -g", "-mno-global-merge"),
        ("-fno-integrated-as", "-fno-integrated-as"),
        ("-g --config ./board.cfg", "-fsanitize=kcfi (from --config ./board.cfg)"),
    ] {
        let flags = Arguments::divide(CORTEX.split(' ').chain(flags.split(' ')));
        assert_eq!(driver(&folder.directory()).obstacle(&flags).unwrap().as_deref(), Some(named));
    }
}

#[test]
fn source_loads_under_flags_that_have_clang_run_several_jobs() {
    let folder = Folder::new();
    folder.write("sample.c", SAMPLE);
    for flag in ["-save-temps", "-fno-integrated-as", "-flto"] {
        let size = folder.observe(&["sample.c", "-s", "TextSizeOz", "--", flag])["TextSizeOz"].as_i64().unwrap();
        assert!(size > 0 && folder.names() == ["sample.c"], "{flag}");
    }
}

#[test]
fn what_the_driver_adds_by_itself_reaches_lowering() {
    let folder = Folder::new();
    folder.write("sample.c", SAMPLE);
    let run = |program: &str, words: &[&str]| {
        Ran::of(folder.command(program, words).env("CCC_OVERRIDE_OPTIONS", "#+-fno-pic"))
    };
    run(&llvm("clang"), &["-Oz", "-c", "sample.c"]).ok();
    let size = run(IRGYM, &["observe", "sample.c", "--json", "-s", "TextSizeOz"]).json();
    assert_eq!(size["TextSizeOz"], folder.llvm_size("sample.o").0);
    assert_ne!(size, folder.observe(&["sample.c", "-s", "TextSizeOz"]));
}

#[test]
fn an_edited_file_of_flags_is_seen_at_the_next_load() {
    let (engine, folder) = (Engine::new(settings()).unwrap(), Folder::new());
    folder.write("sample.c", SAMPLE);
    folder.irgym(&["opt", "sample.c", "-o", "sample.bc"]).ok();
    for (input, flag) in [("sample.c", "@flags"), ("sample.bc", "@flags"), ("sample.bc", "--config=./flags")] {
        let [before, after] = ["-Wall", "-Wall -fno-slp-vectorize -mcmodel=large"].map(|text| {
            folder.write("flags", text);
            integer(&mut Env::on(&engine, load(&folder, input, &[flag]).unwrap()).unwrap(), "TextSizeOz")
        });
        assert_ne!(before, after, "{input} with {flag}");
    }
}

#[test]
fn the_default_link_takes_flags_with_separate_values() {
    let folder = Folder::new();
    folder.write("a.c", "int main(void) { return N - 4; }");
    let flags = ["--", "-D", "N=4", "-U", "M", "-x", "c", "-MD"];
    assert_eq!(folder.observe(&[&["a.c", "-s", "IsRunnable", "--run", "$BIN"][..], &flags].concat())["IsRunnable"], 1);
    assert_eq!(folder.names(), ["a.c"]);
}

#[test]
fn each_spelling_of_wrap_is_found() {
    let folder = Folder::new();
    folder.write("for-driver", "-Wl,--wrap=f,@for-linker");
    folder.write("for-linker", "--wrap g");
    let words = "cc -Wl,--wrap=a,--wrap,b -Xlinker --wrap -Xlinker c -Wl,-wrap=d --wrap=e --wrapper=x @for-driver";
    assert_eq!(link::wrapped(words.split(' '), &folder.directory()).unwrap().concat(), "abcdefg");
}

#[test]
fn every_file_that_decides_a_compile_travels() {
    let folder = Folder::new();
    let source = "#include <config.h>\n#if __has_include(\"an option.h\")\n#endif\n";
    for (name, text) in [("a.c", source), ("inc/config.h", ""), ("an option.h", ""), ("pre.h", "")] {
        folder.write(name, text);
    }
    folder.llvm("clang", &["-x", "c-header", "pre.h", "-o", "pre.pch"]);
    let flags = ["--include-directory=inc", "-Xclang", "-include-pch", "-Xclang", "pre.pch"].map(String::from);
    let read = travel::files_read(driver(&folder.directory()), &Arguments::divide(&flags), "a.c".as_ref()).unwrap();
    let names: Vec<OsString> = read.iter().map(|path| path.file_name().unwrap().into()).collect();
    assert!(["config.h", "an option.h", "pre.pch"].iter().all(|name| names.contains(&name.into())), "{names:?}");
    assert_eq!(travel::paths_in(&flags), [(0, "--include-directory=".len()), (4, 0)]);

    let needs_more = |source: &str| travel::may_read_more(&Arguments::default(), "a.c".as_ref(), source.as_bytes());
    assert!(needs_more(source) && needs_more("#include NAME") && !needs_more("# include <stdio.h>"));
}
