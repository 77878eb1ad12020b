//! Load an LLVM program, apply passes, and measure the result.
//!
//! ```no_run
//! use irgym::{Env, Program, Settings};
//!
//! let mut env = Env::new(Program::open("builtin/crc32")?, Settings::default())?;
//! env.step("sroa,instcombine")?;
//! println!("{:?} bytes, reward {}", env.observe("TextSizeBytes")?, env.reward("TextSizeOz")?);
//! # Ok::<(), irgym::Error>(())
//! ```
//!
//! LLVM and the plugins run in `irgym-worker`, a process that this crate starts, and restarts after a crash.

mod account;
mod actions;
mod baseline;
mod batch;
mod compile_commands;
mod corpus;
mod engine;
mod env;
mod evaluation;
pub mod flags;
mod frontend;
mod harmless;
mod history;
mod inlining;
pub mod installed;
mod interface;
mod knowledge;
mod output;
mod pipeline;
mod program;
mod project;
mod provenance;
mod saved;
mod score;
mod selection;
mod settings;
mod sniff;
mod spec;
pub mod split;
mod split_files;
mod state;
mod validation;
mod yardsticks;

pub use actions::{ActionSpace, NamedAction, PassEntry, allowed_action};
pub use baseline::{Baselines, Observation, Reward};
pub use batch::{Batch, Row, Rows, Task};
pub use compile_commands::CompileCommand;
pub use engine::catalog::Catalog;
pub use engine::effort::Effort;
pub use engine::pool::Pool;
pub use engine::threads::{InOrder, in_parallel};
pub use engine::{Engine, worker_path};
pub use env::{Env, Step};
pub use evaluation::{Comparison, Report, Results, Trial, geomean};
pub use frontend::MAX_INPUT_BYTES;
pub use inlining::{Inlining, Payday};
pub use irgym_datasets::{Dataset, path_named};
pub use irgym_protocol::{
    Action, CallSite, Commands, Digest, ElementKind, Elements, Error, ErrorKind, Format, Level, Limits, Manifest,
    Notice, Outcome, Plugin, PluginKind, Result, Setting, Space, Tensor, TensorKind, Value, ValueKind, WorkerInfo,
};
pub use output::Output;
pub use program::{FirstProgram, Grantees, Program};
pub use project::Project;
pub use provenance::{SavedPlugin, SavedProgram};
pub use saved::SavedState;
pub use score::Score;
pub use selection::Selection;
pub use settings::{Notify, Settings};
pub use spec::ProgramSpec;
pub use state::State;
pub use validation::Validation;
