//! What to try next: what won on other programs, what has won on this one, and what has not been tried yet.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use irgym_protocol::choices::{Choice, Edit, Name, Stage};
use irgym_protocol::compile::{Function, Outline};

use super::credit::Part;
use super::moves::{Calls, Move, Scored, take_disjoint};
use super::offer::Offer;
use crate::evaluate::evaluator::Trial;

/// The size of function for which the offer's `reach` holds.
const TYPICAL_BYTES: f64 = 350.0;

pub(crate) struct Proposer<'a> {
    pub offer: Offer,
    pub calls: Calls<'a>,
    pub random: Rng,
    functions: &'a [Function],
    /// The functions that take no choice.
    special: HashSet<&'a Name>,
    /// Whether the cost is the sum of the functions' prices, near enough.
    is_priced: bool,
    /// For each entry, how often it won and how often it was tried in this file.
    record: Vec<(f64, f64)>,
    /// For the module or a function, how often each entry was tried.
    tries: HashMap<Option<Name>, Vec<f64>>,
    /// How often each inlining edit was tried.
    call_tries: HashMap<(Name, Choice), u32>,
    /// Winners that lost their place to a better move for the same function.
    retries: Vec<(Part, Move)>,
}

impl<'a> Proposer<'a> {
    pub fn new(offer: Offer, outline: &'a Outline, is_priced: bool, random: Rng) -> Self {
        let functions = outline.searched();
        Self {
            record: vec![(0.0, 0.0); offer.entries.len()],
            calls: Calls::new(functions),
            special: outline.findings.special_functions().collect(),
            tries: HashMap::new(),
            call_tries: HashMap::new(),
            retries: Vec::new(),
            offer,
            functions,
            is_priced,
            random,
        }
    }

    /// The moves of each of `width` compiles.
    pub fn probes(&mut self, part: Part, current: &Trial, width: usize) -> Vec<Vec<Move>> {
        let mut queue: Vec<_> = self.retries.extract_if(.., |(of, _)| *of == part).map(|(_, retry)| retry).collect();
        if part == Part::Inlining {
            queue.extend(self.call_moves(current));
        }
        let mut probes = Vec::new();
        for _ in 0..width {
            let mut moves = take_disjoint(&mut queue);
            match part {
                Part::Module if moves.is_empty() => moves.extend(self.mutation(None, part, current)),
                Part::MiddleEnd | Part::BackEnd => self.add_function_moves(&mut moves, part, current),
                _ => {}
            }
            for edit in moves.iter().flat_map(|tried| &tried.edits) {
                if let (Part::Inlining, Some(name)) = (part, &edit.function) {
                    *self.call_tries.entry((name.clone(), edit.choice.clone())).or_default() += 1;
                }
            }
            probes.extend((!moves.is_empty()).then_some(moves));
        }
        probes
    }

    pub fn learn(&mut self, scored: &Scored) {
        for &entry in &scored.tried.entries {
            self.record[entry].0 += f64::from(scored.gain > 0.0) / scored.tried.entries.len() as f64;
            self.record[entry].1 += 1.0;
        }
    }

    pub fn retry(&mut self, part: Part, tried: Move) {
        self.retries.push((part, tried));
    }

    /// Whether each function has been tried both inlined and not.
    pub fn has_swept_inlining(&self, current: &Trial) -> bool {
        let is_tried = |(name, choice, _): (Name, Choice, f64)| self.call_tries.contains_key(&(name, choice));
        self.call_edits(current).into_iter().filter(|edit| edit.1.kind() == "inline" && edit.2 >= 0.5).all(is_tried)
    }

    fn add_function_moves(&mut self, moves: &mut Vec<Move>, part: Part, current: &Trial) {
        if !self.is_priced {
            let names: Vec<_> = current.prices.iter().filter(|(name, _)| !self.special.contains(*name)).collect();
            let chosen =
                pick(&mut self.random, names.iter().map(|(_, price)| price.bytes)).filter(|_| moves.is_empty());
            moves.extend(chosen.and_then(|index| self.mutation(Some(names[index].0), part, current)));
            return;
        }
        let retried: Vec<_> = moves.iter().flat_map(|tried| tried.footprint.clone()).collect();
        let is_open = |name: &&Name| !retried.contains(name) && !self.special.contains(*name);
        for name in current.prices.keys().filter(is_open).collect::<Vec<_>>() {
            moves.extend(self.mutation(Some(name), part, current));
        }
    }

    /// Draws edits until they are likely to change something. Most choices leave most functions alone.
    fn mutation(&mut self, function: Option<&Name>, part: Part, current: &Trial) -> Option<Move> {
        let entries = &self.offer.entries;
        let tries = self.tries.entry(function.cloned()).or_insert_with(|| vec![0.0; entries.len()]);
        let bytes = |name| current.prices[name].bytes;
        let sensitivity = function.map_or(f64::INFINITY, |name| (bytes(name) / TYPICAL_BYTES).max(0.2));
        let mut weights: Vec<f64> = (0..entries.len())
            .map(|index| {
                let (entry, (wins, tried)) = (&entries[index], self.record[index]);
                let suits = match part {
                    Part::Module => true,
                    _ => entry.for_function && (entry.choice.stage() == Stage::Middle) == (part == Part::MiddleEnd),
                };
                // A seed is new each time, so it wears out more slowly.
                let wear = if entry.choice.text() == "*" {
                    1.0 + tries[index] / 4.0
                } else {
                    (1.0 + 3.0 * tries[index]).powf(1.5)
                };
                let luck = (wins + 0.5) / (tried / 30.0 + 0.5);
                // What the module takes, each function can still take later. The rest has only this chance.
                let urgency = if function.is_none() && !entry.for_function { 4.0 } else { 1.0 };
                f64::from(suits) * entry.worth * urgency * luck.sqrt() / wear
            })
            .collect();

        let mut drawn = Move { edits: Vec::new(), footprint: Vec::new(), entries: Vec::new() };
        drawn.footprint.extend(function.filter(|_| self.is_priced).cloned());
        let mut reach = 0.0;
        let enough = 0.25 + 0.75 * self.random.f64();
        while reach < enough && drawn.edits.len() < 4 {
            let Some(index) = pick(&mut self.random, weights.iter().copied()) else { break };
            weights[index] = 0.0;
            // A probe that leaves the middle end alone costs half as much, so the stages are not mixed.
            if drawn.edits.is_empty() {
                let is_back = |index: usize| !entries[index].choice.stage().optimises();
                (0..entries.len())
                    .filter(|&other| is_back(other) != is_back(index))
                    .for_each(|other| weights[other] = 0.0);
            }
            tries[index] += 1.0;
            reach += entries[index].reach.max(0.02) * sensitivity;
            drawn.edits.push(current.choices.toggle(function, entries[index].draw(&mut self.random)));
            drawn.entries.push(index);
        }
        (!drawn.edits.is_empty()).then_some(drawn)
    }

    /// Edits of how calls are made, least tried and most promising first.
    fn call_moves(&mut self, current: &Trial) -> Vec<Move> {
        let mut ranked = Vec::new();
        for (name, choice, promise) in self.call_edits(current) {
            let tries = self.call_tries.get(&(name.clone(), choice.clone())).copied().unwrap_or(0);
            ranked.push((promise * (0.5 + self.random.f64()) / f64::from(1 + 3 * tries).powi(2), name, choice));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.truncate(2000);
        let to_move = |(_, name, choice): (f64, Name, Choice)| {
            let footprint = if self.is_priced { self.calls.footprint_of(current, &name, &choice) } else { Vec::new() };
            let edit: Edit = current.choices.toggle(Some(&name), choice);
            Move { edits: vec![edit], footprint, entries: Vec::new() }
        };
        ranked.into_iter().map(to_move).collect()
    }

    fn call_edits(&self, current: &Trial) -> Vec<(Name, Choice, f64)> {
        let mut edits = Vec::new();
        for (index, callee) in self.functions.iter().enumerate() {
            let (name, callers) = (&callee.name, self.calls.callers(index));
            let bytes = current.prices.get(name).map(|price| price.bytes);
            if callers.is_empty() || self.special.contains(name) {
                continue;
            }
            let calls_in =
                |caller: &usize| self.functions[*caller].calls.iter().filter(|&&to| to as usize == index).count();
            let calls = callers.iter().map(calls_in).sum::<usize>() as f64;
            let (always, never) = (Choice::new("inline:always"), Choice::new("inline:never"));
            // The copies that inlining would add, less the body that it would remove.
            let growth = bytes.map(|bytes| (bytes - 20.0).max(0.0) * (calls - f64::from(callee.is_local)));
            if let Some(growth) = growth.filter(|growth| *growth < 4000.0) {
                edits.push((name.clone(), always.clone(), 300.0 / (100.0 + growth)));
            } else if current.choices.holds(Some(name), &always) {
                edits.push((name.clone(), always, 1.0));
            }
            if bytes.is_none_or(|bytes| bytes < 64.0) || current.choices.holds(Some(name), &never) {
                edits.push((name.clone(), never, (f64::from(callee.instructions) * calls / 40.0).min(2.0)));
            }
            for &caller in callers.iter().filter(|_| callers.len() > 1) {
                let promise = bytes.map_or(0.05, |bytes| 40.0 / (40.0 + bytes * calls_in(&caller) as f64));
                let kind = if bytes.is_some() { "inline-call" } else { "keep-call" };
                edits.push((self.functions[caller].name.clone(), Choice::new(format_args!("{kind}:{name}")), promise));
            }
        }
        edits
    }
}

/// An index, drawn in proportion to its weight.
pub(crate) fn pick(random: &mut Rng, weights: impl Iterator<Item = f64> + Clone) -> Option<usize> {
    let mut left = random.f64() * weights.clone().sum::<f64>();
    weights.enumerate().filter(|(_, weight)| *weight > 0.0).find_map(|(index, weight)| {
        left -= weight;
        (left <= 0.0).then_some(index)
    })
}
