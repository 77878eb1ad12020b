//! A stand-in for clang that compiles the files of a recipe as `tune` did.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use irgym::{Engine, Pool};
use irgym_process::{Command, Scratch, files, interrupt, tools};
use irgym_protocol::compile::{Bytes, Setup};
use irgym_protocol::{Error, ErrorKind, Notice, Result};

use crate::arguments::{Argument, Arguments};
use crate::evaluate::compiler::{Compiler, clang_object, front_end};
use crate::evaluate::whole::{self, Link};
use crate::recipe::{FileRecipe, Recipe, SourceRecord, left_out_note};
use crate::source::{Source, normalised};

/// Sources on the command line that the recipe makes one object of.
struct Job<'a> {
    file: &'a FileRecipe,
    /// Their places among the arguments.
    places: Vec<usize>,
    sources: Vec<Source>,
    is_edited: bool,
}

struct Driver<'a> {
    recipe: &'a Recipe,
    arguments: Arguments,
    settings: &'a irgym::Settings,
    pool: Arc<Pool>,
    directory: PathBuf,
    has_noted_left_out: Cell<bool>,
}

/// Does what clang does with these arguments, on this process's own streams, and returns its exit status.
pub fn cc(recipe: &Recipe, words: &[String], settings: &irgym::Settings) -> Result<ExitStatus> {
    let directory = files::current_directory()?;
    let pool = Pool::new(&Engine::without_plugins(settings.clone()), 1).into();
    let arguments = Arguments::parse(words, &directory);
    let driver = Driver { recipe, arguments, settings, pool, directory, has_noted_left_out: false.into() };
    let jobs = if driver.arguments.makes_objects() { driver.jobs()? } else { Vec::new() };
    if jobs.is_empty() {
        return clang(words);
    }
    if driver.arguments.uses_lto() {
        driver.note(format_args!("with -flto the linker generates the code, so the recipe is not used"));
        return clang(words);
    }
    // Clang's own run also leaves whatever other files the flags ask for.
    let is_plain = |job: &Job| job.file.choices.is_empty() && job.sources[0].clang_input().is_some();
    let sources = driver.arguments.0.iter().filter_map(Argument::source).count();
    if recipe.whole_program_exports.is_none() && jobs.len() == sources && jobs.iter().all(is_plain) {
        jobs.iter().filter(|job| job.is_edited).for_each(|job| driver.note_stale(&job.sources[0].input));
        return clang(&[words, &[format!("-{}", recipe.level)]].concat());
    }
    if driver.arguments.has("-c") { driver.compile(&jobs) } else { driver.compile_and_link(&jobs) }
}

fn clang(words: &[String]) -> Result<ExitStatus> {
    let clang = tools::clang()?;
    let status = std::process::Command::new(&clang)
        .args(words)
        .status()
        .map_err(|cause| Error::io("start", clang.as_ref(), cause))?;
    interrupt::check().map(|()| status)
}

impl Driver<'_> {
    fn note(&self, text: std::fmt::Arguments) {
        (self.settings.notify)(&Notice::Warning(text.to_string()));
    }

    fn note_stale(&self, name: &str) {
        let why = "the file, a header or a flag has changed";
        self.note(format_args!("the recipe for {name} is stale, as {why}: run `irgym tune` again"));
    }

    fn jobs(&self) -> Result<Vec<Job<'_>>> {
        let flags = self.arguments.flags();
        let mut jobs: Vec<Job> = Vec::new();
        for (place, input) in self.arguments.0.iter().enumerate().filter_map(|(place, it)| Some((place, it.source()?)))
        {
            let source = Source { input: input.into(), flags: flags.clone(), directory: self.directory.clone() };
            let Some(path) = source.path() else { continue };
            let given = SourceRecord::of(&source, &self.directory)?;
            let records =
                self.recipe.files.iter().flat_map(|file| file.sources.iter().map(move |record| (file, record)));
            let likeness =
                records.filter_map(|(file, record)| Some((self.likeness(record, &given, &path)?, file, record)));
            let Some((_, file, record)) = likeness.max_by_key(|(likeness, ..)| *likeness) else { continue };
            let is_edited = record.sha256 != given.sha256;
            match jobs.first_mut().filter(|_| self.recipe.whole_program_exports.is_some()) {
                Some(job) => {
                    job.places.push(place);
                    job.sources.push(source);
                    job.is_edited |= is_edited;
                }
                None => jobs.push(Job { file, places: vec![place], sources: vec![source], is_edited }),
            }
        }
        if let (Some(job), Some(_)) = (jobs.first_mut(), &self.recipe.whole_program_exports) {
            let is_one_object = !self.arguments.has("-c") || job.sources.len() == 1 || self.output().is_some();
            if job.sources.len() != job.file.sources.len() || !is_one_object {
                self.note(format_args!(
                    "the recipe is for a whole program, so it applies only where one command makes one file of it"
                ));
                return Ok(Vec::new());
            }
            // The order of linking decides the order of functions, and the names that clashing local ones get.
            let name = |path: &str| Path::new(path).file_name().map(ToOwned::to_owned);
            let records = &job.file.sources;
            job.sources
                .sort_by_key(|source| records.iter().position(|record| name(&record.path) == name(&source.input)));
        }
        Ok(jobs)
    }

    /// How surely a record is of the file at `path`, if it can be at all. A project may have been moved or copied.
    fn likeness(&self, record: &SourceRecord, given: &SourceRecord, path: &Path) -> Option<(bool, bool, usize)> {
        let recorded = Path::new(&record.path);
        let is_same_text = record.sha256 == given.sha256 && recorded.file_name() == path.file_name();
        let here = normalised(&self.directory.join(recorded));
        let names_another = here != path && here.is_file();
        let is_same_place = !names_another && (path.ends_with(recorded) || recorded.ends_with(&given.path));
        (is_same_text || is_same_place).then(|| (is_same_text, is_same_place, recorded.components().count()))
    }

    fn output(&self) -> Option<&str> {
        self.arguments.0.iter().rev().find_map(Argument::output)
    }

    /// The object, or `None` for whatever clang makes of the source. `link` is the command's own, if it links.
    fn object(&self, job: &Job, link: Option<Link>) -> Result<Option<Bytes>> {
        let name = job.sources.iter().map(|source| &*source.input).collect::<Vec<_>>().join(" ");
        match self.tuned_object(job, &name, link) {
            Err(error) if !matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) => {
                self.note(format_args!(
                    "{}",
                    error.context(format_args!("the recipe for {name} does not apply, so clang compiles it"))
                ));
                Ok(None)
            }
            result => result,
        }
    }

    fn tuned_object(&self, job: &Job, name: &str, link: Option<Link>) -> Result<Option<Bytes>> {
        let Job { file, sources, is_edited, .. } = job;
        let (level, timeout, whole) = (self.recipe.level, self.settings.timeout, self.recipe.visibility());
        let input = sources[0].clang_input().filter(|_| whole.is_none());
        let reference = input.map(|input| clang_object(&sources[0], &input, level, timeout)).transpose()?;
        let mut compiler = Compiler::new(
            &self.pool,
            front_end(sources, level, timeout)?,
            Setup { level, whole: whole.clone(), reference },
        )?;
        if compiler.outline.triple != file.target {
            return Err(Error::input(format_args!(
                "it was tuned for {}, not {}",
                file.target, compiler.outline.triple
            )));
        }
        if let Some(link) = link {
            whole::fit_to_link(&mut compiler, &self.edited(&[]), link)?;
        }
        let (choices, survey) = (compiler.admitted(&file.choices), &compiler.outline);
        let is_as_checked = file.is_surely_for(&survey.identity)
            && (&choices, &survey.llvm, &compiler.setup.whole) == (&file.choices, &self.recipe.llvm, &whole);
        if choices.has_tried_passes() && !is_as_checked {
            return Err(Error::input("it is stale, and has passes from --try, which only a run can check"));
        }
        if *is_edited || !file.seems_to_be_for(&survey.identity) {
            self.note_stale(name);
        }
        if let Some(note) = left_out_note(file.choices.parts().map(|part| part.1).filter(|it| !compiler.admits(it)))
            && !self.has_noted_left_out.replace(true)
        {
            self.note(format_args!("{note}"));
        }
        if compiler.outline.llvm != self.recipe.llvm {
            self.note(format_args!(
                "the recipe was made with LLVM {}, and {} may give other sizes",
                self.recipe.llvm, compiler.outline.llvm
            ));
        }
        // With no choices, a whole program may still have come out smaller here than under LTO.
        let beats_lto = file.best.as_f64() < file.baseline.as_f64();
        Ok(Some(match &compiler.setup.reference {
            _ if choices.is_empty() && whole.is_some() && !beats_lto => compiler.lto_object(timeout)?,
            Some(clangs) if choices.is_empty() => clangs.clone(),
            _ => compiler.compile(&choices)?.object,
        }))
    }

    /// Has clang give its diagnostics for the sources, and write their dependency files. IR has neither.
    fn diagnose(&self, jobs: &[Job]) -> Result<ExitStatus> {
        let sources: Vec<_> = jobs.iter().flat_map(|job| &job.sources).filter_map(Source::clang_input).collect();
        if sources.is_empty() {
            return Ok(ExitStatus::default());
        }
        let is_kept = |argument: &&Argument| argument.input().is_none_or(|input| sources.iter().any(|it| it == input));
        let kept = self.arguments.0.iter().filter(is_kept).flat_map(|argument| argument.0.clone());
        let ours = [format!("-{}", self.recipe.level), "-fsyntax-only".into(), "-Qunused-arguments".into()];
        clang(&kept.chain(ours).collect::<Vec<_>>())
    }

    /// The command, with other words for some of its arguments.
    fn edited(&self, replacements: &[(usize, Vec<String>)]) -> Vec<String> {
        let replacement = |place| replacements.iter().find(|(at, _)| *at == place).map(|(_, words)| words);
        self.arguments
            .0
            .iter()
            .enumerate()
            .flat_map(|(place, argument)| replacement(place).unwrap_or(&argument.0).clone())
            .collect()
    }

    fn compile(&self, jobs: &[Job]) -> Result<ExitStatus> {
        let inputs = self.arguments.0.iter().filter_map(Argument::input).count();
        if self.output().is_some() && inputs > jobs[0].places.len() {
            // Clang has the words for what is wrong with this.
            return clang(&self.edited(&[]));
        }
        let output_of = |job: &Job| {
            let default =
                || Path::new(Path::new(&job.sources[0].input).file_name().unwrap_or_default()).with_extension("o");
            self.output().map_or_else(default, PathBuf::from)
        };
        let status = self.diagnose(jobs)?;
        if !status.success() {
            // As with clang, a failed compile leaves no older object to be taken for a new one.
            jobs.iter()
                .map(output_of)
                .filter(|output| output.is_file())
                .for_each(|output| drop(std::fs::remove_file(output)));
            return Ok(status);
        }
        let mut done = Vec::new();
        for job in jobs {
            let Some(object) = self.object(job, None)? else { continue };
            match output_of(job) {
                output if output == Path::new("-") => {
                    std::io::Write::write_all(&mut std::io::stdout(), &object)
                        .map_err(|cause| Error::io("write", &output, cause))?;
                }
                output => files::write(&output, &object)?,
            }
            done.extend(job.places.iter().map(|&place| (place, Vec::new())));
        }
        if done.len() == inputs { Ok(status) } else { clang(&self.edited(&done)) }
    }

    fn compile_and_link(&self, jobs: &[Job]) -> Result<ExitStatus> {
        let status = self.diagnose(jobs)?;
        if !status.success() {
            return Ok(status);
        }
        let (scratch, mut replacements) = (Scratch::new()?, Vec::new());
        for (index, job) in jobs.iter().enumerate() {
            let Some(object) = self.object(job, Some(&|object| self.trial_link(job, object)))? else { continue };
            replacements.extend(self.in_place_of(job, scratch.write(&format!("{index}.o"), &object)?));
        }
        clang(&[self.edited(&replacements), vec!["-Qunused-arguments".into()]].concat())
    }

    /// The replacements that have the command link an object, and not compile the job's sources.
    fn in_place_of(&self, job: &Job, object: String) -> Vec<(usize, Vec<String>)> {
        // An `-x` before it would have clang read the object as source.
        let words = match self.arguments.0[..job.places[0]].iter().rev().find_map(|argument| argument.value("-x")) {
            Some(language) => vec!["-x".into(), "none".into(), object, "-x".into(), language.into()],
            None => vec![object],
        };
        let others = job.places[1..].iter().map(|&place| (place, Vec::new()));
        [(job.places[0], words)].into_iter().chain(others).collect()
    }

    /// The image that the command would make with this object. It prints nothing, and leaves its output file alone.
    fn trial_link(&self, job: &Job, object: &Bytes) -> Result<Vec<u8>> {
        let scratch = Scratch::new()?;
        let words = self.edited(&self.in_place_of(job, scratch.write("0.o", object)?));
        let ours = ["-Qunused-arguments".into(), "-o".into(), scratch.word("image")];
        let words = [&[tools::clang()?][..], &words, &ours].concat();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        Command::new("clang", &words).directory(&self.directory).temporaries_in(&scratch).run(self.settings.timeout)?;
        scratch.read("image", 4 * irgym::MAX_INPUT_BYTES)
    }
}
