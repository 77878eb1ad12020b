//! What can be read off a module or an object without changing it.

pub mod analyses;
mod findings;
mod interface;
pub mod object;
mod outline;
pub mod stack;
pub mod symbols;
pub mod tables;
mod traits;
