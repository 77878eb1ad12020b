//! Writes the files that a user names, as a shell's `>` would, but whole or not at all.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Seek, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use irgym_protocol::{Error, Result};
use rustix::fs::{Access, AtFlags, FallocateFlags, OFlags};
use rustix::io::{Errno, FdFlags};

use crate::staging::Staged;
use crate::{Scratch, interrupt};

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;
const SOURCES: &str = "c cc cp cpp cxx c++ cppm ixx m mm cu rs py";
const HEADERS: &str = "h hh hp hpp hxx h++ inc inl ipp tcc def";
const WASM_MAGIC: &[u8; 4] = b"\0asm";

/// What a path leads to.
enum Destination {
    /// One that this process has open, as `/dev/stdout` and `/dev/fd/3` name.
    Descriptor(RawFd),
    /// A pipe, a device, or a file that another process has open.
    Stream,
    /// A regular file or a free name, with every link followed.
    File(PathBuf, Option<Metadata>),
}

/// Writes a file whole or not at all. It keeps its mode, its owner and its links, and a source is never replaced.
///
/// A descriptor, a pipe or a device is written through.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| file.write_all(bytes).map_err(|cause| Error::io("write", path, cause)))
}

/// As [`write`], for contents that come a piece at a time. If `fill` fails, nothing is replaced.
pub fn write_with<T, E: From<Error>>(path: &Path, fill: impl FnOnce(&mut File) -> Result<T, E>) -> Result<T, E> {
    let unwritable = |cause: io::Error| Error::io("write", path, cause);
    let (target, existing) = match Destination::checked(path)? {
        Destination::Descriptor(number) => return fill(&mut duplicate(number).map_err(unwritable)?),
        Destination::Stream => return fill(&mut open_stream(path)?),
        Destination::File(target, existing) => (target, existing),
    };
    let mut staged = stage(&target, existing.is_some()).map_err(unwritable)?;
    let filled = fill(&mut staged.file)?;
    if is_plugin(&target) && !starts_as_plugin(&staged.file) {
        return Err(would_replace(path, "a plugin").into());
    }
    let written = match fs::metadata(&target) {
        Err(_) => staged.put_at(&target, None),
        // A new file would part it from its other names.
        Ok(old) if old.nlink() > 1 => overwrite(&staged.file, &target),
        Ok(old) => staged.put_at(&target, Some(&old)).or_else(|cause| match cause.kind() {
            // It is another user's, or its folder is, or it is a mount point, as a container's single file is.
            io::ErrorKind::PermissionDenied | io::ErrorKind::ResourceBusy | io::ErrorKind::ReadOnlyFilesystem => {
                overwrite(&staged.file, &target)
            }
            _ => Err(cause),
        }),
    };
    written.map_err(unwritable)?;
    Ok(filled)
}

/// Fails if [`write`] would refuse this path, so that no work is done for nothing. Nothing is changed.
pub fn check_writable(path: &Path) -> Result<()> {
    let checked = match Destination::checked(path)? {
        Destination::Descriptor(number) => duplicate(number).map(drop),
        Destination::Stream => may_write(path),
        Destination::File(target, existing) => stage(&target, existing.is_some()).map(drop),
    };
    checked.map_err(|cause| Error::io("write", path, cause))
}

/// The regular file whose contents [`write`] would replace, if there is one.
pub fn replaced_by(path: &Path) -> Option<(PathBuf, Metadata)> {
    match Destination::of(path) {
        Ok(Destination::File(target, Some(metadata))) => Some((target, metadata)),
        _ => None,
    }
}

/// Where a link that leads nowhere would have a folder made. Any other path is itself.
pub fn link_target(path: &Path) -> PathBuf {
    match Destination::of(path.components().as_path()) {
        Ok(Destination::File(target, None)) if path.components().as_path().is_symlink() => target,
        _ => path.into(),
    }
}

/// The error for an output that would destroy `what`.
pub fn would_replace(path: &Path, what: impl std::fmt::Display) -> Error {
    Error::usage(format_args!("cannot write {}: that would replace {what}", path.display()))
        .note("give the output another name")
}

pub fn is_plugin(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| starts_as_plugin(&file))
}

fn starts_as_plugin(file: &File) -> bool {
    let mut start = [0; 8];
    // The layer after the version tells a component from a core module, which clang's objects for WebAssembly are.
    file.read_exact_at(&mut start, 0).is_ok() && start.starts_with(WASM_MAGIC) && start[6] == 1
}

impl Destination {
    fn checked(path: &Path) -> Result<Self> {
        let destination = Self::of(path).map_err(|cause| Error::io("write", path, cause))?;
        if let Self::File(target, Some(_)) = &destination {
            if let Some((name, what)) = [target, path].into_iter().find_map(|name| Some((name, written_by_hand(name)?)))
            {
                return Err(would_replace(path, format_args!("the {what} {}", name.display())));
            }
            may_write(target).map_err(|cause| Error::io("write", path, cause))?;
        }
        Ok(destination)
    }

    /// Links are followed one by one, since the last may dangle, and one in `/proc` means an open file and not a name.
    fn of(path: &Path) -> io::Result<Self> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let is_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/") || path.is_dir();
            let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), is_folder) else {
                return Err(Errno::ISDIR.into());
            };
            let folder = folder.canonicalize()?;
            let target = folder.join(name);
            if folder.starts_with("/proc") && folder.ends_with("fd") {
                fs::symlink_metadata(&target)?;
                let is_ours = folder.starts_with(Path::new("/proc/self").canonicalize()?);
                let number = name.to_str().and_then(|name| name.parse().ok()).filter(|_| is_ours);
                return Ok(number.map_or(Self::Stream, Self::Descriptor));
            }
            match fs::symlink_metadata(&target) {
                Ok(metadata) if metadata.is_symlink() => path = folder.join(fs::read_link(&target)?),
                Ok(metadata) if metadata.is_file() => return Ok(Self::File(target, Some(metadata))),
                Ok(_) => return Ok(Self::Stream),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::File(target, None)),
                Err(cause) => return Err(cause),
            }
        }
        Err(Errno::LOOP.into())
    }
}

/// What a file of this name is, if it is of a kind that no output of irgym's is.
fn written_by_hand(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    let is_among = |list: &str| list.split(' ').any(|it| it == extension);
    match &*extension {
        _ if is_among(SOURCES) => Some("source file"),
        _ if is_among(HEADERS) => Some("header"),
        "ld" | "lds" => Some("linker script"),
        "toml" => Some("project file"),
        _ if path.ends_with("compile_commands.json") => Some("compilation database"),
        _ => None,
    }
}

fn may_write(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::accessat(rustix::fs::CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

/// A file that is there can be written even if its folder cannot.
fn stage(target: &Path, exists: bool) -> io::Result<Staged> {
    let beside = Staged::new(target.parent().unwrap_or(target));
    beside.or_else(|cause| if exists { Staged::new(&Scratch::parent()) } else { Err(cause) })
}

fn overwrite(mut contents: &File, target: &Path) -> io::Result<()> {
    let (mut file, size) = (OpenOptions::new().write(true).open(target)?, contents.metadata()?.len());
    // Taking the room first means that a full disk leaves the old contents.
    if let Err(cause @ (Errno::NOSPC | Errno::DQUOT)) = rustix::fs::fallocate(&file, FallocateFlags::KEEP_SIZE, 0, size)
    {
        return Err(cause.into());
    }
    contents.rewind()?;
    io::copy(&mut contents, &mut file)?;
    file.set_len(size)
}

/// Opening it by its name would give it a position of its own, and what the shell wrote next would land on our output.
#[allow(unsafe_code, reason = "the user names a descriptor by its number")]
fn duplicate(number: RawFd) -> io::Result<File> {
    // SAFETY: `/proc` has just listed it as open, and it is borrowed only to be duplicated and looked at.
    let open = unsafe { BorrowedFd::borrow_raw(number) };
    let file = File::from(open.try_clone_to_owned()?);
    // The number of one that the user has not opened may since have gone to a socket of irgym's own.
    if file.metadata()?.file_type().is_socket() && rustix::io::fcntl_getfd(open)?.contains(FdFlags::CLOEXEC) {
        return Err(Errno::BADF.into());
    }
    if rustix::fs::fcntl_getfl(&file)? & OFlags::RWMODE == OFlags::RDONLY {
        return Err(io::Error::other("it is open only for reading"));
    }
    Ok(file)
}

/// Waits for a pipe to have a reader, in a way that Ctrl-C can end.
fn open_stream(path: &Path) -> Result<File> {
    let unwritable = |cause: io::Error| Error::io("write", path, cause);
    let is_pipe = fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_fifo());
    loop {
        match OpenOptions::new().append(true).custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits() as i32).open(path)
        {
            Ok(file) => {
                rustix::fs::fcntl_setfl(&file, OFlags::APPEND).map_err(|cause| unwritable(cause.into()))?;
                return Ok(file);
            }
            Err(cause) if is_pipe && Errno::from_io_error(&cause) == Some(Errno::NXIO) => interrupt::check()?,
            Err(cause) => return Err(unwritable(cause)),
        }
        std::thread::sleep(interrupt::INTERVAL);
    }
}
