//! All of irgym's calls into LLVM: inkwell where the C API is enough, and the shims in `cpp/` where it is not.
//!
//! This crate knows no plugin, metric or command. Any call may take the process down, so only the worker links it.
#![allow(unsafe_code, reason = "this crate is the FFI boundary")]

mod facts;
mod ffi;
pub mod guards;
mod ir;
mod pipeline;
mod split;

pub use facts::{analyses, object, stack, symbols, tables};
pub use ffi::Name;
pub use ir::module::Module;
pub use ir::residue::Residue;
pub use ir::{lifeline, targets};
pub use pipeline::hazards::check_guard;
pub use pipeline::lower::{Job, Tuned};
pub use pipeline::machine::Machine;
pub use pipeline::optimiser::{Optimiser, Passes};
pub use pipeline::plan::{own_kinds, slot};
pub use pipeline::user_options::UserOptions;
pub use pipeline::{advice, registry};
pub use split::cut::Cut;
pub use split::merge::Merge;
