//! Turns what the user names into modules: finds it, and reads it or has clang compile it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use irgym_process::files;
use irgym_protocol::os_text::{from_text, to_text};
use irgym_protocol::{Error, Input, Level, Result, Source};
use irgym_toolchain::{Arguments, Compile, Driver, Language, Stage, snapshot, travel};

use crate::corpus;

/// The limit for each source, text or bitcode file. SQLite's amalgamation has 9 MiB.
pub const MAX_INPUT_BYTES: u64 = 256 << 20;

pub(crate) struct Frontend<'a> {
    driver: Driver<'a>,
    /// The build command, until a source has taken its flags.
    stage: Option<Stage>,
    /// Whether an archive's files go by their whole paths, as the first release named them.
    pub has_whole_paths: bool,
    pub flags: Vec<String>,
    pub modules: Vec<Arc<Input>>,
    pub sources: Vec<Option<Arc<Source>>>,
    /// For each module that clang compiled, how it would have gone on.
    pub jobs: Vec<Vec<String>>,
    pub warnings: Vec<String>,
    /// The run command of the last dataset program.
    pub dataset_run: Option<String>,
}

impl<'a> Frontend<'a> {
    pub fn new(flags: &[String], stage: Option<Stage>, directory: &'a Path, timeout: Duration) -> Self {
        let (has_whole_paths, modules, sources, jobs, warnings, dataset_run) = Default::default();
        let (driver, flags) = (Driver { directory, timeout }, flags.into());
        Self { driver, stage, has_whole_paths, flags, modules, sources, jobs, warnings, dataset_run }
    }

    pub fn add(&mut self, input: &str) -> Result<()> {
        if let Some(path) = input.strip_prefix("file://") {
            let decoded: Vec<u8> = percent_encoding::percent_decode(from_text(path).as_bytes()).collect();
            return self.add_file(&to_text(OsStr::from_bytes(&decoded)), &[], None);
        }
        let looks_like_file =
            !input.contains('/') || input.starts_with(['/', '.']) || Language::of(input, None) != Language::Other;
        if !input.contains("://") && (looks_like_file || self.driver.directory.join(from_text(input)).exists()) {
            return self.add_file(input, &[], None);
        }
        let entry = irgym_datasets::resolve(input)?;
        self.dataset_run = entry.run;
        match entry.input {
            irgym_datasets::Input::Files(paths) => {
                let root = entry.root.as_deref().filter(|_| !self.has_whole_paths);
                paths.iter().try_for_each(|path| {
                    let name = root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
                    self.add_file(&to_text(name.as_os_str()), &entry.flags, root)
                })
            }
            irgym_datasets::Input::Embedded { name, source: Some(source), ir, for_speed } => {
                let flags = self.arguments(&entry.flags)?;
                let Some((ir, for_speed)) = ir.zip(for_speed).filter(|_| self.flags.is_empty()) else {
                    return self.compile(&name, Some(&source), &flags, self.driver.directory);
                };
                let input = |bytes: &[u8]| Input { name: name.clone(), bytes: bytes.into() };
                let source = Source {
                    name: name.clone(),
                    directory: self.driver.directory.into(),
                    flags: Vec::new(),
                    level: Some(Level::Oz),
                    text: Some(input(&source)),
                    files: Vec::new(),
                    for_speed: Some(input(&for_speed)),
                };
                self.push(input(&ir), Some(source));
                Ok(())
            }
            irgym_datasets::Input::Embedded { name, ir, .. } => {
                self.push(Input { name, bytes: ir.unwrap_or_default().into() }, None);
                Ok(())
            }
        }
    }

    /// With a `root`, the name starts there, and the module shows nothing of where that is.
    pub fn add_file(&mut self, name: &str, dataset_flags: &[String], root: Option<&Path>) -> Result<()> {
        let (directory, file) = (root.unwrap_or(self.driver.directory), from_text(name));
        let path = directory.join(&file);
        // Errors name the file as the user did.
        let shown = if files::current_directory().is_ok_and(|it| it == directory) { Path::new(&file) } else { &path };
        files::check_size(shown, MAX_INPUT_BYTES)?;
        if Language::of(name, None) == Language::Ir || crate::sniff::is_bitcode(&path) {
            self.push(Input { name: name.into(), bytes: files::read(shown, MAX_INPUT_BYTES)? }, None);
            return self.take_job_of(shown);
        }
        let mut flags = self.arguments(dataset_flags)?;
        if flags.language_of(name) == Language::Other && root.is_none() {
            let why = "it must end in .c, .cc, .cpp, .ll or .bc, unless -x says that it is C or C++";
            return Err(Error::input(format_args!("cannot load {name}: {why}")));
        }
        if root.is_some() {
            flags = travel::anchored(&flags, self.driver.directory)?.and(["-ffile-compilation-dir=."]);
        }
        self.compile(name, None, &flags, directory)
    }

    /// A module of a corpus is lowered as its build lowered it, unless the user has flags of their own.
    fn take_job_of(&mut self, module: &Path) -> Result<()> {
        let Some((job, warning)) = corpus::job_beside(module)? else { return Ok(()) };
        if self.flags.is_empty() {
            self.jobs.push(job);
            self.warnings.extend(warning);
        } else {
            self.warnings.push("the flags that you gave take the place of those in a corpus's .cmd files".into());
        }
        Ok(())
    }

    /// The flags to compile a source with.
    fn arguments(&mut self, dataset_flags: &[String]) -> Result<Arguments> {
        if let Some(stage) = self.stage.take() {
            self.flags = stage.with_flags(&self.flags, self.driver)?;
        }
        Arguments::from_text(&[dataset_flags, &self.flags].concat(), self.driver.directory)
    }

    /// `text` is the source, if it has no file. Clang runs in `directory`.
    fn compile(&mut self, name: &str, text: Option<&[u8]>, flags: &Arguments, directory: &Path) -> Result<()> {
        let compile = Compile { driver: Driver { directory, ..self.driver }, flags, name: &from_text(name), text };
        let made = compile.front_end().map_err(|error| error.context(format_args!("cannot compile {name}")))?;
        self.warnings.extend((!made.warnings.is_empty()).then(|| format!("clang says of {name}:\n{}", made.warnings)));
        let mut source = snapshot::take(&compile, &made)?;
        if let Ok(within) = directory.strip_prefix(files::home()) {
            source.directory = within.into();
        }
        self.push(Input { name: name.into(), bytes: made.bitcode }, Some(source));
        self.jobs.push(made.job);
        Ok(())
    }

    fn push(&mut self, module: Input, source: Option<Source>) {
        self.modules.push(module.into());
        self.sources.push(source.map(Arc::new));
    }
}
