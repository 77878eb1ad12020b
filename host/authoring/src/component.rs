//! What a build makes, in any language.

use irgym_protocol::{Error, Result};

pub struct Built {
    pub component: Vec<u8>,
    /// What the compiler printed.
    pub warnings: String,
}

/// Wraps a core module that carries its world's types.
pub(crate) fn component(module: &[u8]) -> Result<Vec<u8>> {
    let encoder = wit_component::ComponentEncoder::default().validate(true).module(module);
    encoder.and_then(|mut encoder| encoder.encode()).map_err(|cause| {
        Error::input(format_args!("the compiled module cannot be made a component: {cause:#}"))
            .note("a plugin can import only the functions of its WIT world")
    })
}
