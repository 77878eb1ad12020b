//! What a run leaves: its outcome, the objects, the recipe and the page.

use std::collections::BTreeMap;
use std::path::Path;

use irgym_process::files;
use irgym_protocol::Result;
use irgym_protocol::choices::Choices;

use super::outcome::{FileOutcome, Outcome};
use super::{page, stock};
use crate::evaluate::cost::Cost;
use crate::evaluate::project::{Bests, Project};
use crate::recipe::{FileRecipe, Recipe, number, structure_text};
use crate::search::credit::Earning;
use crate::search::file::Search;

/// That of a search that has found nothing.
pub(crate) fn outcome(project: &Project) -> Outcome {
    let baseline = project.baseline();
    Outcome {
        cost: project.cost.name.clone(),
        plugin: project.cost.plugin.clone(),
        level: project.cost.level,
        whole_program: project.options.whole_program,
        baseline,
        best: baseline,
        counts: Default::default(),
        validated: project.options.commands().run.is_some(),
        built: project.checker.is_some(),
        run_time: None,
        noise: None,
        seconds: 0.0,
        interrupted: false,
        pruned: false,
        won_by: BTreeMap::new(),
        files: Vec::new(),
        history: Vec::new(),
    }
}

pub(crate) fn describe(outcome: &mut Outcome, searches: &[&Search], bests: &Bests) {
    outcome.counts = searches.iter().map(|search| search.evaluator.counts).sum();
    outcome.pruned = searches.iter().zip(bests).all(|(search, best)| search.is_pruned || best.is_none());
    for (search, best) in searches.iter().zip(bests) {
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
        outcome.files.push(FileOutcome {
            source: unit.name(),
            object: unit.object_name.clone(),
            baseline: old.cost,
            best: new.cost,
            evaluations: search.evaluator.counts.evaluations,
            restraint: unit.compiler.outline.findings.restraint(),
            stock_commands: stock::commands(unit, choices),
            earnings: search.earnings.iter().filter(is_kept).cloned().collect(),
            sections: compared(&old.sections, &new.sections),
            functions: compared(&old.functions, &new.functions),
        });
    }
}

pub(crate) fn write(
    project: &Project,
    outcome: &Outcome,
    bests: &Bests,
    earlier: &[Option<&FileRecipe>],
) -> Result<()> {
    let folder: &Path = &project.options.output;
    let mut files = Vec::new();
    for (index, (unit, object)) in project.units.iter().zip(project.objects(bests)).enumerate() {
        files::write(&folder.join(&unit.object_name), &object)?;
        let (file, identity) = (&outcome.files[index], &unit.compiler.outline.identity);
        let choices: Choices = bests[index].as_ref().map(|best| best.choices.clone()).unwrap_or_default();
        files.push(FileRecipe {
            object: unit.object_name.clone(),
            sources: unit.records.clone(),
            target: unit.compiler.outline.triple.clone(),
            structure: structure_text(identity.structure),
            code: Some(identity.code),
            strings: choices.has_tried_passes().then_some(identity.strings),
            baseline: number(file.baseline),
            best: number(file.best),
            evaluations: file.evaluations.saturating_add(earlier[index].map_or(0, |file| file.evaluations)),
            choices,
        });
    }
    let Cost { llvm_version, name, level, .. } = &project.cost;
    let whole = project.units[0].compiler.setup.whole.as_ref();
    let recipe = Recipe {
        version: Recipe::VERSION,
        llvm: llvm_version.clone(),
        cost: name.clone(),
        plugin: Some(project.cost.plugin.clone()),
        level: *level,
        whole_program_exports: whole.map(|whole| whole.exports.clone()),
        wrapped: whole.map(|whole| whole.wrapped.clone()).unwrap_or_default(),
        files,
    };
    recipe.write(&folder.join("recipe.json"))?;
    files::write(&folder.join("report.html"), page::page(outcome).as_bytes())
}
