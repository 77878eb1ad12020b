//! Which files `irgym.ray` must send with a source.

use std::path::PathBuf;
use std::time::Duration;

use irgym_toolchain::{Arguments, Driver, travel};
use pyo3::prelude::*;

use crate::wait::wait;

const TIMEOUT: Duration = Duration::from_secs(60);

/// False only if the source surely needs no file but the system's headers. It starts no clang.
#[pyfunction]
pub fn may_read_more(flags: Vec<String>, path: PathBuf, source: &[u8]) -> bool {
    travel::may_read_more(&Arguments::divide(flags), &path, source)
}

#[pyfunction]
pub fn files_read(py: Python<'_>, flags: Vec<String>, path: PathBuf, directory: PathBuf) -> PyResult<Vec<PathBuf>> {
    let driver = Driver { directory: &directory, timeout: TIMEOUT };
    wait(py, || travel::files_read(driver, &Arguments::from_text(&flags, &directory)?, path.as_ref()))
}

/// For each flag that ends in a path which a compile reads, its index and the path.
#[pyfunction]
pub fn paths_in_flags(flags: Vec<String>) -> Vec<(usize, String)> {
    travel::paths_in(&flags).into_iter().map(|(index, start)| (index, flags[index][start..].into())).collect()
}
