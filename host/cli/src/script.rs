use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use irgym::SavedPlugin;
use irgym_script::{Run, Script};
use serde_json::{Value as Json, json};

use crate::flags::{EngineFlags, ProgramFlags, pair};
use crate::output;

/// Run a sandboxed script, such as a search, on a program
#[derive(Args)]
#[command(after_help = "\
Example:
  irgym plugin new greedy --lang rust --kind script
  irgym plugin build greedy -o greedy.wasm
  irgym script greedy.wasm builtin/crc32 --arg cost=TextSizeBytes")]
pub struct Arguments {
    #[arg(value_name = "FILE.wasm")]
    script: PathBuf,

    /// Set one of the script's arguments
    #[arg(long = "arg", value_name = "KEY=VALUE", value_parser = pair)]
    arguments: Vec<(String, String)>,

    /// For the script's random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The script's time, LLVM's included [default: 60]
    #[arg(long, value_name = "TIME", value_parser = irgym_process::duration::parse)]
    budget: Option<Duration>,

    /// The most steps that it may take
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,

    /// The most environments that it may hold at once [default: 1024]
    #[arg(long, value_name = "N")]
    max_envs: Option<usize>,

    /// Print one JSON object: the result, and the seed and plugins that gave it
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    program: ProgramFlags,

    #[command(flatten)]
    engine: EngineFlags,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let script = Script::load(&arguments.script, arguments.engine.settings())?;
    let mut run = Run::default();
    (run.arguments, run.seed) = (arguments.arguments.into_iter().collect(), arguments.seed);
    run.budget.time = arguments.budget.unwrap_or(run.budget.time);
    run.budget.steps = arguments.max_steps.unwrap_or(run.budget.steps);
    run.budget.envs = arguments.max_envs.unwrap_or(run.budget.envs);
    let outcome = script.run(&arguments.program.spec(script.engine().settings()).load()?, &run)?;

    let result = outcome.value.to_json();
    if !arguments.json {
        return Ok(output::table(&rows(&result))?);
    }
    Ok(output::json(&json!({
        "result": result,
        "steps": outcome.steps,
        "seed": run.seed,
        "script": SavedPlugin::from(script.plugin()),
        "plugins": outcome.plugins.iter().map(|plugin| SavedPlugin::from(&**plugin)).collect::<Vec<_>>(),
    }))?)
}

/// A row for each field of an object, and for each item of a list in it.
fn rows(result: &Json) -> Vec<Vec<String>> {
    let cells = |value: &Json| -> Vec<String> {
        let items =
            value.as_array().filter(|items| !items.is_empty()).map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), String::from)).collect()
    };
    let Some(fields) = result.as_object() else { return cells(result).into_iter().map(|cell| vec![cell]).collect() };
    let labelled = |(key, value): (&String, &Json)| {
        let mut key = key.clone();
        cells(value).into_iter().map(move |cell| vec![std::mem::take(&mut key), cell])
    };
    fields.iter().flat_map(labelled).collect()
}
