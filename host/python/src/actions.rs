use irgym::{Action, Error};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::wait::exception;

/// A flag, a pipeline, a note, why it is unsafe, why it is not deterministic, and when its guard lets it run.
type Row<'a> = (&'a str, String, &'a str, Option<&'a str>, Option<&'a str>, Option<&'a str>);

/// The actions of one step.
pub type Move = (Vec<Choice>, Vec<Action>);

#[pyclass(frozen, module = "irgym._native")]
pub struct ActionSpace(pub irgym::ActionSpace);

/// An action as the user will see it again. Two indices may run one pipeline, so that cannot tell.
#[derive(Clone, FromPyObject, IntoPyObject)]
pub enum Choice {
    Index(usize),
    Text(String),
}

impl Choice {
    pub fn of(index: Option<usize>, text: &str) -> Self {
        index.map_or_else(|| Self::Text(text.into()), Self::Index)
    }
}

#[pymethods]
impl ActionSpace {
    #[staticmethod]
    fn named(py: Python<'_>, name: &str) -> PyResult<Self> {
        irgym::ActionSpace::named(name).map(Self).map_err(|error| exception(py, &error))
    }

    /// A list whose flags mean what they do in this space.
    fn custom(&self, py: Python<'_>, texts: Vec<String>) -> PyResult<Self> {
        self.0.with(texts).map(Self).map_err(|error| exception(py, &error))
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let rows = self.0.entries().iter();
        rows.map(|it| (&*it.flag, it.pipeline(), it.note, it.unsafe_because, it.nondeterministic_because, it.guard))
            .collect()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.0.position(name)
    }
}

/// The actions that an index, a text or a list of those means. The inner error is for one that means none.
pub fn choose(space: &irgym::ActionSpace, given: &Bound<'_, PyAny>) -> PyResult<irgym::Result<Move>> {
    // Text is iterable too, and its letters are no actions.
    if given.is_instance_of::<PyString>() {
        return Ok(choose_one(space, given)?.map(Move::from_iter));
    }
    let mut chosen = Move::default();
    for item in given.try_iter()? {
        match choose_one(space, &item?)? {
            Ok(more) => chosen.extend(more),
            Err(error) => return Ok(Err(error)),
        }
    }
    Ok(Ok(chosen))
}

fn choose_one(space: &irgym::ActionSpace, given: &Bound<'_, PyAny>) -> PyResult<irgym::Result<Vec<(Choice, Action)>>> {
    Ok(if let Ok(text) = given.cast::<PyString>() {
        let text = text.to_str()?;
        space.resolve(text).map(|actions| {
            let is_whole = actions.len() == 1;
            let choice =
                |index, action: &Action| Choice::of(index, &if is_whole { text.into() } else { action.to_string() });
            actions.into_iter().map(|(index, action)| (choice(index, &action), action)).collect()
        })
    } else if let Ok(index) = given.extract() {
        space.get(index).map(|entry| vec![(Choice::Index(index), entry.action.clone())])
    } else {
        let error = Error::usage(format_args!("there is no action {:.100}", given.repr()?.to_str()?));
        Err(error.note(format_args!("give an index from 0 to {}, a flag, or pipeline text", space.len() - 1)))
    })
}
