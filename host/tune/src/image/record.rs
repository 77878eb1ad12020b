//! The folder that `irgym cc --record` writes.
//!
//! Each command writes files of its own, each in one step, so commands that run at once need no lock.
//!
//! | File | Has |
//! |---|---|
//! | `record.json` | The version of the format |
//! | `compiles/DIGEST.json` | The compile that made the object with that digest |
//! | `links/DIGEST.json` | The last link to the path with that digest |
//! | `files/DIGEST` | The contents of a file that one of those names |

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use irgym_process::{Scratch, files, tools};
use irgym_protocol::{Digest, Error, Result};
use irgym_toolchain::Arguments;
use irgym_toolchain::database::normalised;
use irgym_toolchain::image::{LinkCommand, MAX_FILE_BYTES, archive};
use irgym_toolchain::words::{from_text, to_text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::part::Part;

const VERSION: u64 = 1;
const MARKER: &str = "record.json";
const MAX_NOTE_BYTES: u64 = 64 << 20;
/// The compiler's options whose value is a path that the linker does not list.
const OWN_PATHS: [&str; 4] = ["--specs=", "-specs=", "--sysroot=", "-B"];

pub(crate) struct Record(PathBuf);

#[derive(Serialize, Deserialize)]
struct Marker {
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct CompileNote {
    source: String,
    /// What the command wrote.
    output: String,
    /// The object without LTO, with its part behind it.
    carrier: Digest,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LinkNote {
    output: String,
    directory: String,
    compiler: String,
    arguments: Vec<String>,
    /// The build's own objects, archives and scripts, as the linker spells them.
    files: Vec<(String, Digest)>,
    /// The toolchain's, which are not copied.
    tools: Vec<String>,
}

/// A recorded link, ready to run again.
pub(crate) struct Replica {
    pub link: LinkCommand,
    /// Sources that went together with their objects, as generated ones do under `make clean`.
    pub cleaned: HashSet<String>,
    pub _scratch: Scratch,
}

impl Record {
    pub fn create(folder: &Path) -> Result<Self> {
        for name in ["compiles", "links", "files"].map(|name| folder.join(name)) {
            fs::create_dir_all(&name).map_err(|cause| Error::io("create", &name, cause))?;
        }
        if !folder.join(MARKER).exists() {
            Self(folder.into()).write(MARKER, &Marker { version: VERSION })?;
        }
        Self::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let record = Self(folder.into());
        if !record.marker().exists() {
            return Err(Error::input(format_args!("{} is a folder, and has no {MARKER}", folder.display()))
                .note("give files, or a folder that `irgym cc --record` has written"));
        }
        match record.read::<Marker>(MARKER)?.version {
            VERSION => Ok(record),
            version => Err(record.damaged(Error::input(format_args!("it has version {version}, not {VERSION}")))),
        }
    }

    /// Recorded objects depend on this file.
    pub fn marker(&self) -> PathBuf {
        self.0.join(MARKER)
    }

    /// Has `make` compile the recorded objects again, this time under the recipe. A record may be read-only.
    pub fn outdate_objects(&self) {
        let _ = File::open(self.marker()).and_then(|marker| marker.set_modified(SystemTime::now()));
    }

    /// `typed` is the object that the command made, and `output` the file that it wrote.
    pub fn note_compile(&self, typed: &[u8], output: &Path, part: &Part, plain: &[u8]) -> Result<()> {
        let (source, output) = (part.source.clone(), to_text(output.as_os_str()));
        let note = CompileNote { source, output, carrier: self.store(&part.behind(plain))? };
        self.write(&format!("compiles/{}.json", Digest::of(typed)), &note)
    }

    /// Runs the link once more, to see what it reads.
    pub fn note_link(&self, link: &LinkCommand) -> Result<()> {
        let output = to_text(normalised(&link.directory.join(link.output())).as_os_str());
        let name = format!("links/{}.json", Digest::of(output.as_bytes()));
        // An older link must not be taken for this one.
        let _ = fs::remove_file(self.0.join(&name));
        let (trace, arguments) = (link.probe()?, anchored(&link.arguments, &link.directory));
        let named: HashSet<_> = arguments.iter().filter_map(|word| split_path(word)).map(|(_, path)| path).collect();
        let folders: HashSet<_> = library_folders(&arguments).map(|(_, folder)| folder).collect();
        let (mut own, mut tools) = (Vec::new(), Vec::new());
        for file in &trace.files {
            let (text, path) = (to_text(file.as_os_str()), link.directory.join(file));
            let plain = normalised(file);
            if file.is_absolute() && !named.contains(&plain) && !plain.parent().is_some_and(|it| folders.contains(it)) {
                tools.push(text);
                continue;
            }
            let bytes = files::read(&path, MAX_FILE_BYTES)?;
            let bytes = if archive::is_thin(&bytes) { archive::write(&trace.archives[file]) } else { bytes };
            own.push((text, self.store(&bytes)?));
        }
        let compiler = match Path::new(&link.compiler) {
            name if name.components().count() == 1 => tools::on_path(name).unwrap_or_else(|| name.into()),
            path => link.directory.join(path),
        };
        let (directory, compiler) = (to_text(link.directory.as_os_str()), to_text(compiler.as_os_str()));
        self.write(&name, &LinkNote { output, directory, compiler, arguments, files: own, tools })
    }

    /// The only link, or the one whose output ends in `name`.
    pub fn link(&self, name: Option<&str>) -> Result<LinkNote> {
        let mut all = self.names("links")?.iter().map(|name| self.read(name)).collect::<Result<Vec<LinkNote>>>()?;
        all.sort_by(|a, b| a.output.cmp(&b.output));
        let (folder, outputs) =
            (self.0.display(), within_common_folder(all.iter().map(|note| &*note.output)).join(", "));
        if all.is_empty() {
            return Err(Error::input(format_args!("the record {folder} has no link"))
                .note("the command that links must go through `irgym cc --record` too, and must be the compiler's")
                .note("with make, also set the variable that links, such as LD, LINK or CXX, to what you set CC to")
                .note("with CMake, also set CMAKE_C_LINKER_LAUNCHER and CMAKE_CXX_LINKER_LAUNCHER"));
        }
        all.retain(|note| name.is_none_or(|name| Path::new(&note.output).ends_with(name.trim_start_matches("./"))));
        match (all.pop(), all.is_empty(), name) {
            (Some(only), true, _) => Ok(only),
            (None, _, Some(name)) => Err(Error::usage(format_args!("the record {folder} has no image called {name}"))
                .note(format_args!("it has {outputs}"))),
            _ => Err(Error::usage(format_args!("the record {folder} has several images: {outputs}"))
                .note("choose one with --image")),
        }
    }

    /// Lays the link's files out in a scratch folder, with each object as `irgym cc --recipe` would have written it.
    pub fn replicate(&self, note: &LinkNote, timeout: Duration) -> Result<Replica> {
        let gone = |what: &str, path: &str| {
            Error::input(format_args!("cannot use the record {}: {what} {path} has gone", self.0.display()))
        };
        if let Some(tool) = [&note.compiler].into_iter().chain(&note.tools).find(|it| !exists(it)) {
            return Err(gone("the toolchain's file", tool));
        }
        let (scratch, mut cleaned) = (Scratch::new()?, HashSet::new());
        let mut carrier = |object: &[u8]| {
            let name = format!("compiles/{}.json", Digest::of(object));
            let Some(note) = self.0.join(&name).exists().then(|| self.read::<CompileNote>(&name)).transpose()? else {
                return Ok(None);
            };
            match (exists(&note.source), exists(&note.output)) {
                (false, true) => return Err(gone("the source", &note.source)),
                (false, false) => drop(cleaned.insert(note.source)),
                (true, _) => {}
            }
            self.fetch(note.carrier).map(Some)
        };
        let directory = self.within(&scratch, from_text(&note.directory).as_ref())?;
        fs::create_dir_all(&directory).map_err(|cause| Error::io("create", &directory, cause))?;
        let mut copied = HashSet::new();
        for (name, digest) in &note.files {
            let (name, mut bytes) = (PathBuf::from(from_text(name)), self.fetch(*digest)?);
            if archive::is_archive(&bytes) {
                let (mut members, mut has_parts) = (archive::read(&bytes, &name, &directory)?, false);
                for member in &mut members {
                    if let Some(carrier) = carrier(&member.bytes)? {
                        (member.bytes, has_parts) = (carrier, true);
                    }
                }
                bytes = if has_parts { archive::write(&members) } else { bytes };
            } else {
                bytes = carrier(&bytes)?.unwrap_or(bytes);
            }
            let copy = self.within(&scratch, &Path::new(&from_text(&note.directory)).join(&name))?;
            let made = copy.parent().map_or(Ok(()), fs::create_dir_all);
            made.and_then(|()| fs::write(&copy, bytes)).map_err(|cause| Error::io("write", &copy, cause))?;
            copied.extend(name.is_absolute().then(|| normalised(&name)));
        }

        let folders: Vec<_> = library_folders(&note.arguments).map(|(place, _)| place).collect();
        let moved = |(place, word): (usize, &String)| match split_path(word) {
            // What was not copied from a folder of libraries was not read.
            Some((option, path)) if copied.contains(&path) || folders.contains(&place) => {
                Ok([from_text(option), self.within(&scratch, &path)?.into()].into_iter().collect())
            }
            _ => Ok(from_text(word)),
        };
        let words = note.arguments.iter().enumerate().map(moved).collect::<Result<Vec<OsString>>>()?;
        let link = LinkCommand {
            compiler: from_text(&note.compiler),
            arguments: Arguments::divide(words),
            directory,
            timeout,
        };
        Ok(Replica { link, cleaned, _scratch: scratch })
    }

    /// Where an absolute path lies in a copy of the file system. It must not lead out of that.
    fn within(&self, scratch: &Scratch, path: &Path) -> Result<PathBuf> {
        let step = |depth: usize, part| match part {
            Component::ParentDir => depth.checked_sub(1),
            part => Some(depth + usize::from(matches!(part, Component::Normal(_)))),
        };
        let inner = path.strip_prefix("/").ok().filter(|inner| inner.components().try_fold(0, step).is_some());
        let wrong = || self.damaged(Error::input(format_args!("it has the path {}", path.display())));
        Ok(scratch.path().join(inner.ok_or_else(wrong)?))
    }

    fn names(&self, folder: &str) -> Result<Vec<String>> {
        let unreadable = |cause| self.damaged(Error::input(format_args!("cannot read {folder}/: {cause}")));
        let names = fs::read_dir(self.0.join(folder)).map_err(unreadable)?.flatten().map(|entry| entry.file_name());
        let names = names.filter_map(|name| name.into_string().ok()).filter(|name| name.ends_with(".json"));
        Ok(names.map(|name| format!("{folder}/{name}")).collect())
    }

    fn store(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        if self.fetch(digest).is_err() {
            files::replace(&self.0.join(format!("files/{digest}")), bytes)?;
        }
        Ok(digest)
    }

    fn fetch(&self, digest: Digest) -> Result<Vec<u8>> {
        let path = self.0.join(format!("files/{digest}"));
        let bytes = files::read(&path, MAX_FILE_BYTES).map_err(|error| self.damaged(error))?;
        let changed = || self.damaged(Error::input(format_args!("{} has been changed", path.display())));
        (Digest::of(&bytes) == digest).then_some(bytes).ok_or_else(changed)
    }

    fn write(&self, name: &str, note: &impl Serialize) -> Result<()> {
        files::replace(&self.0.join(name), &serde_json::to_vec_pretty(note).expect("a note is plain data"))
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.0.join(name);
        let malformed = |cause| Error::input(format_args!("cannot read {}: {cause}", path.display()));
        let read = files::read(&path, MAX_NOTE_BYTES).and_then(|text| serde_json::from_slice(&text).map_err(malformed));
        read.map_err(|error| self.damaged(error))
    }

    fn damaged(&self, cause: Error) -> Error {
        let error = cause.context(format_args!("cannot use the record {}", self.0.display()));
        error.note("delete it, and record a clean build again")
    }
}

/// Each absolute path, from the deepest folder that holds them all.
pub(crate) fn within_common_folder<'a>(paths: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let holds_all = |folder: &&Path| paths.clone().all(|path| Path::new(path).starts_with(folder));
    let folder = paths.clone().next().and_then(|first| Path::new(first).ancestors().skip(1).find(holds_all));
    let short = |path: &str| match folder.filter(|folder| folder.parent().is_some()) {
        Some(folder) => Path::new(path).strip_prefix(folder).unwrap_or(path.as_ref()).display().to_string(),
        // From the root, that would be an absolute path in all but its first character.
        None => super::part::last_name(path).into(),
    };
    paths.clone().map(short).collect()
}

fn exists(path: &str) -> bool {
    Path::new(&from_text(path)).exists()
}

/// The option and the absolute path of a word such as `/a/b.o`, `-T/a/b.ld` or `--script=/a/b.ld`.
fn split_path(word: &str) -> Option<(&str, PathBuf)> {
    let (option, path) = word.split_at(word.find('/')?);
    let is_option = matches!(option, "" | "-T" | "-L") || (option.starts_with('-') && option.ends_with('='));
    is_option.then(|| (option, normalised(from_text(path).as_ref())))
}

/// The absolute folders that `-L` gives, with the places of their words.
fn library_folders(words: &[String]) -> impl Iterator<Item = (usize, PathBuf)> {
    words.iter().enumerate().filter_map(|(place, word)| {
        let (option, folder) = split_path(word)?;
        let before = || words[..place].iter().rfind(|word| *word != "-Xlinker").map_or("", String::as_str);
        let option = if option.is_empty() { before() } else { option };
        matches!(option, "-L" | "--library-path" | "--library-path=").then_some((place, folder))
    })
}

/// The words, with the compiler's own paths made absolute, since the link will run in another folder.
fn anchored(arguments: &Arguments, directory: &Path) -> Vec<String> {
    let anchor = |argument: &irgym_toolchain::Argument| {
        let words: Vec<_> = argument.words().iter().map(|word| to_text(word)).collect();
        let joined = words.join(if words[0] == "-B" { "" } else { "=" });
        let found =
            OWN_PATHS.iter().find_map(|option| Some((option, directory.join(from_text(joined.strip_prefix(option)?)))));
        match found.filter(|(_, path)| path.exists()) {
            Some((option, path)) => vec![format!("{option}{}", to_text(path.as_os_str()))],
            None => words,
        }
    };
    arguments.iter().flat_map(anchor).collect()
}
