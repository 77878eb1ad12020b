//! Kinds of commands and of links, on programs for this machine.

use super::*;
use crate::harness::assert_says;

/// Records a script in which `$CC` is the compiler, tunes it, and runs it again with the files merged.
#[track_caller]
fn merged(folder: &Folder, compiler: &str, script: &str, more: &str) -> Json {
    assert_quiet(folder.shell(&format!("CC='irgym cc {RECORD} {compiler}'; {script}")));
    let outcome = folder.tune_record(more);
    folder.insist_on_merging();
    assert_quiet(folder.shell(&format!("rm -f app *.a; CC='irgym cc {STRICT} {compiler}'; {script}")));
    outcome
}

#[test]
fn one_command_may_compile_assemble_and_link() {
    for compiler in ["gcc", ""] {
        let folder = native();
        folder.write("data.S", ".section .note.GNU-stack, \"\", %progbits\n.data\n.quad other\n");
        folder.write("other.c", "int other = 1;\n");
        merged(&folder, compiler, "$CC -Os -MMD -Werror main.c sum.c other.c data.S -o app -lm", "--run '$BIN'");
        assert_eq!(folder.shell("./app").ok(), "285\n");
        assert!(!folder.exports("app", "sum") && folder.exports("app", "other"));
        assert!(folder.names().contains(&"app.d".into()));
    }
}

#[test]
fn a_build_with_lto_is_tuned_and_its_other_links_keep_their_lto() {
    for (compiler, link) in [("gcc", ""), ("clang", "-fuse-ld=lld")] {
        let folder = native();
        let script = format!(
            "$CC -Os -flto -c main.c sum.c; ar rcs libsum.a sum.o
             $CC -Os -flto {link} main.o libsum.a -o app; $CC -Os -flto {link} main.o sum.o -o other"
        );
        let script = if compiler == "gcc" { script } else { script.replace("ar rcs", "llvm-ar rcs") };
        folder.shell(&format!("CC={compiler}; {script}; mv app stock; mv other other-stock; rm libsum.a")).ok();
        let outcome = merged(&folder, compiler, &script, "--image app");
        assert_eq!(outcome["image"]["typed"], "own -flto");
        assert_eq!(outcome["stock"]["own -flto"], folder.flash("stock"));
        assert!(is_tuned(&outcome, "sum.c"));
        assert_eq!(folder.shell("./app; ./other").ok(), "285\n285\n");
        assert_eq!(folder.flash("other"), folder.flash("other-stock"));
    }
}

#[test]
fn cxx_keeps_its_constructors_exceptions_and_inline_statics() {
    let folder = Folder::new();
    let shared = "#include <cstdio>\ninline int &count() { static int it; return it; }\n\
        struct Step { Step(int number) { std::printf(\"%d%d \", number, count()++); } };\n";
    folder.write("step.h", shared);
    folder.write("a.cpp", "#include \"step.h\"\nstatic Step step(1);\n");
    folder.write("fail.cpp", "#include \"step.h\"\nvoid fail(int it) { count() += 2; throw it; }\n");
    folder.write("b.cpp", "#include \"step.h\"\nstatic Step step(2);\n");
    folder.write("kept.cpp", "#include \"step.h\"\nstatic Step step(3);\n");
    let main = "#include \"step.h\"\nvoid fail(int);\n\
        int main() { try { fail(7); } catch (int it) { std::printf(\"%d%d\", it, count()); } }\n";
    folder.write("main.cpp", main);
    let script = "$CC -Os -c a.cpp fail.cpp b.cpp kept.cpp main.cpp; ar rcs libsteps.a b.o kept.o
        $CC a.o fail.o -Wl,--whole-archive -L. -lsteps -Wl,--no-whole-archive main.o -o app";
    let outcome = merged(&folder, "g++", script, "--keep 'kept.*'");
    assert!(["fail.cpp", "main.cpp"].iter().all(|source| is_tuned(&outcome, source)), "{outcome:#}");
    assert_eq!(folder.shell("./app").ok(), "10 21 32 75");
}

#[test]
fn what_the_links_options_name_stays_visible() {
    let folder = native();
    folder.write("more.c", "int wanted = 1, aliased = 2, listed = 3, unnamed = 4;\n");
    folder.write("flags", "-u listed\n");
    let link = "$CC -Os -c main.c sum.c more.c; $CC main.o sum.o more.o -o app";
    merged(&folder, "gcc", &format!("{link} -uwanted -Wl,--defsym=alias=aliased+0,@flags"), "");
    assert!(["wanted", "alias", "listed"].iter().all(|name| folder.exports("app", name)));
    assert!(!folder.exports("app", "unnamed"));
    merged(&folder, "gcc", &format!("{link} -rdynamic"), "");
    assert!(folder.exports("app", "unnamed"));
}

#[test]
fn a_member_that_only_clangs_code_draws_in_gets_the_programs_own_hook() {
    let folder = Folder::new();
    let main = "void leave(int);\nint seen;\nvoid hook(void) { seen = 1; }\nstruct { char it[200]; } from, to;\n\
        void *memcpy(void *, const void *, unsigned long);\n\
        void _start(void) {\n#ifdef __clang__\n  memcpy(&to, &from, *(volatile int *)&seen);\n#else\n  hook();\n#endif\n\
        __asm__ volatile(\"syscall\" :: \"a\"(60), \"D\"(seen + 4)); }\n";
    folder.write("main.c", main);
    let copy = "__attribute__((weak)) void hook(void) {}\nvoid *memcpy(void *to) { hook(); return to; }\n";
    folder.write("copy.c", copy);
    folder.shell("gcc -Os -w -fno-builtin -c copy.c; ar rcs vendor.lib copy.o").ok();
    let script = "$CC -Os -ffreestanding -c main.c; $CC -static -nostdlib main.o vendor.lib -o app";
    assert!(is_tuned(&merged(&folder, "gcc", script, ""), "main.c"));
    assert_eq!(folder.shell("./app").status, Some(5));
}

#[test]
fn an_object_that_a_tool_has_rewritten_is_linked_as_it_is() {
    let folder = native();
    folder.shell("sed -i s/sum/total/ sum.c").ok();
    let script = "$CC -Os -c main.c sum.c; objcopy --redefine-sym total=sum sum.o; $CC main.o sum.o -o app";
    assert!(!is_tuned(&merged(&folder, "gcc", script, ""), "sum.c"));
    assert_eq!(folder.shell("./app").ok(), "285\n");
}

#[test]
fn objects_from_before_the_recipe_are_linked_as_they_are_with_a_warning() {
    let folder = native();
    merged(&folder, "gcc", "$CC -Os -c main.c sum.c; $CC main.o sum.o -o app", "");
    let ran = folder.shell(&format!("gcc -Os -c main.c sum.c; irgym cc {LENIENT} gcc main.o sum.o -o app; ./app"));
    assert_eq!(ran.ok(), "285\n");
    assert_says(&ran.stderr, &["main.c, sum.c", "make clean"]);

    let ran = folder.shell(&format!(
        "gcc -flto -c sum.c; irgym cc {LENIENT} gcc -Os -c main.c; irgym cc {LENIENT} gcc main.o sum.o -o app; ./app"
    ));
    assert_eq!(ran.ok(), "285\n");
    assert_says(&ran.stderr, &["built as without irgym", "sum.o cannot be read"]);
}

#[test]
fn a_librarys_constructors_keep_the_order_in_which_its_members_were_loaded() {
    let folder = Folder::new();
    let says = |name| {
        format!("int puts(const char *);\n__attribute__((constructor)) static void it(void) {{ puts(\"{name}\"); }}\n")
    };
    folder.write("inner.c", says("inner") + "int inner(void) { return 0; }\n");
    folder.write("outer.c", says("outer") + "int inner(void);\nint outer(void) { return inner(); }\n");
    folder.write("main.c", "int outer(void);\nint main(void) { return outer(); }\n");
    folder.shell("gcc -Os -c inner.c outer.c; ar rcs vendor.lib inner.o outer.o").ok();
    assert!(is_tuned(&merged(&folder, "gcc", "$CC -Os main.c vendor.lib -o app", ""), "main.c"));
    assert_eq!(folder.shell("./app").ok(), "outer\ninner\n");
}

#[test]
fn a_build_whose_lto_may_skip_a_wrapper_stays_as_it_is() {
    let folder = native();
    folder.write("wrapper.c", "int __real_sum(int);\nint __wrap_sum(int n) { return __real_sum(n) + 1000; }\n");
    let build = |launcher: &str| {
        let gcc = format!("{launcher} gcc -Os -flto");
        folder.shell(&format!(
            "{gcc} -c main.c sum.c wrapper.c; {gcc} -Wl,--wrap=sum main.o sum.o wrapper.o -o app; ./app"
        ))
    };
    let expected = build("").ok();
    build(&format!("irgym cc {RECORD}")).ok();
    let tuned = folder.shell("irgym tune recorded -o tuned --json --evaluations 1");
    assert_says(&tuned.stderr, &["--wrap=sum", "-fno-lto"]);
    assert_eq!(tuned.json()["stock"].as_object().unwrap().keys().collect::<Vec<_>>(), ["own -flto"]);
    assert_eq!(build(&format!("irgym cc {STRICT}")).ok(), expected);
}

#[test]
fn the_lto_that_a_build_lacks_does_not_inline_an_overridden_default() {
    let folder = Folder::new();
    folder.write("main.c", "__attribute__((weak)) int hook(void) { return 0; }\nint main(void) { return hook(); }\n");
    folder.write("board.c", "int hook(void) { return 23; }\n");
    let script = "$CC -O2 -c main.c board.c; $CC -O2 main.o board.o -o app";
    assert_quiet(folder.shell(&format!("CC='irgym cc {RECORD} gcc'; {script}")));
    assert!(folder.tune_record("--keep board.c")["stock"]["own -flto"].is_number());
    folder.edit_recipe(|recipe| {
        recipe["image"]["baseline"] = "own -flto".into();
        recipe["files"][0]["best"] = recipe["files"][0]["baseline"].clone();
    });
    assert_quiet(folder.shell(&format!("CC='irgym cc {STRICT} gcc'; {script}")));
    assert_eq!(folder.shell("./app").status, Some(23));
}

#[test]
fn an_image_that_begins_with_its_entry_goes_on_doing_so() {
    let folder = native();
    // Clang writes the functions in the source's order, and GCC writes a caller after what it calls.
    let main = "volatile int io;\nvoid reset(void);\n\
        void again(void) { reset(); io = 1; }\n__attribute__((noinline)) void reset(void) { io = 2; }\n";
    folder.write("main.c", main);
    folder.write("link.ld", "ENTRY(reset) EXTERN(again) SECTIONS { .text 0 : { *(.text*) } .bss : { *(.bss*) } }");
    let command = format!("{GCC} -mcpu=cortex-m3 -Os -ffunction-sections -nostdlib -T link.ld main.c -o app");
    let first = || folder.llvm("llvm-nm", &["-nj", "app"]).lines().next().unwrap().to_owned();
    folder.shell(&format!("irgym cc {RECORD} {command}")).ok();
    assert_eq!(first(), "reset");
    let outcome = folder.tune_record("");
    assert_says(outcome["image"]["obstacle"].as_str().unwrap(), &["does not begin with reset"]);
    folder.shell(&format!("irgym cc {STRICT} {command}")).ok();
    assert_eq!(first(), "reset");
}

#[test]
fn a_build_in_shared_memory_is_recorded() {
    let (folder, memory) = (native(), tempfile::tempdir_in("/dev/shm").unwrap());
    let objects = memory.path().display();
    let script = format!("for it in main sum; do $CC -Os -c $it.c -o {objects}/$it.o; done; $CC {objects}/*.o -o app");
    assert!(is_tuned(&merged(&folder, "gcc", &script, ""), "sum.c"));
}

#[test]
fn the_lto_that_a_build_lacks_does_not_fold_handlers() {
    let folder = Folder::new();
    let body = "{ for (int at = 0; at < 9; at++) io[at] = io[at + 1] * io[20] + 77; }";
    for name in ["first", "second"] {
        let handler = format!("extern volatile int io[];\n__attribute__((interrupt)) void {name}(void) {body}\n");
        folder.write(&format!("{name}.c"), handler);
    }
    let main = "void first(void), second(void);\nvolatile int io[30];\n\
        void _start(void) { for (;;) io[0] = (int)first, io[1] = (int)second; }\n";
    folder.write("main.c", main);
    let command = "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -Os -nostdlib main.c first.c second.c -o app";
    let calls_a_handler = || {
        let code = folder.llvm("llvm-objdump", &["-d", "app"]);
        code.lines().any(|line| line.contains("jal") && (line.ends_with("<first>") || line.ends_with("<second>")))
    };
    folder.shell(&format!("irgym cc {RECORD} {command}")).ok();
    folder.tune_record("");
    folder.edit_recipe(|recipe| {
        recipe["image"]["baseline"] = "own -flto".into();
        recipe["files"][0]["best"] = recipe["files"][0]["baseline"].clone();
    });
    folder.shell(&format!("irgym cc {STRICT} {command}")).ok();
    assert!(!calls_a_handler());
}
