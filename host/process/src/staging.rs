//! A file that gets its name only once it is whole, so that a killed process leaves nothing behind.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use irgym_protocol::{Digest, Error, Result};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, XattrFlags};

const ACCESS_LIST: &str = "system.posix_acl_access";

pub(crate) struct Staged {
    pub file: File,
}

/// Puts a new file in the place of whatever has this name, in one step. It is for the files that irgym keeps for itself.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let path = std::path::absolute(path)?;
        let mut staged = Staged::new(path.parent().unwrap_or(&path))?;
        staged.file.write_all(bytes)?;
        staged.put_at(&path, None)
    };
    write().map_err(|cause| Error::io("write", path, cause))
}

impl Staged {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        // NFS has no files without names. There, one is made and unlinked, and `link` has to copy it.
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).map(File::from);
        Ok(Self { file: file.or_else(|_| tempfile::tempfile_in(folder))? })
    }

    /// Gives it the name `target`, with the owner and permissions of the `old` file there.
    pub fn put_at(&self, target: &Path, old: Option<&Metadata>) -> io::Result<()> {
        // Only a rename replaces a file in one step, and it needs a name to start from. That name is the same each
        // time, so the next write removes what a kill between the two calls has left.
        let name = Digest::of(target.file_name().unwrap_or_default().as_encoded_bytes()).short();
        let hidden = target.with_file_name(format!(".irgym-{name}"));
        let prepare = |file: &File| old.map_or(Ok(()), |old| inherit(file, target, old));
        prepare(&self.file)?;
        let _held = loop {
            match self.link(&hidden, prepare) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => clear(&hidden)?,
                linked => break linked?,
            }
        };
        fs::rename(&hidden, target).inspect_err(|_| drop(fs::remove_file(&hidden)))
    }

    /// The file of that name is locked for as long as the result lives, which tells [`clear`] that it is in use.
    fn link(&self, name: &Path, prepare: impl Fn(&File) -> io::Result<()>) -> io::Result<Lock> {
        let held = Lock::on(self.file.try_clone()?);
        let open = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        if rustix::fs::linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(held);
        }
        let mut copy = Lock::on(File::create_new(name)?);
        if !is_named(&copy.0, name) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let mut contents = &self.file;
        let copied =
            prepare(&copy.0).and_then(|()| contents.rewind()).and_then(|()| io::copy(&mut contents, &mut copy.0));
        // NFS reports a full disk only now.
        copied.and_then(|_| copy.0.sync_data()).inspect_err(|_| drop(fs::remove_file(name)))?;
        Ok(copy)
    }
}

/// It is released by a call, since closing would leave it to a process that was forked meanwhile.
struct Lock(File);

impl Lock {
    fn on(file: File) -> Self {
        let _ = file.lock();
        Self(file)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn inherit(file: &File, path: &Path, old: &Metadata) -> io::Result<()> {
    let new = file.metadata()?;
    if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
        // An owner that this namespace cannot name gives another error, and is just as far out of reach.
        std::os::unix::fs::fchown(file, Some(old.uid()), Some(old.gid())).or(Err(io::ErrorKind::PermissionDenied))?;
    }
    let mut list = [0; 4096];
    match rustix::fs::getxattr(path, ACCESS_LIST, &mut list) {
        Ok(length) => rustix::fs::fsetxattr(file, ACCESS_LIST, &list[..length], XattrFlags::empty())?,
        // The folder may have given the new file a list that the old one lacks.
        Err(_) => drop(rustix::fs::fremovexattr(file, ACCESS_LIST)),
    }
    if file.metadata()?.mode() == old.mode() { Ok(()) } else { file.set_permissions(old.permissions()) }
}

/// Waits for the writer that has this name, and removes the file if that writer is dead.
fn clear(hidden: &Path) -> io::Result<()> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let held = match rustix::fs::open(hidden, flags, Mode::empty()) {
        Err(rustix::io::Errno::NOENT) => return Ok(()),
        opened => Lock::on(opened?.into()),
    };
    if is_named(&held.0, hidden) { fs::remove_file(hidden) } else { Ok(()) }
}

fn is_named(file: &File, name: &Path) -> bool {
    let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
    fs::symlink_metadata(name).is_ok_and(|named| file.metadata().is_ok_and(|open| identity(open) == identity(named)))
}
