//! Steps many envs at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use irgym_process::interrupt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::env::{Env, Outcome, names};
use crate::wait::{follow, is_interrupted, wait, was_interrupted};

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
        Ok(in_parallel(jobs, threads, |(env, chosen)| env.play(chosen, &observations, &rewards)))
    })?;
    envs.iter().zip(steps).map(|(env, step)| env.outcome(py, step)).collect()
}

/// Results are in the jobs' order, unless Ctrl-C has left some out. Passes differ widely in cost, so each thread
/// takes the next job when it is free. No thread outlasts the call, which keeps `os.fork` safe.
fn in_parallel<J: Send, T: Send>(jobs: Vec<J>, threads: usize, work: impl Fn(J) -> T + Sync) -> Vec<T> {
    let followers = threads.min(jobs.len()).saturating_sub(1);
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let interrupted = Arc::new(AtomicBool::new(false));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let results = || {
        let jobs = std::iter::from_fn(next).take_while(|_| !was_interrupted());
        jobs.map(|(index, job)| (index, work(job))).collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 0..followers {
            let (sender, interrupted) = (sender.clone(), interrupted.clone());
            // If no thread can be had, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                follow(interrupted);
                sender.send(results()).is_ok()
            });
        }
        drop(sender);
        let mut done = results();
        loop {
            match receiver.recv_timeout(interrupt::INTERVAL) {
                Ok(more) => done.extend(more),
                Err(RecvTimeoutError::Timeout) => interrupted.store(is_interrupted(), Ordering::Relaxed),
                Err(RecvTimeoutError::Disconnected) => return done,
            }
        }
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
