//! What the user knows, and the code does not show.

use std::collections::HashMap;

use irgym_plugin::{Error, Options, Result, Routine, Setting};

pub struct Assumptions {
    /// By routine: the most that it takes with all that it calls.
    pub depths: Vec<Option<u64>>,
    /// What a call through a pointer may reach.
    pub indirect: Option<Vec<usize>>,
    pub entries: Option<Vec<usize>>,
}

pub fn settings() -> [Setting; 4] {
    [
        Setting::new("assume", "", "NAME=BYTES,…: the most that a function takes, with all that it calls"),
        Setting::new("unknown", "", "The most bytes that any function takes whose code is elsewhere"),
        Setting::new("indirect", "", "NAME,…: every function that a call through a pointer may reach"),
        Setting::new("entries", "", "NAME,…: where chains start. By default, at each function that no other calls"),
    ]
}

impl Assumptions {
    pub fn read(options: &Options, routines: &[Routine]) -> Result<Self> {
        let [assume, unknown, indirect, entries] =
            ["assume", "unknown", "indirect", "entries"].map(|it| options.get::<String>(it));
        let (assume, unknown) = (assume?, unknown?);
        let unknown = (!unknown.is_empty()).then(|| bytes("unknown", &unknown)).transpose()?;
        let stated = items(&assume).map(|item| {
            let (name, depth) = item.split_once('=').unwrap_or((item, ""));
            Ok((name.trim(), bytes("assume", depth)?))
        });
        // A function that is named here may have been inlined or dropped, and is then of no account.
        let stated = stated.collect::<Result<HashMap<_, _>>>()?;
        let depth =
            |it: &Routine| stated.get(&*it.name).copied().or(unknown.filter(|_| it.gap.as_deref() == Some("absent")));
        Ok(Self {
            depths: routines.iter().map(depth).collect(),
            indirect: rows("indirect", &indirect?, routines)?,
            entries: rows("entries", &entries?, routines)?,
        })
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn bytes(option: &str, text: &str) -> Result<u64> {
    let wrong = |_| Error::new(format_args!("the option {option} needs a number of bytes, not `{text}`"));
    text.trim().parse::<u32>().map(u64::from).map_err(wrong)
}

/// A mistyped name would lower the bound, so each must be there.
fn rows(option: &str, names: &str, routines: &[Routine]) -> Result<Option<Vec<usize>>> {
    let mut rows = Vec::new();
    for name in items(names) {
        let before = rows.len();
        rows.extend((0..routines.len()).filter(|&row| routines[row].name == name));
        if rows.len() == before {
            return Err(Error::new(format_args!(
                "the option {option} names {name}, and the code has no such function"
            )));
        }
    }
    Ok(Some(rows).filter(|rows| !rows.is_empty()))
}
