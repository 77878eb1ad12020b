//! The one place that says what a baseline is: the module that clang's own passes leave at a level.
//!
//! A level reaches further than the pipeline. It sets macros and attributes in the front end, and the effort of the back
//! end. So source is compiled again for the level, and IR is given the level's attributes.

use std::rc::Rc;
use std::sync::Arc;

use irgym_llvm::Module;
use irgym_protocol::{Input, Level, Result, Source};
use irgym_toolchain::{cc1, snapshot};

use crate::program::Program;
use crate::watchdog;

/// The baseline's module, and the program as which it is lowered. That of `O0` is the start module.
pub fn of(program: &Rc<Program>, level: Level) -> Result<(Module, Rc<Program>)> {
    let program = program.as_loaded();
    if level == Level::O0 {
        return Ok((start_of(program)?, program.clone()));
    }
    let (mut module, job) = if program.sources.is_empty() {
        let mut module = start_of(program)?;
        module.set_level(level);
        (module, None)
    } else if is_compiled_for(program, level) {
        (start_of(program)?, None)
    } else {
        let parts = program.sources.iter().map(|(input, source)| part(input, source.as_deref(), level));
        let (inputs, jobs): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        // Every other state is a parse of bitcode too, and the names that passes give depend on that.
        let bitcode = watchdog::in_llvm("its reader", || Module::link(&inputs).map(|module| module.to_bitcode()))?;
        (parse(program, &bitcode)?, jobs.into_iter().collect::<Option<_>>().and_then(cc1::for_all))
    };
    let program = Rc::new(program.at(level, job));
    program.lowering()?.optimise(&program.module_id, &mut module, level)?;
    Ok((module, program))
}

/// Whether the baseline is no more than clang's pipeline on the start module.
pub fn is_only_passes(program: &Program, level: Level) -> Result<bool> {
    match program.sources.is_empty() {
        true => Ok(!start_of(program)?.set_level(level)),
        false => Ok(is_compiled_for(program, level)),
    }
}

fn is_compiled_for(program: &Program, level: Level) -> bool {
    program.sources.iter().all(|(_, source)| source.as_ref().is_some_and(|source| source.level == Some(level)))
}

/// One of the program's modules as the front end would make it for the level, and how clang would go on.
fn part(input: &Arc<Input>, source: Option<&Source>, level: Level) -> Result<(Input, Option<Vec<String>>)> {
    let (bytes, job) = match source {
        Some(Source { for_speed: Some(made), .. }) => {
            ((if level == Level::O3 { made } else { input }).bytes.clone(), None)
        }
        Some(source) => {
            let made = snapshot::front_end(source, Some(level), watchdog::timeout())?;
            (made.bitcode, Some(made.job))
        }
        None => {
            let mut module = watchdog::in_llvm("its reader", || Module::link([&**input]))?;
            module.set_level(level);
            (watchdog::in_llvm("its writer", || module.to_bitcode()), None)
        }
    };
    Ok((Input { name: input.name.clone(), bytes }, job))
}

fn start_of(program: &Program) -> Result<Module> {
    parse(program, &program.start)
}

fn parse(program: &Program, bitcode: &[u8]) -> Result<Module> {
    watchdog::in_llvm("its reader", || Module::from_bitcode(&program.module_id, bitcode))
}
