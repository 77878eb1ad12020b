//! The worker's memory, as the watchdog samples it.
//!
//! A resource limit would count wasmtime's reserved addresses, and the user's commands would inherit it.

use std::io::Write;

use irgym_llvm::lifeline;
use irgym_process::memory;
use irgym_protocol::GROWTH_MARK;

/// A call leaves a note each time that it has added this much.
const STRIDE: u64 = 32 << 20;

pub struct Gauge {
    limit: u64,
    /// The watchdog's count of calls at the last sample. An odd one is a call under way.
    call: u64,
    last: u64,
    before_call: u64,
    noted: u64,
}

impl Gauge {
    pub fn new(limit: u64) -> Self {
        Self { limit, call: 0, last: 0, before_call: 0, noted: 0 }
    }

    /// Takes a sample, and says whether the call under way has gone past the limit.
    pub fn is_over_limit(&mut self, call: u64) -> bool {
        let is_busy = call % 2 == 1;
        if call != self.call {
            (self.call, self.before_call, self.noted) = (call, self.last, self.last);
        } else if !is_busy {
            return false;
        }
        self.last = memory::used();
        let is_over = is_busy && self.last > self.limit;
        // A worker that the kernel kills has no last words, so it says where it is as it grows.
        if is_over || is_busy && self.last > self.noted + STRIDE {
            self.noted = self.last;
            lifeline::report();
            let note = format!("\n{GROWTH_MARK}{} {}\n", self.before_call, self.last);
            let _ = std::io::stderr().write_all(note.as_bytes());
        }
        is_over
    }
}
