//! Builds a C plugin with clang, wit-bindgen's bindings and the runtime in `plugins/sdk-c`.

use std::fs;
use std::path::Path;

use irgym_process::{Command, Scratch, tools};
use irgym_protocol::{Error, Result};

use crate::component::{Built, component};
use crate::embedded::{self, C_SDK, WIT};
use crate::toolchain;

const COMPILE: [&str; 7] =
    ["--target=wasm32", "-O2", "-ffreestanding", "-nostdlibinc", "-mbulk-memory", "-fno-color-diagnostics", "-Wall"];
/// For a trap's backtrace. They name no folder, so a plugin's checksum is the same wherever it is built.
const LINES: [&str; 2] = ["-gline-tables-only", "-fdebug-compilation-dir=."];
/// With the stack first, overflowing it traps and overwrites nothing.
const LINK: [&str; 3] = ["-nostdlib", "-mexec-model=reactor", "-Wl,--no-entry,--stack-first,-z,stack-size=1048576"];

pub fn write_sdk(sdk: &Path) -> Result<()> {
    embedded::extract(&C_SDK, sdk)?;
    embedded::extract(&WIT, &sdk.join("wit"))?;
    let generate = || {
        let mut resolve = wit_parser::Resolve::default();
        let (package, _) = resolve.push_dir(sdk.join("wit"))?;
        let world = resolve.select_world(&[package], Some("observer"))?;
        let mut files = wit_bindgen_core::Files::default();
        wit_bindgen_c::Opts::default().build().generate(&mut resolve, world, &mut files).map(|()| files)
    };
    let files = generate().map_err(|cause| Error::system(format_args!("cannot generate C bindings: {cause:#}")))?;
    files.iter().try_for_each(|(name, bytes)| {
        embedded::update(&sdk.join(if name.ends_with(".h") { "include" } else { "bindings" }).join(name), bytes)
    })
}

pub fn build(folder: &Path) -> Result<Built> {
    // That copy is only for editors, so a folder that cannot be written still builds.
    let _ = embedded::sdk_folder(folder).and_then(|sdk| write_sdk(&sdk));
    let scratch = Scratch::new()?;
    write_sdk(scratch.path())?;
    let clang = match tools::llvm_tool("wasm-ld") {
        Ok(_) => tools::clang()?,
        Err(_) => format!("{}/bin/clang", toolchain::provide("llvm")?),
    };
    let run = |words: Vec<String>| {
        let start = [clang.clone(), "-I".into(), scratch.word("include")];
        let remap = format!("-ffile-prefix-map={}=irgym", scratch.path().display());
        let words: Vec<_> = start.into_iter().chain([remap]).chain(COMPILE.map(String::from)).chain(words).collect();
        toolchain::compile("clang", Command::new("clang", &words).directory(folder).temporaries_in(&scratch))
    };

    let scratch_memory = ["-Dfree=irgym_scratch_free", "-Drealloc=irgym_scratch_realloc", "-w", "-c", "-o"];
    let bindings = scratch.word("bindings.o");
    run(
        [scratch_memory.map(String::from).into(), vec![bindings.clone(), scratch.word("bindings/observer.c")]].concat()
    )?;

    let runtime =
        sources(&scratch.path().join("src"))?.iter().map(|name| scratch.word(&format!("src/{name}"))).collect();
    let own = sources(folder)?.iter().map(|name| format!("./{name}")).collect();
    let rest =
        vec![bindings, scratch.word("bindings/observer_component_type.o"), "-o".into(), scratch.word("core.wasm")];
    let finished = run([LINK.map(String::from).into(), LINES.map(String::from).into(), own, runtime, rest].concat())?;
    Ok(Built { component: component(&scratch.read("core.wasm", 1 << 30)?)?, warnings: finished.stderr.text() })
}

/// The names of the `.c` files in a folder, sorted so that the output doesn't depend on the file system.
fn sources(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).map_err(|cause| Error::io("read", folder, cause))?;
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut sources: Vec<_> = names.filter(|name| name.ends_with(".c") && !name.starts_with('.')).collect();
    sources.sort();
    Ok(sources)
}
