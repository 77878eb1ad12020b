//! `irgym cc`, which stands in for a build's compiler.

mod clang;
mod foreign;
mod guide;
mod known;
mod preset;
mod products;
mod rebuild;
mod record;
mod replay;

use std::cell::Cell;
use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::{self, File};
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use irgym::{MAX_INPUT_BYTES, Settings};
use irgym_process::{Scratch, files};
use irgym_protocol::{Error, Level, Notice, Result};
use irgym_toolchain::foreground::is_kept;
use irgym_toolchain::{Argument, Arguments, Driver, Family, Invocation, dependencies};

use self::guide::Guide;
use self::preset::Preset;
use self::replay::Replay;
use crate::recipe::Recipe;

#[derive(Clone, Debug)]
pub enum Task {
    /// Build as usual, and keep a record in this folder.
    Record(PathBuf),
    /// Compile as this recipe says.
    Follow(PathBuf),
    /// Compile every source with the choices that make most programs smaller.
    SizePreset,
    /// Compile as the command says, but for what the advisor of the settings decides.
    Advise,
}

#[derive(Clone, Debug)]
pub struct Cc {
    pub task: Task,
    /// A recipe that is stale or does not apply is an error, and not a warning.
    pub is_strict: bool,
}

/// One command of a build.
pub(crate) struct Call<'a> {
    pub invocation: Invocation,
    /// The invocation's words, with its response files read.
    pub arguments: Arguments,
    /// The current one.
    pub directory: PathBuf,
    pub settings: &'a Settings,
    /// What `--strict` allows, in words, if it was given.
    strictly: Option<&'static str>,
    is_refused: Cell<bool>,
}

impl Cc {
    /// Does what `[LAUNCHER]... [COMPILER] ARGUMENTS...` does, on this process's own streams, and returns its status.
    pub fn run(&self, words: &[impl AsRef<OsStr>], settings: &Settings) -> Result<ExitStatus> {
        let directory = files::current_directory()?;
        let invocation = Invocation::split(words.iter().map(AsRef::as_ref), &directory);
        // The compiler has the words for whatever is wrong with a command.
        let Ok(arguments) = Arguments::read(&invocation.words, &directory) else { return invocation.as_typed() };
        // A ccache before us sees neither a new recipe nor a record that has gone. If this fails it caches nothing.
        if arguments.has("-E") && is_run_by_ccache() {
            return Ok(ExitStatus::from_raw(1 << 8));
        }
        let allowed = match self.task {
            Task::SizePreset => "only what the preset applies to",
            Task::Advise => "only what the advisor decides for",
            _ => "only the build that was tuned",
        };
        let strictly = self.is_strict.then_some(allowed);
        let call = Call { invocation, arguments, directory, settings, strictly, is_refused: false.into() };
        match &self.task {
            Task::Record(folder) => record::run(&call, folder),
            Task::Follow(recipe) => call.follow(recipe),
            Task::SizePreset => call.unless_refused(call.compile_by_file(&Preset::for_size(&call)?)),
            Task::Advise => call.unless_refused(call.advise()),
        }
    }
}

impl Call<'_> {
    pub fn driver(&self) -> Driver<'_> {
        Driver { directory: &self.directory, timeout: self.settings.timeout }
    }

    /// For a message.
    pub fn compiler_name(&self) -> String {
        self.invocation.compiler.word.as_ref().map_or("clang".into(), |word| word.display().to_string())
    }

    pub fn note(&self, text: impl Display) {
        (self.settings.notify)(&Notice::Warning(text.to_string()));
    }

    /// Says that the recipe is stale or does not apply. Under `--strict` that is an error.
    pub fn depart(&self, text: impl Display) -> Result<()> {
        let Some(allowed) = self.strictly else {
            self.note(text);
            return Ok(());
        };
        self.is_refused.set(true);
        Err(Error::input(text).context(format_args!("--strict allows {allowed}")))
    }

    /// Whether [`Call::depart`] has failed, so that the error must not be made a warning.
    pub fn is_refused(&self) -> bool {
        self.is_refused.get()
    }

    fn advise(&self) -> Result<ExitStatus> {
        let levels =
            [("-O -O1 -Og", Level::O1), ("-O2", Level::O2), ("-Os", Level::Os), ("-Oz", Level::Oz), ("-O0", Level::O0)];
        let all = self.arguments.with_configs(&self.directory).unwrap_or_else(|_| self.arguments.clone());
        let level = |typed: &Argument| levels.iter().find(|(words, _)| typed.is(words)).map_or(Level::O3, |it| it.1);
        let preset = Preset::of_advisor(self, all.level().map_or(Level::O0, level))?;
        if !self.arguments.makes_objects() || preset.known(&self.arguments)?.is_empty() {
            return self.invocation.as_typed();
        }
        let why = match self.invocation.compiler.family {
            Family::Ours if preset.workshop().level != Level::O0 => return clang::run(self, &preset),
            Family::Ours => "at -O0 LLVM's inliner does not run".into(),
            _ => {
                format!("{} has an inliner of its own. With --preset size, LLVM 22 compiles too", self.compiler_name())
            }
        };
        self.depart(format_args!("the advisor is not asked: {why}"))?;
        self.invocation.as_typed()
    }

    fn follow(&self, recipe: &Path) -> Result<ExitStatus> {
        if dependencies::are_printed(&self.arguments) {
            return self.print_dependencies(recipe);
        }
        let followed = Recipe::read(recipe).and_then(|recipe| match &recipe.image {
            Some(image) => rebuild::run(self, &recipe, image),
            None => self.compile_by_file(&Replay::new(&recipe, self)),
        });
        let status = self.unless_refused(followed)?;
        if status.success() {
            dependencies::add(&self.arguments, &self.directory, recipe)?;
        }
        Ok(status)
    }

    /// A second `make` must not take what a refused command has left for a finished file.
    fn unless_refused(&self, result: Result<ExitStatus>) -> Result<ExitStatus> {
        if let Some(output) = self.arguments.output().map(Path::new).filter(|it| self.is_refused() && is_kept(it)) {
            let _ = fs::remove_file(output);
        }
        result
    }

    fn compile_by_file(&self, guide: &impl Guide) -> Result<ExitStatus> {
        match self.invocation.compiler.family {
            _ if !self.arguments.makes_objects() => self.invocation.as_typed(),
            Family::Ours => clang::run(self, guide),
            _ => foreign::run(self, guide),
        }
    }

    fn print_dependencies(&self, recipe: &Path) -> Result<ExitStatus> {
        let scratch = Scratch::new()?;
        let held = scratch.path().join("rules");
        let stdout = File::create(&held).map_err(|cause| Error::io("create", &held, cause))?;
        let status = self.invocation.run(&self.invocation.words, Some(stdout))?;
        let rules = files::read(&held, MAX_INPUT_BYTES)?;
        let rules = dependencies::amended(&rules, &self.arguments, &self.directory.join(recipe));
        clang::write_object("-".as_ref(), &rules).map(|()| status)
    }
}

/// For a command that it does not cache, such as the user's own `-E`, ccache becomes the compiler and is no parent.
fn is_run_by_ccache() -> bool {
    fs::read_link(format!("/proc/{}/exe", parent_id())).is_ok_and(|program| program.ends_with("ccache"))
}
