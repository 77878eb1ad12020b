use irgym::{Action, Error};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::wait::exception;

/// A flag, a pipeline, a note, why it is unsafe, why it is not deterministic, and when its guard lets it run.
type Row<'a> = (&'a str, String, &'a str, Option<&'a str>, Option<&'a str>, Option<&'a str>);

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

/// The action that an index, a flag or a pipeline text means.
pub fn choose(space: &irgym::ActionSpace, given: &Bound<'_, PyAny>) -> PyResult<(Choice, Action)> {
    let at = |index| Ok((Choice::Index(index), space.get(index)?.action.clone()));
    let chosen = if let Ok(text) = given.cast::<PyString>() {
        let text = text.to_str()?;
        space.resolve(text).map(|(index, action)| (Choice::of(index, text), action))
    } else if let Ok(index) = given.extract() {
        at(index)
    } else {
        let error = Error::usage(format_args!("there is no action {:.100}", given.repr()?.to_str()?));
        Err(error.note(format_args!("give an index from 0 to {}, a flag, or pipeline text", space.len() - 1)))
    };
    chosen.map_err(|error| exception(given.py(), &error))
}
