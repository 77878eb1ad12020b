//! Reads passes as people and language models write them: flags, levels, `-passes=`, lists, or a command of `opt`.

use irgym_protocol::{Error, Result};

/// How the actions start that are irgym's own, and so cannot stand in a list of LLVM's.
const WHOLE_ACTIONS: [&str; 6] = ["advised<", "baseline<", "clang<", "guarded(", "no-mllvm(", "only<"];
/// The flags of `opt` that say only what it writes.
const OUTPUT_FLAGS: [&str; 4] = ["-S", "-f", "-o", "-disable-output"];

/// What is to become one action.
pub(super) enum Part {
    /// With one dash.
    Flag(String),
    Pipeline(String),
}

impl Part {
    pub fn text(&self) -> &str {
        let (Self::Flag(text) | Self::Pipeline(text)) = self;
        text
    }
}

/// There is at least one. Pipeline text stays one part, so it means what it does to `opt`.
pub(super) fn parts(text: &str) -> Result<Vec<Part>> {
    let mut words = words(text).into_iter().peekable();
    let is_command = words.next_if(|first| is_opt(first)).is_some();
    let (mut parts, mut is_in_list, mut lists) = (Vec::new(), false, 0);
    while let Some(word) = words.next() {
        let word = word.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(word);
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let word = if matches!(name, "-passes" | "-p") {
            (is_in_list, lists) = (false, lists + 1);
            value
        } else {
            word
        };
        if word.is_empty() || is_command && (OUTPUT_FLAGS.contains(&word) || is_file(word)) {
            words.next_if(|_| word == "-o");
            continue;
        }
        let is_listed = !word.starts_with('-') && !WHOLE_ACTIONS.iter().any(|start| word.starts_with(start));
        match parts.last_mut() {
            Some(Part::Pipeline(list)) if word.starts_with('(') => list.push_str(word),
            Some(Part::Pipeline(list)) if is_in_list && is_listed => list.extend([",", word]),
            _ => parts.push(part(word)?),
        }
        is_in_list = is_listed;
    }
    if lists > 1 {
        return Err(Error::usage(format_args!("{text:.200} has -passes twice, and opt would run only the last")));
    }
    if parts.is_empty() {
        return Err(Error::usage("an action is empty: `no-op-module` is the pass that does nothing"));
    }
    Ok(parts)
}

fn part(word: &str) -> Result<Part> {
    let level = word.trim_start_matches('-').strip_prefix(['O', 'o']).unwrap_or_default();
    Ok(match level {
        // At the levels that have baselines, people mean the baseline's pipeline.
        "0" | "3" | "z" => Part::Pipeline(format!("clang<O{level}>")),
        "1" | "2" | "s" => Part::Pipeline(format!("default<O{level}>")),
        _ if !word.starts_with('-') => Part::Pipeline(word.into()),
        _ if word.split(['<', '(']).next().is_some_and(|name| name.contains('=')) => {
            return Err(Error::usage(format_args!("{word:.200} is no pass"))
                .note("an option of LLVM goes among the program's flags, after -mllvm"));
        }
        _ if word.trim_start_matches('-').is_empty() => return Err(Error::usage("a dash has no pass after it")),
        _ => Part::Flag(word.into()),
    })
}

/// Splits at spaces, commas, quotes and square brackets, but not inside a pass's own brackets.
fn words(text: &str) -> Vec<&str> {
    let mut depth = 0usize;
    let is_between = |c: char| {
        depth = (depth + usize::from("(<".contains(c))).saturating_sub(usize::from(")>".contains(c)));
        depth == 0 && (c.is_whitespace() || ",'\"`[]\u{feff}".contains(c))
    };
    text.split(is_between).filter(|word| !word.is_empty()).collect()
}

fn is_opt(word: &str) -> bool {
    let version = word.rsplit('/').next().and_then(|name| name.strip_prefix("opt"));
    version.is_some_and(|version| version.chars().all(|c| c == '-' || c.is_ascii_digit()))
}

fn is_file(word: &str) -> bool {
    word == "-" || word.ends_with(".bc") || word.ends_with(".ll")
}
