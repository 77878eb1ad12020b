//! Asks the workers for one object, under any choices. `tune` and `cc` both go through here, so they agree.

use std::sync::Arc;
use std::time::Duration;

use irgym::{Pool, Program, State};
use irgym_protocol::ask::{self, Ask};
use irgym_protocol::choices::{Choice, Choices};
use irgym_protocol::compile::{Bytes, Compiled, Lowered, Outline, Scrutiny, Setup, Sketch};
use irgym_protocol::{Advisor, Level, Origin, Query, Result, StateId, Value};
use irgym_toolchain::{Arguments, Driver, cc1};

use crate::source::{ASKING_TIMEOUT, Source};

#[derive(Clone)]
pub(crate) struct Compiler {
    pub pool: Arc<Pool>,
    pub program: Program,
    pub outline: Outline,
    pub setup: Setup,
    /// Whether it is of IR that had to be given the level's attributes.
    pub sets_level: bool,
}

/// What clang's front end makes of each source of one object.
#[derive(Clone)]
pub(crate) struct Parts(Vec<Program>);

impl Parts {
    pub fn load(sources: &[Source], timeout: Duration) -> Result<Self> {
        sources.iter().map(|source| source.spec(timeout).load()).collect::<Result<_>>().map(Self)
    }

    /// Gives IR the attributes that clang gives source at a level, and says whether it lacked any.
    pub fn set_level(&mut self, pool: &Pool, level: Level) -> Result<bool> {
        let mut has_changed = false;
        for part in self.0.iter_mut().filter(|part| part.data().sources.is_empty()) {
            let changed =
                pool.with(|engine| State::new(engine, part).request(|state| ask::AtLevel { state, level }))?;
            if let Some(bitcode) = changed {
                (*part, has_changed) = (part.with_ir(part.name(), bitcode.into_vec()), true);
            }
        }
        Ok(has_changed)
    }

    /// It is lowered with the first one's flags.
    pub fn linked(&self) -> Program {
        self.0[0].linked_with(&self.0[1..]).with_commands(Default::default())
    }
}

/// The user's pipeline, with its bare `instcombine` made safe.
pub(crate) fn safe_passes(passes: &str) -> String {
    irgym::Action::from(passes).to_string()
}

impl Compiler {
    pub fn new(pool: &Arc<Pool>, program: Program, setup: Setup) -> Result<Self> {
        let whole = setup.whole.clone().filter(|whole| !whole.exports.is_empty());
        let survey = |state| ask::Survey { state, level: setup.level, whole: whole.clone() };
        let mut outline = pool.with(|engine| State::new(engine, &program).request(survey))?;
        if let Err(reason) = &mut outline.pipeline {
            let data = program.data();
            let target = Arguments::divide([format!("--target={}", outline.triple)]);
            let flags = target.and(Arguments::from_text(&data.flags, &data.directory)?.words());
            let typed = Driver { directory: &data.directory, timeout: ASKING_TIMEOUT }.obstacle(&flags)?;
            // Of a whole program's files, only the first has its flags kept.
            let in_job = || match &data.origin {
                Origin::Source(job) => cc1::read(job, &data.directory).err().map(|obstacle| obstacle.0),
                Origin::Ir(_) => None,
            };
            if let Some(flag) = typed.or_else(in_job) {
                *reason = format!("{flag} needs clang's own back end");
            }
        }
        Ok(Self { pool: pool.clone(), program, outline: *outline, setup, sets_level: false })
    }

    /// Whether any of this program may be compiled with the choice. The worker decides where.
    pub fn admits(&self, choice: &Choice) -> bool {
        choice.handles(&self.outline.findings.file)
    }

    pub fn admitted(&self, choices: &Choices) -> Choices {
        choices.admitted(&self.outline.findings.file)
    }

    /// Whether all of the code takes the choice. Stock tools cannot leave any out.
    pub fn applies_everywhere(&self, choice: &Choice) -> bool {
        let findings = &self.outline.findings;
        findings.file.is_empty() && findings.functions.iter().all(|(_, found)| choice.handles(found))
    }

    pub fn hides_symbols(&self) -> bool {
        self.setup.whole.as_ref().is_some_and(|whole| !whole.exports.is_empty())
    }

    /// Fails if LLVM cannot parse the passes.
    pub fn check_passes(&self, passes: &str) -> Result<()> {
        let actions = vec![irgym::Action::from(&*format!("module({passes})"))];
        self.request(|state| ask::JoinActions { state, actions: actions.clone() }).map(drop)
    }

    /// The choices, with the advisor's answers in place of any that they had.
    pub fn consult(&self, choices: &Choices, advisor: &Arc<Advisor>) -> Result<Choices> {
        let Self { setup, .. } = self;
        self.request(|state| ask::Consult {
            state,
            setup: setup.clone(),
            choices: choices.clone(),
            advisor: advisor.clone(),
        })
    }

    /// An object that is fit to keep.
    pub fn compile(&self, choices: &Choices) -> Result<Lowered> {
        Ok(self.compile_and_observe(choices, Scrutiny::Full, &[])?.lowered)
    }

    /// The same, while another worker makes the object that the guards compare it with. The pool must have two.
    pub fn compile_on_two_workers(&self, choices: &Choices) -> Result<Lowered> {
        self.pool.with(|engine| {
            let mut state = State::new(engine, &self.program);
            let (prepared, plain) = std::thread::scope(|scope| {
                let plain = scope.spawn(|| self.compile_and_observe(&Choices::default(), Scrutiny::Quick, &[]));
                let prepare = |state| ask::Prepare { state, setup: self.setup.clone(), choices: choices.clone() };
                (state.request(prepare), plain.join().expect("a compile does not panic"))
            });
            let setup = Setup { reference: Some(prepared.and(plain)?.lowered.object), ..self.setup.clone() };
            let full = |state| ask::Compile {
                setup: setup.clone(),
                scrutiny: Scrutiny::Full,
                ..self.compile_request(state, choices)
            };
            Ok(state.request(full)?.lowered)
        })
    }

    pub fn sketching(&self, sketch: Sketch) -> Self {
        Self { setup: Setup { sketch: Some(sketch), ..self.setup.clone() }, ..self.clone() }
    }

    pub fn compile_and_observe(
        &self,
        choices: &Choices,
        scrutiny: Scrutiny,
        queries: &[Arc<Query>],
    ) -> Result<Compiled> {
        self.request(|state| ask::Compile { scrutiny, queries: queries.into(), ..self.compile_request(state, choices) })
    }

    /// With nothing reused from an earlier compile.
    pub fn compile_afresh(&self, choices: &Choices) -> Result<Lowered> {
        Ok(self.request(|state| ask::Compile { afresh: true, ..self.compile_request(state, choices) })?.lowered)
    }

    fn compile_request(&self, state: StateId, choices: &Choices) -> ask::Compile {
        let (setup, choices) = (self.setup.clone(), choices.clone());
        ask::Compile { state, setup, choices, scrutiny: Scrutiny::Quick, afresh: false, queries: Vec::new() }
    }

    /// Observes an object that these choices have made, or clang has with none.
    pub fn observe(&self, choices: &Choices, object: &Bytes, queries: &[Arc<Query>]) -> Result<Vec<Value>> {
        self.request(|state| ask::Measure {
            state,
            setup: self.setup.clone(),
            choices: choices.clone(),
            object: object.clone(),
            queries: queries.into(),
        })
    }

    /// The global symbols that an object defines, sorted.
    pub fn defined_in(&self, object: &Bytes) -> Result<Vec<String>> {
        Ok(self.pool.with(|engine| engine.call(ask::Symbols { object: object.clone() }))?.defined)
    }

    pub fn request<A: Ask>(&self, request: impl Fn(StateId) -> A) -> Result<A::Reply> {
        self.pool.with(|engine| State::new(engine, &self.program).request(request))
    }
}
