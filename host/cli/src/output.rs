//! Results go to standard output, and all else to standard error. No text reaches a terminal unescaped.

use std::fmt::Display;
use std::io::{self, Write};

use irgym_process::{tables, text};

/// Writes a line to standard error.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn json(value: &serde_json::Value) -> io::Result<()> {
    writeln!(io::stdout(), "{}", json_text(value))
}

pub fn json_text(value: &serde_json::Value) -> String {
    text::escape_json(&value.to_string())
}

/// Prints rows in aligned columns.
pub fn table(rows: &[Vec<String>]) -> io::Result<()> {
    io::stdout().write_all(tables::table(&[], rows).as_bytes())
}
