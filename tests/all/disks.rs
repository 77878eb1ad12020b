//! A full disk, a read-only cache and a damaged one: an error or a recovery, and never a wrong value.

use std::path::{Path, PathBuf};

use crate::harness::{Folder, IRGYM, Ran, case};

/// Arguments that measure with two plugins alone. Each run on an unusable cache compiles every plugin that is loaded.
fn observing(folder: &Folder) -> Vec<&'static str> {
    for name in ["instcount", "autophase"] {
        folder.write(&format!("{name}.wasm"), irgym_worker::builtin_component(name).unwrap());
    }
    let plugins = ["--no-builtin-plugins", "--plugin", "instcount.wasm", "--plugin", "autophase.wasm"];
    [&["observe", "builtin/crc32", "--json", "-s", "IrInstructionCountOz", "-s", "Autophase"][..], &plugins].concat()
}

/// Runs `setup` in a mount namespace of its own, then irgym as a user who is not root. `None` if the kernel has no such namespaces.
pub fn confined(folder: &Folder, setup: &str, arguments: &[&str], afterwards: &str) -> Option<Ran> {
    let unshare = |script: &str| {
        let words = [&["--map-root-user", "--mount", "sh", "-c", script, "sh", IRGYM], arguments].concat();
        Ran::of(&mut folder.command("unshare", &words))
    };
    if unshare("mount -t tmpfs none .").status != Some(0) {
        eprintln!("skipped: this machine gives no user and mount namespaces");
        return None;
    }
    let as_user = "unshare --map-user=1000 --map-group=1000 \"$@\"";
    Some(unshare(&format!("set -e; {setup}; set +e; {as_user}; status=$?; {afterwards}; exit $status")))
}

/// Shell commands that make `full` a disk with no room left.
const FILL: &str = "mkdir -p full; mount -t tmpfs -o size=16k none full; head -c 16384 /dev/zero > full/ballast";

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn a_full_or_read_only_home_only_costs_time() {
    let folder = Folder::new();
    let arguments = observing(&folder);
    let expected = folder.irgym(&arguments).ok();
    for setup in [
        &format!("{FILL}; export IRGYM_HOME=full/home"),
        "mkdir fixed; mount -t tmpfs -o ro none fixed; export IRGYM_HOME=fixed",
        "mkdir -m 555 theirs; export IRGYM_HOME=theirs",
    ] {
        let Some(ran) = confined(&folder, setup, &arguments, "find full -type f -path '*/home/*'") else { return };
        assert_eq!(ran.ok(), expected, "{setup}");
    }
}

#[test]
fn a_full_disk_under_an_output_or_a_temporary_file_is_an_error_that_says_so() {
    let folder = Folder::new();
    let source = folder.write("a.c", "int f(void) { return 1; }");
    let crash = case("crash/scalarizer_segv.ll");
    for (variable, arguments) in [
        ("UNUSED", &["opt", "builtin/crc32", "--passes", "sroa", "-o", "full/out.bc"][..]),
        ("TMPDIR", &["observe", &source, "-s", "InstCount"]),
        ("TMPDIR", &["observe", "builtin/crc32", "-s", "TextSizeBytes", "--build", "$CC $OBJ -o $OUT"]),
        ("IRGYM_HOME", &["opt", &crash, "--passes", "scalarizer", "-o", "out.bc"]),
    ] {
        let setup = format!("{FILL}; export {variable}=full");
        // Whatever `find` prints is a file that was left behind.
        let Some(ran) = confined(&folder, &setup, arguments, "find full -type f ! -name ballast") else { return };
        ran.fails(1, &["No space left on device"]);
    }
}

#[test]
fn a_damaged_cache_entry_is_made_again() {
    let folder = Folder::new();
    let arguments = observing(&folder);
    let observe = || Ran::of(folder.command(IRGYM, &arguments).env("IRGYM_HOME", folder.path("home"))).ok();
    let expected = observe();
    let mut entries = files_under(&folder.directory().join("home"));
    entries.sort();
    assert!(entries.len() >= 2, "{entries:?}");
    type Damage = fn(&mut Vec<u8>, Vec<u8>);
    let damages: [Damage; 3] = [
        |bytes, _| bytes.truncate(bytes.len() / 2),
        |bytes, _| bytes.iter_mut().skip(20).step_by(997).for_each(|byte| *byte ^= 1),
        |bytes, neighbour| *bytes = neighbour,
    ];
    for damage in damages {
        let sound: Vec<_> = entries.iter().map(|path| std::fs::read(path).unwrap()).collect();
        let mut damaged = sound.clone();
        for (index, path) in entries.iter().enumerate() {
            damage(&mut damaged[index], sound[(index + 1) % sound.len()].clone());
            std::fs::write(path, &damaged[index]).unwrap();
        }
        assert_eq!(observe(), expected);
        assert!(entries.iter().zip(&damaged).all(|(path, damaged)| std::fs::read(path).unwrap() != *damaged));
    }
}
