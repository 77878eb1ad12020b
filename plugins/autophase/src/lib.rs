//! The static features of AutoPhase (Haj-Ali et al., MLSys 2020), with CompilerGym's names and order.

mod blocks;
mod features;
mod instructions;

use features::{Counts, Feature};
use irgym_plugin::{ElementKind, Error, Module, Observer, Options, Result, Space, Value, ValueKind};

struct Autophase;

impl Observer for Autophase {
    fn spaces() -> Vec<Space> {
        let description = "Counts of block shapes, edges, constants and opcodes";
        [
            Space::vector("Autophase", description, ElementKind::Int64, Feature::NAMES.len()),
            Space::new("AutophaseDict", "Autophase by name", ValueKind::NamedIntegers),
        ]
        .map(|space| space.labelled(Feature::NAMES.iter().copied()).at_least(0.0))
        .into()
    }

    fn observe(module: &Module, space: &str, _: &Options) -> Result<Value> {
        match space {
            "Autophase" => Ok(count(module).into()),
            "AutophaseDict" => {
                Ok(Value::NamedIntegers(Feature::NAMES.iter().map(|&name| name.into()).zip(count(module)).collect()))
            }
            _ => Err(Error::unknown_space(space)),
        }
    }
}

fn count(module: &Module) -> Vec<i64> {
    let mut counts = Counts::default();
    let opcodes = irgym_plugin::ir::instructions::opcodes();
    let operand_counts = irgym_plugin::ir::instructions::operand_counts();
    blocks::count(module, &opcodes, &operand_counts, &mut counts);
    instructions::count(module, &opcodes, &mut counts);
    counts.into()
}

irgym_plugin::export!(Autophase);
