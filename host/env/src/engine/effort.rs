//! Counts what envs are asked for, so that a policy's result can be set beside what it took.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::Engine;

/// What has been asked for, whether or not a cache had the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effort {
    /// Several actions at once are one step, and so is each pipeline that is scored.
    pub steps: u64,
    pub actions: u64,
    /// Rewards count too.
    pub observations: u64,
}

#[derive(Default)]
pub(super) struct Tally([AtomicU64; 3]);

impl Engine {
    /// That of all its envs and their forks, since this was last called.
    pub fn take_effort(&self) -> Effort {
        let [steps, actions, observations] = self.shared.tally.0.each_ref().map(|count| count.swap(0, Relaxed));
        Effort { steps, actions, observations }
    }

    pub(crate) fn count(&self, actions: usize, observations: usize) {
        for (count, more) in self.shared.tally.0.iter().zip([actions.min(1), actions, observations]) {
            count.fetch_add(more as u64, Relaxed);
        }
    }
}
