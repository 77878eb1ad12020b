//! `irgym cc --preset size`.

use crate::gcc::{run, words};
use crate::gcc_builds::quietly;
use crate::harness::{Folder, IRGYM, Ran, THUMB, assert_says, case, corpus};
use crate::tune::{flash, project};
use crate::tune_cc::output_of;
use crate::tune_targets::MACHINES;

const GCC: &str = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -ffunction-sections";

fn preset(folder: &Folder, arguments: &[&[&str]]) -> Ran {
    folder.irgym(&[&["cc", "--preset", "size"], &arguments.concat()[..]].concat())
}

#[test]
fn on_each_target_the_objects_are_smaller_than_clangs_and_do_the_same() {
    let large = format!("{}/inftrees.c", corpus("zlib"));
    for machine in &MACHINES {
        let folder = project();
        let command = [machine.flags, &["-Oz", "-c", "ledger.c", "main.c", &large]].concat();
        let results = |folder: &Folder| {
            let sizes = ["ledger.o", "main.o", "inftrees.o"].map(|object| flash(folder, object));
            (sizes, machine.run(folder, &["ledger.o", "main.o"], 20))
        };
        folder.llvm("clang", &command);
        let (before, expected) = results(&folder);
        quietly(preset(&folder, &[&["--strict"], &command]));
        let (after, got) = results(&folder);
        assert_eq!((expected.0, &got), (Some(0), &expected), "{}", machine.name);
        assert!(after[0] <= before[0] && after[1] <= before[1] && after[2] < before[2], "{before:?} to {after:?}");
    }
}

#[test]
fn make_builds_and_links_with_it_and_gets_clangs_diagnostics() {
    let folder = project();
    folder.write("Makefile", "CFLAGS = -O2 -MMD\nprogram: main.o ledger.o\n\t$(CC) $^ -o $@\n");
    quietly(Ran::of(&mut folder.command("make", &["-s", &format!("CC={IRGYM} cc --preset size")])));
    quietly(preset(&folder, &[&["main.c", "ledger.c", "-o", "at-once"]]));
    folder.llvm("clang", &["-O2", "main.c", "ledger.c", "-o", "plain"]);
    assert_eq!(
        ["program", "at-once"].map(|name| output_of(&folder, name)),
        [(); 2].map(|()| output_of(&folder, "plain"))
    );
    assert_eq!(folder.read("ledger.d"), b"ledger.o: ledger.c ledger.h\n");

    folder.write("broken.c", "int broken(");
    preset(&folder, &[&["-c", "broken.c"]]).fails(1, &["broken.c:1:12: error"]);
    assert!(!folder.names().contains(&"broken.o".into()) && !folder.has_temporaries());
    folder.irgym(&["cc", "--preset", "speed", "-c", "main.c"]).fails(2, &["speed", "size"]);
}

#[test]
fn where_it_cannot_apply_clangs_object_stands_and_strict_fails() {
    let folder = project();
    for (flag, why) in [("-fsanitize=undefined", "-fsanitize"), ("-flto", "-flto")] {
        let command = [flag, "-Oz", "-c", "ledger.c", "-o"];
        assert_says(&preset(&folder, &[&command, &["ours.o"]]).stderr, &["preset", why]);
        folder.llvm("clang", &[&command[..], &["clang.o"]].concat());
        assert!(folder.read("ours.o") == folder.read("clang.o"), "{flag}");
        preset(&folder, &[&["--strict"], &command, &["strict.o"]]).fails(1, &["--strict", why]);
        assert!(!folder.names().contains(&"strict.o".into()));
    }

    // No choice handles these, and that is no news.
    folder.write("special.c", "int n; __attribute__((interrupt)) void tick(void) { n++; } const int table[] = {1};");
    quietly(preset(&folder, &[&["--strict", "-c", "special.c"], THUMB]));
    folder.llvm("clang", &[THUMB, &["-Oz", "-c", "special.c", "-o", "clang.o"]].concat());
    assert!(folder.read("special.o") == folder.read("clang.o"));
}

#[test]
fn in_a_gcc_build_the_smaller_object_stands() {
    let folder = Folder::new();
    folder.write("scan.c", std::fs::read(case("gcc/scan.c")).unwrap());
    folder.write("less.c", "int less(int a, int b) { return a < b; }");
    for (name, level) in [("scan", "-O2"), ("less", "-Os")] {
        run(&folder, &format!("{GCC} {level} -c {name}.c -o {name}-gcc.o")).ok();
        quietly(preset(&folder, &[&words(&format!("--strict {GCC} {level} -c {name}.c"))]));
    }
    assert!(flash(&folder, "scan.o") < flash(&folder, "scan-gcc.o"));
    assert!(folder.read("less.o") == folder.read("less-gcc.o"));
}

#[test]
fn in_a_gcc_build_clangs_own_object_stands_where_it_is_the_smallest() {
    let folder = Folder::new();
    folder.write("sum.c", "int sum(int a, int b) { return a + b; }");
    run(&folder, &format!("{GCC} -O0 -c sum.c -o gcc.o")).ok();
    quietly(preset(&folder, &[&words(&format!("--strict {GCC} -O0 -c sum.c"))]));
    assert!(flash(&folder, "sum.o") < flash(&folder, "gcc.o"));
}
