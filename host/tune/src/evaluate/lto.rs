//! A whole program's baseline: what `clang -flto` and lld make of its modules, with the same symbols kept.

use std::time::Duration;

use irgym_protocol::Result;
use irgym_protocol::compile::Bytes;
use irgym_toolchain::lto::Lto;
use irgym_toolchain::{Arguments, Driver};

use super::compiler::Compiler;

impl Compiler {
    pub fn lto_object(&self, timeout: Duration) -> Result<Bytes> {
        let (data, whole) = (self.program.data(), self.setup.whole.clone().unwrap_or_default());
        let needs = self.outline.needs.iter().map(String::as_str);
        let wrappers = needs.clone().filter_map(|name| name.strip_prefix("__wrap_"));
        let lto = Lto {
            driver: Driver { directory: &data.directory, timeout },
            triple: &self.outline.triple,
            flags: &Arguments::from_text(&data.flags, &data.directory)?,
            recorded: &self.outline.recorded_flags,
            kept: self.hides_symbols().then(|| whole.exports.iter().map(String::as_str).chain(needs).collect()),
            wrapped: whole.wrapped.iter().map(String::as_str).chain(wrappers).collect(),
        };
        Ok(Bytes::new(lto.object(data.inputs.iter().map(|input| &input.bytes[..]))?.into()))
    }
}
