//! Joins actions into one text for stock `opt -passes`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use irgym_protocol::{Action, Level, Result};

use crate::program::Program;
use crate::watchdog;

pub fn of(program: &Program, actions: &[Action]) -> Result<String> {
    let mut texts = HashMap::new();
    let mut pipeline = String::new();
    // Each action starts with no analysis cached.
    let mut separator = "";
    for action in actions.iter().filter(|action| !matches!(action, Action::Passes(text) if text.is_empty())) {
        let text = match texts.entry(action) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(text_of(program, action)?),
        };
        pipeline.extend([separator, text]);
        separator =
            if may_compute_globals_aa(text) { ",invalidate<all>,invalidate<globals-aa>," } else { ",invalidate<all>," };
    }
    Ok(if pipeline.is_empty() { "no-op-module".into() } else { pipeline })
}

fn text_of(program: &Program, action: &Action) -> Result<String> {
    match action {
        Action::Clang(level) => clang_text(program, *level),
        Action::Passes(text) => {
            let optimiser = program.optimiser()?;
            let explicit = watchdog::in_llvm("its pipeline parser", || optimiser.as_module_passes(text));
            explicit.map_err(|error| error.context(format_args!("cannot use the action {text:.200}")))
        }
    }
}

/// The text that clang prints leaves out the inliner's thresholds, so the part with the inliner goes by its name.
fn clang_text(program: &Program, level: Level) -> Result<String> {
    const TRACKING: &str = "declare-to-assign,";
    let printed = program.lowering()?.pipeline(level)?;
    let name = if level == Level::Oz { "scc-oz-module-inliner" } else { "default<O3>" };
    let optimiser = program.optimiser()?;
    let expansion = watchdog::in_llvm("its pipeline parser", || optimiser.expansion(name));
    let rest = printed.replacen(TRACKING, "", 1);
    if expansion.is_empty() || !rest.contains(&expansion) {
        return Ok(printed);
    }
    // Clang puts that pass in the midst of `default<O3>`, after some that only edit attributes. It needs its adaptor,
    // or as the first of a list it would make `opt` read the rest as function passes.
    let tracking = if rest == printed { "" } else { "function(declare-to-assign)," };
    Ok(format!("{tracking}{}", rest.replacen(&expansion, name, 1)))
}

/// That analysis outlives `invalidate<all>`. Whole pipelines and the inliner's wrappers compute it.
fn may_compute_globals_aa(text: &str) -> bool {
    ["globals-aa", "default<", "lto<", "pre-link<", "inliner-wrapper", "module-inliner"]
        .iter()
        .any(|it| text.contains(it))
}
