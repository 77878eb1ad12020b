//! Collects what printing passes write.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use irgym_llvm::registry::printing_to;
use irgym_protocol::{Error, Result};
use rustix::fs::{MemfdFlags, SealFlags};

use crate::link;

const MAX_BYTES: u64 = 64 << 20;

/// Does some work, and adds what its passes print to `printed`, up to the limit for a step.
pub fn noting<T>(printed: &mut String, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let cannot = |cause| Error::system(format_args!("cannot keep what the passes print: {cause}"));
    let room = MAX_BYTES.saturating_sub(printed.len() as u64);
    let mut file = file_of(room).map_err(cannot)?;
    let result = printing_to(file.as_fd(), work);
    let size = file.stream_position().map_err(cannot)?;
    let mut bytes = vec![0; size as usize];
    file.read_exact_at(&mut bytes, 0).map_err(cannot)?;
    printed.push_str(&String::from_utf8_lossy(&bytes));
    if size == room {
        link::warn(format_args!("a step's passes may print {} MiB, and the rest is left out", MAX_BYTES >> 20));
    }
    result
}

/// A file in memory that cannot grow. Only what is written takes room.
fn file_of(size: u64) -> io::Result<File> {
    let file = File::from(rustix::fs::memfd_create("printed", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    file.set_len(size)?;
    rustix::fs::fcntl_add_seals(&file, SealFlags::GROW)?;
    Ok(file)
}
