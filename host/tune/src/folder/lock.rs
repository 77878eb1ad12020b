//! One search at a time in a folder.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use irgym_protocol::{Error, Result};

/// It is on the folder itself, so it leaves no file, and the kernel frees it when a search is killed.
pub(super) struct Lock {
    folder: File,
    /// The folders that were made for it, innermost first. They go again if they stay empty.
    made: Vec<PathBuf>,
}

impl Lock {
    pub fn take(path: &Path) -> Result<Self> {
        if path.exists() && !path.is_dir() {
            return Err(Error::input(format_args!("cannot write to {}: it is not a folder", path.display())));
        }
        let made = path.ancestors().take_while(|folder| !folder.exists()).map(Into::into).collect();
        fs::create_dir_all(path).map_err(|cause| Error::io("create", path, cause))?;
        let folder = File::open(path).map_err(|cause| Error::io("open", path, cause))?;
        // Any other failure means a file system without locks.
        if let Err(TryLockError::WouldBlock) = folder.try_lock() {
            return Err(Error::input(format_args!("cannot write to {}: another search is using it", path.display()))
                .note("wait for that to end, or give another folder"));
        }
        Ok(Self { folder, made })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        for folder in &self.made {
            let _ = fs::remove_dir(folder);
        }
        // Closing would leave it to a process that was forked meanwhile.
        let _ = self.folder.unlock();
    }
}
