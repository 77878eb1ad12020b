use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::time::Duration;

use irgym::Settings;
use irgym_tune::Recipe;

/// Clang has no time limit, so this is only for a compile that has hung.
const TIMEOUT: Duration = Duration::from_secs(3600);

/// Stand in for clang, compiling the files of a recipe as `irgym tune` did
#[derive(clap::Args)]
#[command(after_help = "Example:\n  make CC=\"irgym cc --recipe tuned/recipe.json\"")]
pub struct Arguments {
    /// The recipe.json that `irgym tune` wrote
    #[arg(long, value_name = "FILE")]
    recipe: PathBuf,

    /// Whatever clang takes
    #[arg(value_name = "CLANG_ARGUMENTS", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let mut settings = Settings::default();
    // Nor has it a memory limit, and a build must not fail on what was tuned with a higher one.
    (settings.timeout, settings.worker_memory) = (TIMEOUT, u64::MAX);
    let status = irgym_tune::cc(&Recipe::read(&arguments.recipe)?, &arguments.words, &settings)?;
    if !status.success() {
        // Clang has said why.
        std::process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1));
    }
    Ok(())
}
