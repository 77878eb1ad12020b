//! Builds and runs a set of objects, and compares what it does with what the baseline did.

use std::path::{Path, PathBuf};
use std::time::Duration;

use irgym_protocol::compile::Bytes;
use irgym_protocol::{Error, ErrorKind, Result};

use crate::build::{self, Inputs, Site};
use crate::compare::Behaviour;
use crate::site::patience;
use crate::{Template, link};

/// A slow run is tried again this often before it counts, since the machine may have been busy.
const TIMINGS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    Differs,
    TooSlow,
}

/// The user's commands, for a program of several objects.
pub struct Commands {
    build: Template,
    run: Option<Template>,
    directory: PathBuf,
    timeout: Duration,
}

pub struct Checker {
    commands: Commands,
    site: Site,
    /// What the baseline did and how long it took, if there is a run command.
    expected: Option<(Behaviour, Duration)>,
    max_slowdown: Option<f64>,
}

impl Commands {
    pub fn new(build: &str, run: Option<&str>, directory: &Path, timeout: Duration) -> Result<Self> {
        let build = build::command(build)?;
        if build.mentions("IN") {
            return Err(Error::usage(
                "the build command uses $IN, but much of what tune chooses is only in the objects: link $OBJ",
            ));
        }
        let run = run.map(|run| Template::parse("the run command", run)).transpose()?;
        Ok(Self { build, run, directory: directory.into(), timeout })
    }

    /// The symbols that the build has `--wrap` for.
    pub fn wrapped(&self) -> Result<Vec<String>> {
        link::wrapped(self.build.all_words(), &self.directory)
    }

    /// Builds the objects in a new place.
    pub fn build(&self, objects: &[Bytes]) -> Result<Site> {
        let site = Site::new(&self.directory)?;
        self.build_at(&site, objects).map(|()| site)
    }

    fn build_at(&self, site: &Site, objects: &[Bytes]) -> Result<()> {
        let objects: Vec<&[u8]> = objects.iter().map(|object| &object[..]).collect();
        site.build(&self.build, Inputs { bitcode: None, objects: &objects }, self.timeout)
    }
}

impl Checker {
    pub fn new(commands: Commands, baseline: &[Bytes], max_slowdown: Option<f64>) -> Result<Self> {
        let site = commands.build(baseline).map_err(|error| error.context("cannot build the baseline"))?;
        let expect = |run| {
            let twice = || Ok((site.run_reference(run, commands.timeout)?, site.run_again(run, commands.timeout)?));
            let (first, second) = twice().map_err(|error: Error| error.context("cannot run the baseline"))?;
            let agreed = Behaviour::from(&first).agreed_with((&second).into(), "the baseline");
            let unsteady = |error: Error| error.context("no candidate can be checked");
            Ok::<_, Error>((agreed.map_err(unsteady)?, first.elapsed.min(second.elapsed)))
        };
        let expected = commands.run.as_ref().map(expect).transpose()?;
        Ok(Self { commands, site, expected, max_slowdown })
    }

    /// The baseline's exit status, if it was run.
    pub fn status(&self) -> Option<i32> {
        self.expected.map(|(behaviour, _)| behaviour.status)
    }

    pub fn judge(&self, objects: &[Bytes]) -> Result<Verdict> {
        match self.commands.build_at(&self.site, objects).and_then(|()| self.compare()) {
            Err(error) if error.kind == ErrorKind::Command => Ok(Verdict::Differs),
            verdict => verdict,
        }
    }

    fn compare(&self) -> Result<Verdict> {
        let (Some(run), Some((expected, usual))) = (&self.commands.run, self.expected) else {
            return Ok(Verdict::Same);
        };
        // A miscompiled program often never ends.
        let timeout = patience(usual, self.commands.timeout);
        for _ in 0..TIMINGS {
            let finished = self.site.run_again(run, timeout)?;
            if !expected.differences((&finished).into()).is_empty() {
                return Ok(Verdict::Differs);
            }
            if self.max_slowdown.is_none_or(|most| finished.elapsed.as_secs_f64() <= usual.as_secs_f64() * (1.0 + most))
            {
                return Ok(Verdict::Same);
            }
        }
        Ok(Verdict::TooSlow)
    }

    /// Builds the objects, and gives a function that times a run of them in seconds. `None` with no run command.
    pub fn timer(&self, objects: &[Bytes]) -> Result<Option<impl Fn() -> Result<f64> + use<'_>>> {
        let Some(run) = &self.commands.run else { return Ok(None) };
        let site = self.commands.build(objects)?;
        Ok(Some(move || Ok(site.run_again(run, self.commands.timeout)?.elapsed.as_secs_f64())))
    }
}
