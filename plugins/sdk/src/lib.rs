//! Write an irgym plugin: implement one trait, and name the type in [`export!`].
//!
//! ```ignore
//! use irgym_plugin::{Cost, Module, Result};
//!
//! struct MemoryOps;
//!
//! impl Cost for MemoryOps {
//!     const NAME: &str = "MemoryOps";
//!     const DESCRIPTION: &str = "Loads and stores";
//!
//!     fn measure(module: &Module) -> Result<i64> {
//!         let counts = module.instructions();
//!         Ok(counts.count("load") + counts.count("store"))
//!     }
//! }
//!
//! irgym_plugin::export!(MemoryOps);
//! ```
//!
//! The plugin's name, version and description are those of its Cargo package.

pub mod advice;
mod error;
mod facts;
pub mod files;
mod module;
mod observer;
mod options;
pub mod script;
mod space;
pub mod split;
mod structure;
mod value;

// wit-bindgen can generate an export only once in a crate, and every world exports `declaration`. So that is bound
// here, and each kind of plugin binds its own export apart. A component keeps only the imports that it calls.
#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "
            package irgym:sdk;
            world shared {
                include irgym:plugin/reader@0.1.0;
                import irgym:build/objects@0.1.0;
                import irgym:build/commands@0.1.0;
                import irgym:files/folder@0.1.0;
                import irgym:analysis/remarks@0.1.0;
                import irgym:machine/frames@0.1.0;
                import irgym:machine/routines@0.1.0;
                import irgym:machine/routine-calls@0.1.0;
                import irgym:spaces/others@0.1.0;
                import irgym:advice/call-site@0.1.0;
                export irgym:core/declaration@0.1.0;
            }
        ",
        world: "irgym:sdk/shared",
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_declaration",
    });

    pub mod observer {
        wit_bindgen::generate!({
            path: "../../wit",
            inline: "package irgym:sdk-observer; world observing { export irgym:core/observation@0.1.0; }",
            world: "irgym:sdk-observer/observing",
            with: { "irgym:core/types@0.1.0": crate::bindings::irgym::core::types },
            generate_all,
            pub_export_macro: true,
            export_macro_name: "export_observation",
        });
    }
}

pub use bindings::irgym::build::commands::{Artifact, Outcome};
pub use bindings::irgym::core::log;
pub use bindings::irgym::core::types::{
    ElementKind, Elements, Error, Manifest, Setting, Space, Tensor, TensorKind, Value, ValueKind,
};
/// The module's tables, one function a column. Each call copies the column, so keep what it returns.
pub use bindings::irgym::{analysis, ir, machine};
pub use error::Result;
pub use facts::{Loop, Place, Remark, Routine, RoutineCall};
pub use module::{InstructionCounts, Module};
pub use observer::{Cost, Observer};
pub use options::Options;
pub use structure::{ControlFlow, Groups, Lists, decode, depth_first, name_of};

/// Makes a type the plugin's entry point.
#[macro_export]
macro_rules! export {
    (script $plugin:ty) => {
        $crate::export_script!($plugin);
    };
    (advisor $plugin:ty) => {
        $crate::export_advisor!($plugin);
    };
    (splitter $plugin:ty) => {
        $crate::export_splitter!($plugin);
    };
    ($plugin:ty) => {
        const _: () = {
            use $crate::bindings::observer::exports::irgym::core::observation;

            struct Exports;

            $crate::declare!(Exports, spaces, <$plugin as $crate::Observer>::spaces());

            impl observation::Guest for Exports {
                fn observe(space: String, options: Vec<(String, String)>) -> $crate::Result<$crate::Value> {
                    $crate::report_panics();
                    <$plugin as $crate::Observer>::observe(&$crate::Module::current(), &space, &options.into())
                }
            }

    $crate::bindings::observer::export_observation!(Exports with_types_in $crate::bindings::observer);
        };
    };
}

/// Exports a manifest of what the calling crate's `Cargo.toml` says, and of one list that the plugin declares.
#[doc(hidden)]
#[macro_export]
macro_rules! declare {
    ($exports:ident, $list:ident, $items:expr) => {
        impl $crate::bindings::exports::irgym::core::declaration::Guest for $exports {
            fn describe() -> $crate::Manifest {
                $crate::report_panics();
                let package = $crate::Manifest {
                    name: env!("CARGO_PKG_NAME").into(),
                    version: env!("CARGO_PKG_VERSION").into(),
                    description: env!("CARGO_PKG_DESCRIPTION").into(),
                    spaces: Vec::new(),
                    settings: Vec::new(),
                };
                $crate::Manifest { $list: $items, ..package }
            }
        }

        $crate::bindings::export_declaration!($exports with_types_in $crate::bindings);
    };
}

/// A panic is a bare trap in WebAssembly, so its message has to be sent ahead.
#[doc(hidden)]
pub fn report_panics() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| std::panic::set_hook(Box::new(|panic| log::fatal(&panic.to_string()))));
}
