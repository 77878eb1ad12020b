use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use irgym_protocol::{Commands, Error, Result};

/// Each job is a worker process.
const MAX_JOBS: usize = 1024;
const MAX_BUDGET: Duration = Duration::from_secs(365 * 24 * 3600);

/// How to tune. Start from [`Options::new`] and assign.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Gets the objects, `recipe.json` and `report.html`.
    pub output: PathBuf,
    /// The space to minimise: `FlashBytes` by default.
    pub cost: String,
    /// 60 s by default.
    pub budget: Budget,
    pub seed: u64,
    /// One for each core by default.
    pub jobs: usize,
    /// Links the sources into one module first.
    pub whole_program: bool,
    /// With `whole_program`, the only symbols that other code needs. By default it may need all.
    pub exports: Vec<String>,
    /// With these, a candidate is taken only if it builds and behaves as the baseline does.
    pub commands: Commands,
    /// How much longer than the baseline a candidate may run: 0.1 for 10%.
    pub max_slowdown: Option<f64>,
    /// `opt -passes` text to try before clang's pipeline. Nothing but a run checks that it keeps a program's meaning.
    pub pipelines: Vec<String>,
    /// Searches only what stock `clang` and `opt` can repeat.
    pub stock: bool,
    /// Whether to start from the recipe in `output`, if there is one. It does by default.
    pub resume: bool,
    /// Whether to drop the parts of the recipe that earn nothing. It does by default.
    pub prune: bool,
    pub strategy: Strategy,
    /// Plugins, timeouts, and where warnings go.
    pub settings: irgym::Settings,
    /// Setting it from another thread ends the search as Ctrl-C does.
    pub stop: Arc<AtomicBool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// For everything, from reading the sources to pruning the recipe.
    Time(Duration),
    /// Candidates over all files. The result then depends on the seed alone.
    Evaluations(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Guided,
    /// Independent random sets of the same choices, as a yardstick.
    Random,
}

impl Options {
    pub fn new(output: impl Into<PathBuf>) -> Self {
        Self {
            output: output.into(),
            cost: "FlashBytes".into(),
            budget: Budget::Time(Duration::from_secs(60)),
            seed: 0,
            jobs: std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_JOBS),
            whole_program: false,
            exports: Vec::new(),
            commands: Commands::default(),
            max_slowdown: None,
            pipelines: Vec::new(),
            stock: false,
            resume: true,
            prune: true,
            strategy: Strategy::Guided,
            settings: irgym::Settings::default(),
            stop: Arc::default(),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let problem = match self.budget {
            _ if !(1..=MAX_JOBS).contains(&self.jobs) => format!("the number of jobs must be from 1 to {MAX_JOBS}"),
            Budget::Time(time) if time.is_zero() || time > MAX_BUDGET => {
                "the budget must be above 0 and at most a year".into()
            }
            Budget::Evaluations(0) => "the number of evaluations must be above 0".into(),
            _ if self.max_slowdown.is_some_and(|most| !most.is_finite() || most < 0.0) => {
                "--max-slowdown cannot be below 0".into()
            }
            _ if self.max_slowdown.is_some() && self.commands.run.is_none() => "--max-slowdown needs --run".into(),
            _ if !self.exports.is_empty() && !self.whole_program => "--export needs --whole-program".into(),
            _ if !self.exports.iter().all(|name| is_symbol(name)) => {
                "--export takes one symbol's name, as the linker spells it".into()
            }
            _ if !self.pipelines.is_empty() && self.commands.run.is_none() => {
                "--try needs --run, since nothing else checks that those passes keep the program's meaning".into()
            }
            _ => return Ok(()),
        };
        Err(Error::usage(problem))
    }
}

/// A comma or a space means that a list was given for one name.
pub(crate) fn is_symbol(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || ",\0".contains(c))
}

/// Reads `90`, `90s`, `1.5m` or `2h`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let units = [("ms", 0.001), ("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, seconds)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds));
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|time| !time.is_zero());
    duration.ok_or_else(|| Error::usage("expected a time above 0, such as 90s, 5m or 2h"))
}
