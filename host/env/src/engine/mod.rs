//! What episodes, batches and the tuner stand on: workers, their replacement after a crash, and the plugins.

mod autopsy;
pub mod catalog;
mod connection;
pub mod effort;
mod loading;
pub mod pool;
mod queries;
pub mod threads;

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, MutexGuard, OnceLock};

use irgym_process::fork::Lock;
use irgym_protocol::ask::{Ask, Info, Request};
use irgym_protocol::{Action, Call, Digest, Error, Notice, Query, Result, StateId, Value, WorkerInfo};
use lru::LruCache;

use self::autopsy::Death;
use self::catalog::Catalog;
use self::connection::Connection;
pub use self::connection::worker_path;
use self::effort::Tally;
use crate::Settings;

/// How many workers in a row may be killed from outside during one call.
const ATTEMPTS: usize = 4;
const KEPT_BASELINES: NonZero<usize> = NonZero::new(4096).unwrap();
const KEPT_WARNINGS: usize = 1024;

/// Counted for the whole process, since a forked child may have to start with a new [`Worker`].
static GENERATIONS: AtomicU64 = AtomicU64::new(1);

/// A program, a cost with its options, and the action that reaches the baseline.
pub(crate) type BaselineKey = (Digest, Arc<Query>, Action);

/// A worker and the plugins loaded for it. Clones share both, and take turns. Use an engine a thread to work in parallel.
#[derive(Clone)]
pub struct Engine {
    shared: Arc<Shared>,
    own: Arc<Own>,
}

/// What the engines of a pool have in common.
struct Shared {
    settings: Settings,
    catalog: OnceLock<Catalog>,
    warned: Lock<HashSet<String>>,
    baselines: Lock<LruCache<BaselineKey, Arc<Value>>>,
    tally: Tally,
}

#[derive(Default)]
struct Own {
    worker: Lock<Worker>,
    /// Apart from `worker`, so that dropping a state never waits for a call.
    released: Lock<Vec<StateId>>,
    /// The engines that share in scoring. They are kept, since a worker takes longer to start than many pipelines to run.
    helpers: Lock<Vec<Engine>>,
}

#[derive(Default)]
struct Worker {
    connection: Option<Connection>,
    /// Each new process gets another. A state of an earlier generation has to be replayed.
    generation: u64,
    /// That of the programs that this process has loaded.
    architecture: Option<(String, bool)>,
}

/// The sole use of a live worker, for one attempt at some calls.
pub(crate) struct Turn<'a> {
    engine: &'a Engine,
    worker: MutexGuard<'a, Worker>,
    killed: bool,
    /// Whether the worker was started for this attempt, and so holds nothing else.
    is_new: bool,
}

impl Engine {
    /// Starts a worker, and loads the plugins.
    pub fn new(settings: Settings) -> Result<Self> {
        let engine = Self::without_plugins(settings);
        let catalog = engine.catalog()?;
        engine.settings().options.keys().try_for_each(|key| catalog.check_option(key))?;
        Ok(engine)
    }

    /// An engine that starts nothing, and loads no plugin, until one is needed.
    pub fn without_plugins(settings: Settings) -> Self {
        let baselines = Lock::new(LruCache::new(KEPT_BASELINES), || LruCache::new(KEPT_BASELINES));
        let (catalog, warned, tally) = Default::default();
        let shared = Shared { settings, catalog, warned, baselines, tally };
        Self { shared: shared.into(), own: Arc::default() }
    }

    /// The same settings and plugins, with a worker of its own.
    fn sibling(&self) -> Self {
        Self { shared: self.shared.clone(), own: Arc::default() }
    }

    /// So many siblings, which are the same ones each time.
    pub(crate) fn helpers(&self, count: usize) -> Vec<Self> {
        let mut helpers = self.own.helpers.lock();
        let missing = count.saturating_sub(helpers.len());
        helpers.extend(std::iter::repeat_with(|| self.sibling()).take(missing));
        helpers[..count].into()
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        match self.shared.catalog.get() {
            Some(catalog) => Ok(catalog),
            None => loading::catalog(self).map(|catalog| self.shared.catalog.get_or_init(|| catalog)),
        }
    }

    pub fn info(&self) -> Result<WorkerInfo> {
        self.call(Info {})
    }

    /// The process id of the worker, if one has been started.
    pub fn worker_id(&self) -> Option<u32> {
        self.own.worker.lock().connection.as_ref().map(Connection::id)
    }

    /// Gives a notice to [`Settings::notify`], unless it is a warning that has been given already.
    pub fn notify(&self, notice: Notice) {
        if let Notice::Warning(text) = &notice {
            let mut warned = self.shared.warned.lock();
            if warned.len() == KEPT_WARNINGS {
                warned.clear();
            }
            if !warned.insert(text.clone()) {
                return;
            }
        }
        (self.settings().notify)(&notice);
    }

    /// Sends a request that names no state. For irgym's own crates: the protocol may change in any release.
    #[doc(hidden)]
    pub fn call<A: Ask + Clone>(&self, request: A) -> Result<A::Reply> {
        self.attempt(|turn| turn.call(request.clone()))
    }

    /// Does some calls, starting over on a new worker if this one is killed from outside, or is full of other states.
    pub(crate) fn attempt<T>(&self, mut calls: impl FnMut(&mut Turn) -> Result<T>) -> Result<T> {
        let mut turn = Turn { engine: self, worker: self.own.worker.lock(), killed: false, is_new: false };
        let mut attempts = 1;
        loop {
            if turn.worker.connection.as_ref().is_none_or(Connection::is_inherited) {
                let path = self.settings().worker.clone().map_or_else(worker_path, Ok)?;
                turn.worker.connection = Some(Connection::start(&path, self.settings().worker_memory)?);
                turn.is_new = true;
                turn.worker.generation = GENERATIONS.fetch_add(1, Ordering::Relaxed);
                turn.worker.architecture = None;
            }
            match calls(&mut turn) {
                Err(_) if std::mem::take(&mut turn.killed) && attempts < ATTEMPTS => attempts += 1,
                result => return result,
            }
        }
    }

    /// Sends a request ahead to the worker of this generation, and says whether that was free to take it.
    pub(crate) fn post(&self, generation: u64, request: &Request) -> bool {
        let Worker { connection, generation: current, .. } = &mut *self.own.worker.lock();
        let connection = connection.as_mut().filter(|connection| *current == generation && connection.is_idle());
        let Settings { timeout, limits, .. } = *self.settings();
        connection
            .map(|connection| connection.post(&Call { release: self.take_released(), timeout, limits, request }))
            .is_some()
    }

    fn take_released(&self) -> Vec<StateId> {
        std::mem::take(&mut *self.own.released.lock())
    }

    pub(crate) fn release(&self, state: StateId) {
        self.own.released.lock().push(state);
    }

    pub(crate) fn baselines(&self) -> MutexGuard<'_, LruCache<BaselineKey, Arc<Value>>> {
        self.shared.baselines.lock()
    }
}

impl Turn<'_> {
    pub fn generation(&self) -> u64 {
        self.worker.generation
    }

    /// Keeps the worker to one architecture. For another, the attempt fails, and starts over on a new worker.
    ///
    /// LLVM keeps some of what it learns of a target in statics. After AVR, no target would get jump tables, and after
    /// a 64-bit target, a 32-bit one would get the wrong size of address in its debug information.
    pub fn claim_for(&mut self, triple: &str) -> Result<()> {
        let name = triple.split('-').next().filter(|name| !name.is_empty()).unwrap_or(std::env::consts::ARCH);
        // ABIs such as `gnux32` and `gnu_ilp32` give a 64-bit architecture short pointers.
        let wanted = (name.to_owned(), triple.ends_with("32"));
        if *self.worker.architecture.get_or_insert_with(|| wanted.clone()) == wanted {
            return Ok(());
        }
        (self.worker.connection, self.killed) = (None, true);
        Err(Error::system(format_args!("no worker could be had for {triple}")))
    }

    pub fn new_state_id(&self) -> StateId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        NEXT.fetch_add(1, Ordering::Relaxed)
    }

    pub fn call<A: Ask>(&mut self, request: A) -> Result<A::Reply> {
        let request = &request.into();
        let Settings { timeout, limits, .. } = *self.engine.settings();
        let call = Call { release: self.engine.take_released(), timeout, limits, request };
        let connection = self.worker.connection.as_mut().ok_or_else(|| Error::system("the worker is gone"))?;
        let reply = connection.call(&call, &mut |notice| self.engine.notify(notice)).unwrap_or_else(|death| {
            self.worker.connection = None;
            self.killed = matches!(death, Death::Killed(_)) || matches!(death, Death::Crowded(_)) && !self.is_new;
            let (Death::Killed(error) | Death::Crowded(error) | Death::Final(error)) = death;
            Err(error)
        });
        A::reply(reply?).ok_or_else(|| Error::system("irgym-worker answered another request than it was sent"))
    }
}
