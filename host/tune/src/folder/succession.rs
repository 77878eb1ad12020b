//! What a run takes over from the recipe in its folder: which entries it replaces, and which it leaves as they are.

use std::collections::HashSet;
use std::path::Path;

use irgym_protocol::choices::Choice;
use irgym_protocol::{Error, Result};

use super::names::{name_objects, name_sources, pair};
use crate::evaluate::project::Project;
use crate::evaluate::unit::Unit;
use crate::recipe::{FileRecipe, Recipe, number};

#[derive(Default)]
pub(super) struct Succession {
    /// For each unit, the entry that it replaces.
    replaced: Vec<Option<FileRecipe>>,
    /// The entries of files that this run does not tune.
    pub kept: Vec<FileRecipe>,
    /// Whether the recipe has this run's cost, level and kind of program.
    is_alike: bool,
    /// Whether it has choices that are neither kept nor tried.
    drops_choices: bool,
}

impl Succession {
    /// Also names the project's sources and objects.
    pub fn new(recipe: Option<&Recipe>, project: &mut Project, root: &Path) -> Result<Self> {
        let files = recipe.map_or(&[][..], |recipe| &recipe.files);
        let (owners, records): (Vec<_>, Vec<_>) =
            files.iter().enumerate().flat_map(|(index, file)| file.sources.iter().map(move |it| (index, it))).unzip();
        let sources = project.units.iter().flat_map(|unit| unit.sources.iter().zip(&unit.records));
        let is_whole = project.options.whole_program;
        let could_be = |at: usize, index: usize| {
            has_its_functions(&files[owners[index]], &project.units[if is_whole { 0 } else { at }])
        };
        let pairs = pair(&sources.collect::<Vec<_>>(), &records, root, could_be);

        let is_alike = recipe.is_some_and(|recipe| is_alike(recipe, project));
        let was_whole = recipe.is_some_and(|recipe| recipe.whole_program_exports.is_some());
        let replaced = match (is_whole, was_whole) {
            (false, false) => pairs.iter().map(|index| index.map(|index| files[owners[index]].clone())).collect(),
            (true, true) => vec![files.first().cloned()],
            _ => vec![None; project.units.len()],
        };
        let paired: HashSet<_> = pairs.iter().flatten().collect();
        let mut others = (0..records.len()).filter(|index| !paired.contains(index));
        let mut kept = Vec::new();
        if is_alike && !is_whole {
            kept.extend(others.map(|index| &files[owners[index]]).filter(|it| it.sources.len() == 1).cloned());
        } else if let Some(recipe) = recipe.filter(|_| !is_alike && project.options.resume)
            && let Some(index) = others.find(|&index| !files[owners[index]].choices.is_empty())
        {
            let (folder, path) = (project.options.output.display(), &records[index].path);
            let kind = match &recipe.image {
                Some(image) => &format!("as part of {}", image.name),
                None if was_whole => "as a whole program",
                None => "file by file",
            };
            let cost = &recipe.cost;
            return Err(Error::input(format_args!("cannot write to {folder}: the choices for {path} would be lost"))
                .note(format_args!("they were tuned {kind} for {cost}, and a recipe has one cost and one kind"))
                .note("give another folder, or that file too, or --fresh to start over"));
        }
        // A recipe names one LLVM, and `try:` passes hold only under the one that ran them.
        if recipe.is_some_and(|recipe| recipe.llvm != project.cost.llvm_version) {
            kept.iter_mut().for_each(|file| file.strings = None);
        }

        let earlier: Vec<_> = pairs.iter().map(|index| index.map(|index| records[index])).collect();
        name_sources(&mut project.units, &earlier, &kept, root);
        name_objects(&mut project.units, &replaced, &kept);
        let drops_choices = !is_alike && files.iter().any(|file| !file.choices.is_empty());
        Ok(Self { replaced, kept, is_alike, drops_choices })
    }

    /// For each unit, the entries to go on from: the one that it replaces, and a better one of an `older` recipe.
    ///
    /// An edited file resumes too, since its old choices are only kept if they still win.
    pub fn starts(&self, project: &Project, older: impl Iterator<Item = Recipe>) -> Vec<Vec<FileRecipe>> {
        let older: Vec<_> = older.filter(|it| is_alike(it, project)).flat_map(|recipe| recipe.files).collect();
        let best = |file: &FileRecipe| file.best.as_f64().unwrap_or_default();
        let starts = |(unit, replaced): (&Unit, &Option<FileRecipe>)| {
            let last = replaced.as_ref().filter(|file| self.is_alike && can_resume(file, unit, project));
            let to_beat = last.filter(|file| is_measured_alike(file, unit, project)).map_or(f64::INFINITY, best);
            let fits = |file: &&FileRecipe| is_measured_alike(file, unit, project) && can_resume(file, unit, project);
            let better = older.iter().filter(fits).filter(|file| !file.choices.is_empty() && best(file) < to_beat);
            last.into_iter().chain(better.min_by(|a, b| best(a).total_cmp(&best(b)))).cloned().collect()
        };
        project.units.iter().zip(&self.replaced).map(starts).collect()
    }

    pub fn replaces_choices(&self) -> bool {
        self.drops_choices || self.replaced.iter().flatten().any(|file| !file.choices.is_empty())
    }

    /// Whether the entries that a search starts with leave behind choices that were found for other code or flags.
    pub fn departs(&self, project: &Project, new: &[FileRecipe]) -> bool {
        self.drops_choices
            || self.with_choices(project, new).any(|(old, new, unit)| {
                let is_edited = old.sources.iter().map(|it| it.sha256).ne(new.sources.iter().map(|it| it.sha256));
                let is_carried = is_edited && old.choices == new.choices && old.sources.len() == new.sources.len();
                !is_carried && !is_measured_alike(old, unit, project)
            })
    }

    /// Whether one of the entries is worse than the one that it replaces.
    pub fn worsens(&self, project: &Project, new: &[FileRecipe]) -> bool {
        self.with_choices(project, new).any(|(old, new, unit)| {
            let is_comparable = !project.cost.is_noisy && is_measured_alike(old, unit, project);
            new.choices.is_empty() || (is_comparable && new.best.as_f64() > old.best.as_f64())
        })
    }

    fn with_choices<'a>(
        &'a self,
        project: &'a Project,
        new: &'a [FileRecipe],
    ) -> impl Iterator<Item = (&'a FileRecipe, &'a FileRecipe, &'a Unit)> {
        let all = self.replaced.iter().zip(new).zip(&project.units);
        all.filter_map(|((old, new), unit)| Some((old.as_ref().filter(|old| !old.choices.is_empty())?, new, unit)))
    }
}

fn is_alike(recipe: &Recipe, project: &Project) -> bool {
    (&recipe.cost, recipe.level, recipe.whole_program_exports.is_some())
        == (&project.cost.name, project.cost.level, project.options.whole_program)
        && recipe.image.as_ref().map(|image| &image.name) == project.units[0].image.as_ref().map(|image| &image.name)
}

/// A recipe holds no flags, which may be secret. What they change shows in the code or in the baseline.
fn is_measured_alike(file: &FileRecipe, unit: &Unit, project: &Project) -> bool {
    let outline = &unit.compiler.outline;
    file.target == outline.triple
        && file.seems_to_be_for(&outline.identity)
        && (project.cost.is_noisy || file.baseline == number(unit.baseline.cost))
}

fn can_resume(file: &FileRecipe, unit: &Unit, project: &Project) -> bool {
    let choices = unit.compiler.admitted(&file.choices);
    let is_stock = choices.functions.is_empty() && choices.module.iter().all(Choice::is_stock);
    let is_checked = !choices.has_tried_passes() || project.options.commands().run.is_some();
    file.target == unit.compiler.outline.triple && (is_stock || !project.options.stock) && is_checked
}

/// Tells an edited file from a namesake, as far as its choices can.
fn has_its_functions(file: &FileRecipe, unit: &Unit) -> bool {
    let own = &file.choices.functions;
    own.is_empty() || unit.compiler.outline.functions.iter().any(|function| own.contains_key(&function.name))
}
