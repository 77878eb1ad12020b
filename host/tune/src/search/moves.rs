//! Edits that can be tried side by side in one compile, because each changes other functions' bytes.

use std::collections::{BTreeSet, HashSet};

use irgym_protocol::choices::{Choice, Choices, Edit, Name};
use irgym_protocol::compile::Function;

use crate::evaluate::evaluator::Trial;

#[derive(Clone, Debug)]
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
    pub changed_code: bool,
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

/// Shares out the difference between two trials among the moves that made it.
pub(crate) fn score(moves: Vec<Move>, before: &Trial, after: &Trial) -> Vec<Scored> {
    let total = before.cost() - after.cost();
    let bytes = |trial: &Trial, names: &[Name]| -> f64 {
        names.iter().filter_map(|name| trial.prices.get(name)).map(|price| price.bytes).sum()
    };
    let hash = |trial: &Trial, name: &Name| trial.prices.get(name).map(|price| price.hash);
    let score = |tried: Move| {
        if tried.footprint.is_empty() {
            return Scored { tried, gain: total, changed_code: before.object != after.object };
        }
        let changed_code = tried.footprint.iter().any(|name| hash(before, name) != hash(after, name));
        let gain = if changed_code { bytes(before, &tried.footprint) - bytes(after, &tried.footprint) } else { 0.0 };
        Scored { tried, gain, changed_code }
    };
    let mut scored: Vec<_> = moves.into_iter().map(score).collect();
    // One move alone answers for everything, data and other functions' shares of outlined code included.
    if let [only] = &mut scored.iter_mut().filter(|scored| scored.changed_code).collect::<Vec<_>>()[..] {
        only.gain = total;
    }
    scored
}

/// Who calls whom in the start module.
pub(crate) struct Calls<'a> {
    functions: &'a [Function],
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
        Self { functions, callers }
    }

    pub fn callers(&self, callee: usize) -> &BTreeSet<usize> {
        &self.callers[callee]
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.functions.iter().position(|function| &*function.name == name)
    }

    /// The callee, these callers, and whatever those may have been inlined into.
    pub fn footprint(&self, trial: &Trial, callee: usize, callers: impl IntoIterator<Item = usize>) -> Vec<Name> {
        let mut reached = BTreeSet::from([callee]);
        let mut pending: Vec<_> = callers.into_iter().collect();
        while let Some(next) = pending.pop() {
            let name = &self.functions[next].name;
            let is_forced = |choices: &Vec<Choice>| choices.iter().any(|choice| choice.as_str() == "inline:always");
            let may_be_inlined = trial.prices.get(name).is_none_or(|price| price.bytes < SMALL_BYTES)
                || trial.choices.functions.get(name).is_some_and(is_forced);
            if reached.insert(next) && may_be_inlined {
                pending.extend(&self.callers[next]);
            }
        }
        reached.into_iter().map(|index| self.functions[index].name.clone()).collect()
    }

    /// What an edit of one function's own choices can change.
    pub fn footprint_of(&self, trial: &Trial, function: &Name, choice: &Choice) -> Vec<Name> {
        let Some(index) = self.index(function) else { return vec![function.clone()] };
        match choice.kind() {
            "inline-call" | "keep-call" => self.footprint(trial, self.index(choice.text()).unwrap_or(index), [index]),
            "inline" => self.footprint(trial, index, self.callers[index].iter().copied()),
            _ if !trial.prices.contains_key(function) => {
                self.footprint(trial, index, self.callers[index].iter().copied())
            }
            _ => vec![function.clone()],
        }
    }
}
