//! Which symbols a whole program keeps for the objects, libraries and scripts that it is linked with.

use irgym_protocol::compile::{Bytes, Visibility};
use irgym_protocol::{Digest, ErrorKind, Result, ask};

use super::compiler::Compiler;

/// No link refers to this stand-in. `pipeline/whole.h` has the same name.
const UNUSED: &str = "__irgym_unused_symbol";

/// The user's link.
pub(crate) struct Link<'a> {
    /// The symbols that it has `--wrap` for.
    pub wrapped: Vec<String>,
    /// Links an object, and returns the image.
    pub run: &'a dyn Fn(&Bytes) -> Result<Vec<u8>>,
}

/// Has a whole program heed the link's `--wrap`s, and export whatever else the link refers to.
///
/// No linker says what that is in a way that all share, and a weak default would hide a missing symbol. So each symbol
/// that would be hidden gets an empty stand-in, and is exported if the image changes when its stand-in is made local.
pub(crate) fn fit_to_link(compiler: &mut Compiler, link: Link) -> Result<()> {
    if let Some(Visibility { wrapped, .. }) = &mut compiler.setup.whole {
        wrapped.extend_from_slice(&link.wrapped);
        wrapped.sort();
        wrapped.dedup();
    }
    // What is newly kept may draw in a library's member, which refers to more.
    while let Some(visibility) = compiler.setup.whole.as_ref().filter(|whole| !whole.exports.is_empty()) {
        let exports = match referred_to(compiler, visibility, &link)? {
            Some(more) if more.is_empty() => break,
            Some(more) => [visibility.exports.clone(), more].concat(),
            None => Vec::new(),
        };
        compiler.setup.whole = Some(Visibility { exports, ..visibility.clone() });
    }
    Ok(())
}

/// `None` if the link may use any symbol, as that of a shared library does.
fn referred_to(compiler: &Compiler, whole: &Visibility, link: &Link) -> Result<Option<Vec<String>>> {
    // Stand-ins need our own back end, and with no way to tell, all symbols stay.
    if compiler.outline.pipeline.is_err() {
        return Ok(None);
    }
    let object = compiler.request(|state| ask::StandIns { state, setup: compiler.setup.clone() })?;
    let is_kept = |name: &String| whole.exports.contains(name) || compiler.outline.needs.contains(name);
    let mut names = compiler.defined_in(&object)?;
    names.retain(|name| name != UNUSED && !is_kept(name) && !whole.wrapped.contains(name));
    if names.is_empty() {
        return Ok(Some(names));
    }
    let image = |hidden: &[String]| -> Result<Option<Digest>> {
        let request = ask::Localise { object: object.clone(), names: hidden.into() };
        let object = compiler.pool.with(|engine| engine.call(request))?;
        let image = match (link.run)(&object) {
            Err(error) if error.kind == ErrorKind::Command => return Ok(None),
            linked => Bytes::new(linked?.into()),
        };
        compiler.pool.with(|engine| engine.call(ask::HashImage { image })).map(Some)
    };
    let usual = image(&[])?;
    if usual.is_none() || image(&[UNUSED.into()])? != usual {
        return Ok(None);
    }
    let (mut referred, mut pending) = (Vec::new(), vec![&names[..]]);
    while let Some(group) = pending.pop() {
        match group {
            _ if image(group)? == usual => {}
            [only] => referred.push(only.clone()),
            _ => pending.extend(<[_; 2]>::from(group.split_at(group.len() / 2))),
        }
    }
    Ok(Some(referred))
}
