//! What can be read off a module or an object without changing it.

mod findings;
mod interface;
pub mod object;
mod outline;
pub mod symbols;
pub mod tables;
mod traits;
