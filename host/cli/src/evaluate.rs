use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use irgym::{Commands, Engine, Error, Output, Report, Results};
use irgym_process::files;

use crate::flags::{EngineFlags, clang_flag, jobs};
use crate::output;

/// Replay and check the result files that `irgym.evaluate` saved, and print their table
#[derive(Args)]
#[command(after_help = "\
A file is refused if it has been edited, or if a number in it does not come out again. No command in it is run.

Examples:
  irgym evaluate mine.json
  irgym evaluate mine.json theirs.json --markdown table.md --csv rows.csv --plot ratios.svg")]
pub struct Arguments {
    #[arg(value_name = "RESULTS", required = true)]
    files: Vec<PathBuf>,

    /// Print the results as they came out here, an object a line
    #[arg(long)]
    json: bool,

    /// Write the table as Markdown too
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,

    /// Write a row for each policy, program and seed
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,

    /// Draw each program's ratio
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    /// How many results to replay at once [default: the number of cores, and always 1 for a noisy cost]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// The build command that the results were measured with, if they had one
    #[arg(long, value_name = "COMMAND", help_heading = "Commands", allow_hyphen_values = true, value_parser = clang_flag())]
    build: Option<String>,

    /// How to run each result. A dataset's programs have their own
    #[arg(long, value_name = "COMMAND", help_heading = "Commands", allow_hyphen_values = true, value_parser = clang_flag())]
    run: Option<String>,

    #[command(flatten)]
    engine: EngineFlags,
}

type Form = fn(&Report) -> String;

pub fn run(arguments: Arguments) -> Result<()> {
    let claims = arguments.files.iter().map(|path| Results::read(path)).collect::<Result<Vec<_>, _>>()?;
    let outputs = arguments.outputs(&claims)?;
    let settings = arguments.engine.settings();
    let commands = Commands { build: arguments.build, run: arguments.run };
    let commands = irgym::flags::program(&settings, &[], &[], commands).commands;
    let engine = Engine::new(settings)?;
    let replay = |(claim, path): (&Results, &PathBuf)| {
        let replayed = claim.replay(&engine, &commands, jobs(arguments.jobs));
        replayed.map_err(|error| error.context(format_args!("cannot confirm {}", path.display())))
    };
    let results = claims.iter().zip(&arguments.files).map(replay).collect::<Result<Vec<_>, _>>()?;

    let report = Report(&results);
    outputs.iter().try_for_each(|(path, form)| files::write(path, form(&report).as_bytes()))?;
    if arguments.json {
        return Ok(results.iter().try_for_each(|results| output::json(&results.to_json()))?);
    }
    Ok(std::io::stdout().write_all(report.text().as_bytes())?)
}

impl Arguments {
    /// The files that are asked for, once it is known that none replaces an input or another of them.
    fn outputs(&self, claims: &[Results]) -> irgym::Result<Vec<(PathBuf, Form)>> {
        if let Some(path) = self.plot.as_ref().filter(|path| path.extension().is_none_or(|it| it != "svg")) {
            return Err(Error::usage(format_args!("a plot is an SVG, so {} must end in .svg", path.display())));
        }
        let forms: [(_, Form); 3] =
            [(&self.markdown, |it| it.markdown()), (&self.csv, |it| it.csv()), (&self.plot, |it| it.svg())];
        let mut outputs: Vec<(PathBuf, Form)> = Vec::new();
        for (path, form) in forms.into_iter().filter_map(|(path, form)| Some((path.clone()?, form))) {
            let output = Output::new(&path)?;
            self.files.iter().try_for_each(|input| output.spare(input))?;
            claims.iter().try_for_each(|claim| claim.spare(&output))?;
            if outputs.iter().any(|(other, _)| files::absolute(other) == files::absolute(&path)) {
                return Err(Error::usage(format_args!("{} is given for two outputs", path.display())));
            }
            outputs.push((path, form));
        }
        Ok(outputs)
    }
}
