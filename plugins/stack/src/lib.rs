//! How deep the stack can get, from the machine code of the module or of its build.

mod assumptions;
mod depth;

use irgym_plugin::{Error, Module, Observer, Options, Result, Space, Value, ValueKind};
use serde_json::json;

use crate::assumptions::Assumptions;
use crate::depth::Depths;

/// How many reasons an error gives.
const SHOWN: usize = 6;

struct Stack;

impl Observer for Stack {
    fn spaces() -> Vec<Space> {
        let settled = |space: Space| assumptions::settings().into_iter().fold(space, Space::with_setting);
        let bytes =
            Space::integer_cost("StackBytes", "The deepest chain of machine frames. An error if it has no bound");
        let report = Space::new("StackReport", "That chain, and what could not be bounded", ValueKind::Json);
        vec![
            settled(bytes).at_least(0.0).with_hint("needs", "object").with_hint("adds-up", "false"),
            Space::new("FrameSizes", "Each function's frame, as -fstack-usage gives it", ValueKind::NamedIntegers),
            settled(report).with_hint("reports", "stack"),
        ]
    }

    fn observe(module: &Module, space: &str, options: &Options) -> Result<Value> {
        if space == "FrameSizes" {
            return Ok(Value::NamedIntegers(
                module.frames()?.into_iter().map(|(name, it)| (name, it as i64)).collect(),
            ));
        }
        let routines = module.routines()?;
        let depths = Depths::of(&routines, &Assumptions::read(options, &routines)?);
        match space {
            "StackBytes" => bound(&depths).map(Value::Integer),
            "StackReport" => Ok(Value::Json(report(&depths).to_string())),
            _ => Err(Error::unknown_space(space)),
        }
    }
}

fn bound(depths: &Depths) -> Result<i64> {
    if depths.gaps.is_empty() {
        return Ok(depths.known_bytes() as i64);
    }
    let mut lines = vec![String::from("the depth of the stack has no bound that can be shown")];
    lines.extend(depths.gaps.iter().take(SHOWN).map(|gap| format!("  {gap}")));
    lines.extend(depths.gaps.get(SHOWN..).filter(|it| !it.is_empty()).map(|more| format!("  and {} more", more.len())));
    lines.push("StackReport has the rest. Say what you know with the options stack.assume, stack.unknown, stack.indirect and stack.entries".into());
    Err(Error::new(lines.join("\n")))
}

fn report(depths: &Depths) -> serde_json::Value {
    let is_bounded = depths.gaps.is_empty();
    let chain = depths.chain().into_iter().map(|(function, bytes)| json!({ "function": function, "bytes": bytes }));
    let entries =
        depths.entries().map(|(name, it)| json!({ "function": name, "known_bytes": it.bytes, "bounded": it.is_bound }));
    let gaps = depths
        .gaps
        .iter()
        .map(|gap| json!({ "function": gap.function, "reason": gap.reason.name(), "callee": gap.callee }));
    json!({
        "bounded": is_bounded,
        "bytes": is_bounded.then(|| depths.known_bytes()),
        "known_bytes": depths.known_bytes(),
        "chain": Vec::from_iter(chain),
        "entries": Vec::from_iter(entries),
        "unbounded": Vec::from_iter(gaps),
        "assumed": depths.assumed,
    })
}

irgym_plugin::export!(Stack);
