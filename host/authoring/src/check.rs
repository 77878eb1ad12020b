//! Runs a plugin on sample modules, to find what its users would otherwise find.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use irgym::split::{self, Splitter};
use irgym::{Engine, Env, Error, ErrorKind, Format, Plugin, PluginKind, Program, Result, Settings, State, Value};
use irgym_protocol::ask::PluginMemory;
use irgym_script::{Run, Script};

const SAMPLES: [(&str, &[u8]); 5] = [
    ("an empty module", include_bytes!("../samples/empty.ll")),
    ("a module of declarations", include_bytes!("../samples/declarations.ll")),
    ("a small loop", include_bytes!("../samples/loop.ll")),
    ("builtin/crc32", include_bytes!("../../datasets/builtin/crc32.bc")),
    ("builtin/json", include_bytes!("../../datasets/builtin/json.bc")),
];

/// Enough for a greedy search to get through a round or two. A limit on time would make its result vary.
const SCRIPT_STEPS: u64 = 200;

/// The start of an imported interface's name, and what it lets a plugin do.
const CAPABILITIES: [(&str, &str); 10] = [
    ("irgym:ir/", "read the module"),
    ("irgym:analysis/", "read the module"),
    ("irgym:advice/call-site", "read the module"),
    ("irgym:symbols/", "read the module"),
    ("irgym:build/objects", "read the module's object code"),
    ("irgym:machine/", "read the module's object code"),
    ("irgym:spaces/", "read the spaces that it names, with no grant of theirs that it lacks"),
    ("irgym:script/", "drive environments"),
    ("irgym:build/commands", "use the build and run commands, if granted with --build and --run"),
    ("irgym:files/", "read a folder, if granted with --allow-read"),
];

pub struct Report {
    pub plugin: Arc<Plugin>,
    /// What it can do besides logging, judging by its imports.
    pub capabilities: Vec<&'static str>,
    pub samples: usize,
    /// The most that its memories and tables held, in bytes. Known for observers.
    pub memory: Option<u64>,
    /// One for each space, or one in all for a plugin of another kind.
    pub trials: Vec<Trial>,
}

pub struct Trial {
    pub name: String,
    /// The longest that one sample took, once the plugin was loaded. It includes the work done for it by the host.
    pub slowest: Duration,
    pub outcome: Outcome,
}

pub enum Outcome {
    Passed,
    /// It needs a grant that was not given.
    Skipped(Error),
    Failed(Error),
}

/// Checks the plugin in `file` on `programs`, or on irgym's own samples if there are none.
pub fn check(file: &Path, programs: Vec<Program>, mut settings: Settings) -> Result<Report> {
    settings.plugins.push(file.into());
    // A second worker sees the samples in the opposite order, which shows up state kept between calls.
    let engines = [Engine::new(settings.clone())?, Engine::new(settings.clone())?];
    let plugin = engines[0].catalog()?.plugin(&engines[0].describe(file)?.manifest.to_string())?.clone();
    let programs = if programs.is_empty() { samples(&engines[0])? } else { programs };
    programs.iter().try_for_each(|program| Env::on(&engines[0], program.clone()).map(drop))?;

    let manifest = &plugin.manifest;
    let mut trials = Vec::new();
    for space in &manifest.spaces {
        let name = format!("{manifest}:{}", space.name);
        let observe = |engine: &Engine, program: &Program| {
            let mut env = Env::on(engine, program.clone())?;
            timed(|| env.observe(&name).map(Arc::<Value>::unwrap_or_clone))
        };
        trials.push(trial(&space.name, space.deterministic, &engines, &programs, observe)?);
    }
    if manifest.kind == PluginKind::Splitter {
        let mut splitter = Splitter::default();
        splitter.plugin = Some(manifest.to_string());
        let plan = |engine: &Engine, program: &Program| {
            let (pieces, time) = timed(|| split::pieces(&mut State::new(engine, program), &splitter))?;
            Ok((pieces.into_iter().map(|piece| piece.bitcode).collect::<Vec<_>>(), time))
        };
        trials.push(trial("plan", true, &engines, &programs, plan)?);
    }
    if manifest.kind == PluginKind::Script {
        let scripts = [Script::load(file, settings.clone())?, Script::load(file, settings.clone())?];
        let mut short = Run::default();
        short.budget.steps = SCRIPT_STEPS;
        let run = |script: &Script, program: &Program| timed(|| Ok(script.run(program, &short)?.value));
        trials.push(trial("run", true, &scripts, &programs, run)?);
    }
    if manifest.kind == PluginKind::Advisor {
        settings.advisor = Some(file.into());
        let engines = [Engine::new(settings.clone())?, Engine::new(settings)?];
        let decide = |engine: &Engine, program: &Program| {
            let mut env = Env::on(engine, program.clone())?;
            timed(|| env.step("clang<Oz>").map(|_| env.actions().to_vec()))
        };
        trials.push(trial("inline", true, &engines, &programs, decide)?);
    }
    let memory = engines[0].call(PluginMemory { plugin: plugin.source.digest })?;
    let memory = (manifest.kind == PluginKind::Observer).then_some(memory);
    let is_imported = |(start, _): &(&str, &str)| manifest.imports.iter().any(|name| name.starts_with(start));
    let mut capabilities: Vec<_> = CAPABILITIES.into_iter().filter(is_imported).map(|(_, meaning)| meaning).collect();
    capabilities.dedup();
    Ok(Report { capabilities, samples: programs.len(), memory, trials, plugin })
}

fn samples(engine: &Engine) -> Result<Vec<Program>> {
    let mut programs = SAMPLES.iter().map(|(name, ir)| Program::from_ir(name, *ir)).collect::<Result<Vec<_>>>()?;
    let largest = programs[SAMPLES.len() - 1].clone();
    let mut env = Env::on(engine, largest.clone())?;
    env.step("clang<Oz>")?;
    programs.push(largest.with_ir(&format!("{} after -Oz", largest.name()), env.export(Format::Bitcode)?));
    Ok(programs)
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let started = Instant::now();
    work().map(|result| (result, started.elapsed()))
}

/// Stops at the first problem, so that a plugin that hangs costs one time limit and not one for each sample.
fn trial<Runner, T: PartialEq>(
    name: &str,
    deterministic: bool,
    [first, second]: &[Runner; 2],
    programs: &[Program],
    run: impl Fn(&Runner, &Program) -> Result<(T, Duration)>,
) -> Result<Trial> {
    let mut slowest = Duration::ZERO;
    let mut attempt = || {
        let expected = programs.iter().map(|program| Ok(run(first, program)?.0)).collect::<Result<Vec<_>>>()?;
        for (program, expected) in programs.iter().zip(expected).rev() {
            let (again, time) = run(first, program)?;
            slowest = slowest.max(time);
            if deterministic && (again != expected || run(second, program)?.0 != expected) {
                let error = Error::plugin(format_args!("it is not deterministic: {} gave two results", program.name()));
                return Err(error.note("look for state kept between calls, or declare the space not deterministic"));
            }
        }
        Ok(())
    };
    let outcome = match attempt() {
        Ok(()) => Outcome::Passed,
        Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
        Err(error) if error.kind == ErrorKind::Denied => Outcome::Skipped(error),
        Err(error) => Outcome::Failed(error),
    };
    Ok(Trial { name: name.into(), slowest, outcome })
}
