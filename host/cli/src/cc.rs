use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::time::Duration;

use irgym::Settings;
use irgym_process::duration;
use irgym_tune::{Cc, Task};

use crate::flags::pair;

/// Clang has no time limit, so this is only for a compile that has hung.
const TIMEOUT: Duration = Duration::from_secs(3600);

/// Stand in for a build's compiler, to record the build, to follow a recipe, or to use a preset or an advisor
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("task"),
    group = clap::ArgGroup::new("any").args(["record", "recipe", "preset", "advisor"]).multiple(true).required(true),
    override_usage = "irgym cc (--record DIR | --recipe FILE | --preset size) [--strict] [COMPILER] ARGUMENTS...
       irgym cc --advisor FILE.wasm [--preset size] [--strict] [COMPILER] ARGUMENTS...",
    after_help = "Examples:
  make CC=\"irgym cc --preset size arm-none-eabi-gcc\"
  make CC=\"irgym cc --record $PWD/recorded arm-none-eabi-gcc\"
  make CC=\"irgym cc --recipe $PWD/tuned/recipe.json arm-none-eabi-gcc\""
)]
pub struct Arguments {
    /// Build as usual, and keep a record here for `irgym tune`
    #[arg(long, value_name = "DIR", group = "task")]
    record: Option<PathBuf>,

    /// The recipe.json that `irgym tune` wrote
    #[arg(long, value_name = "FILE", group = "task")]
    recipe: Option<PathBuf>,

    /// Compile with the settings that win on most programs, with no search and no recipe
    #[arg(long, value_name = "NAME", value_parser = ["size"], group = "task")]
    preset: Option<String>,

    /// Let a plugin decide what LLVM's inliner inlines. A recipe that was tuned with one has its decisions already
    #[arg(long, value_name = "FILE.wasm", conflicts_with_all = ["record", "recipe"])]
    advisor: Option<PathBuf>,

    /// Set an option of the advisor
    #[arg(long = "option", value_name = "PLUGIN.NAME=VALUE", value_parser = pair, requires = "advisor")]
    options: Vec<(String, String)>,

    /// Let the advisor read a folder
    #[arg(long, value_name = "PLUGIN=DIR", value_parser = pair, requires = "advisor")]
    allow_read: Vec<(String, String)>,

    /// The time for one of its decisions [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration::parse, requires = "advisor")]
    plugin_timeout: Option<Duration>,

    /// Fail where the recipe is stale, or it or the preset does not apply
    #[arg(long)]
    strict: bool,

    /// A clang or GCC driver, by default clang 22, and whatever it takes
    #[arg(value_name = "ARGUMENTS", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let mut settings = Settings::default();
    // Nor has it a memory limit, and a build must not fail on what was tuned with a higher one.
    (settings.timeout, settings.worker_memory) = (TIMEOUT, u64::MAX);
    (settings.advisor, settings.builtin_plugins, settings.installed_plugins) = (arguments.advisor, false, false);
    settings.options.extend(arguments.options);
    settings.allow_read.extend(arguments.allow_read.into_iter().map(|(plugin, folder)| (plugin, folder.into())));
    settings.limits.time = arguments.plugin_timeout.unwrap_or(settings.limits.time);
    let task = arguments.record.map(Task::Record).or(arguments.recipe.map(Task::Follow));
    let task = task.or(arguments.preset.map(|_| Task::SizePreset)).unwrap_or(Task::Advise);
    let status = Cc { task, is_strict: arguments.strict }.run(&arguments.words, &settings)?;
    if !status.success() {
        // The compiler has said why.
        std::process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1));
    }
    Ok(())
}
