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

mod arguments;
mod catalog;
mod cc;
mod check;
mod choice;
mod compiler;
mod cost;
mod evaluator;
mod lto;
mod noise;
mod options;
mod project;
mod recipe;
mod report;
mod schedule;
mod search;
mod settings;
mod source;
mod stock;
mod unit;
mod whole;
mod workers;

pub use catalog::searched_choices;
pub use cc::cc;
pub use choice::Choice;
pub use evaluator::Counts;
pub use noise::Ratio;
pub use options::{Budget, Options, Strategy};
pub use project::tune;
pub use recipe::{FileRecipe, Recipe, SourceRecord};
pub use report::{FileOutcome, Outcome, Progress};
pub use search::{Earning, Part};
pub use settings::Settings;
pub use source::Source;
