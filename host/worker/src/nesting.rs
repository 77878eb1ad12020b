//! Writes out the adaptors that a pipeline text needs and lacks. Text that stock `opt` can run stays as it is.

use irgym_llvm::{Optimiser, registry};
use irgym_process::text::closest;
use irgym_protocol::{Error, Pass, Pipeline, Result};

use crate::watchdog;

/// LLVM parses these under any adaptor, and aborts at the first loop unless that is `loop-mssa`.
const NEED_MEMORY_SSA: [&str; 2] = ["licm", "lnicm"];
const ADAPTORS: [&str; 7] = ["module", "cgscc", "devirt", "function", "loop", "loop-mssa", "repeat"];

/// Whether LLVM would take the text, and then abort.
pub fn may_abort(text: &str) -> bool {
    NEED_MEMORY_SSA.iter().any(|pass| text.contains(pass))
        && text.parse().is_ok_and(|mut it: Pipeline| provide_memory_ssa(&mut it, false))
}

/// The text as module passes.
pub fn nested(optimiser: &Optimiser, text: &str) -> Result<Pipeline> {
    let explicit = |text: &str| watchdog::in_llvm("its pipeline parser", || optimiser.as_module_passes(text))?.parse();
    // The first pass of a list decides what the others run on. Where they cannot, each is nested as it would be alone.
    let one_by_one = |whole: Error| {
        let Pipeline(passes) = text.parse().map_err(|_| whole)?;
        let alone = passes.into_iter().map(|pass| Pipeline(vec![pass]));
        alone.map(|it| explicit(&it.to_string()).map_err(|error| explain(optimiser, &it, error))).collect()
    };
    let mut pipeline = explicit(text).or_else(one_by_one)?;
    provide_memory_ssa(&mut pipeline, false);
    Ok(pipeline)
}

/// The text as function passes.
pub fn for_functions(optimiser: &Optimiser, text: &str) -> Result<Pipeline> {
    let Pipeline(passes) = nested(optimiser, text)?;
    let inside = |pass: Pass| {
        let is_adaptor = pass.name() == "function";
        let mut inner = pass.inner.clone().filter(|_| is_adaptor).unwrap_or_else(|| Pipeline(vec![pass]));
        provide_memory_ssa(&mut inner, true);
        let within = inner.clone().within("function").to_string();
        watchdog::in_llvm("its pipeline parser", || optimiser.as_module_passes(&within)).map_err(|_| {
            Error::usage(format_args!("{inner} works across functions, so it cannot run on only some of them"))
        })?;
        Ok(inner)
    };
    passes.into_iter().map(inside).collect()
}

/// Says whether it changed anything.
fn provide_memory_ssa(Pipeline(passes): &mut Pipeline, is_in_function: bool) -> bool {
    let needs_it = |pass: &Pass| NEED_MEMORY_SSA.contains(&pass.name());
    let mut is_changed = false;
    for pass in passes {
        let name = pass.name().to_owned();
        match &mut pass.inner {
            Some(_) if name == "loop-mssa" => continue,
            Some(inner) if name == "loop" && inner.any(&needs_it) => pass.text = "loop-mssa".into(),
            Some(inner) => {
                is_changed |= provide_memory_ssa(inner, is_in_function || name == "function");
                continue;
            }
            None if NEED_MEMORY_SSA.contains(&&*name) => {
                let looped = Pipeline(vec![pass.clone()]).within("loop-mssa");
                *pass = if is_in_function { looped } else { looped.within("function") }.0.remove(0);
            }
            None => continue,
        }
        is_changed = true;
    }
    is_changed
}

/// Adds what was probably meant to LLVM's own words.
fn explain(optimiser: &Optimiser, pipeline: &Pipeline, error: Error) -> Error {
    let (known, mut unknown) = (registry::passes(), None);
    pipeline.clone().for_each(&mut |pass| {
        let is_listed =
            known.iter().any(|it| it.name == pass.text || it.name == pass.name() && !it.parameters.is_empty());
        let parses = || watchdog::in_llvm("its pipeline parser", || optimiser.as_module_passes(&pass.text).is_ok());
        if unknown.is_none() && !ADAPTORS.contains(&pass.name()) && !is_listed && !parses() {
            unknown = Some(pass.text.clone());
        }
    });
    let Some(name) = unknown else { return error.note("`irgym passes` gives each pass's level and parameters") };
    let names = known.into_iter().filter(|it| !it.level.starts_with("machine")).map(|it| it.name);
    match closest(name.trim_start_matches('-'), names.chain(ADAPTORS.map(String::from))) {
        Some(meant) => error.note(format_args!("did you mean {meant}?")),
        None => error.note("`irgym passes` lists the passes"),
    }
}
