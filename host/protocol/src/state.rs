//! What is asked of a state, and what comes back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Action, Digest, PluginSource};

/// Chosen by the supervisor, and never used twice.
pub type StateId = u64;

/// One space of one plugin.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Query {
    pub plugin: PluginSource,
    pub space: String,
    pub options: Vec<(String, String)>,
    /// Whether the plugin may use the program's build and run commands.
    pub commands_granted: bool,
    /// The other spaces that it may read, by the names that it has for them.
    pub reads: Vec<(String, Arc<Query>)>,
    /// Whether it reads the remarks of the last step.
    pub is_per_step: bool,
}

/// A plugin that decides inlining.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Advisor {
    pub plugin: PluginSource,
    pub options: Vec<(String, String)>,
}

/// Where a step did other than its actions say. The numbers are places among them, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Amendments {
    /// Those that a guard withheld.
    pub withheld: Vec<usize>,
    /// Those in which an advisor overruled LLVM, each as the action that does the same without it.
    pub advised: Vec<(usize, Action)>,
    /// What its printing passes wrote.
    pub printed: String,
}

/// A call that the inliner may inline or keep, as an advisor sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallSite {
    pub caller: String,
    pub callee: String,
    /// Whether LLVM would inline it.
    pub stock: bool,
    /// In the order of [`WorkerInfo::inlining_features`].
    pub features: Vec<i64>,
}

/// A pass that LLVM has a name for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassInfo {
    pub name: String,
    /// What it runs on: `module`, `cgscc`, `function`, `loop-nest`, `loop`, `machine-module` or `machine-function`.
    pub level: String,
    /// What may stand in `<…>` after its name, with `;` between.
    pub parameters: Vec<String>,
}

impl Query {
    /// A query with no options and no grants.
    pub fn new(plugin: PluginSource, space: &str) -> Self {
        let (options, reads) = Default::default();
        Self { plugin, space: space.into(), options, commands_granted: false, reads, is_per_step: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// With use-list order. Verified.
    Bitcode,
    /// Verified.
    Text,
    /// Lowered as `$OBJ` is.
    Object,
}

/// What actions did to a module, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    Nothing,
    /// The module is as it was, but later passes may act differently, as by giving new values other names.
    Hidden,
    /// The module may have changed.
    Changed,
}

/// How a run of a program ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: i32,
    /// The digest of its standard output.
    pub stdout: Digest,
}

/// A symbol of a module, as a link sees it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub binding: Binding,
    /// Whether it is weak, and how far it is visible, in words.
    pub traits: String,
    /// An export's type, size and section, in words. `None` for an alias.
    pub shape: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binding {
    /// Another file may count on this definition.
    Exported,
    /// It is local, or else like an inline function, of which each file that uses it has a copy.
    Own,
    /// Another file must define it.
    Needed,
    /// It is a weak reference, or a copy of what another file defines.
    Elsewhere,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkerInfo {
    pub llvm_version: String,
    pub targets: Vec<String>,
    /// MLGO's names for what is known of a call.
    pub inlining_features: Vec<String>,
}
