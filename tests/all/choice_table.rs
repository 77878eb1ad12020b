//! A choice is declared once. Its reader, its preconditions and `docs/choices.md` follow from that declaration.

use std::collections::BTreeSet;
use std::fmt::Write;

use irgym_protocol::choices::table::{Goal, Handles, Kind, Scope, TABLE};
use irgym_protocol::choices::{Choice, Choices, Finding, Findings, Name, Stage};

use crate::harness::assert_page_is_current;

fn found(constructs: &[&str]) -> Vec<Finding> {
    constructs.iter().map(|&construct| Finding { construct: construct.into(), reason: String::new() }).collect()
}

fn choices(texts: &[&str]) -> Vec<Choice> {
    texts.iter().map(Choice::new).collect()
}

fn lists_of(kind: &Kind) -> impl Iterator<Item = &Handles> {
    kind.values.values().filter_map(|value| value.handles.as_ref()).chain([&kind.handles])
}

/// Those that some choice handles.
fn ordinary() -> BTreeSet<&'static String> {
    TABLE.kinds.iter().flat_map(lists_of).flatten().collect()
}

#[test]
fn a_recipe_may_name_what_the_table_lists_and_nothing_else() {
    for kind in &TABLE.kinds {
        for text in kind.values.keys() {
            let choice = Choice::new(format_args!("{}:{}", kind.name, text.replace('*', "7")));
            assert!(choice.check().is_ok() && choice.cancelled().check().is_ok() && choice.handles(&[]), "{choice}");
        }
    }
    for choice in TABLE.retired.iter().map(Choice::new) {
        assert!(choice.check().is_ok() && !choice.handles(&[]), "{choice}");
    }
    let unknown =
        ["", "opt", "opt:-print-after-all=1", "layout:-1", "layout:*", "inline:often", "keep-call:", "try:a("];
    for choice in unknown.into_iter().chain(["not:not:layout:0", "keep-call:a\0b"]).map(Choice::new) {
        assert!(choice.check().is_err(), "{choice}");
    }
}

#[test]
fn a_choice_handles_only_declared_constructs() {
    let constructs = &TABLE.constructs;
    for name in ordinary() {
        assert!(constructs.function.contains_key(name) || constructs.file.contains_key(name), "{name}");
    }
    // Passes over the whole module cannot leave one function out.
    let of_functions: Vec<_> = ordinary().into_iter().filter(|name| constructs.function.contains_key(*name)).collect();
    for kind in TABLE.kinds.iter().filter(|kind| kind.stage == Stage::Pipeline) {
        assert!(lists_of(kind).all(|list| of_functions.iter().all(|name| list.contains(*name))), "{}", kind.name);
    }
}

#[test]
fn a_construct_that_a_choice_does_not_list_keeps_it_away() {
    let chosen = Choices {
        module: choices(&["registers:0", "layout:0", "opt-skip:gvn", "regalloc:basic"]),
        functions: [("opts_out", ["not:layout:0", "rebase:3"]), ("strange", ["weights:0", "rebase:3"])]
            .map(|(name, own)| (Name::from(name), choices(&own)))
            .into(),
    };
    let functions = [("assembly", "inline-assembly"), ("device", "volatile-access"), ("strange", "never-heard-of")];
    let functions = functions.map(|(name, construct)| (Name::from(name), found(&[construct])));
    let mut findings = Findings { file: Vec::new(), functions: functions.into() };

    let plan = chosen.plan(&findings);
    assert_eq!(plan.module(), choices(&["registers:0", "layout:0", "opt-skip:gvn"]));
    let expected: [(_, &[_]); 3] = [
        ("assembly", &["layout:0", "opt-skip:gvn"]),
        ("opts_out", &["registers:0", "opt-skip:gvn", "rebase:3"]),
        ("strange", &[]),
    ];
    assert_eq!(*plan.functions(), expected.map(|(name, list)| (Name::from(name), choices(list))).into());

    findings.file = found(&["special-function"]);
    assert_eq!(chosen.plan(&findings).module(), choices(&["registers:0", "layout:0"]));
    findings.file = found(&["never-heard-of"]);
    assert!(chosen.plan(&findings).is_empty());
}

#[test]
fn taking_and_dropping_choices_leaves_no_trace() {
    let toggled = |chosen: &Choices, function: Option<&str>, choice: &str| {
        chosen.edited([&chosen.toggle(function.map(Name::from).as_ref(), Choice::new(choice))])
    };
    let module = toggled(&Choices::default(), None, "llc-skip:machine-cp");
    let without = toggled(&module, Some("f"), "llc-skip:machine-cp");
    assert_eq!(without.functions["f"], choices(&["not:llc-skip:machine-cp"]));
    assert_eq!(toggled(&without, Some("f"), "llc-skip:machine-cp"), module);
    assert_eq!(toggled(&without, None, "llc-skip:machine-cp"), Choices::default());

    for [old, new] in [["llc:-a=1", "llc:-a=2"], ["layout:1", "layout:2"], ["inline-call:g", "keep-call:g"]] {
        let both = toggled(&toggled(&Choices::default(), Some("f"), old), Some("f"), new);
        assert_eq!(both.functions["f"], choices(&[new]));
    }
}

const INTRODUCTION: &str = "# Choices

Look up here what a line of a [recipe](tune.md) means, and which code it stays away from. `make reference` writes this page from
`host/protocol/src/choices/choices.toml`.

A choice is written `KIND:TEXT`. A function has its module's choices, and then its own. `not:CHOICE` lets one function go without a choice
of its module.
";

fn code<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

fn page() -> Result<String, std::fmt::Error> {
    let unhandled = |handles: &Handles| code(ordinary().into_iter().filter(|name| !handles.contains(*name)));
    let lower = |it: &dyn std::fmt::Debug| format!("{it:?}").to_lowercase();
    let scope = |scope| match scope {
        Scope::Function => "a function or the module",
        Scope::Module => "the module",
        Scope::Stock => "the module, with `--stock`",
    };
    let mut page =
        format!("{INTRODUCTION}\n## Kinds\n\n| Choice | Does | For | Stays away from |\n|---|---|---|---|\n");
    for Kind { name, form, does, scope: of, linked, handles, .. } in &TABLE.kinds {
        let searched = if *linked { ". Searched only where the cost is measured on a link" } else { "" };
        writeln!(page, "| `{name}:{form}` | {does}{searched} | {} | {} |", scope(*of), unhandled(handles))?;
    }
    page += "\n## Constructs\n\nA choice applies to a function only if it handles every construct of that function and of its file. \
             No choice handles a special one.\n";
    for (of, constructs) in [("function", &TABLE.constructs.function), ("file", &TABLE.constructs.file)] {
        writeln!(page, "\n| Of a {of} | Means | Special |\n|---|---|---|")?;
        for (name, means) in constructs {
            writeln!(page, "| `{name}` | {means} | {} |", if ordinary().contains(name) { "" } else { "yes" })?;
        }
    }
    page += "\n## What a search draws from\n\n`*` stands for any seed. `other` is size on any other target, and `speed` is a cost whose baseline \
             is `-O3`. A value's scope and constructs are its kind's, unless it gives its own.\n\n\
             | Choice | Rule | Searched for | Unlike its kind |\n|---|---|---|---|\n";
    for kind in &TABLE.kinds {
        for (text, value) in &kind.values {
            let goals = Goal::ALL.into_iter().filter(|&goal| value.prior(goal).is_some());
            let goals: Vec<_> = goals.map(|goal| lower(&goal)).collect();
            let goals = if goals.is_empty() { "all".into() } else { goals.join(", ") };
            let own = value.scope.map(|it| format!("For {}", scope(it))).into_iter();
            let own: Vec<_> =
                own.chain(value.handles.iter().map(|it| format!("Stays away from {}", unhandled(it)))).collect();
            let rule = lower(&value.rule.unwrap_or(kind.rule));
            writeln!(page, "| `{}:{text}` | {rule} | {goals} | {} |", kind.name, own.join(". "))?;
        }
    }
    page += "\n## Retired\n\nA recipe may have these. They are left out, with one note.\n\n";
    TABLE.retired.iter().try_for_each(|choice| writeln!(page, "- `{choice}`"))?;
    Ok(page)
}

#[test]
fn the_reference_page_is_current() {
    assert_page_is_current("docs/choices.md", &page().unwrap());
}
