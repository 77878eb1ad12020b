//! What `opt -passes='print<func-properties>'` prints, under the same names.

use irgym_plugin::analysis::{flow, linkage};
use irgym_plugin::{Module, Observer, Options, Result, Space, Value, ValueKind, ir};
use serde_json::{Map, json};

struct Properties;

impl Observer for Properties {
    fn spaces() -> Vec<Space> {
        vec![Space::new("FunctionProperties", "LLVM's func-properties counts for each function", ValueKind::Json)]
    }

    fn observe(module: &Module, _: &str, _: &Options) -> Result<Value> {
        let (graph, opcodes, callees) = (module.control_flow(), ir::instructions::opcodes(), module.callees());
        let (depths, uses, linkages) = (flow::loop_depths(), linkage::use_counts(), linkage::linkages());
        let [load, store, branch, switch] = ["load", "store", "br", "switch"].map(|name| module.opcode(name));
        let mut heads_a_nest = vec![false; depths.len()];
        module.loops().iter().for_each(|it| heads_a_nest[it.header] |= it.parent.is_none());
        let is_defined = |function: usize| !graph.functions.of(function).is_empty();

        let mut functions = Map::new();
        for (function, name) in ir::functions::names().into_iter().enumerate().filter(|(row, _)| is_defined(*row)) {
            let blocks = graph.reachable(function);
            let instructions = || blocks.iter().flat_map(|&block| graph.blocks.of(block));
            let count = |opcode| instructions().filter(|&row| Some(opcodes[row]) == opcode).count();
            let choices = |&block: &usize| {
                let (last, ways) = (Some(opcodes[graph.blocks.of(block).end - 1]), graph.successors.of(block).len());
                if last == switch || (last == branch && ways > 1) { ways } else { 0 }
            };
            let is_visible = !matches!(&*linkages[function], "internal" | "private");
            let properties = json!({
                "BasicBlockCount": blocks.len(),
                "BlocksReachedFromConditionalInstruction": blocks.iter().map(choices).sum::<usize>(),
                "Uses": uses[function] + u32::from(is_visible),
                "DirectCallsToDefinedFunctions": instructions().filter(|&row| callees[row].is_some_and(is_defined)).count(),
                "LoadInstCount": count(load),
                "StoreInstCount": count(store),
                "MaxLoopDepth": blocks.iter().map(|&block| depths[block]).max(),
                "TopLevelLoopCount": blocks.iter().filter(|&&block| heads_a_nest[block]).count(),
                "TotalInstructionCount": instructions().count(),
            });
            // No name of a function has a NUL in it.
            functions.insert(if name.is_empty() { format!("\0{function}") } else { name }, properties);
        }
        Ok(Value::Json(serde_json::Value::Object(functions).to_string()))
    }
}

irgym_plugin::export!(Properties);
