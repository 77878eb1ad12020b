//! An episode as a small JSON file. It may come from a stranger, so nothing in it is ever run as a command.

use std::collections::BTreeMap;
use std::path::Path;

use irgym_process::files;
use irgym_protocol::{Action, Commands, Error, ErrorKind, Notice, Result};
use irgym_toolchain::llvm_options;
use serde::{Deserialize, Serialize};

use crate::actions::check_replayable;
use crate::provenance::{Kind, differences, options_of, plugins_of};
use crate::{Baselines, Engine, Env, Program, SavedPlugin, SavedProgram, Validation};

const KIND: Kind = Kind { format: "irgym-state", version: 2, called: "a saved state" };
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
            format: KIND.format.into(),
            version: KIND.version,
            llvm: self.engine().info()?.llvm_version,
            source: SavedProgram::of(self.program()),
            actions: self.actions().iter().map(Action::to_string).collect(),
            rewards,
            baselines: self.baselines(),
            options: options_of(self.engine(), self.options())?,
            steps: self.steps(),
            step_limit: self.step_limit(),
            plugins: plugins_of(self.engine())?,
        })
    }

    /// Goes to a saved state of this env's program, with its options and step limit. After an error the env is as it was.
    pub fn restore(&mut self, saved: &SavedState) -> Result<()> {
        let mut env = self.fork()?;
        env.switch_to(saved.source.as_it_was(self.program().clone()))?;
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
        self.source.spare(&crate::Output::new(path)?)?;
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
        KIND.read(text)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("its keys and paths are text") + "\n"
    }

    /// Loads the program again, without the stored commands. It refuses flags that could make clang run code.
    pub fn program(&self) -> Result<Program> {
        let name = &self.source.name;
        self.source.load(Commands::default()).map_err(|error| {
            error
                .context(format_args!("cannot load the saved state's program, {name}"))
                .note("load the program yourself, and replay on that")
        })
    }

    /// An env at this state. It is an error if the program's IR is not the one that was saved.
    pub fn replay(&self, engine: &Engine, program: Program) -> Result<Env> {
        let mut env = Env::on(engine, program)?;
        env.set_baselines(if self.version == 1 { Baselines::default() } else { self.baselines });
        env.restore(self).map(|()| env)
    }

    /// Replays, checks the deterministic rewards, and does [`Env::validate`] with the commands of `program`.
    pub fn validate(&self, engine: &Engine, program: Program) -> Result<Validation> {
        let program = self.source.as_it_was(program);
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
        if !self.source.is(env.program()) {
            let (saved, given) = (&self.source.name, env.program().name());
            return Err(Error::input(format_args!(
                "the state was saved for {saved}, and the IR of {given} is not that IR"
            ))
            .note("the source, its path, its flags or clang has changed. The actions can still be taken as steps"));
        }
        for difference in differences(env.engine(), &self.llvm, &self.plugins)? {
            env.engine().notify(Notice::Warning(format!("the state was saved with {difference}")));
        }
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
        check_replayable(&actions)?;
        env.replay(&actions)?;
        env.set_steps(self.steps);
        env.set_step_limit(self.step_limit);
        Ok(())
    }
}

fn first_baselines() -> Baselines {
    Baselines::Pipeline
}
