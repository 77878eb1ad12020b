//! What the supervisor and the worker say to each other, and the values and errors that every crate shares.

mod action;
pub mod ask;
pub mod choices;
pub mod codegen;
pub mod compile;
mod digest;
mod error;
pub mod frame;
mod message;
pub mod os_text;
mod pipeline;
mod plugin;
mod program;
mod source;
pub mod split;
mod state;
mod value;

pub use action::Action;
pub use digest::Digest;
pub use error::{Error, ErrorKind, Result};
pub use message::{Call, DEATH_MARK, Event, GROWTH_MARK, MEMORY_STATUS, Notice, PASS_MARK, TIMEOUT_STATUS, VERSION};
pub use pipeline::{Pass, Pipeline};
pub use plugin::{
    ElementKind, Limits, MAX_PLUGIN_BYTES, Manifest, Plugin, PluginKind, PluginSource, Setting, Space, TensorKind,
    ValueKind,
};
pub use program::{Commands, Input, Level, Origin, ProgramData, ProgramInfo};
pub use source::Source;
pub use state::{
    Advisor, Amendments, Binding, CallSite, Effect, Format, Global, Outcome, PassInfo, Query, StateId, WorkerInfo,
};
pub use value::{Elements, Tensor, Value};
