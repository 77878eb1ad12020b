//! The host's side of `wit/deps/script.wit`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use ::irgym::split::{self, Splitter};
use ::irgym::{Action, ActionSpace, Engine, Env, Error, ErrorKind, Format, Notice, Plugin, Program, allowed_action};
use irgym_process::interrupt;
use irgym_sandbox::bindings::irgym::core::types::Value;
use wasmtime::component::{Resource, ResourceTable};

use crate::budget::{Budget, Meter};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "script",
        imports: { default: trappable },
        with: {
            "irgym:core/types": irgym_sandbox::bindings::irgym::core::types,
            "irgym:core/log": irgym_sandbox::bindings::irgym::core::log,
            "irgym:script/environments.env": ::irgym::Env,
        },
    });
}

pub use bindings::Script as World;
pub use bindings::irgym::script::{budget, environments, random};
use environments::{Cause, Failure};

/// The longest name or pipeline that a script may pass. Clang's `Oz` pipeline has about 6,000 bytes.
const MAX_TEXT: usize = 16 << 10;
/// An environment keeps its actions for replay, so these two bound what a script can make the host hold.
const MAX_EPISODE: usize = 10_000;
const MAX_PIPELINE_BYTES: usize = 64 << 20;

/// A result for the script, inside one that stops it.
type Answer<T> = wasmtime::Result<Result<T, Failure>>;

pub struct Driver {
    engine: Engine,
    program: Program,
    envs: ResourceTable,
    live_envs: usize,
    /// Pipelines that have been checked against the allow-list.
    allowed: HashMap<String, Action>,
    allowed_bytes: usize,
    random_state: u64,
    pub meter: Meter,
    /// The plugins that the script has used.
    pub plugins: Vec<Arc<Plugin>>,
    /// The names that have been looked up for `plugins`.
    noted: Vec<String>,
}

impl Driver {
    pub fn new(engine: &Engine, program: &Program, budget: Budget, seed: u64) -> Self {
        Self {
            engine: engine.clone(),
            program: program.clone(),
            envs: ResourceTable::new(),
            live_envs: 0,
            allowed: HashMap::new(),
            allowed_bytes: 0,
            random_state: seed,
            meter: Meter::start(budget),
            plugins: Vec::new(),
            noted: Vec::new(),
        }
    }

    /// Does one call within the time budget. Only Ctrl-C stops the script.
    fn answer<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Failure>) -> Answer<T> {
        if let Err(message) = self.meter.begin_call() {
            return Ok(Err(out_of_budget(message)));
        }
        let result = work(self);
        self.meter.end_call();
        interrupt::check()?;
        Ok(result)
    }

    fn env(&mut self, handle: &Resource<Env>) -> Result<&mut Env, Failure> {
        self.envs.get_mut(handle).map_err(|cause| Error::plugin(cause).into())
    }

    fn add(&mut self, make: impl FnOnce(&mut Self) -> Result<Env, Failure>) -> Result<Resource<Env>, Failure> {
        self.meter.admit_envs(self.live_envs + 1).map_err(out_of_budget)?;
        let env = make(self)?;
        self.live_envs += 1;
        self.envs.push(env).map_err(|cause| Error::system(cause).into())
    }

    fn allow(&mut self, pipeline: String) -> Result<Action, Failure> {
        if let Some(action) = self.allowed.get(&pipeline) {
            return Ok(action.clone());
        }
        let action = allowed_action(bounded(&pipeline)?)?;
        self.allowed_bytes += pipeline.len();
        if self.allowed_bytes > MAX_PIPELINE_BYTES {
            return Err(out_of_budget(format!("its pipelines pass the limit of {} MiB", MAX_PIPELINE_BYTES >> 20)));
        }
        self.allowed.insert(pipeline, action.clone());
        Ok(action)
    }

    /// Records the plugin behind a name that has just worked.
    fn note(
        &mut self,
        name: String,
        find: fn(&::irgym::Catalog, &str) -> Result<Arc<Plugin>, Error>,
    ) -> Result<(), Error> {
        if !self.noted.contains(&name) {
            let plugin = find(self.engine.catalog()?, &name)?;
            self.plugins.extend(Some(plugin).filter(|plugin| !self.plugins.contains(plugin)));
            self.noted.push(name);
        }
        Ok(())
    }
}

fn bounded(text: &str) -> Result<&str, Error> {
    if text.len() > MAX_TEXT {
        return Err(Error::usage(format_args!("the text is over the limit of {} KiB", MAX_TEXT >> 10)));
    }
    Ok(text)
}

fn out_of_budget(message: String) -> Failure {
    Failure { cause: Cause::Budget, message }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let cause = match error.kind {
            ErrorKind::Crash | ErrorKind::Memory => Cause::Crash,
            ErrorKind::Timeout => Cause::Timeout,
            ErrorKind::Denied => Cause::Denied,
            _ => Cause::Other,
        };
        Self { cause, message: error.message }
    }
}

impl irgym_sandbox::Host for Driver {
    fn notify(&mut self, notice: Notice) {
        self.engine.notify(notice);
    }

    fn unbilled(&self) -> Duration {
        self.meter.overrun
    }
}

impl environments::Host for Driver {
    fn start(&mut self) -> Answer<Resource<Env>> {
        self.answer(|driver| driver.add(|driver| Ok(Env::on(&driver.engine, driver.program.clone())?)))
    }

    fn merge(&mut self, pieces: Vec<Resource<Env>>) -> Answer<Resource<Env>> {
        self.answer(|driver| {
            driver.meter.admit_envs(pieces.len()).map_err(out_of_budget)?;
            let mut programs = Vec::new();
            for piece in &pieces {
                let env = driver.env(piece)?;
                let bitcode = env.export(Format::Bitcode)?;
                programs.push(env.program().with_ir(env.program().name(), bitcode));
            }
            driver.add(|driver| Ok(Env::on(&driver.engine, split::merge(&driver.engine, &programs)?)?))
        })
    }

    fn actions(&mut self, space: String) -> Answer<Vec<environments::Action>> {
        self.answer(|_| {
            let space = ActionSpace::named(bounded(&space)?)?;
            let actions = space.entries().iter().map(|entry| environments::Action {
                flag: entry.flag.clone(),
                pipeline: entry.action.to_string(),
                safe: entry.unsafe_because.is_none(),
                deterministic: entry.nondeterministic_because.is_none(),
            });
            Ok(actions.filter(|action| allowed_action(&action.pipeline).is_ok()).collect())
        })
    }
}

impl environments::HostEnv for Driver {
    fn reset(&mut self, env: Resource<Env>) -> wasmtime::Result<()> {
        self.envs.get_mut(&env)?.reset();
        Ok(())
    }

    fn step(&mut self, env: Resource<Env>, pipeline: String) -> Answer<bool> {
        self.answer(|driver| {
            let action = driver.allow(pipeline)?;
            driver.meter.take_step().map_err(out_of_budget)?;
            let env = driver.env(&env)?;
            if env.action_count() >= MAX_EPISODE {
                return Err(out_of_budget(format!("an episode has at most {MAX_EPISODE} actions")));
            }
            Ok(env.step(&action)?)
        })
    }

    fn fork(&mut self, env: Resource<Env>) -> Answer<Resource<Env>> {
        self.answer(|driver| driver.add(|driver| Ok(driver.env(&env)?.fork()?)))
    }

    fn observe(&mut self, env: Resource<Env>, space: String) -> Answer<Value> {
        self.answer(|driver| {
            let value = driver.env(&env)?.observe(bounded(&space)?)?;
            driver.note(space, |catalog, name| Ok(catalog.observation(name)?.plugin().clone()))?;
            Ok(Arc::unwrap_or_clone(value).into())
        })
    }

    fn reward(&mut self, env: Resource<Env>, name: String) -> Answer<f64> {
        self.answer(|driver| {
            let reward = driver.env(&env)?.reward(bounded(&name)?)?;
            driver.note(name, |catalog, name| Ok(catalog.reward(name)?.cost().plugin().clone()))?;
            Ok(reward)
        })
    }

    fn actions(&mut self, env: Resource<Env>) -> wasmtime::Result<Vec<String>> {
        Ok(self.envs.get(&env)?.actions().iter().map(Action::to_string).collect())
    }

    fn split(&mut self, env: Resource<Env>, options: Vec<(String, String)>) -> Answer<Vec<Resource<Env>>> {
        self.answer(|driver| {
            let mut splitter = Splitter::default();
            for (name, value) in &options {
                splitter = splitter.with(bounded(name)?, bounded(value)?);
            }
            let whole = driver.env(&env)?;
            let bitcode = whole.export(Format::Bitcode)?;
            let whole = whole.program().with_ir(whole.program().name(), bitcode);
            let pieces = split::programs(&driver.engine, &whole, &splitter)?;
            driver.meter.admit_envs(driver.live_envs + pieces.len()).map_err(out_of_budget)?;
            let envs = pieces.into_iter().map(|piece| Env::on(&driver.engine, piece)).collect::<Result<Vec<_>, _>>()?;
            envs.into_iter().map(|env| driver.add(|_| Ok(env))).collect()
        })
    }

    fn drop(&mut self, env: Resource<Env>) -> wasmtime::Result<()> {
        self.envs.delete(env)?;
        self.live_envs -= 1;
        Ok(())
    }
}

impl random::Host for Driver {
    /// SplitMix64, spelt out because a library may change its sequence.
    fn next(&mut self) -> wasmtime::Result<u64> {
        self.random_state = self.random_state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |bits: u64, (shift, factor): (u32, u64)| (bits ^ (bits >> shift)).wrapping_mul(factor);
        Ok([(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)].into_iter().fold(self.random_state, mix))
    }
}

impl budget::Host for Driver {
    fn seconds_left(&mut self) -> wasmtime::Result<f64> {
        Ok(self.meter.time_left().as_secs_f64())
    }

    fn steps_left(&mut self) -> wasmtime::Result<u64> {
        Ok(self.meter.steps_left())
    }
}
