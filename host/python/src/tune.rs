use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};

use irgym_process::{files, interrupt};
use irgym_tune::Progress;
use pyo3::prelude::*;

use crate::engine::Engine;
use crate::keywords;
use crate::wait::{is_interrupted, notify, wait};

/// Returns the outcome as JSON, and the remarks on it.
#[pyfunction]
pub fn tune(
    py: Python<'_>,
    worker: Option<PathBuf>,
    #[pyo3(from_py_with = crate::names::many)] programs: Vec<String>,
    flags: Vec<OsString>,
    progress: Py<PyAny>,
) -> PyResult<(String, Vec<String>)> {
    let mut raised = None;
    let outcome = wait(py, || {
        let mut options = keywords::options(flags)?;
        (options.notify, options.worker) = (Arc::new(notify), worker);
        let (options, sources) = (&options, &options.sources(&programs)?);
        let (sender, receiver) = channel();
        // Only this thread can run Python's signal handlers, so the search has another.
        std::thread::scope(|scope| {
            let search = scope.spawn(move || {
                interrupt::follow(options.stop.clone());
                irgym_tune::tune(sources, options, &|progress| sender.send(*progress).unwrap_or_default())
            });
            loop {
                match receiver.recv_timeout(interrupt::INTERVAL) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    Ok(Progress { seconds, evaluations, fraction, baseline, best, .. }) if raised.is_none() => {
                        let arguments = (seconds, evaluations, fraction, baseline, best);
                        raised = Python::attach(|py| progress.call1(py, arguments).err());
                    }
                    _ => {}
                }
                options.stop.fetch_or(raised.is_some() || is_interrupted(), Ordering::Relaxed);
            }
            search.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    });
    raised.map_or(outcome, Err).map(|outcome| (outcome.json().to_string(), outcome.remarks()))
}

/// Whole or not at all, for the results that a node sends back.
#[pyfunction]
pub fn write_file(py: Python<'_>, path: PathBuf, contents: &[u8]) -> PyResult<()> {
    wait(py, || files::write(&path, contents))
}

/// Returns clang's exit status, or a signal's number below 0.
#[pyfunction]
pub fn cc(
    py: Python<'_>,
    engine: &Engine,
    recipe: PathBuf,
    arguments: Vec<std::ffi::OsString>,
    is_strict: bool,
) -> PyResult<i32> {
    let cc = irgym_tune::Cc { task: irgym_tune::Task::Follow(recipe), is_strict };
    let status = wait(py, || cc.run(&arguments, engine.0.settings()))?;
    Ok(status.code().or(status.signal().map(|signal| -signal)).unwrap_or(1))
}
