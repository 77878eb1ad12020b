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
    /// Function and loop passes, on the functions that have these names. Written `only<parse,main>(sroa)`.
    Only(Arc<[String]>, Arc<str>),
}

/// The passes that write to standard error, besides those that are named for it.
const OTHER_PRINTERS: [&str; 5] = ["aa-eval", "check-debugify", "helloworld", "lint", "pa-eval"];

impl Action {
    /// Its `opt -passes` text, if it has one that holds for any program.
    pub fn passes(&self) -> Option<&str> {
        match self {
            Self::Passes(text) | Self::Guarded(text) | Self::WithoutOptions(text) => Some(text),
            Self::Clang(_) | Self::Baseline(_) | Self::Advised(..) | Self::Only(..) => None,
        }
    }

    /// The passes and adaptors that it names, each with what follows its name. It splits the text as LLVM does.
    pub fn elements(&self) -> impl Iterator<Item = (&str, &str)> {
        let text = match self.unadvised() {
            Self::Only(_, text) => text,
            action => action.passes().unwrap_or_default(),
        };
        let elements = text.split([',', '(', ')']).filter(|element| !element.is_empty());
        elements.map(|element| element.split_at(element.find('<').unwrap_or(element.len())))
    }

    /// Whether it has a pass that writes text for the user, such as `print<loops>`.
    pub fn prints(&self) -> bool {
        self.elements().any(|(pass, _)| pass.starts_with("print") || OTHER_PRINTERS.contains(&pass))
    }

    /// What it is with LLVM's own answers.
    pub fn unadvised(&self) -> &Self {
        if let Self::Advised(_, action) = self { action } else { self }
    }

    /// What it is on every function, which is all that stock `opt` can do.
    pub fn everywhere(&self) -> Self {
        if let Self::Only(_, passes) = self { Self::Passes(passes.clone()) } else { self.clone() }
    }

    /// Whether an advisor may have anything to decide in it.
    pub fn is_open_to_advice(&self) -> bool {
        match self {
            Self::Passes(text) | Self::WithoutOptions(text) => {
                ["inline", "default", "lto"].iter().any(|name| text.contains(name))
            }
            Self::Clang(level) | Self::Baseline(level) => *level != Level::O0,
            Self::Guarded(_) | Self::Advised(..) | Self::Only(..) => false,
        }
    }

    /// Its names have commas between them, so it is no [`Pipeline`].
    fn only(text: &str) -> Option<Self> {
        let (names, passes) = text.strip_prefix("only<")?.split_once(">(")?;
        let names = names.split(',').map(|name| name.trim().trim_start_matches('@').to_owned());
        Some(Self::Only(names.collect(), pipeline_of(passes.strip_suffix(')')?)?.to_string().into()))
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
        if let Some(action) = Self::only(text) {
            return action;
        }
        // LLVM has the words for what is wrong with text that is no pipeline.
        let Some(pipeline) = pipeline_of(text) else { return Self::Passes(text.into()) };
        match &pipeline.0[..] {
            [only] if only.name() == "advised" => Self::advised(only).unwrap_or_else(|| Self::Passes(text.into())),
            [Pass { text, inner: Some(inner) }] if text == "guarded" => Self::Guarded(inner.to_string().into()),
            [Pass { text, inner: Some(inner) }] if text == "no-mllvm" => Self::WithoutOptions(inner.to_string().into()),
            _ => Self::Passes(pipeline.to_string().into()),
        }
    }
}

fn pipeline_of(text: &str) -> Option<Pipeline> {
    let mut pipeline: Pipeline = text.parse().ok()?;
    // A bare `instcombine` aborts unless one iteration reaches a fixpoint, a check meant for LLVM's own tests.
    pipeline.for_each(&mut |pass| {
        if pass.text == "instcombine" {
            pass.text += "<no-verify-fixpoint>";
        }
    });
    Some(pipeline)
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
            Self::Only(names, text) => write!(f, "only<{}>({text})", names.join(",")),
        }
    }
}
