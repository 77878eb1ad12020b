//! The longest path through the graph of calls, and all that keeps it from being a bound.

use std::fmt;

use irgym_plugin::{Routine, depth_first};

use crate::assumptions::Assumptions;

pub struct Depths<'a> {
    routines: &'a [Routine],
    /// `None` for a routine that no entry leads to.
    depths: Vec<Option<Depth>>,
    entries: Vec<usize>,
    pub gaps: Vec<Gap<'a>>,
    /// The functions whose depth is the user's word.
    pub assumed: Vec<&'a str>,
}

/// Of a routine with all that it calls.
#[derive(Clone, Copy)]
pub struct Depth {
    pub bytes: u64,
    pub is_bound: bool,
    /// The call on the way to the deepest point, and what is held during it.
    next: Option<(usize, u64)>,
}

pub struct Gap<'a> {
    pub function: &'a str,
    pub reason: Reason,
    pub callee: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Reason {
    Recursion,
    IndirectCall,
    DynamicFrame,
    UnknownCallee,
    UnreadableCode,
}

impl<'a> Depths<'a> {
    pub fn of(routines: &'a [Routine], assumptions: &Assumptions) -> Self {
        let calls_of = |row: usize| {
            let calls = routines[row].calls.iter().filter(move |_| assumptions.depths[row].is_none());
            calls.flat_map(|call| {
                let pointed = assumptions.indirect.iter().flatten().filter(|_| call.callee.is_none());
                call.callee.iter().chain(pointed).map(|&callee| (callee, call.bytes))
            })
        };
        let entries = assumptions.entries.clone().unwrap_or_else(|| entries_of(routines));
        let mut found =
            Self { routines, depths: vec![None; routines.len()], entries, gaps: Vec::new(), assumed: Vec::new() };
        for row in depth_first(routines.len(), found.entries.clone(), |row| calls_of(row).map(|(callee, _)| callee)) {
            found.depths[row] = Some(match assumptions.depths[row] {
                Some(bytes) => {
                    found.assumed.push(&routines[row].name);
                    Depth { bytes, is_bound: true, next: None }
                }
                None => found.measure(row, calls_of(row), assumptions),
            });
        }
        found.entries.sort_by_key(|&entry| std::cmp::Reverse(found.depths[entry].map(|it| it.bytes)));
        found
    }

    /// Its callees have been measured, but for those that lead back to it.
    fn measure(&mut self, row: usize, calls: impl Iterator<Item = (usize, u64)>, assumptions: &Assumptions) -> Depth {
        let (routines, routine) = (self.routines, &self.routines[row]);
        let mut depth = Depth { bytes: routine.bytes, is_bound: routine.gap.is_none(), next: None };
        let mut reasons = match routine.gap.as_deref() {
            None | Some("absent") => Vec::new(),
            Some("dynamic") => vec![(Reason::DynamicFrame, None)],
            Some(_) => vec![(Reason::UnreadableCode, None)],
        };
        if assumptions.indirect.is_none() && routine.calls.iter().any(|call| call.callee.is_none()) {
            reasons.push((Reason::IndirectCall, None));
        }
        for (callee, held) in calls {
            let Some(below) = self.depths[callee] else {
                reasons.push((Reason::Recursion, Some(callee)));
                continue;
            };
            if !below.is_bound && routines[callee].gap.as_deref() == Some("absent") {
                reasons.push((Reason::UnknownCallee, Some(callee)));
            }
            depth.is_bound &= below.is_bound;
            if held.saturating_add(below.bytes) > depth.bytes {
                (depth.bytes, depth.next) = (held.saturating_add(below.bytes), Some((callee, held)));
            }
        }
        // An entry that the user names may have no code.
        if routine.gap.as_deref() == Some("absent") && self.entries.contains(&row) {
            reasons.push((Reason::UnknownCallee, Some(row)));
        }
        depth.is_bound &= reasons.is_empty();
        let name = |row: usize| &*routines[row].name;
        self.gaps.extend(reasons.into_iter().map(|(reason, it)| Gap {
            function: name(row),
            reason,
            callee: it.map(name),
        }));
        depth
    }

    pub fn known_bytes(&self) -> u64 {
        self.entries().next().map_or(0, |(_, depth)| depth.bytes)
    }

    /// The deepest first.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Depth)> {
        self.entries.iter().filter_map(|&row| Some((&*self.routines[row].name, self.depths[row]?)))
    }

    /// Each function on the way to the deepest point, with its share.
    pub fn chain(&self) -> Vec<(&str, u64)> {
        let rows = std::iter::successors(self.entries.first().copied(), |&row| Some(self.depths[row]?.next?.0));
        let share = |depth: Depth| depth.next.map_or(depth.bytes, |(_, held)| held);
        rows.map(|row| (&*self.routines[row].name, self.depths[row].map_or(0, share))).collect()
    }
}

/// Enough to reach every routine: each that no other calls, and one of each cycle that none of those leads to.
fn entries_of(routines: &[Routine]) -> Vec<usize> {
    let callees = |row: usize| routines[row].calls.iter().filter_map(|call| call.callee);
    let mut is_called = vec![false; routines.len()];
    let mut entries = Vec::new();
    // In this order a routine comes after all of its callers that it does not lead back to.
    for row in depth_first(routines.len(), 0..routines.len(), callees).into_iter().rev() {
        entries.extend((!is_called[row]).then_some(row));
        callees(row).for_each(|callee| is_called[callee] = true);
    }
    entries.reverse();
    entries
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Recursion => "recursion",
            Self::IndirectCall => "indirect call",
            Self::DynamicFrame => "dynamic frame",
            Self::UnknownCallee => "unknown callee",
            Self::UnreadableCode => "unreadable code",
        }
    }
}

impl fmt::Display for Gap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (function, callee) = (self.function, self.callee.unwrap_or_default());
        write!(f, "{}: ", self.reason.name())?;
        match self.reason {
            Reason::Recursion => write!(f, "{function:.200} calls {callee:.200}, which leads back to it"),
            Reason::IndirectCall => write!(f, "{function:.200} calls through a pointer"),
            Reason::DynamicFrame => write!(f, "{function:.200} takes an amount that varies, as with alloca"),
            Reason::UnknownCallee => write!(f, "{function:.200} calls {callee:.200}, whose code is elsewhere"),
            Reason::UnreadableCode => write!(f, "{function:.200} has an instruction that LLVM cannot decode"),
        }
    }
}
