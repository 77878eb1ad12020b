//! Which of a recipe's records is of a given source. A project may have been moved, copied or edited.

use std::path::{Path, PathBuf};

use irgym_toolchain::database::normalised;
use irgym_toolchain::words::from_text;

use super::SourceRecord;

/// The greater is the surer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Likeness {
    pub is_same_text: bool,
    pub is_same_place: bool,
    depth: usize,
}

impl SourceRecord {
    /// [`SourceRecord::path`], with the bytes that are not UTF-8 put back.
    pub(crate) fn file(&self) -> PathBuf {
        from_text(&self.path).into()
    }

    /// How surely this is of the file at `path`, if it can be at all. `given` is its record as seen from `directory`.
    pub(crate) fn likeness(&self, given: &Self, path: &Path, directory: &Path) -> Option<Likeness> {
        let recorded = &self.file();
        let is_same_text = self.sha256 == given.sha256 && recorded.file_name() == path.file_name();
        let is_same_place = (path.ends_with(recorded) || recorded.ends_with(given.file())) && {
            let here = normalised(&directory.join(recorded));
            here == path || !here.is_file()
        };
        let depth = recorded.components().count();
        (is_same_text || is_same_place).then_some(Likeness { is_same_text, is_same_place, depth })
    }
}
