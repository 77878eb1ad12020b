//! What to tune: files and their flags.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use irgym::ProgramSpec;
use irgym_process::files;
use irgym_protocol::compile::Bytes;
use irgym_protocol::{Error, Level, Notice, Result};
use irgym_toolchain::database::{self, Entry, normalised};
use irgym_toolchain::gcc;
use irgym_toolchain::words::{from_text, to_text};
use irgym_toolchain::{Arguments, Compile, Compiler, Driver, Language, Stage};

/// For a question to clang's driver, which compiles nothing.
pub(crate) const ASKING_TIMEOUT: Duration = Duration::from_secs(60);

/// One file or dataset program, and how the user's build compiles it.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub input: String,
    /// With no input, output or response file among them.
    pub(crate) flags: Arguments,
    /// Absolute. Relative paths start here.
    pub directory: PathBuf,
    /// Whether a compilation database gave the flags, which are then all that the build has for it.
    pub(crate) is_listed: bool,
    /// The GCC that a database compiles it with, and the flags that `flags` were translated from.
    pub(crate) gcc: Option<(Compiler, Arguments)>,
    /// That GCC's object, where it is the baseline.
    pub(crate) own_object: Option<Bytes>,
}

impl Source {
    /// A program in the current directory.
    pub fn new(input: &str, flags: &[String]) -> Result<Self> {
        let directory = files::current_directory()?;
        Self::within(&directory, input, &Arguments::from_text(flags, &directory)?, None)
    }

    /// With these very flags.
    pub(crate) fn bare(directory: &Path, input: &str, flags: Arguments) -> Self {
        Self { input: input.into(), flags, directory: directory.into(), is_listed: false, gcc: None, own_object: None }
    }

    /// `output` is the object that the build makes of it, if that is known.
    fn within(directory: &Path, input: &str, flags: &Arguments, output: Option<&str>) -> Result<Self> {
        let mut source = Self::bare(directory, input, flags.flags());
        if let Some(name) = source.clang_input() {
            let output = output.map(from_text).or(flags.output().map(Into::into));
            source.flags = source.compile(&name, ASKING_TIMEOUT).as_if_written_to(output.as_deref())?;
        }
        Ok(source)
    }

    /// Programs, and the entries of any that is a `compile_commands.json`, to whose flags `flags` are added. Relative
    /// paths start at an absolute `directory`.
    pub fn all_in(
        directory: &Path,
        inputs: &[String],
        flags: &[String],
        notify: &dyn Fn(&Notice),
    ) -> Result<Vec<Self>> {
        let flags = Arguments::from_text(flags, directory)?;
        let mut sources: Vec<Self> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for input in inputs {
            let named = match input.ends_with(".json") {
                true => Self::listed_in(&directory.join(from_text(input)), &flags)?,
                false => vec![Self::within(directory, input, &flags, None)?],
            };
            for source in named {
                if seen.insert((source.identity(), source.flags.clone())) {
                    sources.push(source);
                } else {
                    let warning = format!("{} is listed more than once, and only the first counts", source.input);
                    notify(&Notice::Warning(warning));
                }
            }
        }
        Ok(sources)
    }

    /// Assembly and other languages are left to the build.
    fn listed_in(database: &Path, extra: &Arguments) -> Result<Vec<Self>> {
        let source = |entry: Entry| {
            let cannot = |error: Error| error.context(format_args!("cannot tune {}", entry.file));
            let flags = Arguments::read(entry.flags.words().chain(extra.words()), &entry.directory).map_err(cannot)?;
            database::check_target(entry.unknown_compiler.as_deref(), &flags).map_err(cannot)?;
            // Flags that only clang has make it a build of clang's.
            let gcc = entry.gcc.filter(|_| gcc::knows(extra)).map(|(compiler, own)| (compiler, own.and(extra.words())));
            Ok(Self {
                is_listed: true,
                gcc,
                ..Self::within(&entry.directory, &entry.file, &flags, entry.output.as_deref())?
            })
        };
        let entries = Entry::read_all(database)?.into_iter().filter(|entry| entry.language() != Language::Other);
        let sources = entries.map(source).collect::<Result<Vec<_>>>()?;
        if sources.is_empty() {
            return Err(Error::input(format_args!("{} lists no C or C++ file", database.display())));
        }
        Ok(sources)
    }

    /// The same source, with the flags of a build command that bear on it. IR takes none.
    pub(crate) fn built_by(&self, build: &Stage, text: &str, timeout: Duration) -> Result<Self> {
        let flags = match self.path() {
            // Only loading a dataset's program shows whether it is source.
            None => {
                let mut spec = self.spec(timeout);
                spec.commands.build = Some(text.into());
                spec.load()?.flags().to_vec()
            }
            Some(_) if self.is_listed || self.clang_input().is_none() => return Ok(self.clone()),
            Some(_) => build.with_flags(&self.flags.to_text(), Driver { directory: &self.directory, timeout })?,
        };
        let flags = Arguments::from_text(&flags, &self.directory)?;
        match self.flags.has("-gsplit-dwarf*") {
            // Its side file has been named already.
            true => Ok(Self { flags, ..self.clone() }),
            false => Self::within(&self.directory, &self.input, &flags, None),
        }
    }

    pub(crate) fn spec(&self, timeout: Duration) -> ProgramSpec {
        let mut spec = ProgramSpec::new([&self.input]);
        (spec.flags, spec.directory, spec.timeout) = (self.flags.to_text(), Some(self.directory.clone()), timeout);
        spec
    }

    /// The same source, with flags that compile it at a level in place of any `-O` of its own.
    pub(crate) fn at_level(&self, level: Level, timeout: Duration) -> Result<Self> {
        let added = match self.clang_input() {
            Some(name) => self.compile(&name, timeout).level_flags(level).map_err(|error| self.blame(error))?,
            None => vec![format!("-{level}")],
        };
        Ok(Self { flags: self.flags.and(added), ..self.clone() })
    }

    /// Real clang's object, if this is a file of C or C++.
    pub(crate) fn clang_object(&self, timeout: Duration) -> Result<Option<Bytes>> {
        let object = self.clang_input().map(|name| self.compile(&name, timeout).object()).transpose();
        Ok(object.map_err(|error| self.blame(error))?.map(|object| Bytes::new(object.into())))
    }

    fn compile<'a>(&'a self, name: &'a OsString, timeout: Duration) -> Compile<'a> {
        Compile { driver: Driver { directory: &self.directory, timeout }, flags: &self.flags, name, text: None }
    }

    fn blame(&self, error: Error) -> Error {
        error.context(format_args!("cannot compile {}", self.input))
    }

    pub(crate) fn gcc_name(&self) -> Option<String> {
        Some(to_text(self.gcc.as_ref()?.0.word.as_ref()?))
    }

    /// Equal for two sources of one file or dataset program.
    pub(crate) fn identity(&self) -> PathBuf {
        self.path().unwrap_or_else(|| self.input.clone().into())
    }

    /// The file, unless this is a dataset program.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        let path = self.directory.join(self.file_name());
        path.is_file().then(|| normalised(&path))
    }

    /// What the build calls the file, if it is C or C++.
    pub(crate) fn clang_input(&self) -> Option<OsString> {
        self.path()
            .filter(|path| Language::of(path, None) != Language::Ir && self.flags.language_of(path).is_source())?;
        Some(self.file_name())
    }

    pub(crate) fn file_name(&self) -> OsString {
        match self.input.strip_prefix("file://") {
            Some(path) => OsString::from_vec(percent_encoding::percent_decode(from_text(path).as_bytes()).collect()),
            None => from_text(&self.input),
        }
    }

    /// What a recipe calls it: its path from `root`, or its name alone if it lies elsewhere.
    pub(crate) fn relative_name(&self, root: &Path) -> String {
        let Some(path) = self.path() else { return self.input.trim_start_matches("benchmark://").into() };
        let inside = path.strip_prefix(root).ok().filter(|_| root.parent().is_some());
        to_text(inside.map(Path::as_os_str).or(path.file_name()).unwrap_or_default())
    }
}
