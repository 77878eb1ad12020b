//! What a search reports: its outcome as data, the remarks on it, and `report.html`.

mod chart;
mod image;
mod outcome;
pub(crate) mod outputs;
mod page;
mod remarks;
mod rows;
mod stock;
mod table;

pub use image::{Build, ImageOutcome, Untuned};
pub use outcome::{FileOutcome, KeptFile, Outcome};
pub(crate) use page::{TITLE, page};
