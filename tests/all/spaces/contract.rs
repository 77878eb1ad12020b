//! A plugin that was compiled against an earlier contract, and the page that lists today's spaces.

use std::fmt::Write;

use irgym::{Engine, Observation, Plugin};
use serde_json::Value as Json;

use crate::harness::{Folder, assert_page_is_current, case, files_in, settings};

#[test]
fn a_plugin_compiled_against_ir_0_1_0_loads_unchanged() {
    let (folder, plugin) = (Folder::new(), case("spaces/instcount-ir-0.1.0.wasm"));
    let import = b"irgym:ir/instructions@0.1.0";
    assert!(std::fs::read(&plugin).unwrap().windows(import.len()).any(|bytes| bytes == import));
    for module in files_in(&case("features"), "ll") {
        let expected: Json = serde_json::from_slice(&std::fs::read(module.replace(".ll", ".json")).unwrap()).unwrap();
        let got = folder.observe(&[&module, "-s", "InstCountDict", "--no-builtin-plugins", "--plugin", &plugin]);
        assert_eq!(got["InstCountDict"], expected["InstCountDict"], "{module}");
    }
}

#[test]
fn a_plugin_compiled_against_ir_0_1_1_loads_unchanged() {
    let (module, plugin) = (case("spaces/corners.ll"), case("spaces/autophase-ir-0.1.1.wasm"));
    let expected: Json = serde_json::from_slice(&std::fs::read(case("spaces/corners.json")).unwrap()).unwrap();
    let got = Folder::new().observe(&[&module, "-s", "AutophaseDict", "--no-builtin-plugins", "--plugin", &plugin]);
    assert_eq!(got["AutophaseDict"], expected["AutophaseDict"]);
}

#[test]
fn a_c_plugin_reads_the_rows_that_the_contract_describes() {
    let folder = Folder::new();
    folder.write("columns/plugin.c", std::fs::read(case("spaces/columns/plugin.c")).unwrap());
    folder.irgym(&["plugin", "build", "columns", "-o", "columns.wasm"]).ok();
    let module = case("spaces/columns/module.ll");
    let printed = folder.irgym(&["observe", &module, "--plugin", "columns.wasm", "-s", "Columns"]).ok();
    assert_eq!(printed, std::fs::read_to_string(case("spaces/columns/expected.txt")).unwrap());
}

const PREFACE: &str = "# Spaces

What the built-in plugins declare. `irgym spaces` lists the same, with your own plugins.
[observations.md](observations.md) defines the graph, the embeddings, the tokens and the times. [stack.md](stack.md) defines
the stack's depth and the cycles, and [facts.md](facts.md) the remarks and the functions' properties.

Set an option with `--option SPACE.NAME=VALUE`, or for all of a plugin's spaces with `--option PLUGIN.NAME=VALUE`.

<!-- Generated. To update it: make reference -->
";

#[test]
fn the_reference_page_is_current() {
    let engine = Engine::new(settings()).unwrap();
    let catalog = engine.catalog().unwrap();
    let mut page = PREFACE.to_owned();
    for plugin in catalog.all_plugins().filter(|it| it.source.path.is_none() && !it.manifest.spaces.is_empty()) {
        let name = |space: &irgym::Space| format!("{}:{}", plugin.manifest, space.name);
        let spaces: Vec<_> = plugin.manifest.spaces.iter().map(|it| catalog.observation(&name(it)).unwrap()).collect();
        describe(&mut page, plugin, &spaces).unwrap();
    }
    assert_page_is_current("docs/spaces.md", &page);
}

fn describe(page: &mut String, plugin: &Plugin, spaces: &[Observation]) -> std::fmt::Result {
    let manifest = &plugin.manifest;
    writeln!(page, "\n## {} {}\n\n{}.\n", manifest.name, manifest.version, manifest.description)?;
    writeln!(page, "| Space | Type | Value | Rewards |\n|---|---|---|---|")?;
    for observation in spaces {
        let space = observation.space();
        let caveat = if space.deterministic { "" } else { ". Not deterministic" };
        let rewards = listed(observation.rewards().iter().map(|reward| reward.name()));
        writeln!(page, "| `{}` | {} | {}{caveat} | {rewards} |", space.name, space.kind, space.description)?;
    }

    let options = grouped(spaces, |space| space.settings.clone());
    if !options.is_empty() {
        writeln!(page, "\n| Option | Default | Meaning | Spaces |\n|---|---|---|---|")?;
    }
    for (option, names) in options {
        let default = if option.default.is_empty() { String::new() } else { format!("`{}`", option.default) };
        let names = if names.len() == spaces.len() { "All".into() } else { listed(names) };
        writeln!(page, "| `{}` | {default} | {} | {names} |", option.name, option.description)?;
    }

    for (labels, names) in grouped(spaces, |space| Some(space.labels.clone()).filter(|labels| !labels.is_empty())) {
        writeln!(page, "\nThe entries of {}, in order: {}.", listed(names), listed(labels))?;
    }
    Ok(())
}

/// Each distinct item, with the names of the spaces that have it.
fn grouped<T: PartialEq, I: IntoIterator<Item = T>>(
    spaces: &[Observation],
    items: impl Fn(&irgym::Space) -> I,
) -> Vec<(T, Vec<String>)> {
    let mut groups: Vec<(T, Vec<String>)> = Vec::new();
    for space in spaces.iter().map(Observation::space) {
        for item in items(space) {
            match groups.iter_mut().find(|(known, _)| *known == item) {
                Some((_, names)) => names.push(space.name.clone()),
                None => groups.push((item, vec![space.name.clone()])),
            }
        }
    }
    groups
}

fn listed(names: impl IntoIterator<Item = String>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
