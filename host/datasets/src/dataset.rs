use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use irgym_process::Scratch;
use irgym_process::text::closest;
use irgym_protocol::os_text::{from_text, to_text};
use irgym_protocol::{Digest, Error, Result};

use crate::folder::Folder;
use crate::generator::Generator;
use crate::index::Index;
use crate::table::{self, Archive};
use crate::{Entry, Input, builtin};

const SCHEMES: [&str; 2] = ["benchmark://", "generator://"];
const SEEDS: u64 = 1 << 32;
/// A misspelt name is compared with at most this many.
const MAX_COMPARED: usize = 20_000;

/// The names of a dataset's programs, made as they are asked for.
pub type Names = Box<dyn Iterator<Item = Result<String>> + Send + Sync>;

/// A named, ordered set of programs. Whatever needs the programs of an archive installs it first.
#[derive(Clone)]
pub struct Dataset {
    name: String,
    source: Source,
    index: Arc<OnceLock<Index>>,
}

#[derive(Clone)]
enum Source {
    Builtin,
    Generator(Generator),
    Folder(Folder),
    Archive(Arc<Archive>),
}

/// The program that `[benchmark://|generator://]DATASET/NAME` names.
pub fn resolve(uri: &str) -> Result<Entry> {
    let path = without_input(without_scheme(uri));
    let (dataset, name) = path.split_once('/').unwrap_or((path, ""));
    let dataset = Dataset::named(dataset)?.ok_or_else(|| unknown(dataset, "dataset"))?;
    if name.is_empty() {
        let error = Error::input(format_args!("{uri} is a dataset, not a program"));
        return Err(error.note(format_args!("`irgym datasets {}` lists its programs", dataset.name)));
    }
    dataset.entry(name)
}

/// The one URI of a generated program, however it is named. Any other text gives `None`.
pub fn generated_uri(name: &str) -> Option<String> {
    let (dataset, seed) = without_input(without_scheme(name)).split_once('/')?;
    let dataset = Dataset::without_archives().into_iter().find(|it| it.is_unbounded() && it.name == dataset)?;
    Some(dataset.uri_of(&seed.parse::<u32>().ok()?.to_string()))
}

/// The file or folder that a path or a `file://` URI names. A URI is always percent-encoded, and a path never.
pub fn path_named(name: &str) -> PathBuf {
    let Some(encoded) = name.strip_prefix("file://") else { return from_text(name).into() };
    OsString::from_vec(percent_encoding::percent_decode(from_text(encoded).as_encoded_bytes()).collect()).into()
}

/// As [`resolve`] for a program of an archive. Any other text gives `None`, and nothing is generated.
pub fn resolve_archived(uri: &str) -> Result<Option<Entry>> {
    let Some((dataset, name)) = without_input(uri).strip_prefix(SCHEMES[0]).and_then(|path| path.split_once('/'))
    else {
        return Ok(None);
    };
    let archive = Dataset::named(dataset)?.filter(|dataset| matches!(dataset.source, Source::Archive(_)));
    archive.map(|dataset| dataset.entry(name)).transpose()
}

impl Dataset {
    /// Every dataset that has a name, installed or not.
    pub fn all() -> Result<Vec<Self>> {
        let archive = |archive: Archive| Self::new(&archive.name.clone(), Source::Archive(archive.into()));
        Ok(Self::without_archives().into_iter().chain(table::archives()?.into_iter().map(archive)).collect())
    }

    /// A dataset by its name, with or without a scheme, or else a folder by its path.
    pub fn open(name: &str) -> Result<Self> {
        Self::find(name)?.ok_or_else(|| unknown(without_scheme(name), "dataset or folder"))
    }

    /// As [`Dataset::open`], for text that may name a single program instead.
    pub fn find(name: &str) -> Result<Option<Self>> {
        let path = &path_named(name);
        match Self::named(without_scheme(name).trim_end_matches('/'))? {
            None if path.is_dir() => Self::folder(path).map(Some),
            named => Ok(named),
        }
    }

    /// The `.c`, `.cc`, `.cpp`, `.ll` and `.bc` files under a folder, but for hidden ones. Each is one program.
    /// A corpus of MLGO's has the modules that its description lists.
    pub fn folder(path: &Path) -> Result<Self> {
        // A URI has its `..` resolved by the text alone, which after a link would lead to another folder.
        let has_parent = path.components().any(|part| part == Component::ParentDir);
        let root =
            path.read_dir().and_then(|_| if has_parent { path.canonicalize() } else { std::path::absolute(path) });
        let root = root.map_err(|cause| Error::input(format_args!("cannot list {}: {cause}", path.display())))?;
        let name: PathBuf = path.components().collect();
        Ok(Self::new(&to_text(name.as_os_str()), Source::Folder(Folder::of_user(root)?)))
    }

    /// For a folder, its path as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Text that [`Dataset::open`] takes from any directory.
    pub fn uri(&self) -> String {
        match &self.source {
            Source::Folder(folder) => to_text(folder.root.as_os_str()),
            Source::Generator(_) => format!("generator://{}", self.name),
            Source::Builtin | Source::Archive(_) => format!("benchmark://{}", self.name),
        }
    }

    pub fn description(&self) -> &str {
        match &self.source {
            Source::Builtin => "Small self-checking C programs that come with irgym",
            Source::Generator(Generator::Csmith) => "Random C programs from Csmith, by seed",
            Source::Generator(Generator::LlvmStress) => "Random IR from llvm-stress, by seed",
            Source::Folder(_) => "The source and IR files in a folder",
            Source::Archive(archive) => &archive.description,
        }
    }

    /// For a generator, the licence of the tool.
    pub fn licence(&self) -> &str {
        let licence = match &self.source {
            Source::Builtin => Some(env!("CARGO_PKG_LICENSE")),
            Source::Generator(Generator::Csmith) => Some("BSD 2-Clause"),
            Source::Generator(Generator::LlvmStress) => Some("Apache 2.0 with LLVM exceptions"),
            Source::Folder(_) => None,
            Source::Archive(archive) => archive.licence.as_deref(),
        };
        licence.unwrap_or("not stated")
    }

    /// Whether its programs are made from seeds, so that its listing has no practical end.
    pub fn is_unbounded(&self) -> bool {
        matches!(self.source, Source::Generator(_))
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.source, Source::Folder(_))
    }

    pub fn is_installed(&self) -> bool {
        match &self.source {
            Source::Builtin | Source::Folder(_) => true,
            Source::Generator(generator) => generator.find().is_ok(),
            Source::Archive(archive) => archive.is_installed(),
        }
    }

    /// Downloads and unpacks an archive that is not there yet. For a missing generator, the error says how to get it.
    pub fn install(&self) -> Result<()> {
        match &self.source {
            Source::Builtin | Source::Folder(_) => Ok(()),
            Source::Generator(generator) => generator.find(),
            Source::Archive(archive) => archive.install(),
        }
    }

    /// The folder that holds its programs, if they are files.
    pub fn location(&self) -> Option<PathBuf> {
        match &self.source {
            Source::Builtin | Source::Generator(_) => None,
            Source::Folder(folder) => Some(folder.root.clone()),
            Source::Archive(archive) => Some(archive.programs().root),
        }
    }

    /// The number of programs, or `None` if it is unbounded. A folder is counted once, when first asked.
    pub fn size(&self) -> Result<Option<u64>> {
        if self.is_unbounded() { Ok(None) } else { self.count().map(Some) }
    }

    /// Seeds in numeric order, and other names in byte order. A subfolder that cannot be listed is one error.
    pub fn names(&self) -> Result<Names> {
        if let Source::Folder(folder) = &self.source {
            return Ok(Box::new(folder.walk()));
        }
        let dataset = self.clone();
        Ok(Box::new((0..self.count()?).map(move |position| dataset.nth(position))))
    }

    /// The name at a position of [`Dataset::names`].
    pub fn nth(&self, position: u64) -> Result<String> {
        let count = self.count()?;
        if position >= count {
            return Err(Error::input(format_args!("{} has {count} programs, so none is number {position}", self.name)));
        }
        match &self.source {
            Source::Builtin => Ok(builtin::names()[position as usize].into()),
            Source::Generator(_) => Ok(position.to_string()),
            Source::Folder(folder) => self.index(|| temporary_index(folder))?.name(position),
            Source::Archive(archive) => self.index(|| archive_index(archive))?.name(position),
        }
    }

    /// A name chosen uniformly. A seed gives the same one on every machine.
    pub fn random(&self, seed: u64) -> Result<String> {
        let [a, b, c, d, e, f, g, h, ..] = Digest::of(&seed.to_le_bytes()).0;
        let position = u64::from_le_bytes([a, b, c, d, e, f, g, h]).checked_rem(self.count()?);
        self.nth(position.ok_or_else(|| Error::input(format_args!("{} has no programs", self.name)))?)
    }

    /// The [`Entry::uri`] of a name, without making or reading the program.
    pub fn uri_of(&self, name: &str) -> String {
        format!("{}/{name}", self.uri().trim_end_matches('/'))
    }

    /// The short way to name a program from the current directory: `builtin/crc32`, or `src/a.c`.
    pub fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.name.trim_end_matches('/'))
    }

    pub fn entry(&self, name: &str) -> Result<Entry> {
        let uri = self.uri_of(name);
        let entry = match &self.source {
            Source::Builtin => builtin::entry(name, uri),
            Source::Generator(generator) => {
                let seed: u32 = name.parse().map_err(|_| self.missing(name))?;
                Some(generator.generate(seed, self.uri_of(&seed.to_string()))?)
            }
            Source::Folder(folder) => folder.file(name).map(|file| Entry {
                uri,
                input: Input::Files(vec![file]),
                flags: vec![],
                run: None,
                root: None,
            }),
            Source::Archive(archive) => {
                archive.install()?;
                let (flags, run) = (archive.clang_flags(), archive.run.clone());
                let (programs, root) = (archive.programs(), Some(archive.programs().root));
                programs.file(name).map(|file| Entry { uri, input: Input::Files(vec![file]), flags, run, root })
            }
        };
        entry.ok_or_else(|| self.missing(name))
    }

    fn new(name: &str, source: Source) -> Self {
        Self { name: name.into(), source, index: Arc::default() }
    }

    fn without_archives() -> [Self; 3] {
        [
            Self::new("builtin", Source::Builtin),
            Self::new("csmith-v0", Source::Generator(Generator::Csmith)),
            Self::new("llvm-stress-v0", Source::Generator(Generator::LlvmStress)),
        ]
    }

    fn named(name: &str) -> Result<Option<Self>> {
        // Neither a path nor a built-in program should cost a reading of the tables, or fail with them.
        match Self::without_archives().into_iter().find(|dataset| dataset.name == name) {
            None if !name.contains('/') => Ok(Self::all()?.into_iter().find(|dataset| dataset.name == name)),
            found => Ok(found),
        }
    }

    fn count(&self) -> Result<u64> {
        match &self.source {
            Source::Builtin => Ok(builtin::names().len() as u64),
            Source::Generator(_) => Ok(SEEDS),
            Source::Folder(folder) => Ok(self.index(|| temporary_index(folder))?.count()),
            Source::Archive(archive) => Ok(self.index(|| archive_index(archive))?.count()),
        }
    }

    fn index(&self, make: impl FnOnce() -> Result<Index>) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = make()?;
        Ok(self.index.get_or_init(|| index))
    }

    fn missing(&self, name: &str) -> Error {
        let error = Error::input(format_args!("{} has no program named {name}", self.name));
        if self.is_unbounded() {
            return error.note(format_args!("its programs are named by seeds, from 0 to {}", SEEDS - 1));
        }
        let names = self.names().into_iter().flatten().flatten().take(MAX_COMPARED);
        match closest(name, names.filter(|known| known != name)) {
            Some(closest) => error.note(format_args!("did you mean {}?", self.path_of(&closest))),
            None => error.note(format_args!("`irgym datasets {}` lists its programs", self.name)),
        }
    }
}

fn archive_index(archive: &Archive) -> Result<Index> {
    archive.install()?;
    archive.stored_index()?.map_or_else(|| temporary_index(&archive.programs()), Ok)
}

/// Leaves out subfolders that cannot be listed.
fn temporary_index(folder: &Folder) -> Result<Index> {
    let parent = Scratch::parent();
    let file = tempfile::tempfile_in(&parent).map_err(|cause| Error::io("write in", &parent, cause))?;
    Index::write(file, &parent, folder.walk().filter(Result::is_ok))
}

fn without_scheme(uri: &str) -> &str {
    SCHEMES.iter().find_map(|scheme| uri.strip_prefix(scheme)).unwrap_or(uri)
}

/// CompilerGym's `?dataset=N` chooses the input that a program is run on. The module is the same for each.
fn without_input(uri: &str) -> &str {
    uri.rsplit_once("?dataset=").filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(uri, |(uri, _)| uri)
}

fn unknown(name: &str, kind: &str) -> Error {
    let error = Error::input(format_args!("there is no {kind} named {name}"));
    match closest(name, Dataset::all().into_iter().flatten().map(|dataset| dataset.name)) {
        Some(closest) => error.note(format_args!("did you mean {closest}?")),
        None => error.note("`irgym datasets` lists the datasets"),
    }
}
