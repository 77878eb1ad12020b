//! `irgym cc` with a compiler of the build's own, under real build systems.

use std::time::{Duration, SystemTime};

use serde_json::{Value as Json, json};

use crate::gcc::{M0, run, script, words};
use crate::harness::*;

const CLANG_M3: &str = "--target=thumbv7m-none-eabi -mcpu=cortex-m3 -ffunction-sections";
const GCC_M3: &str = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -O2 -ffunction-sections";
const MAIN: &str = "int scan(const char *, int *, int); int ext(int n) { return n % 7; } void say(const char *s) {}\n\
    int main(void) { int out[64] = {0}; return scan(\"abek\", out, 4); }";

fn project() -> Folder {
    let folder = Folder::new();
    for name in ["scan.c", "peer.c"] {
        folder.write(name, std::fs::read(case(&format!("gcc/{name}"))).unwrap());
    }
    folder.write("main.c", MAIN);
    folder
}

fn list(folder: &Folder, entries: &[(&str, &str)]) {
    let entry = |(command, file): &(&str, &str)| json!({ "file": file, "command": format!("{command} -c {file}") });
    folder.write("compile_commands.json", Json::from_iter(entries.iter().map(entry)).to_string());
}

fn tune(folder: &Folder, line: &str) -> Ran {
    folder.irgym(&words(&format!("tune -o out -j1 --evaluations 3 --no-prune --json {line}")))
}

fn cc(folder: &Folder, line: &str) -> Ran {
    folder.irgym(&words(&format!("cc --recipe out/recipe.json {line}")))
}

#[track_caller]
pub fn quietly(ran: Ran) {
    assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
}

fn flash(folder: &Folder, object: &str) -> i64 {
    let (text, data) = folder.llvm_size(object);
    text + data
}

/// A project whose `scan.c` was tuned from a database, with GCC's own object in `gcc.o`.
fn tuned(command: &str) -> Folder {
    let folder = project();
    list(&folder, &[(command, "scan.c")]);
    let outcome = tune(&folder, "compile_commands.json").json();
    run(&folder, &format!("{command} -c scan.c -o gcc.o")).ok();
    assert_eq!(outcome["baseline"].as_f64(), Some(flash(&folder, "gcc.o") as f64));
    assert!(flash(&folder, "out/scan.o") < flash(&folder, "gcc.o"));
    folder
}

fn touch(folder: &Folder, name: &str) {
    let file = std::fs::File::options().write(true).open(folder.path(name)).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
}

#[test]
fn a_variable_keeps_the_section_that_a_script_may_name() {
    for gcc in [GCC_M3, "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -msmall-data-limit=0 -O2"] {
        let (folder, command) = (project(), format!("{gcc} -fdata-sections"));
        let counters = "static int in, out; int lost;\nint count(int n) { in += n; out += in; return lost += out; }\n";
        folder.write("scan.c", [&folder.read("scan.c"), counters.as_bytes()].concat());
        list(&folder, &[(&command, "scan.c")]);
        tune(&folder, "compile_commands.json").ok();
        quietly(cc(&folder, &format!("--strict {command} -c scan.c")));
        assert_says(&folder.llvm("llvm-readelf", &["-p", ".comment", "scan.o"]), &["clang"]);
        assert_says(&folder.llvm("llvm-readelf", &["-S", "scan.o"]), &[".bss.in ", ".bss.out ", ".bss.lost "]);
    }
}

#[test]
fn a_gcc_build_gets_the_bytes_that_were_tuned_and_links_them() {
    let folder = tuned(GCC_M3);
    quietly(cc(&folder, &format!("--strict {GCC_M3} -Wall -Werror -fstack-usage -c scan.c main.c")));
    assert_eq!(flash(&folder, "scan.o"), flash(&folder, "out/scan.o"));
    let frames = String::from_utf8(folder.read("scan.su")).unwrap();
    assert!(frames.starts_with("scan.c:4:scan\t"), "it is GCC's, which has a column: {frames}");
    run(&folder, &format!("{GCC_M3} -c main.c -o plain.o")).ok();
    assert!(folder.read("main.o") == folder.read("plain.o"));

    let summary = folder.irgym(&words("tune compile_commands.json -o out --evaluations 1 --no-prune")).ok();
    assert_says(&summary, &[" GCC ", " arm-none-eabi-gcc'"]);

    let link = "-nostartfiles -e main -Wl,--fatal-warnings";
    quietly(cc(&folder, &format!("{GCC_M3} {link} scan.o main.o -o apart")));
    quietly(cc(&folder, &format!("{GCC_M3} {link} scan.c main.c -o at-once")));
    assert_eq!(flash(&folder, "at-once"), flash(&folder, "apart"));
    assert!(!folder.llvm("llvm-readelf", &["-S", "apart"]).contains("exidx"));
}

#[test]
fn gccs_object_stands_where_ours_is_larger_or_needs_more() {
    let folder = project();
    folder.write("less.c", "int less(int a, int b) { return a < b; }");
    let command = GCC_M3.replace("-O2", "-Os");
    list(&folder, &[(&command, "less.c")]);
    let ran = tune(&folder, "compile_commands.json");
    assert_eq!(ran.json()["best"], ran.json()["baseline"]);
    run(&folder, &format!("{command} -c less.c -o gcc.o")).ok();
    quietly(cc(&folder, &format!("--strict {command} -c less.c")));
    assert!(folder.read("less.o") == folder.read("gcc.o") && folder.read("out/less.o") == folder.read("gcc.o"));

    // These recipes were never measured against GCC.
    let mut recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
    recipe["files"][0]["baseline"] = 1000.into();
    folder.write("out/recipe.json", recipe.to_string());
    assert_says(&cc(&folder, &format!("{command} -c less.c")).stderr, &["less.c does not apply", "no smaller"]);
    assert!(folder.read("less.o") == folder.read("gcc.o"));

    folder.write("fill.c", "struct big { int n[9]; }; void copy(struct big *to, struct big *from) { *to = *from; }");
    list(&folder, &[(&format!("{M0} -O2"), "fill.c")]);
    tune(&folder, "compile_commands.json").fails(1, &["fill.c stays as GCC compiles it", "need memcpy"]);
}

#[test]
fn a_file_that_clang_cannot_match_stays_gccs_and_strict_fails() {
    let folder = tuned(GCC_M3);
    let source = String::from_utf8(folder.read("scan.c")).unwrap();
    folder.write("scan.c", format!("{source}\nint twice(int x) {{ int g(void) {{ return x; }} return g() + g(); }}"));
    let ran = cc(&folder, &format!("{GCC_M3} -c scan.c"));
    assert_says(&ran.stderr, &["scan.c does not apply, so arm-none-eabi-gcc compiles it", "function definition"]);
    run(&folder, &format!("{GCC_M3} -c scan.c -o gcc.o")).ok();
    assert!(ran.status == Some(0) && folder.read("scan.o") == folder.read("gcc.o"));
    list(&folder, &[(GCC_M3, "scan.c"), (GCC_M3, "peer.c")]);
    assert_says(&tune(&folder, "compile_commands.json").stderr, &["scan.c stays as GCC compiles it"]);

    for (edit, flags, why) in
        [("int more;", "", "stale"), ("", "-mpoke-function-name", "-mpoke"), ("", "-flto", "-flto")]
    {
        folder.write("scan.c", format!("{source}{edit}"));
        cc(&folder, &format!("--strict {GCC_M3} {flags} -c scan.c -o strict.o")).fails(1, &["--strict", why]);
        assert!(!folder.names().contains(&"strict.o".into()));
    }
    folder.write("scan.c", "int broken(");
    let ran = cc(&folder, &format!("{GCC_M3} -c scan.c"));
    assert_eq!((ran.status, ran.stderr), (Some(1), run(&folder, &format!("{GCC_M3} -c scan.c")).stderr));
}

#[test]
fn clang_may_be_named_as_a_launcher_names_it() {
    let folder = project();
    tune(&folder, &format!("scan.c -- {CLANG_M3}")).ok();
    script(&folder, "other-clang", &format!("exec {} \"$@\"", llvm("clang")));
    for compiler in [llvm("clang"), format!("ccache {}", llvm("clang")), "./other-clang".into()] {
        let line = format!("cc --strict --recipe out/recipe.json {compiler} {CLANG_M3} -Oz -Werror -c scan.c");
        quietly(Ran::of(folder.command(IRGYM, &words(&line)).env("CCACHE_DIR", folder.path("cache"))));
        assert_eq!(flash(&folder, "scan.o"), flash(&folder, "out/scan.o"), "{compiler}");
    }
    folder.write("scan.c", "int edited;");
    cc(&folder, &format!("--strict {CLANG_M3} -c scan.c")).fails(1, &["--strict", "stale"]);
    assert!(!folder.names().contains(&"scan.o".into()));
}

#[test]
fn probes_get_the_compilers_own_answers() {
    let folder = tuned(GCC_M3);
    for probe in ["--version", "-v", "-dumpmachine", "--help", "-E scan.c", "-print-libgcc-file-name", "-c missing.c"] {
        let line = format!("arm-none-eabi-gcc {probe}");
        let (ours, theirs) = (cc(&folder, &format!("--strict {line}")), run(&folder, &line));
        assert_eq!((ours.status, ours.stdout, ours.stderr), (theirs.status, theirs.stdout, theirs.stderr));
    }
    assert_says(&cc(&folder, "--version").ok(), &["clang version 22"]);
    cc(&folder, "arm-none-eabi-gcc-99 -c scan.c").fails(1, &["arm-none-eabi-gcc-99"]);
    folder.irgym(&["cc", "gcc", "-v"]).fails(2, &["--record", "--recipe"]);
}

#[test]
fn a_new_recipe_makes_make_rebuild() {
    let folder = project();
    tune(&folder, "scan.c").ok();
    std::fs::rename(folder.path("out"), folder.path("a #1 $x")).unwrap();
    let recipe = folder.path("a #1 $x/recipe.json");
    let kinds = [
        "-MD",
        "-MMD -MP",
        "-MMD -MF a.d -MT a.o",
        "-Wp,-MD,a.d",
        "-Wp,-MMD,a.d -MP",
        "-MM -MF a.d -MT a.o",
        "-MM -MT a.o",
    ];
    for (compiler, flags) in ["gcc", &llvm("clang")].into_iter().flat_map(|it| kinds.map(|flags| (it, flags))) {
        // The recipe does not know this file, but the next one may.
        let source = folder.write("a.c", "int a;");
        let output = if flags.starts_with("-MM ") { "" } else { "-c -o a.o" };
        let ran = folder
            .irgym(&[&["cc", "--recipe", &recipe, compiler, &source], &words(flags)[..], &words(output)].concat());
        if !ran.ok().is_empty() {
            folder.write("a.d", ran.stdout);
        }
        folder.write("Makefile", "a.o:\n\t:\ninclude a.d\n");
        let is_current = |more: &[&str]| Ran::of(&mut folder.command("make", &[&["-q"], more].concat())).status;
        folder.write("a.o", "");
        assert_eq!([is_current(&[]), is_current(&["-W", &recipe])], [Some(0), Some(1)], "{compiler} {flags}");
        let rules = String::from_utf8(folder.read("a.d")).unwrap();
        assert_eq!(rules.ends_with("recipe.json:\n"), flags.contains("-MP"), "{rules}");
        std::fs::remove_file(folder.path("a.d")).unwrap();
    }
}

#[test]
fn cmake_and_meson_build_through_a_recipe_and_notice_a_new_one() {
    let folder = tuned("gcc -O2 -fPIE");
    folder
        .write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_executable(p main.c scan.c)");
    folder.write("meson.build", "project('p', 'c')\nexecutable('p', 'main.c', 'scan.c')");
    run(&folder, "gcc main.c scan.c -o plain").ok();
    let recipe = folder.path("out/recipe.json");
    let launcher = format!("-DCMAKE_C_COMPILER_LAUNCHER={IRGYM};cc;--strict;--recipe;{recipe}");
    Ran::of(folder.command("cmake", &["-GNinja", "-Bcmake", "-DCMAKE_C_FLAGS=-O2", &launcher]).env("CC", "gcc")).ok();
    let mut meson = folder.command("meson", &["setup", "meson", "--buildtype=plain", "-Dc_args=-O2"]);
    Ran::of(meson.env("CC", format!("{IRGYM} cc --strict --recipe '{recipe}' gcc"))).ok();
    for (build, object) in [("cmake", "CMakeFiles/p.dir/scan.c.o"), ("meson", "p.p/scan.c.o")] {
        run(&folder, &format!("ninja -C {build}")).ok();
        assert_eq!(flash(&folder, &format!("{build}/{object}")), flash(&folder, "out/scan.o"), "{build}");
        let status = |program: &str| Ran::of(&mut folder.command(&folder.path(program), &[])).status;
        assert_eq!(status(&format!("{build}/p")), status("plain"));
        assert_says(&run(&folder, &format!("ninja -n -C {build}")).ok(), &["no work to do"]);
    }
    touch(&folder, "out/recipe.json");
    for build in ["cmake", "meson"] {
        assert_says(&run(&folder, &format!("ninja -n -C {build}")).ok(), &["scan.c.o"]);
    }
}

#[test]
fn a_ccache_before_irgym_serves_no_object_of_an_older_recipe() {
    let folder = tuned(GCC_M3);
    let build = || {
        let line = format!("{IRGYM} cc --recipe=out/recipe.json {GCC_M3} -c scan.c -o scan.o");
        quietly(Ran::of(folder.command("ccache", &words(&line)).env("CCACHE_DIR", folder.path("cache"))));
        flash(&folder, "scan.o")
    };
    assert_eq!(build(), flash(&folder, "out/scan.o"));
    let mut recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
    recipe["files"] = json!([]);
    folder.write("out/recipe.json", recipe.to_string());
    assert_eq!(build(), flash(&folder, "gcc.o"));
}

#[test]
fn a_source_that_is_built_twice_has_an_entry_for_each_way() {
    for compiler in ["clang -O2", GCC_M3] {
        let (folder, server) = (project(), format!("{compiler} -DSERVER"));
        list(&folder, &[(compiler, "peer.c"), (&server, "peer.c"), (&server, "peer.c")]);
        assert_says(&tune(&folder, "compile_commands.json").stderr, &["peer.c is listed more than once"]);
        tune(&folder, "compile_commands.json").ok();
        for (command, object) in [(compiler, "out/peer.o"), (&server, "out/peer-2.o")] {
            quietly(cc(&folder, &format!("--strict {} -c peer.c", command.trim_start_matches("clang"))));
            assert_eq!(flash(&folder, "peer.o"), flash(&folder, object));
        }
        let recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
        let paths = recipe["files"].as_array().unwrap().iter().map(|file| file["sources"][0]["path"].clone());
        assert_eq!(Json::from_iter(paths), json!(["peer.c", "peer.c"]));
    }
}

#[test]
fn no_gain_is_promised_under_lto() {
    let folder = project();
    tune(&folder, "scan.c -- -flto").fails(1, &["scan.c is not tuned", "-flto", "--record"]);
    list(&folder, &[("gcc -Os -flto=auto", "scan.c"), ("gcc -Os", "peer.c")]);
    let ran = tune(&folder, "compile_commands.json");
    assert_says(&ran.stderr, &["scan.c is not tuned"]);
    assert_eq!(ran.json()["files"].as_array().unwrap().len(), 1);
}
