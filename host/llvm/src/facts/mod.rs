//! What can be read off a module or an object without changing it.

pub mod symbols;
pub mod tables;
