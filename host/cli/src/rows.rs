//! Rows of measurements as JSON Lines or CSV.

use std::io::{self, Write};
use std::sync::Arc;

use clap::ValueEnum;
use irgym::{Error, Space, Value, ValueKind};
use irgym_process::tables::csv_record;
use serde_json::{Value as Json, json};

use crate::output;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// An object a line, with the keys `program`, each space, and `error`
    Jsonl,
    /// The same, with a column for each labelled part of a space
    Csv,
}

/// What was measured of one thing, and the cells that say which thing.
pub struct Row<'a> {
    pub keys: &'a [(&'a str, &'a str)],
    pub values: &'a [Option<Arc<Value>>],
    pub error: Option<&'a Error>,
}

/// Hands on each row whole, as soon as it has it.
pub struct RowWriter<'a> {
    format: Format,
    spaces: &'a [(String, Space)],
    out: &'a mut dyn Write,
    is_first: bool,
}

impl<'a> RowWriter<'a> {
    pub fn new(format: Format, spaces: &'a [(String, Space)], out: &'a mut dyn Write) -> Self {
        Self { format, spaces, out, is_first: true }
    }

    pub fn write(&mut self, row: &Row) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_first);
        let lines = match self.format {
            Format::Jsonl => self.json_line(row),
            Format::Csv if is_first => self.csv_header(row) + &self.csv_line(row),
            Format::Csv => self.csv_line(row),
        };
        self.out.write_all(lines.as_bytes())?;
        self.out.flush()
    }

    fn json_line(&self, row: &Row) -> String {
        let values = row.values.iter().map(|value| value.as_ref().map_or(Json::Null, |value| value.to_json()));
        let values = self.spaces.iter().map(|(name, _)| &**name).zip(values);
        let error = ("error", json!(row.error.map(|error| &error.message)));
        output::json_text(
            &row.keys.iter().map(|&(key, cell)| (key, json!(cell))).chain(values).chain([error]).collect(),
        ) + "\n"
    }

    fn csv_header(&self, row: &Row) -> String {
        let columns = self.spaces.iter().flat_map(|(name, space)| match parts(space) {
            [] => vec![json!(name)],
            labels => labels.iter().map(|label| json!(format!("{name}.{label}"))).collect(),
        });
        csv_record(row.keys.iter().map(|(key, _)| json!(key)).chain(columns).chain([json!("error")]))
    }

    fn csv_line(&self, row: &Row) -> String {
        let cells = self.spaces.iter().zip(row.values).flat_map(|((_, space), value)| {
            let whole = value.as_deref().map_or(Json::Null, Value::to_json);
            let part =
                |(index, label): (usize, &String)| whole.get(index).or(whole.get(label)).cloned().unwrap_or_default();
            if parts(space).is_empty() { vec![whole] } else { parts(space).iter().enumerate().map(part).collect() }
        });
        let error = json!(row.error.map(|error| &error.message));
        csv_record(row.keys.iter().map(|(_, cell)| json!(cell)).chain(cells).chain([error]))
    }
}

/// The labels that get a column each. Any other value takes one cell.
fn parts(space: &Space) -> &[String] {
    match &space.kind {
        ValueKind::Tensor(tensor) if tensor.shape.len() == 1 => &space.labels,
        ValueKind::NamedIntegers | ValueKind::NamedReals => &space.labels,
        _ => &[],
    }
}
