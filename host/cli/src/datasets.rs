use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use clap::{Args, Subcommand};
use irgym::{Dataset, Error};
use irgym_process::{interrupt, text};
use irgym_toolchain::words::{from_text, to_text};
use serde_json::json;

use crate::flags::clang_flag;
use crate::output;

/// List the datasets or the programs of one, or install one
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  irgym datasets
  irgym datasets builtin
  irgym datasets install cbench-v1"
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    listing: Listing,
}

#[derive(Subcommand)]
enum Command {
    /// List the datasets, or the programs of one. This is the default
    List(Listing),
    /// Download, check and unpack archives. Using one of their programs does that too
    Install {
        #[arg(value_name = "DATASET", required = true)]
        datasets: Vec<String>,

        /// Print a JSON list that describes them
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
struct Listing {
    /// The dataset or folder whose programs to list
    #[arg(value_parser = clang_flag())]
    dataset: Option<String>,

    /// List only the first N programs
    #[arg(long, value_name = "N", requires = "dataset")]
    limit: Option<usize>,

    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    match arguments.command.unwrap_or(Command::List(arguments.listing)) {
        Command::List(Listing { dataset: Some(name), limit, json }) => {
            let programs = programs(Dataset::open(&name)?, limit)?;
            if json { print_json_list(programs) } else { print_lines(programs) }
        }
        Command::List(Listing { json: true, .. }) => print_json(&Dataset::all()?),
        Command::List(_) => print_table(&Dataset::all()?),
        Command::Install { datasets, json } => {
            let datasets = datasets.iter().map(|name| Dataset::open(name)).collect::<Result<Vec<_>, _>>()?;
            datasets.iter().try_for_each(Dataset::install)?;
            if json { print_json(&datasets) } else { print_table(&datasets) }
        }
    }
}

fn programs(dataset: Dataset, limit: Option<usize>) -> Result<impl Iterator<Item = irgym::Result<String>>> {
    if dataset.is_unbounded() && limit.is_none() {
        let error = Error::usage(format_args!("{} has a program for every seed, from 0 up", dataset.name()));
        return Err(error.note("give --limit N to list the first N").into());
    }
    let names = dataset.names()?.take(limit.unwrap_or(usize::MAX));
    Ok(names.map(move |name| interrupt::check().and(name).map(|name| dataset.path_of(&name))))
}

fn print_lines(programs: impl Iterator<Item = irgym::Result<String>>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let is_terminal = io::stdout().is_terminal();
    for program in programs {
        let program = program?;
        // Another command needs the very bytes of a name that is not UTF-8.
        let bytes = from_text(&program);
        let plain = bytes.to_string_lossy();
        match is_terminal || text::escape_line(&plain) != plain {
            true => writeln!(out, "{}", text::escape_line(&program))?,
            false => out.write_all(&[bytes.as_bytes(), b"\n"].concat())?,
        }
    }
    Ok(out.flush()?)
}

/// A million names are never in memory at once.
fn print_json_list(programs: impl Iterator<Item = irgym::Result<String>>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    write!(out, "[")?;
    for (index, program) in programs.enumerate() {
        write!(out, "{}{}", if index == 0 { "" } else { "," }, output::json_text(&json!(program?)))?;
    }
    writeln!(out, "]")?;
    Ok(out.flush()?)
}

fn print_table(datasets: &[Dataset]) -> Result<()> {
    let mut rows = vec![["DATASET", "PROGRAMS", "INSTALLED", "LICENCE", "DESCRIPTION"].map(String::from).to_vec()];
    for dataset in datasets {
        let size = known_size(dataset)?.map(|size| size.to_string());
        let size = size.as_deref().unwrap_or(if dataset.is_unbounded() { "unbounded" } else { "" });
        let installed = if dataset.is_installed() { "yes" } else { "no" };
        rows.push([dataset.name(), size, installed, dataset.licence(), dataset.description()].map(String::from).into());
    }
    Ok(output::table(&rows)?)
}

fn print_json(datasets: &[Dataset]) -> Result<()> {
    let describe = |dataset: &Dataset| {
        let location = dataset.location().filter(|_| dataset.is_installed());
        Ok(json!({
            "name": dataset.name(),
            "uri": dataset.uri(),
            "description": dataset.description(),
            "licence": dataset.licence(),
            "installed": dataset.is_installed(),
            "unbounded": dataset.is_unbounded(),
            "size": known_size(dataset)?,
            "folder": location.as_ref().map(|path| to_text(path.as_os_str())),
        }))
    };
    Ok(output::json(&datasets.iter().map(describe).collect::<Result<_>>()?)?)
}

/// Asking an archive for its size would download it.
fn known_size(dataset: &Dataset) -> irgym::Result<Option<u64>> {
    if dataset.is_installed() { dataset.size() } else { Ok(None) }
}
