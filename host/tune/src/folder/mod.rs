//! The output folder. It is checked before a search, saved to during it, and no run loses what another left there.

mod contents;
mod lock;
mod names;
mod shelf;
mod succession;

use std::path::PathBuf;

use irgym_process::{files, interrupt};
use irgym_protocol::Result;
use irgym_protocol::choices::Choices;

use self::contents::{Contents, RECIPE};
use self::lock::Lock;
use self::shelf::Shelf;
use self::succession::Succession;
use crate::evaluate::project::{Bests, Project};
use crate::evaluate::unit::Unit;
use crate::options::Options;
use crate::recipe::{FileRecipe, Recipe, SourceRecord, number, structure_text};
use crate::report::{KeptFile, Outcome, page};
use crate::source::Source;

/// What an entry's figures and hashes can grow by.
const SLACK_BYTES: usize = 256;

pub(crate) struct Folder {
    /// Where the paths of sources start.
    root: PathBuf,
    /// The recipe that was there, if it could be read.
    last: Option<Recipe>,
    succession: Succession,
    /// For each unit, the entries of earlier runs to go on from.
    pub starts: Vec<Vec<FileRecipe>>,
    contents: Contents,
    shelf: Shelf,
    /// Where the recipe that was there is now, once this run has departed from it.
    set_aside: Option<String>,
    /// Whether that recipe is still in its place.
    is_untouched: bool,
    /// A copy of it, for a search that ends worse than it began.
    last_text: Vec<u8>,
    _lock: Lock,
}

impl Folder {
    pub fn open(options: &Options) -> Result<Self> {
        let (_lock, recipe_path) = (Lock::take(&options.output)?, options.output.join(RECIPE));
        let contents = Contents::open(&options.output)?;
        let last = match recipe_path.exists().then(|| Recipe::read(&recipe_path)) {
            Some(Err(error)) if options.resume => return Err(error.note("give --fresh to start over")),
            read => read.and_then(Result::ok),
        };
        let last_text = recipe_path.exists().then(|| files::read(&recipe_path, u64::MAX)).transpose()?;
        Ok(Self {
            root: files::current_directory()?,
            succession: Succession::default(),
            starts: Vec::new(),
            shelf: Shelf::within(&options.output),
            set_aside: None,
            is_untouched: true,
            last_text: last_text.unwrap_or_default(),
            last,
            contents,
            _lock,
        })
    }

    /// The order of linking changes a whole program's code. So the same sources keep the recipe's, as in `irgym cc`.
    pub fn in_order(&self, sources: &[Source], options: &Options) -> Result<Vec<Source>> {
        let whole = self.last.as_ref().filter(|last| last.whole_program_exports.is_some());
        let file = whole.filter(|_| options.whole_program && options.resume).and_then(|last| last.files.first());
        let Some(file) = file else { return Ok(sources.into()) };
        let given = sources.iter().map(|source| SourceRecord::of(source, &self.root)).collect::<Result<Vec<_>>>()?;
        let (given, records): (Vec<_>, Vec<_>) = (sources.iter().zip(&given).collect(), file.sources.iter().collect());
        let mut placed: Vec<_> =
            names::pair(&given, &records, &self.root, |_, _| true).into_iter().zip(sources).collect();
        if placed.iter().all(|(place, _)| place.is_some()) {
            placed.sort_by_key(|(place, _)| *place);
        }
        Ok(placed.into_iter().map(|(_, source)| source.clone()).collect())
    }

    /// Names the project's objects, and finds what it goes on from. Fails if saving would lose or overwrite anything.
    pub fn admit(&mut self, project: &mut Project, sources: &[Source]) -> Result<()> {
        self.succession = Succession::new(self.last.as_ref(), project, &self.root)?;
        self.starts = match project.options.resume && self.last.is_some() {
            true => self.succession.starts(project, self.shelf.recipes()),
            false => vec![Vec::new(); project.units.len()],
        };
        let names: Vec<_> = project.units.iter().map(|unit| &*unit.object_name).collect();
        let kept: Vec<_> = self.succession.kept.iter().map(|file| &*file.object).collect();
        self.contents.claim(&names, &kept, self.last.as_ref(), sources)
    }

    /// How many bytes of the recipe are left for this run's choices.
    pub fn room(&self, project: &Project) -> Result<usize> {
        let taken = self.recipe(project, project.units.iter().map(plain_entry).collect()).text()?.len();
        Ok((Recipe::MAX_BYTES as usize).saturating_sub(taken + SLACK_BYTES * project.units.len()))
    }

    /// Writes the objects, the recipe and the report. The outcome is told what else the folder holds.
    pub fn save(&mut self, project: &Project, bests: &Bests, outcome: &mut Outcome) -> Result<()> {
        let entry = |(index, unit): (usize, &Unit)| {
            let file = &outcome.files[index];
            let choices = bests[index].as_ref().map(|best| best.choices.clone()).unwrap_or_default();
            let earlier = self.starts[index].iter().map(|file| file.evaluations).max().unwrap_or(0);
            FileRecipe {
                strings: choices.has_tried_passes().then_some(unit.compiler.outline.identity.strings),
                baseline: number(file.baseline),
                best: number(file.best),
                evaluations: file.evaluations.saturating_add(earlier),
                choices,
                ..plain_entry(unit)
            }
        };
        let entries: Vec<_> = project.units.iter().enumerate().map(entry).collect();
        interrupt::while_saving(|| {
            let products = project.products(&project.objects(bests))?;
            self.set_last_aside(project, &entries)?;
            outcome.set_aside = self.set_aside.clone();
            outcome.kept = self.succession.kept.iter().map(KeptFile::from).collect();
            let names = project.units.iter().map(|unit| &*unit.object_name);
            let objects: Vec<_> = names.zip(products).collect();
            let text = self.recipe(project, entries).text()?;
            self.is_untouched = false;
            self.contents.replace(&text, &objects, &page(outcome))
        })
    }

    /// Keeps a copy of the recipe that was there, if these entries would lose any of its work.
    fn set_last_aside(&mut self, project: &Project, entries: &[FileRecipe]) -> Result<()> {
        let Self { succession, shelf, last_text, .. } = &*self;
        if self.set_aside.is_some() || last_text.is_empty() {
            return Ok(());
        }
        if !project.options.resume {
            let matters = self.last.is_none() || succession.replaces_choices() || !shelf.is_empty();
            self.set_aside = matters.then(|| shelf.discard(last_text)).transpose()?;
        } else if (self.is_untouched && succession.departs(project, entries)) || succession.worsens(project, entries) {
            self.set_aside = Some(shelf.keep(last_text)?);
        }
        Ok(())
    }

    fn recipe(&self, project: &Project, entries: Vec<FileRecipe>) -> Recipe {
        let whole = project.units[0].compiler.setup.whole.as_ref();
        let image = project.units[0].image.as_ref().map(|image| image.recipe());
        Recipe {
            version: if image.is_some() { Recipe::IMAGE_VERSION } else { Recipe::VERSION },
            image,
            llvm: project.cost.llvm_version.clone(),
            cost: project.cost.name.clone(),
            plugin: Some(project.cost.plugin.clone()),
            level: project.cost.level,
            whole_program_exports: whole.map(|whole| whole.exports.clone()),
            wrapped: whole.map(|whole| whole.wrapped.clone()).unwrap_or_default(),
            files: entries.into_iter().chain(self.succession.kept.iter().cloned()).collect(),
        }
    }
}

/// That of a file which stays as clang compiles it.
fn plain_entry(unit: &Unit) -> FileRecipe {
    let outline = &unit.compiler.outline;
    FileRecipe {
        object: unit.object_name.clone(),
        sources: unit.records.clone(),
        target: outline.triple.clone(),
        structure: structure_text(outline.identity.structure),
        code: Some(outline.identity.code),
        strings: None,
        sets_level: unit.compiler.sets_level,
        baseline: number(unit.baseline.cost),
        best: number(unit.baseline.cost),
        evaluations: 0,
        choices: Choices::default(),
    }
}
