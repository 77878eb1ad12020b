//! Results go to standard output, and all else to standard error. No text reaches a terminal unescaped.

use std::fmt::Display;
use std::io::{self, Write};

use irgym_process::text;

/// A wider cell sticks out of its column, rather than widening every row.
const WIDEST_COLUMN: usize = 48;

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

/// Prints rows in aligned columns. A column of nothing but numbers and blanks is aligned to the right.
pub fn table(rows: &[Vec<String>]) -> io::Result<()> {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| text::escape_line(cell)).collect()).collect();
    let columns: Vec<(usize, bool)> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(|index| {
            let mut cells = rows.iter().filter_map(|row| row.get(index)).filter(|cell| !cell.is_empty());
            let width = cells.clone().map(|cell| cell.chars().count()).filter(|&width| width <= WIDEST_COLUMN).max();
            (width.unwrap_or(0), cells.all(|cell| cell.parse::<f64>().is_ok()))
        })
        .collect();
    let mut out = io::BufWriter::new(io::stdout().lock());
    for row in &rows {
        let cells = row.iter().zip(&columns).map(|(cell, &(width, is_numeric))| {
            if is_numeric { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    out.flush()
}
