//! A whole run of the tuner: the baselines, the search, and the last checks.

use std::time::{Duration, Instant};

use irgym_protocol::{Digest, Error, ErrorKind, Notice, Result};

use crate::evaluate::evaluator::Evaluator;
use crate::evaluate::noise::Ratio;
use crate::evaluate::project::Project;
use crate::evaluate::unit::Unit;
use crate::folder::Folder;
use crate::image::advice::advise;
use crate::image::record::Record;
use crate::options::Options;
use crate::recipe::{FileRecipe, left_out_note};
use crate::report::Outcome;
use crate::report::outputs::{Chosen, outcome};
use crate::report::stack::StackGauge;
use crate::search::credit::Progress;
use crate::search::file::Search;
use crate::search::schedule::Schedule;
use crate::source::Source;

/// Saving may take this long, and this share of the time beyond it. On a slow disk a save then waits for a later round.
const SAVING: (Duration, f64) = (Duration::from_millis(500), 0.01);

/// Tunes the sources, and writes their objects, `recipe.json` and `report.html` to `options.output` as they improve.
///
/// Ctrl-C during the search is no error: the best result so far is written, and the outcome says `interrupted`.
pub fn tune(sources: &[Source], options: &Options, progress: &dyn Fn(&Progress)) -> Result<Outcome> {
    let started = Instant::now();
    options.check()?;
    if sources.is_empty() {
        return Err(Error::usage("there is nothing to tune: give at least one file"));
    }
    let record = record_among(sources, options)?;
    let options = &if record.is_some() { options.for_record()? } else { options.clone() };
    let sources = &if record.is_some() { Vec::new() } else { crate::selection::tunable(sources, options)? };
    let mut folder = Folder::open(options)?;
    let mut project = match &record {
        Some(record) => Project::of_record(record, options)?,
        None => Project::load(&folder.in_order(sources, options)?, options)?,
    };
    folder.admit(&mut project, sources)?;

    let project = &project;
    let searches = searches(project, &folder.starts);
    let mut schedule = Schedule::new(searches, project, started, folder.room(project)?, progress);
    // Until this is through, what an earlier run wrote is better than anything that we have.
    schedule.start()?;
    let gauge = StackGauge::new(project);
    let outcome = |schedule: &Schedule, chosen: &Chosen| {
        let mut outcome = outcome(project, schedule, chosen);
        gauge.report(&chosen.bests, &mut outcome);
        outcome
    };
    let mut save = |schedule: &Schedule| {
        let chosen = so_far(schedule);
        folder.save(project, &chosen.bests, &mut outcome(schedule, &chosen))
    };
    save(&schedule)?;
    record.iter().for_each(Record::outdate_objects);
    let (mut saved, mut spent, mut has_failed) = (schedule.changes, Duration::ZERO, false);
    let mut checkpoint = |schedule: &Schedule| {
        if schedule.changes == saved || spent > SAVING.0 + started.elapsed().mul_f64(SAVING.1) {
            return;
        }
        let began = Instant::now();
        match save(schedule) {
            Ok(()) => (saved, has_failed) = (schedule.changes, false),
            // Stopping would lose the gain for certain, and the disk may have room again later.
            Err(error) if !std::mem::replace(&mut has_failed, true) => {
                let error = error.context("the latest gain is not saved yet, and the search goes on");
                (options.notify)(&Notice::Warning(error.message));
            }
            Err(_) => {}
        }
        spent += began.elapsed();
    };
    let searched = schedule.search(&mut checkpoint).and_then(|()| schedule.finish(&mut checkpoint));

    let mut chosen = so_far(&schedule);
    let settled = searched.and_then(|()| settle(project, &mut chosen));
    let settled = settled.and_then(|()| look_over_image(project, &schedule, &mut chosen));
    let mut outcome = outcome(&schedule, &chosen);
    outcome.is_final = settled.is_ok();
    outcome.interrupted = settled.as_ref().is_err_and(|error| error.kind == ErrorKind::Interrupted);
    // Even a failure of the machine leaves the best result behind.
    folder.save(project, &chosen.bests, &mut outcome)?;
    if outcome.interrupted { Ok(outcome) } else { settled.map(|()| outcome) }
}

/// The record, if a folder is what is to be tuned.
fn record_among(sources: &[Source], options: &Options) -> Result<Option<Record>> {
    match sources.iter().find(|source| source.directory.join(source.file_name()).is_dir()) {
        None if options.image.is_none() && options.keep.is_empty() => Ok(None),
        None => Err(Error::usage("--image and --keep are for a folder that `irgym cc --record` has written")),
        Some(only) if sources.len() == 1 => Record::open(&only.directory.join(only.file_name())).map(Some),
        Some(folder) => Err(Error::usage(format_args!("{} is a folder, and a record is tuned alone", folder.input))),
    }
}

/// `starts` has the entries of earlier runs that each goes on from.
fn searches<'a>(project: &'a Project, starts: &[Vec<FileRecipe>]) -> Vec<Search<'a>> {
    let Project { cost, units, options, .. } = project;
    let left_out = units.iter().zip(starts).flat_map(|(unit, earlier)| {
        earlier.iter().flat_map(|file| file.choices.parts()).map(|part| part.1).filter(|it| !unit.compiler.admits(it))
    });
    left_out_note(left_out).into_iter().for_each(|note| (options.notify)(&Notice::Warning(note)));
    let search = |(unit, earlier): (&'a Unit, &Vec<FileRecipe>)| {
        // A resumed search must not retrace the last one.
        let seed = Digest::of_value(&(options.seed, earlier.iter().map(|file| file.evaluations).max()));
        let seed = u64::from_le_bytes(*seed.0.first_chunk().expect("a digest is longer"));
        let resumed = earlier.iter().map(|file| file.choices.clone()).collect();
        Search::new(Evaluator::new(unit, cost, units.len()), options, resumed, seed)
    };
    units.iter().zip(starts).map(search).collect()
}

fn so_far(schedule: &Schedule) -> Chosen {
    let (noise, run_time, regions, advice) = Default::default();
    Chosen { bests: schedule.bests(), total: schedule.total, noise, run_time, regions, advice }
}

/// For a record, finds what the result takes of each region, and what the user's own flags could save.
fn look_over_image(project: &Project, schedule: &Schedule, chosen: &mut Chosen) -> Result<()> {
    let Some(image) = &project.units[0].image else { return Ok(()) };
    chosen.regions = image.linked(chosen.bests[0].as_ref().map(|best| &best.object))?.command.regions()?;
    if let Some(trial) = schedule.searches().find_map(|search| search.current.as_ref()) {
        chosen.advice = advise(image, &project.cost, trial, chosen.total)?;
    }
    Ok(())
}

/// Takes the last measurements, and goes back to the baseline if they show no gain or too much slowdown.
fn settle(project: &Project, chosen: &mut Chosen) -> Result<()> {
    let (bests, none) = (&chosen.bests, vec![None; chosen.bests.len()]);
    if bests.iter().all(Option::is_none) {
        return Ok(());
    }
    let stands = if project.cost.is_noisy {
        chosen.noise.insert(Ratio::interleaved(|| project.measure(&none), || project.measure(bests))?).high < 1.0
    } else if let Some(checker) = project.checker.as_ref().filter(|_| chosen.total < project.baseline()) {
        let timer = |bests: &[_]| checker.timer(&project.products(&project.objects(bests))?);
        let timers = timer(&none)?.zip(timer(bests)?);
        chosen.run_time = timers.map(|(old, new)| Ratio::interleaved(old, new)).transpose()?;
        let is_too_slow = |ratio: &mut Ratio| project.options.max_slowdown.is_some_and(|most| ratio.low > 1.0 + most);
        let too_slow = chosen.run_time.take_if(is_too_slow).inspect(|ratio| {
            let slowdown = Outcome::change(1.0, ratio.median);
            let warning =
                format!("timed again, the best candidate runs {slowdown}, past --max-slowdown, so the baseline stands");
            (project.options.notify)(&Notice::Warning(warning));
        });
        too_slow.is_none()
    } else {
        chosen.total < project.baseline()
    };
    if !stands {
        (chosen.bests, chosen.total) = (none, project.baseline());
    }
    Ok(())
}
