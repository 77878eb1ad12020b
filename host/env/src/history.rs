use std::ops::Range;
use std::sync::OnceLock;

use irgym_protocol::{Action, Amendments};
use rpds::VectorSync;

/// The actions of an episode. A copy shares them with its original, so a fork costs the same however many there are.
#[derive(Default)]
pub(crate) struct History {
    /// Each with whether it ran. Stock `opt` has no guards, so its text leaves out those that a guard withheld.
    taken: VectorSync<(Action, bool)>,
    listed: OnceLock<Vec<Action>>,
    /// The place of the last step's first action.
    pub last_step: usize,
}

impl History {
    pub fn len(&self) -> usize {
        self.taken.len()
    }

    pub fn actions(&self) -> &[Action] {
        self.listed.get_or_init(|| self.iter().cloned().collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Action> {
        self.taken.iter().map(|(action, _)| action)
    }

    /// Those that ran, from a place on.
    pub fn ran_since(&self, start: usize) -> Vec<Action> {
        let later = (start..self.len()).map(|place| &self.taken[place]);
        later.filter(|(_, ran)| *ran).map(|(action, _)| action.clone()).collect()
    }

    pub fn between(&self, places: Range<usize>) -> Vec<Action> {
        places.map(|place| self.taken[place].0.clone()).collect()
    }

    pub fn add(&mut self, actions: &[Action], Amendments { withheld, advised, .. }: &Amendments) {
        let mut advised = advised.iter().peekable();
        for (place, action) in actions.iter().enumerate() {
            let action = advised.next_if(|(at, _)| *at == place).map_or(action, |(_, advised)| advised);
            self.push(action, withheld.binary_search(&place).is_err());
        }
    }

    /// Adds actions that were last tried on the very module that this history leads to. Their guards decide as then.
    pub fn repeat(&mut self, actions: &[Action]) {
        for action in actions {
            let last = || self.taken.iter().rfind(|(earlier, _)| earlier == action);
            let ran = !matches!(action, Action::Guarded(_)) || last().is_none_or(|(_, ran)| *ran);
            self.push(action, ran);
        }
    }

    fn push(&mut self, action: &Action, ran: bool) {
        self.taken.push_back_mut((action.clone(), ran));
        if let Some(listed) = self.listed.get_mut() {
            listed.push(action.clone());
        }
    }
}

impl Clone for History {
    fn clone(&self) -> Self {
        Self { taken: self.taken.clone(), listed: OnceLock::new(), last_step: self.last_step }
    }
}
