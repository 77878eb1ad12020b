//! What a link's scripts name.
//!
//! No grammar is followed. Every word counts as a symbol, as a pattern for files and as one for sections. A false match
//! only leaves more code as it was.

use std::collections::BTreeSet;
use std::path::Path;

use glob::Pattern;

use super::elf::Section;

/// How compilers go on after `.text` or `.rodata` when they do not name a symbol.
const KINDS: [&str; 7] = ["startup", "unlikely", "hot", "exit", "rel", "gnu", "GNU-stack"];

#[derive(Default)]
pub struct Scripts {
    /// All that could be a symbol's name.
    pub names: BTreeSet<String>,
    patterns: Vec<Word>,
}

enum Word {
    Plain(Pattern),
    /// `archive:member`. Either may be left out.
    InArchive(Option<Pattern>, Option<Pattern>),
}

impl Scripts {
    pub(super) fn new<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let (mut scripts, mut words) = (Self::default(), BTreeSet::new());
        for text in texts {
            let text = without_comments(&String::from_utf8_lossy(text));
            scripts.add_names(&text);
            words.extend(text.split(is_separator).map(String::from));
            words.extend(text.split('"').skip(1).step_by(2).map(String::from));
        }
        let word = |word: &String| match word.split_once(':') {
            None => pattern(word).map(Word::Plain),
            Some(("", "")) => None,
            Some((archive, member)) => Some(Word::InArchive(pattern(archive), pattern(member))),
        };
        Self { patterns: words.iter().filter_map(word).collect(), ..scripts }
    }

    pub(super) fn add_names(&mut self, text: &str) {
        let names = text.split(|c: char| !(c.is_alphanumeric() || "_.$".contains(c)));
        self.names.extend(names.filter(|name| !name.is_empty()).map(String::from));
    }

    /// Whether a script could tell one file from another. Each is a path, and a member if that is an archive's.
    pub fn tell_apart(&self, one: (&Path, Option<&Path>), other: (&Path, Option<&Path>)) -> bool {
        self.patterns.iter().any(|word| word.matches(one) != word.matches(other))
    }

    /// Whether a script picks a section such as `.text.fast` out of its family.
    pub fn single_out(&self, section: &Section) -> bool {
        let Some(family) = section.family().filter(|family| !family.starts_with(".ARM")) else { return false };
        let Some(rest) = section.name[family.len()..].strip_prefix('.') else { return false };
        let first = rest.split('.').next().unwrap_or(rest);
        let is_pool = rest.contains(".str1.") || matches!(first.trim_end_matches(char::is_numeric), "str" | "cst");
        let any = format!("{family}.\u{1}");
        let picks = |word: &Word| matches!(word, Word::Plain(it) if it.matches(&section.name) && !it.matches(&any));
        !is_pool && !KINDS.contains(&first) && self.patterns.iter().any(picks)
    }
}

impl Word {
    fn matches(&self, (path, member): (&Path, Option<&Path>)) -> bool {
        let fits = |pattern: &Pattern, path: &Path| pattern.matches(&path.to_string_lossy());
        match (self, member) {
            (Self::Plain(file), None) => fits(file, path),
            // GNU ld tries the first two, and lld the last.
            (Self::Plain(file), Some(member)) => {
                fits(file, member)
                    || fits(file, path)
                    || file.matches(&format!("{}({})", path.display(), member.display()))
            }
            (Self::InArchive(None, Some(file)), None) => fits(file, path),
            (Self::InArchive(Some(archive), file), Some(member)) => {
                fits(archive, path) && file.as_ref().is_none_or(|file| fits(file, member))
            }
            (Self::InArchive(..), _) => false,
        }
    }
}

fn pattern(word: &str) -> Option<Pattern> {
    let mut text = word.replace("[^", "[!");
    while text.contains("**") {
        text = text.replace("**", "*");
    }
    Pattern::new(&text).ok().filter(|_| !word.is_empty())
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || "(){};,=\"".contains(c)
}

/// Within a word, as in `lib/*.o`, the two characters open no comment.
fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = text.split_once("/*") {
        kept.push_str(before);
        if kept.chars().next_back().is_none_or(is_separator) {
            kept.push(' ');
            text = after.split_once("*/").map_or("", |(_, rest)| rest);
        } else {
            kept.push_str("/*");
            text = after;
        }
    }
    kept + text
}
