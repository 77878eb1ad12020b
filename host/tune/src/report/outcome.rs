//! The outcome of a search, and its progress, as data.

use std::collections::BTreeMap;

use irgym::SavedPlugin;
use irgym_protocol::Level;
use irgym_toolchain::image::Overflows;
use serde::{Serialize, Serializer};

use super::image::ImageOutcome;
use super::stack::StackChange;
use crate::evaluate::evaluator::Counts;
use crate::evaluate::noise::Ratio;
use crate::recipe::FileRecipe;
use crate::search::credit::{Earning, Part, Progress};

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
    /// For a record, the cost of each build without irgym that counts. `baseline` is the least.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stock: BTreeMap<String, serde_json::Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<ImageOutcome>,
    /// What `--fit` asked for, and whether the result is that small and within the regions of its linker script.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fit: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fits: Option<bool>,
    #[serde(flatten)]
    pub counts: Counts,
    /// Why the first of the unmeasured candidates is.
    pub cost_error: Option<String>,
    /// `None` where no plugin can tell it.
    pub stack: Option<StackChange>,
    #[serde(skip)]
    pub(crate) stack_obstacle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advisor: Option<AdvisorOutcome>,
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
    /// The files that the recipe has from earlier runs. No figure above counts them.
    pub kept: Vec<KeptFile>,
    /// Where the folder's last recipe is kept, if this run could not carry on all of it. The path starts at the folder.
    pub set_aside: Option<String>,
    /// Whether the search and its last checks ran to their end.
    #[serde(skip)]
    pub(crate) is_final: bool,
    #[serde(skip)]
    pub(crate) is_noisy: bool,
    #[serde(skip)]
    pub(crate) adds_up: bool,
    /// LTO gives an object alone, so a cost on the module starts from the files linked as IR.
    #[serde(skip)]
    pub(crate) is_against_lto: bool,
    /// A compilation database names a GCC, whose objects are the baseline.
    #[serde(skip)]
    pub(crate) is_against_gcc: bool,
    /// That GCC, as the database names it. A build gives it to `irgym cc`.
    #[serde(skip)]
    pub compiler: Option<String>,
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
    /// Under `--stock`, commands for stock `clang` and `opt` that do the same.
    pub stock_commands: Option<Vec<String>>,
    /// The same without the user's flags and folders.
    #[serde(skip)]
    pub(crate) shareable_commands: Option<Vec<String>>,
    pub earnings: Vec<Earning>,
    /// Bytes before and after.
    #[serde(skip)]
    pub sections: BTreeMap<String, (i64, i64)>,
    #[serde(skip)]
    pub functions: BTreeMap<String, (i64, i64)>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AdvisorOutcome {
    pub plugin: SavedPlugin,
    /// How many of its answers that differ from LLVM's the recipe has.
    pub answers: usize,
}

/// As the run that tuned it measured it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KeptFile {
    pub source: String,
    pub object: String,
    #[serde(serialize_with = "number")]
    pub baseline: f64,
    #[serde(serialize_with = "number")]
    pub best: f64,
}

impl From<&FileRecipe> for KeptFile {
    fn from(file: &FileRecipe) -> Self {
        let [baseline, best] = [&file.baseline, &file.best].map(|cost| cost.as_f64().unwrap_or_default());
        Self { source: file.sources[0].path.clone(), object: file.object.clone(), baseline, best }
    }
}

fn number<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    crate::recipe::number(*value).serialize(serializer)
}

impl Outcome {
    pub fn json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("an outcome is plain data")
    }

    /// Whether a build fits, if there is anything that it must fit in.
    pub fn would_fit(&self, cost: f64, overflows: Option<&Overflows>) -> Option<bool> {
        let has_regions = |image: &ImageOutcome| {
            let overflows = image.builds.iter().map(|build| &build.overflows).chain([&image.overflows]);
            !image.regions.is_empty() || overflows.into_iter().any(|regions| !regions.is_empty())
        };
        let fits = self.fit.is_none_or(|fit| cost <= fit as f64) && overflows.is_none_or(Overflows::is_empty);
        (self.fit.is_some() || self.image.as_ref().is_some_and(has_regions)).then_some(fits)
    }

    /// Such as `clang -Oz`.
    pub fn baseline_name(&self) -> String {
        if let Some(image) = &self.image {
            return image.baseline.name().into();
        }
        if self.is_against_gcc {
            return "GCC".into();
        }
        format!("clang -{}{}", self.level, if self.is_against_lto { " -flto" } else { "" })
    }

    /// A cost, fit to show.
    pub fn show(value: f64) -> String {
        if value != 0.0 && value.abs() < 1e-6 {
            format!("{value:.3e}")
        } else if value.fract() == 0.0 {
            format!("{}", value + 0.0)
        } else {
            format!("{value:.*}", (3 - value.abs().log10().floor() as i32).clamp(1, 12) as usize)
        }
    }

    /// Such as `-12.5%`.
    pub fn change(baseline: f64, best: f64) -> String {
        if baseline == best {
            "0.0%".into()
        } else if baseline == 0.0 {
            "from 0".into()
        } else {
            format!("{:+.1}%", 100.0 * (best - baseline) / baseline.abs())
        }
    }
}
