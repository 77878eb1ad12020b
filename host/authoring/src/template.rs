//! Starts a plugin from a template: `templates/LANGUAGE/common`, overlaid with `templates/LANGUAGE/KIND`, and the same
//! two of `templates/cases`.

use std::fs;
use std::path::Path;

use irgym_protocol::{Error, Result};

use crate::Language;
use crate::embedded::{self, TEMPLATES};

const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Observation,
    Cost,
    Split,
    Script,
    Advisor,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Observation, Self::Cost, Self::Split, Self::Script, Self::Advisor];

    pub fn name(self) -> &'static str {
        match self {
            Self::Observation => "observation",
            Self::Cost => "cost",
            Self::Split => "split",
            Self::Script => "script",
            Self::Advisor => "advisor",
        }
    }

    /// Whether there is a template for this kind in `language`.
    pub fn exists_in(self, language: Language) -> bool {
        TEMPLATES.contains(Path::new(language.name()).join(self.name()))
    }
}

/// Fills a new or empty folder with a plugin that is named after it. Returns that name and the name of its space.
pub fn create(folder: &Path, language: Language, kind: Kind) -> Result<(String, String)> {
    if !kind.exists_in(language) {
        let others: Vec<_> =
            Language::ALL.into_iter().filter(|&other| kind.exists_in(other)).map(Language::name).collect();
        let error = Error::usage(format_args!("there is no {} template in {}", kind.name(), language.name()));
        return Err(error.note(format_args!("use --lang {}", others.join(" or --lang "))));
    }
    let name = plugin_name(folder)?;
    let existed = folder.exists();
    if existed && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::input(format_args!("{} already exists, and is not an empty folder", folder.display())));
    }
    let space = space_name(&name);
    let written = write(folder, language, kind, &name, &space);
    if written.is_err() && !existed {
        let _ = fs::remove_dir_all(folder);
    }
    written.map(|()| (name, space))
}

fn write(folder: &Path, language: Language, kind: Kind, name: &str, space: &str) -> Result<()> {
    let layers = [language.name(), "cases"].map(|top| ["common", kind.name()].map(|layer| Path::new(top).join(layer)));
    for (path, file) in layers.iter().flatten().filter_map(|layer| TEMPLATES.get_dir(layer)).flat_map(embedded::files) {
        let text = String::from_utf8_lossy(file.contents()).replace("SpaceName", space).replace("plugin-name", name);
        embedded::update(&folder.join(path), text.as_bytes())?;
    }
    language.copy_sdk(folder)
}

fn plugin_name(folder: &Path) -> Result<String> {
    let absolute = std::path::absolute(folder).map_err(|cause| Error::io("use", folder, cause))?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_plain) && name.len() <= LONGEST_NAME {
        return Ok(name.into_owned());
    }
    Err(Error::usage(format_args!("`{name}` cannot be a plugin's name, which is that of its folder")).note(
        format_args!(
            "use up to {LONGEST_NAME} ASCII letters, digits, `-` and `_`, starting with a letter, such as memory-ops"
        ),
    ))
}

/// `memory-ops` gives `MemoryOps`, so that two new plugins don't claim one space.
fn space_name(plugin: &str) -> String {
    let words = plugin.split(['-', '_']).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
