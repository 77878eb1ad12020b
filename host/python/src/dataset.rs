use std::ffi::OsString;

use pyo3::prelude::*;

use crate::names::{self, to_python};
use crate::wait::wait;

#[pyclass(frozen, module = "irgym._native")]
pub struct Dataset(irgym_datasets::Dataset);

#[pyclass(module = "irgym._native")]
pub struct Names(irgym_datasets::Names);

#[pymethods]
impl Dataset {
    #[new]
    fn open(py: Python<'_>, #[pyo3(from_py_with = names::one)] name: String) -> PyResult<Self> {
        wait(py, || irgym_datasets::Dataset::open(&name).map(Self))
    }

    #[staticmethod]
    fn find(py: Python<'_>, #[pyo3(from_py_with = names::one)] name: String) -> PyResult<Option<Self>> {
        wait(py, || Ok(irgym_datasets::Dataset::find(&name)?.map(Self)))
    }

    #[staticmethod]
    fn all(py: Python<'_>) -> PyResult<Vec<Self>> {
        wait(py, || Ok(irgym_datasets::Dataset::all()?.into_iter().map(Self).collect()))
    }

    #[staticmethod]
    fn generated_uri(#[pyo3(from_py_with = names::one)] name: String) -> Option<String> {
        irgym_datasets::generated_uri(&name)
    }

    fn __getnewargs__(&self) -> (OsString,) {
        (self.uri(),)
    }

    fn uri(&self) -> OsString {
        to_python(&self.0.uri())
    }

    fn uri_of(&self, #[pyo3(from_py_with = names::one)] name: String) -> OsString {
        to_python(&self.0.uri_of(&name))
    }

    fn description(&self) -> &str {
        self.0.description()
    }

    fn licence(&self) -> &str {
        self.0.licence()
    }

    fn is_installed(&self) -> bool {
        self.0.is_installed()
    }

    fn install(&self, py: Python<'_>) -> PyResult<()> {
        wait(py, || self.0.install())
    }

    fn size(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        wait(py, || self.0.size())
    }

    fn names(&self, py: Python<'_>) -> PyResult<Names> {
        wait(py, || self.0.names().map(Names))
    }

    fn random(&self, py: Python<'_>, seed: u64) -> PyResult<OsString> {
        wait(py, || Ok(to_python(&self.0.random(seed)?)))
    }
}

#[pymethods]
impl Names {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<OsString>> {
        wait(py, || Ok(self.0.next().transpose()?.as_deref().map(to_python)))
    }
}
