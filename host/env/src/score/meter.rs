//! Measures the modules that pipelines end at: equal ones once, and a noisy cost for long enough.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use irgym_protocol::{Digest, Result, Value, ask};

use super::{Score, own_fault};
use crate::env::number;
use crate::{Env, State};

/// A noisy cost is measured again until it has taken this long, or has this many samples.
const NOISY_TIME: Duration = Duration::from_millis(500);
const MOST_SAMPLES: usize = 101;

/// What the workers of one call have in common.
pub(super) struct Shared<'a> {
    pub spaces: &'a [&'a str],
    pub is_noisy: bool,
    pub is_per_step: bool,
    /// The places of the noisy costs among the spaces.
    sampled: Vec<usize>,
    known: Mutex<HashMap<Digest, Score>>,
}

pub(super) struct Meter<'a> {
    pub shared: &'a Shared<'a>,
    env: Env,
    /// How long each took last time. Counting instructions is quicker than finding out that it need not be done.
    identifying: Duration,
    measuring: Duration,
}

impl<'a> Shared<'a> {
    /// Fails on a name that is no space. It gives the env the settings that the spaces ask for.
    pub fn new(env: &mut Env, spaces: &'a [&'a str]) -> Result<Self> {
        let (is_noisy, is_per_step, sampled, known) = Default::default();
        let mut shared = Self { spaces, is_noisy, is_per_step, sampled, known };
        for (place, name) in spaces.iter().enumerate() {
            let observation = env.engine().catalog()?.observation(name)?;
            let space = observation.space();
            shared.is_noisy |= !space.deterministic;
            shared.is_per_step |= space.is_per_step();
            shared.sampled.extend((!space.deterministic && space.cost_floor.is_some()).then_some(place));
            for (setting, value) in space.search_settings() {
                let key = format!("{}.{setting}", observation.plugin().manifest.name);
                if !env.options().contains_key(&key) && env.engine().catalog()?.check_option(&key).is_ok() {
                    env.set_option(&key, value)?;
                }
            }
        }
        Ok(shared)
    }

    fn known(&self) -> MutexGuard<'_, HashMap<Digest, Score>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Meter<'a> {
    pub fn new(env: Env, shared: &'a Shared<'a>) -> Self {
        Self { shared, env, identifying: Duration::ZERO, measuring: Duration::MAX }
    }

    pub fn measure(&mut self, state: &mut State) -> Result<Score> {
        let failed = |error| Ok(Score::failed(self.shared.spaces.len(), own_fault(error)?));
        self.recall_or_measure(state).or_else(failed)
    }

    fn recall_or_measure(&mut self, state: &mut State) -> Result<Score> {
        let mut identity = None;
        if !self.shared.is_per_step && (self.shared.is_noisy || self.measuring / 2 > self.identifying) {
            let started = Instant::now();
            identity = Some(state.request(|state| ask::Identify { state })?);
            self.identifying = started.elapsed();
        }
        if let Some(score) = identity.and_then(|identity| self.shared.known().get(&identity).cloned()) {
            return Ok(score);
        }
        let started = Instant::now();
        let mut values = self.env.observe_at(state, self.shared.spaces)?;
        self.measuring = started.elapsed();
        for (&place, turn) in self.shared.sampled.iter().zip(1..) {
            let until = started + NOISY_TIME * turn;
            values[place] = values[place].clone().and_then(|first| self.median(state, place, first, until));
        }
        let errors = values.iter().filter_map(|value| value.clone().err()).map(own_fault);
        let error = errors.collect::<Result<Vec<_>>>()?.into_iter().next();
        let score = Score { values: values.into_iter().map(Result::ok).collect(), error };
        self.shared.known().extend(identity.map(|identity| (identity, score.clone())));
        Ok(score)
    }

    fn median(&mut self, state: &mut State, place: usize, first: Arc<Value>, until: Instant) -> Result<Arc<Value>> {
        let mut samples = vec![first];
        while Instant::now() < until && samples.len() < MOST_SAMPLES {
            samples.push(self.env.observe_at(state, &self.shared.spaces[place..=place])?.remove(0)?);
        }
        samples.sort_by(|a, b| number(a).total_cmp(&number(b)));
        Ok(samples.swap_remove((samples.len() - 1) / 2))
    }
}
