//! One thing that a recipe does differently from clang.

use std::fmt;
use std::sync::Arc;

use irgym_protocol::{Error, Result};
use serde::{Deserialize, Serialize};

/// `kind:text`, such as `llc-skip:machine-sink`. `docs/tune.md` lists the kinds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Choice(pub(crate) Arc<str>);

/// Where in a compile a choice takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// It is spelt out in the pipeline's text.
    Pipeline,
    Middle,
    Back,
}

/// Kinds whose text is a seed or a threshold. A function has one of each at most.
const NUMBERED: [&str; 5] = ["weights", "frequencies", "registers", "layout", "rebase"];

impl Choice {
    pub(crate) fn new(text: impl fmt::Display) -> Self {
        Self(text.to_string().into())
    }

    pub fn kind(&self) -> &str {
        self.0.split_once(':').map_or("", |(kind, _)| kind)
    }

    pub fn text(&self) -> &str {
        self.0.split_once(':').map_or("", |(_, text)| text)
    }

    /// What one function holds to go without a choice of its module.
    pub(crate) fn cancelled(&self) -> Self {
        Self::new(format_args!("not:{self}"))
    }

    pub(crate) fn cancels(&self) -> Option<Self> {
        (self.kind() == "not").then(|| Self::new(self.text()))
    }

    pub(crate) fn stage(&self) -> Stage {
        match self.kind() {
            "not" => Self::new(self.text()).stage(),
            "before" | "after" | "try" => Stage::Pipeline,
            "opt" | "opt-skip" | "early" | "mid" | "inline" | "inline-call" | "keep-call" => Stage::Middle,
            _ => Stage::Back,
        }
    }

    /// Whether it changes which IR passes run, or what they do.
    pub(crate) fn runs_ir_passes(&self) -> bool {
        self.cancels().map_or(self.stage() != Stage::Back || self.kind() == "late", |choice| choice.runs_ir_passes())
    }

    pub(crate) fn is_retired(&self) -> bool {
        crate::catalog::is_retired(&self.cancels().unwrap_or_else(|| self.clone()))
    }

    pub(crate) fn is_numbered(&self) -> bool {
        NUMBERED.contains(&self.kind())
    }

    /// Whether the two are values of one setting, so that taking one drops the other.
    pub(crate) fn excludes(&self, other: &Self) -> bool {
        self.setting() == other.setting()
    }

    fn setting(&self) -> (&str, &str) {
        match self.kind() {
            kind @ ("opt" | "llc" | "attribute") => (kind, self.text().split('=').next().unwrap_or_default()),
            "inline-call" | "keep-call" => ("call", self.text()),
            kind if self.is_numbered() || kind == "inline" => (kind, ""),
            kind => (kind, self.text()),
        }
    }

    /// Refuses what no search could have chosen. Some of LLVM's options and passes write files.
    pub(crate) fn check(&self) -> Result<()> {
        let is_known = match self.kind() {
            _ if self.0.contains('\0') => false,
            "not" => !self.text().starts_with("not:") && Self::new(self.text()).check().is_ok(),
            "inline" => matches!(self.text(), "always" | "never"),
            "inline-call" | "keep-call" | "try" => !self.text().is_empty(),
            _ if self.is_numbered() => self.text().parse::<u32>().is_ok(),
            _ => crate::catalog::lists(self) || self.is_retired(),
        };
        if is_known { Ok(()) } else { Err(Error::input(format_args!("`{self}` is not a choice that irgym knows"))) }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
