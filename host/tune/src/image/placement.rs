//! Whether another build keeps what the user's own has put in its place. LTO is known not to.

use std::collections::{HashMap, HashSet};

use irgym_toolchain::image::elf::{Elf, Symbol};

use super::inputs::Inputs;

/// The first thing that the image has lost or moved.
pub(super) fn departure(inputs: &Inputs, image: &[u8]) -> Option<String> {
    let (Some(own), Some(other)) = (&inputs.image, Elf::read(image)) else {
        return Some("it cannot be compared with an image without LTO".into());
    };
    let (was, is) = (by_name(own), by_name(&other));
    if let Some(entry) = own.entry.as_ref().filter(|&entry| other.entry.as_ref() != Some(entry)) {
        return Some(format!("it does not start at {entry}"));
    }
    if let Some(moved) = moved_entry(inputs, image) {
        return Some(moved);
    }
    let weak = inputs.objects.iter().flat_map(|object| object.elf().offers()).filter(|symbol| symbol.is_weak);
    let weak: HashSet<_> = weak.map(|symbol| &symbol.name).collect();
    for (index, _) in inputs.parts() {
        let (elf, is_placed) = (inputs.objects[index].elf(), inputs.is_placed_by_file(index));
        let singled_out = elf.sections.iter().filter(|section| inputs.scripts.single_out(section));
        let pinned: HashSet<_> = elf.named_sections().chain(singled_out).map(|section| &section.name).collect();
        for symbol in elf.symbols.iter().filter(|symbol| symbol.is_defined && !symbol.is_in_group) {
            let Some(old) = was.get(&*symbol.name).and_then(|all| all.first()) else { continue };
            let (name, new) = (&symbol.name, is.get(&*symbol.name).map_or(&[][..], Vec::as_slice));
            // Each compiler inlines other static functions, and has its own names for a function's static variables.
            let is_comparable = symbol.is_global || !(symbol.is_function || name.contains('.'));
            let must_stay = (is_placed && symbol.is_global) || (pinned.contains(&symbol.section) && is_comparable);
            if must_stay && !new.iter().any(|new| was[&**name].iter().any(|old| old.section == new.section)) {
                return Some(format!("it does not keep {name} in {}", old.section));
            }
            if symbol.is_global && !symbol.is_weak && weak.contains(name) && new.iter().any(|new| new.is_weak) {
                return Some(format!("it has the weak default of {name}"));
            }
        }
    }
    None
}

/// Says so if the user's image begins with its entry, and this one does not.
pub(super) fn moved_entry(inputs: &Inputs, image: &[u8]) -> Option<String> {
    let entry = inputs.image.as_ref().filter(|own| own.entry_is_first)?.entry.as_ref()?;
    Elf::read(image).is_none_or(|other| !other.entry_is_first).then(|| format!("it does not begin with {entry}"))
}

/// LTO gives a symbol that it has made local a name like `table.lto_priv.0`.
fn by_name(image: &Elf) -> HashMap<&str, Vec<&Symbol>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for symbol in image.symbols.iter().filter(|symbol| symbol.is_defined) {
        all.entry(symbol.name.split('.').next().unwrap_or_default()).or_default().push(symbol);
    }
    all
}
