//! The space that is minimised, and what the search may assume about it.

use std::collections::BTreeMap;
use std::sync::Arc;

use irgym::{Catalog, Engine, Observation, Program, SavedPlugin};
use irgym_protocol::tune::{Linkage, Reply, Request};
use irgym_protocol::{Error, Level, Query, Result, Value};

use crate::Options;
use crate::workers::{Bytes, Workers, unexpected};

/// A noisy cost must fall by this share for a candidate to be worth measuring again.
const NOISE: f64 = 0.015;

pub(crate) struct Cost {
    pub name: String,
    pub plugin: SavedPlugin,
    /// What the source is compiled for, and whose pipeline is the baseline.
    pub level: Level,
    /// It counts an object's bytes, so each function's bytes say what that function adds to it.
    pub is_size: bool,
    pub is_noisy: bool,
    pub reads_module: bool,
    pub reads_object: bool,
    /// It is measured on what the user's commands make of all the objects, so it is no sum over files.
    pub uses_commands: bool,
    pub llvm_version: String,
    /// The cost, then the sizes for the report if a plugin offers them.
    queries: Vec<Arc<Query>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Measured {
    pub cost: f64,
    pub linkage: Linkage,
    pub sections: BTreeMap<String, i64>,
    pub functions: BTreeMap<String, i64>,
}

impl Cost {
    pub fn resolve(options: &Options) -> Result<Self> {
        let engine = Engine::new(options.settings())?;
        let catalog = engine.catalog()?;
        let cost = catalog.observation(&options.cost)?;
        let (plugin, space) = (cost.plugin(), cost.space());
        if cost.rewards().is_empty() {
            let costs: Vec<_> =
                catalog.observations().filter(|it| !it.rewards().is_empty()).map(|it| it.name()).collect();
            return Err(Error::usage(format_args!("{} is not a cost", cost.name()))
                .note(format_args!("the costs are {}", costs.join(", "))));
        }
        // The spread of each candidate's times would drown the progress.
        let mut given = options.settings().options;
        given.entry("runtime.quiet".into()).or_insert_with(|| "true".into());
        let grantees = options.engine.project.as_ref().and_then(|project| project.spec().grantees);
        let query = |observation: &Observation| {
            let (plugin, space) = (observation.plugin(), observation.space());
            let owners = [&*space.name, &*plugin.manifest.name];
            let options = Catalog::option_values(&space.settings, &owners, &given);
            Arc::new(Query {
                plugin: plugin.source.clone(),
                space: space.name.clone(),
                options,
                commands_granted: grantees.as_ref().is_none_or(|grantees| grantees.include(plugin)),
            })
        };
        let imports = |interface: &str| plugin.manifest.imports.iter().any(|import| import.starts_with(interface));
        let is_textsize = plugin.manifest.name == "textsize";
        let is_size = is_textsize && matches!(&*space.name, "FlashBytes" | "TextSizeBytes");
        let is_runtime = space.name == "Runtime";
        let has_commands = options.commands().build.is_some() || options.commands().run.is_some();
        if is_runtime && options.commands().run.is_none() {
            return Err(Error::usage("--cost Runtime needs --run, such as --run '$BIN input.txt'"));
        }
        let uses_commands = !is_textsize && has_commands && imports("irgym:build/commands");
        let mut queries = vec![query(&cost)];
        if let (Ok(sections), Ok(functions), false) =
            (catalog.observation("textsize:SectionSizes"), catalog.observation("textsize:FunctionSizes"), uses_commands)
        {
            queries.extend([query(&sections), query(&functions)]);
        }
        Ok(Self {
            name: space.name.clone(),
            plugin: SavedPlugin::from(&**plugin),
            level: if is_runtime { Level::O3 } else { Level::Oz },
            is_size,
            is_noisy: !space.deterministic,
            reads_module: !is_size,
            reads_object: imports("irgym:build/") && space.name != "ObjectTextSizeBytes",
            uses_commands,
            llvm_version: engine.info()?.llvm_version,
            queries,
        })
    }

    /// The user's commands may not bear being run twice at once, and a time cannot.
    pub fn runs_alone(&self) -> bool {
        self.is_noisy || self.uses_commands
    }

    /// A fall from `cost` has to be larger than this to count.
    pub fn least_gain(&self, cost: f64) -> f64 {
        if self.is_noisy { cost.abs() * NOISE } else { 0.0 }
    }

    pub fn measure(
        &self,
        workers: &Workers,
        program: &Program,
        module: Option<Bytes>,
        object: Bytes,
    ) -> Result<Measured> {
        let request = Request::Measure { module, object, queries: self.queries.clone() };
        let Reply::Measured { values, linkage } = workers.call(program, &request)? else { return Err(unexpected()) };
        let cost = values[0].as_number().filter(|cost| cost.is_finite());
        let cost = cost.ok_or_else(|| Error::plugin(format_args!("{} is not a finite number", self.name)))?;
        let sizes = |index: usize| match values.get(index) {
            Some(Value::NamedIntegers(sizes)) => sizes.iter().cloned().collect(),
            _ => BTreeMap::new(),
        };
        Ok(Measured { cost, linkage, sections: sizes(1), functions: sizes(2) })
    }
}
