//! What a search reports.

use std::collections::BTreeMap;

use irgym::SavedPlugin;
use irgym_protocol::Level;
use serde::{Serialize, Serializer};

use crate::{Counts, Earning, Part, Ratio};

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

/// What `irgym tune --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    pub cost: String,
    /// The one that measured the cost.
    pub plugin: SavedPlugin,
    pub level: Level,
    pub whole_program: bool,
    #[serde(serialize_with = "number")]
    pub baseline: f64,
    #[serde(serialize_with = "number")]
    pub best: f64,
    #[serde(flatten)]
    pub counts: Counts,
    /// Whether the objects were built and run, and behaved as the baseline does.
    pub validated: bool,
    /// Whether they were built at all.
    pub built: bool,
    /// The result's run time over the baseline's.
    pub run_time: Option<Ratio>,
    /// For a noisy cost, the best candidate's over the baseline's, measured afresh at the end.
    pub noise: Option<Ratio>,
    pub seconds: f64,
    pub interrupted: bool,
    /// Whether every part of the recipe was seen to earn something.
    pub pruned: bool,
    /// What each part of the search won.
    pub won_by: BTreeMap<Part, f64>,
    pub files: Vec<FileOutcome>,
    #[serde(skip)]
    pub history: Vec<Progress>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileOutcome {
    pub source: String,
    pub object: String,
    #[serde(serialize_with = "number")]
    pub baseline: f64,
    #[serde(serialize_with = "number")]
    pub best: f64,
    pub evaluations: u64,
    /// Which choices the file is limited to and why, if it is.
    pub restraint: Option<String>,
    /// Commands for stock `clang` and `opt` that do the same, if there are any.
    pub stock_commands: Option<Vec<String>>,
    pub earnings: Vec<Earning>,
    /// Bytes before and after.
    #[serde(skip)]
    pub sections: BTreeMap<String, (i64, i64)>,
    #[serde(skip)]
    pub functions: BTreeMap<String, (i64, i64)>,
}

fn number<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    crate::recipe::number(*value).serialize(serializer)
}

impl Outcome {
    pub fn json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("an outcome is plain data")
    }

    /// Such as `clang -Oz`.
    pub fn baseline_name(&self) -> String {
        format!("clang -{}{}", self.level, if self.whole_program { " -flto" } else { "" })
    }

    /// A cost, fit to show.
    pub fn show(value: f64) -> String {
        if value.fract() == 0.0 {
            format!("{}", value + 0.0)
        } else {
            format!("{value:.*}", (3 - value.abs().log10().floor() as i32).clamp(1, 12) as usize)
        }
    }

    /// Such as `-12.5%`.
    pub fn change(baseline: f64, best: f64) -> String {
        if baseline == best || baseline == 0.0 {
            "0.0%".into()
        } else {
            format!("{:+.1}%", 100.0 * (best - baseline) / baseline.abs())
        }
    }

    /// What a person should know beside the figures, a sentence or two each.
    pub fn remarks(&self) -> Vec<String> {
        let change = |ratio: f64| Self::change(1.0, ratio);
        let spread = |it: &Ratio| {
            format!(
                "{} (99% interval {} to {}, {} interleaved pairs)",
                change(it.median),
                change(it.low),
                change(it.high),
                it.pairs
            )
        };
        let mut remarks = vec![match (self.validated, self.built) {
            (true, _) => "Built and run: the exit status and output equal the baseline's.".into(),
            (false, true) => "The objects were built, but nothing was run. Give --run to check the result.".into(),
            (false, false) => String::from("Nothing was run. Give --build and --run to check the result."),
        }];
        remarks.extend(self.run_time.map(|ratio| {
            format!(
                "Run time: {}{}.",
                spread(&ratio),
                if ratio.is_within_noise() { ", which is within the noise" } else { "" }
            )
        }));
        remarks.extend(self.noise.map(|ratio| match ratio.high < 1.0 {
            true => format!("{}: {}.", self.cost, spread(&ratio)),
            false => format!(
                "No gain beyond the noise, so the baseline stands. The best candidate measured {}.",
                spread(&ratio)
            ),
        }));
        let mut restrained = self.files.iter().filter_map(|file| Some((&file.source, file.restraint.as_ref()?)));
        if let Some((source, restraint)) = restrained.next() {
            remarks.push(match restrained.count() {
                0 => format!("{source} takes {restraint}."),
                more => format!("{source} takes {restraint}. --json shows the limits of {more} more."),
            });
        }
        let Counts { crashed, hung, refused, rejected, too_slow, .. } = self.counts;
        let dropped = [
            (crashed, "crashed LLVM"),
            (hung, "hung LLVM"),
            (refused, "failed to compile or changed the symbols"),
            (rejected, "behaved differently from the baseline"),
            (too_slow, "ran too slowly"),
        ];
        let dropped: Vec<_> =
            dropped.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}")).collect();
        remarks.extend((!dropped.is_empty()).then(|| format!("Candidates dropped: {}.", dropped.join(", "))));
        if self.interrupted {
            remarks.push("Interrupted. The best result so far is kept, and the same command goes on from it.".into());
        } else if self.counts.evaluations == 0 && self.files.iter().any(|file| file.restraint.is_none()) {
            remarks.push("No candidate was tried. A large file needs a larger --budget.".into());
        } else if !self.pruned {
            remarks.push("The recipe is not fully pruned, so some of its parts may earn nothing.".into());
        }
        remarks
    }
}
