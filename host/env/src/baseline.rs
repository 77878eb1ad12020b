//! The observations and rewards that every cost gets. No plugin and no other module derives any.

use std::sync::Arc;

use irgym_protocol::{Action, Level, Plugin, Space};
use serde::{Deserialize, Serialize};

/// What `XOz` and `XO3` measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Baselines {
    /// What clang ships at the level.
    #[default]
    Clang,
    /// What the level's pipeline makes of the start module as it is. This is CompilerGym's definition.
    Pipeline,
}

/// Something to observe: a plugin's space on the current module, or a cost on a baseline.
#[derive(Clone, Debug)]
pub struct Observation {
    plugin: Arc<Plugin>,
    index: usize,
    baseline: Option<Level>,
}

/// The fall in a cost, over a scale.
#[derive(Clone, Debug)]
pub struct Reward {
    cost: Observation,
    scale: Scale,
}

#[derive(Clone, Copy, Debug)]
enum Scale {
    One,
    /// The start module's cost.
    Start,
    /// What a baseline pipeline gains on the start module.
    Gain(Level),
}

impl Baselines {
    /// The action that goes from the start to a baseline.
    pub fn action(self, level: Level) -> Action {
        match self {
            Self::Clang => Action::Baseline(level),
            Self::Pipeline => Action::Clang(level),
        }
    }
}

impl std::str::FromStr for Baselines {
    type Err = irgym_protocol::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(name.into()).map_err(|why| Self::Err::usage(why).context("cannot choose the baselines"))
    }
}

impl Observation {
    /// Each space of the plugin, followed by its baselines if it is a cost.
    pub(crate) fn all_of(plugin: &Arc<Plugin>) -> impl Iterator<Item = Self> {
        plugin.manifest.spaces.iter().enumerate().flat_map(move |(index, space)| {
            let levels = Level::ALL.into_iter().filter(|_| space.cost_floor.is_some());
            [None].into_iter().chain(levels.map(Some)).map(move |baseline| Self {
                plugin: plugin.clone(),
                index,
                baseline,
            })
        })
    }

    pub fn name(&self) -> String {
        self.baseline.map_or_else(|| self.space().name.clone(), |level| self.suffixed(level))
    }

    pub fn plugin(&self) -> &Arc<Plugin> {
        &self.plugin
    }

    pub fn space(&self) -> &Space {
        &self.plugin.manifest.spaces[self.index]
    }

    pub fn baseline(&self) -> Option<Level> {
        self.baseline
    }

    /// The level that its hints say a cost is judged against.
    pub fn rival(&self) -> Level {
        if self.space().hint("baseline") == Some("O3") { Level::O3 } else { Level::Oz }
    }

    /// A baseline's value of a cost, over another. It is finite, and above 1 if the other is better.
    pub fn ratio(&self, baseline: f64, value: f64) -> f64 {
        let floor = self.space().cost_floor.unwrap_or(1.0);
        baseline.max(floor) / value.max(floor)
    }

    /// Empty unless this is a cost on the current module.
    pub fn rewards(&self) -> Vec<Reward> {
        let scales = [Scale::One, Scale::Start, Scale::Gain(Level::O3), Scale::Gain(Level::Oz)];
        let is_cost = self.space().cost_floor.is_some() && self.baseline.is_none();
        scales.into_iter().filter(|_| is_cost).map(|scale| Reward { cost: self.clone(), scale }).collect()
    }

    fn suffixed(&self, suffix: impl std::fmt::Display) -> String {
        let name = &self.space().name;
        format!("{}{suffix}", name.strip_suffix("Bytes").filter(|stem| !stem.is_empty()).unwrap_or(name))
    }
}

impl Reward {
    pub fn name(&self) -> String {
        match self.scale {
            Scale::One => self.cost.name(),
            Scale::Start => self.cost.suffixed("Norm"),
            Scale::Gain(level) => self.cost.suffixed(level),
        }
    }

    pub fn cost(&self) -> &Observation {
        &self.cost
    }

    /// What a fall in the cost is divided by. It is above 0, so a reward is finite and has the sign of the fall.
    pub(crate) fn divisor<E>(&self, mut cost_at: impl FnMut(Level) -> Result<f64, E>) -> Result<f64, E> {
        let floor = self.cost.space().cost_floor.unwrap_or(1.0);
        Ok(match self.scale {
            Scale::One => 1.0,
            Scale::Start => cost_at(Level::O0)?.max(floor),
            Scale::Gain(level) => (cost_at(Level::O0)? - cost_at(level)?).max(floor),
        })
    }
}
