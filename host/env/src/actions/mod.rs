//! Numbered lists of actions. Each row of a `.tsv` file here is a flag, a pipeline and perhaps a note.

mod allowed;
mod marks;

use std::sync::{Arc, LazyLock};

use irgym_protocol::{Action, Error, Result};

pub use allowed::allowed_action;

static DEFAULT: LazyLock<ActionSpace> = LazyLock::new(|| ActionSpace::parse("default", include_str!("default.tsv")));
static SIZE: LazyLock<ActionSpace> = LazyLock::new(|| ActionSpace::parse("size", include_str!("size.tsv")));

/// The actions that an agent chooses from, by index. Clones are cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct ActionSpace {
    name: &'static str,
    entries: Arc<[NamedAction]>,
}

/// An action, and what is known about it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedAction {
    /// Such as `-mem2reg`. For an action of the user's own, its text as given.
    pub flag: String,
    pub action: Action,
    /// Set if it is known to change what a program does, or to crash on valid IR.
    pub unsafe_because: Option<&'static str>,
    /// Set if LLVM runs it differently each time, so that a fork or a replay may differ.
    pub nondeterministic_because: Option<&'static str>,
    pub note: &'static str,
}

impl ActionSpace {
    pub const NAMES: [&str; 2] = ["default", "size"];

    /// `default` has CompilerGym's 124 actions at its indices. `size` has safe ones that can make code smaller.
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "default" => Ok(DEFAULT.clone()),
            "size" => Ok(SIZE.clone()),
            _ => Err(Error::usage(format_args!("there is no action space named {name}"))
                .note(format_args!("the choices are {}, or a list of pipeline texts", Self::NAMES.join(" and ")))),
        }
    }

    /// Each text is `opt -passes` text, or the flag of a built-in action. [`crate::Env::check_actions`] has LLVM parse them.
    pub fn custom(texts: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let entries = texts.into_iter().map(|text| NamedAction::of(text.as_ref())).collect::<Result<Arc<[_]>>>()?;
        if entries.is_empty() {
            return Err(Error::usage("an action space needs at least one action"));
        }
        Ok(Self { name: "custom", entries })
    }

    fn parse(name: &'static str, table: &'static str) -> Self {
        let entries = table.lines().map(|row| {
            let mut cells = row.split('\t');
            let mut cell = || cells.next().unwrap_or_default();
            NamedAction::new(cell(), cell(), cell())
        });
        Self { name, entries: entries.collect() }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    #[expect(clippy::len_without_is_empty, reason = "a space is never empty")]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entries(&self) -> &[NamedAction] {
        &self.entries
    }

    pub fn get(&self, index: usize) -> Result<&NamedAction> {
        self.entries.get(index).ok_or_else(|| {
            Error::usage(format_args!("there is no action {index}: the actions are 0 to {}", self.len() - 1))
        })
    }

    /// The index of a flag, with or without its dash, or else of a pipeline text.
    pub fn position(&self, name: &str) -> Option<usize> {
        let bare = name.trim_start_matches('-');
        self.entries.iter().position(|entry| entry.flag.trim_start_matches('-') == bare).or_else(|| {
            let action = Action::from(name);
            self.entries.iter().position(|entry| entry.action == action)
        })
    }
}

impl Default for ActionSpace {
    fn default() -> Self {
        DEFAULT.clone()
    }
}

impl NamedAction {
    fn new(flag: &str, pipeline: &str, note: &'static str) -> Self {
        let action = Action::from(pipeline);
        let (unsafe_because, nondeterministic_because) = (marks::why_unsafe(&action), marks::why_varying(&action));
        Self { flag: flag.into(), action, unsafe_because, nondeterministic_because, note }
    }

    fn of(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty() {
            return Err(Error::usage("an action is empty: `no-op-module` is the pass that does nothing"));
        }
        if !text.starts_with('-') {
            return Ok(Self::new(text, text, ""));
        }
        let known = DEFAULT.entries().iter().chain(SIZE.entries()).find(|entry| entry.flag == text);
        known.cloned().ok_or_else(|| {
            Error::usage(format_args!("there is no action with the flag {text}"))
                .note("`irgym actions` lists the flags, and a pipeline text has no leading dash")
        })
    }
}

/// Whether LLVM runs this action the same way each time, as far as is known.
pub(crate) fn is_deterministic(action: &Action) -> bool {
    marks::why_varying(action).is_none()
}

/// Whether it has one of the passes that open a graph in a viewer.
pub(crate) fn starts_a_program(action: &Action) -> bool {
    elements(action).any(|(pass, _)| pass.starts_with("view-"))
}

/// The passes and adaptors in an action, each with what follows its name. It splits the text as LLVM does.
fn elements(action: &Action) -> impl Iterator<Item = (&str, &str)> {
    let text = match action {
        Action::Passes(text) => text,
        Action::Clang(_) | Action::Baseline(_) => "",
    };
    let elements = text.split([',', '(', ')']).filter(|element| !element.is_empty());
    elements.map(|element| element.split_at(element.find('<').unwrap_or(element.len())))
}
