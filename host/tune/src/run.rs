//! A whole run of the tuner: the baselines, the search, and the last checks.

use std::time::Instant;

use irgym_protocol::choices::Choice;
use irgym_protocol::{Digest, Error, ErrorKind, Notice, Result};

use crate::evaluate::evaluator::Evaluator;
use crate::evaluate::noise::Ratio;
use crate::evaluate::project::{Bests, Project};
use crate::evaluate::unit::Unit;
use crate::options::Options;
use crate::recipe::{FileRecipe, Recipe, left_out_note};
use crate::report::{Outcome, outputs};
use crate::search::credit::Progress;
use crate::search::file::Search;
use crate::search::schedule::Schedule;
use crate::source::Source;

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

    let Project { cost, units, .. } = &project;
    let earlier: Vec<_> = units.iter().map(|unit| resumable(&project, earlier.as_ref(), unit)).collect();
    let left_out = units.iter().zip(&earlier).flat_map(|(unit, earlier)| {
        earlier.iter().flat_map(|file| file.choices.parts()).map(|part| part.1).filter(|it| !unit.compiler.admits(it))
    });
    left_out_note(left_out).into_iter().for_each(|note| (options.notify)(&Notice::Warning(note)));
    let search = |(unit, earlier): (_, &Option<&FileRecipe>)| {
        let evaluator = Evaluator::new(unit, cost, units.len());
        // A resumed search must not retrace the last one.
        let seed = Digest::of_value(&(options.seed, earlier.map(|file| file.evaluations)));
        let seed = u64::from_le_bytes(*seed.0.first_chunk().expect("a digest is longer"));
        Search::new(evaluator, options, earlier.map(|file| file.choices.clone()), seed)
    };
    let baseline = project.baseline();
    let searches = units.iter().zip(&earlier).map(search).collect();
    let mut schedule = Schedule::new(searches, options, project.checker.as_ref(), (started, baseline), progress);
    // Until this is through, what an earlier run wrote is better than anything that we have.
    schedule.start()?;
    let searched = schedule.search().and_then(|()| schedule.finish());

    let mut outcome = outputs::outcome(&project);
    let mut bests: Vec<_> = schedule.searches().map(|search| search.best().cloned()).collect();
    let settled = searched.and_then(|()| settle(&project, &mut outcome, &mut bests));
    outcome.interrupted = settled.as_ref().is_err_and(|error| error.kind == ErrorKind::Interrupted);
    if settled.is_err() && !cost.is_noisy {
        outcome.best = schedule.history.last().map_or(baseline, |last| last.best);
    }
    outcome.history = std::mem::take(&mut schedule.history);
    outcome.seconds = started.elapsed().as_secs_f64();
    let searches: Vec<_> = schedule.searches().collect();
    outputs::describe(&mut outcome, &searches, &bests);
    outputs::write(&project, &outcome, &bests, &earlier)?;
    // Even a failure of the machine leaves the best result behind.
    if outcome.interrupted { Ok(outcome) } else { settled.map(|()| outcome) }
}

/// An edited file resumes too, since its old choices are only kept if they still win.
fn resumable<'r>(project: &Project, earlier: Option<&'r Recipe>, unit: &Unit) -> Option<&'r FileRecipe> {
    let files = &earlier.filter(|recipe| recipe.cost == project.cost.name)?.files;
    let file =
        files.iter().find(|file| file.object == unit.object_name && file.target == unit.compiler.outline.triple)?;
    let choices = unit.compiler.admitted(&file.choices);
    let is_stock = choices.functions.is_empty() && choices.module.iter().all(Choice::is_stock);
    let is_checked = !choices.has_tried_passes() || project.options.commands().run.is_some();
    ((is_stock || !project.options.stock) && is_checked).then_some(file)
}

/// Takes the last measurements, and goes back to the baseline if they show no gain or too much slowdown.
fn settle(project: &Project, outcome: &mut Outcome, bests: &mut Bests) -> Result<()> {
    let none = vec![None; bests.len()];
    if bests.iter().all(Option::is_none) {
        return Ok(());
    }
    if project.cost.is_noisy {
        let ratio = Ratio::interleaved(|| project.measure(&none), || project.measure(bests))?;
        (outcome.baseline, outcome.noise) = (ratio.old, Some(ratio));
        outcome.best = ratio.old * if ratio.high < 1.0 { ratio.median } else { 1.0 };
    } else {
        outcome.best = project.measure(bests)?.min(outcome.baseline);
    }
    if outcome.best == outcome.baseline {
        *bests = none;
    } else if let Some(checker) = project.checker.as_ref().filter(|_| !project.cost.is_noisy) {
        let timers = checker.timer(&project.objects(&none))?.zip(checker.timer(&project.objects(bests))?);
        outcome.run_time = timers.map(|(old, new)| Ratio::interleaved(old, new)).transpose()?;
        if let (Some(ratio), Some(most)) = (outcome.run_time, project.options.max_slowdown)
            && ratio.low > 1.0 + most
        {
            let slowdown = Outcome::change(1.0, ratio.median);
            let warning =
                format!("timed again, the best candidate runs {slowdown}, past --max-slowdown, so the baseline stands");
            (project.options.notify)(&Notice::Warning(warning));
            (outcome.best, outcome.run_time, *bests) = (outcome.baseline, None, none);
        }
    }
    Ok(())
}
