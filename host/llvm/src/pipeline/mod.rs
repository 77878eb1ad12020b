//! From IR to an object: machines, optimising and lowering.

pub mod codegen;
pub mod machine;
pub mod optimiser;
pub mod recorded;
mod target_options;
pub mod tune;
