//! The user's build and run commands.

use std::path::{Path, PathBuf};
use std::time::Duration;

use irgym_process::{Finished, Scratch, tools};
use irgym_protocol::{Error, Result};

use crate::{Argument, Arguments, Template};

const MAX_OUTPUT_BYTES: u64 = 512 << 20;
const OUTPUT: &str = "out";

/// What a build command is given.
#[derive(Clone, Copy, Default)]
pub struct Inputs<'a> {
    /// `$IN`.
    pub bitcode: Option<&'a [u8]>,
    /// `$OBJ`.
    pub objects: &'a [&'a [u8]],
}

/// A private folder for what a build makes. Builds that share one run at one path, as a program may print its name.
pub struct Site {
    scratch: Scratch,
    /// The user's, where commands run.
    directory: PathBuf,
}

/// A build command, made to write to `$OUT`.
pub fn command(text: &str) -> Result<Template> {
    Ok(Template::parse("the build command", text)?.writing_to_out())
}

/// Whether some symbols of a program show that it needs C++'s libraries.
pub fn are_cxx<'a>(mut symbols: impl Iterator<Item = &'a str>) -> bool {
    symbols.any(|name| ["_Z", "__cxa_", "__gxx_"].iter().any(|prefix| name.starts_with(prefix)))
}

/// The build of a program that has only a run command.
pub fn default_link(triple: &str, flags: &Arguments, is_cxx: bool) -> String {
    let is_idle = |flag: &Argument| flag.only_parses() || flag.is_level() || flag.language().is_some();
    let flags = irgym_process::text::shell_join(flags.without_outputs().without(is_idle).to_text());
    format!("{} --target={triple} -Qunused-arguments $OBJ {flags} -lm -o $OUT", if is_cxx { "$CXX" } else { "$CC" })
}

impl Site {
    pub fn new(directory: &Path) -> Result<Self> {
        Ok(Self { scratch: Scratch::new()?, directory: directory.into() })
    }

    /// An older output is removed first, so it can never be taken for this build's.
    pub fn build(&self, command: &Template, inputs: Inputs, timeout: Duration) -> Result<()> {
        let mut variables = compilers(command)?;
        if let Some(bitcode) = inputs.bitcode {
            variables.push(("IN", vec![self.scratch.write("module.bc", bitcode)?]));
        }
        let objects = inputs.objects.iter().enumerate().map(|(index, object)| match index {
            0 => self.scratch.write("module.o", object),
            _ => self.scratch.write(&format!("module{index}.o"), object),
        });
        let objects = objects.collect::<Result<Vec<_>>>()?;
        variables.extend((!objects.is_empty()).then_some(("OBJ", objects)));
        variables.push(("OUT", vec![self.scratch.word(OUTPUT)]));
        let _ = std::fs::remove_file(self.scratch.path().join(OUTPUT));
        command.command(&variables).directory(&self.directory).temporaries_in(&self.scratch).run(timeout)?;
        let missing =
            || Error::command(format_args!("the build command succeeded but wrote no file at $OUT: {command}"));
        self.scratch.size(OUTPUT).map(drop).ok_or_else(missing)
    }

    /// What the last build made.
    pub fn output(&self) -> Result<Vec<u8>> {
        self.scratch.read(OUTPUT, MAX_OUTPUT_BYTES)
    }

    /// Runs what the last build made. Death by a signal is an error, and any exit status is not.
    pub fn run(&self, command: &Template, timeout: Duration) -> Result<Finished> {
        let mut variables = compilers(command)?;
        variables.push(("BIN", vec![self.scratch.word(OUTPUT)]));
        let mut command = command.command(&variables).directory(&self.directory).temporaries_in(&self.scratch);
        let finished = command.finish(timeout)?;
        if finished.status.code().is_some() { Ok(finished) } else { Err(command.failure(&finished)) }
    }
}

/// `$CC` and `$CXX`. A missing clang matters only to a command that names it.
fn compilers(template: &Template) -> Result<Vec<(&'static str, Vec<String>)>> {
    let found = [("CC", tools::clang()), ("CXX", tools::clangxx())].into_iter();
    let needed = found.filter(|(name, path)| path.is_ok() || template.mentions(name));
    needed.map(|(name, path)| Ok((name, vec![path?]))).collect()
}
