//! An episode in which each step is one of the inliner's questions, as it compiles a program for `-Oz`.

use irgym_protocol::{Action, CallSite, Error, Level, Result, ask};

use crate::env::number;
use crate::{Env, State};

/// When an inlining episode pays. Its rewards have the same sum either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Payday {
    /// All at the last step.
    #[default]
    End,
    /// At each answer that is not LLVM's, what it wins if LLVM decides all the rest. Each takes a whole compile.
    EachStep,
}

/// The answers so far. Its rewards add up to the baseline's cost less that of its result.
pub struct Inlining {
    start: State,
    /// Measuring in the worker whose inliner waits would make that start over, so for each step it has another.
    scales: Env,
    baseline: Action,
    cost: String,
    payday: Payday,
    overruled: Vec<u32>,
    answered: u32,
    site: Option<CallSite>,
    paid: f64,
}

impl Env {
    /// Starts such an episode on this env's program, with its options. The env is left as it is.
    pub fn inlining(&mut self, cost: &str, payday: Payday) -> Result<Inlining> {
        if !self.engine().catalog()?.cost(cost)?.space().deterministic {
            return Err(Error::usage(format_args!("{cost} is noisy, so it cannot tell what one call is worth")));
        }
        let scales = match payday {
            Payday::End => self.fork()?,
            Payday::EachStep => self.copy_on(&self.engine().helpers(1)[0]),
        };
        let (start, baseline) = (State::new(self.engine(), self.program()), self.baselines().action(Level::Oz));
        let (overruled, answered, site, paid) = Default::default();
        let mut episode =
            Inlining { start, scales, baseline, cost: cost.into(), payday, overruled, answered, site, paid };
        episode.site = episode.question(&[], 0)?;
        Ok(episode)
    }
}

impl Inlining {
    /// The call that is to be decided. `None` once there are no more.
    pub fn site(&self) -> Option<&CallSite> {
        self.site.as_ref()
    }

    /// Decides about that call, and gives the reward. After an error the episode is as it was.
    pub fn answer(&mut self, inline: bool) -> Result<f64> {
        let Some(CallSite { stock, .. }) = self.site else { return Ok(0.0) };
        let mut overruled = self.overruled.clone();
        overruled.extend((inline != stock).then_some(self.answered));
        let site = self.question(&overruled, self.answered + 1)?;
        let is_due = match self.payday {
            Payday::End => site.is_none() && !overruled.is_empty(),
            Payday::EachStep => inline != stock,
        };
        let won = if is_due { self.gain_of(&overruled)? } else { self.paid };
        (self.overruled, self.answered, self.site) = (overruled, self.answered + 1, site);
        Ok(won - std::mem::replace(&mut self.paid, won))
    }

    /// The action that gives these answers, and leaves the other calls to LLVM.
    pub fn action(&self) -> Action {
        self.action_with(&self.overruled)
    }

    fn action_with(&self, overruled: &[u32]) -> Action {
        let baseline = self.baseline.clone();
        if overruled.is_empty() { baseline } else { Action::Advised(overruled.into(), baseline.into()) }
    }

    fn question(&mut self, overruled: &[u32], nth: u32) -> Result<Option<CallSite>> {
        let action = &self.baseline;
        let site = self.start.request(|state| ask::NthCall {
            state,
            action: action.clone(),
            overruled: overruled.into(),
            nth,
        });
        site.map_err(|error| error.context(format_args!("cannot run the inliner on {}", self.start.program().name())))
    }

    fn gain_of(&mut self, overruled: &[u32]) -> Result<f64> {
        let mut state = State::new(self.scales.engine(), self.scales.program());
        state.apply(&[self.action_with(overruled)])?;
        let cost = self.scales.observe_at(&mut state, &[&self.cost])?.remove(0)?;
        Ok(self.scales.cost_at(&self.cost, Level::Oz)? - number(&cost))
    }
}
