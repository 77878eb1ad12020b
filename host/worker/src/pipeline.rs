//! Joins actions into one text for stock `opt -passes`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use irgym_llvm::check_guard;
use irgym_protocol::{Action, Error, Level, Pass, Pipeline, Result};

use crate::program::Program;
use crate::{baseline, nesting, watchdog};

pub fn of(program: &Program, actions: &[Action]) -> Result<String> {
    // A baseline does not depend on what came before it.
    let actions = &actions[actions.iter().rposition(|action| matches!(action, Action::Baseline(_))).unwrap_or(0)..];
    let mut texts = HashMap::new();
    let mut pipeline = String::new();
    // Each action starts with no analysis cached.
    let mut separator = "";
    for action in actions.iter().filter(|action| !action.passes().is_some_and(str::is_empty)) {
        let (text, next_separator) = match texts.entry(action) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let passes = passes_of(program, action)?;
                let separator = if passes.any(&may_compute_globals_aa) {
                    ",invalidate<all>,invalidate<globals-aa>,"
                } else {
                    ",invalidate<all>,"
                };
                slot.insert((passes.to_string(), separator))
            }
        };
        pipeline.extend([separator, text]);
        separator = next_separator;
    }
    Ok(if pipeline.is_empty() { "no-op-module".into() } else { pipeline })
}

fn passes_of(program: &Program, action: &Action) -> Result<Pipeline> {
    match action {
        Action::Clang(level) => clang_passes(program, *level),
        Action::Baseline(Level::O0) => "no-op-module".parse(),
        Action::Baseline(level) if baseline::is_only_passes(program, *level)? => clang_passes(program, *level),
        Action::Baseline(level) => Err(Error::usage(format_args!(
            "no pipeline does what {action} does, since the start module of {} was not compiled for -{level}",
            program.name
        ))
        .note(format_args!("load the source with -{level}, or use clang<{level}>, which only runs the passes"))),
        Action::Advised(_, action) => {
            Err(Error::usage(format_args!("no pipeline does what an advisor has made of {:.200}", action.to_string()))
                .note("save the state to repeat it"))
        }
        Action::Guarded(text) => check_guard(text).and_then(|()| text.parse()),
        Action::Only(..) => Err(Error::usage(format_args!("stock opt has nothing like {:.200}", action.to_string()))
            .note("save the state to repeat it")),
        Action::Passes(text) | Action::WithoutOptions(text) => nesting::nested(program.optimiser()?, text)
            .map_err(|error| error.context(format_args!("cannot use the action {text:.200}"))),
    }
}

/// The text that clang prints leaves out the inliner's thresholds, so the part with the inliner goes by its name.
fn clang_passes(program: &Program, level: Level) -> Result<Pipeline> {
    let lowering = program.lowering()?;
    let printed: Pipeline = lowering.pipeline(level)?.parse()?;
    let name = match level {
        Level::Oz => "scc-oz-module-inliner",
        Level::O3 => "default<O3>",
        _ => return Ok(printed),
    };
    let Pipeline(part) =
        program.with_optimiser(|it| watchdog::in_llvm("its pipeline parser", || it.expansion(name)).parse())?;
    let (tracking, mut rest): (Vec<_>, _) =
        printed.0.iter().cloned().partition(|pass| pass.text == "declare-to-assign");
    let Some(start) = (0..rest.len()).find(|&start| !part.is_empty() && rest[start..].starts_with(&part)) else {
        // Flags such as -fno-vectorize and -mllvm change the passes of that part, and then no name stands for it.
        if level == Level::Oz && lowering.codegen().is_some() {
            return Err(Error::input(format_args!("clang's pipeline for {} has no `{name}`", program.name)));
        }
        let why = format_args!("under these flags, no pipeline text has the inlining thresholds of clang<{level}>");
        return Err(Error::usage(why).note("save the state to repeat it"));
    };
    rest.splice(start..start + part.len(), [Pass { text: name.into(), inner: None }]);
    // Clang puts that pass in the midst of `default<O3>`, after some that only edit attributes. It needs its adaptor,
    // or as the first of a list it would make `opt` read the rest as function passes.
    let tracking = (!tracking.is_empty()).then(|| Pipeline(tracking).within("function"));
    Ok(tracking.into_iter().chain([Pipeline(rest)]).collect())
}

/// That analysis outlives `invalidate<all>`. Whole pipelines and the inliner's wrappers compute it.
fn may_compute_globals_aa(pass: &Pass) -> bool {
    let name = pass.name();
    pass.text.contains("globals-aa")
        || name.starts_with("inliner-wrapper")
        || ["default", "lto", "pre-link", "module-inliner"].iter().any(|end| name.ends_with(end))
}
