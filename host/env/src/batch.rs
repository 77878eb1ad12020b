//! Measures many programs, each by itself.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Arc;

use irgym_protocol::{Action, Error, ErrorKind, Result, Space, Value};

use crate::{Engine, Env, InOrder, Pool, Program, ProgramSpec};

/// The rows of [`Batch::run`].
pub type Rows<I> = InOrder<I, Row>;

/// What to do with each of many programs.
#[derive(Clone)]
pub struct Batch {
    engine: Engine,
    spaces: Vec<(String, Space)>,
    actions: Vec<Action>,
    options: BTreeMap<String, String>,
}

/// What became of one program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    pub program: String,
    /// One for each space. A space that failed leaves the others as they are.
    pub values: Vec<Option<Arc<Value>>>,
    /// The first thing that went wrong.
    pub error: Option<Error>,
}

/// A program that is yet to be loaded, under the name that its row gets.
pub struct Task {
    pub name: String,
    /// An error becomes the row's.
    pub spec: Result<ProgramSpec>,
}

impl Batch {
    /// Fails at once on a name that is no space.
    pub fn new(engine: &Engine, spaces: &[impl AsRef<str>], actions: &[Action]) -> Result<Self> {
        let mut known: Vec<(String, Space)> = Vec::new();
        for name in spaces.iter().map(AsRef::as_ref) {
            let observation = engine.catalog()?.observation(name)?;
            if ["program", "error"].contains(&name) {
                let plugin = &observation.plugin().manifest.name;
                return Err(Error::usage(format_args!("every row has a column named {name}: write {plugin}:{name}")));
            }
            if known.iter().all(|(other, _)| other != name) {
                known.push((name.into(), observation.space().clone()));
            }
        }
        Ok(Self { engine: engine.clone(), spaces: known, actions: actions.into(), options: BTreeMap::new() })
    }

    /// Sets options of spaces or plugins, over those of the engine.
    pub fn with_options(self, options: BTreeMap<String, String>) -> Result<Self> {
        options.keys().try_for_each(|key| self.engine.catalog()?.check_option(key))?;
        Ok(Self { options, ..self })
    }

    /// The spaces by the names that were asked for, each once, in the order of [`Row::values`].
    pub fn spaces(&self) -> &[(String, Space)] {
        &self.spaces
    }

    /// Measures one program on this thread.
    ///
    /// What is wrong with the program goes in the row. The error is for what would go wrong with any other too:
    /// a mistyped pass, a missing tool, a full disk, Ctrl-C.
    pub fn measure(&self, name: String, program: Result<Program>) -> Result<Row> {
        self.measure_on(&self.engine, name, program)
    }

    fn measure_on(&self, engine: &Engine, name: String, program: Result<Program>) -> Result<Row> {
        let names: Vec<&str> = self.spaces.iter().map(|(name, _)| &**name).collect();
        let step = program.and_then(|program| {
            let mut env = Env::on(engine, program)?;
            self.options.iter().try_for_each(|(key, value)| env.set_option(key, value))?;
            env.step_with(&self.actions, &names, &[])
        });
        let results = step.map_or_else(|error| vec![Err(error); names.len().max(1)], |step| step.observations);
        let mut errors = results.iter().filter_map(|result| result.as_ref().err());
        let is_general =
            |error: &&Error| matches!(error.kind, ErrorKind::Usage | ErrorKind::System | ErrorKind::Interrupted);
        if let Some(error) = errors.clone().find(is_general) {
            return Err(error.clone());
        }
        let error = errors.next().cloned();
        Ok(Row { program: name, values: results.into_iter().take(names.len()).map(Result::ok).collect(), error })
    }

    /// Measures the programs on up to `jobs` threads, each with its own worker. Rows come in the tasks' order, and
    /// tasks are taken only a little ahead of them.
    pub fn run<I: Iterator<Item = Task>>(&self, tasks: I, jobs: NonZero<usize>) -> Rows<I> {
        let batch = self.clone();
        Pool::new(&self.engine, jobs.get()).stream(tasks, move |engine, Task { name, spec }| {
            batch.measure_on(engine, name, spec.and_then(|spec| spec.load()))
        })
    }
}
