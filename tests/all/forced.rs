//! Recipes written by hand. A search keeps only the few choices that win, so it reaches a given one only by luck.

use std::path::Path;

use serde_json::{Value as Json, json};

use crate::harness::Folder;

/// Writes `recipe.json`, which makes an object of each source, with the same choices for each.
///
/// `triple` is the normalised one, such as `thumbv7m-unknown-none-eabi`. The recipe has no hash of the code, so
/// `irgym cc` calls it stale, and applies all of it but `try:`.
pub fn force(folder: &Folder, sources: &[&str], triple: &str, module: Json, functions: Json) {
    let file = |source: &&str| {
        json!({
            "object": Path::new(source).with_extension("o"), "sources": [{ "path": source, "sha256": null }],
            "target": triple, "structure": "0", "baseline": 0, "best": 0, "evaluations": 0,
            "module": module, "functions": functions,
        })
    };
    let files: Vec<_> = sources.iter().map(file).collect();
    let recipe = json!({ "version": 1, "llvm": "22.1.8", "cost": "FlashBytes", "level": "Oz", "files": files });
    folder.write("recipe.json", recipe.to_string());
}
