//! Turns settings into measured objects, many at a time, and never does the same work twice.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZero;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use irgym_protocol::tune::{Lowered, Price};
use irgym_protocol::{Digest, ErrorKind, Result};
use lru::LruCache;
use serde::Serialize;

use crate::choice::Stage;
use crate::compiler::check_symbols;
use crate::cost::{Cost, Measured};
use crate::settings::{Name, Settings};
use crate::unit::Unit;
use crate::workers::{Bytes, Workers};

/// What each of a file's caches may hold, going by the size of its first entry.
const CACHED_BYTES: usize = 256 << 20;

/// Settings, and what came of them.
#[derive(Debug)]
pub(crate) struct Trial {
    pub settings: Settings,
    pub object: Bytes,
    pub module: Option<Bytes>,
    pub measured: Arc<Measured>,
    pub prices: BTreeMap<Name, Price>,
}

impl Trial {
    pub fn cost(&self) -> f64 {
        self.measured.cost
    }
}

/// How many candidates there were, and why some were dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Counts {
    /// Different candidates that the search asked for.
    pub evaluations: u64,
    /// Further ones, to find the parts of the recipe that earn nothing.
    pub pruning_evaluations: u64,
    pub crashed: u64,
    pub hung: u64,
    /// They did not compile or could not be measured, or would have changed the object's symbols.
    pub refused: u64,
    /// They were better, but did not behave as the baseline does.
    pub rejected: u64,
    /// They were better, but past `max_slowdown`.
    pub too_slow: u64,
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self {
            evaluations: a.evaluations + b.evaluations,
            pruning_evaluations: a.pruning_evaluations + b.pruning_evaluations,
            crashed: a.crashed + b.crashed,
            hung: a.hung + b.hung,
            refused: a.refused + b.refused,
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
    pub workers: &'a Workers,
    pub counts: Counts,
    /// No candidate starts after this.
    pub deadline: Option<Instant>,
    /// How many more new candidates may be tried.
    pub allowance: u64,
    seen: HashSet<Digest>,
    optimised: Memo<(Digest, Bytes)>,
    lowered: Memo<Lowered>,
    measured: Memo<Arc<Measured>>,
}

impl<'a> Evaluator<'a> {
    /// `files` share the caches' memory.
    pub fn new(unit: &'a Unit, cost: &'a Cost, workers: &'a Workers, files: usize) -> Self {
        let modules = CACHED_BYTES / files / (unit.compiler.start_bytes() + 1);
        Self {
            unit,
            cost,
            workers,
            counts: Counts::default(),
            deadline: None,
            allowance: u64::MAX,
            seen: HashSet::new(),
            optimised: Memo::new(modules.min(256)),
            lowered: Memo::new(modules),
            measured: Memo::new(modules),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.allowance == 0 || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// `None` is a candidate that failed, or for which there was no budget.
    pub fn evaluate(&mut self, candidates: Vec<Settings>) -> Result<Vec<Option<Arc<Trial>>>> {
        let mut admit = |settings: Settings| {
            let digest = Digest::of_value(&settings);
            let is_new = !self.seen.contains(&digest);
            if is_new {
                self.allowance = self.allowance.checked_sub(1)?;
                self.seen.insert(digest);
            }
            Some((settings, is_new))
        };
        let admitted: Vec<_> = candidates.into_iter().map(&mut admit).collect();
        let is_late = || self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if self.cost.is_noisy {
            // Compiling beside a timed run would slow it, so all are compiled first and then measured one by one.
            self.workers
                .each(&admitted, |candidate| candidate.as_ref().filter(|_| !is_late()).map(|c| self.lower(&c.0)));
        }
        let run = |candidate: &Option<(Settings, bool)>| {
            candidate.as_ref().filter(|_| !is_late()).map(|(settings, is_new)| (self.trial(settings), *is_new))
        };
        let results =
            if self.cost.runs_alone() { admitted.iter().map(run).collect() } else { self.workers.each(&admitted, run) };
        results.into_iter().map(|result| result.map_or(Ok(None), |(trial, is_new)| self.count(trial, is_new))).collect()
    }

    fn count(&mut self, trial: Result<Trial>, is_new: bool) -> Result<Option<Arc<Trial>>> {
        self.counts.evaluations += u64::from(is_new);
        let dropped = match trial {
            Ok(trial) => return Ok(Some(trial.into())),
            Err(error) => match error.kind {
                ErrorKind::Interrupted | ErrorKind::System => return Err(error),
                ErrorKind::Crash => &mut self.counts.crashed,
                ErrorKind::Timeout => &mut self.counts.hung,
                _ => &mut self.counts.refused,
            },
        };
        *dropped += u64::from(is_new);
        Ok(None)
    }

    fn lower(&self, settings: &Settings) -> Result<Lowered> {
        let middle = (settings.plan(Stage::Pipeline), settings.plan(Stage::Middle));
        let (digest, module) = self.optimised.get(&middle, || {
            self.unit.compiler.optimise(self.workers, settings).map(|module| (Digest::of(&module), module))
        })?;
        let back = (digest, self.unit.compiler.back_plan(settings));
        self.lowered.get(&back, || self.unit.compiler.lower(self.workers, module, settings, self.cost.reads_module))
    }

    /// One candidate, outside the budget.
    pub fn trial(&self, settings: &Settings) -> Result<Trial> {
        let Lowered { object, module, prices } = self.lower(settings)?;
        // A run time depends on the object alone, and measuring one object twice would only find noise.
        let identity = (&object, module.as_ref().filter(|_| !self.cost.is_noisy));
        let measure = || self.cost.measure(self.workers, &self.unit.compiler.program, module.clone(), object.clone());
        let measured = self.measured.get(&identity, || measure().map(Arc::new))?;
        check_symbols(&measured.linkage, &self.unit.linkage)?;
        Ok(Trial { settings: settings.clone(), object, module, measured, prices: prices.into_iter().collect() })
    }
}
