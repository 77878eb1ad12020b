//! Creates, builds and checks plugins. The templates, the SDKs and the WIT are embedded, so no checkout is needed.

mod build;
mod c;
mod cases;
mod check;
mod component;
mod embedded;
mod python;
mod rust;
mod template;
mod toolchain;

pub use build::{Language, build};
pub use cases::{Cases, Verdict};
pub use check::{Outcome, Report, Trial, check};
pub use component::Built;
pub use template::{Kind, create};
