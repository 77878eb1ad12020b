//! What a supervisor can ask of a worker. Each request names the type of its reply.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::choices::{Choices, Name};
use crate::compile::{Body, Bytes, Code, Compiled, Linkage, Outline, Scrutiny, Setup, Traits, Visibility};
use crate::split::{Piece, Planner};
use crate::{
    Action, Advisor, Amendments, CallSite, Digest, Effect, Format, Global, Input, Level, Outcome, PassInfo, Plugin,
    PluginSource, ProgramData, ProgramInfo, Query, Result, StateId, Value, WorkerInfo,
};

/// One kind of request.
pub trait Ask: Into<Request> {
    type Reply;

    /// `None` if it answers another kind.
    fn reply(reply: Reply) -> Option<Self::Reply>;
}

macro_rules! requests {
    ($($(#[$doc:meta])* $method:ident: $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? } -> $reply:ty;)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, Serialize, Deserialize)]
            pub struct $name { $($(#[$field_doc])* pub $field: $type),* }

            impl From<$name> for Request {
                fn from(request: $name) -> Self {
                    Self::$name(request)
                }
            }

            impl Ask for $name {
                type Reply = $reply;

                fn reply(reply: Reply) -> Option<$reply> {
                    if let Reply::$name(reply) = reply { Some(reply) } else { None }
                }
            }
        )*

        /// Any request, as it travels.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Request { $($name($name)),* }

        /// Any reply, as it travels.
        #[derive(Debug, Serialize, Deserialize)]
        pub enum Reply { $($name($reply)),* }

        /// The worker's side.
        pub trait Answers {
            $(fn $method(&mut self, request: $name) -> Result<$reply>;)*

            fn answer(&mut self, request: Request) -> Result<Reply> {
                match request { $(Request::$name(request) => self.$method(request).map(Reply::$name)),* }
            }
        }
    };
}

requests! {
    info: Info {} -> WorkerInfo;
    list_passes: ListPasses {} -> Vec<PassInfo>;
    builtin_plugins: BuiltinPlugins {} -> Vec<Plugin>;
    describe_plugin: DescribePlugin { source: PluginSource } -> Plugin;
    /// The most memory that an observer has held in this worker.
    plugin_memory: PluginMemory { plugin: Digest } -> u64;

    /// Makes a state at a program's start. Without `data`, the reply is `None` for a program that the worker lacks.
    open: Open { state: StateId, program: Digest, data: Option<Arc<ProgramData>> } -> Option<ProgramInfo>;
    /// Applies the actions in order, then answers the queries. After an error the state is gone, unless it branched.
    step: Step {
        state: StateId,
        /// For a state that forks share: it stays as it is, and if the actions have any effect the result gets this name.
        branch: Option<StateId>,
        actions: Vec<Action>,
        queries: Vec<Arc<Query>>,
        /// So many of the last queries are answered only if the module changes.
        known: usize,
        advisor: Option<Arc<Advisor>>,
    } -> (Effect, Amendments, Vec<Result<Value>>);
    /// Takes a step on a copy of the state, and answers a query about the result and the passes' remarks.
    review: Review { state: StateId, actions: Vec<Action>, query: Arc<Query> } -> Result<Value>;
    /// The inliner's question with this number in `action` on a copy of the state, once the earlier ones in
    /// `overruled` have had the other answer than LLVM's. The inliner waits there, in case the next is asked for.
    nth_call: NthCall { state: StateId, action: Action, overruled: Vec<u32>, nth: u32 } -> Option<CallSite>;
    /// Two states of a program that have the same give the same value in any deterministic space of the module.
    identify: Identify { state: StateId } -> Digest;
    /// The names of the functions that the module defines.
    functions: Functions { state: StateId } -> Vec<String>;
    function_text: FunctionText { state: StateId, name: String } -> String;
    interface: Interface { state: StateId } -> Vec<Global>;
    build: Build { state: StateId } -> ();
    /// Builds the state, and runs the run command.
    run: Run { state: StateId } -> Outcome;
    /// Whether a plugin has had the state built, so that what it measured may depend on the user's other files.
    was_built: WasBuilt { state: StateId } -> bool;
    /// As `Run`, but it is an error unless the outcome depends on what was built.
    run_reference: RunReference { state: StateId } -> Outcome;
    export: Export { state: StateId, format: Format } -> ByteBuf;
    split: Split { state: StateId, planner: Planner } -> Vec<Piece>;
    /// The reply is the bitcode of the whole.
    merge: Merge { pieces: Vec<Arc<Input>> } -> ByteBuf;
    /// Clang's pipeline for the state's program, as clang prints it.
    clang_pipeline: ClangPipeline { state: StateId, level: Level } -> String;
    /// One `opt -passes` text that does what these actions do to the state's program.
    join_actions: JoinActions { state: StateId, actions: Vec<Action> } -> String;

    /// The program's start module with the attributes of a level, as bitcode, unless it has them already.
    at_level: AtLevel { state: StateId, level: Level } -> Option<ByteBuf>;
    survey: Survey { state: StateId, level: Level, whole: Option<Visibility> } -> Box<Outline>;
    /// Compiles the state's program from its start, under the preconditions and the guards, and observes the result.
    compile: Compile {
        state: StateId,
        setup: Setup,
        choices: Choices,
        scrutiny: Scrutiny,
        /// Reuses nothing that an earlier compile made, to show whether the result can be repeated.
        afresh: bool,
        queries: Vec<Arc<Query>>,
    } -> Compiled;
    /// These choices, with the advisor's answers in place of any that they had.
    consult: Consult { state: StateId, setup: Setup, choices: Choices, advisor: Arc<Advisor> } -> Choices;
    /// The functions of the module that these choices give the back end.
    list_bodies: ListBodies { state: StateId, setup: Setup, choices: Choices } -> Vec<(Name, Body)>;
    /// Lowers only these of them, to price them. No object comes of it, so no guard looks at it.
    lower_part: LowerPart { state: StateId, setup: Setup, choices: Choices, names: Vec<Name> } -> Vec<(Name, Code)>;
    /// Observes the module that these choices make, with `object` for its `$OBJ`.
    measure: Measure {
        state: StateId,
        setup: Setup,
        choices: Choices,
        object: Bytes,
        queries: Vec<Arc<Query>>,
    } -> Vec<Value>;
    /// Does the work of a later [`Compile`] under full scrutiny, but for its guards. Nothing leaves the worker.
    prepare: Prepare { state: StateId, setup: Setup, choices: Choices } -> ();
    /// A whole program with no choices, and with an empty definition for each symbol that it hides.
    stand_ins: StandIns { state: StateId, setup: Setup } -> Bytes;
    inspect: Inspect { bitcode: Bytes } -> Traits;
    symbols: Symbols { object: Bytes } -> Linkage;
    /// Makes these symbols of the object local.
    localise: Localise { object: Bytes, names: Vec<String> } -> Bytes;
    /// Hashes what a linked image loads.
    hash_image: HashImage { image: Bytes } -> Digest;
}

impl Step {
    /// On a state that no fork shares, with no advisor, and with every query answered.
    pub fn plain(state: StateId, actions: Vec<Action>, queries: Vec<Arc<Query>>) -> Self {
        Self { state, branch: None, actions, queries, known: 0, advisor: None }
    }
}
