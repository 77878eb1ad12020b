//! What the summary and the page say in words.

use super::outcome::Outcome;
use crate::{Counts, Ratio};

impl Outcome {
    /// What a person should know beside the figures, a sentence or two each.
    pub fn remarks(&self) -> Vec<String> {
        let change = |ratio: f64| Self::change(1.0, ratio);
        let spread = |it: &Ratio| {
            format!(
                "{} (99% interval {} to {}, {} interleaved pairs)",
                change(it.median),
                change(it.low),
                change(it.high),
                it.pairs
            )
        };
        let mut remarks = vec![match (self.validated, self.built) {
            (true, _) => "Built and run: the exit status and output equal the baseline's.".into(),
            (false, _) if self.image.is_some() => "The image was linked, but not run. Give --run to check it.".into(),
            (false, true) => "The objects were built, but nothing was run. Give --run to check the result.".into(),
            (false, false) => String::from("Nothing was run. Give --build and --run to check the result."),
        }];
        remarks.extend(self.fit.map(|fit| match self.best - fit as f64 {
            over if over > 0.0 => format!("It does not fit in {fit}: it is over by {}.", Self::show(over)),
            over => format!("It fits in {fit}, with {} to spare.", Self::show(-over)),
        }));
        remarks.extend(self.image.iter().flat_map(|image| image.remarks()));
        remarks.extend(self.stack_remark());
        remarks.extend(self.advisor.iter().map(|advisor| match advisor.answers {
            0 => format!(
                "The advisor {} won nothing over LLVM's own decisions, so the recipe has none of its.",
                advisor.plugin.name
            ),
            count => {
                format!("The recipe has {count} of the decisions of {}, and builds without it.", advisor.plugin.name)
            }
        }));
        remarks.extend(self.run_time.map(|ratio| {
            format!(
                "Run time: {}{}.",
                spread(&ratio),
                if ratio.is_within_noise() { ", which is within the noise" } else { "" }
            )
        }));
        remarks.extend(self.noise.map(|ratio| match ratio.high < 1.0 {
            true => format!("{}: {}.", self.cost, spread(&ratio)),
            false => format!(
                "No gain beyond the noise, so the baseline stands. The best candidate measured {}.",
                spread(&ratio)
            ),
        }));
        if self.is_noisy && !self.is_final {
            remarks.push("The choices so far have not had the last test against noise, so no gain is claimed.".into());
        } else if !self.is_noisy && !self.adds_up && self.files.len() > 1 {
            remarks.push("Each file's figures are of the whole program, with that file alone tuned.".into());
        }
        if let [first, others @ ..] = &self.kept[..] {
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            remarks.push(format!(
                "The recipe keeps {}{more} from earlier runs, which this run has neither counted nor checked.",
                first.source
            ));
        }
        remarks.extend(self.set_aside.iter().map(|path| format!("The folder's last recipe is kept there as {path}.")));
        let mut restrained = self.files.iter().filter_map(|file| Some((&file.source, file.restraint.as_ref()?)));
        if let Some((source, restraint)) = restrained.next() {
            remarks.push(match restrained.count() {
                0 => format!("{source} takes {restraint}."),
                more => format!("{source} takes {restraint}. --json shows the limits of {more} more."),
            });
        }
        let Counts { crashed, hung, refused, unmeasured, over_limit, rejected, too_slow, .. } = self.counts;
        let dropped = [
            (crashed, "crashed LLVM"),
            (hung, "hung LLVM"),
            (refused, "failed to compile or to pass a guard"),
            (unmeasured, "could not be measured"),
            (over_limit, "went past a limit"),
            (rejected, "behaved differently from the baseline"),
            (too_slow, "ran too slowly"),
        ];
        let dropped: Vec<_> =
            dropped.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}")).collect();
        remarks.extend((!dropped.is_empty()).then(|| format!("Candidates dropped: {}.", dropped.join(", "))));
        remarks.extend(self.cost_error.iter().map(|why| format!("The first that could not be measured: {why}")));
        if self.interrupted {
            remarks.push("Interrupted. The best result so far is kept, and the same command goes on from it.".into());
        } else if !self.is_final {
            remarks.push(
                "The search had not ended. This is its best so far, and the same command goes on from it.".into(),
            );
        } else if self.counts.evaluations == 0
            && self.fit.is_none_or(|fit| self.best > fit as f64)
            && self.image.as_ref().is_none_or(|it| it.obstacle.is_none())
            && self.files.iter().any(|file| file.restraint.is_none())
        {
            remarks.push(match self.files.len() {
                1 => "No candidate was tried. A large file needs a larger --budget.".into(),
                count => format!(
                    "No candidate was tried: the baselines of the {count} files took {:.0} s. Give a larger --budget.",
                    self.seconds.ceil()
                ),
            });
        } else if !self.pruned {
            remarks.push("The recipe is not fully pruned, so some of its parts may earn nothing.".into());
        }
        remarks
    }
}
