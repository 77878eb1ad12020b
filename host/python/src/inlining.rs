use std::sync::{Mutex, MutexGuard};

use irgym::{Error, Payday};
use pyo3::prelude::*;

use crate::env::Env;
use crate::wait::{exception, wait};

#[pyclass(frozen, module = "irgym._native")]
pub struct Inlining(Mutex<irgym::Inlining>);

/// The caller, the callee, LLVM's own answer, and the features.
type Site = (String, String, bool, Vec<i64>);

#[pymethods]
impl Inlining {
    #[new]
    fn new(py: Python<'_>, env: &Env, cost: &str, is_dense: bool) -> PyResult<Self> {
        let payday = if is_dense { Payday::EachStep } else { Payday::End };
        env.with(py, |env| Ok(Self(env.inlining(cost, payday)?.into())))
    }

    fn site(&self, py: Python<'_>) -> PyResult<Option<Site>> {
        Ok(self.hold(py)?.site().cloned().map(|it| (it.caller, it.callee, it.stock, it.features)))
    }

    fn answer(&self, py: Python<'_>, inline: bool) -> PyResult<f64> {
        let episode = &mut *self.hold(py)?;
        wait(py, || episode.answer(inline))
    }

    fn action(&self, py: Python<'_>) -> PyResult<String> {
        Ok(self.hold(py)?.action().to_string())
    }
}

impl Inlining {
    fn hold(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, irgym::Inlining>> {
        self.0.try_lock().map_err(|_| exception(py, &Error::usage("the env is in use by another thread")))
    }
}
