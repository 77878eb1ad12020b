//! The builds that need no irgym: the user's own and clang's `-Oz`, each with and without LTO.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use irgym::Pool;
use irgym_process::Scratch;
use irgym_protocol::compile::Bytes;
use irgym_protocol::{Error, Result};
use irgym_toolchain::Driver;
use irgym_toolchain::image::elf::Elf;
use irgym_toolchain::image::{Change, LinkCommand};
use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, Standing};
use super::layout::{Layout, Purpose};
use super::part::Front;
use super::placement;
use super::whole::{Image, Linked, Whole};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stock {
    #[serde(rename = "own")]
    Own,
    #[serde(rename = "own -flto")]
    OwnLto,
    #[serde(rename = "clang -Oz")]
    Clang,
    #[serde(rename = "clang -Oz -flto")]
    ClangLto,
}

/// Clang's own object for each part that it may compile, by the index of the part's object.
pub(crate) type ClangObjects = BTreeMap<usize, Result<Vec<u8>>>;

impl Stock {
    pub const ALL: [Self; 4] = [Self::Own, Self::OwnLto, Self::Clang, Self::ClangLto];

    pub fn name(self) -> &'static str {
        ["own", "own -flto", "clang -Oz", "clang -Oz -flto"][self as usize]
    }

    /// The one that the user's commands make.
    pub(crate) fn as_typed(inputs: &Inputs) -> Self {
        if inputs.parts().any(|(_, part)| part.uses_lto) { Self::OwnLto } else { Self::Own }
    }

    /// Any but the user's own is refused if it loses or moves what that one has placed.
    pub(crate) fn link(self, inputs: &Inputs, clangs: Option<ClangObjects>, pool: &Arc<Pool>) -> Result<Linked> {
        if self != Self::as_typed(inputs) {
            inputs.check_wraps()?;
        }
        let scratch = Scratch::new()?;
        let tried = |command: LinkCommand, scratch| {
            let trace = command.trace()?;
            let image = Image { bytes: Bytes::new(trace.image?.into()), overflows: trace.overflows };
            Ok::<_, Error>(Linked { image, command, _scratch: scratch })
        };
        let linked = match self {
            Self::Own => tried(inputs.link.clone(), scratch)?,
            Self::OwnLto => tried(with_own_lto(inputs, &scratch)?, scratch)?,
            Self::Clang => {
                let objects = clangs.unwrap_or_else(|| clang_objects(inputs, pool)).into_iter();
                let objects = objects.filter(|(index, _)| inputs.objects[*index].front().is_some());
                let objects = objects.filter(|&(index, _)| {
                    inputs.can_move(index) && !inputs.is_placed_by_file(index) && !inputs.has_placed_code(index)
                });
                // Clang may run a constructor as it compiles, and so ahead of another file's.
                let objects = objects.filter(|&(index, _)| !inputs.has_ordered_constructors(index));
                let changes = objects.map(|(index, object)| Ok((index, Change::Replace(object?))));
                let changes: BTreeMap<_, _> = changes.collect::<Result<_>>()?;
                if changes.is_empty() {
                    return Err(Error::input("clang can compile none of the files"));
                }
                tried(inputs.link.changed(&inputs.trace, &changes, None, &scratch)?, scratch)?
            }
            Self::ClangLto => {
                let mut whole = Whole::new(inputs, Layout::of(inputs, Purpose::Lto, pool)?, &[], pool)?;
                whole.settle(inputs, |compiler| compiler.lto_object(inputs.link.timeout))?
            }
        };
        match (self != Self::as_typed(inputs)).then(|| placement::departure(inputs, &linked.image.bytes)).flatten() {
            Some(departure) => Err(Error::refused(departure)),
            None => Ok(linked),
        }
    }
}

/// The link of the build's own objects for LTO: those that it makes, or if it makes none, those that it could.
pub(crate) fn with_own_lto(inputs: &Inputs, scratch: &Scratch) -> Result<LinkCommand> {
    let is_typed = Stock::as_typed(inputs) == Stock::OwnLto;
    let safe = if is_typed { BTreeSet::new() } else { safe_for_lto(inputs) };
    let mut changes = BTreeMap::new();
    for (index, part) in inputs.parts().filter(|(index, _)| inputs.objects[*index].is_given) {
        if (is_typed && part.uses_lto) || safe.contains(&index) {
            let missing = || Error::input(format_args!("{} was not compiled with -flto", part.file_name()));
            changes.insert(index, Change::Replace(part.for_lto.as_ref().ok_or_else(missing)?.to_vec()));
        }
    }
    let link = inputs.link.changed(&inputs.trace, &changes, None, scratch)?;
    Ok(link.with(link.arguments.and((!is_typed).then_some("-flto"))))
}

/// The objects that keep their meaning under the LTO of a build that has none.
fn safe_for_lto(inputs: &Inputs) -> BTreeSet<usize> {
    let offers = |index: usize| inputs.objects[index].elf().offers();
    let is_safe = |&index: &usize| {
        // GCC's LTO misses --wrap for a call between two of its files.
        let is_wrapped = offers(index).any(|symbol| inputs.wrapped.contains(&symbol.name));
        let is_kept = inputs.objects[index].standing == Standing::Kept || inputs.has_placed_code(index);
        // It runs the files' constructors in an order of its own, and has one of two equal handlers call the other.
        let is_delicate =
            inputs.has_ordered_constructors(index) || Elf::has_riscv_handler(&inputs.trace.loaded[index].bytes);
        inputs.objects[index].is_given && !(is_kept || is_wrapped || is_delicate)
    };
    let mut safe: BTreeSet<_> = inputs.parts().map(|(index, _)| index).filter(is_safe).collect();
    // It also inlines a weak definition that an object without LTO overrides.
    loop {
        let outside = (0..inputs.objects.len()).filter(|index| !safe.contains(index)).flat_map(offers);
        let outside: HashSet<_> = outside.map(|symbol| &symbol.name).collect();
        let is_overridden = |&index: &usize| {
            offers(index).any(|symbol| symbol.is_weak && !symbol.is_in_group && outside.contains(&symbol.name))
        };
        if safe.extract_if(.., is_overridden).count() == 0 {
            return safe;
        }
    }
}

pub(crate) fn clang_objects(inputs: &Inputs, pool: &Pool) -> ClangObjects {
    let driver = Driver { directory: &inputs.link.directory, timeout: inputs.link.timeout };
    let compile = |front: &Front| {
        let scratch = Scratch::new()?;
        let module = scratch.write("module.bc", &front.bitcode)?;
        front.finish(&driver.output(&front.arguments().and(["-fno-lto", "-c", "-x", "ir", &module]))?)
    };
    let fronts = inputs.objects.iter().enumerate().filter_map(|(index, object)| Some((index, object.front()?)));
    pool.each(fronts, |(index, front)| (index, compile(front))).into_iter().collect()
}
