//! A file that the user has asked for, which must not take the place of one that irgym reads.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use irgym_process::files;
use irgym_protocol::os_text::to_path;
use irgym_protocol::{Commands, Error, Format, Result};
use irgym_toolchain::{Arguments, Driver, Language, Template, travel};

use crate::sniff::{is_bitcode, start_of};
use crate::spec::DEFAULT_TIMEOUT;
use crate::{Dataset, Env, MAX_INPUT_BYTES, ProgramSpec, Selection, Settings, path_named};

/// How the files that irgym writes begin. None of these is a header.
const OUR_STARTS: [&[u8]; 7] =
    [b"BC\xc0\xde", b"\x7fELF", b"PAR1", b"; ModuleID", b"source_filename", b"\"program\",", b"{\"program\":"];

/// A path that can be written. Each `spare` method fails if writing it would replace one of the files that it is given.
pub struct Output {
    path: PathBuf,
    /// The form of the module that it gets, if it gets one.
    format: Option<Format>,
    /// The file that is there now.
    old: Option<(PathBuf, Metadata)>,
}

impl Output {
    /// For anything but a module, such as rows or a saved state. It never replaces a module.
    pub fn new(path: &Path) -> Result<Self> {
        Self::checked(path, None)
    }

    /// For a module or its object. A module may replace the one that it was made from, in the same form.
    pub fn for_module(path: &Path, format: Format) -> Result<Self> {
        if format == Format::Text && has_extension(path, "bc") {
            return Err(Error::usage(format_args!("cannot write IR text to {}: .bc is for bitcode", path.display())));
        }
        Self::checked(path, Some(format))
    }

    fn checked(path: &Path, format: Option<Format>) -> Result<Self> {
        files::check_writable(path)?;
        let output = Self { path: path.into(), format, old: files::replaced_by(path) };
        let Some((target, metadata)) = &output.old else { return Ok(output) };
        if files::is_plugin(target) {
            return Err(files::would_replace(path, "a plugin"));
        }
        let is_module = matches!(format, Some(Format::Bitcode | Format::Text));
        if !is_module && metadata.len() > 0 && Language::of(target, None) == Language::Ir {
            return Err(files::would_replace(path, format_args!("the module {}", target.display())));
        }
        Ok(output)
    }

    /// Writes the env's current state, unless that would replace one of its inputs.
    pub fn write_module(&self, env: &mut Env) -> Result<()> {
        self.spare_env(env)?;
        let format = self.format.unwrap_or(Format::Bitcode);
        let bytes = env.export(format)?;
        if format != Format::Object {
            check_loadable(&self.path, &bytes)?;
        }
        files::write(&self.path, &bytes)
    }

    /// By any of its names.
    pub fn spare(&self, input: &Path) -> Result<()> {
        let identity = |metadata: &Metadata| (metadata.dev(), metadata.ino());
        match &self.old {
            Some((_, old)) if fs::metadata(input).is_ok_and(|it| identity(&it) == identity(old)) => {
                Err(files::would_replace(&self.path, format_args!("the input {}", input.display())))
            }
            _ => Ok(()),
        }
    }

    /// Its program's files and headers, those that its flags and commands name, its plugins and its project file.
    pub fn spare_env(&self, env: &Env) -> Result<()> {
        self.spare_settings(env.engine().settings())?;
        let data = env.program().data();
        let names: Vec<_> = data.inputs.iter().map(|input| input.name.clone()).collect();
        self.spare_program(&names, &data.flags, &data.commands, &data.directory)
    }

    /// As [`Output::spare_env`], for every program of a [`Selection`] and the databases that list them.
    pub fn spare_selection(&self, spec: &ProgramSpec, limit: Option<u64>, settings: &Settings) -> Result<()> {
        if self.old.is_none() {
            return Ok(());
        }
        self.spare_settings(settings)?;
        let current = files::current_directory()?;
        let directory = |spec: &ProgramSpec| spec.directory.clone().unwrap_or_else(|| current.clone());
        spec.inputs.iter().try_for_each(|input| self.spare(&directory(spec).join(to_path(input))))?;
        self.spare_program(&[], &spec.flags, &spec.commands, &directory(spec))?;
        // The programs of a named dataset are not the user's files, and may be billions.
        let mut spec = spec.clone();
        spec.inputs.retain(|input| !Dataset::open(input).is_ok_and(|dataset| !dataset.is_folder()));
        Selection::new(&spec, limit)?.filter_map(|task| task.spec.ok()).try_for_each(|spec| {
            irgym_process::interrupt::check()?;
            self.spare_program(&spec.inputs, &spec.flags, &spec.commands, &directory(&spec))
        })
    }

    fn spare_settings(&self, settings: &Settings) -> Result<()> {
        settings.project.iter().try_for_each(|project| self.spare(&project.path()))?;
        let is_inside = |(target, _): &(PathBuf, _), folder: &Path| {
            folder.canonicalize().is_ok_and(|folder| target.starts_with(folder))
        };
        match settings.allow_read.iter().find(|(_, folder)| self.old.iter().any(|old| is_inside(old, folder))) {
            Some((plugin, _)) if self.is_foreign() => {
                Err(files::would_replace(&self.path, format_args!("a file that the plugin {plugin} may read")))
            }
            _ => Ok(()),
        }
    }

    fn spare_program(&self, inputs: &[String], flags: &[String], commands: &Commands, directory: &Path) -> Result<()> {
        if self.old.is_none() {
            return Ok(());
        }
        let inputs: Vec<_> = inputs.iter().map(|input| directory.join(path_named(input))).collect();
        inputs.iter().filter(|input| !self.is_in_place(input)).try_for_each(|input| self.spare(input))?;

        let arguments = Arguments::from_text(flags, directory).ok();
        let commands = [&commands.build, &commands.run].into_iter().flatten();
        let commands = commands.filter_map(|text| Template::parse("", text).ok()).flat_map(|it| it.all_words());
        for word in flags.iter().cloned().chain(arguments.iter().flat_map(Arguments::to_text)).chain(commands) {
            paths_in(&word).try_for_each(|path| self.spare(&directory.join(to_path(path))))?;
        }

        // Only clang knows which headers a source reads, so it is asked only about a file that could be one.
        let Some(arguments) = arguments.filter(|_| self.is_foreign()) else { return Ok(()) };
        let driver = Driver { directory, timeout: DEFAULT_TIMEOUT };
        let is_source = |input: &&PathBuf| input.is_file() && arguments.language_of(input).is_source();
        for source in inputs.iter().filter(is_source).filter(|input| Language::of(input, None) != Language::Ir) {
            let headers = travel::files_read(driver, &arguments, source.as_os_str()).unwrap_or_default();
            headers.iter().try_for_each(|header| self.spare(header))?;
        }
        Ok(())
    }

    fn is_in_place(&self, input: &Path) -> bool {
        match self.format {
            Some(Format::Text) => has_extension(input, "ll"),
            Some(Format::Bitcode) => is_bitcode(input),
            _ => false,
        }
    }

    /// Whether the file that is there has contents which irgym did not write.
    fn is_foreign(&self) -> bool {
        let start = self.old.as_ref().map(|(target, _)| start_of(target)).unwrap_or_default();
        !start.is_empty() && OUR_STARTS.iter().all(|ours| !start.starts_with(ours))
    }
}

/// Refuses a module that irgym could not load again.
pub(crate) fn check_loadable(path: &Path, module: &[u8]) -> Result<()> {
    if module.len() as u64 <= MAX_INPUT_BYTES {
        return Ok(());
    }
    let (size, limit) = (module.len().div_ceil(1 << 20), MAX_INPUT_BYTES >> 20);
    Err(Error::input(format_args!(
        "cannot write {}: it has {size} MiB, and irgym loads at most {limit}",
        path.display()
    ))
    .note("bitcode is smaller than text, and `-o -` prints text of any size"))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

/// What may be a path in a word of a command, such as `@flags`, `-Tlink.x` or `-Wl,--script=link.x`.
fn paths_in(word: &str) -> impl Iterator<Item = &str> {
    let parts = [word].into_iter().chain(word.split([',', '=']));
    parts.flat_map(|part| [Some(part), part.strip_prefix(['@', '<']), part.strip_prefix("-T")]).flatten()
}
