//! An output whose contents Python makes, under the rules of every other.

use std::fs::File;
use std::path::PathBuf;

use irgym::{Error, ProgramSpec};
use irgym_process::files;
use pyo3::prelude::*;

use crate::engine::Engine;
use crate::names;
use crate::wait::wait;

/// Fails if rows about these programs could not be written there, or would replace a file that is read for them.
#[pyfunction]
pub fn check_rows_output(
    py: Python<'_>,
    path: PathBuf,
    engine: &Engine,
    #[pyo3(from_py_with = names::many)] inputs: Vec<String>,
    #[pyo3(from_py_with = names::many)] flags: Vec<String>,
    limit: Option<u64>,
) -> PyResult<()> {
    let mut spec = ProgramSpec::new(inputs);
    spec.flags = flags;
    wait(py, || irgym::Output::new(&path)?.spare_selection(&spec, limit, engine.0.settings()))
}

#[pyfunction]
pub fn copy_to_output(py: Python<'_>, contents: PathBuf, path: PathBuf) -> PyResult<()> {
    let copy = |file: &mut File| File::open(&contents).and_then(|mut contents| std::io::copy(&mut contents, file));
    wait(py, || files::write_with(&path, |file| copy(file).map(drop).map_err(|cause| Error::io("write", &path, cause))))
}
