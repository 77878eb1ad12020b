//! The compiler that a build names, and a command divided into launchers, compiler and arguments.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use irgym_process::{run_in_foreground, tools};
use irgym_protocol::Result;

use crate::names::{Name, Target, base_name, is_launcher};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// The clang that irgym itself uses.
    Ours,
    /// Another clang, which may have a target and headers of its own.
    Clang,
    Gcc,
    /// Its name does not say, as with a script. Asking it does.
    Unknown,
}

/// A driver of clang or GCC.
#[derive(Clone, Debug, PartialEq)]
pub struct Compiler {
    /// As the build names it. `None` is irgym's own clang.
    pub word: Option<OsString>,
    pub family: Family,
    pub(crate) name: Name,
    /// Whether a compilation database names it. That may be a stranger's, and is not to choose what is run.
    pub(crate) is_listed: bool,
}

/// `[LAUNCHER]... [COMPILER] ARGUMENTS...`
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    /// Such as ccache.
    pub launchers: Vec<OsString>,
    pub compiler: Compiler,
    /// As typed, with no response file read.
    pub words: Vec<OsString>,
}

impl Compiler {
    pub fn ours() -> Self {
        Self { word: None, family: Family::Ours, name: Name::parse("clang"), is_listed: false }
    }

    /// `word` is the first of a command that runs in `directory`. Nothing is run.
    pub fn named(word: &OsStr, directory: &Path) -> Self {
        let name = Name::of(&word.to_string_lossy(), directory);
        let real = located(word, directory).and_then(|path| behind_launcher(path).canonicalize().ok());
        let ours = || Path::new(&tools::clang().ok()?).canonicalize().ok();
        // A plain `cc` is a link to either.
        let linked = real.as_ref().map(|real| Name::parse(base_name(&real.to_string_lossy())));
        let says = linked.as_ref().filter(|linked| linked.is_gcc || linked.is_clang).unwrap_or(&name);
        let family = match says {
            _ if says.is_gcc => Family::Gcc,
            _ if says.is_clang && name.target == Target::Native && real.is_some() && real == ours() => Family::Ours,
            _ if says.is_clang => Family::Clang,
            _ => Family::Unknown,
        };
        Self { word: Some(word.into()), family, name, is_listed: false }
    }

    /// Whether it is the driver for C++, which takes a `.c` file for C++ and links its library.
    pub fn is_cxx(&self) -> bool {
        self.name.is_cxx
    }

    /// The first word of a command that runs it.
    pub fn program(&self) -> Result<OsString> {
        self.word.clone().map_or_else(|| tools::clang().map(Into::into), Ok)
    }

    /// The file to put questions to, or why there is none.
    ///
    /// For a database that is only ever a driver on the user's own `PATH`: the very file that the database names, or
    /// if this machine has no such file, the first of its name.
    pub(crate) fn to_ask(&self, directory: &Path) -> Result<PathBuf, String> {
        let word = self.program().map_err(|error| error.message)?;
        let (text, named) = (word.to_string_lossy(), located(&word, directory));
        if !self.is_listed {
            return named.map(behind_launcher).ok_or_else(|| format!("{text} was not found"));
        }
        let real = named.filter(|_| text.contains('/')).and_then(|path| path.canonicalize().ok());
        let is_it = |path: &PathBuf| self.name.is_driver && (real.is_none() || path.canonicalize().ok() == real);
        all_on_path(base_name(&text)).find(is_it).map(behind_launcher).ok_or_else(|| format!("{text} is not on PATH"))
    }
}

impl Invocation {
    /// With no compiler among the words, it is [ours](Compiler::ours).
    pub fn split(words: impl IntoIterator<Item: Into<OsString>>, directory: &Path) -> Self {
        let mut words = words.into_iter().map(Into::<OsString>::into).peekable();
        let launchers = std::iter::from_fn(|| words.next_if(|word| is_launcher(&word.to_string_lossy()))).collect();
        let named = words.next_if(|word| is_compiler(word, directory));
        let compiler = named.map_or_else(Compiler::ours, |word| Compiler::named(&word, directory));
        Self { launchers, compiler, words: words.collect() }
    }

    /// Runs the command on this process's own streams, with no time limit.
    pub fn as_typed(&self) -> Result<ExitStatus> {
        self.run(&self.words, None)
    }

    /// Runs it with other arguments. Standard output goes to `stdout`, if there is one.
    pub fn run(&self, words: impl IntoIterator<Item: AsRef<OsStr>>, stdout: Option<File>) -> Result<ExitStatus> {
        let program = [&self.launchers[..], &[self.compiler.program()?]].concat();
        let mut command = Command::new(&program[0]);
        command.args(&program[1..]).args(words);
        if let Some(stdout) = stdout {
            command.stdout(stdout);
        }
        run_in_foreground(&mut command)
    }
}

/// The file that a command in `directory` runs for this word.
pub(crate) fn located(word: &OsStr, directory: &Path) -> Option<PathBuf> {
    tools::on_path(if word.as_bytes().contains(&b'/') { directory.join(word) } else { word.into() })
}

/// A relative folder of `PATH` does not count, since what it leads to depends on where the user stands.
fn all_on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter(|folder| folder.is_absolute()).filter_map(move |it| tools::on_path(it.join(name)))
}

/// A link to ccache that has a compiler's name stands for the next program of that name.
fn behind_launcher(path: PathBuf) -> PathBuf {
    let is_link = |path: &Path| path.canonicalize().is_ok_and(|real| is_launcher(&real.to_string_lossy()));
    let next = || all_on_path(base_name(&path.to_string_lossy())).find(|other| !is_link(other));
    is_link(&path).then(next).flatten().unwrap_or(path)
}

/// Tells a compiler from a first argument. A shared library is executable too, but its name has an ending.
fn is_compiler(word: &OsStr, directory: &Path) -> bool {
    let text = word.to_string_lossy();
    let name = base_name(&text);
    let could_be_script = !name.contains('.') || name.ends_with(".sh") || name.ends_with(".py");
    !text.starts_with(['-', '@'])
        && (Name::parse(name).is_driver || (could_be_script && located(word, directory).is_some()))
}
