use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use irgym::{Error, Report};
use pyo3::prelude::*;

use crate::engine::Engine;
use crate::env::Env;
use crate::names;
use crate::program::Program;
use crate::wait::wait;

#[pyclass(module = "irgym._native")]
pub struct Results {
    results: irgym::Results,
    /// When the policy was set to work.
    started: Instant,
}

#[pymethods]
impl Results {
    #[new]
    fn from_json(py: Python<'_>, text: &str) -> PyResult<Self> {
        wait(py, || irgym::Results::from_json(text).map(Self::of))
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        wait(py, || irgym::Results::read(&path).map(Self::of))
    }

    #[staticmethod]
    fn empty(
        py: Python<'_>,
        engine: &Engine,
        policy: &str,
        costs: [String; 2],
        options: BTreeMap<String, String>,
    ) -> PyResult<Self> {
        wait(py, || irgym::Results::new(&engine.0, policy, [&costs[0], &costs[1]], &options).map(Self::of))
    }

    /// `program` is one that has been loaded, or else why it could not be.
    fn admit(
        &mut self,
        engine: &Engine,
        #[pyo3(from_py_with = names::one)] name: String,
        program: &Bound<'_, PyAny>,
    ) -> PyResult<bool> {
        let loaded = program.cast::<Program>().map(|it| it.get().0.clone()).map_err(|_| Error::input(program));
        wait(program.py(), || self.results.admit(&engine.0, &name, loaded))
    }

    /// From here to [`Results::add`], what the engine is asked for is the policy's effort.
    fn start(&mut self, engine: &Engine) {
        engine.0.take_effort();
        self.started = Instant::now();
    }

    fn add(&mut self, py: Python<'_>, env: &Env, seed: u64) -> PyResult<()> {
        let time = self.started.elapsed();
        env.with(py, |env| self.results.add(env, seed, time))
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.json(),)
    }

    fn json(&self) -> String {
        self.results.to_json().to_string()
    }

    fn write(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        wait(py, || self.results.write(&path))
    }

    fn text(&self) -> String {
        self.report().text()
    }

    fn markdown(&self) -> String {
        self.report().markdown()
    }

    fn csv(&self) -> String {
        self.report().csv()
    }

    fn svg(&self) -> String {
        self.report().svg()
    }
}

impl Results {
    fn of(results: irgym::Results) -> Self {
        Self { results, started: Instant::now() }
    }

    fn report(&self) -> Report<'_> {
        Report(std::slice::from_ref(&self.results))
    }
}
