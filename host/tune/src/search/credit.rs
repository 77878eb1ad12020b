//! What a search says of its own work.

use irgym_protocol::choices::{Choice, Name};
use serde::Serialize;

/// Sent after each round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Progress {
    pub seconds: f64,
    pub evaluations: u64,
    /// How much of the budget is spent, from 0 to 1.
    pub fraction: f64,
    pub baseline: f64,
    pub best: f64,
    pub is_pruning: bool,
}

/// How much the cost would rise without one part of the recipe.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Earning {
    pub function: Option<Name>,
    pub choice: Choice,
    /// `None` if the file does not compile without it.
    pub gain: Option<f64>,
}

/// A part of the search, to which a gain is credited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The recipe of an earlier run.
    Resumed,
    Portfolio,
    /// Options and pipeline edits for the whole module.
    Module,
    Advisor,
    Inlining,
    /// Middle-end choices for each function.
    MiddleEnd,
    /// Back-end choices for each function.
    BackEnd,
    Pruning,
}

impl Part {
    pub fn title(self) -> &'static str {
        match self {
            Self::Resumed => "an earlier run",
            Self::Portfolio => "the portfolio",
            Self::Module => "options and passes for the module",
            Self::Advisor => "the advisor",
            Self::Inlining => "inlining",
            Self::MiddleEnd => "middle end, by function",
            Self::BackEnd => "back end, by function",
            Self::Pruning => "pruning",
        }
    }
}
