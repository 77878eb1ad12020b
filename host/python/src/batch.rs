//! Steps many envs at once.

use irgym::in_parallel;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::env::{Env, Outcome, names};
use crate::wait::{wait, was_interrupted};

/// Gives each env its own list of actions. No env moves unless every list is valid.
#[pyfunction]
pub fn step_all<'py>(
    py: Python<'py>,
    mut envs: Vec<PyRefMut<'py, Env>>,
    actions: Vec<Bound<'py, PyAny>>,
    observations: Vec<PyBackedStr>,
    rewards: Vec<PyBackedStr>,
    threads: usize,
) -> PyResult<Vec<Outcome<'py>>> {
    let moves = envs.iter().zip(&actions).map(|(env, actions)| env.choose(actions)).collect::<PyResult<Vec<_>>>()?;
    let jobs: Vec<_> = envs.iter_mut().map(|env| &mut **env).zip(moves).collect();
    let (observations, rewards) = (names(&observations), names(&rewards));
    let steps = wait(py, || {
        // Starting a thread takes as long as a cheap pass, and none is needed to wait for workers that are all under way.
        let are_started =
            jobs.len() <= threads && jobs.iter().all(|(env, chosen)| env.start(chosen, &observations, &rewards));
        let threads = if are_started { 1 } else { threads };
        let steps = in_parallel(threads, jobs, |(env, chosen)| {
            (!was_interrupted()).then(|| env.play(chosen, &observations, &rewards))
        });
        steps.into_iter().collect::<Option<Vec<_>>>().ok_or_else(irgym::Error::interrupted)
    })?;
    envs.iter().zip(steps).map(|(env, step)| env.outcome(py, step)).collect()
}
