//! What writing an output does to the file that is there, and to the inputs.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Stdio;

use irgym_process::files;

use crate::harness::{Folder, IRGYM, Ran, assert_says, eventually};
use crate::wat_plugins;

const IR: &str = "define i32 @f(i32 %x) {\n  %y = add i32 %x, 0\n  ret i32 %y\n}\n";
const ROW: &str = "{\"program\":\"a.ll\",\"IrInstructionCount\":2,\"error\":null}\n";

fn shell(folder: &Folder, script: &str) -> Ran {
    Ran::of(folder.command("bash", &["-c", script]).env("IRGYM", IRGYM))
}

#[test]
fn no_output_replaces_an_input_by_any_of_its_names() {
    let folder = Folder::new();
    folder.write("a.c", "#include \"a.h\"\n#include \"table\"\nint f(void) { return ONE + TWO; }\n");
    folder.write("a.h", "#define ONE 1\n");
    folder.write("table", "#define TWO 2\n");
    folder.write("a.ll", IR);
    folder.write("flags", "-DN=1\n");
    folder.write("layout", "SECTIONS {}\n");
    folder.write("study", "programs = ['a.ll']\n");
    folder.write("db.json", r#"[{"directory": ".", "file": "a.c", "command": "cc -c a.c"}]"#);
    folder.write("p.wasm", wat_plugins::constant("own", "0.1.0", 1));
    let cases: [(&str, &[&str]); 11] = [
        ("a.c", &["opt", "a.c"]),
        ("a.h", &["opt", "a.c"]),
        ("table", &["opt", "a.c"]),
        ("flags", &["opt", "a.c", "--build", "$CC @flags $OBJ"]),
        ("layout", &["opt", "a.ll", "--build", "$CC $OBJ -Wl,--script=layout"]),
        ("study", &["opt", "--project", "study"]),
        ("p.wasm", &["opt", "a.ll"]),
        ("a.ll", &["observe", "--each", "."]),
        ("a.c", &["observe", "--each", "db.json"]),
        ("table", &["observe", "--each", "db.json"]),
        ("db.json", &["observe", "--each", "db.json"]),
    ];
    for (input, command) in cases {
        let before = folder.read(input);
        symlink(input, folder.path("soft.bc")).unwrap();
        fs::hard_link(folder.path(input), folder.path("hard.bc")).unwrap();
        for name in [input, "soft.bc", "hard.bc"] {
            folder.irgym(&[command, &["-o", name]].concat()).fails(2, &[&format!("cannot write {name}"), "replace"]);
            assert_eq!(folder.read(input), before, "{command:?} -o {name}");
        }
        ["soft.bc", "hard.bc"].iter().for_each(|name| fs::remove_file(folder.path(name)).unwrap());
    }
}

#[test]
fn a_module_may_be_optimised_in_place_but_a_piece_is_not_merged_over() {
    let folder = Folder::new();
    folder.write("a.ll", IR);
    folder.write("a.bc", "anything");
    folder.irgym(&["opt", "a.ll", "-o", "a.bc"]).ok();
    for name in ["a.ll", "a.bc"] {
        folder.irgym(&["opt", name, "--passes", "instcombine", "-o", name]).ok();
        assert_eq!(folder.observe(&[name, "-s", "IrInstructionCount"])["IrInstructionCount"], 1);
    }
    symlink("store", folder.path("pieces")).unwrap();
    folder.irgym(&["split", "a.ll", "-o", "pieces"]).ok();
    folder.irgym(&["merge", "pieces", "-o", "store/0001-f.bc"]).fails(2, &["replace the input pieces/0001-f.bc"]);
}

#[test]
fn a_module_is_read_back_whatever_it_was_called() {
    let folder = Folder::new();
    folder.write("a.ll", IR);
    for name in ["out", "out.o"] {
        folder.irgym(&["opt", "a.ll", "-o", name]).ok();
        assert_eq!(folder.observe(&[name, "-s", "IrInstructionCount"])["IrInstructionCount"], 2);
    }
}

#[test]
fn a_file_keeps_its_mode_and_its_links() {
    let folder = Folder::new();
    folder.write("a.ll", IR);
    for (name, mode) in [("shared.bc", 0o666), ("private.bc", 0o600), ("linked.bc", 0o640)] {
        fs::set_permissions(folder.write(name, vec![b'x'; 100_000]), Permissions::from_mode(mode)).unwrap();
    }
    fs::hard_link(folder.path("linked.bc"), folder.path("twin.bc")).unwrap();
    symlink("second.bc", folder.path("first.bc")).unwrap();
    symlink("absent.bc", folder.path("second.bc")).unwrap();
    shell(&folder, "umask 022; for n in plain shared private linked first; do $IRGYM opt a.ll -o $n.bc || exit; done")
        .ok();

    let mode = |name: &str| fs::metadata(folder.path(name)).unwrap().mode() & 0o777;
    assert_eq!(["plain.bc", "shared.bc", "private.bc", "twin.bc"].map(mode), [0o644, 0o666, 0o600, 0o640]);
    for name in ["shared.bc", "private.bc", "linked.bc", "twin.bc", "absent.bc"] {
        assert!(folder.read(name) == folder.read("plain.bc"), "{name}");
    }
    assert!(fs::symlink_metadata(folder.path("first.bc")).unwrap().is_symlink());
}

#[test]
fn descriptors_and_pipes_are_written_through() {
    let folder = Folder::new();
    folder.write("a.ll", IR);
    let script = r#"
        rows() { "$IRGYM" observe --each a.ll -s IrInstructionCount -o "$1"; }
        { echo before; rows /dev/stdout; echo after; } >> appended
        { echo before; rows /dev/stdout; echo after; } > truncated
        { echo before >&7; rows /dev/fd/7; echo after >&7; } 7> numbered
        ln -s /dev/stderr link; { echo before >&2; rows link; echo after >&2; } 2> linked
        mkfifo pipe; rows pipe & { echo before; cat pipe; echo after; } > piped; wait $!
        rows /dev/null && test -p pipe -a -c /dev/null"#;
    shell(&folder, script).ok();
    for name in ["appended", "truncated", "numbered", "linked", "piped"] {
        assert_eq!(String::from_utf8(folder.read(name)).unwrap(), format!("before\n{ROW}after\n"), "{name}");
    }
    shell(&folder, "$IRGYM opt a.ll -o /dev/fd/4 4>&-").fails(1, &["cannot write /dev/fd/4"]);
    shell(&folder, "$IRGYM opt a.ll -o /dev/stdin < a.ll").fails(1, &["only for reading"]);
}

#[test]
fn a_killed_run_leaves_the_old_file_and_no_other() {
    let folder = Folder::new();
    folder.write("out/rows.csv", "old");
    let run = ["-s", "IsRunnable", "--run", "sh -c 'touch started; exec sleep 60'", "-o", "out/rows.csv"];
    let mut command = folder.command(IRGYM, &[&["observe", "--each", "builtin/crc32"], &run[..]].concat());
    let mut irgym = command.stderr(Stdio::null()).spawn().unwrap();
    eventually("the command runs", || fs::exists(folder.path("started")).unwrap());
    irgym.kill().and_then(|()| irgym.wait()).unwrap();
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 1);
    assert_eq!(folder.read("out/rows.csv"), b"old");
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_work() {
    let folder = Folder::new();
    folder.write("bad.c", "not C");
    let ran = folder.irgym(&["opt", "bad.c", "-o", "missing/a.bc"]);
    assert_says(&ran.stderr, &["cannot write missing/a.bc"]);
}

#[test]
fn writers_that_race_leave_one_whole_file_and_clear_what_a_killed_one_left() {
    let folder = Folder::new();
    folder.write(&format!(".irgym-{}", irgym::Digest::of(b"out").short()), "left by a kill");
    let path = folder.directory().join("out");
    std::thread::scope(|scope| {
        for byte in 0..4 {
            let path = &path;
            scope.spawn(move || (0..50).for_each(|_| files::write(path, &[byte; 5000]).unwrap()));
        }
    });
    let bytes = folder.read("out");
    assert!(bytes == [bytes[0]; 5000]);
    assert_eq!(folder.names(), ["out"]);
}
