//! Learns from the training files what the search should start from, and in which order it should try the choices.
//!
//! It prints a start for `portfolio.toml`, and each choice's pair for `choices.toml`. `MACHINE` names one target.

use std::collections::{BTreeMap, HashMap};

use irgym::{Engine, Pool, Program, State};
use irgym_protocol::choices::table::{Scope, TABLE};
use irgym_protocol::compile::Lowered;
use irgym_tune::{Choice, Choices};
use object::elf::SHF_ALLOC;
use object::{Object, ObjectSection, SectionFlags};

use crate::harness::{compile_under, program, settings};
use crate::tune::{JOBS, TRAINING, TRAINING_FLAGS, paths, searched, triple_of};
use crate::tune_targets::{MACHINES, Machine};

/// Each tries every choice on top of the start, and then adds to the start those that win together.
const SWEEPS: usize = 2;
/// What a choice must win to join the start, in hundredths of a percent. No file counts for more than `MOST`.
const LEAST: f64 = 4.0;
const MOST: f64 = 150.0;
/// A choice that changed this many functions and made none smaller has had its chance.
const CHANCES: f64 = 20.0;

struct Training {
    pool: Pool,
    programs: Vec<Program>,
}

/// What one choice did, over all the sweeps.
#[derive(Default)]
struct Tally {
    /// Where it is free to act only on the functions that it makes smaller, in hundredths of a percent.
    worth: f64,
    changed: f64,
    functions: f64,
}

pub fn run() {
    let wanted = std::env::var("MACHINE").ok();
    MACHINES.iter().filter(|machine| wanted.as_ref().is_none_or(|name| name == machine.name)).for_each(learn);
}

fn learn(machine: &Machine) {
    let flags = [machine.flags, &TRAINING_FLAGS, &["-Oz"]].concat();
    let programs = paths(&TRAINING).iter().map(|path| program(path, &flags)).collect();
    let training = Training { pool: Pool::new(&Engine::without_plugins(settings()), JOBS), programs };
    let offered: Vec<_> = searched(machine).into_iter().filter(|choice| !seeded(choice, 1).needs_link()).collect();
    let mut start = Choices::for_module(irgym_tune::preset_choices(triple_of(machine)));
    let (plain, mut tallies) = (training.compile(&Choices::default()), BTreeMap::<&str, Tally>::new());
    let mut base = training.compile(&start);
    println!("  {}: the start is {:.2}% under clang -Oz", machine.name, mean(gains(&plain, &base)) / 100.0);
    for sweep in 1..=SWEEPS {
        let mut winners = Vec::new();
        for choice in &offered {
            let tried = training.compile(&toggled(&start, &seeded(choice, sweep)));
            tallies.entry(choice.as_str()).or_default().add(choice, &base, &tried);
            winners.push((steady_gain(&base, &tried), choice));
        }
        winners.retain(|(gain, choice)| *gain >= LEAST && choice.text() != "*");
        winners.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, choice) in winners {
            let next = toggled(&start, choice);
            let tried = training.compile(&next);
            if steady_gain(&base, &tried) >= LEAST {
                (start, base) = (next, tried);
            }
        }
        let names: Vec<_> = start.module.iter().map(Choice::as_str).collect();
        println!("  {}: {:.2}% under with {names:?}", machine.name, mean(gains(&plain, &base)) / 100.0);
    }
    for (choice, Tally { worth, changed, functions }) in tallies {
        let least = if worth == 0.0 && changed >= CHANCES { 0.0 } else { 2.0 };
        let (worth, reach) = ((worth / SWEEPS as f64).max(least), 100.0 * changed / functions);
        println!("    {} {choice} = [{worth:.0}, {reach:.0}]", machine.name);
    }
}

impl Training {
    /// `None` for a file that a guard refuses.
    fn compile(&self, choices: &Choices) -> Vec<Option<Lowered>> {
        let compile = |program| self.pool.with(|engine| compile_under(&mut State::new(engine, program), choices));
        self.pool.each(&self.programs, |program| compile(program).ok())
    }
}

impl Tally {
    fn add(&mut self, choice: &Choice, base: &[Option<Lowered>], tried: &[Option<Lowered>]) {
        let kind = TABLE.kind(choice.kind()).unwrap();
        let is_by_function = kind.values[choice.text()].scope.unwrap_or(kind.scope) == Scope::Function;
        for (before, after) in base.iter().zip(tried).filter_map(|(before, after)| before.as_ref().zip(after.as_ref()))
        {
            let prices: HashMap<_, _> = after.prices.iter().cloned().collect();
            let pairs = before.prices.iter().filter_map(|(name, old)| Some((old, prices.get(name)?)));
            let falls: Vec<_> =
                pairs.filter(|(old, new)| old.hash != new.hash).map(|it| it.0.bytes - it.1.bytes).collect();
            let won = match is_by_function {
                true => falls.iter().map(|fall| fall.max(0.0)).sum(),
                false => (flash(before) - flash(after)).max(0.0),
            };
            self.worth += 1e4 * won / flash(before) / base.len() as f64;
            self.changed += falls.len() as f64;
            self.functions += before.prices.len() as f64;
        }
    }
}

fn seeded(choice: &Choice, seed: usize) -> Choice {
    Choice::new(choice.as_str().replace(":*", &format!(":{seed}")))
}

fn toggled(start: &Choices, choice: &Choice) -> Choices {
    start.edited([&start.toggle(None, choice.clone())])
}

fn flash(lowered: &Lowered) -> f64 {
    let is_loaded = |flags| matches!(flags, SectionFlags::Elf { sh_flags } if sh_flags & u64::from(SHF_ALLOC) != 0);
    let file = object::File::parse(&lowered.object[..]).unwrap();
    let stored = file.sections().filter(|it| is_loaded(it.flags())).filter_map(|it| it.file_range());
    stored.map(|(_, bytes)| bytes as f64).sum()
}

/// For each file, in hundredths of a percent. A refusal is the greatest loss.
fn gains<'a>(before: &'a [Option<Lowered>], after: &'a [Option<Lowered>]) -> impl Iterator<Item = f64> + 'a {
    before.iter().zip(after).map(|pair| match pair {
        (Some(before), Some(after)) => 1e4 * (1.0 - flash(after) / flash(before)),
        _ => -1e4,
    })
}

/// A mean that one lucky file cannot make.
fn steady_gain(before: &[Option<Lowered>], after: &[Option<Lowered>]) -> f64 {
    mean(gains(before, after).map(|gain| gain.min(MOST)))
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.collect();
    values.iter().sum::<f64>() / values.len() as f64
}
