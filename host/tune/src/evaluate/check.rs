//! Builds and runs a set of objects, and compares what it does with what the baseline did.

use std::path::{Path, PathBuf};
use std::time::Duration;

use irgym_process::{Finished, Scratch, Template, tools};
use irgym_protocol::compile::Bytes;
use irgym_protocol::{Digest, Error, ErrorKind, Result};

use super::noise::Ratio;

/// Every candidate is built and run at this one path, as a program may print its own name.
const OUTPUT: &str = "out";
/// A slow run is tried again this often before it counts, since the machine may have been busy.
const TIMINGS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Same,
    Differs,
    TooSlow,
}

#[derive(PartialEq)]
struct Behaviour {
    status: Option<i32>,
    stdout: Digest,
    stderr: Digest,
}

impl Behaviour {
    fn of(finished: &Finished) -> Self {
        Self { status: finished.status.code(), stdout: finished.stdout.digest(), stderr: finished.stderr.digest() }
    }
}

/// The user's commands.
pub(crate) struct Commands {
    build: Template,
    build_text: String,
    run: Option<Template>,
    directory: PathBuf,
    timeout: Duration,
    scratch: Scratch,
}

impl Commands {
    pub fn new(build: &str, run: Option<&str>, directory: &Path, timeout: Duration) -> Result<Self> {
        let build_text = build.to_owned();
        let build = Template::parse("the build command", build)?.writing_to_out();
        if build.mentions("IN") {
            return Err(Error::usage(
                "the build command uses $IN, but much of what tune chooses is only in the objects: link $OBJ",
            ));
        }
        let run = run.map(|run| Template::parse("the run command", run)).transpose()?;
        Ok(Self { build, build_text, run, directory: directory.into(), timeout, scratch: Scratch::new()? })
    }

    fn compilers(template: &Template) -> Result<Vec<(&'static str, Vec<String>)>> {
        let found = [("CC", tools::clang()), ("CXX", tools::clangxx())].into_iter();
        found
            .filter(|(name, path)| path.is_ok() || template.mentions(name))
            .map(|(name, path)| Ok((name, vec![path?])))
            .collect()
    }

    fn build(&self, objects: &[Bytes], output: &str) -> Result<()> {
        let scratch = Scratch::new()?;
        let paths = super::unit::write_all(&scratch, "", objects)?;
        let mut variables = Self::compilers(&self.build)?;
        variables.extend([("OBJ", paths), ("OUT", vec![self.scratch.word(output)])]);
        let _ = std::fs::remove_file(self.scratch.path().join(output));
        self.build.command(&variables).directory(&self.directory).temporaries_in(&scratch).run(self.timeout)?;
        let words = &self.build_text;
        let missing = || Error::command(format_args!("the build command succeeded but wrote no file at $OUT: {words}"));
        self.scratch.size(output).map(drop).ok_or_else(missing)
    }

    /// What the build makes of one object.
    pub fn image(&self, object: &Bytes) -> Result<Vec<u8>> {
        self.build(std::slice::from_ref(object), OUTPUT)?;
        self.scratch.read(OUTPUT, 4 * irgym::MAX_INPUT_BYTES)
    }

    /// Death by a signal is an error, and any exit status is not.
    fn run(&self, run: &Template, binary: &str, timeout: Duration) -> Result<Finished> {
        let mut variables = Self::compilers(run)?;
        variables.push(("BIN", vec![self.scratch.word(binary)]));
        let mut command = run.command(&variables).directory(&self.directory).temporaries_in(&self.scratch);
        let finished = command.finish(timeout)?;
        if finished.status.code().is_some() { Ok(finished) } else { Err(command.failure(&finished)) }
    }
}

pub(crate) struct Checker {
    commands: Commands,
    /// What the baseline did, if there is a run command.
    expected: Option<Expected>,
    max_slowdown: Option<f64>,
}

struct Expected {
    behaviour: Behaviour,
    /// Whether the baseline wrote the same to standard error each time.
    stderr_is_steady: bool,
    elapsed: Duration,
}

impl Checker {
    pub fn new(commands: Commands, baseline: &[Bytes], max_slowdown: Option<f64>) -> Result<Self> {
        commands.build(baseline, OUTPUT).map_err(|error| error.context("cannot build the baseline"))?;
        let expect = |run| {
            let once = || {
                commands.run(run, OUTPUT, commands.timeout).map_err(|error| error.context("cannot run the baseline"))
            };
            let (first, second) = (once()?, once()?);
            let (behaviour, again) = (Behaviour::of(&first), Behaviour::of(&second));
            if (behaviour.status, behaviour.stdout) != (again.status, again.stdout) {
                return Err(Error::command(
                    "two runs of the baseline differ in their output or exit status, so no candidate can be checked",
                )
                .note("have the run command leave out times, addresses and whatever else varies"));
            }
            Ok(Expected { stderr_is_steady: behaviour == again, behaviour, elapsed: first.elapsed.min(second.elapsed) })
        };
        let expected = commands.run.as_ref().map(expect).transpose()?;
        Ok(Self { commands, expected, max_slowdown })
    }

    /// The baseline's exit status, if it was run.
    pub fn status(&self) -> Option<i32> {
        self.expected.as_ref().and_then(|expected| expected.behaviour.status)
    }

    pub fn judge(&self, objects: &[Bytes]) -> Result<Verdict> {
        match self.commands.build(objects, OUTPUT).and_then(|()| self.compare()) {
            Err(error) if error.kind == ErrorKind::Command => Ok(Verdict::Differs),
            verdict => verdict,
        }
    }

    fn compare(&self) -> Result<Verdict> {
        let (Some(run), Some(expected)) = (&self.commands.run, &self.expected) else { return Ok(Verdict::Same) };
        // A miscompiled program often never ends.
        let timeout = self.commands.timeout.min(expected.elapsed * 20 + Duration::from_secs(5));
        for _ in 0..TIMINGS {
            let finished = self.commands.run(run, OUTPUT, timeout)?;
            let (actual, wanted) = (Behaviour::of(&finished), &expected.behaviour);
            if (actual.status, actual.stdout) != (wanted.status, wanted.stdout)
                || (expected.stderr_is_steady && actual != *wanted)
            {
                return Ok(Verdict::Differs);
            }
            if self
                .max_slowdown
                .is_none_or(|most| finished.elapsed.as_secs_f64() <= expected.elapsed.as_secs_f64() * (1.0 + most))
            {
                return Ok(Verdict::Same);
            }
        }
        Ok(Verdict::TooSlow)
    }

    /// The run time of `new` over that of `old`, if there is a run command.
    pub fn time(&self, old: &[Bytes], new: &[Bytes]) -> Result<Option<Ratio>> {
        let Some(run) = &self.commands.run else { return Ok(None) };
        self.commands.build(old, "old")?;
        self.commands.build(new, "new")?;
        let seconds = |binary| Ok(self.commands.run(run, binary, self.commands.timeout)?.elapsed.as_secs_f64());
        Ratio::interleaved(|| seconds("old"), || seconds("new")).map(Some)
    }
}
