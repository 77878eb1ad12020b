use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use irgym_protocol::{Digest, Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, kill_process_group, pidfd_open, waitid};
use sha2::{Digest as _, Sha256};

use crate::leftovers::leftovers;
use crate::tether::{Tether, lead_session};
use crate::{Scratch, fault, interrupt, text};

/// At least this much of the end of each output stream is kept.
const KEPT_BYTES: usize = 1 << 20;

/// How long a command in the foreground has to remove its files, once it is told to stop.
const TIDYING: Duration = Duration::from_secs(1);

/// A program to run without a shell, with a timeout, in a process group that ends with it, and with this process.
pub struct Command {
    inner: std::process::Command,
    role: String,
    shown: String,
}

/// A command that ended by itself.
pub struct Finished {
    pub status: ExitStatus,
    pub elapsed: Duration,
    pub stdout: Captured,
    pub stderr: Captured,
}

/// The end of an output stream, and a digest of the whole.
#[derive(Default)]
pub struct Captured {
    tail: Vec<u8>,
    hasher: Sha256,
}

impl Command {
    /// `role` is the subject of error messages, such as `the build command`. The first word is the program.
    pub fn new(role: &str, words: &[impl AsRef<OsStr>]) -> Self {
        let mut inner = std::process::Command::new(words.first().map_or("".as_ref(), AsRef::as_ref));
        inner.args(words.iter().skip(1));
        inner.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        Self {
            inner,
            role: role.into(),
            shown: text::shell_join(words.iter().map(|word| word.as_ref().to_string_lossy())),
        }
    }

    /// Has errors quote this text in place of the words.
    pub fn shown_as(mut self, text: &str) -> Self {
        self.shown = text.into();
        self
    }

    /// Without this, standard input is empty.
    pub fn input(mut self, input: Stdio) -> Self {
        self.inner.stdin(input);
        self
    }

    pub fn directory(mut self, directory: &Path) -> Self {
        self.inner.current_dir(directory);
        self
    }

    pub fn variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.inner.env(name, value);
        self
    }

    /// Sends its temporary files to `scratch`, so that none is left if it is killed.
    pub fn temporaries_in(self, scratch: &Scratch) -> Self {
        self.variable("TMPDIR", scratch.path())
    }

    /// Runs it. Any exit status but 0 is an error.
    pub fn run(&mut self, timeout: Duration) -> Result<Finished> {
        let finished = self.finish(timeout)?;
        if finished.status.success() {
            Ok(finished)
        } else {
            Err(self.fault(&finished).unwrap_or_else(|| self.failure(&finished)))
        }
    }

    /// The error for a tool that failed, if the machine is to blame: a full disk, no memory, a missing program.
    pub fn fault(&self, finished: &Finished) -> Option<Error> {
        let folder = self.inner.get_envs().find(|(name, _)| *name == "TMPDIR").and_then(|(_, folder)| folder);
        let fault = fault::of_tool(finished, folder.map(Path::new))?;
        Some(Error::system(self.failure(finished)).note(format_args!("the machine is at fault: {fault}")))
    }

    /// Runs it, whatever its exit status.
    pub fn finish(&mut self, timeout: Duration) -> Result<Finished> {
        let started = Instant::now();
        let mut running = Running::start(&mut self.inner).map_err(|cause| self.unstartable(&cause))?;
        let mut output = [Captured::default(), Captured::default()];
        let mut elapsed = None;
        let mut next_check = interrupt::INTERVAL;
        loop {
            let now = started.elapsed();
            if elapsed.is_none() && running.has_exited() {
                elapsed = Some(now);
                running.kill_group();
            }
            let wait = if elapsed.is_some() { Duration::ZERO } else { timeout.saturating_sub(now) };
            let has_read = running.pump(&mut output, wait.min(interrupt::INTERVAL));
            // A descendant that left the group may keep the pipes open, so take only what is there.
            if let Some(elapsed) = elapsed.filter(|_| !has_read || now >= timeout) {
                let status = running.reap().map_err(|cause| self.error(&format!("was lost ({cause})")))?;
                let [stdout, stderr] = output;
                return Ok(Finished { status, elapsed, stdout, stderr });
            }
            if now >= timeout {
                let error = self.error(&format!("timed out after {} s", timeout.as_secs_f64()));
                return Err(error.note(output[0].end()).note(output[1].end()));
            }
            if now >= next_check {
                interrupt::check()?;
                next_check = now + interrupt::INTERVAL;
            }
        }
    }

    /// The error for a run that went wrong: how it ended, its words, and the end of both streams.
    pub fn failure(&self, finished: &Finished) -> Error {
        self.error(&text::ending(finished.status)).note(finished.stdout.end()).note(finished.stderr.end())
    }

    fn unstartable(&self, cause: &io::Error) -> Error {
        let error = self.error(&match self.inner.get_current_dir().filter(|directory| !directory.is_dir()) {
            Some(directory) => format!("could not start (its folder {} is missing)", directory.display()),
            None => format!("could not start ({}: {cause})", self.inner.get_program().display()),
        });
        if fault::stopped_start(cause, self.inner.get_program().as_ref()) { Error::system(error) } else { error }
    }

    fn error(&self, what_happened: &str) -> Error {
        Error::command(format_args!("{} {what_happened}: {}", self.role, self.shown))
    }
}

/// Runs a command on the streams that it was given, with no time limit. Its group ends as a [`Command`]'s does.
pub fn run_in_foreground(command: &mut std::process::Command) -> Result<ExitStatus> {
    let program = command.get_program().to_owned();
    let failed = |verb, cause| Error::io(verb, program.as_ref(), cause);
    let mut running = Running::start(lead_session(command)).map_err(|cause| failed("start", cause))?;
    let (mut output, mut stopped) = (Default::default(), None);
    while !running.has_exited() && stopped.is_none_or(|since: Instant| since.elapsed() < TIDYING) {
        running.pump(&mut output, interrupt::INTERVAL);
        if stopped.is_none() && interrupt::check().is_err() {
            let _ = kill_process_group(running.id, Signal::TERM);
            stopped = Some(Instant::now());
        }
    }
    let status = running.reap().map_err(|cause| failed("wait for", cause))?;
    interrupt::check().map(|()| status)
}

impl Captured {
    /// The last MiB or more.
    pub fn bytes(&self) -> &[u8] {
        &self.tail
    }

    /// [`Captured::bytes`], made into text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.tail).into_owned()
    }

    /// The last few lines, for a message.
    pub fn end(&self) -> String {
        text::last_lines(&self.tail)
    }

    pub fn digest(&self) -> Digest {
        Digest(self.hasher.clone().finalize().into())
    }

    fn push(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.tail.extend_from_slice(bytes);
        if self.tail.len() > 2 * KEPT_BYTES {
            self.tail.drain(..self.tail.len() - KEPT_BYTES);
        }
    }
}

/// A child whose group is killed, and which is reaped, on every path.
struct Running {
    child: Child,
    id: Pid,
    /// Becomes readable when the child exits. Old kernels have none.
    exit: Option<OwnedFd>,
    pipes: [Option<File>; 2],
    group_killed: bool,
    _tether: Tether,
}

impl Running {
    fn start(command: &mut std::process::Command) -> io::Result<Self> {
        let mut leftovers = leftovers();
        let (mut child, _tether) = Tether::spawn(command)?;
        let id = Pid::from_child(&child);
        leftovers.groups.push(id);
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let exit = pidfd_open(id, PidfdFlags::empty()).ok();
        Ok(Self { child, id, exit, pipes: pipes.map(|pipe| pipe.map(File::from)), group_killed: false, _tether })
    }

    /// The child stays unreaped, so that no other process can take the group's id before it is killed.
    fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(self.id), options), Ok(None))
    }

    /// Waits for output or the exit, and says whether a pipe had anything.
    fn pump(&mut self, output: &mut [Captured; 2], wait: Duration) -> bool {
        let wait = if self.exit.is_some() { wait } else { wait.min(Duration::from_millis(1)) };
        let mut watched: Vec<_> = self.pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        let open = watched.len();
        watched.extend(self.exit.iter().map(|exit| PollFd::new(exit, PollFlags::IN)));
        let interrupted = poll(&mut watched, Timespec::try_from(wait).ok().as_ref()).is_err();
        let ready: Vec<bool> = watched[..open].iter().map(|fd| !fd.revents().is_empty()).collect();
        let streams = self.pipes.iter_mut().zip(output).filter(|(pipe, _)| pipe.is_some());
        for ((pipe, captured), _) in streams.zip(&ready).filter(|(_, ready)| **ready) {
            let mut buffer = [0; 1 << 16];
            match pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(length @ 1..)) => captured.push(&buffer[..length]),
                _ => *pipe = None,
            }
        }
        interrupted || ready.contains(&true)
    }

    fn kill_group(&mut self) {
        if !std::mem::replace(&mut self.group_killed, true) {
            let _ = kill_process_group(self.id, Signal::KILL);
            leftovers().groups.retain(|&group| group != self.id);
        }
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        self.kill_group();
        // It may have moved itself to another group.
        let _ = self.child.kill();
        self.child.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.reap();
    }
}
