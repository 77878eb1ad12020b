//! A recorded image as the search sees it: one program, whose objects are priced by the user's link.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::Path;
use std::sync::{Arc, Mutex};

use glob::Pattern;
use irgym::{Engine, MAX_INPUT_BYTES, Pool, Program};
use irgym_process::files;
use irgym_protocol::choices::Choices;
use irgym_protocol::compile::{Bytes, Setup, Visibility};
use irgym_protocol::{Digest, Error, Level, Notice, Query, Result, Value, ask};
use irgym_toolchain::cc1;
use irgym_toolchain::check::{Checker, Commands, Verdict};
use irgym_toolchain::image::Overflows;
use irgym_toolchain::words::from_text;
use lru::LruCache;

use super::inputs::{Inputs, Standing};
use super::layout::{Layout, Purpose};
use super::part::{Front, Part, last_name};
use super::record::{Record, Replica, within_common_folder};
use super::stock::{ClangObjects, Stock, clang_objects};
use super::whole::{Image, Linked, Whole};
use super::{shareable, unless_fatal};
use crate::evaluate::compiler::Compiler;
use crate::evaluate::cost::{Cost, Measured};
use crate::evaluate::unit::Unit;
use crate::options::Options;
use crate::recipe::{ImageRecipe, PartRecipe, SourceRecord};

/// The build command under which plugins and `--run` get an image that is already linked.
pub(crate) const COPY: &str = "install -m 755 $OBJ $OUT";
const KEPT_IMAGES: NonZero<usize> = NonZero::new(32).unwrap();

type Images = Mutex<LruCache<Digest, Image>>;

pub(crate) struct Subject {
    pub name: String,
    pub inputs: Inputs,
    /// The path of each part's source from the project's folder, in the order of [`Inputs::parts`].
    pub paths: Vec<String>,
    /// The error says why a build does not count.
    pub stock: Vec<(Stock, Result<Measured, String>)>,
    pub baseline: Stock,
    /// Each source that stays as the build's compiler makes it, and why.
    pub untuned: Vec<(String, String)>,
    /// Or why nothing can be tuned.
    pub whole: Result<Whole, String>,
    baseline_image: Image,
    gauge: Compiler,
    /// The images of the last candidates, and of the last that were run or saved. No link can run after Ctrl-C.
    measured: Images,
    kept: Images,
    _replica: Replica,
}

/// The record's image as a unit, and what runs it.
pub(crate) fn load(record: &Record, cost: &Cost, options: &Options) -> Result<(Unit, Checker)> {
    let (settings, warn) = (options.settings(), |text: String| (options.notify)(&Notice::Warning(text)));
    let replica = record.replicate(&record.link(options.image.as_deref())?, settings.timeout)?;
    let name = replica.link.output().file_name().unwrap_or_default().to_string_lossy().into_owned();
    let cannot_link = |error: Error| error.context(format_args!("cannot link {name} again from the record"));
    let mut inputs = Inputs::of(replica.link.clone()).map_err(cannot_link)?;
    let sources: Vec<_> = inputs.parts().map(|(_, part)| part.source.clone()).collect();
    let paths = within_common_folder(sources.iter().map(String::as_str));
    check_sources(&inputs, &replica, &name, &warn)?;

    let engine = Engine::without_plugins(settings.clone());
    let pool = Arc::new(Pool::new(&engine, options.jobs).stopped_by(options.stop.clone()));
    keep(&mut inputs, &paths, &options.keep, &pool)?;
    let mut clangs = Some(weed(&mut inputs, &pool)?);
    let gauge = gauge(&inputs, &pool)?;
    let observe = |image: &Bytes, queries: &[Arc<Query>]| gauge.observe(&Choices::default(), image, queries);
    let measure = |image: &Image| {
        let measured = observe(&image.bytes, &cost.queries).and_then(|values| cost.read(&values));
        let measured = measured.map(|measured| Measured { overflows: image.overflows.clone(), ..measured });
        measured.map_err(|error| error.context(format_args!("cannot measure {} for {name}", cost.name)))
    };

    let typed = Stock::as_typed(&inputs);
    let own = typed.link(&inputs, None, &pool).map_err(cannot_link)?.image;
    let root = files::current_directory()?;
    let directory = options.engine.project.as_ref().map_or(&*root, irgym::Project::folder);
    let commands = Commands::new(COPY, options.commands().run.as_deref(), directory, settings.timeout)?;
    let checker = Checker::new(commands, std::slice::from_ref(&own.bytes), options.max_slowdown)?;

    let others = Stock::ALL.map(|stock| (stock, clangs.take_if(|_| stock == Stock::Clang)));
    let images = pool.each(others, |(stock, clangs)| match stock == typed {
        true => Ok(own.clone()),
        false => stock.link(&inputs, clangs, &pool).map(|linked| linked.image),
    });
    let as_typed = measure(&own)?;
    let (mut stock, mut least) = (Vec::new(), (typed, as_typed.clone(), own));
    for (build, image) in Stock::ALL.into_iter().zip(images) {
        let counted = image.and_then(|image| {
            if build != typed {
                // A stock build has no IR.
                let excess = cost.excess(|limit| match limit.is_of_module {
                    true => Ok(Vec::new()),
                    false => observe(&image.bytes, std::slice::from_ref(&limit.query)),
                });
                excess?.map_or(Ok(()), |it| Err(Error::refused(it)))?;
                match checker.judge(std::slice::from_ref(&image.bytes))? {
                    Verdict::Same => {}
                    Verdict::Differs => return Err(Error::refused("its run differs from that of the build as it is")),
                    Verdict::TooSlow => return Err(Error::refused("it runs too slowly")),
                }
            }
            let measured = measure(&image)?;
            measured.outgrows(&as_typed).map_or(Ok(()), |it| Err(Error::refused(it)))?;
            if measured.cost < least.1.cost {
                least = (build, measured.clone(), image);
            }
            Ok(measured)
        });
        stock.push((build, unless_fatal(counted)?.map_err(|error| shareable(&error.message))));
    }

    let mut untuned = Vec::new();
    let whole = Layout::of(&inputs, Purpose::Tuning, &pool).and_then(|layout| {
        let whys = inputs.parts().zip(&paths).map(|((index, _), path)| (path, layout.apart.get(&index)));
        untuned.extend(whys.filter_map(|(path, why)| Some((path.clone(), why?.clone()))));
        let mut whole = Whole::new(&inputs, layout, &[], &pool)?;
        whole.settle(&inputs, |compiler| Ok(compiler.compile(&Choices::default())?.object)).map(|_| whole)
    });
    let whole = unless_fatal(whole)?.map_err(|error| {
        warn(error.clone().context(format_args!("{name} cannot be tuned, so the least stock build stands")).message);
        shareable(&error.message)
    });
    let compiler = whole.as_ref().map_or(&gauge, |whole| &whole.compiler).clone();
    options.pipelines.iter().try_for_each(|passes| compiler.check_passes(passes))?;

    let record =
        |((_, part), path): ((usize, &Part), &String)| SourceRecord { path: path.clone(), sha256: Some(part.sha256) };
    let records = inputs.parts().zip(&paths).map(record).collect();
    let (baseline, measured, baseline_image) = least;
    let subject = Subject {
        baseline_image: baseline_image.clone(),
        measured: LruCache::new(KEPT_IMAGES).into(),
        kept: LruCache::new(KEPT_IMAGES).into(),
        _replica: replica,
        name,
        inputs,
        paths,
        stock,
        baseline,
        untuned,
        whole,
        gauge,
    };
    let unit = Unit {
        sources: Vec::new(),
        object_name: String::new(),
        baseline: measured,
        baseline_object: baseline_image.bytes,
        image: Some(subject),
        records,
        compiler,
    };
    Ok((unit, checker))
}

impl Subject {
    /// The image that an object of the program gives. The baseline has no such object, and its image stands for one.
    pub fn image(&self, object: &Bytes) -> Result<Bytes> {
        Ok(remembered(&self.kept, object, || self.link(object))?.bytes)
    }

    pub fn overflows(&self, object: &Bytes) -> Result<Overflows> {
        Ok(self.link(object)?.overflows)
    }

    fn link(&self, object: &Bytes) -> Result<Image> {
        let Some(whole) = self.whole.as_ref().ok().filter(|_| *object != self.baseline_image.bytes) else {
            return Ok(self.baseline_image.clone());
        };
        remembered(&self.measured, object, || Ok(whole.link(&self.inputs, object)?.image))
    }

    pub fn observe(&self, object: &Bytes, queries: &[Arc<Query>]) -> Result<Vec<Value>> {
        self.measure(&self.link(object)?.bytes, queries)
    }

    pub fn measure(&self, image: &Bytes, queries: &[Arc<Query>]) -> Result<Vec<Value>> {
        self.gauge.observe(&Choices::default(), image, queries)
    }

    /// The link that makes the result: that of the program's object, or with none, the baseline's.
    pub fn linked(&self, object: Option<&Bytes>) -> Result<Linked> {
        match self.whole.as_ref().ok().zip(object) {
            Some((whole, object)) => whole.link(&self.inputs, object),
            None => self.baseline.link(&self.inputs, None, &self.gauge.pool),
        }
    }

    pub fn recipe(&self) -> ImageRecipe {
        let parts = self.inputs.parts().zip(&self.paths).map(|((index, part), path)| PartRecipe {
            path: path.clone(),
            inputs: part.inputs,
            standing: self.inputs.objects[index].standing,
        });
        ImageRecipe { name: self.name.clone(), baseline: self.baseline, parts: parts.collect() }
    }
}

fn remembered(images: &Images, object: &Bytes, link: impl FnOnce() -> Result<Image>) -> Result<Image> {
    let (key, images) = (Digest::of(object), || images.lock().expect("no holder panics"));
    if let Some(known) = images().get(&key) {
        return Ok(known.clone());
    }
    link().inspect(|image| drop(images().put(key, image.clone())))
}

/// The record has all that it needs of the sources. But a recipe for code that is no longer there would be of no use.
fn check_sources(inputs: &Inputs, replica: &Replica, name: &str, warn: &dyn Fn(String)) -> Result<()> {
    let Some((_, first)) = inputs.parts().next() else {
        return Err(Error::input(format_args!("the record has no compile of C or C++ for {name}"))
            .note("record a build from nothing, as after `make clean`, with CC and CXX both going through irgym"));
    };
    if inputs.parts().all(|(_, part)| replica.cleaned.contains(&part.source)) {
        return Err(Error::input(format_args!("cannot use the record: the source {} has gone", first.source)));
    }
    for (_, part) in inputs.parts() {
        match files::read(Path::new(&from_text(&part.source)), MAX_INPUT_BYTES) {
            Ok(text) if Digest::of(&text) == part.sha256 => {}
            Ok(_) => warn(format!("{} has been edited, and is tuned as it was recorded", part.source)),
            Err(_) => warn(format!("{} has gone with its object, and is tuned as it was recorded", part.source)),
        }
    }
    Ok(())
}

/// Marks each file that a pattern names, or one of whose functions or sections it does.
fn keep(inputs: &mut Inputs, paths: &[String], patterns: &[String], pool: &Pool) -> Result<()> {
    let indices: Vec<_> = inputs.parts().map(|(index, _)| index).collect();
    let locals = pool.each(indices.iter().filter(|_| !patterns.is_empty()), |&index| {
        let inspect = |it: &Front| pool.with(|engine| engine.call(ask::Inspect { bitcode: it.bitcode.clone() }));
        Ok((index, inputs.objects[index].front().map(inspect).transpose()?.unwrap_or_default().locals))
    });
    let locals = locals.into_iter().collect::<Result<HashMap<_, _>>>()?;
    for text in patterns {
        let pattern = Pattern::new(text).map_err(|cause| Error::usage(format_args!("--keep {text}: {}", cause.msg)))?;
        let mut is_used = false;
        for (&index, path) in indices.iter().zip(paths) {
            let (object, loaded) = (&inputs.objects[index], &inputs.trace.loaded[index]);
            let source = object.part.as_ref().map_or("", |part| &part.source);
            let ends = source.match_indices('/').map(|(at, _)| &source[at + 1..]);
            let file = loaded.place().1.unwrap_or(&loaded.path).to_string_lossy();
            let files = ends.chain([source, &**path, last_name(&file)]);
            let symbols = object.elf().symbols.iter().filter(|symbol| symbol.is_defined).map(|symbol| &*symbol.name);
            let sections = object.elf().sections.iter().map(|section| &*section.name);
            let is_named = files.chain(sections).chain(symbols).any(|name| pattern.matches(name));
            // The build's compiler may have inlined a function that clang's code still has.
            if is_named || locals[&index].iter().any(|name| pattern.matches(name)) {
                (inputs.objects[index].standing, is_used) = (Standing::Kept, true);
            }
        }
        if !is_used {
            return Err(Error::usage(format_args!("--keep {text} matches no file, function or section of the image")));
        }
    }
    Ok(())
}

/// Has clang compile each part, and marks those that it cannot.
fn weed(inputs: &mut Inputs, pool: &Pool) -> Result<ClangObjects> {
    let clangs = clang_objects(inputs, pool);
    for (index, object) in inputs.objects.iter_mut().enumerate() {
        let Some(part) = &mut object.part else { continue };
        if let Some(Err(error)) = clangs.get(&index).cloned().map(unless_fatal).transpose()? {
            let cause = error.message.lines().find(|line| line.contains("error: ")).unwrap_or("its back end fails");
            part.front = Err(format!("clang cannot compile it: {}", shareable(cause)));
        }
        if part.front.is_err() && object.standing == Standing::Fit {
            object.standing = Standing::Unfit;
        }
    }
    Ok(clangs)
}

/// An empty program, whose build is the image that it is given. It is for the image's target, as a worker serves one.
fn gauge(inputs: &Inputs, pool: &Arc<Pool>) -> Result<Compiler> {
    let triple = inputs.objects.iter().find_map(|object| cc1::value(&object.front()?.job, "-triple"));
    let module = triple.map(|triple| format!("target triple = \"{triple}\"\n")).unwrap_or_default();
    let commands = irgym_protocol::Commands { build: Some(COPY.into()), run: None };
    let program = Program::from_ir("the image", module + "; no code\n")?.with_commands(commands);
    Compiler::new(
        pool,
        program,
        Setup { level: Level::Oz, whole: Some(Visibility::default()), reference: None, sketch: None },
    )
}
