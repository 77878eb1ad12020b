//! What a search reports: its outcome as data, the remarks on it, and `report.html`.

mod chart;
mod contents;
mod image;
mod image_page;
mod outcome;
pub(crate) mod outputs;
mod page;
mod remarks;
mod rows;
pub mod stack;
mod stock;
mod table;

pub use contents::{Share, ShareKind, Use};
pub use image::{Build, BuildRow, ImageOutcome, Untuned};
pub use outcome::{FileOutcome, KeptFile, Outcome};
pub(crate) use page::{TITLE, page};
