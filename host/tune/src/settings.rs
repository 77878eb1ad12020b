//! The choices for one file, and how they become a pipeline and a plan for the worker.

use std::collections::BTreeMap;
use std::sync::Arc;

use irgym_protocol::tune::Plan;
use irgym_protocol::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::choice::{Choice, Stage};

pub(crate) type Name = Arc<str>;

/// A function has its module's choices, then its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    pub module: Vec<Choice>,
    pub functions: BTreeMap<Name, Vec<Choice>>,
}

/// Takes or drops one choice, for one function or for the module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    pub function: Option<Name>,
    pub choice: Choice,
    pub take: bool,
}

impl Settings {
    pub fn is_empty(&self) -> bool {
        self.module.is_empty() && self.functions.is_empty()
    }

    /// Each choice, with its function if it has one.
    pub fn parts(&self) -> impl Iterator<Item = (Option<&Name>, &Choice)> {
        let own =
            self.functions.iter().flat_map(|(name, choices)| choices.iter().map(move |choice| (Some(name), choice)));
        self.module.iter().map(|choice| (None, choice)).chain(own)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.parts().try_for_each(|(function, choice)| match function {
            Some(name) if name.is_empty() || name.contains('\0') || choice.stage() == Stage::Pipeline => {
                Err(Error::input(format_args!("`{choice}` cannot be chosen for a function called `{name}`")))
            }
            _ => choice.check(),
        })
    }

    pub(crate) fn has_tried_passes(&self) -> bool {
        self.texts("try").next().is_some()
    }

    pub(crate) fn keeping(&self, is_kept: impl Fn(&Choice) -> bool) -> Self {
        let mut kept = self.clone();
        kept.functions.values_mut().chain([&mut kept.module]).for_each(|choices| choices.retain(&is_kept));
        kept.functions.retain(|_, choices| !choices.is_empty());
        kept
    }

    pub(crate) fn holds(&self, function: Option<&Name>, choice: &Choice) -> bool {
        let own = function.and_then(|name| self.functions.get(name)).map_or(&[][..], Vec::as_slice);
        let is_cancelled = || own.iter().any(|held| held.kind() == "not" && held.text() == &*choice.0);
        own.contains(choice) || (self.module.contains(choice) && !is_cancelled())
    }

    /// The edit that takes the choice if it is not held, and drops it if it is.
    pub(crate) fn toggle(&self, function: Option<&Name>, choice: Choice) -> Edit {
        Edit { take: !self.holds(function, &choice), function: function.cloned(), choice }
    }

    pub(crate) fn edited<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> Self {
        let mut edited = self.clone();
        edits.into_iter().for_each(|edit| edited.apply(edit));
        edited.functions.retain(|_, choices| !choices.is_empty());
        edited
    }

    fn apply(&mut self, Edit { function, choice, take }: &Edit) {
        let keeps = |held: &Choice| if *take { !held.excludes(choice) } else { held != choice };
        let Some(name) = function else {
            self.module.retain(keeps);
            self.module.extend(take.then(|| choice.clone()));
            let module = &self.module;
            for own in self.functions.values_mut() {
                own.retain(|held| held.cancels().is_none_or(|cancelled| module.contains(&cancelled)));
            }
            return;
        };
        let own = self.functions.entry(name.clone()).or_default();
        let cancelled = choice.cancelled();
        own.retain(|held| keeps(held) && *held != cancelled);
        match (take, self.module.contains(choice)) {
            (true, false) => own.push(choice.clone()),
            (false, true) => own.push(cancelled),
            _ => {}
        }
    }

    pub(crate) fn plan(&self, stage: Stage) -> Plan {
        let parts = self.parts().filter(|(_, choice)| choice.stage() == stage);
        parts.map(|(function, choice)| (function.cloned().unwrap_or_default(), choice.0.clone())).collect()
    }

    /// The module's choices of one kind.
    pub(crate) fn texts<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.module.iter().filter(move |choice| choice.kind() == kind).map(Choice::text)
    }

    /// Clang's pipeline with the added passes. `slot` gives the function passes for `early` and for `mid`.
    pub(crate) fn pipeline(&self, clang: &str, slot: impl Fn(&str) -> String) -> String {
        let mut edited = clang.to_owned();
        for (kind, next) in [("early", ",always-inline,"), ("mid", ",deadargelim,")] {
            let passes = slot(kind);
            if !passes.is_empty() {
                edited = edited.replacen(next, &format!(",function({passes}){next}"), 1);
            }
        }
        let after = self.texts("after").map(|passes| if passes == "again" { clang } else { passes });
        let before = self.texts("try").chain(self.texts("before"));
        // Each is wrapped, or a list that starts with a function pass would make the whole a function pipeline.
        let wrapped = |passes: &str| format!("module({passes})");
        before.map(wrapped).chain([edited]).chain(after.map(wrapped)).collect::<Vec<_>>().join(",")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn toggled(settings: &Settings, function: Option<&str>, choice: &str) -> Settings {
        settings.edited([&settings.toggle(function.map(Name::from).as_ref(), Choice::new(choice))])
    }

    #[test]
    fn a_function_can_go_without_a_choice_of_its_module() {
        let module = toggled(&Settings::default(), None, "llc-skip:machine-cp");
        let without = toggled(&module, Some("f"), "llc-skip:machine-cp");
        assert_eq!(without.functions["f"], [Choice::new("not:llc-skip:machine-cp")]);
        assert_eq!(toggled(&without, Some("f"), "llc-skip:machine-cp"), module);
        assert_eq!(toggled(&without, None, "llc-skip:machine-cp"), Settings::default());
    }

    #[test]
    fn a_new_value_replaces_the_old() {
        let settings = toggled(&toggled(&Settings::default(), None, "llc:-a=1"), None, "llc:-a=2");
        assert_eq!(settings.module, [Choice::new("llc:-a=2")]);
    }
}
