//! Turns what the user names into modules: finds it, and reads it or has clang compile it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use irgym_process::files;
use irgym_protocol::os_text::{from_text, to_path, to_text};
use irgym_protocol::{Error, Input, Result};
use irgym_toolchain::{Arguments, Compile, Driver, Language};

/// The limit for each source, text or bitcode file. SQLite's amalgamation has 9 MiB.
pub const MAX_INPUT_BYTES: u64 = 256 << 20;

pub(crate) struct Frontend<'a> {
    flags: &'a [String],
    directory: &'a Path,
    timeout: Duration,
    pub modules: Vec<Arc<Input>>,
    /// For each module that clang compiled, how it would have gone on.
    pub jobs: Vec<Vec<String>>,
    pub warnings: Vec<String>,
    /// The run command of the last dataset program.
    pub dataset_run: Option<String>,
}

impl<'a> Frontend<'a> {
    pub fn new(flags: &'a [String], directory: &'a Path, timeout: Duration) -> Self {
        let (modules, jobs, warnings) = Default::default();
        Self { flags, directory, timeout, modules, jobs, warnings, dataset_run: None }
    }

    pub fn add(&mut self, input: &str) -> Result<()> {
        if let Some(path) = input.strip_prefix("file://") {
            let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
            return self.add_file(if Path::new(path).exists() { path } else { &decoded }, &[]);
        }
        let looks_like_file =
            !input.contains('/') || input.starts_with(['/', '.']) || Language::of(input, None) != Language::Other;
        if !input.contains("://") && (looks_like_file || self.directory.join(to_path(input)).exists()) {
            return self.add_file(input, &[]);
        }
        let entry = irgym_datasets::resolve(input)?;
        self.dataset_run = entry.run;
        match entry.input {
            irgym_datasets::Input::Files(paths) => {
                paths.iter().try_for_each(|path| self.add_file(&to_text(path.as_os_str()), &entry.flags))
            }
            irgym_datasets::Input::Embedded { name, source: Some(source), ir }
                if ir.is_none() || !self.flags.is_empty() =>
            {
                self.compile(&name, Some(&source), &self.arguments(&entry.flags)?)
            }
            irgym_datasets::Input::Embedded { name, ir, .. } => {
                self.modules.push(Input { name, bytes: ir.unwrap_or_default().into() }.into());
                Ok(())
            }
        }
    }

    fn add_file(&mut self, name: &str, dataset_flags: &[String]) -> Result<()> {
        let given = to_path(name);
        let path = self.directory.join(&given);
        // Errors name the file as the user did.
        let shown = if files::current_directory().is_ok_and(|it| it == self.directory) { &given } else { &path };
        files::check_size(shown, MAX_INPUT_BYTES)?;
        if Language::of(name, None) == Language::Ir || crate::output::is_bitcode(&path) {
            self.modules.push(Input { name: name.into(), bytes: files::read(shown, MAX_INPUT_BYTES)? }.into());
            return Ok(());
        }
        let flags = self.arguments(dataset_flags)?;
        if flags.language_of(name) == Language::Other {
            let why = "it must end in .c, .cc, .cpp, .ll or .bc, unless -x says that it is C or C++";
            return Err(Error::input(format_args!("cannot load {name}: {why}")));
        }
        self.compile(name, None, &flags)
    }

    fn arguments(&self, dataset_flags: &[String]) -> Result<Arguments> {
        Arguments::from_text(&[dataset_flags, self.flags].concat(), self.directory)
    }

    /// `text` is the source, if it has no file.
    fn compile(&mut self, name: &str, text: Option<&[u8]>, flags: &Arguments) -> Result<()> {
        let driver = Driver { directory: self.directory, timeout: self.timeout };
        let made = Compile { driver, flags, name: &from_text(name), text }.front_end();
        let made = made.map_err(|error| error.context(format_args!("cannot compile {name}")))?;
        self.warnings.extend((!made.warnings.is_empty()).then(|| format!("clang says of {name}:\n{}", made.warnings)));
        self.modules.push(Input { name: name.into(), bytes: made.bitcode }.into());
        self.jobs.push(made.job);
        Ok(())
    }
}
