//! A table of gains or of sizes, largest first, with a bar for each.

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

/// What orders the rows, and the class of each one's bar.
type Bar = fn(&Row) -> (f64, &'static str);

/// `columns` head the rows' names. With no rows there is no table, and no title.
pub fn table(title: &str, note: Option<&str>, columns: &[&str], rows: Vec<Row>) -> Markup {
    ordered(title, note, columns, rows, |row| (row.gain, if row.gain < 0.0 { "lost" } else { "won" }))
}

/// The same, by what is left of each.
pub fn sizes(title: &str, note: &str, columns: &[&str], rows: Vec<Row>) -> Markup {
    ordered(title, Some(note), columns, rows, |row| (row.costs.map_or(0.0, |(_, after)| after), "size"))
}

fn ordered(title: &str, note: Option<&str>, columns: &[&str], mut rows: Vec<Row>, bar: Bar) -> Markup {
    rows.sort_by(|a, b| bar(b).0.total_cmp(&bar(a).0).then(b.gain.total_cmp(&a.gain)));
    let largest = rows.iter().map(|row| bar(row).0.abs()).fold(f64::MIN_POSITIVE, f64::max);
    let (open, folded) = rows.split_at(rows.len().min(OPEN_ROWS));
    html! {
        @if !open.is_empty() {
            h2 { (title) }
            @if let Some(note) = note { p { (note) } }
            (part(columns, open, largest, bar))
        }
        @if !folded.is_empty() {
            details { summary { (folded.len()) " more" } (part(columns, folded, largest, bar)) }
        }
    }
}

fn part(columns: &[&str], rows: &[Row], largest: f64, bar: Bar) -> Markup {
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
                    @let (length, class) = bar(row);
                    td.bar { div class=(class) style=(format!("width:{:.1}%", 100.0 * length.abs() / largest)) {} }
                }
            }
        }
    }
}
