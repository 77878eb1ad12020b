//! What a compile leaves for the link, behind the end of an ordinary object.
//!
//! `ar`, `nm` and linkers do not look there. A tool that rewrites the object, as `objcopy` and `ld -r` do, drops it, so a
//! part never outlives the code that it stands for.

use std::ffi::OsStr;
use std::path::Path;

use irgym::MAX_INPUT_BYTES;
use irgym_process::{Command, Scratch, files};
use irgym_protocol::compile::Bytes;
use irgym_protocol::{Digest, Level, Result};
use irgym_toolchain::gcc::{Original, Translation, Unfit};
use irgym_toolchain::image::MAX_FILE_BYTES;
use irgym_toolchain::words::{from_text, to_text};
use irgym_toolchain::{Argument, Arguments, Compile, FrontEnd, cc1};
use serde::{Deserialize, Serialize};

use super::{shareable, unless_fatal};
use crate::recipe::ImageRecipe;

/// It ends the file, after the part's length. Its last byte is the version of the format.
const MARK: &[u8; 8] = b"irgym:p\x01";
/// These have a compiler write beside the user's object, or under a name that the user gave.
const SIDE_FILES: &str = "-Wa,-a* -fstack-usage -fcallgraph-info* -fdump-* -fopt-info* -gsplit-dwarf*";
const FOR_LINKS: &str = "-Wl,* -Xlinker -T* -l* -L* -u -e -z -s";
const FOR_PREPROCESSOR: &str = "-D* -U* -I* -include -imacros -iquote* -isystem* -idirafter* -x*";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    /// In a record it is absolute, and elsewhere as the build names it.
    pub source: String,
    pub sha256: Digest,
    /// Of the source, its own headers and its flags. It is the same in any folder.
    pub inputs: Digest,
    /// Or why clang cannot stand in for the build's compiler.
    pub front: Result<Front, String>,
    /// Whether the build compiles it with `-flto`. The object that carries it has machine code all the same.
    pub uses_lto: bool,
    /// What the build's compiler makes of it with `-flto`.
    pub for_lto: Option<Bytes>,
}

/// What clang's front end makes of the source at `-Oz`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Front {
    pub bitcode: Bytes,
    pub job: Vec<String>,
    /// Those that bear on the bitcode's further compiling.
    pub flags: Vec<String>,
    lacks_stack_note: bool,
}

/// What a part is made of.
pub(crate) struct Origin<'a> {
    pub original: Original<'a>,
    /// What the command made as it was typed.
    pub object: &'a [u8],
    pub needs_lto: bool,
    /// In a rebuild. Clang reads only the files of its image, and is not vetted again for those that are unchanged.
    pub recipe: Option<&'a ImageRecipe>,
}

impl Part {
    /// The part, and the object without LTO that is to carry it.
    pub fn make(origin: &Origin) -> Result<(Self, Vec<u8>)> {
        let flags = origin.original.flags.without(|flag| flag.is(SIDE_FILES) || flag.is(FOR_LINKS));
        let (original, uses_lto) = (Original { flags: &flags, ..origin.original }, flags.uses_lto());
        let sha256 = Digest::of(&files::read(&original.driver.directory.join(original.name), MAX_INPUT_BYTES)?);
        let other = || compile(&original, &[if uses_lto { "-fno-lto" } else { "-flto" }]);
        let (front, other) = std::thread::scope(|scope| {
            let other = scope.spawn(|| (uses_lto || origin.needs_lto).then(other));
            (front(&original, sha256, origin.recipe), other.join().expect("a compile does not panic"))
        });
        let ((inputs, front), typed) = (front?, origin.object.to_vec());
        let (plain, for_lto) = match other {
            Some(other) if uses_lto => (other?, Some(typed)),
            other => (typed, other.map(unless_fatal).transpose()?.and_then(Result::ok)),
        };
        let (source, for_lto) = (to_text(original.name), for_lto.map(|object| Bytes::new(object.into())));
        Ok((Self { source, sha256, inputs, front, uses_lto, for_lto }, plain))
    }

    pub fn behind(&self, object: &[u8]) -> Vec<u8> {
        let stored = postcard::to_stdvec(&(Digest::of(object), self)).expect("a part is plain data");
        [object, &stored, &(stored.len() as u64).to_le_bytes(), MARK].concat()
    }

    /// `None` if the file has none, or one of another version, or has been patched since.
    pub fn of(file: &[u8]) -> Option<Self> {
        let (rest, length) = file.strip_suffix(MARK)?.split_last_chunk()?;
        let (object, stored) = rest.split_at(rest.len().checked_sub(u64::from_le_bytes(*length).try_into().ok()?)?);
        let (digest, part): (Digest, Self) = postcard::from_bytes(stored).ok()?;
        (digest == Digest::of(object)).then_some(part)
    }

    pub fn file_name(&self) -> &str {
        last_name(&self.source)
    }
}

impl Front {
    pub fn arguments(&self) -> Arguments {
        Arguments::divide(self.flags.iter().map(|word| from_text(word)))
    }

    /// Makes an object of ours fit to link with those of the build's compiler.
    pub fn finish(&self, object: &[u8]) -> Result<Vec<u8>> {
        Translation { flags: self.arguments(), lacks_stack_note: self.lacks_stack_note }.finish(object)
    }
}

pub(crate) fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The object of the build's own compiler. Nothing is printed, and no file of the user's is written.
pub(crate) fn compile(original: &Original, more: &[&str]) -> Result<Vec<u8>> {
    let (scratch, Original { compiler, flags, name, driver }) = (Scratch::new()?, original);
    let flags = flags.without(|flag| flag.is(SIDE_FILES) || flag.is(FOR_LINKS)).and(more);
    let arguments = flags.and(["-w", "-c", "-o", &scratch.word("object.o")]).and(Argument::file(name).words());
    let program = compiler.program()?;
    let command = Command::new("the compiler", &[&*program].into_iter().chain(arguments.words()).collect::<Vec<_>>());
    let command = command.shown_as(&name.to_string_lossy()).directory(driver.directory);
    command.temporaries_in(&scratch).run(driver.timeout)?;
    scratch.read("object.o", MAX_FILE_BYTES)
}

/// Also returns [`Part::inputs`].
fn front(original: &Original, sha256: Digest, recipe: Option<&ImageRecipe>) -> Result<(Digest, Result<Front, String>)> {
    let Original { flags: typed, name, driver, .. } = *original;
    let shapes_code = |flag: &Argument| {
        let has_path = flag.words().iter().any(|word| word.as_encoded_bytes().contains(&b'/'));
        flag.is("-D* -U* -O* -m* -f* -std=*") && !flag.is("-fdiagnostics* -fcolor* -fno-color* -frandom*") && !has_path
    };
    let shaping = typed.without(|flag| !shapes_code(flag)).to_text();
    let file_name = to_text(Path::new(name).file_name().unwrap_or_default());
    let inputs = |headers: &[Digest]| Digest::of_value(&(&file_name, sha256, headers, &shaping));
    let why = |reason: String| Err(shareable(&without_defines(reason, typed)));

    // A library has many files that the link does not load.
    if recipe.is_some_and(|recipe| !recipe.has_file(&file_name)) {
        return Ok((inputs(&[]), Err("it was not in the image that was tuned".into())));
    }
    let Translation { flags, lacks_stack_note } = match original.translate()? {
        Ok(translation) => translation,
        Err(unfit) => return Ok((inputs(&[]), why(unfit.to_string()))),
    };
    let made = Compile { driver, flags: &flags, name, text: None }.level_flags(Level::Oz).and_then(|level| {
        let flags = flags.and(level);
        Ok((Compile { driver, flags: &flags.and(["-w"]), name, text: None }.front_end()?, flags))
    });
    let (FrontEnd { bitcode, job, own_files, .. }, flags) = match unless_fatal(made)? {
        Ok(made) => made,
        Err(error) => {
            let first = error.message.lines().next().unwrap_or_default();
            return Ok((inputs(&[]), why(Unfit::Rejected(first.into()).to_string())));
        }
    };
    let read = |file: &OsStr| files::read(&driver.directory.join(file), MAX_INPUT_BYTES).unwrap_or_default();
    let inputs = inputs(&own_files.iter().map(|file| Digest::of(&read(file))).collect::<Vec<_>>());
    if let Err(obstacle) = cc1::read(&job, driver.directory) {
        let flag = driver.obstacle(&flags)?.unwrap_or(obstacle.0);
        return Ok((inputs, why(format!("{flag} needs clang's own back end"))));
    }
    if !recipe.is_some_and(|recipe| recipe.knows(inputs))
        && let Err(unfit) = original.vet()?
    {
        return Ok((inputs, why(unfit.to_string())));
    }
    let flags = flags.without(|flag| flag.is(FOR_PREPROCESSOR)).to_text();
    Ok((inputs, Ok(Front { bitcode: Bytes::new(bitcode.into()), job, flags, lacks_stack_note })))
}

/// A compiler's message may quote what a macro stands for, which may be secret.
fn without_defines(reason: String, flags: &Arguments) -> String {
    /// A shorter value would be found in any text.
    const SHORTEST: usize = 4;
    let defines = flags.without(|flag| !flag.is("-D* --define-macro*")).to_text();
    let values = defines.iter().filter_map(|word| Some(word.split_once('=')?.1.trim_matches(['"', '\''])));
    values.filter(|value| value.len() >= SHORTEST).fold(reason, |reason, value| reason.replace(value, "…"))
}
