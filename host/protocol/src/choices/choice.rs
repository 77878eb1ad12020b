//! One thing that a compile does differently from clang.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Finding;
use super::table::{Handles, Kind, OneFor, Stage, TABLE, Type};
use crate::{Error, Pipeline, Result};

/// `kind:text`, such as `llc-skip:machine-sink`. `docs/choices.md` lists them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Choice(Arc<str>);

impl Choice {
    pub fn new(text: impl fmt::Display) -> Self {
        Self(text.to_string().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn kind(&self) -> &str {
        self.0.split_once(':').map_or("", |(kind, _)| kind)
    }

    pub fn text(&self) -> &str {
        self.0.split_once(':').map_or("", |(_, text)| text)
    }

    /// What one function holds to go without a choice of its module.
    pub fn cancelled(&self) -> Self {
        Self::new(format_args!("not:{self}"))
    }

    pub fn cancels(&self) -> Option<Self> {
        (self.kind() == "not").then(|| Self::new(self.text()))
    }

    /// The choice that it takes or cancels.
    pub fn subject(&self) -> &str {
        self.0.strip_prefix("not:").unwrap_or(&self.0)
    }

    /// The declaration of its subject's kind, and the subject's text.
    fn declared(&self) -> Option<(&'static Kind, &str)> {
        let (kind, text) = self.subject().split_once(':')?;
        Some((TABLE.kind(kind)?, text))
    }

    pub fn stage(&self) -> Stage {
        self.declared().map_or(Stage::Back, |(kind, _)| kind.stage)
    }

    /// Whether stock `clang` and `opt` can do it for a module.
    pub fn is_stock(&self) -> bool {
        TABLE.kind(self.kind()).is_some_and(|kind| kind.stock)
    }

    /// Whether it can do anything for this target.
    pub fn suits(&self, triple: &str) -> bool {
        let arches = self.declared().map_or(&[][..], |(kind, _)| &kind.arches);
        arches.is_empty() || arches.iter().any(|arch| triple.starts_with(arch))
    }

    /// An advisor's decision about the call that is the `nth` to `callee` that the inliner asks about.
    pub fn answer(callee: &str, nth: u32, inlines: bool) -> Self {
        Self::new(format_args!("{}-site:{callee}#{nth}", if inlines { "inline" } else { "keep" }))
    }

    pub fn is_answer(&self) -> bool {
        matches!(self.kind(), "inline-site" | "keep-site")
    }

    /// Whether only a link shows what it wins.
    pub fn needs_link(&self) -> bool {
        self.declared().is_some_and(|(kind, _)| kind.linked)
    }

    /// Whether it helps to make the module from which parts are lowered.
    pub fn comes_before_parts(&self) -> bool {
        self.declared().is_some_and(|(kind, _)| kind.linked || kind.stage.optimises())
    }

    /// The precondition: whether it may apply to code that has these constructs.
    pub fn handles(&self, findings: &[Finding]) -> bool {
        self.handled().is_some_and(|handled| findings.iter().all(|found| handled.contains(&found.construct)))
    }

    /// `None` for a choice that is retired, or that never was one.
    fn handled(&self) -> Option<&'static Handles> {
        let (kind, text) = self.declared()?;
        let listed = kind.values.get(text);
        let is_valid = match kind.r#type {
            _ if text.contains('\0') => false,
            Type::Listed => listed.is_some(),
            Type::Number => text.parse::<u32>().is_ok(),
            Type::Function => !text.is_empty(),
            Type::Passes => text.parse::<Pipeline>().is_ok_and(|passes| !passes.is_empty()),
        };
        is_valid.then(|| listed.and_then(|value| value.handles.as_ref()).unwrap_or(&kind.handles))
    }

    /// Whether the two are values of one setting, so that taking one drops the other.
    pub fn excludes(&self, other: &Self) -> bool {
        self.setting() == other.setting()
    }

    fn setting(&self) -> (&str, &str) {
        match TABLE.kind(self.kind()).map_or(OneFor::Value, |kind| kind.one_for) {
            OneFor::Value => (self.kind(), self.text()),
            OneFor::Option => (self.kind(), self.text().split('=').next().unwrap_or_default()),
            OneFor::Kind => (self.kind(), ""),
            OneFor::Callee => ("", self.text()),
        }
    }

    /// Refuses what no search could have chosen.
    pub fn check(&self) -> Result<()> {
        if self.handled().is_some() || TABLE.retired.contains(self.subject()) {
            return Ok(());
        }
        Err(Error::input(format_args!("`{self:.200}` is not a choice that irgym knows")))
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}
