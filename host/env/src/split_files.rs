//! Pieces as files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use irgym_process::{files, interrupt};
use irgym_protocol::split::Piece;
use irgym_protocol::{Error, Input, Result};

use crate::output::check_loadable;
use crate::split::merge_inputs;
use crate::{Engine, MAX_INPUT_BYTES};

/// How much of a label goes into a file's name.
const LABEL_LENGTH: usize = 80;

/// Names such as `0000-globals.bc` and `0001-main.bc`, which sort as the pieces do.
pub fn file_names(pieces: &[Piece]) -> Vec<String> {
    let width = pieces.len().to_string().len().max(4);
    let name = |(index, piece): (usize, &Piece)| {
        let label = piece.label.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
        format!("{index:0width$}-{label:.LABEL_LENGTH$}.bc")
    };
    pieces.iter().enumerate().map(name).collect()
}

/// Fails unless `folder` is empty or doesn't exist, as [`write`] requires.
pub fn check_folder(folder: &Path) -> Result<()> {
    match fs::read_dir(folder).and_then(|mut entries| entries.next().transpose()) {
        Ok(None) => Ok(()),
        Ok(Some(entry)) => {
            let (folder, name) = (folder.display(), entry.file_name());
            Err(Error::input(format_args!("the folder {folder} is not empty: it has {}", name.display()))
                .note("pieces are never mixed with other files, so name a new or an empty folder"))
        }
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) => Err(Error::io("write pieces in", folder, cause)),
    }
}

/// Writes all the pieces or none into a new or empty folder, and returns their paths.
pub fn write(pieces: &[Piece], folder: &Path) -> Result<Vec<PathBuf>> {
    check_folder(folder)?;
    let folder = &files::link_target(folder);
    let new_folders: Vec<_> = folder.ancestors().take_while(|path| !path.exists()).collect();
    let mut written = Vec::new();
    let mut write_all = || {
        fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, cause))?;
        for (name, piece) in file_names(pieces).iter().zip(pieces) {
            interrupt::check()?;
            let path = folder.join(name);
            check_loadable(&path, &piece.bitcode)?;
            // Of two splits that race for one folder, the second stops here at its first piece.
            let file = File::create_new(&path).inspect(|_| written.push(path.clone()));
            file.and_then(|mut file| file.write_all(&piece.bitcode))
                .map_err(|cause| Error::io("write", &path, cause))?;
        }
        Ok(())
    };
    if let Err(error) = write_all() {
        written.iter().for_each(|path| drop(fs::remove_file(path)));
        new_folders.iter().for_each(|path| drop(fs::remove_dir(path)));
        return Err(error);
    }
    Ok(written)
}

/// Merges pieces, as bitcode or text, into bitcode. A folder stands for its `.bc` and `.ll` files.
pub fn merge_files(engine: &Engine, paths: &[impl AsRef<Path>]) -> Result<Vec<u8>> {
    let mut pieces = Vec::new();
    for path in piece_files(paths)? {
        interrupt::check()?;
        let bytes = files::read(&path, MAX_INPUT_BYTES)?;
        pieces.push(Arc::new(Input { name: path.display().to_string(), bytes }));
    }
    merge_inputs(engine, pieces)
}

/// The files that [`merge_files`] reads.
pub fn piece_files(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let each = |path: &Path| if path.is_dir() { modules_in(path) } else { Ok(vec![path.into()]) };
    Ok(paths.iter().map(AsRef::as_ref).map(each).collect::<Result<Vec<_>>>()?.concat())
}

fn modules_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|cause| Error::io("read", folder, cause))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "bc" || extension == "ll"));
    paths.sort();
    if paths.is_empty() {
        return Err(Error::input(format_args!("the folder {} has no .bc or .ll file", folder.display())));
    }
    Ok(paths)
}
