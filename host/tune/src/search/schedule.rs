//! Shares the budget among the files, by what each stands to gain for the work.

use std::time::{Duration, Instant};

use irgym::Pool;
use irgym_protocol::compile::Bytes;
use irgym_protocol::{ErrorKind, Notice, Result};
use irgym_toolchain::check::{Checker, Verdict};

use super::credit::Progress;
use super::file::{Judge, Search};
use crate::evaluate::evaluator::Trial;
use crate::evaluate::noise::FEWEST_PAIRS;
use crate::options::{Budget, Options};

/// Probes in a round. It cannot depend on the jobs where the result must not.
const WIDTH: usize = 8;
/// Under a time budget, a file that gains nothing for this many rounds is done.
const PATIENCE: u32 = 200;
/// The most of a time budget that is held back for pruning.
const PRUNING_SHARE: f64 = 0.2;

struct File<'a> {
    search: Search<'a>,
    /// What an evaluation has lately gained.
    rate: f64,
    /// The time spent in its rounds.
    elapsed: Duration,
}

pub(crate) struct Schedule<'a> {
    files: Vec<File<'a>>,
    options: &'a Options,
    pool: &'a Pool,
    checker: Option<&'a Checker>,
    started: Instant,
    baseline: f64,
    report: &'a dyn Fn(&Progress),
    pub history: Vec<Progress>,
}

impl File<'_> {
    /// The expected gain of its next evaluation, over that evaluation's work.
    fn promise(&self, all_instructions: f64) -> f64 {
        let (unit, evaluations) = (self.search.evaluator.unit, self.search.evaluator.counts.evaluations);
        let work = self.instructions() + 300.0;
        // A cost of the linked program says nothing of this file's share, which is taken to go by its size.
        let share = if self.search.evaluator.cost.adds_up { 1.0 } else { work / all_instructions.max(work) };
        (self.rate + 0.3 * share * unit.baseline.cost.abs() / (evaluations as f64 + 10.0).powf(1.5)) / work
    }

    fn instructions(&self) -> f64 {
        let functions = &self.search.evaluator.unit.compiler.outline.functions;
        functions.iter().map(|function| f64::from(function.instructions)).sum()
    }

    fn seconds_each(&self) -> f64 {
        self.elapsed.as_secs_f64() / self.search.evaluator.counts.evaluations.max(1) as f64
    }
}

impl<'a> Schedule<'a> {
    pub fn new(
        searches: Vec<Search<'a>>,
        options: &'a Options,
        checker: Option<&'a Checker>,
        (started, baseline): (Instant, f64),
        report: &'a dyn Fn(&Progress),
    ) -> Self {
        let pool = &*searches[0].evaluator.unit.compiler.pool;
        let files = searches.into_iter().map(|search| File { search, rate: 0.0, elapsed: Duration::ZERO }).collect();
        Self { files, options, pool, checker, started, baseline, report, history: Vec::new() }
    }

    pub fn searches(&self) -> impl Iterator<Item = &Search<'a>> {
        self.files.iter().map(|file| &file.search)
    }

    /// Each file's best object, which may be the baseline's.
    pub fn objects(&self) -> Vec<Bytes> {
        let object =
            |search: &Search| search.best().map_or(&search.evaluator.unit.baseline_object, |best| &best.object).clone();
        self.searches().map(object).collect()
    }

    /// Compiles each file plainly, and as an earlier run left it. A file that cannot be tuned keeps its baseline.
    pub fn start(&mut self) -> Result<()> {
        self.note(false);
        let warn = &self.options.notify;
        self.for_each(&(0..self.files.len()).collect::<Vec<_>>(), |File { search, .. }, judge| {
            let unit = search.evaluator.unit;
            match search.start(judge) {
                Err(error) if !matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) => {
                    warn(&Notice::Warning(
                        error.context(format_args!("{} stays as clang compiles it", unit.name())).message,
                    ));
                    search.is_exhausted = true;
                    Ok(())
                }
                result => result,
            }
        })?;
        self.note(false);
        Ok(())
    }

    pub fn search(&mut self) -> Result<()> {
        let is_timed = matches!(self.options.budget(), Budget::Time(_));
        let all_instructions = self.files.iter().map(File::instructions).sum();
        loop {
            let is_open = |search: &Search| !search.is_exhausted && (!is_timed || search.idle_rounds < PATIENCE);
            let mut open: Vec<_> = (0..self.files.len()).filter(|&index| is_open(&self.files[index].search)).collect();
            // Every file gets the portfolio before any gets more.
            let has_begun = |index: usize| self.files[index].search.evaluator.counts.evaluations > 0;
            let promises: Vec<_> = self.files.iter().map(|file| file.promise(all_instructions)).collect();
            let by_promise = |a: usize, b: usize| promises[b].total_cmp(&promises[a]);
            open.sort_by(|&a, &b| has_begun(a).cmp(&has_begun(b)).then(by_promise(a, b)));
            let (count, jobs) = (open.len(), self.pool.jobs());
            let (together, width, horizon, allowance, deadline) = match self.options.budget() {
                Budget::Evaluations(most) => {
                    let left = most - self.evaluations();
                    let together = (1 + count / 4).min(8).min(left.div_ceil(2 * WIDTH as u64) as usize);
                    (together, WIDTH, most / count.max(1) as u64, left / together.max(1) as u64, None)
                }
                Budget::Time(budget) => {
                    let deadline = self.started + budget.saturating_sub(self.reserve(budget));
                    let together = if Instant::now() >= deadline {
                        0
                    } else if self.checker.is_some() {
                        1
                    } else {
                        jobs.div_ceil(4).min(count)
                    };
                    let timed: Vec<_> =
                        self.files.iter().map(File::seconds_each).filter(|&seconds| seconds > 0.0).collect();
                    let round_of_all = timed.iter().sum::<f64>() * count as f64 / timed.len().max(1) as f64;
                    let horizon = budget.as_secs_f64() * together as f64 / round_of_all;
                    (together, WIDTH.max(2 * jobs / together.max(1)), horizon as u64, u64::MAX, Some(deadline))
                }
            };
            open.truncate(together);
            if open.is_empty() {
                return Ok(());
            }
            let result = self.for_each(&open, |file, judge| {
                let File { search, .. } = file;
                (search.evaluator.allowance, search.evaluator.deadline) = (allowance, deadline);
                let (started, cost, evaluations) =
                    (Instant::now(), search.best_cost(), search.evaluator.counts.evaluations);
                search.round(width, horizon, judge)?;
                let used = (search.evaluator.counts.evaluations - evaluations).max(1);
                file.rate = 0.8 * file.rate + 0.2 * (cost - search.best_cost()) / used as f64;
                file.elapsed += started.elapsed();
                Ok(())
            });
            self.note(false);
            result?;
        }
    }

    /// Checks that each file's best can be repeated, and prunes it.
    pub fn finish(&mut self) -> Result<()> {
        let deadline = match self.options.budget() {
            Budget::Time(budget) => Some(self.started + budget - self.last_timing(budget)),
            Budget::Evaluations(_) => None,
        };
        self.note(true);
        let all: Vec<_> = (0..self.files.len()).collect();
        let mut result = self.for_each(&all, |file, judge| file.search.make_repeatable(judge));
        if result.is_ok() && self.options.prune {
            result = self.for_each(&all, |file, judge| {
                file.search.evaluator.deadline = deadline;
                file.search.prune(judge)
            });
        }
        self.note(true);
        result
    }

    /// The time for what follows the search.
    fn reserve(&self, budget: Duration) -> Duration {
        let pruning = |file: &File| file.seconds_each() * file.search.finishing_effort(self.options.prune) as f64;
        let pruning: f64 = self.files.iter().map(pruning).sum();
        Duration::from_secs_f64(pruning.min(budget.as_secs_f64() * PRUNING_SHARE)) + self.last_timing(budget)
    }

    /// The time for measuring a noisy cost's best candidate against the baseline.
    fn last_timing(&self, budget: Duration) -> Duration {
        let noisy = self.files.iter().filter(|file| file.search.evaluator.cost.is_noisy);
        let seconds = noisy.map(File::seconds_each).fold(0.0, f64::max) * 2.0 * FEWEST_PAIRS as f64;
        Duration::from_secs_f64(seconds).min(budget / 3)
    }

    /// Works on some files. If anything is built they take turns, so that what was judged is what is kept.
    fn for_each(&mut self, indices: &[usize], work: impl Fn(&mut File<'a>, Judge) -> Result<()> + Sync) -> Result<()> {
        let Some(checker) = self.checker else {
            let chosen = self.files.iter_mut().enumerate().filter(|(index, _)| indices.contains(index));
            return self.pool.each(chosen, |(_, file)| work(file, &|_| Ok(Verdict::Same))).into_iter().collect();
        };
        for &index in indices {
            let objects = self.objects();
            let judge = |trial: &Trial| {
                let mut candidate = objects.clone();
                candidate[index] = trial.object.clone();
                if candidate == objects { Ok(Verdict::Same) } else { checker.judge(&candidate) }
            };
            work(&mut self.files[index], &judge)?;
        }
        Ok(())
    }

    fn evaluations(&self) -> u64 {
        self.searches().map(|search| search.evaluator.counts.evaluations).sum()
    }

    fn note(&mut self, is_pruning: bool) {
        let (seconds, evaluations) = (self.started.elapsed().as_secs_f64(), self.evaluations());
        let fraction = match self.options.budget() {
            Budget::Time(budget) => seconds / budget.as_secs_f64(),
            Budget::Evaluations(most) => evaluations as f64 / most as f64,
        };
        let gain: f64 = self.searches().map(|search| search.evaluator.unit.baseline.cost - search.best_cost()).sum();
        let (baseline, best) = (self.baseline, self.baseline - gain);
        let progress = Progress { seconds, evaluations, fraction: fraction.min(1.0), baseline, best, is_pruning };
        (self.report)(&progress);
        // Only the ends of a level stretch are kept.
        if let [.., before, last] = &self.history[..]
            && before.best == best
            && last.best == best
        {
            self.history.pop();
        }
        self.history.push(progress);
    }
}
