//! Checks a claim, by taking its actions again.

use std::num::NonZero;

use irgym_protocol::{Action, Commands, Error, Notice, Result};

use super::{Comparison, Results, Trial};
use crate::actions::{check_replayable, is_deterministic};
use crate::provenance::differences;
use crate::{Engine, Pool};

impl Results {
    /// The results as they come out here. It is an error if one is not what was claimed.
    ///
    /// A noisy cost, or an action that is not deterministic, need not repeat: the new figure takes the claim's place.
    /// The stored commands are never run. `commands` are, and so is a dataset's own.
    pub fn replay(&self, engine: &Engine, commands: &Commands, jobs: NonZero<usize>) -> Result<Self> {
        for difference in differences(engine, &self.llvm, &self.plugins)? {
            engine.notify(Notice::Warning(format!("the results were measured with {difference}")));
        }
        let here = Self::new(engine, &self.policy, [&self.cost, &self.beside], &self.options)?;
        if here.baseline != self.baseline {
            let (cost, level) = (&self.cost, here.baseline);
            return Err(Error::input(format_args!(
                "its baseline is -{}, and that of {cost} is -{level}",
                self.baseline
            )));
        }
        let is_exact = |cost: &str| Ok::<_, Error>(engine.catalog()?.cost(cost)?.space().deterministic);
        let exact = [is_exact(&self.cost)?, is_exact(&self.beside)?];
        // Programs that are timed side by side slow each other.
        let pool = Pool::new(engine, if exact == [true; 2] { jobs.get() } else { 1 });
        let (judge, commands) = (here.clone(), commands.clone());
        let rows = pool.stream(self.rows.iter().cloned(), move |engine, claim| {
            let row = judge.replay_one(engine, &claim, &commands, exact);
            row.map_err(|error| error.context(format_args!("the result for {}, seed {}", claim.name(), claim.seed)))
        });
        Ok(Self { rows: rows.collect::<Result<_>>()?, left_out: self.left_out.clone(), ..here })
    }

    fn replay_one(&self, engine: &Engine, claim: &Trial, commands: &Commands, exact: [bool; 2]) -> Result<Trial> {
        if let (Some(build), None) = (&claim.program.commands.build, &commands.build) {
            return Err(Error::denied(format_args!("it was measured with the build command {build}"))
                .note("no command of a file is run: if you trust that one, give it with --build"));
        }
        let program = claim.program.load(commands.clone())?;
        if !claim.program.is(&program) {
            return Err(Error::input("the program here has other IR than the one that was measured")
                .note("its source, its path or clang differs"));
        }
        let actions = Vec::from_iter(claim.actions.iter().map(|text| Action::from(&**text)));
        check_replayable(&actions)?;
        let mut found = self.judge(engine, &program, &actions)?;
        (found.seed, found.effort, found.seconds) = (claim.seed, claim.effort, claim.seconds);

        // A failure may have taken a run that is not made here, or may not repeat. It is no claim that needs proof.
        if !claim.problems.is_empty() {
            (found.problems, found.cost.ratio, found.beside.ratio) = (claim.problems.clone(), 0.0, 0.0);
            return Ok(found);
        }
        if let Some(problem) = found.problems.first() {
            return Err(Error::input("it is claimed to be right, and is not").note(problem));
        }
        let repeats = actions.iter().all(is_deterministic);
        let pairs = [(&self.cost, claim.cost, found.cost), (&self.beside, claim.beside, found.beside)];
        for ((cost, claimed, found), is_exact) in pairs.into_iter().zip(exact).filter(|((_, a, b), _)| a != b) {
            let text = format!("{cost} is claimed to be {}, and is {}", spelt(claimed), spelt(found));
            if repeats && is_exact {
                return Err(Error::input(text));
            }
            engine.notify(Notice::Warning(format!("{} need not repeat, and did not: {text}", claim.name())));
        }
        Ok(found)
    }
}

fn spelt(Comparison { value, baseline, ratio }: Comparison) -> String {
    format!("{} against {baseline} (a ratio of {ratio})", value.map_or("unknown".into(), |value| value.to_string()))
}
