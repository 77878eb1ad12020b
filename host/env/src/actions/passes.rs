//! Every pass of this LLVM, with what is known against it.

use irgym_protocol::{Action, PassInfo, Result, ask};

use super::{allowed_action, marks};
use crate::Engine;

/// A pass, and its marks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PassEntry {
    pub name: String,
    /// What it runs on: `module`, `cgscc`, `function`, `loop-nest`, `loop`, `machine-module` or `machine-function`.
    pub level: String,
    /// What may stand in `<…>` after its name, with `;` between.
    pub parameters: Vec<String>,
    pub unsafe_because: Option<&'static str>,
    pub nondeterministic_because: Option<&'static str>,
    /// Whether it writes text for the user.
    pub prints: bool,
    /// Whether a script may run it.
    pub is_allowed: bool,
}

impl Engine {
    /// In LLVM's order. A name can be at several levels, as `verify` is. Those of one target alone are not listed.
    pub fn passes(&self) -> Result<Vec<PassEntry>> {
        let entry = |PassInfo { name, level, parameters }| {
            let action = Action::from(&*name);
            PassEntry {
                unsafe_because: marks::why_unsafe(&action),
                nondeterministic_because: marks::why_varying(&action),
                prints: action.prints(),
                is_allowed: allowed_action(&name).is_ok(),
                name,
                level,
                parameters,
            }
        };
        Ok(self.call(ask::ListPasses {})?.into_iter().map(entry).collect())
    }
}
