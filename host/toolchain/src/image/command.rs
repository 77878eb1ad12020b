//! A compiler's command that links objects and libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use irgym_process::{Command, Scratch};
use irgym_protocol::{Error, Result};

use super::archive::{self, Member};
use super::trace::{Loaded, Trace};
use crate::database::normalised;
use crate::response::Expansion;
use crate::words::{is_listed, strip_prefix};
use crate::{Argument, Arguments};

/// The linker's options that write a file beside the image, and take its name as the next word or after `=`.
const WRITING: &str = "-Map --Map --dependency-file --out-implib --why-extract --reproduce --print-archive-stats -o";
/// Those that only print, or take away the symbols.
const IDLE: &str = "-M --print-* --cref -t --trace --trace-symbol=* --verbose* --stats -s --strip-all -x --discard-all";
/// With these, any symbol may be used from outside the image.
const EXPORTING: &str = "-rdynamic -E --export-dynamic* -export-dynamic* --dynamic-list* --version-script* \
    --gc-keep-exported --retain-symbols-file* --undefined-glob*";
/// What these make is for another link.
const UNFINISHED: &str = "-r -i -Ur --relocatable -shared --shared -Bshareable";

#[derive(Clone)]
pub struct LinkCommand {
    pub compiler: OsString,
    /// Each word for the linker follows an `-Xlinker` of its own.
    pub arguments: Arguments,
    pub directory: PathBuf,
    pub timeout: Duration,
}

/// What becomes of an object that a link loads.
#[derive(Clone)]
pub enum Change {
    Replace(Vec<u8>),
    Drop,
    /// It stays, but its archive is written again with the members in the order of their loading.
    Order,
}

impl LinkCommand {
    pub fn new(compiler: OsString, arguments: &Arguments, directory: &Path, timeout: Duration) -> Result<Self> {
        let mut words = Vec::new();
        for argument in arguments.iter() {
            let listed = argument.value("-Wl,").map(|list| list.as_bytes().split(|&byte| byte == b','));
            let listed = listed.map(|words| words.map(|word| OsStr::from_bytes(word).into()).collect::<Vec<_>>());
            let single = || for_linker(argument).or(argument.value("--for-linker")).map(|word| vec![word.into()]);
            let Some(handed_on) = listed.or_else(single) else {
                words.extend_from_slice(argument.words());
                continue;
            };
            let mut expansion = Expansion::default();
            expansion.add(handed_on.into_iter().filter(|word: &OsString| !word.is_empty()), directory)?;
            words.extend(expansion.words.into_iter().flat_map(|word| ["-Xlinker".into(), word]));
        }
        Ok(Self { compiler, arguments: Arguments::divide(words), directory: directory.into(), timeout })
    }

    pub fn with(&self, arguments: Arguments) -> Self {
        Self { arguments, ..self.clone() }
    }

    pub fn output(&self) -> &Path {
        Path::new(self.arguments.output().unwrap_or("a.out".as_ref()))
    }

    pub fn makes_image(&self) -> bool {
        !self.has(UNFINISHED)
    }

    pub fn exports_all(&self) -> bool {
        self.has(EXPORTING)
    }

    /// Whether the compiler or the linker is given one of these options. See [`Argument::is`].
    pub fn has(&self, list: &str) -> bool {
        self.arguments.iter().any(|argument| is_listed(list, for_linker(argument).unwrap_or(&argument.words()[0])))
    }

    /// Where the linker is to list what it read, and the command without that.
    pub fn take_dependency_file(&self) -> (Option<OsString>, Self) {
        let (mut taken, rest) = self.take("--dependency-file");
        (taken.pop(), self.with(rest))
    }

    /// The values of the linker's options of this list, and the other arguments.
    fn take(&self, list: &str) -> (Vec<OsString>, Arguments) {
        let (mut values, mut rest, mut all) = (Vec::new(), Vec::new(), self.arguments.iter());
        while let Some(argument) = all.next() {
            let mut parts = for_linker(argument).unwrap_or_default().as_bytes().splitn(2, |&byte| byte == b'=');
            match parts.next().filter(|option| is_listed(list, OsStr::from_bytes(option))) {
                Some(_) => {
                    let joined = parts.next().map(OsStr::from_bytes);
                    values.extend(joined.or_else(|| all.next().and_then(for_linker)).map(OsString::from));
                }
                None => rest.push(argument.clone()),
            }
        }
        (values, rest.into_iter().collect())
    }

    /// The same link, with these words before its own. It makes `output` and no other file, and strips nothing.
    pub(super) fn quiet(&self, words: &[&str], output: &str, scratch: &Scratch) -> Command {
        let is_idle = |it: &Argument| it.is("-s -v -t") || for_linker(it).is_some_and(|word| is_listed(IDLE, word));
        let own = self.take(WRITING).1.without_outputs().without(is_idle);
        let all = [&*self.compiler].into_iter().chain(words.iter().map(OsStr::new)).chain(own.words());
        let command = Command::new("the link", &all.chain(["-o", output].map(OsStr::new)).collect::<Vec<_>>());
        let name = self.output().file_name().unwrap_or_default().to_string_lossy();
        command.shown_as(&name).directory(&self.directory).temporaries_in(scratch).variable("LC_ALL", "C")
    }

    /// Whether an argument gives the link this object or archive.
    fn gives(&self, argument: &Argument, file: &Path) -> bool {
        let word = for_linker(argument).or(argument.input());
        match argument.value("-l").or(word.and_then(|word| strip_prefix(word, "-l"))) {
            Some(library) => {
                let usual = [b"lib", library.as_bytes(), b".a"].concat();
                file.file_name() == Some(strip_prefix(library, ":").unwrap_or(OsStr::from_bytes(&usual)))
            }
            None => word.map(Path::new).is_some_and(|path| {
                path.file_name() == file.file_name()
                    && normalised(&self.directory.join(path)) == normalised(&self.directory.join(file))
            }),
        }
    }

    /// The place of the first argument that gives the file. The compiler or a script may bring it in instead.
    pub fn place_of(&self, file: &Path) -> Option<usize> {
        self.arguments.iter().position(|argument| self.gives(argument, file))
    }

    /// Where a changed copy of a file goes, within some folder. A pattern that starts with `*` still finds it.
    pub fn moved(file: &Path) -> PathBuf {
        let names = file.components().filter(|part| matches!(part, Component::Normal(_)));
        Path::new("changed").join(names.collect::<PathBuf>())
    }

    /// The link with some of the objects that it loads changed, by their indices. `added` goes before the first
    /// that is dropped.
    pub fn changed(
        &self,
        trace: &Trace,
        changes: &BTreeMap<usize, Change>,
        added: Option<&str>,
        scratch: &Scratch,
    ) -> Result<Self> {
        let mut files = BTreeMap::<&Path, Option<Vec<u8>>>::new();
        for (&index, change) in changes {
            let Loaded { path, member, .. } = &trace.loaded[index];
            files.entry(path).or_insert_with(|| match (member, change) {
                (Some(_), _) => Some(archive::write(&changed_members(trace, path, changes))),
                (None, Change::Replace(object)) => Some(object.clone()),
                (None, Change::Drop) => None,
                (None, Change::Order) => Some(trace.loaded[index].bytes.clone()),
            });
        }
        let dropped = changes.iter().filter(|(_, change)| matches!(change, Change::Drop));
        let paths: BTreeSet<_> = dropped.map(|(&index, _)| &trace.loaded[index].path).collect();
        let place = paths.into_iter().filter_map(|path| self.place_of(path)).min();
        self.with_files(files, place.zip(added), scratch)
    }

    /// The link with other contents for some files, or without them.
    pub(super) fn with_files(
        &self,
        files: BTreeMap<&Path, Option<Vec<u8>>>,
        added: Option<(usize, &str)>,
        scratch: &Scratch,
    ) -> Result<Self> {
        let mut copies = Vec::new();
        for (index, (path, bytes)) in files.into_iter().enumerate() {
            let copy = scratch.path().join(index.to_string()).join(Self::moved(path));
            let write = |bytes| {
                let made = copy.parent().map_or(Ok(()), std::fs::create_dir_all);
                made.and_then(|()| std::fs::write(&copy, bytes)).map_err(|cause| Error::io("write", &copy, cause))
            };
            copies.push((path, bytes.map(write).transpose()?.map(|()| copy)));
        }
        let mut words = Vec::<OsString>::new();
        for (place, argument) in self.arguments.iter().enumerate() {
            let Some((_, copy)) = copies.iter().find(|(path, _)| self.gives(argument, path)) else {
                words.extend_from_slice(argument.words());
                continue;
            };
            let paths = added
                .filter(|it| it.0 == place)
                .map(|it| OsString::from(it.1))
                .into_iter()
                .chain(copy.clone().map(OsString::from));
            // The compiler would go by an `-x`, or by the name's ending.
            words.extend(paths.flat_map(|path| ["-Xlinker".into(), path]));
        }
        Ok(self.with(Arguments::divide(words)))
    }
}

fn for_linker(argument: &Argument) -> Option<&OsStr> {
    argument.value("-Xlinker")
}

/// Those that were loaded come first and in that order, so that they are loaded in it again.
fn changed_members(trace: &Trace, archive: &Path, changes: &BTreeMap<usize, Change>) -> Vec<Member> {
    let mut rest: Vec<_> = trace.archives[archive].iter().cloned().map(Some).collect();
    let mut members = Vec::new();
    for (index, loaded) in trace.loaded.iter().enumerate().filter(|(_, loaded)| loaded.path == archive) {
        let Some(member) = loaded.member.as_ref().and_then(|(place, _)| rest[*place].take()) else { continue };
        members.extend(match changes.get(&index) {
            None | Some(Change::Order) => Some(member),
            Some(Change::Drop) => None,
            Some(Change::Replace(object)) => {
                let offers = Some(archive::offers(object)).filter(|offers| !offers.is_empty());
                let offers = offers.or_else(|| Some(archive::offers(&member.bytes)));
                Some(Member { name: member.name, bytes: object.clone(), offers })
            }
        });
    }
    members.into_iter().chain(rest.into_iter().flatten()).collect()
}
