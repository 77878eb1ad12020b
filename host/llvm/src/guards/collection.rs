//! What `--gc-sections` can drop from clang's object, it can drop from the candidate.
//!
//! An object's size counts every function once, but an image holds only those that it uses. So no two symbols may come
//! to share a section, and no global symbol may come to keep a variable or a library's symbol in the image. Which
//! functions it keeps is free: that is what inlining and outlining trade.

use std::collections::{HashMap, VecDeque};

use object::elf::SHN_UNDEF;

use super::elf::{Elf, Role, Symbol};
use super::pair::{Pair, Verdict};
use super::symbols::millicode_family;

pub fn check(pair: &Pair) -> Verdict {
    let Pair { clang, candidate, is_whole, .. } = *pair;
    if is_whole {
        return Ok(());
    }
    // For each of the candidate's sections, the first symbol seen in it.
    let mut tenants = vec![None::<&Symbol>; candidate.sections.len()];
    // Small constants move into and out of the linker's pool, where no symbol has a section to itself.
    let is_usual = |elf: &Elf, symbol| {
        let section = elf.section_of(symbol);
        matches!(section.role, Role::Usual(_)) && !section.is_pool()
    };
    let survivors: Vec<_> = pair.survivors().filter(|it| is_usual(clang, it.0) && is_usual(candidate, it.1)).collect();
    for &(old, new) in &survivors {
        let first = *tenants[new.section.unwrap_or(0)].get_or_insert(old);
        if first.section != old.section {
            return Err(format!("`{}` and `{}` share a section, and clang keeps them apart", first.name, old.name));
        }
    }
    let (was, is) = (merged_bytes(clang), merged_bytes(candidate));
    if is > was {
        return Err(format!("{is} bytes of variables are merged into one, and in clang's object {was}"));
    }
    check_kept(pair, &survivors)
}

/// Private constants have no symbol to show that they were merged.
fn merged_bytes(elf: &Elf) -> u64 {
    elf.sections.iter().filter(|section| section.holds_merged_variables()).map(|section| section.size).sum()
}

fn check_kept(pair: &Pair, survivors: &[(&Symbol, &Symbol)]) -> Verdict {
    let Pair { clang, candidate, .. } = *pair;
    // A symbol in a bare `.text` or `.rodata` was not meant to be dropped alone, unless each has one of that name.
    let mut namesakes = HashMap::<&str, usize>::new();
    for section in clang.sections.iter().filter(|it| it.name == it.place() && it.size != 0 && it.group.is_none()) {
        *namesakes.entry(&section.name).or_default() += 1;
    }
    let is_root = |old: &Symbol| {
        let section = clang.section_of(old);
        old.is_global() && (section.group.is_some() || namesakes.get(&*section.name) != Some(&1))
    };
    let roots: Vec<_> = survivors.iter().filter(|(old, _)| is_root(old)).collect();
    if roots.is_empty() {
        return Ok(());
    }

    let (old_graph, new_graph) = (Graph::of(clang), Graph::of(candidate));
    let variables = survivors.iter().filter(|(old, _)| !old.is_function());
    let mut loads: Vec<_> = variables.map(|(old, new)| (&*old.name, home(old), home(new))).collect();
    loads.extend(new_graph.needed.iter().filter_map(|(name, new)| Some((*name, *old_graph.needed.get(name)?, *new))));
    loads.sort_unstable();
    for roots in roots.chunks(u64::BITS as usize) {
        let was = old_graph.keepers(roots.iter().map(|(old, _)| home(old)));
        let is = new_graph.keepers(roots.iter().map(|(_, new)| home(new)));
        if let Some((name, old, new)) = loads.iter().find(|(_, old, new)| is[*new] & !was[*old] != 0) {
            let root = &roots[(is[*new] & !was[*old]).trailing_zeros() as usize].0.name;
            return Err(format!("`{root}` keeps `{name}` in the image, and in clang's object it does not"));
        }
    }
    Ok(())
}

fn home(symbol: &Symbol) -> usize {
    symbol.section.unwrap_or(0)
}

/// Its nodes are the sections, and then the undefined symbols.
struct Graph<'a> {
    targets: Vec<Vec<usize>>,
    needed: HashMap<&'a str, usize>,
}

impl<'a> Graph<'a> {
    fn of(elf: &'a Elf) -> Self {
        let (mut nodes, mut needed) = (Vec::with_capacity(elf.symbols.len()), HashMap::new());
        for symbol in &elf.symbols {
            let next = elf.sections.len() + needed.len();
            let is_needed = symbol.is_global() && symbol.shndx == SHN_UNDEF;
            let name = millicode_family(&symbol.name).unwrap_or(&symbol.name);
            nodes.push(if is_needed { *needed.entry(name).or_insert(next) } else { home(symbol) });
        }
        let sections = elf.sections.iter();
        let mut targets: Vec<Vec<_>> =
            sections.map(|section| section.relocations.iter().map(|it| nodes[it.symbol]).collect()).collect();
        targets.resize(elf.sections.len() + needed.len(), Vec::new());
        Self { targets, needed }
    }

    /// For each node, a bit for each of up to 64 roots that reaches it.
    fn keepers(&self, roots: impl Iterator<Item = usize>) -> Vec<u64> {
        let (mut keepers, mut is_pending) = (vec![0; self.targets.len()], vec![false; self.targets.len()]);
        let mut pending = VecDeque::new();
        for (bit, root) in roots.enumerate() {
            keepers[root] |= 1 << bit;
            pending.push_back(root);
        }
        while let Some(node) = pending.pop_front() {
            is_pending[node] = false;
            for &target in &self.targets[node] {
                if keepers[node] & !keepers[target] != 0 {
                    keepers[target] |= keepers[node];
                    if !std::mem::replace(&mut is_pending[target], true) {
                        pending.push_back(target);
                    }
                }
            }
        }
        keepers
    }
}
