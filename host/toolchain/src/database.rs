//! `compile_commands.json`, the list of compiles that CMake, Meson, Ninja and Bear write.

use std::borrow::Cow;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use irgym_process::files;
use irgym_protocol::{Error, Result};
use serde::Deserialize;

use crate::gcc::Original;
use crate::names::{Target, base_name, is_launcher};
use crate::words::{from_text, is_listed, to_text};
use crate::{Arguments, Compiler, Driver, Family, Invocation, Language};

const MAX_BYTES: u64 = 256 << 20;

/// Flags that make a warning fatal, since another compiler has other warnings, and those that only ask for a report.
const DROPPED: &str = "-Werror* -pedantic-errors -fstack-usage -Wa,-a* -fdump-* -fcallgraph-info* -fdiagnostics-color*";

/// A build that records itself or follows a recipe has `irgym cc` and these before its compiler.
const CC_OPTIONS: &str = "--recipe --recipe=* --record --record=* --preset --preset=* --strict";

/// A command that has one of these is clang's, whatever `cc` or `gcc` is on this machine.
const CLANGS_ALONE: &str = "-target --target=* -mllvm -Xclang -arch --config --config=*";

/// One compile.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Where the compiler ran. It is absolute.
    pub directory: PathBuf,
    /// The source file as the command names it, which is what `__FILE__` gives.
    pub file: String,
    /// For clang: what the compiler implies, and the command without its inputs, outputs and `-Werror`.
    pub flags: Arguments,
    pub output: Option<String>,
    /// The compiler, if its name does not say which target it is for.
    pub unknown_compiler: Option<String>,
    /// If the compiler is a GCC: that, and the flags that `flags` were translated from.
    pub gcc: Option<(Compiler, Arguments)>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `directory`, `file`, and `arguments` or `command`")]
struct Written<'a> {
    #[serde(borrow, default)]
    directory: Option<Text<'a>>,
    #[serde(borrow)]
    file: Text<'a>,
    arguments: Option<Vec<Text<'a>>>,
    command: Option<Text<'a>>,
    output: Option<Text<'a>>,
}

/// Most texts have no escape, and so need no copy.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Entry {
    /// Every entry of a `compile_commands.json`, or of the one in a folder.
    pub fn read_all(database: &Path) -> Result<Vec<Self>> {
        with_entries(database, |entries, base| entries.iter().map(|entry| Self::new(entry, base)).collect())
    }

    /// The first entry for a source file, whose path starts at the current directory.
    pub fn find(database: &Path, source: &Path) -> Result<Self> {
        let wanted = identity(&files::current_directory()?.join(source));
        let found = with_entries(database, |entries, base| {
            let is_it = |entry: &&Written| identity(&entry.directory(base).join(from_text(&entry.file.0))) == wanted;
            // Following links costs system calls, so entries of other names are tried only if none of this name is it.
            let name = to_text(source.file_name().unwrap_or_default());
            let mut namesakes = entries.iter().filter(|entry| entry.file.0.ends_with(&*name));
            namesakes.find(is_it).or_else(|| entries.iter().find(is_it)).map(|it| Self::new(it, base)).transpose()
        })?;
        found.ok_or_else(|| Error::input(format_args!("{} has no entry for {}", database.display(), source.display())))
    }

    /// One entry, as JSON text. A relative `directory` starts at the current one.
    pub fn from_json(entry: &str) -> Result<Self> {
        let invalid = |cause| Error::input(format_args!("not an entry of compile_commands.json: {cause}"));
        Self::new(&serde_json::from_str(entry).map_err(invalid)?, &files::current_directory()?)
    }

    pub fn language(&self) -> Language {
        self.flags.language_of(&self.file)
    }

    fn new(entry: &Written, base: &Path) -> Result<Self> {
        let (directory, file) = (entry.directory(base), &*entry.file.0);
        let invalid = |why: &str| Error::input(format_args!("the entry for {file} {why}"));
        let words = match (&entry.arguments, &entry.command) {
            (Some(arguments), _) => arguments.iter().map(|word| word.0.to_string()).collect(),
            (None, Some(text)) => shlex::split(&text.0).ok_or_else(|| invalid("has a quote that is never closed"))?,
            (None, None) => return Err(invalid("has neither `arguments` nor `command`")),
        };
        let mut words = words.iter().skip_while(|word| is_launcher(word)).peekable();
        let mut name = words.next().ok_or_else(|| invalid("has an empty command"))?.clone();
        let is_irgym = base_name(&name) == "irgym" && words.next_if(|word| *word == "cc").is_some();
        let is_irgyms = |word: &&String| is_irgym && is_listed(CC_OPTIONS, word.as_ref());
        while let Some(option) = words.next_if(is_irgyms) {
            words.next_if(|_| option != "--strict" && !option.contains('='));
        }
        let mut words: Vec<_> = words.map(|word| from_text(word)).collect();
        if is_irgym {
            let wrapped = Invocation::split(words, &directory);
            (name, words) = (wrapped.compiler.word.as_deref().map_or(name, to_text), wrapped.words);
        }
        let arguments =
            Arguments::expanded(words, &directory).map_err(|error| error.context(invalid("cannot be read")))?;

        let source = identity(&directory.join(from_text(file)));
        let own = arguments.inputs().find(|(_, input)| *input == file || identity(&directory.join(input)) == source);
        let flags = own.map_or_else(|| arguments.flags(), |(place, _)| arguments.flags_for(place));
        // A response file that the build has yet to write is an error for this entry alone, once it is compiled.
        let flags = flags.without(|flag| flag.is(DROPPED) || flag.stops_early()).and(arguments.unread(&directory));
        let file = own.map_or_else(|| file.to_owned(), |(_, input)| to_text(input));

        let compiler = Compiler { is_listed: true, ..Compiler::named(&from_text(&name), &directory) };
        let is_gcc = compiler.family == Family::Gcc && !flags.has(CLANGS_ALONE) && flags.language_of(&file).is_source();
        let for_clang = if is_gcc {
            let driver = Driver { directory: &directory, timeout: Duration::MAX };
            Original { compiler: &compiler, flags: &flags, name: &from_text(&file), driver }.nearest()?
        } else {
            let mut implied = Vec::<OsString>::new();
            if let Target::Cross(triple) = &compiler.name.target {
                implied.push(format!("--target={triple}").into());
            }
            implied.extend((compiler.is_cxx() && file.ends_with(".c")).then(|| "-xc++".into()));
            // The entry's own flags come later, and so win.
            Arguments::divide(implied).and(flags.words())
        };
        Ok(Self {
            flags: for_clang,
            output: arguments.output().map(to_text).or(entry.output.as_ref().map(|output| output.0.to_string())),
            unknown_compiler: (compiler.name.target == Target::Unknown).then_some(name),
            gcc: is_gcc.then_some((compiler, flags)),
            directory,
            file,
        })
    }
}

impl Written<'_> {
    fn directory(&self, base: &Path) -> PathBuf {
        self.directory.iter().fold(base.to_owned(), |base, own| base.join(from_text(&own.0))).components().collect()
    }
}

/// Refuses to take an [unknown compiler](Entry::unknown_compiler) for this machine's. `flags` are all that it gets.
pub fn check_target(unknown_compiler: Option<&str>, flags: &Arguments) -> Result<()> {
    let Some(compiler) = unknown_compiler.filter(|_| flags.target().is_none()) else { return Ok(()) };
    Err(Error::input(format_args!("the database compiles it with {compiler}, and irgym cannot tell for which target"))
        .note("add --target=TRIPLE to the flags"))
}

/// `use_them` also gets the folder where a relative `directory` starts.
fn with_entries<T>(database: &Path, use_them: impl FnOnce(&[Written], &Path) -> Result<T>) -> Result<T> {
    let path = if database.is_dir() { database.join("compile_commands.json") } else { database.into() };
    // CMake and Bear write the bytes of a path as they are.
    let bytes = OsString::from_vec(files::read_unmarked(&path, MAX_BYTES)?);
    let text = to_text(&bytes);
    let invalid = |cause| Error::input(cause).note(if bytes.to_str().is_some() { "" } else { "it is not UTF-8 text" });
    let base = files::current_directory()?.join(path.parent().unwrap_or(database));
    let entries = serde_json::from_str::<Vec<Written>>(&text).map_err(invalid);
    let used = entries.and_then(|entries| use_them(&entries, &base));
    used.map_err(|error| error.context(format_args!("cannot read {}", path.display())))
}

/// Equal for two paths of one file, whether or not it exists.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| normalised(path))
}

/// Resolves `.` and `..` by the text alone, so that a link keeps the name that the build knows it by.
pub fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}
