//! Steps many envs at once.

use irgym::in_parallel;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::env::{Env, Outcome, names};
use crate::wait::{wait, was_interrupted};

/// Gives each env its own actions, observations and rewards. No env moves unless every action is valid.
#[pyfunction]
pub fn step_all<'py>(
    py: Python<'py>,
    envs: Vec<PyRef<'py, Env>>,
    actions: Vec<Bound<'py, PyAny>>,
    observations: Vec<Vec<PyBackedStr>>,
    rewards: Vec<Vec<PyBackedStr>>,
    threads: usize,
) -> PyResult<Vec<Outcome<'py>>> {
    let moves =
        envs.iter().zip(&actions).map(|(env, actions)| env.choose_checked(actions)).collect::<PyResult<Vec<_>>>()?;
    let asked: Vec<_> = observations.iter().zip(&rewards).map(|(seen, earned)| (names(seen), names(earned))).collect();
    let mut held = envs.iter().map(|env| env.hold(py)).collect::<PyResult<Vec<_>>>()?;
    let jobs: Vec<_> = held.iter_mut().map(|env| &mut **env).zip(moves.iter().zip(&asked)).collect();
    let steps = wait(py, || {
        // Starting a thread takes as long as a cheap pass, and none is needed to wait for workers that are all under way.
        let are_started = jobs.len() <= threads
            && jobs.iter().all(|(env, ((_, actions), (seen, earned)))| env.start_step(actions, seen, earned));
        let threads = if are_started { 1 } else { threads };
        let steps = in_parallel(threads, jobs, |(env, ((_, actions), (seen, earned)))| {
            (!was_interrupted()).then(|| env.step_with(actions, seen, earned))
        });
        steps.into_iter().collect::<Option<Vec<_>>>().ok_or_else(irgym::Error::interrupted)
    });
    for ((env, held), ((choices, _), (_, earned))) in envs.iter().zip(&held).zip(moves.into_iter().zip(&asked)) {
        env.journal().note(held, choices, earned);
    }
    held.iter().zip(steps?).map(|(env, step)| Outcome::of(py, env, step)).collect()
}
