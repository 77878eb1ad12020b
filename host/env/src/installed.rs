//! The plugins under `IRGYM_HOME/plugins`: for each, `NAME@VERSION.json` and `SHA256.wasm`.
//!
//! The record holds the manifest and the digest, so that starting reads no component, however large.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use irgym_process::files;
use irgym_protocol::{Digest, Error, MAX_PLUGIN_BYTES, Manifest, Plugin, PluginSource, Result};
use serde::{Deserialize, Serialize};

use crate::engine::catalog::unknown;

const FORMAT: u32 = 1;
const MAX_RECORD_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Record<M = Manifest> {
    format: u32,
    sha256: Digest,
    manifest: M,
}

/// Every installed plugin by name and version, or the reason why its record cannot be used.
pub fn list() -> Vec<Result<Plugin>> {
    let mut plugins: Vec<_> = labels().iter().map(|label| read(label)).collect();
    plugins
        .sort_by_key(|plugin| plugin.as_ref().ok().map(|it| (it.manifest.name.clone(), it.manifest.version.clone())));
    plugins
}

/// Copies in a plugin from [`crate::Engine::describe`]. Returns whether that replaced another build of its version.
pub fn install(plugin: &Plugin) -> Result<bool> {
    let Plugin { source: PluginSource { digest, path, .. }, manifest } = plugin;
    let path = path.as_ref().ok_or_else(|| Error::usage(format_args!("{manifest} is built in")))?;
    let bytes = files::read(path, MAX_PLUGIN_BYTES)?;
    if Digest::of(&bytes) != *digest {
        return Err(Error::input(format_args!("{} changed while it was being installed", path.display())));
    }
    let create = DirBuilder::new().recursive(true).mode(0o700).create(folder());
    create.map_err(|cause| Error::io("create", &folder(), cause))?;
    let label = manifest.to_string();
    let replaced = header(&label).ok().map(|old| old.sha256).filter(|old| old != digest);
    let record =
        serde_json::to_vec_pretty(&Record { format: FORMAT, sha256: *digest, manifest }).map_err(Error::system)?;
    if record.len() as u64 > MAX_RECORD_BYTES {
        let limit = MAX_RECORD_BYTES >> 20;
        return Err(Error::plugin(format_args!("cannot install {label}: what it declares takes over {limit} MiB")));
    }
    // The record goes last, so that a plugin is either installed whole or not at all.
    files::replace(&component(*digest), &bytes)?;
    files::replace(&record_path(&label), &record)?;
    Ok(replaced.map(|old| fs::remove_file(component(old))).is_some())
}

/// Removes `name@version`, or every version of `name`. Returns the `name@version` of each.
pub fn remove(name: &str) -> Result<Vec<String>> {
    let is_meant = |label: &String| label == name || label.split_once('@').is_some_and(|(bare, _)| bare == name);
    let meant: Vec<_> = labels().into_iter().filter(is_meant).collect();
    if meant.is_empty() {
        return Err(unknown("installed plugin", name, labels()));
    }
    for label in &meant {
        let (path, digest) = (record_path(label), header(label).map(|record| record.sha256));
        fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, cause))?;
        let _ = digest.map(|digest| fs::remove_file(component(digest)));
    }
    Ok(meant)
}

fn folder() -> PathBuf {
    files::home().join("plugins")
}

fn component(digest: Digest) -> PathBuf {
    folder().join(format!("{digest}.wasm"))
}

fn record_path(label: &str) -> PathBuf {
    folder().join(format!("{label}.json"))
}

fn labels() -> Vec<String> {
    let names = fs::read_dir(folder()).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut labels: Vec<String> = names.filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.into())).collect();
    labels.sort();
    labels
}

fn header(label: &str) -> Result<Record<serde::de::IgnoredAny>> {
    parse(&record_path(label))
}

fn read(label: &str) -> Result<Plugin> {
    let Record { sha256, manifest, .. } = parse(&record_path(label)).map_err(|error| {
        error.context(format_args!("the installed plugin {label} is left out: install it again, or remove it"))
    })?;
    Ok(Plugin { source: PluginSource { digest: sha256, path: Some(component(sha256)), folder: None }, manifest })
}

fn parse<M: for<'a> Deserialize<'a>>(path: &Path) -> Result<Record<M>> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let bytes = files::read(path, MAX_RECORD_BYTES)?;
    let damaged = |cause| Error::input(format_args!("{} is damaged: {cause}", path.display()));
    match serde_json::from_slice::<Versioned>(&bytes).map_err(damaged)?.format {
        FORMAT => serde_json::from_slice(&bytes).map_err(damaged),
        other => Err(Error::input(format_args!("its record has format {other}, and this irgym reads {FORMAT}"))),
    }
}
