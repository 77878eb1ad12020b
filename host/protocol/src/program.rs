use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Digest, Source};

/// All that the worker needs to load, lower, build and run a program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgramData {
    /// What messages call it.
    pub name: String,
    /// These are linked in order.
    pub inputs: Vec<Arc<Input>>,
    /// What each input was compiled from. It is empty if all were given as IR.
    pub sources: Vec<Option<Arc<Source>>>,
    /// The user's clang flags.
    pub flags: Vec<String>,
    /// The user's directory: relative paths in flags and commands start here.
    #[serde(with = "crate::os_text::path")]
    pub directory: PathBuf,
    pub commands: Commands,
    pub origin: Origin,
    /// For a state that the first release saved: the module is linked, lowered and built as it was then.
    pub is_first_release: bool,
}

/// Where a program's modules came from, which decides how its flags are read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// Clang compiled them all. These words of its `-cc1` job say how it would have gone on.
    Source(Vec<String>),
    /// Some were given as IR, and the driver is asked only once they are lowered. The digest is of the flags with the
    /// files of flags that they name, so that an edit to one makes another program.
    Ir(Digest),
}

/// One module, as bitcode or as text.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The file that it came from. If that ends in `.bc`, the bytes must be bitcode.
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// How to build and run a program, as the user typed it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commands {
    pub build: Option<String>,
    pub run: Option<String>,
}

/// What the worker learnt by loading a program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgramInfo {
    /// Empty if the module names no target.
    pub triple: String,
}

/// An optimisation level that serves as a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Level {
    O0,
    O3,
    Oz,
    /// These three are no baselines. `irgym cc --advisor` keeps a build's own level.
    #[doc(hidden)]
    O1,
    #[doc(hidden)]
    O2,
    #[doc(hidden)]
    Os,
}

impl ProgramData {
    /// Whether its flags and those of its build command are one set. On IR, the command runs as typed.
    pub fn takes_command_flags(&self) -> bool {
        !self.sources.is_empty() && !self.is_first_release
    }
}

impl Level {
    pub const ALL: [Self; 3] = [Self::O0, Self::O3, Self::Oz];
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.name, self.bytes.len())
    }
}
