//! `irgym:files`: reading inside the one folder that the user granted.

use std::collections::HashMap;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use rustix::fs::OFlags;
use wasmtime::component::Linker;

use crate::bindings::irgym::core::types::Error;

const MAX_FILE_BYTES: u64 = 512 << 20;
const MAX_ENTRIES: usize = 100_000;

#[derive(Clone)]
struct Grant {
    plugin: String,
    folder: Option<PathBuf>,
    readings: Readings,
}

/// What an instance has read of its folder, and so may have cached.
#[derive(Clone, Default)]
pub struct Readings(Arc<Mutex<HashMap<PathBuf, Stamp>>>);

/// A file's inode and size, and the time of its last change.
type Stamp = Option<(u64, u64, i64, i64)>;

/// Gives the plugin called `plugin` the imports of `irgym:files`. With no folder, each call is denied.
pub fn add_folder<T: 'static>(
    linker: &mut Linker<T>,
    plugin: &str,
    folder: Option<&Path>,
) -> wasmtime::Result<Readings> {
    let readings = Readings::default();
    let grant = Grant { plugin: plugin.into(), folder: folder.map(Path::to_owned), readings: readings.clone() };
    let copy = grant.clone();
    let mut interface = linker.instance("irgym:files/folder@0.1.0")?;
    interface.func_wrap("read", move |_, (path,): (String,)| Ok((copy.using(&path, read),)))?;
    interface.func_wrap("entries", move |_, (path,): (String,)| Ok((grant.using(&path, entries),)))?;
    Ok(readings)
}

impl Readings {
    pub fn are_current(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().all(|(path, seen)| stamp(path) == *seen)
    }

    fn add(&self, path: PathBuf) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(path).or_insert_with_key(|path| stamp(path));
    }
}

fn stamp(path: &Path) -> Stamp {
    std::fs::metadata(path).ok().map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}

impl Grant {
    fn using<T>(&self, path: &str, work: fn(&Dir, &Path) -> io::Result<T>) -> Result<T, Error> {
        let Self { plugin, folder, readings } = self;
        let Some(folder) = folder else {
            return Err(Error::Denied(format!(
                "it may not read {path:.200}, since it has not been granted a folder\n\
                 grant one with --allow-read {plugin}=DIR (`allow_read=` in Python)"
            )));
        };
        // The folder itself changes when a file or a link in it is added or replaced.
        readings.add(folder.clone());
        let result = Dir::open_ambient_dir(folder, cap_std::ambient_authority()).and_then(|dir| {
            let real = dir.canonicalize(if path.is_empty() { "." } else { path });
            let real = real.or_else(|refusal| behind_absolute_link(folder, path.as_ref()).ok_or(refusal))?;
            // By its real name, so that a plugin cannot fill the list with spellings of one file.
            readings.add(folder.join(&real));
            work(&dir, &Path::new(".").join(real))
        });
        // The folder's own path stays out of these messages, which the plugin reads.
        result.map_err(|cause| match (cause.kind(), cause.raw_os_error()) {
            (io::ErrorKind::PermissionDenied, None) => {
                Error::Denied(format!("{path:.200} is outside its granted folder"))
            }
            _ => Error::Failed(format!("cannot read {path:.200} in its granted folder: {cause}")),
        })
    }
}

/// Where in the folder a path leads, if each of its steps ends inside. cap-std follows no absolute link at all.
fn behind_absolute_link(folder: &Path, path: &Path) -> Option<PathBuf> {
    let step = |reached: PathBuf, part| match part {
        Component::RootDir | Component::Prefix(_) => None,
        _ => reached.join(part).canonicalize().ok().filter(|real| real.starts_with(folder)),
    };
    Some(path.components().try_fold(folder.to_owned(), step)?.strip_prefix(folder).ok()?.into())
}

fn read(folder: &Dir, path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would block where no time limit can reach, and opening a device may have effects.
    let irregular = || io::Error::other("it is not a regular file");
    if !folder.metadata(path)?.is_file() {
        return Err(irregular());
    }
    let file = folder.open_with(path, OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32))?;
    let metadata = Some(file.metadata()?).filter(|metadata| metadata.is_file()).ok_or_else(irregular)?;
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn entries(folder: &Dir, path: &Path) -> io::Result<Vec<String>> {
    let folder = folder.open_dir(path)?;
    let mut names = Vec::new();
    for entry in folder.entries()? {
        if names.len() == MAX_ENTRIES {
            return Err(io::Error::other(format!("it has more than the limit of {MAX_ENTRIES} entries")));
        }
        let name = entry?.file_name();
        names.push(format!("{}{}", name.display(), if folder.is_dir(&name) { "/" } else { "" }));
    }
    names.sort();
    Ok(names)
}
