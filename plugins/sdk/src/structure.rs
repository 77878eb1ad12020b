//! The shape of a module, put together from the columns of counts.

use std::ops::Range;

use crate::{Module, ir};

/// Consecutive rows of one table, grouped by the row of another that holds them.
pub struct Groups {
    starts: Vec<u32>,
}

impl Groups {
    /// From a column such as [`ir::blocks::instruction_counts`].
    pub fn from_counts(counts: &[u32]) -> Self {
        let mut starts = vec![0; counts.len() + 1];
        let mut end = 0;
        for (start, count) in starts[1..].iter_mut().zip(counts) {
            end += count;
            *start = end;
        }
        Self { starts }
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of rows in all groups together.
    pub fn rows(&self) -> usize {
        self.starts[self.count()] as usize
    }

    /// The rows of one group.
    pub fn of(&self, group: usize) -> Range<usize> {
        self.starts[group] as usize..self.starts[group + 1] as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count()).map(|group| self.of(group))
    }
}

/// A list of rows for each row of a table.
pub struct Lists {
    groups: Groups,
    items: Vec<u32>,
}

impl Lists {
    pub fn of(&self, row: usize) -> &[u32] {
        &self.items[self.groups.of(row)]
    }

    /// Every list, end to end.
    pub fn all(&self) -> &[u32] {
        &self.items
    }
}

/// Functions, their blocks, and the edges between blocks.
pub struct ControlFlow {
    /// The blocks of each function.
    pub functions: Groups,
    /// The instructions of each block.
    pub blocks: Groups,
    /// The blocks that each block may go to.
    pub successors: Lists,
}

impl ControlFlow {
    /// The blocks that a function's entry can reach, in depth-first preorder. None for a declaration.
    pub fn reachable(&self, function: usize) -> Vec<usize> {
        let blocks = self.functions.of(function);
        let mut seen = vec![false; blocks.len()];
        let mut pending: Vec<usize> = blocks.clone().take(1).collect();
        let mut order = Vec::new();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut seen[block - blocks.start], true) {
                order.push(block);
                pending.extend(self.successors.of(block).iter().rev().map(|&next| next as usize));
            }
        }
        order
    }
}

impl Module {
    pub fn control_flow(&self) -> ControlFlow {
        let groups = Groups::from_counts(&ir::blocks::successor_counts());
        ControlFlow {
            functions: Groups::from_counts(&ir::functions::block_counts()),
            blocks: Groups::from_counts(&ir::blocks::instruction_counts()),
            successors: Lists { groups, items: ir::successors::blocks() },
        }
    }

    /// Each instruction's operands, as rows of [`ir::values`].
    pub fn operands(&self) -> Lists {
        Lists { groups: Groups::from_counts(&ir::instructions::operand_counts()), items: ir::operands::values() }
    }

    /// Each instruction's case values or shuffle mask, as rows of [`ir::values`].
    pub fn immediates(&self) -> Lists {
        Lists { groups: Groups::from_counts(&ir::instructions::immediate_counts()), items: ir::immediates::values() }
    }
}

/// Translates a column of indices into a list of names, asking `meaning` once for each name.
///
/// ```ignore
/// let is_pointer = decode(&ir::value_types::kinds(), &ir::value_types::kind_names(), |kind| kind == "pointer");
/// ```
pub fn decode<T: Copy>(column: &[u8], names: &[String], meaning: impl Fn(&str) -> T) -> Vec<T> {
    let meanings: Vec<T> = names.iter().map(|name| meaning(name)).collect();
    column.iter().map(|&index| meanings[usize::from(index)]).collect()
}

/// The nodes of a graph that the starts lead to. Each comes after those that it leads to, but for any that lead back.
pub fn depth_first<Next: Iterator<Item = usize>>(
    nodes: usize,
    starts: impl IntoIterator<Item = usize>,
    next: impl Fn(usize) -> Next,
) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; nodes], Vec::new());
    let mut is_new = |node: &usize| !std::mem::replace(&mut seen[*node], true);
    for start in starts {
        let mut path = Vec::from_iter(is_new(&start).then(|| (start, next(start))));
        while let Some((_, rest)) = path.last_mut() {
            match rest.find(&mut is_new) {
                Some(node) => path.push((node, next(node))),
                None => order.extend(path.pop().map(|(node, _)| node)),
            }
        }
    }
    order
}

/// A name from an object file, as the tables would give it: a byte that is not UTF-8 becomes U+10FE00 plus its value.
pub fn name_of(bytes: &[u8]) -> String {
    let stand_in = |&byte: &u8| char::from_u32(0x10_FE00 + u32::from(byte));
    bytes.utf8_chunks().flat_map(|it| it.valid().chars().chain(it.invalid().iter().filter_map(stand_in))).collect()
}
