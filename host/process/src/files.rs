//! The user's files, and the folder where irgym keeps its own.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};
use irgym_protocol::{Error, Result};

pub use crate::output::{check_writable, is_plugin, link_target, replaced_by, would_replace, write, write_with};
pub use crate::staging::replace;

/// The directory that this process has left, by [`leave_for`].
static STARTED_IN: OnceLock<PathBuf> = OnceLock::new();

/// `$IRGYM_HOME`, or else `$XDG_DATA_HOME/irgym`, or else `~/.local/share/irgym`. It may not exist yet.
pub fn home() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = variable("IRGYM_HOME")
        .or_else(|| Some(variable("XDG_DATA_HOME")?.join("irgym")))
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_else(|| "/nonexistent".into()).join(".local/share/irgym"));
    absolute(&home)
}

/// Changes directory. For [`absolute`], and so for the paths in the environment, the old one still counts.
pub fn leave_for(directory: &Path) {
    STARTED_IN.get_or_init(|| std::env::current_dir().unwrap_or_default());
    let _ = std::env::set_current_dir(directory);
}

/// Where a path that the user gave leads.
pub fn absolute(path: &Path) -> PathBuf {
    let path = STARTED_IN.get().map_or_else(|| path.into(), |start| start.join(path));
    std::path::absolute(&path).unwrap_or(path)
}

pub fn current_directory() -> Result<PathBuf> {
    std::env::current_dir().map_err(|cause| Error::io("use", Path::new("the current directory"), cause))
}

/// Reads a file of at most `limit` bytes. A larger one is refused without being read.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let size = check_size(path, limit)?;
    let mut bytes = Vec::with_capacity(size as usize);
    File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(|e| unreadable(path, e))?;
    Ok(bytes)
}

/// Reads a text file that a user gives. It is UTF-8, or what its byte-order mark says: PowerShell writes UTF-16.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    String::from_utf8(read_unmarked(path, limit)?)
        .map_err(|_| unreadable(path, "it is not UTF-8 text: save it as UTF-8"))
}

/// As [`read_text`], for a file whose bytes need not be UTF-8 if it has no mark.
pub fn read_unmarked(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = read(path, limit)?;
    match Encoding::for_bom(&bytes) {
        None => Ok(bytes),
        Some((encoding, mark)) if encoding == UTF_8 => Ok(bytes.split_off(mark)),
        Some((encoding, mark)) => match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
            Some(text) => Ok(text.into_owned().into_bytes()),
            None => Err(unreadable(path, format_args!("it starts as {} text, and is not", encoding.name()))),
        },
    }
}

/// The size of a regular file of at most `limit` bytes.
pub fn check_size(path: &Path, limit: u64) -> Result<u64> {
    let metadata = fs::metadata(path).map_err(|cause| unreadable(path, cause))?;
    if !metadata.is_file() {
        return Err(unreadable(path, if metadata.is_dir() { "it is a folder" } else { "it is not a regular file" }));
    }
    if metadata.len() > limit {
        let (size, limit) = (metadata.len().div_ceil(1 << 20), limit >> 20);
        return Err(unreadable(path, format_args!("it has {size} MiB, and the limit is {limit} MiB")));
    }
    Ok(metadata.len())
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(format_args!("cannot read {}: {cause}", path.display()))
}
