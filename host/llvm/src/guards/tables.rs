//! Data in a named section is what clang's is: the same bytes, and pointers to the same things in the same order.
//!
//! Such data is read without a name, by the hardware or by a loop over the section. Vectors and `.init_array` are.

use std::collections::HashMap;

use object::Endian;

use super::elf::{Elf, Relocation, Role, Section};
use super::pair::{Pair, Verdict};

/// The name of what starts at a section's offset.
type Names<'a> = HashMap<(Option<usize>, u64), &'a str>;

pub fn check(Pair { clang, candidate, .. }: &Pair) -> Verdict {
    let (old, new) = (tables(clang), tables(candidate));
    if old.is_empty() {
        return Ok(());
    }
    let (old_names, new_names) = (names(clang), names(candidate));
    // The guard on sections has seen to it that these pair up.
    for (old, new) in old.into_iter().zip(new) {
        let name = &old.name;
        if old.size != new.size {
            return Err(format!("{name} has {} bytes, and clang's has {}", new.size, old.size));
        }
        let offsets = |section: &Section| section.relocations.iter().map(|it| it.offset).collect::<Vec<_>>();
        if offsets(old) != offsets(new) || plain_bytes(old) != plain_bytes(new) {
            return Err(format!("{name} has other contents than clang's"));
        }
        for (a, b) in old.relocations.iter().zip(&new.relocations) {
            let (was, is) = (pointee(clang, &old_names, old, a), pointee(candidate, &new_names, new, b));
            if was != is {
                return Err(format!("{name} points to `{is}` at offset {}, and clang's to `{was}`", a.offset));
            }
        }
    }
    Ok(())
}

fn tables(elf: &Elf) -> Vec<&Section> {
    let mut tables: Vec<_> = elf.sections.iter().filter(|it| it.role == Role::Named && !it.is_code()).collect();
    tables.sort_by_key(|section| &section.name);
    tables
}

fn names(elf: &Elf) -> Names<'_> {
    let mut names = Names::new();
    for symbol in elf.definitions().filter(|symbol| symbol.size != 0) {
        let first = names.entry((symbol.section, symbol.value)).or_insert(&symbol.name);
        *first = (*first).min(&symbol.name);
    }
    names
}

/// Without the addends that 32-bit targets keep in the data, which move with the code.
fn plain_bytes(section: &Section) -> Vec<u8> {
    let mut bytes = section.bytes.clone();
    for relocation in section.relocations.iter().filter(|relocation| relocation.addend.is_none()) {
        bytes.iter_mut().skip(relocation.offset as usize).take(4).for_each(|byte| *byte = 0);
    }
    bytes
}

/// A symbol's name, or else the place of something that has none.
fn pointee<'a>(elf: &'a Elf, names: &Names<'a>, table: &Section, relocation: &Relocation) -> &'a str {
    let target = elf.target_of(relocation);
    if !target.name.is_empty() {
        return &target.name;
    }
    let stored = || {
        let bytes = table.bytes.get(relocation.offset as usize..)?.first_chunk()?;
        Some(elf.header.endian.read_i32(*bytes).into())
    };
    let offset = target.value.wrapping_add_signed(relocation.addend.or_else(stored).unwrap_or(0));
    names.get(&(target.section, offset)).copied().unwrap_or(elf.section_of(target).place())
}
