//! Compiles the files of a recipe as `tune` did, or all files under a preset, in a build that uses our own clang.
//!
//! Real clang compiles each source first, at the guide's level. So the diagnostics, the dependency files and the exit
//! status are its own, and its object is both what the guards compare with and what is left if the guide fails.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use irgym::MAX_INPUT_BYTES;
use irgym_process::{Scratch, files};
use irgym_protocol::compile::{Bytes, Lowered, SideOutput};
use irgym_protocol::{Error, ErrorKind, Result};
use irgym_toolchain::{Arguments, Driver, Job, foreground, link};

use super::Call;
use super::guide::{Guide, Known, Start};
use crate::evaluate::whole::{Link, names_lld};
use crate::source::Source;

struct Cc<'a, G> {
    guide: &'a G,
    arguments: Arguments,
    driver: Driver<'a>,
    scratch: Scratch,
}

/// What became of some known inputs.
enum Made {
    Object(Bytes),
    /// They are still for clang to compile.
    Nothing,
    /// Clang has said why.
    Failed(ExitStatus),
}

pub(super) fn run<G: Guide>(call: &Call, guide: &G) -> Result<ExitStatus> {
    let (name, as_typed) = (guide.name(), || call.invocation.as_typed());
    let mode = call.invocation.compiler.is_cxx().then_some("--driver-mode=g++");
    let arguments = Arguments::divide(mode).and(call.arguments.words());
    let known = guide.known(&arguments)?;
    let Some(first) = known.first() else { return as_typed() };

    let is_one_file = arguments.links() || arguments.output().is_some() || first.places.len() == 1;
    if guide.whole_program().is_some_and(|sources| first.sources.len() != sources || !is_one_file) {
        call.depart("the recipe is for a whole program, so it applies only where one command makes one file of it")?;
        return as_typed();
    }
    if arguments.uses_lto() {
        call.depart(format_args!("with -flto the linker generates the code, so the {name} is not used"))?;
        return as_typed();
    }
    let compiled = arguments.inputs().filter(|(place, _)| !arguments.is_for_linker(*place)).count();
    if !arguments.links() && arguments.output().is_some() && compiled > first.places.len() {
        return as_typed();
    }
    let driver = call.driver();
    let cc = Cc { guide, arguments, driver, scratch: Scratch::new()? };
    match if cc.arguments.links() { cc.compile_and_link(&known) } else { cc.compile(&known) } {
        // A question to clang failed, as for a flag that it does not know or a precompiled header that is stale.
        Err(error) if matches!(error.kind, ErrorKind::Input | ErrorKind::Command) && !call.is_refused() => {
            let status = as_typed()?;
            if status.success() {
                call.depart(
                    error.context(format!("the {name} does not apply, so clang has run the command as typed")),
                )?;
            }
            Ok(status)
        }
        result => result,
    }
}

impl<G: Guide> Cc<'_, G> {
    /// As with clang, an input that fails does not stop the others.
    fn compile(&self, all: &[Known<G::Entry>]) -> Result<ExitStatus> {
        let mut statuses = Vec::new();
        for known in all {
            let command = self.arguments.with_inputs(|place| known.places.contains(&place));
            let is_plain_source = !self.is_whole() && known.sources[0].clang_input().is_some();
            let compile = if is_plain_source { Self::compile_source } else { Self::compile_other };
            statuses.push(compile(self, known, &command)?);
        }
        let rest = self.arguments.with_inputs(|place| all.iter().all(|known| !known.places.contains(&place)));
        if rest.inputs().any(|(place, _)| !rest.is_for_linker(place)) {
            statuses.push(foreground::clang(rest.words())?);
        }
        Ok(statuses.into_iter().find(|status| !status.success()).unwrap_or_default())
    }

    /// Clang runs the command itself, and its object is then replaced.
    fn compile_source(&self, known: &Known<G::Entry>, command: &Arguments) -> Result<ExitStatus> {
        let (source, level) = self.at_level(&known.sources[0])?;
        // Clang's object must be held back, and what goes to a device cannot be.
        let command = &command.and((command.output() == Some("/dev/stdout".as_ref())).then_some("-o-"));
        let (is_piped, held) = (command.output() == Some("-".as_ref()), self.scratch.path().join("piped.o"));
        let stdout = is_piped.then(|| File::create(&held).map_err(|cause| Error::io("create", &held, cause)));
        let (status, jobs) =
            foreground::clang_with_jobs(self.driver, &command.and(level.words()), stdout.transpose()?)?;
        let chain = Job::chain(&jobs, &source.file_name());
        let written = chain.last().filter(|job| job.makes_object()).and_then(|job| job.output());
        let path = if is_piped { Some(held) } else { written.map(PathBuf::from) };
        // What went to a device is gone.
        let Some(path) = path.filter(|path| status.success() && path.is_file()) else { return Ok(status) };

        let reference = files::read(&path, 4 * MAX_INPUT_BYTES);
        // A build must not take the untuned object for a finished one, even if this process is killed.
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let _ = fs::remove_file(&path);
        }
        let reference = Bytes::new(reference?.into());
        let start = Start { sources: vec![named_as(source, &chain)], reference: Some(reference.clone()) };
        let tuned = if written.is_some() { self.guide.object(known, start, None)?.ours() } else { None };
        let object = tuned.map(|tuned| write_side_outputs(tuned, &chain)).transpose()?.unwrap_or(reference);
        write_object(if is_piped { "-".as_ref() } else { &path }, &object).map(|()| status)
    }

    /// IR, or a whole program, of which clang's `-c` would make something else or nothing.
    fn compile_other(&self, known: &Known<G::Entry>, command: &Arguments) -> Result<ExitStatus> {
        let default =
            || Path::new(Path::new(&known.sources[0].file_name()).file_name().unwrap_or_default()).with_extension("o");
        let output = command.output().map_or_else(default, PathBuf::from);
        let planned = command.without(|argument| known.places.len() > 1 && argument.is("-c --compile"));
        match self.make(known, &planned, None)? {
            Made::Object(object) => write_object(&output, &object).map(|()| ExitStatus::default()),
            Made::Nothing => foreground::clang(command.and(self.at_level(&known.sources[0])?.1.words()).words()),
            Made::Failed(status) => {
                // As with clang, a failed compile leaves no older object to be taken for a new one.
                if output.is_file() {
                    let _ = fs::remove_file(output);
                }
                Ok(status)
            }
        }
    }

    fn compile_and_link(&self, all: &[Known<G::Entry>]) -> Result<ExitStatus> {
        let (mut objects, mut failure) = (Vec::new(), None);
        for (index, known) in all.iter().enumerate() {
            let wrapped = link::wrapped(self.arguments.words(), self.driver.directory)?;
            let names_lld = names_lld(self.arguments.words());
            let link = Link { wrapped, names_lld, run: &|object| self.trial_link(known, object) };
            match self.make(known, &self.arguments, Some(link))? {
                Made::Object(object) => {
                    objects.push((&known.places[..], self.scratch.write(&format!("{index}.o"), &object)?))
                }
                Made::Nothing => {}
                Made::Failed(status) => failure = failure.or(Some(status)),
            }
        }
        failure.map_or_else(|| foreground::clang(self.linking(&objects).words()), Ok)
    }

    /// Runs the compiles that `command` has for the known sources, and no other job of it. Then follows the guide.
    fn make(&self, known: &Known<G::Entry>, command: &Arguments, link: Option<Link>) -> Result<Made> {
        let at_level = known.sources.iter().map(|source| self.at_level(source)).collect::<Result<Vec<_>>>()?;
        let jobs = self.driver.jobs(&command.and(at_level[0].1.words()), &self.scratch)?;
        let chain = |source: &Source| Job::chain(&jobs, &source.file_name());
        let (mut start, first) = (Start { sources: Vec::new(), reference: None }, chain(&known.sources[0]));
        for (source, _) in at_level {
            let own = chain(&source);
            if source.clang_input().is_some() {
                if !own.last().is_some_and(|job| job.makes_object()) {
                    return Ok(Made::Nothing);
                }
                let path = self.scratch.path().join("clangs.o");
                let status = foreground::jobs(&own, &path)?;
                if !status.success() {
                    return Ok(Made::Failed(status));
                }
                let object = (!self.is_whole()).then(|| files::read(&path, 4 * MAX_INPUT_BYTES)).transpose()?;
                start.reference = object.map(|object| Bytes::new(object.into()));
            }
            start.sources.push(named_as(source, &first));
        }
        let clangs = start.reference.clone();
        let tuned = self.guide.object(known, start, link)?.ours().map(|tuned| write_side_outputs(tuned, &first));
        Ok(tuned.transpose()?.or(clangs).map_or(Made::Nothing, Made::Object))
    }

    /// The source at the guide's level, and the flags that this has added.
    fn at_level(&self, source: &Source) -> Result<(Source, Arguments)> {
        let leveled = source.at_level(self.guide.workshop().level, self.driver.timeout)?;
        let added = leveled.flags.iter().skip(source.flags.iter().len()).cloned().collect();
        Ok((leveled, added))
    }

    fn is_whole(&self) -> bool {
        self.guide.whole_program().is_some()
    }

    fn linking(&self, objects: &[(&[usize], String)]) -> Arguments {
        self.arguments.with_objects(objects).and(["-Qunused-arguments"])
    }

    /// The image that the command would make with this object. It prints nothing, and leaves its output file alone.
    fn trial_link(&self, known: &Known<G::Entry>, object: &Bytes) -> Result<Vec<u8>> {
        self.driver.output(&self.linking(&[(&known.places, self.scratch.write("trial.o", object)?)]).without_outputs())
    }
}

/// The source, with flags under which its object names the files that clang's jobs do.
fn named_as(source: Source, chain: &[&Job]) -> Source {
    Source { flags: source.flags.and(chain.iter().flat_map(|job| job.naming_flags())), ..source }
}

/// Replaces the files that describe clang's code, and returns the object.
fn write_side_outputs(tuned: Lowered, chain: &[&Job]) -> Result<Bytes> {
    for (kind, bytes) in &tuned.side_outputs {
        let path = chain.iter().rev().find_map(|job| match kind {
            SideOutput::StackUsage => job.stack_usage_file(),
            SideOutput::SplitDwarf => job.split_dwarf_file(),
        });
        path.map_or(Ok(()), |path| files::write(path.as_ref(), bytes))?;
    }
    Ok(tuned.object)
}

pub(super) fn write_object(path: &Path, object: &[u8]) -> Result<()> {
    if path != Path::new("-") {
        return files::write(path, object);
    }
    let mut stdout = std::io::stdout();
    stdout.write_all(object).and_then(|()| stdout.flush()).map_err(|cause| Error::io("write", path, cause))
}
