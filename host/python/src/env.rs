use std::path::PathBuf;

use irgym::{Action, Error, Format, Step};
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;

use crate::actions::{ActionSpace, Choice, choose};
use crate::engine::Engine;
use crate::program::Program;
use crate::saved::SavedState;
use crate::value::to_python;
use crate::wait::{exception, wait};

#[pyclass(module = "irgym._native")]
pub struct Env {
    env: irgym::Env,
    space: irgym::ActionSpace,
    /// One for each of the env's actions.
    choices: Vec<Choice>,
}

/// The actions of one step.
pub type Move = (Vec<Choice>, Vec<Action>);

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
            Ok(Self { env, space: space.0.clone(), choices: Vec::new() })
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
        let space = space.0.clone();
        let choice = |text: &String| Choice::of(space.resolve(text).ok().and_then(|(index, _)| index), text);
        let choices = choices.unwrap_or_else(|| saved.0.actions.iter().map(choice).collect());
        wait(py, || {
            let mut env = irgym::Env::on(&engine.0, program.0.clone())?;
            env.set_baselines(baselines.parse()?);
            env.restore(&saved.0).map(|()| Self { env, space, choices })
        })
    }

    fn reset(&mut self, py: Python<'_>, program: &Program) -> PyResult<()> {
        wait(py, || {
            let program = program.0.current()?;
            if program == *self.env.program() {
                self.env.reset();
            } else {
                self.env.reset_to(program)?;
            }
            self.choices.clear();
            Ok(())
        })
    }

    fn fork(&mut self, py: Python<'_>) -> PyResult<Self> {
        wait(py, || Ok(Self { env: self.env.fork()?, space: self.space.clone(), choices: self.choices.clone() }))
    }

    fn step<'py>(
        &mut self,
        actions: &Bound<'py, PyAny>,
        observations: Vec<PyBackedStr>,
        rewards: Vec<PyBackedStr>,
    ) -> PyResult<Outcome<'py>> {
        let (py, chosen) = (actions.py(), self.choose(actions)?);
        let (observations, rewards) = (names(&observations), names(&rewards));
        let step = wait(py, || Ok(self.play(chosen, &observations, &rewards)))?;
        self.outcome(py, step)
    }

    fn observe<'py>(&mut self, py: Python<'py>, space: &str) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &*wait(py, || self.env.observe(space))?)
    }

    fn reward(&mut self, py: Python<'_>, name: &str) -> PyResult<f64> {
        wait(py, || self.env.reward(name))
    }

    fn episode_reward(&self, name: &str) -> f64 {
        self.env.episode_reward(name)
    }

    fn set_option(&mut self, py: Python<'_>, key: &str, value: &str) -> PyResult<()> {
        wait(py, || self.env.set_option(key, value))
    }

    fn actions(&self) -> &[Choice] {
        &self.choices
    }

    fn steps_left(&self) -> Option<u64> {
        self.env.steps_left()
    }

    fn save(&mut self, py: Python<'_>) -> PyResult<SavedState> {
        wait(py, || self.env.save().map(SavedState))
    }

    fn validate(&mut self, py: Python<'_>) -> PyResult<(bool, Vec<String>)> {
        wait(py, || self.env.validate().map(|found| (found.ran, found.problems)))
    }

    /// The current module, with the flags and commands of its program.
    fn snapshot(&mut self, py: Python<'_>) -> PyResult<Program> {
        let bitcode = self.bitcode(py)?;
        Ok(Program(self.env.program().with_ir(self.env.program().name(), bitcode)))
    }

    fn pipeline(&mut self, py: Python<'_>) -> PyResult<String> {
        wait(py, || self.env.pipeline())
    }

    fn bitcode(&mut self, py: Python<'_>) -> PyResult<Vec<u8>> {
        wait(py, || self.env.export(Format::Bitcode))
    }

    fn ir(&mut self, py: Python<'_>) -> PyResult<String> {
        wait(py, || Ok(String::from_utf8_lossy(&self.env.export(Format::Text)?).into_owned()))
    }

    fn write_bitcode(&mut self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        wait(py, || irgym::Output::for_module(&path, Format::Bitcode)?.write_module(&mut self.env))
    }

    fn write_ir(&mut self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        wait(py, || irgym::Output::for_module(&path, Format::Text)?.write_module(&mut self.env))
    }

    fn write_object(&mut self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        wait(py, || irgym::Output::for_module(&path, Format::Object)?.write_module(&mut self.env))
    }
}

impl Env {
    pub fn choose(&self, actions: &Bound<'_, PyAny>) -> PyResult<Move> {
        // Text is iterable too, and its letters are no actions.
        if actions.is_instance_of::<PyString>() {
            return std::iter::once(choose(&self.space, actions)).collect();
        }
        actions.try_iter()?.map(|action| choose(&self.space, &action?)).collect()
    }

    pub fn start(&self, (_, actions): &Move, observations: &[&str], rewards: &[&str]) -> bool {
        self.env.start_step(actions, observations, rewards)
    }

    pub fn play(&mut self, (choices, actions): Move, observations: &[&str], rewards: &[&str]) -> Result<Step, Error> {
        let step = self.env.step_with(&actions, observations, rewards);
        self.choices.extend(choices);
        self.choices.truncate(self.env.actions().len());
        step
    }

    pub fn outcome<'py>(&self, py: Python<'py>, step: Result<Step, Error>) -> PyResult<Outcome<'py>> {
        let changed = step.as_ref().is_ok_and(|step| step.changed);
        let is_at_limit = self.env.steps_left() == Some(0);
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

pub fn names(names: &[PyBackedStr]) -> Vec<&str> {
    names.iter().map(|name| &**name).collect()
}
