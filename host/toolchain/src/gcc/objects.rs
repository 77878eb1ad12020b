//! Compares an object of ours with the one that the build's own compiler makes of the same source.

use std::collections::{BTreeMap, BTreeSet};

use object::elf::{SHF_ALLOC, SHF_EXCLUDE, SHF_WRITE, STB_GLOBAL};
use object::{File, Object, ObjectSection, ObjectSymbol, Section, SectionFlags, SymbolFlags, SymbolKind};

use super::Unfit;

/// The sections that a compiler chooses, each with any ending after a dot.
const ORDINARY: &str = ".text .data .rodata .bss .sdata .srodata .sbss .tdata .tbss .ldata .lrodata .lbss .init_array \
    .fini_array .eh_frame .gcc_except_table .ARM.exidx .ARM.extab .note .sframe";

/// Compilers define these weakly, as each has need.
const COMPILERS_OWN: [&str; 4] = ["_Z", "DW.ref.", "__x86.", "__clang_"];

pub(super) fn parse(object: &[u8]) -> Result<File<'_>, Unfit> {
    let file = File::parse(object).ok().filter(|file| file.format() == object::BinaryFormat::Elf);
    file.ok_or_else(|| Unfit::Layout("its format, as one of the two is not ELF".into()))
}

/// Whether both define the same symbols, in the same places. `named` are the sections that the source names.
pub(super) fn check_symbols(theirs: &File, ours: &File, named: &BTreeSet<String>) -> Result<(), Unfit> {
    let [theirs, ours] = [theirs, ours].map(|file| definitions(file, named));
    let differing = theirs.keys().chain(ours.keys()).find(|name| theirs.get(*name) != ours.get(*name));
    differing.map_or(Ok(()), |name| Err(Unfit::Layout(name.clone())))
}

/// Whether a link that has all that their object needs has all that ours does.
pub fn check_needs(theirs: &[u8], ours: &[u8]) -> Result<(), Unfit> {
    let (theirs, ours) = (parse(theirs)?, parse(ours)?);
    let known: BTreeSet<_> = theirs.symbols().filter_map(|symbol| symbol.name().ok()).collect();
    let mut needed = ours.symbols().filter(ObjectSymbol::is_undefined).filter_map(|symbol| symbol.name().ok());
    let new = needed.find(|name| !known.contains(name) && !matches!(*name, "" | "_GLOBAL_OFFSET_TABLE_"));
    new.map_or(Ok(()), |name| Err(Unfit::Needs(name.into())))
}

/// Whether ours puts no more bytes in an image than theirs.
pub fn check_size(theirs: &[u8], ours: &[u8]) -> Result<(), Unfit> {
    let stored = |file: File| -> u64 {
        let allocated = file.sections().filter(|section| has_flag(section, SHF_ALLOC));
        allocated.filter_map(|section| Some(section.file_range()?.1)).sum()
    };
    if stored(parse(ours)?) > stored(parse(theirs)?) { Err(Unfit::NoSmaller) } else { Ok(()) }
}

/// Takes `.note.GNU-stack` out of a link. Where only some objects have it, GNU ld warns and makes the stack executable.
pub(super) fn hide_stack_note(object: &mut [u8]) -> Option<()> {
    let file = parse(object).ok()?;
    let (index, is_little) = (file.section_by_name(".note.GNU-stack")?.index().0, file.is_little_endian());
    let (table, size, low_flags) = match &file {
        File::Elf32(elf) => (elf.elf_header().e_shoff.get(elf.endian()).into(), 40, 8),
        File::Elf64(elf) => (elf.elf_header().e_shoff.get(elf.endian()), 64, if is_little { 8 } else { 12 }),
        _ => return None,
    };
    let header = usize::try_from(table).ok()? + index * size;
    // Its name then starts after `.note`. The text of names may be shared, and so cannot be changed.
    for (at, more) in [(header, 5), (header + low_flags, SHF_EXCLUDE)] {
        let field: &mut [u8; 4] = object.get_mut(at..)?.first_chunk_mut()?;
        *field = match is_little {
            true => u32::from_le_bytes(*field).wrapping_add(more).to_le_bytes(),
            false => u32::from_be_bytes(*field).wrapping_add(more).to_be_bytes(),
        };
    }
    Some(())
}

#[derive(PartialEq)]
enum Definition {
    Section,
    Symbol { is_weak: bool, is_common: bool, section: Option<String>, data: Option<(u64, bool)> },
}

/// By what a message calls each.
fn definitions(file: &File, named: &BTreeSet<String>) -> BTreeMap<String, Definition> {
    let chosen_name = |section: &Section| {
        let name = section.name().ok()?;
        let mut endings = ORDINARY.split_whitespace().filter_map(|start| name.strip_prefix(start));
        (named.contains(name) || !endings.any(|it| it.is_empty() || it.starts_with('.'))).then(|| name.to_owned())
    };
    let used = file.sections().filter(|section| has_flag(section, SHF_ALLOC) && section.size() > 0);
    let chosen = used.filter_map(|section| chosen_name(&section));
    let mut all: BTreeMap<_, _> = chosen.map(|name| (format!("the section {name}"), Definition::Section)).collect();
    for symbol in file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined()) {
        let name = symbol.name().unwrap_or_default();
        let is_weak = !matches!(symbol.flags(), SymbolFlags::Elf { st_info, .. } if st_info >> 4 == STB_GLOBAL);
        // GCC makes C++'s tables for a class weak even in the one file that has to define them.
        if name.starts_with("_ZT") || is_weak && COMPILERS_OWN.iter().any(|start| name.starts_with(start)) {
            continue;
        }
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        let is_written = section.as_ref().is_some_and(|section| has_flag(section, SHF_WRITE));
        let data = matches!(symbol.kind(), SymbolKind::Data | SymbolKind::Tls).then(|| (symbol.size(), is_written));
        let (section, is_common) = (section.as_ref().and_then(chosen_name), symbol.is_common());
        all.insert(format!("the symbol {name}"), Definition::Symbol { is_weak, is_common, section, data });
    }
    all
}

fn has_flag(section: &Section, flag: u32) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(flag) != 0)
}
