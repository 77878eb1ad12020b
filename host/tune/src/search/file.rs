//! The search for one file. It goes in rounds: a batch of probes, and then the winners together.
//!
//! One compile prices every function, so a probe tries something different in each. Nothing here reads a clock or
//! depends on the order in which workers finish.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use irgym_protocol::choices::{Choice, Choices, Stage};
use irgym_protocol::{Error, ErrorKind, Result};
use irgym_toolchain::check::Verdict;

use super::credit::{Earning, Part};
use super::moves::{Move, Scored, applied, score, take_disjoint};
use super::offer::Offer;
use super::propose::{Proposer, pick};
use crate::evaluate::compiler::safe_passes;
use crate::evaluate::cost::Measured;
use crate::evaluate::evaluator::{Evaluator, Trial};
use crate::options::{Options, Strategy};
use crate::recipe::text_bytes;

/// The share of the cost for which winners are tried again one by one.
const WORTH_A_SECOND_LOOK: f64 = 0.002;

/// Builds and runs a candidate.
pub(crate) type Judge<'a> = &'a (dyn Fn(&Trial) -> Result<Verdict> + Sync);

pub(crate) struct Search<'a> {
    pub evaluator: Evaluator<'a>,
    /// The best of our own compiles, which may still be behind clang's. `start` sets it.
    pub current: Option<Arc<Trial>>,
    pub credit: BTreeMap<Part, f64>,
    pub earnings: Vec<Earning>,
    /// Rounds since the last gain.
    pub idle_rounds: u32,
    /// Set when there is nothing left to try.
    pub is_exhausted: bool,
    pub is_pruned: bool,
    /// How much of the recipe the choices may take up, and how much the current ones do.
    pub(super) room: usize,
    pub(super) bytes: usize,
    pub(super) proposer: Proposer<'a>,
    strategy: Strategy,
    /// Whole sets of choices to try before anything else.
    starts: Vec<(Part, Choices)>,
    /// What each part has lately gained for its effort.
    rates: BTreeMap<Part, f64>,
    /// Evaluations by part, those of an earlier run aside.
    spent: BTreeMap<Part, u64>,
    is_resumed: bool,
    empty_rounds: u32,
}

impl<'a> Search<'a> {
    pub fn new(evaluator: Evaluator<'a>, options: &Options, resumed: Vec<Choices>, seed: u64) -> Self {
        let (unit, cost) = (evaluator.unit, evaluator.cost);
        let (compiler, mut parts) = (&unit.compiler, vec![Part::Module]);
        let (outline, level) = (&compiler.outline, compiler.setup.level);
        let mut offer = if options.stock { Offer::stock } else { Offer::new }(&outline.triple, level);
        let can_apply = |it: &Choice| if options.stock { compiler.applies_everywhere(it) } else { compiler.admits(it) };
        offer.keep(|choice| can_apply(choice) && (cost.reads_object || choice.stage() != Stage::Back));
        offer.keep(|choice| cost.uses_commands || !choice.needs_link());
        if !options.stock {
            parts.push(Part::BackEnd);
            let has_middle_end = offer.entries.iter().any(|entry| entry.choice.stage() == Stage::Middle);
            parts.extend(has_middle_end.then_some([Part::Inlining, Part::MiddleEnd]).iter().flatten());
        }
        let is_exhausted =
            outline.findings.special_functions().count() >= outline.functions.len() || offer.entries.is_empty();
        let whole = |module| (Part::Portfolio, Choices::for_module(module));
        let mut starts: Vec<_> = resumed.iter().map(|choices| (Part::Resumed, choices.clone())).collect();
        starts.extend(
            options
                .pipelines
                .iter()
                .map(|passes| whole(vec![Choice::new(format_args!("try:{}", safe_passes(passes)))])),
        );
        if options.strategy == Strategy::Guided {
            starts.extend(offer.portfolio.iter().cloned().map(whole));
        }
        starts.iter_mut().for_each(|(_, start)| *start = compiler.admitted(start));
        Self {
            proposer: Proposer::new(offer, outline, cost.is_priced, Rng::with_seed(seed)),
            current: None,
            credit: BTreeMap::new(),
            earnings: Vec::new(),
            idle_rounds: 0,
            is_exhausted,
            is_pruned: false,
            strategy: options.strategy,
            rates: parts.into_iter().map(|part| (part, f64::INFINITY)).collect(),
            spent: BTreeMap::new(),
            is_resumed: !resumed.is_empty(),
            room: usize::MAX,
            bytes: 0,
            empty_rounds: 0,
            starts,
            evaluator,
        }
    }

    /// What beats the baseline, if anything does.
    pub fn best(&self) -> Option<&Arc<Trial>> {
        self.current.as_ref().filter(|current| current.cost() < self.evaluator.unit.baseline.cost)
    }

    pub fn best_cost(&self) -> f64 {
        self.best().map_or(self.evaluator.unit.baseline.cost, |best| best.cost())
    }

    /// Compiles with no choices at all, and then with an earlier run's. Neither counts against the budget.
    pub fn start(&mut self, judge: Judge) -> Result<()> {
        let unit = self.evaluator.unit;
        unit.compiler.outline.pipeline.as_ref().map_err(Error::input)?;
        let plain = self.evaluator.trial(&Choices::default())?;
        let plain = match self.evaluator.cost.is_noisy {
            // It is clang's own code, so any difference would be noise.
            true => Trial { measured: unit.baseline.clone().into(), ..plain },
            false => plain,
        };
        let plain = Arc::new(plain);
        if plain.cost() < unit.baseline.cost && self.approved(&plain, f64::INFINITY, judge)?.is_none() {
            return Err(Error::input("it does not behave as the baseline does, even with no choice made"));
        }
        self.replace(Part::Portfolio, plain);
        let mut resumed = Vec::new();
        for (_, choices) in self.starts.extract_if(.., |(part, _)| *part == Part::Resumed) {
            match self.evaluator.trial(&choices) {
                Err(error) if matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) => return Err(error),
                trial => resumed.extend(trial.map(Arc::new)),
            }
        }
        self.is_resumed = self.adopt(Part::Resumed, resumed, judge)?;
        Ok(())
    }

    /// `horizon` is about how many evaluations this file will get in all.
    pub fn round(&mut self, width: usize, horizon: u64, judge: Judge) -> Result<()> {
        let (cost, evaluations) = (self.current().cost(), self.evaluator.counts.evaluations);
        let part = if !self.starts.is_empty() {
            let batch = self.starts.len().min(width);
            let trials = self.evaluator.evaluate(self.starts.drain(..batch).map(|(_, start)| start).collect())?;
            self.adopt(Part::Portfolio, trials.into_iter().flatten(), judge)?;
            Part::Portfolio
        } else if self.strategy == Strategy::Random {
            let candidates = (0..width).map(|_| self.random_choices()).collect();
            let trials = self.evaluator.evaluate(candidates)?;
            self.adopt(Part::Module, trials.into_iter().flatten(), judge)?;
            Part::Module
        } else {
            let part = self.next_part(horizon);
            self.probe_and_merge(part, width, judge)?;
            part
        };

        let (gain, used) = (cost - self.current().cost(), self.evaluator.counts.evaluations - evaluations);
        *self.spent.entry(part).or_default() += used.max(1);
        if let Some(rate) = self.rates.get_mut(&part) {
            let latest = gain / (part.effort() * used.max(1) as f64);
            *rate = if rate.is_finite() { 0.6 * *rate + 0.4 * latest } else { latest };
        }
        self.idle_rounds = if gain > 0.0 { 0 } else { self.idle_rounds + 1 };
        self.empty_rounds = if used > 0 { 0 } else { self.empty_rounds + 1 };
        self.is_exhausted |= self.empty_rounds > 100;
        Ok(())
    }

    fn current(&self) -> Arc<Trial> {
        self.current.clone().expect("the search has started")
    }

    /// Choices that change which functions there are come first, as they would undo the tuning of those functions.
    fn next_part(&mut self, horizon: u64) -> Part {
        let spent = |part| self.spent.get(&part).copied().unwrap_or(0);
        if !self.is_resumed {
            if spent(Part::Module) < (horizon / 8).min(80) {
                return Part::Module;
            }
            let may_inline = self.rates.contains_key(&Part::Inlining) && spent(Part::Inlining) < horizon / 6;
            if may_inline && spent(Part::BackEnd) == 0 && !self.proposer.has_swept_inlining(&self.current()) {
                return Part::Inlining;
            }
        }
        if let Some((&untried, _)) = self.rates.iter().rev().find(|(_, rate)| rate.is_infinite()) {
            return untried;
        }
        // A part that has stopped paying is still tried now and then, as the others change what it would find.
        let floor = self.rates.values().sum::<f64>() / 4.0 + f64::MIN_POSITIVE * 1e9;
        let standing = |part| match part {
            Part::BackEnd => 1.0,
            Part::MiddleEnd => 0.4,
            _ if self.evaluator.cost.is_priced => 0.15,
            _ => 0.5,
        };
        let weights = self.rates.iter().map(|(&part, rate)| rate * f64::sqrt(standing(part)) + floor * standing(part));
        let index = pick(&mut self.proposer.random, weights).unwrap_or(0);
        *self.rates.keys().nth(index).expect("it was picked from these")
    }

    fn probe_and_merge(&mut self, part: Part, width: usize, judge: Judge) -> Result<()> {
        let before = self.current();
        let probes = self.proposer.probes(part, &before, width);
        let mut trials =
            self.evaluator.evaluate(probes.iter().map(|moves| applied(&before.choices, moves)).collect())?;

        let mut winners: Vec<Scored> = Vec::new();
        for (moves, trial) in probes.into_iter().zip(&trials) {
            for scored in trial.iter().flat_map(|trial| score(moves.clone(), &before, trial)) {
                self.proposer.learn(&scored);
                if scored.gain > self.evaluator.cost.least_gain(before.cost()) {
                    winners.push(scored);
                }
            }
        }
        winners.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let mut left_out: Vec<_> = winners.iter().map(|scored| scored.tried.clone()).collect();
        let first = take_disjoint(&mut left_out);
        trials.extend(self.merge(&before, &winners)?);

        // Prices can mislead, as when functions share outlined code. Then the likeliest winners are tried alone.
        let is_first = |scored: &&Scored| first.iter().any(|tried| tried.edits == scored.tried.edits);
        let promised: f64 = winners.iter().filter(is_first).map(|scored| scored.gain).sum();
        let gained = trials.iter().flatten().map(|trial| before.cost() - trial.cost()).fold(0.0, f64::max);
        if first.len() > 1 && gained < promised / 2.0 && promised - gained > before.cost() * WORTH_A_SECOND_LOOK {
            winners.truncate(width);
            let alone = winners.iter().map(|scored| applied(&before.choices, [&scored.tried]));
            let alone = self.evaluator.evaluate(alone.collect())?;
            for (scored, trial) in winners.iter_mut().zip(&alone) {
                scored.gain = trial.as_ref().map_or(0.0, |trial| before.cost() - trial.cost());
            }
            winners.retain(|scored| scored.gain > 0.0);
            winners.sort_by(|a, b| b.gain.total_cmp(&a.gain));
            trials.extend(alone.into_iter().chain(self.merge(&before, &winners)?));
            left_out.clear();
        }

        if self.adopt(part, trials.into_iter().flatten(), judge)? {
            let now = &self.current().choices;
            left_out.retain(|other| applied(now, [other]) != *now);
            left_out.into_iter().for_each(|other| self.proposer.retry(part, other));
        }
        Ok(())
    }

    /// Tries the best winner for each function, and all the winners together. They come best first.
    fn merge(&mut self, before: &Trial, winners: &[Scored]) -> Result<Vec<Option<Arc<Trial>>>> {
        if winners.is_empty() {
            return Ok(Vec::new());
        }
        let all: Vec<Move> = winners.iter().map(|scored| scored.tried.clone()).collect();
        let mut fewer = take_disjoint(&mut all.clone());
        if fewer.len() == 1 || fewer.len() == all.len() {
            fewer = all[..all.len().div_ceil(2)].into();
        }
        // The best move goes last, so that it prevails where two set the same thing.
        self.evaluator.evaluate_closely([fewer, all].map(|moves| applied(&before.choices, moves.iter().rev())).into())
    }

    /// Takes the best of the trials that is better than the current one and passes the judge.
    fn adopt(&mut self, part: Part, trials: impl IntoIterator<Item = Arc<Trial>>, judge: Judge) -> Result<bool> {
        let current = self.current();
        let least_gain = self.evaluator.cost.least_gain(current.cost());
        let mut better: Vec<_> =
            trials.into_iter().filter(|trial| current.cost() - trial.cost() > least_gain).collect();
        better.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
        better.dedup_by(|a, b| a.object == b.object);
        for trial in better {
            if let Some(trial) = self.confirmed(trial, &current)?
                && let Some(trial) = self.approved(&trial, current.cost().next_down(), judge)?
            {
                self.replace(part, trial);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The best of many noisy values is mostly luck, so it has to win again, side by side with the one that it beat.
    fn confirmed(&self, trial: Arc<Trial>, current: &Trial) -> Result<Option<Arc<Trial>>> {
        let Evaluator { cost, unit, .. } = &self.evaluator;
        if !cost.is_noisy {
            return Ok(Some(trial));
        }
        let again = |trial: &Trial| unit.measure(cost, &trial.choices, &trial.object);
        let mut ratio = 0.0;
        for _ in 0..2 {
            match (again(current), again(&trial)) {
                (Ok(old), Ok(new)) if old.cost - new.cost > cost.least_gain(old.cost) => {
                    ratio += new.cost / old.cost / 2.0
                }
                _ => return unit.compiler.pool.check_interrupt().map(|()| None),
            }
        }
        let measured = Arc::new(Measured { cost: current.cost() * ratio, ..(*trial.measured).clone() });
        Ok(Some(Trial { measured, ..Arc::unwrap_or_clone(trial) }.into()))
    }

    /// A candidate as it may be kept, if it may, and then costs `most` at most.
    pub(super) fn approved(&mut self, trial: &Arc<Trial>, most: f64, judge: Judge) -> Result<Option<Arc<Trial>>> {
        if text_bytes(&trial.choices) > self.room {
            self.evaluator.counts.refused += 1;
            return Ok(None);
        }
        let Some(trial) = self.evaluator.audit(trial)?.filter(|trial| trial.cost() <= most) else { return Ok(None) };
        let verdict = judge(&trial)?;
        self.evaluator.counts.rejected += u64::from(verdict == Verdict::Differs);
        self.evaluator.counts.too_slow += u64::from(verdict == Verdict::TooSlow);
        Ok((verdict == Verdict::Same).then_some(trial))
    }

    pub(super) fn replace(&mut self, part: Part, trial: Arc<Trial>) {
        let before = self.best_cost();
        (self.bytes, self.current) = (text_bytes(&trial.choices), Some(trial));
        *self.credit.entry(part).or_default() += before - self.best_cost();
    }

    /// Takes back the gains since an earlier trial, or with none, all of them.
    pub(super) fn return_to(&mut self, trial: Option<Arc<Trial>>) {
        (self.is_pruned, self.earnings) = (false, Vec::new());
        match trial {
            Some(trial) => self.replace(Part::Pruning, trial),
            None => (self.current, self.is_exhausted, self.credit) = (None, true, BTreeMap::new()),
        }
    }

    /// The yardstick: from one to sixteen choices of the same offer, all equally likely.
    fn random_choices(&mut self) -> Choices {
        let Proposer { offer, random, .. } = &mut self.proposer;
        let empty = Choices::default();
        let count = random.usize(1..=16);
        let mut draw = |_| empty.toggle(None, offer.entries[random.usize(..offer.entries.len())].draw(random));
        empty.edited(&(0..count).map(&mut draw).collect::<Vec<_>>())
    }
}
