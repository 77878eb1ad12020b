//! What validation, `Runtime` and `tune --run` make of symbols that are lost, and of runs that show nothing.

use irgym::{Commands, Env, ErrorKind, ProgramSpec, Result, Validation};

use crate::harness::{Folder, Ran, assert_says, settings};

const THROWS: &str = r#"extern "C" int puts(const char *);
__attribute__((noinline)) void check(int n) { if (n < 5) throw n; }
int main(int n, char **) { try { check(n); } catch (int) { puts("caught"); puts("and handled"); } }"#;
const BREAKS_THROWS: &str = "function(lower-invoke)";
const LIBRARY: &str = "int total; int twice(int x) { return 2 * x; } int spare(void) { return total; }";
const ARM_LINK: &str = "$CC --target=armv7-linux-gnueabihf -fuse-ld=lld -nostdlib -Wl,-e,main $OBJ -o $OUT";

/// Validates `file` after some passes. An empty command is none.
fn validate(folder: &Folder, file: &str, flags: &[&str], [build, run]: [&str; 2], passes: &str) -> Result<Validation> {
    let given = |command: &str| (!command.is_empty()).then(|| command.to_owned());
    let mut spec = ProgramSpec::new([file]);
    spec.commands = Commands { build: given(build), run: given(run) };
    (spec.directory, spec.flags) = (Some(folder.directory()), flags.iter().map(|&flag| flag.into()).collect());
    let mut env = Env::new(spec.load()?, settings())?;
    env.step(passes)?;
    env.validate()
}

fn folder_with(file: &str, source: &str) -> Folder {
    let folder = Folder::new();
    folder.write(file, source);
    folder
}

fn tune(folder: &Folder, build: &str, run: &str) -> Ran {
    let search = ["tune", "a.cpp", "-o", "out", "--fresh", "-j1", "--evaluations", "1", "--no-prune", "--json"];
    folder.irgym(&[&search[..], &["--try", BREAKS_THROWS, "--build", build, "--run", run, "--", "-fno-pic"]].concat())
}

#[test]
fn a_library_that_lost_an_export_fails_with_or_without_commands() {
    let folder = folder_with("a.c", LIBRARY);
    folder.write("driver.c", "int twice(int); int main(void) { return twice(0); }");
    for commands in [["", ""], ["$CC -r $OBJ", ""], ["$CC $OBJ driver.c", "$BIN"]] {
        let sound = validate(&folder, "a.c", &[], commands, "default<Oz>").unwrap();
        assert_eq!((sound.is_ok(), sound.ran_ok()), (true, !commands[1].is_empty()), "{sound}");
        assert_eq!(sound.to_string().contains("NOT RUN"), !sound.ran);
        let hidden = validate(&folder, "a.c", &[], commands, "internalize<preserve-gv=twice>").unwrap();
        assert_says(&hidden.problems.concat(), &["no longer exports spare, total,"]);
    }
}

#[test]
fn an_export_that_has_changed_fails() {
    let folder = folder_with("a.c", "char name[3] = \"ab\";");
    let padded = validate(&folder, "a.c", &[], ["cp $OBJ $OUT", ""], "asan").unwrap();
    assert_eq!(padded.problems, ["the export name is a variable of 32 bytes, and was a variable of 3 bytes"]);
}

#[test]
fn what_may_be_dropped_is_no_loss() {
    let source = "#include <string>\ninline int one() { return 1; }\ntemplate <class T> T same(T x) { return x; }\n\
        template int same(int);\nint a(const std::string &s) { return one() + same(s.size()); }\n\
        int b(const std::string &s) { return one() + same(s.size()); }\n\
        static int own() { return 2; }\nextern \"C\" int other() __attribute__((alias(\"_ZL3ownv\")));";
    let found = validate(&folder_with("a.cpp", source), "a.cpp", &["-O2"], ["", ""], "default<O3>,mergefunc,strip");
    assert_eq!(found.unwrap(), Validation::default());
}

#[test]
fn a_whole_program_may_hide_its_symbols_once_it_has_run() {
    let folder = folder_with("a.cpp", THROWS);
    let check = |run, passes| validate(&folder, "a.cpp", &[], ["", run], passes).unwrap();
    assert!(check("$BIN", "internalize<preserve-gv=main>,default<Oz>").ran_ok());
    assert_says(&check("", "internalize<preserve-gv=main>").problems[0], &["no longer exports _Z5checki"]);
    let unlinked = check("$BIN", "internalize,globaldce");
    assert!(!unlinked.ran && unlinked.problems[0].contains("main"), "{unlinked}");
}

#[test]
fn a_need_that_no_link_meets_fails() {
    let folder = folder_with("a.c", "int printf(const char *, ...); int main(void) { printf(\"a\\n\"); }");
    for commands in [["", ""], ["$CC $OBJ", ""]] {
        assert_says(&validate(&folder, "a.c", &[], commands, "tsan-module").unwrap().problems[0], &["__tsan_init"]);
        assert!(validate(&folder, "a.c", &[], commands, "instcombine").unwrap().is_ok(), "puts is no such need");
    }
    assert_eq!(validate(&folder, "a.c", &[], ["false", ""], "sroa").unwrap_err().kind, ErrorKind::Command);
}

#[test]
fn a_run_that_does_not_start_the_program_is_an_error_everywhere() {
    let folder = folder_with("a.cpp", THROWS);
    folder.llvm("clang++", &["a.cpp", "-o", "old"]);
    let (build, unrelated) = ("$CXX -no-pie $OBJ -o $OUT", "does the same without the program");
    for (run, says) in [
        ("no-such-emulator $BIN", "could not start"),
        ("timeout 10 no-such-emulator $BIN", "never started"),
        ("sh -c 'echo starting; no-such-emulator $BIN 2>&1'", "never started"),
        ("sh -c 'no-such-emulator $BIN | sort'", unrelated),
        ("./old", unrelated),
        ("sh -c './old; echo $$'", unrelated),
        ("true $BIN", unrelated),
    ] {
        let error = validate(&folder, "a.cpp", &["-fno-pic"], [build, run], BREAKS_THROWS).unwrap_err();
        assert_says(&error.message, &[says, run]);
        let status = if says == unrelated { 2 } else { 1 };
        tune(&folder, build, run).fails(status, &[says]);
        for space in ["IsRunnable", "Runtime"] {
            folder.irgym(&["observe", "a.cpp", "-s", space, "--run", run]).fails(status, &[says]);
        }
    }
}

#[test]
fn a_program_that_this_machine_cannot_load_is_not_validated() {
    let folder = folder_with("a.c", "int main(void) { return 0; }");
    let arm = ["--target=armv7-linux-gnueabihf"];
    let foreign_without_loader = format!("{ARM_LINK} -pie -Wl,--dynamic-linker=/no/loader");
    for (flags, build, runs) in [
        (&arm[..], &*foreign_without_loader, &["$BIN", "timeout 10 $BIN", "sh -c '$BIN 2>&1'", "qemu-arm $BIN"][..]),
        (&[], "$CC $OBJ -Wl,--dynamic-linker=/no/loader", &["$BIN", "env $BIN", "sh -c '$BIN 2>/dev/null'"]),
        (&[], "cp $OBJ $OUT", &["$BIN", "sh -c $BIN"]),
    ] {
        for run in runs {
            let error = validate(&folder, "a.c", flags, [build, run], "sroa").expect_err(run);
            assert_says(&error.message, &["the run command"]);
        }
    }
}

#[test]
fn a_program_may_exit_as_a_launcher_would() {
    for body in ["return 127", "puts(\"x\"); perror(\"y\"); return 126", "perror(\"y\"); return 2"] {
        let folder = folder_with("a.c", &format!("#include <stdio.h>\nint main(void) {{ {body}; }}"));
        for run in ["$BIN", "sh -c $BIN", "timeout 10 $BIN"] {
            assert!(validate(&folder, "a.c", &[], ["", run], "sroa").unwrap().ran_ok(), "{body}: {run}");
        }
    }
}

#[test]
fn the_name_that_the_build_gives_its_output_means_the_new_program() {
    let folder = folder_with("a.cpp", THROWS);
    folder.llvm("clang++", &["a.cpp", "-o", "a.out"]);
    let old = folder.read("a.out");
    for commands in [
        ["$CXX $OBJ -o a.out", "./a.out"],
        ["$CXX $OBJ", "timeout 10 './a.out'"],
        ["$CXX $OBJ -o ./test", "sh -c 'test -n \"$(./test)\"'"],
        ["$CXX $OBJ --output='my bin/app'", "'my bin/app'"],
        ["$CXX $OBJ -o app.elf", "sh -c 'exec \"$0\"' app.elf"],
    ] {
        assert!(validate(&folder, "a.cpp", &[], commands, "sroa").unwrap().ran_ok(), "{commands:?}");
        assert!(!validate(&folder, "a.cpp", &[], commands, BREAKS_THROWS).unwrap().is_ok(), "{commands:?}");
    }
    let outcome = tune(&folder, "$CXX -no-pie $OBJ -o a.out", "./a.out").json();
    assert_eq!((&outcome["validated"], &outcome["rejected"]), (&true.into(), &1.into()), "{outcome}");
    assert!(folder.read("a.out") == old);
}

#[test]
fn a_build_that_leaves_the_module_out_validates_nothing() {
    let (folder, build) = (folder_with("a.cpp", THROWS), "$CXX a.cpp -o $OUT");
    let error = validate(&folder, "a.cpp", &[], [build, "$BIN"], BREAKS_THROWS).unwrap_err();
    assert_says(&error.message, &["reads neither $OBJ nor $IN"]);
    tune(&folder, build, "$BIN").fails(2, &["reads neither $OBJ nor $IN"]);
}
