//! COMDAT groups hold what they hold in clang's object.
//!
//! The linker keeps one object's copy of a group and discards the others, so nothing outside a group may depend on a
//! local part of it.

use std::collections::BTreeSet;

use super::elf::Elf;
use super::pair::{Pair, Verdict};

pub fn check(pair: &Pair) -> Verdict {
    let Pair { clang, candidate, .. } = pair;
    for (old, new) in pair.survivors() {
        let (was, is) = (&clang.section_of(old).group, &candidate.section_of(new).group);
        if was != is {
            let [was, is] = [was, is].map(|it| it.as_ref().map_or("no group".into(), |it| format!("the group `{it}`")));
            return Err(format!("`{}` is in {is}, and clang puts it in {was}", old.name));
        }
    }
    match entered(candidate).difference(&entered(clang)).next() {
        Some(group) => Err(format!("something outside the group `{group}` refers to a local part of it")),
        None => Ok(()),
    }
}

/// The groups with a local symbol that is referred to from outside.
fn entered(elf: &Elf) -> BTreeSet<&str> {
    let mut groups = BTreeSet::new();
    for section in &elf.sections {
        let targets = section.relocations.iter().map(|relocation| elf.target_of(relocation));
        let homes = targets.filter(|target| !target.is_global()).map(|target| &elf.section_of(target).group);
        groups.extend(homes.filter(|home| **home != section.group).filter_map(Option::as_deref));
    }
    groups
}
