//! Advisors: plugins that decide, call by call, what LLVM's inliner inlines.
//!
//! ```ignore
//! use irgym_plugin::advice::{Advisor, Call};
//! use irgym_plugin::{Options, Result};
//!
//! struct OnlyUsers;
//!
//! impl Advisor for OnlyUsers {
//!     fn inline(call: &Call, _: &Options) -> Result<bool> {
//!         Ok(call.stock() || call.feature("callee_users")? == 1)
//!     }
//! }
//!
//! irgym_plugin::export!(advisor OnlyUsers);
//! ```

use std::cell::OnceCell;
use std::sync::LazyLock;

use crate::bindings::irgym::advice::call_site;
use crate::{Error, Module, Options, Result, Setting};

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package irgym:sdk-advisor; world advising { export irgym:advice/inlining@0.1.0; }",
        world: "irgym:sdk-advisor/advising",
        with: { "irgym:core/types@0.1.0": crate::bindings::irgym::core::types },
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_inlining",
    });
}

pub trait Advisor {
    /// The options that the user may set.
    fn settings() -> Vec<Setting> {
        Vec::new()
    }

    /// Whether to inline the call. Either answer is legal.
    fn inline(call: &Call, options: &Options) -> Result<bool>;
}

/// The call that the inliner is asking about.
pub struct Call {
    stock: bool,
    features: OnceCell<Vec<i64>>,
}

/// MLGO's names for the features, in their order.
pub fn feature_names() -> &'static [String] {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(call_site::feature_names);
    &NAMES
}

impl Call {
    #[doc(hidden)]
    pub fn current(stock: bool) -> Self {
        Self { stock, features: OnceCell::new() }
    }

    /// Whether LLVM would inline it.
    pub fn stock(&self) -> bool {
        self.stock
    }

    /// In the order of [`feature_names`].
    pub fn features(&self) -> &[i64] {
        self.features.get_or_init(call_site::features)
    }

    /// Such as `callee_users` or `cost_estimate`.
    pub fn feature(&self, name: &str) -> Result<i64> {
        let unknown = || Error::new(format_args!("no feature is named {name}, of: {}", feature_names().join(", ")));
        Ok(self.features()[feature_names().iter().position(|it| it == name).ok_or_else(unknown)?])
    }

    pub fn caller_name(&self) -> String {
        call_site::caller_name()
    }

    pub fn callee_name(&self) -> String {
        call_site::callee_name()
    }

    /// The module as it is at this moment. Reading its tables takes a copy of it after each inlining.
    pub fn module(&self) -> Module {
        Module::current()
    }

    /// The caller's row in the table `functions`.
    pub fn caller(&self) -> usize {
        call_site::caller() as usize
    }

    pub fn callee(&self) -> usize {
        call_site::callee() as usize
    }

    /// The call's row in `blocks`.
    pub fn block(&self) -> usize {
        call_site::block() as usize
    }

    /// The call's row in `instructions`.
    pub fn instruction(&self) -> usize {
        call_site::instruction() as usize
    }
}

/// What `export!(advisor Type)` expands to.
#[doc(hidden)]
#[macro_export]
macro_rules! export_advisor {
    ($plugin:ty) => {
        const _: () = {
            use $crate::advice::bindings::exports::irgym::advice::inlining;

            struct Exports;

            $crate::declare!(Exports, settings, <$plugin as $crate::advice::Advisor>::settings());

            impl inlining::Guest for Exports {
                fn decide(stock: bool, options: Vec<(String, String)>) -> $crate::Result<bool> {
                    $crate::report_panics();
                    <$plugin as $crate::advice::Advisor>::inline(&$crate::advice::Call::current(stock), &options.into())
                }
            }

    $crate::advice::bindings::export_inlining!(Exports with_types_in $crate::advice::bindings);
        };
    };
}
