//! The choices that the search may try, and the portfolio that it starts from.

use irgym_protocol::Level;

use crate::choice::Choice;
use crate::stock;

const CHOICES: &str = include_str!("choices.tsv");
const RETIRED: &str = include_str!("retired.txt");
const PORTFOLIO: &str = include_str!("portfolio.txt");
const COLUMNS: [&str; 5] = ["x86", "arm", "riscv", "other", "speed"];

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// A text of `*` stands for any seed.
    pub choice: Choice,
    /// Whether one function can take it alone.
    pub for_function: bool,
    /// What it won on other programs, in hundredths of a percent.
    pub worth: f64,
    /// The share of functions whose size it changed there.
    pub reach: f64,
}

/// What is searched for one target and level.
#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    pub entries: Vec<Entry>,
    pub portfolio: Vec<Vec<Choice>>,
}

impl Catalog {
    /// With `is_stock`, it has only what stock `clang` and `opt` can do.
    pub fn new(triple: &str, level: Level, is_stock: bool) -> Self {
        let column = match triple.split('-').next().unwrap_or_default() {
            _ if level == Level::O3 => "speed",
            "x86_64" => "x86",
            arch if arch.starts_with("thumb") => "arm",
            arch if arch.starts_with("riscv") => "riscv",
            _ => "other",
        };
        let index = COLUMNS.iter().position(|name| *name == column).expect("the column is listed");
        let entry = |row: Vec<&str>| {
            let (worth, reach) = row[3 + index].split_once('/').filter(|_| is_stock || row[2] != "stock")?;
            let (worth, percent): (f64, f64) = (worth.parse().ok()?, reach.parse().ok()?);
            Some(Entry {
                choice: Choice::new(row[0]),
                for_function: row[2] == "function",
                worth,
                reach: percent / 100.0,
            })
        };
        let starts = lines(PORTFOLIO).filter_map(|line| line.strip_prefix(column)?.strip_prefix(' '));
        let mut catalog = Self {
            entries: rows().filter_map(entry).collect(),
            portfolio: starts.map(|line| line.split(' ').map(Choice::new).collect()).collect(),
        };
        catalog.keep(|choice| !is_stock || stock::can_say(choice));
        catalog
    }

    pub fn keep(&mut self, is_wanted: impl Fn(&Choice) -> bool) {
        self.entries.retain(|entry| is_wanted(&entry.choice));
        self.portfolio.iter_mut().for_each(|start| start.retain(&is_wanted));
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
}

pub(crate) fn lists(choice: &Choice) -> bool {
    static LISTED: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| rows().map(|row| row[0]).collect());
    LISTED.contains(&&*choice.0)
}

pub(crate) fn is_retired(choice: &Choice) -> bool {
    static LISTED: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| lines(RETIRED).collect());
    LISTED.contains(&&*choice.0)
}

/// Every choice that a search for this target and level may try. A text of `*` stands for any seed.
pub fn searched_choices(triple: &str, level: Level) -> Vec<Choice> {
    Catalog::new(triple, level, false).entries.into_iter().map(|entry| entry.choice).collect()
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    lines(CHOICES).map(|line| line.split('\t').collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_start_takes_only_what_its_target_may_search() {
        for (triple, level) in [
            ("x86_64", Level::Oz),
            ("thumbv7em", Level::Oz),
            ("riscv32", Level::Oz),
            ("mips", Level::Oz),
            ("x86_64", Level::O3),
        ] {
            let catalog = Catalog::new(triple, level, false);
            assert!(!catalog.portfolio.is_empty(), "{triple}");
            for choice in catalog.portfolio.iter().flatten() {
                assert!(catalog.entries.iter().any(|entry| entry.choice == *choice), "{triple}: {choice}");
            }
        }
    }
}
