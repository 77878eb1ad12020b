//! The differential test on projects: several C files, a static library, assembly, a linker script and a Makefile.
//!
//! Each is built as it is, and then recorded, tuned and built again in another folder. That image must have the size
//! that `irgym tune` reported, and do what the first does. So must one that is linked under a random recipe.

mod build;
mod report;
mod sources;
mod trial;

pub use trial::{Tools, after_edit, run};
