//! Asks clang's driver what a command means, and has it run one.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

use irgym_process::{Command, Scratch, tools};
use irgym_protocol::{Error, Result};
use serde_json::json;

use crate::words::{shell_line, to_text};
use crate::{Argument, Arguments, Job, cc1};

const LOG: &str = "jobs";
const MAX_LOG_BYTES: u64 = 64 << 20;
const MAX_OUTPUT_BYTES: u64 = 1 << 30;

/// Clang, as it runs in one folder.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub directory: &'a Path,
    pub timeout: Duration,
}

impl Driver<'_> {
    pub(crate) fn command(&self, arguments: &Arguments, scratch: &Scratch) -> Result<Command> {
        let clang = OsString::from(tools::clang()?);
        let ours = ["-Qunused-arguments", "-fno-crash-diagnostics", "-fno-color-diagnostics"].map(OsStr::new);
        let words: Vec<_> = [&*clang].into_iter().chain(arguments.words()).chain(ours).collect();
        Ok(Command::new("clang", &words).directory(self.directory).temporaries_in(scratch))
    }

    /// Runs clang with no warnings, and returns its standard output.
    pub fn run(&self, arguments: &Arguments, scratch: &Scratch) -> Result<String> {
        Ok(self.command(&arguments.and(["-w"]), scratch)?.run(self.timeout)?.stdout.text())
    }

    /// Runs clang with no warnings, and returns the file that it writes.
    pub fn output(&self, arguments: &Arguments) -> Result<Vec<u8>> {
        let scratch = Scratch::new()?;
        self.run(&arguments.and(["-o", &scratch.word("output")]), &scratch)?;
        scratch.read("output", MAX_OUTPUT_BYTES)
    }

    /// As [`Driver::output`] for bitcode, which clang is to know by `name`: AddressSanitizer writes that in the code.
    pub fn output_of(&self, flags: &Arguments, name: &str, bitcode: &[u8]) -> Result<Vec<u8>> {
        let scratch = Scratch::new()?;
        let (path, name) = (scratch.write("module.bc", bitcode)?, Argument::file(name));
        let plain = flags.and(["-fno-lto", "-c", "-x", "ir", &path]);
        if !flags.has("-fsanitize=*") {
            return self.output(&plain);
        }
        let (name, output) = (&name.words()[0], scratch.word("output"));
        let overlay = write_overlay(&[(name.to_string_lossy().into(), path)], &scratch)?;
        let arguments = plain.and(["-w", "-o", &output]).and(cc1::handed_on(&overlay));
        let Ok([mut job]) = <[Job; 1]>::try_from(self.jobs(&arguments, &scratch)?) else { return self.output(&plain) };
        job.set_input(name);
        Command::new("clang", job.words()).directory(self.directory).temporaries_in(&scratch).run(self.timeout)?;
        scratch.read("output", MAX_OUTPUT_BYTES)
    }

    /// What clang would run. Nothing is compiled. The jobs name temporary files in `scratch`.
    pub fn jobs(&self, arguments: &Arguments, scratch: &Scratch) -> Result<Vec<Job>> {
        let finished = self.command(&arguments.and(["-###"]), scratch)?.run(self.timeout)?;
        Ok(Job::all_in(finished.stderr.bytes()))
    }

    /// With these in its environment, clang notes each job that it runs. That saves asking with `-###` as well.
    pub(crate) fn logging(scratch: &Scratch) -> [(&'static str, String); 2] {
        [("CC_PRINT_OPTIONS", "1".into()), ("CC_PRINT_OPTIONS_FILE", scratch.word(LOG))]
    }

    /// The jobs that were run under [`Driver::logging`].
    pub(crate) fn logged(scratch: &Scratch) -> Result<Vec<Job>> {
        let log = scratch.size(LOG).map(|_| scratch.read(LOG, MAX_LOG_BYTES)).transpose()?;
        Ok(Job::all_in(&log.unwrap_or_default()))
    }

    /// The words of the job that would make an object under these flags, for [`cc1::read`].
    pub fn back_end(&self, flags: &Arguments) -> Result<Vec<String>> {
        // Given IR, the driver would leave out the folders that assembly includes from.
        let arguments = flags.flags().and(["-w", "-fno-lto", "-c", "-o", "module.o", "-x", "c", "-"]);
        let jobs = self.jobs(&arguments, &Scratch::new()?)?;
        let job = jobs.first().ok_or_else(|| Error::usage("with these flags clang would compile nothing"))?;
        Ok(cc1::essence(&job.words()[1..].iter().map(|word| to_text(word)).collect::<Vec<_>>()))
    }

    /// The flag for which only clang's own back end will do, as it was typed.
    pub fn obstacle(&self, flags: &Arguments) -> Result<Option<String>> {
        let obstacle = |flags: &Arguments| Ok(cc1::read(&self.back_end(flags)?, self.directory).err());
        let Some(found) = obstacle(flags)? else { return Ok(None) };
        // The flag that brings it is the last of the shortest run of flags that has it. Its value can change with the level.
        let option = |obstacle: &str| obstacle.split('=').next().map(str::to_owned);
        let lengths: Vec<_> = (0..=flags.iter().len()).collect();
        let length = lengths.partition_point(|&length| {
            let shorter: Result<_> = obstacle(&flags.iter().take(length).cloned().collect());
            !shorter.is_ok_and(|obstacle| obstacle.is_some_and(|it| option(&it.0) == option(&found.0)))
        });
        Ok(Some(match length.checked_sub(1).and_then(|last| flags.iter().nth(last)) {
            Some(typed) if typed.is("--config* --target=* -target -Xclang") => {
                format!("{} (from {})", found.0, shell_line(typed.words()))
            }
            Some(typed) => shell_line(typed.words()),
            None => format!("{} (from clang's environment or its default configuration)", found.0),
        }))
    }
}

/// The flags under which clang finds each of the names at the path beside it.
pub(crate) fn write_overlay(files: &[(String, String)], scratch: &Scratch) -> Result<Vec<String>> {
    let root = |(name, path): &(String, String)| json!({ "type": "file", "name": name, "external-contents": path });
    let overlay = json!({ "version": 0, "use-external-names": false, "roots": Vec::from_iter(files.iter().map(root)) });
    Ok(vec!["-ivfsoverlay".into(), scratch.write("overlay.json", overlay.to_string().as_bytes())?])
}
