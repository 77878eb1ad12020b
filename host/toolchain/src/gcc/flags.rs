//! What becomes of each of GCC's flags under clang.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use irgym_process::fork::Lazy;

use super::Unfit;
use crate::words::{is_listed, shell_line};
use crate::{Argument, Arguments};

/// The calls that LLVM makes of loops.
const LOOP_IDIOMS: [&str; 5] = ["memset", "memcpy", "memmove", "strlen", "wcslen"];

/// The registers that GCC also knows by another name, from `x0` and from `r9` on.
const RISCV_REGISTERS: &str =
    "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6";
const ARM_REGISTERS: &str = "sb sl";

/// These differ from file to file, and change nothing that a compiler is asked about.
const PER_FILE: &str = "-fdebug-prefix-map=* -fmacro-prefix-map=* -ffile-prefix-map=* -fstack-usage -flto*";

/// Each says where headers are, which asking the compiler settles.
pub(super) const SPECS: &str = "-specs -specs=* --specs --specs=*";
pub(super) const SYSROOT: &str = "--sysroot --sysroot=*";

#[derive(Clone, PartialEq)]
enum Fate {
    Alike,
    /// Clang has other words for it.
    Becomes(Vec<OsString>),
    Steering,
    Aside,
    Cannot,
    Unknown,
}

struct Section {
    fate: Fate,
    has_either_sense: bool,
    flags: String,
}

static TABLE: Lazy<Vec<Section>> = Lazy::new(|| {
    let mut sections = Vec::<Section>::new();
    for line in include_str!("flags.txt").lines().filter(|line| !line.starts_with('#')) {
        let fate = match line.split([' ', ']']).next() {
            Some("[cannot") => Fate::Cannot,
            Some("[usual") => Fate::Becomes(Vec::new()),
            Some("[alike") => Fate::Alike,
            Some("[steering") => Fate::Steering,
            Some("[aside") => Fate::Aside,
            _ => {
                sections.last_mut().into_iter().for_each(|section| section.flags.extend([line, " "]));
                continue;
            }
        };
        sections.push(Section { fate, has_either_sense: line.ends_with("either]"), flags: String::new() });
    }
    sections
});

/// Clang's flags for GCC's. One that has no counterpart stays as it was typed.
pub(super) fn for_clang(flags: &Arguments) -> Arguments {
    Arguments::divide(flags.iter().flat_map(|flag| match fate(flag) {
        Fate::Alike | Fate::Cannot | Fate::Unknown => flag.words().to_vec(),
        Fate::Becomes(words) => words,
        Fate::Steering | Fate::Aside => Vec::new(),
    }))
}

/// The first flag that has no counterpart.
pub(super) fn obstacle(flags: &Arguments) -> Option<Unfit> {
    flags.iter().find_map(|flag| match fate(flag) {
        Fate::Cannot => Some(Unfit::Flag(shell_line(flag.words()))),
        Fate::Unknown => Some(Unfit::UnknownFlag(shell_line(flag.words()))),
        _ => None,
    })
}

/// Those that shape GCC's object. None of them has it write another file or, but for a specs file, run a program.
pub(super) fn shaping(flags: &Arguments) -> Arguments {
    flags.without(|flag| flag.is("-fstack-usage") || matches!(fate(flag), Fate::Aside | Fate::Cannot | Fate::Unknown))
}

/// Those that bear on GCC's target, header folders and predefined macros.
pub(super) fn bearing(flags: &Arguments) -> Arguments {
    let bears = |flag: &Argument| {
        (flag.is("-m* -f* -O* -std=* --std* -ansi -nostdinc* -pthread") || flag.is(SPECS) || flag.is(SYSROOT))
            && !flag.is(PER_FILE)
            && matches!(fate(flag), Fate::Alike | Fate::Becomes(_))
    };
    flags.without(|flag| !bears(flag))
}

fn fate(flag: &Argument) -> Fate {
    let word = &*flag.words()[0];
    // GCC hands such a value on as a word of its own, which is then read as a response file.
    let value = flag.path_read().or(flag.define()).or(flag.value("-U")).or(flag.value("-iwithprefix"));
    if value.is_some_and(|value| value.as_bytes().starts_with(b"@")) {
        return Fate::Unknown;
    }
    if let Some(fate) = word.to_str().and_then(|word| special(flag, word)) {
        return fate;
    }
    let positive = match word.as_bytes() {
        [b'-', kind @ (b'f' | b'm'), b'n', b'o', b'-', rest @ ..] => [&[b'-', *kind], rest].concat(),
        other => other.to_vec(),
    };
    let has_it =
        |it: &&Section| is_listed(&it.flags, if it.has_either_sense { OsStr::from_bytes(&positive) } else { word });
    TABLE.iter().find(has_it).map_or(Fate::Unknown, |section| section.fate.clone())
}

fn special(flag: &Argument, word: &str) -> Option<Fate> {
    let becomes = |words: &[&str]| Fate::Becomes(words.iter().map(Into::into).collect());
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    Some(match name {
        _ if flag.is(SPECS) || flag.is(SYSROOT) => becomes(&[]),
        _ if flag.is("-fno-builtin-*") => Fate::Alike,
        "-fno-hosted" => becomes(&["-ffreestanding"]),
        "-fno-freestanding" => becomes(&["-fhosted"]),
        "-Ofast" => becomes(&["-O3", "-ffast-math"]),
        "-flto" | "-fno-lto" => becomes(&[name]),
        "-fsingle-precision-constant" => becomes(&["-Xclang", "-cl-single-precision-constant"]),
        "-fno-tree-loop-distribute-patterns" => {
            Fate::Becomes(LOOP_IDIOMS.iter().map(|name| format!("-fno-builtin-{name}").into()).collect())
        }
        // A vector or a jump table may need it. Without a number it is only the optimiser's.
        "-falign-functions" if !value.is_empty() => becomes(&[word.split(':').next()?]),
        "-falign-functions" | "-fno-align-functions" => Fate::Steering,
        "-Xassembler" => for_assembler(&[flag.words().get(1)?.to_str()?]),
        "-Xpreprocessor" => Fate::Unknown,
        _ => {
            if let Some(register) = word.strip_prefix("-ffixed-") {
                return Some(reserved(register).map_or(Fate::Cannot, |name| becomes(&[&format!("-ffixed-{name}")])));
            }
            if let Some(list) = word.strip_prefix("-Wa,") {
                return Some(for_assembler(&Vec::from_iter(list.split(','))));
            }
            let is_macro = |item: &str| is_listed("-D* -U*", item.as_ref()) && item.len() > 2 && !item.contains('@');
            if word.strip_prefix("-Wp,")?.split(',').all(is_macro) { Fate::Alike } else { Fate::Unknown }
        }
    })
}

/// Clang's name for a register.
fn reserved(register: &str) -> Option<String> {
    let among = |names: &str| names.split(' ').position(|name| name == register);
    let is_numbered = register.strip_prefix(['r', 'x']).is_some_and(|number| number.parse::<u8>().is_ok());
    (is_numbered.then(|| register.to_owned()))
        .or_else(|| among(ARM_REGISTERS).map(|at| format!("r{}", 9 + at)))
        .or_else(|| among(RISCV_REGISTERS).map(|at| format!("x{at}")))
}

fn for_assembler(options: &[&str]) -> Fate {
    let are_all = |list: &str| options.iter().all(|option| is_listed(list, option.as_ref()));
    match () {
        () if are_all("-a* -W --warn --no-warn --fatal-warnings") => Fate::Aside,
        () if are_all("-mimplicit-it=* --noexecstack -mthumb -mno-relax") => Fate::Alike,
        () => Fate::Unknown,
    }
}
