//! Drops the parts of a recipe that earn nothing, and finds what the rest earn.

use std::collections::HashSet;
use std::sync::Arc;

use irgym_protocol::Result;
use irgym_protocol::choices::{Choice, Edit, Name};

use super::credit::{Earning, Part};
use super::draft::Draft;
use super::file::{Judge, Search};
use super::moves::{Move, Scored, applied, take_disjoint};
use super::repeat::REPEATS;
use crate::evaluate::evaluator::{OPTIMISING, Trial};

impl Search<'_> {
    /// About the effort that it will take to compile the draft, and to check that the best can be repeated.
    pub fn checking_effort(&self) -> f64 {
        let compiles = if self.has_gain() { REPEATS + usize::from(self.draft.is_some()) } else { 0 };
        compiles as f64 * (1.0 + OPTIMISING)
    }

    fn has_gain(&self) -> bool {
        self.hoped_cost() < self.evaluator.unit.baseline.cost
    }

    /// About the effort that it will take to prune the recipe.
    pub fn pruning_effort(&self) -> f64 {
        let Some(current) = self.current.as_ref().filter(|_| self.has_gain()) else { return 0.0 };
        let standing = current.standing_with(self.draft.as_ref());
        let all: f64 = standing.prices.values().map(|price| price.bytes).sum();
        let (mut lowering, mut optimising, mut most_in_one) = (0.0, 0.0, 0);
        for (function, choice) in standing.choices.parts() {
            match function.filter(|_| self.evaluator.cost.is_priced) {
                Some(name) => lowering += standing.prices.get(name).map_or(0.0, |price| price.bytes / all.max(1.0)),
                None => (lowering, optimising) = (lowering + 1.0, optimising + f64::from(choice.stage().optimises())),
            }
        }
        for own in standing.choices.functions.values() {
            most_in_one = most_in_one.max(own.iter().filter(|choice| choice.stage().optimises()).count());
        }
        lowering + (optimising + 2.0 * most_in_one as f64) * OPTIMISING + 12.0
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

    /// A part may have earned only beside one that has since been dropped. This uses the time that pruning left.
    pub fn prune_again(&mut self, judge: Judge) -> Result<()> {
        while self.is_pruned && !self.thinned.is_empty() && !self.evaluator.is_late() {
            let thinned = std::mem::take(&mut self.thinned);
            let mut earlier: Vec<_> = self.earnings.extract_if(.., |it| thinned.contains(&it.function)).collect();
            let result = self.prune(judge);
            let unweighed: HashSet<_> = self.best().into_iter().flat_map(|best| self.unweighed(best)).collect();
            earlier.retain(|it| unweighed.contains(&(it.function.as_ref(), &it.choice)));
            self.is_pruned = earlier.len() == unweighed.len();
            self.earnings.extend(earlier);
            result?;
        }
        Ok(())
    }

    /// Functions come first, since they have most of the parts, and each costs little to weigh.
    fn prune_fully(&mut self, judge: Judge) -> Result<()> {
        while let Some(before) = self.best().cloned().filter(|_| !self.evaluator.is_spent()) {
            let (mut own, whole): (Vec<_>, Vec<_>) =
                self.removals(&before).into_iter().partition(|it| !it.footprint.is_empty());
            if own.is_empty() && whole.is_empty() {
                break;
            }
            let weighed = self.earnings.len();
            let idle = match (!own.is_empty()).then(|| self.take_draft()).transpose()?.flatten() {
                Some(draft) => self.weigh_by_function(draft, own)?,
                None => {
                    own.extend(whole);
                    self.weigh_whole(&before, own)?
                }
            };
            let pruned = self.drop_idle(before.clone(), idle)?;
            let most = before.cost() + self.evaluator.cost.least_gain(before.cost());
            let pruned = match pruned.object == before.object {
                _ if pruned.choices == before.choices && self.earnings.len() > weighed => continue,
                _ if pruned.choices == before.choices => None,
                true => Some(pruned),
                false => self.approved(&pruned, most, judge)?,
            };
            let Some(pruned) = pruned else { break };
            let left: HashSet<_> = pruned.choices.parts().collect();
            let dropped = before.choices.parts().filter(|part| !left.contains(part));
            self.thinned.extend(dropped.map(|(function, _)| function.cloned()));
            self.replace(Part::Pruning, pruned);
        }
        self.is_pruned = self.best().is_none_or(|best| self.unweighed(best).is_empty());
        Ok(())
    }

    /// Each part that is not yet known to earn.
    fn unweighed<'a>(&self, best: &'a Trial) -> Vec<(Option<&'a Name>, &'a Choice)> {
        let known: HashSet<_> = self.earnings.iter().map(|it| (it.function.as_ref(), &it.choice)).collect();
        best.choices.parts().filter(|part| !known.contains(part)).collect()
    }

    fn removals(&self, best: &Trial) -> Vec<Move> {
        let removal = |(function, choice): (Option<&Name>, &Choice)| {
            let priced = function.filter(|_| self.evaluator.cost.is_priced);
            let footprint = priced.map(|name| self.proposer.calls.footprint_of(best.standing(), name, choice));
            let edit = match choice.cancels() {
                Some(cancelled) => Edit { function: function.cloned(), choice: cancelled, take: true },
                None => Edit { function: function.cloned(), choice: choice.clone(), take: false },
            };
            Move { edits: vec![edit], footprint: footprint.unwrap_or_default(), entries: Vec::new() }
        };
        self.unweighed(best).into_iter().map(removal).collect()
    }

    /// Tries the recipe without each part, and returns the removals that cost nothing.
    fn weigh_whole(&mut self, best: &Trial, removals: Vec<Move>) -> Result<Vec<Scored>> {
        let trials = self.evaluator.evaluate(removals.iter().map(|it| applied(&best.choices, [it])).collect())?;
        let mut scored = Vec::new();
        for (removal, trial) in removals.into_iter().zip(trials) {
            match trial {
                Some(trial) => scored.push(Scored::alone(removal, best, &trial)),
                None if self.evaluator.is_spent() => {}
                None => self.record(&removal, None),
            }
        }
        Ok(self.idle_among(scored, self.evaluator.cost.least_gain(best.cost())))
    }

    /// The same by function. Two parts can each be idle while the other is there, so those that are must be together too.
    fn weigh_by_function(&mut self, mut draft: Draft, mut removals: Vec<Move>) -> Result<Vec<Scored>> {
        let mut dropped = Vec::new();
        while !removals.is_empty() {
            // Removals in the back end are kept apart, so that their probes reuse the optimised module.
            let (mut middle, mut back) = removals.into_iter().partition(|it| it.edits[0].choice.stage().optimises());
            let mut probes = Vec::new();
            for moves in [&mut middle, &mut back] {
                probes.extend(std::iter::from_fn(|| Some(take_disjoint(moves)).filter(|probe| !probe.is_empty())));
            }
            let scored = self.try_on(&draft, probes)?;
            let mut idle = self.idle_among(scored, 0.0);
            idle.sort_by(|a, b| a.changed_code.cmp(&b.changed_code).then(b.gain.total_cmp(&a.gain)));

            let all: Vec<_> = idle.iter().map(|scored| scored.tried.clone()).collect();
            let Some(after) = self.evaluator.estimate_one(applied(&draft.estimate.choices, &all))? else {
                break;
            };
            let (mut doubtful, mut taken) = (Vec::new(), Vec::new());
            for scored in draft.score(all, &after) {
                if scored.gain < 0.0 { doubtful.push(scored.tried) } else { taken.push(scored) }
            }
            // The first of each function was idle by itself. The others are weighed again without it.
            let first = take_disjoint(&mut doubtful);
            taken.extend(idle.into_iter().filter(|scored| first.iter().any(|it| it.edits == scored.tried.edits)));
            let rest = applied(&draft.estimate.choices, taken.iter().map(|scored| &scored.tried));
            dropped.extend(taken);
            removals = doubtful;
            match (!removals.is_empty()).then(|| self.evaluator.estimate_one(rest)).transpose()?.flatten() {
                Some(estimate) => draft.advance(estimate),
                None => break,
            }
        }
        Ok(dropped)
    }

    /// Notes what the others earn.
    fn idle_among(&mut self, mut scored: Vec<Scored>, least_gain: f64) -> Vec<Scored> {
        for earner in scored.extract_if(.., |scored| -scored.gain > least_gain) {
            self.record(&earner.tried, Some(-earner.gain));
        }
        scored
    }

    /// A set that cannot go as a whole is split, first into what changed no code and the rest.
    fn drop_idle(&mut self, mut best: Arc<Trial>, mut idle: Vec<Scored>) -> Result<Arc<Trial>> {
        idle.sort_by_key(|scored| (scored.changed_code, scored.tried.footprint.clone()));
        let limit = best.cost() + self.evaluator.cost.least_gain(best.cost());
        let mut pending = vec![&idle[..]];
        while let Some(set) = pending.pop().filter(|set| !set.is_empty() && !self.evaluator.is_spent()) {
            let without = applied(&best.choices, set.iter().map(|scored| &scored.tried));
            let trial = self.evaluator.evaluate(vec![without])?.remove(0);
            let limit = if self.evaluator.cost.is_noisy { limit } else { best.cost() };
            match (trial, set) {
                (Some(trial), _) if trial.cost() <= limit => best = trial,
                (None, _) if self.evaluator.is_spent() => {}
                (trial, [only]) => self.record(&only.tried, trial.map(|trial| trial.cost() - best.cost())),
                _ => {
                    let harmless = Some(set.partition_point(|scored| !scored.changed_code));
                    let (first, second) =
                        set.split_at(harmless.filter(|it| (1..set.len()).contains(it)).unwrap_or(set.len() / 2));
                    pending.extend([second, first]);
                }
            }
        }
        Ok(best)
    }

    fn record(&mut self, removal: &Move, gain: Option<f64>) {
        let Edit { function, choice, take } = removal.edits[0].clone();
        self.earnings.push(Earning { function, choice: if take { choice.cancelled() } else { choice }, gain });
    }
}
