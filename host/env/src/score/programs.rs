//! Scores the same pipelines on each of many programs.

use std::num::NonZero;
use std::sync::Arc;

use irgym_protocol::{Action, Result};

use super::{Score, own_fault};
use crate::{Engine, Env, InOrder, Pool, Selection};

/// With this many of a thing for each worker, the workers end at about the same time.
const ENOUGH: u64 = 4;

impl Engine {
    /// [`Env::score`] from the start of each program, which comes with its name. One that cannot be loaded has that
    /// error in each of its scores.
    pub fn score(
        &self,
        programs: Selection,
        pipelines: Arc<[Result<Vec<Action>>]>,
        spaces: &[&str],
        jobs: NonZero<usize>,
    ) -> Result<InOrder<Selection, (String, Vec<Score>)>> {
        let mut is_exact = true;
        for space in spaces {
            is_exact &= self.catalog()?.observation(space)?.space().deterministic;
        }
        // A worker that has a program to itself can share the most among its pipelines.
        let enough = ENOUGH.saturating_mul(jobs.get() as u64);
        let by_program = is_exact && programs.size() >= enough.min(pipelines.len() as u64);
        let (outer, inner) = if by_program { (jobs.get(), NonZero::<usize>::MIN) } else { (1, jobs) };
        let spaces = Vec::from_iter(spaces.iter().map(|&space| space.to_owned()));
        Ok(Pool::new(self, outer).stream(programs, move |engine, task| {
            let env = task.spec.and_then(|spec| Env::on(engine, spec.load()?));
            let scores = match env {
                Ok(mut env) => env.score(&pipelines, &Vec::from_iter(spaces.iter().map(String::as_str)), inner)?,
                Err(error) => vec![Score::failed(spaces.len(), own_fault(error)?); pipelines.len()],
            };
            Ok((task.name, scores))
        }))
    }
}
