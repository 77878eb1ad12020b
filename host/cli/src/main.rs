//! The `irgym` command. Each subcommand is a module with its `Arguments` and a `run`.

mod actions;
mod cc;
mod completions;
mod datasets;
mod doctor;
mod each;
mod evaluate;
mod flags;
mod merge;
mod observe;
mod opt;
mod output;
mod passes;
mod plugin;
mod plugin_check;
mod plugin_test;
mod ranking;
mod rows;
mod score;
mod script;
mod signals;
mod spaces;
mod split;
mod tune;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use irgym::ErrorKind;
use irgym_process::text;

/// Load an LLVM program, apply passes, and measure the result.
#[derive(Parser)]
#[command(
    name = "irgym",
    version,
    max_term_width = 110,
    after_help = "\
Exit status: 0 done, 1 failed, 2 wrong usage.
IRGYM_HOME moves everything that irgym keeps: caches, installed plugins and datasets."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Observe(observe::Arguments),
    Opt(opt::Arguments),
    Score(score::Arguments),
    Evaluate(evaluate::Arguments),
    Split(split::Arguments),
    Merge(merge::Arguments),
    Script(script::Arguments),
    Plugin(plugin::Arguments),
    Tune(tune::Arguments),
    Cc(cc::Arguments),
    Spaces(spaces::Arguments),
    Datasets(datasets::Arguments),
    Actions(actions::Arguments),
    Passes(passes::Arguments),
    Doctor(doctor::Arguments),
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(Cli { command }) => command,
        // A project file is read along with the arguments, but a mistake in it is no wrong usage.
        Err(error) => match std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<irgym::Error>()) {
            Some(cause) => return report(&cause.clone().into()),
            None => error.exit(),
        },
    };
    if let Err(cause) = signals::install() {
        return report(&anyhow::Error::from(cause).context("cannot listen for signals"));
    }

    let result = match command {
        Command::Observe(arguments) => observe::run(arguments),
        Command::Opt(arguments) => opt::run(arguments),
        Command::Score(arguments) => score::run(arguments),
        Command::Evaluate(arguments) => evaluate::run(arguments),
        Command::Split(arguments) => split::run(arguments),
        Command::Merge(arguments) => merge::run(arguments),
        Command::Script(arguments) => script::run(arguments),
        Command::Plugin(arguments) => plugin::run(arguments),
        Command::Tune(arguments) => tune::run(arguments),
        Command::Cc(arguments) => cc::run(arguments),
        Command::Spaces(arguments) => spaces::run(arguments),
        Command::Datasets(arguments) => datasets::run(arguments),
        Command::Actions(arguments) => actions::run(arguments),
        Command::Passes(arguments) => passes::run(arguments),
        Command::Doctor(arguments) => doctor::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    };
    result.map_or_else(|error| report(&error), |()| ExitCode::SUCCESS)
}

fn report(error: &anyhow::Error) -> ExitCode {
    // The reader has all that it wants, as with `| head`.
    if error.downcast_ref::<std::io::Error>().is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    output::say(format_args!("error: {}", text::escape(&format!("{error:#}"))));
    ExitCode::from(match error.downcast_ref::<irgym::Error>().map(|error| error.kind) {
        Some(ErrorKind::Usage) => 2,
        Some(ErrorKind::Interrupted) => signals::status(),
        _ => 1,
    })
}
