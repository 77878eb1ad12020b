//! The operating system as irgym uses it: commands, scratch folders, kept files and Ctrl-C.

pub mod cache;
mod command;
pub mod duration;
pub mod files;
pub mod interrupt;
mod leftovers;
mod scratch;
pub mod spin;
pub mod text;
pub mod tools;

pub use command::{Captured, Command, Finished};
pub use leftovers::{abandon, end_session};
pub use scratch::Scratch;
