//! A differential test on random programs that are made of what firmware is made of.
//!
//! [`generate`] writes a program from a seed. [`run`] compiles it with stock clang, and with a [`Subject`] under random
//! recipes. Each object is linked with the runtime in `tests/cases/firmware` and run under qemu-user, and [`Check`]
//! lists what is then compared.
//!
//! [`project`] does the same for programs of several files, which irgym records, tunes and links.
//!
//! The device sees a program turn from one register to another, and its first write to each. It does not see the width
//! of an access, a repeated access to one register, or a missing barrier.

// Writing programs.
mod assembly;
mod call;
mod data;
mod device;
mod expression;
mod function;
mod memory;
mod program;
mod statement;
mod target;
mod writer;

// Testing with them.
mod check;
mod machine;
mod recipe;
mod report;
mod runner;
mod subject;

pub mod project;

pub use check::Check;
pub use program::{Program, generate};
pub use recipe::{Choice, Recipe, offered};
pub use report::{Difference, Refusal, Report};
pub use runner::run;
pub use subject::{Clang, Executable, Subject};
pub use target::{Level, Target};
