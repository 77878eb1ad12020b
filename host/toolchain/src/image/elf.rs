//! What a linker sees of an ELF file.

use std::collections::HashSet;

use object::elf::{SHF_ALLOC, SHF_EXECINSTR};
use object::{
    Architecture, File, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionFlags, SectionKind, SymbolKind,
};

/// The sections that a compiler chooses by itself. Each also stands for the names that go on with a dot.
const USUAL: [&str; 15] = [
    ".text",
    ".rodata",
    ".data",
    ".bss",
    ".srodata",
    ".sdata",
    ".sbss",
    ".tdata",
    ".tbss",
    ".ARM.exidx",
    ".ARM.extab",
    ".eh_frame",
    ".sframe",
    ".gcc_except_table",
    ".note",
];
const CONSTRUCTORS: [&str; 5] = [".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"];
/// GCC defines it in an object that has no machine code.
const SLIM_MARK: &str = "__gnu_lto_slim";

#[derive(Debug, Default)]
pub struct Elf {
    pub symbols: Vec<Symbol>,
    /// Those that take memory. A shared library has none.
    pub sections: Vec<Section>,
    /// The global function at which an image starts.
    pub entry: Option<String>,
    /// Whether that is its very first byte, where a processor may start without being told.
    pub entry_is_first: bool,
}

#[derive(Debug)]
pub struct Symbol {
    pub name: String,
    pub is_global: bool,
    pub is_defined: bool,
    pub is_weak: bool,
    pub is_function: bool,
    pub is_in_group: bool,
    /// Empty if it is in none.
    pub section: String,
}

#[derive(Debug)]
pub struct Section {
    pub name: String,
    pub bytes: u64,
    pub is_code: bool,
    pub has_contents: bool,
    pub has_relocations: bool,
}

impl Elf {
    pub fn is_elf(bytes: &[u8]) -> bool {
        bytes.starts_with(b"\x7fELF")
    }

    /// `None` unless it is ELF with machine code, as an object for LTO is not.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let file = File::parse(bytes).ok().filter(|_| Self::is_elf(bytes))?;
        let is_shared = file.kind() == ObjectKind::Dynamic;
        let grouped: HashSet<_> = file.comdats().flat_map(|group| object::ObjectComdat::sections(&group)).collect();
        let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        let symbol = |symbol: object::Symbol| {
            let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
            let name = symbol.name_bytes().ok()?;
            // Arm and RISC-V mark code and data with names like `$t`.
            let is_label = name.is_empty() || (symbol.is_local() && (name[0] == b'$' || name.starts_with(b".L")));
            (!is_label && !matches!(symbol.kind(), SymbolKind::File | SymbolKind::Section)).then(|| Symbol {
                name: text(name),
                is_global: !symbol.is_local(),
                is_defined: !symbol.is_undefined(),
                is_weak: symbol.is_weak(),
                is_function: symbol.kind() == SymbolKind::Text,
                is_in_group: symbol.section_index().is_some_and(|index| grouped.contains(&index)),
                section: section.and_then(|section| section.name_bytes().ok().map(text)).unwrap_or_default(),
            })
        };
        let section = |section: object::Section| {
            let SectionFlags::Elf { sh_flags } = section.flags() else { return None };
            let name = text(section.name_bytes().ok()?);
            (!is_shared && sh_flags & u64::from(SHF_ALLOC) != 0 && section.size() > 0).then(|| Section {
                name,
                bytes: section.size(),
                is_code: sh_flags & u64::from(SHF_EXECINSTR) != 0,
                has_contents: !matches!(section.kind(), SectionKind::UninitializedData | SectionKind::UninitializedTls),
                has_relocations: section.relocations().next().is_some(),
            })
        };
        let symbols: Vec<_> = file.symbols().chain(file.dynamic_symbols()).filter_map(symbol).collect();
        let is_slim = symbols.iter().any(|symbol| symbol.name == SLIM_MARK);
        // The lowest bit of an address marks Thumb code.
        let is_entry = |it: &object::Symbol| {
            let is_there = file.kind() != ObjectKind::Relocatable && it.address() | 1 == file.entry() | 1;
            is_there && it.kind() == SymbolKind::Text && it.is_definition() && !it.is_local()
        };
        let entry = file.symbols().filter(is_entry).filter_map(|it| it.name_bytes().ok().map(text)).min();
        let stored = file.sections().filter_map(|it| Some((it.address(), section(it)?))).filter(|it| it.1.has_contents);
        let entry_is_first = entry.is_some() && stored.map(|(address, _)| address | 1).min() == Some(file.entry() | 1);
        (!is_slim).then(|| Self {
            symbols,
            sections: file.sections().filter_map(section).collect(),
            entry,
            entry_is_first,
        })
    }

    /// Whether it is for RISC-V, and has what looks like `mret` or `sret`.
    pub fn has_riscv_handler(bytes: &[u8]) -> bool {
        let Ok(file) = File::parse(bytes) else { return false };
        let returns = |code: &[u8]| code.windows(4).step_by(2).any(|word| matches!(word, [0x73, 0, 0x20, 0x30 | 0x10]));
        matches!(file.architecture(), Architecture::Riscv32 | Architecture::Riscv64)
            && file.sections().any(|it| it.kind() == SectionKind::Text && it.data().is_ok_and(returns))
    }

    pub fn globals(&self) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter().filter(|symbol| symbol.is_global)
    }

    /// Its global definitions.
    pub fn offers(&self) -> impl Iterator<Item = &Symbol> {
        self.globals().filter(|symbol| symbol.is_defined)
    }

    pub fn has_constructors(&self) -> bool {
        self.sections.iter().any(Section::lists_constructors)
    }

    /// The sections whose names the source gave.
    pub fn named_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| section.family().is_none() && !section.lists_constructors())
    }
}

impl Section {
    /// Such as `.text` for `.text.main`, if it is one of the compiler's own.
    pub fn family(&self) -> Option<&'static str> {
        USUAL.into_iter().find(|family| self.is_of(family))
    }

    /// Or destructors.
    pub fn lists_constructors(&self) -> bool {
        CONSTRUCTORS.iter().any(|family| self.is_of(family))
    }

    fn is_of(&self, family: &str) -> bool {
        self.name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}
