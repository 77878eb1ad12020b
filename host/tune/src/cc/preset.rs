//! Compiles every source of a command with the choices that make most programs smaller.

use irgym_protocol::choices::Choices;
use irgym_protocol::compile::Lowered;
use irgym_protocol::{Error, ErrorKind, Level, Result};
use irgym_toolchain::{Arguments, gcc};

use super::Call;
use super::guide::{Guide, Guided, Known, Start, Workshop, compiled_inputs};
use crate::evaluate::whole::Link;
use crate::search::offer::preset_choices;
use crate::source::Source;

pub(super) struct Preset<'a>(Workshop<'a>);

impl<'a> Preset<'a> {
    pub fn new(call: &'a Call<'a>) -> Self {
        Self(Workshop::new(call, Level::Oz))
    }

    fn compile(&self, Start { sources, reference }: Start) -> Result<Option<Lowered>> {
        let compiler = self.0.compiler(&sources[0], reference.clone())?;
        compiler.outline.pipeline.as_ref().map_err(Error::input)?;
        let choices = compiler.admitted(&Choices::for_module(preset_choices(&compiler.outline.triple)));
        if choices.is_empty() || compiler.outline.functions.is_empty() {
            return Ok(None);
        }
        let is_small = |ours: &Lowered| reference.as_ref().is_some_and(|it| gcc::check_size(it, &ours.object).is_ok());
        match compiler.compile(&choices) {
            // Nobody has tuned this file, so it is no news that the guards or its size favour clang's code.
            Err(error) if error.kind == ErrorKind::Refused => Ok(None),
            lowered => Ok(Some(lowered?).filter(is_small)),
        }
    }
}

impl Guide for Preset<'_> {
    type Entry = ();

    const NAME: &'static str = "preset";
    const IS_TUNED: bool = false;

    fn workshop(&self) -> &Workshop<'_> {
        &self.0
    }

    fn whole_program(&self) -> Option<usize> {
        None
    }

    fn known(&self, arguments: &Arguments) -> Result<Vec<Known<()>>> {
        let inputs = compiled_inputs(arguments, &self.0.call.directory).into_iter();
        let sources = inputs.filter(|(_, source)| source.clang_input().is_some());
        Ok(sources.map(|(place, source)| Known { entry: (), places: vec![place], sources: vec![source] }).collect())
    }

    fn narrowed(&self, known: &Known<()>, _: &Source) -> Result<Known<()>> {
        Ok(known.clone())
    }

    fn could_win(&self, _: &Known<()>) -> Result<bool> {
        Ok(true)
    }

    fn object(&self, known: &Known<()>, start: Start, _: Option<Link>) -> Result<Guided> {
        let compiled = self.unless_unfit(known, self.compile(start))?;
        Ok(compiled.map_or(Guided::Unfit, |ours| ours.map_or(Guided::Clangs, Guided::Ours)))
    }
}
