//! What a run found, and how much it tried.

use std::collections::BTreeMap;
use std::fmt;

use super::{Check, Recipe, Target};

#[derive(Clone, Debug)]
pub struct Difference {
    pub seed: u64,
    pub target: Target,
    pub check: Check,
    pub seen: String,
    /// The choices that it takes to fail the check.
    pub recipe: Recipe,
}

/// A compile that gave no object.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub seed: u64,
    pub why: String,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub differences: Vec<Difference>,
    /// The programs that were given to the subject.
    pub programs: BTreeMap<Target, usize>,
    /// How many of those were [delicate](super::Program::is_delicate).
    pub delicate: usize,
    /// Objects that differ from clang's, and so were linked, run and compared.
    pub checked: usize,
    /// Objects that have the very bytes of clang's, and so test nothing.
    pub identical: usize,
    pub refusals: Vec<Refusal>,
    /// Seeds whose program goes wrong under stock clang, with the reason.
    pub unusable: Vec<(u64, String)>,
}

impl Report {
    pub(super) fn add(&mut self, other: Self) {
        self.differences.extend(other.differences);
        other.programs.into_iter().for_each(|(target, count)| *self.programs.entry(target).or_default() += count);
        self.delicate += other.delicate;
        self.checked += other.checked;
        self.identical += other.identical;
        self.refusals.extend(other.refusals);
        self.unusable.extend(other.unusable);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Difference { seed, target, check, seen, recipe } in &self.differences {
            writeln!(f, "seed {seed}, {target}, {check:?}: {seen}, with {recipe}")?;
        }
        for (seed, why) in &self.unusable {
            writeln!(f, "seed {seed} fails under clang itself: {why}")?;
        }
        let mut reasons = BTreeMap::<_, Vec<_>>::new();
        for refusal in &self.refusals {
            // What follows the colon names symbols, which differ in every program.
            reasons.entry(refusal.why.split([':', '\n']).next().unwrap_or_default()).or_default().push(refusal);
        }
        for all in reasons.values() {
            let Refusal { seed, why } = all[0];
            let why = why.lines().next().unwrap_or_default();
            writeln!(f, "refused {} times, first for seed {seed}: {why}", all.len())?;
        }
        let targets: Vec<_> = self.programs.iter().map(|(target, count)| format!("{count} for {target}")).collect();
        let programs: usize = self.programs.values().sum();
        writeln!(f, "{programs} programs, {} of them delicate: {}", self.delicate, targets.join(", "))?;
        let (refused, differences) = (self.refusals.len(), self.differences.len());
        write!(f, "{} objects checked, {} identical to clang's, ", self.checked, self.identical)?;
        write!(f, "{refused} refused, {differences} differences")
    }
}
