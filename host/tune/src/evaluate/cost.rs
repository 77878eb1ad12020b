//! The space that is minimised, and what the search may assume about it. The space says that itself, in its hints.

use std::collections::BTreeMap;
use std::sync::Arc;

use irgym::{Catalog, Engine, Grantees, Observation, SavedPlugin};
use irgym_protocol::{Advisor, Error, Level, Query, Result, Value};
use irgym_toolchain::image::Overflows;

use crate::options::Options;

/// A noisy cost must fall by this share for a candidate to be worth measuring again.
const NOISE: f64 = 0.015;

/// What a cost is measured on.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Need {
    Module,
    Object,
    /// The object, and the build if it turns out to ask for one.
    Unknown,
    Build,
    Run,
}

pub(crate) struct Cost {
    pub name: String,
    pub plugin: SavedPlugin,
    /// What the source is compiled for, and whose pipeline is the baseline.
    pub level: Level,
    /// Each function's bytes say what that function adds to it, and it is not noisy.
    pub is_priced: bool,
    pub is_noisy: bool,
    pub reads_object: bool,
    /// It is measured on what the user's commands make of all the objects.
    pub uses_commands: bool,
    /// Those are a record's link, which irgym runs in folders of its own.
    is_image: bool,
    /// Only measuring it can show whether it does.
    pub may_use_commands: bool,
    /// The cost of several files is the sum of their own.
    pub adds_up: bool,
    pub llvm_version: String,
    /// The cost, then the breakdowns for the report if plugins offer them.
    pub queries: Vec<Arc<Query>>,
    /// For an image, whether the last query is for the RAM that it takes.
    has_ram: bool,
    limits: Vec<Limit>,
    /// For the summary, if a plugin offers it.
    pub stack: Option<Arc<Query>>,
    pub advisor: Option<(SavedPlugin, Arc<Advisor>)>,
}

/// One `--limit`.
pub(crate) struct Limit {
    name: String,
    pub query: Arc<Query>,
    most: f64,
    /// It is measured on IR, which an image does not have.
    pub is_of_module: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Measured {
    pub cost: f64,
    pub sections: BTreeMap<String, i64>,
    pub functions: BTreeMap<String, i64>,
    pub ram: Option<f64>,
    /// Of an image.
    pub overflows: Overflows,
}

impl Measured {
    /// Says so if it costs less than another image, but is too large for a region that has room for that one.
    pub fn outgrows(&self, other: &Self) -> Option<String> {
        let region = self.overflows.keys().find(|region| !other.overflows.contains_key(*region))?;
        (self.cost < other.cost).then(|| format!("it overflows the region {region}"))
    }
}

/// What a hint's value stands for, if the space gives the hint.
fn hinted<T: Copy>(cost: &Observation, key: &str, meanings: &[(&str, T)]) -> Result<Option<T>> {
    let meaning = |value| {
        meanings.iter().find(|(word, _)| *word == value).map(|(_, meaning)| *meaning).ok_or_else(|| {
            let (plugin, words) = (&cost.plugin().manifest, meanings.iter().map(|(word, _)| *word));
            Error::plugin(format_args!("the plugin {plugin} gives {} the hint {key} = {value}", cost.name()))
                .note(format_args!("it must be {}", words.collect::<Vec<_>>().join(" or ")))
        })
    };
    cost.space().hint(key).map(meaning).transpose()
}

/// The space, and all that it reads. Its query must have been made, which rules out a cycle.
fn with_reads(space: &Observation, catalog: &Catalog) -> Result<Vec<Observation>> {
    let mut all = vec![space.clone()];
    for name in space.space().reads() {
        all.extend(with_reads(&catalog.observation(name)?, catalog)?);
    }
    Ok(all)
}

/// The most that the cost or any space that it reads needs, and whether one of those is measured on IR.
fn need_of(cost: &Observation, catalog: &Catalog, options: &Options) -> Result<(Need, bool)> {
    let (mut most, mut is_of_module) = (Need::Module, false);
    for space in with_reads(cost, catalog)? {
        let need = own_need(&space, options)?;
        is_of_module |=
            need == Need::Module && (space.space().reads().next().is_none() || imports(&space, "irgym:ir/"));
        most = if need > most { need } else { most };
    }
    Ok((most, is_of_module))
}

fn imports(space: &Observation, interface: &str) -> bool {
    space.plugin().manifest.imports.iter().any(|import| import.starts_with(interface))
}

/// A cost that does not say may use whatever its plugin imports and the user has given.
fn own_need(cost: &Observation, options: &Options) -> Result<Need> {
    let needs = [("module", Need::Module), ("object", Need::Object), ("build", Need::Build), ("run", Need::Run)];
    let imports = |interface| imports(cost, interface);
    let (name, commands) = (cost.name(), options.commands());
    let has_commands = commands.build.is_some() || commands.run.is_some();
    match hinted(cost, "needs", &needs)? {
        Some(Need::Run) if commands.run.is_none() => {
            Err(Error::usage(format_args!("--cost {name} needs --run, such as --run '$BIN input.txt'")))
        }
        Some(Need::Build) if !has_commands => {
            Err(Error::usage(format_args!("--cost {name} needs --build, such as --build '$CC $OBJ -o $OUT'")))
        }
        Some(need) => Ok(need),
        None if has_commands && imports("irgym:build/commands") => Ok(Need::Unknown),
        None => Ok(if imports("irgym:build/") || imports("irgym:machine/") { Need::Object } else { Need::Module }),
    }
}

impl Cost {
    pub fn resolve(options: &Options, is_image: bool) -> Result<Self> {
        let engine = Engine::new(options.settings())?;
        let catalog = engine.catalog()?;
        let cost = catalog.cost(options.cost_name(is_image))?;
        let (plugin, space) = (cost.plugin(), cost.space());
        let mut given = options.settings().options;
        for (name, value) in space.search_settings() {
            given.entry(format!("{}.{name}", plugin.manifest.name)).or_insert_with(|| value.into());
        }
        let grantees = options.engine.project.as_ref().and_then(|project| project.spec().grantees);
        let grantees = grantees.unwrap_or(Grantees::Any);
        let query = |it: &Observation| match catalog.query(it, &given, &grantees)? {
            query if query.is_per_step => {
                Err(Error::usage(format_args!("{} is of a step, and a search has none", it.name())))
            }
            query => Ok(query),
        };
        let (need, is_of_module) = query(&cost).and_then(|_| need_of(&cost, catalog, options))?;
        let uses_commands = need >= Need::Build || is_image;
        let level = hinted(&cost, "baseline", &[("Oz", Level::Oz), ("O3", Level::O3)])?.unwrap_or(Level::Oz);
        if is_image && (is_of_module || need == Need::Run || level != Level::Oz || !space.deterministic) {
            return Err(Error::usage(format_args!(
                "a record is tuned for a size of its image, which {} is not",
                space.name
            )));
        }

        let offer = |hint, part| {
            let offers = catalog.observations().filter(|it| it.space().hint(hint) == Some(part));
            // The cost's own plugin, or else one of irgym's: a stranger's that nobody named is not to be run.
            let offers = offers.filter(|it| it.plugin() == plugin || it.plugin().source.path.is_none());
            offers.min_by_key(|it| it.plugin() != plugin)
        };
        let breakdowns = offer("breakdown", "sections").zip(offer("breakdown", "functions"));
        let breakdowns = breakdowns.filter(|_| is_image || !uses_commands);
        let ram = offer("reports", "ram").filter(|_| is_image);
        let limit = |(name, most): &(String, String)| {
            let limited = catalog.observation(name)?;
            let query = query(&limited)?;
            let problem = match need_of(&limited, catalog, options) {
                _ if limited.rewards().is_empty() => "it is not a cost",
                Ok((Need::Run, _)) if is_image => "it is not measured on the image",
                Ok((need, true)) if is_image && need > Need::Module => "it needs both the image and its IR",
                Ok((Need::Build | Need::Run, _)) | Err(_) if !uses_commands => {
                    "it needs a record, or --build and a --cost that is measured on the build"
                }
                need => {
                    let (most, is_of_module) = (most.parse().map_err(Error::usage)?, need.is_ok_and(|(_, it)| it));
                    return Ok(Limit { name: name.clone(), query, most, is_of_module });
                }
            };
            Err(Error::usage(format_args!("cannot limit {name}: {problem}")))
        };
        let observed =
            [&cost].into_iter().chain(breakdowns.iter().flat_map(|(sections, functions)| [sections, functions]));
        let adds_up = |it: &Observation| hinted(it, "adds-up", &[("true", true), ("false", false)]);
        let parts_add_up = with_reads(&cost, catalog)?.iter().all(|it| !matches!(adds_up(it), Ok(Some(false))));
        Ok(Self {
            name: space.name.clone(),
            plugin: SavedPlugin::from(&**plugin),
            level,
            is_priced: hinted(&cost, "function-price", &[("bytes", true), ("none", false)])?.unwrap_or(false)
                && space.deterministic,
            is_noisy: !space.deterministic,
            reads_object: need >= Need::Object,
            uses_commands,
            is_image,
            may_use_commands: need == Need::Unknown && !is_image,
            adds_up: adds_up(&cost)?.unwrap_or(parts_add_up) && !uses_commands,
            llvm_version: engine.info()?.llvm_version,
            queries: observed.chain(&ram).map(query).collect::<Result<_>>()?,
            has_ram: ram.is_some(),
            limits: options.limits.iter().map(limit).collect::<Result<_>>()?,
            stack: offer("reports", "stack").as_ref().map(query).transpose()?,
            advisor: catalog.advisor().map(SavedPlugin::from).zip(engine.advisor(&given)?),
        })
    }

    /// For a cost that was seen to use the commands.
    pub fn measure_by_building(&mut self) {
        (self.uses_commands, self.adds_up) = (true, false);
        self.queries.truncate(1);
    }

    /// Fails if it has no total over this many objects.
    pub fn check_total(&self, objects: usize) -> Result<()> {
        if objects > 1 && !self.adds_up && !self.uses_commands {
            let name = &self.name;
            return Err(Error::usage(format_args!("{name} is no sum over files: give one file, or --whole-program")));
        }
        Ok(())
    }

    /// The user's commands may not bear being run twice at once, and a time cannot.
    pub fn runs_alone(&self) -> bool {
        self.is_noisy || (self.uses_commands && !self.is_image)
    }

    /// Whether the request that compiles a candidate can measure it too.
    pub fn comes_with_compile(&self) -> bool {
        !self.is_noisy && !self.uses_commands
    }

    /// A fall from `cost` has to be larger than this to count.
    pub fn least_gain(&self, cost: f64) -> f64 {
        if self.is_noisy { cost.abs() * NOISE } else { 0.0 }
    }

    /// Reads the answers to [`Cost::queries`].
    pub fn read(&self, values: &[Value]) -> Result<Measured> {
        let cost = values[0].as_number().filter(|cost| cost.is_finite());
        let cost = cost.ok_or_else(|| Error::plugin(format_args!("{} is not a finite number", self.name)))?;
        let sizes = |index: usize| match values.get(index) {
            Some(Value::NamedIntegers(sizes)) => sizes.iter().cloned().collect(),
            _ => BTreeMap::new(),
        };
        let ram = values.last().filter(|_| self.has_ram).and_then(Value::as_number);
        Ok(Measured { cost, sections: sizes(1), functions: sizes(2), ram, overflows: Overflows::new() })
    }

    /// Which `--limit` something is over, if any. `observe` gives no value where it has nothing to measure.
    pub fn excess(&self, observe: impl Fn(&Limit) -> Result<Vec<Value>>) -> Result<Option<String>> {
        for limit @ Limit { name, most, .. } in &self.limits {
            let values =
                observe(limit).map_err(|error| error.context(format_args!("cannot measure {name} for --limit")))?;
            let Some(value) = values.first().map(|value| value.as_number().unwrap_or(f64::INFINITY)) else { continue };
            if value > *most {
                return Ok(Some(format!("{name} is {value}, which is over the limit of {most}")));
            }
        }
        Ok(None)
    }
}
