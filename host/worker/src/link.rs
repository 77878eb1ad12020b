//! The socket to the supervisor. It is standard input, so nothing that LLVM prints can land in it.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, OnceLock, PoisonError};

use irgym_process::spin::{self, Spinner};
use irgym_protocol::{Call, Event, Notice, VERSION, frame};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

static EVENTS: OnceLock<Mutex<UnixStream>> = OnceLock::new();

thread_local! {
    static CALLS: RefCell<Option<BufReader<Calls>>> = const { RefCell::new(None) };
    static WAITING: RefCell<Option<Call>> = const { RefCell::new(None) };
}

/// What the supervisor sends. In an episode, the next call follows a reply within microseconds.
struct Calls {
    socket: UnixStream,
    spinner: Spinner,
}

impl Read for Calls {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.spinner.spin(&self.socket) {
            spin::is_readable(&self.socket, None)?;
        }
        self.socket.read(buffer)
    }
}

/// Greets the supervisor, if there is one. Its calls then come to this thread.
pub fn connect() -> Option<()> {
    let input = File::from(std::io::stdin().as_fd().try_clone_to_owned().ok()?);
    input.metadata().ok().filter(|metadata| metadata.file_type().is_socket())?;
    let stream = UnixStream::from(OwnedFd::from(input));
    frame::write(&stream, &VERSION).ok()?;
    EVENTS.set(Mutex::new(stream.try_clone().ok()?)).ok()?;
    CALLS.set(Some(BufReader::new(Calls { socket: stream, spinner: Spinner::default() })));
    Some(())
}

/// `None` once the supervisor has hung up.
pub fn next_call() -> Option<Call> {
    WAITING.take().or_else(|| CALLS.with_borrow_mut(|calls| frame::read(calls.as_mut()?).ok()))
}

/// Makes this the next call again.
pub fn put_back(call: Call) {
    WAITING.set(Some(call));
}

pub fn has_call_waiting() -> bool {
    WAITING.with_borrow(Option::is_some)
}

pub fn send(event: &Event) {
    if let Some(events) = EVENTS.get() {
        // If the supervisor is gone, the next read finds that out.
        let _ = frame::write(&*events.lock().unwrap_or_else(PoisonError::into_inner), event);
    }
}

/// Says that the worker is alive, unless another frame is being written, which says so too.
pub fn heartbeat() {
    if let Some(Ok(events)) = EVENTS.get().map(Mutex::try_lock)
        && is_ready(PollFlags::OUT)
    {
        let _ = frame::write(&*events, &Event::Busy);
    }
}

pub fn notify(notice: Notice) {
    send(&Event::Notice(notice));
}

pub fn warn(text: impl ToString) {
    notify(Notice::Warning(text.to_string()));
}

pub fn is_closed() -> bool {
    is_ready(PollFlags::RDHUP)
}

fn is_ready(flags: PollFlags) -> bool {
    let input = std::io::stdin();
    poll(&mut [PollFd::new(&input, flags)], Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}
