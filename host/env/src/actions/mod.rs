//! Numbered lists of actions. Each row of a `.tsv` file here is a flag, a pipeline and perhaps a note.

mod allowed;
mod marks;
mod passes;
mod written;

use std::sync::{Arc, LazyLock};

use irgym_protocol::{Action, Error, Result};

pub use self::allowed::allowed_action;
pub use self::passes::PassEntry;
use self::written::Part;

static COMPILERGYM: LazyLock<ActionSpace> =
    LazyLock::new(|| ActionSpace::parse("compilergym", include_str!("default.tsv")));
static DEFAULT: LazyLock<ActionSpace> = LazyLock::new(|| ActionSpace { name: "default", ..COMPILERGYM.guarded() });
static SIZE: LazyLock<ActionSpace> = LazyLock::new(|| ActionSpace::parse("size", include_str!("size.tsv")).guarded());

/// The actions that an agent chooses from, by index. Clones are cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct ActionSpace {
    name: &'static str,
    entries: Arc<[NamedAction]>,
    /// Whether a flag means the guarded action, where there is one.
    guards_flags: bool,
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
    /// Set if it does nothing where it could break the program. It says when the action runs.
    pub guard: Option<&'static str>,
    /// Set if LLVM runs it differently each time, so that a fork or a replay may differ.
    pub nondeterministic_because: Option<&'static str>,
    pub note: &'static str,
}

impl ActionSpace {
    pub const NAMES: [&str; 3] = ["default", "size", "compilergym"];

    /// `default` has CompilerGym's 124 actions at its indices, with the unsafe ones guarded. `compilergym` has them
    /// with no guards. `size` has safe ones that can make code smaller.
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "default" => Ok(DEFAULT.clone()),
            "size" => Ok(SIZE.clone()),
            "compilergym" => Ok(COMPILERGYM.clone()),
            _ => Err(Error::usage(format_args!("there is no action space named {name}"))
                .note(format_args!("the choices are {}, or a list of pipeline texts", Self::NAMES.join(", ")))),
        }
    }

    /// Each text is `opt -passes` text, or the flag of a built-in action. [`crate::Env::check_actions`] has LLVM parse them.
    pub fn custom(texts: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        DEFAULT.with(texts)
    }

    /// As [`ActionSpace::custom`], with flags that mean what they do in this space.
    pub fn with(&self, texts: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let entries = texts.into_iter().map(|text| self.entry_of(text.as_ref())).collect::<Result<Arc<[_]>>>()?;
        if entries.is_empty() {
            return Err(Error::usage("an action space needs at least one action"));
        }
        Ok(Self { name: "custom", entries, guards_flags: self.guards_flags })
    }

    fn parse(name: &'static str, table: &'static str) -> Self {
        let entries = table.lines().map(|row| {
            let mut cells = row.split('\t');
            let mut cell = || cells.next().unwrap_or_default();
            NamedAction::new(cell(), cell().into(), cell())
        });
        Self { name, entries: entries.collect(), guards_flags: false }
    }

    fn guarded(&self) -> Self {
        let entries = self.entries.iter().map(|entry| match &entry.action {
            Action::Passes(text) if marks::guard(&entry.action).is_some() => {
                NamedAction::new(&entry.flag, Action::Guarded(text.clone()), entry.note)
            }
            _ => entry.clone(),
        });
        Self { name: self.name, entries: entries.collect(), guards_flags: true }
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

    /// The index of a flag, with or without its dash, or else of a pipeline text, guarded or not.
    pub fn position(&self, name: &str) -> Option<usize> {
        let bare = name.trim_start_matches('-');
        self.entries.iter().position(|entry| entry.flag.trim_start_matches('-') == bare).or_else(|| {
            let action = Action::from(name);
            let exact = self.entries.iter().position(|entry| entry.action == action);
            exact.or_else(|| self.entries.iter().position(|entry| entry.pipeline() == action.to_string()))
        })
    }

    /// The actions that some text means here, each with its index if the space has it. The text may be flags,
    /// pipelines, levels such as `-Oz`, or a command line of `opt`.
    ///
    /// Pipeline text never means a guarded action, even if it is a flag without its dash, as `mergefunc` is.
    pub fn resolve(&self, text: &str) -> Result<Vec<(Option<usize>, Action)>> {
        if let Some(index) = self.index_meant_by(text) {
            return Ok(vec![(Some(index), self.entries[index].action.clone())]);
        }
        let resolve = |part: Part| {
            let action = self.entry_of_part(&part)?.action;
            Ok((self.index_meant_by(part.text()).filter(|&index| self.entries[index].action == action), action))
        };
        written::parts(text)?.into_iter().map(resolve).collect()
    }

    /// The same for the flags of the default space, but a name with no dash is always LLVM's. Blank text means none.
    pub fn read(text: &str) -> Result<Vec<Action>> {
        let parts = if text.trim().is_empty() { Vec::new() } else { written::parts(text)? };
        parts.iter().map(|part| Ok(DEFAULT.entry_of_part(part)?.action)).collect()
    }

    fn index_meant_by(&self, text: &str) -> Option<usize> {
        self.position(text).filter(|&index| {
            let entry = &self.entries[index];
            let is_its_text = has_pass(&entry.action, text) || entry.pipeline() == Action::from(text).to_string();
            entry.guard.is_none() || !is_its_text
        })
    }

    fn entry_of(&self, text: &str) -> Result<NamedAction> {
        match &written::parts(text)?[..] {
            [only] => Ok(NamedAction { flag: text.trim().into(), ..self.entry_of_part(only)? }),
            _ => Ok(NamedAction::new(text.trim(), Action::from(&*self.as_pipeline(text)?), "")),
        }
    }

    fn entry_of_part(&self, part: &Part) -> Result<NamedAction> {
        let first = if self.guards_flags { &DEFAULT } else { &COMPILERGYM };
        let mut built_in = first.entries().iter().chain(SIZE.entries());
        let action = match part {
            Part::Flag(flag) => match built_in.find(|entry| entry.flag == *flag) {
                Some(entry) => return Ok(entry.clone()),
                None => Action::from(&flag[1..]),
            },
            Part::Pipeline(text) => match Action::from(&**text) {
                Action::Only(names, passes) => Action::Only(names, self.as_pipeline(&passes)?.into()),
                action => action,
            },
        };
        Ok(NamedAction::new(part.text(), action, ""))
    }

    /// One pipeline for all the parts of some text, in which each starts with no analysis cached.
    fn as_pipeline(&self, text: &str) -> Result<String> {
        let passes = |part: &Part| match self.entry_of_part(part)?.action {
            Action::Passes(passes) => Ok(passes),
            _ => Err(Error::usage(format_args!("cannot make one action of {text:.200}"))
                .note(format_args!("{} must be an action by itself", part.text()))),
        };
        Ok(written::parts(text)?.iter().map(passes).collect::<Result<Vec<_>>>()?.join(",invalidate<all>,"))
    }
}

impl Default for ActionSpace {
    fn default() -> Self {
        DEFAULT.clone()
    }
}

impl NamedAction {
    fn new(flag: &str, action: Action, note: &'static str) -> Self {
        let (unsafe_because, nondeterministic_because) = (marks::why_unsafe(&action), marks::why_varying(&action));
        let guard = marks::guard(&action).filter(|_| matches!(action, Action::Guarded(_)));
        Self { flag: flag.into(), action, unsafe_because, guard, nondeterministic_because, note }
    }

    /// What it runs, without any guard.
    pub fn pipeline(&self) -> String {
        self.action.passes().map_or_else(|| self.action.to_string(), String::from)
    }
}

pub(crate) fn has_pass(action: &Action, name: &str) -> bool {
    action.elements().any(|(pass, _)| pass == name)
}

/// Whether LLVM runs this action the same way each time, as far as is known.
pub(crate) fn is_deterministic(action: &Action) -> bool {
    marks::why_varying(action).is_none()
}

/// Fails if one of the actions of a file, which may be a stranger's, would open a graph in a viewer.
pub(crate) fn check_replayable(actions: &[Action]) -> Result<()> {
    match actions.iter().find(|action| action.elements().any(|(pass, _)| pass.starts_with("view-"))) {
        Some(it) => Err(Error::denied(format_args!("the saved action {it} would start a viewer, and is not replayed"))),
        None => Ok(()),
    }
}
