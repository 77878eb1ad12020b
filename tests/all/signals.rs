//! What signals do to irgym, and to the commands that it has started.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Folder, IRGYM, eventually, is_alive};
use crate::tune::{project, tune};

/// Has a child, writes the ids of both, and never ends.
const ENDLESS: &str = "#!/bin/sh\nsleep 600 &\necho $$ $! > ids.part; mv ids.part ids; wait\n";

pub fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// The exit status, or `None` if a signal was not handled.
pub fn ending(child: &mut Child) -> Option<i32> {
    eventually("irgym ends", || child.try_wait().unwrap().is_some());
    child.wait().unwrap().code()
}

/// `arguments` must come to run `./endless`.
#[track_caller]
fn assert_ends_with_irgym(folder: &Folder, arguments: &[&str], how: Signal) {
    std::fs::set_permissions(folder.write("endless", ENDLESS), PermissionsExt::from_mode(0o755)).unwrap();
    let mut irgym = folder.command(IRGYM, arguments).stderr(Stdio::null()).spawn().unwrap();
    eventually("the command runs", || folder.names().contains(&"ids".into()));
    let ids = String::from_utf8(folder.read("ids")).unwrap();
    std::fs::remove_file(folder.path("ids")).unwrap();
    signal(&irgym, how);
    assert_eq!(ending(&mut irgym), (how != Signal::KILL).then_some(128 + how.as_raw()));
    eventually("the command and its child end", || !ids.split_whitespace().any(|id| is_alive(id.parse().unwrap())));
}

#[test]
fn no_command_outlives_a_killed_tune() {
    let folder = Folder::new();
    folder.write("main.c", "int main(void) { return 0; }");
    for option in ["--run", "--build"] {
        let arguments = ["tune", "main.c", "-o", "out", "--timeout", "10m", option, "./endless"];
        assert_ends_with_irgym(&folder, &arguments, Signal::KILL);
    }
}

#[test]
fn no_linker_outlives_cc() {
    let folder = project();
    tune(&folder, &[&["ledger.c", "--evaluations", "1", "--no-prune"]]);
    for (source, how) in [("main.c", Signal::KILL), ("main.c", Signal::TERM), ("ledger.c", Signal::KILL)] {
        assert_ends_with_irgym(&folder, &["cc", "--recipe", "out/recipe.json", source, "--ld-path=./endless"], how);
    }
}

#[test]
fn a_signal_ends_irgym_while_its_reader_is_not_reading() {
    let folder = Folder::new();
    folder.write("a.ll", (0..10_000).map(|k| format!("define void @f{k}() {{\n ret void\n}}\n")).collect::<String>());
    let blocked = [Signal::TERM, Signal::INT].map(|how| {
        let mut irgym = folder.command(IRGYM, &["opt", "a.ll", "-o", "-"]).stdout(Stdio::piped()).spawn().unwrap();
        irgym.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        signal(&irgym, how);
        (irgym, how)
    });
    for (mut irgym, how) in blocked {
        assert_eq!(ending(&mut irgym), Some(128 + how.as_raw()));
    }
    eventually("the temporary files are gone", || !folder.has_temporaries());
}

#[test]
fn a_hangup_ends_a_search_unless_it_is_under_nohup() {
    // The build waits until the signal has been sent.
    let build = "sh -c 'touch begun; until [ -e sent ]; do sleep 0.01; done; cp $OBJ $OUT'";
    for (start, status) in [(["nohup", "--"], 0), (["env", "--default-signal=HUP"], 129)] {
        let folder = project();
        let words =
            [start[1], IRGYM, "tune", "ledger.c", "-o", "out", "--evaluations", "2", "--no-prune", "--build", build];
        let mut irgym = folder.command(start[0], &words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually("the build runs", || folder.names().contains(&"begun".into()));
        drop((irgym.stdout.take(), irgym.stderr.take()));
        signal(&irgym, Signal::HUP);
        folder.write("sent", "");
        assert_eq!(ending(&mut irgym), Some(status));
        assert!(status != 0 || folder.read("out/recipe.json").ends_with(b"}\n"));
    }
}
