use std::collections::HashMap;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use irgym_llvm::{advice, object, registry, targets};
use irgym_process::Finished;
use irgym_protocol::ask::{self, Answers, Reply};
use irgym_protocol::choices::{Choices, Name};
use irgym_protocol::compile::{Body, Bytes, Code, Compiled, Linkage, Outline, Setup};
use irgym_protocol::split::Piece;
use irgym_protocol::{
    Amendments, Call, CallSite, Digest, Effect, Error, Global, Limits, Outcome, PassInfo, Plugin, ProgramInfo, Query,
    Result, StateId, Value, WorkerInfo,
};
use irgym_toolchain::build::Site;
use lru::LruCache;
use serde_bytes::ByteBuf;

use crate::compile::{self, Compiler, Shelves};
use crate::counsel::Counsel;
use crate::plugins::Plugins;
use crate::program::Program;
use crate::state::State;
use crate::{interview, pipeline, split, watchdog};

/// Programs are kept after their states are gone, so that a reset need not send them again.
const KEPT_PROGRAMS: NonZero<usize> = NonZero::new(64).unwrap();
const KEPT_PROGRAM_BYTES: usize = 128 << 20;
const KEPT_VALUES: NonZero<usize> = NonZero::new(256).unwrap();

/// All that a worker holds.
pub struct Session {
    programs: LruCache<Digest, Rc<Program>>,
    states: HashMap<StateId, Rc<State>>,
    shelves: Rc<Shelves>,
    /// Of compiles, many of which come out the same.
    values: LruCache<Digest, Value>,
    plugins: Plugins,
    /// Those of the call under way.
    limits: Limits,
}

impl Default for Session {
    fn default() -> Self {
        Self {
            programs: LruCache::new(KEPT_PROGRAMS),
            states: HashMap::new(),
            shelves: Rc::default(),
            values: LruCache::new(KEPT_VALUES),
            plugins: Plugins::default(),
            limits: Limits::default(),
        }
    }
}

impl Answers for Session {
    fn info(&mut self, _: ask::Info) -> Result<WorkerInfo> {
        let inlining_features = advice::feature_names();
        Ok(WorkerInfo { llvm_version: targets::llvm_version(), targets: targets::names(), inlining_features })
    }

    fn list_passes(&mut self, _: ask::ListPasses) -> Result<Vec<PassInfo>> {
        Ok(registry::passes())
    }

    fn builtin_plugins(&mut self, _: ask::BuiltinPlugins) -> Result<Vec<Plugin>> {
        self.plugins.describe_builtins(self.limits)
    }

    fn describe_plugin(&mut self, request: ask::DescribePlugin) -> Result<Plugin> {
        self.plugins.describe(request.source, self.limits)
    }

    fn plugin_memory(&mut self, request: ask::PluginMemory) -> Result<u64> {
        Ok(self.plugins.peak_memory(request.plugin) as u64)
    }

    fn open(&mut self, ask::Open { state, program, data }: ask::Open) -> Result<Option<ProgramInfo>> {
        self.plugins.forget_outdated();
        let opened = match (self.programs.get(&program), data) {
            (Some(known), _) => State::start(known.clone()),
            (None, Some(data)) => State::load(&data, program)?,
            (None, None) => return Ok(None),
        };
        self.keep_program(program, opened.program.clone());
        let info = ProgramInfo { triple: opened.program.triple.clone() };
        self.states.insert(state, opened.into());
        Ok(Some(info))
    }

    fn step(&mut self, request: ask::Step) -> Result<(Effect, Amendments, Vec<Result<Value>>)> {
        let ask::Step { state: id, branch, actions, queries, known, advisor } = request;
        // It is put back only on success, since a failed pipeline may leave the module half changed.
        let mut state = self.states.remove(&id).ok_or_else(|| unknown(id))?;
        // The side that steps gets the module, and the other its bitcode, which it may never need to parse.
        if branch.is_some() {
            self.states.insert(id, state.fork()?.into());
        }
        let counsel =
            advisor.as_ref().map(|it| Counsel::new(&mut self.plugins, it, state.program.clone(), self.limits));
        let (effect, amendments) =
            Rc::get_mut(&mut state).expect("plugins hold a state only during a call").apply(&actions, counsel)?;
        let asked = queries.len().saturating_sub(if effect == Effect::Changed { 0 } else { known });
        let values = queries[..asked].iter().map(|query| self.plugins.observe(&state, query, self.limits)).collect();
        self.states.insert(branch.filter(|_| effect != Effect::Nothing).unwrap_or(id), state);
        Ok((effect, amendments, values))
    }

    fn review(&mut self, ask::Review { state, actions, query }: ask::Review) -> Result<Result<Value>> {
        let reviewed = self.state(state)?.reviewed(&actions)?.into();
        Ok(self.plugins.observe(&reviewed, &query, self.limits))
    }

    fn nth_call(&mut self, request: ask::NthCall) -> Result<Option<CallSite>> {
        let mut released = Vec::new();
        let held = interview::hold(self.state(request.state)?, request, &mut released);
        self.release(released);
        held.map(|()| None)
    }

    fn identify(&mut self, request: ask::Identify) -> Result<Digest> {
        let state = self.state(request.state)?;
        Ok(Digest::of_value(&(Digest::of(state.bitcode()?), state.program.level)))
    }

    fn functions(&mut self, request: ask::Functions) -> Result<Vec<String>> {
        Ok(self.state(request.state)?.module()?.definitions())
    }

    fn function_text(&mut self, request: ask::FunctionText) -> Result<String> {
        self.state(request.state)?.function_text(&request.name)
    }

    fn interface(&mut self, request: ask::Interface) -> Result<Vec<Global>> {
        let module = self.state(request.state)?.module()?;
        Ok(watchdog::in_llvm("listing its symbols", || module.interface()))
    }

    fn build(&mut self, request: ask::Build) -> Result<()> {
        self.state(request.state)?.artifact().map(drop)
    }

    fn run(&mut self, request: ask::Run) -> Result<Outcome> {
        self.state(request.state)?.artifact()?.run_by(Site::run_again).map(outcome)
    }

    fn run_reference(&mut self, request: ask::RunReference) -> Result<Outcome> {
        self.state(request.state)?.artifact()?.run_by(Site::run_reference).map(outcome)
    }

    fn was_built(&mut self, request: ask::WasBuilt) -> Result<bool> {
        Ok(self.state(request.state)?.was_built.get())
    }

    fn export(&mut self, request: ask::Export) -> Result<ByteBuf> {
        self.state(request.state)?.export(request.format).map(ByteBuf::from)
    }

    fn split(&mut self, request: ask::Split) -> Result<Vec<Piece>> {
        split::split(&self.plugins, self.state(request.state)?, &request.planner, self.limits)
    }

    fn merge(&mut self, request: ask::Merge) -> Result<ByteBuf> {
        split::merge(&request.pieces).map(ByteBuf::from)
    }

    fn clang_pipeline(&mut self, request: ask::ClangPipeline) -> Result<String> {
        self.state(request.state)?.program.lowering()?.pipeline(request.level)
    }

    fn join_actions(&mut self, request: ask::JoinActions) -> Result<String> {
        pipeline::of(&self.state(request.state)?.program, &request.actions)
    }

    fn at_level(&mut self, request: ask::AtLevel) -> Result<Option<ByteBuf>> {
        Ok(compile::at_level(&self.state(request.state)?.program, request.level)?.map(ByteBuf::from))
    }

    fn survey(&mut self, request: ask::Survey) -> Result<Box<Outline>> {
        compile::outline(&self.state(request.state)?.program, request.level, request.whole.as_ref()).map(Box::new)
    }

    fn compile(&mut self, request: ask::Compile) -> Result<Compiled> {
        let ask::Compile { state, setup, choices, scrutiny, afresh, queries } = request;
        let compiler = self.compiler(state, setup)?;
        let lowered =
            if afresh { compiler.compile_afresh(&choices, scrutiny) } else { compiler.compile(&choices, scrutiny) }?;
        let values = self.observe(compiler, choices, &lowered.object, &queries)?;
        Ok(Compiled { lowered: Rc::unwrap_or_clone(lowered), values })
    }

    fn consult(&mut self, ask::Consult { state, setup, choices, advisor }: ask::Consult) -> Result<Choices> {
        let compiler = self.compiler(state, setup)?;
        compiler.consult(&choices, Counsel::new(&mut self.plugins, &advisor, compiler.program.clone(), self.limits))
    }

    fn list_bodies(&mut self, request: ask::ListBodies) -> Result<Vec<(Name, Body)>> {
        Ok(self.compiler(request.state, request.setup)?.parted(&request.choices)?.bodies.clone())
    }

    fn lower_part(&mut self, request: ask::LowerPart) -> Result<Vec<(Name, Code)>> {
        self.compiler(request.state, request.setup)?.lower_part(&request.choices, &request.names)
    }

    fn measure(&mut self, ask::Measure { state, setup, choices, object, queries }: ask::Measure) -> Result<Vec<Value>> {
        self.observe(self.compiler(state, setup)?, choices, &object, &queries)
    }

    fn prepare(&mut self, request: ask::Prepare) -> Result<()> {
        self.compiler(request.state, request.setup)?.prepare(&request.choices)
    }

    fn stand_ins(&mut self, request: ask::StandIns) -> Result<Bytes> {
        self.compiler(request.state, request.setup)?.with_stand_ins()
    }

    fn inspect(&mut self, request: ask::Inspect) -> Result<irgym_protocol::compile::Traits> {
        watchdog::in_llvm("its reader", || Ok(irgym_llvm::Module::from_bitcode("a part", &request.bitcode)?.traits()))
    }

    fn symbols(&mut self, request: ask::Symbols) -> Result<Linkage> {
        watchdog::in_llvm("its object reader", || object::linkage(&request.object))
    }

    fn localise(&mut self, request: ask::Localise) -> Result<Bytes> {
        let object = watchdog::in_llvm("its object writer", || object::localise(&request.object, &request.names))?;
        Ok(Arc::new(object.into()))
    }

    fn hash_image(&mut self, request: ask::HashImage) -> Result<Digest> {
        Ok(watchdog::in_llvm("its object reader", || object::image(&request.image)))
    }
}

impl Session {
    pub fn handle(&mut self, Call { release, timeout, limits, request }: Call) -> Result<Reply> {
        self.release(release);
        watchdog::set_timeout(timeout);
        self.limits = limits;
        self.answer(request)
    }

    fn release(&mut self, states: Vec<StateId>) {
        for state in states {
            self.states.remove(&state);
        }
    }

    fn state(&self, id: StateId) -> Result<&Rc<State>> {
        self.states.get(&id).ok_or_else(|| unknown(id))
    }

    fn compiler(&self, state: StateId, setup: Setup) -> Result<Compiler> {
        Ok(Compiler { shelves: self.shelves.clone(), program: self.state(state)?.program.clone(), setup })
    }

    /// Answers queries about the module that the choices make, and its object.
    fn observe(
        &mut self,
        compiler: Compiler,
        choices: Choices,
        object: &Bytes,
        queries: &[Arc<Query>],
    ) -> Result<Vec<Value>> {
        let subject = Digest::of_value(&(compiler.module_key(&choices)?, object));
        let state =
            Rc::new(State::compiled(compiler.program.clone(), object.to_vec(), move || compiler.module(&choices)));
        let value = |query: &Arc<Query>| {
            let key = Digest::of_value(&(subject, query));
            if let Some(known) = self.values.get(&key) {
                return Ok(known.clone());
            }
            let value = self.plugins.observe(&state, query, self.limits)?;
            if self.plugins.is_deterministic(query) {
                self.values.put(key, value.clone());
            }
            Ok(value)
        };
        queries.iter().map(value).collect()
    }

    fn keep_program(&mut self, digest: Digest, program: Rc<Program>) {
        self.programs.put(digest, program);
        let bytes = |programs: &LruCache<_, Rc<Program>>| programs.iter().map(|(_, kept)| kept.bytes()).sum::<usize>();
        while self.programs.len() > 1 && bytes(&self.programs) > KEPT_PROGRAM_BYTES {
            self.programs.pop_lru();
        }
    }
}

fn outcome(finished: Finished) -> Outcome {
    Outcome { status: finished.status.code().unwrap_or(-1), stdout: finished.stdout.digest() }
}

fn unknown(id: StateId) -> Error {
    Error::system(format_args!("the worker has no state {id}"))
}
