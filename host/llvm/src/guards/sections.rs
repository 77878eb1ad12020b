//! Each symbol that survives is in the section that clang puts it in, and named sections keep their members.
//!
//! Local functions and tables may come and go in the compiler's own sections. A linker script gives a named section
//! its own memory or lifetime, so there they may not.

use object::elf::*;

use super::elf::{Elf, Role, Section};
use super::pair::{Pair, Verdict};

/// The flags that differ between the sections of one family.
const INDIVIDUAL_FLAGS: u64 = (SHF_GROUP | SHF_MERGE | SHF_STRINGS | SHF_GNU_RETAIN) as u64;

pub fn check(pair: &Pair) -> Verdict {
    let Pair { clang, candidate, special, is_whole } = *pair;
    for old in clang.definitions() {
        let (name, was) = (&old.name, clang.section_of(old));
        match candidate.definition(name).map(|new| candidate.section_of(new)) {
            // A script cannot have placed a variable by a name that the compiler made up.
            Some(is) if was.holds_merged_variables() && shares_family(was, is) => {}
            // A local constant joins the pool once the optimiser has seen that its address does not matter.
            Some(is) if !old.is_global() && (was.is_pool() || is.is_pool()) && shares_family(was, is) => {}
            // What is inlined decides which variables are merged, and which functions only cold code calls.
            Some(is) if is_whole && !old.is_global() && shares_family(was, is) => {}
            Some(is) if is.name != was.name => {
                return Err(format!("`{name}` is in {}, and clang puts it in {}", is.name, was.name));
            }
            Some(is) if (is.kind, is.flags) != (was.kind, was.flags) => return Err(other_flags(is)),
            None if is_pinned(was) => return Err(gone(name, was)),
            _ => {}
        }
    }
    // The source may name one of the compiler's own sections, as when it puts a function in `.data` to run from RAM.
    for name in special.iter().filter(|function| function.is_placed).map(|function| &function.name) {
        if let (Some(old), None) = (clang.definition(name), candidate.definition(name)) {
            return Err(gone(name, clang.section_of(old)));
        }
    }
    let mut pinned = candidate.definitions().filter(|new| is_pinned(candidate.section_of(new)));
    if let Some(new) = pinned.find(|new| clang.definition(&new.name).is_none()) {
        return Err(format!("`{}` is in {}, and not in clang's object", new.name, candidate.section_of(new).name));
    }
    check_named(&named(clang), &named(candidate))?;

    // Execute-only code, for one, is lost if any part of `.text` lacks the flag.
    let known = kinds(clang);
    for (family, flags, section) in kinds(candidate) {
        if known.iter().any(|it| it.0 == family) && !known.iter().any(|it| (it.0, it.1) == (family, flags)) {
            return Err(other_flags(section));
        }
    }
    Ok(())
}

fn check_named(clang: &[&Section], candidate: &[&Section]) -> Verdict {
    for index in 0..clang.len().max(candidate.len()) {
        match (clang.get(index), candidate.get(index)) {
            (Some(was), Some(is)) if was.name == is.name => {
                if (is.kind, is.flags) != (was.kind, was.flags) {
                    return Err(other_flags(is));
                }
                if is.alignment < was.alignment {
                    let (name, is, was) = (&is.name, is.alignment, was.alignment);
                    return Err(format!("{name} is aligned to {is}, and clang aligns it to {was}"));
                }
            }
            (Some(was), is) if is.is_none_or(|is| was.name < is.name) => {
                return Err(format!("{} is gone, and clang's object has it", was.name));
            }
            (_, is) => return is.map_or(Ok(()), |is| Err(format!("{} is not in clang's object", is.name))),
        }
    }
    Ok(())
}

fn shares_family(was: &Section, is: &Section) -> bool {
    was.role == is.role && !is_pinned(was) && !is_pinned(is)
}

fn is_pinned(section: &Section) -> bool {
    section.role == Role::Named || section.flags & u64::from(SHF_GNU_RETAIN) != 0
}

/// Sorted by name.
fn named(elf: &Elf) -> Vec<&Section> {
    let mut sections: Vec<_> = elf.sections.iter().filter(|section| section.role == Role::Named).collect();
    sections.sort_by_key(|section| &section.name);
    sections
}

/// Each pair of a family and flags that the object has, with an example.
fn kinds(elf: &Elf) -> Vec<(&str, u64, &Section)> {
    let mut kinds = Vec::<(&str, u64, &Section)>::new();
    for section in elf.sections.iter().filter(|section| matches!(section.role, Role::Usual(_)) && section.size != 0) {
        let (family, flags) = (section.place(), section.flags & !INDIVIDUAL_FLAGS);
        if !kinds.iter().any(|it| (it.0, it.1) == (family, flags)) {
            kinds.push((family, flags, section));
        }
    }
    kinds
}

fn gone(name: &str, was: &Section) -> String {
    format!("`{name}` is gone, and clang puts it in {}", was.name)
}

fn other_flags(section: &Section) -> String {
    format!("{} has another type or other flags than in clang's object", section.name)
}
