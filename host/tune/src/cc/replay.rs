//! Compiles known sources under their recipe, and says what kept it from doing so.

use std::cell::Cell;
use std::sync::Arc;

use irgym::{Engine, Pool};
use irgym_protocol::choices::Choices;
use irgym_protocol::compile::{Bytes, Lowered, Setup};
use irgym_protocol::{Error, ErrorKind, Result};

use super::Call;
use super::known::Known;
use crate::evaluate::compiler::{Compiler, Parts};
use crate::evaluate::whole::{self, Link};
use crate::recipe::{FileRecipe, Recipe, left_out_note};
use crate::source::Source;

pub(super) struct Replay<'a> {
    pub recipe: &'a Recipe,
    call: &'a Call<'a>,
    pool: Arc<Pool>,
    has_noted_left_out: Cell<bool>,
}

/// What clang has done with the sources already.
pub(super) struct Start {
    /// With the flags of the recipe's level.
    pub sources: Vec<Source>,
    /// Its object, where it makes one of the very same sources.
    pub reference: Option<Bytes>,
}

impl<'a> Replay<'a> {
    pub fn new(recipe: &'a Recipe, call: &'a Call<'a>) -> Self {
        let pool = Pool::new(&Engine::without_plugins(call.settings.clone()), 1).into();
        Self { recipe, call, pool, has_noted_left_out: false.into() }
    }

    /// `None` where clang's own compile stands. `link` is the command's own, if it links.
    pub fn object(&self, known: &Known, start: Start, link: Option<Link>) -> Result<Option<Lowered>> {
        let known = &self.variant(known, &start.sources[0])?;
        if known.file.choices.is_empty() && start.reference.is_some() {
            return self.note_if_edited(known).map(|()| None);
        }
        let Some(compiler) = self.unless_unfit(known, self.compiler(known, start, link))? else { return Ok(None) };
        match self.unless_unfit(known, self.compile(known, &compiler))?.flatten() {
            None if compiler.setup.whole.is_some() => {
                let object = self.unless_unfit(known, compiler.lto_object(self.call.settings.timeout))?;
                Ok(object.map(|object| Lowered { object, ..Lowered::default() }))
            }
            lowered => Ok(lowered),
        }
    }

    /// Of the entries for one source, the one for this very code, or else the one that has most of its functions.
    pub fn variant<'k>(&self, known: &Known<'k>, source: &Source) -> Result<Known<'k>> {
        if known.variants.is_empty() {
            return Ok(known.clone());
        }
        let outline = self.bare_compiler(source, None)?.outline;
        let nearness = |file: &&FileRecipe| {
            let shared = outline.functions.iter().filter(|it| file.choices.functions.contains_key(&it.name)).count();
            (file.target == outline.triple, file.seems_to_be_for(&outline.identity), shared)
        };
        let file = known.variants.iter().copied().chain([known.file]).max_by_key(nearness).unwrap_or(known.file);
        Ok(Known { file, variants: Vec::new(), ..known.clone() })
    }

    /// Clang's code, with the files that describe it.
    pub fn plain(&self, source: &Source, reference: Bytes) -> Result<Lowered> {
        self.bare_compiler(source, Some(reference))?.compile(&Choices::default())
    }

    pub fn note_if_edited(&self, known: &Known) -> Result<()> {
        if known.is_edited { self.note_stale(known) } else { Ok(()) }
    }

    fn bare_compiler(&self, source: &Source, reference: Option<Bytes>) -> Result<Compiler> {
        let program = Parts::load(std::slice::from_ref(source), self.call.settings.timeout)?.linked();
        Compiler::new(&self.pool, program, Setup { level: self.recipe.level, whole: None, reference, sketch: None })
    }

    /// Turns a failure that the recipe or the source is to blame for into a note.
    fn unless_unfit<T>(&self, known: &Known, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error)
                if !matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) && !self.call.is_refused() =>
            {
                let (name, compiler) = (known.name(), self.call.compiler_name());
                self.call.depart(
                    error.context(format_args!("the recipe for {name} does not apply, so {compiler} compiles it")),
                )?;
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn compiler(&self, known: &Known, Start { sources, reference }: Start, link: Option<Link>) -> Result<Compiler> {
        let setup = Setup { level: self.recipe.level, whole: self.recipe.visibility(), reference, sketch: None };
        let mut parts = Parts::load(&sources, self.call.settings.timeout)?;
        if known.file.sets_level {
            parts.set_level(&self.pool, setup.level)?;
        }
        let mut compiler = Compiler::new(&self.pool, parts.linked(), setup)?;
        let (tuned_for, target) = (&known.file.target, &compiler.outline.triple);
        if target != tuned_for {
            return Err(Error::input(format_args!("it was tuned for {tuned_for}, not {target}")));
        }
        link.map_or(Ok(()), |link| whole::fit_to_link(&mut compiler, link))?;
        Ok(compiler)
    }

    /// `None` if the recipe leaves the code as clang makes it.
    fn compile(&self, known: &Known, compiler: &Compiler) -> Result<Option<Lowered>> {
        let (file, Compiler { outline, setup, .. }) = (known.file, compiler);
        let choices = compiler.admitted(&file.choices);
        let is_as_checked = file.is_surely_for(&outline.identity)
            && (&choices, &outline.llvm, &setup.whole) == (&file.choices, &self.recipe.llvm, &self.recipe.visibility());
        if choices.has_tried_passes() && !is_as_checked {
            return Err(Error::input("it is stale, and has passes from --try, which only a run can check"));
        }
        if !choices.is_empty() {
            outline.pipeline.as_ref().map_err(Error::input)?;
        }
        if known.is_edited || !file.seems_to_be_for(&outline.identity) {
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
