//! The plugins that are loaded, and what the names of their spaces mean.

use std::path::Path;
use std::sync::Arc;

use irgym_process::text;
use irgym_protocol::{Digest, Error, Plugin, Result};

use crate::baseline::{Observation, Reward};

/// A name may be qualified as `plugin:Space` or `plugin@version:Space`.
pub struct Catalog {
    /// Those given by file, those installed, and those built in.
    /// A plugin hides those of the same name in later tiers, unless they are asked for by version.
    tiers: Vec<Vec<Arc<Plugin>>>,
    advisor: Option<Digest>,
}

impl Catalog {
    /// `tiers` are the plugins given by file, those installed, and those built in.
    pub(super) fn new(tiers: [Vec<Plugin>; 3]) -> Self {
        Self { tiers: tiers.map(|tier| tier.into_iter().map(Arc::new).collect()).into(), advisor: None }
    }

    /// Has the plugin hide every other of its name.
    pub(super) fn prefer(&mut self, plugin: Arc<Plugin>) {
        self.tiers.iter_mut().for_each(|tier| tier.retain(|other| *other != plugin));
        self.tiers[0].push(plugin);
    }

    /// Adds the advisor, so that it can be given options and a folder by its name.
    pub(super) fn appoint(&mut self, advisor: Arc<Plugin>) {
        self.advisor = Some(advisor.source.digest);
        self.prefer(advisor);
    }

    /// That of [`Settings::advisor`](crate::Settings::advisor).
    pub fn advisor(&self) -> Option<&Plugin> {
        self.all_plugins().map(|plugin| &**plugin).find(|plugin| Some(plugin.source.digest) == self.advisor)
    }

    pub(super) fn grant(&mut self, name: &str, folder: &Path) -> Result<()> {
        self.check_name(name)?;
        let real = std::fs::read_dir(folder).and_then(|_| folder.canonicalize());
        let real =
            real.map_err(|why| Error::input(format_args!("cannot grant {} to {name}: {why}", folder.display())))?;
        for plugin in self.tiers.iter_mut().flatten().filter(|plugin| is_called(plugin, name)) {
            Arc::make_mut(plugin).source.folder = Some(real.clone());
        }
        Ok(())
    }

    /// Fails unless some plugin is called `name` or `name@version`.
    pub(crate) fn check_name(&self, name: &str) -> Result<()> {
        if self.all_plugins().any(|plugin| is_called(plugin, name)) { Ok(()) } else { self.plugin(name).map(drop) }
    }

    /// Every plugin, hidden ones too.
    pub fn all_plugins(&self) -> impl Iterator<Item = &Arc<Plugin>> {
        self.tiers.iter().flatten()
    }

    /// The plugins that an unqualified name can mean.
    pub fn plugins(&self) -> impl Iterator<Item = &Arc<Plugin>> {
        self.tiers.iter().enumerate().flat_map(|(index, tier)| {
            let earlier = self.tiers[..index].iter().flatten();
            tier.iter().filter(move |plugin| earlier.clone().all(|other| other.manifest.name != plugin.manifest.name))
        })
    }

    /// The plugin called `name` or `name@version`.
    pub fn plugin(&self, name: &str) -> Result<&Arc<Plugin>> {
        let found: Vec<_> = self.selected(name).collect();
        match found[..] {
            [plugin] => Ok(plugin),
            [] => Err(unknown("plugin", name, self.all_plugins().map(|plugin| plugin.manifest.to_string()))),
            _ => {
                let choices: Vec<_> = found.iter().map(|plugin| plugin.manifest.to_string()).collect();
                Err(Error::usage(format_args!("several plugins are called {name}: write {}", choices.join(" or "))))
            }
        }
    }

    pub fn observations(&self) -> impl Iterator<Item = Observation> {
        self.plugins().flat_map(Observation::all_of)
    }

    pub fn rewards(&self) -> impl Iterator<Item = Reward> {
        self.observations().flat_map(|observation| observation.rewards())
    }

    pub fn observation(&self, name: &str) -> Result<Observation> {
        self.resolve("space", name, |plugin| Observation::all_of(plugin).map(|found| (found.name(), found)).collect())
    }

    /// As [`Catalog::observation`], for a space that must be a cost.
    pub fn cost(&self, name: &str) -> Result<Observation> {
        let cost = self.observation(name)?;
        if cost.rewards().is_empty() {
            let costs: Vec<_> = self.observations().filter(|it| !it.rewards().is_empty()).map(|it| it.name()).collect();
            return Err(Error::usage(format_args!("{} is not a cost", cost.name()))
                .note(format_args!("the costs are {}", costs.join(", "))));
        }
        Ok(cost)
    }

    pub fn reward(&self, name: &str) -> Result<Reward> {
        self.resolve("reward", name, |plugin| {
            Observation::all_of(plugin).flat_map(|cost| cost.rewards()).map(|found| (found.name(), found)).collect()
        })
    }

    /// Fails unless `key` is `SPACE.NAME` or `PLUGIN.NAME` for a setting that some plugin declares.
    pub fn check_option(&self, key: &str) -> Result<()> {
        let mut keys = Vec::new();
        for manifest in self.all_plugins().map(|plugin| &plugin.manifest) {
            let of_spaces = manifest.spaces.iter().flat_map(|space| space.settings.iter().map(|it| (&space.name, it)));
            for (owner, setting) in of_spaces.chain(manifest.settings.iter().map(|it| (&manifest.name, it))) {
                keys.extend([owner, &manifest.name].map(|owner| format!("{owner}.{}", setting.name)));
            }
        }
        if keys.iter().any(|known| known == key) { Ok(()) } else { Err(unknown("option", key, keys)) }
    }

    fn selected(&self, name: &str) -> Box<dyn Iterator<Item = &Arc<Plugin>> + '_> {
        let name = name.to_owned();
        if name.contains('@') {
            Box::new(self.all_plugins().filter(move |plugin| plugin.manifest.to_string() == name).take(1))
        } else {
            Box::new(self.plugins().filter(move |plugin| plugin.manifest.name == name))
        }
    }

    fn resolve<T>(&self, what: &str, name: &str, offers: impl Fn(&Arc<Plugin>) -> Vec<(String, T)>) -> Result<T> {
        let (plugins, bare): (Vec<_>, _) = match name.rsplit_once(':') {
            Some((plugin, bare)) => (vec![self.plugin(plugin)?], bare),
            None => (self.plugins().collect(), name),
        };
        let offer = |plugin| offers(plugin).into_iter().find(|(offered, _)| offered == bare);
        let mut found: Vec<_> = plugins.iter().filter_map(|&plugin| Some((plugin, offer(plugin)?.1))).collect();
        // A plugin that the user has named keeps its space when a later irgym brings one of the same name.
        if found.iter().any(|(plugin, _)| self.tiers[0].contains(plugin)) {
            found.retain(|(plugin, _)| plugin.source.path.is_some() || self.tiers[0].contains(plugin));
        }
        match found.len() {
            1 => Ok(found.remove(0).1),
            0 => Err(unknown(what, bare, plugins.into_iter().flat_map(offers).map(|(name, _)| name))),
            _ => {
                let choices: Vec<_> = found.iter().map(|(plugin, _)| format!("{}:{bare}", plugin.manifest)).collect();
                Err(Error::usage(format_args!("several plugins offer {bare}: write {}", choices.join(" or "))))
            }
        }
    }
}

pub(super) fn is_called(plugin: &Plugin, name: &str) -> bool {
    plugin.manifest.name == name || plugin.manifest.to_string() == name
}

pub(crate) fn unknown(what: &str, name: &str, known: impl IntoIterator<Item = String>) -> Error {
    let error = Error::usage(format_args!("there is no {what} named {name}"));
    match text::closest(name, known) {
        Some(nearest) => error.note(format_args!("did you mean {nearest}?")),
        None if what.ends_with("plugin") => error.note("`irgym plugin list` lists them"),
        None => error.note("`irgym spaces` lists what the plugins offer"),
    }
}
