use std::num::NonZero;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use irgym::{Error, Format, Step};
use irgym_process::fork::Lock;
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::actions::{ActionSpace, Choice, Move, choose};
use crate::each::{Measured, measured};
use crate::engine::Engine;
use crate::journal::Journal;
use crate::program::Program;
use crate::saved::SavedState;
use crate::value::to_python;
use crate::wait::{exception, wait};

#[pyclass(frozen, module = "irgym._native")]
pub struct Env {
    /// A process that was forked during a call finds `None` here, and goes by the journal.
    env: Lock<Option<irgym::Env>>,
    /// Held only with the GIL, and so never at a fork.
    journal: Mutex<Journal>,
}

/// The sole use of an env, for one call.
pub struct Held<'a>(MutexGuard<'a, Option<irgym::Env>>);

/// What a step gave. After a failure the lists are empty, and `error` is the first that there was.
#[derive(IntoPyObject)]
pub struct Outcome<'py>(
    /// Whether the module may have changed.
    bool,
    /// Whether the step limit has been reached.
    bool,
    Vec<Bound<'py, PyAny>>,
    Vec<f64>,
    Option<Py<PyBaseException>>,
);

#[pymethods]
impl Env {
    #[new]
    fn new(
        py: Python<'_>,
        engine: &Engine,
        program: &Program,
        space: &ActionSpace,
        step_limit: Option<u64>,
        baselines: &str,
    ) -> PyResult<Self> {
        wait(py, || {
            let mut env = irgym::Env::on(&engine.0, program.0.current()?)?;
            env.set_baselines(baselines.parse()?);
            if space.0.name() == "custom" {
                env.check_actions(&space.0)?;
            }
            env.set_step_limit(step_limit);
            Ok(Self::of(Journal::new(&env, &space.0), env))
        })
    }

    /// An env at a saved state. `choices` are its actions as they were given, where those are known.
    #[staticmethod]
    fn replay(
        py: Python<'_>,
        engine: &Engine,
        program: &Program,
        space: &ActionSpace,
        saved: &SavedState,
        choices: Option<Vec<Choice>>,
        baselines: &str,
    ) -> PyResult<Self> {
        let choices = choices.unwrap_or_else(|| saved.0.actions.iter().map(|text| choice(&space.0, text)).collect());
        wait(py, || {
            let mut env = irgym::Env::on(&engine.0, program.0.clone())?;
            env.set_baselines(baselines.parse()?);
            env.restore(&saved.0)?;
            Ok(Self::of(Journal::restored(&env, &space.0, &saved.0, choices), env))
        })
    }

    fn reset(&self, py: Python<'_>, program: &Program) -> PyResult<()> {
        let (env, mut is_reset) = (&mut *self.hold(py)?, false);
        let result = wait(py, || {
            let program = program.0.current()?;
            if program == *env.program() {
                env.reset();
            } else {
                env.reset_to(program)?;
            }
            is_reset = true;
            Ok(())
        });
        // Ctrl-C or a warning may raise after the work is done.
        if is_reset {
            let mut journal = self.journal();
            *journal = Journal::new(env, &journal.space);
        }
        result
    }

    fn fork(&self, py: Python<'_>) -> PyResult<Self> {
        let (env, journal) = (&mut *self.hold(py)?, self.journal().clone());
        wait(py, || Ok(Self::of(journal, env.fork()?)))
    }

    fn step<'py>(
        &self,
        actions: &Bound<'py, PyAny>,
        observations: Vec<PyBackedStr>,
        rewards: Vec<PyBackedStr>,
    ) -> PyResult<Outcome<'py>> {
        let (py, (choices, actions)) = (actions.py(), self.choose(actions)?);
        let (env, observations, rewards) = (&mut *self.hold(py)?, names(&observations), names(&rewards));
        let step = wait(py, || Ok(env.step_with(&actions, &observations, &rewards)));
        self.journal().note(env, choices, &rewards);
        Outcome::of(py, env, step?)
    }

    /// Fails as `step` would on actions that are mistyped.
    fn check(&self, actions: &Bound<'_, PyAny>) -> PyResult<()> {
        self.choose_checked(actions).map(drop)
    }

    fn score<'py>(
        &self,
        py: Python<'py>,
        pipelines: Vec<Bound<'py, PyAny>>,
        spaces: Vec<PyBackedStr>,
        jobs: NonZero<usize>,
    ) -> PyResult<Vec<Measured<'py>>> {
        let space = self.journal().space.clone();
        let actions = |pipeline| Ok(choose(&space, pipeline)?.map(|(_, actions)| actions));
        let pipelines = pipelines.iter().map(actions).collect::<PyResult<Vec<_>>>()?;
        let scores = self.with(py, |env| env.score(&pipelines, &names(&spaces), jobs))?;
        scores.into_iter().map(|score| measured(py, &score.values, score.error)).collect()
    }

    fn functions(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |env| env.functions())
    }

    fn function_ir(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.with(py, |env| env.function_ir(name))
    }

    fn observe<'py>(&self, py: Python<'py>, space: &str) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &*self.with(py, |env| env.observe(space))?)
    }

    fn reward(&self, py: Python<'_>, name: &str) -> PyResult<f64> {
        let env = &mut *self.hold(py)?;
        wait(py, || env.reward(name)).inspect(|_| self.journal().note(env, Vec::new(), &[name]))
    }

    fn episode_reward(&self, py: Python<'_>, name: &str) -> PyResult<f64> {
        Ok(self.hold(py)?.episode_reward(name))
    }

    fn set_option(&self, py: Python<'_>, key: &str, value: &str) -> PyResult<()> {
        self.with(py, |env| env.set_option(key, value))?;
        self.journal().options.insert(key.into(), value.into());
        Ok(())
    }

    /// Has indices and flags mean what they do in another space, those of the actions so far too.
    fn set_space(&self, py: Python<'_>, space: &ActionSpace) -> PyResult<()> {
        let env = self.hold(py)?;
        let mut journal = self.journal();
        journal.choices = env.actions().iter().map(|action| choice(&space.0, &action.to_string())).collect();
        journal.space = space.0.clone();
        Ok(())
    }

    fn actions(&self) -> Vec<Choice> {
        self.journal().choices.iter().cloned().collect()
    }

    fn steps_left(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        Ok(self.hold(py)?.steps_left())
    }

    fn save(&self, py: Python<'_>) -> PyResult<SavedState> {
        self.with(py, |env| env.save().map(SavedState))
    }

    fn validate(&self, py: Python<'_>) -> PyResult<(bool, Vec<String>)> {
        self.with(py, |env| env.validate().map(|found| (found.ran, found.problems)))
    }

    /// The current module, with the flags and commands of its program.
    fn snapshot(&self, py: Python<'_>) -> PyResult<Program> {
        self.with(py, |env| {
            let bitcode = env.export(Format::Bitcode)?;
            Ok(Program(env.program().with_ir(env.program().name(), bitcode)))
        })
    }

    fn pipeline(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |env| env.pipeline())
    }

    fn bitcode(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.with(py, |env| env.export(Format::Bitcode))
    }

    fn ir(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |env| Ok(String::from_utf8_lossy(&env.export(Format::Text)?).into_owned()))
    }

    fn write_bitcode(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.with(py, |env| irgym::Output::for_module(&path, Format::Bitcode)?.write_module(env))
    }

    fn write_ir(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.with(py, |env| irgym::Output::for_module(&path, Format::Text)?.write_module(env))
    }

    fn write_object(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.with(py, |env| irgym::Output::for_module(&path, Format::Object)?.write_module(env))
    }
}

impl Env {
    fn of(journal: Journal, env: irgym::Env) -> Self {
        Self { env: Lock::new(Some(env), || None), journal: journal.into() }
    }

    pub fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn hold(&self, py: Python<'_>) -> PyResult<Held<'_>> {
        let busy = || exception(py, &Error::usage("the env is in use by another thread: give each thread a fork"));
        let mut env = self.env.try_lock().ok_or_else(busy)?;
        if env.is_none() {
            let journal = self.journal().clone();
            *env = Some(wait(py, || journal.replay())?);
        }
        Ok(Held(env))
    }

    pub fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut irgym::Env) -> irgym::Result<T> + Send,
    ) -> PyResult<T> {
        let env = &mut *self.hold(py)?;
        wait(py, || work(env))
    }

    pub fn choose(&self, actions: &Bound<'_, PyAny>) -> PyResult<Move> {
        let space = self.journal().space.clone();
        choose(&space, actions)?.map_err(|error| exception(actions.py(), &error))
    }

    /// As [`Env::choose`], and has LLVM parse the text that is no action of the space.
    pub fn choose_checked(&self, actions: &Bound<'_, PyAny>) -> PyResult<Move> {
        let (py, (choices, actions)) = (actions.py(), self.choose(actions)?);
        if choices.iter().any(|choice| matches!(choice, Choice::Text(_))) {
            self.with(py, |env| env.check_passes(&actions))?;
        }
        Ok((choices, actions))
    }
}

impl Deref for Held<'_> {
    type Target = irgym::Env;

    fn deref(&self) -> &irgym::Env {
        self.0.as_ref().expect("`hold` made it")
    }
}

impl DerefMut for Held<'_> {
    fn deref_mut(&mut self) -> &mut irgym::Env {
        self.0.as_mut().expect("`hold` made it")
    }
}

impl<'py> Outcome<'py> {
    pub fn of(py: Python<'py>, env: &irgym::Env, step: Result<Step, Error>) -> PyResult<Self> {
        let changed = step.as_ref().is_ok_and(|step| step.changed);
        let is_at_limit = env.steps_left() == Some(0);
        let measured = step.and_then(|step| {
            let observations = step.observations.into_iter().collect::<Result<Vec<_>, _>>()?;
            Ok((observations, step.rewards.into_iter().collect::<Result<_, _>>()?))
        });
        Ok(match measured {
            Ok((values, rewards)) => {
                let observations = values.iter().map(|value| to_python(py, value)).collect::<PyResult<_>>()?;
                Outcome(changed, is_at_limit, observations, rewards, None)
            }
            Err(error) => Outcome(changed, is_at_limit, vec![], vec![], Some(exception(py, &error).into_value(py))),
        })
    }
}

fn choice(space: &irgym::ActionSpace, text: &str) -> Choice {
    Choice::of(space.resolve(text).ok().and_then(|actions| actions[0].0), text)
}

pub fn names(names: &[PyBackedStr]) -> Vec<&str> {
    names.iter().map(|name| &**name).collect()
}
