//! The object has the unwind tables, debug information and notes to the linker that clang's has, and no others.

use std::collections::BTreeSet;

use object::elf::*;

use super::elf::{Elf, Role, Section};
use super::pair::{Pair, Verdict};

/// Without it, or with its flag for code, the linker makes the whole program's stack executable.
const STACK_NOTE: &str = ".note.GNU-stack";
/// The other debug sections come and go with the code.
const DEBUG: [&str; 3] = [".debug_info", ".debug_line", ".debug_frame"];
/// Tables that only some functions need, and a hint for ordering them.
const OPTIONAL: [&str; 3] = [".ARM.extab", ".gcc_except_table", ".llvm.call-graph-profile"];

pub fn check(Pair { clang, candidate, .. }: &Pair) -> Verdict {
    let (old, new) = (present(clang), present(candidate));
    if let Some(name) = old.difference(&new).next() {
        return Err(format!("{name} is gone, and clang's object has it"));
    }
    if let Some(name) = new.difference(&old).next() {
        return Err(format!("{name} is not in clang's object"));
    }
    let runs_stack = |elf: &Elf| elf.sections.iter().any(|section| section.name == STACK_NOTE && section.is_code());
    if runs_stack(clang) != runs_stack(candidate) {
        return Err(format!("{STACK_NOTE} differs from clang's in whether the stack is executable"));
    }
    Ok(())
}

fn present(elf: &Elf) -> BTreeSet<&str> {
    let counts = |section: &&Section| match section.role {
        Role::Usual(_) | Role::Named => false,
        _ if section.name.starts_with(".debug_") => DEBUG.contains(&&*section.name),
        _ => !matches!(section.kind, SHT_REL | SHT_RELA | SHT_CREL | SHT_GROUP | SHT_SYMTAB_SHNDX),
    };
    elf.sections.iter().filter(counts).map(Section::place).filter(|name| !OPTIONAL.contains(name)).collect()
}
