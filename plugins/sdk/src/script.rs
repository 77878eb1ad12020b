//! Scripts: plugins that drive environments. `irgym plugin new DIR --kind script` starts one.

use crate::{Error, Options, Result, Setting, Value};

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "
            package irgym:sdk-script;
            world scripting {
                import irgym:script/environments@0.1.0;
                import irgym:script/random@0.1.0;
                import irgym:script/budget@0.1.0;
                export irgym:script/main@0.1.0;
            }
        ",
        world: "irgym:sdk-script/scripting",
        with: { "irgym:core/types@0.1.0": crate::bindings::irgym::core::types },
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_main",
    });
}

pub use bindings::irgym::script::environments::{Action, Cause, Env, Failure, actions, merge, start};
pub use bindings::irgym::script::{budget, random};

pub trait Script {
    /// What the user may set with `--arg KEY=VALUE`.
    fn arguments() -> Vec<Setting> {
        Vec::new()
    }

    fn run(arguments: &Options) -> Result<Value>;
}

impl Env {
    /// Observes a space that is one number, as every cost is.
    pub fn cost(&self, space: &str) -> Result<f64, Failure> {
        match self.observe(space)? {
            Value::Integer(number) => Ok(number as f64),
            Value::Real(number) => Ok(number),
            _ => Err(Failure { cause: Cause::Other, message: format!("{space} is not a number") }),
        }
    }
}

impl From<Failure> for Error {
    fn from(Failure { cause, message }: Failure) -> Self {
        if cause == Cause::Denied { Self::Denied(message) } else { Self::Failed(message) }
    }
}

/// What `export!(script Type)` expands to.
#[doc(hidden)]
#[macro_export]
macro_rules! export_script {
    ($plugin:ty) => {
        const _: () = {
            use $crate::script::bindings::exports::irgym::script::main;

            struct Exports;

            $crate::declare!(Exports, settings, <$plugin as $crate::script::Script>::arguments());

            impl main::Guest for Exports {
                fn run(arguments: Vec<(String, String)>) -> $crate::Result<$crate::Value> {
                    $crate::report_panics();
                    <$plugin as $crate::script::Script>::run(&arguments.into())
                }
            }

    $crate::script::bindings::export_main!(Exports with_types_in $crate::script::bindings);
        };
    };
}
