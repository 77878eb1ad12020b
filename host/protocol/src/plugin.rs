//! What a plugin declares. `wit/deps/core.wit` documents the fields.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::Digest;

/// The largest plugin file. A componentize-py component has about 18 MB.
pub const MAX_PLUGIN_BYTES: u64 = 64 << 20;

/// Where the worker finds a component.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PluginSource {
    pub digest: Digest,
    /// An absolute path, or `None` for a plugin that is built into the worker.
    #[serde(default, with = "crate::os_text::optional_path")]
    pub path: Option<PathBuf>,
    /// The folder that the user has granted it, as an absolute path.
    #[serde(default, with = "crate::os_text::optional_path")]
    pub folder: Option<PathBuf>,
}

/// A component that loaded, and what it declared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plugin {
    pub source: PluginSource,
    pub manifest: Manifest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PluginKind {
    Observer,
    Splitter,
    Script,
    Advisor,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: Version,
    pub description: String,
    pub kind: PluginKind,
    pub spaces: Vec<Space>,
    pub settings: Vec<Setting>,
    /// The interfaces that the component imports, such as `irgym:build/commands@0.1.0`.
    pub imports: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Space {
    pub name: String,
    pub description: String,
    pub kind: ValueKind,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub labels: Vec<String>,
    pub cost_floor: Option<f64>,
    pub deterministic: bool,
    pub settings: Vec<Setting>,
    pub hints: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub name: String,
    pub description: String,
    pub default: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ValueKind {
    Integer,
    Real,
    Text,
    Bytes,
    Tensor(TensorKind),
    NamedIntegers,
    NamedReals,
    NamedTensors,
    Json,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TensorKind {
    pub element: ElementKind,
    /// `None` is an extent that varies with the module.
    pub shape: Vec<Option<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ElementKind {
    Int32,
    Int64,
    Float32,
    Float64,
    Text,
}

/// What one call into a plugin may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Wall-clock time, 10 s by default. Lowering and the user's commands have their own timeout and don't count.
    pub time: Duration,
    /// Bytes over all the plugin's memories and tables, 1 GiB by default.
    pub memory: usize,
    /// Bytes that the host allocates for what the plugin returns, 512 MiB by default.
    pub result: usize,
}

impl Setting {
    /// Each setting with its value: that under the first owner that has one, or else the default.
    pub fn values(settings: &[Self], owners: &[&str], options: &BTreeMap<String, String>) -> Vec<(String, String)> {
        let given = |name: &str| owners.iter().find_map(|owner| options.get(&format!("{owner}.{name}")));
        settings.iter().map(|it| (it.name.clone(), given(&it.name).unwrap_or(&it.default).clone())).collect()
    }
}

impl Space {
    pub fn hint(&self, key: &str) -> Option<&str> {
        self.hints.iter().find(|(given, _)| given == key).map(|(_, value)| &**value)
    }

    /// The spaces that it may read.
    pub fn reads(&self) -> impl Iterator<Item = &str> {
        self.hint("reads").into_iter().flat_map(|names| names.split(',')).map(str::trim).filter(|it| !it.is_empty())
    }

    /// The settings that it asks for where many modules are measured, unless the user gives others.
    pub fn search_settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.hint("search-settings").into_iter().flat_map(|all| all.split(',')).filter_map(|it| it.split_once('='))
    }

    /// Whether it is of the last step, and not of the module alone.
    pub fn is_per_step(&self) -> bool {
        self.hint("per-step") == Some("true")
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 1 << 30, result: 512 << 20 }
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.version)
    }
}

impl fmt::Display for ValueKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Integer => "integer",
            Self::Real => "real",
            Self::Text => "text",
            Self::Bytes => "bytes",
            Self::Tensor(kind) => return kind.fmt(f),
            Self::NamedIntegers => "named integers",
            Self::NamedReals => "named reals",
            Self::NamedTensors => "named tensors",
            Self::Json => "json",
        })
    }
}

impl fmt::Display for TensorKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let extents: Vec<_> = self.shape.iter().map(|extent| extent.map_or("?".into(), |n| n.to_string())).collect();
        write!(f, "{}[{}]", format!("{:?}", self.element).to_lowercase(), extents.join(", "))
    }
}
