//! The choices that a search may try, and the portfolio that it starts from.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use irgym_protocol::Level;
use irgym_protocol::choices::Choice;
use irgym_protocol::choices::table::{Goal, Need, Prior, Scope, Stage, TABLE};
use irgym_protocol::compile::Body;

static PORTFOLIO: LazyLock<BTreeMap<Goal, Vec<Vec<Choice>>>> =
    LazyLock::new(|| toml::from_str(include_str!("portfolio.toml")).expect("a test reads the portfolio"));

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// A text of `*` stands for any seed.
    pub choice: Choice,
    /// Whether one function can take it alone.
    pub for_function: bool,
    pub stage: Stage,
    /// What a function must have for it to matter.
    pub needs: Option<Need>,
    /// What it won on other programs, in hundredths of a percent.
    pub worth: f64,
    /// The share of functions whose size it changed there.
    pub reach: f64,
}

/// What is searched for one target and level.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub entries: Vec<Entry>,
    pub portfolio: Vec<Vec<Choice>>,
}

impl Offer {
    pub fn new(triple: &str, level: Level) -> Self {
        let mut offer = Self::of_scopes(Goal::of(triple, level), &[Scope::Function, Scope::Module]);
        offer.keep(|choice| choice.suits(triple));
        offer
    }

    /// Only what stock `clang` and `opt` can do.
    pub fn stock(triple: &str, level: Level) -> Self {
        let mut offer = Self::of_scopes(Goal::of(triple, level), &[Scope::Function, Scope::Module, Scope::Stock]);
        offer.keep(Choice::is_stock);
        offer
    }

    fn of_scopes(goal: Goal, scopes: &[Scope]) -> Self {
        let values = TABLE.kinds.iter().flat_map(|kind| kind.values.iter().map(move |value| (kind, value)));
        let entries = values.filter_map(|(kind, (text, value))| {
            let scope = value.scope.unwrap_or(kind.scope);
            let Prior(worth, percent) = value.prior(goal).filter(|_| scopes.contains(&scope))?;
            Some(Entry {
                choice: Choice::new(format_args!("{}:{text}", kind.name)),
                for_function: scope == Scope::Function,
                stage: kind.stage,
                needs: value.needs.or(kind.needs),
                worth: worth.into(),
                reach: f64::from(percent) / 100.0,
            })
        });
        let entries: Vec<_> = entries.collect();
        let mut linked: Vec<_> = entries.iter().map(|entry| entry.choice.clone()).filter(Choice::needs_link).collect();
        linked.dedup_by(|next, first| next.kind() == first.kind());
        // One has none of them, in case a guard refuses them for this program.
        let (starts, plain) = (PORTFOLIO[&goal].iter(), PORTFOLIO[&goal].first().filter(|_| !linked.is_empty()));
        let portfolio = starts.map(|start| [&start[..], &linked].concat()).chain(plain.cloned()).collect();
        Self { entries, portfolio }
    }

    /// An entry with a seed is judged by one draw of it.
    pub fn keep(&mut self, is_wanted: impl Fn(&Choice) -> bool) {
        self.entries.retain(|entry| is_wanted(&entry.example()));
        self.portfolio.iter_mut().for_each(|start| start.retain(&is_wanted));
        let mut seen = HashSet::new();
        self.portfolio.retain(|start| seen.insert(start.clone()));
    }
}

impl Entry {
    /// The choice, with a seed drawn if it takes one.
    pub fn draw(&self, random: &mut fastrand::Rng) -> Choice {
        match self.choice.text() {
            "*" => Choice::new(format_args!("{}:{}", self.choice.kind(), random.u32(1..1000))),
            _ => self.choice.clone(),
        }
    }

    pub fn may_act_on(&self, body: &Body) -> bool {
        self.needs.is_none_or(|need| match need {
            Need::Branch => body.has_branch,
            Need::Loop => body.has_loop,
            Need::Switch => body.has_switch,
        })
    }

    pub fn example(&self) -> Choice {
        self.draw(&mut fastrand::Rng::with_seed(0))
    }
}

/// The choices of `irgym cc --preset size` for a target.
pub fn preset_choices(triple: &str) -> Vec<Choice> {
    let first = &PORTFOLIO[&Goal::of(triple, Level::Oz)][0];
    first.iter().filter(|choice| choice.suits(triple)).cloned().collect()
}

/// Every choice that a search for this target and level may try. A text of `*` stands for any seed.
pub fn searched_choices(triple: &str, level: Level) -> Vec<Choice> {
    Offer::new(triple, level).entries.into_iter().map(|entry| entry.choice).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_start_takes_only_what_its_target_may_search() {
        for goal in Goal::ALL {
            let offer = Offer::of_scopes(goal, &[Scope::Function, Scope::Module]);
            assert!(!offer.portfolio.is_empty(), "{goal:?}");
            for choice in offer.portfolio.iter().flatten() {
                assert!(offer.entries.iter().any(|entry| entry.choice == *choice), "{goal:?}: {choice}");
            }
        }
    }
}
