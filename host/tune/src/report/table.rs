//! A table of gains, largest first, with a bar for each.

use irgym_process::text::escape_line;
use maud::{Markup, html};

use super::outcome::Outcome;

/// Further rows are folded away.
const OPEN_ROWS: usize = 15;

pub struct Row {
    names: Vec<String>,
    /// Before and after, if the gain is their difference.
    costs: Option<(f64, f64)>,
    gain: f64,
}

impl Row {
    pub fn compared(names: Vec<String>, before: f64, after: f64) -> Self {
        Self { names, costs: Some((before, after)), gain: before - after }
    }

    pub fn won(names: Vec<String>, gain: f64) -> Self {
        Self { names, costs: None, gain }
    }
}

/// `columns` head the rows' names. With no rows there is no table, and no title.
pub fn table(title: &str, note: Option<&str>, columns: &[&str], mut rows: Vec<Row>) -> Markup {
    rows.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    let largest = rows.iter().map(|row| row.gain.abs()).fold(f64::MIN_POSITIVE, f64::max);
    let (open, folded) = rows.split_at(rows.len().min(OPEN_ROWS));
    html! {
        @if !open.is_empty() {
            h2 { (title) }
            @if let Some(note) = note { p { (note) } }
            (part(columns, open, largest))
        }
        @if !folded.is_empty() {
            details { summary { (folded.len()) " more" } (part(columns, folded, largest)) }
        }
    }
}

fn part(columns: &[&str], rows: &[Row], largest: f64) -> Markup {
    html! {
        table {
            tr {
                @for column in columns { th { (column) } }
                @if rows.iter().any(|row| row.costs.is_some()) {
                    th.figure { "Before" } th.figure { "After" } th.figure { "Change" }
                }
                th.figure { "Won" }
                th.bar {}
            }
            @for row in rows {
                tr {
                    @for name in &row.names { td { (escape_line(name)) } }
                    @if let Some((before, after)) = row.costs {
                        td.figure { (Outcome::show(before)) }
                        td.figure { (Outcome::show(after)) }
                        td.figure { @if before == 0.0 { "new" } @else { (Outcome::change(before, after)) } }
                    }
                    td.figure { (Outcome::show(row.gain)) }
                    @let width = format!("width:{:.1}%", 100.0 * row.gain.abs() / largest);
                    td.bar { div class=(if row.gain < 0.0 { "lost" } else { "won" }) style=(width) {} }
                }
            }
        }
    }
}
