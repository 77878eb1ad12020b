//! The commands that clang's driver runs.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use crate::words::strip_prefix;

/// One program that the driver runs, with its words.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    words: Vec<OsString>,
}

impl Job {
    /// The jobs in what `-###` prints. Each starts a line with a blank, and has every word in double quotes.
    pub(crate) fn all_in(mut printed: &[u8]) -> Vec<Self> {
        let mut jobs = Vec::new();
        while !printed.is_empty() {
            let words: Vec<_> = std::iter::from_fn(|| take_word(&mut printed)).collect();
            jobs.extend((!words.is_empty()).then_some(Self { words }));
            printed = printed.iter().position(|&byte| byte == b'\n').map_or(&[], |end| &printed[end + 1..]);
        }
        jobs
    }

    /// The jobs that make an object of an input, in order. There are several with `-save-temps` or another assembler.
    pub fn chain<'a>(jobs: &'a [Self], input: &OsStr) -> Vec<&'a Self> {
        let reads = |job: &Self, file: &OsStr| job.words.last().is_some_and(|last| last == file);
        let mut chain: Vec<&Self> = Vec::new();
        for job in jobs {
            let is_next = match chain.last() {
                None => job.has("-cc1") && reads(job, input),
                Some(last) => !last.has("-emit-obj -cc1as") && last.output().is_some_and(|file| reads(job, file)),
            };
            chain.extend(is_next.then_some(job));
        }
        chain
    }

    pub fn words(&self) -> &[OsString] {
        &self.words
    }

    pub(crate) fn has(&self, list: &str) -> bool {
        self.words.iter().any(|word| crate::words::is_listed(list, word))
    }

    /// Whether it ends in machine code, as against IR or text.
    pub fn makes_object(&self) -> bool {
        !self.has("-cc1") || self.has("-emit-obj")
    }

    pub fn output(&self) -> Option<&OsStr> {
        self.value("-o")
    }

    /// Where `-fstack-usage` writes.
    pub fn stack_usage_file(&self) -> Option<&OsStr> {
        self.value("-stack-usage-file")
    }

    /// Where `-gsplit-dwarf` writes.
    pub fn split_dwarf_file(&self) -> Option<&OsStr> {
        self.value("-split-dwarf-output")
    }

    /// The flags with which a compile to any other path names the same file of split debug information in its object.
    pub fn naming_flags(&self) -> Vec<&OsStr> {
        let flags = |name| ["-Xclang".as_ref(), "-split-dwarf-file".as_ref(), "-Xclang".as_ref(), name];
        self.value("-split-dwarf-file").into_iter().flat_map(flags).collect()
    }

    /// The folders in which the driver has clang look for the system's headers.
    pub(crate) fn system_folders(&self) -> impl Iterator<Item = &OsStr> {
        let is_system = |pair: &&[OsString]| pair[0] == "-internal-isystem" || pair[0] == "-internal-externc-isystem";
        self.words.windows(2).filter(is_system).map(|pair| &*pair[1])
    }

    /// Names the files that IR records as if the object were written in `directory`, and not in `private`. Says whether
    /// there were any. Coverage notes are written as the passes run, so those are thrown away.
    pub(crate) fn name_outside(&mut self, private: &str, directory: &Path) -> bool {
        let before = self.clone();
        let within =
            |word: &OsStr, option: &str| strip_prefix(strip_prefix(word, option)?, private).map(OsString::from);
        if let Some(name) = self.value("-split-dwarf-file").and_then(|name| within(name, "")) {
            self.set("-split-dwarf-file", name);
        }
        for word in &mut self.words {
            if within(word, "-coverage-notes-file=").is_some() {
                *word = "-coverage-notes-file=/dev/null".into();
            } else if let Some(name) = within(word, "-coverage-data-file=") {
                *word = OsString::from_iter(["-coverage-data-file=".as_ref(), directory.join(name).as_os_str()]);
            }
        }
        *self != before
    }

    pub(crate) fn set_input(&mut self, name: &OsStr) {
        self.words.pop();
        self.words.push(name.into());
    }

    /// The word after the last use of an option.
    fn value(&self, option: &str) -> Option<&OsStr> {
        self.words.windows(2).rfind(|pair| pair[0] == option).map(|pair| &*pair[1])
    }

    /// Gives each use of an option another value.
    pub(crate) fn set(&mut self, option: &str, value: impl AsRef<OsStr>) {
        for index in 1..self.words.len() {
            if self.words[index - 1] == option {
                self.words[index] = value.as_ref().into();
            }
        }
    }
}

fn take_word(text: &mut &[u8]) -> Option<OsString> {
    let (mut rest, mut word) = (text.strip_prefix(b" \"")?.iter(), Vec::new());
    loop {
        match *rest.next()? {
            b'"' => break,
            b'\\' => word.push(*rest.next()?),
            byte => word.push(byte),
        }
    }
    *text = rest.as_slice();
    Some(OsString::from_vec(word))
}
