//! What the outcome says of a linked image.

use irgym_toolchain::image::{Overflows, Region};
use serde::Serialize;
use serde_json::Number;

use super::contents::{Share, shares};
use super::outcome::Outcome;
use super::outputs::Chosen;
use crate::evaluate::cost::Measured;
use crate::evaluate::unit::Unit;
use crate::image::advice::Advice;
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
    /// By how many bytes the result is too large for regions of the linker script.
    pub overflows: Overflows,
    /// What it takes of each region.
    pub regions: Vec<Region>,
    /// Flags that would save more, and that only the user may add.
    pub advice: Vec<Advice>,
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
    pub overflows: Overflows,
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

/// A line of the table that the summary and the page start with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildRow {
    pub name: String,
    pub cost: f64,
    pub ram: String,
    /// The result's cost against this one.
    pub change: String,
    pub fits: Option<&'static str>,
}

impl Outcome {
    /// For a record, each stock build that counts, and then the result.
    pub fn builds(&self) -> Vec<BuildRow> {
        let Some(image) = &self.image else { return Vec::new() };
        let row = |name, cost, ram: &Option<Number>, overflows| BuildRow {
            name,
            cost,
            ram: ram.as_ref().map(Number::to_string).unwrap_or_default(),
            change: Self::change(cost, self.best),
            fits: self.would_fit(cost, Some(overflows)).map(|fits| if fits { "yes" } else { "no" }),
        };
        let stock = image.builds.iter();
        let stock =
            stock.filter_map(|it| Some(row(image.title(it.name), it.cost.as_ref()?.as_f64()?, &it.ram, &it.overflows)));
        let result = row("tuned".into(), self.best, &image.ram, &image.overflows);
        stock.chain([BuildRow { change: String::new(), ..result }]).collect()
    }
}

impl ImageOutcome {
    pub(super) fn of(unit: &Unit, chosen: &Chosen) -> Option<Self> {
        let (image, best) = (unit.image.as_ref()?, chosen.bests[0].as_deref());
        let measured = best.map_or(&unit.baseline, |best| &best.measured);
        let build = |(name, measured): &(Stock, Result<Measured, String>)| Build {
            name: *name,
            cost: measured.as_ref().ok().map(|measured| number(measured.cost)),
            ram: measured.as_ref().ok().and_then(|measured| measured.ram).map(number),
            overflows: measured.as_ref().map(|measured| measured.overflows.clone()).unwrap_or_default(),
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
            ram: measured.ram.map(number),
            overflows: measured.overflows.clone(),
            regions: chosen.regions.clone(),
            advice: chosen.advice.clone(),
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
        let mut remarks = Vec::from_iter(self.room());
        remarks.extend(uncounted.map(|(name, why)| format!("`{name}` does not count: {why}.")));
        remarks.extend(self.obstacle.iter().map(|why| format!("No file could be tuned: {why}.")));
        if !self.is_tuned {
            remarks.push(format!("Nothing has beaten `{}`, so the recipe makes that build.", self.baseline.name()));
        }
        let shown = self.untuned.iter().take(SHOWN);
        remarks.extend(shown.map(|Untuned { source, why }| format!("{source} is not tuned: {why}.")));
        let more = self.untuned.len().saturating_sub(SHOWN);
        remarks.extend((more > 0).then(|| format!("Not tuned: {more} more, which the report lists.")));
        let advice = |Advice { flag, saves, condition }: &Advice| {
            format!("Not applied: {flag} would save about {saves} more, if {condition}.")
        };
        remarks.into_iter().chain(self.advice.iter().map(advice)).collect()
    }

    fn room(&self) -> Option<String> {
        let over = |(name, bytes): (&String, &u64)| match bytes {
            0 => name.clone(),
            _ => format!("{name} by {bytes} bytes"),
        };
        let used = |Region { name, used, size }: &Region| format!("{used} of {size} bytes in {name}");
        let overflows = self.overflows.iter().map(over).collect::<Vec<_>>().join(", and ");
        if !overflows.is_empty() {
            return Some(format!("It overflows {overflows}, so your link will fail."));
        }
        let regions = self.regions.iter().map(used).collect::<Vec<_>>().join(", ");
        (!regions.is_empty()).then(|| format!("It takes {regions}."))
    }
}
