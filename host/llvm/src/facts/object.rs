//! Objects and linked images.

use irgym_protocol::compile::Linkage;
use irgym_protocol::{Digest, Error, Result};

use crate::ffi::{self, Sink, collect};

pub fn linkage(object: &[u8]) -> Result<Linkage> {
    let mut names = Linkage::default();
    checked(|error| {
        // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
        unsafe { ffi::irgym_linkage(object.into(), (&mut names.defined).into(), (&mut names.undefined).into(), error) }
    })?;
    names.defined.sort();
    names.undefined.sort();
    Ok(names)
}

/// The object with these symbols made local.
pub fn localise(object: &[u8], names: &[String]) -> Result<Vec<u8>> {
    let mut result = Vec::<u8>::new();
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    checked(|error| unsafe {
        ffi::irgym_localise(object.into(), (&names.join("\0")).into(), (&mut result).into(), error)
    })?;
    Ok(result)
}

/// A hash of what a linked image loads.
pub fn image(image: &[u8]) -> Digest {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    Digest::of(&collect::<Vec<u8>>(|description| unsafe { ffi::irgym_describe_image(image.into(), description) }))
}

fn checked(call: impl FnOnce(Sink) -> bool) -> Result<()> {
    let mut error = String::new();
    if call((&mut error).into()) { Ok(()) } else { Err(Error::input(error)) }
}
