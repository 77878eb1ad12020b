//! What goes into a compile under choices, and what comes out.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::choices::{Finding, Findings, Name};
use crate::{Digest, Level, Value};

/// An object or an image.
pub type Bytes = Arc<ByteBuf>;

/// What all the compiles of one program have in common.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub level: Level,
    /// Present for a whole program.
    pub whole: Option<Visibility>,
    /// Real clang's object, which the guards compare with. Without it they take the compile with no choices.
    pub reference: Option<Bytes>,
    /// Present if the objects are only to be measured.
    pub sketch: Option<Sketch>,
}

/// A compile of a whole program without its debug information and its dead code, which is quicker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sketch {
    /// As if the sources had `-fno-math-errno`.
    pub ignores_math_errno: bool,
    /// As if the target had these too, such as `+zcb,+zcmp`.
    pub features: String,
}

/// What a whole program's link needs to see.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Visibility {
    /// The symbols to keep, beside [`Outline::needs`]. An empty list keeps all.
    pub exports: Vec<String>,
    /// The symbols that the link has `--wrap` for.
    pub wrapped: Vec<String>,
}

/// How closely machine code is checked. The preconditions and the guards always apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scrutiny {
    /// For a candidate that is only measured.
    Quick,
    /// For code that is kept: LLVM's machine verifier and the checkers of our own passes run too.
    Full,
}

/// A program's start module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    /// LLVM's version.
    pub llvm: String,
    /// What objects are made for.
    pub triple: String,
    /// Clang's pipeline, or why only clang itself can compile the program.
    pub pipeline: Result<String, String>,
    /// Words for `clang -cc1` that give the ISA and ABI that IR records. A source has none.
    pub recorded_flags: Vec<String>,
    pub identity: Identity,
    pub findings: Findings,
    /// The symbols that a whole program keeps whatever it exports.
    pub needs: Vec<String>,
    pub functions: Vec<Function>,
    /// For a whole program that hides symbols, the functions that its visible ones lead to.
    pub live: Option<Vec<Function>>,
}

impl Outline {
    /// The functions that are worth a search's time.
    pub fn searched(&self) -> &[Function] {
        self.live.as_ref().unwrap_or(&self.functions)
    }
}

/// What decides whether a module can be linked with others into one object.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Traits {
    /// Its data layout and its triple, as IR text.
    pub header: String,
    /// The values of the flags that all linked modules must agree on.
    pub abi: Vec<String>,
    /// The global symbols that it defines, and the local ones.
    pub offers: Vec<String>,
    pub locals: Vec<String>,
    pub has_outer_assembly: bool,
    /// Of the assembly within its functions.
    pub assembly_words: Vec<String>,
    /// What limits the choices of the whole module.
    pub limits: Vec<Finding>,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: Name,
    pub instructions: u32,
    pub is_local: bool,
    /// For each direct call to a function of the module, that function's index.
    pub calls: Vec<u32>,
}

/// What the back end made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lowered {
    pub object: Bytes,
    pub prices: Vec<(Name, Price)>,
    pub warnings: Vec<String>,
    /// Those that the flags ask for.
    pub side_outputs: Vec<(SideOutput, Bytes)>,
}

/// A file beside the object that describes its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SideOutput {
    /// `-fstack-usage`.
    StackUsage,
    /// `-gsplit-dwarf`.
    SplitDwarf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub lowered: Lowered,
    /// One for each query.
    pub values: Vec<Value>,
}

/// What steers the search for one function. It is never the cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Price {
    /// Its code, unwind entry and tables, and its share of outlined code.
    pub bytes: f64,
    /// Of its machine code before outlining.
    pub hash: u32,
}

/// A function of an optimised module.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Of all that the back end reads of it, but for the choices.
    pub hash: u64,
    pub instructions: u32,
    pub has_branch: bool,
    pub has_loop: bool,
    pub has_switch: bool,
}

/// What the back end makes of a function by itself, with nothing outlined.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Code {
    pub price: Price,
    /// The bytes of a call to outlined code.
    pub call_bytes: u32,
    /// What outlined code takes beside its instructions and its return.
    pub overhead: u32,
    /// Empty if no outliner would look at it.
    pub steps: Vec<Step>,
}

/// An instruction, equal to those that do the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Step(pub u32);

impl Step {
    /// It stands where no outlined sequence can pass.
    pub const BARRIER: Self = Self(0);

    pub fn bytes(self) -> u32 {
        self.0 & 0x7f
    }

    /// Whether it has to come last in a sequence, which then needs no return.
    pub fn ends(self) -> bool {
        self.0 & 0x80 != 0
    }
}

/// An object's global symbols, sorted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Linkage {
    pub defined: Vec<String>,
    pub undefined: Vec<String>,
}
