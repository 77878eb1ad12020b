//! The search by function. Its winners go into a draft, which is priced function by function, and is compiled whole only
//! now and then. Nothing of a draft is kept until that has shown a gain and passed the guards.

use std::sync::Arc;

use irgym_protocol::Result;
use irgym_protocol::choices::Name;

use super::credit::Part;
use super::file::{Judge, Search};
use super::moves::{Move, Scored, Standing, applied, take_disjoint};
use super::sharing::Sharing;
use crate::evaluate::estimator::Estimate;
use crate::evaluate::evaluator::Trial;

/// A draft that does not gain when it is compiled is split, if it promised this share of the cost.
const WORTH_A_SECOND_LOOK: f64 = 0.002;
/// How many parts of it are then compiled at most, before the search's deadline and after it.
const SECOND_LOOKS: (usize, usize) = (16, 2);

pub(super) struct Draft {
    pub estimate: Arc<Estimate>,
    sharing: Sharing,
    /// What leads from the current trial to this, in order.
    won: Vec<(Part, Scored)>,
    /// The evaluator's effort when it was started.
    pub started: f64,
}

impl Draft {
    pub fn promise(&self) -> f64 {
        self.won.iter().map(|(_, scored)| scored.gain).sum()
    }

    /// Shares out the difference that a probe makes among its moves.
    pub fn score(&self, moves: Vec<Move>, after: &Estimate) -> Vec<Scored> {
        let is_changed = |name: &Name| self.estimate.prices.get(name) != after.prices.get(name);
        let is_alone = moves.iter().filter(|tried| tried.footprint.iter().any(is_changed)).count() == 1;
        let gone = self.estimate.prices.keys().filter(|name| !after.prices.contains_key(*name));
        let all: Vec<_> = gone.chain(after.prices.keys()).filter(|name| is_changed(name)).cloned().collect();
        let score = |tried: Move| {
            let own: Vec<_> = tried.footprint.iter().filter(|name| is_changed(name)).cloned().collect();
            // A move that is alone in changing anything answers for what lies beyond its footprint too.
            let names = if is_alone && !own.is_empty() { &all } else { &own };
            let bytes = |of: &Estimate| -> f64 { names.iter().filter_map(|it| Some(of.prices.get(it)?.bytes)).sum() };
            let shared = self.sharing.saving(after, names) - self.sharing.saving(&self.estimate, names);
            Scored { tried, gain: bytes(&self.estimate) - bytes(after) + shared, shared, changed_code: !own.is_empty() }
        };
        moves.into_iter().map(score).collect()
    }

    pub fn advance(&mut self, estimate: Arc<Estimate>) {
        (self.sharing, self.estimate) = (Sharing::new(&estimate), estimate);
    }
}

impl Trial {
    /// With what a draft has added to it.
    pub(super) fn standing_with<'a>(&'a self, draft: Option<&'a Draft>) -> Standing<'a> {
        draft.map_or(self.standing(), |draft| draft.estimate.standing())
    }
}

impl Search<'_> {
    /// The draft that goes on from the current trial, or `None` if that cannot be priced by function.
    pub(super) fn take_draft(&mut self) -> Result<Option<Draft>> {
        if self.draft.is_some() {
            return Ok(self.draft.take());
        }
        let base = self.current();
        let estimate = self.evaluator.off_budget(|it| it.estimate_one(base.choices.clone()))?;
        let started = self.evaluator.effort;
        Ok(estimate.map(|estimate| Draft { sharing: Sharing::new(&estimate), estimate, won: Vec::new(), started }))
    }

    /// Each move of each probe that could be priced.
    pub(super) fn try_on(&mut self, draft: &Draft, probes: Vec<Vec<Move>>) -> Result<Vec<Scored>> {
        let candidates = probes.iter().map(|moves| applied(&draft.estimate.choices, moves)).collect();
        let priced = probes.into_iter().zip(self.evaluator.estimate(candidates)?);
        let score = |(moves, after): (_, Option<Arc<Estimate>>)| after.map(|after| draft.score(moves, &after));
        Ok(self.evaluator.unit.compiler.pool.each(priced, score).into_iter().flatten().flatten().collect())
    }

    pub(super) fn refine(&mut self, mut draft: Draft, part: Part, width: usize) -> Result<()> {
        let probes = self.proposer.probes_by_function(part, &draft.estimate, width);
        let mut winners = self.try_on(&draft, probes)?;
        winners.iter().for_each(|scored| self.proposer.learn(part, scored));
        winners.retain(|scored| scored.gain > 0.0 && !self.proposer.is_barred(&scored.tried));
        winners.sort_by(|a, b| b.gain.total_cmp(&a.gain));

        // A winner that shares a function with a better one is tried again on top of that.
        let mut left_out: Vec<_> = winners.into_iter().map(|scored| scored.tried).collect();
        let best = take_disjoint(&mut left_out);
        // Choices for the middle end reach beyond their footprints, so one may only seem to win. Alone, it cannot.
        if !best.is_empty() && !self.merge(&mut draft, part, &best)? {
            let mut alone = self.try_on(&draft, best.iter().take(width).map(|it| vec![it.clone()]).collect())?;
            left_out.extend(best.into_iter().skip(width));
            alone.retain(|scored| scored.gain > 0.0);
            alone.sort_by(|a, b| b.gain.total_cmp(&a.gain));
            let true_winners: Vec<_> = alone.into_iter().map(|scored| scored.tried).collect();
            if !true_winners.is_empty() && !self.merge(&mut draft, part, &true_winners)? {
                self.merge(&mut draft, part, &true_winners[..1])?;
                left_out.extend(true_winners.into_iter().skip(1));
            }
        }
        left_out.retain(|other| applied(&draft.estimate.choices, [other]) != draft.estimate.choices);
        left_out.into_iter().for_each(|other| self.proposer.retry(part, other));
        self.draft = Some(draft);
        Ok(())
    }

    /// Adds the moves to the draft, if together they keep at least half of what they seem to gain one by one.
    fn merge(&mut self, draft: &mut Draft, part: Part, moves: &[Move]) -> Result<bool> {
        let merged = applied(&draft.estimate.choices, moves);
        let Some(merged) = self.evaluator.off_budget(|it| it.estimate_one(merged))? else {
            return Ok(false);
        };
        let scored = draft.score(moves.into(), &merged);
        if part != Part::BackEnd {
            let footprint = moves.iter().flat_map(|it| it.footprint.clone()).collect();
            let together = draft.score(vec![Move { footprint, ..Move::default() }], &merged)[0].gain;
            if together <= (scored.iter().map(|it| it.gain).sum::<f64>() / 2.0).max(0.0) {
                return Ok(false);
            }
        }
        draft.won.extend(scored.into_iter().map(|scored| (part, scored)));
        draft.advance(merged);
        Ok(true)
    }

    /// Compiles the draft, and keeps what gains.
    pub fn settle(&mut self, judge: Judge) -> Result<()> {
        let Some(Draft { mut won, .. }) = self.draft.take_if(|draft| !draft.won.is_empty()) else { return Ok(()) };
        // The moves for one function build on each other, so they stay together.
        won.sort_by_key(|(_, scored)| scored.tried.footprint.first().cloned());
        let (mut pending, mut looks) = (vec![&won[..]], 0);
        while let Some(set) = pending.pop() {
            let (before, promised) = (self.current(), set.iter().map(|(_, scored)| scored.gain).sum::<f64>());
            let sure: Vec<_> = set.iter().filter(|(_, scored)| scored.gain > scored.shared).collect();
            let mut variants = vec![set.iter().collect(), sure];
            variants.dedup_by(|sure, all| sure.len() == all.len() || sure.is_empty());
            let choices = variants.iter().map(|set| applied(&before.choices, set.iter().map(|(_, it)| &it.tried)));
            let trials = self.evaluator.off_budget(|it| it.evaluate_closely(choices.collect()))?;
            let is_refused = trials[0].as_ref().is_none_or(|all| all.cost() < before.cost());
            if let Some(winner) = self.winner(trials.into_iter().flatten(), judge)? {
                let gain = self.move_to(winner);
                self.share_credit(gain, set);
            } else if let [(_, only)] = set {
                self.proposer.bar(&only.tried);
            } else if looks < if self.evaluator.is_late() { SECOND_LOOKS.1 } else { SECOND_LOOKS.0 }
                && (is_refused || promised > before.cost() * WORTH_A_SECOND_LOOK)
            {
                looks += 2;
                pending.extend(<[_; 2]>::from(set.split_at(set.len() / 2)));
            }
        }
        Ok(())
    }

    /// Credits a gain to the parts that promised it, in whole numbers so that they add up exactly.
    fn share_credit(&mut self, mut gain: f64, won: &[(Part, Scored)]) {
        let promise = |(_, scored): &(Part, Scored)| scored.gain.max(0.5);
        let mut promised: f64 = won.iter().map(promise).sum();
        for (index, one) in won.iter().enumerate() {
            let share = if index + 1 == won.len() { gain } else { (gain * promise(one) / promised).round() };
            *self.credit.entry(one.0).or_default() += share;
            (gain, promised) = (gain - share, promised - promise(one));
        }
    }
}
