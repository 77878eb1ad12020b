//! The files of an output folder: whose they are, and how they are replaced.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use irgym_process::files;
use irgym_protocol::compile::Bytes;
use irgym_protocol::{Error, Result};

use super::names::is_object;
use crate::recipe::Recipe;
use crate::report::TITLE;
use crate::source::Source;

pub(super) const RECIPE: &str = "recipe.json";
const REPORT: &str = "report.html";

pub(super) struct Contents {
    folder: PathBuf,
    /// What this run has written.
    objects: HashMap<String, Bytes>,
    /// The last recipe's objects that the next has no entry for.
    orphans: Vec<PathBuf>,
}

impl Contents {
    /// Fails unless the recipe and the report can be written, and are no other program's.
    pub fn open(folder: &Path) -> Result<Self> {
        let (recipe, report) = (folder.join(RECIPE), folder.join(REPORT));
        // One that is damaged is still ours.
        check(&recipe, |path| !files::read(path, Recipe::MAX_BYTES).is_ok_and(|text| Recipe::is_other_json(&text)))?;
        check(&report, |path| is_report(path) || start_of(path).is_empty())?;
        Ok(Self { folder: folder.into(), objects: HashMap::new(), orphans: Vec::new() })
    }

    /// Fails unless each of these objects can be written in the place of nothing, or of one that a search wrote.
    pub fn claim(&mut self, names: &[&str], kept: &[&str], last: Option<&Recipe>, sources: &[Source]) -> Result<()> {
        let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
        let inputs: HashSet<_> = sources.iter().filter_map(|it| it.path()?.metadata().ok().map(identity)).collect();
        let is_input = |path: &Path| path.metadata().is_ok_and(|metadata| inputs.contains(&identity(metadata)));
        // Each format of object has a NUL early on, and no text has.
        let is_binary = |path: &Path| matches!(&start_of(path)[..], start if start.is_empty() || start.contains(&0));
        let listed: HashSet<_> = last.iter().flat_map(|it| &it.files).map(|file| &*file.object).collect();
        // The user may have removed the recipe in order to start over.
        let has_lost_list = last.is_none() && is_report(&self.folder.join(REPORT));
        for name in names {
            let path = self.folder.join(name);
            if is_input(&path) {
                return Err(files::would_replace(&path, "one of the inputs"));
            }
            check(&path, |path| (listed.contains(name) || has_lost_list) && is_binary(path))?;
        }
        let staying: HashSet<_> = names.iter().chain(kept).copied().collect();
        let orphans = listed.difference(&staying).filter(|name| is_object(name)).map(|name| self.folder.join(name));
        self.orphans = orphans.filter(|path| path.is_file() && is_binary(path) && !is_input(path)).collect();
        Ok(())
    }

    /// Files cannot be replaced all at once. So those that the recipe outdates go before it comes, and their successors
    /// after it. Wherever this is killed, a file may be missing, but each that is there agrees with the recipe.
    pub fn replace(&mut self, recipe: &str, objects: &[(&str, Bytes)], report: &str) -> Result<()> {
        fs::create_dir_all(&self.folder).map_err(|cause| Error::io("create", &self.folder, cause))?;
        let is_due = |(name, object): &&(&str, Bytes)| {
            self.objects.get(*name) != Some(object) || !self.folder.join(name).exists()
        };
        let due = objects.iter().filter(is_due).map(|(name, object)| (*name, &object[..]));
        let due: Vec<_> =
            due.chain([(REPORT, report.as_bytes())]).map(|(it, new)| (self.folder.join(it), new)).collect();
        let outdated: Vec<_> = due.iter().map(|(path, _)| files::replaced_by(path)).collect();

        let path = self.folder.join(RECIPE);
        files::write_with(&path, |file| {
            let written = file.write_all(recipe.as_bytes()).and_then(|()| file.sync_data());
            written.map_err(|cause| Error::io("write", &path, cause))?;
            for old in outdated.iter().rev().flatten().map(|(target, _)| target).chain(&self.orphans) {
                // One that cannot be removed, such as a mount point, can still be written.
                let _ = fs::remove_file(old);
            }
            Ok::<_, Error>(())
        })?;
        self.orphans.clear();
        for ((path, bytes), old) in due.iter().zip(outdated) {
            files::write_with(path, |file| {
                if let Some((_, old)) = old {
                    // Not every file system has modes, and not every user may give a file away.
                    let _ = std::os::unix::fs::fchown(&*file, Some(old.uid()), Some(old.gid()));
                    let _ = file.set_permissions(old.permissions());
                }
                file.write_all(bytes).map_err(|cause| Error::io("write", path, cause))
            })?;
        }
        self.objects = objects.iter().map(|(name, object)| (name.to_string(), object.clone())).collect();
        Ok(())
    }
}

fn check(path: &Path, is_ours: impl Fn(&Path) -> bool) -> Result<()> {
    files::check_writable(path)?;
    if path.exists() && !(path.is_file() && is_ours(path)) {
        return Err(Error::input(format_args!(
            "cannot write {}: a file is there that no search wrote",
            path.display()
        ))
        .note("move it, or give another folder"));
    }
    Ok(())
}

fn is_report(path: &Path) -> bool {
    String::from_utf8_lossy(&start_of(path)).contains(&format!("<title>{TITLE}"))
}

fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start));
    start
}
