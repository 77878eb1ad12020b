use std::io::{self, IsTerminal, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use irgym::{Action, ActionSpace, Batch, Engine, Error, Selection};
use irgym_process::files;

use crate::flags::{EngineFlags, ProgramFlags, jobs};
use crate::output;
use crate::ranking::Ranking;
use crate::rows::{Format, Row, RowWriter};

const DEFAULT_SPACES: [&str; 2] = ["FlashBytes", "IrInstructionCount"];
const MAX_BYTES: u64 = 64 << 20;

/// Measure many pipelines on many programs
#[derive(Args)]
#[command(after_help = "\
Each PROGRAM is measured by itself, and may be a dataset, a folder or a compile_commands.json.

Examples:
  irgym score builtin --pipelines lists.txt
  irgym score a.c b.c --pipelines lists.txt -s TextSizeBytes --json -- --target=thumbv7m-none-eabi")]
pub struct Arguments {
    /// A pipeline on each line, such as -Oz, -sroa -gvn, or mem2reg,inline. Blank lines and those that start with # are skipped
    #[arg(long, value_name = "FILE")]
    pipelines: PathBuf,

    /// What to measure [default: FlashBytes, IrInstructionCount]
    #[arg(short, long = "space", value_name = "SPACE")]
    spaces: Vec<String>,

    /// How many workers to use [default: the number of cores, and always 1 for a noisy space]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Take only the first N programs of each dataset or folder
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Print an object for each program and pipeline, one a line
    #[arg(long)]
    json: bool,

    /// Print those rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    #[command(flatten)]
    program: ProgramFlags,

    #[command(flatten)]
    engine: EngineFlags,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let lines = read_lines(&arguments.pipelines)?;
    let engine = Engine::new(arguments.engine.settings())?;
    let given = Vec::from_iter(arguments.spaces.iter().map(String::as_str));
    let batch = Batch::new(&engine, if given.is_empty() { &DEFAULT_SPACES } else { &given[..] }, &[])?;
    let names = Vec::from_iter(batch.spaces().iter().map(|(name, _)| &**name));
    let programs = Selection::new(&arguments.program.spec(engine.settings()), arguments.limit)?;

    let (mut out, format) =
        (io::stdout(), arguments.json.then_some(Format::Jsonl).or(arguments.csv.then_some(Format::Csv)));
    let mut writer = format.map(|format| RowWriter::new(format, batch.spaces(), &mut out));
    let mut ranking = Ranking::new(&engine, &names, &lines)?;
    let baseline = |level| match engine.settings().advisor {
        // An action that has its answers is not open to advice.
        Some(_) => Action::Advised([].into(), Action::Baseline(level).into()),
        None => Action::Baseline(level),
    };
    let baselines = ranking.levels().filter(|_| writer.is_none()).map(|level| Ok(vec![baseline(level)]));
    let pipelines = lines.iter().map(|line| ActionSpace::read(line)).chain(baselines).collect();

    // Rows that scroll past are their own sign of progress.
    let is_silent = writer.is_none() || !io::stdout().is_terminal();
    let bar = if is_silent { ProgressBar::new(programs.size()) } else { ProgressBar::hidden() };
    let (mut failed, mut all) = (0, 0);
    let bar = bar.with_finish(ProgressFinish::AndClear);
    for scored in bar.wrap_iter(engine.score(programs, pipelines, &names, jobs(arguments.jobs))?) {
        let (program, scores) = scored?;
        failed += scores[..lines.len()].iter().filter(|score| score.error.is_some()).count();
        all += lines.len();
        let Some(writer) = &mut writer else {
            ranking.add(&program, &scores);
            continue;
        };
        for (line, score) in lines.iter().zip(&scores) {
            let keys = &[("program", &*program), ("pipeline", line)];
            writer.write(&Row { keys, values: &score.values, error: score.error.as_ref() })?;
        }
    }
    if writer.is_none() {
        io::stdout().write_all(ranking.text().as_bytes())?;
    }
    match failed {
        0 => {}
        _ if failed == all => bail!("every row failed ({failed} of {all}): each says why"),
        _ => output::say(format_args!("warning: {failed} of {all} rows failed: each says why")),
    }
    Ok(())
}

fn read_lines(path: &Path) -> irgym::Result<Vec<String>> {
    let text = files::read_text(path, MAX_BYTES)?;
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines = Vec::from_iter(lines.map(String::from));
    if lines.is_empty() { Err(Error::input(format_args!("{} has no pipelines", path.display()))) } else { Ok(lines) }
}
