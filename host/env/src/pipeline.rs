//! Actions as text for stock `opt`.

use irgym_protocol::{Action, Level, Result, ask};

use crate::{ActionSpace, Env, State};

impl State {
    /// The pipeline that clang runs for this program at a level, as `opt -passes` text.
    pub fn clang_pipeline(&mut self, level: Level) -> Result<String> {
        self.request(|state| ask::ClangPipeline { state, level })
    }

    /// Text with which stock `opt -passes` takes the start module to this state.
    pub fn pipeline(&mut self) -> Result<String> {
        let actions = self.actions_that_ran();
        self.pipeline_of(&actions)
    }

    pub(crate) fn pipeline_of(&mut self, actions: &[Action]) -> Result<String> {
        self.request(|state| ask::JoinActions { state, actions: actions.to_vec() })
    }
}

impl Env {
    /// Fails if LLVM cannot parse one of the actions. None is run.
    pub fn check_actions(&mut self, space: &ActionSpace) -> Result<()> {
        self.check_passes(space.entries().iter().map(|entry| &entry.action))
    }

    /// As [`Env::check_actions`], for actions that are in no space.
    pub fn check_passes<'a>(&mut self, actions: impl IntoIterator<Item = &'a Action>) -> Result<()> {
        let texts: Vec<_> = actions.into_iter().map(Action::everywhere).filter(|it| it.passes().is_some()).collect();
        if texts.is_empty() { Ok(()) } else { self.state()?.pipeline_of(&texts).map(drop) }
    }
}
