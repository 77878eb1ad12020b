//! The user's build command.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Folder, IRGYM, Ran, THUMB, eventually, is_alive};

const SOURCE: &str = "int square(int x) { return x * x; }\nint main(void) { return square(0); }\n";
/// Leaves a descendant, and the ids of both sleepers in `ids`.
const SLEEPERS: &str = "sh -c 'sleep 600 & echo $! $$ > new; mv new ids; exec sleep 600'";

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("fw.c", SOURCE);
    folder
}

fn build(folder: &Folder, command: &str, rest: &[&str]) -> Ran {
    folder.irgym(&[&["observe", "fw.c", "--json", "-s", "TextSizeBytes", "--build", command], rest].concat())
}

fn sleepers(folder: &Folder) -> Vec<u32> {
    eventually("the command started", || folder.names().contains(&"ids".into()));
    String::from_utf8(folder.read("ids")).unwrap().split_whitespace().map(|id| id.parse().unwrap()).collect()
}

#[test]
fn the_size_is_that_of_what_the_command_makes() {
    let folder = project();
    folder.llvm("clang", &["-O1", "fw.c", "-o", "stock"]);
    let expected = folder.llvm_size("stock").0;
    for command in [
        "$CC -O1 $IN",
        "${CC} -O1 ${IN} -o ${OUT}",
        "$CC -O1 $IN -o$OUT",
        "sh -c '$CC -O1 $IN -o $OUT'",
        r#"sh -c "'$CC' -O1 '$IN' -o '$OUT'""#,
    ] {
        assert_eq!(build(&folder, command, &[]).json()["TextSizeBytes"], expected, "{command}");
    }
}

#[test]
fn a_script_finds_the_paths_in_its_environment() {
    let folder = project();
    folder.write("build.sh", "cp \"$OBJ\" \"$OUT\"\n");
    assert_eq!(build(&folder, "sh build.sh", &[]).json(), folder.observe(&["fw.c", "-s", "TextSizeBytes"]));
}

#[test]
fn an_older_output_is_never_measured() {
    let folder = project();
    folder.llvm("clang", &["-c", "fw.c", "-o", "fw.o"]);
    build(&folder, "true -o fw.o", &[]).fails(1, &["fw.c", "wrote no file", "true -o fw.o"]);
}

#[test]
fn the_users_own_output_file_is_left_alone() {
    let folder = project();
    folder.write("fw.o", "mine");
    for command in ["$CC -c $IN -o fw.o", "$CC -c $IN -ofw.o", "$CC -c $IN --output=fw.o", "$CC -c $IN"] {
        build(&folder, command, &[]).ok();
        assert_eq!((folder.read("fw.o"), folder.names()), (b"mine".into(), vec!["fw.c".into(), "fw.o".into()]));
    }
}

#[test]
fn a_failure_gives_the_status_the_words_and_the_end_of_both_streams() {
    let folder = project();
    let command = "sh -c 'seq 500000; printf \"\\033[31m%s\" $((6 * 7))oops >&2; exit 3'";
    let ran = build(&folder, command, &[]);
    ran.fails(1, &["cannot measure TextSizeBytes for fw.c", "status 3", command, "499999", "42oops"]);
    assert!(ran.stderr.len() < 2000 && !ran.stderr.contains('\x1b'), "{}", ran.stderr);
    build(&folder, "no-such-linker $OBJ", &[]).fails(1, &["could not start", "no-such-linker"]);
    build(&folder, "$CC 'unclosed", &[]).fails(2, &["quote"]);
    build(&folder, " ", &[]).fails(2, &["empty"]);
}

#[test]
fn a_broken_command_does_not_break_other_spaces() {
    assert!(
        project().observe(&["fw.c", "-s", "InstCount", "-s", "ObjectTextSizeBytes", "--build", "false"]).is_object()
    );
}

#[test]
fn a_timeout_leaves_no_descendant() {
    let folder = project();
    build(&folder, SLEEPERS, &["--timeout", "1"]).fails(1, &["timed out after 1 s"]);
    let ids = sleepers(&folder);
    eventually("the sleepers are gone", || !ids.iter().any(|&id| is_alive(id)));
}

#[test]
fn stopping_irgym_during_a_build_leaves_nothing() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let folder = project();
        let mut command = folder.command(IRGYM, &["observe", "fw.c", "--build", SLEEPERS]);
        let mut irgym = command.stderr(Stdio::null()).spawn().unwrap();
        let ids = sleepers(&folder);
        kill_process(Pid::from_child(&irgym), signal).unwrap();
        assert!(!irgym.wait().unwrap().success());
        eventually("all is gone", || !ids.iter().any(|&id| is_alive(id)) && !folder.has_temporaries());
    }
}

#[test]
fn quotes_spaces_and_relative_paths_work() {
    let folder = Folder::new();
    folder.write("my src/fw é.c", "const char name[] = NAME;\nint entry(void) { return F(7); }\n");
    folder.write("my scripts/link.ld", "ENTRY(entry) SECTIONS { .text : { *(.text*) } .names : { *(.rodata*) } }");
    let command = format!("$CC {} -nostdlib -fuse-ld=lld $OBJ '-Wl,-T,my scripts/link.ld'", THUMB[0]);
    let arguments = ["observe", "my src/fw é.c", "--json", "-s", "SectionSizes", "--build", &command];
    let flags = ["--", THUMB[0], "-DF(x)=x", "-DNAME=\"a b\""];
    folder.write("my tmp/keep", "");
    let ran = Ran::of(folder.command(IRGYM, &[&arguments[..], &flags].concat()).env("TMPDIR", "my tmp"));
    assert_eq!(ran.json()["SectionSizes"][".names"], "a b\0".len());
}

#[test]
fn sound_commands_get_no_warning() {
    let folder = project();
    folder.write("extra.c", "int extra = N;");
    for (command, flags) in [
        ("$CC -Oz $OBJ", &[][..]),
        ("$CC $OBJ extra.c -DN=1", &[]),
        ("$CC -Oz -Xclang -disable-llvm-passes -c $IN", &[]),
        ("$CC -target thumbv7m-none-eabi -c $IN", &["--", THUMB[0]]),
    ] {
        let ran = build(&folder, command, flags);
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{command}");
    }
}

#[test]
fn an_output_that_is_no_object_file_is_an_error() {
    let folder = project();
    build(&folder, "$CC -S $IN", &[]).fails(1, &["not an object file"]);
    build(&folder, "sh -c 'mkdir $OUT'", &[]).fails(1, &["wrote no file"]);
    // A link out of the scratch folder could make a plugin read any file.
    build(&folder, "sh -c 'ln -s /bin/sh $OUT'", &[]).fails(1, &["wrote no file"]);
}
