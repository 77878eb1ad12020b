use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use irgym::flags::EngineFlags;
use irgym::{Observation, Project, Settings, ValueKind};
use pyo3::prelude::*;

use crate::wait::{notify, wait};

#[pyclass(frozen, module = "irgym._native")]
pub struct Engine(pub irgym::Engine);

/// The fields of `irgym._session.Settings`.
#[derive(FromPyObject)]
pub struct Given {
    plugins: Vec<PathBuf>,
    timeout: Option<f64>,
    allow_read: Vec<(String, PathBuf)>,
    project: Option<PathBuf>,
    plugin_timeout: Option<f64>,
    plugin_memory: Option<u32>,
    worker_memory: Option<u32>,
    advisor: Option<PathBuf>,
}

impl Given {
    pub fn settings(self, worker: Option<PathBuf>) -> irgym::Result<Settings> {
        let flags = EngineFlags {
            project: self.project.as_deref().map(Project::load).transpose()?,
            timeout: self.timeout.map(duration).transpose()?,
            worker_memory: self.worker_memory,
            plugins: self.plugins,
            advisor: self.advisor,
            options: Vec::new(),
            allow_read: Vec::new(),
            plugin_timeout: self.plugin_timeout.map(duration).transpose()?,
            plugin_memory: self.plugin_memory,
            builtin_plugins: true,
        };
        let mut settings = flags.settings();
        (settings.notify, settings.worker) = (Arc::new(notify), worker);
        settings.allow_read.extend(self.allow_read);
        Ok(settings)
    }
}

/// What a plugin declares about an observation.
#[pyclass(frozen, get_all, module = "irgym._native")]
pub struct Space {
    description: String,
    /// `integer`, `real`, `text`, `bytes`, `tensor`, `named integers`, `named reals`, `named tensors` or `json`.
    kind: String,
    /// A tensor's element type, and its extents.
    element: Option<String>,
    shape: Vec<Option<u32>>,
    low: Option<f64>,
    high: Option<f64>,
    labels: Vec<String>,
    deterministic: bool,
    hints: BTreeMap<String, String>,
    plugin: String,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, worker: Option<PathBuf>, given: Given) -> PyResult<Self> {
        wait(py, || irgym::Engine::new(given.settings(worker)?).map(Self))
    }

    fn observations(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        wait(py, || Ok(self.0.catalog()?.observations().map(|observation| observation.name()).collect()))
    }

    fn rewards(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        wait(py, || Ok(self.0.catalog()?.rewards().map(|reward| reward.name()).collect()))
    }

    fn observation(&self, py: Python<'_>, name: &str) -> PyResult<Space> {
        wait(py, || Ok(Space::of(&self.0.catalog()?.observation(name)?)))
    }

    /// The cost behind a reward.
    fn cost(&self, py: Python<'_>, reward: &str) -> PyResult<Space> {
        wait(py, || Ok(Space::of(self.0.catalog()?.reward(reward)?.cost())))
    }

    fn check_option(&self, py: Python<'_>, key: &str) -> PyResult<()> {
        wait(py, || self.0.catalog()?.check_option(key))
    }

    fn inlining_features(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        wait(py, || Ok(self.0.info()?.inlining_features))
    }

    fn llvm_version(&self, py: Python<'_>) -> PyResult<String> {
        wait(py, || Ok(self.0.info()?.llvm_version))
    }

    fn worker_pid(&self, py: Python<'_>) -> PyResult<Option<u32>> {
        wait(py, || Ok(self.0.worker_id()))
    }
}

impl Space {
    fn of(observation: &Observation) -> Self {
        let space = observation.space();
        let (kind, element, shape) = match &space.kind {
            ValueKind::Tensor(it) => {
                ("tensor".into(), Some(format!("{:?}", it.element).to_lowercase()), it.shape.clone())
            }
            other => (other.to_string(), None, Vec::new()),
        };
        Self {
            description: space.description.clone(),
            kind,
            element,
            shape,
            low: space.low,
            high: space.high,
            labels: space.labels.clone(),
            deterministic: space.deterministic,
            hints: space.hints.iter().cloned().collect(),
            plugin: observation.plugin().manifest.to_string(),
        }
    }
}

pub fn duration(seconds: f64) -> irgym::Result<Duration> {
    irgym_process::duration::parse(&seconds.to_string())
        .map_err(|_| irgym::Error::usage(format_args!("a timeout must be a number of seconds above 0, not {seconds}")))
}
