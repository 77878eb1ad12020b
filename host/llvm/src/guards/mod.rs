//! Compares a candidate object with clang's own, in all that a link or the hardware depends on.
//!
//! A guard is a function of the two objects that says what differs. None shares code with the preconditions or the
//! passes, and none can see a wrong value. All but the one on symbols read only ELF.

mod collection;
mod elf;
mod foreign;
mod groups;
mod handlers;
mod landing_pads;
mod metadata;
mod pair;
mod references;
mod sections;
mod symbols;
mod tables;
mod target;

use irgym_protocol::choices::{Choices, Findings};
use irgym_protocol::{Error, Result};

use elf::Elf;
use pair::{Pair, Special, Verdict};
use symbols::Global;

type Guard = fn(&Pair) -> Verdict;

/// The more specific come first, as the first to fail is the one that is named.
const ELF_GUARDS: [(&str, Guard); 9] = [
    ("the target", target::check),
    ("groups", groups::check),
    ("handlers", handlers::check),
    ("landing pads", landing_pads::check),
    ("dropping unused code", collection::check),
    ("sections", sections::check),
    ("tables", tables::check),
    ("references", references::check),
    ("metadata", metadata::check),
];

/// Clang's own object, ready to compare candidates with.
pub struct Reference {
    bytes: Vec<u8>,
    globals: Vec<Global>,
    elf: Option<Elf>,
    special: Vec<Special>,
    is_whole: bool,
}

impl Reference {
    /// `findings` are those of the module that clang made `object` of.
    pub fn new(object: &[u8], findings: &Findings) -> Result<Self> {
        let (globals, elf) =
            read(object).map_err(|cause| Error::input(format_args!("cannot read clang's object: {cause}")))?;
        Ok(Self { bytes: object.into(), globals, elf, special: Special::all(findings), is_whole: false })
    }

    /// For a whole program that offers only what its link uses. The linker has nothing left to drop from it, and LTO
    /// itself merges its local variables, so they may be merged in other ways.
    pub fn of_whole_program(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// About how many bytes of memory it takes.
    pub fn size(&self) -> usize {
        3 * self.bytes.len()
    }

    /// The error names the first guard that fails, and says what it saw.
    pub fn admit(&self, candidate: &[u8]) -> Result<()> {
        self.admit_needing(candidate, &[])
    }

    /// The same for an object under these choices, some of which trade one library routine for another.
    pub fn admit_under(&self, choices: &Choices, candidate: &[u8]) -> Result<()> {
        let is_chosen = |kind| choices.module.iter().any(|choice| choice.kind() == kind);
        let traded = symbols::TRADED.into_iter().filter(|(kind, _)| is_chosen(*kind));
        self.admit_needing(candidate, &traded.flat_map(|(_, routines)| routines).copied().collect::<Vec<_>>())
    }

    fn admit_needing(&self, candidate: &[u8], allowed: &[&str]) -> Result<()> {
        if candidate == self.bytes {
            return Ok(());
        }
        let (globals, elf) =
            read(candidate).map_err(|cause| refusal("the target", format!("the object cannot be read: {cause}")))?;
        if elf.is_some() != self.elf.is_some() {
            return Err(refusal("the target", "the object has another format than clang's".into()));
        }
        symbols::check(&self.globals, &globals, allowed).map_err(|seen| refusal("symbols", seen))?;
        let Some((clang, candidate)) = self.elf.as_ref().zip(elf.as_ref()) else {
            return foreign::check(&self.special).map_err(|seen| refusal("special code", seen));
        };
        let pair = Pair { clang, candidate, special: &self.special, is_whole: self.is_whole };
        ELF_GUARDS.iter().try_for_each(|(name, check)| check(&pair).map_err(|seen| refusal(name, seen)))
    }
}

fn read(object: &[u8]) -> std::result::Result<(Vec<Global>, Option<Elf>), String> {
    let elf = Elf::read(object).map_err(|cause| cause.to_string())?;
    let mut globals = match &elf {
        Some(elf) => symbols::globals(elf),
        None => foreign::globals(object)?,
    };
    globals.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok((globals, elf))
}

fn refusal(guard: &str, seen: String) -> Error {
    Error::refused(format_args!("the guard on {guard}: {seen}"))
}
