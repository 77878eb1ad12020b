//! What a search needs to know of a module before it starts.

use irgym_protocol::Digest;
use irgym_protocol::compile::{Function, Identity};

use crate::Module;
use crate::ffi;

impl Module {
    pub fn identity(&self) -> Identity {
        let (mut code, mut strings) = (Vec::<u8>::new(), Vec::<u8>::new());
        // SAFETY: the module is live.
        let structure = unsafe { ffi::irgym_identity(self.raw(), (&mut code).into(), (&mut strings).into()) };
        Identity { structure, code: Digest::of(&code), strings: Digest::of(&strings) }
    }

    /// Those that have a name and a body.
    pub fn functions(&self) -> Vec<Function> {
        let (mut names, mut numbers) = (Vec::<String>::new(), Vec::<u32>::new());
        // SAFETY: the module is live.
        unsafe { ffi::irgym_functions(self.raw(), (&mut names).into(), (&mut numbers).into()) };
        let mut rest = &numbers[..];
        let function = |name: String| {
            let (row, next) = rest.split_at(3 + rest[2] as usize);
            rest = next;
            Function { name: name.into(), instructions: row[0], is_local: row[1] != 0, calls: row[3..].into() }
        };
        names.into_iter().map(function).collect()
    }
}
