//! Shares the budget among the files, by what each stands to gain for the work.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use irgym::Pool;
use irgym_protocol::compile::Bytes;
use irgym_protocol::{ErrorKind, Notice, Result};
use irgym_toolchain::check::{Checker, Verdict};

use super::credit::Progress;
use super::file::{Judge, Search};
use crate::evaluate::evaluator::Trial;
use crate::evaluate::noise::FEWEST_PAIRS;
use crate::evaluate::project::{Bests, Project};
use crate::options::{Budget, Options};

/// Probes in a round. It cannot depend on the jobs where the result must not.
const WIDTH: usize = 8;
/// Under a time budget, a file that gains nothing for this many rounds is done.
const PATIENCE: u32 = 200;
/// The most of a time budget that is held back for pruning.
const PRUNING_SHARE: f64 = 0.35;
/// Pruning is slower for its effort than searching is, since many of its compiles wait for the one before.
const PRUNING_SLOWNESS: f64 = 1.7;
/// An image gets few evaluations, and its search is still gaining at the end.
const IMAGES_PRUNING_SHARE: f64 = 0.2;
/// What it takes to price the flags that are advised for an image, as an effort.
const ADVISING: f64 = 8.0;

struct File<'a> {
    search: Search<'a>,
    /// The search's trial when the total was last taken, and when it was last at its lowest.
    seen: Option<Arc<Trial>>,
    chosen: Option<Arc<Trial>>,
    instructions: f64,
    /// What it has lately gained for its effort.
    rate: f64,
    /// Its share of the time spent in its rounds.
    elapsed: Duration,
}

/// Called between rounds, when [`Schedule::bests`] have passed every check that a result must.
pub(crate) type Checkpoint<'a> = &'a mut dyn FnMut(&Schedule);

pub(crate) struct Schedule<'a> {
    files: Vec<File<'a>>,
    project: &'a Project<'a>,
    options: &'a Options,
    pool: &'a Pool,
    checker: Option<&'a Checker>,
    started: Instant,
    /// How much of the recipe all the choices may take up.
    room: usize,
    report: &'a dyn Fn(&Progress),
    /// The cost of [`Schedule::bests`] together.
    pub total: f64,
    /// How often those have changed.
    pub changes: u64,
    pub history: Vec<Progress>,
}

impl<'a> File<'a> {
    fn new(search: Search<'a>) -> Self {
        let functions = search.evaluator.unit.compiler.outline.searched();
        let instructions = functions.iter().map(|function| f64::from(function.instructions)).sum();
        Self { search, seen: None, chosen: None, instructions, rate: 0.0, elapsed: Duration::ZERO }
    }

    /// The expected gain of its next lowering, over the work that this takes.
    fn promise(&self, all_instructions: f64) -> f64 {
        let (unit, effort) = (self.search.evaluator.unit, self.search.evaluator.effort);
        let work = self.instructions + 300.0;
        // A cost of the linked program says nothing of this file's share, which is taken to go by its size.
        let share = if self.search.evaluator.cost.adds_up { 1.0 } else { work / all_instructions.max(work) };
        (self.rate + 0.3 * share * unit.baseline.cost.abs() / (effort + 10.0).powf(1.5)) / work
    }

    /// For an effort of 1.
    fn seconds_each(&self) -> f64 {
        self.elapsed.as_secs_f64() / self.search.evaluator.effort.max(1.0)
    }
}

impl<'a> Schedule<'a> {
    pub fn new(
        searches: Vec<Search<'a>>,
        project: &'a Project<'a>,
        started: Instant,
        room: usize,
        report: &'a dyn Fn(&Progress),
    ) -> Self {
        Self {
            files: searches.into_iter().map(File::new).collect(),
            options: project.options,
            pool: &project.units[0].compiler.pool,
            checker: project.checker.as_ref(),
            total: project.baseline(),
            changes: 0,
            history: Vec::new(),
            project,
            started,
            room,
            report,
        }
    }

    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// The best result so far.
    pub fn bests(&self) -> Bests {
        let best = |file: &File| file.chosen.clone().filter(|it| it.cost() < file.search.evaluator.unit.baseline.cost);
        self.files.iter().map(best).collect()
    }

    pub fn searches(&self) -> impl Iterator<Item = &Search<'a>> {
        self.files.iter().map(|file| &file.search)
    }

    /// Each file's best object, which may be the baseline's.
    fn objects(&self) -> Vec<Bytes> {
        let object =
            |search: &Search| search.best().map_or(&search.evaluator.unit.baseline_object, |best| &best.object).clone();
        self.searches().map(object).collect()
    }

    /// Compiles each file plainly, and as an earlier run left it. A file that cannot be tuned keeps its baseline,
    /// and so does a new one for which there is no time.
    pub fn start(&mut self) -> Result<()> {
        self.note(false, &mut |_| {});
        let (warn, budget, started) = (&self.options.notify, self.options.budget(), self.started);
        self.for_each(&(0..self.files.len()).collect::<Vec<_>>(), |File { search, .. }, judge| {
            let unit = search.evaluator.unit;
            if matches!(budget, Budget::Time(time) if started.elapsed() > time) && !search.can_resume() {
                search.is_exhausted = true;
                return Ok(());
            }
            match search.start(judge) {
                Err(error) if !matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) => {
                    warn(&Notice::Warning(
                        error.context(format_args!("{} stays as clang compiles it", unit.name())).message,
                    ));
                    search.is_exhausted = true;
                    Ok(())
                }
                result => result.and_then(|()| search.take_advice(judge)),
            }
        })?;
        self.take_total(self.total)?;
        self.note(false, &mut |_| {});
        Ok(())
    }

    pub fn search(&mut self, checkpoint: Checkpoint) -> Result<()> {
        let is_timed = matches!(self.options.budget(), Budget::Time(_));
        let all_instructions = self.files.iter().map(|file| file.instructions).sum();
        let begun = Instant::now();
        loop {
            let is_open = |search: &Search| !search.is_exhausted && (!is_timed || search.idle_rounds < PATIENCE);
            let mut open: Vec<_> = (0..self.files.len()).filter(|&index| is_open(&self.files[index].search)).collect();
            // Every file gets the portfolio before any gets more.
            let has_begun = |index: usize| self.files[index].search.evaluator.counts.evaluations > 0;
            let promises: Vec<_> = self.files.iter().map(|file| file.promise(all_instructions)).collect();
            let by_promise = |a: usize, b: usize| promises[b].total_cmp(&promises[a]);
            open.sort_by(|&a, &b| has_begun(a).cmp(&has_begun(b)).then(by_promise(a, b)));
            let (count, jobs) = (open.len(), self.pool.jobs());
            let (together, width, progress, allowance, deadline) = match self.options.budget() {
                Budget::Evaluations(most) => {
                    let left = most - self.evaluations();
                    let together = (1 + count / 4).min(8).min(left.div_ceil(2 * WIDTH as u64) as usize);
                    (together, WIDTH, 1.0 - left as f64 / most as f64, left / together.max(1) as u64, None)
                }
                Budget::Time(budget) => {
                    let deadline = self.started + budget.saturating_sub(self.reserve(budget));
                    let together = if Instant::now() >= deadline {
                        0
                    } else if self.checker.is_some() {
                        1
                    } else if count >= 4 * jobs {
                        jobs
                    } else {
                        jobs.div_ceil(4).min(count)
                    };
                    let progress = begun.elapsed().div_duration_f64(deadline - begun);
                    (together, WIDTH.max(2 * jobs / together.max(1)), progress, u64::MAX, Some(deadline))
                }
            };
            open.truncate(together);
            if open.is_empty() || self.options.fit.is_some_and(|fit| self.total <= fit as f64) {
                return Ok(());
            }
            let result = self.for_each(&open, |file, judge| {
                let File { search, .. } = file;
                (search.evaluator.allowance, search.evaluator.deadline) = (allowance, deadline);
                let (started, cost, effort) = (Instant::now(), search.hoped_cost(), search.evaluator.effort);
                search.round(width, progress, judge)?;
                let used = (search.evaluator.effort - effort).max(1.0);
                file.rate = 0.8 * file.rate + 0.2 * (cost - search.hoped_cost()).max(0.0) / used;
                file.elapsed += started.elapsed() / open.len() as u32;
                Ok(())
            });
            let taken = self.take_total(self.total);
            self.note(false, checkpoint);
            result.and(taken)?;
        }
    }

    /// Compiles each file's draft, checks that its best can be repeated, and prunes that.
    pub fn finish(&mut self, checkpoint: Checkpoint) -> Result<()> {
        let deadline = match self.options.budget() {
            Budget::Time(budget) => Some(self.started + budget - self.last_timing(budget)),
            Budget::Evaluations(_) => None,
        };
        let all: Vec<_> = (0..self.files.len()).collect();
        let settled = self.for_each(&all, |file, judge| file.search.settle(judge));
        settled.and(self.take_total(self.total))?;
        self.note(true, checkpoint);
        self.return_to_chosen();
        let mut result = self.for_each(&all, |file, judge| file.search.make_repeatable(judge));
        // A result that no build can repeat is none, whatever it costs.
        result = result.and(self.take_total(f64::INFINITY));
        if result.is_ok() && self.options.prune {
            self.note(true, checkpoint);
            result = self.for_each(&all, |file, judge| {
                file.search.evaluator.deadline = deadline;
                file.search.prune(judge)
            });
            result = result.and_then(|()| self.for_each(&all, |file, judge| file.search.prune_again(judge)));
            result = result.and(self.take_total(self.total));
            self.return_to_chosen();
        }
        self.note(true, checkpoint);
        result
    }

    /// Makes the searches' trials the result. Where gains do not add up, their total is measured, and must be `limit`
    /// at most: padding and merged constants make two files' gains less or more than their sum.
    fn take_total(&mut self, limit: f64) -> Result<()> {
        if self.files.iter().all(|file| is_same(&file.seen, &file.search.current)) {
            return Ok(());
        }
        let cost = &self.project.cost;
        let total = if cost.adds_up || (self.files.len() == 1 && !cost.is_noisy) {
            self.searches().map(Search::best_cost).sum()
        } else if cost.is_noisy {
            let gains = self.searches().map(|search| search.evaluator.unit.baseline.cost - search.best_cost());
            self.project.baseline() - gains.sum::<f64>()
        } else {
            self.files.iter_mut().for_each(|file| file.seen = file.search.current.clone());
            match self.project.measure(&self.searches().map(|search| search.best().cloned()).collect::<Vec<_>>()) {
                Ok(total) if total <= limit => total,
                Err(error) if matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) => return Err(error),
                _ => return Ok(()),
            }
        };
        for file in &mut self.files {
            (file.seen, file.chosen) = (file.search.current.clone(), file.search.current.clone());
        }
        (self.total, self.changes) = (total, self.changes + 1);
        Ok(())
    }

    /// Undoes what has helped a file and not the total.
    fn return_to_chosen(&mut self) {
        for file in self.files.iter_mut().filter(|file| !is_same(&file.chosen, &file.search.current)) {
            file.search.return_to(file.chosen.clone());
            file.seen = file.chosen.clone();
        }
    }

    /// The time for what follows the search.
    fn reserve(&self, budget: Duration) -> Duration {
        let seconds = |effort: fn(&Search) -> f64| -> f64 {
            self.files.iter().map(|file| file.seconds_each() * effort(&file.search)).sum()
        };
        let checking = seconds(|search| search.checking_effort());
        // A file's first gain is worth more than another's shorter recipe.
        let have_all_begun = self.searches().all(|it| it.is_exhausted || it.evaluator.counts.evaluations > 0);
        let pruning = if self.options.prune && have_all_begun {
            PRUNING_SLOWNESS * seconds(|search| search.pruning_effort())
        } else {
            0.0
        };
        let share = if self.project.units[0].image.is_some() { IMAGES_PRUNING_SHARE } else { PRUNING_SHARE };
        Duration::from_secs_f64(checking + pruning.min(budget.as_secs_f64() * share)) + self.last_timing(budget)
    }

    /// The time for advising on an image, or for measuring a noisy cost's best candidate against the baseline.
    fn last_timing(&self, budget: Duration) -> Duration {
        if self.project.units[0].image.is_some() {
            return Duration::from_secs_f64(self.files[0].seconds_each() * ADVISING).min(budget / 10);
        }
        let noisy = self.files.iter().filter(|file| file.search.evaluator.cost.is_noisy);
        let seconds = noisy.map(File::seconds_each).fold(0.0, f64::max) * 4.0 * FEWEST_PAIRS as f64;
        Duration::from_secs_f64(seconds).min(budget / 3)
    }

    /// Works on some files. If anything is built they take turns, so that what was judged is what is kept.
    fn for_each(&mut self, indices: &[usize], work: impl Fn(&mut File<'a>, Judge) -> Result<()> + Sync) -> Result<()> {
        let spare = self.room.saturating_sub(self.searches().map(|search| search.bytes).sum());
        for &index in indices {
            let search = &mut self.files[index].search;
            search.room = search.bytes + spare / indices.len();
        }
        let Some(checker) = self.checker else {
            let wanted: HashSet<_> = indices.iter().collect();
            let chosen = self.files.iter_mut().enumerate().filter(|(index, _)| wanted.contains(index));
            return self.pool.each(chosen, |(_, file)| work(file, &|_| Ok(Verdict::Same))).into_iter().collect();
        };
        let project = self.project;
        for &index in indices {
            let (objects, before) = (self.objects(), self.files[index].search.current.clone());
            let passed = Mutex::new(vec![objects[index].clone()]);
            let judge = |object: &Bytes| {
                let mut passed = passed.lock().expect("no holder panics");
                if passed.contains(object) {
                    return Ok(Verdict::Same);
                }
                let mut candidate = objects.clone();
                candidate[index] = object.clone();
                let verdict = checker.judge(&project.products(&candidate)?)?;
                passed.extend((verdict == Verdict::Same).then(|| object.clone()));
                Ok(verdict)
            };
            let result = work(&mut self.files[index], &|trial| judge(&trial.object));
            // A file may have gone back to an object that was never run beside the others' best.
            let verdict = judge(&self.objects()[index]);
            if verdict != Ok(Verdict::Same) {
                self.files[index].search.return_to(before);
            }
            result.and(verdict)?;
        }
        Ok(())
    }

    fn evaluations(&self) -> u64 {
        self.searches().map(|search| search.evaluator.counts.evaluations).sum()
    }

    fn note(&mut self, is_pruning: bool, checkpoint: Checkpoint) {
        let (seconds, evaluations) = (self.seconds(), self.evaluations());
        let fraction = match self.options.budget() {
            Budget::Time(budget) => seconds / budget.as_secs_f64(),
            Budget::Evaluations(most) => evaluations as f64 / most as f64,
        };
        let (baseline, best) = (self.project.baseline(), self.total);
        let progress = Progress { seconds, evaluations, fraction: fraction.min(1.0), baseline, best, is_pruning };
        // Only the ends of a level stretch are kept.
        if let [.., before, last] = &self.history[..]
            && before.best == best
            && last.best == best
        {
            self.history.pop();
        }
        self.history.push(progress);
        // Whoever hears of a gain can count on its having been saved.
        checkpoint(self);
        (self.report)(&progress);
    }
}

fn is_same(a: &Option<Arc<Trial>>, b: &Option<Arc<Trial>>) -> bool {
    a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr)
}
