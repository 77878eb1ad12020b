//! Unpacks one folder of a tar archive, and cannot write anywhere else.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use irgym_process::interrupt;
use irgym_protocol::{Error, Result};
use tar::EntryType;

use crate::progress::Progress;

const MAX_BYTES: u64 = 128 << 30;

/// Puts the files under the archive's `folder` into `destination`, which it creates. Symbolic links, devices and
/// permissions are left out. A path that is absolute or has `..` is an error wherever it is.
pub(crate) fn unpack(file: File, folder: &str, destination: &Path, name: &str) -> Result<()> {
    let damaged = |cause| Error::input(format_args!("cannot read the archive as tar, tar.gz or tar.bz2: {cause}"));
    let create = std::fs::create_dir(destination);
    let dir = create.and_then(|()| Dir::open_ambient_dir(destination, cap_std::ambient_authority()));
    let dir = dir.map_err(|cause| Error::io("create", destination, cause))?;
    let folder = confined(Path::new(folder))?;
    let inside = |path: &Path| Ok(confined(path)?.strip_prefix(&folder).ok().map(Path::to_owned));

    let mut progress = Progress::new(format!("unpacking {name}"));
    progress.set_total(file.metadata().map_err(damaged)?.len());
    let mut archive = tar::Archive::new(decompressed(&file).map_err(damaged)?);
    let mut size: u64 = 0;
    for entry in archive.entries().map_err(damaged)? {
        interrupt::check()?;
        progress.set((&file).stream_position().unwrap_or_default());
        let mut entry = entry.map_err(damaged)?;
        size = size.saturating_add(entry.size());
        if size > MAX_BYTES {
            return Err(Error::input(format_args!("the archive unpacks to over the limit of {} GiB", MAX_BYTES >> 30)));
        }
        let Some(path) = inside(&entry.path().map_err(damaged)?)? else { continue };
        let written = match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                create_file(&dir, &path).and_then(|mut file| copy(&mut entry, &mut file))
            }
            // tar stores a file that has several names once.
            EntryType::Link => match inside(&entry.link_name().map_err(damaged)?.unwrap_or_default())? {
                Some(original) => with_parent(&dir, &path, || dir.hard_link(&original, &dir, &path)),
                None => Ok(()),
            },
            _ => Ok(()),
        };
        written.map_err(|cause| Error::io("unpack", &destination.join(&path), cause))?;
    }
    Ok(())
}

/// Goes by the first bytes, since archives are not always named for what they are.
fn decompressed(mut file: &File) -> io::Result<Box<dyn Read + '_>> {
    file.rewind()?;
    let mut reader = BufReader::new(file);
    Ok(match reader.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(reader)),
        [b'B', b'Z', b'h', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(reader)),
        _ => Box::new(reader),
    })
}

fn confined(path: &Path) -> Result<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    if parts.clone().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(parts.collect());
    }
    Err(Error::input(format_args!("the path {} leads outside the archive's folder", path.display())))
}

/// An archive may have a name twice, and the later one counts. It must not be written through to a file of another name.
fn create_file(dir: &Dir, path: &Path) -> io::Result<cap_std::fs::File> {
    let create = || dir.open_with(path, cap_std::fs::OpenOptions::new().write(true).create_new(true));
    match with_parent(dir, path, create) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
            let mut entries = dir.read_dir(Path::new(".").join(path).parent().unwrap_or(path))?.flatten();
            if !entries.any(|entry| Some(&*entry.file_name()) == path.file_name()) {
                return Err(io::Error::other("this file system takes it for another name that the archive has"));
            }
            dir.remove_file(path).and_then(|()| create())
        }
        created => created,
    }
}

fn with_parent<T>(dir: &Dir, path: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    create().or_else(|_| dir.create_dir_all(path.parent().unwrap_or(path)).and_then(|()| create()))
}

/// tar's reader ends quietly where an archive is cut short.
fn copy(entry: &mut tar::Entry<impl Read>, file: &mut cap_std::fs::File) -> io::Result<()> {
    if io::copy(entry, file)? == entry.size() { Ok(()) } else { Err(io::Error::other("the archive is cut short")) }
}
