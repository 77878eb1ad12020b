//! What the passes of the last step say that they did, did not do, and found.

use std::collections::BTreeMap;

use irgym_plugin::{Module, Observer, Options, Remark, Result, Setting, Space, Value, ValueKind};
use serde_json::json;

struct Remarks;

impl Observer for Remarks {
    fn spaces() -> Vec<Space> {
        let passes = Setting::new("passes", "", "Only the remarks of these passes, with commas between them");
        let space = Space::new("Remarks", "The optimisation remarks of the last step", ValueKind::Json);
        vec![space.per_step().with_setting(passes)]
    }

    fn observe(module: &Module, _: &str, options: &Options) -> Result<Value> {
        let passes: String = options.get("passes")?;
        let is_wanted = |remark: &Remark| passes.is_empty() || passes.split(',').any(|it| it.trim() == remark.pass);
        let entry = |Remark { kind, pass, name, function, message, place, arguments, .. }| {
            // A message can name two things alike, and the first is what it is about.
            let arguments: BTreeMap<_, _> = arguments.into_iter().rev().collect();
            json!({
                "kind": kind,
                "pass": pass,
                "name": name,
                "function": function,
                "message": message,
                "location": place.map(|it| json!({ "file": it.file, "line": it.line, "column": it.column })),
                "arguments": arguments,
            })
        };
        let remarks: serde_json::Value = module.remarks().into_iter().filter(is_wanted).map(entry).collect();
        Ok(Value::Json(remarks.to_string()))
    }
}

irgym_plugin::export!(Remarks);
