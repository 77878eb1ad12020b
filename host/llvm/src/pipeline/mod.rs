//! From IR to an object: machines, optimising and lowering.

pub mod advice;
pub mod hazards;
pub mod lower;
pub mod machine;
pub mod optimiser;
mod parts;
pub mod plan;
mod recorded;
pub mod registry;
mod target_options;
pub mod user_options;
mod whole;
