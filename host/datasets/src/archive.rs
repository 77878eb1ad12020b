//! Installs an archive under `$IRGYM_HOME/datasets`, whole or not at all.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use irgym_process::{files, interrupt};
use irgym_protocol::os_text::{from_text, to_text};
use irgym_protocol::{Digest, Error, Result};

use crate::address::Address;
use crate::folder::{Folder, Naming};
use crate::index::Index;
use crate::table::Archive;
use crate::{download, path_named, unpack};

const MAX_EDITED_BYTES: u64 = 256 << 20;
const LENIENT_FLAGS: [&str; 7] = [
    "-w",
    "-Wno-implicit-function-declaration",
    "-Wno-implicit-int",
    "-Wno-int-conversion",
    "-Wno-incompatible-pointer-types",
    "-Wno-incompatible-function-pointer-types",
    "-Wno-return-mismatch",
];

impl Archive {
    /// Its name changes with the definition, so an edited table never finds older contents.
    pub fn location(&self) -> PathBuf {
        let mut definition = Digest::of_value(&(self.sha256, &self.folder, &self.extension, &self.main_files));
        if self.is_edited() {
            definition = Digest::of_value(&(definition, &self.prelude, &self.replace));
        }
        datasets_folder().join(format!("{}-{}", self.name, definition.short()))
    }

    pub fn is_installed(&self) -> bool {
        self.programs().root.is_dir()
    }

    pub fn programs(&self) -> Folder {
        self.programs_in(&self.location())
    }

    pub fn clang_flags(&self) -> Vec<String> {
        let lenient = if self.lenient { &LENIENT_FLAGS[..] } else { &[] };
        lenient.iter().map(|&flag| flag.into()).chain(self.flags.iter().cloned()).collect()
    }

    /// The index that was stored at installation, unless it has been damaged since.
    pub fn stored_index(&self) -> Result<Option<Index>> {
        Index::open(&self.location().join("index"))
    }

    pub fn install(&self) -> Result<()> {
        if self.is_installed() {
            return Ok(());
        }
        self.install_under_lock().map_err(|error| error.context(format_args!("cannot install {}", self.name)))
    }

    fn install_under_lock(&self) -> Result<()> {
        let parent = datasets_folder();
        fs::create_dir_all(&parent).map_err(|cause| Error::io("create", &parent, cause))?;
        let _lock = wait_for_lock(&parent.join(format!(".{}.lock", self.name)))?;
        if self.is_installed() {
            return Ok(());
        }
        let staging = Staging::new(parent.join(format!(".{}.partial", self.name)))?;
        let programs = self.programs_in(&staging.0);
        unpack::unpack(self.fetch(&staging.0)?, &self.folder, &programs.root, &self.name)?;
        self.edit(&programs)?;

        let path = staging.0.join("index");
        let file = File::create_new(&path).map_err(|cause| Error::io("create", &path, cause))?;
        if Index::write(file, &path, programs.walk())?.count() == 0 {
            let (extension, folder) = (&self.extension, &self.folder);
            return Err(Error::input(format_args!("the archive has no .{extension} programs in `{folder}/`")));
        }
        let location = self.location();
        // What is left of an installation whose programs were removed.
        let _ = fs::remove_dir_all(&location);
        fs::rename(&staging.0, &location).map_err(|cause| Error::io("create", &location, cause))
    }

    fn is_edited(&self) -> bool {
        !self.prelude.is_empty() || !self.replace.is_empty()
    }

    /// Makes the changes without which its sources would not compile.
    fn edit(&self, programs: &Folder) -> Result<()> {
        for name in programs.walk().take_while(|_| self.is_edited()) {
            interrupt::check()?;
            let Some(path) = programs.file(&name?) else { continue };
            let source = files::read_unmarked(&path, MAX_EDITED_BYTES)?;
            let text = format!("{}{}", self.prelude, to_text(OsStr::from_bytes(&source)));
            let text = self.replace.iter().fold(text, |text, (old, new)| text.replace(old, new));
            // Another name may be a link to the same file, which must be edited only once.
            let written = fs::remove_file(&path).and_then(|()| fs::write(&path, from_text(&text).as_bytes()));
            written.map_err(|cause| Error::io("write", &path, cause))?;
        }
        Ok(())
    }

    /// The archive, checked: the user's copy, the file that its URL names, or else a download into a file with no name.
    fn fetch(&self, staging: &Path) -> Result<File> {
        let own = Address::new(&self.url);
        let file_name = own.file_name().unwrap_or(&self.name);
        let local = datasets_folder().join("archives").join(file_name);
        let url = match std::env::var("IRGYM_DATASET_MIRROR") {
            Ok(mirror) if !mirror.is_empty() => Address::new(&mirror).join(file_name),
            _ => own.clone(),
        };
        let named = url.reveal().starts_with("file://").then(|| path_named(url.reveal()));
        if let Some(path) = Some(local.clone()).filter(|path| path.exists()).or(named) {
            files::check_size(&path, download::MAX_BYTES)?;
            let file = File::open(&path).map_err(|cause| Error::io("read", &path, cause))?;
            let digest = download::digest(&file, &path)?;
            return self.check(digest, &path.display()).map(|()| file);
        }
        let file = tempfile::tempfile_in(staging).map_err(|cause| Error::io("write in", staging, cause))?;
        let checked = download::download(&url, &file, staging, &self.name).and_then(|digest| self.check(digest, &url));
        let source = if self.is_public { self.url.clone() } else { own.to_string() };
        let advice = format!("to install it offline, fetch {source}\nand save it as {}", local.display());
        checked.map(|()| file).map_err(|error| if interrupt::check().is_ok() { error.note(advice) } else { error })
    }

    fn check(&self, digest: Digest, origin: &dyn Display) -> Result<()> {
        if digest == self.sha256 {
            return Ok(());
        }
        let error = Error::input(format_args!("{origin} has the wrong checksum"));
        Err(error.note(format_args!("expected SHA-256 {}\nfound    SHA-256 {digest}", self.sha256)))
    }

    fn programs_in(&self, location: &Path) -> Folder {
        let extension = self.extension.clone();
        let naming = match self.main_files.clone() {
            Some(main_files) => Naming::Subfolders { extension, main_files },
            None => Naming::Stems { extension },
        };
        Folder { root: location.join("programs"), naming }
    }
}

fn datasets_folder() -> PathBuf {
    files::home().join("datasets")
}

/// The lock ends with its holder, however that dies.
fn wait_for_lock(path: &Path) -> Result<Locked> {
    let file = File::create(path).map_err(|cause| Error::io("create", path, cause))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Locked(file)),
            Err(TryLockError::WouldBlock) => std::thread::sleep(interrupt::INTERVAL),
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path, cause)),
        }
        interrupt::check()?;
    }
}

struct Locked(File);

impl Drop for Locked {
    /// Closing is not enough, since a process that was forked meanwhile has the file open too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// The folder of an installation under way, removed on drop.
struct Staging(PathBuf);

impl Staging {
    fn new(path: PathBuf) -> Result<Self> {
        // The caller holds the lock, so anything here was left by a process that was killed.
        let _ = fs::remove_dir_all(&path);
        fs::create_dir(&path).map_err(|cause| Error::io("create", &path, cause))?;
        Ok(Self(path))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
