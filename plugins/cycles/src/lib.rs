//! The target's cost of each instruction, times how often its block runs.
//!
//! A call costs what its callee does too. Counting each function once would make a helper in a loop seem to get dearer
//! by being inlined.

use irgym_plugin::analysis::{costs, flow, linkage};
use irgym_plugin::{Error, Module, Observer, Options, Result, Setting, Space, Value, depth_first};

struct Cycles;

/// For one call of a function.
#[derive(Default)]
struct Work {
    own: f64,
    /// Each callee, and how often it is called.
    calls: Vec<(usize, f64)>,
}

impl Observer for Cycles {
    fn spaces() -> Vec<Space> {
        let space =
            Space::real_cost("EstimatedCycles", "The target's instruction costs, weighted by block frequency", 1.0);
        let kind = Setting::new("kind", "throughput", "Which of LLVM's costs: throughput or latency");
        vec![space.at_least(0.0).with_setting(kind).with_hint("needs", "module")]
    }

    fn observe(module: &Module, _: &str, options: &Options) -> Result<Value> {
        let prices = match &*options.get::<String>("kind")? {
            "throughput" => costs::throughputs(),
            "latency" => costs::latencies(),
            other => return Err(Error::new(format_args!("the option kind is throughput or latency, not `{other}`"))),
        };
        let (graph, frequencies, callees) = (module.control_flow(), flow::frequencies(), module.callees());
        let work_of = |blocks: std::ops::Range<usize>| {
            let mut work = Work::default();
            for (block, row) in blocks.flat_map(|block| graph.blocks.of(block).map(move |row| (block, row))) {
                work.own += frequencies[block] * f64::from(prices[row].unwrap_or(1));
                work.calls.extend(callees[row].map(|callee| (callee, frequencies[block])));
            }
            work
        };
        let works: Vec<_> = graph.functions.iter().map(work_of).collect();

        // An inline function is there only for its callers.
        let is_entry = |(linkage, is_taken): (String, bool)| {
            is_taken || !["internal", "private", "linkonce", "available"].iter().any(|it| linkage.starts_with(it))
        };
        let entries = linkage::linkages().into_iter().zip(linkage::address_taken()).map(is_entry).enumerate();
        let entries: Vec<_> = entries.filter_map(|(function, is_entry)| is_entry.then_some(function)).collect();
        // A call that closes a cycle finds 0 here, so recursion counts once.
        let mut totals = vec![0.0; works.len()];
        for function in depth_first(works.len(), entries.clone(), |it| works[it].calls.iter().map(|call| call.0)) {
            let called: f64 = works[function].calls.iter().map(|&(callee, times)| times * totals[callee]).sum();
            totals[function] = (works[function].own + called).min(f64::MAX);
        }
        Ok(Value::Real(entries.iter().fold(0.0, |sum, &entry| (sum + totals[entry]).min(f64::MAX))))
    }
}

irgym_plugin::export!(Cycles);
