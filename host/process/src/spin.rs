//! Waiting for a socket without sleeping.
//!
//! Waking a sleeping core takes longer than most passes on a small program do, and a worker that sleeps between steps
//! is often woken on another core, away from the cache that holds its module.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::fork::Lazy;

/// After this long, a wake-up is a small part of the wait.
const LIMIT: Duration = Duration::from_millis(1);
/// Giving way takes this long only if another thread wanted the core.
const CONTENDED: Duration = Duration::from_micros(50);
const LONGEST_REST: u32 = 1024;

/// Under a container's CPU quota, even an idle core's time is taken from the work.
static MAY_SPIN: Lazy<bool> = Lazy::new(|| {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed:")).unwrap_or_default();
    let cores: u32 = mask.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum();
    cores > 1 && std::thread::available_parallelism().is_ok_and(|granted| granted.get() >= cores as usize)
});

/// Spins while nothing else wants the core, and ever more rarely if something does.
#[derive(Default)]
pub struct Spinner {
    /// How many waits are still to go without spinning.
    resting: u32,
    last_rest: u32,
}

impl Spinner {
    /// Says whether the socket became readable. If not, it is time to sleep in [`is_readable`].
    pub fn spin(&mut self, socket: impl AsFd) -> bool {
        if self.resting > 0 || !*MAY_SPIN {
            self.resting = self.resting.saturating_sub(1);
            return false;
        }
        let started = Instant::now();
        let mut looked = started;
        while looked - started < LIMIT && !is_readable(&socket, Some(Duration::ZERO)).unwrap_or(false) {
            std::thread::yield_now();
            let before = std::mem::replace(&mut looked, Instant::now());
            if looked - before > CONTENDED {
                self.last_rest = (2 * self.last_rest + 1).min(LONGEST_REST);
                self.resting = self.last_rest;
                return false;
            }
        }
        self.last_rest -= self.last_rest.div_ceil(4);
        looked - started < LIMIT
    }
}

/// Sleeps until the socket is readable, or `patience` is over.
///
/// A `read` that blocked would also be woken, for nothing, each time that the other end reads.
pub fn is_readable(socket: impl AsFd, patience: Option<Duration>) -> io::Result<bool> {
    let patience = patience.and_then(|patience| Timespec::try_from(patience).ok());
    Ok(poll(&mut [PollFd::new(&socket, PollFlags::IN)], patience.as_ref())? > 0)
}
