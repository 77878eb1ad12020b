//! The constructs that a module has, which decide where a choice may apply.

use serde::{Deserialize, Serialize};

use super::Name;
use super::table::TABLE;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// A name from `[constructs]` in `choices.toml`. No choice handles any other.
    pub construct: String,
    /// For a person, such as "run is in the section .ramfunc". It may be empty unless it is of a file.
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Findings {
    pub file: Vec<Finding>,
    /// Each function with a body that has any.
    pub functions: Vec<(Name, Vec<Finding>)>,
}

impl Finding {
    /// Whether it keeps every choice away.
    pub fn is_special(&self) -> bool {
        !TABLE.kinds.iter().any(|kind| kind.handles.contains(&self.construct))
    }
}

impl Findings {
    /// The functions that take no choice.
    pub fn special_functions(&self) -> impl Iterator<Item = &Name> {
        self.functions.iter().filter(|(_, found)| found.iter().any(Finding::is_special)).map(|(name, _)| name)
    }

    /// Which choices the whole file is limited to and why, if it is.
    pub fn restraint(&self) -> Option<String> {
        match self.file.iter().find(|finding| finding.is_special()) {
            Some(finding) => Some(format!("no choices, as {}", finding.reason)),
            None => self.file.first().map(|finding| format!("only back-end choices, as {}", finding.reason)),
        }
    }
}
