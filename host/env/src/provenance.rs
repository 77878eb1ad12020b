//! What a file of states or results says of where it came from: its format, its programs and its plugins.

use std::collections::BTreeMap;
use std::path::PathBuf;

use irgym_process::text;
use irgym_protocol::{Commands, Digest, Error, PluginKind, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::harmless::{can_add_code, first_doubtful};
use crate::{Engine, Output, Program, ProgramSpec};

/// A JSON format, at its latest version.
pub(crate) struct Kind {
    pub format: &'static str,
    pub version: u64,
    pub called: &'static str,
}

/// How to find a program again, and to know that it is the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedProgram {
    pub name: String,
    /// Empty for a program that was made in memory.
    pub inputs: Vec<String>,
    pub flags: Vec<String>,
    /// Where relative paths start. A dataset's program needs none.
    #[serde(default, with = "irgym_protocol::os_text::optional_path")]
    pub directory: Option<PathBuf>,
    /// Of the IR.
    pub sha256: Digest,
    /// For the reader to see, and to give again if they trust them.
    pub commands: Commands,
    /// Whether its flags and commands meant what they did to the first release, as in every state of version 1.
    #[serde(default = "yes")]
    pub(crate) first_release: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedPlugin {
    pub name: String,
    pub version: String,
    pub sha256: Digest,
}

impl Kind {
    pub fn read<T: DeserializeOwned>(&self, text: &str) -> Result<T> {
        #[derive(Deserialize)]
        struct Header {
            format: String,
            version: u64,
        }
        let (text, Self { called, version: latest, .. }) = (text.trim_start_matches('\u{feff}'), self);
        let invalid = |why: &dyn std::fmt::Display| Error::input(format_args!("it is not {called}: {why}"));
        let Header { format, version } = serde_json::from_str(text).map_err(|cause| invalid(&cause))?;
        if format != self.format || version == 0 {
            return Err(invalid(&format_args!("its format is {format:.100}, version {version}")));
        }
        if version > *latest {
            let why = format_args!("it is {called} of version {version}, and this irgym reads up to version {latest}");
            return Err(Error::input(why).note("a newer irgym wrote it: upgrade"));
        }
        serde_json::from_str(text).map_err(|cause| invalid(&cause))
    }
}

impl SavedProgram {
    pub(crate) fn of(program: &Program) -> Self {
        let (inputs, directory) = (program.inputs().to_vec(), &program.data().directory);
        let needs_directory = !program.flags().is_empty()
            || inputs.iter().any(|input| directory.join(irgym_protocol::os_text::to_path(input)).exists());
        Self {
            name: program.name().into(),
            inputs,
            flags: program.flags().into(),
            directory: Some(directory.clone()).filter(|_| needs_directory),
            sha256: ir_digest(program),
            commands: program.commands().clone(),
            first_release: program.data().is_first_release,
        }
    }

    /// Whether it has the IR that was saved.
    pub(crate) fn is(&self, program: &Program) -> bool {
        ir_digest(program) == self.sha256
    }

    /// Fails if the output would replace one of its files.
    pub(crate) fn spare(&self, output: &Output) -> Result<()> {
        let directory = self.directory.clone().unwrap_or_default();
        self.inputs.iter().try_for_each(|input| output.spare(&directory.join(crate::path_named(input))))
    }

    /// With these commands in place of the stored ones. It refuses flags that could make clang run code.
    pub(crate) fn load(&self, commands: Commands) -> Result<Program> {
        let Self { inputs, flags, directory, .. } = self;
        if inputs.is_empty() {
            return Err(Error::input("it was made in memory, and has no file"));
        }
        if let Some(flag) = first_doubtful(flags) {
            let why =
                format_args!("the stored flag {flag} is not known to be harmless, of: {}", text::shell_join(flags));
            return Err(Error::denied(why));
        }
        let mut spec = ProgramSpec::new(inputs);
        (spec.flags, spec.commands) = (flags.clone(), commands.clone());
        spec.directory = directory.clone().filter(|directory| directory.is_dir());
        // A dataset's run command is for the dataset's code, and a macro can make that any code.
        let program = spec.load()?;
        Ok(self.as_it_was(if can_add_code(flags) { program.with_commands(commands) } else { program }))
    }

    /// The program in the form on which the actions replay to the IR that was saved, if it has one.
    pub(crate) fn as_it_was(&self, program: Program) -> Program {
        let fits = |program: &Program| self.is(program);
        let SavedProgram { flags, first_release, .. } = self;
        match (fits(&program), first_release) {
            // Only a single source is sure to give the same start module as it did.
            (true, true) if program.data().sources.len() != 1 => program.as_in_first_release(),
            (true, _) => program,
            // That release took no flags from the build command, and those come first.
            (false, true) if program.flags().ends_with(flags) => {
                let mut spec = ProgramSpec::new(program.inputs());
                (spec.flags, spec.directory) = (flags.clone(), Some(program.data().directory.clone()));
                spec.is_first_release = true;
                let first = spec.load().ok().filter(fits).map(|it| it.with_commands(program.commands().clone()));
                first.map_or(program.clone(), |first| first.granted_to(program.grantees().clone()))
            }
            (false, _) => program.current().unwrap_or(program),
        }
    }
}

impl From<&crate::Plugin> for SavedPlugin {
    fn from(crate::Plugin { manifest, source }: &crate::Plugin) -> Self {
        Self { name: manifest.name.clone(), version: manifest.version.to_string(), sha256: source.digest }
    }
}

impl std::fmt::Display for SavedPlugin {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}@{} ({})", self.name, self.version, self.sha256.short())
    }
}

fn yes() -> bool {
    true
}

/// The SHA-256 of the one module, or else of the modules' digests in a row.
fn ir_digest(program: &Program) -> Digest {
    let digests: Vec<_> = program.data().inputs.iter().map(|input| Digest::of(&input.bytes).0).collect();
    if let [only] = digests[..] { Digest(only) } else { Digest::of(digests.as_flattened()) }
}

/// But for the advisor's.
pub(crate) fn options_of(engine: &Engine, options: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    let advisor = engine.catalog()?.advisor().map(|advisor| format!("{}.", advisor.manifest.name));
    let mut options = options.clone();
    options.retain(|key, _| advisor.as_ref().is_none_or(|start| !key.starts_with(start)));
    Ok(options)
}

pub(crate) fn plugins_of(engine: &Engine) -> Result<Vec<SavedPlugin>> {
    // The actions have an advisor's answers, so a replay does not miss it.
    let needed = engine.catalog()?.plugins().filter(|plugin| plugin.manifest.kind != PluginKind::Advisor);
    Ok(needed.map(|plugin| SavedPlugin::from(&**plugin)).collect())
}

/// How an engine differs from the one that wrote a file. Each completes "it was saved with …".
pub(crate) fn differences(engine: &Engine, llvm: &str, plugins: &[SavedPlugin]) -> Result<Vec<String>> {
    let (ours, loaded) = (engine.info()?.llvm_version, plugins_of(engine)?);
    let of_llvm = (ours != llvm).then(|| format!("LLVM {llvm}, and this is {ours}"));
    let of_plugins = plugins.iter().filter(|saved| !loaded.contains(saved)).map(|saved| {
        let now = loaded.iter().find(|plugin| plugin.name == saved.name);
        let now = now.map_or("which is not loaded".into(), |plugin| format!("and this is {plugin}"));
        format!("the plugin {saved}, {now}")
    });
    Ok(of_llvm.into_iter().chain(of_plugins).collect())
}
