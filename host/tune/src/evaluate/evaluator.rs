//! Turns choices into measured objects, many at a time, and never does the same work twice.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use irgym_protocol::choices::{Choices, Name};
use irgym_protocol::compile::{Bytes, Lowered, Price, Scrutiny, Sketch};
use irgym_protocol::{Digest, Error, ErrorKind, Result};
use serde::Serialize;

use super::compiler::Compiler;
use super::cost::{Cost, Measured};
use super::estimator::{Estimate, Estimator};
use super::memo::Memo;
use super::unit::Unit;

/// What the objects of past candidates may take up, over all files.
const CACHED_BYTES: usize = 256 << 20;

/// The effort of optimising a module, where that of lowering it is 1.
pub(crate) const OPTIMISING: f64 = 1.1;

/// Choices, and what came of them.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub choices: Choices,
    /// Only one under full scrutiny is fit to keep.
    pub object: Bytes,
    pub scrutiny: Scrutiny,
    pub measured: Arc<Measured>,
    pub prices: BTreeMap<Name, Price>,
}

impl Trial {
    pub fn cost(&self) -> f64 {
        self.measured.cost
    }
}

/// A trial, or which limit it is past.
type Within = Result<Trial, String>;

/// How many candidates there were, and why some were dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Counts {
    /// Different candidates that the search asked for.
    pub evaluations: u64,
    /// Further ones, to find the parts of the recipe that earn nothing.
    pub pruning_evaluations: u64,
    pub crashed: u64,
    pub hung: u64,
    /// They did not compile or build, or a guard refused them.
    pub refused: u64,
    /// The plugin of the cost or of a `--limit` failed on them.
    pub unmeasured: u64,
    /// They were past a `--limit`, or overflowed a region of the linker script.
    pub over_limit: u64,
    /// They were better, but did not behave as the baseline does.
    pub rejected: u64,
    /// They were better, but past `max_slowdown`.
    pub too_slow: u64,
    /// Under [`Options::check_estimates`](crate::Options::check_estimates), the functions that were compared, and those
    /// whose code was another in the whole module.
    #[serde(skip)]
    pub compared: u64,
    #[serde(skip)]
    pub mismatched: u64,
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self {
            evaluations: a.evaluations + b.evaluations,
            pruning_evaluations: a.pruning_evaluations + b.pruning_evaluations,
            crashed: a.crashed + b.crashed,
            hung: a.hung + b.hung,
            refused: a.refused + b.refused,
            unmeasured: a.unmeasured + b.unmeasured,
            over_limit: a.over_limit + b.over_limit,
            rejected: a.rejected + b.rejected,
            too_slow: a.too_slow + b.too_slow,
            compared: a.compared + b.compared,
            mismatched: a.mismatched + b.mismatched,
        })
    }
}

pub(crate) struct Evaluator<'a> {
    pub unit: &'a Unit,
    pub cost: &'a Cost,
    pub counts: Counts,
    /// Why the first candidate that counts as unmeasured does.
    pub cost_error: Option<String>,
    /// No candidate starts after this.
    pub deadline: Option<Instant>,
    /// How many more new candidates may be tried.
    pub allowance: u64,
    /// The work so far, in lowerings of the whole module. It is reckoned, so that no clock steers the search.
    pub effort: f64,
    /// Whether each estimate is compared with a compile of the whole.
    pub checks_estimates: bool,
    seen: HashSet<Digest>,
    /// The choices for the middle end that have been seen.
    optimised: HashSet<Digest>,
    estimator: Option<Estimator>,
    /// Compiles an image's candidates under quick scrutiny.
    sketcher: Option<Compiler>,
    /// What the last sketch that was compiled in full cost more then. Debug information now and then changes code.
    sketch_error: f64,
    /// With the cost, unless that has to be measured alone.
    compiled: Memo<(Lowered, Option<Arc<Measured>>)>,
    measured: Memo<Arc<Measured>>,
}

impl<'a> Evaluator<'a> {
    /// `files` share the caches' memory.
    pub fn new(unit: &'a Unit, cost: &'a Cost, files: usize) -> Self {
        let entries = CACHED_BYTES / files / (2 * unit.baseline_object.len() + 1);
        Self {
            unit,
            cost,
            counts: Counts::default(),
            cost_error: None,
            deadline: None,
            allowance: u64::MAX,
            effort: 0.0,
            checks_estimates: false,
            seen: HashSet::new(),
            optimised: HashSet::new(),
            estimator: None,
            sketcher: unit.image.as_ref().map(|_| unit.compiler.sketching(Sketch::default())),
            sketch_error: 0.0,
            compiled: Memo::new(entries),
            measured: Memo::new(entries),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.allowance == 0 || self.is_late()
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// `None` is a candidate that failed, or for which there was no budget.
    pub fn evaluate(&mut self, candidates: Vec<Choices>) -> Result<Vec<Option<Arc<Trial>>>> {
        self.evaluate_under(Scrutiny::Quick, candidates)
    }

    /// For candidates that are likely to be kept, which then need no second compile for [`Evaluator::audit`].
    pub fn evaluate_closely(&mut self, candidates: Vec<Choices>) -> Result<Vec<Option<Arc<Trial>>>> {
        self.evaluate_under(Scrutiny::Full, candidates)
    }

    /// As [`Evaluator::evaluate`], function by function. The longest jobs should come first.
    pub fn estimate(&mut self, candidates: Vec<Choices>) -> Result<Vec<Option<Arc<Estimate>>>> {
        let admitted = self.admit(candidates);
        let compiler = self.sketcher.as_ref().unwrap_or(&self.unit.compiler);
        let estimator = self.estimator.take().unwrap_or_else(|| Estimator::new(compiler));
        let results = self.unit.compiler.pool.each(&admitted, |candidate| {
            let (choices, is_new) = candidate.as_ref().filter(|_| !self.is_late())?;
            let estimate = estimator.estimate(choices);
            let checked = estimate.as_ref().ok().filter(|_| self.checks_estimates);
            Some((checked.map(|it| estimator.check(it)), estimate, *is_new))
        });
        self.estimator = Some(estimator);
        let mut estimates = Vec::new();
        for result in results {
            let is_new = result.as_ref().is_some_and(|(.., is_new)| *is_new);
            self.counts.evaluations += u64::from(is_new);
            estimates.push(match result {
                Some((mismatches, Ok(estimate), _)) => {
                    match mismatches {
                        // Only a whole object meets the guards.
                        Some(Err(error)) if error.kind != ErrorKind::Refused => return Err(error),
                        Some(Ok(mismatches)) => {
                            self.counts.compared += estimate.functions.len() as u64;
                            self.counts.mismatched += mismatches.len() as u64;
                        }
                        _ => {}
                    }
                    self.estimator.iter_mut().for_each(|estimator| estimator.remember(&estimate));
                    self.effort += estimate.lowered;
                    Some(estimate.into())
                }
                Some((_, Err(error), _)) => self.count_failure(error, is_new).map(|()| None)?,
                None => None,
            });
        }
        Ok(estimates)
    }

    pub fn estimate_one(&mut self, choices: Choices) -> Result<Option<Arc<Estimate>>> {
        Ok(self.estimate(vec![choices])?.remove(0))
    }

    /// Does work that follows from earlier candidates, so it is not counted and no limit stops it.
    pub fn off_budget<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let limits = (std::mem::replace(&mut self.allowance, u64::MAX), self.deadline.take(), self.counts.evaluations);
        let result = work(self);
        (self.allowance, self.deadline, self.counts.evaluations) = limits;
        result
    }

    /// Each candidate that the allowance has room for, and whether it is new.
    fn admit(&mut self, candidates: Vec<Choices>) -> Vec<Option<(Choices, bool)>> {
        let admit = |choices: Choices| {
            let digest = Digest::of_value(&choices);
            let is_new = !self.seen.contains(&digest);
            if is_new {
                self.allowance = self.allowance.checked_sub(1)?;
                self.seen.insert(digest);
            }
            if self.optimised.insert(Digest::of_value(&choices.keeping(|choice| choice.stage().optimises()))) {
                self.effort += OPTIMISING;
            }
            Some((choices, is_new))
        };
        candidates.into_iter().map(admit).collect()
    }

    fn evaluate_under(&mut self, scrutiny: Scrutiny, candidates: Vec<Choices>) -> Result<Vec<Option<Arc<Trial>>>> {
        let admitted = self.admit(candidates);
        self.effort += admitted.iter().flatten().count() as f64;
        let pool = &self.unit.compiler.pool;
        if self.cost.runs_alone() {
            // Compiling beside a timed run would slow it, so all are compiled first and then measured one by one.
            pool.each(admitted.iter().flatten(), |(choices, _)| {
                self.is_late() || self.compile(choices, scrutiny).is_ok()
            });
        }
        let run = |candidate: &Option<(Choices, bool)>| {
            let (choices, is_new) = candidate.as_ref().filter(|_| !self.is_late())?;
            Some((self.trial_under(scrutiny, choices), *is_new))
        };
        let results =
            if self.cost.runs_alone() { admitted.iter().map(run).collect() } else { pool.each(&admitted, run) };
        results.into_iter().map(|result| result.map_or(Ok(None), |(trial, is_new)| self.count(trial, is_new))).collect()
    }

    fn count(&mut self, trial: Result<Within>, is_new: bool) -> Result<Option<Arc<Trial>>> {
        self.counts.evaluations += u64::from(is_new);
        self.tally(trial, is_new)
    }

    fn tally(&mut self, trial: Result<Within>, is_new: bool) -> Result<Option<Arc<Trial>>> {
        match trial {
            Ok(Ok(trial)) => return Ok(Some(trial.into())),
            Ok(Err(_)) => self.counts.over_limit += u64::from(is_new),
            Err(error) => self.count_failure(error, is_new)?,
        }
        Ok(None)
    }

    /// Passes on an error that is no candidate's fault.
    pub fn count_failure(&mut self, error: Error, is_new: bool) -> Result<()> {
        let tally = match error.kind {
            ErrorKind::Interrupted | ErrorKind::System => return Err(error),
            ErrorKind::Plugin | ErrorKind::Denied => {
                self.cost_error.get_or_insert(error.message);
                &mut self.counts.unmeasured
            }
            ErrorKind::Crash => &mut self.counts.crashed,
            ErrorKind::Timeout => &mut self.counts.hung,
            _ => &mut self.counts.refused,
        };
        *tally += u64::from(is_new);
        Ok(())
    }

    /// The candidate as it would be kept, if it passes the checks that only such a one must pass.
    pub fn audit(&mut self, trial: &Arc<Trial>) -> Result<Option<Arc<Trial>>> {
        if trial.scrutiny == Scrutiny::Full {
            return Ok(Some(trial.clone()));
        }
        if self.sketcher.is_some() {
            let full = self.tally(self.trial_under(Scrutiny::Full, &trial.choices), true)?;
            let sketch = self.unit.measure(self.cost, &trial.choices, &trial.object)?;
            return Ok(full.inspect(|full| self.sketch_error = full.cost() - sketch.cost));
        }
        let again = self.compile(&trial.choices, Scrutiny::Full).and_then(|(lowered, _)| {
            let differs = || Error::refused("it came out differently the second time");
            (lowered.object == trial.object).then_some(()).ok_or_else(differs)
        });
        self.tally(again.map(|()| Ok(Trial { scrutiny: Scrutiny::Full, ..Trial::clone(trial) })), true)
    }

    /// One candidate, outside the budget.
    pub fn trial(&self, choices: &Choices) -> Result<Trial> {
        self.trial_under(Scrutiny::Full, choices)?.map_err(Error::refused)
    }

    fn trial_under(&self, scrutiny: Scrutiny, choices: &Choices) -> Result<Within> {
        let (Lowered { object, prices, .. }, measured) = self.compile(choices, scrutiny)?;
        let measure = || self.unit.measure(self.cost, choices, &object).map(Arc::new);
        let mut measured = match measured {
            Some(measured) => measured,
            // A run time depends on the object alone, and measuring one object twice would only find noise.
            None => self.measured.get(&(&object, Some(choices).filter(|_| !self.cost.is_noisy)), measure)?,
        };
        if scrutiny == Scrutiny::Quick && self.sketch_error != 0.0 {
            Arc::make_mut(&mut measured).cost += self.sketch_error;
        }
        let excess = self.unit.excess(self.cost, self.compiler_under(scrutiny), choices, &object)?;
        match excess.or_else(|| measured.outgrows(&self.unit.baseline)) {
            None => {}
            // The search starts from it, and it must not count as a gain.
            Some(_) if choices.is_empty() => {
                Arc::make_mut(&mut measured).cost = measured.cost.max(self.unit.baseline.cost)
            }
            Some(excess) => return Ok(Err(excess)),
        }
        Ok(Ok(Trial { choices: choices.clone(), object, scrutiny, measured, prices: prices.into_iter().collect() }))
    }

    fn compiler_under(&self, scrutiny: Scrutiny) -> &Compiler {
        self.sketcher.as_ref().filter(|_| scrutiny == Scrutiny::Quick).unwrap_or(&self.unit.compiler)
    }

    fn compile(&self, choices: &Choices, scrutiny: Scrutiny) -> Result<(Lowered, Option<Arc<Measured>>)> {
        self.compiled.get(&(choices, scrutiny), || {
            let queries = if self.cost.comes_with_compile() { &self.cost.queries[..] } else { &[] };
            let compiled = self.compiler_under(scrutiny).compile_and_observe(choices, scrutiny, queries)?;
            let measured = (!queries.is_empty()).then(|| self.cost.read(&compiled.values)).transpose()?;
            Ok((compiled.lowered, measured.map(Arc::new)))
        })
    }
}
