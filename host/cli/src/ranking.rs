//! What `irgym score` shows a person: each row, and then each pipeline's mean against the baseline, the best first.

use irgym::{Engine, Level, Observation, Result, Score, geomean};
use irgym_process::tables::table;

pub struct Ranking<'a> {
    spaces: &'a [&'a str],
    pipelines: &'a [String],
    /// The spaces that are costs, each with its place.
    costs: Vec<(usize, Observation)>,
    levels: Vec<Level>,
    rows: Vec<Vec<String>>,
    /// For each pipeline and cost, its ratio on each program that has a baseline.
    ratios: Vec<Vec<Vec<f64>>>,
    failures: Vec<usize>,
}

impl<'a> Ranking<'a> {
    pub fn new(engine: &Engine, spaces: &'a [&'a str], pipelines: &'a [String]) -> Result<Self> {
        let catalog = engine.catalog()?;
        let costs = Vec::from_iter(spaces.iter().enumerate().filter_map(|(at, it)| Some((at, catalog.cost(it).ok()?))));
        let levels =
            Level::ALL.into_iter().filter(|&level| costs.iter().any(|(_, cost)| cost.rival() == level)).collect();
        let (ratios, failures) = (vec![vec![Vec::new(); costs.len()]; pipelines.len()], vec![0; pipelines.len()]);
        Ok(Self { spaces, pipelines, costs, levels, rows: Vec::new(), ratios, failures })
    }

    /// The baselines whose scores must follow those of the pipelines.
    pub fn levels(&self) -> impl Iterator<Item = Level> {
        self.levels.iter().copied()
    }

    pub fn add(&mut self, program: &str, scores: &[Score]) {
        let (scores, baselines) = scores.split_at(self.pipelines.len());
        for (pipeline, score) in scores.iter().enumerate() {
            let values = score.values.iter().map(|value| value.as_ref().map(|it| it.to_json().to_string()));
            let error = score.error.iter().map(|it| Vec::from_iter(it.message.lines().map(str::trim)).join(": "));
            let values = values.map(Option::unwrap_or_default).chain([self.pipelines[pipeline].clone()]);
            self.rows.push([program.into()].into_iter().chain(values).chain(error).collect());
            self.failures[pipeline] += usize::from(score.error.is_some());

            for ((space, cost), ratios) in self.costs.iter().zip(&mut self.ratios[pipeline]) {
                let baseline = self.levels.iter().zip(baselines).find(|(level, _)| **level == cost.rival());
                let ratio = |baseline| score.number(*space).map_or(0.0, |value| cost.ratio(baseline, value));
                ratios.extend(baseline.and_then(|(_, score)| score.number(*space)).map(ratio));
            }
        }
    }

    pub fn text(&self) -> String {
        let header = ["program"].iter().chain(self.spaces).chain(&["pipeline"]).map(|&it| it.into());
        let rows = table(&Vec::from_iter(header), &self.rows);
        if self.costs.is_empty() {
            return rows;
        }
        let means = self.ratios.iter().map(|costs| Vec::from_iter(costs.iter().map(|it| geomean(it.iter().copied()))));
        let mut ranked = Vec::from_iter(means.zip(&self.failures).zip(self.pipelines));
        ranked.sort_by(|((a, _), _), ((b, _), _)| b[0].total_cmp(&a[0]));
        let ranked = ranked.into_iter().map(|((means, failures), pipeline)| {
            means.iter().map(|mean| format!("{mean:.4}")).chain([failures.to_string(), pipeline.clone()]).collect()
        });
        let header = self.costs.iter().map(|(space, cost)| format!("-{} / {}", cost.rival(), self.spaces[*space]));
        let header = Vec::from_iter(header.chain(["failed", "pipeline"].map(String::from)));
        let legend =
            "Clang's cost over each pipeline's, as a geometric mean. Above 1 is better, and a failure makes it 0.";
        format!("{rows}\n{legend}\n\n{}", table(&header, &Vec::from_iter(ranked)))
    }
}
