//! One object to tune: its sources, its compiler and its baseline.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use irgym::{Pool, Program};
use irgym_process::{Scratch, text};
use irgym_protocol::choices::Choices;
use irgym_protocol::compile::{Bytes, Setup, Visibility};
use irgym_protocol::{Commands, Digest, Error, ErrorKind, Query, Result, Value};

use super::compiler::{Compiler, Parts};
use super::cost::{Cost, Limit, Measured};
use crate::image::subject::Subject;
use crate::options::Options;
use crate::recipe::SourceRecord;
use crate::source::Source;

/// What clang alone can do for a unit.
pub(crate) struct Loaded {
    sources: Vec<Source>,
    parts: Parts,
    object: Option<Bytes>,
    pub elapsed: Duration,
}

/// A unit whose baseline has not been measured yet.
pub(crate) struct Compiled {
    sources: Vec<Source>,
    pub compiler: Compiler,
    pub object: Bytes,
}

pub(crate) struct Unit {
    pub sources: Vec<Source>,
    pub records: Vec<SourceRecord>,
    /// The output folder gives it.
    pub object_name: String,
    pub compiler: Compiler,
    pub baseline: Measured,
    pub baseline_object: Bytes,
    /// Present for a record. The unit then has no `sources`.
    pub image: Option<Subject>,
}

impl Loaded {
    pub fn new(sources: &[Source], cost: &Cost, options: &Options) -> Result<Self> {
        let (started, timeout) = (Instant::now(), options.settings().timeout);
        let sources = sources.iter().map(|source| source.at_level(cost.level, timeout)).collect::<Result<Vec<_>>>()?;
        let parts = Parts::load(&sources, timeout)?;
        let object = if options.whole_program { None } else { sources[0].clang_object(timeout)? };
        Ok(Self { sources, parts, object, elapsed: started.elapsed() })
    }

    pub fn compiler(&self, pool: &Arc<Pool>, cost: &Cost, options: &Options) -> Result<Compiler> {
        let whole = options.whole_program.then(|| Visibility { exports: options.exports.clone(), wrapped: Vec::new() });
        let (mut parts, setup) =
            (self.parts.clone(), Setup { level: cost.level, whole, reference: self.object.clone(), sketch: None });
        let sets_level = parts.set_level(pool, cost.level)?;
        Ok(Compiler { sets_level, ..Compiler::new(pool, parts.linked(), setup)? })
    }

    /// Makes the baseline's object, where no compiler has: the level with no choices, or for a whole program, LTO.
    pub fn compile(&self, compiler: Compiler, options: &Options) -> Result<Compiled> {
        let cannot =
            |error: Error| error.context(format_args!("cannot make the baseline of {}", compiler.program.name()));
        let plain = || compiler.compile(&Choices::default()).map(|plain| plain.object).map_err(cannot);
        let object = match self.sources[0].own_object.as_ref().or(self.object.as_ref()) {
            Some(object) => object.clone(),
            None if options.whole_program => {
                let object = compiler.lto_object(options.settings().timeout).map_err(cannot)?;
                let is_clangs_alone = compiler.outline.pipeline.is_err();
                let defined = compiler.defined_in(&if is_clangs_alone { object.clone() } else { plain()? })?;
                if let Some(missing) = options.exports.iter().find(|name| !defined.contains(name)) {
                    return Err(Error::usage(format_args!("cannot export {missing}: no source defines it")));
                }
                object
            }
            None => plain()?,
        };
        Ok(Compiled { sources: self.sources.clone(), compiler, object })
    }
}

impl Compiled {
    /// Whether measuring the cost starts a build. A plugin's imports cannot say, as they are those of all its spaces.
    pub fn is_built_for(&self, cost: &Cost, has_run: bool) -> Result<bool> {
        let scratch = Scratch::new()?;
        // It leaves a mark, and fails for lack of an output.
        let build = text::shell_join(["sh", "-c", ": > \"$0\"", &scratch.word("mark")]);
        let commands = Commands { run: has_run.then(|| build.clone()), build: Some(build) };
        let compiler = Compiler { program: self.compiler.program.with_commands(commands), ..self.compiler.clone() };
        match compiler.observe(&Choices::default(), &self.object, &cost.queries[..1]) {
            Err(error) if matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) => Err(error),
            _ => Ok(scratch.size("mark").is_some()),
        }
    }

    pub fn measure(&self, cost: &Cost) -> Result<Measured> {
        let measured = self.compiler.observe(&Choices::default(), &self.object, &cost.queries);
        measured.and_then(|values| cost.read(&values)).map_err(|error| {
            error.context(format_args!("cannot measure {} for {}", cost.name, self.compiler.program.name()))
        })
    }

    pub fn into_unit(self, baseline: Measured, root: &Path) -> Result<Unit> {
        let Self { sources, compiler, object } = self;
        let records = sources.iter().map(|source| SourceRecord::of(source, root)).collect::<Result<Vec<_>>>()?;
        Ok(Unit {
            sources,
            records,
            object_name: String::new(),
            compiler,
            baseline,
            baseline_object: object,
            image: None,
        })
    }
}

impl Unit {
    /// The cost of an object that these choices have made.
    pub fn measure(&self, cost: &Cost, choices: &Choices, object: &Bytes) -> Result<Measured> {
        let measured = cost.read(&self.observe(choices, object, &cost.queries)?)?;
        let overflows = self.image.as_ref().map(|image| image.overflows(object)).transpose()?;
        Ok(Measured { overflows: overflows.unwrap_or_default(), ..measured })
    }

    pub fn observe(&self, choices: &Choices, object: &Bytes, queries: &[Arc<Query>]) -> Result<Vec<Value>> {
        match &self.image {
            Some(image) => image.observe(object, queries),
            None => self.compiler.observe(choices, object, queries),
        }
    }

    /// Which `--limit` an object is over. For one on IR, `compiler` makes an image's module.
    pub fn excess(
        &self,
        cost: &Cost,
        compiler: &Compiler,
        choices: &Choices,
        object: &Bytes,
    ) -> Result<Option<String>> {
        cost.excess(|Limit { query, is_of_module, .. }| match &self.image {
            Some(image) if *is_of_module && image.whole.is_err() => Ok(Vec::new()),
            Some(_) if *is_of_module => compiler.observe(choices, object, std::slice::from_ref(query)),
            _ => self.observe(choices, object, std::slice::from_ref(query)),
        })
    }

    pub fn name(&self) -> String {
        if let Some(image) = &self.image {
            return image.name.clone();
        }
        self.records.iter().map(|record| &*record.path).collect::<Vec<_>>().join(" ")
    }
}

/// The program with commands in which `$OBJ` is followed by the other objects, for a plugin that builds one module.
pub(crate) fn among(program: &Program, build: &[String], run: Option<&String>, others: &[String]) -> Program {
    let mut words = Vec::new();
    for word in build {
        let word = word.replace("${OBJ}", "$OBJ");
        if word == "$OBJ" {
            words.push(word);
            words.extend(others.iter().cloned());
        } else {
            words.push(word.replace("$OBJ", format!("$OBJ {}", others.join(" ")).trim_end()));
        }
    }
    program.with_commands(Commands { build: Some(text::shell_join(words)), run: run.cloned() })
}

/// Each is named by its contents, since a worker remembers what it has measured under a command.
pub(crate) fn write_all(scratch: &Scratch, objects: &[Bytes]) -> Result<Vec<String>> {
    let write =
        |(index, object): (usize, &Bytes)| scratch.write(&format!("{index}-{}.o", Digest::of(object).short()), object);
    objects.iter().enumerate().map(write).collect()
}
