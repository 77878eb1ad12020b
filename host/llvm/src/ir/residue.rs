use irgym_protocol::Result;

use crate::Module;
use crate::ffi;

/// What a copy needs besides the bitcode to go on exactly as its original would. `cpp/ir/residue.cpp` lists it.
pub struct Residue {
    raw: *mut ffi::Residue,
    /// The module with its dead constants, or empty if it has none.
    bitcode: Vec<u8>,
}

impl Module {
    /// While this and the fingerprint stay the same, so does the residue. It means nothing for another copy.
    pub fn residue_mark(&self) -> u64 {
        // SAFETY: the module is live.
        unsafe { ffi::irgym_residue_mark(self.raw()) }
    }

    pub fn residue(&self) -> Residue {
        let mut bitcode = Vec::<u8>::new();
        // SAFETY: the module is live and ends up as it was, and the residue keeps no reference to it.
        let raw = unsafe { ffi::irgym_residue(self.raw(), (&mut bitcode).into()) };
        Residue { raw, bitcode }
    }
}

impl Residue {
    /// An exact copy of the module that gave this bitcode and left this residue.
    pub fn module(&self, name: &str, bitcode: &[u8]) -> Result<Module> {
        let module = Module::from_bitcode(name, if self.bitcode.is_empty() { bitcode } else { &self.bitcode })?;
        // SAFETY: both are live, and the module is ours to change.
        unsafe { ffi::irgym_restore_residue(module.raw(), self.raw) };
        Ok(module)
    }
}

impl Drop for Residue {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        unsafe { ffi::irgym_dispose_residue(self.raw) }
    }
}
