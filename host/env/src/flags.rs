//! The engine's settings as a user gives them: flags on the command line, and keywords in Python.

use std::path::PathBuf;
use std::time::Duration;

use clap::ArgAction;
use clap::builder::{OsStringValueParser, PathBufValueParser, TypedValueParser};
use irgym_process::duration;
use irgym_protocol::Commands;
use irgym_protocol::os_text::{to_path, to_text};

use crate::{ProgramSpec, Project, Settings};

/// Which plugins, and under what limits.
#[derive(Clone, clap::Args)]
pub struct EngineFlags {
    /// Take programs, flags, commands, plugins, options and grants from a project file, and trust it
    #[arg(long, value_name = "irgym.toml", value_parser = PathBufValueParser::new().try_map(Project::load))]
    pub project: Option<Project>,

    /// The time for each command or pass [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration::parse, help_heading = "Commands")]
    pub timeout: Option<Duration>,

    /// The memory of each process that runs LLVM, in MiB [default: 4096, or less on a small machine]
    #[arg(long, value_name = "MIB", value_parser = mebibytes(), help_heading = "Commands")]
    pub worker_memory: Option<u32>,

    /// Load a plugin. It hides an installed or built-in one of the same name
    #[arg(long = "plugin", value_name = "FILE.wasm", help_heading = "Plugins")]
    pub plugins: Vec<PathBuf>,

    /// Let a plugin decide what LLVM's inliner inlines
    #[arg(long, value_name = "FILE.wasm", help_heading = "Plugins")]
    pub advisor: Option<PathBuf>,

    /// Set an option of a space or of a plugin
    #[arg(long = "option", value_name = "SPACE.NAME=VALUE", value_parser = pair, help_heading = "Plugins")]
    pub options: Vec<(String, String)>,

    /// Let a plugin read a folder
    #[arg(long, value_name = "PLUGIN=DIR", value_parser = clang_flag().try_map(|text| pair(&text)), help_heading = "Plugins")]
    pub allow_read: Vec<(String, String)>,

    /// The time for one call into a plugin [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration::parse, help_heading = "Plugins")]
    pub plugin_timeout: Option<Duration>,

    /// The memory of one plugin, in MiB [default: 1024]
    #[arg(long, value_name = "MIB", value_parser = mebibytes(), help_heading = "Plugins")]
    pub plugin_memory: Option<u32>,

    /// Leave out the plugins that come with irgym
    #[arg(long = "no-builtin-plugins", action = ArgAction::SetFalse, help_heading = "Plugins")]
    pub builtin_plugins: bool,
}

impl EngineFlags {
    /// The project's settings or the defaults, with these flags on top.
    pub fn settings(&self) -> Settings {
        let mut settings = self.project.as_ref().map_or_else(Settings::default, Project::settings);
        settings.timeout = self.timeout.unwrap_or(settings.timeout);
        settings.worker_memory = self.worker_memory.map_or(settings.worker_memory, |mib| u64::from(mib) << 20);
        settings.limits.time = self.plugin_timeout.unwrap_or(settings.limits.time);
        settings.limits.memory = self.plugin_memory.map_or(settings.limits.memory, |mib| (mib as usize) << 20);
        settings.plugins.extend(self.plugins.iter().cloned());
        settings.advisor = self.advisor.clone();
        settings.allow_read.extend(self.allow_read.iter().map(|(plugin, folder)| (plugin.clone(), to_path(folder))));
        settings.builtin_plugins = self.builtin_plugins;
        settings.options.extend(self.options.iter().cloned());
        settings
    }
}

/// The program that a user names. Its inputs and commands replace a project's, and its flags follow the project's.
pub fn program(settings: &Settings, inputs: &[String], flags: &[String], commands: Commands) -> ProgramSpec {
    let mut spec = settings.project.as_ref().map_or_else(|| ProgramSpec::new(inputs), Project::spec);
    if settings.project.is_some() && !inputs.is_empty() {
        // The project's paths start at its own folder, and these at the user's.
        let rooted = |input: &String| match std::path::absolute(to_path(input)) {
            Ok(path) if path.exists() => to_text(path.as_os_str()),
            _ => input.clone(),
        };
        spec.inputs = inputs.iter().map(rooted).collect();
    }
    spec.flags.extend_from_slice(flags);
    spec.commands.build = commands.build.or(spec.commands.build);
    spec.commands.run = commands.run.or(spec.commands.run);
    spec.timeout = settings.timeout;
    spec
}

/// Takes a flag for clang, a command or the name of a program, whatever its bytes.
pub fn clang_flag() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(|word| to_text(&word))
}

/// Takes an amount of memory.
pub fn mebibytes() -> impl TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..)
}

/// Reads `KEY=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or_else(|| "expected KEY=VALUE".into())
}
