//! The user's build and run commands.

use std::rc::Rc;
use std::time::{Duration, Instant};

use irgym_llvm::tables;
use irgym_process::{Finished, Scratch, Template, text, tools};
use irgym_protocol::{Error, Result};

use crate::program::Program;
use crate::state::State;
use crate::{command_warnings, link, watchdog};

pub const MAX_ARTIFACT_BYTES: u64 = 512 << 20;
const OUTPUT: &str = "out";

/// What a build made. Its folder is new, so an older output can never be taken for it.
pub struct Artifact {
    program: Rc<Program>,
    scratch: Scratch,
    pub elapsed: Duration,
}

impl Artifact {
    pub fn build(state: &State) -> Result<Self> {
        let started = Instant::now();
        let program = &state.program;
        let text = program.commands.build.clone().map_or_else(|| default_link(state), Ok)?;
        let template = Template::parse("the build command", &text)?.writing_to_out();
        command_warnings::about(&template, &program.target()).into_iter().for_each(link::warn);

        let scratch = Scratch::new()?;
        let mut variables = compilers(&template)?;
        variables.push(("IN", vec![scratch.write("module.bc", state.bitcode()?)?]));
        // A command that names neither may be a script that reads them from its environment.
        if template.mentions("OBJ") || !template.mentions("IN") {
            variables.push(("OBJ", vec![scratch.write("module.o", state.object()?)?]));
        }
        variables.push(("OUT", vec![scratch.word(OUTPUT)]));
        template.command(&variables).directory(&program.directory).temporaries_in(&scratch).run(watchdog::timeout())?;
        if scratch.size(OUTPUT).is_none() {
            return Err(Error::command(format_args!("the build command succeeded but wrote no file at $OUT: {text}")));
        }
        Ok(Self { program: program.clone(), scratch, elapsed: started.elapsed() })
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.scratch.read(OUTPUT, MAX_ARTIFACT_BYTES)
    }

    /// Runs the run command. Death by a signal is an error, and any exit status is not.
    pub fn run(&self) -> Result<Finished> {
        let missing = || Error::denied("the program has no run command: give one with --run (`run=` in Python)");
        let template = Template::parse("the run command", self.program.commands.run.as_ref().ok_or_else(missing)?)?;
        let mut variables = compilers(&template)?;
        variables.push(("BIN", vec![self.scratch.word(OUTPUT)]));
        let mut command = template.command(&variables).directory(&self.program.directory).temporaries_in(&self.scratch);
        let finished = command.finish(watchdog::timeout())?;
        if finished.status.code().is_some() { Ok(finished) } else { Err(command.failure(&finished)) }
    }
}

/// `$CC` and `$CXX`. A missing clang matters only to a command that names it.
fn compilers(template: &Template) -> Result<Vec<(&'static str, Vec<String>)>> {
    let found = [("CC", tools::clang()), ("CXX", tools::clangxx())].into_iter();
    let needed = found.filter(|(name, path)| path.is_ok() || template.mentions(name));
    needed.map(|(name, path)| Ok((name, vec![path?]))).collect()
}

/// The build of a program that has only a run command.
fn default_link(state: &State) -> Result<String> {
    let Program { commands, flags, .. } = &*state.program;
    if commands.run.is_none() {
        return Err(Error::denied("the program has no build command: give one with --build (`build=` in Python)"));
    }
    let is_cpp = |name: &String| ["_Z", "__cxa_", "__gxx_"].iter().any(|prefix| name.starts_with(prefix));
    let driver = if tables::function_names(state.module()?).iter().any(is_cpp) { "$CXX" } else { "$CC" };
    let flags = text::shell_join(flags.iter().filter(|flag| !flag.starts_with("-D")));
    Ok(format!("{driver} --target={} -Qunused-arguments $OBJ {flags} -lm -o $OUT", state.program.target()))
}
