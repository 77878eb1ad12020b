//! Many programs, each by itself. `irgym.ray` lists them on one machine and measures them on others.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use irgym::{ActionSpace, Commands, Error, Grantees, ProgramSpec, Task, Value};
use irgym_datasets::Input;
use irgym_process::files;
use irgym_toolchain::travel;
use irgym_toolchain::words::{from_text, to_text};
use pyo3::prelude::*;

use crate::engine::Engine;
use crate::value::to_python;
use crate::wait::wait;

/// One program to load. In Python it goes in as an object with these attributes, and comes out as a dict.
#[derive(FromPyObject, IntoPyObject)]
pub struct Job {
    /// What its row calls it, and what messages do.
    name: String,
    title: String,
    /// A path, or the URI of a program that is built in or generated.
    input: OsString,
    flags: Vec<String>,
    directory: OsString,
    /// For a file of an archive, the end of `input` that is its name there.
    within: Option<OsString>,
    dataset_run: Option<String>,
    /// Why it cannot be loaded, if that is known already.
    error: Option<String>,
}

impl Job {
    /// A program of an archive becomes its file, since other machines may not have the archive.
    fn of(Task { name, spec }: Task) -> irgym::Result<Self> {
        let directory = spec.as_ref().ok().and_then(|spec| spec.directory.clone());
        let directory = directory.map_or_else(files::current_directory, Ok)?.into_os_string();
        let (input, flags, error) = match spec {
            Ok(mut spec) => (spec.inputs.remove(0), spec.flags, None),
            Err(error) => (name.clone(), Vec::new(), Some(error.message)),
        };
        let mut job = Self {
            name,
            title: input.clone(),
            input: from_text(&input),
            flags,
            directory,
            within: None,
            dataset_run: None,
            error,
        };
        // If this fails, so will loading it, and that error belongs in its row.
        if let Ok(Some(entry)) = irgym_datasets::resolve_archived(&input)
            && let Input::Files(paths) = entry.input
        {
            job.input = paths[0].clone().into();
            job.within = entry.root.and_then(|root| Some(paths[0].strip_prefix(root).ok()?.into()));
            job.flags.splice(..0, entry.flags);
            job.dataset_run = entry.run;
        }
        job.flags = travel::self_contained(&job.flags, job.directory.as_ref()).unwrap_or(job.flags);
        Ok(job)
    }

    fn load(self, batch: &Batch) -> irgym::Result<irgym::Program> {
        if let Some(error) = self.error {
            return Err(Error::input(error));
        }
        let mut spec = ProgramSpec::new([to_text(self.within.as_ref().unwrap_or(&self.input))]);
        let depth = self.within.map(|within| Path::new(&within).components().count());
        spec.root = depth.and_then(|depth| Some(Path::new(&self.input).ancestors().nth(depth)?.into()));
        (spec.flags, spec.directory) = (self.flags, Some(self.directory.into()));
        (spec.commands, spec.timeout) = (batch.commands.clone(), batch.timeout);
        let program = spec.load()?.renamed(&self.title);
        if self.dataset_run.is_none() || spec.commands.run.is_some() {
            return Ok(program);
        }
        let grantees = if spec.commands.build.is_some() { Grantees::Any } else { Grantees::Builtin };
        Ok(program.with_commands(Commands { run: self.dataset_run, ..spec.commands }).granted_to(grantees))
    }
}

#[pyclass(module = "irgym._native")]
pub struct Selection(irgym::Selection);

#[pymethods]
impl Selection {
    #[new]
    fn new(
        py: Python<'_>,
        #[pyo3(from_py_with = crate::names::many)] inputs: Vec<String>,
        flags: Vec<String>,
        limit: Option<u64>,
    ) -> PyResult<Self> {
        let mut spec = ProgramSpec::new(inputs);
        spec.flags = flags;
        wait(py, || irgym::Selection::new(&spec, limit).map(Self))
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    /// The next jobs, and none at the end.
    fn take(&mut self, py: Python<'_>, count: usize) -> PyResult<Vec<Job>> {
        wait(py, || self.0.by_ref().take(count).map(Job::of).collect())
    }
}

/// A value or `None` for each space, and the first error.
pub type Measured<'py> = (Vec<Option<Bound<'py, PyAny>>>, Option<String>);

#[pyclass(frozen, module = "irgym._native")]
pub struct Batch {
    batch: irgym::Batch,
    timeout: Duration,
    commands: Commands,
}

#[pymethods]
impl Batch {
    #[new]
    fn new(
        py: Python<'_>,
        engine: &Engine,
        spaces: Vec<String>,
        passes: Option<String>,
        options: BTreeMap<String, String>,
        commands: (Option<String>, Option<String>),
    ) -> PyResult<Self> {
        let (engine, commands) = (engine.0.clone(), Commands { build: commands.0, run: commands.1 });
        let batch = wait(py, || {
            let actions = ActionSpace::read(passes.as_deref().unwrap_or_default())?;
            irgym::Batch::new(&engine, &spaces, &actions)?.with_options(options)
        })?;
        Ok(Self { batch, timeout: engine.settings().timeout, commands })
    }

    fn measure<'py>(&self, py: Python<'py>, job: Job) -> PyResult<Measured<'py>> {
        let row = wait(py, || self.batch.measure(job.name.clone(), job.load(self)))?;
        measured(py, &row.values, row.error)
    }
}

pub fn measured<'py>(py: Python<'py>, values: &[Option<Arc<Value>>], error: Option<Error>) -> PyResult<Measured<'py>> {
    let values = values.iter().map(|value| value.as_ref().map(|value| to_python(py, value)).transpose());
    Ok((values.collect::<PyResult<_>>()?, error.map(|error| error.message)))
}

/// The file of the plugin that offers a space, unless it is built in.
#[pyfunction]
pub fn plugin_file(py: Python<'_>, engine: &Engine, space: &str) -> PyResult<Option<PathBuf>> {
    wait(py, || Ok(engine.0.catalog()?.observation(space)?.plugin().source.path.clone()))
}
