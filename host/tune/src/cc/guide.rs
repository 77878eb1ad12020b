//! What a command's sources are compiled under, which is a recipe or a preset.

use std::path::Path;
use std::sync::Arc;

use irgym::{Engine, Pool};
use irgym_protocol::compile::{Bytes, Lowered, Setup};
use irgym_protocol::{ErrorKind, Level, Result};
use irgym_toolchain::words::to_text;
use irgym_toolchain::{Arguments, Language};

use super::Call;
use crate::evaluate::compiler::{Compiler, Parts};
use crate::evaluate::whole::Link;
use crate::source::Source;

/// Inputs that a guide makes one object of.
#[derive(Clone)]
pub(super) struct Known<Entry> {
    pub entry: Entry,
    /// Their places among the arguments.
    pub places: Vec<usize>,
    /// In the order of linking.
    pub sources: Vec<Source>,
}

/// What clang has done with the sources already.
pub(super) struct Start {
    /// With the flags of the guide's level.
    pub sources: Vec<Source>,
    /// Its object, where it makes one of the very same sources.
    pub reference: Option<Bytes>,
}

/// What comes of following a guide.
pub(super) enum Guided {
    Ours(Lowered),
    /// It leads to clang's own code.
    Clangs,
    /// Something has kept its choices away, and has been named.
    Unfit,
}

impl Guided {
    pub fn ours(self) -> Option<Lowered> {
        if let Self::Ours(lowered) = self { Some(lowered) } else { None }
    }
}

pub(super) trait Guide {
    /// What it has for some inputs.
    type Entry: Clone;

    /// Whether it was made for these very sources.
    const IS_TUNED: bool;

    /// What a message calls it.
    fn name(&self) -> &'static str;

    fn workshop(&self) -> &Workshop<'_>;

    /// How many sources it makes one object of, if it is for a whole program.
    fn whole_program(&self) -> Option<usize>;

    fn known(&self, arguments: &Arguments) -> Result<Vec<Known<Self::Entry>>>;

    /// The same, once it is known how clang will compile the source.
    fn narrowed(&self, known: &Known<Self::Entry>, source: &Source) -> Result<Known<Self::Entry>>;

    /// False where another compiler's object is known to be as good.
    fn could_win(&self, known: &Known<Self::Entry>) -> Result<bool>;

    /// `link` is the command's own, if it links.
    fn object(&self, known: &Known<Self::Entry>, start: Start, link: Option<Link>) -> Result<Guided>;

    /// Turns a failure that the guide or the source is to blame for into a note.
    fn unless_unfit<T>(&self, known: &Known<Self::Entry>, result: Result<T>) -> Result<Option<T>> {
        let call = self.workshop().call;
        match result {
            Err(error) if !matches!(error.kind, ErrorKind::Interrupted | ErrorKind::System) && !call.is_refused() => {
                call.depart(error.context(self.not_applied(known))).map(|()| None)
            }
            result => result.map(Some),
        }
    }

    fn not_applied(&self, known: &Known<Self::Entry>) -> String {
        let compiler = self.workshop().call.compiler_name();
        format!("the {} for {} does not apply, so {compiler} compiles it", self.name(), known.name())
    }
}

/// The worker of one command, which starts when it is first needed.
pub(super) struct Workshop<'a> {
    pub call: &'a Call<'a>,
    pub pool: Arc<Pool>,
    pub level: Level,
}

impl<'a> Workshop<'a> {
    pub fn new(call: &'a Call<'a>, level: Level) -> Self {
        Self { call, pool: Pool::new(&Engine::without_plugins(call.settings.clone()), 1).into(), level }
    }

    pub fn compiler(&self, source: &Source, reference: Option<Bytes>) -> Result<Compiler> {
        let program = Parts::load(std::slice::from_ref(source), self.call.settings.timeout)?.linked();
        Compiler::new(&self.pool, program, Setup { level: self.level, whole: None, reference, sketch: None })
    }
}

impl<Entry> Known<Entry> {
    pub fn name(&self) -> String {
        self.sources.iter().map(|source| &*source.input).collect::<Vec<_>>().join(" ")
    }
}

/// Each input that is C, C++ or IR, and its place.
pub(super) fn compiled_inputs(arguments: &Arguments, directory: &Path) -> Vec<(usize, Source)> {
    let compiled =
        arguments.inputs().filter(|&(at, it)| Language::of(it, arguments.language_at(at)) != Language::Other);
    compiled.map(|(at, input)| (at, Source::bare(directory, &to_text(input), arguments.flags_for(at)))).collect()
}
