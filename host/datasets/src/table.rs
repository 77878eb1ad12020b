//! The list of archives: the public ones, and those of the user's `datasets.toml`.

use std::collections::BTreeMap;

use irgym_process::files;
use irgym_protocol::{Digest, Error, Result};
use serde::Deserialize;

use crate::address::conceal;

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Archive {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub licence: Option<String>,
    pub url: String,
    pub sha256: Digest,
    /// The folder inside the archive that holds the programs.
    #[serde(default)]
    pub folder: String,
    pub extension: String,
    /// If present, each subfolder is one program. These are the ones whose file is not named after the folder.
    pub main_files: Option<BTreeMap<String, String>>,
    /// Accepts old C that clang has since made an error, and silences warnings.
    #[serde(default)]
    pub lenient: bool,
    #[serde(default)]
    pub flags: Vec<String>,
    /// Text to put before each program, and then texts to replace in it, in order.
    #[serde(default)]
    pub prelude: String,
    #[serde(default)]
    pub replace: Vec<(String, String)>,
    pub run: Option<String>,
    /// Whether it is one of irgym's own list, whose addresses hold no secret.
    #[serde(skip)]
    pub is_public: bool,
}

/// A user's entry replaces the public one of the same name.
pub(crate) fn archives() -> Result<Vec<Archive>> {
    let mut archives = parse(include_str!("../archives.toml"))?;
    archives.iter_mut().for_each(|archive| archive.is_public = true);
    let path = files::home().join("datasets.toml");
    if path.exists() {
        let own = parse(&files::read_text(&path, MAX_BYTES)?);
        for archive in own.map_err(|error| error.context(format_args!("cannot use {}", path.display())))? {
            archives.retain(|known| known.name != archive.name);
            archives.push(archive);
        }
    }
    Ok(archives)
}

fn parse(text: &str) -> Result<Vec<Archive>> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        #[serde(rename = "version")]
        _version: u32,
        #[serde(default)]
        dataset: Vec<Archive>,
    }

    // toml would quote the line, which may have a password.
    let invalid = |cause: toml::de::Error| {
        let line = text.bytes().take(cause.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
        Error::input(format_args!("line {}: {}", line + 1, conceal(cause.message())))
    };
    let Header { version } = toml::from_str(text).map_err(invalid)?;
    if version > VERSION {
        return Err(Error::input(format_args!("it has version {version}, and this irgym reads up to {VERSION}")));
    }
    let table: Table = toml::from_str(text).map_err(invalid)?;
    // A name becomes a folder's name, and the first part of a URI.
    let is_plain = |name: &str| {
        name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    match table.dataset.iter().find(|archive| !is_plain(&archive.name)) {
        Some(archive) => Err(Error::input(format_args!("`{}` cannot be a dataset's name", conceal(&archive.name)))
            .note("start with a letter or digit, and go on with those, `-`, `_` and `.`")),
        None => Ok(table.dataset),
    }
}
