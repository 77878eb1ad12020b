use anyhow::Result;
use clap::Args;
use irgym::{Engine, PassEntry, Settings};
use serde_json::json;

use crate::output;

/// List the passes of this LLVM, with what each runs on, its parameters and its marks
#[derive(Args)]
pub struct Arguments {
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let passes = Engine::without_plugins(Settings::default()).passes()?;
    if arguments.json {
        return Ok(output::json(&passes.iter().map(to_json).collect())?);
    }
    let header = ["PASS", "LEVEL", "NOTES"].map(String::from).to_vec();
    let rows = passes.iter().map(|pass| {
        let parameters = (!pass.parameters.is_empty()).then(|| format!("<{}>", pass.parameters.join(";")));
        let notes = Vec::from_iter(marks(pass).into_iter().chain(parameters));
        vec![pass.name.clone(), pass.level.clone(), notes.join("; ")]
    });
    Ok(output::table(&[header].into_iter().chain(rows).collect::<Vec<_>>())?)
}

fn marks(pass: &PassEntry) -> Vec<String> {
    let marks = [
        pass.unsafe_because.map(|why| format!("unsafe: {why}")),
        pass.nondeterministic_because.map(|why| format!("not deterministic: {why}")),
        pass.prints.then(|| "prints".into()),
        pass.level.starts_with("machine").then(|| "of the back end, so no action".into()),
    ];
    marks.into_iter().flatten().collect()
}

fn to_json(pass: &PassEntry) -> serde_json::Value {
    json!({
        "name": pass.name,
        "level": pass.level,
        "parameters": pass.parameters,
        "marks": marks(pass),
        "safe": pass.unsafe_because.is_none(),
        "deterministic": pass.nondeterministic_because.is_none(),
        "prints": pass.prints,
        "for_scripts": pass.is_allowed,
    })
}
