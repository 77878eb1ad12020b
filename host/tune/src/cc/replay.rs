//! Compiles known sources under their recipe, and says what kept it from doing so.

use std::cell::Cell;

use irgym_protocol::compile::{Lowered, Setup};
use irgym_protocol::{Error, Result};
use irgym_toolchain::Arguments;

use super::Call;
use super::guide::{self, Guide, Guided, Start, Workshop};
use super::known::{self, Entry};
use crate::evaluate::compiler::{Compiler, Parts};
use crate::evaluate::whole::{self, Link};
use crate::recipe::{FileRecipe, Recipe, left_out_note};
use crate::source::Source;

type Known<'a> = guide::Known<Entry<'a>>;

pub(super) struct Replay<'a> {
    recipe: &'a Recipe,
    call: &'a Call<'a>,
    workshop: Workshop<'a>,
    has_noted_left_out: Cell<bool>,
}

impl<'a> Guide for Replay<'a> {
    type Entry = Entry<'a>;

    const IS_TUNED: bool = true;

    fn name(&self) -> &'static str {
        "recipe"
    }

    fn workshop(&self) -> &Workshop<'_> {
        &self.workshop
    }

    fn whole_program(&self) -> Option<usize> {
        self.recipe.whole_program_exports.as_ref().and(self.recipe.files.first()).map(|file| file.sources.len())
    }

    fn known(&self, arguments: &Arguments) -> Result<Vec<Known<'a>>> {
        known::all(self.recipe, arguments, &self.call.directory)
    }

    /// Of the entries for one source, the one for this very code, or else the one that has most of its functions.
    fn narrowed(&self, known: &Known<'a>, source: &Source) -> Result<Known<'a>> {
        let Entry { file, ref variants, is_edited } = known.entry;
        if variants.is_empty() {
            return Ok(known.clone());
        }
        let outline = self.workshop.compiler(source, None)?.outline;
        let nearness = |file: &&FileRecipe| {
            let shared = outline.functions.iter().filter(|it| file.choices.functions.contains_key(&it.name)).count();
            (file.target == outline.triple, file.seems_to_be_for(&outline.identity), shared)
        };
        let file = variants.iter().copied().chain([file]).max_by_key(nearness).unwrap_or(file);
        Ok(Known { entry: Entry { file, variants: Vec::new(), is_edited }, ..known.clone() })
    }

    /// Whether tuning has found anything to beat the baseline. If not, nothing else will say that the source is edited.
    fn could_win(&self, known: &Known<'a>) -> Result<bool> {
        let wins = |file: &&FileRecipe| !file.choices.is_empty() || file.best.as_f64() < file.baseline.as_f64();
        match known.entry.variants.iter().chain([&known.entry.file]).any(wins) {
            true => Ok(true),
            false => self.note_if_edited(known).map(|()| false),
        }
    }

    fn object(&self, known: &Known<'a>, start: Start, link: Option<Link>) -> Result<Guided> {
        let known = &self.narrowed(known, &start.sources[0])?;
        if known.entry.file.choices.is_empty() && start.reference.is_some() {
            return self.note_if_edited(known).map(|()| Guided::Clangs);
        }
        let Some(compiler) = self.unless_unfit(known, self.compiler(known, start, link))? else {
            return Ok(Guided::Unfit);
        };
        let lowered = match self.unless_unfit(known, self.compile(known, &compiler))?.flatten() {
            None if compiler.setup.whole.is_some() => {
                let object = self.unless_unfit(known, compiler.lto_object(self.call.settings.timeout))?;
                object.map(|object| Lowered { object, ..Lowered::default() })
            }
            lowered => lowered,
        };
        Ok(lowered.map_or(Guided::Unfit, Guided::Ours))
    }
}

impl<'a> Replay<'a> {
    pub fn new(recipe: &'a Recipe, call: &'a Call<'a>) -> Self {
        Self { recipe, call, workshop: Workshop::new(call, recipe.level), has_noted_left_out: false.into() }
    }

    fn note_if_edited(&self, known: &Known) -> Result<()> {
        if known.entry.is_edited { self.note_stale(known) } else { Ok(()) }
    }

    fn compiler(&self, known: &Known, Start { sources, reference }: Start, link: Option<Link>) -> Result<Compiler> {
        let setup = Setup { level: self.recipe.level, whole: self.recipe.visibility(), reference, sketch: None };
        let mut parts = Parts::load(&sources, self.call.settings.timeout)?;
        if known.entry.file.sets_level {
            parts.set_level(&self.workshop.pool, setup.level)?;
        }
        let mut compiler = Compiler::new(&self.workshop.pool, parts.linked(), setup)?;
        let (tuned_for, target) = (&known.entry.file.target, &compiler.outline.triple);
        if target != tuned_for {
            return Err(Error::input(format_args!("it was tuned for {tuned_for}, not {target}")));
        }
        link.map_or(Ok(()), |link| whole::fit_to_link(&mut compiler, link))?;
        Ok(compiler)
    }

    /// `None` if the recipe leaves the code as clang makes it.
    fn compile(&self, known: &Known, compiler: &Compiler) -> Result<Option<Lowered>> {
        let (file, Compiler { outline, setup, .. }) = (known.entry.file, compiler);
        let choices = compiler.admitted(&file.choices);
        let is_as_checked = file.is_surely_for(&outline.identity)
            && (&choices, &outline.llvm, &setup.whole) == (&file.choices, &self.recipe.llvm, &self.recipe.visibility());
        if choices.has_tried_passes() && !is_as_checked {
            return Err(Error::input("it is stale, and has passes from --try, which only a run can check"));
        }
        if !choices.is_empty() {
            outline.pipeline.as_ref().map_err(Error::input)?;
        }
        if known.entry.is_edited || !file.seems_to_be_for(&outline.identity) {
            self.note_stale(known)?;
        }
        if let Some(note) = left_out_note(file.choices.parts().map(|part| part.1).filter(|it| !compiler.admits(it)))
            && !self.has_noted_left_out.replace(true)
        {
            self.call.depart(note)?;
        }
        if outline.llvm != self.recipe.llvm {
            let (then, now) = (&self.recipe.llvm, &outline.llvm);
            self.call.note(format_args!("the recipe was made with LLVM {then}, and {now} may give other sizes"));
        }
        // With no choices, a whole program may still have come out smaller here than under LTO.
        let loses_to_lto = setup.whole.is_some() && file.best.as_f64() >= file.baseline.as_f64();
        let is_clangs = choices.is_empty() && (loses_to_lto || setup.reference.is_some());
        (!is_clangs).then(|| compiler.compile(&choices)).transpose()
    }

    fn note_stale(&self, known: &Known) -> Result<()> {
        let (name, why) = (known.name(), "the file, a header or a flag has changed");
        self.call.depart(format_args!("the recipe for {name} is stale, as {why}: run `irgym tune` again"))
    }
}
