//! The frames on the socket between a supervisor and its worker.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ask::{Reply, Request};
use crate::{Limits, Result, StateId};

/// The worker's first frame. A supervisor talks only to a worker of its own version.
pub const VERSION: &str = concat!("irgym ", env!("CARGO_PKG_VERSION"));

/// A worker that dies inside LLVM ends its standard error with this and what it was doing.
pub const DEATH_MARK: &str = "irgym-worker died in ";

/// What follows [`DEATH_MARK`] where a pass was running, before the pass's name.
pub const PASS_MARK: &str = "the pass ";

/// The exit status of a worker that stopped itself because LLVM ran past the timeout.
pub const TIMEOUT_STATUS: i32 = 124;

/// The exit status of a worker that stopped itself because it went past its memory limit.
pub const MEMORY_STATUS: i32 = 123;

/// Starts a line of a growing worker's standard error, with its bytes before the call and now. A [`DEATH_MARK`] just
/// before it says where the worker was then, and is no death.
pub const GROWTH_MARK: &str = "irgym-worker grew: ";

/// A frame from the supervisor.
#[derive(Debug, Serialize, Deserialize)]
pub struct Call<R = Request> {
    /// States that nobody needs any more. They ride along so that closing one costs no round trip.
    pub release: Vec<StateId>,
    /// For each pass, lowering and command.
    pub timeout: Duration,
    pub limits: Limits,
    pub request: R,
}

/// A frame from the worker. Each call ends with one `Reply`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Reply(Result<Reply>),
    Notice(Notice),
    /// Sent every second during a long call, so that silence means a stuck worker.
    Busy,
}

/// Text for the user that is no result. It may hold anything that a program or a plugin wrote.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Notice {
    Warning(String),
    Log {
        plugin: String,
        text: String,
    },
    /// What a step's printing passes wrote.
    Printed(String),
}
