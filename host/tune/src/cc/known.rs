//! Which of a command's inputs a recipe knows.

use std::path::Path;

use irgym_protocol::Result;
use irgym_toolchain::Arguments;

use super::guide::{Known, compiled_inputs};
use crate::recipe::{FileRecipe, Recipe, SourceRecord};

/// What a recipe has for some inputs.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub file: &'a FileRecipe,
    /// The other entries for the same source, if the build compiles it in several ways.
    pub variants: Vec<&'a FileRecipe>,
    pub is_edited: bool,
}

/// One for each source, or for a whole program, one for all.
pub(super) fn all<'a>(recipe: &'a Recipe, arguments: &Arguments, directory: &Path) -> Result<Vec<Known<Entry<'a>>>> {
    let (mut all, mut ranks): (Vec<Known<Entry>>, Vec<usize>) = Default::default();
    for (place, source) in compiled_inputs(arguments, directory) {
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
                whole.entry.is_edited |= is_edited;
            }
            None => {
                let is_variant = |other: &&FileRecipe| other.object != file.object && other.sources == file.sources;
                let variants = recipe.files.iter().filter(is_variant).collect();
                let entry = Entry { file, variants, is_edited };
                all.push(Known { entry, places: vec![place], sources: vec![source] });
            }
        }
        ranks.push(rank);
    }
    Ok(all)
}
