//! The search for one file. It goes in rounds: a batch of probes, and then the winners together.
//!
//! Nothing here reads a clock or depends on the order in which workers finish.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use fastrand::Rng;
use irgym_protocol::choices::{Choice, Choices, Name, Stage};
use irgym_protocol::{Error, ErrorKind, Result};
use irgym_toolchain::check::Verdict;

use super::credit::{Earning, Part};
use super::draft::Draft;
use super::moves::{Scored, applied};
use super::offer::Offer;
use super::propose::{Proposer, pick};
use crate::evaluate::compiler::safe_passes;
use crate::evaluate::cost::Measured;
use crate::evaluate::evaluator::{Evaluator, Trial};
use crate::options::{Options, Strategy};
use crate::recipe::text_bytes;

/// The parts that come first, each with its share of the effort, and the most that it takes. What changes which
/// functions there are, or their IR, would undo the tuning of their machine code.
const OPENING: [(Part, f64, f64); 3] =
    [(Part::Module, 0.15, 120.0), (Part::Inlining, 0.15, f64::INFINITY), (Part::MiddleEnd, 0.15, 200.0)];
/// The least effort that goes into a draft before it is compiled.
const SHORTEST_DRAFT: f64 = 25.0;
/// The effort after which a gain counts half towards its part's rate.
const HALF_LIFE: f64 = 12.0;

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
    /// The functions, or with `None` the module, that have lost a part since their others were weighed.
    pub(super) thinned: HashSet<Option<Name>>,
    /// How much of the recipe the choices may take up, and how much the current ones do.
    pub(super) room: usize,
    pub(super) bytes: usize,
    pub(super) proposer: Proposer<'a>,
    pub(super) draft: Option<Draft>,
    strategy: Strategy,
    /// Whole sets of choices to try before anything else.
    starts: Vec<(Part, Choices)>,
    /// What each part has lately gained for its effort.
    rates: BTreeMap<Part, f64>,
    /// The effort by part, that of an earlier run aside.
    spent: BTreeMap<Part, f64>,
    /// How many parts of the opening are over.
    opened: usize,
    is_resumed: bool,
    empty_rounds: u32,
}

impl<'a> Search<'a> {
    pub fn new(mut evaluator: Evaluator<'a>, options: &Options, resumed: Vec<Choices>, seed: u64) -> Self {
        evaluator.checks_estimates = options.check_estimates;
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
            proposer: Proposer::new(offer, outline, Rng::with_seed(seed)),
            current: None,
            draft: None,
            opened: 0,
            credit: BTreeMap::new(),
            earnings: Vec::new(),
            idle_rounds: 0,
            is_exhausted,
            is_pruned: false,
            thinned: HashSet::new(),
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

    /// Whether an earlier run has left choices that `start` would take up.
    pub fn can_resume(&self) -> bool {
        self.starts.iter().any(|(part, _)| *part == Part::Resumed)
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

    /// `progress` is how much of the whole search's budget is spent, from 0 to 1.
    pub fn round(&mut self, width: usize, progress: f64, judge: Judge) -> Result<()> {
        let (cost, evaluations, effort) = (self.hoped_cost(), self.evaluator.counts.evaluations, self.evaluator.effort);
        let part = if !self.starts.is_empty() {
            let batch = self.starts.len().min(width);
            let trials = self.evaluator.evaluate(self.starts.drain(..batch).map(|(_, start)| start).collect())?;
            self.adopt(Part::Portfolio, trials.into_iter().flatten(), judge)?;
            if self.starts.is_empty() {
                self.take_advice(judge)?;
            }
            Part::Portfolio
        } else if self.strategy == Strategy::Random {
            let candidates = (0..width).map(|_| self.random_choices()).collect();
            let trials = self.evaluator.evaluate(candidates)?;
            self.adopt(Part::Module, trials.into_iter().flatten(), judge)?;
            Part::Module
        } else {
            let part = self.next_part(effort / progress);
            let is_by_function = part != Part::Module && self.evaluator.cost.is_priced;
            match is_by_function.then(|| self.take_draft()).transpose()?.flatten() {
                Some(draft) => self.refine(draft, part, width)?,
                None => self.settle(judge).and_then(|()| self.probe_and_merge(part, width, judge))?,
            }
            part
        };

        let (gain, used) = (cost - self.hoped_cost(), self.evaluator.counts.evaluations - evaluations);
        let effort = (self.evaluator.effort - effort).max(0.1);
        *self.spent.entry(part).or_default() += if used > 0 { effort } else { 1.0 };
        if let Some(rate) = self.rates.get_mut(&part) {
            let (latest, kept) = (gain.max(0.0) / effort, 0.5_f64.powf(effort / HALF_LIFE));
            *rate = if rate.is_finite() { kept * *rate + (1.0 - kept) * latest } else { latest };
        }
        self.idle_rounds = if gain > 0.0 { 0 } else { self.idle_rounds + 1 };
        self.empty_rounds = if used > 0 { 0 } else { self.empty_rounds + 1 };
        self.is_exhausted |= self.empty_rounds > 100;

        // Compiling a draft is work that finds nothing new, so it comes ever more seldom.
        let patience = SHORTEST_DRAFT.max(self.evaluator.effort / 6.0);
        if self.draft.as_ref().is_some_and(|draft| self.evaluator.effort - draft.started > patience) {
            self.settle(judge)?;
        }
        Ok(())
    }

    /// What the current trial will cost if the draft keeps its promise.
    pub fn hoped_cost(&self) -> f64 {
        let current = self.current.as_ref().map_or(self.best_cost(), |current| current.cost());
        current - self.draft.as_ref().map_or(0.0, Draft::promise)
    }

    pub(super) fn current(&self) -> Arc<Trial> {
        self.current.clone().expect("the search has started")
    }

    /// `horizon` is about the effort that this file will get in all.
    fn next_part(&mut self, horizon: f64) -> Part {
        let current = self.current();
        let standing = current.standing_with(self.draft.as_ref());
        while let Some(&(part, share, most)) = OPENING.get(self.opened).filter(|_| !self.is_resumed) {
            let is_done = self.spent.get(&part).is_some_and(|spent| *spent >= most.min(share * horizon))
                || (part == Part::Inlining && self.proposer.has_swept_inlining(standing));
            if self.rates.contains_key(&part) && !is_done {
                return part;
            }
            self.opened += 1;
        }
        let is_due = |part| self.is_resumed || part == Part::BackEnd;
        if let Some((&untried, _)) = self.rates.iter().rev().find(|(part, rate)| rate.is_infinite() && is_due(**part)) {
            return untried;
        }
        // A part that has stopped paying is still tried now and then, as the others change what it would find.
        let rate = |rate: f64| if rate.is_finite() { rate } else { 0.0 };
        let floor = self.rates.values().copied().map(rate).sum::<f64>() / 4.0 + f64::MIN_POSITIVE * 1e9;
        let standing = |part| match part {
            Part::BackEnd => 1.0,
            Part::MiddleEnd | Part::Inlining if self.evaluator.cost.is_priced => 0.1,
            Part::MiddleEnd => 0.4,
            _ if self.evaluator.cost.is_priced => 0.03,
            _ => 0.5,
        };
        let weights = self.rates.iter().map(|(&part, &it)| (rate(it) + floor) * standing(part));
        let index = pick(&mut self.proposer.random, weights).unwrap_or(0);
        *self.rates.keys().nth(index).expect("it was picked from these")
    }

    /// Gives each move a compile of the whole module, and then tries the winners together.
    fn probe_and_merge(&mut self, part: Part, width: usize, judge: Judge) -> Result<()> {
        let before = self.current();
        let moves = self.proposer.probes(part, before.standing(), width);
        let mut trials = self.evaluator.evaluate(moves.iter().map(|it| applied(&before.choices, [it])).collect())?;

        let tried = moves.into_iter().zip(&trials).filter_map(|(tried, trial)| Some((tried, trial.as_ref()?)));
        let mut winners: Vec<_> = tried.map(|(tried, trial)| Scored::alone(tried, &before, trial)).collect();
        winners.iter().for_each(|scored| self.proposer.learn(part, scored));
        winners.retain(|scored| scored.gain > self.evaluator.cost.least_gain(before.cost()));
        winners.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let winners: Vec<_> = winners.into_iter().map(|scored| scored.tried).collect();
        if winners.len() > 1 {
            // The best move goes last, so that it prevails where two set the same thing.
            let merged =
                [&winners[..winners.len().div_ceil(2)], &winners].map(|it| applied(&before.choices, it.iter().rev()));
            trials.extend(self.evaluator.evaluate_closely(merged.into())?);
        }

        if self.adopt(part, trials.into_iter().flatten(), judge)? {
            let now = &self.current().choices;
            let left_out = winners.into_iter().filter(|other| applied(now, [other]) != *now);
            left_out.for_each(|other| self.proposer.retry(part, other));
        }
        Ok(())
    }

    pub(super) fn adopt(
        &mut self,
        part: Part,
        trials: impl IntoIterator<Item = Arc<Trial>>,
        judge: Judge,
    ) -> Result<bool> {
        Ok(self.winner(trials, judge)?.map(|winner| self.replace(part, winner)).is_some())
    }

    /// The best of the trials that is better than the current one and passes the judge.
    pub(super) fn winner(
        &mut self,
        trials: impl IntoIterator<Item = Arc<Trial>>,
        judge: Judge,
    ) -> Result<Option<Arc<Trial>>> {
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
                return Ok(Some(trial));
            }
        }
        Ok(None)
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
        let gain = self.move_to(trial);
        *self.credit.entry(part).or_default() += gain;
    }

    /// Returns the gain, which the caller must credit.
    pub(super) fn move_to(&mut self, trial: Arc<Trial>) -> f64 {
        let before = self.best_cost();
        (self.bytes, self.current, self.draft) = (text_bytes(&trial.choices), Some(trial), None);
        before - self.best_cost()
    }

    /// Takes back the gains since an earlier trial, or with none, all of them.
    pub(super) fn return_to(&mut self, trial: Option<Arc<Trial>>) {
        (self.is_pruned, self.earnings, self.draft) = (false, Vec::new(), None);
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
