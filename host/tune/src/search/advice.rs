//! An advisor's decisions are one more candidate. Those that win are choices like any other from then on.

use irgym_protocol::{ErrorKind, Result};

use super::credit::Part;
use super::file::{Judge, Search};

impl Search<'_> {
    /// Tries the current choices with the advisor's answers to the questions that they lead to.
    pub(super) fn take_advice(&mut self, judge: Judge) -> Result<()> {
        let Some((_, advisor)) = &self.evaluator.cost.advisor else { return Ok(()) };
        let (compiler, current) = (&self.evaluator.unit.compiler, self.current());
        let advised = match compiler.consult(&current.choices, advisor) {
            // Like any candidate, these answers may be too much for LLVM.
            Err(error) if matches!(error.kind, ErrorKind::Crash | ErrorKind::Timeout | ErrorKind::Memory) => {
                return self.evaluator.count_failure(error, true);
            }
            advised => {
                advised.map_err(|error| error.context(format_args!("cannot tune {}", self.evaluator.unit.name())))?
            }
        };
        if advised != current.choices {
            let trials = self.evaluator.off_budget(|it| it.evaluate_closely(vec![advised]))?;
            self.adopt(Part::Advisor, trials.into_iter().flatten(), judge)?;
        }
        Ok(())
    }
}
