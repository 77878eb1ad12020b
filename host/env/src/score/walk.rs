//! Runs each action once for all the pipelines that give it the same module.
//!
//! Pipelines that start alike go the same way. So do those that differ only by actions that changed nothing.

use std::collections::HashSet;

use irgym_protocol::{Action, Result};

use super::meter::Meter;
use super::{Score, own_fault};
use crate::State;

/// The bitcode of the modules that one state's actions may leave waiting. In memory a module is some 20 times that.
const WAITING_BYTES: usize = 4 << 20;
const MOST_WAITING: usize = 128;

/// A pipeline's row, and the actions that it has yet to take.
pub(super) type Rest<'a> = (usize, &'a [Action]);

pub(super) struct Walk<'a> {
    pub scores: Vec<(usize, Score)>,
    meter: Meter<'a>,
    /// How many branches of one state may wait.
    room: usize,
}

/// Where an action leads, and the pipelines that go there.
struct Branch<'p> {
    action: &'p Action,
    state: State,
    rows: Vec<Rest<'p>>,
}

impl<'a> Walk<'a> {
    pub fn new(meter: Meter<'a>, start: &State) -> Self {
        let bytes: usize = start.program().data().inputs.iter().map(|input| input.bytes.len()).sum();
        Self { scores: Vec::new(), meter, room: (WAITING_BYTES / bytes.max(1)).clamp(1, MOST_WAITING) }
    }

    pub fn from(&mut self, mut state: State, mut rows: Vec<Rest>) -> Result<()> {
        if self.meter.shared.is_per_step {
            return rows.into_iter().try_for_each(|row| self.alone(state.fork()?, row));
        }
        // Only the smaller branches take a call of their own, so the depth is at most the logarithm of the rows.
        loop {
            let run = common_start(&rows);
            if !run.is_empty() && !self.apply(&mut state, run, &rows)? {
                return Ok(());
            }
            rows.iter_mut().for_each(|(_, rest)| *rest = &rest[run.len()..]);
            let mut branches = self.branch(state, rows)?;
            let Some(largest) = branches.pop() else { return Ok(()) };
            branches.into_iter().try_for_each(|branch| self.from(branch.state, branch.rows))?;
            (state, rows) = (largest.state, largest.rows);
        }
    }

    /// A space of the last step must see the whole pipeline as that step.
    fn alone(&mut self, mut state: State, row: Rest) -> Result<()> {
        if self.apply(&mut state, row.1, &[row])? {
            self.scores.push((row.0, self.meter.measure(&mut state)?));
        }
        Ok(())
    }

    /// Takes each pipeline up to its first action that does something, and scores those that have none. The branches
    /// come with the fewest rows first.
    fn branch<'p>(&mut self, mut state: State, mut rows: Vec<Rest<'p>>) -> Result<Vec<Branch<'p>>> {
        let (mut branches, mut idle, mut ended) = (Vec::<Branch>::new(), HashSet::new(), Vec::new());
        while let Some(&(row, rest)) = rows.last() {
            let Some(action) = rest.first() else {
                ended.push(row);
                rows.pop();
                continue;
            };
            let alike = rows.iter().rev().take_while(|(_, rest)| rest.first() == Some(action)).count();
            let after = Vec::from_iter(rows.drain(rows.len() - alike..).map(|(row, rest)| (row, &rest[1..])));
            if let Some(branch) = branches.iter_mut().find(|branch| branch.action == action) {
                branch.rows.extend(after);
                continue;
            }
            if !idle.contains(action) {
                let mut next = state.fork()?;
                if !self.apply(&mut next, std::slice::from_ref(action), &after)? {
                    continue;
                }
                if !next.is_unmoved_by(action) {
                    branches.push(Branch { action, state: next, rows: after });
                    self.make_room(&mut branches)?;
                    continue;
                }
                idle.insert(action);
            }
            rows.extend(after);
        }
        if !ended.is_empty() {
            let score = self.meter.measure(&mut state)?;
            self.scores.extend(ended.into_iter().map(|row| (row, score.clone())));
        }
        branches.sort_by_key(|branch| branch.rows.len());
        Ok(branches)
    }

    fn make_room(&mut self, branches: &mut Vec<Branch>) -> Result<()> {
        let smallest = (0..branches.len()).min_by_key(|&place| branches[place].rows.len());
        let Some(place) = smallest.filter(|_| branches.len() > self.room) else { return Ok(()) };
        let Branch { state, rows, .. } = branches.swap_remove(place);
        self.from(state, rows)
    }

    /// Says whether the actions ran. If not, that is the score of these rows.
    fn apply(&mut self, state: &mut State, actions: &[Action], rows: &[Rest]) -> Result<bool> {
        let Err(error) = state.apply(actions) else { return Ok(true) };
        let score = Score::failed(self.meter.shared.spaces.len(), own_fault(error)?);
        self.scores.extend(rows.iter().map(|&(row, _)| (row, score.clone())));
        Ok(false)
    }
}

fn common_start<'p>(rows: &[Rest<'p>]) -> &'p [Action] {
    let common = |a: &'p [Action], b: &[Action]| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()];
    rows.iter().map(|&(_, rest)| rest).reduce(common).unwrap_or_default()
}
