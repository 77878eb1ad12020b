//! What a program's name says of it: whether it is a compiler, and for which target.

use std::path::Path;

const DRIVERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];
/// Programs that stand before the compiler.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "buildcache"];
/// Wrappers of this machine's compiler, as in `musl-gcc`.
const WRAPPERS: [&str; 6] = ["afl", "hfuzz", "musl", "llvm", "color", "ccache"];
/// Other compilers for this machine.
const NATIVE: &str = "irgym c89 c99 tcc icc icpc icx icpx mpicc mpicxx mpic++ gclang gclang++ wllvm wllvm++ colorgcc";
/// Targets whose triple is one word.
const BARE_TARGETS: [&str; 2] = ["avr", "msp430"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    Native,
    Cross(String),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Name {
    pub target: Target,
    /// It compiles a `.c` file as C++.
    pub is_cxx: bool,
    /// Nothing but a version or a variant follows the driver's name. `gcc-ar` and `my-gcc-main.c` are no drivers.
    pub is_driver: bool,
    pub is_gcc: bool,
    pub is_clang: bool,
}

impl Name {
    /// `word` is the first of a command that ran in `directory`.
    pub fn of(word: &str, directory: &Path) -> Self {
        let mut name = Self::parse(base_name(word));
        // A toolchain may have a plain `cc` that is a link to its cross compiler.
        if name.target == Target::Native
            && word.contains('/')
            && let Ok(real) = directory.join(word).canonicalize()
            && let Target::Cross(triple) = Self::parse(base_name(&real.to_string_lossy())).target
            && !(triple.starts_with(std::env::consts::ARCH) && triple.contains("linux"))
        {
            name.target = Target::Cross(triple);
        }
        name
    }

    /// A driver's name may follow a triple, and be followed by a version or a variant: `x86_64-w64-mingw32-gcc-posix`.
    pub fn parse(name: &str) -> Self {
        let parts: Vec<_> = name.split('-').collect();
        let unversioned = |part: &str| part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned();
        let at = parts.iter().rposition(|part| DRIVERS.contains(&&*unversioned(part)));
        let driver = at.map_or(name.into(), |at| unversioned(parts[at]));
        let target = match at.map(|at| &parts[..at]) {
            // It has another syntax, and is for Windows.
            _ if name.contains("clang-cl") => Target::Unknown,
            Some([]) => Target::Native,
            Some([one]) if WRAPPERS.contains(one) => Target::Native,
            Some([one]) if !BARE_TARGETS.contains(one) => Target::Unknown,
            Some(triple) => Target::Cross(triple.join("-")),
            None if matches!(name, "emcc" | "em++") => Target::Cross("wasm32-unknown-emscripten".into()),
            None if NATIVE.split(' ').any(|native| native == name) => Target::Native,
            None => Target::Unknown,
        };
        let is_variant = |part: &&str| matches!(&*unversioned(part), "" | "posix" | "win");
        let is_driver = at.is_some_and(|at| parts[at + 1..].iter().all(is_variant));
        Self {
            target,
            is_cxx: driver.ends_with("++"),
            is_driver,
            is_gcc: is_driver && matches!(&*driver, "gcc" | "g++"),
            is_clang: is_driver && driver.starts_with("clang"),
        }
    }
}

pub(crate) fn is_launcher(word: &str) -> bool {
    LAUNCHERS.contains(&base_name(word))
}

/// A program's name, without its folder and the ending that Windows gives it.
pub(crate) fn base_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    [".exe", ".EXE", ".bat", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}
