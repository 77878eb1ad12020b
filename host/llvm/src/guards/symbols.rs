//! The object offers the link what clang's does, and asks no more of it.
//!
//! A call that the back end adds, such as one to `memcpy`, may be to a function that the firmware does not have.

use std::collections::HashMap;

use object::elf::*;

use super::elf::{Elf, Symbol};
use super::pair::Verdict;

pub struct Global {
    pub name: String,
    pub is_defined: bool,
    /// All else that a linker goes by, in words.
    pub traits: String,
}

/// For a kind of choice, the routines that it may call in place of those that clang's object does.
pub const TRADED: [(&str, &[&str]); 2] = [("library", REWRITTEN_ROUTINES), ("routines", BASIC_ROUTINES)];

/// The compiler's own arithmetic, to which the short routines leave work. Only a link shows that the firmware has it.
const BASIC_ROUTINES: &[&str] = &[
    "__aeabi_uidivmod",
    "__aeabi_uldivmod",
    "__aeabi_fadd",
    "__aeabi_dadd",
    "__aeabi_lmul",
    "__aeabi_llsl",
    "__aeabi_llsr",
    "__aeabi_lasr",
    "__addsf3",
    "__adddf3",
    "__ashldi3",
    "__ashrdi3",
    "__lshrdi3",
];

/// The library routines whose calls LLVM turns into calls of others, unless the choice `library:as-written` stops it.
const REWRITTEN_ROUTINES: &[&str] = &[
    "exp2", "exp2f", "fprintf", "fputs", "fwrite", "malloc", "memcmp", "pow", "powf", "printf", "puts", "sprintf",
    "stpcpy", "strcat", "strchr", "strcmp", "strcpy", "strcspn", "strncat", "strncmp", "strpbrk", "strrchr", "strstr",
];

/// Both lists are sorted by name. The candidate may also need the symbols in `allowed`.
pub fn check(clang: &[Global], candidate: &[Global], allowed: &[&str]) -> Verdict {
    for new in candidate {
        let Global { name, traits, .. } = new;
        match find(clang, name).filter(|old| old.is_defined == new.is_defined) {
            None if new.is_defined => return Err(format!("it defines `{name}`, and clang's object does not")),
            None if has_sibling(clang, name) || allowed.contains(&name.as_str()) => {}
            None => return Err(format!("it needs `{name}`, and clang's object does not")),
            Some(old) if old.traits != *traits => {
                return Err(format!("`{name}` is ({traits}), and in clang's object ({})", old.traits));
            }
            Some(_) => {}
        }
    }
    match clang.iter().find(|old| old.is_defined && find(candidate, &old.name).is_none()) {
        Some(old) => Err(format!("it does not define `{}`, and clang's object does", old.name)),
        None => Ok(()),
    }
}

fn find<'a>(globals: &'a [Global], name: &str) -> Option<&'a Global> {
    globals.binary_search_by(|global| global.name.as_str().cmp(name)).ok().map(|index| &globals[index])
}

/// `-msave-restore` calls the routine for as many registers as a function uses. A library has all of them or none.
pub fn millicode_family(name: &str) -> Option<&'static str> {
    ["__riscv_save_", "__riscv_restore_"].into_iter().find(|family| name.starts_with(family))
}

fn has_sibling(clang: &[Global], name: &str) -> bool {
    millicode_family(name).is_some_and(|family| clang.iter().any(|old| !old.is_defined && old.name.starts_with(family)))
}

pub fn globals(elf: &Elf) -> Vec<Global> {
    let all = || elf.symbols.iter().filter(|symbol| symbol.is_global());
    // A program can tell whether two names have one address. What has no size may lie anywhere.
    let mut first_names = HashMap::new();
    for symbol in all().filter(|symbol| symbol.section.is_some() && symbol.size != 0) {
        let first = first_names.entry((symbol.section, symbol.value)).or_insert(&symbol.name);
        *first = (*first).min(&symbol.name);
    }
    let global = |symbol: &Symbol| {
        let mut traits = traits(elf, symbol);
        let first = first_names.get(&(symbol.section, symbol.value)).filter(|_| symbol.size != 0);
        if let Some(first) = first.filter(|first| ***first != symbol.name) {
            traits += &format!(", at the address of `{first}`");
        }
        Global { name: symbol.name.clone(), is_defined: symbol.shndx != SHN_UNDEF, traits }
    };
    all().map(global).collect()
}

fn traits(elf: &Elf, symbol: &Symbol) -> String {
    let binding = match symbol.binding {
        STB_GLOBAL => "strong",
        STB_WEAK => "weak",
        _ => "unique",
    };
    let visibility = ["visible", "internal", "hidden", "protected"][usize::from(symbol.other & 3)];
    let kind = match symbol.kind {
        STT_FUNC if symbol.is_thumb => "Thumb function",
        STT_FUNC => "function",
        STT_OBJECT | STT_COMMON => "variable",
        STT_TLS => "thread-local",
        STT_GNU_IFUNC => "indirect function",
        _ => "no type",
    };
    let mut traits = [binding, visibility, kind].join(", ");
    // Elsewhere these bits describe the code, as PowerPC's offset of the local entry does.
    if matches!(elf.header.machine, EM_AARCH64 | EM_RISCV) && symbol.other & STO_AARCH64_VARIANT_PCS != 0 {
        traits += ", own calling convention";
    }
    if symbol.shndx != SHN_UNDEF && matches!(symbol.kind, STT_OBJECT | STT_COMMON | STT_TLS) {
        traits += &format!(", {} bytes", symbol.size);
    }
    match symbol.shndx {
        SHN_ABS => traits + &format!(", with the value {:#x}", symbol.value),
        SHN_COMMON => traits + &format!(", common, aligned to {}", symbol.value),
        _ => traits,
    }
}
