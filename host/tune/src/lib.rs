//! Searches for a compile that costs less than clang's, and replays it in a build.
//!
//! ```no_run
//! use irgym_tune::{Options, Source, tune};
//!
//! let sources = [Source::new("crc.c", &["--target=thumbv7m-none-eabi".into()])?];
//! let outcome = tune(&sources, &Options::new("tuned"), &|_| {})?;
//! println!("{} bytes, down from {}", outcome.best, outcome.baseline);
//! # Ok::<(), irgym::Error>(())
//! ```
//!
//! Every compile and measurement happens in `irgym-worker`. This crate knows neither LLVM nor the sandbox.

mod cc;
mod evaluate;
mod folder;
mod image;
mod options;
mod recipe;
mod report;
mod run;
mod search;
mod selection;
mod source;

pub use cc::{Cc, Task};
pub use evaluate::evaluator::Counts;
pub use evaluate::noise::Ratio;
pub use image::advice::Advice;
pub use image::inputs::Standing;
pub use image::stock::Stock;
pub use irgym_protocol::choices::{Choice, Choices};
pub use options::{Budget, Options, Strategy};
pub use recipe::{FileRecipe, ImageRecipe, PartRecipe, Recipe, SourceRecord};
pub use report::stack::{Depth, StackChange};
pub use report::{Build, BuildRow, FileOutcome, ImageOutcome, KeptFile, Outcome, Share, ShareKind, Untuned, Use};
pub use run::tune;
pub use search::credit::{Earning, Part, Progress};
pub use search::offer::{preset_choices, searched_choices};
pub use source::Source;
