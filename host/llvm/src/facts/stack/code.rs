//! An ELF file's instructions and symbols, at addresses. An object's sections and undefined symbols are given some.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use irgym_protocol::{Error, Result};
use object::elf::{SHF_EXECINSTR, SHF_GROUP};
use object::{
    Architecture, File, Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationTarget, Section, SectionFlags,
    SectionIndex, Symbol, SymbolKind,
};

use super::decoder::{Decoder, Instruction};
use crate::ffi::Name;

/// Each instruction takes about 200 bytes here.
const MAX_CODE_BYTES: u64 = 8 << 20;
const FIRST_ADDRESS: u64 = 0x1_0000;
const FIRST_ABSENT: u64 = 0x4000_0000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Isa {
    Arm,
    Arm64,
    Riscv,
    X86,
}

pub(super) struct Code<'a> {
    pub isa: Isa,
    /// The bytes of a pointer.
    pub word: i64,
    pub instructions: BTreeMap<u64, Instruction>,
    /// What a branch names.
    pub labels: HashSet<u64>,
    /// Each function's start and end.
    functions: BTreeMap<u64, u64>,
    names: HashMap<u64, String>,
    /// By place: the address that the linker will use there, and whether it adds what the place holds.
    relocations: BTreeMap<u64, (u64, bool)>,
    sections: BTreeMap<u64, &'a [u8]>,
    /// Where code of one kind starts, or data does.
    runs: BTreeMap<u64, Run>,
    is_little_endian: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Run {
    Code,
    Thumb,
    Data,
}

impl<'a> Code<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let unsupported = "the depth of the stack can be read only from an ELF file for Arm, AArch64, RISC-V or x86";
        let file = File::parse(bytes).map_err(|_| Error::input(unsupported))?;
        let (isa, word) = match file.architecture() {
            Architecture::Arm => (Isa::Arm, 4),
            Architecture::Aarch64 => (Isa::Arm64, 8),
            Architecture::Riscv32 => (Isa::Riscv, 4),
            Architecture::Riscv64 => (Isa::Riscv, 8),
            Architecture::I386 => (Isa::X86, 4),
            Architecture::X86_64 => (Isa::X86, 8),
            _ => return Err(Error::input(unsupported)),
        };
        let (instructions, labels, functions, names, relocations, sections, runs) = Default::default();
        let is_little_endian = file.is_little_endian();
        let mut code =
            Self { isa, word, instructions, labels, functions, names, relocations, sections, runs, is_little_endian };
        let bases = code.place_sections(&file)?;
        code.read_symbols(&file, &bases);
        if code.functions.is_empty() && !code.sections.is_empty() && file.kind() != ObjectKind::Relocatable {
            return Err(Error::input("it names no function, so it may have been stripped"));
        }
        if code.sections.range(..=file.entry()).next().is_some() && file.kind() != ObjectKind::Relocatable {
            code.functions.entry(code.aligned(file.entry())).or_default();
        }
        code.read_relocations(&file, &bases);
        code.decode(bytes)?;
        Ok(code)
    }

    /// Returns what to add to a symbol's value, for each section of code.
    fn place_sections(&mut self, file: &File<'a>) -> Result<HashMap<SectionIndex, u64>> {
        let (mut bases, mut next) = (HashMap::new(), FIRST_ADDRESS);
        for section in file.sections().filter(|it| has_flag(it, SHF_EXECINSTR) && it.size() > 0) {
            let base = if file.kind() == ObjectKind::Relocatable { next } else { 0 };
            next = next.saturating_add(section.size().min(MAX_CODE_BYTES + 1).next_multiple_of(4) + 4);
            if next - FIRST_ADDRESS > MAX_CODE_BYTES {
                return Err(Error::input(format_args!(
                    "it has over the limit of {} MiB of code",
                    MAX_CODE_BYTES >> 20
                )));
            }
            bases.insert(section.index(), base);
            self.sections.insert(base.wrapping_add(section.address()), section.data().map_err(Error::input)?);
        }
        Ok(bases)
    }

    fn read_symbols(&mut self, file: &File, bases: &HashMap<SectionIndex, u64>) {
        let mut symbols: Vec<_> = file.symbols().collect();
        // Of several names for one place, the last here is kept.
        symbols.sort_by_key(|it| (it.kind() == SymbolKind::Text, !it.is_weak(), it.is_global()));
        for symbol in symbols {
            let Some(base) = symbol.section_index().and_then(|index| bases.get(&index)) else { continue };
            let (name, value) = (name_of(&symbol), base.wrapping_add(symbol.address()));
            let address = self.aligned(value);
            match name.strip_prefix('$').and_then(|kind| kind.chars().next()) {
                Some('d') => drop(self.runs.insert(value, Run::Data)),
                Some('t') => drop(self.runs.insert(value, Run::Thumb)),
                Some('a' | 'x') => drop(self.runs.insert(value, Run::Code)),
                _ if symbol.kind() == SymbolKind::Text => {
                    let end = self.functions.entry(address).or_default();
                    *end = address.saturating_add(symbol.size()).max(*end);
                    self.runs.insert(address, if address == value { Run::Code } else { Run::Thumb });
                    self.names.insert(address, name);
                }
                _ if name.is_empty() || name.starts_with(".L") => {}
                _ => drop(self.names.insert(value, name)),
            }
        }
    }

    fn read_relocations(&mut self, file: &File, bases: &HashMap<SectionIndex, u64>) {
        for section in file.sections().filter(|_| file.kind() == ObjectKind::Relocatable) {
            let Some(base) = bases.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let RelocationTarget::Symbol(index) = relocation.target() else { continue };
                let Ok(symbol) = file.symbol_by_index(index) else { continue };
                // The link may take another definition of a weak symbol. Those of one group are all alike.
                let home = symbol.section_index().and_then(|it| file.section_by_index(it).ok());
                let home = home.filter(|home| !symbol.is_weak() || has_flag(home, SHF_GROUP));
                let address = match home.and_then(|home| bases.get(&home.index())) {
                    Some(base) => base.wrapping_add(symbol.address()),
                    None => {
                        let address = FIRST_ABSENT + 4 * index.0 as u64;
                        self.names.insert(address, name_of(&symbol));
                        address
                    }
                };
                let target = (address.wrapping_add_signed(relocation.addend()), relocation.has_implicit_addend());
                self.relocations.entry(base.wrapping_add(offset)).or_insert(target);
            }
        }
    }

    fn decode(&mut self, file: &[u8]) -> Result<()> {
        let plain = Decoder::new(file, false)?;
        let thumb = (self.isa == Isa::Arm).then(|| Decoder::new(file, true)).transpose()?;
        let mut decoded = Vec::new();
        for (&start, bytes) in &self.sections {
            let end = start.saturating_add(bytes.len() as u64);
            let mut runs = self.runs.range(start..end).map(|(&at, &run)| (at, run)).collect::<BTreeMap<_, _>>();
            runs.entry(start).or_insert(Run::Code);
            for ((&from, run), &to) in runs.iter().zip(runs.keys().skip(1).chain([&end])) {
                let decoder = if *run == Run::Thumb { thumb.as_ref() } else { Some(&plain) };
                let bytes = &bytes[(from - start) as usize..(to - start) as usize];
                decoded.extend(decoder.filter(|_| *run != Run::Data).into_iter().flat_map(|it| it.decode(bytes, from)));
            }
        }
        for mut instruction in decoded {
            let relocation = self.relocations.range(instruction.address..instruction.end()).next();
            instruction.target = instruction.target.map(|target| match relocation {
                Some((place, (symbol, true))) => self.aligned(symbol.wrapping_add(target).wrapping_sub(*place)),
                // x86 counts from the end of the instruction, and the others from its start.
                Some((place, (symbol, false))) => {
                    let from = if self.isa == Isa::X86 { instruction.end() } else { instruction.address };
                    self.aligned(symbol.wrapping_add(from).wrapping_sub(*place))
                }
                None => self.aligned(target),
            });
            self.labels.extend(instruction.target);
            self.instructions.insert(instruction.address, instruction);
        }
        Ok(())
    }

    /// The place that a pointer to code names. Thumb's have their lowest bit set.
    pub fn aligned(&self, pointer: u64) -> u64 {
        let address = if self.word == 4 { pointer & u64::from(u32::MAX) } else { pointer };
        if self.isa == Isa::Arm { address & !1 } else { address }
    }

    /// Where each function starts, but for outlined code.
    pub fn entries(&self) -> Vec<u64> {
        self.functions.keys().copied().filter(|&start| self.is_entry(start)).collect()
    }

    pub fn is_entry(&self, address: u64) -> bool {
        self.functions.contains_key(&address) && !self.is_fragment(address)
    }

    /// Whether it is code that works in its caller's frame and registers.
    pub fn is_fragment(&self, address: u64) -> bool {
        let starts = ["OUTLINED_FUNCTION_", "__riscv_save_", "__riscv_restore_"];
        self.names.get(&address).is_some_and(|name| starts.iter().any(|start| name.starts_with(start)))
    }

    /// A function of no stated size goes up to the next, or to the end of its section.
    pub fn extent(&self, start: u64) -> Range<u64> {
        let stated = self.functions.get(&start).copied().filter(|&end| end > start);
        let next = self.functions.range(start.saturating_add(1)..).next().map_or(u64::MAX, |(next, _)| *next);
        let section = self.sections.range(..=start).next_back().map(|(at, it)| at.saturating_add(it.len() as u64));
        start..stated.unwrap_or(next.min(section.unwrap_or(start))).max(start)
    }

    pub fn name_at(&self, address: u64) -> String {
        self.names.get(&address).cloned().unwrap_or_else(|| format!("{address:#x}"))
    }

    pub fn is_data(&self, address: u64) -> bool {
        self.runs.range(..=address).next_back().is_some_and(|(_, run)| *run == Run::Data)
    }

    /// The address that the linker will put into this instruction.
    pub fn relocated(&self, instruction: &Instruction) -> Option<u64> {
        self.relocations.range(instruction.address..instruction.end()).next().map(|(_, (symbol, _))| *symbol)
    }

    /// A constant among the code, of at most four bytes.
    pub fn number_at(&self, address: u64, size: usize) -> Option<u64> {
        let (start, section) = self.sections.range(..=address).next_back()?;
        let bytes = section.get((address - start) as usize..)?.get(..size)?;
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        let held =
            if self.is_little_endian { bytes.iter().rev().fold(0, append) } else { bytes.iter().fold(0, append) };
        Some(held.wrapping_add(self.relocations.get(&address).map_or(0, |(symbol, _)| *symbol)))
    }
}

fn has_flag(section: &Section, flag: u32) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(flag) != 0)
}

fn name_of(symbol: &Symbol) -> String {
    Name::of(symbol.name_bytes().unwrap_or_default()).into()
}
