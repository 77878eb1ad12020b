//! From a plugin's folder to a component.

use std::fs;
use std::path::Path;

use irgym_protocol::{Error, Result};

use crate::component::Built;
use crate::{c, embedded, python, rust};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    C,
    Python,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Rust, Self::C, Self::Python];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::C => "c",
            Self::Python => "python",
        }
    }

    /// The language of the plugin in `folder`.
    pub fn of(folder: &Path) -> Result<Self> {
        fs::read_dir(folder)
            .map_err(|cause| Error::input(format_args!("cannot read {}: {cause}", folder.display())))?;
        let marks = [("Cargo.toml", Self::Rust), ("plugin.c", Self::C), ("plugin.py", Self::Python)];
        let found = marks.into_iter().find(|(file, _)| folder.join(file).is_file());
        found.map(|(_, language)| language).ok_or_else(|| {
            Error::input(format_args!("{} has no Cargo.toml, plugin.c or plugin.py", folder.display()))
                .note("start a plugin with `irgym plugin new`")
        })
    }

    /// Brings the copy of the SDK in a plugin's folder up to date. Editors read it, and so does cargo.
    pub(crate) fn copy_sdk(self, folder: &Path) -> Result<()> {
        let write = match self {
            Self::Rust => rust::write_sdk,
            Self::C => c::write_sdk,
            Self::Python => python::write_sdk,
        };
        write(&embedded::sdk_folder(folder)?)
    }
}

/// Compiles the plugin in `folder`, first installing the toolchain if it is missing.
pub fn build(folder: &Path) -> Result<Built> {
    let built = match Language::of(folder)? {
        Language::Rust => rust::build(folder),
        Language::C => c::build(folder),
        Language::Python => python::build(folder),
    };
    built.map_err(|error| error.context(format_args!("cannot build the plugin in {}", folder.display())))
}
