//! What the machine lacks is an error, and never a fact about the program.

use serde_json::json;

use crate::disks::confined;
use crate::harness::{Folder, IRGYM, Ran};

const FLAGS: [&str; 7] = ["observe", "builtin/crc32", "--json", "-s", "IsBuildable", "-s", "IsRunnable"];

#[test]
fn a_disk_that_is_full_or_fills_under_the_linker_is_an_error() {
    let folder = Folder::new();
    // With the plugins compiled, only the build needs the disk.
    folder.irgym(&FLAGS).ok();
    folder.write("big.c", "char big[4 << 20] = {1};");
    folder.llvm("clang", &["-c", "big.c"]);
    for (size, build) in [
        ("4k", "$CC $OBJ"),
        ("1m", "$CC $OBJ big.c"),
        ("1m", "$CC $OBJ big.o"),
        ("1m", "$CC -fuse-ld=lld $OBJ big.o"),
        ("1m", "sh -c 'cat big.o > $OUT 2>/dev/null'"),
        ("1m", "sh -c 'cat big.o > $OUT; true'"),
    ] {
        let setup = format!("mkdir -p small; mount -t tmpfs -o size={size} none small; export TMPDIR=small");
        let Some(ran) = confined(&folder, &setup, &[&FLAGS[..], &["--build", build]].concat(), ":") else { return };
        ran.fails(1, &[if build.contains("lld") { "the machine is at fault" } else { "No space left on device" }]);
    }
}

#[test]
fn a_missing_tool_or_a_limit_is_an_error_and_a_failed_link_is_a_fact() {
    let folder = Folder::new();
    for (build, says) in [
        ("no-such-linker $OBJ", "could not start"),
        ("sh -c 'no-such-linker $OBJ -o $OUT'", "is missing"),
        ("sh -c 'ulimit -f 1; $CC $OBJ -o $OUT'", "the machine is at fault"),
        ("sh -c 'ulimit -n 4; $CC $OBJ -o $OUT'", "the machine is at fault"),
        ("sh -c 'kill -KILL $$'", "memory"),
    ] {
        folder.irgym(&[&FLAGS[..], &["--build", build]].concat()).fails(1, &[says]);
    }
    Ran::of(folder.command(IRGYM, &FLAGS).env("IRGYM_CLANG", "/no/clang")).fails(1, &["IRGYM_CLANG"]);
    folder.write("wrong.c", "int x = y; // out of memory");
    let got = folder.irgym(&[&FLAGS[..], &["--build", "$CC $OBJ wrong.c"]].concat()).json();
    assert_eq!(got, json!({"IsBuildable": 0, "IsRunnable": 0}));
}

#[test]
fn programs_run_though_the_temporary_folder_is_noexec() {
    let folder = Folder::new();
    let setup = "mkdir -p locked; mount -t tmpfs -o noexec none locked; export TMPDIR=locked";
    let Some(ran) = confined(&folder, setup, &FLAGS, ":") else { return };
    assert_eq!(ran.json(), json!({"IsBuildable": 1, "IsRunnable": 1}));
    let tune = ["tune", "builtin/crc32", "-o", "out", "--evaluations", "1", "--json", "--run", "$BIN"];
    assert_eq!(confined(&folder, setup, &tune, ":").unwrap().json()["validated"], true);
}
