//! The declarations of `cpp/bindings.h`, and the two ways that bytes cross to the shims.

use std::ffi::{OsStr, c_char, c_void};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;

use irgym_protocol::os_text::to_text;
use irgym_protocol::{Error, ErrorKind};

pub use generated::*;

#[allow(dead_code, reason = "some of the header's names are for C++ alone")]
mod generated {
    use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

    use super::{Sink, Slice};

    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

/// Bytes lent to C++ for one call.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Slice<'a>(RawSlice, PhantomData<&'a [u8]>);

impl Slice<'_> {
    /// For a struct's field. The call that takes the struct must vouch for the bytes.
    pub fn raw(self) -> RawSlice {
        self.0
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Slice<'a> {
    fn from(bytes: &'a T) -> Self {
        let bytes = bytes.as_ref();
        Self(RawSlice { data: bytes.as_ptr().cast(), size: bytes.len() }, PhantomData)
    }
}

/// Receives bytes from C++ during one call, any number of times.
#[repr(transparent)]
pub struct Sink<'a>(RawSink, PhantomData<&'a mut ()>);

impl Sink<'_> {
    /// For a struct's field. The call that takes the struct must vouch for the receiver.
    pub fn raw(self) -> RawSink {
        self.0
    }
}

/// What a sink can fill.
pub trait Receiver {
    fn receive(&mut self, bytes: &[u8]);
}

impl<'a, R: Receiver> From<&'a mut R> for Sink<'a> {
    fn from(receiver: &'a mut R) -> Self {
        unsafe extern "C" fn receive<R: Receiver>(context: *mut c_void, data: *const c_char, size: usize) {
            // SAFETY: C++ passes `size` readable bytes, with a pointer that may be null only if there are none.
            let bytes = if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data.cast(), size) } };
            // SAFETY: `context` is the `&mut R` that the sink borrows.
            unsafe { &mut *context.cast::<R>() }.receive(bytes);
        }
        Self(RawSink { context: std::ptr::from_mut(receiver).cast(), receive: Some(receive::<R>) }, PhantomData)
    }
}

impl Receiver for Vec<u8> {
    fn receive(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

impl Receiver for Vec<u32> {
    fn receive(&mut self, bytes: &[u8]) {
        self.extend(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
    }
}

impl Receiver for String {
    fn receive(&mut self, bytes: &[u8]) {
        self.push_str(&String::from_utf8_lossy(bytes));
    }
}

/// One text for each call.
impl Receiver for Vec<String> {
    fn receive(&mut self, bytes: &[u8]) {
        self.push(String::from_utf8_lossy(bytes).into_owned());
    }
}

/// Text from a module. It may have any bytes, and two that differ stay different, as [`to_text`] keeps them.
#[derive(Clone)]
pub struct Name(String);

impl Name {
    pub fn of(bytes: &[u8]) -> Self {
        Self(to_text(OsStr::from_bytes(bytes)))
    }

    pub fn texts(names: &[Self]) -> Vec<String> {
        names.iter().cloned().map(String::from).collect()
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.0
    }
}

/// One for each call.
impl Receiver for Vec<Name> {
    fn receive(&mut self, bytes: &[u8]) {
        self.push(Name::of(bytes));
    }
}

/// What a shim writes to its one sink.
pub fn collect<R: Receiver + Default>(call: impl FnOnce(Sink)) -> R {
    let mut receiver = R::default();
    call((&mut receiver).into());
    receiver
}

/// Calls a shim that writes why it failed. `failure` is the kind of any error but a refusal.
pub fn checked(failure: ErrorKind, call: impl FnOnce(Sink) -> Outcome) -> Result<(), Error> {
    let mut reason = String::new();
    match call((&mut reason).into()) {
        OUTCOME_DONE => Ok(()),
        OUTCOME_REFUSED => Err(Error::refused(reason)),
        _ => Err(Error::new(failure, reason)),
    }
}
