//! Whether a file is a plugin that this host can run.

use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};
use irgym_protocol::{Error, PluginKind, Result};
use semver::Version;
use wasmtime::Engine;
use wasmtime::component::Component;
use wasmtime::component::types::ComponentItem;
use wit_parser::{Resolve, SourceMap, World, WorldItem};

static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../wit");

const WORLDS: [(&str, PluginKind); 4] = [
    ("observer", PluginKind::Observer),
    ("splitter", PluginKind::Splitter),
    ("script", PluginKind::Script),
    ("advisor", PluginKind::Advisor),
];

static CONTRACT: LazyLock<Resolve> = LazyLock::new(|| {
    let package = |files: Vec<&File>| {
        let mut sources = SourceMap::new();
        files.iter().for_each(|file| sources.push(file.path(), String::from_utf8_lossy(file.contents())));
        sources.parse().map_err(drop).expect("the bindings were generated from the same WIT")
    };
    let mut resolve = Resolve::default();
    let dependencies = dependencies().map(|file| package(vec![file])).collect();
    resolve.push_groups(package(WIT.files().collect()), dependencies).expect("the same WIT resolved at build time");
    resolve
});

fn dependencies() -> impl Iterator<Item = &'static File<'static>> {
    WIT.dirs().flat_map(Dir::files)
}

/// The name and version of each WIT package that this host was built with.
pub fn packages() -> Vec<(&'static str, &'static str)> {
    let lines = dependencies().filter_map(|file| file.contents_utf8()).flat_map(str::lines);
    lines.filter_map(|line| line.strip_prefix("package ")?.strip_suffix(';')?.split_once('@')).collect()
}

pub fn check_header(bytes: &[u8]) -> Result<()> {
    Err(Error::plugin(match bytes {
        [] => "the file is empty",
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            "it is a core WebAssembly module, not a component: make it with `irgym plugin build`"
        }
        [0, b'a', b's', b'm', ..] => return Ok(()),
        _ => "it is not WebAssembly",
    }))
}

/// The component's kind, and the interfaces that it imports.
pub fn check(component: &Component) -> Result<(PluginKind, Vec<String>)> {
    let (engine, signature) = (component.engine(), component.component_type());
    let exports: Vec<&str> = signature.exports(engine).map(|(name, _)| name).collect();
    let imports: Vec<&str> = signature.imports(engine).map(|(name, _)| name).collect();
    // A plugin for a newer host may be of a newer world too, so versions come first.
    imports.iter().chain(&exports).try_for_each(|name| check_version(name))?;
    let Some((world, kind)) = world_of(&exports) else {
        let exports = if exports.is_empty() { "nothing".into() } else { exports.join(", ") };
        return Err(Error::plugin(format_args!("it is a component of another world: it exports {exports:.500}")));
    };
    signature.imports(engine).try_for_each(|(name, import)| check_import(engine, world, name, &import.ty))?;
    Ok((kind, imports.into_iter().map(String::from).collect()))
}

fn unversioned(name: &str) -> &str {
    name.split_once('@').map_or(name, |(path, _)| path)
}

fn world_of(exports: &[&str]) -> Option<(&'static World, PluginKind)> {
    WORLDS.into_iter().find_map(|(name, kind)| {
        let (_, world) = CONTRACT.worlds.iter().find(|(_, world)| world.name == name)?;
        let is_exported = |needed: String| exports.iter().any(|name| unversioned(name) == unversioned(&needed));
        world.exports.keys().map(|key| CONTRACT.name_world_key(key)).all(is_exported).then_some((world, kind))
    })
}

fn check_version(name: &str) -> Result<()> {
    let (path, version) = name.split_once('@').unwrap_or((name, ""));
    let package = path.split('/').next().unwrap_or(path);
    let offered = packages().into_iter().find(|(ours, _)| *ours == package).map(|(_, ours)| Version::parse(ours));
    let (Some(Ok(offered)), Ok(needed)) = (offered, Version::parse(version)) else { return Ok(()) };
    let series = |version: &Version| (version.major, if version.major == 0 { version.minor } else { 0 });
    let advice = match needed > offered {
        true => "upgrade irgym",
        false if series(&needed) != series(&offered) => "build the plugin again",
        false => return Ok(()),
    };
    Err(Error::plugin(format_args!("it needs {package}@{needed}, and this host has {package}@{offered}: {advice}")))
}

fn check_import(engine: &Engine, world: &World, name: &str, import: &ComponentItem) -> Result<()> {
    let missing = |what: &str| {
        let advice = if name.starts_with("irgym:") { "it may need a newer irgym" } else { "a plugin has no WASI" };
        let error = format!("it imports {what:.200}, which this host doesn't have in the {} world", world.name);
        Error::plugin(error).note(advice)
    };
    let offered = world.imports.iter().find(|(key, _)| unversioned(&CONTRACT.name_world_key(key)) == unversioned(name));
    let (Some((_, WorldItem::Interface { id, .. })), ComponentItem::ComponentInstance(needed)) = (offered, import)
    else {
        return Err(missing(name));
    };
    let mut functions = needed.exports(engine).filter(|(_, item)| matches!(item.ty, ComponentItem::ComponentFunc(_)));
    match functions.find(|(function, _)| !CONTRACT.interfaces[*id].functions.contains_key(*function)) {
        Some((function, _)) => Err(missing(&format!("`{function}` from {name}"))),
        None => Ok(()),
    }
}
