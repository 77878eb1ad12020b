//! Named sections and special functions refer to what they refer to in clang's object.
//!
//! Code in `.ramfunc` runs while flash is busy, so it must not come to call `.text` or read `.rodata`. A reference that
//! is lost is as bad: then something was copied into the section, or a value that is patched later was folded.

use std::collections::{BTreeMap, BTreeSet};

use super::elf::{Elf, Relocation, Role, Symbol};
use super::pair::{Pair, Special, Verdict};

const OUTLINED: &str = "outlined code";

pub fn check(pair: &Pair) -> Verdict {
    let Pair { clang, candidate, special, .. } = *pair;
    let (old, new) = (edges(clang), edges(candidate));
    if let Some((from, to)) = new.difference(&old).next() {
        return Err(format!("{from} refers to {to}, and in clang's object it does not"));
    }
    if let Some((from, to)) = old.difference(&new).next() {
        return Err(format!("{from} does not refer to {to}, and in clang's object it does"));
    }
    if special.is_empty() {
        return Ok(());
    }
    // Clang outlines from special functions, and irgym does not. What it took out may have come from any of them.
    let outlined = clang.symbols.iter().filter(|symbol| symbol.is_outlined);
    let moved = count(clang, outlined.flat_map(|symbol| clang.relocations_of(symbol)));
    let [all_old, all_new] =
        [clang, candidate].map(|elf| count(elf, elf.sections.iter().flat_map(|section| &section.relocations)));
    for function in special {
        let name = &*function.name;
        if function.is_runtime_routine && all_new.contains_key(name) && !all_old.contains_key(name) {
            return Err(format!("it calls its own `{name}`, and clang's object does not"));
        }
        if let Some((old, new)) = clang.definition(name).zip(candidate.definition(name)) {
            check_function(pair, function, (old, new), &moved)?;
        }
    }
    Ok(())
}

fn check_function(pair: &Pair, function: &Special, (old, new): (&Symbol, &Symbol), moved: &Counts) -> Verdict {
    let (name, Pair { clang, candidate, .. }) = (&function.name, pair);
    let (was, is) = (count(clang, clang.relocations_of(old)), count(candidate, candidate.relocations_of(new)));
    let is_known = |target: &str| was.contains_key(target) || (target != OUTLINED && moved.contains_key(target));
    if let Some(target) = is.keys().find(|target| !is_known(target)) {
        return Err(format!("`{name}` refers to {}, and in clang's object it does not", quoted(candidate, target)));
    }
    for (target, &before) in was.iter().filter(|(target, _)| **target != OUTLINED) {
        let now = is.get(target).copied().unwrap_or(0);
        if (function.is_placed && now == 0) || (function.has_unmergeable_call && now < before) {
            let target = quoted(clang, target);
            return Err(format!("`{name}` has {now} of the {before} references to {target} that it has under clang"));
        }
    }
    Ok(())
}

/// Which places refer to which, where either is a named section.
fn edges(elf: &Elf) -> BTreeSet<(&str, &str)> {
    let mut edges = BTreeSet::new();
    for from in &elf.sections {
        for target in from.relocations.iter().map(|relocation| elf.target_of(relocation)) {
            let to = elf.section_of(target);
            if (from.role == Role::Named || to.role == Role::Named) && from.place() != to.place() {
                edges.insert((from.place(), if target.section.is_some() { to.place() } else { &target.name }));
            }
        }
    }
    edges
}

/// How often each symbol is referred to. One that has no name counts as its place.
type Counts<'a> = BTreeMap<&'a str, usize>;

fn count<'a>(elf: &'a Elf, relocations: impl IntoIterator<Item = &'a Relocation>) -> Counts<'a> {
    let mut counts = Counts::new();
    for target in relocations.into_iter().map(|relocation| elf.target_of(relocation)) {
        let name = match &*target.name {
            _ if target.is_outlined => OUTLINED,
            // A label within code, which RISC-V has for each branch.
            "" if target.kind == object::elf::STT_NOTYPE && elf.section_of(target).is_code() => continue,
            "" => elf.section_of(target).place(),
            name => name,
        };
        *counts.entry(name).or_default() += 1;
    }
    counts
}

fn quoted(elf: &Elf, target: &str) -> String {
    if elf.symbols.iter().any(|symbol| symbol.name == target) { format!("`{target}`") } else { target.into() }
}
