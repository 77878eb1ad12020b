//! A whole run of the tuner: baselines, the search, the last checks and the files that it leaves.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use irgym_process::{Scratch, files, text};
use irgym_protocol::{Digest, Error, ErrorKind, Notice, Result};

use crate::check::{Checker, Commands};
use crate::compiler::Compiler;
use crate::cost::Cost;
use crate::evaluator::{Evaluator, Trial};
use crate::recipe::{FileRecipe, Recipe, left_out_note, number, structure_text};
use crate::schedule::Schedule;
use crate::search::Search;
use crate::unit::{Compiled, Loaded, Unit, among, write_all};
use crate::workers::{Bytes, Workers, in_parallel};
use crate::{FileOutcome, Options, Outcome, Progress, Ratio, Settings, Source, report, stock, whole};

/// A compile that takes this much longer than clang's has hung.
const HANG_FACTOR: u32 = 30;
const SHORTEST_HANG: Duration = Duration::from_secs(10);

struct Project<'a> {
    options: &'a Options,
    cost: Cost,
    workers: Workers,
    units: Vec<Unit>,
    checker: Option<Checker>,
    /// The words of the build command.
    build: Vec<String>,
    /// Has the objects that a plugin's build links with the one that it measures.
    scratch: Scratch,
}

/// Tunes the sources, and writes their objects, `recipe.json` and `report.html` to `options.output`.
///
/// Ctrl-C during the search is no error: the best result so far is written, and the outcome says `interrupted`.
pub fn tune(sources: &[Source], options: &Options, progress: &dyn Fn(&Progress)) -> Result<Outcome> {
    let started = Instant::now();
    options.check()?;
    if sources.is_empty() {
        return Err(Error::usage("there is nothing to tune: give at least one file"));
    }
    if options.output.exists() && !options.output.is_dir() {
        return Err(Error::input(format_args!("cannot write to {}: it is not a folder", options.output.display())));
    }
    let recipe_path = options.output.join("recipe.json");
    let earlier = (options.resume && recipe_path.exists()).then(|| Recipe::read(&recipe_path)).transpose();
    let earlier = earlier.map_err(|error| error.note("give --fresh to start over"))?;
    let project = Project::load(sources, options)?;
    std::fs::create_dir_all(&options.output).map_err(|cause| Error::io("create", &options.output, cause))?;

    let Project { cost, workers, units, .. } = &project;
    let earlier: Vec<_> = units.iter().map(|unit| project.resumable(earlier.as_ref(), unit)).collect();
    let left_out = units.iter().zip(&earlier).flat_map(|(unit, earlier)| {
        earlier.iter().flat_map(|file| file.settings.parts()).map(|part| part.1).filter(|it| !unit.compiler.admits(it))
    });
    left_out_note(left_out).into_iter().for_each(|note| (options.notify)(&Notice::Warning(note)));
    let search = |(unit, earlier): (_, &Option<&FileRecipe>)| {
        let evaluator = Evaluator::new(unit, cost, workers, units.len());
        // A resumed search must not retrace the last one.
        let seed = Digest::of_value(&(options.seed, earlier.map(|file| file.evaluations)));
        let seed = u64::from_le_bytes(*seed.0.first_chunk().expect("a digest is longer"));
        Search::new(evaluator, options, earlier.map(|file| file.settings.clone()), seed)
    };
    let baseline =
        if cost.uses_commands { units[0].baseline.cost } else { units.iter().map(|unit| unit.baseline.cost).sum() };
    let searches = units.iter().zip(&earlier).map(search).collect();
    let mut schedule = Schedule::new(searches, options, project.checker.as_ref(), (started, baseline), progress);
    // Until this is through, what an earlier run wrote is better than anything that we have.
    schedule.start()?;
    let searched = schedule.search().and_then(|()| schedule.finish());

    let mut outcome = project.outcome(baseline);
    let mut bests: Vec<_> = schedule.searches().map(|search| search.best().cloned()).collect();
    let settled = searched.and_then(|()| project.settle(&mut outcome, &mut bests));
    outcome.interrupted = settled.as_ref().is_err_and(|error| error.kind == ErrorKind::Interrupted);
    if settled.is_err() && !cost.is_noisy {
        outcome.best = schedule.history.last().map_or(baseline, |last| last.best);
    }
    outcome.history = std::mem::take(&mut schedule.history);
    outcome.seconds = started.elapsed().as_secs_f64();
    let searches: Vec<_> = schedule.searches().collect();
    describe(&mut outcome, &searches, &bests);
    project.write(&outcome, &bests, &earlier)?;
    // Even a failure of the machine leaves the best result behind.
    if outcome.interrupted { Ok(outcome) } else { settled.map(|()| outcome) }
}

impl<'a> Project<'a> {
    fn load(sources: &[Source], options: &'a Options) -> Result<Self> {
        let (cost, root) = (Cost::resolve(options)?, files::current_directory()?);
        let groups: Vec<_> = sources.chunks(if options.whole_program { sources.len() } else { 1 }).collect();
        let loaded = in_parallel(options.jobs, &groups, |sources| Loaded::new(sources, &cost, options));
        let loaded = loaded.into_iter().collect::<Result<Vec<_>>>()?;

        let mut settings = options.settings();
        let slowest = loaded.iter().map(|loaded| loaded.elapsed).max().unwrap_or_default();
        if !cost.uses_commands && !options.whole_program && sources.iter().all(|source| source.clang_input().is_some())
        {
            settings.timeout = settings.timeout.min(SHORTEST_HANG + slowest * HANG_FACTOR);
        }
        let workers = Workers::new(&settings, options.jobs, options.stop.clone());
        let compilers = workers.each(&loaded, |loaded| loaded.compiler(&workers, &cost, options));
        let mut compilers = compilers.into_iter().collect::<Result<Vec<_>>>()?;
        for passes in &options.pipelines {
            compilers[0].check_passes(&workers, passes)?;
        }

        let given = options.commands();
        let run = given.run.as_ref();
        let build = given.build.clone().or_else(|| run.map(|_| default_link(sources, &compilers)));
        let directory = options.engine.project.as_ref().map_or(&*root, irgym::Project::folder);
        let commands = build
            .as_ref()
            .map(|build| Commands::new(build, run.map(String::as_str), directory, options.settings().timeout))
            .transpose()?;
        let build = build.and_then(|build| text::shell_split(&build)).unwrap_or_default();
        if let Some(commands) = &commands {
            whole::fit_to_link(&mut compilers[0], &workers, &build, &|object| commands.image(object))?;
        }

        let pairs: Vec<_> = loaded.iter().zip(compilers).collect();
        let compiled = workers.each(&pairs, |(loaded, it)| loaded.compile(it.clone(), &workers, &cost, options));
        let mut compiled = compiled.into_iter().collect::<Result<Vec<_>>>()?;
        let objects: Vec<_> = compiled.iter().map(|compiled| compiled.object.clone()).collect();
        let checker = commands.map(|commands| Checker::new(commands, &objects, options.max_slowdown)).transpose()?;
        if let Some(status @ 1..) = checker.as_ref().and_then(Checker::status) {
            let warning =
                format!("the baseline's run exits with status {status}, and a candidate only has to do the same");
            (options.notify)(&Notice::Warning(warning));
        }
        if !options.exports.is_empty() && !compiled[0].compiler.hides_symbols() {
            let warning = "the build may use any of the program's symbols, so all are kept, and not just the exports";
            (options.notify)(&Notice::Warning(warning.into()));
        }

        let scratch = Scratch::new()?;
        if cost.uses_commands {
            let paths = write_all(&scratch, "baseline", &objects)?;
            for (index, Compiled { compiler, .. }) in compiled.iter_mut().enumerate() {
                compiler.program =
                    among(&compiler.program, &build, run, &[&paths[..index], &paths[index + 1..]].concat());
            }
        }
        let threads = if cost.runs_alone() { 1 } else { options.jobs };
        let measured = in_parallel(threads, &compiled, |compiled| compiled.measure(&workers, &cost, &options.exports));
        let mut taken = HashSet::new();
        let units = compiled
            .into_iter()
            .zip(measured)
            .map(|(compiled, measured)| compiled.into_unit(measured?, &root, &mut taken));
        Ok(Self { units: units.collect::<Result<_>>()?, options, cost, workers, checker, build, scratch })
    }

    /// An edited file resumes too, since its old choices are only kept if they still win.
    fn resumable<'r>(&self, earlier: Option<&'r Recipe>, unit: &Unit) -> Option<&'r FileRecipe> {
        let files = &earlier.filter(|recipe| recipe.cost == self.cost.name)?.files;
        let file =
            files.iter().find(|file| file.object == unit.object_name && file.target == unit.compiler.survey.triple)?;
        let settings = unit.compiler.admitted(&file.settings);
        let is_stock = settings.functions.is_empty() && settings.module.iter().all(stock::can_say);
        let is_checked = !settings.has_tried_passes() || self.options.commands().run.is_some();
        ((is_stock || !self.options.stock) && is_checked).then_some(file)
    }

    fn outcome(&self, baseline: f64) -> Outcome {
        Outcome {
            cost: self.cost.name.clone(),
            plugin: self.cost.plugin.clone(),
            level: self.cost.level,
            whole_program: self.options.whole_program,
            baseline,
            best: baseline,
            counts: Default::default(),
            validated: self.options.commands().run.is_some(),
            built: self.checker.is_some(),
            run_time: None,
            noise: None,
            seconds: 0.0,
            interrupted: false,
            pruned: false,
            won_by: BTreeMap::new(),
            files: Vec::new(),
            history: Vec::new(),
        }
    }

    fn objects(&self, bests: &[Option<Arc<Trial>>]) -> Vec<Bytes> {
        let object = |(unit, best): (&Unit, &Option<Arc<Trial>>)| {
            best.as_ref().map_or(&unit.baseline_object, |best| &best.object).clone()
        };
        self.units.iter().zip(bests).map(object).collect()
    }

    /// The cost of all the objects together, measured afresh.
    fn measure(&self, bests: &[Option<Arc<Trial>>]) -> Result<f64> {
        let objects = self.objects(bests);
        let measure = |index: usize, program| {
            let module = bests[index].as_ref().map_or(&self.units[index].baseline_module, |best| &best.module);
            Ok(self.cost.measure(&self.workers, program, module.clone(), objects[index].clone())?.cost)
        };
        if !self.cost.uses_commands {
            return self.units.iter().enumerate().map(|(index, unit)| measure(index, &unit.compiler.program)).sum();
        }
        let others = write_all(&self.scratch, "final", &objects[1..])?;
        measure(0, &among(&self.units[0].compiler.program, &self.build, self.options.commands().run.as_ref(), &others))
    }

    /// Takes the last measurements, and goes back to the baseline if they show no gain or too much slowdown.
    fn settle(&self, outcome: &mut Outcome, bests: &mut Vec<Option<Arc<Trial>>>) -> Result<()> {
        let none = vec![None; bests.len()];
        if bests.iter().all(Option::is_none) {
            return Ok(());
        }
        if self.cost.is_noisy {
            let ratio = Ratio::interleaved(|| self.measure(&none), || self.measure(bests))?;
            (outcome.baseline, outcome.noise) = (ratio.old, Some(ratio));
            outcome.best = ratio.old * if ratio.high < 1.0 { ratio.median } else { 1.0 };
        } else {
            outcome.best = self.measure(bests)?.min(outcome.baseline);
        }
        if outcome.best == outcome.baseline {
            *bests = none;
        } else if let Some(checker) = self.checker.as_ref().filter(|_| !self.cost.is_noisy) {
            outcome.run_time = checker.time(&self.objects(&none), &self.objects(bests))?;
            if let (Some(ratio), Some(most)) = (outcome.run_time, self.options.max_slowdown)
                && ratio.low > 1.0 + most
            {
                let slowdown = Outcome::change(1.0, ratio.median);
                let warning = format!(
                    "timed again, the best candidate runs {slowdown}, past --max-slowdown, so the baseline stands"
                );
                (self.options.notify)(&Notice::Warning(warning));
                (outcome.best, outcome.run_time, *bests) = (outcome.baseline, None, none);
            }
        }
        Ok(())
    }

    fn write(&self, outcome: &Outcome, bests: &[Option<Arc<Trial>>], earlier: &[Option<&FileRecipe>]) -> Result<()> {
        let folder: &Path = &self.options.output;
        let mut files = Vec::new();
        for (index, (unit, object)) in self.units.iter().zip(self.objects(bests)).enumerate() {
            files::write(&folder.join(&unit.object_name), &object)?;
            let (file, identity) = (&outcome.files[index], &unit.compiler.survey.identity);
            let settings: Settings = bests[index].as_ref().map(|best| best.settings.clone()).unwrap_or_default();
            files.push(FileRecipe {
                object: unit.object_name.clone(),
                sources: unit.records.clone(),
                target: unit.compiler.survey.triple.clone(),
                structure: structure_text(identity.structure),
                code: Some(identity.code),
                strings: settings.has_tried_passes().then_some(identity.strings),
                baseline: number(file.baseline),
                best: number(file.best),
                evaluations: file.evaluations.saturating_add(earlier[index].map_or(0, |file| file.evaluations)),
                settings,
            });
        }
        let Cost { llvm_version, name, level, .. } = &self.cost;
        let whole = self.units[0].compiler.whole.as_ref();
        let recipe = Recipe {
            version: Recipe::VERSION,
            llvm: llvm_version.clone(),
            cost: name.clone(),
            plugin: Some(self.cost.plugin.clone()),
            level: *level,
            whole_program_exports: whole.map(|whole| whole.exports.clone()),
            wrapped: whole.map(|whole| whole.wrapped.clone()).unwrap_or_default(),
            files,
        };
        recipe.write(&folder.join("recipe.json"))?;
        files::write(&folder.join("report.html"), report::page(outcome).as_bytes())
    }
}

fn describe(outcome: &mut Outcome, searches: &[&Search], bests: &[Option<Arc<Trial>>]) {
    outcome.counts = searches.iter().map(|search| search.evaluator.counts).sum();
    outcome.pruned = searches.iter().zip(bests).all(|(search, best)| search.is_pruned || best.is_none());
    for (search, best) in searches.iter().zip(bests) {
        let unit = search.evaluator.unit;
        for (part, gain) in search.credit.iter().filter(|(_, gain)| best.is_some() && **gain != 0.0) {
            *outcome.won_by.entry(*part).or_default() += gain;
        }
        let (old, new) = (&unit.baseline, best.as_ref().map_or(&unit.baseline, |best| &best.measured));
        let compared = |old: &BTreeMap<String, i64>, new: &BTreeMap<String, i64>| {
            let size = |sizes: &BTreeMap<String, i64>, name| sizes.get(name).copied().unwrap_or(0);
            old.keys().chain(new.keys()).map(|name| (name.clone(), (size(old, name), size(new, name)))).collect()
        };
        let plain = Settings::default();
        let settings = best.as_ref().map_or(&plain, |best| &best.settings);
        let is_kept = |earning: &&crate::Earning| {
            settings.parts().any(|part| part == (earning.function.as_ref(), &earning.choice))
        };
        outcome.files.push(FileOutcome {
            source: unit.name(),
            object: unit.object_name.clone(),
            baseline: old.cost,
            best: new.cost,
            evaluations: search.evaluator.counts.evaluations,
            restraint: unit.compiler.survey.restraint.as_ref().map(ToString::to_string),
            stock_commands: stock::commands(unit, settings),
            earnings: search.earnings.iter().filter(is_kept).cloned().collect(),
            sections: compared(&old.sections, &new.sections),
            functions: compared(&old.functions, &new.functions),
        });
    }
}

/// The build of a program that has only a run command.
fn default_link(sources: &[Source], compilers: &[Compiler]) -> String {
    let mut functions = compilers.iter().flat_map(|compiler| &compiler.survey.functions);
    let is_cpp = |source: &Source| [".cc", ".cpp", ".cxx", ".C"].iter().any(|ending| source.input.ends_with(ending));
    let is_cpp = sources.iter().any(is_cpp) || functions.any(|function| function.name.starts_with("_Z"));
    let (driver, target) = (if is_cpp { "$CXX" } else { "$CC" }, &compilers[0].survey.triple);
    let flags = text::shell_join(&sources[0].flags);
    format!("{driver} --target={target} -Qunused-arguments $OBJ {flags} -lm -o $OUT")
}
