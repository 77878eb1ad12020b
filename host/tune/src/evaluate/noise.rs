//! Compares two noisy measurements.

use std::time::{Duration, Instant};

use irgym_protocol::Result;
use serde::Serialize;

/// With fewer, not even a clean sweep would be significant.
pub(crate) const FEWEST_PAIRS: usize = 9;
const MOST_PAIRS: usize = 51;
/// Pairs beyond the fewest are taken while they fit in this.
const PATIENCE: Duration = Duration::from_secs(2);

/// A new value over an old one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Ratio {
    /// The median over the pairs.
    pub median: f64,
    /// A 99% confidence interval for that median, by the sign test.
    pub low: f64,
    pub high: f64,
    pub pairs: usize,
    /// The median of the old values.
    pub old: f64,
}

impl Ratio {
    /// Measures in pairs, with old and new going first in turn, so that a drift in the machine's speed favours neither.
    pub(crate) fn interleaved(old: impl Fn() -> Result<f64>, new: impl Fn() -> Result<f64>) -> Result<Self> {
        let (started, mut pairs) = (Instant::now(), Vec::new());
        while pairs.len() < FEWEST_PAIRS || (pairs.len() < MOST_PAIRS && started.elapsed() < PATIENCE) {
            pairs.push(if pairs.len() % 2 == 0 {
                (old()?, new()?)
            } else {
                new().and_then(|new| Ok((old()?, new)))?
            });
        }
        Ok(Self::of(&pairs))
    }

    fn of(pairs: &[(f64, f64)]) -> Self {
        let sorted = |value: fn(&(f64, f64)) -> f64| {
            let mut values: Vec<_> = pairs.iter().map(value).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        let (ratios, count) = (sorted(|&(old, new)| if old > 0.0 { new / old } else { 1.0 }), pairs.len());
        // The most values that may lie on one side of the median with a chance of half a percent.
        let (mut outside, mut term) = (0, 0.5_f64.powi(count as i32));
        let mut chance = term;
        loop {
            term *= (count - outside) as f64 / (outside + 1) as f64;
            chance += term;
            if chance > 0.005 {
                break;
            }
            outside += 1;
        }
        let old = sorted(|pair| pair.0)[count / 2];
        Self { median: ratios[count / 2], low: ratios[outside], high: ratios[count - 1 - outside], pairs: count, old }
    }

    pub fn is_within_noise(&self) -> bool {
        self.low <= 1.0 && self.high >= 1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ratio(wins: usize, losses: usize) -> Ratio {
        Ratio::of(&[vec![(1.0, 0.9); wins], vec![(1.0, 1.1); losses]].concat())
    }

    #[test]
    fn a_gain_needs_the_sign_test() {
        assert!(!ratio(9, 0).is_within_noise());
        assert!(ratio(8, 1).is_within_noise());
        assert!(!ratio(17, 3).is_within_noise());
        assert!(ratio(16, 4).is_within_noise());
    }
}
