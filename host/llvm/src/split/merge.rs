//! Merges the pieces of one split.

use std::mem::ManuallyDrop;

use irgym_protocol::{Error, Input, Result};

use crate::Module;
use crate::ffi::{self, collect};

/// Pieces on their way to being one module.
pub struct Merge {
    // Fields drop in order, and the pieces live in the context of `whole`.
    pieces: Gathering,
    whole: Module,
}

struct Gathering(*mut ffi::Gathering);

impl Drop for Gathering {
    fn drop(&mut self) {
        // SAFETY: it came from `irgym_gathering_new`, and is freed once.
        unsafe { ffi::irgym_gathering_free(self.0) }
    }
}

impl Merge {
    pub fn new() -> Result<Self> {
        let whole = Module::link([&Input { name: "merged".into(), bytes: Vec::new() }])?;
        // SAFETY: it takes nothing.
        Ok(Self { pieces: Gathering(unsafe { ffi::irgym_gathering_new() }), whole })
    }

    /// Reads a piece, as bitcode or text. The order doesn't matter.
    pub fn add(&mut self, piece: &Input) -> Result<()> {
        let (name, module) = (&piece.name, ManuallyDrop::new(self.whole.read_beside(piece)?));
        // SAFETY: the gathering is live, and it takes over the module, which is not dropped here.
        let error =
            collect(|sink| unsafe { ffi::irgym_gathering_add(self.pieces.0, name.into(), module.as_mut_ptr(), sink) });
        failure(error).map_err(|error| error.context(format_args!("cannot load {name}")))
    }

    pub fn finish(mut self) -> Result<Module> {
        // SAFETY: the gathering is live, and `whole` is an empty module in the context of its pieces.
        failure(collect(|sink| unsafe { ffi::irgym_merge(self.pieces.0, self.whole.raw_mut(), sink) }))?;
        drop(self.pieces);
        self.whole.verify().map_err(|error| error.context("the pieces do not fit together"))?;
        Ok(self.whole)
    }
}

fn failure(message: String) -> Result<()> {
    if message.is_empty() { Ok(()) } else { Err(Error::input(message)) }
}
