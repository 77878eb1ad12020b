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
    /// An action in which these of the inliner's questions, counted from 0, get the other answer than LLVM's. It is
    /// what an advisor leaves in an episode. Written `advised<3;17>(clang<Oz>)`.
    Advised(Arc<[u32]>, Arc<Action>),
}

impl Action {
    /// Its `opt -passes` text, if it has one that holds for any program.
    pub fn passes(&self) -> Option<&str> {
        match self {
            Self::Passes(text) | Self::Guarded(text) | Self::WithoutOptions(text) => Some(text),
            Self::Clang(_) | Self::Baseline(_) | Self::Advised(..) => None,
        }
    }

    /// What it is with LLVM's own answers.
    pub fn unadvised(&self) -> &Self {
        if let Self::Advised(_, action) = self { action } else { self }
    }

    /// Whether an advisor may have anything to decide in it.
    pub fn is_open_to_advice(&self) -> bool {
        match self {
            Self::Passes(text) | Self::WithoutOptions(text) => {
                ["inline", "default", "lto"].iter().any(|name| text.contains(name))
            }
            Self::Clang(level) | Self::Baseline(level) => *level != Level::O0,
            Self::Guarded(_) | Self::Advised(..) => false,
        }
    }

    fn advised(Pass { text, inner }: &Pass) -> Option<Self> {
        let places = text.strip_prefix("advised<")?.strip_suffix('>')?.split(';').map(|place| place.parse().ok());
        let places = places.collect::<Option<Arc<[u32]>>>().filter(|places| places.is_sorted())?;
        let action = Some(Self::from(&*inner.as_ref()?.to_string())).filter(Self::is_open_to_advice)?;
        Some(Self::Advised(places, action.into()))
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
            [only] if only.name() == "advised" => Self::advised(only).unwrap_or_else(|| Self::Passes(text.into())),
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
            Self::Advised(places, action) => {
                write!(f, "advised<{}>({action})", Vec::from_iter(places.iter().map(u32::to_string)).join(";"))
            }
        }
    }
}
