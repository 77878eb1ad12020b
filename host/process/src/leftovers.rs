//! What must not outlive the process: the groups of running commands, and scratch folders.

use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};

use crate::fork::Lock;

pub(crate) struct Leftovers {
    pub groups: Vec<Pid>,
    pub folders: Vec<PathBuf>,
}

pub(crate) fn leftovers() -> MutexGuard<'static, Leftovers> {
    const NONE: Leftovers = Leftovers { groups: Vec::new(), folders: Vec::new() };
    static LEFTOVERS: Lock<Leftovers> = Lock::new(NONE, || NONE);
    LEFTOVERS.lock()
}

/// Kills every running command and removes every scratch folder, for a process that is about to exit without
/// unwinding. Another thread that then starts a command or makes a folder blocks for good.
pub fn abandon() {
    let leftovers = leftovers();
    for &group in &leftovers.groups {
        let _ = kill_process_group(group, Signal::KILL);
    }
    for folder in &leftovers.folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    std::mem::forget(leftovers);
}

/// Waits for a child that leads a session to exit. If it fails to, or ends badly, the whole session is killed.
pub fn end_session(leader: &mut Child, grace: Duration) -> ExitStatus {
    let (id, started) = (Pid::from_child(leader), Instant::now());
    // It stays unreaped until the session is dead, so that no other process can take its id.
    let peek = || waitid(WaitId::Pid(id), WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
    while matches!(peek(), Ok(None)) && started.elapsed() < grace {
        std::thread::sleep((started.elapsed() / 8).max(Duration::from_micros(100)));
    }
    if peek().is_ok_and(|status| status.and_then(|status| status.exit_status()) != Some(0)) {
        let _ = leader.kill();
        kill_session(leader.id());
    }
    leader.wait().unwrap_or_default()
}

fn kill_session(leader: u32) {
    let Ok(processes) = std::fs::read_dir("/proc") else { return };
    let ids = processes.filter_map(|entry| Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?));
    for id in ids.filter(|&id| session_of(id) == Some(leader)) {
        let _ = kill_process(id, Signal::KILL);
    }
}

fn session_of(id: Pid) -> Option<u32> {
    // The fields after the command's name are the state, the parent, the group and the session.
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    stat.rsplit_once(')')?.1.split_whitespace().nth(3)?.parse().ok()
}
