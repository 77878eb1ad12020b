//! Builds a Rust plugin with cargo.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_config2::{Config, PathAndArgs, ResolveOptions};
use irgym_process::{Scratch, files};
use irgym_protocol::{Error, Result};
use serde::Deserialize;

use crate::component::{Built, component};
use crate::embedded::{self, RUST_SDK, SDK_FOLDER, WIT};
use crate::toolchain::{self, SharedFolder, word};

const TARGET: &str = "wasm32-unknown-unknown";

/// One of cargo's JSON messages about a file that it made.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// The layout is the repository's, in which the SDK finds the WIT.
pub fn write_sdk(sdk: &Path) -> Result<()> {
    embedded::extract(&RUST_SDK, &sdk.join("plugins/sdk"))?;
    embedded::extract(&WIT, &sdk.join("wit"))
}

pub fn build(folder: &Path) -> Result<Built> {
    let folder = folder.canonicalize().map_err(|cause| Error::io("use", folder, cause))?;
    let manifest = folder.join("Cargo.toml");
    if files::read_text(&manifest, 1 << 20)?.contains(SDK_FOLDER) {
        write_sdk(&embedded::sdk_folder(&folder)?)?;
    }
    // All plugins share one target folder, so only the first build compiles the SDK's macros.
    let target = SharedFolder::lock("cargo")?;
    let scratch = Scratch::new()?;
    let words = [
        "cargo",
        "build",
        "--quiet",
        "--release",
        "--lib",
        "--target",
        TARGET,
        "--message-format=json-render-diagnostics",
        "--color=never",
    ];
    let cargo = toolchain::command_with(&["wasm", "c++"], "cargo", &words)
        .directory(&folder)
        .temporaries_in(&scratch)
        .variable("CARGO_TARGET_DIR", &target.path)
        .variable("CARGO_ENCODED_RUSTFLAGS", flags(&folder)?);
    let finished = toolchain::compile("cargo", cargo)?;
    let messages = finished.stdout.text();
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let mut made =
        artifacts.filter(|artifact| artifact.manifest_path == manifest).flat_map(|artifact| artifact.filenames);
    let Some(path) = made.find(|path| path.extension().is_some_and(|extension| extension == "wasm")) else {
        return Err(
            Error::input("cargo made no .wasm file").note(r#"Cargo.toml needs `crate-type = ["cdylib"]` under [lib]"#)
        );
    };
    let module = fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
    Ok(Built { component: component(&module)?, warnings: finished.stderr.text() })
}

/// Keeps the author's paths out of the plugin, and so out of its checksum.
///
/// Naming the folder also makes cargo compile anew when it changes. Cargo knows a package by its name and its files'
/// times, so it would otherwise take the build of one folder for that of another with the same name.
fn flags(folder: &Path) -> Result<String> {
    let cargo_home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home =
        cargo_home.or_else(|| Some(std::env::home_dir()?.join(".cargo"))).unwrap_or_else(|| "/cargo".into());
    // Cargo takes its flags from one place alone, so the author's are put with these.
    let rustc = Path::new(&toolchain::provide("wasm")?).with_file_name("rustc");
    let options = ResolveOptions::default().rustc(PathAndArgs::new(rustc));
    let own = Config::load_with_options(folder, options).and_then(|config| config.rustflags(TARGET));
    let mut flags = own
        .map_err(|cause| Error::input(format_args!("cannot read cargo's configuration: {cause}")))?
        .unwrap_or_default();
    flags.push(format!("--remap-path-prefix={}=/cargo", word(&cargo_home)?));
    flags.push(format!("--remap-path-prefix={}=.", word(folder)?));
    flags.encode().map_err(Error::input)
}
