//! Makes an outcome of a search, whether it has ended or not.

use std::collections::BTreeMap;

use irgym_protocol::choices::Choices;
use irgym_toolchain::image::Region;

use super::image::ImageOutcome;
use super::outcome::{AdvisorOutcome, FileOutcome, Outcome};
use super::stock;
use crate::evaluate::noise::Ratio;
use crate::evaluate::project::{Bests, Project};
use crate::image::advice::Advice;
use crate::search::credit::Earning;
use crate::search::schedule::Schedule;

/// What is to be written, and what is known of it.
pub(crate) struct Chosen {
    pub bests: Bests,
    /// The cost of all the objects together. For a noisy cost it is only the search's estimate.
    pub total: f64,
    /// The last test of a noisy cost.
    pub noise: Option<Ratio>,
    pub run_time: Option<Ratio>,
    /// Of an image, once its search has ended.
    pub regions: Vec<Region>,
    pub advice: Vec<Advice>,
}

pub(crate) fn outcome(project: &Project, schedule: &Schedule, chosen: &Chosen) -> Outcome {
    let (cost, searches) = (&project.cost, || schedule.searches().zip(&chosen.bests));
    let image = ImageOutcome::of(&project.units[0], chosen);
    let mut outcome = Outcome {
        cost: cost.name.clone(),
        plugin: cost.plugin.clone(),
        level: cost.level,
        whole_program: project.options.whole_program,
        baseline: project.baseline(),
        best: chosen.total,
        stock: image
            .iter()
            .flat_map(|image| &image.builds)
            .filter_map(|it| Some((it.name.name().into(), it.cost.clone()?)))
            .collect(),
        image,
        fit: project.options.fit,
        fits: None,
        counts: schedule.searches().map(|search| search.evaluator.counts).sum(),
        cost_error: schedule.searches().find_map(|search| search.evaluator.cost_error.clone()),
        stack: None,
        stack_obstacle: None,
        advisor: cost.advisor.as_ref().map(|(plugin, _)| {
            let parts = chosen.bests.iter().flatten().flat_map(|best| best.choices.parts());
            AdvisorOutcome { plugin: plugin.clone(), answers: parts.filter(|(_, choice)| choice.is_answer()).count() }
        }),
        validated: project.options.commands().run.is_some(),
        built: project.checker.is_some(),
        run_time: chosen.run_time,
        noise: chosen.noise,
        seconds: schedule.seconds(),
        interrupted: false,
        pruned: searches().all(|(search, best)| search.is_pruned || best.is_none()),
        won_by: BTreeMap::new(),
        files: Vec::new(),
        kept: Vec::new(),
        set_aside: None,
        is_final: false,
        is_noisy: cost.is_noisy,
        adds_up: cost.adds_up,
        is_against_lto: project.options.whole_program && cost.reads_object,
        is_against_gcc: project.units.iter().any(|unit| unit.sources.first().is_some_and(|it| it.own_object.is_some())),
        compiler: project.units.iter().find_map(|unit| unit.sources.first()?.gcc_name()),
        history: schedule.history.clone(),
    };
    for (search, best) in searches() {
        let unit = search.evaluator.unit;
        for (part, gain) in search.credit.iter().filter(|(_, gain)| best.is_some() && **gain != 0.0) {
            *outcome.won_by.entry(*part).or_default() += gain;
        }
        let (old, new) = (&unit.baseline, best.as_ref().map_or(&unit.baseline, |best| &best.measured));
        let compared = |old: &BTreeMap<String, i64>, new: &BTreeMap<String, i64>| {
            let size = |sizes: &BTreeMap<String, i64>, name| sizes.get(name).copied().unwrap_or(0);
            old.keys().chain(new.keys()).map(|name| (name.clone(), (size(old, name), size(new, name)))).collect()
        };
        let plain = Choices::default();
        let choices = best.as_ref().map_or(&plain, |best| &best.choices);
        let is_kept =
            |earning: &&Earning| choices.parts().any(|part| part == (earning.function.as_ref(), &earning.choice));
        let is_stock = project.options.stock;
        outcome.files.push(FileOutcome {
            source: unit.name(),
            object: unit.object_name.clone(),
            baseline: old.cost,
            best: new.cost,
            evaluations: search.evaluator.counts.evaluations,
            restraint: unit.compiler.outline.findings.restraint(),
            stock_commands: is_stock.then(|| stock::commands(unit, choices)).flatten(),
            shareable_commands: is_stock.then(|| stock::shareable(unit, choices)).flatten(),
            earnings: search.earnings.iter().filter(is_kept).cloned().collect(),
            sections: compared(&old.sections, &new.sections),
            functions: compared(&old.functions, &new.functions),
        });
    }
    if cost.is_noisy {
        claim_only_what_is_proved(&mut outcome);
    }
    outcome.fits = outcome.would_fit(outcome.best, outcome.image.as_ref().map(|image| &image.overflows));
    outcome
}

/// The best of many noisy values is partly luck. So the last test gives the gain, and the search only its shares.
fn claim_only_what_is_proved(outcome: &mut Outcome) {
    let (estimate, searched) = (outcome.baseline, outcome.baseline - outcome.best);
    outcome.baseline = outcome.noise.map_or(estimate, |ratio| ratio.old);
    outcome.best = outcome.baseline * outcome.noise.filter(|it| it.high < 1.0).map_or(1.0, |ratio| ratio.median);
    let (baseline, gain) = (outcome.baseline, outcome.baseline - outcome.best);
    let share = |part: f64| if searched > 0.0 { gain * part / searched } else { 0.0 };
    for file in &mut outcome.files {
        let start = if outcome.adds_up && estimate != 0.0 { baseline * (file.baseline / estimate) } else { baseline };
        (file.baseline, file.best) = (start, start - share(file.baseline - file.best));
    }
    if let [only] = &mut outcome.files[..] {
        (only.baseline, only.best) = (outcome.baseline, outcome.best);
    }
    outcome.won_by.values_mut().for_each(|won| *won = share(*won));
    outcome.won_by.retain(|_, won| *won != 0.0);
}
