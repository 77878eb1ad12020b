//! Modules: reading, copying and writing them, and what to say when LLVM dies.

mod level;
pub mod lifeline;
pub mod module;
pub mod residue;
pub mod targets;
