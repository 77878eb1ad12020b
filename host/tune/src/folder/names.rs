//! What a run's sources and objects are called. They keep their names from run to run, in whatever order they come.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use irgym::MAX_INPUT_BYTES;
use irgym_process::files;
use irgym_protocol::Digest;
use irgym_toolchain::database::normalised;
use irgym_toolchain::words::to_text;

use crate::evaluate::unit::Unit;
use crate::recipe::{FileRecipe, SourceRecord};
use crate::source::Source;

const IMAGE: &str = "image.elf";

/// For each source, the index of its record if it has one. No record serves two.
///
/// `could_be` is asked of a source and a record if only a file's name speaks for them.
pub(super) fn pair(
    sources: &[(&Source, &SourceRecord)],
    records: &[&SourceRecord],
    root: &Path,
    could_be: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let file_name = |record: &SourceRecord| record.file().file_name().map(ToOwned::to_owned);
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (index, record) in records.iter().enumerate() {
        by_name.entry(file_name(record)).or_default().push(index);
    }
    let mut likely = Vec::new();
    for (at, &(source, given)) in sources.iter().enumerate() {
        let path = source.path();
        for &index in by_name.get(&file_name(given)).into_iter().flatten() {
            let record = records[index];
            let Some(path) = &path else {
                likely.extend((record == given).then_some((None, at, index)));
                continue;
            };
            let Some(likeness) = record.likeness(given, path, root) else { continue };
            let is_its_own = match (likeness.is_same_text, likeness.is_same_place) {
                // It is no move if the original is still there.
                (_, false) => {
                    let original = files::read(&root.join(record.file()), MAX_INPUT_BYTES);
                    !original.is_ok_and(|text| Some(Digest::of(&text)) == record.sha256)
                }
                (false, true) => {
                    record.path.contains('/') || normalised(&root.join(record.file())) == *path || could_be(at, index)
                }
                (true, true) => true,
            };
            likely.extend(is_its_own.then_some((Some(likeness), at, index)));
        }
    }
    likely.sort_by_key(|&(likeness, ..)| Reverse(likeness));
    let (mut pairs, mut taken) = (vec![None; sources.len()], HashSet::new());
    for (_, at, index) in likely {
        if pairs[at].is_none() && taken.insert(index) {
            pairs[at] = Some(index);
        }
    }
    pairs
}

/// Lengthens the paths of namesakes until they differ. `earlier` has each source's record in the last recipe.
pub(super) fn name_sources(units: &mut [Unit], earlier: &[Option<&SourceRecord>], kept: &[FileRecipe], root: &Path) {
    let paths: Vec<_> = units.iter().flat_map(|unit| &unit.sources).map(Source::path).collect();
    let mut taken: HashSet<_> = kept.iter().flat_map(|file| &file.sources).map(|it| it.path.clone()).collect();
    let records = units.iter_mut().flat_map(|unit| &mut unit.records);
    let mut named = HashMap::<_, String>::new();
    for ((record, path), earlier) in records.zip(&paths).zip(earlier) {
        let Some(path) = path else { continue };
        // A source that is built in two ways is no namesake of itself.
        if let Some(name) = named.get(path) {
            record.path = name.clone();
            continue;
        }
        let parts: Vec<_> = path.iter().skip(1).collect();
        let depth = |record: &SourceRecord| record.file().iter().count();
        let least = earlier.filter(|it| path.ends_with(it.file())).map_or(0, depth).max(depth(record));
        let is_clear = |end: &PathBuf| {
            let here = root.join(end);
            let is_shared = || here.is_file() || paths.iter().flatten().any(|it| it != path && it.ends_with(end));
            !taken.contains(&to_text(end.as_os_str())) && (here == *path || !is_shared())
        };
        let mut ends = (least..=parts.len()).map(|depth| parts[parts.len() - depth..].iter().collect());
        if let Some(end) = ends.find(is_clear) {
            record.path = to_text(end.as_os_str());
        }
        taken.insert(record.path.clone());
        named.insert(path, record.path.clone());
    }
}

/// `earlier` has what each unit replaces in the last recipe.
pub(super) fn name_objects(units: &mut [Unit], earlier: &[Option<FileRecipe>], kept: &[FileRecipe]) {
    let mut taken: HashSet<_> = kept.iter().map(|file| file.object.clone()).collect();
    let inherit = |file: &Option<FileRecipe>| {
        file.as_ref().map(|file| file.object.clone()).filter(|name| is_object(name) && taken.insert(name.clone()))
    };
    let inherited: Vec<_> = earlier.iter().map(inherit).collect();
    for (unit, inherited) in units.iter_mut().zip(inherited) {
        // JSON has to spell the name as the disk does.
        let stem = unit.records[0].file().file_stem().unwrap_or_default().to_string_lossy().replace('\u{fffd}', "_");
        let stem = if unit.compiler.setup.whole.is_some() { "program" } else { &stem };
        let mut names = [format!("{stem}.o")].into_iter().chain((2..).map(|number| format!("{stem}-{number}.o")));
        let inherited = if unit.image.is_some() { Some(IMAGE.into()) } else { inherited.filter(|name| name != IMAGE) };
        let name = inherited.or_else(|| names.find(|name| taken.insert(name.clone())));
        unit.object_name = name.expect("there is no end of names");
    }
}

/// A recipe may be a stranger's, and must not lead to a file outside its folder.
pub(super) fn is_object(name: &str) -> bool {
    (name == IMAGE || name.ends_with(".o")) && !name.contains(['/', '\0'])
}
