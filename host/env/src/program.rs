use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use irgym_process::files;
use irgym_protocol::{Commands, Digest, Input, Origin, Plugin, ProgramData, Result};
use irgym_toolchain::{Arguments, cc1};
use serde::{Deserialize, Serialize};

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
    pub(crate) data: Arc<ProgramData>,
    pub(crate) digest: Digest,
    pub(crate) grantees: Grantees,
    pub(crate) warnings: Arc<[String]>,
    pub(crate) inputs: Arc<[String]>,
    pub(crate) flag_files: Option<FlagFiles>,
}

/// How a program was loaded, if some of its flags were in files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FlagFiles {
    /// Without those of the build command.
    pub typed: Arc<[String]>,
    pub contents: Digest,
    pub timeout: Duration,
}

impl Program {
    /// A program from bitcode or IR text in memory.
    pub fn from_ir(name: &str, ir: impl Into<Vec<u8>>) -> Result<Self> {
        let (flags, directory, commands) = (Vec::new(), files::current_directory()?, Commands::default());
        let origin = Origin::Ir(Arguments::digest(&flags, &directory));
        let (inputs, sources) = Default::default();
        let data = ProgramData {
            name: name.into(),
            inputs,
            sources,
            flags,
            directory,
            commands,
            origin,
            is_first_release: false,
        };
        Ok(Self::from_data(data, Grantees::Any).with_ir(name, ir))
    }

    /// For irgym's own crates: modules that clang's front end has made, with the job and the flags that lower them.
    #[doc(hidden)]
    pub fn of_modules(name: &str, modules: Vec<Input>, job: &[String], flags: &[String], directory: &Path) -> Self {
        let data = ProgramData {
            name: name.into(),
            inputs: modules.into_iter().map(Arc::new).collect(),
            sources: Vec::new(),
            flags: flags.into(),
            directory: directory.into(),
            commands: Commands::default(),
            origin: Origin::Source(job.into()),
            is_first_release: false,
        };
        Self::from_data(data, Grantees::Any)
    }

    /// Other IR with this program's flags, commands and grants.
    pub fn with_ir(&self, name: &str, ir: impl Into<Vec<u8>>) -> Self {
        let inputs = vec![Arc::new(Input { name: name.into(), bytes: ir.into() })];
        // A module of a corpus has a job, and no flags from which to make that again.
        let has_only_a_job = self.data.sources.is_empty() && self.flags().is_empty();
        let (sources, origin) =
            (Vec::new(), if has_only_a_job { self.data.origin.clone() } else { self.origin_of_ir() });
        let data =
            ProgramData { name: name.into(), inputs, sources, origin, is_first_release: false, ..(*self.data).clone() };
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
        let sources_of = |program: &Self| {
            let ProgramData { inputs, sources, .. } = &*program.data;
            if sources.is_empty() { vec![None; inputs.len()] } else { sources.clone() }
        };
        let mut sources: Vec<_> = all().flat_map(sources_of).collect();
        if sources.iter().all(Option::is_none) {
            sources.clear();
        }
        Self::from_data(ProgramData { name, inputs, sources, origin, ..(*self.data).clone() }, self.grantees.clone())
    }

    fn origin_of_ir(&self) -> Origin {
        Origin::Ir(Arguments::digest(&self.data.flags, &self.data.directory))
    }

    /// The same IR with other commands, granted to any plugin.
    pub fn with_commands(&self, commands: Commands) -> Self {
        let data = ProgramData { commands, ..(*self.data).clone() };
        Self { inputs: self.inputs.clone(), ..Self::from_data(data, Grantees::Any) }
    }

    pub(crate) fn as_in_first_release(&self) -> Self {
        let data = ProgramData { is_first_release: true, ..(*self.data).clone() };
        Self { inputs: self.inputs.clone(), ..Self::from_data(data, self.grantees.clone()) }
    }

    /// The same program, under another name in messages.
    pub fn renamed(self, name: &str) -> Self {
        let data = ProgramData { name: name.into(), ..(*self.data).clone() };
        Self { warnings: self.warnings, ..Self::from_data(data, self.grantees) }
    }

    /// For a machine that lacks the folder where the program was loaded: clang and its commands run in this one instead.
    pub fn or_in(&self, folder: &Path) -> Self {
        if self.data.directory.is_dir() {
            return self.clone();
        }
        let data = ProgramData { directory: folder.into(), ..(*self.data).clone() };
        Self { inputs: self.inputs.clone(), ..Self::from_data(data, self.grantees.clone()) }
    }

    pub fn granted_to(self, grantees: Grantees) -> Self {
        Self { grantees, ..self }
    }

    pub(crate) fn from_data(data: ProgramData, grantees: Grantees) -> Self {
        Self {
            digest: Digest::of_value(&data),
            data: data.into(),
            grantees,
            warnings: Arc::default(),
            inputs: Arc::default(),
            flag_files: None,
        }
    }

    pub fn name(&self) -> &str {
        &self.data.name
    }

    /// [`crate::ProgramSpec::inputs`]. It is empty for a program that was made in memory.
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

    /// Of the IR, its source, the flags, the commands and the directory.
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
        let data = ProgramData {
            name,
            inputs,
            sources: Vec::new(),
            flags,
            directory,
            commands,
            origin,
            is_first_release: false,
        }
        .into();
        Self { data, digest, grantees, warnings, inputs: names, flag_files: None }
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
