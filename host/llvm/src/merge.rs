//! Merges the pieces of one split.

use std::ffi::c_void;
use std::mem::ManuallyDrop;

use irgym_protocol::{Error, Input, Result};
use llvm_sys::prelude::LLVMModuleRef;

use crate::Module;
use crate::ffi::{Sink, Slice, collect};

unsafe extern "C" {
    safe fn irgym_gathering_new() -> *mut c_void;
    fn irgym_gathering_free(gathering: *mut c_void);
    fn irgym_gathering_add(gathering: *mut c_void, name: Slice, piece: LLVMModuleRef, error: Sink);
    fn irgym_merge(gathering: *mut c_void, whole: LLVMModuleRef, error: Sink);
}

/// Pieces on their way to being one module.
pub struct Merge {
    // Fields drop in order, and the pieces live in the context of `whole`.
    pieces: Gathering,
    whole: Module,
}

struct Gathering(*mut c_void);

impl Drop for Gathering {
    fn drop(&mut self) {
        // SAFETY: it came from `irgym_gathering_new`, and is freed once.
        unsafe { irgym_gathering_free(self.0) }
    }
}

impl Merge {
    pub fn new() -> Result<Self> {
        let whole = Module::link([&Input { name: "merged".into(), bytes: Vec::new() }])?;
        Ok(Self { pieces: Gathering(irgym_gathering_new()), whole })
    }

    /// Reads a piece, as bitcode or text. The order doesn't matter.
    pub fn add(&mut self, piece: &Input) -> Result<()> {
        let (name, module) = (&piece.name, ManuallyDrop::new(self.whole.read_beside(piece)?));
        // SAFETY: the gathering is live, and it takes over the module, which is not dropped here.
        let error =
            collect(|sink| unsafe { irgym_gathering_add(self.pieces.0, name.into(), module.as_mut_ptr(), sink) });
        failure(error).map_err(|error| error.context(format_args!("cannot load {name}")))
    }

    pub fn finish(mut self) -> Result<Module> {
        // SAFETY: the gathering is live, and `whole` is an empty module in the context of its pieces.
        failure(collect(|sink| unsafe { irgym_merge(self.pieces.0, self.whole.raw_mut(), sink) }))?;
        drop(self.pieces);
        self.whole.verify().map_err(|error| error.context("the pieces do not fit together"))?;
        Ok(self.whole)
    }
}

fn failure(message: String) -> Result<()> {
    if message.is_empty() { Ok(()) } else { Err(Error::input(message)) }
}
