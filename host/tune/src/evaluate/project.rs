//! All the files of one run, with their baselines and the commands that build them together.

use std::sync::Arc;
use std::time::Duration;

use irgym::{Engine, Pool, in_parallel};
use irgym_process::{Scratch, files, text};
use irgym_protocol::choices::Choices;
use irgym_protocol::compile::Bytes;
use irgym_protocol::{Error, Notice, Result};
use irgym_toolchain::check::{Checker, Commands};
use irgym_toolchain::words::to_text;
use irgym_toolchain::{Language, build};

use super::compiler::Compiler;
use super::cost::Cost;
use super::evaluator::Trial;
use super::unit::{Compiled, Loaded, Unit, among, write_all};
use super::whole::{self, Link};
use crate::image::record::Record;
use crate::image::subject;
use crate::options::Options;
use crate::source::Source;

/// A compile that takes this much longer than clang's has hung.
const HANG_FACTOR: u32 = 30;
const SHORTEST_HANG: Duration = Duration::from_secs(10);

/// For each unit, what beats its baseline, if anything does.
pub(crate) type Bests = Vec<Option<Arc<Trial>>>;

pub(crate) struct Project<'a> {
    pub options: &'a Options,
    pub cost: Cost,
    pub units: Vec<Unit>,
    pub checker: Option<Checker>,
    /// The words of the build command.
    build: Vec<String>,
    /// Has the objects that a plugin's build links with the one that it measures.
    scratch: Scratch,
}

impl<'a> Project<'a> {
    pub fn of_record(record: &Record, options: &'a Options) -> Result<Self> {
        let cost = Cost::resolve(options, true)?;
        let (unit, checker) = subject::load(record, &cost, options)?;
        Self { options, cost, units: vec![unit], checker: Some(checker), build: Vec::new(), scratch: Scratch::new()? }
            .with_warnings()
    }

    /// Says what of the baseline a candidate is held to.
    fn with_warnings(self) -> Result<Self> {
        let warn = |text| (self.options.notify)(&Notice::Warning(text));
        if let Some(status @ 1..) = self.checker.as_ref().and_then(Checker::status) {
            warn(format!("the baseline's run exits with status {status}, and a candidate only has to do the same"));
        }
        for unit in &self.units {
            let excess = unit.excess(&self.cost, &unit.compiler, &Choices::default(), &unit.baseline_object);
            let excess = excess.map_err(|error| error.context(format_args!("cannot tune {}", unit.name())))?;
            excess.into_iter().for_each(|it| warn(format!("for the baseline of {}, {it}", unit.name())));
        }
        Ok(self)
    }

    pub fn load(sources: &[Source], options: &'a Options) -> Result<Self> {
        let (mut cost, root) = (Cost::resolve(options, false)?, files::current_directory()?);
        let (stage, timeout) = (options.build_stage(), options.settings().timeout);
        let built = |source: &Source| match &stage {
            Some((text, stage)) => source.built_by(stage, text, timeout),
            None => Ok(source.clone()),
        };
        let sources = &in_parallel(options.jobs, sources, built).into_iter().collect::<Result<Vec<_>>>()?;
        let groups: Vec<_> = sources.chunks(if options.whole_program { sources.len() } else { 1 }).collect();
        if !cost.may_use_commands {
            cost.check_total(groups.len())?;
        }
        let loaded = in_parallel(options.jobs, &groups, |sources| Loaded::new(sources, &cost, options));
        let loaded = loaded.into_iter().collect::<Result<Vec<_>>>()?;

        let mut settings = options.settings();
        let slowest = loaded.iter().map(|loaded| loaded.elapsed).max().unwrap_or_default();
        let only_compiles = !cost.uses_commands && !cost.may_use_commands;
        if only_compiles && !options.whole_program && sources.iter().all(|source| source.clang_input().is_some()) {
            settings.timeout = settings.timeout.min(SHORTEST_HANG + slowest * HANG_FACTOR);
        }
        let pool =
            Arc::new(Pool::new(&Engine::without_plugins(settings), options.jobs).stopped_by(options.stop.clone()));
        let compilers = pool.each(&loaded, |loaded| loaded.compiler(&pool, &cost, options));
        let mut compilers = compilers.into_iter().collect::<Result<Vec<_>>>()?;
        for passes in &options.pipelines {
            compilers[0].check_passes(passes)?;
        }

        let given = options.commands();
        let run = given.run.as_ref();
        // A link that names no target is for that of the sources.
        let target = sources[0].flags.target().filter(|_| !compilers[0].program.data().sources.is_empty()).map(to_text);
        let stage = stage.filter(|_| target.is_some());
        let completed = stage.and_then(|(_, stage)| stage.completed(&sources[0].flags, target.as_deref(), None));
        let build = given
            .build
            .clone()
            .map(|typed| completed.unwrap_or(typed))
            .or_else(|| run.map(|_| plain_build(sources, &compilers)));
        let directory = options.engine.project.as_ref().map_or(&*root, irgym::Project::folder);
        let commands = build
            .as_ref()
            .map(|build| Commands::new(build, run.map(String::as_str), directory, timeout))
            .transpose()?;
        let build = build.and_then(|build| text::shell_split(&build)).unwrap_or_default();
        if let Some(commands) = &commands {
            let run = |object: &Bytes| commands.build(std::slice::from_ref(object))?.output();
            let names_lld = whole::names_lld(&build);
            whole::fit_to_link(&mut compilers[0], Link { wrapped: commands.wrapped()?, names_lld, run: &run })?;
        }

        let pairs: Vec<_> = loaded.iter().zip(compilers).collect();
        let compiled = pool.each(&pairs, |(loaded, it)| loaded.compile(it.clone(), options));
        let mut compiled = compiled.into_iter().collect::<Result<Vec<_>>>()?;
        let objects: Vec<_> = compiled.iter().map(|compiled| compiled.object.clone()).collect();
        let checker = commands.map(|commands| Checker::new(commands, &objects, options.max_slowdown)).transpose()?;
        if !options.exports.is_empty() && !compiled[0].compiler.hides_symbols() {
            let warning = "the build may use any of the program's symbols, so all are kept, and not just the exports";
            (options.notify)(&Notice::Warning(warning.into()));
        }

        if cost.may_use_commands {
            let built = pool.each(&compiled, |compiled| compiled.is_built_for(&cost, run.is_some()));
            if built.into_iter().collect::<Result<Vec<_>>>()?.contains(&true) {
                cost.measure_by_building();
            }
            cost.check_total(compiled.len())?;
        }
        let scratch = Scratch::new()?;
        if cost.uses_commands {
            let paths = write_all(&scratch, &objects)?;
            for (index, Compiled { compiler, .. }) in compiled.iter_mut().enumerate() {
                compiler.program =
                    among(&compiler.program, &build, run, &[&paths[..index], &paths[index + 1..]].concat());
            }
        }
        let threads = if cost.runs_alone() { 1 } else { options.jobs };
        let measured = in_parallel(threads, &compiled, |compiled| compiled.measure(&cost));
        let units = compiled.into_iter().zip(measured).map(|(compiled, measured)| compiled.into_unit(measured?, &root));
        let project = Self { units: units.collect::<Result<_>>()?, options, cost, checker, build, scratch };
        if !project.baseline().is_finite() {
            return Err(Error::plugin(format_args!("the sum of {} is not a finite number", project.cost.name)));
        }
        project.with_warnings()
    }

    /// The cost of all the baseline's objects.
    pub fn baseline(&self) -> f64 {
        let costs = self.units.iter().map(|unit| unit.baseline.cost);
        if self.cost.adds_up { costs.sum() } else { self.units[0].baseline.cost }
    }

    pub fn objects(&self, bests: &[Option<Arc<Trial>>]) -> Vec<Bytes> {
        let object = |(unit, best): (&Unit, &Option<Arc<Trial>>)| {
            best.as_ref().map_or(&unit.baseline_object, |best| &best.object).clone()
        };
        self.units.iter().zip(bests).map(object).collect()
    }

    /// What these objects are run and saved as: themselves, or for a record, their image.
    pub fn products(&self, objects: &[Bytes]) -> Result<Vec<Bytes>> {
        let product =
            |(unit, object): (&Unit, &Bytes)| unit.image.as_ref().map_or(Ok(object.clone()), |it| it.image(object));
        self.units.iter().zip(objects).map(product).collect()
    }

    /// The cost of all the objects together, measured afresh.
    pub fn measure(&self, bests: &[Option<Arc<Trial>>]) -> Result<f64> {
        let objects = self.objects(bests);
        let (plain, queries) = (Choices::default(), &self.cost.queries);
        let measure = |index: usize, compiler: &Compiler| {
            let choices = bests[index].as_ref().map_or(&plain, |best| &best.choices);
            Ok(self.cost.read(&compiler.observe(choices, &objects[index], queries)?)?.cost)
        };
        if !self.cost.uses_commands {
            return self.units.iter().enumerate().map(|(index, unit)| measure(index, &unit.compiler)).sum();
        }
        let (first, others) = (&self.units[0].compiler, write_all(&self.scratch, &objects[1..])?);
        let program = among(&first.program, &self.build, self.options.commands().run.as_ref(), &others);
        measure(0, &Compiler { program, ..first.clone() })
    }
}

/// The build of a program that has only a run command.
fn plain_build(sources: &[Source], compilers: &[Compiler]) -> String {
    let names = compilers.iter().flat_map(|compiler| &compiler.outline.functions).map(|function| &*function.name);
    let has_cxx = sources.iter().any(|source| source.flags.language_of(&source.input) == Language::Cxx);
    build::default_link(&compilers[0].outline.triple, &sources[0].flags, has_cxx || build::are_cxx(names))
}
