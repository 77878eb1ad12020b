//! Measures an env's baselines, and keeps each value for as long as it must hold.

use std::collections::HashMap;
use std::sync::Arc;

use irgym_protocol::{Level, Query, Result, Value, ask};

use crate::baseline::Baselines;
use crate::state::{Question, State};

/// The baselines of one program.
#[derive(Default)]
pub(crate) struct Yardsticks {
    pub kind: Baselines,
    /// Each baseline's module, made when first measured. Indexed by level.
    states: [Option<State>; 3],
    /// Whether one of those may hold a build.
    has_builds: bool,
    /// The values that took a build or a granted folder. They hold for one episode, since the user's files may change.
    built: HashMap<(Arc<Query>, Level), Arc<Value>>,
}

impl Yardsticks {
    pub fn new(kind: Baselines) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn fork(&self) -> Self {
        Self { built: self.built.clone(), ..Self::new(self.kind) }
    }

    pub fn forget_builds(&mut self) {
        self.built.clear();
        if std::mem::take(&mut self.has_builds) {
            self.states = Default::default();
        }
    }

    /// `current` is the env's own state.
    pub fn value(&mut self, current: &mut State, question: Question, level: Level) -> Result<Arc<Value>> {
        let (query, engine) = (question.query, current.engine().clone());
        let key = (current.program().digest(), query.clone(), self.kind.action(level));
        let known = self.built.get(&(query.clone(), level)).cloned();
        if let Some(value) = known.or_else(|| engine.baselines().get(&key).cloned()) {
            return Ok(value);
        }
        let measured = self.state(current, level).and_then(|state| {
            let value = state.advance(&[], &[question])?.values.remove(0)?;
            Ok((value, query.plugin.folder.is_some() || query.commands_granted && was_built(state)?))
        });
        self.has_builds |= !matches!(measured, Ok((_, false)));
        let (value, was_built) = measured?;
        match (question.is_deterministic, was_built) {
            (false, _) => {}
            (true, true) => drop(self.built.insert((query.clone(), level), value.clone())),
            (true, false) => drop(engine.baselines().put(key, value.clone())),
        }
        Ok(value)
    }

    pub fn state<'a>(&'a mut self, current: &'a mut State, level: Level) -> Result<&'a mut State> {
        if level == Level::O0 && current.action_count() == 0 {
            return Ok(current);
        }
        let state = self.states[level as usize].get_or_insert_with(|| State::new(current.engine(), current.program()));
        // `O0` is the start module itself.
        if level != Level::O0 && state.action_count() == 0 {
            state.apply(&[self.kind.action(level)])?;
        }
        Ok(state)
    }
}

/// Whether a build may lie behind what was just measured. A new worker would not know.
fn was_built(state: &mut State) -> Result<bool> {
    if *state.program().commands() == Default::default() {
        return Ok(false);
    }
    let worker = state.engine().worker_id();
    Ok(state.request(|state| ask::WasBuilt { state })? || state.engine().worker_id() != worker)
}
