use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Level, Pipeline};

/// One step of an episode.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    /// `opt -passes` text, run as stock `opt` runs it.
    Passes(Arc<str>),
    /// The pipeline that clang runs at this level, for the program's target and flags. Written `clang<Oz>`.
    Clang(Level),
    /// Goes to what clang ships at this level, from any state. Written `baseline<Oz>`.
    Baseline(Level),
}

impl From<&str> for Action {
    fn from(text: &str) -> Self {
        let text = text.trim();
        let mut levelled = Level::ALL.into_iter().flat_map(|level| [Self::Clang(level), Self::Baseline(level)]);
        if let Some(action) = levelled.find(|action| text.ends_with('>') && text == action.to_string()) {
            return action;
        }
        // LLVM has the words for what is wrong with text that is no pipeline.
        let Ok(mut pipeline) = text.parse::<Pipeline>() else { return Self::Passes(text.into()) };
        // A bare `instcombine` aborts unless one iteration reaches a fixpoint, a check meant for LLVM's own tests.
        pipeline.for_each(&mut |pass| {
            if pass.text == "instcombine" {
                pass.text += "<no-verify-fixpoint>";
            }
        });
        Self::Passes(pipeline.to_string().into())
    }
}

impl From<&Action> for Action {
    fn from(action: &Action) -> Self {
        action.clone()
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Passes(text) => f.write_str(text),
            Self::Clang(level) => write!(f, "clang<{level}>"),
            Self::Baseline(level) => write!(f, "baseline<{level}>"),
        }
    }
}
