//! `irgym.toml`: what an experiment needs in order to be repeated.
//!
//! A project file can run commands and grant folders, so irgym never looks for one. The user has to name it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use irgym_process::files;
use irgym_protocol::{Commands, Digest, Error, Plugin, Result};
use irgym_toolchain::Template;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Catalog, Grantees, ProgramSpec, Settings};

const FORMAT: i64 = 1;
const MAX_BYTES: u64 = 1 << 20;

/// A project file that has been read. Its relative paths start at its own folder.
#[derive(Clone, Debug)]
pub struct Project(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    source: Source,
    folder: PathBuf,
    file: File,
    /// By `SPACE.NAME` or `PLUGIN.NAME`, each spanning its key.
    options: BTreeMap<String, Spanned<String>>,
    timeout: Option<Duration>,
}

#[derive(Debug)]
struct Source {
    path: PathBuf,
    text: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: i64,
    programs: Vec<String>,
    flags: Vec<String>,
    build: Option<Spanned<String>>,
    run: Option<Spanned<String>>,
    timeout: Option<Spanned<f64>>,
    worker_memory: Option<NonZero<u32>>,
    plugins: Vec<Spanned<Pin>>,
    #[serde(rename = "options")]
    _options: toml::Table,
    grants: Grants,
}

/// A plugin's file, or the name of one that is installed or built in.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pin {
    path: Option<PathBuf>,
    name: Option<String>,
    sha256: Option<Digest>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Grants {
    commands: Option<Vec<Spanned<String>>>,
    read: BTreeMap<String, Spanned<PathBuf>>,
}

impl Project {
    /// Reads a project file, or the `irgym.toml` in a folder. Nothing is run.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let source = Source::read(if path.is_dir() { path.join("irgym.toml") } else { path.into() })?;
        let invalid = |cause: toml::de::Error| {
            source.error(
                cause.span().map_or(0, |span| span.start),
                cause.message().replace("unknown field", "unknown key"),
            )
        };
        let document = DeTable::parse(&source.text).map_err(invalid)?;
        // A newer file may have keys that would otherwise be reported as mistakes.
        source.check_format(document.get_ref())?;
        let file: File = toml::from_str(&source.text).map_err(invalid)?;
        let mut options = BTreeMap::new();
        if let Some(DeValue::Table(table)) = document.get_ref().get("options").map(Spanned::get_ref) {
            source.flatten(table, "", &mut options)?;
        }
        if let Some(pin) = file.plugins.iter().find(|pin| pin.get_ref().path.is_some() == pin.get_ref().name.is_some())
        {
            return Err(source.error(pin.span().start, "a plugin needs either `path` or `name`"));
        }
        for (role, command) in [("the build command", &file.build), ("the run command", &file.run)] {
            if let Some(command) = command {
                Template::parse(role, command.get_ref()).map_err(|error| source.error(command.span().start, error))?;
            }
        }
        let timeout = file.timeout.as_ref().map(|seconds| {
            let timeout = Duration::try_from_secs_f64(*seconds.get_ref()).ok().filter(|timeout| !timeout.is_zero());
            timeout.ok_or_else(|| source.error(seconds.span().start, "`timeout` must be a number of seconds above 0"))
        });
        let timeout = timeout.transpose()?;
        drop(document);
        let mut folder = files::current_directory()?.join(&source.path);
        folder.pop();
        Ok(Self(Arc::new(Parsed { source, folder, file, options, timeout })))
    }

    /// The file, as an absolute path.
    pub fn path(&self) -> PathBuf {
        self.0.folder.join(self.0.source.path.file_name().unwrap_or_default())
    }

    /// The folder that holds the file.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// Its plugins, options, folder grants and limits. An engine made from these verifies the checksums.
    pub fn settings(&self) -> Settings {
        let Parsed { folder, file, options, timeout, .. } = &*self.0;
        let defaults = Settings::default();
        Settings {
            timeout: timeout.unwrap_or(defaults.timeout),
            worker_memory: file.worker_memory.map_or(defaults.worker_memory, |mib| u64::from(mib.get()) << 20),
            plugins: file.plugins.iter().filter_map(|pin| Some(folder.join(pin.get_ref().path.as_ref()?))).collect(),
            options: options.iter().map(|(key, value)| (key.clone(), value.get_ref().clone())).collect(),
            allow_read: file
                .grants
                .read
                .iter()
                .map(|(name, path)| (name.clone(), folder.join(path.get_ref())))
                .collect(),
            project: Some(self.clone()),
            ..defaults
        }
    }

    /// Its programs, flags and commands, and the plugins that may use those commands.
    pub fn spec(&self) -> ProgramSpec {
        let Parsed { folder, file, timeout, .. } = &*self.0;
        let mut spec = ProgramSpec::new(&file.programs);
        spec.flags = file.flags.clone();
        let [build, run] = [&file.build, &file.run].map(|command| command.clone().map(Spanned::into_inner));
        spec.commands = Commands { build, run };
        spec.directory = Some(folder.clone());
        spec.timeout = timeout.unwrap_or(spec.timeout);
        let names = |names: &Vec<Spanned<String>>| names.iter().map(|name| name.get_ref().clone()).collect();
        spec.grantees = file.grants.commands.as_ref().map(names).map(Grantees::Named);
        spec
    }

    /// Fails if the project pins this file to another checksum. It is asked before any of the file's code runs.
    pub(crate) fn check_file(&self, path: &Path, digest: Digest) -> Result<()> {
        let is_it = |pin: &&Spanned<Pin>| pin.get_ref().path.as_ref().is_some_and(|it| self.0.folder.join(it) == path);
        self.0.file.plugins.iter().filter(is_it).try_for_each(|pin| self.check_pin(pin, path.display(), digest))
    }

    /// The plugins that the project pins by name, each checked against its checksum.
    pub(crate) fn pinned(&self, catalog: &Catalog) -> Result<Vec<Arc<Plugin>>> {
        let named = self.0.file.plugins.iter().filter_map(|pin| Some((pin, pin.get_ref().name.as_ref()?)));
        let checked = named.map(|(pin, name)| {
            let plugin = catalog.plugin(name).map_err(|error| self.blame(pin, error))?;
            self.check_pin(pin, &plugin.manifest, plugin.source.digest).map(|()| plugin.clone())
        });
        checked.collect()
    }

    /// Fails, naming the line, if an option or a grant is for something that no plugin has.
    pub(crate) fn check_names(&self, catalog: &Catalog) -> Result<()> {
        for (key, value) in &self.0.options {
            catalog.check_option(key).map_err(|error| self.blame(value, error))?;
        }
        for name in self.0.file.grants.commands.iter().flatten() {
            catalog.check_name(name.get_ref()).map_err(|error| self.blame(name, error))?;
        }
        let mut folders = self.0.file.grants.read.iter();
        folders.try_for_each(|(name, path)| catalog.check_name(name).map_err(|error| self.blame(path, error)))
    }

    fn check_pin(&self, pin: &Spanned<Pin>, plugin: impl Display, digest: Digest) -> Result<()> {
        let problem = match pin.get_ref().sha256 {
            Some(pinned) if pinned == digest => return Ok(()),
            Some(_) => "is not the one that the project pins",
            None => "has no checksum",
        };
        let error = self.0.source.error(pin.span().start, format_args!("the plugin {plugin} {problem}"));
        Err(error.note(format_args!("if you trust it as it is now, write:\nsha256 = \"{digest}\"")))
    }

    fn blame<T>(&self, item: &Spanned<T>, error: Error) -> Error {
        self.0.source.error(item.span().start, error)
    }
}

impl Source {
    fn read(path: PathBuf) -> Result<Self> {
        Ok(Self { text: files::read_text(&path, MAX_BYTES)?, path })
    }

    fn check_format(&self, document: &DeTable) -> Result<()> {
        let Some(value) = document.get("format") else { return Ok(()) };
        let number = value.get_ref().as_integer().and_then(|it| i64::from_str_radix(it.as_str(), it.radix()).ok());
        let problem = match number {
            Some(FORMAT) => return Ok(()),
            Some(newer) if newer > FORMAT => {
                format!("its format is {newer}, and this irgym reads {FORMAT}: upgrade irgym")
            }
            _ => format!("`format` must be {FORMAT}"),
        };
        Err(self.error(value.span().start, problem))
    }

    /// `A.b = 1`, `"A.b" = 1` and `b = 1` under `[options.A]` all set `A.b`.
    fn flatten(&self, table: &DeTable, prefix: &str, options: &mut BTreeMap<String, Spanned<String>>) -> Result<()> {
        for (key, value) in table {
            let name = format!("{prefix}{}", key.get_ref());
            let text = match value.get_ref() {
                DeValue::Table(inner) => {
                    self.flatten(inner, &format!("{name}."), options)?;
                    continue;
                }
                DeValue::String(text) => Some(text.to_string()),
                DeValue::Integer(it) => i64::from_str_radix(it.as_str(), it.radix()).ok().map(|it| it.to_string()),
                DeValue::Float(number) => Some(number.as_str().into()),
                DeValue::Boolean(truth) => Some(truth.to_string()),
                _ => None,
            };
            let error = |problem| self.error(key.span().start, format_args!("the option {name} {problem}"));
            let text = text.ok_or_else(|| error("must be a string, a number, true or false"))?;
            if options.insert(name.clone(), Spanned::new(key.span(), text)).is_some() {
                return Err(error("is set twice"));
            }
        }
        Ok(())
    }

    fn error(&self, offset: usize, problem: impl Display) -> Error {
        let line = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        Error::input(format_args!("{}, line {line}: {problem}", self.path.display()))
    }
}
