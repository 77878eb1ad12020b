//! An outcome's gains, broken down in each of the ways that the page shows.

use std::collections::BTreeMap;

use super::outcome::{FileOutcome, KeptFile, Outcome};
use super::table::Row;

/// With `-ffunction-sections`, each function has sections of its own, whose names start with these.
const SECTION_GROUPS: [&str; 6] = [".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".ARM.exidx"];

pub fn files(files: &[FileOutcome]) -> Vec<Row> {
    files.iter().map(|file| Row::compared(vec![file.source.clone()], file.baseline, file.best)).collect()
}

pub fn kept(files: &[KeptFile]) -> Vec<Row> {
    files.iter().map(|file| Row::compared(vec![file.source.clone()], file.baseline, file.best)).collect()
}

pub fn sections(files: &[FileOutcome]) -> Vec<Row> {
    let grouped = files.iter().flat_map(|file| &file.sections).map(|(name, sizes)| {
        let is_within = |group: &&str| name.strip_prefix(group).is_some_and(|rest| rest.starts_with('.'));
        (SECTION_GROUPS.into_iter().find(is_within).unwrap_or(name), *sizes)
    });
    changed(grouped).map(|(name, before, after)| Row::compared(vec![name.into()], before, after)).collect()
}

pub fn functions(files: &[FileOutcome]) -> Vec<Row> {
    let mut rows = Vec::new();
    for file in files {
        // The numbers of outlined functions mean nothing from one compile to the next.
        let grouped = (file.functions.iter()).map(|(name, sizes)| {
            (if name.starts_with("OUTLINED_FUNCTION_") { "(outlined code)" } else { name }, *sizes)
        });
        let row =
            |(name, before, after): (&str, _, _)| Row::compared(vec![name.into(), file.source.clone()], before, after);
        rows.extend(changed(grouped).map(row));
    }
    rows
}

pub fn earnings(files: &[FileOutcome]) -> Vec<Row> {
    let earnings = files.iter().flat_map(|file| file.earnings.iter().map(move |earning| (&file.source, earning)));
    let rows = earnings.filter_map(|(source, earning)| {
        let place = match &earning.function {
            Some(function) => format!("{function} in {source}"),
            None => format!("all of {source}"),
        };
        Some(Row::won(vec![earning.choice.to_string(), place], earning.gain?))
    });
    rows.collect()
}

pub fn parts(outcome: &Outcome) -> Vec<Row> {
    outcome.won_by.iter().map(|(part, &gain)| Row::won(vec![part.title().into()], gain)).collect()
}

/// Adds up the sizes under each name, and leaves out the names whose total stayed the same.
fn changed<'a>(sizes: impl Iterator<Item = (&'a str, (i64, i64))>) -> impl Iterator<Item = (&'a str, f64, f64)> {
    let mut totals = BTreeMap::<&str, (i64, i64)>::new();
    for (name, (before, after)) in sizes {
        let total = totals.entry(name).or_default();
        *total = (total.0 + before, total.1 + after);
    }
    let changed = totals.into_iter().filter(|(_, (before, after))| before != after);
    changed.map(|(name, (before, after))| (name, before as f64, after as f64))
}
