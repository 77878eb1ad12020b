//! Builds Rust plugins, and once the advisor that the tests and the bench share.

use std::sync::LazyLock;

use crate::harness::{Folder, shared_home};

/// The option `probe.policy` says how it decides.
pub static ADVISOR: LazyLock<String> =
    LazyLock::new(|| built("probe", "advisor", include_str!("../cases/advice/probe.rs")));

/// The path of a plugin that is the template with this source.
pub fn built(name: &str, kind: &str, source: &str) -> String {
    let (folder, path) = (Folder::new(), shared_home().with_file_name(format!("{name}-{kind}.wasm")));
    folder.irgym(&["plugin", "new", name, "--kind", kind]).ok();
    folder.write(&format!("{name}/src/lib.rs"), source);
    let path = path.display().to_string();
    folder.irgym(&["plugin", "build", name, "-o", &path]).ok();
    path
}
