use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use irgym::Error;
use irgym_process::text;
use irgym_tune::{BuildRow, ImageOutcome, Options, Outcome, Progress};

use crate::output;

/// Where standard error is no terminal, progress is a line after each of this many parts of the budget.
const PROGRESS_LINES: f64 = 4.0;
const BAR_STEPS: f64 = 1000.0;

/// Search for smaller objects than clang -Oz makes, and write a recipe that a build can use
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  irgym tune recorded -o tuned --budget 10m
  irgym tune src/*.c -o tuned --budget 5m -- --target=thumbv7em-none-eabi -Iinclude
  irgym tune a.c b.c -o tuned --build '$CC $OBJ -o $OUT' --run '$BIN input.txt'
  make CC=\"irgym cc --recipe tuned/recipe.json\"")]
pub struct Arguments {
    /// A .c, .cc, .cpp, .ll or .bc file, DATASET/NAME, a compile_commands.json, or a folder from `irgym cc --record`
    #[arg(value_name = "PROGRAM", required_unless_present = "project", value_parser = irgym::flags::clang_flag())]
    inputs: Vec<String>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    options: Options,
}

pub fn run(Arguments { inputs, json, mut options }: Arguments) -> anyhow::Result<()> {
    let bar = ProgressBar::new(BAR_STEPS as u64)
        .with_style(ProgressStyle::with_template("{elapsed:>4} {bar:24} {wide_msg}")?);
    let (notify, shown) = (options.notify.clone(), bar.clone());
    options.notify = Arc::new(move |notice| shown.suspend(|| notify(notice)));
    let sources = options.sources(&inputs)?;

    bar.set_message("compiling the baseline");
    bar.enable_steady_tick(Duration::from_millis(250));
    let lines = std::cell::Cell::new(0.0);
    let show = |progress: &Progress| {
        let Progress { baseline, best, evaluations, .. } = *progress;
        let (change, work) = (Outcome::change(baseline, best), if progress.is_pruning { ", pruning" } else { "" });
        let message = format!("best {} ({change}) after {evaluations} evaluations{work}", Outcome::show(best));
        let line = (progress.fraction * PROGRESS_LINES).floor();
        if !std::io::stderr().is_terminal() && lines.replace(line) < line && line < PROGRESS_LINES {
            output::say(format_args!("{:.0} s: {message}", progress.seconds));
        }
        bar.set_position((progress.fraction * BAR_STEPS) as u64);
        bar.set_message(message);
    };
    let outcome = irgym_tune::tune(&sources, &options, &show);
    bar.finish_and_clear();

    let outcome = outcome?;
    let printed = if json {
        outcome.remarks().iter().for_each(|remark| output::say(text::escape(remark)));
        output::json(&outcome.json())
    } else {
        print(&outcome, &options)
    };
    // The terminal may have gone, and the signal is then what ended the search.
    if outcome.interrupted {
        return Err(Error::interrupted().into());
    }
    printed?;
    if let Some(fit) = outcome.fit.filter(|&fit| outcome.best > fit as f64) {
        anyhow::bail!("{} is {}, which does not fit in {fit}", outcome.cost, Outcome::show(outcome.best));
    }
    anyhow::ensure!(outcome.fits != Some(false), "the image does not fit in the regions of its linker script");
    Ok(())
}

/// Each stock build that counts, with what the result gains on it.
fn image_rows(outcome: &Outcome, image: &ImageOutcome) -> Vec<Vec<String>> {
    let heads = [&*image.name, &outcome.cost, "RAM", "tuned is"].into_iter().chain(outcome.fits.map(|_| "fits"));
    let row = |BuildRow { name, cost, ram, change, fits, .. }| {
        [name, Outcome::show(cost), ram, change].into_iter().chain(fits.map(String::from)).collect()
    };
    [heads.map(String::from).collect()].into_iter().chain(outcome.builds().into_iter().map(row)).collect()
}

fn file_rows(outcome: &Outcome) -> Vec<Vec<String>> {
    let row = |name: &str, baseline, best| {
        vec![name.into(), Outcome::show(baseline), Outcome::show(best), Outcome::change(baseline, best)]
    };
    let mut rows = vec![vec![outcome.cost.clone(), outcome.baseline_name(), "tuned".into(), "change".into()]];
    // A noisy cost has figures only for the whole, which alone was measured with care.
    let is_whole = outcome.files.len() > 1 || outcome.noise.is_some();
    rows.extend(
        outcome
            .files
            .iter()
            .filter(|_| outcome.noise.is_none())
            .map(|file| row(&file.object, file.baseline, file.best)),
    );
    rows.extend(is_whole.then(|| row("all", outcome.baseline, outcome.best)));
    rows
}

fn print(outcome: &Outcome, options: &Options) -> std::io::Result<()> {
    let mut rows = outcome.image.as_ref().map_or_else(|| file_rows(outcome), |image| image_rows(outcome, image));
    for column in 1..rows[0].len() {
        let width = rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        rows.iter_mut().for_each(|row| row[column] = format!("{:>width$}", row[column]));
    }
    output::table(&rows)?;

    let mut lines =
        vec![String::new(), format!("{} evaluations in {:.1} s.", outcome.counts.evaluations, outcome.seconds)];
    lines.extend(outcome.remarks());
    let gainers = outcome.files.iter().filter(|file| file.best < file.baseline);
    let stock: Vec<_> = gainers
        .filter_map(|file| file.stock_commands.as_ref())
        .flatten()
        .map(|command| format!("  {command}"))
        .collect();
    lines.extend((!stock.is_empty()).then(|| "With stock tools:".into()).into_iter().chain(stock));
    lines.push(format!("Report: {}", options.output.join("report.html").display()));
    let recipe = std::path::absolute(options.output.join("recipe.json"))?;
    lines.push(if outcome.image.is_some() {
        let option = text::shell_join(["--recipe", &recipe.to_string_lossy()]);
        format!("Build from clean as you recorded, with {option} in place of --record.")
    } else if outcome.whole_program {
        format!("Link {} in place of the sources' objects.", options.output.join("program.o").display())
    } else {
        let words = ["irgym", "cc", "--recipe", &recipe.to_string_lossy()];
        let compiler = text::shell_join(words.into_iter().chain(outcome.compiler.as_deref()));
        format!("Build:  make CC={}", text::shell_join([compiler]))
    });
    writeln!(std::io::stdout(), "{}", text::escape(&lines.join("\n")))
}
