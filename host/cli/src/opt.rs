use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use irgym::{ActionSpace, Engine, Env, Format, Output};

use crate::flags::{EngineFlags, ProgramFlags};

/// Apply passes to a program, and write the module
#[derive(Args)]
#[command(after_help = "\
Examples:
  irgym opt a.c b.c --passes 'default<Oz>' -o small.bc
  irgym opt builtin/crc32 --passes sroa -o -")]
pub struct Arguments {
    /// Passes to apply, as for `opt -passes`, or as flags such as '-sroa -gvn'. -Oz is the pipeline of `clang -Oz`, and 'baseline<Oz>' what it ships
    #[arg(long, value_name = "PIPELINE", allow_hyphen_values = true)]
    passes: Option<String>,

    /// Bitcode, or text if it ends in .ll. `-` is text on standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    program: ProgramFlags,

    #[command(flatten)]
    engine: EngineFlags,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let output = module_output(&arguments.output)?;
    let actions = ActionSpace::read(arguments.passes.as_deref().unwrap_or_default())?;
    let engine = Engine::without_plugins(arguments.engine.settings());
    let mut env = Env::on(&engine, arguments.program.spec(engine.settings()).load()?)?;
    output.iter().try_for_each(|output| output.spare_env(&env))?;
    env.step_with(&actions, &[], &[])?;
    write_module(&mut env, output)
}

/// In the form that the path's name asks for. `None` is standard output.
pub fn module_output(path: &Path) -> irgym::Result<Option<Output>> {
    let format =
        if path.extension().is_some_and(|extension| extension == "ll") { Format::Text } else { Format::Bitcode };
    (path != "-").then(|| Output::for_module(path, format)).transpose()
}

pub fn write_module(env: &mut Env, output: Option<Output>) -> Result<()> {
    match output {
        Some(output) => Ok(output.write_module(env)?),
        None => Ok(std::io::stdout().write_all(&env.export(Format::Text)?)?),
    }
}
