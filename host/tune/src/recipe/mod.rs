//! `recipe.json`.

mod image;
mod matching;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use irgym::{MAX_INPUT_BYTES, SavedPlugin};
use irgym_process::files;
use irgym_protocol::choices::{Choice, Choices, Name};
use irgym_protocol::compile::{Identity, Visibility};
use irgym_protocol::{Digest, Error, Level, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

pub use self::image::{ImageRecipe, PartRecipe};
use crate::source::Source;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub version: u32,
    /// Another release of LLVM may give other bytes.
    pub llvm: String,
    pub cost: String,
    /// The one that measured the cost. A recipe that was written by hand needs none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plugin: Option<SavedPlugin>,
    pub level: Level,
    /// Present for a whole program: the symbols to keep, or none for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole_program_exports: Option<Vec<String>>,
    /// The symbols that a whole program's link has `--wrap` for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrapped: Vec<String>,
    /// Present for a linked image, which is a whole program with one entry in `files`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<ImageRecipe>,
    pub files: Vec<FileRecipe>,
}

/// How to make one object. With no choices, that is as clang does at the recipe's level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredFile")]
pub struct FileRecipe {
    pub object: String,
    pub sources: Vec<SourceRecord>,
    pub target: String,
    /// A rough hash of the code after preprocessing, so that an edited header or define shows too.
    pub structure: String,
    /// An exact one, of all but the string literals. `try:` passes are not applied without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Digest>,
    /// Of the string literals, which may hold the source's path. Only a file with `try:` passes needs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strings: Option<Digest>,
    /// Whether its IR is first given the level's attributes, as it lacked them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sets_level: bool,
    pub baseline: serde_json::Number,
    pub best: serde_json::Number,
    /// Over all the runs that led to it.
    pub evaluations: u64,
    #[serde(flatten)]
    pub choices: Choices,
}

/// Reading a flattened field would hold every unknown one in memory, at many times its size.
#[derive(Deserialize)]
struct StoredFile {
    object: String,
    sources: Vec<SourceRecord>,
    target: String,
    structure: String,
    code: Option<Digest>,
    strings: Option<Digest>,
    #[serde(default)]
    sets_level: bool,
    baseline: serde_json::Number,
    best: serde_json::Number,
    evaluations: u64,
    module: Vec<Choice>,
    functions: BTreeMap<Name, Vec<Choice>>,
}

impl From<StoredFile> for FileRecipe {
    fn from(stored: StoredFile) -> Self {
        let StoredFile { object, sources, target, structure, code, strings, baseline, best, evaluations, .. } = stored;
        let choices = Choices { module: stored.module, functions: stored.functions };
        let sets_level = stored.sets_level;
        Self { object, sources, target, structure, code, strings, sets_level, baseline, best, evaluations, choices }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceRecord {
    /// Never absolute.
    pub path: String,
    /// A dataset program has none.
    pub sha256: Option<Digest>,
}

impl Recipe {
    pub const VERSION: u32 = 1;
    /// That of an image's recipe, which an older irgym would mistake for a whole program's.
    pub const IMAGE_VERSION: u32 = 2;
    pub const MAX_BYTES: u64 = 64 << 20;

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(files::read_text(path, Self::MAX_BYTES)?.as_bytes())
            .map_err(|error| error.context(format_args!("cannot use the recipe {}", path.display())))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let Versioned { version } = serde_json::from_slice(bytes).map_err(Error::input)?;
        let (oldest, newest) = (Self::VERSION.into(), Self::IMAGE_VERSION.into());
        if !(oldest..=newest).contains(&version) {
            let age = if version > newest { "is from a newer irgym" } else { "does not exist" };
            return Err(Error::input(format_args!(
                "version {version} {age}: this one reads versions {oldest} to {newest}"
            )));
        }
        let recipe: Self = serde_json::from_slice(bytes).map_err(Error::input)?;
        recipe.check().map(|()| recipe)
    }

    fn check(&self) -> Result<()> {
        if !matches!(self.level, Level::O3 | Level::Oz) || self.files.iter().any(|file| file.sources.is_empty()) {
            return Err(Error::input("it needs the level Oz or O3, and a source for each object"));
        }
        let is_of_image = self.files.len() == 1 && self.level == Level::Oz && self.whole_program_exports.is_some();
        if self.image.is_some() != (self.version == Self::IMAGE_VERSION) || (self.image.is_some() && !is_of_image) {
            return Err(Error::input(
                "version 2 is for an image, which needs `image`, one whole program and the level Oz",
            ));
        }
        // A link may refer to any name that assembly can spell.
        let mut symbols = self.whole_program_exports.iter().flatten().chain(&self.wrapped);
        if symbols.any(|name| name.is_empty() || name.contains('\0')) {
            return Err(Error::input("one of its exports is not a symbol's name"));
        }
        self.files.iter().try_for_each(|file| file.choices.check())
    }

    /// Whether some text is well formed, and no recipe of any version.
    pub(crate) fn is_other_json(bytes: &[u8]) -> bool {
        let fields = || serde_json::from_slice::<BTreeMap<String, IgnoredAny>>(bytes);
        serde_json::from_slice::<IgnoredAny>(bytes).is_ok()
            && !fields().is_ok_and(|fields| fields.contains_key("version"))
    }

    pub(crate) fn visibility(&self) -> Option<Visibility> {
        self.whole_program_exports.clone().map(|exports| Visibility { exports, wrapped: self.wrapped.clone() })
    }

    /// Fails unless [`Recipe::read`] would take it.
    pub(crate) fn text(&self) -> Result<String> {
        let text = serde_json::to_string_pretty(self).expect("a recipe is plain data") + "\n";
        let too_large = || Error::input(format_args!("it would be over the limit of {} MiB", Self::MAX_BYTES >> 20));
        let checked = if text.len() as u64 > Self::MAX_BYTES { Err(too_large()) } else { self.check() };
        checked.map(|()| text).map_err(|error| error.context("cannot write the recipe"))
    }
}

impl FileRecipe {
    /// Whether it was made for this code, as far as it has the hashes to tell.
    pub(crate) fn seems_to_be_for(&self, identity: &Identity) -> bool {
        structure_text(identity.structure) == self.structure && self.code.is_none_or(|code| code == identity.code)
    }

    pub(crate) fn is_surely_for(&self, identity: &Identity) -> bool {
        (self.code, self.strings) == (Some(identity.code), Some(identity.strings))
    }
}

/// The one note on the choices that a recipe has and that are not applied, if there are any.
pub(crate) fn left_out_note<'a>(choices: impl IntoIterator<Item = &'a Choice>) -> Option<String> {
    const SHOWN: usize = 3;
    let names: Vec<_> = choices.into_iter().map(Choice::subject).collect::<BTreeSet<_>>().into_iter().collect();
    let mut list = names.chunks(SHOWN).next()?.join(", ");
    if names.len() > SHOWN {
        list += &format!(" and {} more", names.len() - SHOWN);
    }
    Some(format!("the recipe has choices that are retired or that could break this code, so they are left out: {list}"))
}

impl SourceRecord {
    pub(crate) fn of(source: &Source, root: &Path) -> Result<Self> {
        let bytes = source.path().map(|path| files::read(&path, MAX_INPUT_BYTES)).transpose()?;
        Ok(Self { path: source.relative_name(root), sha256: bytes.map(|bytes| Digest::of(&bytes)) })
    }
}

/// The most that these choices take up in a recipe.
pub(crate) fn text_bytes(choices: &Choices) -> usize {
    const INDENT_AND_MARKS: usize = 24;
    let texts = choices.parts().map(|(_, choice)| choice.as_str()).chain(choices.functions.keys().map(|name| &**name));
    texts.map(|text| serde_json::Value::from(text).to_string().len() + INDENT_AND_MARKS).sum()
}

pub(crate) fn structure_text(structure: u64) -> String {
    format!("{structure:016x}")
}

/// A count stays an integer in JSON.
pub(crate) fn number(value: f64) -> serde_json::Number {
    let is_whole = value.fract() == 0.0 && value.abs() < 9e15;
    if is_whole { (value as i64).into() } else { serde_json::Number::from_f64(value).unwrap_or_else(|| 0.into()) }
}
