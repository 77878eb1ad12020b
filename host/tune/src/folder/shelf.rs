//! `earlier/`: each recipe that a run could not carry on in full, so that a later run can.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use irgym_process::files;
use irgym_protocol::{Error, Result};

use crate::recipe::Recipe;

const FOLDER: &str = "earlier";
const ENDING: &str = ".json";
/// Of one that `--fresh` has replaced. Neither it nor any before it is resumed.
const DISCARDED: &str = "-discarded.json";

pub(super) struct Shelf(PathBuf);

impl Shelf {
    pub fn within(output: &Path) -> Self {
        Self(output.join(FOLDER))
    }

    /// Those that may be resumed, newest first.
    pub fn recipes(&self) -> impl Iterator<Item = Recipe> {
        let names = self.names().into_iter().rev().take_while(|(_, name)| !name.ends_with(DISCARDED));
        names.filter_map(|(_, name)| Recipe::read(&self.0.join(name)).ok())
    }

    pub fn is_empty(&self) -> bool {
        self.names().is_empty()
    }

    /// Returns the copy's path from the output folder.
    pub fn keep(&self, recipe: &[u8]) -> Result<String> {
        self.copy(recipe, ENDING)
    }

    /// As [`Shelf::keep`], for a recipe that the user wants no more.
    pub fn discard(&self, recipe: &[u8]) -> Result<String> {
        self.copy(recipe, DISCARDED)
    }

    fn copy(&self, recipe: &[u8], ending: &str) -> Result<String> {
        let name = format!("{}{ending}", self.names().last().map_or(1, |(number, _)| u64::from(*number) + 1));
        let path = self.0.join(&name);
        fs::create_dir_all(&self.0).map_err(|cause| Error::io("create", &self.0, cause))?;
        files::write_with(&path, |file| {
            file.write_all(recipe).and_then(|()| file.sync_data()).map_err(|cause| Error::io("write", &path, cause))
        })?;
        Ok(format!("{FOLDER}/{name}"))
    }

    /// Oldest first.
    fn names(&self) -> Vec<(u32, String)> {
        let numbered =
            |name: String| Some((name.strip_suffix(DISCARDED).or(name.strip_suffix(ENDING))?.parse().ok()?, name));
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| numbered(entry.file_name().into_string().ok()?)).collect();
        names.sort();
        names
    }
}
