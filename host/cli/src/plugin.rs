use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use irgym::{Engine, Error, Plugin, Settings, installed};
use irgym_authoring::{Built, Kind, Language};
use irgym_process::{Scratch, files, text};
use serde_json::json;

use crate::flags::EngineFlags;
use crate::{output, plugin_check, plugin_test};

/// Write, build, test, check and install plugins
#[derive(Args)]
#[command(after_help = "\
Example:
  irgym plugin new memory-ops --lang rust --kind cost
  irgym plugin build memory-ops -o memory-ops.wasm
  irgym observe builtin/crc32 --plugin memory-ops.wasm -s MemoryOps -s MemoryOpsOz")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a plugin from a template that builds as it is
    New {
        /// A new or empty folder. Its name is the plugin's
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[arg(long, default_value = "rust", value_parser = one_of(&Language::ALL, Language::name))]
        lang: Language,
        #[arg(long, default_value = "cost", value_parser = one_of(&Kind::ALL, Kind::name))]
        kind: Kind,
    },
    /// Compile a plugin's folder into one .wasm file, installing the toolchain if it is missing
    ///
    /// Building is not sandboxed: build only source that you trust.
    Build {
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// Where to write the plugin [default: NAME.wasm]
        #[arg(short, long, value_name = "FILE.wasm")]
        output: Option<PathBuf>,
    },
    Test(Box<plugin_test::Arguments>),
    Check(Box<plugin_check::Arguments>),
    /// Keep a copy of a plugin, so that every command and Python find it
    Install {
        #[arg(value_name = "FILE.wasm")]
        file: PathBuf,
    },
    /// Remove an installed plugin
    Remove {
        /// NAME for every version, or NAME@VERSION for one
        name: String,
    },
    /// List the installed and built-in plugins
    List {
        /// Print a JSON list
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        engine: Box<EngineFlags>,
    },
}

fn one_of<T: Copy + Send + Sync>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> {
    let named = move |text: String| all.iter().copied().find(|&it| name(it) == text).expect("clap checked the name");
    PossibleValuesParser::new(all.iter().copied().map(name)).map(named)
}

pub fn run(arguments: Arguments) -> Result<()> {
    match arguments.command {
        Command::New { folder, lang, kind } => new(&folder, lang, kind),
        Command::Build { folder, output } => build(&folder, output),
        Command::Test(arguments) => plugin_test::run(*arguments),
        Command::Check(arguments) => plugin_check::run(*arguments),
        Command::Install { file } => install(&file),
        Command::Remove { name } => remove(&name),
        Command::List { json, engine } => list(json, &engine),
    }
}

pub fn print(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", text::escape(&line.to_string()))?)
}

fn new(folder: &Path, language: Language, kind: Kind) -> Result<()> {
    let (name, space) = irgym_authoring::create(folder, language, kind)?;
    let folder = text::shell_join([folder.to_string_lossy()]);
    let usage = match kind {
        Kind::Observation => format!("observe builtin/crc32 --plugin {name}.wasm -s {space}"),
        Kind::Cost => format!("observe builtin/crc32 --plugin {name}.wasm -s {space} -s {space}Oz"),
        Kind::Split => format!("split builtin/crc32 --plugin {name}.wasm -o pieces"),
        Kind::Script => format!("script {name}.wasm builtin/crc32"),
        Kind::Advisor => format!("observe builtin/json --advisor {name}.wasm --passes 'clang<Oz>'"),
    };
    print(format_args!(
        "created the plugin {name}. Next:\n  irgym plugin test {folder}\n  irgym plugin build {folder} -o {name}.wasm\n  irgym {usage}"
    ))
}

/// Builds the plugin into `scratch` and loads it, so that no file is written for one that the host would refuse.
pub fn compile(folder: &Path, scratch: &Scratch) -> Result<(Built, Plugin)> {
    let wait = if Language::of(folder)? == Language::C { "" } else { " (a first build can take a minute)" };
    output::say(format_args!("building {}{wait}", text::escape_line(&folder.to_string_lossy())));
    let built = irgym_authoring::build(folder)?;
    if !built.warnings.trim().is_empty() {
        output::say(text::escape(built.warnings.trim_end()));
    }
    let path = scratch.write("plugin.wasm", &built.component)?;
    let plugin = describe(Path::new(&path)).map_err(|error| Error {
        message: error.message.replace(&path, &format!("built from {}", folder.display())),
        ..error
    })?;
    Ok((built, plugin))
}

fn build(folder: &Path, destination: Option<PathBuf>) -> Result<()> {
    destination.iter().try_for_each(|path| check_destination(path, folder))?;
    let (built, Plugin { manifest, source }) = compile(folder, &Scratch::new()?)?;
    let destination = destination.unwrap_or_else(|| format!("{}.wasm", manifest.name).into());
    check_destination(&destination, folder)?;
    files::write(&destination, &built.component)?;
    let (size, digest) = (built.component.len(), source.digest);
    let line = format!("built {manifest}: {}, {size} bytes, sha256 {digest}", destination.display());
    // The plugin may have gone to standard output.
    if files::replaced_by(&destination).is_none() {
        output::say(text::escape(&line));
        return Ok(());
    }
    print(line)
}

/// A plugin may replace another, but no file that it is built from.
fn check_destination(path: &Path, folder: &Path) -> irgym::Result<()> {
    if files::replaced_by(path).is_some_and(|(old, _)| files::is_plugin(&old)) {
        return files::check_writable(path);
    }
    let output = irgym::Output::new(path)?;
    let entries = [folder.into(), folder.join("src")].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let mut inputs = entries.map(|entry| entry.path()).filter(|file| file.extension().is_none_or(|it| it != "wasm"));
    inputs.try_for_each(|file| output.spare(&file))
}

fn describe(file: &Path) -> irgym::Result<Plugin> {
    Engine::without_plugins(Settings::default()).describe(file)
}

fn install(file: &Path) -> Result<()> {
    let plugin = describe(file)?;
    let replaced = if installed::install(&plugin)? { ", in place of another build of that version" } else { "" };
    print(format_args!("installed {}{replaced}", plugin.manifest))?;
    let engine = Engine::new(Settings::default())?;
    let catalog = engine.catalog()?;
    if catalog.all_plugins().any(|other| other.source.path.is_none() && other.manifest.name == plugin.manifest.name) {
        output::say(format_args!("it takes the place of the built-in {} until you remove it", plugin.manifest.name));
    }
    if let Some(clash) = plugin.manifest.spaces.iter().find_map(|space| catalog.observation(&space.name).err()) {
        output::say(format_args!("warning: {clash}"));
    }
    Ok(())
}

fn remove(name: &str) -> Result<()> {
    match installed::remove(name) {
        Ok(removed) => print(format_args!("removed {}", removed.join(", "))),
        Err(error) => {
            let mut settings = Settings::default();
            settings.installed_plugins = false;
            if error.kind == irgym::ErrorKind::Usage && Engine::new(settings)?.catalog()?.plugin(name).is_ok() {
                bail!("{name} is built in, and cannot be removed: --no-builtin-plugins leaves such plugins out");
            }
            // Like a missing file, this is a failure and not a wrong use of the command.
            bail!("{error}")
        }
    }
}

fn list(as_json: bool, flags: &EngineFlags) -> Result<()> {
    let engine = Engine::new(flags.settings())?;
    let catalog = engine.catalog()?;
    let is_hidden = |plugin: &Plugin| catalog.plugins().all(|visible| visible.source != plugin.source);
    let spaces = |plugin: &Plugin| plugin.manifest.spaces.iter().map(|space| space.name.clone()).collect::<Vec<_>>();
    let origin = |plugin: &Plugin| match &plugin.source.path {
        None => "built-in",
        Some(path) if path.starts_with(files::home().join("plugins")) => "installed",
        Some(_) => "file",
    };
    if as_json {
        let entries = catalog.all_plugins().map(|plugin| {
            json!({
                "name": plugin.manifest.name,
                "version": plugin.manifest.version,
                "sha256": plugin.source.digest,
                "spaces": spaces(plugin),
                "kind": kind(plugin),
                "description": plugin.manifest.description,
                "origin": origin(plugin),
                "hidden": is_hidden(plugin),
                "path": plugin.source.path.as_ref().map(|path| path.to_string_lossy()),
                "imports": plugin.manifest.imports,
            })
        });
        return Ok(output::json(&entries.collect())?);
    }
    let mut rows = vec![["PLUGIN", "KIND", "ORIGIN", "SHA256", "SPACES"].map(String::from).to_vec()];
    rows.extend(catalog.all_plugins().map(|plugin| {
        let origin = format!("{}{}", origin(plugin), if is_hidden(plugin) { ", hidden" } else { "" });
        vec![plugin.manifest.to_string(), kind(plugin), origin, plugin.source.digest.short(), spaces(plugin).join(" ")]
    }));
    Ok(output::table(&rows)?)
}

pub fn kind(plugin: &Plugin) -> String {
    format!("{:?}", plugin.manifest.kind).to_lowercase()
}
