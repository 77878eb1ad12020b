//! What a search reports: its outcome as data, the remarks on it, and `report.html`.

mod chart;
mod outcome;
mod page;
mod remarks;
mod rows;
mod table;

pub use outcome::{FileOutcome, Outcome, Progress};
pub(crate) use page::page;
