//! How a module is compiled, beyond its level. `choices.toml` declares every choice, and the rest follows from it.

mod choice;
mod findings;
mod set;
pub mod table;

pub use choice::Choice;
pub use findings::{Finding, Findings};
pub use set::{Choices, Edit, Plan};
pub use table::Stage;

/// Of a function.
pub type Name = std::sync::Arc<str>;
