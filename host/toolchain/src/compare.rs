//! Compares two runs of a program.

use std::fmt;

use irgym_process::Finished;
use irgym_protocol::{Digest, Error, Outcome, Result};

/// What a run did that another must do too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Behaviour {
    pub status: i32,
    stdout: Digest,
    /// `None` if it does not count.
    stderr: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Difference {
    Status { actual: i32, expected: i32 },
    Stdout,
    Stderr,
}

impl Behaviour {
    /// What two runs of the reference agree on. Standard error may vary, and then does not count.
    pub fn agreed_with(self, again: Self, reference: &str) -> Result<Self> {
        let agreed = Self { stderr: self.stderr.filter(|_| self.stderr == again.stderr), ..self };
        if agreed.differences(again).is_empty() {
            return Ok(agreed);
        }
        Err(Error::command(format_args!("two runs of {reference} differ in their output or exit status"))
            .note("have the run command leave out times, addresses and whatever else varies"))
    }

    /// The ways in which a run departs from this one.
    pub fn differences(self, actual: Self) -> Vec<Difference> {
        let all = [
            (self.status != actual.status, Difference::Status { actual: actual.status, expected: self.status }),
            (self.stdout != actual.stdout, Difference::Stdout),
            (self.stderr.is_some() && self.stderr != actual.stderr, Difference::Stderr),
        ];
        all.into_iter().filter_map(|(differs, difference)| differs.then_some(difference)).collect()
    }
}

impl From<&Finished> for Behaviour {
    fn from(run: &Finished) -> Self {
        Self { status: run.status.code().unwrap_or(-1), stdout: run.stdout.digest(), stderr: Some(run.stderr.digest()) }
    }
}

impl From<Outcome> for Behaviour {
    fn from(Outcome { status, stdout }: Outcome) -> Self {
        Self { status, stdout, stderr: None }
    }
}

impl Difference {
    /// A sentence about the run that differs. `reference` names the other.
    pub fn against(self, reference: impl fmt::Display) -> String {
        match self {
            Self::Status { actual, expected } => {
                format!("it exits with status {actual}, and {reference} with {expected}")
            }
            Self::Stdout => format!("its standard output differs from {reference}'s"),
            Self::Stderr => format!("its standard error differs from {reference}'s"),
        }
    }
}
