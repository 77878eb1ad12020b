//! Results as tables: for a terminal, in Markdown and as CSV.

use std::collections::BTreeSet;

use irgym_process::{tables, text};
use serde_json::{Value as Json, json};

use super::{Comparison, Results, Trial, geomean};

/// The results of one or more policies.
pub struct Report<'a>(pub &'a [Results]);

/// A heading, a table, and what is to be said of it.
struct Section {
    title: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    notes: Vec<String>,
}

impl Report<'_> {
    pub fn text(&self) -> String {
        let section = |Section { title, header, rows, notes }| {
            let notes = String::from_iter(notes.iter().map(|note| format!("{}\n", text::escape_line(note))));
            format!("{}\n\n{}\n{notes}", text::escape_line(&title), tables::table(&header, &rows))
        };
        Vec::from_iter(self.sections().map(section)).join("\n")
    }

    pub fn markdown(&self) -> String {
        let line =
            |cells: &Vec<String>| format!("| {} |\n", Vec::from_iter(cells.iter().map(|it| inert(it))).join(" | "));
        let section = |Section { title, header, rows, notes }| {
            let rule = format!("|---|{}\n", "---:|".repeat(header.len() - 1));
            let notes = String::from_iter(notes.iter().map(|note| format!("- {}\n", inert(note))));
            format!(
                "### {}\n\n{}{rule}{}\n{notes}",
                inert(&title),
                line(&header),
                String::from_iter(rows.iter().map(line))
            )
        };
        Vec::from_iter(self.sections().map(section)).join("\n")
    }

    /// A row for each policy, program and seed.
    pub fn csv(&self) -> String {
        let header = "policy program seed cost value baseline ratio beside beside_value beside_baseline beside_ratio \
            steps actions observations seconds status problems";
        let record = |results: &Results, row: &Trial| {
            let compared = |name, it: Comparison| {
                [json!(name), it.value.map_or(Json::Null, number), number(it.baseline), json!(it.ratio)]
            };
            let who = [json!(results.policy), json!(row.name()), json!(row.seed)];
            let effort = [row.effort.steps, row.effort.actions, row.effort.observations].map(Json::from);
            let end = [json!(row.seconds), json!(row.status()), json!(row.problems.join("\n"))];
            let costs = [compared(&results.cost, row.cost), compared(&results.beside, row.beside)].concat();
            tables::csv_record([&who[..], &costs, &effort, &end].concat())
        };
        let records = self.0.iter().flat_map(|results| results.rows.iter().map(move |row| record(results, row)));
        tables::csv_record(header.split(' ').map(Json::from)) + &String::from_iter(records)
    }

    fn sections(&self) -> impl Iterator<Item = Section> {
        self.0.iter().map(Section::of).chain((self.0.len() > 1).then(|| Section::comparing(self.0)))
    }
}

impl Section {
    fn of(results: &Results) -> Self {
        let Results { policy, cost, beside, baseline, rows, .. } = results;
        let level = &*format!("-{baseline}");
        let header = ["program", "seed", cost, level, "ratio", beside, level, "ratio"].into_iter().chain(SPENT);
        let row = |row: &Trial| {
            let compared =
                |it: Comparison| [it.value.map(figure).unwrap_or_default(), figure(it.baseline), ratio(it.ratio)];
            let who = [row.name().into(), row.seed.to_string()];
            [
                &who[..],
                &compared(row.cost),
                &compared(row.beside),
                &spent(std::slice::from_ref(row)),
                &[row.status().into()],
            ]
            .concat()
        };
        let mean = |mean| [String::new(), String::new(), ratio(mean)];
        let overall =
            [&["overall".into(), String::new()][..], &mean(results.geomean()), &mean(results.geomean_beside())];
        let overall = [&overall.concat()[..], &spent(rows), &[statuses(rows)]].concat();
        Self {
            title: format!("{policy} against clang {level}, in {cost}"),
            header: header.map(String::from).collect(),
            rows: rows.iter().map(row).chain([overall]).collect(),
            notes: notes(results),
        }
    }

    fn comparing(all: &[Results]) -> Self {
        let header = ["policy", "cost", "results", "ratio", "beside", "ratio"].into_iter().chain(SPENT);
        let row = |it: &Results| {
            let start = [it.policy.clone(), it.cost.clone(), it.rows.len().to_string(), ratio(it.geomean())];
            [&start[..], &[it.beside.clone(), ratio(it.geomean_beside())], &spent(&it.rows), &[statuses(&it.rows)]]
                .concat()
        };
        let terms = |it: &Results| {
            let programs = it.rows.iter().map(|row| (row.program.sha256.0, row.program.flags.clone()));
            (it.cost.clone(), it.options.clone(), BTreeSet::from_iter(programs))
        };
        let differ = all.iter().any(|it| terms(it) != terms(&all[0]));
        let note =
            "These were not all measured on the same programs with the same cost, so their ratios cannot be compared.";
        Self {
            title: "Overall".into(),
            header: header.map(String::from).collect(),
            rows: all.iter().map(row).collect(),
            notes: differ.then(|| note.into()).into_iter().collect(),
        }
    }
}

const SPENT: [&str; 5] = ["steps", "actions", "observations", "seconds", "check"];

fn spent(rows: &[Trial]) -> [String; 4] {
    let total = |count: fn(&Trial) -> u64| rows.iter().map(count).fold(0, u64::saturating_add).to_string();
    let seconds = format!("{:.2}", rows.iter().fold(0.0, |sum, row| sum + row.seconds));
    [total(|row| row.effort.steps), total(|row| row.effort.actions), total(|row| row.effort.observations), seconds]
}

fn statuses(rows: &[Trial]) -> String {
    let counted = ["ran", "not run", "failed"].map(|it| (rows.iter().filter(|row| row.status() == it).count(), it));
    Vec::from_iter(counted.iter().filter(|(count, _)| *count > 0).map(|(count, it)| format!("{count} {it}"))).join(", ")
}

fn notes(results: &Results) -> Vec<String> {
    let Results { cost, beside, rows, irgym, llvm, .. } = results;
    let mut notes =
        vec!["A ratio is clang's cost over the policy's: above 1 is better. Overall is their geometric mean.".into()];
    let (right, failed): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.problems.is_empty());
    let misleading = right.iter().filter(|row| row.beside.ratio > 1.0 && row.cost.ratio < 1.0).count();
    notes.extend(
        (misleading > 0)
            .then(|| format!("Better than clang in {beside}, but worse in {cost}: {misleading} of {}.", rows.len())),
    );
    let seeds = results.seeds();
    if seeds.len() > 1 {
        let of = |seed| geomean(rows.iter().filter(|row| row.seed == seed).map(|row| row.cost.ratio));
        let means = Vec::from_iter(seeds.into_iter().map(|seed| format!("{} for {seed}", ratio(of(seed)))));
        notes.push(format!("By seed: {}.", means.join(", ")));
    }
    if right.iter().any(|row| !row.ran) {
        notes.push("A result that was not run has had only its IR and its symbols checked.".into());
    }
    if !failed.is_empty() && !right.is_empty() {
        let others = ratio(geomean(right.iter().map(|row| row.cost.ratio)));
        notes.push(format!("A failed result scores 0, and so does the whole. The others have a mean of {others}."));
    }
    let one_line = |text: &str| Vec::from_iter(text.lines().take(3).map(str::trim)).join(": ");
    notes.extend(failed.iter().map(|row| format!("{} failed: {}", row.name(), one_line(&row.problems.join("\n")))));
    notes.extend(results.left_out.iter().map(|(name, why)| format!("{name} is left out: {}", one_line(why))));
    let plugins = results.plugins.iter().map(|plugin| format!(", {plugin}"));
    let options = results.options.iter().map(|(key, value)| format!(", {key}={value}"));
    notes.push(format!("Measured with irgym {irgym}, LLVM {llvm}{}.", String::from_iter(plugins.chain(options))));
    notes
}

fn number(value: f64) -> Json {
    if value.fract() == 0.0 && value.abs() < 1e15 { json!(value as i64) } else { json!(value) }
}

fn figure(value: f64) -> String {
    if value.fract() == 0.0 { value.to_string() } else { format!("{value:.6}") }
}

pub(super) fn ratio(ratio: f64) -> String {
    format!("{ratio:.4}")
}

/// Text that Markdown shows as it is.
fn inert(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>|&#~$!".contains(c).then_some('\\').into_iter().chain([c]);
    text::escape_line(text).chars().flat_map(escaped).collect()
}
