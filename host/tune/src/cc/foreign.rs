//! Compiles the files of a recipe or a preset in a build that has a compiler of its own, most often a GCC.
//!
//! That compiler runs the command as typed. So the diagnostics, the dependency files and the exit status are its own,
//! and its object stands wherever ours is not known to be as good.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use irgym::MAX_INPUT_BYTES;
use irgym_process::{Scratch, files};
use irgym_protocol::choices::Choices;
use irgym_protocol::compile::{Bytes, Lowered, SideOutput};
use irgym_protocol::{Level, Result};
use irgym_toolchain::Argument;
use irgym_toolchain::foreground::is_kept;
use irgym_toolchain::gcc::{self, OrUnfit, Original, Unfit};

use super::Call;
use super::guide::{Guide, Guided, Known, Start};
use crate::source::Source;

struct Foreign<'a, G> {
    call: &'a Call<'a>,
    guide: &'a G,
}

pub(super) fn run<G: Guide>(call: &Call, guide: &G) -> Result<ExitStatus> {
    let mut all = guide.known(&call.arguments)?;
    all.retain(|known| known.sources[0].clang_input().is_some());
    if all.is_empty() {
        return call.invocation.as_typed();
    }
    if guide.whole_program().is_some() {
        call.depart("the recipe is for a whole program, which only clang 22 builds: record the build, and tune that")?;
        return call.invocation.as_typed();
    }
    if call.arguments.uses_lto() {
        call.depart(format_args!("with -flto the linker generates the code, so the {} is not used", guide.name()))?;
        return call.invocation.as_typed();
    }
    let foreign = Foreign { call, guide };
    if call.arguments.links() { foreign.compile_and_link(&all) } else { foreign.compile(&all) }
}

impl<G: Guide> Foreign<'_, G> {
    fn compile(&self, all: &[Known<G::Entry>]) -> Result<ExitStatus> {
        let status = self.call.invocation.as_typed()?;
        for known in all.iter().filter(|_| status.success()) {
            let name = known.sources[0].file_name();
            let default = || Path::new(Path::new(&name).file_name().unwrap_or_default()).with_extension("o");
            let path = self.call.arguments.output().map_or_else(default, PathBuf::from);
            if !is_kept(&path) {
                continue;
            }
            let theirs = files::read(&path, 4 * MAX_INPUT_BYTES)?;
            // A build must not take the untuned object for a finished one, even if this process is killed.
            if !path.is_symlink() {
                let _ = fs::remove_file(&path);
            }
            let tuned = self.tuned(known, &theirs)?;
            for (_, usage) in tuned.iter().flat_map(|it| &it.side_outputs).filter(|it| it.0 == SideOutput::StackUsage) {
                files::write(&path.with_extension("su"), usage)?;
            }
            files::write(&path, tuned.as_ref().map_or(&theirs[..], |tuned| &tuned.object))?;
        }
        Ok(status)
    }

    /// The command runs as typed, and then again with objects in place of the sources that the guide improves.
    fn compile_and_link(&self, all: &[Known<G::Entry>]) -> Result<ExitStatus> {
        let (scratch, mut objects) = (Scratch::new()?, Vec::new());
        for known in all {
            let name = known.sources[0].file_name();
            let tuned = match self.original(known, &name).object()? {
                Ok(theirs) => self.tuned(known, &theirs)?,
                // The compiler is about to say why.
                Err(Unfit::Uncompiled(_)) => None,
                Err(unfit) => self.leave(known, &unfit)?,
            };
            if let Some(tuned) = tuned {
                objects.push((&known.places[..], scratch.write(&format!("{}.o", objects.len()), &tuned.object)?));
            }
        }
        let status = self.call.invocation.as_typed()?;
        if !status.success() || objects.is_empty() {
            return Ok(status);
        }
        let writes_rules = |argument: &Argument| argument.is("-MD -MMD -MP -MF* -MT* -MQ* -Wp,-M*");
        let linking = self.call.arguments.with_objects(&objects).without(writes_rules).and(["-w"]);
        self.call.invocation.run(linking.words(), None)
    }

    /// `None` where the compiler's own object stands.
    fn tuned(&self, known: &Known<G::Entry>, theirs: &[u8]) -> Result<Option<Lowered>> {
        if !self.guide.could_win(known)? {
            return Ok(None);
        }
        self.ours(known, theirs)?.or_else(|unfit| self.leave(known, &unfit))
    }

    fn ours(&self, known: &Known<G::Entry>, theirs: &[u8]) -> OrUnfit<Option<Lowered>> {
        let (name, timeout) = (known.sources[0].file_name(), self.call.settings.timeout);
        let translation = match self.original(known, &name).vet()? {
            Ok(translation) => translation,
            Err(unfit) => return Ok(Err(unfit)),
        };
        let level = self.guide.workshop().level;
        let source =
            Source { flags: translation.flags_for_any_link(), ..known.sources[0].clone() }.at_level(level, timeout)?;
        let known = &self.guide.narrowed(known, &source)?;
        if !self.guide.could_win(known)? {
            return Ok(Ok(None));
        }
        let clangs = source.clang_object(timeout)?.unwrap_or_default();
        let tuned =
            self.guide.object(known, Start { sources: vec![source.clone()], reference: Some(clangs.clone()) }, None)?;
        let mut tuned = match tuned {
            Guided::Ours(tuned) => tuned,
            Guided::Unfit => return Ok(Ok(None)),
            // Only a compile of ours hands back the stack usage of what replaces GCC's code.
            Guided::Clangs if source.flags.has("-fstack-usage") => {
                self.guide.workshop().compiler(&source, Some(clangs))?.compile(&Choices::default())?
            }
            Guided::Clangs => Lowered { object: clangs, ..Lowered::default() },
        };
        tuned.object = Bytes::new(translation.finish(&tuned.object)?.into());
        let is_small = || if level == Level::Oz { gcc::check_size(theirs, &tuned.object) } else { Ok(()) };
        Ok(gcc::check_needs(theirs, &tuned.object).and_then(|()| is_small()).map(|()| Some(tuned)))
    }

    fn leave(&self, known: &Known<G::Entry>, unfit: &Unfit) -> Result<Option<Lowered>> {
        // Only a recipe has promised a gain.
        if G::IS_TUNED || !matches!(unfit, Unfit::NoSmaller) {
            self.call.depart(format_args!("{}\n  {unfit}", self.guide.not_applied(known)))?;
        }
        Ok(None)
    }

    fn original<'a>(&'a self, known: &'a Known<G::Entry>, name: &'a OsStr) -> Original<'a> {
        let flags = &known.sources[0].flags;
        Original { compiler: &self.call.invocation.compiler, flags, name, driver: self.call.driver() }
    }
}
