//! What one reward has paid in an episode.

use irgym_protocol::Digest;

/// A cost at the start of the episode, and when the reward was last asked for.
#[derive(Clone)]
pub(crate) struct Account {
    divisor: f64,
    first: f64,
    latest: f64,
    /// For a noisy cost, the module on which `latest` was measured. Measuring that again would pay for noise.
    pub measured: Option<Digest>,
}

impl Account {
    pub fn new(first: f64, divisor: f64, measured: Option<Digest>) -> Self {
        Self { divisor, first, latest: first, measured }
    }

    /// The reward for bringing the cost to `now`.
    pub fn pay(&mut self, now: f64) -> f64 {
        (std::mem::replace(&mut self.latest, now) - now) / self.divisor
    }

    pub fn total(&self) -> f64 {
        (self.first - self.latest) / self.divisor
    }
}
