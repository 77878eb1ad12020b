//! What the outcome says of a linked image.

use serde::Serialize;
use serde_json::Number;

use super::contents::{Share, shares};
use crate::evaluate::cost::Measured;
use crate::evaluate::evaluator::Trial;
use crate::evaluate::unit::Unit;
use crate::image::stock::Stock;
use crate::recipe::number;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ImageOutcome {
    /// Of the file that the link writes.
    pub name: String,
    /// The stock build that the user's commands make, and the least.
    pub typed: Stock,
    pub baseline: Stock,
    /// Whether the result beats the baseline. If not, the recipe makes that build.
    pub is_tuned: bool,
    /// What the result takes of RAM, if a plugin says.
    pub ram: Option<Number>,
    pub builds: Vec<Build>,
    /// The sources that are compiled as one program.
    pub tuned: Vec<String>,
    pub untuned: Vec<Untuned>,
    /// Why no file could be tuned, if none could.
    pub obstacle: Option<String>,
    /// The stored bytes of the baseline and of the result, by where they come from.
    pub contents: Vec<Share>,
}

/// A build without irgym.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Build {
    pub name: Stock,
    pub cost: Option<Number>,
    pub ram: Option<Number>,
    /// Why it does not count, if it does not.
    pub uncounted: Option<String>,
}

/// A source that stays as the build's compiler makes it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Untuned {
    pub source: String,
    pub why: String,
}

impl ImageOutcome {
    pub(super) fn of(unit: &Unit, best: Option<&Trial>) -> Option<Self> {
        let image = unit.image.as_ref()?;
        let build = |(name, measured): &(Stock, Result<Measured, String>)| Build {
            name: *name,
            cost: measured.as_ref().ok().map(|measured| number(measured.cost)),
            ram: measured.as_ref().ok().and_then(|measured| measured.ram).map(number),
            uncounted: measured.as_ref().err().cloned(),
        };
        let is_merged = |index| image.whole.as_ref().is_ok_and(|whole| whole.layout.merged.contains_key(&index));
        let tuned = image.inputs.parts().zip(&image.paths).filter(|((index, _), _)| is_merged(*index));
        let object = best.map(|best| &best.object);
        // If the link fails, so does the save that follows, which reports it.
        let result = image.image(object.unwrap_or(&unit.baseline_object)).ok();
        let contents = result.map(|result| shares(image, [&unit.baseline_object, &result], object.map(|it| &it[..])));
        Some(Self {
            contents: contents.unwrap_or_default(),
            name: image.name.clone(),
            typed: Stock::as_typed(&image.inputs),
            baseline: image.baseline,
            is_tuned: best.is_some(),
            ram: best.map_or(unit.baseline.ram, |best| best.measured.ram).map(number),
            builds: image.stock.iter().map(build).collect(),
            tuned: tuned.map(|(_, path)| path.clone()).collect(),
            untuned: image.untuned.iter().cloned().map(|(source, why)| Untuned { source, why }).collect(),
            obstacle: image.whole.as_ref().err().cloned(),
        })
    }

    /// A stock build's name, which says if it is the one that the user's commands make.
    pub fn title(&self, build: Stock) -> String {
        format!("{}{}", build.name(), if build == self.typed { " (as built)" } else { "" })
    }

    pub(super) fn remarks(&self) -> Vec<String> {
        const SHOWN: usize = 3;
        let uncounted = self.builds.iter().filter_map(|it| Some((it.name.name(), it.uncounted.as_ref()?)));
        let mut remarks: Vec<_> = uncounted.map(|(name, why)| format!("`{name}` does not count: {why}.")).collect();
        remarks.extend(self.obstacle.iter().map(|why| format!("No file could be tuned: {why}.")));
        if !self.is_tuned {
            remarks.push(format!("Nothing has beaten `{}`, so the recipe makes that build.", self.baseline.name()));
        }
        let shown = self.untuned.iter().take(SHOWN);
        remarks.extend(shown.map(|Untuned { source, why }| format!("{source} is not tuned: {why}.")));
        let more = self.untuned.len().saturating_sub(SHOWN);
        remarks.extend((more > 0).then(|| format!("Not tuned: {more} more, which the report lists.")));
        remarks
    }
}
