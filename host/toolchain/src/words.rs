//! A command's words are bytes, since a Latin-1 `-D` must reach the object as it was typed.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

pub use irgym_protocol::os_text::{from_text, to_text};

/// A line of text that a POSIX shell splits into these very words.
pub fn shell_line(words: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let quoted = |word: &OsStr| {
        let mut text = String::new();
        for chunk in word.as_bytes().utf8_chunks() {
            text.push_str(&irgym_process::text::shell_join([chunk.valid()]));
            for byte in chunk.invalid() {
                let _ = write!(text, "\"$(printf '\\{byte:o}')\"");
            }
        }
        if text.is_empty() { "''".into() } else { text }
    };
    words.into_iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub(crate) fn strip_prefix<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// Whether a list with blanks between its entries has the word. An entry that ends in `*` stands for all that start so.
pub(crate) fn is_listed(list: &str, word: &OsStr) -> bool {
    let matches = |entry: &str| entry.strip_suffix('*').map_or(word == entry, |it| strip_prefix(word, it).is_some());
    list.split_ascii_whitespace().any(matches)
}
