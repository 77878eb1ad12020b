use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Level, Pass, Pipeline};

/// One step of an episode.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    /// `opt -passes` text, run as stock `opt` runs it.
    Passes(Arc<str>),
    /// One unsafe pass, which does nothing where it could break the module. Written `guarded(TEXT)`.
    Guarded(Arc<str>),
    /// Passes that the program's `-mllvm` options do not reach, as in a saved state of version 1. Written `no-mllvm(TEXT)`.
    WithoutOptions(Arc<str>),
    /// The pipeline that clang runs at this level, for the program's target and flags. Written `clang<Oz>`.
    Clang(Level),
    /// Goes to what clang ships at this level, from any state. Written `baseline<Oz>`.
    Baseline(Level),
}

impl Action {
    /// Its `opt -passes` text, if it has one that holds for any program.
    pub fn passes(&self) -> Option<&str> {
        match self {
            Self::Passes(text) | Self::Guarded(text) | Self::WithoutOptions(text) => Some(text),
            Self::Clang(_) | Self::Baseline(_) => None,
        }
    }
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
        match &pipeline.0[..] {
            [Pass { text, inner: Some(inner) }] if text == "guarded" => Self::Guarded(inner.to_string().into()),
            [Pass { text, inner: Some(inner) }] if text == "no-mllvm" => Self::WithoutOptions(inner.to_string().into()),
            _ => Self::Passes(pipeline.to_string().into()),
        }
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
            Self::Guarded(text) => write!(f, "guarded({text})"),
            Self::WithoutOptions(text) => write!(f, "no-mllvm({text})"),
            Self::Clang(level) => write!(f, "clang<{level}>"),
            Self::Baseline(level) => write!(f, "baseline<{level}>"),
        }
    }
}
