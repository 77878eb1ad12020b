//! Measures many pipelines from one state, which does not move.

mod meter;
mod programs;
mod walk;

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::{Arc, Mutex, PoisonError};

use irgym_protocol::{Action, Error, ErrorKind, Result, Value};

use self::meter::{Meter, Shared};
use self::walk::{Rest, Walk};
use crate::actions::is_deterministic;
use crate::{Env, in_parallel};

/// More lots than workers even out their loads, but pipelines share their work only within a lot.
const LOTS_FOR_A_WORKER: usize = 2;

/// What became of one pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Score {
    /// One for each space. A space that failed leaves the others as they are.
    pub values: Vec<Option<Arc<Value>>>,
    /// The first thing that went wrong.
    pub error: Option<Error>,
}

impl Score {
    pub fn failed(spaces: usize, error: Error) -> Self {
        Self { values: vec![None; spaces], error: Some(error) }
    }

    /// The value of a space that is a number.
    pub fn number(&self, space: usize) -> Option<f64> {
        self.values[space].as_deref()?.as_number()
    }
}

impl Env {
    /// For each pipeline, what a fork would observe after taking its actions as one step.
    ///
    /// What is wrong with a pipeline goes in its score, as does the error that stands in its place. The work is shared
    /// among `jobs` workers, which are kept for the next call. A noisy space gets only one, and no other beside it.
    pub fn score(
        &mut self,
        pipelines: &[Result<Vec<Action>>],
        spaces: &[&str],
        jobs: NonZero<usize>,
    ) -> Result<Vec<Score>> {
        let mut own = self.fork()?;
        let shared = Shared::new(&mut own, spaces)?;
        let mut rows =
            Vec::from_iter(pipelines.iter().enumerate().filter_map(|(row, it)| Some((row, &**it.as_ref().ok()?))));
        rows.iter().for_each(|(_, actions)| self.engine().count(actions.len(), spaces.len()));
        sort(&mut rows);

        // Another worker gets here by replay, which must give this very state.
        let can_share = !shared.is_noisy && self.actions().iter().all(is_deterministic);
        let jobs = if can_share { jobs.get().min(rows.len()).max(1) } else { 1 };
        let lot = rows.len().div_ceil(if jobs == 1 { 1 } else { jobs * LOTS_FOR_A_WORKER }).max(1);
        let lots = Mutex::new(rows.chunks(lot));
        let next = || lots.lock().unwrap_or_else(PoisonError::into_inner).next();
        let helpers = Vec::from_iter(self.engine().helpers(jobs - 1).iter().map(|engine| own.copy_on(engine)));
        let done = in_parallel(jobs, [own].into_iter().chain(helpers), |mut env| {
            let mut start = env.state()?;
            let mut walk = Walk::new(Meter::new(env, &shared), &start);
            while let Some(lot) = next() {
                walk.from(start.fork()?, lot.into())?;
            }
            Ok(walk.scores)
        });

        let unread = pipelines.iter().enumerate().filter_map(|(row, it)| Some((row, it.as_ref().err()?)));
        let mut scores = Vec::from_iter(unread.map(|(row, error)| (row, Score::failed(spaces.len(), error.clone()))));
        scores.extend(done.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten());
        scores.sort_by_key(|(row, _)| *row);
        Ok(scores.into_iter().map(|(_, score)| score).collect())
    }
}

/// Brings together the pipelines that start alike.
fn sort(rows: &mut [Rest]) {
    let mut numbers = HashMap::new();
    rows.sort_by_cached_key(|&(_, actions)| {
        let number = |action| {
            let next = numbers.len();
            *numbers.entry(action).or_insert(next)
        };
        Vec::from_iter(actions.iter().map(number))
    });
}

/// Passes on an error that any other pipeline would meet too.
fn own_fault(error: Error) -> Result<Error> {
    if matches!(error.kind, ErrorKind::System | ErrorKind::Interrupted) { Err(error) } else { Ok(error) }
}
