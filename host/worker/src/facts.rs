//! What a plugin can reach during one call: the module, its objects, and the user's commands.

use std::rc::Rc;
use std::time::{Duration, Instant};

use irgym_llvm::Module;
use irgym_llvm::advice::Question;
use irgym_protocol::{Error, ErrorKind, Notice, Result, Value};
use irgym_sandbox::bindings::irgym::core::types;
use irgym_toolchain::build::Site;
use wasmtime::component::Resource;
use wasmtime::{bail, format_err};

use crate::build::Artifact;
use crate::link;
use crate::state::State;

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "observer",
    imports: { default: trappable },
    with: {
        "irgym:core/types": irgym_sandbox::bindings::irgym::core::types,
        "irgym:core/log": irgym_sandbox::bindings::irgym::core::log,
    },
});

use irgym::build::{commands, objects};
use irgym::spaces::others;

/// For one call. Lowering and commands are not charged to the plugin's time, so their number is what bounds it.
const MAX_BUILDS: usize = 100;
const MAX_RUNS: usize = 1000;
const MAX_TABLES: usize = 100;
/// Past so many columns of analyses, it is asking for the same again, and is charged.
const FREE_ANALYSES: usize = 32;

/// A result for the plugin, inside one that traps it.
pub type Answer<T> = wasmtime::Result<Result<T, types::Error>>;

/// The data of a plugin's store. It has a `Visit` only while a call is under way.
#[derive(Default)]
pub struct Facts {
    visit: Option<Visit>,
    unbilled: Duration,
}

/// One call's view of a state.
pub struct Visit {
    pub state: Rc<State>,
    pub commands_granted: bool,
    /// Whether a build that has already run on this module will do.
    pub reuse_builds: bool,
    /// The last failure that the plugin was told of. If the plugin passes it on, it keeps its kind.
    pub last_error: Option<Error>,
    /// A failure that says nothing of the program, such as a full disk. Whatever the plugin makes of it is no answer.
    pub fault: Option<Error>,
    /// The spaces that the plugin has said it reads.
    pub others: Vec<(String, Result<Value>)>,
    /// What an advisor is being asked.
    pub question: Option<Question>,
    /// A handle is an index into these.
    artifacts: Vec<Rc<Artifact>>,
    builds: usize,
    runs: usize,
    tables: usize,
    analyses: usize,
}

impl Visit {
    /// A visit that may read the module and its objects, and no more.
    pub fn new(state: Rc<State>) -> Self {
        Self {
            state,
            commands_granted: false,
            reuse_builds: false,
            last_error: None,
            fault: None,
            artifacts: Vec::new(),
            builds: 0,
            runs: 0,
            tables: 0,
            analyses: 0,
            others: Vec::new(),
            question: None,
        }
    }

    /// Fails unless the plugin may use the build.
    pub fn start_build(&self) -> Result<()> {
        if !self.commands_granted {
            return Err(Error::denied("the plugin has not been granted the program's build and run commands")
                .note("give them with --build and --run (`build=` and `run=` in Python)"));
        }
        self.state.was_built.set(true);
        Ok(())
    }
}

impl Facts {
    pub fn begin(&mut self, visit: Visit) {
        self.visit = Some(visit);
    }

    pub fn end(&mut self) -> Option<Visit> {
        self.visit.take()
    }

    pub fn visit(&mut self) -> wasmtime::Result<&mut Visit> {
        self.visit.as_mut().ok_or_else(|| format_err!("it asked for the module while starting, before there is one"))
    }

    pub fn module(&mut self) -> wasmtime::Result<&Module> {
        Ok(self.visit()?.state.module()?)
    }

    /// Does work that has its own timeout, and reports a failure to the plugin as a value.
    pub fn answer<T>(&mut self, work: impl FnOnce(&mut Visit) -> Result<T>) -> Answer<T> {
        let started = Instant::now();
        let visit = self.visit()?;
        let result = work(visit).map_err(|error| {
            if matches!(error.kind, ErrorKind::System | ErrorKind::Usage | ErrorKind::Interrupted) {
                visit.fault.get_or_insert_with(|| error.clone());
            }
            types::Error::from(&*visit.last_error.insert(error))
        });
        self.unbilled += started.elapsed();
        Ok(result)
    }

    /// A column that takes LLVM some work, which has its own timeout. A failure stops the plugin.
    pub fn worked_out<T>(&mut self, column: impl Fn(&State) -> Result<T>) -> wasmtime::Result<T> {
        let started = Instant::now();
        let visit = self.visit()?;
        visit.analyses += 1;
        let (result, is_free) = (column(&visit.state), visit.analyses <= FREE_ANALYSES);
        self.unbilled += if is_free { started.elapsed() } else { Duration::ZERO };
        Ok(result?)
    }

    pub fn spend_table(&mut self) -> wasmtime::Result<()> {
        spend(&mut self.visit()?.tables, MAX_TABLES, "columns of machine code")
    }

    fn object(&mut self, lower: fn(&State) -> Result<&Vec<u8>>) -> Answer<Vec<u8>> {
        spend(&mut self.visit()?.builds, MAX_BUILDS, "objects and artifact handles")?;
        let state = self.visit()?.state.clone();
        Ok(self.answer(|_| lower(&state))?.cloned())
    }

    fn build_with(&mut self, build: fn(&Visit) -> Result<Rc<Artifact>>) -> Answer<Resource<commands::Artifact>> {
        spend(&mut self.visit()?.builds, MAX_BUILDS, "objects and artifact handles")?;
        self.answer(|visit| {
            visit.start_build()?;
            let artifact = build(visit)?;
            visit.artifacts.push(artifact);
            Ok(Resource::new_own(visit.artifacts.len() as u32 - 1))
        })
    }

    fn artifact(&mut self, handle: &Resource<commands::Artifact>) -> wasmtime::Result<Rc<Artifact>> {
        let artifact = self.visit()?.artifacts.get(handle.rep() as usize).cloned();
        artifact.ok_or_else(|| format_err!("it used an artifact from an earlier call"))
    }
}

impl irgym_sandbox::Host for Facts {
    fn notify(&mut self, notice: Notice) {
        link::notify(notice);
    }

    fn unbilled(&self) -> Duration {
        self.unbilled
    }
}

impl objects::Host for Facts {
    fn optimised(&mut self) -> Answer<Vec<u8>> {
        self.object(State::object)
    }

    fn unoptimised(&mut self) -> Answer<Vec<u8>> {
        self.object(State::unoptimised_object)
    }
}

impl others::Host for Facts {
    fn read(&mut self, space: String) -> Answer<types::Value> {
        let unlisted = || Error::plugin(format_args!("it cannot read {space:.200}, which its hint `reads` lacks"));
        let other = self.visit()?.others.iter().find(|(name, _)| *name == space).map(|(_, value)| value.clone());
        match other {
            Some(value) => {
                self.answer(|_| Ok(value.map_err(|it| it.context(format_args!("cannot read {space}")))?.into()))
            }
            None => Ok(Err((&unlisted()).into())),
        }
    }
}

impl commands::Host for Facts {
    fn has_build(&mut self) -> wasmtime::Result<bool> {
        Ok(self.visit()?.state.program.commands.build.is_some())
    }

    fn has_run(&mut self) -> wasmtime::Result<bool> {
        Ok(self.visit()?.state.program.commands.run.is_some())
    }

    fn build(&mut self) -> Answer<Resource<commands::Artifact>> {
        self.build_with(
            |Visit { state, reuse_builds, .. }| {
                if *reuse_builds { state.artifact().cloned() } else { state.build().map(Rc::new) }
            },
        )
    }

    fn build_start(&mut self) -> Answer<Resource<commands::Artifact>> {
        self.build_with(|visit| State::start(visit.state.program.clone()).build().map(Rc::new))
    }
}

impl commands::HostArtifact for Facts {
    fn bytes(&mut self, handle: Resource<commands::Artifact>) -> Answer<Vec<u8>> {
        Ok(self.artifact(&handle)?.bytes().map_err(|error| (&error).into()))
    }

    fn seconds(&mut self, handle: Resource<commands::Artifact>) -> wasmtime::Result<f64> {
        Ok(self.artifact(&handle)?.elapsed.as_secs_f64())
    }

    fn run(&mut self, handle: Resource<commands::Artifact>) -> Answer<commands::Outcome> {
        let artifact = self.artifact(&handle)?;
        spend(&mut self.visit()?.runs, MAX_RUNS, "runs")?;
        Ok(self.answer(|_| artifact.run_by(Site::run))?.map(|finished| commands::Outcome {
            status: finished.status.code().unwrap_or(-1),
            seconds: finished.elapsed.as_secs_f64(),
            output_digest: finished.stdout.digest().to_string(),
        }))
    }

    /// Artifacts go when the call ends.
    fn drop(&mut self, _: Resource<commands::Artifact>) -> wasmtime::Result<()> {
        Ok(())
    }
}

fn spend(count: &mut usize, limit: usize, what: &str) -> wasmtime::Result<()> {
    *count += 1;
    if *count > limit {
        bail!("it went past the limit of {limit} {what} in one call");
    }
    Ok(())
}
