//! What came of each project, and how much of it irgym changed.

use std::collections::BTreeMap;
use std::fmt;

use super::build::Toolchain;

/// What came of one seed.
#[derive(Default)]
pub struct Finding {
    pub seed: u64,
    /// The first step or check that failed.
    pub failure: Option<String>,
    /// Its stock build does not run to its end, as when GCC has the project's own `memcpy` call itself.
    pub is_unusable: bool,
    /// How many of the sources that the link loads were merged, and how many were not.
    pub merged: usize,
    pub apart: usize,
    /// Whether the search beat every stock build.
    pub is_tuned: bool,
    /// Whether the random recipe gave an image of its own.
    pub has_random_image: bool,
    /// Why irgym left the code as a stock build has it, if it did.
    pub refusal: Option<String>,
}

pub struct Report(pub(super) Vec<Finding>);

impl Report {
    pub fn failures(&self) -> impl Iterator<Item = (u64, &String)> {
        self.0.iter().filter_map(|finding| Some((finding.seed, finding.failure.as_ref()?)))
    }

    /// How many projects were compared with their stock builds.
    pub fn usable(&self) -> usize {
        self.sum(|finding| (!finding.is_unusable).into())
    }

    pub fn random_images(&self) -> usize {
        self.sum(|finding| finding.has_random_image.into())
    }

    fn sum(&self, count: impl Fn(&Finding) -> usize) -> usize {
        self.0.iter().map(count).sum()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (seed, failure) in self.failures() {
            writeln!(f, "seed {seed}, {}: {failure}", Toolchain::of(seed))?;
        }
        let mut toolchains = BTreeMap::<_, usize>::new();
        for Finding { seed, refusal, is_unusable, .. } in &self.0 {
            if *is_unusable {
                writeln!(f, "seed {seed} is left out, as its stock build does not run to its end")?;
                continue;
            }
            *toolchains.entry(Toolchain::of(*seed)).or_default() += 1;
            refusal.iter().try_for_each(|why| writeln!(f, "seed {seed} has no image of its random recipe: {why}"))?;
        }
        let toolchains: Vec<_> =
            toolchains.iter().map(|(toolchain, count)| format!("{count} by {toolchain}")).collect();
        writeln!(f, "{} projects: {}", self.usable(), toolchains.join(", "))?;
        writeln!(f, "{} sources merged, {} left apart", self.sum(|it| it.merged), self.sum(|it| it.apart))?;
        let (tuned, random) = (self.sum(|it| it.is_tuned.into()), self.random_images());
        write!(f, "{tuned} tuned images and {random} random ones checked, {} failures", self.failures().count())
    }
}
