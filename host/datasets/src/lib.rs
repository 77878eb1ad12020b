//! Where programs come from: built in, generated from a seed, in a folder, or in a public archive.
//!
//! This crate hands out files and bytes. It neither compiles nor parses them.

mod address;
mod archive;
mod builtin;
mod dataset;
mod download;
mod folder;
mod generator;
mod index;
mod progress;
mod table;
mod unpack;

use std::borrow::Cow;
use std::path::PathBuf;

pub use dataset::{Dataset, Names, generated_uri, path_named, resolve, resolve_archived};

/// One program of a dataset.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Names this program from any directory: `benchmark://builtin/crc32`, or an absolute path.
    pub uri: String,
    pub input: Input,
    /// What clang needs to compile the source.
    pub flags: Vec<String>,
    /// The command that runs the built program, such as `$BIN`.
    pub run: Option<String>,
    /// The folder of irgym's own that its files are in. Their names in the module start there.
    pub root: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub enum Input {
    Files(Vec<PathBuf>),
    /// At least one of `source` and `ir` is there.
    Embedded {
        /// A file name, such as `crc32.c`.
        name: String,
        source: Option<Cow<'static, [u8]>>,
        /// Bitcode or IR text.
        ir: Option<Cow<'static, [u8]>>,
        /// Where `ir` is the source compiled for `-Oz`, the same for `-O3`.
        for_speed: Option<Cow<'static, [u8]>>,
    },
}
