//! A plan on its way to the shims. Every choice in it is carried out, or is an error.

use std::sync::LazyLock;

use irgym_protocol::choices::table::{Goal, Scope, TABLE, Value};
use irgym_protocol::choices::{Choice, Plan};
use irgym_protocol::{Error, Pipeline, Result};

use crate::ffi::{self, collect};

/// The kinds that add function passes, each at a slot of its name.
const SLOTTED: [&str; 3] = ["early", "mid", "late"];

/// The other kinds that steer LLVM's own passes, or that are spelt out in a pipeline.
const STEERING: [&str; 8] = ["try", "before", "after", "opt", "opt-skip", "llc", "llc-skip", "llc-repeat"];

/// The kinds of choice that the passes in `cpp/passes` have registered.
pub fn own_kinds() -> &'static [String] {
    // SAFETY: it takes only a sink, and the registry is filled before `main`.
    static KINDS: LazyLock<Vec<String>> = LazyLock::new(|| collect(|kinds| unsafe { ffi::irgym_own_kinds(kinds) }));
    &KINDS
}

/// The function pass that stands for what each function's choices of this kind add. It is empty if the plan has none.
pub fn slot(plan: &Plan, kind: &str) -> Result<Pipeline> {
    if choices(plan).any(|choice| choice.kind() == kind) { slot_name(kind).parse() } else { Ok(Pipeline::default()) }
}

fn slot_name(kind: &str) -> String {
    format!("slot-{kind}")
}

fn choices(plan: &Plan) -> impl Iterator<Item = &Choice> {
    plan.module().iter().chain(plan.functions().values().flatten())
}

/// The words that `cpp/pipeline/plan.h` reads.
pub(super) fn encode(plan: &Plan) -> Result<String> {
    let mut words = String::new();
    if !plan.is_empty() {
        encode_list(plan.module(), &mut words)?;
    }
    for (name, list) in plan.functions() {
        words.extend([name, "\0"]);
        encode_list(list, &mut words)?;
    }
    Ok(words)
}

fn encode_list(list: &[Choice], words: &mut String) -> Result<()> {
    for choice in list {
        let kind = choice.kind();
        if SLOTTED.contains(&kind) {
            words.extend([kind, ":", &with_fresh_gvn(choice.text().parse()?), "\0"]);
        } else if STEERING.contains(&kind) || own_kinds().iter().any(|own| own == kind) {
            words.extend([choice.as_str(), "\0"]);
        } else {
            return Err(Error::input(format_args!("no pass carries out `{choice}`")));
        }
    }
    words.push('\0');
    Ok(())
}

/// The text to run under the plan. Fails if the pipeline lacks a pass to skip, or a slot to fill.
pub(super) fn steerable(pipeline: Pipeline, plan: &Plan) -> Result<String> {
    for choice in choices(plan) {
        let anchor = match choice.kind() {
            "opt-skip" => choice.text().into(),
            kind @ ("early" | "mid") => slot_name(kind),
            _ => continue,
        };
        if !pipeline.any(&|pass| pass.name() == anchor) {
            return Err(Error::input(format_args!("`{choice}` cannot apply: the pipeline has no `{anchor}`")));
        }
    }
    Ok(with_fresh_gvn(pipeline))
}

/// `cpp/pipeline/optimise.cpp` says why no two functions may share a `gvn` while options are switched.
fn with_fresh_gvn(mut pipeline: Pipeline) -> String {
    pipeline.for_each(&mut |pass| {
        if matches!(&*pass.text, "gvn" | "gvn<>") {
            pass.text = "fresh-gvn".into();
        }
    });
    pipeline.to_string()
}

/// Fails for a choice whose anchor the back end lacks, unless a search may have put it in a recipe all the same.
pub(super) fn check_unplaced(choice: &Choice, plan: &Plan, goal: Goal) -> Result<()> {
    // These two goals stand for many targets, and not all have each pass: WebAssembly allocates no registers.
    let is_drawn_blindly =
        matches!(goal, Goal::Other | Goal::Speed) && declared(choice).is_some_and(|value| value.prior(goal).is_some());
    // Such an option is there to take a pass out of the pipeline.
    let removes_a_pass = |other| declared(other).is_some_and(|value| value.scope == Some(Scope::Stock));
    if is_drawn_blindly || plan.module().iter().any(removes_a_pass) {
        return Ok(());
    }
    Err(Error::input(format_args!("`{choice}` cannot apply: this target's back end lacks the pass that it goes by")))
}

fn declared(choice: &Choice) -> Option<&'static Value> {
    let values = &TABLE.kind(choice.kind())?.values;
    values.get(choice.text()).or_else(|| values.get("*"))
}
