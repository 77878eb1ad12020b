//! Bounded folders under `IRGYM_HOME` that only the user can write.

use std::fs::{self, DirBuilder, File};
use std::io::Read;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::time::SystemTime;

use irgym_protocol::{Digest, Error, Result};

use crate::files;

/// A folder that drops its oldest files to stay under a size.
pub struct BoundedFolder {
    path: PathBuf,
    capacity: u64,
}

impl BoundedFolder {
    /// `name` is relative to `IRGYM_HOME`. Nothing is created until the first write.
    pub fn new(name: &str, capacity: u64) -> Self {
        Self { path: files::home().join(name), capacity }
    }

    /// Writes a file, and returns its path.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        self.create()?;
        self.shrink_to(self.capacity.saturating_sub(bytes.len() as u64));
        let path = self.path.join(name);
        files::replace(&path, bytes)?;
        Ok(path)
    }

    fn create(&self) -> Result<()> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.path);
        created.map_err(|cause| Error::io("create", &self.path, cause))
    }

    fn shrink_to(&self, size: u64) {
        let Ok(entries) = fs::read_dir(&self.path) else { return };
        let mut files: Vec<(SystemTime, u64, PathBuf)> = entries
            .filter_map(|entry| {
                let entry = entry.ok()?;
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len().max(metadata.blksize()), entry.path()))
            })
            .collect();
        files.sort();
        let mut total: u64 = files.iter().map(|(_, length, _)| length).sum();
        for (_, length, path) in files {
            if total <= size {
                break;
            }
            total -= length;
            let _ = fs::remove_file(path);
        }
    }
}

/// Values by key. An entry that is damaged, or that another user could have written, is a miss.
pub struct Cache(BoundedFolder);

impl Cache {
    pub fn new(name: &str, capacity: u64) -> Self {
        Self(BoundedFolder::new(&format!("cache/{name}"), capacity))
    }

    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let user = rustix::process::geteuid().as_raw();
        let folder = fs::metadata(&self.0.path).ok()?;
        let mut file = File::open(self.0.path.join(key.to_string())).ok()?;
        if folder.uid() != user || folder.mode() & 0o022 != 0 || file.metadata().ok()?.uid() != user {
            return None;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (value, seal) = bytes.split_last_chunk()?;
        if *seal != Self::seal(key, value).0 {
            return None;
        }
        bytes.truncate(value.len());
        Some(bytes)
    }

    pub fn put(&self, key: Digest, value: &[u8]) -> Result<()> {
        self.0.write(&key.to_string(), &[value, &Self::seal(key, value).0].concat()).map(drop)
    }

    /// Waits for other processes that hold the lock, and holds it until the file is dropped. Only saves work.
    pub fn lock(&self) -> Option<File> {
        self.0.create().ok()?;
        File::open(&self.0.path).ok().filter(|folder| folder.lock().is_ok())
    }

    /// It covers the key, so an entry that was copied over another is a miss too.
    fn seal(key: Digest, value: &[u8]) -> Digest {
        Digest::of_value(&(key, Digest::of(value)))
    }
}
