//! What a guard is given, and what it answers.

use irgym_protocol::choices::{Finding, Findings};

use super::elf::{Elf, Symbol};

/// The error is what the guard saw.
pub type Verdict = Result<(), String>;

pub struct Pair<'a> {
    pub clang: &'a Elf,
    pub candidate: &'a Elf,
    pub special: &'a [Special],
    /// The object is a whole program that offers only what its link uses.
    pub is_whole: bool,
}

/// A function that takes no choice, and why. An object does not show these.
pub struct Special {
    pub name: String,
    pub is_handler: bool,
    pub is_placed: bool,
    pub is_runtime_routine: bool,
    pub has_unmergeable_call: bool,
}

impl Special {
    pub fn all(findings: &Findings) -> Vec<Self> {
        let functions = findings.functions.iter().filter(|(_, found)| found.iter().any(Finding::is_special));
        let special = functions.map(|(name, found)| {
            let has = |construct: &str| found.iter().any(|finding| finding.construct == construct);
            Self {
                // LLVM marks a name that an `asm` label gave with this byte.
                name: name.trim_start_matches('\x01').into(),
                is_handler: has("handler"),
                is_placed: has("named-section"),
                is_runtime_routine: has("runtime-routine"),
                has_unmergeable_call: has("unmergeable-call"),
            }
        });
        special.collect()
    }
}

impl<'a> Pair<'a> {
    /// Each symbol that both objects define: clang's, and then the candidate's.
    pub fn survivors(&self) -> impl Iterator<Item = (&'a Symbol, &'a Symbol)> {
        let candidate = self.candidate;
        self.clang.definitions().filter_map(move |old| Some((old, candidate.definition(&old.name)?)))
    }
}
