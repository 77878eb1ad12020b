//! Asks a compiler for its target, header folders and predefined macros, and remembers the answer.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use irgym_process::cache::Cache;
use irgym_process::{Command, Finished, Scratch};
use irgym_protocol::{Digest, Error, Result};
use serde::{Deserialize, Serialize};

use crate::words::{from_text, to_text};
use crate::{Arguments, Language};

/// Of what is kept.
const VERSION: u32 = 2;
const CACHE_BYTES: u64 = 32 << 20;
const TIMEOUT: Duration = Duration::from_secs(60);

/// These decide which programs a driver runs.
const STEERING_VARIABLES: [&str; 3] = ["PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH"];
/// Clang reads these for itself, so their folders are no part of an answer.
const FOLDER_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// A file's inode, size and time of change.
type Stamp = Option<(u64, u64, i64, i64)>;

/// What a compiler says of itself under some flags. Paths are [text](crate::words).
#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub triple: String,
    /// By name, which has the parameters of a macro that takes any.
    pub macros: BTreeMap<String, String>,
    /// Where `#include <…>` looks, in order.
    pub folders: Vec<String>,
    /// The folder of the headers that come with the compiler, such as `stddef.h`.
    pub own_folder: String,
    /// The words of GCC's `cc1`, which show what its specs and its configuration add.
    pub job: Vec<String>,
    /// Arm's floating-point unit, which GCC may have chosen from the core.
    pub fpu: Option<String>,
    /// Files that the answer rests on. A missing folder is among them, since a C library may yet be installed.
    watched: Vec<(String, Stamp)>,
}

impl Answer {
    /// Any path among the flags is absolute, for the compiler runs in an empty folder.
    pub fn of(program: &Path, flags: &Arguments, language: Language) -> Result<Self> {
        let language = if language == Language::Cxx { "c++" } else { "c" };
        let variables = STEERING_VARIABLES.map(|name| std::env::var_os(name).map(|value| to_text(&value)));
        let identity = (to_text(program.as_os_str()), stamp(program), variables);
        let key = Digest::of_value(&(VERSION, identity, flags.to_text(), language));
        let cache = Cache::new("compilers", CACHE_BYTES);
        let known = cache.get(key).and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        if let Some(answer) = known.filter(Self::still_holds) {
            return Ok(answer);
        }
        let answer = Self::asked(program, flags, language)?;
        // Without a cache, asking again only takes longer.
        let _ = cache.put(key, &serde_json::to_vec(&answer).expect("an answer is plain data"));
        Ok(answer)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.macros.contains_key(name)
    }

    /// The value of a macro that is an integer or a character.
    pub fn number(&self, name: &str) -> Option<u64> {
        let text = self.macros.get(name)?.trim_end_matches(['U', 'L']);
        match text.as_bytes() {
            [b'\'', character, b'\''] => Some(u64::from(*character)),
            [b'0', b'x', ..] => u64::from_str_radix(&text[2..], 16).ok(),
            _ => text.parse().ok(),
        }
    }

    /// Whether a folder has the compiler's own headers, which no other compiler can be relied on to read.
    pub fn is_own(&self, folder: &str) -> bool {
        folder.strip_prefix(&self.own_folder).is_some_and(|rest| matches!(rest, "" | "-fixed"))
    }

    fn still_holds(&self) -> bool {
        self.watched.iter().all(|(path, then)| stamp(from_text(path).as_ref()) == *then)
    }

    fn asked(program: &Path, flags: &Arguments, language: &str) -> Result<Self> {
        let scratch = Scratch::new()?;
        let run = |question: &[&str]| -> Result<Finished> {
            let words = flags.and(question).and(["-x", language, "/dev/null"]);
            let words: Vec<_> = [program.as_os_str()].into_iter().chain(words.words()).collect();
            let command = Command::new("the compiler", &words).directory(scratch.path()).temporaries_in(&scratch);
            let mut command =
                FOLDER_VARIABLES.iter().fold(command, |it, name| it.variable(name, "")).variable("LC_ALL", "C");
            let finished = command.finish(TIMEOUT)?;
            match finished.status.success() {
                true => Ok(finished),
                false => Err(failure(&command, &finished)),
            }
        };
        let text = |bytes: &[u8]| to_text(std::os::unix::ffi::OsStrExt::from_bytes(bytes));
        let (defined, planned) = (run(&["-E", "-dM", "-v"])?, text(run(&["-S", "-###"])?.stderr.bytes()));
        let said = text(defined.stderr.bytes());
        let after = |start: &'static str| said.lines().filter_map(move |line| line.strip_prefix(start));
        let triple =
            after("Target: ").next().ok_or_else(|| Error::input("it answers as neither GCC nor clang does"))?;

        let definitions_text = defined.stdout.text();
        let definitions = definitions_text.lines().filter_map(|line| line.strip_prefix("#define "));
        let macros = definitions.map(|line| line.split_once(' ').unwrap_or((line, "")));
        let listed = said.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        let folders = listed.map_while(|line| line.strip_prefix(' ')).map(real).collect();
        let jobs = planned.lines().filter(|line| line.starts_with(' ')).filter_map(shlex::split);
        let job = jobs.into_iter().find(|words| words.len() > 2).unwrap_or_default();
        let missing = after("ignoring nonexistent directory ").map(|quoted| quoted.trim_matches('"'));
        let watched = after("Reading specs from ").chain(missing).chain(job.first().map(String::as_str));
        let watched = watched.map(|path| (path.to_owned(), stamp(from_text(path).as_ref()))).collect();
        let has_fpu = definitions_text.contains("#define __ARM_FP ");
        let assembly = has_fpu.then(|| run(&["-S", "-o", "-"])).transpose()?.map(|finished| finished.stdout.text());
        let fpu =
            assembly.and_then(|text| Some(text.lines().find_map(|it| it.trim().strip_prefix(".fpu"))?.trim().into()));
        Ok(Self {
            fpu,
            triple: triple.into(),
            macros: macros.map(|(name, value)| (name.into(), value.into())).collect(),
            folders,
            own_folder: real(text(run(&["-print-file-name=include"])?.stdout.bytes()).trim_end()),
            job,
            watched,
        })
    }
}

/// A compiler's first error, unless the machine is to blame.
pub(super) fn failure(command: &Command, finished: &Finished) -> Error {
    let first = finished.stderr.text().lines().find(|line| line.contains("error: ")).map(|line| format!("{line:.300}"));
    command.fault(finished).or(first.map(Error::input)).unwrap_or_else(|| command.failure(finished))
}

/// With no link or `..` in it.
pub(super) fn real(path: &str) -> String {
    let path: OsString = from_text(path);
    to_text(Path::new(&path).canonicalize().map(PathBuf::into_os_string).as_deref().unwrap_or(OsStr::new(&path)))
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|it| (it.ino(), it.size(), it.mtime(), it.mtime_nsec()))
}
