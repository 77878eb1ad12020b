//! The objects that a link loads, and the parts that they carry.

use std::collections::HashSet;
use std::path::Path;

use irgym_protocol::{Error, Result};
use irgym_toolchain::image::elf::Elf;
use irgym_toolchain::image::{LinkCommand, Scripts, Trace};
use irgym_toolchain::link;
use serde::{Deserialize, Serialize};

use super::part::{Front, Part};

/// What `tune` has settled about a source, and a link could not see for itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    #[default]
    Fit,
    /// Clang cannot stand in for the build's compiler.
    Unfit,
    /// `--keep` names it.
    Kept,
}

pub(crate) struct Object {
    /// `None` if its symbols cannot be read, as those of an object for LTO cannot.
    elf: Option<Elf>,
    pub part: Option<Part>,
    pub standing: Standing,
    /// Whether the command itself names it or its archive.
    pub is_given: bool,
}

pub(crate) struct Inputs {
    pub link: LinkCommand,
    pub trace: Trace,
    /// One for each that the trace has loaded.
    pub objects: Vec<Object>,
    pub scripts: Scripts,
    pub wrapped: Vec<String>,
    /// What the link makes of the objects as they are, even if that does not fit.
    pub image: Option<Elf>,
}

impl Object {
    pub fn elf(&self) -> &Elf {
        static EMPTY: Elf = Elf { symbols: Vec::new(), sections: Vec::new(), entry: None, entry_is_first: false };
        self.elf.as_ref().unwrap_or(&EMPTY)
    }

    /// If clang may compile it.
    pub fn front(&self) -> Option<&Front> {
        self.part.as_ref()?.front.as_ref().ok().filter(|_| self.standing == Standing::Fit && self.is_given)
    }
}

impl Inputs {
    pub fn of(link: LinkCommand) -> Result<Self> {
        let trace = link.probe()?;
        let paths: HashSet<_> = trace.loaded.iter().map(|loaded| &*loaded.path).collect();
        let given: HashSet<_> = paths.into_iter().filter(|path| link.place_of(path).is_some()).collect();
        let objects = trace.loaded.iter().map(|loaded| Object {
            elf: Elf::read(&loaded.bytes),
            part: Part::of(&loaded.bytes),
            standing: Standing::Fit,
            is_given: given.contains(&*loaded.path),
        });
        Ok(Self {
            objects: objects.collect(),
            scripts: trace.scripts(),
            wrapped: link::wrapped(link.arguments.words(), &link.directory)?,
            image: trace.image.as_ref().ok().and_then(|image| Elf::read(image)),
            link,
            trace,
        })
    }

    /// Each with its object's index.
    pub fn parts(&self) -> impl Iterator<Item = (usize, &Part)> {
        self.objects.iter().enumerate().filter_map(|(index, object)| Some((index, object.part.as_ref()?)))
    }

    /// Fails unless it is known what each object refers to.
    pub fn check_readable(&self) -> Result<()> {
        match self.objects.iter().position(|object| object.elf.is_none()) {
            Some(index) => Err(Error::input(format_args!(
                "the symbols of {} cannot be read: it is no ELF object, or was compiled with -flto and without irgym",
                self.trace.loaded[index].name()
            ))),
            None => Ok(()),
        }
    }

    /// Fails if the build's own image may call a function past its wrapper, which no other way to build it would do.
    pub fn check_wraps(&self) -> Result<()> {
        // GCC's objects for LTO are ELF. Only the start-up code calls `main`.
        let is_gccs = |part: &Part| part.uses_lto && part.for_lto.as_ref().is_some_and(|it| it.starts_with(b"\x7fELF"));
        let mut offered =
            self.parts().filter(|(_, part)| is_gccs(part)).flat_map(|(at, _)| self.objects[at].elf().offers());
        match offered.find(|symbol| symbol.name != "main" && self.wrapped.contains(&symbol.name)) {
            Some(symbol) => Err(Error::input(format_args!(
                "GCC's LTO may skip --wrap={}, and another build would not: compile its file with -fno-lto",
                symbol.name
            ))),
            None => Ok(()),
        }
    }

    /// Whether an object has constructors, and another of the user's has too.
    pub fn has_ordered_constructors(&self, index: usize) -> bool {
        let constructs = |object: &&Object| object.is_given && object.elf().has_constructors();
        constructs(&&self.objects[index]) && self.objects.iter().filter(constructs).count() > 1
    }

    /// Whether a script tells an object from those that have no rule of their own.
    pub fn is_placed_by_file(&self, index: usize) -> bool {
        self.scripts.tell_apart(self.trace.loaded[index].place(), (Path::new("/irgym/whole.o"), None))
    }

    /// Such code may run from RAM while flash is busy, and another compiler may have it call a function in flash.
    pub fn has_placed_code(&self, index: usize) -> bool {
        let elf = self.objects[index].elf();
        let singled_out = elf.sections.iter().filter(|section| self.scripts.single_out(section));
        elf.named_sections().chain(singled_out).any(|section| section.is_code)
    }

    /// Whether every script would still find the object in a changed copy of its file.
    pub fn can_move(&self, index: usize) -> bool {
        let path = &self.trace.loaded[index].path;
        let (moved, loaded) = (Path::new("/irgym").join(LinkCommand::moved(path)), self.trace.loaded.iter());
        let mut places = loaded.filter(|it| it.path == *path).map(|it| it.place());
        self.objects[index].is_given && !places.any(|place| self.scripts.tell_apart(place, (&moved, place.1)))
    }
}
