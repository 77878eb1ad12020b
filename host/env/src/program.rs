use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use irgym_process::files;
use irgym_protocol::{Commands, Digest, Error, Input, Origin, Plugin, ProgramData, Result};
use irgym_toolchain::{Arguments, Template, cc1, database};
use serde::{Deserialize, Serialize};

use crate::frontend::Frontend;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What the user asks for: files or dataset programs, flags and commands. Start from [`ProgramSpec::new`] and assign.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProgramSpec {
    /// Each is a path, `file:///absolute/path` or `[benchmark://]DATASET/NAME`. They are linked into one module.
    pub inputs: Vec<String>,
    /// For clang. They choose the target and defines of source, and how any input is lowered.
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
}

/// The plugins that may use a program's build and run commands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Grantees {
    /// Any plugin whose space is asked for. This is what giving a command means.
    Any,
    /// irgym's own. This is for a command that came with a dataset, which the user never typed.
    Builtin,
    Named(Vec<String>),
}

/// A program as IR, with its flags and commands. It is a snapshot: load it again to see an edit. Clones are cheap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    data: Arc<ProgramData>,
    digest: Digest,
    grantees: Grantees,
    warnings: Arc<[String]>,
    inputs: Arc<[String]>,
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
        let mut frontend = Frontend::new(&self.flags, &directory, self.timeout);
        self.inputs.iter().try_for_each(|input| frontend.add(input))?;
        let Frontend { modules, jobs, warnings, dataset_run, .. } = frontend;
        let job = Some(jobs).filter(|jobs| jobs.len() == modules.len()).and_then(cc1::for_all);
        let origin = job.map_or_else(|| Origin::Ir(Arguments::digest(&self.flags, &directory)), Origin::Source);

        let is_typed = self.commands != Commands::default();
        let run = self.commands.run.clone().or(dataset_run.filter(|_| self.inputs.len() == 1));
        let grantees = if is_typed || run.is_none() { Grantees::Any } else { Grantees::Builtin };
        let grantees = self.grantees.clone().unwrap_or(grantees);
        let commands = Commands { run, ..self.commands.clone() };
        let data = ProgramData {
            name: self.inputs.join(" "),
            inputs: modules,
            flags: self.flags.clone(),
            directory,
            commands,
            origin,
        };
        Ok(Program { warnings: warnings.into(), inputs: self.inputs[..].into(), ..Program::from_data(data, grantees) })
    }

    pub(crate) fn check_target(&self, directory: &Path) -> Result<()> {
        let Some(compiler) = &self.unknown_compiler else { return Ok(()) };
        database::check_target(Some(compiler), &Arguments::from_text(&self.flags, directory)?)
            .map_err(|error| error.context(format_args!("cannot load {}", self.inputs.join(" "))))
    }
}

impl Program {
    /// Loads one file or dataset program, with no flags or commands.
    pub fn open(input: &str) -> Result<Self> {
        ProgramSpec::new([input]).load()
    }

    /// A program from bitcode or IR text in memory.
    pub fn from_ir(name: &str, ir: impl Into<Vec<u8>>) -> Result<Self> {
        let (flags, directory, commands) = (Vec::new(), files::current_directory()?, Commands::default());
        let origin = Origin::Ir(Arguments::digest(&flags, &directory));
        let data = ProgramData { name: name.into(), inputs: Vec::new(), flags, directory, commands, origin };
        Ok(Self::from_data(data, Grantees::Any).with_ir(name, ir))
    }

    /// Other IR with this program's flags, commands and grants.
    pub fn with_ir(&self, name: &str, ir: impl Into<Vec<u8>>) -> Self {
        let inputs = vec![Arc::new(Input { name: name.into(), bytes: ir.into() })];
        let data = ProgramData { name: name.into(), inputs, origin: self.origin_of_ir(), ..(*self.data).clone() };
        Self::from_data(data, self.grantees.clone())
    }

    /// This program with the others' IR linked in after its own. It keeps its flags and commands.
    pub fn linked_with(&self, others: &[Self]) -> Self {
        let all = || [self].into_iter().chain(others);
        let name = all().map(Self::name).collect::<Vec<_>>().join(" ");
        let inputs = all().flat_map(|program| program.data.inputs.clone()).collect();
        let job = |program: &Self| match &program.data.origin {
            Origin::Source(job) => Some(job.clone()),
            Origin::Ir(_) => None,
        };
        let jobs = all().map(job).collect::<Option<Vec<_>>>();
        let origin = jobs.and_then(cc1::for_all).map_or_else(|| self.origin_of_ir(), Origin::Source);
        Self::from_data(ProgramData { name, inputs, origin, ..(*self.data).clone() }, self.grantees.clone())
    }

    fn origin_of_ir(&self) -> Origin {
        Origin::Ir(Arguments::digest(&self.data.flags, &self.data.directory))
    }

    /// The same IR with other commands, granted to any plugin.
    pub fn with_commands(&self, commands: Commands) -> Self {
        let data = ProgramData { commands, ..(*self.data).clone() };
        Self { inputs: self.inputs.clone(), ..Self::from_data(data, Grantees::Any) }
    }

    /// The same program, under another name in messages.
    pub fn renamed(self, name: &str) -> Self {
        let data = ProgramData { name: name.into(), ..(*self.data).clone() };
        Self { warnings: self.warnings, ..Self::from_data(data, self.grantees) }
    }

    pub fn granted_to(self, grantees: Grantees) -> Self {
        Self { grantees, ..self }
    }

    fn from_data(data: ProgramData, grantees: Grantees) -> Self {
        Self {
            digest: Digest::of_value(&data),
            data: data.into(),
            grantees,
            warnings: Arc::default(),
            inputs: Arc::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.data.name
    }

    /// [`ProgramSpec::inputs`]. It is empty for a program that was made in memory.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    pub fn flags(&self) -> &[String] {
        &self.data.flags
    }

    pub fn commands(&self) -> &Commands {
        &self.data.commands
    }

    pub fn grantees(&self) -> &Grantees {
        &self.grantees
    }

    /// What clang said while compiling the source.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Of the IR, the flags, the commands and the directory.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// For irgym's own crates: the protocol may change in any release.
    #[doc(hidden)]
    pub fn data(&self) -> &Arc<ProgramData> {
        &self.data
    }
}

/// A [`Program`] as the first release stored it, with no origin.
#[doc(hidden)]
#[derive(Deserialize)]
pub struct FirstProgram {
    data: (String, Vec<Arc<Input>>, Vec<String>, PathBuf, Commands),
    digest: Digest,
    grantees: Grantees,
    warnings: Arc<[String]>,
    inputs: Arc<[String]>,
}

impl From<FirstProgram> for Program {
    /// It keeps its digest, which its URI was made of.
    fn from(FirstProgram { data, digest, grantees, warnings, inputs: names }: FirstProgram) -> Self {
        let (name, inputs, flags, directory, commands) = data;
        let origin = Origin::Ir(Arguments::digest(&flags, &directory));
        let data = ProgramData { name, inputs, flags, directory, commands, origin }.into();
        Self { data, digest, grantees, warnings, inputs: names }
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.grantees == other.grantees
    }
}

impl Grantees {
    pub fn include(&self, plugin: &Plugin) -> bool {
        match self {
            Self::Any => true,
            Self::Builtin => plugin.source.path.is_none(),
            Self::Named(names) => names.contains(&plugin.manifest.name) || names.contains(&plugin.manifest.to_string()),
        }
    }
}
