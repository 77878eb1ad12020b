//! Has clang compile one source, to IR or to an object, and write nothing in the user's folders.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Stdio;

use irgym_process::{Command, Scratch};
use irgym_protocol::{Error, Level, Result};

use crate::travel::make_words;
use crate::words::to_text;
use crate::{Argument, Arguments, Driver, Job, cc1};

const MAX_OUTPUT_BYTES: u64 = 1 << 30;

/// These follow `-Xclang`, so the driver plans the job of an object, and that job stops at the IR.
const ONLY_IR: [&str; 2] = ["-emit-llvm-bc", "-disable-llvm-passes"];
/// The scratch file that lists what clang read.
const READ: &str = "read.d";
/// The options of a job that put its command line in the object.
const RECORDS: [&str; 2] = ["-dwarf-debug-flags", "-record-command-line"];

/// A source, and the flags to compile it with.
#[derive(Clone, Copy)]
pub struct Compile<'a> {
    pub driver: Driver<'a>,
    pub flags: &'a Arguments,
    /// As the build names it, since `__FILE__` shows that.
    pub name: &'a OsStr,
    /// The source itself, if it has no file.
    pub text: Option<&'a [u8]>,
}

/// What clang's front end made.
pub struct FrontEnd {
    pub bitcode: Vec<u8>,
    /// How clang would have gone on, for [`cc1::read`].
    pub job: Vec<String>,
    pub warnings: String,
    /// The source, and each header that is not the system's, as clang names them.
    pub own_files: Vec<OsString>,
}

struct Ran {
    scratch: Scratch,
    job: Job,
    output: Vec<u8>,
    warnings: String,
}

impl Compile<'_> {
    /// What to put after the flags so as to compile at a level, whatever `-O` they have.
    ///
    /// Clang refuses a precompiled header of another level, and can only be told to check nothing of it. So it checks
    /// the header here, under the flags as they are.
    pub fn level_flags(&self, level: Level) -> Result<Vec<String>> {
        let mut words = vec![format!("-{level}")];
        let is_at_level = self.flags.level().is_some_and(|typed| typed.is(&words[0]));
        if !is_at_level && self.uses_precompiled_header() {
            let scratch = Scratch::new()?;
            let arguments = self.flags.without_outputs().and(["-w", "-fsyntax-only"]).and(self.input());
            self.finish(self.driver.command(&arguments, &scratch)?, &scratch)?;
            words.extend(["-Xclang".into(), "-fno-validate-pch".into()]);
        }
        Ok(words)
    }

    /// The IR before any pass. With no `-O` among the flags, it is that of `-Oz`.
    pub fn front_end(&self) -> Result<FrontEnd> {
        let (flags, scratch) = (self.with_a_level()?, Scratch::new()?);
        let ours = for_ir(&scratch);
        Compile { flags: &flags, ..*self }.run(&Vec::from_iter(ours.iter().map(String::as_str)), scratch)?.front_end()
    }

    /// [`Compile::front_end`] for a file that only an overlay has. The driver does not look there, so it plans the job
    /// for an empty file of the same name.
    pub(crate) fn front_end_of_overlaid(&self) -> Result<FrontEnd> {
        let scratch = Scratch::new()?;
        let stand_in = scratch.write(&Path::new(self.name).file_name().unwrap_or_default().to_string_lossy(), b"")?;
        let arguments = self.with_a_level()?.without_outputs().and(for_ir(&scratch)).and(["-fno-lto", "-c", &stand_in]);
        let name = self.object_name();
        let arguments = arguments.and(["-o", &scratch.word(&name)]);
        let mut job = self.driver.jobs(&arguments, &scratch)?.into_iter().next().ok_or_else(no_ir)?;
        job.name_outside(&scratch.word(""), self.driver.directory);
        job.set("-o", scratch.word(&name));
        job.set_input(&self.input()[0]);
        let command = Command::new("clang", job.words()).directory(self.driver.directory);
        let warnings = self.finish(command.temporaries_in(&scratch), &scratch)?;
        Ran { output: scratch.read(&name, MAX_OUTPUT_BYTES)?, scratch, job, warnings }.front_end()
    }

    fn with_a_level(&self) -> Result<Arguments> {
        if self.flags.iter().any(Argument::stops_early) {
            return Err(no_ir());
        }
        let has_level = self.flags.with_configs(self.driver.directory).is_ok_and(|all| all.level().is_some());
        Ok(self.flags.and(if has_level { Vec::new() } else { self.level_flags(Level::Oz)? }))
    }

    /// Clang's own object, with no LTO.
    pub fn object(&self) -> Result<Vec<u8>> {
        Ok(self.run(&["-w"], Scratch::new()?)?.output)
    }

    /// The flags, with any under which an object names the files that it would if it were written to `output`.
    pub fn as_if_written_to(&self, output: Option<&OsStr>) -> Result<Arguments> {
        if !self.flags.with_configs(self.driver.directory)?.has("-gsplit-dwarf*") {
            return Ok(self.flags.clone());
        }
        let output = output.into_iter().flat_map(|output| ["-o".as_ref(), output]);
        let arguments = self.flags.and(["-w", "-fno-lto", "-c"]).and(output).and(self.input());
        Ok(self.flags.and(self.driver.jobs(&arguments, &Scratch::new()?)?.iter().flat_map(Job::naming_flags)))
    }

    fn run(&self, ours: &[&str], scratch: Scratch) -> Result<Ran> {
        let name = self.object_name();
        let path = scratch.word(&name);
        let arguments = self.flags.without_outputs().and(ours).and(["-fno-lto", "-c", "-o", &path]).and(self.input());
        let logging = Driver::logging(&scratch).into_iter();
        let command =
            logging.fold(self.driver.command(&arguments, &scratch)?, |it, (key, text)| it.variable(key, text));
        let mut warnings = self.finish(command, &scratch);
        let Some(mut job) = Driver::logged(&scratch)?.into_iter().next() else {
            return Err(warnings.err().unwrap_or_else(no_ir));
        };
        // Another assembler cannot take IR, and a recorded command line must not show ours. Each needs the job amended.
        let is_object = job.has("-emit-obj");
        let is_amended = if is_object { RECORDS.iter().any(|it| job.has(it)) } else { ours.contains(&ONLY_IR[0]) };
        let names_scratch = ours.contains(&ONLY_IR[0]) && job.name_outside(&scratch.word(""), self.driver.directory);
        if is_amended || names_scratch {
            job.set("-o", &path);
            let record = self.record(&job.words()[0]);
            RECORDS.iter().for_each(|option| job.set(option, &record));
            let command = Command::new("clang", job.words()).directory(self.driver.directory);
            warnings = self.finish(command.temporaries_in(&scratch), &scratch);
        }
        let warnings = warnings?;
        scratch.size(&name).ok_or_else(no_ir)?;
        Ok(Ran { output: scratch.read(&name, MAX_OUTPUT_BYTES)?, scratch, job, warnings })
    }

    /// Clang names the files beside an object after it.
    fn object_name(&self) -> String {
        format!("{}.o", Path::new(self.name).file_stem().unwrap_or_default().display())
    }

    /// Source with no file goes by standard input, since a temporary path would end up in the IR.
    fn input(&self) -> Vec<OsString> {
        match self.text {
            Some(_) if Path::new(self.name).extension().is_some_and(|ending| ending == "c") => {
                ["-x", "c", "-"].map(Into::into).into()
            }
            Some(_) => ["-x", "c++", "-"].map(Into::into).into(),
            None => Argument::file(self.name).words().into(),
        }
    }

    /// Runs a command on the source, and returns its warnings.
    fn finish(&self, command: Command, scratch: &Scratch) -> Result<String> {
        let input = match self.text {
            Some(text) => {
                let path = scratch.write("input", &[format!("#line 1 {:?}\n", self.name).as_bytes(), text].concat())?;
                File::open(&path).map_err(|cause| Error::io("read", path.as_ref(), cause))?.into()
            }
            None => Stdio::null(),
        };
        let mut command = command.shown_as(&self.name.to_string_lossy()).input(input);
        let finished = command.finish(self.driver.timeout)?;
        if !finished.status.success() {
            command.fault(&finished).map_or(Ok(()), Err)?;
            let errors = first_errors(&finished.stderr.text());
            return Err(Error::input(errors.unwrap_or_else(|| command.failure(&finished).message)));
        }
        Ok(finished.stderr.end())
    }

    /// The command line for the object to record: what shapes the code, so that any build of it records the same.
    fn record(&self, compiler: &OsStr) -> OsString {
        let is_idle = |it: &Argument| it.only_diagnoses() || it.is_level() || it.is("-fstack-usage -v");
        let level = self.flags.level().into_iter().flat_map(Argument::words);
        let arguments = self.flags.without_outputs().without(is_idle).and(level).and(["-c"]).and(self.input());
        let escaped = |word: &OsStr| {
            let escape = |&byte: &u8| matches!(byte, b' ' | b'\\').then_some(b'\\').into_iter().chain([byte]);
            word.as_bytes().iter().flat_map(escape).collect::<Vec<_>>()
        };
        OsString::from_vec([compiler].into_iter().chain(arguments.words()).map(escaped).collect::<Vec<_>>().join(&b' '))
    }

    /// For `-include x.h`, the driver takes `x.h.pch` or `x.h.gch` if there is one.
    fn uses_precompiled_header(&self) -> bool {
        let flags = self.flags.with_configs(self.driver.directory).unwrap_or_else(|_| self.flags.clone());
        let is_precompiled = |header: &OsStr| {
            ["pch", "gch"].iter().any(|ending| self.driver.directory.join(header).with_added_extension(ending).exists())
        };
        flags.has("-include-pch")
            || flags.for_cc1().any(|word| word == "-include-pch")
            || flags.iter().filter_map(|flag| flag.value("-include").or(flag.value("--include"))).any(is_precompiled)
    }
}

impl Ran {
    fn front_end(self) -> Result<FrontEnd> {
        let private = self.scratch.word("");
        let mut words: Vec<_> = self.job.words()[1..].iter().map(|word| to_text(word).replace(&private, "")).collect();
        for added in ONLY_IR {
            words.iter().rposition(|word| word == added).map(|at| words.remove(at));
        }
        // A file that is already preprocessed has no list.
        let own_files = match self.scratch.size(READ) {
            Some(_) => make_words(&self.scratch.read(READ, MAX_OUTPUT_BYTES)?).skip(1).collect(),
            None => self.job.words().last().cloned().into_iter().collect::<Vec<_>>(),
        };
        let is_own = |file: &OsString| self.job.system_folders().all(|folder| !Path::new(file).starts_with(folder));
        let own_files = own_files.into_iter().filter(is_own).collect();
        Ok(FrontEnd { bitcode: self.output, job: cc1::essence(&words), warnings: self.warnings, own_files })
    }
}

/// The flags that make a job stop at the IR, and list what it read in `scratch`.
fn for_ir(scratch: &Scratch) -> Vec<String> {
    let ours = ONLY_IR.into_iter().chain(["-emit-llvm-uselists", "-disable-O0-optnone"]);
    let list = scratch.word(READ);
    ours.flat_map(|word| ["-Xclang", word]).chain(["-MD", "-MT", "all", "-MF", &list]).map(Into::into).collect()
}

fn no_ir() -> Error {
    Error::usage("clang wrote no IR: leave out flags such as -E and -fsyntax-only")
}

/// The first error is the cause, and the rest often follow from it.
fn first_errors(diagnostics: &str) -> Option<String> {
    let lines = diagnostics.lines().skip_while(|line| !line.contains("error: ")).take(12);
    Some(lines.map(|line| format!("{line:.300}\n")).collect::<String>()).filter(|text| !text.is_empty())
}
