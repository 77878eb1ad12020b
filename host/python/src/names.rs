//! Paths, flags and commands, whose bytes need not be UTF-8. Python spells such a byte as a surrogate, and irgym as
//! a private character.

use std::ffi::OsString;

pub use irgym_toolchain::words::from_text as to_python;
use irgym_toolchain::words::to_text;
use pyo3::prelude::*;

pub fn one(given: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(to_text(&given.extract::<OsString>()?))
}

pub fn optional(given: &Bound<'_, PyAny>) -> PyResult<Option<String>> {
    Ok(given.extract::<Option<OsString>>()?.as_deref().map(to_text))
}

pub fn many(given: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    Ok(given.extract::<Vec<OsString>>()?.iter().map(|word| to_text(word)).collect())
}
