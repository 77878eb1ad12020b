//! Edits that can be tried side by side in one compile, because each changes other functions' bytes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use irgym_protocol::choices::{Choice, Choices, Edit, Name};
use irgym_protocol::compile::{Function, Price};

use crate::evaluate::estimator::Estimate;
use crate::evaluate::evaluator::Trial;

/// Choices, and the functions that they make.
#[derive(Clone, Copy)]
pub(crate) struct Standing<'a> {
    pub choices: &'a Choices,
    pub prices: &'a BTreeMap<Name, Price>,
}

impl Trial {
    pub(super) fn standing(&self) -> Standing<'_> {
        Standing { choices: &self.choices, prices: &self.prices }
    }
}

impl Estimate {
    pub(super) fn standing(&self) -> Standing<'_> {
        Standing { choices: &self.choices, prices: &self.prices }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Move {
    pub edits: Vec<Edit>,
    /// The functions whose bytes show what it did. With none, only the whole cost can.
    pub footprint: Vec<Name>,
    /// The offer's entries that it came from.
    pub entries: Vec<usize>,
}

/// A move that has been tried.
#[derive(Clone, Debug)]
pub(crate) struct Scored {
    pub tried: Move,
    pub gain: f64,
    /// How much of that is only a guess at what the outliner will do.
    pub shared: f64,
    pub changed_code: bool,
}

impl Scored {
    /// A move that had a compile to itself.
    pub fn alone(tried: Move, before: &Trial, after: &Trial) -> Self {
        Self { tried, gain: before.cost() - after.cost(), shared: 0.0, changed_code: before.object != after.object }
    }
}

pub(crate) fn applied<'a>(choices: &Choices, moves: impl IntoIterator<Item = &'a Move>) -> Choices {
    choices.edited(moves.into_iter().flat_map(|tried| &tried.edits))
}

/// Takes from the front of `moves` all that fit into one compile.
pub(crate) fn take_disjoint(moves: &mut Vec<Move>) -> Vec<Move> {
    if moves.first().is_some_and(|first| first.footprint.is_empty()) {
        return vec![moves.remove(0)];
    }
    let mut taken = HashSet::new();
    let fits = |next: &mut Move| {
        let fits = !next.footprint.is_empty() && !next.footprint.iter().any(|name| taken.contains(name));
        if fits {
            taken.extend(next.footprint.iter().cloned());
        }
        fits
    };
    moves.extract_if(.., fits).collect()
}

/// Puts moves of one function each into probes that are about `size` of work, the longest first.
pub(crate) fn pack(mut moves: Vec<Move>, work: impl Fn(&Move) -> f64, size: f64) -> Vec<Vec<Move>> {
    moves.sort_by(|a, b| work(b).total_cmp(&work(a)));
    let mut probes: Vec<(f64, Vec<Move>)> = Vec::new();
    for next in moves {
        let fits = |(filled, probe): &&mut (f64, Vec<Move>)| {
            filled + work(&next) / 2.0 <= size && probe.iter().all(|other| other.footprint != next.footprint)
        };
        match probes.iter_mut().find(fits) {
            Some((filled, probe)) => {
                *filled += work(&next);
                probe.push(next);
            }
            None => probes.push((work(&next), vec![next])),
        }
    }
    probes.sort_by(|a, b| b.0.total_cmp(&a.0));
    probes.into_iter().map(|(_, probe)| probe).collect()
}

/// Who calls whom in the start module.
pub(crate) struct Calls<'a> {
    functions: &'a [Function],
    indices: HashMap<&'a str, usize>,
    callers: Vec<BTreeSet<usize>>,
}

/// A function this small may be inlined and still have a body of its own.
const SMALL_BYTES: f64 = 48.0;

impl<'a> Calls<'a> {
    pub fn new(functions: &'a [Function]) -> Self {
        let mut callers = vec![BTreeSet::new(); functions.len()];
        for (caller, function) in functions.iter().enumerate() {
            for &callee in function.calls.iter().filter(|&&callee| callee as usize != caller) {
                callers[callee as usize].insert(caller);
            }
        }
        Self { functions, indices: functions.iter().map(|it| &*it.name).zip(0..).collect(), callers }
    }

    pub fn callers(&self, callee: usize) -> &BTreeSet<usize> {
        &self.callers[callee]
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    /// The callee, these callers, and whatever those may have been inlined into.
    pub fn footprint(&self, standing: Standing, callee: usize, callers: impl IntoIterator<Item = usize>) -> Vec<Name> {
        let mut reached = BTreeSet::from([callee]);
        let mut pending: Vec<_> = callers.into_iter().collect();
        while let Some(next) = pending.pop() {
            let name = &self.functions[next].name;
            let is_forced = |choices: &Vec<Choice>| choices.iter().any(|choice| choice.as_str() == "inline:always");
            let may_be_inlined = standing.prices.get(name).is_none_or(|price| price.bytes < SMALL_BYTES)
                || standing.choices.functions.get(name).is_some_and(is_forced);
            if reached.insert(next) && may_be_inlined {
                pending.extend(&self.callers[next]);
            }
        }
        reached.into_iter().map(|index| self.functions[index].name.clone()).collect()
    }

    /// What an edit of one function's own choices can change.
    pub fn footprint_of(&self, standing: Standing, function: &Name, choice: &Choice) -> Vec<Name> {
        let Some(index) = self.index(function) else { return vec![function.clone()] };
        match choice.kind() {
            kind @ ("inline-call" | "keep-call" | "inline-site" | "keep-site") => {
                let numbered = choice.text().rsplit_once('#').filter(|_| kind.ends_with("site"));
                let callee = self.index(numbered.map_or(choice.text(), |(name, _)| name)).unwrap_or(index);
                // LLVM inlines the last call of a local function, so the other caller changes too.
                let is_one_of_two = self.functions[callee].is_local && self.callers[callee].len() == 2;
                let others = self.callers[callee].iter().copied().filter(|_| is_one_of_two);
                self.footprint(standing, callee, others.chain([index]))
            }
            "inline" => self.footprint(standing, index, self.callers[index].iter().copied()),
            _ if !standing.prices.contains_key(function) => {
                self.footprint(standing, index, self.callers[index].iter().copied())
            }
            _ => vec![function.clone()],
        }
    }
}
