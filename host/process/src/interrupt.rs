//! Ctrl-C. Children are in process groups of their own, so every wait asks here whether to give up.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use irgym_protocol::{Error, Result};

/// How often a wait asks.
pub const INTERVAL: Duration = Duration::from_millis(50);

static IS_INTERRUPTED: OnceLock<fn() -> bool> = OnceLock::new();
static SAVES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static LEADER_INTERRUPTED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Sets the question, once for the process. Without one, nothing is ever interrupted.
pub fn install(is_interrupted: fn() -> bool) {
    IS_INTERRUPTED.get_or_init(|| is_interrupted);
}

/// Python can answer only on its main thread, so a thread of ours goes by a flag that its leader sets.
pub fn follow(interrupted: Arc<AtomicBool>) {
    LEADER_INTERRUPTED.with(|flag| drop(flag.set(interrupted)));
}

/// What this thread's leader says, if it follows one.
pub fn from_leader() -> Option<bool> {
    LEADER_INTERRUPTED.with(|flag| flag.get().map(|flag| flag.load(Ordering::Relaxed)))
}

/// Whether SIGHUP is ignored, as it is under `nohup`.
#[allow(unsafe_code, reason = "only libc can ask")]
pub fn ignores_hangups() -> bool {
    // SAFETY: all zeroes are a valid action, and with no new one given, the call only fills in the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Does work that [`wait_for_saves`] lets finish.
pub fn while_saving<T>(save: impl FnOnce() -> T) -> T {
    SAVES.fetch_add(1, Ordering::Relaxed);
    let result = save();
    SAVES.fetch_sub(1, Ordering::Relaxed);
    result
}

/// For a process that is about to exit without unwinding.
pub fn wait_for_saves() {
    while SAVES.load(Ordering::Relaxed) > 0 {
        std::thread::sleep(INTERVAL);
    }
}

pub fn check() -> Result<()> {
    let is_interrupted = from_leader().unwrap_or_else(|| IS_INTERRUPTED.get().is_some_and(|ask| ask()));
    if is_interrupted { Err(Error::interrupted()) } else { Ok(()) }
}
