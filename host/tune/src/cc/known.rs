//! Which of a command's inputs a recipe knows.

use std::path::Path;

use irgym_protocol::Result;
use irgym_toolchain::words::to_text;
use irgym_toolchain::{Arguments, Language};

use crate::recipe::{FileRecipe, Recipe, SourceRecord};
use crate::source::Source;

/// Inputs that the recipe makes one object of.
#[derive(Clone)]
pub(super) struct Known<'a> {
    pub file: &'a FileRecipe,
    /// The other entries for the same source, if the build compiles it in several ways.
    pub variants: Vec<&'a FileRecipe>,
    /// Their places among the arguments.
    pub places: Vec<usize>,
    /// In the recipe's order.
    pub sources: Vec<Source>,
    pub is_edited: bool,
}

impl<'a> Known<'a> {
    /// One for each source, or for a whole program, one for all.
    pub fn all(recipe: &'a Recipe, arguments: &Arguments, directory: &Path) -> Result<Vec<Self>> {
        let (mut all, mut ranks): (Vec<Self>, Vec<usize>) = Default::default();
        for (place, input) in arguments.inputs() {
            let is_compiled = Language::of(input, arguments.language_at(place)) != Language::Other;
            if !is_compiled {
                continue;
            }
            let source = Source::bare(directory, &to_text(input), arguments.flags_for(place));
            let Some(path) = source.path() else { continue };
            let given = SourceRecord::of(&source, directory)?;
            let records = recipe.files.iter().flat_map(|file| file.sources.iter().map(move |record| (file, record)));
            let alike = records.enumerate().filter_map(|(rank, (file, record))| {
                Some((record.likeness(&given, &path, directory)?, rank, file, record))
            });
            let Some((_, rank, file, record)) = alike.max_by_key(|(likeness, ..)| *likeness) else { continue };
            let is_edited = record.sha256 != given.sha256;
            match all.first_mut().filter(|_| recipe.whole_program_exports.is_some()) {
                Some(whole) => {
                    whole.places.push(place);
                    // The order of linking decides the order of functions, and the names that clashing local ones get.
                    whole.sources.insert(ranks.iter().filter(|&&other| other <= rank).count(), source);
                    whole.is_edited |= is_edited;
                }
                None => {
                    let is_variant = |other: &&FileRecipe| other.object != file.object && other.sources == file.sources;
                    let variants = recipe.files.iter().filter(is_variant).collect();
                    all.push(Self { file, variants, places: vec![place], sources: vec![source], is_edited });
                }
            }
            ranks.push(rank);
        }
        Ok(all)
    }

    /// Whether tuning has found anything to beat the baseline.
    pub fn could_win(&self) -> bool {
        let wins = |file: &&FileRecipe| !file.choices.is_empty() || file.best.as_f64() < file.baseline.as_f64();
        self.variants.iter().chain([&self.file]).any(wins)
    }

    pub fn name(&self) -> String {
        self.sources.iter().map(|source| &*source.input).collect::<Vec<_>>().join(" ")
    }
}
