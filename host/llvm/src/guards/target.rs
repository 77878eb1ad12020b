//! The object is for the same machine, ISA and ABI.
//!
//! A linker acts on these records. For one, it shortens calls to compressed instructions if RISC-V's flag allows them.

use object::elf::*;
use object::read::elf::AttributesSection;
use object::{Endianness, Result};

use super::elf::{Elf, Section};
use super::pair::{Pair, Verdict};

/// Arm, AArch64, RISC-V, MSP430 and Hexagon all use this number for their attributes.
const ATTRIBUTES: u32 = SHT_ARM_ATTRIBUTES;
/// Says whether the code was compiled for size or for speed, and binds nobody.
const ARM_OPTIMISATION_GOALS: u64 = 30;
const ARM_COMPATIBILITY: u64 = 32;

pub fn check(Pair { clang, candidate, .. }: &Pair) -> Verdict {
    let (old, new) = (clang.header, candidate.header);
    if old.flags != new.flags && old.machine == new.machine {
        return Err(format!("the ELF flags are {:#x}, and clang's are {:#x}", new.flags, old.flags));
    }
    if old != new {
        return Err("the object is for another machine or system than clang's".into());
    }
    let (old, new) = (records(clang), records(candidate));
    let is_same = |a: &Section, b: &Section| {
        let has_arm_tags = clang.header.machine == EM_ARM && a.kind == ATTRIBUTES;
        let tags = |section: &Section| arm_tags(section, clang.header.endian).ok();
        a.name == b.name && (a.bytes == b.bytes || (has_arm_tags && tags(a).is_some_and(|it| Some(it) == tags(b))))
    };
    let differing = (0..old.len().max(new.len())).find_map(|index| match (old.get(index), new.get(index)) {
        (Some(old), Some(new)) if is_same(old, new) => None,
        (old, new) => old.or(new),
    });
    differing.map_or(Ok(()), |section| Err(format!("{} records other features than clang's does", section.name)))
}

fn records(elf: &Elf) -> Vec<&Section> {
    let is_record = |section: &&Section| {
        matches!(section.kind, ATTRIBUTES | SHT_GNU_ATTRIBUTES)
            || [".note.gnu.property", ".MIPS.abiflags"].contains(&&*section.name)
    };
    let mut records: Vec<_> = elf.sections.iter().filter(is_record).collect();
    records.sort_by_key(|section| &section.name);
    records
}

/// Each tag with its number and its text, in order.
fn arm_tags(section: &Section, endian: Endianness) -> Result<Vec<(u64, u64, Vec<u8>)>> {
    let mut tags = Vec::new();
    for vendor in AttributesSection::<FileHeader32<Endianness>>::new(endian, &section.bytes)?.subsections()? {
        for scope in vendor?.subsubsections() {
            let mut reader = scope?.attributes();
            while let Some(tag) = reader.read_tag()? {
                // Tags 4 and 5 name the CPU. Above 32, the odd ones have a text.
                let is_text = matches!(tag, 4 | 5) || (tag > ARM_COMPATIBILITY && tag % 2 == 1);
                let number = if is_text { 0 } else { reader.read_integer()? };
                let text = if is_text || tag == ARM_COMPATIBILITY { reader.read_string()? } else { &[] };
                tags.extend((tag != ARM_OPTIMISATION_GOALS).then(|| (tag, number, text.into())));
            }
        }
    }
    Ok(tags)
}
