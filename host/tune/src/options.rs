//! The options of `tune`, each declared once.
//!
//! A field of [`Options`] is a flag of `irgym tune`, and under its own name a keyword of Python's `irgym.tune`. Its
//! comment is the help of both.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::{ArgAction, Args, FromArgMatches, ValueHint};
use irgym::flags::{self, EngineFlags};
use irgym::{Notify, ProgramSpec};
use irgym_process::{duration, files};
use irgym_protocol::{Commands, Error, Result};
use irgym_toolchain::{Stage, Template};

use crate::source::Source;

/// Each job is a worker process.
const MAX_JOBS: usize = 1024;

/// How to tune. Start from [`Options::new`] and assign.
#[derive(Clone, Args)]
#[non_exhaustive]
pub struct Options {
    /// Gets an object for each file, recipe.json and report.html as they improve. A recipe that is there is resumed
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,

    /// The cost to minimise. With Runtime, the baseline is clang -O3 [default: FlashBytes, or ImageBytes for a record
    /// and for a build with --gc-sections]
    #[arg(long, value_name = "SPACE")]
    pub cost: Option<String>,

    /// Refuse a candidate whose value of another space is above a bound, such as RamBytes=8192
    #[arg(long = "limit", value_name = "SPACE=MAX", value_parser = limit)]
    pub limits: Vec<(String, String)>,

    /// Stop once the cost is this low. The command exits with status 1 if it never is
    #[arg(long, value_name = "BYTES")]
    pub fit: Option<u64>,

    /// Which image of a record to tune, by the end of its path
    #[arg(long, value_name = "NAME", help_heading = "Records")]
    pub image: Option<String>,

    /// Leave a file as the build's compiler makes it, if this matches it or one of its functions or sections
    #[arg(long, value_name = "PATTERN", help_heading = "Records")]
    pub keep: Vec<String>,

    /// How long to take, such as 90s, 5m or 2h
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration::parse)]
    pub budget: Duration,

    /// Try this many candidates, whatever the time. The result then depends on the seed alone
    #[arg(long, value_name = "N", conflicts_with = "budget")]
    pub evaluations: Option<u64>,

    /// Where the search's random choices start
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// How many compiles to run at once [default: all cores]
    #[arg(short, long, value_name = "N", default_value_t = cores(), hide_default_value = true)]
    pub jobs: usize,

    /// Link the files into one program.o, and compare with clang -Oz -flto
    #[arg(long)]
    pub whole_program: bool,

    /// In a whole program, keep only these symbols visible [default: all]
    #[arg(long = "export", value_name = "SYMBOL", value_delimiter = ',')]
    pub exports: Vec<String>,

    /// Search only what stock clang and opt can repeat, and give their commands
    #[arg(long)]
    pub stock: bool,

    /// Start these files over, and not from the recipe that is in the output folder
    #[arg(long = "fresh", action = ArgAction::SetFalse)]
    pub resume: bool,

    /// Keep the parts of the recipe that earn nothing, and spend that time searching
    #[arg(long = "no-prune", action = ArgAction::SetFalse)]
    pub prune: bool,

    /// How to link the objects, such as '$CC $OBJ -T link.ld -o $OUT'. $OBJ stands for all of them. Sources take its flags
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString)]
    #[arg(allow_hyphen_values = true, help_heading = "Commands", value_parser = flags::clang_flag())]
    pub build: Option<String>,

    /// How to run what the build made, such as '$BIN input.txt'. A candidate must do as the baseline does
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString)]
    #[arg(allow_hyphen_values = true, help_heading = "Commands", value_parser = flags::clang_flag())]
    pub run: Option<String>,

    /// Refuse a candidate that runs this much longer than the baseline, such as 10%
    #[arg(long, value_name = "PERCENT", value_parser = fraction, help_heading = "Commands")]
    pub max_slowdown: Option<f64>,

    /// Also try these passes before clang's own. Only a run checks that they keep the program's meaning
    #[arg(long = "try", value_name = "PIPELINE", help_heading = "Commands")]
    pub pipelines: Vec<String>,

    #[command(flatten)]
    pub engine: EngineFlags,

    /// The flags that the build gives clang, such as --target=thumbv7m-none-eabi -DN=4
    #[arg(last = true, value_name = "CLANG_FLAGS", value_parser = flags::clang_flag())]
    pub copt: Vec<String>,

    #[arg(skip = Strategy::Guided)]
    pub strategy: Strategy,

    /// Compile whole each candidate that is priced by function, and count the functions that differ. It is slow.
    #[arg(skip)]
    pub check_estimates: bool,

    /// Receives warnings and plugins' logs. By default they go to standard error.
    #[arg(skip = irgym::Settings::default().notify)]
    pub notify: Notify,

    /// The worker executable. By default it is [`irgym::worker_path`].
    #[arg(skip)]
    pub worker: Option<PathBuf>,

    /// Setting it from another thread ends the search as Ctrl-C does.
    #[arg(skip)]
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
    /// The defaults.
    pub fn new(output: impl Into<PathBuf>) -> Self {
        let defaults = Self::parse(["--output=.".into()]).expect("every other option has a default");
        Self { output: output.into(), ..defaults }
    }

    /// The declarations, from which another front end makes its own.
    pub fn declared() -> clap::Command {
        let mut command = Self::augment_args(clap::Command::new("tune").no_binary_name(true).disable_help_flag(true));
        command.build();
        command
    }

    /// Reads flags as `irgym tune` does.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        Self::from_arg_matches(&Self::declared().try_get_matches_from(words)?)
    }

    /// What to tune: these programs or compilation databases, or with none, the project's.
    pub fn sources(&self, programs: &[String]) -> Result<Vec<Source>> {
        let spec = self.program(programs);
        let directory = spec.directory.map_or_else(files::current_directory, Ok)?;
        Source::all_in(&directory, &spec.inputs, &spec.flags, &*self.notify)
    }

    /// A sum over objects would count the code that a link drops.
    pub(crate) fn cost_name(&self, is_image: bool) -> &str {
        let drops_code = |build: String| build.contains("-gc-sections") && !build.contains("-no-gc-sections");
        let is_linked = is_image || self.commands().build.is_some_and(drops_code);
        let default_value = if is_linked { "ImageBytes" } else { "FlashBytes" };
        self.cost.as_deref().unwrap_or(default_value)
    }

    /// These options, for a whole program whose build is done when a plugin or `--run` gets it.
    pub(crate) fn for_record(&self) -> Result<Self> {
        let given = [
            (self.build.is_some(), "--build"),
            (!self.copt.is_empty(), "flags for clang"),
            (!self.exports.is_empty(), "--export"),
            (self.stock, "--stock"),
        ];
        if let Some((_, option)) = given.iter().find(|(is_given, _)| *is_given) {
            return Err(Error::usage(format_args!("a record has its own commands, and is not tuned with {option}")));
        }
        Ok(Self { whole_program: true, build: Some(crate::image::subject::COPY.into()), ..self.clone() })
    }

    pub(crate) fn budget(&self) -> Budget {
        self.evaluations.map_or(Budget::Time(self.budget), Budget::Evaluations)
    }

    pub(crate) fn settings(&self) -> irgym::Settings {
        let mut settings = self.engine.settings();
        (settings.notify, settings.worker) = (self.notify.clone(), self.worker.clone());
        settings
    }

    /// The ones given, or else the project's. A build that only compiles `$IN` is there for its flags, and is not run.
    pub(crate) fn commands(&self) -> Commands {
        let mut commands = self.program(&[]).commands;
        let only_compiles = |(_, stage): (_, Stage)| stage.lowers_ir() && !stage.arguments().links();
        if commands.run.is_none() && self.build_stage().is_some_and(only_compiles) {
            commands.build = None;
        }
        commands
    }

    /// The build command and its compiler, if it has one that irgym knows.
    pub(crate) fn build_stage(&self) -> Option<(String, Stage)> {
        let ProgramSpec { commands, directory, .. } = self.program(&[]);
        let (text, directory) = (commands.build?, directory.map_or_else(files::current_directory, Ok).ok()?);
        let stage = Stage::of(&Template::parse("the build command", &text).ok()?, &directory)?;
        Some((text, stage))
    }

    fn program(&self, programs: &[String]) -> ProgramSpec {
        let commands = Commands { build: self.build.clone(), run: self.run.clone() };
        flags::program(&self.settings(), programs, &self.copt, commands)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let runs = self.commands().run.is_some();
        let problem = match self.budget() {
            _ if !(1..=MAX_JOBS).contains(&self.jobs) => format!("the number of jobs must be from 1 to {MAX_JOBS}"),
            Budget::Time(time) if time.is_zero() || time > duration::LONGEST => {
                "the budget must be above 0 and at most a year".into()
            }
            Budget::Evaluations(0) => "the number of evaluations must be above 0".into(),
            _ if self.max_slowdown.is_some_and(|most| !most.is_finite() || most < 0.0) => {
                "--max-slowdown cannot be below 0".into()
            }
            _ if self.max_slowdown.is_some() && !runs => "--max-slowdown needs --run".into(),
            _ if self.stock && self.engine.advisor.is_some() => {
                "stock tools cannot repeat what --advisor decides".into()
            }
            _ if !self.exports.is_empty() && !self.whole_program => "--export needs --whole-program".into(),
            _ if !self.exports.iter().all(|name| is_symbol(name)) => {
                "--export takes one symbol's name, as the linker spells it".into()
            }
            _ if !self.pipelines.is_empty() && !runs => {
                "--try needs --run, since nothing else checks that those passes keep the program's meaning".into()
            }
            _ => return Ok(()),
        };
        Err(Error::usage(problem))
    }
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_JOBS)
}

fn limit(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(_, most)| most.parse().is_ok_and(f64::is_finite));
    parts.map(|(space, most)| (space.into(), most.into())).ok_or("expected a space and a number, such as RamBytes=8192")
}

/// Reads `10%` or `10` as 0.1.
fn fraction(text: &str) -> Result<f64, &'static str> {
    let percent: f64 = text.trim_end_matches('%').parse().map_err(|_| "expected a percentage, such as 10%")?;
    Ok(percent / 100.0)
}

/// A comma or a space means that a list was given for one name.
fn is_symbol(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || ",\0".contains(c))
}
