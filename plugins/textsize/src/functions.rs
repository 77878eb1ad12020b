//! The size of each function, from the symbol table.

use std::collections::BTreeSet;

use object::{
    Architecture, BinaryFormat, File, Object, ObjectSection, ObjectSymbol, Section, SectionFlags, Symbol, SymbolKind,
    macho,
};

use crate::Sizes;

/// A section's index, and an address in that section.
type Place = (usize, u64);

/// Each name of a function has its full size, as in `llvm-nm --print-size`.
pub fn sizes(file: &File) -> Sizes {
    if file.format() == BinaryFormat::Wasm {
        return wasm_sizes(file);
    }
    // A stripped library still names what it exports.
    let symbols = if file.symbols().next().is_some() { file.symbols() } else { file.dynamic_symbols() };
    let mut functions = Vec::new();
    let mut starts = BTreeSet::<Place>::new();
    let mut sized = BTreeSet::<Place>::new();
    for symbol in symbols {
        let Some(section) = symbol.section_index().and_then(|index| file.section_by_index(index).ok()) else {
            continue;
        };
        let place = (section.index().0, address(file, &symbol));
        if is_function(&symbol, &section) {
            starts.insert(place);
            if symbol.size() > 0 {
                sized.insert(place);
            }
            functions.push((symbol, place, section.address().saturating_add(section.size())));
        } else if symbol.is_global() {
            starts.insert(place);
        }
    }
    let size = |symbol: &Symbol, place: Place, section_end: u64| {
        // Where a symbol with a size starts, one without is an empty function.
        if sized.contains(&place) {
            return symbol.size();
        }
        // Mach-O and COFF state no sizes, nor does assembly without `.size`. Such a function runs up to the next.
        let next = starts.range(place..=(place.0, u64::MAX)).nth(1).map_or(section_end, |next| next.1);
        next.min(section_end).saturating_sub(place.1)
    };
    // A weak or versioned function may be listed twice.
    let distinct: BTreeSet<_> =
        functions.iter().map(|(symbol, place, end)| (name(symbol), size(symbol, *place, *end), place)).collect();
    distinct.into_iter().map(|(name, size, _)| (name, size)).collect()
}

fn is_function(symbol: &Symbol, section: &Section) -> bool {
    let name = symbol.name_bytes().unwrap_or_default();
    match section.flags() {
        // Mach-O symbols have no type. `ltmp0` marks a section's start, and `__mh_execute_header` lies before it.
        SectionFlags::MachO { flags } => {
            flags & macho::S_ATTR_PURE_INSTRUCTIONS != 0
                && !name.starts_with(b"ltmp")
                && symbol.address() >= section.address()
        }
        _ => symbol.kind() == SymbolKind::Text && !name.is_empty(),
    }
}

fn address(file: &File, symbol: &Symbol) -> u64 {
    // The lowest bit of a Thumb or microMIPS function's address names its instruction set.
    let marked = matches!(file.architecture(), Architecture::Arm | Architecture::Mips | Architecture::Mips64);
    if marked && symbol.kind() == SymbolKind::Text { symbol.address() & !1 } else { symbol.address() }
}

fn name(symbol: &Symbol) -> String {
    let name = irgym_plugin::name_of(symbol.name_bytes().unwrap_or_default());
    // In COFF, the body of a weak function `f` is named `.weak.f.default.ANOTHER_SYMBOL`.
    let weak = name.strip_prefix(".weak.").and_then(|rest| rest.split_once(".default"));
    weak.map_or(&*name, |(function, _)| function).into()
}

fn wasm_sizes(file: &File) -> Sizes {
    let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
    // LLVM counts the LEB128 length in front of a body as part of the function.
    functions.map(|symbol| (name(&symbol), symbol.size() + u64::from(symbol.size().ilog2() / 7 + 1))).collect()
}
