//! A few of LLVM's passes go by addresses in memory. A search would keep their luckiest run, which no build could repeat.

use std::sync::Arc;

use irgym_protocol::Result;
use irgym_protocol::choices::Choices;

use super::credit::Part;
use super::file::{Judge, Search};

pub(super) const REPEATS: usize = 4;

impl Search<'_> {
    /// Compiles the best again, and takes their choices from the functions that come out differently.
    pub fn make_repeatable(&mut self, judge: Judge) -> Result<()> {
        while let Some(best) = self.best().filter(|best| !best.choices.is_empty()).cloned() {
            let compiler = &self.evaluator.unit.compiler;
            let again = compiler.pool.each(0..REPEATS, |_| compiler.compile_afresh(&best.choices));
            compiler.pool.check_interrupt()?;
            if again.iter().all(|lowered| lowered.as_ref().is_ok_and(|lowered| lowered.object == best.object)) {
                break;
            }

            let mut choices = best.choices.clone();
            for (name, price) in again.iter().flatten().flat_map(|lowered| &lowered.prices) {
                if best.prices.get(name).is_none_or(|known| known.hash != price.hash) {
                    choices.functions.remove(name);
                }
            }
            if choices == best.choices {
                // The fault is in a choice of the module, or of a function that was inlined.
                match choices.functions.is_empty() {
                    true => drop(choices.module.pop()),
                    false => choices.functions.clear(),
                }
            }
            let next = match self.evaluator.trial(&choices).map(Arc::new) {
                Ok(trial) if self.approved(&trial, f64::INFINITY, judge)?.is_some() => trial,
                _ => self.evaluator.trial(&Choices::default())?.into(),
            };
            self.replace(Part::Pruning, next);
        }
        Ok(())
    }
}
