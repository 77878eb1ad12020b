//! A module's functions, by the names that a user gives.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use irgym_llvm::Module;
use irgym_process::text::closest;
use irgym_protocol::{Error, Result};

use crate::program::Program;
use crate::state::State;

/// Each definition by its name, cut from the module's text. Printed alone, it would number attributes differently.
pub fn texts(state: &State) -> Result<HashMap<String, String>> {
    let text = state.text()?;
    let text = String::from_utf8_lossy(&text);
    // A line break in a name or a string is spelt out, so only a definition has these.
    let definitions = text.split("\ndefine ").skip(1).filter_map(|rest| rest.split_once("\n}\n"));
    Ok(state.module()?.definitions().into_iter().zip(definitions.map(|(it, _)| format!("define {it}\n}}\n"))).collect())
}

/// A function of the start module may have been inlined and removed since, which is no mistake.
pub fn check_defined(program: &Rc<Program>, module: &Module, names: &[String]) -> Result<()> {
    let mut defined: HashSet<_> = module.definitions().into_iter().collect();
    if names.iter().any(|name| !defined.contains(name)) {
        defined.extend(State::start(program.clone()).module()?.definitions());
    }
    names.iter().find(|name| !defined.contains(*name)).map_or(Ok(()), |name| Err(missing(name, &defined)))
}

pub fn missing<'a>(name: &str, defined: impl IntoIterator<Item = &'a String>) -> Error {
    let mut defined = Vec::from_iter(defined.into_iter().cloned());
    defined.sort();
    let advice = closest(name, defined).map(|meant| format!("did you mean {meant}?"));
    Error::usage(format_args!("the module defines no function named {name:.200}")).note(advice.unwrap_or_default())
}
