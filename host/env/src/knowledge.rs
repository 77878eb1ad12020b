use std::sync::Arc;

use irgym_protocol::{Action, Query, Value};

use crate::actions::is_deterministic;

/// More than any built-in action space has.
const KEPT_ACTIONS: usize = 256;
const KEPT_VALUES: usize = 64;

/// What has been found out about one module, so that the worker is not asked twice. It goes when the module changes.
#[derive(Clone, Default)]
pub(crate) struct Knowledge {
    values: Vec<(Arc<Query>, Arc<Value>)>,
    /// Actions that ran on this very module, and left it as it was.
    inert: Vec<Action>,
}

impl Knowledge {
    pub fn value(&self, query: &Arc<Query>) -> Option<&Arc<Value>> {
        self.values.iter().find(|(known, _)| known == query).map(|(_, value)| value)
    }

    pub fn add_value(&mut self, query: &Arc<Query>, value: &Arc<Value>) {
        if self.values.len() < KEPT_VALUES {
            self.values.push((query.clone(), value.clone()));
        }
    }

    pub fn is_inert(&self, action: &Action) -> bool {
        self.inert.contains(action)
    }

    pub fn add_inert(&mut self, actions: &[Action]) {
        let room = KEPT_ACTIONS - self.inert.len();
        self.inert.extend(actions.iter().filter(|it| is_deterministic(it) && !it.prints()).take(room).cloned());
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.inert.clear();
    }
}
