use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Input, Level};

/// What a module was compiled from, as it was then. A baseline at another level is compiled from this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// As clang is given it.
    pub name: String,
    /// Where clang runs. A relative path starts at irgym's home folder.
    #[serde(with = "crate::os_text::path")]
    pub directory: PathBuf,
    /// With their response and configuration files written out.
    pub flags: Vec<String>,
    /// The level that the module was compiled for, if it is one of ours.
    pub level: Option<Level>,
    /// The source itself, if it has no file.
    pub text: Option<Input>,
    /// Each file that clang read, but for the system's headers.
    pub files: Vec<Input>,
    /// The module for `-O3`, if it came ready made.
    pub for_speed: Option<Input>,
}

impl Source {
    /// The size of all that it holds.
    pub fn bytes(&self) -> usize {
        self.files.iter().chain(&self.text).chain(&self.for_speed).map(|input| input.bytes.len()).sum()
    }
}
