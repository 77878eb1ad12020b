//! A cost describes itself in its hints, and the host knows none by name.

use std::path::Path;

use irgym::Engine;
use serde_json::Value as Json;

use crate::harness::{Folder, THUMB, files_in, root, settings};
use crate::tune::{project, tune};

/// Builds `textsize` from its source as `bulk.wasm`, with other names for itself and its spaces, and these further edits.
fn build_copy(folder: &Folder, edits: &[(&str, &str)]) {
    let names = [("textsize", "bulk"), ("FlashBytes", "Rom"), ("TextSize", "Code"), ("Sizes\"", "Bulk\"")];
    let sdk = [("../sdk", ".irgym/plugins/sdk")];
    let edited = |path: &str| {
        let all = names.iter().chain(&sdk).chain(edits);
        all.fold(std::fs::read_to_string(path).unwrap(), |text, (from, to)| text.replace(from, to))
    };
    folder.write("bulk/Cargo.toml", edited(&root("plugins/textsize/Cargo.toml")));
    for path in files_in(&root("plugins/textsize/src"), "rs") {
        folder.write(&format!("bulk/src/{}", Path::new(&path).file_name().unwrap().display()), edited(&path));
    }
    folder.irgym(&["plugin", "build", "bulk", "-o", "bulk.wasm"]).ok();
}

#[test]
fn a_renamed_copy_of_textsize_gets_the_same_recipe_and_its_hints_decide_the_rest() {
    let folder = project();
    build_copy(&folder, &[]);
    let copy = ["--no-builtin-plugins", "--plugin", "bulk.wasm", "--cost", "Rom"];
    let files = ["ledger.c", "main.c", "--fresh"];
    let search = |cost: &[&str]| {
        tune(&folder, &[&files, cost, &["--evaluations", "120", "--"], THUMB]);
        let mut recipe: Json = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
        let report = String::from_utf8(folder.read("out/report.html")).unwrap();
        assert!(report.contains("By section") && report.contains("By function"));
        (recipe["files"].take(), recipe["plugin"]["name"].take())
    };
    let ((original, _), (copied, plugin)) = (search(&[]), search(&copy));
    assert_eq!((&copied, plugin), (&original, "bulk".into()));
    assert!(original[0]["functions"].as_object().is_some_and(|own| !own.is_empty()), "{original}");

    let edits = [(r#""adds-up", "true""#, r#""adds-up", "false""#), (r#"-O", "module""#, r#"-O", "luck""#)];
    build_copy(&folder, &edits);
    let refused = |cost| folder.irgym(&[&["tune", "-o", "other"], &files[..], &copy[..4], &[cost]].concat());
    refused("Rom").fails(2, &["Rom is no sum over files", "--whole-program"]);
    refused("ObjectCodeBytes").fails(1, &["bulk@0.1.0", "needs = luck", "module or object or build or run"]);
}

#[test]
fn only_the_command_lines_defaults_name_a_space_or_its_plugin() {
    fn sources(folder: &Path, found: &mut Vec<String>) {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() { sources(&path, found) } else { found.push(path.display().to_string()) }
        }
    }
    let mut paths = Vec::new();
    for member in std::fs::read_dir(root("host")).unwrap().map(|entry| entry.unwrap().path()) {
        if !member.ends_with("cli") {
            sources(&member.join("src"), &mut paths);
        }
    }
    let engine = Engine::new(settings()).unwrap();
    let spaces = engine.catalog().unwrap().observations().filter(|it| it.plugin().source.path.is_none());
    let names = spaces.flat_map(|it| {
        let (space, plugin) = (it.name(), &it.plugin().manifest.name);
        [format!("\"{space}\""), format!("\"{plugin}:"), format!("\"{plugin}."), format!("== \"{plugin}\"")]
    });
    let names: Vec<_> = names.collect();
    assert!(paths.len() > 50 && names.contains(&"\"FlashBytes\"".into()));
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//") && !line.contains("default_value"))
        {
            assert!(!names.iter().any(|name| line.contains(name)), "{path}: {line}");
        }
    }
}
