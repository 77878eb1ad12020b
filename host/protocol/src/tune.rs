//! The tuner's calls. A compile is two of them, so that one optimised module can be lowered many ways.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{Digest, Level, Query, Value};

/// Each is about the program of a state, and leaves the state as it was.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Survey {
        level: Level,
    },
    /// Fails if the text is no pipeline.
    Parse {
        pipeline: String,
    },
    /// Runs the middle end on the start module.
    Optimise {
        level: Level,
        pipeline: String,
        plan: Plan,
        /// Present for a whole program.
        whole: Option<Visibility>,
        /// Gives each symbol that a whole program hides an empty definition.
        with_stand_ins: bool,
    },
    /// With `keep_module`, the reply has the IR as the back end received it.
    Lower {
        level: Level,
        module: Arc<ByteBuf>,
        plan: Plan,
        keep_module: bool,
    },
    /// Observes a module whose `$OBJ` is `object`. With no module it is the start module.
    Measure {
        module: Option<Arc<ByteBuf>>,
        object: Arc<ByteBuf>,
        queries: Vec<Arc<Query>>,
    },
    Linkage {
        object: Arc<ByteBuf>,
    },
    /// Makes these symbols of the object local.
    Localise {
        object: Arc<ByteBuf>,
        names: Vec<String>,
    },
    /// Hashes what a linked image loads.
    Image {
        image: Arc<ByteBuf>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Survey(Survey),
    Parsed,
    Optimised(Arc<ByteBuf>),
    Lowered(Lowered),
    Measured { values: Vec<Value>, linkage: Linkage },
    Linkage(Linkage),
    Localised(Arc<ByteBuf>),
    Image(Digest),
}

/// What a whole program's link needs to see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Visibility {
    /// The symbols to keep, beside [`Survey::needs`]. An empty list keeps all.
    pub exports: Vec<String>,
    /// The symbols that the link has `--wrap` for.
    pub wrapped: Vec<String>,
}

/// Pairs of a function's name, which is empty for the whole module, and a choice.
pub type Plan = Vec<(Arc<str>, Arc<str>)>;

/// A program's start module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    /// LLVM's version.
    pub llvm: String,
    /// What objects are made for.
    pub triple: String,
    /// Clang's pipeline, or `None` if the flags need clang's own back end.
    pub pipeline: Option<String>,
    /// Words for `clang -cc1` that give the ISA and ABI that IR records. A source has none.
    pub recorded_flags: Vec<String>,
    pub identity: Identity,
    pub restraint: Option<Restraint>,
    /// The symbols that a whole program keeps whatever it exports.
    pub needs: Vec<String>,
    pub functions: Vec<Function>,
}

/// Hashes of a module that leave out its path and its debug information.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// LLVM's own, which overlooks much, such as the order of an atomic access.
    pub structure: u64,
    /// Of everything but the string literals.
    pub code: Digest,
    /// Of the string literals, where `__FILE__` may have put a path.
    pub strings: Digest,
}

/// The choices that a whole module must go without.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restraint {
    pub extent: Extent,
    /// Such as "run is in the section .ramfunc".
    pub reason: String,
}

impl fmt::Display for Restraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let what = match self.extent {
            Extent::MiddleEnd => "only back-end choices",
            Extent::Everything => "no choices",
        };
        write!(f, "{what}, as {}", self.reason)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    MiddleEnd = 1,
    Everything = 2,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: Arc<str>,
    pub instructions: u32,
    pub is_local: bool,
    /// It takes no choice.
    pub is_special: bool,
    /// For each direct call to a function of the module, that function's index.
    pub calls: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lowered {
    pub object: Arc<ByteBuf>,
    pub module: Option<Arc<ByteBuf>>,
    pub prices: Vec<(Arc<str>, Price)>,
}

/// What steers the search for one function. It is never the cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Price {
    /// Its code, unwind entry and tables, and its share of outlined code.
    pub bytes: f64,
    /// Of its machine code before outlining.
    pub hash: u32,
}

/// An object's global symbols, sorted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Linkage {
    pub defined: Vec<String>,
    pub undefined: Vec<String>,
}
