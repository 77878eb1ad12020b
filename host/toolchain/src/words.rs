//! A command's words are bytes, since a Latin-1 `-D` must reach the object as it was typed.
//!
//! Saved states, pickles and the public API hold flags as text. There, each byte that is not UTF-8 is a character of
//! Unicode's last private plane, which [`from_text`] turns back.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const FIRST: u32 = 0x10_FE00;
const STAND_INS: RangeInclusive<char> = '\u{10FE80}'..='\u{10FEFF}';

pub fn to_text(word: &OsStr) -> String {
    let stand_in = |byte: &u8| char::from_u32(FIRST + u32::from(*byte)).expect("it is in the private plane");
    let mut text = String::with_capacity(word.len());
    for chunk in word.as_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            match STAND_INS.contains(&c) {
                true => text.extend(c.to_string().as_bytes().iter().map(stand_in)),
                false => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().map(stand_in));
    }
    text
}

pub fn from_text(text: &str) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match STAND_INS.contains(&c) {
            true => bytes.push((u32::from(c) - FIRST) as u8),
            false => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes)
}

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
