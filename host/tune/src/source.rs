//! What to tune: files and their flags.

use std::path::{Component, Path, PathBuf};

use irgym::CompileCommand;
use irgym_process::files;
use irgym_protocol::{Error, Notice, Result};

use crate::arguments::{Argument, Arguments};

/// One file or dataset program, and how the user's build compiles it.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub input: String,
    pub flags: Vec<String>,
    /// Absolute. Relative paths start here.
    pub directory: PathBuf,
}

impl Source {
    /// A program in the current directory.
    pub fn new(input: &str, flags: &[String]) -> Result<Self> {
        Ok(Self::within(&files::current_directory()?, input, flags))
    }

    fn within(directory: &Path, input: &str, flags: &[String]) -> Self {
        Self { input: input.into(), flags: Arguments::parse(flags, directory).flags(), directory: directory.into() }
    }

    /// Programs, and the entries of any that is a `compile_commands.json`, to whose flags `flags` are added. Relative
    /// paths start at an absolute `directory`.
    pub fn all_in(
        directory: &Path,
        inputs: &[String],
        flags: &[String],
        notify: &dyn Fn(&Notice),
    ) -> Result<Vec<Self>> {
        let mut sources: Vec<Self> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for input in inputs {
            let is_database = input.ends_with(".json");
            for source in if is_database {
                Self::listed_in(&directory.join(input), flags)?
            } else {
                vec![Self::within(directory, input, flags)]
            } {
                if seen.insert(source.path().unwrap_or_else(|| source.input.clone().into())) {
                    sources.push(source);
                } else {
                    notify(&Notice::Warning(format!(
                        "{} is listed more than once, and only the first counts",
                        source.input
                    )));
                }
            }
        }
        Ok(sources)
    }

    /// Assembly and other languages are left to the build.
    fn listed_in(database: &Path, extra: &[String]) -> Result<Vec<Self>> {
        let is_source = |entry: &CompileCommand| Argument(vec![format!("./{}", entry.file)]).source().is_some();
        let source = |CompileCommand { directory, file, mut flags, .. }| {
            // The build may be using `irgym cc` already.
            if let Some(at) = flags.iter().position(|flag| flag == "--recipe") {
                flags.drain(at..flags.len().min(at + 2));
            }
            Self { flags: Arguments::parse(&[&flags, extra].concat(), &directory).flags(), input: file, directory }
        };
        let sources: Vec<_> = CompileCommand::read_all(database)?.into_iter().filter(is_source).map(source).collect();
        if sources.is_empty() {
            return Err(Error::input(format_args!("{} lists no C or C++ file", database.display())));
        }
        Ok(sources)
    }

    /// The file, unless this is a dataset program.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        let path = self.directory.join(self.input.strip_prefix("file://").unwrap_or(&self.input));
        path.is_file().then(|| normalised(&path))
    }

    /// How to name the file to clang, if it is C or C++.
    pub(crate) fn clang_input(&self) -> Option<String> {
        let is_ir = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "ll" || ending == "bc");
        self.path().filter(|path| !is_ir(path))?;
        let name = self.input.strip_prefix("file://").unwrap_or(&self.input);
        Some(if name.starts_with(['-', '@']) { format!("./{name}") } else { name.into() })
    }

    /// What a recipe calls it: its path from `root`, or its name alone if it lies elsewhere.
    pub(crate) fn relative_name(&self, root: &Path) -> String {
        let Some(path) = self.path() else { return self.input.trim_start_matches("benchmark://").into() };
        let inside = path.strip_prefix(root).ok().filter(|_| root.parent().is_some());
        inside.map(Path::as_os_str).or(path.file_name()).unwrap_or_default().to_string_lossy().into()
    }
}

/// Resolves `.` and `..` by the text alone, so that a link keeps the name that the build knows it by.
pub(crate) fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(result.pop()),
            Component::CurDir => {}
            other => result.push(other),
        }
    }
    result
}
