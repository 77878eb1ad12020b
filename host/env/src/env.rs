use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use irgym_protocol::{Action, Digest, Error, Format, Level, Notice, Query, Result, Value};

use crate::account::Account;
use crate::state::{Advance, Question};
use crate::yardsticks::Yardsticks;
use crate::{Baselines, Engine, Observation, Program, Reward, Settings, State};

/// An episode: a program, the actions taken on it, and the rewards given so far.
pub struct Env {
    state: State,
    yardsticks: Yardsticks,
    memory: Memory,
}

/// What a fork inherits besides the module.
#[derive(Clone, Default)]
struct Memory {
    options: BTreeMap<String, String>,
    /// Names that have been resolved, for this program and these options.
    probes: HashMap<String, Arc<Probe>>,
    /// The rewards that have been asked for in this episode, each with its cost.
    accounts: HashMap<String, (Arc<Probe>, Account)>,
    /// Why the last reset could not load the program.
    fault: Option<Error>,
    steps: u64,
    step_limit: Option<u64>,
}

/// An observation, with the query that asks the worker for it.
struct Probe {
    observation: Observation,
    query: Arc<Query>,
}

type Answer<'a> = (&'a Arc<Query>, Result<Arc<Value>>);

/// The outcome of [`Env::step_with`]. A failed observation or reward does not undo the actions.
#[non_exhaustive]
pub struct Step {
    /// False only if the module is exactly as it was.
    pub changed: bool,
    /// Whether the step limit has been reached.
    pub truncated: bool,
    pub observations: Vec<Result<Arc<Value>>>,
    pub rewards: Vec<Result<f64>>,
}

impl Env {
    /// Starts a worker of its own, and loads the program.
    pub fn new(program: Program, settings: Settings) -> Result<Self> {
        Self::on(&Engine::new(settings)?, program)
    }

    /// Loads the program in an engine that other envs may share.
    pub fn on(engine: &Engine, program: Program) -> Result<Self> {
        let memory = Memory { options: engine.settings().options.clone(), ..Memory::default() };
        let (advisor, mut state) = (engine.advisor(&memory.options)?, start(engine, &program)?);
        state.set_advisor(advisor);
        Ok(Self { state, yardsticks: Yardsticks::default(), memory })
    }

    pub fn engine(&self) -> &Engine {
        self.state.engine()
    }

    pub fn program(&self) -> &Program {
        self.state.program()
    }

    /// The actions since the last reset.
    pub fn actions(&self) -> &[Action] {
        self.state.actions()
    }

    /// The length of [`Env::actions`], without listing them.
    pub fn action_count(&self) -> usize {
        self.state.action_count()
    }

    /// Goes back to the start of the program, which is loaded again if a file of its flags has been edited.
    /// If that fails, so does each step and observation until the next reset.
    pub fn reset(&mut self) {
        let current = self.program().current();
        let reloaded = current.and_then(|it| if it == *self.program() { Ok(()) } else { self.switch_to(it) });
        self.begin(State::new(self.engine(), self.program()));
        self.memory.fault = reloaded.err();
    }

    /// Starts an episode on another program. After an error the env is as it was.
    pub fn reset_to(&mut self, program: Program) -> Result<()> {
        self.switch_to(program.current()?)
    }

    pub(crate) fn switch_to(&mut self, program: Program) -> Result<()> {
        let state = start(self.engine(), &program)?;
        if program != *self.program() {
            self.yardsticks = Yardsticks::new(self.baselines());
            self.memory.probes.clear();
        }
        self.begin(state);
        Ok(())
    }

    fn begin(&mut self, mut state: State) {
        state.set_advisor(self.state.advisor().cloned());
        self.state = state;
        (self.memory.steps, self.memory.fault) = (0, None);
        self.memory.accounts.clear();
        self.yardsticks.forget_builds();
    }

    /// An independent copy that shares this env's worker.
    pub fn fork(&mut self) -> Result<Self> {
        Ok(Self { state: self.state.fork()?, yardsticks: self.yardsticks.fork(), memory: self.memory.clone() })
    }

    /// A copy in another worker, which replays the episode when it is first needed.
    pub(crate) fn copy_on(&self, engine: &Engine) -> Self {
        Self { state: self.state.on(engine), yardsticks: self.yardsticks.fork(), memory: self.memory.clone() }
    }

    /// Observes another state of this program, with this env's options and baselines.
    pub(crate) fn observe_at(&mut self, state: &mut State, spaces: &[&str]) -> Result<Vec<Result<Arc<Value>>>> {
        std::mem::swap(&mut self.state, state);
        let step = self.take_step(&[], spaces, &[]);
        std::mem::swap(&mut self.state, state);
        Ok(step?.observations)
    }

    /// A cost of the baseline at a level.
    pub fn cost_at(&mut self, cost: &str, level: Level) -> Result<f64> {
        let probe = self.probe_of(self.engine().catalog()?.cost(cost)?)?;
        self.baseline(&probe, level).map(|value| number(&value))
    }

    /// Sets `SPACE.NAME` or `PLUGIN.NAME`, for this env and its later forks. It outlasts a reset.
    pub fn set_option(&mut self, key: &str, value: &str) -> Result<()> {
        self.engine().catalog()?.check_option(key)?;
        self.memory.options.insert(key.into(), value.into());
        self.memory.probes.clear();
        self.state.set_advisor(self.engine().advisor(self.options())?);
        Ok(())
    }

    /// Sets what `XOz` and `XO3` measure. A change starts a new episode. It outlasts a reset.
    pub fn set_baselines(&mut self, baselines: Baselines) {
        if baselines != self.baselines() {
            self.yardsticks = Yardsticks::new(baselines);
            self.begin(State::new(self.engine(), self.program()));
        }
    }

    pub fn baselines(&self) -> Baselines {
        self.yardsticks.kind
    }

    pub fn options(&self) -> &BTreeMap<String, String> {
        &self.memory.options
    }

    /// Sets after how many steps [`Step::truncated`] is true. It outlasts a reset, and a fork inherits what is left.
    pub fn set_step_limit(&mut self, limit: Option<u64>) {
        self.memory.step_limit = limit;
    }

    pub fn step_limit(&self) -> Option<u64> {
        self.memory.step_limit
    }

    /// The steps since the last reset. Several actions at once are one step, and a failed step is none.
    pub fn steps(&self) -> u64 {
        self.memory.steps
    }

    pub fn steps_left(&self) -> Option<u64> {
        self.step_limit().map(|limit| limit.saturating_sub(self.steps()))
    }

    pub(crate) fn set_steps(&mut self, steps: u64) {
        self.memory.steps = steps;
    }

    /// Applies `opt -passes` text, and says whether the module may have changed. After an error the env is as it was.
    pub fn step(&mut self, action: impl Into<Action>) -> Result<bool> {
        self.step_with(&[action.into()], &[], &[]).map(|step| step.changed)
    }

    /// Takes actions that have any advisor's answers in them already. The last is a step of its own.
    pub(crate) fn replay(&mut self, actions: &[Action]) -> Result<()> {
        let (advisor, (earlier, last)) = (self.state.advisor().cloned(), actions.split_at(actions.len().max(1) - 1));
        self.dismiss_advisor();
        let replayed = [earlier, last].into_iter().try_for_each(|step| self.step_with(step, &[], &[]).map(drop));
        self.state.set_advisor(advisor);
        replayed
    }

    pub(crate) fn dismiss_advisor(&mut self) {
        self.state.set_advisor(None);
    }

    /// Applies all the actions or none, then observes and rewards. Once baselines are known, that is one round trip.
    pub fn step_with(&mut self, actions: &[Action], observations: &[&str], rewards: &[&str]) -> Result<Step> {
        self.engine().count(actions.len(), observations.len() + rewards.len());
        self.take_step(actions, observations, rewards)
    }

    /// [`Env::step_with`], for work that is counted otherwise.
    fn take_step(&mut self, actions: &[Action], observations: &[&str], rewards: &[&str]) -> Result<Step> {
        self.memory.fault.clone().map_or(Ok(()), Err)?;
        let observed = observations.iter().map(|name| self.probe(name)).collect::<Result<Vec<_>>>()?;
        let mut costs = Vec::new();
        for name in rewards {
            costs.push(match self.memory.accounts.get(*name) {
                Some((cost, _)) => Ok(cost.clone()),
                None => {
                    let reward = self.engine().catalog()?.reward(name)?;
                    self.open_account(name, &reward)
                }
            });
        }

        let questions = questions_of(&observed, costs.iter().flatten());
        let Advance { changed, values } = self.state.advance(actions, &questions)?;
        let mut answers: Vec<_> = questions.iter().map(|question| question.query).zip(values).collect();
        self.memory.steps = self.steps().saturating_add(u64::from(!actions.is_empty()));

        let observations = observed.iter().map(|probe| self.value_of(probe, &answers)).collect();
        let pay = |(name, cost): (&&str, _)| self.pay(name, Result::as_ref(cost).map_err(Error::clone)?, &mut answers);
        let rewards = rewards.iter().zip(&costs).map(pay).collect();
        Ok(Step { changed, truncated: self.steps_left() == Some(0), observations, rewards })
    }

    /// Lets the worker start on a step that [`Env::step_with`] is given next, so that one thread can keep several busy.
    ///
    /// It is false if that call has other work first, such as a baseline. Any other call may have to replay the episode.
    pub fn start_step(&self, actions: &[Action], observations: &[&str], rewards: &[&str]) -> bool {
        let observed: Option<Vec<_>> = observations.iter().map(|&name| self.memory.probes.get(name)).collect();
        let costs = rewards.iter().map(|&name| self.memory.accounts.get(name).map(|(cost, _)| cost));
        let costs: Option<Vec<_>> = costs.map(|cost| cost.filter(|cost| !cost.is_noisy())).collect();
        observed.zip(costs).is_some_and(|(observed, costs)| self.state.post(actions, &questions_of(observed, costs)))
    }

    pub fn observe(&mut self, space: &str) -> Result<Arc<Value>> {
        self.step_with(&[], &[space], &[])?.observations.remove(0)
    }

    /// The scaled fall in a cost since this reward was last asked for, or else since the start of the episode.
    pub fn reward(&mut self, name: &str) -> Result<f64> {
        self.step_with(&[], &[], &[name])?.rewards.remove(0)
    }

    /// The sum of what this reward has given in this episode.
    pub fn episode_reward(&self, name: &str) -> f64 {
        self.memory.accounts.get(name).map_or(0.0, |(_, account)| account.total())
    }

    /// The rewards that have been asked for in this episode.
    pub(crate) fn reward_names(&self) -> impl Iterator<Item = &str> {
        self.memory.accounts.keys().map(String::as_str)
    }

    pub fn export(&mut self, format: Format) -> Result<Vec<u8>> {
        self.engine().count(0, 1);
        self.state.export(format)
    }

    /// Text with which stock `opt -passes` takes the start module to this state.
    pub fn pipeline(&mut self) -> Result<String> {
        self.state.pipeline()
    }

    /// The names of the functions that the module defines.
    pub fn functions(&mut self) -> Result<Vec<String>> {
        self.state.functions()
    }

    /// One function's definition, as it stands in the module's text.
    pub fn function_ir(&mut self, name: &str) -> Result<String> {
        self.engine().count(0, 1);
        self.state.function_ir(name)
    }

    /// A copy of the current state, apart from the episode.
    pub fn state(&mut self) -> Result<State> {
        self.state.fork()
    }

    fn probe(&mut self, name: &str) -> Result<Arc<Probe>> {
        if let Some(probe) = self.memory.probes.get(name) {
            return Ok(probe.clone());
        }
        let probe = self.probe_of(self.engine().catalog()?.observation(name)?)?;
        self.memory.probes.insert(name.into(), probe.clone());
        Ok(probe)
    }

    fn probe_of(&self, observation: Observation) -> Result<Arc<Probe>> {
        let query = self.engine().catalog()?.query(&observation, self.options(), self.program().grantees())?;
        Ok(Arc::new(Probe { query, observation }))
    }

    fn open_account(&mut self, name: &str, reward: &Reward) -> Result<Arc<Probe>> {
        let cost = self.probe_of(reward.cost().clone())?;
        let mut cost_at = |level| self.baseline(&cost, level).map(|value| number(&value));
        let first = cost_at(Level::O0)?;
        let divisor = reward.divisor(|level| if level == Level::O0 { Ok(first) } else { cost_at(level) })?;
        let measured =
            cost.is_noisy().then(|| text_digest(self.yardsticks.state(&mut self.state, Level::O0)?)).transpose()?;
        self.memory.accounts.insert(name.into(), (cost.clone(), Account::new(first, divisor, measured)));
        Ok(cost)
    }

    /// A noisy cost is measured only now, and only if the module is another than when it was last paid for.
    fn pay<'a>(&mut self, name: &str, cost: &'a Arc<Probe>, answers: &mut Vec<Answer<'a>>) -> Result<f64> {
        let module = cost.is_noisy().then(|| text_digest(&mut self.state)).transpose()?;
        if module.is_some() && module == self.memory.accounts[name].1.measured {
            return Ok(0.0);
        }
        if answers.iter().all(|(query, _)| **query != cost.query) {
            answers.push((&cost.query, self.state.advance(&[], &[cost.question()])?.values.remove(0)));
        }
        let now = number(&*self.value_of(cost, answers)?);
        let (_, account) = self.memory.accounts.get_mut(name).expect("it has been opened");
        account.measured = module;
        Ok(account.pay(now))
    }

    fn value_of(&mut self, probe: &Probe, answers: &[Answer]) -> Result<Arc<Value>> {
        if let Some(level) = probe.observation.baseline() {
            return self.baseline(probe, level);
        }
        let (_, answer) = answers.iter().find(|(query, _)| **query == probe.query).expect("it was asked for");
        answer.clone().map_err(|error| self.cannot_measure(&probe.query.space, error))
    }

    fn baseline(&mut self, probe: &Probe, level: Level) -> Result<Arc<Value>> {
        let value = self.yardsticks.value(&mut self.state, probe.question(), level);
        value.map_err(|error| self.cannot_measure(format_args!("the {level} baseline of {}", probe.query.space), error))
    }

    fn cannot_measure(&self, what: impl std::fmt::Display, error: Error) -> Error {
        error.context(format_args!("cannot measure {what} for {}", self.program().name()))
    }
}

impl Probe {
    fn question(&self) -> Question<'_> {
        Question { query: &self.query, is_deterministic: !self.is_noisy() }
    }

    fn is_noisy(&self) -> bool {
        !self.observation.space().deterministic
    }
}

/// What a step asks of its own state, each thing once.
fn questions_of<'a>(
    observed: impl IntoIterator<Item = &'a Arc<Probe>>,
    costs: impl IntoIterator<Item = &'a Arc<Probe>>,
) -> Vec<Question<'a>> {
    let mut questions: Vec<Question> = Vec::new();
    for probe in observed.into_iter().chain(costs.into_iter().filter(|cost| !cost.is_noisy())) {
        if probe.observation.baseline().is_none() && questions.iter().all(|it| *it.query != probe.query) {
            questions.push(probe.question());
        }
    }
    questions
}

/// Passes often say that they changed a module which is as it was. Its text does not.
fn text_digest(state: &mut State) -> Result<Digest> {
    state.export(Format::Text).map(|text| Digest::of(&text))
}

fn start(engine: &Engine, program: &Program) -> Result<State> {
    program.warnings().iter().for_each(|text| engine.notify(Notice::Warning(text.clone())));
    let mut state = State::new(engine, program);
    state.load().map(|()| state)
}

pub(crate) fn number(cost: &Value) -> f64 {
    cost.as_number().expect("the worker checks that a cost is a number")
}
