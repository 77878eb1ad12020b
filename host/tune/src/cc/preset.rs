//! Compiles every source of a command with the choices that make most programs smaller, with an advisor's, or both.

use std::sync::Arc;

use irgym_protocol::choices::Choices;
use irgym_protocol::compile::Lowered;
use irgym_protocol::{Advisor, Error, ErrorKind, Level, Result};
use irgym_toolchain::{Arguments, gcc};

use super::Call;
use super::guide::{Guide, Guided, Known, Start, Workshop, compiled_inputs};
use crate::evaluate::compiler::Compiler;
use crate::evaluate::whole::Link;
use crate::search::offer::preset_choices;
use crate::source::Source;

pub(super) struct Preset<'a> {
    workshop: Workshop<'a>,
    /// Otherwise only the advisor chooses, and its code stands whatever its size.
    is_for_size: bool,
    advisor: Option<Arc<Advisor>>,
}

impl<'a> Preset<'a> {
    pub fn for_size(call: &'a Call<'a>) -> Result<Self> {
        Self::new(call, Level::Oz, true)
    }

    pub fn of_advisor(call: &'a Call<'a>, level: Level) -> Result<Self> {
        Self::new(call, level, false)
    }

    fn new(call: &'a Call<'a>, level: Level, is_for_size: bool) -> Result<Self> {
        let workshop = Workshop::new(call, level);
        let advisor = workshop.pool.with(|engine| engine.advisor(&call.settings.options))?;
        Ok(Self { workshop, is_for_size, advisor })
    }

    fn prepare(&self, Start { sources, reference }: Start) -> Result<(Compiler, Choices)> {
        let compiler = self.workshop.compiler(&sources[0], reference)?;
        compiler.outline.pipeline.as_ref().map_err(Error::input)?;
        let preset = if self.is_for_size { preset_choices(&compiler.outline.triple) } else { Vec::new() };
        let choices = compiler.admitted(&Choices::for_module(preset));
        Ok((compiler, choices))
    }

    fn compile(&self, compiler: &Compiler, choices: &Choices) -> Result<Guided> {
        if choices.is_empty() || compiler.outline.functions.is_empty() {
            return Ok(Guided::Clangs);
        }
        let reference = compiler.setup.reference.as_ref();
        let is_small = |ours: &Lowered| reference.is_some_and(|it| gcc::check_size(it, &ours.object).is_ok());
        match compiler.compile(choices) {
            // Nobody has tuned this file, so it is no news that the guards or its size favour clang's code.
            Err(error) if error.kind == ErrorKind::Refused && self.advisor.is_none() => Ok(Guided::Clangs),
            Ok(ours) if self.is_for_size && !is_small(&ours) => Ok(Guided::Clangs),
            lowered => lowered.map(Guided::Ours),
        }
    }
}

impl Guide for Preset<'_> {
    type Entry = ();

    const IS_TUNED: bool = false;

    fn name(&self) -> &'static str {
        if self.is_for_size { "preset" } else { "advisor" }
    }

    fn workshop(&self) -> &Workshop<'_> {
        &self.workshop
    }

    fn whole_program(&self) -> Option<usize> {
        None
    }

    fn known(&self, arguments: &Arguments) -> Result<Vec<Known<()>>> {
        let inputs = compiled_inputs(arguments, &self.workshop.call.directory).into_iter();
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
        let Some((compiler, choices)) = self.unless_unfit(known, self.prepare(start))? else {
            return Ok(Guided::Unfit);
        };
        // A build that has asked for an advisor must not go on without it.
        let advised = self.advisor.as_ref().map(|advisor| compiler.consult(&choices, advisor)).transpose();
        let advised = advised.map_err(|error| error.context(format_args!("cannot compile {}", known.name())))?;
        Ok(self.unless_unfit(known, self.compile(&compiler, &advised.unwrap_or(choices)))?.unwrap_or(Guided::Unfit))
    }
}
