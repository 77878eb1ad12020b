//! Compiles the files of a recipe in a build that has a compiler of its own, most often a GCC.
//!
//! That compiler runs the command as typed. So the diagnostics, the dependency files and the exit status are its own,
//! and its object stands wherever ours is not known to be as good.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use irgym::MAX_INPUT_BYTES;
use irgym_process::{Scratch, files};
use irgym_protocol::compile::{Bytes, Lowered, SideOutput};
use irgym_protocol::{Level, Result};
use irgym_toolchain::Argument;
use irgym_toolchain::foreground::is_kept;
use irgym_toolchain::gcc::{self, OrUnfit, Original, Unfit};

use super::Call;
use super::known::Known;
use super::replay::{Replay, Start};
use crate::recipe::Recipe;
use crate::source::Source;

struct Foreign<'a> {
    call: &'a Call<'a>,
    replay: Replay<'a>,
}

pub(super) fn run(call: &Call, recipe: &Recipe) -> Result<ExitStatus> {
    let mut all = Known::all(recipe, &call.arguments, &call.directory)?;
    all.retain(|known| known.sources[0].clang_input().is_some());
    if all.is_empty() {
        return call.invocation.as_typed();
    }
    if recipe.whole_program_exports.is_some() {
        call.depart("the recipe is for a whole program, which only clang 22 builds: record the build, and tune that")?;
        return call.invocation.as_typed();
    }
    if call.arguments.uses_lto() {
        call.depart("with -flto the linker generates the code, so the recipe is not used")?;
        return call.invocation.as_typed();
    }
    let foreign = Foreign { call, replay: Replay::new(recipe, call) };
    if call.arguments.links() { foreign.compile_and_link(&all) } else { foreign.compile(&all) }
}

impl Foreign<'_> {
    fn compile(&self, all: &[Known]) -> Result<ExitStatus> {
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

    /// The command runs as typed, and then again with objects in place of the sources that the recipe improves.
    fn compile_and_link(&self, all: &[Known]) -> Result<ExitStatus> {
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
    fn tuned(&self, known: &Known, theirs: &[u8]) -> Result<Option<Lowered>> {
        if !known.could_win() {
            return self.replay.note_if_edited(known).map(|()| None);
        }
        self.ours(known, theirs)?.or_else(|unfit| self.leave(known, &unfit))
    }

    fn ours(&self, known: &Known, theirs: &[u8]) -> OrUnfit<Option<Lowered>> {
        let (name, timeout) = (known.sources[0].file_name(), self.call.settings.timeout);
        let translation = match self.original(known, &name).vet()? {
            Ok(translation) => translation,
            Err(unfit) => return Ok(Err(unfit)),
        };
        let level = self.replay.recipe.level;
        let source =
            Source { flags: translation.flags_for_any_link(), ..known.sources[0].clone() }.at_level(level, timeout)?;
        let known = &self.replay.variant(known, &source)?;
        if !known.could_win() {
            return self.replay.note_if_edited(known).map(|()| Ok(None));
        }
        let clangs = source.clang_object(timeout)?.unwrap_or_default();
        let tuned = self.replay.object(
            known,
            Start { sources: vec![source.clone()], reference: Some(clangs.clone()) },
            None,
        )?;
        let mut tuned = match tuned {
            // Something has kept the choices away, and has been named.
            None if !known.file.choices.is_empty() => return Ok(Ok(None)),
            // Only a compile of ours hands back the stack usage of what replaces GCC's code.
            None if source.flags.has("-fstack-usage") => self.replay.plain(&source, clangs)?,
            tuned => tuned.unwrap_or(Lowered { object: clangs, ..Lowered::default() }),
        };
        tuned.object = Bytes::new(translation.finish(&tuned.object)?.into());
        let is_small = || if level == Level::Oz { gcc::check_size(theirs, &tuned.object) } else { Ok(()) };
        Ok(gcc::check_needs(theirs, &tuned.object).and_then(|()| is_small()).map(|()| Some(tuned)))
    }

    fn leave(&self, known: &Known, unfit: &Unfit) -> Result<Option<Lowered>> {
        let (name, compiler) = (known.name(), self.call.compiler_name());
        let text = format!("the recipe for {name} does not apply, so {compiler} compiles it\n  {unfit}");
        self.call.depart(text).map(|()| None)
    }

    fn original<'a>(&'a self, known: &'a Known, name: &'a OsStr) -> Original<'a> {
        let flags = &known.sources[0].flags;
        Original { compiler: &self.call.invocation.compiler, flags, name, driver: self.call.driver() }
    }
}
