//! Finds the programs of LLVM 22.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use irgym_protocol::{Error, Result};

use crate::{Command, files};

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
            Some(files::absolute(&path)).filter(|path| is_our_clang(path)).ok_or_else(|| {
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
    Ok(CLANG.get_or_init(|| word(&found)).clone())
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
    Ok(word(&found.ok_or_else(missing)?))
}

/// The first executable of this name in the folders of `$PATH`.
pub fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).map(|it| files::absolute(&it)).collect();
    which::which_in(name.as_ref(), std::env::join_paths(folders).ok(), files::absolute(".".as_ref())).ok()
}

/// A program as a word of a command, which is text. A folder whose name is not UTF-8 goes by its name in `/proc`.
fn word(program: &Path) -> String {
    static KEPT_OPEN: OnceLock<(PathBuf, Option<File>)> = OnceLock::new();
    let alias = || {
        let folder = program.parent()?.canonicalize().ok()?;
        let (kept, file) = KEPT_OPEN.get_or_init(|| (folder.clone(), File::open(&folder).ok()));
        let number = file.as_ref().filter(|_| *kept == folder)?.as_raw_fd();
        Some(Path::new("/proc/self/fd").canonicalize().ok()?.join(number.to_string()).join(program.file_name()?))
    };
    program.to_str().is_none().then(alias).flatten().as_deref().unwrap_or(program).to_string_lossy().into_owned()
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
    prefixes.into_iter().flatten().map(|prefix| files::absolute(&prefix).join("bin/clang")).chain(named)
}

fn is_our_clang(path: &Path) -> bool {
    // Its real path usually tells the version, which saves starting it.
    let Ok(real) = path.canonicalize() else { return false };
    real.ends_with(format!("clang-{LLVM_MAJOR}"))
        || real.ends_with(format!("llvm-{LLVM_MAJOR}/bin/clang"))
        || Command::new("clang", &[path.as_os_str(), "-dumpversion".as_ref()])
            .run(Duration::from_secs(10))
            .is_ok_and(|finished| finished.stdout.text().starts_with(&format!("{LLVM_MAJOR}.")))
}
