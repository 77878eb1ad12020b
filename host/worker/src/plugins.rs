//! Loads plugins, and keeps an instance of each observer and advisor between calls.

use std::num::NonZero;
use std::rc::Rc;

use irgym_protocol::{Digest, Error, ErrorKind, Limits, Manifest, Plugin, PluginSource, Query, Result, Value};
use irgym_sandbox::bindings::irgym::core::types;
use irgym_sandbox::{Code, Guest, Instance, Readings, Sandbox, check_value};
use lru::LruCache;
use wasmtime::Store;
use wasmtime::component::{Component, HasSelf, Linker};

use crate::counsel::Adviser;
use crate::facts::irgym::build::{commands, objects};
use crate::facts::irgym::spaces::others;
use crate::facts::{Facts, Observer, Visit};
use crate::state::State;
use crate::{builtins, link, machine, tables};

const KEPT_PLUGINS: NonZero<usize> = NonZero::new(32).unwrap();
/// Wasm memory never shrinks, so an instance that grew past this on a large module is not kept.
const KEPT_MEMORY: usize = 128 << 20;

pub struct Plugins {
    sandbox: Sandbox,
    observers: LruCache<Digest, Loaded<Observer>>,
    advisors: LruCache<Digest, Loaded<Adviser>>,
}

/// The bindings of a kind of plugin that reads the module.
pub trait World: Sized {
    /// The linker has the tables and the folder already.
    fn instantiate(
        store: &mut Store<Guest<Facts>>,
        component: &Component,
        linker: &mut Linker<Guest<Facts>>,
    ) -> wasmtime::Result<Self>;
}

pub struct Loaded<W> {
    source: PluginSource,
    manifest: Manifest,
    component: Component,
    instance: Option<Instance<Facts, W>>,
    readings: Readings,
    peak_memory: usize,
}

impl Default for Plugins {
    fn default() -> Self {
        let sandbox = Sandbox::new(link::notify, "/proc/self/exe".into());
        Self { sandbox, observers: LruCache::new(KEPT_PLUGINS), advisors: LruCache::new(KEPT_PLUGINS) }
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

    /// A plugin of any kind, whose instance nobody else shares.
    pub fn load<W>(&self, source: &PluginSource, limits: Limits) -> Result<Loaded<W>> {
        Loaded::new(&self.sandbox, source, limits)
    }

    pub fn advisor(&mut self, source: &PluginSource, limits: Limits) -> Result<&mut Loaded<Adviser>> {
        self.advisors.try_get_or_insert_mut(source.digest, || Loaded::new(&self.sandbox, source, limits))
    }

    pub fn peak_memory(&self, plugin: Digest) -> usize {
        let of_advisor = || self.advisors.peek(&plugin).map_or(0, |loaded| loaded.peak_memory);
        self.observers.peek(&plugin).map_or_else(of_advisor, |loaded| loaded.peak_memory)
    }

    /// Whether a space that has been observed gives one value for one module.
    pub fn is_deterministic(&self, query: &Query) -> bool {
        let mut spaces = self.observers.peek(&query.plugin.digest).into_iter().flat_map(|it| &it.manifest.spaces);
        spaces.any(|space| space.name == query.space && space.deterministic)
    }

    /// Ends each instance that has read a file which has since changed.
    pub fn forget_outdated(&mut self) {
        self.observers.iter_mut().for_each(|(_, loaded)| loaded.forget_if_outdated());
        self.advisors.iter_mut().for_each(|(_, loaded)| loaded.forget_if_outdated());
    }

    pub fn observe(&mut self, state: &Rc<State>, query: &Query, limits: Limits) -> Result<Value> {
        let mut visit = Visit::new(state.clone());
        // They are measured first, so that no plugin ever runs inside another.
        visit.others = query.reads.iter().map(|(name, it)| (name.clone(), self.observe(state, it, limits))).collect();
        let load = || Loaded::new(&self.sandbox, &query.plugin, limits);
        let loaded = self.observers.try_get_or_insert_mut(query.plugin.digest, load)?;
        let index = loaded.manifest.spaces.iter().position(|space| space.name == query.space);
        let index =
            index.ok_or_else(|| Error::usage(format_args!("{} has no space {}", loaded.manifest, query.space)))?;
        visit.commands_granted = query.commands_granted;
        visit.reuse_builds = loaded.manifest.spaces[index].deterministic;
        let value = Value::from(loaded.call(visit, limits, |store, observer| {
            observer.irgym_core_observation().call_observe(store, &query.space, &query.options)
        })?);
        match check_value(&loaded.manifest.spaces[index], &value) {
            Ok(()) => Ok(value),
            Err(error) => Err(error.context(format_args!("the plugin {} returned a wrong value", loaded.manifest))),
        }
    }
}

impl<W> Loaded<W> {
    fn new(sandbox: &Sandbox, source: &PluginSource, limits: Limits) -> Result<Self> {
        let code = code_of(source)?;
        let (manifest, component) = (sandbox.describe(code, limits)?, sandbox.compile(code, limits)?);
        Ok(Self {
            source: source.clone(),
            manifest,
            component,
            instance: None,
            readings: Readings::default(),
            peak_memory: 0,
        })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    fn forget_if_outdated(&mut self) {
        self.instance.take_if(|_| !self.readings.are_current());
    }
}

impl<W: World> Loaded<W> {
    pub fn call<T>(
        &mut self,
        visit: Visit,
        limits: Limits,
        call: impl FnOnce(&mut Store<Guest<Facts>>, &W) -> wasmtime::Result<Result<T, types::Error>>,
    ) -> Result<T> {
        // A trap poisons the store, so the instance is put back only after a call that returns.
        let mut instance = self.instance.take().map_or_else(|| self.instantiate(limits), Ok)?;
        instance.host().begin(visit);
        let returned = instance.call(limits, call);
        self.peak_memory = instance.memory_used().max(self.peak_memory);
        let (last_error, fault) = instance.host().end().map(|it| (it.last_error, it.fault)).unwrap_or_default();
        self.instance = Some(instance).filter(|instance| returned.is_ok() && instance.memory_used() <= KEPT_MEMORY);
        fault.map_or(returned, Err)?.map_err(|error| match last_error.filter(|ours| ours.message == error.message()) {
            Some(ours) if ours.kind == ErrorKind::Denied => {
                ours.context(format_args!("the plugin {} was refused", self.manifest))
            }
            Some(ours) => ours,
            None => error.reported_by(&self.manifest.to_string()),
        })
    }

    fn instantiate(&mut self, limits: Limits) -> Result<Instance<Facts, W>> {
        let Self { source, manifest, component, readings, .. } = self;
        let mut linker = irgym_sandbox::linker(component.engine())?;
        Instance::new(component, &manifest.to_string(), Facts::default(), limits, |store| {
            tables::add_to_linker(&mut linker)?;
            *readings = irgym_sandbox::add_folder(&mut linker, &manifest.name, source.folder.as_deref())?;
            W::instantiate(store, component, &mut linker)
        })
    }
}

impl World for Observer {
    fn instantiate(
        store: &mut Store<Guest<Facts>>,
        component: &Component,
        linker: &mut Linker<Guest<Facts>>,
    ) -> wasmtime::Result<Self> {
        objects::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;
        commands::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;
        others::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;
        machine::add_to_linker(linker)?;
        Self::instantiate(store, component, linker)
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
