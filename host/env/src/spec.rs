//! Loading a program, and loading it again when its flags change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use irgym_process::files;
use irgym_protocol::{Commands, Digest, Error, Input, Origin, ProgramData, Result, Source};
use irgym_toolchain::{Arguments, Driver, Stage, Template, cc1, database, snapshot, travel, words};

use crate::frontend::Frontend;
use crate::program::{FlagFiles, Grantees, Program};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What the user asks for: files or dataset programs, flags and commands. Start from [`ProgramSpec::new`] and assign.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProgramSpec {
    /// Each is a path, `file:///absolute/path` or `[benchmark://]DATASET/NAME`. They are linked into one module.
    pub inputs: Vec<String>,
    /// For clang. They choose the target and defines of source, and how any input is lowered. Source takes those of the
    /// build command too.
    pub flags: Vec<String>,
    pub commands: Commands,
    /// Who may use the commands. By default, any plugin whose space is asked for.
    pub grantees: Option<Grantees>,
    /// Where relative paths start and commands run. By default, the current directory.
    pub directory: Option<PathBuf>,
    /// For compiling each source file.
    pub timeout: Duration,
    /// That of a compilation database, if only the flags can say which target it is for.
    pub(crate) unknown_compiler: Option<String>,
    /// The folder of an archive that the inputs are named from, for a machine that has only a copy of their files.
    #[doc(hidden)]
    pub root: Option<PathBuf>,
    /// For a state that the first release saved. It named an archive's files by their whole paths.
    pub(crate) is_first_release: bool,
}

impl ProgramSpec {
    pub fn new(inputs: impl IntoIterator<Item: Into<String>>) -> Self {
        let inputs = inputs.into_iter().map(Into::into).collect();
        Self {
            inputs,
            flags: Vec::new(),
            commands: Commands::default(),
            grantees: None,
            directory: None,
            timeout: DEFAULT_TIMEOUT,
            unknown_compiler: None,
            root: None,
            is_first_release: false,
        }
    }

    /// Reads IR, and compiles source as for `-Oz` with the optimiser off.
    pub fn load(&self) -> Result<Program> {
        if self.inputs.is_empty() {
            return Err(Error::usage("a program needs at least one file"));
        }
        for (role, text) in [("the build command", &self.commands.build), ("the run command", &self.commands.run)] {
            text.as_deref().map(|text| Template::parse(role, text)).transpose()?;
        }
        let directory = match &self.directory {
            Some(directory) if directory.is_absolute() => directory.clone(),
            relative => relative.iter().fold(files::current_directory()?, |current, rest| current.join(rest)),
        };
        self.check_target(&directory)?;
        let flag_files = flag_files(&self.flags, &self.commands, &directory).map(|contents| FlagFiles {
            typed: self.flags[..].into(),
            contents,
            timeout: self.timeout,
        });
        let mut frontend = Frontend::new(&self.flags, stage(&self.commands, &directory), &directory, self.timeout);
        frontend.has_whole_paths = self.is_first_release;
        self.inputs.iter().try_for_each(|input| match &self.root {
            Some(root) => frontend.add_file(input, &[], Some(root)),
            None => frontend.add(input),
        })?;
        let Frontend { flags, modules, sources, jobs, warnings, dataset_run, .. } = frontend;
        let job = Some(jobs).filter(|jobs| jobs.len() == modules.len()).and_then(cc1::for_all);
        let origin = job.map_or_else(|| Origin::Ir(Arguments::digest(&flags, &directory)), Origin::Source);

        let is_typed = self.commands != Commands::default();
        let run = self.commands.run.clone().or(dataset_run.filter(|_| self.inputs.len() == 1));
        let grantees = if is_typed || run.is_none() { Grantees::Any } else { Grantees::Builtin };
        let grantees = self.grantees.clone().unwrap_or(grantees);
        let commands = Commands { run, ..self.commands.clone() };
        let data = ProgramData {
            name: self.inputs.join(" "),
            inputs: modules,
            sources: if sources.iter().any(Option::is_some) { sources } else { Vec::new() },
            flags,
            directory,
            commands,
            origin,
            is_first_release: self.is_first_release,
        };
        Ok(Program {
            warnings: warnings.into(),
            inputs: self.inputs[..].into(),
            flag_files,
            ..Program::from_data(data, grantees)
        })
    }

    pub(crate) fn check_target(&self, directory: &Path) -> Result<()> {
        let Some(compiler) = &self.unknown_compiler else { return Ok(()) };
        database::check_target(Some(compiler), &Arguments::from_text(&self.flags, directory)?)
            .map_err(|error| error.context(format_args!("cannot load {}", self.inputs.join(" "))))
    }
}

fn stage(commands: &Commands, directory: &Path) -> Option<Stage> {
    Stage::of(&Template::parse("the build command", commands.build.as_ref()?).ok()?, directory)
}

/// The digest of the flags that shape the program, if some are in response or configuration files that can be read.
fn flag_files(flags: &[String], commands: &Commands, directory: &Path) -> Option<Digest> {
    let names_a_file = |text: &String| text.contains('@') || text.contains("--config");
    if !flags.iter().chain(&commands.build).any(names_a_file) {
        return None;
    }
    let own = Arguments::from_text(flags, directory).and_then(|flags| flags.with_configs(directory)).ok()?;
    Some(Digest::of_value(&(
        own.to_text(),
        stage(commands, directory).map(|stage| stage.source_flags(directory).to_text()),
    )))
}

impl Program {
    /// Loads one file or dataset program, with no flags or commands.
    pub fn open(input: &str) -> Result<Self> {
        ProgramSpec::new([input]).load()
    }

    /// This program, loaded again if a response or configuration file that gave it flags has been edited.
    pub fn current(&self) -> Result<Self> {
        let (commands, directory) = (self.commands(), &self.data.directory);
        let is_edited =
            |it: &&FlagFiles| flag_files(&it.typed, commands, directory).is_some_and(|now| now != it.contents);
        let Some(FlagFiles { typed, timeout, .. }) = self.flag_files.as_ref().filter(is_edited) else {
            return Ok(self.clone());
        };
        let mut spec = ProgramSpec::new(self.inputs());
        (spec.flags, spec.commands, spec.timeout) = (typed.to_vec(), commands.clone(), *timeout);
        (spec.directory, spec.grantees) = (Some(directory.clone()), Some(self.grantees.clone()));
        spec.load()
    }

    /// As [`Program::with_commands`], but source is compiled again if the build command has flags that it lacks.
    pub fn built_by(&self, commands: Commands) -> Result<Self> {
        let ProgramData { inputs, directory, .. } = &*self.data;
        let Some(stage) = stage(&commands, directory).filter(|_| self.data.takes_command_flags()) else {
            return Ok(self.with_commands(commands));
        };
        let flags = stage.with_flags(self.flags(), Driver { directory, timeout: DEFAULT_TIMEOUT })?;
        let added = Arguments::divide(flags[..flags.len() - self.flags().len()].iter().map(|it| words::from_text(it)));
        if flags == self.flags() {
            return Ok(self.with_commands(commands));
        }
        let mut data = ProgramData { inputs: inputs.clone(), flags, commands, ..(*self.data).clone() };
        let mut jobs = Vec::new();
        for (input, slot) in data.inputs.iter_mut().zip(&mut data.sources) {
            let Some(kept) = slot else { continue };
            let added = if kept.directory == *directory { added.clone() } else { travel::anchored(&added, directory)? };
            let flags = [added.to_text(), kept.flags.clone()].concat();
            let source = Source { flags, for_speed: None, ..Source::clone(kept) };
            let made = snapshot::front_end(&source, None, DEFAULT_TIMEOUT)?;
            *kept = Source { level: snapshot::level_of(&made), ..source }.into();
            *input = Input { name: input.name.clone(), bytes: made.bitcode }.into();
            jobs.push(made.job);
        }
        let job = Some(jobs).filter(|jobs| jobs.len() == inputs.len()).and_then(cc1::for_all);
        data.origin = job.map_or_else(|| Origin::Ir(Arguments::digest(&data.flags, directory)), Origin::Source);
        Ok(Self { inputs: self.inputs.clone(), ..Self::from_data(data, Grantees::Any) })
    }
}
