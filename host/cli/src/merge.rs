use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use irgym::{Engine, Env, Program, Settings, split};

use crate::opt::{module_output, write_module};

/// Merge the pieces from `irgym split` into one module
#[derive(Args)]
#[command(after_help = "\
Examples:
  irgym merge pieces/*.bc -o whole.bc
  irgym merge pieces -o whole.ll")]
pub struct Arguments {
    /// Every piece once, in any order, as bitcode or text. A folder stands for its .bc and .ll files
    #[arg(value_name = "PIECE", required = true)]
    pieces: Vec<PathBuf>,

    /// Bitcode, or text if it ends in .ll. `-` is text on standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The time for the merge [default: 60]
    #[arg(long, value_name = "TIME", value_parser = irgym_process::duration::parse)]
    timeout: Option<Duration>,

    /// The memory for the merge, in MiB [default: 4096, or less on a small machine]
    #[arg(long, value_name = "MIB", value_parser = irgym::flags::mebibytes())]
    worker_memory: Option<u32>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let (output, pieces) = (module_output(&arguments.output)?, split::piece_files(&arguments.pieces)?);
    output.iter().try_for_each(|output| pieces.iter().try_for_each(|piece| output.spare(piece)))?;
    let mut settings = Settings::default();
    settings.timeout = arguments.timeout.unwrap_or(settings.timeout);
    settings.worker_memory = arguments.worker_memory.map_or(settings.worker_memory, |mib| u64::from(mib) << 20);
    let engine = Engine::without_plugins(settings);
    let whole = Program::from_ir("the merged module", split::merge_files(&engine, &pieces)?)?;
    write_module(&mut Env::on(&engine, whole)?, output)
}
