//! Measures and validates a policy's actions, in an env that the policy never touched.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::time::Duration;

use irgym_protocol::{Action, Error, Result};

use super::{Comparison, Results, Trial};
use crate::provenance::options_of;
use crate::validation::is_of_state;
use crate::{Effort, Engine, Env, Program, SavedPlugin, SavedProgram, Validation};

impl Results {
    /// With no rows yet. `options` are for the plugins that measure, over those of the engine.
    pub fn new(
        engine: &Engine,
        policy: &str,
        [cost, beside]: [&str; 2],
        options: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let costs = [engine.catalog()?.cost(cost)?, engine.catalog()?.cost(beside)?];
        let mut plugins = Vec::from_iter(costs.iter().map(|cost| SavedPlugin::from(&**cost.plugin())));
        plugins.dedup();
        Ok(Self {
            policy: policy.into(),
            cost: cost.into(),
            beside: beside.into(),
            baseline: costs[0].rival(),
            irgym: env!("CARGO_PKG_VERSION").into(),
            llvm: engine.info()?.llvm_version,
            plugins,
            options: options_of(
                engine,
                &engine.settings().options.clone().into_iter().chain(options.clone()).collect(),
            )?,
            rows: Vec::new(),
            left_out: BTreeMap::new(),
        })
    }

    /// Says whether the program has a baseline. If not, it is left out, and the policy need not try it.
    pub fn admit(&mut self, engine: &Engine, name: &str, program: Result<Program>) -> Result<bool> {
        let measured = program.and_then(|program| {
            let mut env = self.env_on(engine, program)?;
            [&self.cost, &self.beside].into_iter().try_for_each(|cost| env.cost_at(cost, self.baseline).map(drop))
        });
        match measured {
            Ok(()) => Ok(true),
            Err(error) if is_of_state(&error) => {
                self.left_out.insert(name.into(), error.message);
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    /// Adds the row for where a policy has left an env. Its effort is what the engine has counted since the last row.
    pub fn add(&mut self, env: &Env, seed: u64, time: Duration) -> Result<()> {
        let effort = env.engine().take_effort();
        let trial = self.judge(env.engine(), env.program(), env.actions())?;
        env.engine().take_effort();
        self.rows.push(Trial { seed, effort, seconds: time.as_secs_f64(), ..trial });
        Ok(())
    }

    /// A row with no seed, effort or time.
    pub(super) fn judge(&self, engine: &Engine, program: &Program, actions: &[Action]) -> Result<Trial> {
        let (mut env, names) = (self.env_on(engine, program.clone())?, [&*self.cost, &*self.beside]);
        let pipelines = [Ok(vec![Action::Baseline(self.baseline)]), Ok(actions.into())];
        let mut scores = env.score(&pipelines, &names, NonZero::<usize>::MIN)?;
        let (result, baseline) = (scores.remove(1), scores.remove(0));
        baseline.error.clone().map_or(Ok(()), Err)?;

        let mut state = env.state()?;
        let validation = match &result.error {
            Some(Error { message, .. }) => Validation { ran: false, problems: vec![message.clone()] },
            None => state.apply(actions).and_then(|_| state.validate_as_rival())?,
        };
        let compare = |place: usize| {
            let (value, baseline) = (result.number(place), baseline.number(place).expect("a cost is a number"));
            let cost = engine.catalog()?.cost(names[place])?;
            let ratio = value.filter(|_| validation.is_ok()).map_or(0.0, |value| cost.ratio(baseline, value));
            Ok::<_, Error>(Comparison { value, baseline, ratio })
        };
        Ok(Trial {
            program: SavedProgram::of(program),
            seed: 0,
            actions: actions.iter().map(Action::to_string).collect(),
            cost: compare(0)?,
            beside: compare(1)?,
            ran: validation.ran,
            problems: validation.problems,
            effort: Effort::default(),
            seconds: 0.0,
        })
    }

    fn env_on(&self, engine: &Engine, program: Program) -> Result<Env> {
        let mut env = Env::on(engine, program)?;
        self.options.iter().try_for_each(|(key, value)| env.set_option(key, value))?;
        // The actions have its answers in them.
        env.dismiss_advisor();
        Ok(env)
    }
}
