//! Turns choices into measured objects, many at a time, and never does the same work twice.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZero;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use irgym_protocol::choices::{Choices, Name};
use irgym_protocol::compile::{Bytes, Lowered, Price, Scrutiny, Sketch};
use irgym_protocol::{Digest, Error, ErrorKind, Result};
use lru::LruCache;
use serde::Serialize;

use super::compiler::Compiler;
use super::cost::{Cost, Measured};
use super::unit::Unit;

/// What the objects of past candidates may take up, over all files.
const CACHED_BYTES: usize = 256 << 20;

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
    /// They did not compile or could not be measured, or a guard refused them.
    pub refused: u64,
    /// They were past a `--limit`, or overflowed a region of the linker script.
    pub over_limit: u64,
    /// They were better, but did not behave as the baseline does.
    pub rejected: u64,
    /// They were better, but past `max_slowdown`.
    pub too_slow: u64,
}

impl Counts {
    /// Where a candidate that failed so is counted. An error that is no candidate's fault is passed on.
    fn tally_for(&mut self, error: Error) -> Result<&mut u64> {
        match error.kind {
            ErrorKind::Interrupted | ErrorKind::System => Err(error),
            ErrorKind::Crash => Ok(&mut self.crashed),
            ErrorKind::Timeout => Ok(&mut self.hung),
            _ => Ok(&mut self.refused),
        }
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self {
            evaluations: a.evaluations + b.evaluations,
            pruning_evaluations: a.pruning_evaluations + b.pruning_evaluations,
            crashed: a.crashed + b.crashed,
            hung: a.hung + b.hung,
            refused: a.refused + b.refused,
            over_limit: a.over_limit + b.over_limit,
            rejected: a.rejected + b.rejected,
            too_slow: a.too_slow + b.too_slow,
        })
    }
}

/// Results by content. A thread that asks for what another is working on waits for it.
struct Memo<T>(Mutex<LruCache<Digest, Arc<OnceLock<Result<T>>>>>);

impl<T: Clone> Memo<T> {
    fn new(entries: usize) -> Self {
        Self(LruCache::sparse(NonZero::new(entries.clamp(16, 1 << 14)).expect("it is clamped")).into())
    }

    fn get(&self, key: &impl Serialize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let key = Digest::of_value(key);
        let cell = self.0.lock().expect("no holder panics").get_or_insert(key, Arc::default).clone();
        cell.get_or_init(work).clone()
    }
}

pub(crate) struct Evaluator<'a> {
    pub unit: &'a Unit,
    pub cost: &'a Cost,
    pub counts: Counts,
    /// No candidate starts after this.
    pub deadline: Option<Instant>,
    /// How many more new candidates may be tried.
    pub allowance: u64,
    seen: HashSet<Digest>,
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
            deadline: None,
            allowance: u64::MAX,
            seen: HashSet::new(),
            sketcher: unit.image.as_ref().map(|_| unit.compiler.sketching(Sketch::default())),
            sketch_error: 0.0,
            compiled: Memo::new(entries),
            measured: Memo::new(entries),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.allowance == 0 || self.is_late()
    }

    fn is_late(&self) -> bool {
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

    fn evaluate_under(&mut self, scrutiny: Scrutiny, candidates: Vec<Choices>) -> Result<Vec<Option<Arc<Trial>>>> {
        let mut admit = |choices: Choices| {
            let digest = Digest::of_value(&choices);
            let is_new = !self.seen.contains(&digest);
            if is_new {
                self.allowance = self.allowance.checked_sub(1)?;
                self.seen.insert(digest);
            }
            Some((choices, is_new))
        };
        let admitted: Vec<_> = candidates.into_iter().map(&mut admit).collect();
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
        let tally = match trial {
            Ok(Ok(trial)) => return Ok(Some(trial.into())),
            Ok(Err(_)) => &mut self.counts.over_limit,
            Err(error) => self.counts.tally_for(error)?,
        };
        *tally += u64::from(is_new);
        Ok(None)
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
        let excess = self.cost.excess(|queries| self.unit.observe(choices, &object, queries))?;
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

    fn compile(&self, choices: &Choices, scrutiny: Scrutiny) -> Result<(Lowered, Option<Arc<Measured>>)> {
        self.compiled.get(&(choices, scrutiny), || {
            let queries = if self.cost.comes_with_compile() { &self.cost.queries[..] } else { &[] };
            let compiler = self.sketcher.as_ref().filter(|_| scrutiny == Scrutiny::Quick);
            let compiled = compiler.unwrap_or(&self.unit.compiler).compile_and_observe(choices, scrutiny, queries)?;
            let measured = (!queries.is_empty()).then(|| self.cost.read(&compiled.values)).transpose()?;
            Ok((compiled.lowered, measured.map(Arc::new)))
        })
    }
}
