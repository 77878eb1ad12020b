//! Finds the programs of LLVM 22.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use irgym_protocol::{Error, Result};

use crate::Command;

pub const LLVM_MAJOR: u32 = 22;

/// The clang that matches irgym's LLVM: `$IRGYM_CLANG`, or else the first of LLVM 22 in the usual places.
pub fn clang() -> Result<String> {
    static CLANG: OnceLock<String> = OnceLock::new();
    if let Some(clang) = CLANG.get() {
        return Ok(clang.clone());
    }
    let found = match std::env::var_os("IRGYM_CLANG").filter(|path| !path.is_empty()).map(PathBuf::from) {
        Some(path) => {
            let path = if path.components().count() == 1 { on_path(&path).unwrap_or(path) } else { path };
            std::path::absolute(&path).ok().filter(|path| is_our_clang(path)).ok_or_else(|| {
                Error::system(format_args!("IRGYM_CLANG is {}, which is not clang {LLVM_MAJOR}", path.display()))
            })?
        }
        None => candidates().find(|path| is_our_clang(path)).ok_or_else(|| {
            Error::system(format_args!("clang {LLVM_MAJOR} was not found")).note(format_args!(
                "install it with `sudo apt-get install clang-{LLVM_MAJOR}` or \
                 `conda install -c conda-forge clangxx={LLVM_MAJOR}`, or set IRGYM_CLANG to its path"
            ))
        })?,
    };
    Ok(CLANG.get_or_init(|| found.to_string_lossy().into_owned()).clone())
}

pub fn clangxx() -> Result<String> {
    llvm_tool("clang++")
}

/// Another program of the LLVM that [`clang`] belongs to, such as `llvm-stress`.
pub fn llvm_tool(name: &str) -> Result<String> {
    let clang = PathBuf::from(clang()?);
    let versioned = format!("{name}-{LLVM_MAJOR}");
    let beside = clang.canonicalize().unwrap_or(clang).with_file_name(name);
    let found = Some(beside).filter(|path| path.is_file()).or_else(|| on_path(versioned));
    let missing = || Error::system(format_args!("{name} of LLVM {LLVM_MAJOR} was not found beside its clang"));
    Ok(found.ok_or_else(missing)?.to_string_lossy().into_owned())
}

/// The first executable of this name in the folders of `$PATH`.
pub fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    std::path::absolute(which::which(name.as_ref()).ok()?).ok()
}

fn candidates() -> impl Iterator<Item = PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let prefixes = [
        variable("LLVM_SYS_221_PREFIX"),
        Some(format!("/usr/lib/llvm-{LLVM_MAJOR}").into()),
        // Where `scripts/toolchain` puts conda-forge's.
        cache.map(|cache| cache.join("irgym/toolchain/llvm")),
    ];
    let named = [format!("clang-{LLVM_MAJOR}"), "clang".into()].into_iter().filter_map(on_path);
    prefixes.into_iter().flatten().map(|prefix| prefix.join("bin/clang")).chain(named)
}

fn is_our_clang(path: &Path) -> bool {
    // Its real path usually tells the version, which saves starting it.
    let Ok(real) = path.canonicalize() else { return false };
    real.ends_with(format!("clang-{LLVM_MAJOR}"))
        || real.ends_with(format!("llvm-{LLVM_MAJOR}/bin/clang"))
        || Command::new("clang", &[&*path.to_string_lossy(), "-dumpversion"])
            .run(Duration::from_secs(10))
            .is_ok_and(|finished| finished.stdout.text().starts_with(&format!("{LLVM_MAJOR}.")))
}
