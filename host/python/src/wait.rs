//! Calls that block: they release the GIL, answer Ctrl-C, and turn errors and notices into Python's.

use std::cell::RefCell;

use irgym::{Error, Notice};
use irgym_process::fork::Lock;
use irgym_process::{interrupt, text};
use pyo3::prelude::*;

const ERRORS: &str = "irgym.errors";

/// Kept until the call ends, because a warning can raise, and can run code that uses the engine.
static NOTICES: Lock<Vec<Notice>> = Lock::new(Vec::new(), Vec::new);

thread_local! {
    /// What a signal handler raised while this thread was waiting.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Does work without the GIL. Whatever takes an engine's turn must come through here: a waiting call holds
/// that turn while it takes the GIL to look for signals.
pub fn wait<T: Send>(py: Python<'_>, work: impl FnOnce() -> irgym::Result<T> + Send) -> PyResult<T> {
    let result = py.detach(work);
    if let Some(raised) = RAISED.take() {
        return Err(raised);
    }
    let notices = std::mem::take(&mut *NOTICES.lock());
    for notice in notices {
        match notice {
            Notice::Warning(warning) => py.import(ERRORS)?.call_method1("_warn", (text::escape(&warning),))?,
            Notice::Printed(text) => py.import(ERRORS)?.call_method1("_print", (text::escape(&text),))?,
            Notice::Log { plugin, text } => {
                py.import(ERRORS)?.call_method1("_log", (plugin, text::escape_line(&text)))?
            }
        };
    }
    result.map_err(|error| exception(py, &error))
}

pub fn notify(notice: &Notice) {
    NOTICES.lock().push(notice.clone());
}

/// Runs Python's signal handlers, and says whether one has raised during this call.
pub fn is_interrupted() -> bool {
    if !was_interrupted() {
        RAISED.set(Python::try_attach(|py| py.check_signals().err()).flatten());
    }
    was_interrupted()
}

/// What is known already, which costs no GIL.
pub fn was_interrupted() -> bool {
    RAISED.with_borrow(Option::is_some) || interrupt::from_leader() == Some(true)
}

pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let arguments = (format!("{:?}", error.kind), text::escape(&error.message), error.reproducer.as_deref());
    let made = py.import(ERRORS).and_then(|errors| errors.call_method1("_from_native", arguments));
    made.map_or_else(|failure| failure, PyErr::from_value)
}
