//! A link that makes an image: its command, what it reads, and running it with other objects.

pub mod archive;
mod command;
pub mod elf;
pub mod extents;
mod regions;
mod script;
mod trace;

pub use command::{Change, LinkCommand};
pub use regions::{Overflows, Region};
pub use script::Scripts;
pub use trace::{Loaded, Trace};

/// The limit for each object, archive and image.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
