//! All of irgym's calls into LLVM: inkwell where the C API is enough, and the shims in `cpp/` where it is not.
//!
//! This crate knows no plugin, metric or command. Any call may take the process down, so only the worker links it.
#![allow(unsafe_code, reason = "this crate is the FFI boundary")]

mod codegen;
mod ffi;
pub mod lifeline;
mod machine;
mod merge;
mod module;
mod passes;
mod recorded;
mod residue;
mod split;
pub mod symbols;
pub mod tables;
pub mod targets;
pub mod tune;

pub use codegen::Codegen;
pub use machine::Machine;
pub use merge::Merge;
pub use module::Module;
pub use passes::Optimiser;
pub use recorded::recorded_flags;
pub use residue::Residue;
pub use split::Cut;
