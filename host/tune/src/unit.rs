//! One object to tune: its sources, its compiler and its baseline.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use irgym::Program;
use irgym_process::{Scratch, text};
use irgym_protocol::tune::{Linkage, Visibility};
use irgym_protocol::{Commands, Error, Result};

use crate::Options;
use crate::compiler::{Compiler, clang_object, front_end};
use crate::cost::{Cost, Measured};
use crate::recipe::SourceRecord;
use crate::settings::Settings;
use crate::source::Source;
use crate::workers::{Bytes, Workers};

/// What clang alone can do for a unit.
pub(crate) struct Loaded {
    sources: Vec<Source>,
    program: Program,
    object: Option<Bytes>,
    pub elapsed: Duration,
}

/// A unit whose baseline has not been measured yet.
pub(crate) struct Compiled {
    sources: Vec<Source>,
    pub compiler: Compiler,
    pub object: Bytes,
    module: Option<Bytes>,
}

pub(crate) struct Unit {
    pub sources: Vec<Source>,
    pub records: Vec<SourceRecord>,
    pub object_name: String,
    pub compiler: Compiler,
    pub baseline: Measured,
    pub baseline_object: Bytes,
    pub baseline_module: Option<Bytes>,
    /// What a candidate has to define, and all that it may need.
    pub linkage: Linkage,
}

impl Loaded {
    pub fn new(sources: &[Source], cost: &Cost, options: &Options) -> Result<Self> {
        let (started, timeout) = (Instant::now(), options.settings().timeout);
        let program = front_end(sources, cost.level, timeout)?;
        let input = sources[0].clang_input().filter(|_| !options.whole_program);
        let object = input.map(|input| clang_object(&sources[0], &input, cost.level, timeout)).transpose()?;
        Ok(Self { sources: sources.into(), program, object, elapsed: started.elapsed() })
    }

    pub fn compiler(&self, workers: &Workers, cost: &Cost, options: &Options) -> Result<Compiler> {
        let whole = options.whole_program.then(|| Visibility { exports: options.exports.clone(), wrapped: Vec::new() });
        Compiler::new(workers, self.program.clone(), cost.level, whole)
    }

    pub fn compile(&self, compiler: Compiler, workers: &Workers, cost: &Cost, options: &Options) -> Result<Compiled> {
        let cannot = |error: Error| error.context(format_args!("cannot make the baseline of {}", self.program.name()));
        let needs_plain = self.object.is_none() || (cost.reads_module && compiler.survey.pipeline.is_some());
        let plain = needs_plain.then(|| compiler.compile(workers, &Settings::default())).transpose().map_err(cannot)?;
        let object = match &self.object {
            Some(object) => object.clone(),
            None if options.whole_program => compiler.lto_object(options.settings().timeout).map_err(cannot)?,
            None => plain.as_ref().expect("it was needed").object.clone(),
        };
        Ok(Compiled { sources: self.sources.clone(), compiler, object, module: plain.and_then(|plain| plain.module) })
    }
}

impl Compiled {
    /// `exports` are the user's own.
    pub fn measure(&self, workers: &Workers, cost: &Cost, exports: &[String]) -> Result<(Measured, Linkage)> {
        let Self { compiler, module, object, .. } = self;
        let measure = |object: &Bytes| {
            let measured = cost.measure(workers, &compiler.program, module.clone(), object.clone());
            measured.map_err(|error| {
                error.context(format_args!("cannot measure {} for {}", cost.name, compiler.program.name()))
            })
        };
        let baseline = measure(object)?;
        let mut linkage = baseline.linkage.clone();
        if compiler.whole.is_some() {
            // LTO keeps inline functions and the entry point that a plain compile is free to drop.
            let plain = measure(&compiler.compile(workers, &Settings::default())?.object)?.linkage;
            linkage.undefined.extend(plain.undefined);
            linkage.undefined.sort();
            linkage.defined = plain.defined;
            if let Some(missing) = exports.iter().find(|name| !linkage.defined.contains(name)) {
                return Err(Error::usage(format_args!("cannot export {missing}: no source defines it")));
            }
        }
        Ok((baseline, linkage))
    }

    /// `taken` has the names of the objects so far.
    pub fn into_unit(
        self,
        (baseline, linkage): (Measured, Linkage),
        root: &Path,
        taken: &mut HashSet<String>,
    ) -> Result<Unit> {
        let Self { sources, compiler, object, module } = self;
        let records = sources.iter().map(|source| SourceRecord::of(source, root)).collect::<Result<Vec<_>>>()?;
        let stem = Path::new(&records[0].path).file_stem().unwrap_or_default().to_string_lossy();
        let stem = if compiler.whole.is_some() { "program" } else { &stem };
        let mut names = [format!("{stem}.o")].into_iter().chain((2..).map(|number| format!("{stem}-{number}.o")));
        let object_name = names.find(|name| taken.insert(name.clone())).expect("there is no end of names");
        Ok(Unit {
            sources,
            records,
            object_name,
            compiler,
            baseline,
            baseline_object: object,
            baseline_module: module,
            linkage,
        })
    }
}

impl Unit {
    pub fn name(&self) -> String {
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

pub(crate) fn write_all(scratch: &Scratch, prefix: &str, objects: &[Bytes]) -> Result<Vec<String>> {
    objects.iter().enumerate().map(|(index, object)| scratch.write(&format!("{prefix}{index}.o"), object)).collect()
}
