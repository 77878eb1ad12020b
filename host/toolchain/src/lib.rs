//! The one reader of compiler commands: what they say, what clang's driver makes of them, and running them.
//!
//! [`Arguments`] only divides a command into options and inputs, by clang's table of options. What the options mean for
//! the code is for the driver to say. It gives a [`Job`], and [`cc1`] reads that.

mod arguments;
pub mod build;
pub mod cc1;
pub mod check;
pub mod compare;
mod compile;
mod compilers;
pub mod database;
pub mod dependencies;
pub mod doubts;
mod driver;
mod evidence;
pub mod foreground;
pub mod gcc;
pub mod image;
mod job;
pub mod link;
mod llvm_options;
pub mod lto;
mod names;
mod options;
mod response;
mod site;
pub mod snapshot;
mod stage;
mod template;
pub mod travel;
pub mod words;

pub use arguments::Arguments;
pub use compile::{Compile, FrontEnd};
pub use compilers::{Compiler, Family, Invocation};
pub use driver::Driver;
pub use job::Job;
pub use llvm_options::llvm_options;
pub use options::{Argument, Language};
pub use stage::Stage;
pub use template::Template;
