//! What another machine needs so as to compile a source as this one does.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use irgym_process::{Scratch, files};
use irgym_protocol::Result;

use crate::{Argument, Arguments, Driver, Language};

const MAX_BYTES: u64 = 256 << 20;

/// The flags with their response and configuration files written out, so that none of those has to travel.
pub fn self_contained(flags: &[String], directory: &Path) -> Result<Vec<String>> {
    Ok(Arguments::from_text(flags, directory)?.with_configs(directory)?.to_text())
}

/// The flags with each path that a compile reads made absolute, so that clang can run in another folder.
pub fn anchored(flags: &Arguments, directory: &Path) -> Result<Arguments> {
    let mut words = flags.with_configs(directory)?.to_text();
    for (index, start) in paths_in(&words) {
        let path = directory.join(crate::words::from_text(&words[index][start..]));
        words[index].replace_range(start.., &crate::words::to_text(path.as_os_str()));
    }
    Ok(Arguments::divide(words.iter().map(|word| crate::words::from_text(word))))
}

/// Whether clang would read more than the source and the system's own headers. It errs towards yes.
pub fn may_read_more(flags: &Arguments, name: &Path, source: &[u8]) -> bool {
    let names_a_file = |flag: &Argument| flag.path_read().is_some() || flag.is("-Xclang* -Xpreprocessor -Wp,* -iwith*");
    let follows = |word: &'static [u8]| {
        let starts = source.windows(word.len()).enumerate().filter(move |(_, window)| *window == word);
        starts.map(|(at, _)| &source[at + word.len()..])
    };
    // `#include "x"`, `#include MACRO` and `__has_include("x")`, but not `#include <x>`.
    let is_own = |rest: &[u8]| {
        let rest = rest.strip_prefix(b"_next").unwrap_or(rest);
        rest.iter().find(|byte| !matches!(byte, b' ' | b'\t' | b'(')) != Some(&b'<')
    };
    Language::of(name, None) != Language::Ir
        && (flags.iter().any(names_a_file)
            || [&b"include"[..], b"import", b"embed"].into_iter().flat_map(follows).any(is_own))
}

/// Each file that clang reads, or finds with `__has_include`, as it compiles a source.
pub fn files_read(driver: Driver, flags: &Arguments, name: &OsStr) -> Result<Vec<PathBuf>> {
    let scratch = Scratch::new()?;
    let list = scratch.word("list");
    let level = flags.level().is_none().then_some("-Oz");
    let ours = level.into_iter().chain(["-Xclang", "-fno-validate-pch", "-M", "-MT", "all", "-MF", &list]);
    driver.run(&flags.flags().and(ours).and(Argument::file(name).words()), &scratch)?;
    let mut paths: Vec<PathBuf> = make_words(&files::read(list.as_ref(), MAX_BYTES)?).skip(1).map(Into::into).collect();
    // The list leaves out precompiled headers and overlays.
    let words = flags.to_text();
    let named = paths_in(&words).into_iter().map(|(index, start)| crate::words::from_text(&words[index][start..]));
    paths.extend(named.map(PathBuf::from).filter(|path| driver.directory.join(path).is_file()));
    Ok(paths.into_iter().map(|path| driver.directory.join(path)).collect())
}

/// Where flags name what a compile reads: the index of a word, and the byte at which the path starts in it.
pub fn paths_in(flags: &[String]) -> Vec<(usize, usize)> {
    let (mut direct, mut handed_on) = (Vec::new(), Vec::new());
    let mut indices = 0..;
    for argument in Arguments::divide(flags).iter() {
        let own: Vec<usize> = indices.by_ref().take(argument.words().len()).collect();
        match own[..] {
            [_, value] if argument.is("-Xclang -Xpreprocessor") => handed_on.push(value),
            _ => direct.extend(own),
        }
    }
    let mut places = Vec::new();
    for indices in [direct, handed_on] {
        let mut end = 0;
        for argument in Arguments::divide(indices.iter().map(|&index| &flags[index])).iter() {
            end += argument.words().len();
            let last = indices[end - 1];
            places.extend(argument.path_read().map(|path| (last, flags[last].len() - path.len())));
        }
    }
    places
}

/// The words of a Makefile rule as clang writes it.
pub(crate) fn make_words(rule: &[u8]) -> impl Iterator<Item = OsString> {
    let (mut words, mut rest) = (vec![Vec::new()], rule);
    while let Some(word) = words.last_mut() {
        rest = match rest {
            [] => break,
            [b'\\', byte @ (b' ' | b'#'), rest @ ..] | [b'$', byte @ b'$', rest @ ..] => {
                word.push(*byte);
                rest
            }
            [b'\\', b'\n', rest @ ..] | [b' ' | b'\n', rest @ ..] => {
                words.push(Vec::new());
                rest
            }
            [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
        };
    }
    words.into_iter().filter(|word| !word.is_empty()).map(OsString::from_vec)
}
