//! Loads plugins, and keeps an instance of each observer between calls.

use std::num::NonZero;
use std::rc::Rc;

use irgym_protocol::{Digest, Error, ErrorKind, Limits, Manifest, Plugin, PluginSource, Query, Result, Value};
use irgym_sandbox::{Code, Guest, Instance, Readings, Sandbox, check_value};
use lru::LruCache;
use wasmtime::component::{Component, HasSelf, Linker};

use crate::facts::irgym::build::{commands, objects};
use crate::facts::{Facts, Observer, Visit};
use crate::state::State;
use crate::{builtins, link, tables};

const KEPT_PLUGINS: NonZero<usize> = NonZero::new(32).unwrap();
/// Wasm memory never shrinks, so an instance that grew past this on a large module is not kept.
const KEPT_MEMORY: usize = 128 << 20;

pub struct Plugins {
    sandbox: Sandbox,
    observers: LruCache<Digest, Loaded>,
}

struct Loaded {
    manifest: Manifest,
    component: Component,
    instance: Option<Instance<Facts, Observer>>,
    readings: Readings,
    peak_memory: usize,
}

impl Default for Plugins {
    fn default() -> Self {
        Self { sandbox: Sandbox::new(link::notify, "/proc/self/exe".into()), observers: LruCache::new(KEPT_PLUGINS) }
    }
}

impl Plugins {
    pub fn describe_builtins(&self, limits: Limits) -> Result<Vec<Plugin>> {
        builtins::all()
            .map(|code| self.describe(PluginSource { digest: code.digest(), path: None, folder: None }, limits))
            .collect()
    }

    pub fn describe(&self, source: PluginSource, limits: Limits) -> Result<Plugin> {
        Ok(Plugin { manifest: self.sandbox.describe(code_of(&source)?, limits)?, source })
    }

    /// A plugin of any kind, ready to instantiate.
    pub fn load(&self, source: &PluginSource, limits: Limits) -> Result<(Manifest, Component)> {
        let code = code_of(source)?;
        Ok((self.sandbox.describe(code, limits)?, self.sandbox.compile(code, limits)?))
    }

    pub fn peak_memory(&self, plugin: Digest) -> usize {
        self.observers.peek(&plugin).map_or(0, |loaded| loaded.peak_memory)
    }

    /// Whether a space that has been observed gives one value for one module.
    pub fn is_deterministic(&self, query: &Query) -> bool {
        let mut spaces = self.observers.peek(&query.plugin.digest).into_iter().flat_map(|it| &it.manifest.spaces);
        spaces.any(|space| space.name == query.space && space.deterministic)
    }

    /// Ends each instance that has read a file which has since changed.
    pub fn forget_outdated(&mut self) {
        for (_, loaded) in &mut self.observers {
            loaded.instance.take_if(|_| !loaded.readings.are_current());
        }
    }

    pub fn observe(&mut self, state: &Rc<State>, query: &Query, limits: Limits) -> Result<Value> {
        if !self.observers.contains(&query.plugin.digest) {
            let (manifest, component) = self.load(&query.plugin, limits)?;
            self.observers.put(
                query.plugin.digest,
                Loaded { manifest, component, instance: None, readings: Readings::default(), peak_memory: 0 },
            );
        }
        let Loaded { manifest, component, instance: kept, readings, peak_memory } =
            self.observers.get_mut(&query.plugin.digest).expect("it was just loaded");
        let space = manifest.spaces.iter().find(|space| space.name == query.space);
        let space = space.ok_or_else(|| Error::usage(format_args!("{manifest} has no space {}", query.space)))?;

        // A trap poisons the store, so the instance is put back only after a call that returns.
        let mut instance =
            kept.take().map_or_else(|| instantiate(manifest, &query.plugin, component, limits, readings), Ok)?;
        let mut visit = Visit::new(state.clone());
        (visit.commands_granted, visit.reuse_builds) = (query.commands_granted, space.deterministic);
        instance.host().begin(visit);
        let returned = instance.call(limits, |store, observer| {
            observer.irgym_core_observation().call_observe(store, &query.space, &query.options)
        });
        *peak_memory = instance.memory_used().max(*peak_memory);
        let returned = returned?;
        let (last_error, fault) = instance.host().end().map(|it| (it.last_error, it.fault)).unwrap_or_default();
        *kept = Some(instance).filter(|instance| instance.memory_used() <= KEPT_MEMORY);
        fault.map_or(Ok(()), Err)?;

        let value =
            Value::from(returned.map_err(|error| match last_error.filter(|ours| ours.message == error.message()) {
                Some(ours) if ours.kind == ErrorKind::Denied => {
                    ours.context(format_args!("the plugin {manifest} was refused"))
                }
                Some(ours) => ours,
                None => error.reported_by(&manifest.to_string()),
            })?);
        match check_value(space, &value) {
            Ok(()) => Ok(value),
            Err(error) => Err(error.context(format_args!("the plugin {manifest} returned a wrong value"))),
        }
    }
}

fn code_of(source: &PluginSource) -> Result<Code<'_>> {
    match &source.path {
        Some(path) => Ok(Code::File { path, digest: source.digest }),
        None => builtins::all().find(|code| code.digest() == source.digest).ok_or_else(|| {
            Error::system("irgym-worker was replaced while it ran, and its built-in plugins have changed")
        }),
    }
}

fn instantiate(
    manifest: &Manifest,
    source: &PluginSource,
    component: &Component,
    limits: Limits,
    readings: &mut Readings,
) -> Result<Instance<Facts, Observer>> {
    let mut linker: Linker<Guest<Facts>> = irgym_sandbox::linker(component.engine())?;
    Instance::new(component, &manifest.to_string(), Facts::default(), limits, |store| {
        tables::add_to_linker(&mut linker)?;
        objects::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| &mut guest.host)?;
        commands::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| &mut guest.host)?;
        *readings = irgym_sandbox::add_folder(&mut linker, &manifest.name, source.folder.as_deref())?;
        Observer::instantiate(store, component, &linker)
    })
}
