//! Programs from a `compile_commands.json`, the list of compiles that CMake, Meson, Ninja and Bear write.

use std::path::{Path, PathBuf};

use irgym_protocol::Result;
use irgym_toolchain::database::Entry;

use crate::ProgramSpec;

/// One entry of a compilation database.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CompileCommand {
    /// Where the compiler ran. It is absolute.
    pub directory: PathBuf,
    /// The source file as the command names it, which is what `__FILE__` gives.
    pub file: String,
    /// For clang: the command without the compiler, the source file, and the flags for outputs, dependencies and
    /// `-Werror`. A GCC's flags are translated, and come with those for its headers and ABI.
    pub flags: Vec<String>,
    /// The object that the command makes, if the entry says.
    pub output: Option<String>,
    /// The compiler, if its name does not say which target it is for. Its program then loads only with a `--target`.
    pub unknown_compiler: Option<String>,
}

impl CompileCommand {
    /// Every entry of a `compile_commands.json`, or of the one in a folder.
    pub fn read_all(database: &Path) -> Result<Vec<Self>> {
        Ok(Entry::read_all(database)?.into_iter().map(Self::of).collect())
    }

    /// The first entry for a source file, whose path starts at the current directory.
    pub fn find(database: &Path, source: &Path) -> Result<Self> {
        Entry::find(database, source).map(Self::of)
    }

    /// One entry, as JSON text. A relative `directory` starts at the current one.
    pub fn from_json(entry: &str) -> Result<Self> {
        Entry::from_json(entry).map(Self::of)
    }

    /// The program that the entry compiles. Add commands to it, or load it as it is.
    pub fn spec(&self) -> ProgramSpec {
        let mut spec = ProgramSpec::new([&self.file]);
        spec.flags = self.flags.clone();
        spec.directory = Some(self.directory.clone());
        spec.unknown_compiler = self.unknown_compiler.clone();
        spec
    }

    fn of(Entry { directory, file, flags, output, unknown_compiler, .. }: Entry) -> Self {
        Self { directory, file, flags: flags.to_text(), output, unknown_compiler }
    }
}
