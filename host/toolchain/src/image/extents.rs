//! Which symbol each stored byte of an ELF file belongs to, and what an object's functions and variables refer to.

use std::collections::BTreeSet;

use object::elf::SHF_ALLOC;
use object::{File, Object, ObjectSection, ObjectSymbol, RelocationTarget, Section, SectionFlags, SymbolKind};

/// The bytes of a function or a variable.
pub struct Extent {
    pub name: String,
    pub is_global: bool,
    /// The source that the symbol table gives for a local symbol.
    pub file: Option<String>,
    /// Where symbols overlap, as aliases do, only one has the bytes.
    pub bytes: u64,
    start: u64,
    is_weak: bool,
}

/// What an image stores.
#[derive(Default)]
pub struct Extents {
    pub named: Vec<Extent>,
    /// Such as strings and padding.
    pub unnamed: u64,
}

/// A use of a symbol that the object does not define.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub target: String,
    /// The function or variable that it is in.
    pub holder: Option<String>,
}

impl Extents {
    /// There are none unless it is ELF.
    pub fn of(image: &[u8]) -> Self {
        let Ok(file) = File::parse(image) else { return Self::default() };
        let stored = stored_sections(&file);
        let total: u64 = stored.iter().map(|(section, _)| section.size()).sum();
        let named: Vec<_> = stored.into_iter().flat_map(|(_, extents)| extents).collect();
        Self { unnamed: total - named.iter().map(|extent| extent.bytes).sum::<u64>(), named }
    }
}

pub fn references(object: &[u8]) -> BTreeSet<Reference> {
    let Ok(file) = File::parse(object) else { return BTreeSet::new() };
    let mut references = BTreeSet::new();
    for (section, mut extents) in stored_sections(&file) {
        extents.retain(|extent| extent.bytes > 0);
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { continue };
            let Some(target) = file.symbol_by_index(index).ok().filter(ObjectSymbol::is_undefined) else { continue };
            let before = extents[..extents.partition_point(|extent| extent.start <= offset)].last();
            let holder = before.filter(|it| offset - it.start < it.bytes).map(|extent| extent.name.clone());
            references.insert(Reference { target: name(&target), holder });
        }
    }
    references
}

fn name(symbol: &object::Symbol) -> String {
    String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default()).into()
}

/// Each section that takes memory and has contents, with its symbols in their order.
fn stored_sections<'a, 'f>(file: &'f File<'a>) -> Vec<(Section<'a, 'f>, Vec<Extent>)> {
    let is_thumb =
        |symbol: &object::Symbol| file.architecture() == object::Architecture::Arm && symbol.kind() == SymbolKind::Text;
    let mut by_section: Vec<Vec<Extent>> = (0..=file.sections().count()).map(|_| Vec::new()).collect();
    let mut source = None;
    for symbol in file.symbols() {
        let (name, kind, is_global) = (name(&symbol), symbol.kind(), !symbol.is_local());
        if kind == SymbolKind::File {
            source = Some(name);
        } else if matches!(kind, SymbolKind::Text | SymbolKind::Data | SymbolKind::Tls) && !name.starts_with(".L") {
            let (start, bytes) = (symbol.address() & !u64::from(is_thumb(&symbol)), symbol.size());
            let file = source.clone().filter(|_| !is_global);
            let extent = Extent { name, is_global, file, bytes, start, is_weak: symbol.is_weak() };
            let list = symbol.section_index().and_then(|index| by_section.get_mut(index.0));
            if let Some(list) = list.filter(|_| bytes > 0 || kind == SymbolKind::Text) {
                list.push(extent);
            }
        }
    }
    let is_stored = |section: &Section| {
        let is_allocated =
            matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(SHF_ALLOC) != 0);
        is_allocated && section.file_range().is_some()
    };
    let divided = |section: Section<'a, 'f>| {
        let mut extents = by_section.get_mut(section.index().0).map(std::mem::take).unwrap_or_default();
        share_out(&mut extents, section.address(), section.address().saturating_add(section.size()));
        (section, extents)
    };
    file.sections().filter(is_stored).map(divided).collect()
}

/// Leaves each byte from `start` to `end` with at most one symbol.
fn share_out(extents: &mut [Extent], mut start: u64, end: u64) {
    // Of the names for one function, the one that weak aliases stand for says the most.
    extents.sort_by_cached_key(|it| (it.start, std::cmp::Reverse(it.bytes), it.is_weak, it.name.clone()));
    for index in 0..extents.len() {
        let (extent, later) = extents[index..].split_first_mut().expect("the index is in range");
        let is_alias = extent.start < start;
        // Assembly often gives a function no size, and it then reaches to the next symbol.
        let own_end = match extent.bytes {
            0 if !is_alias => later.iter().map(|next| next.start).find(|&next| next > extent.start).unwrap_or(end),
            bytes => extent.start.saturating_add(bytes),
        };
        extent.start = extent.start.max(start);
        extent.bytes = own_end.min(end).saturating_sub(extent.start);
        start = extent.start + extent.bytes;
    }
}
