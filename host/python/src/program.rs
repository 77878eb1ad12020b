use std::ffi::OsString;
use std::path::{Path, PathBuf};

use irgym::{Commands, CompileCommand, Digest, Error, FirstProgram, ProgramSpec, Project};
use irgym_protocol::Input;
use irgym_toolchain::Language;
use pyo3::prelude::*;

use crate::engine::duration;
use crate::names;
use crate::wait::wait;

/// The first byte of a pickled program.
const FORMAT: u8 = 2;

#[pyclass(frozen, module = "irgym._native")]
pub struct Program(pub irgym::Program);

/// What may be added to any way of naming a program.
#[derive(FromPyObject)]
pub struct Extras {
    #[pyo3(from_py_with = names::many)]
    copt: Vec<String>,
    #[pyo3(from_py_with = names::optional)]
    build: Option<String>,
    #[pyo3(from_py_with = names::optional)]
    run: Option<String>,
    timeout: Option<f64>,
}

impl Extras {
    fn load(self, mut spec: ProgramSpec) -> irgym::Result<Program> {
        spec.flags.extend(self.copt);
        spec.commands = Commands { build: self.build.or(spec.commands.build), run: self.run.or(spec.commands.run) };
        spec.timeout = self.timeout.map_or(Ok(spec.timeout), duration)?;
        spec.load().map(Program)
    }
}

#[pymethods]
impl Program {
    #[staticmethod]
    fn load(py: Python<'_>, #[pyo3(from_py_with = names::many)] inputs: Vec<String>, extras: Extras) -> PyResult<Self> {
        wait(py, || extras.load(ProgramSpec::new(inputs)))
    }

    /// With the project's flags, commands and grants. With no inputs it loads the project's own programs, if any.
    #[staticmethod]
    fn in_project(
        py: Python<'_>,
        project: PathBuf,
        #[pyo3(from_py_with = names::many)] inputs: Vec<String>,
        extras: Extras,
    ) -> PyResult<Option<Self>> {
        wait(py, || {
            let mut spec = Project::load(&project)?.spec();
            if !inputs.is_empty() {
                spec.inputs = inputs;
            }
            (!spec.inputs.is_empty()).then(|| extras.load(spec)).transpose()
        })
    }

    #[staticmethod]
    fn from_entry(py: Python<'_>, #[pyo3(from_py_with = names::one)] json: String, extras: Extras) -> PyResult<Self> {
        wait(py, || extras.load(CompileCommand::from_json(&json)?.spec()))
    }

    #[staticmethod]
    fn from_database(py: Python<'_>, database: PathBuf, source: PathBuf, extras: Extras) -> PyResult<Self> {
        wait(py, || extras.load(CompileCommand::find(&database, &source)?.spec()))
    }

    #[staticmethod]
    fn from_ir(py: Python<'_>, name: &str, ir: &[u8]) -> PyResult<Self> {
        wait(py, || irgym::Program::from_ir(name, ir).map(Self))
    }

    fn with_commands(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = names::optional)] build: Option<String>,
        #[pyo3(from_py_with = names::optional)] run: Option<String>,
    ) -> PyResult<Self> {
        wait(py, || self.0.built_by(Commands { build, run }).map(Self))
    }

    fn or_in(&self, folder: PathBuf) -> Self {
        Self(self.0.or_in(&folder))
    }

    fn name(&self) -> OsString {
        names::to_python(self.0.name())
    }

    fn flags(&self) -> Vec<OsString> {
        self.0.flags().iter().map(|flag| names::to_python(flag)).collect()
    }

    fn commands(&self) -> (Option<OsString>, Option<OsString>) {
        let Commands { build, run } = self.0.commands();
        (build.as_deref().map(names::to_python), run.as_deref().map(names::to_python))
    }

    fn digest(&self) -> String {
        self.0.digest().to_string()
    }

    /// As `digest`, but for the program's name, and for a directory in which nothing is looked up.
    fn content(&self) -> String {
        let data = self.0.data();
        let modules = Vec::from_iter(data.inputs.iter().map(|input| Digest::of(&input.bytes)));
        let files = data.sources.iter().flatten().flat_map(|source| &source.files);
        let files = Vec::from_iter(files.map(|file| Digest::of(&file.bytes)));
        let has_paths = !data.flags.is_empty() || data.commands.build.is_some();
        let place = has_paths.then(|| (data.directory.as_os_str().as_encoded_bytes(), &data.origin));
        Digest::of_value(&(modules, files, &data.flags, &data.commands, place)).to_string()
    }

    /// Whether the files that it was made of are still as they were.
    fn is_current(&self) -> bool {
        let data = self.0.data();
        let is_same = |folder: &Path, file: &Input| {
            std::fs::read(folder.join(names::to_python(&file.name))).is_ok_and(|bytes| bytes == file.bytes)
        };
        let mut given = data.inputs.iter().filter(|input| Language::of(&input.name, None) == Language::Ir);
        let mut sources = data.sources.iter().flatten();
        given.all(|input| is_same(&data.directory, input))
            && sources.all(|source| source.files.iter().all(|file| is_same(&source.directory, file)))
    }

    #[new]
    fn unpickle(py: Python<'_>, pickled: &[u8]) -> PyResult<Self> {
        let read = || match pickled {
            [FORMAT, rest @ ..] => postcard::from_bytes(rest).map(Self).map_err(Error::input),
            [1, rest @ ..] => {
                postcard::from_bytes::<FirstProgram>(rest).map(|it| Self(it.into())).map_err(Error::input)
            }
            _ => Err(Error::input("a newer irgym pickled it")),
        };
        wait(py, || read().map_err(|error| error.context("cannot unpickle a benchmark")))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        wait(py, || Ok((postcard::to_extend(&self.0, vec![FORMAT]).map_err(Error::system)?,)))
    }
}
