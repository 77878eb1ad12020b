//! Programs made from a seed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use irgym_process::{Command, Scratch, tools};
use irgym_protocol::os_text::{from_text, to_text};
use irgym_protocol::{Error, Result};

use crate::{Entry, Input};

const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Generator {
    Csmith,
    LlvmStress,
}

impl Generator {
    /// Succeeds if the tool is on this machine.
    pub fn find(self) -> Result<()> {
        match self {
            Self::Csmith => csmith().map(drop),
            Self::LlvmStress => llvm_stress().map(drop),
        }
    }

    pub fn generate(self, seed: u32, uri: String) -> Result<Entry> {
        match self {
            Self::Csmith => {
                let (program, headers) = csmith()?;
                let name = format!("csmith-{seed}.c");
                let words = [&*to_text(program.as_os_str()), "--seed", &seed.to_string()];
                let input = Input::Embedded {
                    source: Some(output("csmith", &words, &name)?.into()),
                    ir: None,
                    name,
                    for_speed: None,
                };
                let flags = vec!["-w".into(), format!("-I{}", to_text(headers.as_os_str()))];
                Ok(Entry { uri, input, flags, run: Some("$BIN".into()), root: None })
            }
            Self::LlvmStress => {
                let name = format!("llvm-stress-{seed}.ll");
                let ir = output("llvm-stress", &[&llvm_stress()?, &format!("--seed={seed}")], &name)?;
                let input = Input::Embedded { name, source: None, ir: Some(ir.into()), for_speed: None };
                Ok(Entry { uri, input, flags: Vec::new(), run: None, root: None })
            }
        }
    }
}

/// Csmith drops `platform.info` into its directory, and copies its arguments into the program. So it runs in a
/// scratch folder, and writes to a relative path.
fn output(role: &str, words: &[&str], file: &str) -> Result<Vec<u8>> {
    let scratch = Scratch::new()?;
    let words: Vec<_> = [words, &["-o", file]].concat().into_iter().map(from_text).collect();
    Command::new(role, &words).directory(scratch.path()).run(TIMEOUT)?;
    scratch.read(file, MAX_BYTES)
}

fn llvm_stress() -> Result<String> {
    let advice = format!("llvm-stress comes with `sudo apt-get install llvm-{}`", tools::LLVM_MAJOR);
    tools::llvm_tool("llvm-stress").map_err(|error| error.note(advice))
}

/// The program, and the folder of its headers.
fn csmith() -> Result<(PathBuf, PathBuf)> {
    let missing = |what| {
        Error::system(format_args!("{what} not found"))
            .note("install Csmith with `sudo apt-get install csmith libcsmith-dev`, or put its bin folder on PATH")
    };
    let program = tools::on_path("csmith").ok_or_else(|| missing("csmith was"))?;
    let headers = csmith_headers(&program).ok_or_else(|| missing("Csmith's headers were"))?;
    Ok((program, headers))
}

/// Packages put them in `include`, `include/csmith` or `include/csmith-VERSION`, and a build tree in `runtime`.
fn csmith_headers(program: &Path) -> Option<PathBuf> {
    let prefix = program.canonicalize().ok()?.parent()?.parent()?.to_owned();
    let include = prefix.join("include");
    let own_folders = include.read_dir().into_iter().flatten().flatten();
    let own_folders = own_folders.filter(|entry| entry.file_name().to_string_lossy().starts_with("csmith"));
    let mut folders = own_folders.map(|entry| entry.path()).chain([include, prefix.join("runtime")]);
    folders.find(|folder| folder.join("csmith.h").is_file())
}
