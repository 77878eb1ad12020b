//! Builds a Python plugin with componentize-py, which has a virtual environment of its own.

use std::path::{Path, PathBuf};

use irgym_process::{Command, Scratch, files};
use irgym_protocol::{Error, Result};
use serde::Deserialize;
use serde_json::json;

use crate::component::Built;
use crate::embedded::{self, PYTHON_SDK, SDK_FOLDER, WIT};
use crate::toolchain::{self, SharedFolder, TIMEOUT, word};

const COMPONENTIZE_PY: &str = "0.25.1";

#[derive(Deserialize)]
struct PyProject {
    project: Package,
    #[serde(default)]
    tool: Tools,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    #[serde(default)]
    description: String,
}

#[derive(Default, Deserialize)]
struct Tools {
    irgym: Option<IrgymTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IrgymTable {
    world: String,
}

pub fn write_sdk(sdk: &Path) -> Result<()> {
    embedded::extract(&PYTHON_SDK, sdk)
}

pub fn build(folder: &Path) -> Result<Built> {
    let PyProject { project, tool } = read_project(&folder.join("pyproject.toml"))?;
    let world = tool.irgym.map_or("observer".into(), |table| table.world);
    let entry = format!("irgym_{world}");
    if !PYTHON_SDK.contains(format!("{entry}.py")) {
        return Err(Error::input(format_args!("pyproject.toml names the world `{world}`, which Python cannot target")));
    }
    let scratch = Scratch::new()?;
    write_sdk(&scratch.path().join("sdk"))?;
    embedded::extract(&WIT, &scratch.path().join("wit"))?;
    // A JSON string is a Python string too.
    let [name, version, description] = [project.name, project.version, project.description].map(|text| json!(text));
    let package = format!("NAME = {name}\nVERSION = {version}\nDESCRIPTION = {description}\n");
    scratch.write("sdk/irgym_package.py", package.as_bytes())?;

    let environment = environment()?;
    let program = environment.join("bin/componentize-py");
    let start = [word(&program)?, "--quiet", "--wit-path", &scratch.word("wit"), "--world", &world].map(String::from);
    let componentize = |words: &[&str]| {
        let words: Vec<_> = start.iter().map(String::as_str).chain(words.iter().copied()).collect();
        let command = Command::new("componentize-py", &words).directory(folder).temporaries_in(&scratch);
        // Otherwise it would take packages from whichever environment is active.
        toolchain::compile("componentize-py", command.variable("VIRTUAL_ENV", &environment))
    };
    // These are only for editors, so a folder that cannot be written still builds.
    if embedded::sdk_folder(folder).and_then(|sdk| write_sdk(&sdk)).is_ok() {
        let _ = std::fs::remove_dir_all(folder.join(SDK_FOLDER).join("wit_world"));
        let _ = componentize(&["bindings", SDK_FOLDER]);
    }
    let (sdk, output) = (scratch.word("sdk"), scratch.word("plugin.wasm"));
    let finished = componentize(&["componentize", "--stub-wasi", "-p", &sdk, "-p", ".", "-o", &output, &entry])
        .map_err(own_frames)?;
    Ok(Built { component: scratch.read("plugin.wasm", 1 << 30)?, warnings: finished.stderr.text() })
}

/// Cuts a failed import's traceback down to the author's files, which componentize-py mounts at `/1`.
fn own_frames(error: Error) -> Error {
    let Some(start) = error.message.find("File \"/1/") else { return error };
    let traceback = error.message[start..].split("\n  Caused by:").next().unwrap_or_default();
    Error::input(format_args!("importing plugin.py failed\n    {}", traceback.replace("File \"/1/", "File \"")))
}

fn read_project(path: &Path) -> Result<PyProject> {
    let text = files::read_text(path, 1 << 20)?;
    toml::from_str(&text).map_err(|cause| Error::input(format_args!("cannot read {}", path.display())).note(cause))
}

/// The virtual environment, made on first use.
fn environment() -> Result<PathBuf> {
    let folder = SharedFolder::lock(&format!("componentize-py-{COMPONENTIZE_PY}"))?;
    let environment = folder.path.join("venv");
    // An environment stops working when it is moved, or when its Python is removed.
    let (mark, place) = (folder.path.join("finished"), word(&environment)?);
    let python = environment.join("bin/python");
    if !python.exists() || std::fs::read_to_string(&mark).ok().as_deref() != Some(place) {
        let _ = std::fs::remove_file(&mark);
        let scratch = Scratch::new()?;
        let run =
            |words: &[&str]| Command::new("installing componentize-py", words).temporaries_in(&scratch).run(TIMEOUT);
        run(&[&toolchain::provide("python")?, "-I", "-m", "venv", "--clear", place])?;
        let requirement = format!("componentize-py=={COMPONENTIZE_PY}");
        run(&[
            word(&python)?,
            "-I",
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-cache-dir",
            "--only-binary=:all:",
            &requirement,
        ])?;
        files::replace(&mark, place.as_bytes())?;
    }
    Ok(environment)
}
