//! What to try next: what won on other programs, what has won on this one, and what has not been tried yet.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use irgym_protocol::choices::{Choice, Edit, Name, Stage};
use irgym_protocol::compile::{Body, Function, Outline};

use super::credit::Part;
use super::moves::{Calls, Move, Scored, Standing, pack, take_disjoint};
use super::offer::Offer;
use crate::evaluate::estimator::{Estimate, Made, weight};

/// The size of function for which the offer's `reach` holds.
const TYPICAL_BYTES: f64 = 350.0;
/// A function this small has nothing to give.
const SMALLEST_BYTES: f64 = 12.0;
/// A function of more than this weight sits out some probes of the middle end, so that it does not hold up the rest.
const HUGE: f64 = 4000.0;
/// The weight of a probe of the back end. Setting one up takes about a tenth of that.
const PROBE_WEIGHT: f64 = 600.0;

pub(crate) struct Proposer<'a> {
    pub offer: Offer,
    pub calls: Calls<'a>,
    pub random: Rng,
    functions: &'a [Function],
    /// The functions that take no choice.
    special: HashSet<&'a Name>,
    /// For each function, what tries in the back end have gained, and how many there were.
    progress: HashMap<Name, (f64, f64)>,
    barred: HashSet<Edit>,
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
    pub fn new(offer: Offer, outline: &'a Outline, random: Rng) -> Self {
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
            progress: HashMap::new(),
            barred: HashSet::new(),
            random,
        }
    }

    /// A move for each of `width` compiles of the whole module.
    pub fn probes(&mut self, part: Part, current: Standing, width: usize) -> Vec<Move> {
        let mut queue = self.queue(part, current).into_iter();
        let mut moves = Vec::new();
        for _ in 0..width {
            moves.extend(queue.next().or_else(|| match part {
                Part::Module => self.mutation(None, part, current),
                Part::MiddleEnd | Part::BackEnd => {
                    let open = Vec::from_iter(current.prices.iter().filter(|(name, _)| !self.special.contains(*name)));
                    let chosen = pick(&mut self.random, open.iter().map(|(_, price)| price.bytes))?;
                    self.mutation(Some((open[chosen].0, None)), part, current)
                }
                _ => None,
            }));
        }
        moves.iter_mut().for_each(|tried| tried.footprint.clear());
        self.count_call_tries(part, &moves);
        moves
    }

    /// The moves of each probe of a round, longest probe first. No two of one probe change the same function.
    pub fn probes_by_function(&mut self, part: Part, draft: &Estimate, width: usize) -> Vec<Vec<Move>> {
        let mut queue = self.queue(part, draft.standing());
        if part == Part::BackEnd {
            return self.back_end_probes(queue, draft, 2 * width);
        }
        // Optimising takes the whole module, so one such probe tries something in as many functions as it can.
        let mut probes = Vec::new();
        for _ in 0..width {
            let mut moves = take_disjoint(&mut queue);
            let taken: HashSet<_> = moves.iter().flat_map(|tried| tried.footprint.clone()).collect();
            for (name, made) in draft.functions.iter().filter(|_| part == Part::MiddleEnd) {
                let is_due = self.random.f64() * weight(&made.body) < HUGE;
                if is_due && !taken.contains(name) && self.promise(name, made, 0.0) > 0.0 {
                    moves.extend(self.mutation(Some((name, Some(made.body))), part, draft.standing()));
                }
            }
            self.count_call_tries(part, &moves);
            probes.extend((!moves.is_empty()).then_some(moves));
        }
        probes
    }

    /// Goes on drawing for the function that promises most for its work, until there is enough for `width` probes.
    fn back_end_probes(&mut self, mut moves: Vec<Move>, draft: &Estimate, width: usize) -> Vec<Vec<Move>> {
        let work = |tried: &Move| draft.functions.get(&tried.footprint[0]).map_or(0.0, |made| weight(&made.body));
        let all: f64 = draft.functions.values().map(|made| weight(&made.body)).sum();
        let size = PROBE_WEIGHT.min(all);
        let mut open: Vec<_> = draft.functions.iter().map(|(name, made)| (name, made, 0.0)).collect();
        let mut promises: Vec<_> = open.iter().map(|(name, made, _)| self.promise(name, made, 0.0)).collect();
        let mut room = width as f64 * size - moves.iter().map(work).sum::<f64>();
        // Even one large function has a round of several probes, or cores would idle.
        let mut fewest = width / 4;
        while let Some(best) = (0..open.len()).max_by(|&a, &b| promises[a].total_cmp(&promises[b]))
            && promises[best] > 0.0
            && (room > 0.0 || fewest > 0)
        {
            let (name, made, drawn) = &mut open[best];
            let drawn_move = self.mutation(Some((name, Some(made.body))), Part::BackEnd, draft.standing());
            *drawn += 1.0;
            promises[best] = if drawn_move.is_some() { self.promise(name, made, *drawn) } else { 0.0 };
            (room, fewest) = (room - weight(&made.body), fewest.saturating_sub(1));
            moves.extend(drawn_move);
        }
        pack(moves, work, size)
    }

    /// What one more try at a function may gain for its work, after `drawn` that are yet to be priced.
    fn promise(&self, name: &Name, made: &Made, drawn: f64) -> f64 {
        let (gained, tries) = self.progress.get(name).copied().unwrap_or_default();
        let expected = 0.1 * (made.code.price.bytes - SMALLEST_BYTES).max(0.0).powf(0.8);
        let is_open = !self.special.contains(name);
        f64::from(is_open) * (expected + gained / 2.0) / (tries + drawn + 4.0).powf(1.5) / weight(&made.body)
    }

    /// Winners that are to be tried again, and then edits of calls.
    fn queue(&mut self, part: Part, current: Standing) -> Vec<Move> {
        let mut queue: Vec<_> = self.retries.extract_if(.., |(of, _)| *of == part).map(|(_, retry)| retry).collect();
        if part == Part::Inlining {
            queue.extend(self.call_moves(current));
        }
        queue
    }

    fn count_call_tries(&mut self, part: Part, moves: &[Move]) {
        for edit in moves.iter().flat_map(|tried| &tried.edits) {
            if let (Part::Inlining, Some(name)) = (part, &edit.function) {
                *self.call_tries.entry((name.clone(), edit.choice.clone())).or_default() += 1;
            }
        }
    }

    pub fn learn(&mut self, part: Part, scored: &Scored) {
        let Move { entries, footprint, .. } = &scored.tried;
        for &entry in entries {
            self.record[entry].0 += f64::from(scored.gain > 0.0) / entries.len() as f64;
            self.record[entry].1 += 1.0;
        }
        if let (Part::BackEnd, [name]) = (part, &footprint[..]) {
            let (gained, tries) = self.progress.entry(name.clone()).or_default();
            (*gained, *tries) = (*gained + scored.gain.max(0.0), *tries + 1.0);
        }
    }

    pub fn retry(&mut self, part: Part, tried: Move) {
        self.retries.push((part, tried));
    }

    /// Notes a move that wins by function, but not in the whole module, or not past the guards.
    pub fn bar(&mut self, tried: &Move) {
        self.barred.extend(tried.edits.iter().cloned());
    }

    pub fn is_barred(&self, tried: &Move) -> bool {
        tried.edits.iter().any(|edit| self.barred.contains(edit))
    }

    /// Whether each function has been tried both inlined and not.
    pub fn has_swept_inlining(&self, current: Standing) -> bool {
        let is_tried = |(name, choice, _): (Name, Choice, f64)| self.call_tries.contains_key(&(name, choice));
        self.call_edits(current).into_iter().filter(|edit| edit.1.kind() == "inline" && edit.2 >= 0.5).all(is_tried)
    }

    /// Draws edits until they are likely to change something. Most choices leave most functions alone.
    fn mutation(&mut self, subject: Option<(&Name, Option<Body>)>, part: Part, current: Standing) -> Option<Move> {
        let (entries, function) = (&self.offer.entries, subject.map(|(name, _)| name));
        let tries = self.tries.entry(function.cloned()).or_insert_with(|| vec![0.0; entries.len()]);
        let bytes = |name| current.prices[name].bytes;
        let sensitivity = function.map_or(f64::INFINITY, |name| (bytes(name) / TYPICAL_BYTES).max(0.2));
        let mut weights: Vec<f64> = (0..entries.len())
            .map(|index| {
                let (entry, (wins, tried)) = (&entries[index], self.record[index]);
                let suits = match subject {
                    None => true,
                    Some((_, body)) => {
                        entry.for_function
                            && (entry.stage == Stage::Middle) == (part == Part::MiddleEnd)
                            && body.is_none_or(|body| entry.may_act_on(&body))
                    }
                };
                // A seed is new each time, so it wears out more slowly.
                let wear = if entry.choice.text() == "*" {
                    1.0 + tries[index] / 4.0
                } else {
                    (1.0 + 3.0 * tries[index]).powf(1.5)
                };
                let luck = (wins + 0.5) / (tried / 30.0 + 0.5);
                // What the module takes, each function can still take later. The rest has only this chance.
                let urgency = if function.is_none() && !entry.for_function { 8.0 } else { 1.0 };
                f64::from(suits) * entry.worth * urgency * (luck / (entry.reach + 0.05)).sqrt() / wear
            })
            .collect();

        let mut drawn = Move { footprint: function.into_iter().cloned().collect(), ..Move::default() };
        let mut reach = 0.0;
        let most = if part == Part::MiddleEnd { 8 } else { 4 };
        let enough = 0.25 + 0.75 * self.random.f64();
        while reach < enough && drawn.edits.len() < most {
            let Some(index) = pick(&mut self.random, weights.iter().copied()) else { break };
            weights[index] = 0.0;
            // A probe that leaves the middle end alone costs half as much, so the stages are not mixed.
            if drawn.edits.is_empty() {
                let is_back = |index: usize| !entries[index].stage.optimises();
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
    fn call_moves(&mut self, current: Standing) -> Vec<Move> {
        let mut ranked = Vec::new();
        for (name, choice, promise) in self.call_edits(current) {
            let tries = self.call_tries.get(&(name.clone(), choice.clone())).copied().unwrap_or(0);
            ranked.push((promise * (0.5 + self.random.f64()) / f64::from(1 + 3 * tries).powi(2), name, choice));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.truncate(2000);
        let to_move = |(_, name, choice): (f64, Name, Choice)| {
            let footprint = self.calls.footprint_of(current, &name, &choice);
            let edit: Edit = current.choices.toggle(Some(&name), choice);
            Move { edits: vec![edit], footprint, entries: Vec::new() }
        };
        ranked.into_iter().map(to_move).collect()
    }

    fn call_edits(&self, current: Standing) -> Vec<(Name, Choice, f64)> {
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
