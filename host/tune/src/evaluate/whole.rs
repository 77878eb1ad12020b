//! Which symbols a whole program keeps for the objects, libraries and scripts that it is linked with.

use std::ffi::OsStr;

use irgym_protocol::compile::{Bytes, Function, Visibility};
use irgym_protocol::{Digest, Error, ErrorKind, Result, ask};

use super::compiler::Compiler;
use crate::source::ASKING_TIMEOUT;

/// No link refers to this stand-in. `pipeline/whole.h` has the same name.
const UNUSED: &str = "__irgym_unused_symbol";
/// What lld writes in an image's `.comment`.
const LLD_MARK: &[u8] = b"Linker: ";

/// The user's link.
pub(crate) struct Link<'a> {
    /// The symbols that it has `--wrap` for.
    pub wrapped: Vec<String>,
    pub names_lld: bool,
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
    check_wraps(compiler, &link)?;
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

/// Whether the words of a command, or a script among them, ask for lld.
pub(crate) fn names_lld(words: impl IntoIterator<Item: AsRef<OsStr>>) -> bool {
    let has = |word: &str| word.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| part == "lld");
    words.into_iter().any(|word| has(&word.as_ref().to_string_lossy()))
}

/// Other linkers wrap only what an object leaves undefined, so a call between two files would miss its wrapper.
fn check_wraps(compiler: &Compiler, link: &Link) -> Result<()> {
    if compiler.setup.whole.is_none() || compiler.program.data().inputs.len() < 2 || link.names_lld {
        return Ok(());
    }
    // Only the start-up code calls `main`.
    let is_wrapped =
        |it: &&Function| !it.is_local && &*it.name != "main" && link.wrapped.contains(&it.name.to_string());
    let Some(Function { name, .. }) = compiler.outline.functions.iter().find(is_wrapped) else { return Ok(()) };
    // It may be the target's default.
    let image = match (link.run)(&compiler.lto_object(ASKING_TIMEOUT)?) {
        Err(error) if error.kind == ErrorKind::Command => Vec::new(),
        linked => linked?,
    };
    if image.windows(LLD_MARK.len()).any(|bytes| bytes == LLD_MARK) {
        return Ok(());
    }
    Err(Error::input(format_args!("a whole program is one object, within which only lld applies --wrap={name}"))
        .note("link with -fuse-ld=lld, or tune the files one by one"))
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
