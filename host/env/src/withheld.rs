use irgym_protocol::Action;

/// The places in an episode at which a guard kept an action from running, in order. Stock `opt` has no guards, so its
/// text leaves those actions out.
#[derive(Clone, Default)]
pub(crate) struct Withheld(Vec<usize>);

impl Withheld {
    /// Adds places that count from `start`.
    pub fn add(&mut self, start: usize, places: impl IntoIterator<Item = usize>) {
        self.0.extend(places.into_iter().map(|place| start + place));
    }

    /// The places among `repeats` that are withheld, where each was last tried on the module that `taken` leads to.
    pub fn among(&self, taken: &[Action], repeats: &[Action]) -> Vec<usize> {
        let was_withheld = |action: &Action| {
            matches!(action, Action::Guarded(_))
                && taken.iter().rposition(|earlier| earlier == action).is_some_and(|place| self.has(place))
        };
        (0..repeats.len()).filter(|&place| was_withheld(&repeats[place])).collect()
    }

    /// Those of the actions that ran, where the first is at `start`.
    pub fn leave_out(&self, start: usize, actions: &[Action]) -> Vec<Action> {
        (start..).zip(actions).filter(|(place, _)| !self.has(*place)).map(|(_, action)| action.clone()).collect()
    }

    fn has(&self, place: usize) -> bool {
        self.0.binary_search(&place).is_ok()
    }
}
