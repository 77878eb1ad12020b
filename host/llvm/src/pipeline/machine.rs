use std::cell::OnceCell;
use std::ptr::NonNull;
use std::rc::Rc;

use irgym_protocol::codegen::Codegen;
use irgym_protocol::{Error, Level, Result};

use super::target_options;
use crate::ffi;
use crate::{Module, targets};

/// An `llvm::TargetMachine`.
pub struct Machine {
    raw: NonNull<ffi::TargetMachine>,
    origin: Origin,
    for_parts: OnceCell<Box<Self>>,
}

#[derive(Clone)]
enum Origin {
    Clang(Rc<Codegen>, Level),
    Opt(String),
}

impl Machine {
    /// The machine that clang makes for these flags at this level.
    pub fn like_clang(codegen: &Codegen, level: Level) -> Result<Self> {
        Self::create(Origin::Clang(codegen.clone().into(), level))
    }

    /// The machine that stock `opt` makes when it is given no flags.
    pub fn like_opt(triple: &str) -> Result<Self> {
        Self::create(Origin::Opt(triple.into()))
    }

    /// A machine keeps what it has read from the back end's options. So each compile that sets any needs its own.
    pub(super) fn unused(&self) -> Result<Self> {
        Self::create(self.origin.clone())
    }

    /// Making one takes as long as lowering a small function, so parts share this one.
    pub(super) fn for_parts(&self) -> Result<&Self> {
        match self.for_parts.get() {
            Some(kept) => Ok(kept),
            None => self.unused().map(|made| &**self.for_parts.get_or_init(|| made.into())),
        }
    }

    fn create(origin: Origin) -> Result<Self> {
        targets::initialize();
        let mut error = String::new();
        let raw = match &origin {
            Origin::Clang(codegen, level) => target_options::clang_machine(codegen, *level, (&mut error).into()),
            // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
            Origin::Opt(triple) => unsafe { ffi::irgym_opt_machine(triple.into(), (&mut error).into()) },
        };
        NonNull::new(raw).map(|raw| Self { raw, origin, for_parts: OnceCell::new() }).ok_or_else(|| Error::input(error))
    }

    pub(super) fn codegen(&self) -> Option<&Codegen> {
        match &self.origin {
            Origin::Clang(codegen, _) => Some(codegen),
            Origin::Opt(_) => None,
        }
    }

    pub(super) fn level(&self) -> Level {
        match self.origin {
            Origin::Clang(_, level) => level,
            Origin::Opt(_) => Level::O0,
        }
    }

    /// Gives the module this machine's triple and data layout, as clang does with IR input.
    pub fn retarget(&self, module: &mut Module) {
        // SAFETY: both are live.
        unsafe { ffi::irgym_retarget(self.raw(), module.raw_mut()) }
    }

    pub(crate) fn raw(&self) -> *mut ffi::TargetMachine {
        self.raw.as_ptr()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: the machine is ours, and whatever borrowed it is gone.
        unsafe { ffi::irgym_dispose_machine(self.raw()) }
    }
}
