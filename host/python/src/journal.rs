//! What it takes to make an env again, for a process that was forked while another thread was in a call on it.

use std::collections::BTreeMap;
use std::sync::Arc;

use irgym::{ActionSpace, Baselines, Engine, Env, Program, Result, SavedState};
use rpds::VectorSync;

use crate::actions::Choice;

/// An episode as its finished calls left it. A copy shares the long lists with its original.
#[derive(Clone)]
pub struct Journal {
    pub space: ActionSpace,
    /// One for each of the env's actions.
    pub choices: VectorSync<Choice>,
    pub options: BTreeMap<String, String>,
    engine: Engine,
    program: Program,
    baselines: Baselines,
    step_limit: Option<u64>,
    /// Where the episode was restored, which accounts for the first of the choices.
    saved: Option<Arc<SavedState>>,
    /// How many choices there were after each later step.
    ends: VectorSync<usize>,
    /// Each reward, and after how many of those steps it was last given.
    rewards: Vec<(String, usize)>,
}

impl Journal {
    /// For an env at the start of its program.
    pub fn new(env: &Env, space: &ActionSpace) -> Self {
        Self {
            space: space.clone(),
            choices: VectorSync::default(),
            options: env.options().clone(),
            engine: env.engine().clone(),
            program: env.program().clone(),
            baselines: env.baselines(),
            step_limit: env.step_limit(),
            saved: None,
            ends: VectorSync::default(),
            rewards: Vec::new(),
        }
    }

    pub fn restored(env: &Env, space: &ActionSpace, saved: &SavedState, choices: Vec<Choice>) -> Self {
        Self { choices: choices.into_iter().collect(), saved: Some(saved.clone().into()), ..Self::new(env, space) }
    }

    /// Notes a call that was to take these actions, if `env` shows that it did, and then give these rewards.
    pub fn note(&mut self, env: &Env, choices: Vec<Choice>, rewards: &[&str]) {
        if env.action_count() > self.choices.len() {
            self.choices.extend(choices);
            self.ends.push_back_mut(self.choices.len());
        } else if !choices.is_empty() {
            return;
        }
        for &name in rewards {
            match self.rewards.iter_mut().find(|(known, _)| known == name) {
                Some((_, steps)) => *steps = self.ends.len(),
                None => self.rewards.push((name.into(), self.ends.len())),
            }
        }
    }

    pub fn replay(&self) -> Result<Env> {
        let mut env = Env::on(&self.engine, self.program.clone())?;
        env.set_baselines(self.baselines);
        env.set_step_limit(self.step_limit);
        self.saved.iter().try_for_each(|saved| env.restore(saved))?;
        self.options.iter().try_for_each(|(key, value)| env.set_option(key, value))?;
        let action = |choice: &Choice| match choice {
            Choice::Index(index) => Ok(self.space.get(*index)?.action.clone()),
            Choice::Text(text) => Ok(self.space.resolve(text)?.remove(0).1),
        };
        let mut start = env.action_count();
        for (steps, end) in [start].into_iter().chain(self.ends.iter().copied()).enumerate() {
            let actions = (start..end).map(|place| action(&self.choices[place])).collect::<Result<Vec<_>>>()?;
            let due = self.rewards.iter().filter(|(_, given)| *given == steps).map(|(name, _)| &**name);
            env.step_with(&actions, &[], &Vec::from_iter(due))?;
            start = end;
        }
        Ok(env)
    }
}
