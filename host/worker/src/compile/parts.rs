//! Prices a few functions without lowering the rest.

use std::rc::Rc;

use irgym_llvm::{Module, Tuned};
use irgym_protocol::choices::{Choice, Choices, Findings, Name};
use irgym_protocol::compile::{Body, Code, Scrutiny};
use irgym_protocol::{Digest, Result};

use super::Compiler;
use super::stages::machine_of;
use crate::watchdog;

/// An optimised module, from which any function can be read and lowered by itself.
pub struct Parted {
    pub bitcode: Vec<u8>,
    pub bodies: Vec<(Name, Body)>,
    findings: Findings,
}

impl Compiler {
    pub fn parted(&self, choices: &Choices) -> Result<Rc<Parted>> {
        let choices = choices.keeping(Choice::comes_before_parts);
        self.shelves.parted.get(Digest::of_value(&(self.key(), &choices)), || {
            choices.check()?;
            let (_, optimised) = &*self.optimise(&choices)?;
            let plan = choices.keeping(|choice| !choice.stage().optimises()).plan(&optimised.findings);
            let machine = machine_of(&self.program, self.setup.level)?;
            watchdog::in_llvm("code generation", || {
                let mut module = Module::from_bitcode(&self.program.name, &optimised.bitcode)?;
                let bodies = machine.ready_for_parts(&mut module, &plan)?;
                Ok(Parted { bitcode: module.to_bitcode(), bodies, findings: optimised.findings.clone() })
            })
        })
    }

    pub fn lower_part(&self, choices: &Choices, names: &[Name]) -> Result<Vec<(Name, Code)>> {
        let parted = self.parted(choices)?;
        let own = names.iter().filter_map(|name| choices.functions.get_key_value(name));
        let functions = own.map(|(name, own)| (name.clone(), own.clone())).collect();
        let choices = Choices { module: choices.module.clone(), functions }.keeping(|it| !it.stage().optimises());
        choices.check()?;
        let functions = parted.findings.functions.iter().filter(|(name, _)| names.contains(name)).cloned().collect();
        let findings = &Findings { file: parted.findings.file.clone(), functions };
        let tuned = Tuned { plan: &choices.plan(findings), findings, scrutiny: Scrutiny::Quick };
        let machine = machine_of(&self.program, self.setup.level)?;
        watchdog::in_llvm("code generation", || machine.lower_part(Module::part_of(&parted.bitcode, names)?, tuned))
    }
}
