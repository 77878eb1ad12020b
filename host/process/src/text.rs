//! What programs, commands and plugins produce, made fit to show.

use std::borrow::Cow;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use irgym_protocol::os_text;

const SHOWN_LINES: usize = 20;
const SHOWN_BYTES: usize = 4000;
/// How alike a name must be, from 0 to 1, to be offered in place of a mistyped one.
const LIKENESS: f64 = 0.8;

/// Spells out control characters, those that reorder text, and a name's bytes that are not UTF-8. Line feeds and tabs stay.
pub fn escape(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| is_control(c) && !matches!(c, '\n' | '\t'))
}

/// As [`escape`], for text that must stay on one line.
pub fn escape_line(text: &str) -> Cow<'_, str> {
    escape_where(text, is_control)
}

/// As [`escape`], for JSON that must still mean the same. JSON allows C1 controls as they are, and some terminals obey them.
pub fn escape_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            // These can only stand between values.
            '\r' => {}
            '\n' | '\t' => safe.push(c),
            _ if is_control(c) && os_text::byte_of(c).is_none() => safe.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => safe.push(c),
        }
    }
    safe
}

/// Joins words so that a shell would split them back.
pub fn shell_join(words: impl IntoIterator<Item: AsRef<str>>) -> String {
    shell_words::join(words)
}

/// Splits as a shell would. `None` if a quote is never closed.
pub fn shell_split(text: &str) -> Option<Vec<String>> {
    shell_words::split(text).ok()
}

/// The end of a process's output, short enough for a message.
pub fn last_lines(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(&output[output.len().saturating_sub(SHOWN_BYTES)..]);
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
}

/// How a process ended, as a predicate: `exited with status 1`.
pub fn ending(status: ExitStatus) -> String {
    match status.signal() {
        Some(_) => format!("died of {}", status.to_string().replace("signal: ", "signal ")),
        None => format!("exited with status {}", status.code().unwrap_or_default()),
    }
}

/// The name that was probably meant by a mistyped one. Of equals, the first.
pub fn closest(name: &str, known: impl IntoIterator<Item = String>) -> Option<String> {
    let name: String = name.to_lowercase().chars().take(256).collect();
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(&name, &known.to_lowercase()), known));
    scored.filter(|(likeness, _)| *likeness >= LIKENESS).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, known)| known)
}

fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') || os_text::byte_of(c).is_some()
}

fn escape_where(text: &str, is_unsafe: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match os_text::byte_of(c) {
            Some(byte) => safe.extend(byte.escape_ascii().map(char::from)),
            None if is_unsafe(c) => safe.extend(c.escape_default()),
            None => safe.push(c),
        }
    }
    safe.into()
}
