//! The operating system as irgym uses it: commands, scratch folders, kept files and Ctrl-C.

pub mod cache;
mod command;
pub mod duration;
pub mod fault;
pub mod files;
pub mod fork;
pub mod interrupt;
mod leftovers;
pub mod memory;
mod output;
mod scratch;
pub mod spin;
mod staging;
pub mod tables;
mod tether;
pub mod text;
pub mod tools;

pub use command::{Captured, Command, Finished, run_in_foreground};
pub use leftovers::{abandon, end_session};
pub use scratch::Scratch;
