//! An episode as a small JSON file. It may come from a stranger, so nothing in it is ever run as a command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use irgym_process::{files, text};
use irgym_protocol::{Action, Commands, Digest, Error, ErrorKind, Notice, PluginKind, Result};
use irgym_toolchain::llvm_options;
use serde::{Deserialize, Serialize};

use crate::actions::starts_a_program;
use crate::harmless::first_doubtful;
use crate::{Baselines, Engine, Env, Program, ProgramSpec, Validation};

const FORMAT: &str = "irgym-state";
const VERSION: u64 = 2;
const MAX_BYTES: u64 = 64 << 20;
/// Rewards are quotients, and another tool may have rounded them.
const TOLERANCE: f64 = 1e-9;

/// A program's name, the actions taken on it, and what they were worth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedState {
    format: String,
    version: u64,
    pub llvm: String,
    pub source: SavedProgram,
    pub actions: Vec<String>,
    /// The total of each reward that the episode asked for, from the start to this state.
    pub rewards: BTreeMap<String, f64>,
    /// What the rewards were scaled by. Version 1 knew only the pipelines.
    #[serde(default = "first_baselines")]
    pub baselines: Baselines,
    pub options: BTreeMap<String, String>,
    pub steps: u64,
    pub step_limit: Option<u64>,
    pub plugins: Vec<SavedPlugin>,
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
    first_release: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedPlugin {
    pub name: String,
    pub version: String,
    pub sha256: Digest,
}

impl Env {
    /// The episode so far. The env is left as it is.
    pub fn save(&mut self) -> Result<SavedState> {
        let mut copy = self.fork()?;
        let mut rewards = BTreeMap::new();
        for name in self.reward_names() {
            copy.reward(name)?;
            rewards.insert(name.to_owned(), copy.episode_reward(name));
        }
        Ok(SavedState {
            format: FORMAT.into(),
            version: VERSION,
            llvm: self.engine().info()?.llvm_version,
            source: SavedProgram::of(self.program()),
            actions: self.actions().iter().map(Action::to_string).collect(),
            rewards,
            baselines: self.baselines(),
            options: options_of(self)?,
            steps: self.steps(),
            step_limit: self.step_limit(),
            plugins: plugins_of(self.engine())?,
        })
    }

    /// Goes to a saved state of this env's program, with its options and step limit. After an error the env is as it was.
    pub fn restore(&mut self, saved: &SavedState) -> Result<()> {
        let mut env = self.fork()?;
        env.switch_to(saved.as_it_was(self.program().clone()))?;
        saved.prepare(&mut env)?;
        saved.apply(&mut env)?;
        for name in saved.rewards.keys() {
            match env.reward(name) {
                Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
                Err(error) => env.engine().notify(Notice::Warning(error.context("a saved reward is left out").message)),
                Ok(_) => {}
            }
        }
        *self = env;
        Ok(())
    }
}

impl SavedState {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, MAX_BYTES)?;
        Self::from_json(&text).map_err(|error| error.context(format_args!("cannot read {}", path.display())))
    }

    /// Writes the file whole or not at all.
    pub fn write(&self, path: &Path) -> Result<()> {
        let (output, directory) = (crate::Output::new(path)?, self.source.directory.clone().unwrap_or_default());
        self.source.inputs.iter().try_for_each(|input| output.spare(&directory.join(crate::path_named(input))))?;
        let text = self.to_json();
        let why = if text.len() as u64 > MAX_BYTES {
            format!("it would have {} MiB, and a saved state may have {} MiB", text.len() >> 20, MAX_BYTES >> 20)
        } else if let Some((name, total)) = self.rewards.iter().find(|(_, total)| !total.is_finite()) {
            format!("the reward {name} comes to {total}")
        } else {
            return files::write(path, text.as_bytes());
        };
        Err(Error::usage(why).context(format_args!("cannot write {}", path.display())))
    }

    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: String,
            version: u64,
        }
        let text = text.trim_start_matches('\u{feff}');
        let invalid = |why: &dyn std::fmt::Display| Error::input(format_args!("it is not a saved state: {why}"));
        let Header { format, version } = serde_json::from_str(text).map_err(|cause| invalid(&cause))?;
        if format != FORMAT || version == 0 {
            return Err(invalid(&format_args!("its format is {format:.100}, version {version}")));
        }
        if version > VERSION {
            let why =
                format_args!("it is a saved state of version {version}, and this irgym reads up to version {VERSION}");
            return Err(Error::input(why).note("a newer irgym wrote it: upgrade"));
        }
        serde_json::from_str(text).map_err(|cause| invalid(&cause))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("its keys and paths are text") + "\n"
    }

    /// Loads the program again, without the stored commands. It refuses flags that could make clang run code.
    pub fn program(&self) -> Result<Program> {
        let SavedProgram { name, inputs, flags, directory, .. } = &self.source;
        let cannot = |error: Error| {
            error
                .context(format_args!("cannot load the saved state's program, {name}"))
                .note("load the program yourself, and replay on that")
        };
        if inputs.is_empty() {
            return Err(cannot(Error::input("it was made in memory, and has no file")));
        }
        if let Some(flag) = first_doubtful(flags) {
            let why =
                format_args!("the stored flag {flag} is not known to be harmless, of: {}", text::shell_join(flags));
            return Err(cannot(Error::denied(why)));
        }
        let mut spec = ProgramSpec::new(inputs);
        spec.flags = flags.clone();
        spec.directory = directory.clone().filter(|directory| directory.is_dir());
        spec.load().map(|program| self.as_it_was(program)).map_err(cannot)
    }

    /// The program in the form on which the actions replay to the IR that was saved, if it has one.
    fn as_it_was(&self, program: Program) -> Program {
        let fits = |program: &Program| ir_digest(program) == self.source.sha256;
        let SavedProgram { flags, first_release, .. } = &self.source;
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

    /// An env at this state. It is an error if the program's IR is not the one that was saved.
    pub fn replay(&self, engine: &Engine, program: Program) -> Result<Env> {
        let mut env = Env::on(engine, program)?;
        env.set_baselines(if self.version == 1 { Baselines::default() } else { self.baselines });
        env.restore(self).map(|()| env)
    }

    /// Replays, checks the deterministic rewards, and does [`Env::validate`] with the commands of `program`.
    pub fn validate(&self, engine: &Engine, program: Program) -> Result<Validation> {
        let program = self.as_it_was(program);
        let mut env = Env::on(engine, if self.source.first_release { program.as_in_first_release() } else { program })?;
        env.set_baselines(self.baselines);
        self.prepare(&mut env)?;
        let mut validation = Validation::default();
        if validation.attempt(self.apply(&mut env))?.is_none() {
            return Ok(validation);
        }
        validation = env.validate()?;
        for (name, &saved) in &self.rewards {
            if engine.catalog()?.reward(name)?.cost().space().deterministic
                && let Some(total) = validation.attempt(env.reward(name))?
                && (total - saved).abs() > TOLERANCE * total.abs().max(1.0)
            {
                validation.problems.push(format!("the reward {name} comes to {total}, and {saved} was saved"));
            }
        }
        Ok(validation)
    }

    /// Checks that the state fits the env, and takes over its options.
    fn prepare(&self, env: &mut Env) -> Result<()> {
        if ir_digest(env.program()) != self.source.sha256 {
            let (saved, given) = (&self.source.name, env.program().name());
            return Err(Error::input(format_args!(
                "the state was saved for {saved}, and the IR of {given} is not that IR"
            ))
            .note("the source, its path, its flags or clang has changed. The actions can still be taken as steps"));
        }
        self.differences(env.engine())?.into_iter().for_each(|text| env.engine().notify(Notice::Warning(text)));
        self.options.iter().try_for_each(|(key, value)| env.set_option(key, value))
    }

    fn apply(&self, env: &mut Env) -> Result<()> {
        // In version 1, `-mllvm` did not reach pipeline text.
        let ignores_options = self.version == 1 && !llvm_options(env.program().data())?.is_empty();
        let action = |text: &String| match Action::from(&**text) {
            Action::Passes(passes) if ignores_options => Action::WithoutOptions(passes),
            action => action,
        };
        let actions: Vec<_> = self.actions.iter().map(action).collect();
        if let Some(action) = actions.iter().find(|action| starts_a_program(action)) {
            return Err(Error::denied(format_args!(
                "the saved action {action} would start a viewer, and is not replayed"
            )));
        }
        env.replay(&actions)?;
        env.set_steps(self.steps);
        env.set_step_limit(self.step_limit);
        Ok(())
    }

    /// How this engine differs from the one that saved the state.
    fn differences(&self, engine: &Engine) -> Result<Vec<String>> {
        let (llvm, loaded) = (engine.info()?.llvm_version, plugins_of(engine)?);
        let of_llvm =
            (llvm != self.llvm).then(|| format!("the state was saved with LLVM {}, and this is {llvm}", self.llvm));
        let of_plugins = self.plugins.iter().filter(|saved| !loaded.contains(saved)).map(|saved| {
            let now = loaded.iter().find(|plugin| plugin.name == saved.name);
            let now = now.map_or("which is not loaded".into(), |plugin| format!("and this is {plugin}"));
            format!("the state was saved with the plugin {saved}, {now}")
        });
        Ok(of_llvm.into_iter().chain(of_plugins).collect())
    }
}

impl SavedProgram {
    fn of(program: &Program) -> Self {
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

fn first_baselines() -> Baselines {
    Baselines::Pipeline
}

/// The SHA-256 of the one module, or else of the modules' digests in a row.
fn ir_digest(program: &Program) -> Digest {
    let digests: Vec<_> = program.data().inputs.iter().map(|input| Digest::of(&input.bytes).0).collect();
    if let [only] = digests[..] { Digest(only) } else { Digest::of(digests.as_flattened()) }
}

/// But for the advisor's.
fn options_of(env: &Env) -> Result<BTreeMap<String, String>> {
    let advisor = env.engine().catalog()?.advisor().map(|advisor| format!("{}.", advisor.manifest.name));
    let mut options = env.options().clone();
    options.retain(|key, _| advisor.as_ref().is_none_or(|start| !key.starts_with(start)));
    Ok(options)
}

fn plugins_of(engine: &Engine) -> Result<Vec<SavedPlugin>> {
    // The actions have an advisor's answers, so a replay does not miss it.
    let needed = engine.catalog()?.plugins().filter(|plugin| plugin.manifest.kind != PluginKind::Advisor);
    Ok(needed.map(|plugin| SavedPlugin::from(&**plugin)).collect())
}
