//! What a link command says.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use irgym_protocol::Result;

use crate::response::Expansion;

/// The symbols that a link has `--wrap` for. The command may be a compiler's, a linker's, or a script with either.
pub fn wrapped(words: impl IntoIterator<Item: Into<OsString>>, directory: &Path) -> Result<Vec<String>> {
    let expanded = |words: Vec<OsString>| {
        let mut expansion = Expansion::default();
        expansion.add(words, directory).map(|()| expansion.words)
    };
    let pieces = |word: &OsString| {
        word.as_bytes().split(|&byte| byte == b',').map(|piece| OsString::from_vec(piece.into())).collect::<Vec<_>>()
    };
    // The driver reads `@FILE`, and then the linker reads `-Wl,@FILE`.
    let words = expanded(words.into_iter().map(Into::into).collect())?;
    let words = expanded(words.iter().flat_map(pieces).collect())?;
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let words = words.iter().map(|word| word.trim_start_matches("--for-linker="));
    let words: Vec<_> = words.filter(|word| !matches!(*word, "-Xlinker" | "--for-linker" | "-Wl")).collect();
    let value = |(index, word): (usize, &&str)| match word.strip_prefix("--wrap").or(word.strip_prefix("-wrap"))? {
        "" => words.get(index + 1).map(|name| name.to_string()),
        joined => joined.strip_prefix('=').map(String::from),
    };
    Ok(words.iter().enumerate().filter_map(value).collect())
}
