//! Makes one object, as clang does or under settings. `tune` and `cc` both go through here, so they agree.

use std::sync::Arc;
use std::time::Duration;

use irgym::{MAX_INPUT_BYTES, Program, ProgramSpec};
use irgym_process::{Command, Scratch, tools};
use irgym_protocol::tune::{Extent, Linkage, Lowered, Plan, Reply, Request, Survey, Visibility};
use irgym_protocol::{Error, Level, Result};

use crate::choice::{Choice, Stage};
use crate::settings::Settings;
use crate::source::Source;
use crate::workers::{Bytes, Workers, unexpected};

#[derive(Clone)]
pub(crate) struct Compiler {
    pub program: Program,
    pub survey: Survey,
    pub level: Level,
    /// Present for a whole program.
    pub whole: Option<Visibility>,
}

/// Runs clang's front end on the sources of one object. They are linked, and lowered with the first one's flags.
pub(crate) fn front_end(sources: &[Source], level: Level, timeout: Duration) -> Result<Program> {
    let load = |source: &Source| {
        let mut spec = ProgramSpec::new([&source.input]);
        spec.flags = source.flags.iter().cloned().chain([format!("-{level}")]).collect();
        (spec.directory, spec.timeout) = (Some(source.directory.clone()), timeout);
        spec.load()
    };
    let programs = sources.iter().map(load).collect::<Result<Vec<_>>>()?;
    Ok(programs[0].linked_with(&programs[1..]).with_commands(Default::default()))
}

/// Real clang, with the user's flags and the level after them.
pub(crate) fn clang_object(source: &Source, input: &str, level: Level, timeout: Duration) -> Result<Bytes> {
    let scratch = Scratch::new()?;
    let flags: Vec<_> = source.flags.iter().map(String::as_str).collect();
    let (level, output) = (format!("-{level}"), scratch.word("baseline.o"));
    clang(
        &[&flags[..], &[&level, "-fno-lto", "-c", input, "-o", &output]].concat(),
        &source.directory,
        &scratch,
        timeout,
    )?;
    Ok(Arc::new(scratch.read("baseline.o", 4 * MAX_INPUT_BYTES)?.into()))
}

/// The user's pipeline, with its bare `instcombine` made safe.
pub(crate) fn safe_passes(passes: &str) -> String {
    irgym::Action::from(passes).to_string()
}

pub(crate) fn clang(
    arguments: &[&str],
    directory: &std::path::Path,
    scratch: &Scratch,
    timeout: Duration,
) -> Result<()> {
    let clang = tools::clang()?;
    let words = [&[&*clang], arguments, &["-w", "-Qunused-arguments", "-fno-crash-diagnostics"]].concat();
    Command::new("clang", &words).directory(directory).temporaries_in(scratch).run(timeout).map(drop)
}

/// A call that the baseline does not make may be to a function that the firmware does not have.
pub(crate) fn check_symbols(linkage: &Linkage, baseline: &Linkage) -> Result<()> {
    let is_new = |name: &String| baseline.undefined.binary_search(name).is_err();
    if linkage.defined != baseline.defined || linkage.undefined.iter().any(is_new) {
        return Err(Error::input("it defines or needs other symbols than clang's object does"));
    }
    Ok(())
}

impl Compiler {
    pub fn new(workers: &Workers, program: Program, level: Level, whole: Option<Visibility>) -> Result<Self> {
        let Reply::Survey(survey) = workers.call(&program, &Request::Survey { level })? else {
            return Err(unexpected());
        };
        Ok(Self { program, survey, level, whole })
    }

    /// Whether this program may be compiled with the choice.
    pub fn admits(&self, choice: &Choice) -> bool {
        match self.survey.restraint.as_ref().map(|restraint| restraint.extent) {
            _ if choice.is_retired() => false,
            Some(Extent::Everything) => false,
            Some(Extent::MiddleEnd) => !choice.runs_ir_passes(),
            None => true,
        }
    }

    pub fn admitted(&self, settings: &Settings) -> Settings {
        settings.keeping(|choice| self.admits(choice))
    }

    /// Whether some of the code takes no choice. Stock tools cannot leave it out.
    pub fn spares_code(&self) -> bool {
        self.survey.restraint.is_some() || self.survey.functions.iter().any(|function| function.is_special)
    }

    /// What clang must be told so as to lower IR for the ISA and ABI that it records.
    pub fn recorded_flags(&self) -> Vec<&str> {
        self.survey.recorded_flags.iter().flat_map(|word| ["-Xclang", word]).collect()
    }

    pub fn hides_symbols(&self) -> bool {
        self.whole.as_ref().is_some_and(|whole| !whole.exports.is_empty())
    }

    pub fn start_bytes(&self) -> usize {
        self.program.data().inputs.iter().map(|input| input.bytes.len()).sum()
    }

    /// The middle end as `opt -passes` text, or `None` if the flags need clang's own back end.
    pub fn pipeline(&self, settings: &Settings, slot: impl Fn(&str) -> String) -> Option<String> {
        let pipeline = settings.pipeline(self.survey.pipeline.as_ref()?, slot);
        Some(if self.hides_symbols() { format!("globaldce,{pipeline}") } else { pipeline })
    }

    pub fn check_passes(&self, workers: &Workers, passes: &str) -> Result<()> {
        workers.call(&self.program, &Request::Parse { pipeline: format!("module({})", safe_passes(passes)) }).map(drop)
    }

    pub fn optimise(&self, workers: &Workers, settings: &Settings) -> Result<Bytes> {
        self.middle_end(workers, settings, false)
    }

    fn middle_end(&self, workers: &Workers, settings: &Settings, with_stand_ins: bool) -> Result<Bytes> {
        let is_used = |kind: &str| settings.parts().any(|(_, choice)| choice.kind() == kind);
        let pipeline =
            self.pipeline(settings, |kind| if is_used(kind) { format!("slot-{kind}") } else { String::new() });
        let pipeline = pipeline.ok_or_else(|| {
            Error::input("one of its flags needs clang's own back end, as -mllvm, -fsanitize, -fstack-usage and -gsplit-dwarf do")
        })?;
        let (level, plan, whole) = (self.level, settings.plan(Stage::Middle), self.whole.clone());
        match workers.call(&self.program, &Request::Optimise { level, pipeline, plan, whole, with_stand_ins })? {
            Reply::Optimised(module) => Ok(module),
            _ => Err(unexpected()),
        }
    }

    /// The back end guards and audits the code unless its plan is empty, so it is empty only for clang's own compile.
    pub fn back_plan(&self, settings: &Settings) -> Plan {
        let mut plan = settings.plan(Stage::Back);
        plan.extend((!settings.is_empty() || self.whole.is_some()).then(|| ("".into(), "guards:on".into())));
        plan
    }

    pub fn lower(&self, workers: &Workers, module: Bytes, settings: &Settings, keep_module: bool) -> Result<Lowered> {
        let request = Request::Lower { level: self.level, module, plan: self.back_plan(settings), keep_module };
        match workers.call(&self.program, &request)? {
            Reply::Lowered(lowered) => Ok(lowered),
            _ => Err(unexpected()),
        }
    }

    pub fn compile(&self, workers: &Workers, settings: &Settings) -> Result<Lowered> {
        self.lower(workers, self.optimise(workers, settings)?, settings, true)
    }

    /// The object for a build, under the guard on symbols that a search's candidates are under.
    pub fn replay(&self, workers: &Workers, settings: &Settings) -> Result<Bytes> {
        let object = |settings| self.lower(workers, self.optimise(workers, settings)?, settings, false);
        let (tuned, plain) = (object(settings)?.object, Settings::default());
        if !settings.is_empty() {
            check_symbols(&self.linkage(workers, &tuned)?, &self.linkage(workers, &object(&plain)?.object)?)?;
        }
        Ok(tuned)
    }

    /// A whole program with no choices, and with an empty definition for each symbol that it hides.
    pub fn with_stand_ins(&self, workers: &Workers) -> Result<Bytes> {
        let plain = Settings::default();
        Ok(self.lower(workers, self.middle_end(workers, &plain, true)?, &plain, false)?.object)
    }

    pub fn linkage(&self, workers: &Workers, object: &Bytes) -> Result<Linkage> {
        match workers.call(&self.program, &Request::Linkage { object: object.clone() })? {
            Reply::Linkage(linkage) => Ok(linkage),
            _ => Err(unexpected()),
        }
    }
}
