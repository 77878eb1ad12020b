//! The choices for one module, and what they come to for each of its functions.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::{Choice, Finding, Findings, Name, Stage};
use crate::{Error, Pipeline, Result};

/// A plan repeats the module's choices for each function, so without these a small recipe could take all memory.
const MAX_FOR_MODULE: usize = 512;
const MAX_FOR_FUNCTION: usize = 16_384;
const MAX_PLANNED: usize = 8_000_000;

/// A function has its module's choices, then its own. With none, a compile is clang's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Choices {
    pub module: Vec<Choice>,
    pub functions: BTreeMap<Name, Vec<Choice>>,
}

/// Takes or drops one choice, for one function or for the module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub function: Option<Name>,
    pub choice: Choice,
    pub take: bool,
}

/// Choices that have met their preconditions, with no `not:` left. Only [`Choices::plan`] makes one that has any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Plan {
    module: Vec<Choice>,
    functions: BTreeMap<Name, Vec<Choice>>,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.module.is_empty() && self.functions.is_empty()
    }

    /// Without those that LLVM's side does not carry out itself.
    pub fn without_answers(&self) -> Self {
        let mut rest = self.clone();
        rest.functions.values_mut().chain([&mut rest.module]).for_each(|list| list.retain(|it| !it.is_answer()));
        rest.functions.retain(|_, list| *list != rest.module);
        rest
    }

    /// For passes over the whole module, and for each function that is not among [`Plan::functions`].
    pub fn module(&self) -> &[Choice] {
        &self.module
    }

    /// All the choices of each function whose list is not the module's. It may be empty.
    pub fn functions(&self) -> &BTreeMap<Name, Vec<Choice>> {
        &self.functions
    }
}

impl Choices {
    pub fn for_module(module: Vec<Choice>) -> Self {
        Self { module, functions: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.module.is_empty() && self.functions.is_empty()
    }

    /// Each choice, with its function if it has one.
    pub fn parts(&self) -> impl Iterator<Item = (Option<&Name>, &Choice)> {
        let own =
            self.functions.iter().flat_map(|(name, choices)| choices.iter().map(move |choice| (Some(name), choice)));
        self.module.iter().map(|choice| (None, choice)).chain(own)
    }

    /// The module's choices of one kind.
    pub fn texts<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.module.iter().filter(move |choice| choice.kind() == kind).map(Choice::text)
    }

    pub fn check(&self) -> Result<()> {
        let longest = self.functions.values().map(Vec::len).max().unwrap_or(0);
        let planned = self.module.len().saturating_mul(self.functions.len());
        if self.module.len() > MAX_FOR_MODULE || longest > MAX_FOR_FUNCTION || planned > MAX_PLANNED {
            return Err(Error::input(format_args!(
                "it has too many choices: the limits are {MAX_FOR_MODULE} for a module, {MAX_FOR_FUNCTION} for a \
                 function, and {MAX_PLANNED} for the module's times the functions that have any"
            )));
        }
        self.parts().try_for_each(|(function, choice)| match function {
            Some(name) if name.is_empty() || name.contains('\0') || choice.stage() == Stage::Pipeline => {
                Err(Error::input(format_args!("`{choice:.200}` cannot be chosen for a function called `{name:.200}`")))
            }
            _ => choice.check(),
        })
    }

    pub fn has_tried_passes(&self) -> bool {
        self.texts("try").next().is_some()
    }

    pub fn keeping(&self, is_kept: impl Fn(&Choice) -> bool) -> Self {
        let mut kept = self.clone();
        kept.functions.values_mut().chain([&mut kept.module]).for_each(|choices| choices.retain(&is_kept));
        kept.functions.retain(|_, choices| !choices.is_empty());
        kept
    }

    /// Without those that are retired, or that what was found in the file keeps from all of it.
    pub fn admitted(&self, file: &[Finding]) -> Self {
        self.keeping(|choice| choice.handles(file))
    }

    /// What holds for each function of a module that has these findings.
    pub fn plan(&self, findings: &Findings) -> Plan {
        let Self { mut module, functions: own } = self.admitted(&findings.file);
        module.retain(|choice| choice.kind() != "not");
        let found: HashMap<_, _> = findings.functions.iter().map(|(name, found)| (name, &found[..])).collect();
        let list_of = |name: &Name| {
            let mut list = module.clone();
            for choice in own.get(name).into_iter().flatten() {
                match choice.cancels() {
                    Some(cancelled) => list.retain(|held| *held != cancelled),
                    None => list.push(choice.clone()),
                }
            }
            if let Some(found) = found.get(name) {
                list.retain(|choice| choice.handles(found));
            }
            (list != module).then(|| (name.clone(), list))
        };
        Plan { functions: own.keys().chain(found.keys().copied()).filter_map(list_of).collect(), module }
    }

    /// Clang's pipeline with the added passes. `slot` gives the function passes for `early` and for `mid`.
    pub fn pipeline(&self, clang: &Pipeline, slot: impl Fn(&str) -> Result<Pipeline>) -> Result<Pipeline> {
        let mut edited = clang.clone();
        for (kind, anchor) in [("early", "always-inline"), ("mid", "deadargelim")] {
            let passes = slot(kind)?;
            if !passes.is_empty() {
                edited.insert_before(anchor, passes.within("function"))?;
            }
        }
        // Each is wrapped, or a list that starts with a function pass would make the whole a function pipeline.
        let wrapped = |text: &str| Ok(if text == "again" { clang.clone() } else { text.parse()? }.within("module"));
        let before = self.texts("try").chain(self.texts("before")).map(wrapped);
        before.chain([Ok(edited)]).chain(self.texts("after").map(wrapped)).collect()
    }

    pub fn holds(&self, function: Option<&Name>, choice: &Choice) -> bool {
        let own = function.and_then(|name| self.functions.get(name)).map_or(&[][..], Vec::as_slice);
        let is_cancelled = || own.iter().any(|held| held.kind() == "not" && held.text() == choice.as_str());
        own.contains(choice) || (self.module.contains(choice) && !is_cancelled())
    }

    /// The edit that takes the choice if it is not held, and drops it if it is.
    pub fn toggle(&self, function: Option<&Name>, choice: Choice) -> Edit {
        Edit { take: !self.holds(function, &choice), function: function.cloned(), choice }
    }

    pub fn edited<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> Self {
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
}
