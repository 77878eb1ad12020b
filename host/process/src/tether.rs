//! Has the kernel kill a process group when this process ends, even by `kill -9`.
//!
//! Either end of a pipe can be set to send a signal when the other is closed. This process holds both, so whichever
//! its death closes first sets off the other. Unlike `PR_SET_PDEATHSIG`, that reaches a command's children too.

#![allow(unsafe_code, reason = "only libc can set the signal of a descriptor, and the session of a child")]

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process_group};

/// It is the same on each architecture that LLVM's packages are built for, and libc lacks it.
const F_SETSIG: libc::c_int = 10;

/// Dropping it kills the group too.
pub(crate) struct Tether([OwnedFd; 2]);

impl Tether {
    /// Starts a command, which must be set to lead a group.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let tether = io::pipe().map(|(reader, writer)| Self([reader.into(), writer.into()]))?;
        tether.set(F_SETSIG, libc::SIGKILL)?;
        tether.set(libc::F_SETFL, libc::O_ASYNC)?;
        let mut child = command.spawn()?;
        let group = Pid::from_child(&child);
        if let Err(cause) = tether.set(libc::F_SETOWN, -group.as_raw_pid()) {
            let _ = kill_process_group(group, Signal::KILL);
            let _ = child.wait();
            return Err(cause);
        }
        Ok((child, tether))
    }

    fn set(&self, setting: libc::c_int, value: libc::c_int) -> io::Result<()> {
        for end in &self.0 {
            // SAFETY: the descriptor is open, and each setting that is passed here takes an integer.
            if unsafe { libc::fcntl(end.as_raw_fd(), setting, value) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    }
}

/// Has a command lead a session, and so a group. In a mere group of its own, using the terminal would stop it.
pub(crate) fn lead_session(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is one system call, which neither locks nor allocates.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}
