//! An advisor that follows whichever policy its option names.

use std::hint::black_box;

use irgym_plugin::advice::{Advisor, Call, feature_names};
use irgym_plugin::analysis::flow;
use irgym_plugin::{Error, Options, Result, Setting, files, ir, log};

struct Probe;

impl Advisor for Probe {
    fn settings() -> Vec<Setting> {
        vec![Setting::new("policy", "echo", "")]
    }

    fn inline(call: &Call, options: &Options) -> Result<bool> {
        Ok(match &*options.get::<String>("policy")? {
            "echo" => call.stock(),
            "always" => true,
            "never" => false,
            "features" => call.stock() && !black_box(call.features()).is_empty() || call.features().is_empty(),
            "mixed" => call.features().iter().sum::<i64>() % 3 == 0,
            "helpers" => call.stock() || call.callee_name().starts_with("helper"),
            "listed" => files::read_text("callees")?.lines().any(|name| name == call.callee_name()),
            "tables" => {
                let (names, module) = (ir::functions::names(), call.module());
                assert_eq!((&names[call.caller()], &names[call.callee()]), (&call.caller_name(), &call.callee_name()));
                assert_eq!(module.callees()[call.instruction()], Some(call.callee()));
                assert!(module.control_flow().blocks.of(call.block()).contains(&call.instruction()));
                call.stock() && flow::frequencies()[call.block()] >= 0.0
            }
            "loops" => flow::loop_depths()[call.block()] > 0,
            "tell" => {
                let pairs = feature_names().iter().zip(call.features()).map(|(name, value)| format!(" {name}={value} "));
                log::info(&format!("{}>{}{}", call.caller_name(), call.callee_name(), pairs.collect::<String>()));
                call.stock()
            }
            "panic" => fail(call.features().len()),
            "spin" => spin(),
            "recurse" => recurse(black_box(0)) > 0,
            other => return Err(Error::new(format_args!("no policy is named {other}"))),
        })
    }
}

#[inline(never)]
fn fail(index: usize) -> bool {
    black_box([true; 3])[index] // panics
}

#[inline(never)]
fn spin() -> bool {
    while black_box(true) {} // spins
    false
}

#[inline(never)]
fn recurse(depth: u32) -> u32 {
    if depth == u32::MAX { 0 } else { recurse(depth + 1) ^ recurse(depth + 2).rotate_left(3) } // recurses
}

irgym_plugin::export!(advisor Probe);
