//! From IR to an object: machines, optimising and lowering.

pub mod lower;
pub mod machine;
pub mod optimiser;
pub mod plan;
mod recorded;
mod target_options;
mod whole;
