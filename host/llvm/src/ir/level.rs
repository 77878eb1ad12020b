//! The attributes by which clang's front end tells the optimiser its level.

use irgym_protocol::Level;

use crate::{Module, ffi};

impl Module {
    /// Gives each function the size attributes of the level, and takes those of `-O0` away. Says whether any changed.
    pub fn set_level(&mut self, level: Level) -> bool {
        // SAFETY: the module is live and ours to change.
        level != Level::O0 && unsafe { ffi::irgym_set_level(self.raw_mut(), level == Level::Oz) }
    }
}
