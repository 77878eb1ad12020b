//! Rows of users' text, laid out for a terminal or a spreadsheet.

use serde_json::Value as Json;

use crate::text::{escape, escape_json, escape_line};

/// A wider cell sticks out of its column, rather than widening every row.
const WIDEST_COLUMN: usize = 48;

/// Rows in aligned columns, under a header unless that is empty. A column of numbers and blanks is aligned to the right.
pub fn table(header: &[String], rows: &[Vec<String>]) -> String {
    let all = [header].into_iter().filter(|header| !header.is_empty()).chain(rows.iter().map(Vec::as_slice));
    let all: Vec<Vec<_>> = all.map(|row| row.iter().map(|cell| escape_line(cell)).collect()).collect();
    let columns: Vec<(usize, bool)> = (0..all.iter().map(Vec::len).max().unwrap_or(0))
        .map(|index| {
            let widths = all.iter().filter_map(|row| row.get(index)).map(|cell| cell.chars().count());
            let mut cells = rows.iter().filter_map(|row| row.get(index)).filter(|cell| !cell.is_empty());
            let width = widths.filter(|&width| width <= WIDEST_COLUMN).max();
            (width.unwrap_or(0), cells.all(|cell| cell.parse::<f64>().is_ok()))
        })
        .collect();
    let line = |row: &Vec<_>| {
        let cells = row.iter().zip(&columns).map(|(cell, &(width, is_numeric))| {
            if is_numeric { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
        });
        format!("{}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    all.iter().map(line).collect()
}

/// Text is always quoted, so that a spreadsheet that splits at `;` finds no new cell inside it.
pub fn csv_record(cells: impl IntoIterator<Item = Json>) -> String {
    let cell = |cell| match cell {
        Json::Null => String::new(),
        Json::Number(number) => number.to_string(),
        Json::String(text) => quoted(&text),
        nested => quoted(&escape_json(&nested.to_string())),
    };
    cells.into_iter().map(cell).collect::<Vec<_>>().join(",") + "\n"
}

fn quoted(cell: &str) -> String {
    // A spreadsheet takes these for the start of a formula, even in quotes.
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", escape(cell).replace('"', "\"\""))
}
