//! What a worker is asked for a space: its options and grants, and the same for each space that it reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use irgym_protocol::{Error, Query, Result, Setting};

use super::catalog::Catalog;
use crate::{Grantees, Observation};

/// How many spaces one may read, with all that those read in turn.
const MAX_READS: usize = 64;

struct Resolver<'a> {
    catalog: &'a Catalog,
    options: &'a BTreeMap<String, String>,
    grantees: &'a Grantees,
    /// The readers that lead to the space at hand, the outermost first.
    readers: Vec<Observation>,
    reads: usize,
}

impl Catalog {
    /// For irgym's own crates: the protocol may change in any release.
    #[doc(hidden)]
    pub fn query(
        &self,
        observation: &Observation,
        options: &BTreeMap<String, String>,
        grantees: &Grantees,
    ) -> Result<Arc<Query>> {
        Resolver { catalog: self, options, grantees, readers: Vec::new(), reads: 0 }.query(observation)
    }
}

impl Resolver<'_> {
    fn query(&mut self, observation: &Observation) -> Result<Arc<Query>> {
        let (space, plugin) = (observation.space(), observation.plugin());
        self.readers.push(observation.clone());
        let commands_granted = self.readers.iter().all(|reader| self.grantees.include(reader.plugin()));
        let read = |name: &str| {
            let context = || format!("{} of the plugin {} cannot read {name:.200}", space.name, plugin.manifest);
            let other = self.catalog.observation(name).and_then(|other| self.admit(observation, other));
            Ok((name.to_owned(), self.query(&other.map_err(|error| error.context(context()))?)?))
        };
        let reads = space.reads().map(read).collect::<Result<_>>()?;
        self.readers.pop();
        Ok(Arc::new(Query {
            plugin: plugin.source.clone(),
            space: space.name.clone(),
            options: Setting::values(&space.settings, &[&space.name, &plugin.manifest.name], self.options),
            commands_granted,
            reads,
            is_per_step: space.is_per_step(),
        }))
    }

    fn admit(&mut self, reader: &Observation, other: Observation) -> Result<Observation> {
        self.reads += 1;
        let is_other = |it: &Observation| it.plugin() == other.plugin() && it.space().name == other.space().name;
        let [held, needed] = [reader, &other].map(|it| it.plugin().source.folder.as_ref());
        let problem = match self.readers.iter().position(is_other) {
            _ if other.baseline().is_some() => "it is a baseline, and only the current module can be read".into(),
            Some(start) => {
                let names: Vec<_> = self.readers[start..].iter().chain([&other]).map(Observation::name).collect();
                format!("that is a cycle: {}", names.join(" reads "))
            }
            None if self.reads > MAX_READS => format!("that goes past the limit of {MAX_READS} spaces read for one"),
            None if reader.space().deterministic && !other.space().deterministic => {
                "it is not deterministic, so its reader must be declared so too".into()
            }
            None if other.space().is_per_step() && !reader.space().is_per_step() => {
                "it is of the last step, so its reader needs the hint per-step too".into()
            }
            // The value could tell the reader what is in the folder.
            None if needed.is_some_and(|needed| !held.is_some_and(|held| needed.starts_with(held))) => {
                let (owner, name) = (&other.plugin().manifest.name, &reader.plugin().manifest.name);
                return Err(Error::denied(format_args!("{owner} has been granted a folder, and {name} has not"))
                    .note(format_args!("grant the same one with --allow-read {name}=DIR (`allow_read=` in Python)")));
            }
            None => return Ok(other),
        };
        Err(Error::plugin(problem))
    }
}
