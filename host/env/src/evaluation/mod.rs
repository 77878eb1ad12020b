//! What a policy made of some programs, beside what clang ships: judged, saved, replayed and shown.

mod file;
mod judge;
mod plot;
mod replay;
mod table;

use std::collections::BTreeMap;

use irgym_protocol::Level;
use serde::{Deserialize, Serialize};

pub use self::table::Report;
use crate::{Effort, SavedPlugin, SavedProgram};

/// One policy's results, with all that it takes to check them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Results {
    pub policy: String,
    /// What it is judged by, and the cost that is shown beside that.
    pub cost: String,
    pub beside: String,
    pub baseline: Level,
    pub irgym: String,
    pub llvm: String,
    /// Those of the two costs.
    pub plugins: Vec<SavedPlugin>,
    pub options: BTreeMap<String, String>,
    /// One for each program and seed.
    pub rows: Vec<Trial>,
    /// The programs that could not be loaded or have no baseline, each with the reason. They are in no mean.
    pub left_out: BTreeMap<String, String>,
}

/// What a policy did with one program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Trial {
    pub program: SavedProgram,
    pub seed: u64,
    /// From the start to the result.
    pub actions: Vec<String>,
    pub cost: Comparison,
    pub beside: Comparison,
    /// Whether the result was built, run, and compared with the unoptimised program.
    pub ran: bool,
    /// Each way in which the result is wrong. With any, it scores nothing.
    pub problems: Vec<String>,
    /// All that the policy asked for, in its forks too.
    pub effort: Effort,
    pub seconds: f64,
}

/// One cost of a result.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Comparison {
    /// `None` if it could not be measured.
    pub value: Option<f64>,
    pub baseline: f64,
    /// The baseline over the value, or 0 if the result is wrong.
    pub ratio: f64,
}

impl Results {
    /// The geometric mean of the cost's ratios. One wrong result makes it 0, so failing can never raise it.
    pub fn geomean(&self) -> f64 {
        geomean(self.rows.iter().map(|row| row.cost.ratio))
    }

    /// The same for the cost that is shown beside it.
    pub fn geomean_beside(&self) -> f64 {
        geomean(self.rows.iter().map(|row| row.beside.ratio))
    }

    /// In the order of their first rows.
    pub fn seeds(&self) -> Vec<u64> {
        let mut seen = std::collections::HashSet::new();
        self.rows.iter().map(|row| row.seed).filter(|&seed| seen.insert(seed)).collect()
    }
}

impl Trial {
    /// `ran`, `not run` or `failed`.
    pub fn status(&self) -> &'static str {
        match (self.problems.is_empty(), self.ran) {
            (false, _) => "failed",
            (true, true) => "ran",
            (true, false) => "not run",
        }
    }

    /// Its program's, with no scheme.
    pub fn name(&self) -> &str {
        self.program.name.split_once("://").map_or(&self.program.name, |(_, name)| name)
    }
}

/// It is 0 if there are none.
pub fn geomean(ratios: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = ratios.into_iter().fold((0.0, 0.0), |(sum, count), ratio: f64| (sum + ratio.ln(), count + 1.0));
    if count == 0.0 { 0.0 } else { (sum / count).exp() }
}
