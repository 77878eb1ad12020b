//! A module, built and run by the user's commands.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use irgym_llvm::stack::StackUse;
use irgym_llvm::targets;
use irgym_process::Finished;
use irgym_protocol::{Error, Result};
use irgym_toolchain::build::{self, Inputs, Site};
use irgym_toolchain::doubts::{self, Subject};
use irgym_toolchain::{Arguments, Stage, Template};

use crate::once::try_init;
use crate::program::{Program, are_akin};
use crate::{link, watchdog};

/// What a build may need of a module. Each is made only if it does.
pub trait Buildable {
    fn as_bitcode(&self) -> Result<&[u8]>;
    fn as_object(&self) -> Result<&[u8]>;
    fn function_names(&self) -> Result<Vec<String>>;
}

/// What a build made.
pub struct Artifact {
    program: Rc<Program>,
    site: Site,
    pub elapsed: Duration,
    stack_use: OnceCell<StackUse>,
}

impl Artifact {
    pub fn build(program: &Rc<Program>, module: &impl Buildable) -> Result<Self> {
        let (started, command) = (Instant::now(), command(program, module)?);
        // A command that names neither may be a script that reads them from its environment.
        let object = (command.mentions("OBJ") || !command.mentions("IN")).then(|| module.as_object()).transpose()?;
        let site = Site::new(&program.directory)?;
        let inputs = Inputs { bitcode: Some(module.as_bitcode()?), objects: object.as_slice() };
        site.build(&command, inputs, watchdog::timeout())?;
        Ok(Self { program: program.clone(), site, elapsed: started.elapsed(), stack_use: OnceCell::new() })
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.site.output()
    }

    pub fn stack_use(&self) -> Result<&StackUse> {
        let read =
            || stack_use(&self.bytes()?).map_err(|error| error.context("cannot read what the build command made"));
        try_init(&self.stack_use, read)
    }

    /// Runs the run command, in one of [`Site`]'s ways.
    pub fn run_by(&self, run: fn(&Site, &Template, Duration) -> Result<Finished>) -> Result<Finished> {
        let missing = || Error::denied("the program has no run command: give one with --run (`run=` in Python)");
        let command = Template::parse("the run command", self.program.commands.run.as_ref().ok_or_else(missing)?)?;
        run(&self.site, &command, watchdog::timeout())
    }
}

pub fn stack_use(file: &[u8]) -> Result<StackUse> {
    watchdog::in_llvm("its disassembler", || StackUse::of(file))
}

fn command(program: &Program, module: &impl Buildable) -> Result<Template> {
    let target = program.target();
    match (&program.commands.build, &program.commands.run) {
        (Some(text), _) => build::command(&completed(program, module, text)?),
        (None, Some(_)) => {
            let (flags, names) = (Arguments::from_text(&program.flags, &program.directory)?, module.function_names()?);
            build::command(&build::default_link(&target, &flags, build::are_cxx(names.iter().map(String::as_str))))
        }
        (None, None) => {
            Err(Error::denied("the program has no build command: give one with --build (`build=` in Python)"))
        }
    }
}

/// A typed command as it is run. On source, it builds for the same target and with the same flags as `$OBJ`.
fn completed(program: &Program, module: &impl Buildable, text: &str) -> Result<String> {
    let stage_of = |text: &str| Template::parse("the build command", text).map(|it| Stage::of(&it, &program.directory));
    let Some(stage) = stage_of(text)? else { return Ok(text.into()) };
    let flags = Arguments::from_text(&program.flags, &program.directory)?;
    let flags = flags.with_configs(&program.directory).unwrap_or(flags);
    let (target, host) = (program.target(), targets::host_triple());
    let subject = Subject { flags: &flags, target: &target, host: &host, are_akin };

    let is_source = program.takes_command_flags;
    let foreign = Some(&*target).filter(|target| !targets::same(target, &host));
    let text = stage.completed(&flags, foreign, program.level).filter(|_| is_source).unwrap_or_else(|| text.into());
    let stage = stage_of(&text)?.unwrap_or(stage);
    match is_source {
        true => doubts::refuse(&stage, &subject)?,
        false => doubts::about(&stage, &subject).for_each(link::warn),
    }
    if let Some(warning) = doubts::optimising(&stage)
        && module.as_bitcode()? != &program.start[..]
    {
        link::warn(warning);
    }
    Ok(text)
}
