//! Programs that are files under a folder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use irgym_process::files;
use irgym_protocol::os_text::{from_text, to_text};
use irgym_protocol::{Error, Result};
use serde::Deserialize;

const EXTENSIONS: [&str; 5] = ["c", "cc", "cpp", "ll", "bc"];
/// What MLGO's tool writes at the top of a corpus.
const CORPUS: &str = "corpus_description.json";
const MAX_CORPUS_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub(crate) struct Folder {
    pub root: PathBuf,
    pub naming: Naming,
}

/// Which files are programs, and what each is called.
#[derive(Clone)]
pub(crate) enum Naming {
    /// Any source or IR file, by its relative path.
    Paths,
    /// These files, by their relative paths.
    Listed(Arc<[String]>),
    /// The files with one extension, by their relative paths without it.
    Stems { extension: String },
    /// Each subfolder `NAME`, whose program is `NAME/NAME.EXTENSION` unless `main_files` gives another stem.
    Subfolders { extension: String, main_files: BTreeMap<String, String> },
}

impl Folder {
    pub fn of_user(root: PathBuf) -> Result<Self> {
        #[derive(Deserialize)]
        struct Description {
            modules: Vec<String>,
        }
        let path = root.join(CORPUS);
        if !path.exists() {
            return Ok(Self { root, naming: Naming::Paths });
        }
        let Description { modules } = serde_json::from_str(&files::read_text(&path, MAX_CORPUS_BYTES)?)
            .map_err(|cause| Error::input(format_args!("cannot read {}: {cause}", path.display())))?;
        let names = BTreeSet::from_iter(modules.iter().map(|name| format!("{}.bc", name.trim_start_matches("./"))));
        match names.iter().find(|name| !is_inside(name)) {
            Some(name) => {
                Err(Error::input(format_args!("{} lists {name}, which is outside its folder", path.display())))
            }
            None => Ok(Self { root, naming: Naming::Listed(names.into_iter().collect()) }),
        }
    }

    /// The file of a program, if there is one. No name leads above the root.
    pub fn file(&self, name: &str) -> Option<PathBuf> {
        if !is_inside(name) {
            return None;
        }
        let path = self.root.join(from_text(&match &self.naming {
            Naming::Paths | Naming::Listed(_) => name.to_owned(),
            Naming::Stems { extension } => format!("{name}.{extension}"),
            Naming::Subfolders { extension, main_files } => {
                format!("{name}/{}.{extension}", main_files.get(name).map_or(name, String::as_str))
            }
        }));
        path.is_file().then_some(path)
    }

    /// The names in byte order. Only the folders on the way to the current one are held in memory.
    pub fn walk(&self) -> Walk {
        let pending = match &self.naming {
            Naming::Listed(names) => names.iter().rev().cloned().collect(),
            _ => vec![String::new()],
        };
        Walk { folder: self.clone(), pending }
    }

    /// The names in a subfolder. Those of folders end in a slash, which also sorts them as their contents sort.
    fn children(&self, prefix: &str) -> Result<Vec<String>> {
        let path = self.root.join(from_text(prefix));
        let unreadable = |cause| Error::input(format_args!("cannot list {}: {cause}", path.display()));
        let mut children = Vec::new();
        for entry in fs::read_dir(&path).map_err(unreadable)? {
            children.extend(self.child(&entry.map_err(unreadable)?).map(|name| format!("{prefix}{name}")));
        }
        Ok(children)
    }

    fn child(&self, entry: &DirEntry) -> Option<String> {
        let name = to_text(&entry.file_name());
        // A link to a folder is not one, so the walk cannot loop.
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        match &self.naming {
            _ if name.starts_with('.') => None,
            Naming::Subfolders { .. } => self.file(&name).map(|_| name),
            _ if is_folder => Some(name + "/"),
            Naming::Stems { extension } => Some(name.strip_suffix(extension)?.strip_suffix('.')?.to_owned()),
            Naming::Paths | Naming::Listed(_) => {
                EXTENSIONS.contains(&Path::new(&name).extension()?.to_str()?).then_some(name)
            }
        }
    }
}

fn is_inside(name: &str) -> bool {
    !name.split('/').any(|part| matches!(part, "" | "." | ".."))
}

/// A subfolder that cannot be listed is one error, after which the walk goes on.
pub(crate) struct Walk {
    folder: Folder,
    /// The next name is the last.
    pending: Vec<String>,
}

impl Iterator for Walk {
    type Item = Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let name = self.pending.pop()?;
            if !name.is_empty() && !name.ends_with('/') {
                return Some(Ok(name));
            }
            match self.folder.children(&name) {
                Ok(mut children) => {
                    children.sort_by_cached_key(|name| Reverse(from_text(name)));
                    self.pending.append(&mut children);
                }
                Err(error) => return Some(Err(error)),
            }
        }
    }
}
