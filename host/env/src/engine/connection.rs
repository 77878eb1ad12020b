//! One worker process: starting it, calling it, and ending it.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use irgym_process::spin::{self, Spinner};
use irgym_process::{Scratch, interrupt, memory, tools};
use irgym_protocol::ask::{Reply, Request};
use irgym_protocol::{Call, Digest, Error, Event, Notice, Result, VERSION, frame};
use rustix::fs::{MemfdFlags, OFlags};

use super::autopsy::{Death, LastWords, WORKER};

/// A busy worker speaks every second. One that is silent for this long is stopped or deadlocked.
const SILENCE: Duration = Duration::from_secs(30);
/// How long a worker gets to clean up after being hung up on.
const GRACE: Duration = Duration::from_secs(1);
const READ_OUTPUT: u64 = 64 << 10;

/// `$IRGYM_WORKER`, or else `irgym-worker` beside this executable, one folder up as cargo lays tests out, or on `$PATH`.
pub fn worker_path() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("IRGYM_WORKER").filter(|path| !path.is_empty()) {
        return Ok(path.into());
    }
    let executable = std::env::current_exe().unwrap_or_default();
    let beside = executable.ancestors().skip(1).take(2).map(|folder| folder.join(WORKER)).find(|path| path.is_file());
    beside.or_else(|| tools::on_path(WORKER)).ok_or_else(|| {
        Error::system(format_args!("{WORKER} was not found beside {}", executable.display()))
            .note("install it there or on PATH, or set IRGYM_WORKER to its path")
    })
}

/// Variables for the worker's allocator. The worker takes them out of its environment, and the user's own win.
fn allocator_settings() -> impl Iterator<Item = (&'static str, &'static str)> {
    // By default it gives memory back after 10 ms, and each step would have to fault it in again.
    let delay = ("MIMALLOC_PURGE_DELAY", "1000");
    // By default it reserves a GiB at a time, which could leave a limited address space no room for plugins.
    [delay].into_iter().chain(memory::address_limit().map(|_| ("MIMALLOC_ARENA_RESERVE", "64MiB")))
}

pub(crate) struct Connection {
    child: Child,
    stream: BufReader<Patient>,
    /// The worker's standard error since its last call began, in memory.
    output: File,
    memory_limit: u64,
    greeted: bool,
    /// The request that has been sent ahead, and whose reply is still to be read.
    posted: Option<Digest>,
    /// A forked copy of this process must leave its parent's worker alone.
    owner: u32,
    path: PathBuf,
    ended: Option<ExitStatus>,
}

impl Connection {
    pub fn start(path: &Path, memory_limit: u64) -> Result<Self> {
        let start = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_write_timeout(Some(interrupt::INTERVAL))?;
            let output = File::from(rustix::fs::memfd_create(WORKER, MemfdFlags::CLOEXEC)?);
            rustix::fs::fcntl_setfl(&output, OFlags::APPEND)?;
            let mut command = Command::new(path);
            // LLVM buffers its standard output, so what came there could be from any earlier call.
            command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(output.try_clone()?);
            command.arg(memory_limit.to_string());
            for (name, value) in allocator_settings().filter(|(name, _)| std::env::var_os(name).is_none()) {
                command.env(name, value).arg(name);
            }
            let (child, owner) = (command.spawn()?, std::process::id());
            let stream = BufReader::new(Patient { socket: ours, spinner: Spinner::default() });
            let path = path.into();
            Ok(Self { child, stream, output, memory_limit, greeted: false, posted: None, owner, path, ended: None })
        };
        start().map_err(|cause: io::Error| Error::io("start", path, cause))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_inherited(&self) -> bool {
        self.owner != std::process::id()
    }

    pub fn is_idle(&self) -> bool {
        self.greeted && self.posted.is_none() && !self.is_inherited()
    }

    /// Lets an idle worker start on the call that [`Connection::call`] will be given next, which reports any failure.
    pub fn post(&mut self, call: &Call<&Request>) {
        self.posted = Some(Digest::of_value(call.request));
        if self.send(call).is_err() {
            let _ = self.stream.get_ref().socket.shutdown(std::net::Shutdown::Both);
        }
    }

    /// The inner result is the worker's own answer.
    pub fn call(&mut self, call: &Call<&Request>, notify: &mut dyn FnMut(Notice)) -> Result<Result<Reply>, Death> {
        self.exchange(call, notify).map_err(|cause| self.autopsy(cause, call.timeout))
    }

    fn exchange(&mut self, call: &Call<&Request>, notify: &mut dyn FnMut(Notice)) -> io::Result<Result<Reply>> {
        if !self.greeted {
            let version: String = frame::read(&mut self.stream)?;
            if version != VERSION {
                let message = format!("{} is of {version}, and this is {VERSION}", self.path.display());
                return Err(io::Error::other(Error::system(message)));
            }
            self.greeted = true;
        }
        match self.posted.take() {
            None => self.send(call)?,
            Some(posted) if posted == Digest::of_value(call.request) => {}
            // The worker has taken a step that was given up, as on Ctrl-C. A new one replays the others.
            Some(_) => return Err(io::ErrorKind::ConnectionAborted.into()),
        }
        loop {
            match frame::read(&mut self.stream)? {
                Event::Reply(reply) => return Ok(reply),
                Event::Notice(notice) => notify(notice),
                Event::Busy => {}
            }
        }
    }

    fn send(&mut self, call: &Call<&Request>) -> io::Result<()> {
        // An error quotes the output, and must not quote an earlier call's. The worker's writes move this position.
        if self.output.stream_position()? > 0 {
            self.output.set_len(0)?;
            self.output.rewind()?;
        }
        frame::write(self.stream.get_mut(), call)
    }

    fn autopsy(&mut self, cause: io::Error, timeout: Duration) -> Death {
        let status = self.end();
        if let Ok(error) = cause.downcast::<Error>() {
            return Death::Final(error);
        }
        let written = self.last_output();
        let words = LastWords::read(&written);
        if status.code().is_some() && !self.greeted {
            let error = Error::system(format_args!("{} cannot start", self.path.display())).note(words.output);
            return Death::Final(error.note("`irgym doctor` says what is missing"));
        }
        words.verdict(status, timeout, self.memory_limit)
    }

    fn last_output(&self) -> String {
        let size = self.output.metadata().map_or(0, |metadata| metadata.len());
        let mut bytes = vec![0; size.min(READ_OUTPUT) as usize];
        let _ = self.output.read_exact_at(&mut bytes, size.saturating_sub(READ_OUTPUT));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Hangs up, which tells the worker to clean up and exit, and finishes the job if it cannot.
    fn end(&mut self) -> ExitStatus {
        *self.ended.get_or_insert_with(|| {
            let _ = self.stream.get_ref().socket.shutdown(std::net::Shutdown::Both);
            let status = irgym_process::end_session(&mut self.child, GRACE);
            if !status.success() {
                Scratch::sweep();
            }
            status
        })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if !self.is_inherited() {
            self.end();
        }
    }
}

/// A socket whose reads and writes wait for as long as the worker is alive and the user is willing.
struct Patient {
    socket: UnixStream,
    spinner: Spinner,
}

impl Patient {
    fn retry(&self, mut transfer: impl FnMut(&UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        // Counting waits, not time, keeps a suspended machine from looking like a stuck worker.
        let mut waits = 0;
        while interrupt::INTERVAL * waits < SILENCE {
            match transfer(&self.socket) {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => waits += 1,
                // A profiler's signals come a thousand times a second, and are no sign of silence.
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
            interrupt::check().map_err(io::Error::other)?;
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}

impl Read for Patient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_ready = self.spinner.spin(&self.socket);
        self.retry(|mut socket| match is_ready || spin::is_readable(socket, Some(interrupt::INTERVAL))? {
            true => socket.read(buffer),
            false => Err(io::ErrorKind::WouldBlock.into()),
        })
    }
}

impl Write for Patient {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
