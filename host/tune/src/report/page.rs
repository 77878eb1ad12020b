//! `report.html`: one page with no script and nothing to fetch.
//!
//! People share it, so it holds none of their flags, commands or folders.
//!
//! maud escapes the markup. `escape_line` makes control characters visible, as it does in a terminal.

use irgym_process::text::escape_line;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::chart;
use super::outcome::Outcome;
use super::table::table;
use super::{image_page, rows};

/// How the title starts, by which a later run knows the page for one that it may replace.
pub const TITLE: &str = "irgym tune: ";

pub fn page(outcome: &Outcome) -> String {
    let Outcome { baseline, best, .. } = *outcome;
    let (cost, change) = (escape_line(&outcome.cost), Outcome::change(baseline, best));
    let commands: Vec<_> = outcome.files.iter().filter_map(|file| file.shareable_commands.as_ref()).flatten().collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
            title { (TITLE) (cost) " " (change) }
            style { (PreEscaped(include_str!("page.css"))) }
            main {
                h1 { "irgym tune" @if let Some(image) = &outcome.image { ": " (escape_line(&image.name)) } }
                dl {
                    div { dt { (cost) ", " (outcome.baseline_name()) } dd { (Outcome::show(baseline)) } }
                    div { dt { (cost) ", tuned" } dd { (Outcome::show(best)) } }
                    div { dt { "Change" } dd { (change) } }
                    div { dt { "Evaluations in " (outcome.seconds.round()) " s" } dd { (outcome.counts.evaluations) } }
                }
                @if outcome.image.is_some() { (image_page::builds(outcome)) }
                ul {
                    @for remark in outcome.remarks() { li { (escape_line(&remark)) } }
                    li { (cost) " was measured by the plugin " (escape_line(&outcome.plugin.to_string())) "." }
                }
                @if let Some(image) = &outcome.image { (image_page::contents(outcome, image)) }
                h2 { "Best " (cost) " over time" }
                (chart(outcome))
                (tables(outcome))
                @if !commands.is_empty() {
                    h2 { "With stock tools" }
                    p { "$FLAGS stands for the file's flags. The summary of the search has them in full." }
                    pre { @for command in commands { (escape_line(command)) "\n" } }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn tables(outcome: &Outcome) -> Markup {
    let files = &outcome.files;
    let kept = "As those runs measured them. No other figure on this page counts them.";
    let sections = "Sections that kept their size are left out.";
    let functions = "Code alone. A function that grew may have taken in one that is gone.";
    let earnings = "What is lost without that choice and with all the others, so these do not add up to the total.";
    html! {
        @if outcome.image.is_none() {
            (table("By file", None, &["File"], rows::files(files)))
            (table("Kept from earlier runs", Some(kept), &["File"], rows::kept(&outcome.kept)))
            (table("By section", Some(sections), &["Section"], rows::sections(files)))
            (table("By function", Some(functions), &["Function", "File"], rows::functions(files)))
        }
        (table("What each part of the recipe earns", Some(earnings), &["Choice", "For"], rows::earnings(files)))
        (table("What each part of the search won", None, &["Part"], rows::parts(outcome)))
    }
}
