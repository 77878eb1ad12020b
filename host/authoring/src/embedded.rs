//! The files that plugins are made from.

use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, File, include_dir};
use irgym_protocol::{Error, Result};

pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
pub static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../wit");
pub static RUST_SDK: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../plugins/sdk");
pub static C_SDK: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../plugins/sdk-c");
pub static PYTHON_SDK: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../plugins/sdk-python");

/// The folder inside a plugin's own that holds a copy of its SDK.
pub const SDK_FOLDER: &str = ".irgym";

/// Every file under `folder`, with its path from there.
pub fn files(folder: &'static Dir) -> Vec<(&'static Path, &'static File<'static>)> {
    let mut found = Vec::new();
    let mut waiting: Vec<_> = folder.entries().iter().rev().collect();
    while let Some(entry) = waiting.pop() {
        match entry {
            DirEntry::Dir(inner) => waiting.extend(inner.entries().iter().rev()),
            DirEntry::File(file) => found.push((file.path().strip_prefix(folder.path()).unwrap_or(file.path()), file)),
        }
    }
    found
}

pub fn extract(folder: &'static Dir, destination: &Path) -> Result<()> {
    files(folder).into_iter().try_for_each(|(path, file)| update(&destination.join(path), file.contents()))
}

/// Writes a file unless it already holds `bytes`, since a newer time would have cargo build it again.
pub fn update(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|existing| existing == bytes) {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).map_err(|cause| Error::io("create", parent, cause))?;
    }
    irgym_process::files::replace(path, bytes)
}

/// Makes the folder for a plugin's copy of the SDK, which git is told to ignore.
pub fn sdk_folder(plugin: &Path) -> Result<PathBuf> {
    let sdk = plugin.join(SDK_FOLDER);
    update(&sdk.join(".gitignore"), b"*\n")?;
    Ok(sdk)
}
