//! What `report.html` shows of a linked image.

use std::collections::BTreeMap;

use irgym_process::text::escape_line;
use maud::{Markup, html};

use super::contents::{Share, ShareKind, Use};
use super::image::{BuildRow, ImageOutcome, Untuned};
use super::outcome::Outcome;
use super::table::{Row, sizes};

/// Of those who use one member.
const SHOWN_USES: usize = 4;

/// The result against each stock build that counts.
pub fn builds(outcome: &Outcome) -> Markup {
    let rows = outcome.builds();
    let largest = rows.iter().map(|row| row.cost).fold(f64::MIN_POSITIVE, f64::max);
    html! {
        table.builds {
            tr {
                th { "Build" } th.figure { (escape_line(&outcome.cost)) } th.figure { "RAM" } th.figure { "Tuned is" }
                @if outcome.fits.is_some() { th.figure { "Fits" } }
                th.bar {}
            }
            @for (index, BuildRow { name, cost, ram, change, fits }) in rows.iter().enumerate() {
                @let is_result = index + 1 == rows.len();
                tr.result[is_result] {
                    td { (name) } td.figure { (Outcome::show(*cost)) } td.figure { (ram) } td.figure { (change) }
                    @if let Some(fits) = fits { td.figure { (fits) } }
                    @let width = format!("width:{:.1}%", 100.0 * cost / largest);
                    td.bar { div class=(if is_result { "won" } else { "size" }) style=(width) {} }
                }
            }
        }
        p { "“own” is the build's compiler with the build's flags." }
    }
}

pub fn contents(outcome: &Outcome, image: &ImageOutcome) -> Markup {
    let all = || image.contents.iter();
    let members = || all().filter(|share| share.kind == ShareKind::Member);
    let kinds = format!("Bytes that the image stores. Before is {}, in every table.", outcome.baseline_name());
    let files = "Inlined code counts for the file that it was inlined into.";
    let pulled = "Those that were not compiled through irgym. Tuning can only stop calling them.";
    let functions = "Stored variables too. A function that grew may have taken in one that is gone.";
    let file = |share: &Share| match &share.library {
        Some(library) if share.kind == ShareKind::Member => vec![library.clone(), label(share.kind).into()],
        _ => vec![share.name.clone(), label(share.kind).into()],
    };
    let symbols =
        all().flat_map(|share| share.symbols.iter().map(|(name, sizes)| (vec![readable(name), share.title()], *sizes)));
    html! {
        (sizes("What was tuned", &kinds, &["Bytes of"], summed(all(), |share| vec![describe(share.kind).into()])))
        (sizes("By file", files, &["File", "Tuned"], summed(all(), file)))
        div.members {
            (sizes("By library member", pulled, &["Member", "Pulled in by"], summed(members(), |it| vec![it.title(), users(it)])))
        }
        (sizes("By function", functions, &["Function", "File"], rows(symbols)))
        @if !image.untuned.is_empty() {
            h2 { "Sources that were not tuned" }
            table {
                tr { th.narrow { "File" } th { "Why" } }
                @for Untuned { source, why } in &image.untuned {
                    tr { td { (escape_line(source)) } td { (escape_line(why)) } }
                }
            }
        }
    }
}

fn describe(kind: ShareKind) -> &'static str {
    match kind {
        ShareKind::Tuned => "Tuned sources",
        ShareKind::Untuned => "Never tuned: sources that stay apart",
        ShareKind::Object => "Never tuned: assembly and ready-made objects",
        ShareKind::Member => "Never tuned: ready-made libraries",
        ShareKind::Unknown => "Strings, padding and others of no one file",
    }
}

fn label(kind: ShareKind) -> &'static str {
    match kind {
        ShareKind::Tuned => "yes",
        ShareKind::Untuned => "no: it stays apart",
        ShareKind::Object => "no: assembly or object",
        ShareKind::Member => "no: a library",
        ShareKind::Unknown => "",
    }
}

/// A name of C++ as its source spells it.
fn readable(name: &str) -> String {
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| name.into())
}

fn users(member: &Share) -> String {
    let line = |Use { file, user, symbol }: &Use| match user {
        Some(user) => format!("{} in {file}, for {}", readable(user), readable(symbol)),
        None => format!("{file}, for {}", readable(symbol)),
    };
    let mut lines: Vec<_> = member.pulled_in_by.iter().take(SHOWN_USES).map(line).collect();
    let more = member.pulled_in_by.len() - lines.len();
    lines.extend((more > 0).then(|| format!("And {more} more")));
    match (member.best, &lines[..]) {
        (0, _) => "(nothing, now)".into(),
        (_, []) => "(no code: a script or an option of the link)".into(),
        _ => lines.join(". "),
    }
}

fn summed<'a>(shares: impl Iterator<Item = &'a Share>, names: impl Fn(&Share) -> Vec<String>) -> Vec<Row> {
    rows(shares.map(|share| (names(share), [share.baseline, share.best])))
}

/// Adds up the sizes that have the same names.
fn rows(sizes: impl Iterator<Item = (Vec<String>, [u64; 2])>) -> Vec<Row> {
    let mut totals = BTreeMap::<_, [u64; 2]>::new();
    for (names, [before, after]) in sizes {
        let total = totals.entry(names).or_default();
        *total = [total[0] + before, total[1] + after];
    }
    totals.into_iter().map(|(names, [before, after])| Row::compared(names, before as f64, after as f64)).collect()
}
