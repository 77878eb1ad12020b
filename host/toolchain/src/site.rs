//! Where the user's commands build a program and run it.

use std::fs::{File, FileTimes};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use irgym_process::{Command, Finished, Scratch, fault, tools};
use irgym_protocol::{Error, ErrorKind, Result};

use crate::Template;
use crate::evidence::{self, Control, Finding, Trace};

const MAX_OUTPUT_BYTES: u64 = 512 << 20;
const OUTPUT: &str = "out";

/// What a build command is given.
#[derive(Clone, Copy, Default)]
pub struct Inputs<'a> {
    /// `$IN`.
    pub bitcode: Option<&'a [u8]>,
    /// `$OBJ`.
    pub objects: &'a [&'a [u8]],
}

/// A private folder for what a build makes, with one build command and one run command.
///
/// Builds that share one run at one path, as a program may print its name.
pub struct Site {
    scratch: Scratch,
    /// The user's, where commands run.
    directory: PathBuf,
    /// The file that the build command would have written, had it not been sent to `$OUT`.
    displaced: OnceLock<Option<String>>,
    /// The paths of `$OBJ` and `$IN`.
    inputs: OnceLock<Vec<String>>,
    control: OnceLock<Control>,
}

impl Site {
    pub fn new(directory: &Path) -> Result<Self> {
        let (displaced, inputs, control) = Default::default();
        Ok(Self { scratch: Scratch::new()?, directory: directory.into(), displaced, inputs, control })
    }

    /// An older output is removed first, so it can never be taken for this build's.
    pub fn build(&self, command: &Template, inputs: Inputs, timeout: Duration) -> Result<()> {
        let mut variables = compilers(command)?;
        let write = |name: &str, bytes| {
            let word = self.scratch.write(name, bytes)?;
            watch(&self.scratch.open(name)?);
            Ok(word)
        };
        if let Some(bitcode) = inputs.bitcode {
            variables.push(("IN", vec![write("module.bc", bitcode)?]));
        }
        let objects = inputs.objects.iter().enumerate().map(|(index, object)| match index {
            0 => write("module.o", object),
            _ => write(&format!("module{index}.o"), object),
        });
        let objects = objects.collect::<Result<Vec<_>>>()?;
        self.inputs.get_or_init(|| {
            objects.iter().cloned().chain(inputs.bitcode.map(|_| self.scratch.word("module.bc"))).collect()
        });
        variables.extend((!objects.is_empty()).then_some(("OBJ", objects)));
        variables.push(("OUT", vec![self.scratch.word(OUTPUT)]));
        let _ = std::fs::remove_file(self.scratch.path().join(OUTPUT));
        self.displaced.get_or_init(|| command.displaced_output().map(String::from));
        let mut build = command.command(&variables).directory(&self.directory).temporaries_in(&self.scratch);
        let finished = build.run(timeout)?;
        // A script may go on after one of its steps has failed, and leave half a file.
        let has_output = self.scratch.size(OUTPUT).is_some();
        let lack = || if has_output { None } else { fault::lack_of_room(self.scratch.path()) };
        if let Some(fault) = fault::of_program(&finished).or_else(lack) {
            return Err(
                Error::system(format_args!("the build command could not write its files: {command}")).note(fault)
            );
        }
        let missing =
            || Error::command(format_args!("the build command succeeded but wrote no file at $OUT: {command}"));
        has_output.then_some(()).ok_or_else(missing)
    }

    /// What the last build made.
    pub fn output(&self) -> Result<Vec<u8>> {
        self.scratch.read(OUTPUT, MAX_OUTPUT_BYTES)
    }

    /// Runs what the last build made, for its time or its exit status. The status 0 is never given for a command that
    /// did not start it. Death by a signal is an error, and the program's own exit status is not.
    pub fn run(&self, command: &Template, timeout: Duration) -> Result<Finished> {
        let program = self.scratch.open(OUTPUT)?;
        let is_native = evidence::is_native(&program);
        let is_watched = watch(&program);
        let finished = self.run_again(command, timeout)?;
        let needs_control = match finished.status.code().unwrap_or_default() {
            // What has read a program that can run here, and ends well, has run it. That saves the control's time.
            0 => !(is_native && is_watched && was_read(&program)),
            status => evidence::UNSTARTED.contains(&status),
        };
        if needs_control { self.confirmed(command, finished, timeout) } else { Ok(finished) }
    }

    /// Runs the build that others will be compared with. It is an error unless the result depends on the program.
    pub fn run_reference(&self, command: &Template, timeout: Duration) -> Result<Finished> {
        let finished = self.confirmed(command, self.run_again(command, timeout)?, timeout)?;
        if self.has_ignored_inputs() {
            let error = Error::usage("the build command reads neither $OBJ nor $IN, so what runs is not this module");
            return Err(error.note("have it link $OBJ in place of the source or an older object"));
        }
        Ok(finished)
    }

    fn has_ignored_inputs(&self) -> bool {
        // If our own read does not show either, the disk keeps no such times.
        let is_ignored = |file: File| !was_read(&file) && file.read_at(&mut [0], 0).is_ok() && was_read(&file);
        self.inputs.get().is_some_and(|paths| paths.iter().all(|path| File::open(path).is_ok_and(is_ignored)))
    }

    /// Runs what the last build made, with a command that [`Site::run_reference`] has accepted.
    pub fn run_again(&self, command: &Template, timeout: Duration) -> Result<Finished> {
        let mut command = self.run_command(command)?;
        let finished = command.finish(timeout);
        if !self.scratch.allows_programs() && !finished.as_ref().is_ok_and(|it| it.status.success()) {
            let error = finished.map_or_else(|error| error, |finished| command.failure(&finished));
            let advice = "no folder for temporary files allows programs to run: set TMPDIR to one without noexec";
            return Err(Error::system(error).note(advice));
        }
        let finished = finished?;
        match fault::of_program(&finished) {
            Some(fault) => {
                Err(Error::system(command.failure(&finished)).note(format_args!("the disk is full: {fault}")))
            }
            None if finished.status.code().is_none() => Err(command.failure(&finished)),
            None => Ok(finished),
        }
    }

    fn confirmed(&self, command: &Template, finished: Finished, timeout: Duration) -> Result<Finished> {
        let control = self.control(command, &finished, timeout)?;
        let is_native = evidence::is_native(&self.scratch.open(OUTPUT)?);
        let unstarted = || Ok(self.run_command(command)?.failure(&finished).context("the program was never started"));
        Err(match Trace::from(&finished).against(control, is_native) {
            Finding::Started => return Ok(finished),
            Finding::LauncherFailed => Error::system(unstarted()?),
            Finding::ProgramRefused => unstarted()?,
            Finding::Unrelated => Error::usage(format_args!(
                "the run command does the same without the program that was built: {command}"
            ))
            .note(finished.stderr.end())
            .note("have it run $BIN, and pass on the program's output or exit status"),
        })
    }

    fn control(&self, command: &Template, real: &Finished, timeout: Duration) -> Result<Control> {
        if let Some(control) = self.control.get() {
            return Ok(*control);
        }
        if self.aimed(command).starts("BIN") {
            return Ok(Control { trace: Trace::of_failure(), varies: false });
        }
        let once = || match self.run_command(command)?.finish(patience(real.elapsed, timeout)) {
            Err(error) if error.kind == ErrorKind::Command => Ok(Trace::of_failure()),
            finished => finished.map(|finished| Trace::from(&finished)),
        };
        // A build may write more than one file, as `$OUT.bin`.
        let control = self.scratch.without(OUTPUT, || {
            let trace = once()?;
            let varies = trace.differs_only_in_output(real.into()) && trace.differs_only_in_output(once()?);
            Ok(Control { trace, varies })
        })?;
        Ok(*self.control.get_or_init(|| control))
    }

    fn aimed(&self, command: &Template) -> Template {
        match self.displaced.get() {
            Some(Some(file)) if !file.starts_with("/dev/") || file.starts_with("/dev/shm/") => {
                command.clone().running_bin_for(file, &self.directory)
            }
            _ => command.clone(),
        }
    }

    fn run_command(&self, command: &Template) -> Result<Command> {
        let mut variables = compilers(command)?;
        variables.push(("BIN", vec![self.scratch.word(OUTPUT)]));
        Ok(self.aimed(command).command(&variables).directory(&self.directory).temporaries_in(&self.scratch))
    }
}

/// How long to wait for a run that may never end, where a sound one took `usual`.
pub(crate) fn patience(usual: Duration, timeout: Duration) -> Duration {
    timeout.min(usual * 20 + Duration::from_secs(5))
}

/// Sets a file's time of access back, so that the next read shows.
fn watch(file: &File) -> bool {
    file.set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH)).is_ok()
}

/// Never true on a disk that is mounted `noatime`.
fn was_read(file: &File) -> bool {
    file.metadata().and_then(|metadata| metadata.accessed()).is_ok_and(|time| time != SystemTime::UNIX_EPOCH)
}

/// `$CC` and `$CXX`. A missing clang matters only to a command that names it.
fn compilers(template: &Template) -> Result<Vec<(&'static str, Vec<String>)>> {
    let found = [("CC", tools::clang()), ("CXX", tools::clangxx())].into_iter();
    let needed = found.filter(|(name, path)| path.is_ok() || template.mentions(name));
    needed.map(|(name, path)| Ok((name, vec![path?]))).collect()
}
