//! `irgym observe --each`: a row for each of many programs.

use std::io::{self, IsTerminal, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use irgym::{Action, Batch, Engine, Output, ProgramSpec, Selection, Settings};
use irgym_process::files;

use crate::rows::{Format, Row, RowWriter};
use crate::{flags, output};

#[derive(Args)]
#[command(next_help_heading = "Many programs")]
pub struct EachFlags {
    /// Measure each program by itself, a row each. A PROGRAM may be a dataset, a folder or a compile_commands.json
    #[arg(long)]
    pub each: bool,

    /// Write the rows to a file, which appears once it is whole
    #[arg(short, long, value_name = "FILE", requires = "each")]
    output: Option<PathBuf>,

    /// How to write the rows [default: csv if FILE ends in .csv, or else jsonl]
    #[arg(long, requires = "each", conflicts_with = "json")]
    format: Option<Format>,

    /// Take only the first N programs of each dataset or folder
    #[arg(long, value_name = "N", requires = "each")]
    limit: Option<u64>,

    /// How many programs to measure at once [default: the number of cores, or 1 for a noisy space such as a time]
    #[arg(short, long, value_name = "N", requires = "each")]
    jobs: Option<NonZero<usize>>,
}

impl EachFlags {
    pub fn run(&self, spec: &ProgramSpec, mut settings: Settings, spaces: &[&str], actions: &[Action]) -> Result<()> {
        if let Some(path) = self.file() {
            Output::new(path)?.spare_selection(spec, self.limit, &settings)?;
        }
        let bar = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
        let (notify, under) = (settings.notify, bar.clone());
        settings.notify = Arc::new(move |notice| under.suspend(|| notify(notice)));
        let batch = Batch::new(&Engine::new(settings)?, spaces, actions)?;
        let selection = Selection::new(spec, self.limit)?;

        bar.set_length(selection.size());
        bar.set_style(ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} programs{msg}, {eta} left")?);
        // Rows that scroll past are their own sign of progress.
        if self.file().is_some() || !io::stdout().is_terminal() {
            bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
            bar.tick();
        }
        let measured = match self.file() {
            Some(path) => files::write_with(path, |file| self.measure(&batch, selection, file, &bar)),
            None => self.measure(&batch, selection, &mut io::stdout(), &bar),
        };
        bar.finish_and_clear();
        match (measured?, bar.position()) {
            (0, _) => {}
            (failed, all) if failed == all => bail!("every program failed ({failed} of {all}): each row says why"),
            (failed, all) => {
                output::say(format_args!("warning: {failed} of {all} programs failed: their rows say why"))
            }
        }
        Ok(())
    }

    fn file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| *path != "-")
    }

    /// Returns how many rows have an error.
    fn measure(&self, batch: &Batch, selection: Selection, out: &mut dyn Write, bar: &ProgressBar) -> Result<u64> {
        let is_csv = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
        let format = self.format.unwrap_or(if self.output.iter().any(is_csv) { Format::Csv } else { Format::Jsonl });
        // Programs that are timed side by side slow each other.
        let is_exact = batch.spaces().iter().all(|(_, space)| space.deterministic);
        let jobs = flags::jobs(self.jobs.or((!is_exact).then_some(NonZero::<usize>::MIN)));
        let mut writer = RowWriter::new(format, batch.spaces(), out);
        let mut failed = 0;
        for row in batch.run(selection, jobs) {
            let row = row?;
            let keys = &[("program", &*row.program)];
            writer
                .write(&Row { keys, values: &row.values, error: row.error.as_ref() })
                .map_err(|cause| self.unwritable(cause))?;
            if row.error.is_some() {
                failed += 1;
                bar.set_message(format!(", {failed} failed"));
            }
            bar.inc(1);
        }
        Ok(failed)
    }

    fn unwritable(&self, cause: io::Error) -> anyhow::Error {
        match self.file() {
            Some(path) => irgym::Error::io("write", path, cause).into(),
            None => cause.into(),
        }
    }
}
