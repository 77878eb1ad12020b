use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use irgym_protocol::{Error, Result};
use rustix::fs::{Access, StatVfsMountFlags};

use crate::leftovers::leftovers;
use crate::{files, fork};

const PREFIX: &str = "irgym-scratch-";

/// A private temporary folder, removed on drop.
///
/// Its files are reached through cap-std, so a link that a command leaves there cannot lead outside.
/// Its owner holds a lock on it, which lets [`Scratch::sweep`] tell the folders of killed processes.
pub struct Scratch {
    path: PathBuf,
    dir: Dir,
    /// A forked copy of its owner leaves the folder alone.
    depth: u32,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let parent = Self::parent();
        // Forked processes draw the same random names, and one's path must not come to mean another's file.
        let prefix = format!("{PREFIX}{}-", std::process::id());
        let mut leftovers = leftovers();
        let create = || loop {
            let private = Permissions::from_mode(0o700);
            let path = tempfile::Builder::new().prefix(&prefix).permissions(private).tempdir_in(&parent)?.keep();
            // A sweep may take the folder before it is locked.
            match File::open(&path) {
                Ok(folder) if folder.lock().is_err() || path.exists() => {
                    return Ok(Self { path, dir: Dir::from_std_file(folder), depth: fork::depth() });
                }
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        };
        let scratch = create().map_err(|cause| Error::io("make a temporary folder in", &parent, cause))?;
        leftovers.folders.push(scratch.path.clone());
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The absolute path of a file in the folder, as a word for a command.
    pub fn word(&self, name: &str) -> String {
        self.path.join(name).to_string_lossy().into_owned()
    }

    /// Writes a file, and returns [`Scratch::word`] for it.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<String> {
        self.dir.write(name, bytes).map_err(|cause| Error::io("write", &self.path.join(name), cause))?;
        Ok(self.word(name))
    }

    /// The size of a regular file in the folder, if there is one.
    pub fn size(&self, name: &str) -> Option<u64> {
        self.dir.metadata(name).ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
    }

    pub fn open(&self, name: &str) -> Result<File> {
        let file = self.dir.open(name).map_err(|cause| Error::io("read", &self.path.join(name), cause))?;
        Ok(file.into_std())
    }

    /// Does some work while the files whose names start with `prefix` are out of the way.
    pub fn without<T>(&self, prefix: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let stuck = |cause| Error::io("move a file in", &self.path, cause);
        let names = self.dir.entries().map_err(stuck)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let moves: Vec<_> =
            names.filter(|name| name.starts_with(prefix)).map(|name| (format!(".{name}"), name)).collect();
        moves.iter().try_for_each(|(away, name)| self.dir.rename(name, &self.dir, away)).map_err(stuck)?;
        let result = work();
        moves.iter().try_for_each(|(away, name)| self.dir.rename(away, &self.dir, name)).map_err(stuck)?;
        result
    }

    /// Reads a regular file of at most `limit` bytes.
    pub fn read(&self, name: &str, limit: u64) -> Result<Vec<u8>> {
        let read = || match self.size(name) {
            None => Err(io::Error::other("there is no such file")),
            Some(size) if size > limit => Err(io::Error::other(format!("it is over the limit of {} MiB", limit >> 20))),
            Some(size) => {
                let mut bytes = Vec::with_capacity(size as usize);
                self.dir.open(name)?.take(limit).read_to_end(&mut bytes)?;
                Ok(bytes)
            }
        };
        read().map_err(|cause| Error::io("read", &self.path.join(name), cause))
    }

    /// Removes this user's scratch folders whose owners are dead.
    pub fn sweep() {
        let Ok(entries) = fs::read_dir(Self::parent()) else { return };
        let user = rustix::process::geteuid().as_raw();
        for entry in entries.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
                && entry.metadata().is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == user)
                && let Ok(folder) = File::open(entry.path())
                && folder.try_lock().is_ok()
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    /// The folder that holds scratch folders: `$TMPDIR`, made absolute.
    ///
    /// If a command could not run a program there, it is the first that will do of `$IRGYM_HOME/scratch`, `/tmp` and
    /// `/var/tmp`.
    pub fn parent() -> PathBuf {
        let given = files::absolute(&std::env::temp_dir());
        if suits_commands(&given) {
            return given;
        }
        let own = files::home().join("scratch");
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(&own);
        let will_do = |folder: &PathBuf| suits_commands(folder) && rustix::fs::access(folder, Access::WRITE_OK).is_ok();
        [own, "/tmp".into(), "/var/tmp".into()].into_iter().find(will_do).unwrap_or(given)
    }

    /// False if the folder's disk is mounted `noexec`.
    pub fn allows_programs(&self) -> bool {
        allows_programs(&self.path)
    }
}

/// A path reaches a command as a [word](Scratch::word), which is text.
fn suits_commands(folder: &Path) -> bool {
    folder.to_str().is_some() && allows_programs(folder)
}

fn allows_programs(folder: &Path) -> bool {
    !rustix::fs::statvfs(folder).is_ok_and(|disk| disk.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.depth == fork::depth() {
            let _ = fs::remove_dir_all(&self.path);
        }
        leftovers().folders.retain(|folder| *folder != self.path);
    }
}
