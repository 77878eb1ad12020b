//! Why a worker died, from how it ended and what it wrote during its last call.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use irgym_process::{memory, text};
use irgym_protocol::{DEATH_MARK, Error, ErrorKind, GROWTH_MARK, MEMORY_STATUS, PASS_MARK, TIMEOUT_STATUS};
use rustix::process::Signal;

pub(super) const WORKER: &str = "irgym-worker";

/// A worker that is killed above this size, or above half its limit, is taken to have been killed for its size.
const LARGE: u64 = 256 << 20;
/// A call is not blamed for a worker's size if one part in this many was there before the call.
const CROWDED: u64 = 4;
/// What LLVM, C++ and Rust say as they give up on an allocation.
const REFUSED: [&str; 4] = ["out of memory", "llocation failed", "bad_alloc", "memory allocation of"];

/// Why a call has no reply. In each case the worker is gone.
pub(crate) enum Death {
    /// The same call would end the same way, or the user has given up on it.
    Final(Error),
    /// It was killed from outside, so a new worker may well succeed.
    Killed(Error),
    /// It ran out of memory while it held much from earlier calls, so an empty worker may succeed.
    Crowded(Error),
}

/// A worker's standard error, with its marks taken out.
#[derive(Default)]
pub(super) struct LastWords<'a> {
    pub output: String,
    /// What LLVM was doing when the worker saw its end coming.
    activity: Option<&'a str>,
    growth: Option<Growth<'a>>,
}

/// The last size that the worker noted during the call.
#[derive(Clone, Copy)]
struct Growth<'a> {
    before: u64,
    now: u64,
    activity: Option<&'a str>,
}

impl<'a> LastWords<'a> {
    pub fn read(written: &'a str) -> Self {
        let (mut words, mut others) = (Self::default(), Vec::new());
        for line in written.lines() {
            if let Some(activity) = line.strip_prefix(DEATH_MARK) {
                words.activity = Some(activity);
            } else if let Some((before, now)) = line.strip_prefix(GROWTH_MARK).and_then(|sizes| sizes.split_once(' ')) {
                let [before, now] = [before, now].map(|size| size.parse().unwrap_or_default());
                words.growth = Some(Growth { before, now, activity: words.activity.take() });
            } else if !line.is_empty() {
                others.push(line);
            }
        }
        Self { output: text::last_lines(others.join("\n").as_bytes()), ..words }
    }

    pub fn verdict(&self, status: ExitStatus, timeout: Duration, limit: u64) -> Death {
        if let Some(death) = self.lack_of_memory(status, limit) {
            return death;
        }
        let ending = text::ending(status);
        let Some(activity) = self.activity else {
            let error = Error::new(ErrorKind::Crash, format_args!("{WORKER} {ending}")).note(&self.output);
            let hint = if is_killed(status) { "the kernel sends that signal when memory runs out" } else { "" };
            return Death::Killed(error.note(hint));
        };
        let error = if status.code() == Some(TIMEOUT_STATUS) {
            let seconds = timeout.as_secs_f64();
            Error::new(ErrorKind::Timeout, format_args!("LLVM timed out after {seconds} s in {activity}"))
        } else if status.code().is_some() {
            Error::new(ErrorKind::Crash, format_args!("LLVM stopped with a fatal error in {activity}"))
                .note(&self.output)
        } else {
            Error::new(ErrorKind::Crash, format_args!("LLVM crashed in {activity}: it {ending}")).note(&self.output)
        };
        Death::Final(Error { pass: pass_of(self.activity), ..error })
    }

    fn lack_of_memory(&self, status: ExitStatus, limit: u64) -> Option<Death> {
        let Growth { before, now, activity } = self.growth.unwrap_or(Growth { before: 0, now: 0, activity: None });
        let activity = self.activity.or(activity);
        let place = activity.map(|activity| format!(" in {activity}")).unwrap_or_default();
        let (problem, advice) = if status.code() == Some(MEMORY_STATUS) {
            (
                format!("went past its memory limit of {} MiB{place}", limit >> 20),
                "raise it with --worker-memory MIB (`worker_memory` in Python, in Rust and in a project file)".into(),
            )
        } else if is_killed(status) && now >= LARGE.min(limit / 2) {
            (
                format!("was killed{place}, when it had grown to {} MiB of memory", now >> 20),
                "the machine or the container has probably run out: give it more, or run fewer jobs at once".into(),
            )
        } else {
            let allowed = memory::address_limit().filter(|_| REFUSED.iter().any(|it| self.output.contains(it)))?;
            (format!("ran out of memory{place}"), format!("`ulimit` allows it {} MiB: raise that", allowed >> 20))
        };
        let error = Error::new(ErrorKind::Memory, format_args!("{WORKER} {problem}")).note(advice);
        let error = Error { pass: pass_of(activity), ..error };
        Some(if before >= now / CROWDED { Death::Crowded(error) } else { Death::Final(error) })
    }
}

fn is_killed(status: ExitStatus) -> bool {
    status.signal() == Some(Signal::KILL.as_raw())
}

fn pass_of(activity: Option<&str>) -> Option<String> {
    activity?.strip_prefix(PASS_MARK).map(String::from)
}
