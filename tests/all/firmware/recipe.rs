//! Random recipes. A search keeps only the few choices that win, so it would leave most of them untested.

use std::collections::BTreeMap;
use std::fmt;

use fastrand::Rng;
use irgym_protocol::choices::table::{Goal, Kind, Rule, Scope, TABLE, Value};
use serde_json::json;

use super::{Level, Program};

/// A choice that a subject offers. A `*` in its text stands for any seed.
#[derive(Clone, Debug)]
pub struct Choice {
    pub text: String,
    pub for_function: bool,
}

/// Every value in the table of choices that has a use for a target and a level.
pub fn offered(triple: &str, level: Level) -> Vec<Choice> {
    let goal = if level == Level::O3 { Goal::Speed } else { Goal::of(triple, irgym::Level::Oz) };
    let of_kind = |kind: &'static Kind| {
        // An older recipe may have an earned choice on any target.
        let is_used = move |value: &Value| value.prior(goal).is_some() || value.rule == Some(Rule::Earned);
        kind.values.iter().filter(move |(_, value)| is_used(value)).map(|(text, value)| Choice {
            text: format!("{}:{text}", kind.name),
            for_function: value.scope.unwrap_or(kind.scope) == Scope::Function,
        })
    };
    TABLE.kinds.iter().flat_map(of_kind).collect()
}

/// One choice, for a function or else for the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub function: Option<String>,
    pub choice: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe(pub Vec<Part>);

fn kind(choice: &str) -> &str {
    choice.split(':').next().unwrap_or_default()
}

/// What a choice gives a value to. A function or a module has one value for each.
fn setting(choice: &str) -> &str {
    match kind(choice) {
        "opt" | "llc" | "attribute" => choice.split('=').next().unwrap_or_default(),
        "inline-call" | "keep-call" => &choice[kind(choice).len()..],
        kind @ ("weights" | "frequencies" | "registers" | "layout" | "rebase" | "inline") => kind,
        _ => choice,
    }
}

/// Half of the draws favour no choice, and half favour no kind, so that irgym's own few passes come up often.
fn draw(choices: &[&Choice], random: &mut Rng) -> Option<String> {
    let mut kinds: Vec<_> = choices.iter().map(|choice| kind(&choice.text)).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let wanted = random.choice(kinds).filter(|_| random.bool());
    let fitting: Vec<_> = choices.iter().filter(|choice| wanted.is_none_or(|it| it == kind(&choice.text))).collect();
    Some(random.choice(fitting)?.text.replace('*', &random.u32(1..1000).to_string()))
}

impl Recipe {
    pub fn random(functions: &[String], choices: &[Choice], random: &mut Rng) -> Self {
        let mut recipe = Self::default();
        let (for_module, for_function): (Vec<_>, Vec<_>) =
            (choices.iter().collect(), choices.iter().filter(|choice| choice.for_function).collect());
        for _ in 0..random.u32(2..32) {
            recipe.add(None, draw(&for_module, random));
        }
        let is_for_function = |part: &&Part| for_function.iter().any(|choice| choice.text == part.choice);
        let inherited: Vec<_> = recipe.0.iter().filter(is_for_function).map(|part| part.choice.clone()).collect();
        let (most, changes_inlining) = (random.u32(..10), random.bool());
        for function in functions {
            for _ in 0..random.u32(..=most) {
                recipe.add(Some(function), draw(&for_function, random));
            }
            if random.u32(..6) == 0 {
                recipe.add(Some(function), random.choice(&inherited).map(|choice| format!("not:{choice}")));
            }
            // The table gives these no weight, since every target has them.
            let callee = &functions[random.usize(..functions.len())];
            let inlining = match random.u32(..10) {
                0 => Some("inline:always".into()),
                1 => Some("inline:never".into()),
                2 => Some(format!("inline-call:{callee}")),
                3 => Some(format!("keep-call:{callee}")),
                _ => None,
            };
            recipe.add(Some(function), inlining.filter(|_| changes_inlining));
        }
        recipe
    }

    fn add(&mut self, function: Option<&String>, choice: Option<String>) {
        let Some(choice) = choice else { return };
        self.0.retain(|held| held.function.as_ref() != function || setting(&held.choice) != setting(&choice));
        self.0.push(Part { function: function.cloned(), choice });
    }

    /// The choices for the module, and those for each function.
    pub fn grouped(&self) -> (Vec<&String>, BTreeMap<&String, Vec<&String>>) {
        let (mut module, mut functions) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for Part { function, choice } in &self.0 {
            function.as_ref().map_or(&mut module, |name| functions.entry(name).or_default()).push(choice);
        }
        (module, functions)
    }

    /// The text of a `recipe.json` for the program. It has no hash of the code, so `irgym cc` calls it stale.
    pub fn to_json(&self, program: &Program) -> String {
        let (module, functions) = self.grouped();
        let file = json!({
            "object": "unit.o", "sources": [{ "path": program.file, "sha256": null }],
            "target": program.target.triple(), "structure": "0", "baseline": 0, "best": 0, "evaluations": 0,
            "module": module, "functions": functions,
        });
        let level = format!("{:?}", program.level);
        json!({ "version": 1, "llvm": "22.1.8", "cost": "FlashBytes", "level": level, "files": [file] }).to_string()
    }

    /// Drops parts for as long as the rest still fails, until none can go alone.
    pub fn shrunk(mut self, mut fails: impl FnMut(&Self) -> bool) -> Self {
        let mut step = self.0.len().div_ceil(2);
        while step > 0 {
            let (before, mut end) = (self.0.len(), self.0.len());
            while end > 0 {
                let start = end.saturating_sub(step);
                let smaller = Self([&self.0[..start], &self.0[end..]].concat());
                if fails(&smaller) {
                    self = smaller;
                }
                end = start;
            }
            step = if step == 1 && self.0.len() == before { 0 } else { step.min(self.0.len()).div_ceil(2) };
        }
        self
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let part = |Part { function, choice }: &Part| match function {
            Some(function) => format!("{choice} for {function}"),
            None => choice.clone(),
        };
        match self.0.len() {
            0 => f.write_str("no choices"),
            _ => f.write_str(&self.0.iter().map(part).collect::<Vec<_>>().join(" + ")),
        }
    }
}
