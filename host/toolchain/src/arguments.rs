//! The arguments of a clang command, divided as its driver divides them. This starts no program.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use irgym_protocol::{Digest, Error, Result};

use crate::options::{Argument, Language};
use crate::response::Expansion;
use crate::words::{from_text, is_listed, strip_prefix, to_text};

/// A command without its compiler, or just the flags of one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arguments(Vec<Argument>);

impl Arguments {
    /// Response files are read from `directory`. One that is missing is an error, and so is an option with no value.
    pub fn read(words: impl IntoIterator<Item: Into<OsString>>, directory: &Path) -> Result<Self> {
        let arguments = Self::expanded(words, directory)?;
        if let Some(last) = arguments.0.last().filter(|last| !last.is_complete()) {
            return Err(Error::usage(format_args!("the flag {} lacks its value", last.words()[0].display())));
        }
        if let Some(name) = arguments.unread(directory).find_map(|word| strip_prefix(word, "@")) {
            let path = directory.join(name);
            return Err(Error::input(format_args!("cannot read the response file {}: it is missing", path.display())));
        }
        Ok(arguments)
    }

    /// A response file that is missing stays as an input.
    pub(crate) fn expanded(words: impl IntoIterator<Item: Into<OsString>>, directory: &Path) -> Result<Self> {
        let mut expansion = Expansion::default();
        expansion.add(words.into_iter().map(Into::into), directory)?;
        Ok(Self::divide(expansion.words))
    }

    /// Each `@FILE` whose file is missing, and which is no file's own name.
    pub(crate) fn unread(&self, directory: &Path) -> impl Iterator<Item = &OsStr> {
        let inputs = self.iter().filter(|argument| argument.is("@*")).filter_map(Argument::input);
        inputs.filter(|input| !directory.join(input).exists())
    }

    /// As [`Arguments::read`], for flags that were kept as [text](crate::words).
    pub fn from_text(words: &[String], directory: &Path) -> Result<Self> {
        Self::read(words.iter().map(|word| from_text(word)), directory)
    }

    /// Takes the words as they are, and reads no file.
    pub fn divide(words: impl IntoIterator<Item: Into<OsString>>) -> Self {
        let (mut words, mut arguments) = (words.into_iter().map(Into::into), Vec::new());
        while let Some(argument) = Argument::take(&mut words) {
            match argument.is("--") {
                true => arguments.extend(words.by_ref().map(Argument::file)),
                false => arguments.push(argument),
            }
        }
        Self(arguments)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Argument> {
        self.0.iter()
    }

    pub fn words(&self) -> impl Iterator<Item = &OsStr> {
        self.iter().flat_map(Argument::words).map(OsString::as_os_str)
    }

    pub fn to_text(&self) -> Vec<String> {
        self.words().map(to_text).collect()
    }

    /// These arguments, and then some more.
    pub fn and(&self, words: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.0.iter().cloned().chain(Self::divide(words).0).collect()
    }

    pub fn without(&self, is_dropped: impl Fn(&Argument) -> bool) -> Self {
        self.iter().filter(|argument| !is_dropped(argument)).cloned().collect()
    }

    /// Without what names a file to write, or asks for one.
    pub fn without_outputs(&self) -> Self {
        self.without(Argument::only_writes)
    }

    /// What says how to compile the input at this place: no input or output, and only the `-x` that applies to it.
    pub fn flags_for(&self, place: usize) -> Self {
        let language = self.0[..place].iter().rposition(|argument| argument.language().is_some());
        let is_kept = |(at, argument): &(usize, &Argument)| match argument.language() {
            Some(name) => Some(*at) == language && name != "none",
            None => argument.input().is_none() && !argument.only_writes(),
        };
        self.iter().enumerate().filter(is_kept).map(|(_, argument)| argument.clone()).collect()
    }

    /// [`Arguments::flags_for`] an input that comes last.
    pub fn flags(&self) -> Self {
        self.flags_for(self.0.len())
    }

    /// The place and name of each input.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &OsStr)> {
        self.iter().enumerate().filter_map(|(place, argument)| Some((place, argument.input()?)))
    }

    /// The command with only the inputs at some places.
    pub fn with_inputs(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let last = self.inputs().map(|(place, _)| place).filter(|&place| is_kept(place)).last();
        // Clang warns of an `-x` that no input follows.
        let stays = |(place, argument): &(usize, &Argument)| match argument.input() {
            Some(_) => is_kept(*place),
            None => argument.language().is_none() || Some(*place) < last,
        };
        self.iter().enumerate().filter(stays).map(|(_, argument)| argument.clone()).collect()
    }

    /// The command with objects in place of the inputs, at some places, that each was made of.
    pub fn with_objects(&self, objects: &[(&[usize], String)]) -> Self {
        let edited = |(place, argument): (usize, &Argument)| {
            match objects.iter().find(|(places, _)| places.contains(&place)) {
                None => argument.words().to_vec(),
                Some((places, _)) if places[0] != place => Vec::new(),
                // An `-x` before it would have the driver read the object as source.
                Some((_, object)) => match self.language_at(place) {
                    Some(language) => vec!["-x".into(), "none".into(), object.into(), "-x".into(), language.into()],
                    None => vec![object.into()],
                },
            }
        };
        Self::divide(self.iter().enumerate().flat_map(edited))
    }

    /// Whether the input at a place is an object or a library, which `-c` passes over.
    pub fn is_for_linker(&self, place: usize) -> bool {
        let ending = self.0[place].input().and_then(|input| Path::new(input).extension());
        self.language_at(place).is_none() && ending.is_some_and(|ending| is_listed("o obj a so lib ld", ending))
    }

    /// The value of the `-x` that is in force at a place.
    pub fn language_at(&self, place: usize) -> Option<&OsStr> {
        self.0[..place].iter().rev().find_map(Argument::language).filter(|name| *name != "none")
    }

    /// The language of a file that comes after these arguments.
    pub fn language_of(&self, file: impl AsRef<Path>) -> Language {
        Language::of(file, self.language_at(self.0.len()))
    }

    /// See [`Argument::is`].
    pub fn has(&self, list: &str) -> bool {
        self.iter().any(|argument| argument.is(list))
    }

    pub fn output(&self) -> Option<&OsStr> {
        self.iter().rev().find_map(Argument::output)
    }

    pub fn target(&self) -> Option<&OsStr> {
        self.iter().rev().find_map(Argument::target)
    }

    /// The last `-O`.
    pub fn level(&self) -> Option<&Argument> {
        self.iter().rfind(|argument| argument.is_level())
    }

    /// Whether clang would go on to make objects of the sources.
    pub fn makes_objects(&self) -> bool {
        !self.iter().any(|argument| argument.stops_early() || argument.is("-S --assemble -emit-llvm"))
    }

    pub fn links(&self) -> bool {
        self.makes_objects() && !self.has("-c --compile")
    }

    pub fn uses_lto(&self) -> bool {
        self.iter().rfind(|argument| argument.is("-flto -flto=* -fno-lto")).is_some_and(|last| !last.is("-fno-lto"))
    }

    /// Whether IR is lowered as it is with no flags. The folders of `-I` count, since assembly may include files.
    pub fn leave_lowering_alone(&self) -> bool {
        self.iter().all(|argument| argument.only_parses() || argument.is("-I*"))
    }

    /// The options that `-Xclang` hands on.
    pub(crate) fn for_cc1(&self) -> impl Iterator<Item = &OsStr> {
        self.iter().filter_map(|argument| argument.value("-Xclang").map(|it| strip_prefix(it, "=").unwrap_or(it)))
    }

    /// With the words of each `--config` that names a path in its stead. They go first, as they do for clang.
    pub fn with_configs(&self, directory: &Path) -> Result<Self> {
        let path = |argument: &Argument| {
            argument.value("--config").filter(|name| name.as_bytes().contains(&b'/')).map(|name| directory.join(name))
        };
        let mut expansion = Expansion::default();
        self.iter().filter_map(path).try_for_each(|path| expansion.add_config(&path))?;
        Ok(Self::divide(expansion.words).and(self.without(|argument| path(argument).is_some()).words()))
    }

    /// Of flags and the files of flags that they name. It changes when such a file is edited, made or removed.
    pub fn digest(words: &[String], directory: &Path) -> Digest {
        let all = Self::from_text(words, directory).and_then(|flags| flags.with_configs(directory));
        Digest::of_value(&all.ok().map(|all| all.to_text()))
    }
}

impl FromIterator<Argument> for Arguments {
    fn from_iter<T: IntoIterator<Item = Argument>>(arguments: T) -> Self {
        Self(arguments.into_iter().collect())
    }
}
