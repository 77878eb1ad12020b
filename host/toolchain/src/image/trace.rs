//! What a link reads, as the linker itself tells it. GNU ld does from version 2.35, and so does lld.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use irgym_process::{Scratch, files};
use irgym_protocol::{Error, Result};

use super::archive::{self, Member};
use super::elf::Elf;
use super::{LinkCommand, MAX_FILE_BYTES, Overflows, Scripts, regions};

/// Of a command's output, only this much is sure to be kept.
const MAX_TRACE_BYTES: usize = 1 << 20;
/// With this, a linker writes an image whatever is wrong with it.
const TOLERANT: &[&str] = &["-Wl,--noinhibit-exec"];
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// An object or a shared library that a link loads.
pub struct Loaded {
    /// Its own, or its archive's, as the linker spells it.
    pub path: PathBuf,
    /// Its place and its name in that archive.
    pub member: Option<(usize, PathBuf)>,
    pub bytes: Vec<u8>,
}

pub struct Trace {
    /// In the linker's order.
    pub loaded: Vec<Loaded>,
    /// All that it read: objects, archives and scripts.
    pub files: Vec<PathBuf>,
    pub archives: BTreeMap<PathBuf, Vec<Member>>,
    /// The error has what the linker said.
    pub image: Result<Vec<u8>>,
    /// If there are any, the user's own link would fail, and the image is only fit to be measured.
    pub overflows: Overflows,
    /// What `--dependency-file` would write for the link's own output.
    pub dependencies: Vec<u8>,
    scripts: Vec<Vec<u8>>,
    /// What the linker lists under a name that leads to no file.
    unfound: Vec<PathBuf>,
    plan: Vec<String>,
}

impl Loaded {
    /// What a linker script goes by.
    pub fn place(&self) -> (&Path, Option<&Path>) {
        (&self.path, self.member.as_ref().map(|(_, name)| &**name))
    }

    /// Such as `main.o` or `libc.a(exit.o)`.
    pub fn name(&self) -> String {
        let last = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match &self.member {
            Some((_, member)) => format!("{}({})", last(&self.path), last(member)),
            None => last(&self.path),
        }
    }
}

impl LinkCommand {
    /// Links in a scratch folder. Where an archive has several members of one name, all count as loaded if one is.
    pub fn trace(&self) -> Result<Trace> {
        match self.trace_with(&[])? {
            Trace { overflows, .. } if !overflows.is_empty() => Ok(Trace { overflows, ..self.trace_with(TOLERANT)? }),
            trace => Ok(trace),
        }
    }

    /// As [`LinkCommand::trace`], but it tells namesakes apart, and goes on past any error that the linker can.
    pub fn probe(&self) -> Result<Trace> {
        let mut trace = self.trace_with(TOLERANT)?;
        if trace.dependencies.is_empty() {
            let silent = || Error::command("the linker did not list what it read: irgym needs GNU ld 2.35 or lld");
            return Err(trace.image.err().unwrap_or_else(silent));
        }
        trace.plan = self.plan()?;
        self.find_scripts(&mut trace)?;
        let mut seen = HashSet::new();
        let unclear = trace.loaded.iter().filter(|it| it.member.is_some() && !seen.insert(it.place()));
        let numbered = |path: &Path| {
            let members = trace.archives[path].iter().enumerate();
            let members = members.map(|(index, it)| Member { name: format!("{index}.o").into(), ..it.clone() });
            Some(archive::write(&members.collect::<Vec<_>>()))
        };
        let paths: BTreeMap<_, _> =
            unclear.filter_map(|it| Some((it.path.clone(), self.place_of(&it.path)?))).collect();
        if paths.is_empty() {
            return Ok(trace);
        }
        let (scratch, files) = (Scratch::new()?, paths.keys().map(|path| (&**path, numbered(path))).collect());
        let mut loaded = self.with_files(files, None, &scratch)?.trace_with(TOLERANT)?.loaded;
        for Loaded { path, member, .. } in &mut loaded {
            let number = || path.strip_prefix(scratch.path()).ok()?.iter().next()?.to_str()?.parse().ok();
            if let (Some(original), Some((place, name))) = (number().and_then(|it| paths.keys().nth(it)), member) {
                (*path, *name) = (original.clone(), trace.archives[original][*place].name.clone());
            }
        }
        trace.loaded = loaded;
        Ok(trace)
    }

    /// The words of the commands that the compiler would run.
    fn plan(&self) -> Result<Vec<String>> {
        let scratch = Scratch::new()?;
        let printed = self.quiet(&["-###"], &scratch.word("image"), &scratch).run(self.timeout)?.stderr.text();
        Ok(printed.lines().filter(|line| line.starts_with(' ')).filter_map(shlex::split).flatten().collect())
    }

    /// GNU ld lists a script as it was asked for, and not as it found it in `-L`'s folders or `SEARCH_DIR`'s.
    fn find_scripts(&self, trace: &mut Trace) -> Result<()> {
        for name in std::mem::take(&mut trace.unfound) {
            let given = trace.plan.iter().enumerate().filter_map(|(place, word)| match word.strip_prefix("-L") {
                Some("") => trace.plan.get(place + 1).cloned(),
                joined => joined.or(word.strip_prefix("--library-path=")).map(String::from),
            });
            let texts: Vec<_> = trace.scripts.iter().map(|text| String::from_utf8_lossy(text)).collect();
            let scripted = texts.iter().flat_map(|text| text.split("SEARCH_DIR").skip(1));
            let scripted =
                scripted.filter_map(|rest| Some(rest.split(['(', ')']).nth(1)?.trim().trim_matches('"').into()));
            let mut paths = given.chain(scripted).map(|folder| Path::new(&folder).join(&name));
            let missing = || Error::input(format_args!("cannot find {}, which the linker has read", name.display()));
            let file = paths.find(|path| self.directory.join(path).is_file()).ok_or_else(missing)?;
            trace.note(&file, &self.directory)?;
        }
        Ok(())
    }

    fn trace_with(&self, words: &[&str]) -> Result<Trace> {
        let scratch = Scratch::new()?;
        let (output, listing) = (scratch.word("image"), format!("--dependency-file={}", scratch.word("read.d")));
        let mut command = self.quiet(&[&["-Xlinker", &listing, "-Wl,-t,-t"], words].concat(), &output, &scratch);
        let finished = command.finish(self.timeout)?;
        if finished.stdout.bytes().len() >= MAX_TRACE_BYTES {
            return Err(Error::input("the link has too many objects: the limit is 1 MiB for their names"));
        }
        let image = match scratch.size("image") {
            Some(_) if finished.status.success() => scratch.read("image", MAX_FILE_BYTES),
            _ => {
                command.fault(&finished).map_or(Ok(()), Err)?;
                Err(Error::command("the link fails").note(finished.stderr.end()))
            }
        };
        let overflows = if image.is_ok() { Overflows::new() } else { regions::overflows(&finished.stderr.text()) };
        let listed = scratch.size("read.d").map(|_| scratch.read("read.d", MAX_FILE_BYTES)).transpose()?;
        let listed = listed.unwrap_or_default();
        let rest = listed.iter().position(|&byte| byte == b':').map(|colon| &listed[colon..]);
        let dependencies = rest.map(|rest| [self.output().as_os_str().as_bytes(), rest].concat()).unwrap_or_default();
        let (loaded, files, archives, scripts, unfound, plan) = Default::default();
        let mut trace = Trace { loaded, files, archives, scripts, unfound, plan, image, overflows, dependencies };

        // Each file has a rule of its own, on a line that ends in a colon. Those of LTO have gone by now.
        for name in listed.split(|&byte| byte == b'\n').filter_map(|line| line.strip_suffix(b":")) {
            let spellings = [path(name).to_owned(), path(&unescaped(name)).to_owned()];
            match spellings.iter().find(|file| self.directory.join(file).is_file()) {
                Some(file) => drop(trace.note(file, &self.directory)?),
                None if spellings.iter().any(|file| file.starts_with(scratch.path())) => {}
                None => trace.unfound.push(path(name).into()),
            }
        }
        for line in finished.stdout.bytes().split(|&byte| byte == b'\n') {
            trace.load(line, self)?;
        }
        Ok(trace)
    }
}

impl Trace {
    /// After a probe, what the link's scripts name, and the options that the compiler hands to the linker, such as `-u` and `--defsym`.
    pub fn scripts(&self) -> Scripts {
        let mut scripts = Scripts::new(self.scripts.iter().map(Vec::as_slice));
        // Of a path, no part is a symbol.
        for word in self.plan.iter().filter(|word| !word.starts_with(['/', '.']) && !word.starts_with("-L")) {
            scripts.add_names(word);
            ["-u", "-e"].iter().filter_map(|it| word.strip_prefix(it)).for_each(|name| scripts.add_names(name));
        }
        scripts
    }

    /// Returns the file if it is an object.
    fn note(&mut self, file: &Path, directory: &Path) -> Result<Option<Vec<u8>>> {
        if self.archives.contains_key(file) {
            return Ok(None);
        }
        let is_new = !self.files.iter().any(|known| known == file);
        self.files.extend(is_new.then(|| file.into()));
        let bytes = files::read(&directory.join(file), MAX_FILE_BYTES)?;
        if Elf::is_elf(&bytes) || bytes.starts_with(BITCODE_MAGIC) {
            return Ok(Some(bytes));
        }
        if archive::is_archive(&bytes) {
            self.archives.insert(file.into(), archive::read(&bytes, file, directory)?);
        } else if is_new && !bytes.contains(&0) {
            self.scripts.push(bytes);
        }
        Ok(None)
    }

    /// A line is `FILE`, `(ARCHIVE)MEMBER` or `ARCHIVE(MEMBER)`. GNU ld gives a thin archive's member as a file.
    fn load(&mut self, line: &[u8], command: &LinkCommand) -> Result<()> {
        let directory = &*command.directory;
        let is_file = |name: &[u8]| directory.join(path(name)).is_file();
        if is_file(line) {
            let file = path(line);
            let Some(bytes) = self.note(file, directory)? else { return Ok(()) };
            let holder = self.archives.iter().find_map(|(holder, members)| {
                let place = members.iter().position(|it| archive::is_at(it, file, directory) && it.bytes == bytes)?;
                Some((holder.clone(), Some((place, members[place].name.clone()))))
            });
            let (path, member) = holder.filter(|_| command.place_of(file).is_none()).unwrap_or((file.into(), None));
            self.loaded.push(Loaded { path, member, bytes });
            return Ok(());
        }
        let (inner, mark) = match line {
            [b'(', inner @ ..] => (inner, b')'),
            [inner @ .., b')'] => (inner, b'('),
            _ => return Ok(()),
        };
        let Some(at) = (0..inner.len()).find(|&at| inner[at] == mark && is_file(&inner[..at])) else { return Ok(()) };
        let (file, name) = (path(&inner[..at]), path(&inner[at + 1..]));
        self.note(file, directory)?;
        let members = self.archives.get(file).into_iter().flatten().enumerate();
        let is_named = |it: &Member| it.name == name || archive::is_at(it, &file.with_file_name(name), directory);
        let members: Vec<_> = members.filter(|(_, member)| is_named(member)).collect();
        if members.is_empty() {
            return Err(Error::input(format_args!("cannot find {} in {}", name.display(), file.display())));
        }
        for (place, Member { name, bytes, .. }) in members {
            let member = Some((place, name.clone()));
            if !self.loaded.iter().any(|known| known.path == file && known.member == member) {
                self.loaded.push(Loaded { path: file.into(), member, bytes: bytes.clone() });
            }
        }
        Ok(())
    }
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// lld writes names as make reads them, and GNU ld as they are.
fn unescaped(name: &[u8]) -> Vec<u8> {
    let is_escape = |at: usize| matches!(name[at..], [b'\\', b' ' | b'#', ..] | [b'$', b'$', ..]);
    (0..name.len()).filter(|&at| !is_escape(at)).map(|at| name[at]).collect()
}
