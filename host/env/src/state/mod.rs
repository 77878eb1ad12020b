mod blame;

use std::sync::Arc;

use irgym_protocol::ask::{self, Ask};
use irgym_protocol::{
    Action, Advisor, Amendments, Effect, Error, ErrorKind, Format, Notice, Query, Result, StateId, Value,
};

use crate::actions::is_deterministic;
use crate::engine::Turn;
use crate::history::History;
use crate::knowledge::Knowledge;
use crate::{Engine, Program};

/// A program after some actions. The worker holds its module, and gets it back by replay if it is lost.
pub struct State {
    engine: Engine,
    program: Program,
    history: History,
    /// Forks share one until an action tells them apart.
    handle: Option<Arc<Handle>>,
    knowledge: Knowledge,
    /// It decides in new steps. The history has its answers, so a replay needs none.
    advisor: Option<Arc<Advisor>>,
    /// An earlier state, from which the last step is taken again for its remarks. It follows only when they are wanted.
    trailer: Option<Box<State>>,
    /// What a trailer's passes print has been shown already.
    is_trailer: bool,
}

/// A module in the worker, which is released with the last state that refers to it.
struct Handle {
    engine: Engine,
    generation: u64,
    id: StateId,
}

/// A query, and whether its answer holds for as long as the module stays the same.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub query: &'a Arc<Query>,
    pub is_deterministic: bool,
}

/// What came of some actions and questions.
pub(crate) struct Advance {
    pub changed: bool,
    pub values: Vec<Result<Arc<Value>>>,
}

impl State {
    /// The start of a program. Nothing is loaded until it is needed.
    pub fn new(engine: &Engine, program: &Program) -> Self {
        let (engine, program) = (engine.clone(), program.clone());
        let (history, handle, knowledge, advisor, trailer) = Default::default();
        Self { engine, program, history, handle, knowledge, advisor, trailer, is_trailer: false }
    }

    /// The same state in another worker, which replays it when it is first needed.
    pub(crate) fn on(&self, engine: &Engine) -> Self {
        let (history, knowledge, advisor) = (self.history.clone(), self.knowledge.clone(), self.advisor.clone());
        Self { history, knowledge, advisor, ..Self::new(engine, &self.program) }
    }

    pub(crate) fn advisor(&self) -> Option<&Arc<Advisor>> {
        self.advisor.as_ref()
    }

    pub(crate) fn set_advisor(&mut self, advisor: Option<Arc<Advisor>>) {
        if advisor != self.advisor {
            self.knowledge.clear();
        }
        self.advisor = advisor;
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn actions(&self) -> &[Action] {
        self.history.actions()
    }

    /// The length of [`State::actions`], without listing them.
    pub fn action_count(&self) -> usize {
        self.history.len()
    }

    /// The actions, but for those that a guard withheld.
    pub(crate) fn actions_that_ran(&self) -> Vec<Action> {
        self.history.ran_since(0)
    }

    /// Has the worker load the module now, so that a bad program is an error here.
    pub fn load(&mut self) -> Result<()> {
        self.engine.clone().attempt(|turn| self.materialise(turn).map(drop))
    }

    /// An independent copy. The module itself is copied only when one of the two changes it.
    pub fn fork(&mut self) -> Result<Self> {
        self.load()?;
        let (history, handle, knowledge) = (self.history.clone(), self.handle.clone(), self.knowledge.clone());
        let trailer = self.trailer.as_mut().map(|trailer| trailer.fork().map(Box::new)).transpose()?;
        let (engine, program, advisor) = (self.engine.clone(), self.program.clone(), self.advisor.clone());
        Ok(Self { engine, program, history, handle, knowledge, advisor, trailer, is_trailer: self.is_trailer })
    }

    /// Applies all the actions or none, and says whether the module may have changed.
    pub fn apply(&mut self, actions: &[Action]) -> Result<bool> {
        self.advance(actions, &[]).map(|advance| advance.changed)
    }

    pub fn export(&mut self, format: Format) -> Result<Vec<u8>> {
        let bytes = self.request(|state| ask::Export { state, format });
        Ok(bytes.map_err(|error| error.context(format_args!("cannot write out {}", self.program.name())))?.into_vec())
    }

    /// The names of the functions that the module defines.
    pub fn functions(&mut self) -> Result<Vec<String>> {
        self.request(|state| ask::Functions { state })
    }

    /// One function's definition, as it stands in the module's text.
    pub fn function_ir(&mut self, name: &str) -> Result<String> {
        self.request(|state| ask::FunctionText { state, name: name.into() })
    }

    /// Whether it has been seen to leave this very module as it is.
    pub(crate) fn is_unmoved_by(&self, action: &Action) -> bool {
        self.knowledge.is_inert(action)
    }

    /// Sends a request that leaves the module as it is. For irgym's own crates: the protocol may change in any release.
    #[doc(hidden)]
    pub fn request<A: Ask>(&mut self, request: impl Fn(StateId) -> A) -> Result<A::Reply> {
        self.engine.clone().attempt(|turn| {
            let id = self.materialise(turn)?;
            turn.call(request(id))
        })
    }

    /// Lets the worker start on what [`State::advance`] is about to ask. Says whether that leaves it only to wait.
    pub(crate) fn post(&self, actions: &[Action], questions: &[Question]) -> bool {
        let needed = self.needed(actions);
        if questions.iter().any(|question| question.query.is_per_step) {
            return false;
        }
        if needed.is_empty() && questions.iter().all(|question| self.knowledge.value(question.query).is_some()) {
            return true;
        }
        let handle = self.handle.as_ref().filter(|handle| Arc::strong_count(handle) == 1);
        handle.is_some_and(|it| {
            self.engine.post(it.generation, &self.step_request(it.id, None, needed, questions).0.into())
        })
    }

    /// The actions from the first that may do something.
    fn needed<'a>(&self, actions: &'a [Action]) -> &'a [Action] {
        &actions[actions.iter().take_while(|action| self.knowledge.is_inert(action)).count()..]
    }

    /// Takes the actions as one step, and answers the questions.
    pub(crate) fn advance(&mut self, actions: &[Action], questions: &[Question]) -> Result<Advance> {
        let start = self.history.len();
        let of_module: Vec<_> = questions.iter().filter(|it| !it.query.is_per_step).copied().collect();
        let mut advance = self.advance_module(actions, &of_module)?;
        if !actions.is_empty() {
            self.history.last_step = start;
        }
        for (place, question) in questions.iter().enumerate().filter(|(_, it)| it.query.is_per_step) {
            advance.values.insert(place, self.review(question.query).map(Arc::new));
        }
        Ok(advance)
    }

    /// Answers a query about the last step, which a copy takes again: passes look further when asked for remarks.
    fn review(&mut self, query: &Arc<Query>) -> Result<Value> {
        let History { last_step, .. } = self.history;
        let trailer = self
            .trailer
            .get_or_insert_with(|| Self { is_trailer: true, ..Self::new(&self.engine, &self.program) }.into());
        trailer.apply(&self.history.between(trailer.action_count()..last_step))?;
        let actions = self.history.between(last_step..self.history.len());
        trailer.request(|state| ask::Review { state, actions: actions.clone(), query: query.clone() })?
    }

    /// In at most one round trip, unless LLVM dies.
    fn advance_module(&mut self, actions: &[Action], questions: &[Question]) -> Result<Advance> {
        if self.needed(actions).is_empty()
            && let Some(values) = questions.iter().map(|it| self.knowledge.value(it.query).cloned().map(Ok)).collect()
        {
            self.history.repeat(actions);
            return Ok(Advance { changed: false, values });
        }
        let mut is_loaded = false;
        let advanced = self.engine.clone().attempt(|turn| {
            is_loaded = false;
            let state = self.materialise(turn)?;
            is_loaded = true;
            let needed = self.needed(actions);
            Ok((needed, self.step(turn, state, needed, questions)?))
        });
        let error = match advanced {
            Ok((needed, (advance, amendments))) => {
                self.history.repeat(&actions[..actions.len() - needed.len()]);
                self.history.add(needed, &amendments);
                if !amendments.printed.is_empty() && !self.is_trailer {
                    self.engine.notify(Notice::Printed(amendments.printed));
                }
                return Ok(advance);
            }
            Err(error) => error,
        };
        self.handle = None;
        if !is_loaded || !matches!(error.kind, ErrorKind::Crash | ErrorKind::Timeout | ErrorKind::Memory) {
            return Err(if is_loaded { self.cannot_apply(actions, error) } else { error });
        }
        match (actions, questions) {
            ([], [_]) => Ok(Advance { changed: false, values: vec![Err(self.with_reproducer(error, &[]))] }),
            (_, []) => Err(self.blame(actions, error)),
            ([_, ..], _) if error.pass.is_some() => Err(self.blame(actions, error)),
            // One part must not fail the others, so they are done again one at a time.
            _ => {
                let changed = self.apply(actions)?;
                let values = questions.chunks(1).map(|question| Ok(self.advance(&[], question)?.values.remove(0)));
                Ok(Advance { changed, values: values.collect::<Result<_>>()? })
            }
        }
    }

    fn step(
        &mut self,
        turn: &mut Turn,
        state: StateId,
        actions: &[Action],
        questions: &[Question],
    ) -> Result<(Advance, Amendments)> {
        let is_shared = self.handle.as_ref().is_some_and(|handle| Arc::strong_count(handle) > 1);
        let branch = (is_shared && !actions.is_empty()).then(|| turn.new_state_id());
        let (request, asked) = self.step_request(state, branch, actions, questions);
        let (effect, amendments, values) = turn.call(request)?;
        match effect {
            Effect::Nothing if amendments.advised.is_empty() => self.knowledge.add_inert(actions),
            Effect::Nothing | Effect::Hidden => {}
            Effect::Changed => self.knowledge.clear(),
        }
        if let Some(id) = branch.filter(|_| effect != Effect::Nothing) {
            self.hold(turn, id);
        }

        let fresh: Vec<_> = asked.iter().zip(values).map(|(question, value)| (question, value.map(Arc::new))).collect();
        let values = questions.iter().map(|question| match fresh.iter().find(|(it, _)| it.query == question.query) {
            Some((_, value)) => value.clone(),
            None => self
                .knowledge
                .value(question.query)
                .cloned()
                .ok_or_else(|| Error::system("irgym-worker left out a value")),
        });
        let values = values.collect();
        for (question, value) in &fresh {
            if let (true, Ok(value)) = (question.is_deterministic, value) {
                self.knowledge.add_value(question.query, value);
            }
        }
        Ok((Advance { changed: effect == Effect::Changed, values }, amendments))
    }

    /// The request, and the questions in the order of its queries.
    fn step_request<'a>(
        &self,
        state: StateId,
        branch: Option<StateId>,
        actions: &[Action],
        questions: &[Question<'a>],
    ) -> (ask::Step, Vec<Question<'a>>) {
        let (known, mut asked): (Vec<Question>, Vec<Question>) =
            questions.iter().partition(|question| self.knowledge.value(question.query).is_some());
        asked.extend(&known);
        let queries = asked.iter().map(|question| question.query.clone()).collect();
        let advisor = self.advisor.clone().filter(|_| actions.iter().any(Action::is_open_to_advice));
        (ask::Step { state, branch, actions: actions.to_vec(), queries, known: known.len(), advisor }, asked)
    }

    /// The worker's name for this state, after loading and replaying if it has none.
    fn materialise(&mut self, turn: &mut Turn) -> Result<StateId> {
        if let Some(handle) = self.handle.as_ref().filter(|handle| handle.generation == turn.generation()) {
            return Ok(handle.id);
        }
        let state = turn.new_state_id();
        let mut open = |data| turn.call(ask::Open { state, program: self.program.digest(), data });
        let opened = match open(None) {
            Ok(None) => open(Some(self.program.data().clone())),
            other => other,
        };
        let info = opened.map_err(|error| match error.kind {
            // Damaged bitcode can crash the reader.
            ErrorKind::Crash => Error { kind: ErrorKind::Input, ..error }
                .context(format_args!("cannot load {}: it is damaged or invalid", self.program.name())),
            ErrorKind::Memory => error.context(format_args!("cannot load {}", self.program.name())),
            _ => error,
        })?;
        info.map_or(Ok(()), |info| turn.claim_for(&info.triple))?;
        if self.history.len() > 0 {
            let actions = Vec::from_iter(self.history.iter().cloned());
            let replayed = turn.call(ask::Step::plain(state, actions.clone(), Vec::new()));
            let (_, amendments, _) =
                replayed.map_err(|error| error.context(format_args!("cannot replay {}", self.program.name())))?;
            let last_step = std::mem::take(&mut self.history).last_step;
            self.history.add(&actions, &amendments);
            self.history.last_step = last_step;
            if !actions.iter().all(is_deterministic) {
                self.knowledge.clear();
            }
        }
        self.hold(turn, state);
        Ok(state)
    }

    fn hold(&mut self, turn: &Turn, id: StateId) {
        self.handle = Some(Arc::new(Handle { engine: self.engine.clone(), generation: turn.generation(), id }));
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.engine.release(self.id);
    }
}
