//! An ELF object as the guards see it. Debug information is skipped, so `-g` adds little to the time.

use std::collections::HashMap;

use object::elf::*;
use object::read::elf::{Crel, FileHeader, SectionHeader, SectionTable, Sym};
use object::{Endianness, FileKind, Result, SectionIndex};

/// The sections that the compiler fills as it likes. `-ffunction-sections` and `-fdata-sections` add a symbol's name.
const FAMILIES: [&str; 18] = [
    ".text",
    ".rodata",
    ".data.rel.ro",
    ".data",
    ".bss",
    ".srodata",
    ".sdata",
    ".sbss",
    ".tdata",
    ".tbss",
    ".ltext",
    ".lrodata",
    ".ldata.rel.ro",
    ".ldata",
    ".lbss",
    ".literal",
    ".toc",
    ".got2",
];
/// The sections that describe code, and so change with it.
const DESCRIPTIONS: [&str; 8] =
    [".eh_frame", ".sframe", ".ARM.exidx", ".ARM.extab", ".gcc_except_table", ".opd", ".reginfo", ".MIPS.options"];
const OUTLINED: &str = "OUTLINED_FUNCTION_";

pub struct Elf {
    pub header: Header,
    /// By ELF's own indices, as are the symbols.
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    by_name: HashMap<String, usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Header {
    pub machine: u16,
    pub is_64: bool,
    pub endian: Endianness,
    pub os_abi: (u8, u8),
    pub flags: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Code or data that the compiler placed, in this family of sections.
    Usual(&'static str),
    /// Code or data that the source placed, or a table such as `.init_array`. A linker script may treat it in any way.
    Named,
    /// Unwind tables and the like.
    Description(&'static str),
    /// It is not in the image.
    Unloaded,
}

pub struct Section {
    pub name: String,
    pub role: Role,
    pub kind: u32,
    pub flags: u64,
    pub alignment: u64,
    pub size: u64,
    /// Empty for debug information and ELF's own tables.
    pub bytes: Vec<u8>,
    /// The signature of its group.
    pub group: Option<String>,
    /// Sorted. Only code and data have any here.
    pub relocations: Vec<Relocation>,
}

pub struct Relocation {
    pub offset: u64,
    pub symbol: usize,
    /// `None` if it is in the section's bytes.
    pub addend: Option<i64>,
}

pub struct Symbol {
    /// Empty for one that the compiler made up, which means nothing in another object.
    pub name: String,
    pub is_outlined: bool,
    pub binding: u8,
    pub kind: u8,
    pub other: u8,
    /// ELF's own field, which tells undefined, absolute and common symbols apart.
    pub shndx: u16,
    pub section: Option<usize>,
    /// Without the bit that marks Thumb code.
    pub value: u64,
    pub is_thumb: bool,
    pub size: u64,
}

impl Section {
    pub fn holds_code_or_data(&self) -> bool {
        matches!(self.role, Role::Usual(_) | Role::Named)
    }

    /// Whether it has strings or constants that the linker merges with equal ones.
    pub fn is_pool(&self) -> bool {
        self.flags & u64::from(SHF_MERGE) != 0
    }

    /// Whether it is the own section of variables that LLVM has made into one, to reach them from one address.
    pub fn holds_merged_variables(&self) -> bool {
        self.name.contains("..L_MergedGlobals")
    }

    pub fn is_code(&self) -> bool {
        self.flags & u64::from(SHF_EXECINSTR) != 0
    }

    /// What a linker script knows it as.
    pub fn place(&self) -> &str {
        match self.role {
            Role::Usual(family) | Role::Description(family) => family,
            Role::Named | Role::Unloaded => &self.name,
        }
    }
}

impl Symbol {
    pub fn is_global(&self) -> bool {
        self.binding != STB_LOCAL
    }

    pub fn is_function(&self) -> bool {
        self.kind == STT_FUNC
    }
}

impl Elf {
    /// `None` for another format.
    pub fn read(bytes: &[u8]) -> Result<Option<Self>> {
        match FileKind::parse(bytes) {
            Ok(FileKind::Elf32) => Self::read_as::<FileHeader32<Endianness>>(bytes).map(Some),
            Ok(FileKind::Elf64) => Self::read_as::<FileHeader64<Endianness>>(bytes).map(Some),
            _ => Ok(None),
        }
    }

    fn read_as<F: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Result<Self> {
        let file = F::parse(bytes)?;
        let endian = file.endian()?;
        let header = Header {
            machine: file.e_machine(endian),
            is_64: file.is_class_64(),
            endian,
            os_abi: (file.e_ident().os_abi, file.e_ident().abi_version),
            flags: file.e_flags(endian),
        };
        let table = file.sections(endian, bytes)?;
        let symbols = read_symbols(header, &table, bytes)?;
        let mut by_name = HashMap::new();
        for (index, symbol) in symbols.iter().enumerate().filter(|(_, it)| !it.name.is_empty() && it.section.is_some())
        {
            by_name.insert(symbol.name.clone(), index);
        }
        let mut elf = Self { header, sections: Vec::with_capacity(table.len()), symbols, by_name };
        for raw in table.iter() {
            let name = text(table.section_name(endian, raw)?);
            let (kind, flags) = (raw.sh_type(endian), raw.sh_flags(endian).into());
            let role = elf.role_of(&name, flags);
            let is_kept = role != Role::Unloaded || matches!(kind, SHT_NOTE | SHT_GNU_ATTRIBUTES | SHT_LOPROC..);
            elf.sections.push(Section {
                name,
                role,
                kind,
                flags,
                alignment: raw.sh_addralign(endian).into(),
                size: raw.sh_size(endian).into(),
                bytes: if is_kept { raw.data(endian, bytes)?.into() } else { Vec::new() },
                group: None,
                relocations: Vec::new(),
            });
        }
        for raw in table.iter() {
            elf.read_group(&table, raw, bytes)?;
            elf.read_relocations::<F>(raw, bytes, file.is_mips64el(endian))?;
        }
        Ok(elf)
    }

    fn role_of(&self, name: &str, flags: u64) -> Role {
        if flags & u64::from(SHF_ALLOC) == 0 {
            return Role::Unloaded;
        }
        if let Some(family) = DESCRIPTIONS.into_iter().find(|family| name.starts_with(family)) {
            return Role::Description(family);
        }
        // The choice `together` makes this one.
        if name == ".text.irgym" {
            return Role::Usual(".text");
        }
        // `.text.fast` looks like a family's own, but is the source's unless there is a function `fast`.
        let is_usual = |rest: &str| {
            let rest = ["unlikely.", "hot.", "split."].iter().find_map(|heat| rest.strip_prefix(heat)).unwrap_or(rest);
            let is_merged = flags & u64::from(SHF_MERGE) != 0 && (rest.starts_with("str") || rest.starts_with("cst"));
            is_merged || is_made_up(rest) || self.by_name.contains_key(rest)
        };
        let is_in = |family: &&str| {
            name.strip_prefix(family)
                .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('.').is_some_and(is_usual))
        };
        FAMILIES.into_iter().find(is_in).map_or(Role::Named, Role::Usual)
    }

    fn read_group<F: FileHeader<Endian = Endianness>>(
        &mut self,
        table: &SectionTable<F>,
        raw: &F::SectionHeader,
        bytes: &[u8],
    ) -> Result<()> {
        let endian = self.header.endian;
        let Some((_, members)) = raw.group(endian, bytes)? else { return Ok(()) };
        let signature = self.symbols.get(raw.sh_info(endian) as usize);
        for member in members {
            let index = member.get(endian) as usize;
            table.section(SectionIndex(index))?;
            self.sections[index].group = Some(signature.map(|symbol| symbol.name.clone()).unwrap_or_default());
        }
        Ok(())
    }

    fn read_relocations<F: FileHeader<Endian = Endianness>>(
        &mut self,
        raw: &F::SectionHeader,
        bytes: &[u8],
        is_mips64el: bool,
    ) -> Result<()> {
        let (endian, symbols) = (self.header.endian, 1..self.symbols.len());
        let patched = self.sections.get_mut(raw.sh_info(endian) as usize);
        let Some(patched) = patched.filter(|section| section.holds_code_or_data()) else { return Ok(()) };
        let mut add = |entry: Crel, has_addend: bool| {
            let (symbol, addend) = (entry.r_sym as usize, has_addend.then_some(entry.r_addend));
            if symbols.contains(&symbol) {
                patched.relocations.push(Relocation { offset: entry.r_offset, symbol, addend });
            }
        };
        if let Some((entries, _)) = raw.rel(endian, bytes)? {
            entries.iter().for_each(|entry| add(Crel::from_rel(entry, endian), false));
        } else if let Some((entries, _)) = raw.rela(endian, bytes)? {
            entries.iter().for_each(|entry| add(Crel::from_rela(entry, endian, is_mips64el), true));
        } else if let Some((entries, _)) = raw.crel(endian, bytes)? {
            let has_addend = entries.is_rela();
            for entry in entries {
                add(entry?, has_addend);
            }
        } else {
            return Ok(());
        }
        patched.relocations.sort_by_key(|relocation| relocation.offset);
        Ok(())
    }

    /// The symbols that have a section, and a name that means the same in another object.
    pub fn definitions(&self) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter().filter(|symbol| !symbol.name.is_empty() && symbol.section.is_some())
    }

    pub fn definition(&self, name: &str) -> Option<&Symbol> {
        self.by_name.get(name).map(|&index| &self.symbols[index])
    }

    /// For an undefined symbol, ELF's empty first section.
    pub fn section_of(&self, symbol: &Symbol) -> &Section {
        &self.sections[symbol.section.unwrap_or(0)]
    }

    pub fn bytes_of(&self, symbol: &Symbol) -> &[u8] {
        let range = symbol.value as usize..symbol.value.saturating_add(symbol.size) as usize;
        self.section_of(symbol).bytes.get(range).unwrap_or_default()
    }

    pub fn relocations_of(&self, symbol: &Symbol) -> &[Relocation] {
        let all = &self.section_of(symbol).relocations;
        let index_of = |offset| all.partition_point(|relocation| relocation.offset < offset);
        &all[index_of(symbol.value)..index_of(symbol.value.saturating_add(symbol.size))]
    }

    pub fn target_of(&self, relocation: &Relocation) -> &Symbol {
        &self.symbols[relocation.symbol]
    }
}

fn read_symbols<F: FileHeader<Endian = Endianness>>(
    header: Header,
    sections: &SectionTable<F>,
    bytes: &[u8],
) -> Result<Vec<Symbol>> {
    let endian = header.endian;
    let table = sections.symbols(endian, bytes, SHT_SYMTAB)?;
    let read = |(index, raw): (_, &F::Sym)| {
        let (name, kind) = (text(table.symbol_name(endian, raw)?), raw.st_type());
        let section = table.symbol_section(endian, raw, index)?;
        section.map(|index| sections.section(index)).transpose()?;
        let value: u64 = raw.st_value(endian).into();
        let is_thumb = header.machine == EM_ARM && kind == STT_FUNC && value & 1 != 0;
        let is_unnamed = raw.is_local() && (matches!(kind, STT_SECTION | STT_FILE) || is_made_up(&name));
        Ok(Symbol {
            is_outlined: raw.is_local() && name.starts_with(OUTLINED),
            name: if is_unnamed { String::new() } else { name },
            binding: raw.st_bind(),
            kind,
            other: raw.st_other(),
            shndx: raw.st_shndx(endian),
            section: section.map(|index| index.0),
            value: value - u64::from(is_thumb),
            is_thumb,
            size: raw.st_size(endian).into(),
        })
    };
    table.enumerate().map(read).collect()
}

/// Labels, private constants, Arm's and RISC-V's mapping symbols, and outlined code.
fn is_made_up(name: &str) -> bool {
    name.is_empty() || [".L", "$", OUTLINED].iter().any(|prefix| name.starts_with(prefix))
}

/// Escapes what is not UTF-8, so that two such names stay apart.
fn text(name: &[u8]) -> String {
    str::from_utf8(name).map_or_else(|_| name.escape_ascii().to_string(), String::from)
}
