use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use irgym::{ActionSpace, NamedAction};
use serde_json::json;

use crate::output;

/// List the actions of an action space, with the pipeline that each runs
#[derive(Args)]
pub struct Arguments {
    /// `default` has CompilerGym's 124 actions at its indices, and `compilergym` has them with no guards. `size` has safe ones that can make code smaller
    #[arg(default_value = "default", value_parser = PossibleValuesParser::new(ActionSpace::NAMES))]
    space: String,

    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let space = ActionSpace::named(&arguments.space)?;
    let entries = space.entries().iter().enumerate();
    if arguments.json {
        return Ok(output::json(&entries.map(to_json).collect())?);
    }
    let header = ["INDEX", "FLAG", "PIPELINE", "NOTES"].map(String::from).to_vec();
    let rows = entries.map(|(index, it)| vec![index.to_string(), it.flag.clone(), it.pipeline(), notes(it)]);
    Ok(output::table(&[header].into_iter().chain(rows).collect::<Vec<_>>())?)
}

fn notes(entry: &NamedAction) -> String {
    let notes = [
        entry.unsafe_because.map(|why| format!("unsafe: {why}")),
        entry.guard.map(|when| format!("guarded: {when}")),
        entry.nondeterministic_because.map(|why| format!("not deterministic: {why}")),
        Some(entry.note.to_owned()).filter(|note| !note.is_empty()),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn to_json((index, entry): (usize, &NamedAction)) -> serde_json::Value {
    json!({
        "index": index,
        "flag": entry.flag,
        "pipeline": entry.pipeline(),
        "guarded": entry.guard.is_some(),
        "safe": entry.unsafe_because.is_none(),
        "deterministic": entry.nondeterministic_because.is_none(),
        "notes": notes(entry),
    })
}
