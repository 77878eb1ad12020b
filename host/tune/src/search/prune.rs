//! Drops the parts of a recipe that earn nothing, and finds what the rest earn.

use std::sync::Arc;

use irgym_protocol::Result;
use irgym_protocol::choices::{Choice, Edit, Name};

use super::credit::{Earning, Part};
use super::file::{Judge, Search};
use super::moves::{Move, Scored, applied, score, take_disjoint};
use super::repeat::REPEATS;
use crate::evaluate::evaluator::Trial;

impl Search<'_> {
    /// About how many evaluations it will take to check and prune the recipe.
    pub fn finishing_effort(&self, will_prune: bool) -> usize {
        let Some(best) = self.best() else { return 0 };
        let own = best.choices.functions.values().map(Vec::len);
        let own = if self.evaluator.cost.is_priced { own.max().unwrap_or(0) } else { own.sum() };
        2 * (REPEATS + if will_prune { best.choices.module.len() + own + 8 } else { 0 })
    }

    /// Goes on until nothing more can be dropped, or the evaluator's deadline.
    pub fn prune(&mut self, judge: Judge) -> Result<()> {
        let searched = self.evaluator.counts.evaluations;
        self.evaluator.allowance = u64::MAX;
        let result = self.prune_fully(judge);
        let counts = &mut self.evaluator.counts;
        counts.pruning_evaluations += std::mem::replace(&mut counts.evaluations, searched) - searched;
        result
    }

    fn prune_fully(&mut self, judge: Judge) -> Result<()> {
        while let Some(before) = self.best().cloned() {
            let idle = self.weigh(&before)?;
            let pruned = self.drop_idle(before.clone(), idle)?;
            let is_same = pruned.choices == before.choices;
            let most = before.cost() + self.evaluator.cost.least_gain(before.cost());
            let pruned = match pruned.object == before.object {
                _ if is_same => None,
                true => Some(pruned),
                false => self.approved(&pruned, most, judge)?,
            };
            let Some(pruned) = pruned else {
                self.is_pruned = is_same && !self.evaluator.is_spent();
                break;
            };
            let is_kept = |earning: &Earning| {
                pruned.choices.parts().any(|part| part == (earning.function.as_ref(), &earning.choice))
            };
            self.earnings.retain(is_kept);
            self.replace(Part::Pruning, pruned);
        }
        self.is_pruned |= self.best().is_none();
        Ok(())
    }

    /// Tries the recipe without each part, and returns the removals that cost nothing.
    fn weigh(&mut self, best: &Trial) -> Result<Vec<Move>> {
        let removal = |(function, choice): (Option<&Name>, &Choice)| {
            let is_priced = self.evaluator.cost.is_priced;
            let footprint =
                function.filter(|_| is_priced).map(|name| self.proposer.calls.footprint_of(best, name, choice));
            let edit = match choice.cancels() {
                Some(cancelled) => Edit { function: function.cloned(), choice: cancelled, take: true },
                None => Edit { function: function.cloned(), choice: choice.clone(), take: false },
            };
            Move { edits: vec![edit], footprint: footprint.unwrap_or_default(), entries: Vec::new() }
        };
        // Removals in the back end are kept apart, so that their probes reuse the optimised module.
        let (mut back, mut middle): (Vec<_>, Vec<_>) =
            best.choices.parts().map(removal).partition(|tried| !tried.edits[0].choice.stage().optimises());
        let mut probes = Vec::new();
        for moves in [&mut back, &mut middle] {
            moves.sort_by_key(|tried| tried.footprint.is_empty());
            probes.extend(std::iter::from_fn(|| Some(take_disjoint(moves)).filter(|probe| !probe.is_empty())));
        }
        let trials = self.evaluator.evaluate(probes.iter().map(|moves| applied(&best.choices, moves)).collect())?;

        let mut idle = Vec::new();
        for (moves, trial) in probes.into_iter().zip(trials) {
            let Some(trial) = trial else {
                if !self.evaluator.is_spent() && moves.len() == 1 {
                    self.record(&moves[0], None);
                }
                continue;
            };
            for Scored { tried, gain, .. } in score(moves, best, &trial) {
                if -gain <= self.evaluator.cost.least_gain(best.cost()) {
                    idle.push(tried);
                } else {
                    self.record(&tried, Some(-gain));
                }
            }
        }
        Ok(idle)
    }

    /// Two parts can each be idle while the other is there, so a set that cannot go as a whole is split.
    fn drop_idle(&mut self, mut best: Arc<Trial>, mut idle: Vec<Move>) -> Result<Arc<Trial>> {
        idle.sort_by(|a, b| a.footprint.cmp(&b.footprint));
        let limit = best.cost() + self.evaluator.cost.least_gain(best.cost());
        let mut pending = vec![idle];
        while let Some(set) = pending.pop().filter(|_| !self.evaluator.is_spent()) {
            if set.is_empty() {
                continue;
            }
            let trial = self.evaluator.evaluate(vec![applied(&best.choices, &set)])?.remove(0);
            let limit = if self.evaluator.cost.is_noisy { limit } else { best.cost() };
            match (trial, &set[..]) {
                (Some(trial), _) if trial.cost() <= limit => best = trial,
                (None, _) if self.evaluator.is_spent() => {}
                (trial, [only]) => self.record(only, trial.map(|trial| trial.cost() - best.cost())),
                (trial, _) => {
                    let scored = trial.map(|trial| score(set.clone(), &best, &trial)).unwrap_or_default();
                    let is_harmless = |index: usize| scored.get(index).is_some_and(|s| !s.changed_code || s.gain > 0.0);
                    let harmless = (0..set.len()).filter(|&index| is_harmless(index)).count();
                    let goes_first =
                        |index| if (1..set.len()).contains(&harmless) { is_harmless(index) } else { index % 2 == 0 };
                    for first in [false, true] {
                        pending
                            .push((0..set.len()).filter(|&i| goes_first(i) == first).map(|i| set[i].clone()).collect());
                    }
                }
            }
        }
        Ok(best)
    }

    fn record(&mut self, removal: &Move, gain: Option<f64>) {
        let Edit { function, choice, take } = removal.edits[0].clone();
        let choice = if take { choice.cancelled() } else { choice };
        self.earnings.retain(|known| known.function != function || known.choice != choice);
        self.earnings.push(Earning { function, choice, gain });
    }
}
