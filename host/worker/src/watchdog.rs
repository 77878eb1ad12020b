//! A thread that ends the worker when LLVM hangs or eats memory, or the supervisor goes away. LLVM cannot be interrupted.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use irgym_llvm::lifeline;
use irgym_process::Scratch;
use irgym_protocol::{MEMORY_STATUS, TIMEOUT_STATUS};

use crate::gauge::Gauge;
use crate::link;

const TICK: Duration = Duration::from_millis(25);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// The timeout is for each pass. Passes that go on starting each other get this many timeouts in all.
const TIMEOUTS_FOR_A_PIPELINE: u32 = 10;
const KEPT_OUTPUT: i64 = 4 << 20;

/// These count up on entry and on exit, so an odd number is work under way, and an unchanged one the same work.
static CALL: AtomicU64 = AtomicU64::new(0);
static LLVM_WORK: AtomicU64 = AtomicU64::new(0);
static TIMEOUT_MICROSECONDS: AtomicU64 = AtomicU64::new(u64::MAX);

/// The current call's timeout for each pass, lowering and command.
pub fn timeout() -> Duration {
    Duration::from_micros(TIMEOUT_MICROSECONDS.load(Relaxed))
}

pub fn set_timeout(timeout: Duration) {
    TIMEOUT_MICROSECONDS.store(timeout.as_micros().try_into().unwrap_or(u64::MAX), Relaxed);
}

pub fn while_busy<T>(work: impl FnOnce() -> T) -> T {
    counted(&CALL, work)
}

/// For a wait within [`while_busy`], between one call's reply and the next call.
pub fn while_idle<T>(wait: impl FnOnce() -> T) -> T {
    counted(&CALL, wait)
}

/// Runs a call into LLVM under the timeout. `activity` completes "LLVM crashed in …". Calls must not nest.
pub fn in_llvm<T>(activity: &str, work: impl FnOnce() -> T) -> T {
    lifeline::set_activity(activity);
    let result = counted(&LLVM_WORK, work);
    lifeline::set_activity("");
    result
}

/// For work that LLVM has called back for, within [`in_llvm`] of this activity. The timeout starts again after it.
pub fn outside_llvm<T>(activity: &str, work: impl FnOnce() -> T) -> T {
    lifeline::set_activity("");
    let result = counted(&LLVM_WORK, work);
    lifeline::set_activity(activity);
    result
}

fn counted<T>(counter: &AtomicU64, work: impl FnOnce() -> T) -> T {
    counter.fetch_add(1, Relaxed);
    let result = work();
    counter.fetch_add(1, Relaxed);
    result
}

/// Ends the worker and what it started, from any thread.
pub fn exit(status: i32) -> ! {
    irgym_process::abandon();
    lifeline::exit(status)
}

pub fn start(memory_limit: u64) {
    let supervisor = rustix::process::getppid();
    Scratch::sweep();
    std::thread::spawn(move || {
        let (mut call, mut work, mut pass) = (Age::new(), Age::new(), Age::new());
        let (mut last_heartbeat, mut gauge) = (Instant::now(), Gauge::new(memory_limit));
        loop {
            std::thread::sleep(TICK);
            // A forked copy of the supervisor may hold the socket open, so the parent is watched too.
            if link::is_closed() || rustix::process::getppid() != supervisor {
                exit(0);
            }
            let (call_number, work_number) = (CALL.load(Relaxed), LLVM_WORK.load(Relaxed));
            if call.of(call_number) > HEARTBEAT && call_number % 2 == 1 && last_heartbeat.elapsed() > HEARTBEAT {
                link::heartbeat();
                last_heartbeat = Instant::now();
            }
            let (work_age, pass_age) = (work.of(work_number), pass.of(work_number + lifeline::passes_started()));
            if work_number % 2 == 1 && (pass_age > timeout() || work_age / TIMEOUTS_FOR_A_PIPELINE > timeout()) {
                lifeline::report();
                exit(TIMEOUT_STATUS);
            }
            bound_output();
            if gauge.is_over_limit(call_number) {
                exit(MEMORY_STATUS);
            }
        }
    });
}

/// Standard error is a file in the supervisor's memory, and a pass that keeps writing would fill it.
fn bound_output() {
    let output = std::io::stderr();
    if rustix::fs::fstat(&output).is_ok_and(|status| status.st_size > KEPT_OUTPUT) {
        let _ = rustix::fs::ftruncate(&output, 0);
    }
}

/// How long a counter has kept its value.
struct Age(u64, Instant);

impl Age {
    fn new() -> Self {
        Self(0, Instant::now())
    }

    fn of(&mut self, value: u64) -> Duration {
        if self.0 != value {
            *self = Self(value, Instant::now());
        }
        self.1.elapsed()
    }
}
