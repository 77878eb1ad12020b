//! Why a file stays as the build's own compiler makes it.

use std::fmt::{self, Display};

use irgym_protocol::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

/// Each has the text that a person needs. None is a failure of the build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unfit {
    /// A flag that irgym does not know.
    UnknownFlag(String),
    /// A flag that asks for what clang cannot do.
    Flag(String),
    /// The compiler could not be asked, and why.
    Unasked(String),
    /// A target for which irgym does not know clang to agree with GCC.
    Target(String),
    /// A predefined macro that shows another ABI or instruction set, with each compiler's value.
    Abi { name: String, theirs: String, ours: String },
    /// The first error of the build's own compiler.
    Uncompiled(String),
    /// Clang's first error.
    Rejected(String),
    /// An attribute, a pragma or other source that clang would compile to something else.
    Construct(String),
    /// A type or a symbol on which the two compilers' objects disagree.
    Layout(String),
    /// A symbol that our object needs and the compiler's own does not, so that the link may lack it.
    Needs(String),
    /// Our object is no smaller.
    NoSmaller,
}

/// The outer error is a failure of the machine, or Ctrl-C.
pub type OrUnfit<T> = Result<Result<T, Unfit>, Error>;

/// Either kind of failure, so that `?` serves for both.
pub(super) enum Stop {
    Unfit(Unfit),
    Fault(Error),
}

impl Stop {
    /// Makes a compiler's failure a reason, unless the machine is to blame.
    pub fn unless_fault(reason: fn(String) -> Unfit) -> impl Fn(Error) -> Self {
        move |error| match error.kind {
            ErrorKind::Input | ErrorKind::Command => Self::Unfit(reason(error.message)),
            _ => Self::Fault(error),
        }
    }

    pub fn sort<T>(result: Result<T, Self>) -> OrUnfit<T> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Unfit(unfit)) => Ok(Err(unfit)),
            Err(Self::Fault(error)) => Err(error),
        }
    }
}

impl From<Unfit> for Stop {
    fn from(unfit: Unfit) -> Self {
        Self::Unfit(unfit)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

impl Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnknownFlag(flag) => write!(f, "irgym does not know what {flag} does"),
            Self::Flag(flag) => write!(f, "clang cannot do what {flag} does"),
            Self::Unasked(why) => write!(f, "the compiler cannot be asked for its headers and ABI: {why}"),
            Self::Target(triple) => write!(f, "irgym cannot stand in for a compiler for {triple}"),
            Self::Abi { name, theirs, ours } => write!(f, "{name} is {theirs}, and under clang it would be {ours}"),
            Self::Uncompiled(error) => write!(f, "the build's own compiler fails on it: {error}"),
            Self::Rejected(error) => write!(f, "clang cannot compile it: {error}"),
            Self::Construct(what) => write!(f, "clang would not compile it alike, as it has {what}"),
            Self::Layout(what) => write!(f, "clang's object would not agree on {what}"),
            Self::Needs(symbol) => write!(f, "the tuned code would also need {symbol}"),
            Self::NoSmaller => write!(f, "the tuned code is no smaller"),
        }
    }
}
