//! Ctrl-C, SIGTERM and SIGHUP. They stop irgym by an error, so that commands are killed and results are saved.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use irgym_process::interrupt;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// A call that is blocked, as in a write that nobody reads, never asks whether to stop. It is given this long.
const GRACE: Duration = Duration::from_secs(3);
const STACK_BYTES: usize = 256 << 10;

/// The signal that asked us to stop, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn install() -> std::io::Result<()> {
    // That is how `nohup` asks us to go on. A script's `&` ignores SIGINT unasked, so there it is no such request.
    let heeded = [SIGINT, SIGTERM].into_iter().chain((!interrupt::ignores_hangups()).then_some(SIGHUP));
    for signal in heeded.clone() {
        signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
    }
    interrupt::install(|| SIGNAL.load(Ordering::Relaxed) != 0);

    let mut signals = Signals::new(heeded)?;
    let backstop = move || {
        signals.forever().next();
        std::thread::sleep(GRACE);
        interrupt::wait_for_saves();
        irgym_process::abandon();
        signal_hook::low_level::exit(status().into())
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn::<_, ()>(backstop).map(drop)
}

/// What a shell gives for a process that the signal has ended.
pub fn status() -> u8 {
    128 + SIGNAL.load(Ordering::Relaxed) as u8
}
