//! Compiles, checks and runs plugins under limits. It knows the `irgym:core` package, and nothing of LLVM.
//!
//! A crate that hosts a world generates that world's bindings `with` [`bindings`], and drives an [`Instance`].

mod backtrace;
mod compile;
mod compiler;
mod contract;
mod convert;
mod folder;
mod guest;
mod instance;
mod python;
mod validate;

pub mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        inline: "
            package irgym:sandbox;
            world plugin {
                import irgym:core/log@0.1.0;
                export irgym:core/declaration@0.1.0;
            }
        ",
        world: "irgym:sandbox/plugin",
        imports: { default: trappable },
    });
}

pub use compile::{Code, Sandbox};
pub use compiler::run_as_compiler;
pub use folder::{Readings, add_folder};
pub use guest::{Guest, Host};
pub use instance::{Instance, linker};
pub use validate::{check_undeclared, check_value};
