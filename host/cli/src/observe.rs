use std::io::{IsTerminal, Write};
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::Args;
use irgym::{ActionSpace, Elements, Engine, Env, Space, Tensor, Value};
use irgym_process::text;
use serde_json::json;

use crate::each::EachFlags;
use crate::flags::{EngineFlags, ProgramFlags};
use crate::output;

const DEFAULT_SPACES: [&str; 3] = ["IrInstructionCount", "TextSizeBytes", "FlashBytes"];

/// Measure a program, before or after some passes
#[derive(Args)]
#[command(after_help = "\
Several PROGRAMs are linked into one. Source is compiled as for -Oz with the optimiser off.

Examples:
  irgym observe builtin/crc32 -s InstCountDict
  irgym observe fw.c -s TextSizeBytes -s TextSizeOz --passes 'sroa,instcombine' -- --target=thumbv7m-none-eabi
  irgym observe a.c b.c -s FlashBytes --build '$CC $OBJ -Wl,--gc-sections -o $OUT' --json
  irgym observe --each builtin src/ -s InstCount -o counts.csv")]
pub struct Arguments {
    /// What to measure: `irgym spaces` lists them [default: IrInstructionCount, TextSizeBytes, FlashBytes]
    #[arg(short, long = "space", value_name = "SPACE")]
    spaces: Vec<String>,

    /// Passes to apply first, as for `opt -passes`, or as flags such as '-sroa -gvn'. -Oz is the pipeline of `clang -Oz`, and 'baseline<Oz>' what it ships
    #[arg(long, value_name = "PIPELINE", allow_hyphen_values = true)]
    passes: Option<String>,

    /// Print one JSON object, from each space's name to its value
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    program: ProgramFlags,

    #[command(flatten)]
    engine: EngineFlags,

    #[command(flatten)]
    many: EachFlags,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let settings = arguments.engine.settings();
    let names: Vec<&str> = if arguments.spaces.is_empty() {
        DEFAULT_SPACES.into()
    } else {
        arguments.spaces.iter().map(|s| &**s).collect()
    };
    let actions = ActionSpace::read(arguments.passes.as_deref().unwrap_or_default())?;
    if arguments.many.each {
        return arguments.many.run(&arguments.program.spec(&settings), settings, &names, &actions);
    }
    let engine = Engine::new(settings)?;
    // A mistyped name should not wait for a long compile.
    let observations = names.iter().map(|name| engine.catalog()?.observation(name)).collect::<Result<Vec<_>, _>>()?;

    let mut env = Env::on(&engine, arguments.program.spec(engine.settings()).load()?)?;
    let values: Vec<Arc<Value>> =
        env.step_with(&actions, &names, &[])?.observations.into_iter().collect::<Result<_, _>>()?;

    if arguments.json {
        return Ok(output::json(&names.iter().zip(&values).map(|(name, value)| (*name, value.to_json())).collect())?);
    }
    match values.iter().map(|value| &**value).collect::<Vec<_>>()[..] {
        [Value::Text(text)] => print_bare_text(text),
        [Value::Json(json)] => Ok(writeln!(std::io::stdout(), "{}", text::escape_json(json.trim_end()))?),
        [Value::Bytes(_)] if std::io::stdout().is_terminal() => bail!("{} is binary: send it to a file", names[0]),
        [Value::Bytes(bytes)] => Ok(std::io::stdout().write_all(bytes)?),
        _ => {
            let each = names.iter().zip(&observations).zip(&values);
            let rows = each.flat_map(|((name, observation), value)| rows(name, observation.space(), value));
            Ok(output::table(&rows.collect::<Vec<_>>())?)
        }
    }
}

/// A lone text is printed with no label, so that it can be piped.
fn print_bare_text(text: &str) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", text::escape(text.strip_suffix('\n').unwrap_or(text)))?)
}

fn rows(name: &str, space: &Space, value: &Value) -> Vec<Vec<String>> {
    let entries: Vec<(&str, String)> = match value {
        Value::NamedIntegers(pairs) => pairs.iter().map(|(key, number)| (&**key, number.to_string())).collect(),
        Value::NamedReals(pairs) => pairs.iter().map(|(key, number)| (&**key, json!(number).to_string())).collect(),
        Value::NamedTensors(pairs) => {
            pairs.iter().map(|(key, tensor)| (&**key, tensor.to_json().to_string())).collect()
        }
        Value::Tensor(Tensor { shape, elements }) if shape.len() == 1 && !space.labels.is_empty() => {
            let cell = |index: usize| match elements {
                // As a 64-bit number it would show digits that it does not have.
                Elements::Float32(numbers) => format!("{:?}", numbers[index]),
                _ => elements.json_at(index).to_string(),
            };
            space.labels.iter().enumerate().map(|(index, label)| (&**label, cell(index))).collect()
        }
        Value::Text(text) | Value::Json(text) if text.contains('\n') => {
            return [name.to_owned()]
                .into_iter()
                .chain(text.lines().map(|it| format!("  {it}")))
                .map(|it| vec![it])
                .collect();
        }
        Value::Text(text) | Value::Json(text) => return vec![vec![name.into(), text.clone()]],
        Value::Bytes(bytes) => return vec![vec![name.into(), format!("{} bytes", bytes.len())]],
        _ => return vec![vec![name.into(), value.to_json().to_string()]],
    };
    let entries = entries.into_iter().map(|(key, cell)| vec![format!("  {key}"), cell]);
    [vec![name.into()]].into_iter().chain(entries).collect()
}
