//! Tuning a linked image.
//!
//! Each compile of a build leaves a [`part::Part`] behind its object. A link's [`inputs::Inputs`] are what the linker says
//! that it loads. From them come the [`stock`] builds, and the [`whole::Whole`]: the parts that a [`layout::Layout`] can
//! make into one object. `tune` lays a [`record::Record`] out in a scratch folder, and from there on runs the code that
//! `irgym cc` runs in the build itself.

pub mod advice;
pub mod inputs;
pub mod layout;
pub mod part;
mod placement;
pub mod record;
mod routines;
pub mod stock;
pub mod subject;
pub mod whole;

use irgym_protocol::{Error, ErrorKind, Result};

/// Parts a failure that the build is to blame for from one of the machine, or Ctrl-C.
pub(crate) fn unless_fatal<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error @ Error { kind: ErrorKind::Interrupted | ErrorKind::System, .. }) => Err(error),
        result => Ok(result),
    }
}

/// An error in one line that is fit to share: of each path, only the last name is left.
pub(crate) fn shareable(message: &str) -> String {
    const LINES: usize = 4;
    let short = |word: &str| match (word.find('/'), word.rfind('/')) {
        (Some(first), Some(last)) => {
            let start = word[..first].rfind(|c| "'\"`(=".contains(c)).map_or(0, |at| at + 1);
            [&word[..start], &word[last + 1..]].concat()
        }
        _ => word.into(),
    };
    let line = |line: &str| paths_and_words(line).iter().map(|word| short(word)).collect::<Vec<_>>().join(" ");
    let lines = message.lines().take(LINES).map(line).map(|line| format!("{:.200}", line.trim_end_matches(':')));
    lines.collect::<Vec<_>>().join(": ")
}

/// A blank is taken to be in a folder's name if the path has no `.` or `:` since its last `/`, and goes on later.
fn paths_and_words(line: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    for word in line.split_whitespace() {
        let path = words.iter().rposition(|earlier| earlier.contains('/'));
        let is_open = |&at: &usize| words[at..].concat().rsplit('/').next().is_some_and(|it| !it.contains(['.', ':']));
        let start = path.filter(|_| word.contains('/') && !word.starts_with('/')).filter(is_open);
        let earlier: String = words.drain(start.unwrap_or(words.len())..).collect();
        words.push(earlier + word);
    }
    words
}
