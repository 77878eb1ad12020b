//! The options of `irgym tune`, described so that Python can make keywords of them.

use std::any::TypeId;
use std::error::Error as _;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgAction, ValueHint};
use irgym::{Error, Project};
use irgym_tune::Options;
use pyo3::prelude::*;

#[pyclass(frozen, get_all, module = "irgym._native")]
pub struct Keyword {
    name: String,
    /// Such as `--budget`, or `--` for the words that end a command line.
    flag: String,
    /// A key of `irgym._keywords.KINDS`.
    kind: &'static str,
    /// As it would be typed.
    default: Option<String>,
    help: String,
}

#[pyfunction]
pub fn tune_keywords() -> Vec<Keyword> {
    let keyword = |arg: &Arg| Keyword {
        name: arg.get_id().to_string(),
        flag: format!("--{}", arg.get_long().unwrap_or_default()),
        kind: kind(arg),
        default: (arg.get_default_values().first())
            .filter(|_| !arg.is_hide_default_value_set())
            .map(|value| value.to_string_lossy().into_owned()),
        help: arg.get_help().map(ToString::to_string).unwrap_or_default(),
    };
    Options::declared().get_arguments().map(keyword).collect()
}

fn kind(arg: &Arg) -> &'static str {
    let is = |types: &[TypeId]| types.iter().any(|id| arg.get_value_parser().type_id() == *id);
    let is_path = is(&[TypeId::of::<PathBuf>(), TypeId::of::<Project>()]);
    match arg.get_action() {
        ArgAction::SetTrue | ArgAction::SetFalse => "switch",
        ArgAction::Append if is(&[TypeId::of::<(String, String)>()]) => "pairs",
        ArgAction::Append if is_path => "paths",
        ArgAction::Append if arg.is_last_set() || arg.get_value_delimiter().is_some() => "words",
        ArgAction::Append => "texts",
        _ if is_path => "path",
        _ if is(&[TypeId::of::<u32>(), TypeId::of::<u64>(), TypeId::of::<usize>()]) => "integer",
        _ if is(&[TypeId::of::<Duration>()]) => "time",
        _ if arg.get_value_names().is_some_and(|names| names == ["PERCENT"]) => "fraction",
        _ if is(&[TypeId::of::<f64>()]) => "real",
        _ if arg.get_value_hint() == ValueHint::CommandString => "command",
        _ => "text",
    }
}

/// Reads the flags that keywords have become. An error names the keyword.
pub fn options(words: Vec<OsString>) -> irgym::Result<Options> {
    Options::parse(words).map_err(|error| {
        // Such as a project file that cannot be read, which is no mistake of usage.
        if let Some(cause) = error.source().and_then(|cause| cause.downcast_ref::<Error>())
            && cause.kind != irgym::ErrorKind::Usage
        {
            return cause.clone();
        }
        let text = error.to_string();
        let problem = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().trim_end().to_owned();
        let rename = |text: String, arg: &Arg| text.replace(&format!("'{arg}'"), &format!("`{}`", arg.get_id()));
        Error::usage(Options::declared().get_arguments().fold(problem, rename))
    })
}
