use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What failed, why, and where known what to do about it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    /// The first line says what failed. The others, indented, say why.
    pub message: String,
    /// For a crash or a hang in LLVM: the module on which it happened.
    #[serde(default, with = "crate::os_text::optional_path")]
    pub reproducer: Option<PathBuf>,
    /// For a crash or a hang in LLVM: the pass that was running, if one was.
    pub pass: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The caller named something that doesn't exist, such as a space, a pass or an option.
    Usage,
    /// A program or another file cannot be used.
    Input,
    /// A plugin was refused, failed, trapped or went past a limit.
    Plugin,
    /// A plugin needs a capability that the user has not granted.
    Denied,
    /// A build or run command failed or timed out.
    Command,
    /// LLVM crashed, or stopped with a fatal error.
    Crash,
    /// LLVM ran past the timeout.
    Timeout,
    /// A guard or a verifier refused what a compile under choices made.
    Refused,
    /// The user pressed Ctrl-C.
    Interrupted,
    /// The machine lacks something: a tool, disk space, a permission.
    System,
    /// The worker went past its memory limit, or the machine had no more memory for it.
    Memory,
}

macro_rules! constructors {
    ($($name:ident => $kind:ident),*) => {$(
        #[doc = concat!("An error of the kind [`ErrorKind::", stringify!($kind), "`].")]
        pub fn $name(message: impl Display) -> Self {
            Self::new(ErrorKind::$kind, message)
        }
    )*};
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string().trim_end().to_owned(), reproducer: None, pass: None }
    }

    constructors!(usage => Usage, input => Input, plugin => Plugin, denied => Denied, command => Command, refused => Refused, system => System);

    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    /// `cannot VERB PATH: CAUSE`.
    pub fn io(verb: &str, path: &Path, cause: impl Display) -> Self {
        Self::system(format_args!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Makes this error the cause of a larger failure.
    pub fn context(mut self, what_failed: impl Display) -> Self {
        if self.kind != ErrorKind::Interrupted {
            self.message = format!("{what_failed}\n  {}", self.message.replace('\n', "\n  "));
        }
        self
    }

    /// Adds indented lines at the end: a tool's output, or what to do.
    pub fn note(mut self, lines: impl Display) -> Self {
        for line in lines.to_string().trim_end().lines() {
            self.message.push_str("\n  ");
            self.message.push_str(line);
        }
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}
