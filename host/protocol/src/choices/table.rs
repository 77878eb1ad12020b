//! `choices.toml`, as types.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table: Table = toml::from_str(include_str!("choices.toml")).expect("a test reads the table");
    let expand = |names: &mut Handles| {
        let members = |name: &String| table.groups.get(name).cloned().unwrap_or_else(|| vec![name.clone()]);
        *names = names.iter().flat_map(members).collect();
    };
    for kind in &mut table.kinds {
        expand(&mut kind.handles);
        kind.values.values_mut().filter_map(|value| value.handles.as_mut()).for_each(expand);
    }
    table
});

/// The constructs that a choice is known to be right for.
pub type Handles = BTreeSet<String>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    /// Choices that a released irgym wrote into recipes, and that apply nowhere now.
    pub retired: BTreeSet<String>,
    pub constructs: Constructs,
    groups: BTreeMap<String, Vec<String>>,
    pub kinds: Vec<Kind>,
}

/// Names, and what they mean.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Constructs {
    pub function: BTreeMap<String, String>,
    pub file: BTreeMap<String, String>,
}

/// What comes before a choice's colon.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Kind {
    pub name: String,
    /// How the manual writes what comes after the colon.
    pub form: String,
    pub does: String,
    pub r#type: Type,
    pub stage: Stage,
    pub scope: Scope,
    pub rule: Rule,
    #[serde(default)]
    pub one_for: OneFor,
    /// Whether stock `clang` and `opt` can do it, for a whole module.
    #[serde(default)]
    pub stock: bool,
    /// Only a link shows what it wins, so it is searched only for a cost that is measured on the build.
    #[serde(default)]
    pub linked: bool,
    /// If it has any, it is searched only for a triple that starts with one of these.
    #[serde(default)]
    pub arches: Vec<String>,
    pub needs: Option<Need>,
    pub handles: Handles,
    /// What the search may draw. `*` stands for any seed.
    #[serde(default)]
    pub values: BTreeMap<String, Value>,
}

/// One value of a kind. What it leaves out is the kind's.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Value {
    pub rule: Option<Rule>,
    pub scope: Option<Scope>,
    pub needs: Option<Need>,
    pub handles: Option<Handles>,
    x86: Option<Prior>,
    arm: Option<Prior>,
    riscv: Option<Prior>,
    other: Option<Prior>,
    speed: Option<Prior>,
}

/// How often to draw a value, and the percentage of functions whose size it changes.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Prior(pub u32, pub u32);

/// What a choice acts on. The search does not try it on a function that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Branch,
    Loop,
    Switch,
}

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    X86,
    Arm,
    Riscv,
    /// Size, on any other target.
    Other,
    Speed,
}

/// What a recipe may have after the colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    /// One of the kind's values. Some of LLVM's options and passes write files, so a recipe cannot name any.
    Listed,
    Number,
    Function,
    Passes,
}

/// Where in a compile a choice takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// It adds module passes to the pipeline.
    Pipeline,
    /// It steers the pipeline's passes.
    Middle,
    /// It runs IR passes on the optimised module.
    Late,
    Back,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// One function, or the module.
    Function,
    Module,
    /// The module, and only in a search for what stock tools can repeat.
    Stock,
}

/// Why a choice may be searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// It sets a number that a pass of clang's decides by.
    Threshold,
    /// It leaves out an optional pass of clang's, or an optional step of one.
    Skip,
    /// It runs once more what clang runs for that target.
    Repeat,
    /// It is irgym's own, and has tests in `tests/cases/passes`.
    Own,
    /// Clang leaves it off. It has been measured to earn bytes, and handles only plain code.
    Earned,
    /// It answers a question of a pass of clang's, which asks only where either answer is legal.
    Answer,
    /// The user asked for it, and a run has checked it.
    User,
}

/// A function holds one choice for each of these, so taking another drops it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OneFor {
    #[default]
    Value,
    /// What comes before the `=`.
    Option,
    Kind,
    /// The function that it names, over all kinds that say so.
    Callee,
}

impl Table {
    pub fn kind(&self, name: &str) -> Option<&Kind> {
        self.kinds.iter().find(|kind| kind.name == name)
    }
}

impl Value {
    /// `None` if a search for this goal never draws it.
    pub fn prior(&self, goal: Goal) -> Option<Prior> {
        [self.x86, self.arm, self.riscv, self.other, self.speed][goal as usize]
    }
}

impl Goal {
    pub const ALL: [Self; 5] = [Self::X86, Self::Arm, Self::Riscv, Self::Other, Self::Speed];

    pub fn of(triple: &str, level: crate::Level) -> Self {
        match triple.split('-').next().unwrap_or_default() {
            _ if level == crate::Level::O3 => Self::Speed,
            "x86_64" => Self::X86,
            arch if arch.starts_with("thumb") => Self::Arm,
            arch if arch.starts_with("riscv") => Self::Riscv,
            _ => Self::Other,
        }
    }
}

impl Stage {
    /// Whether it helps to make the optimised module, which many candidates share.
    pub fn optimises(self) -> bool {
        matches!(self, Self::Pipeline | Self::Middle)
    }
}
