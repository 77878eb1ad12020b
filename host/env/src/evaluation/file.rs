//! Results as a JSON file. It may come from a stranger, so nothing in it is ever run as a command.

use std::path::{Path, PathBuf};

use irgym_process::files;
use irgym_protocol::{Digest, Error, Result};
use serde_json::{Map, Value as Json, json};

use super::Results;
use crate::Output;
use crate::provenance::Kind;

const KIND: Kind = Kind { format: "irgym-results", version: 1, called: "a result file" };
const MAX_BYTES: u64 = 256 << 20;
/// What a file has besides the fields of [`Results`]. The last three follow from those, and are there for the reader.
const FRAME: [&str; 5] = ["format", "version", "geomean", "geomean_beside", "seeds"];

impl Results {
    /// It refuses a file whose checksum does not fit. Only [`Results::replay`] shows that the numbers are true.
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, MAX_BYTES)?;
        let results =
            Self::from_json(&text).map_err(|error| error.context(format_args!("cannot read {}", path.display())))?;
        let folder = folder_of(path);
        Ok(results.with_directories(|stored| folder.join(stored).canonicalize().unwrap_or_else(|_| stored.into())))
    }

    /// Writes the file whole or not at all. Its paths start at its own folder, so it can move with its programs.
    pub fn write(&self, path: &Path) -> Result<()> {
        self.spare(&Output::new(path)?)?;
        let folder = folder_of(path);
        let relative = |it: &Path| pathdiff::diff_paths(it.canonicalize().ok()?, &folder);
        let stored = self.clone().with_directories(|it| relative(it).unwrap_or_else(|| it.into()));
        let text = serde_json::to_string_pretty(&stored.to_json()).expect("it is JSON already") + "\n";
        if text.len() as u64 > MAX_BYTES {
            let why = format_args!("it would have {} MiB, and the limit is {} MiB", text.len() >> 20, MAX_BYTES >> 20);
            return Err(Error::usage(why).context(format_args!("cannot write {}", path.display())));
        }
        files::write(path, text.as_bytes())
    }

    /// Fails if the output would replace one of the programs.
    pub fn spare(&self, output: &Output) -> Result<()> {
        self.rows.iter().try_for_each(|row| row.program.spare(output))
    }

    pub fn from_json(text: &str) -> Result<Self> {
        let mut fields: Map<String, Json> = KIND.read(text)?;
        if fields.remove("checksum") != Some(json!(checksum(&fields))) {
            return Err(Error::input("it has been edited: its checksum is not that of its contents"));
        }
        fields.retain(|key, _| !FRAME.contains(&&**key));
        let results = serde_json::from_value(fields.into());
        results.map_err(|cause| Error::input(format_args!("it is not {}: {cause}", KIND.called)))
    }

    pub fn to_json(&self) -> Json {
        let frame = [
            json!(KIND.format),
            json!(KIND.version),
            json!(self.geomean()),
            json!(self.geomean_beside()),
            json!(self.seeds()),
        ];
        let mut fields = Map::from_iter(FRAME.map(String::from).into_iter().zip(frame));
        fields.append(json!(self).as_object_mut().expect("it is a struct"));
        fields.insert("checksum".into(), json!(checksum(&fields)));
        fields.into()
    }

    fn with_directories(mut self, change: impl Fn(&Path) -> PathBuf) -> Self {
        self.rows.iter_mut().filter_map(|row| row.program.directory.as_mut()).for_each(|it| *it = change(it));
        self
    }
}

fn folder_of(file: &Path) -> PathBuf {
    let folder = files::absolute(file).with_file_name("");
    folder.canonicalize().unwrap_or(folder)
}

/// Of what the fields mean, so that neither their order nor how a number is spelt counts.
fn checksum(fields: &Map<String, Json>) -> Digest {
    fn plain(json: &mut Json) {
        match json {
            Json::Number(number) if number.is_f64() => {
                let whole = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 2f64.powi(53));
                whole.into_iter().for_each(|whole| *number = (whole as i64).into());
            }
            Json::Array(items) => items.iter_mut().for_each(plain),
            Json::Object(fields) => fields.values_mut().for_each(plain),
            _ => {}
        }
    }
    let mut json = Json::from(fields.clone());
    plain(&mut json);
    json.sort_all_objects();
    Digest::of(json.to_string().as_bytes())
}
