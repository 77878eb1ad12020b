//! Reads the words of a `clang -cc1` job into what a target machine and a pipeline need.

use std::collections::HashSet;
use std::path::Path;

use irgym_process::fork::Lazy;
use irgym_protocol::Level;
use irgym_protocol::codegen::{Codegen, SplitDwarf};

use crate::Arguments;

/// The options that [`apply`] reads and that take the next word.
const TAKE_A_WORD: &str = "-triple -target-cpu -target-feature -target-abi -mfloat-abi -mrelocation-model -meabi \
    -mthread-model -mllvm -stack-usage-file -split-dwarf-file -split-dwarf-output -I -iquote -isystem \
    -internal-isystem";

/// The options of LLVM that the driver gives for `-gdwarf-aranges`, `-fdebug-types-section` and `-mimplicit-it`, and
/// the one that keeps variables in sections of their own.
const LLVM_OPTIONS: [&str; 4] =
    ["-enable-global-merge", "-generate-arange-section", "-generate-type-units", "-arm-implicit-it"];

/// An option of `clang -cc1`, and the driver's flags that decide the same thing.
const DECIDED_BY: [(&str, &str); 5] = [
    ("-target-cpu", "-march=* -mcpu=*"),
    ("-target-feature", "-march=* -mcpu=* -mfpu=* -mfloat-abi=*"),
    ("-target-abi", "-mabi=*"),
    ("-mcmodel", "-mcmodel=*"),
    ("-mrelocation-model", "-fpic -fPIC -fpie -fPIE -fno-pic -fno-PIC -fno-pie -fno-PIE -fropi -frwpi"),
];

/// An option, as `-cc1` spells it, that only clang's own back end can honour.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle(pub String);

/// One option. Its value is the next word, or follows its `=`.
struct Setting<'a> {
    words: &'a [String],
    name: &'a str,
    value: &'a str,
}

#[derive(Default)]
struct Inert {
    alone: HashSet<&'static str>,
    valued: HashSet<&'static str>,
    prefixes: Vec<&'static str>,
}

static INERT: Lazy<Inert> = Lazy::new(|| {
    let mut inert = Inert::default();
    let lines = include_str!("cc1_inert.txt").lines().filter(|line| !line.starts_with('#'));
    for entry in lines.flat_map(str::split_whitespace) {
        match (entry.strip_suffix('^'), entry.strip_suffix('*')) {
            (Some(name), _) => drop(inert.valued.insert(name)),
            (_, Some(prefix)) => inert.prefixes.push(prefix),
            _ => drop(inert.alone.insert(entry)),
        }
    }
    inert
});

/// `words` follow the compiler's name. Relative paths start at `directory`.
pub fn read(words: &[String], directory: &Path) -> Result<Codegen, Obstacle> {
    let mut codegen = Codegen { include_folders: vec![String::new()], ..Codegen::default() };
    for setting in settings(words) {
        apply(&mut codegen, setting.name, setting.value).ok_or_else(|| Obstacle(setting.words.join(" ")))?;
    }
    for folder in &mut codegen.include_folders {
        *folder = crate::words::to_text(directory.join(crate::words::from_text(folder)).as_os_str());
    }
    Ok(codegen)
}

/// The words that [`read`] acts on, and the options that would stop it.
pub fn honoured(words: &[String]) -> (Vec<String>, Vec<Obstacle>) {
    let (known, others): (Vec<_>, Vec<_>) =
        settings(words).partition(|setting| apply(&mut Codegen::default(), setting.name, setting.value).is_some());
    let obstacles = others.iter().map(|setting| Obstacle(setting.words.join(" "))).collect();
    (known.iter().flat_map(|setting| setting.words).cloned().collect(), obstacles)
}

/// The job for modules that are linked into one: the first's, unless another has what only clang can honour.
pub fn for_all(mut jobs: Vec<Vec<String>>) -> Option<Vec<String>> {
    let chosen = jobs.iter().position(|job| read(job, Path::new("")).is_err()).unwrap_or(0);
    (!jobs.is_empty()).then(|| jobs.swap_remove(chosen))
}

/// The words that bear on anything after the front end.
pub(crate) fn essence(words: &[String]) -> Vec<String> {
    settings(words).flat_map(|setting| setting.words).cloned().collect()
}

/// The value that a job gives an option.
pub fn value<'a>(words: &'a [String], option: &str) -> Option<&'a str> {
    settings(words).filter(|setting| setting.name == option).last().map(|setting| setting.value)
}

/// Of the words that IR records for its ISA, ABI and code model, those that the user's flags leave open.
pub fn left_open(recorded: &[String], flags: &Arguments) -> Vec<String> {
    let is_decided = |name| DECIDED_BY.iter().any(|(option, by)| *option == name && flags.has(by));
    settings(recorded).filter(|setting| !is_decided(setting.name)).flat_map(|setting| setting.words).cloned().collect()
}

/// A job with what IR records in place of the driver's defaults.
pub fn as_recorded(words: &[String], recorded: &[String]) -> Vec<String> {
    let replaced: HashSet<_> = settings(recorded).map(|setting| setting.name).collect();
    let kept = settings(words).filter(|setting| !replaced.contains(setting.name));
    kept.flat_map(|setting| setting.words).chain(recorded).cloned().collect()
}

/// The driver's flags that give these words to `-cc1`.
pub fn handed_on(words: &[String]) -> impl Iterator<Item = &str> {
    words.iter().flat_map(|word| ["-Xclang", word])
}

/// The options that are not inert.
fn settings(mut words: &[String]) -> impl Iterator<Item = Setting<'_>> {
    std::iter::from_fn(move || {
        loop {
            let first = words.first()?.as_str();
            let is_valued = TAKE_A_WORD.split(' ').any(|name| name == first);
            let count = if is_valued || INERT.valued.contains(first) { words.len().min(2) } else { 1 };
            let own = words.split_off(..count)?;
            let is_inert = !first.starts_with('-')
                || first == "-"
                || INERT.valued.contains(first)
                || INERT.alone.contains(first)
                || INERT.prefixes.iter().any(|prefix| first.starts_with(prefix));
            let (name, value) = match own {
                [_, value] if is_valued => (first, value.as_str()),
                _ if is_inert => continue,
                _ if first.starts_with("-O") || first.starts_with("-I") => first.split_at(2),
                _ => first.split_once('=').unwrap_or((first, "")),
            };
            return Some(Setting { words: own, name, value });
        }
    })
}

/// `None` if the option, or this value of it, is one that irgym's back end does not have.
fn apply(codegen: &mut Codegen, name: &str, value: &str) -> Option<()> {
    let one_of = |known: &str| known.split(' ').any(|it| it == value).then(|| value.to_owned());
    match name {
        "-triple" => codegen.triple = value.into(),
        "-target-cpu" => codegen.cpu = value.into(),
        "-target-feature" => codegen.features.push(value.into()),
        "-target-abi" => codegen.abi = value.into(),
        "-mfloat-abi" => codegen.float_abi = one_of("soft softfp hard")?,
        "-meabi" => codegen.eabi = one_of("default 4 5 gnu")?,
        "-mrelocation-model" => codegen.relocation_model = one_of("static pic dynamic-no-pic")?,
        "-mcmodel" => codegen.code_model = one_of("default tiny small kernel medium large")?,
        "-mlarge-data-threshold" => codegen.large_data_threshold = value.parse().ok()?,
        "-exception-model" => codegen.exception_model = one_of("none dwarf sjlj seh")?,
        "-mthread-model" => codegen.single_threaded = one_of("posix single")? == "single",
        "-mtls-size" => codegen.tls_size = value.parse().ok()?,
        "-enable-tlsdesc" => codegen.tls_descriptors = true,
        "-femulated-tls" => codegen.emulated_tls = true,

        "-O" => {
            codegen.level = match value {
                "0" => Some(Level::O0),
                "1" => Some(Level::O1),
                "2" => Some(Level::O2),
                "3" => Some(Level::O3),
                "s" => Some(Level::Os),
                "z" => Some(Level::Oz),
                _ => None,
            };
            codegen.lowers_for_speed = matches!(value, "3" | "fast");
        }
        "-vectorize-loops" => codegen.vectorize_loops = true,
        "-vectorize-slp" => codegen.vectorize_slp = true,
        "-funroll-loops" => codegen.no_unrolling = false,
        "-fno-unroll-loops" => codegen.no_unrolling = true,
        "-falign-loops" => codegen.loop_alignment = value.parse().ok()?,
        "-ffp-contract" => codegen.fuse_freely = value == "fast",
        "-menable-no-infs" => codegen.no_infinities = true,
        "-menable-no-nans" => codegen.no_nans = true,
        "-fno-signed-zeros" => codegen.no_signed_zeros = true,

        "-ffunction-sections" => codegen.function_sections = true,
        "-fdata-sections" => codegen.data_sections = true,
        "-fno-unique-section-names" => codegen.no_unique_section_names = true,
        "-fseparate-named-sections" => codegen.separate_named_sections = true,
        "-fno-use-init-array" => codegen.no_init_array = true,
        "-fno-zero-initialized-in-bss" => codegen.no_zeros_in_bss = true,
        "-faddrsig" => codegen.address_significance = true,
        "-fstack-size-section" => codegen.stack_size_section = true,
        "-stack-usage-file" => codegen.stack_usage = true,
        "-fbinutils-version" => codegen.binutils_version = value.into(),
        "-mincremental-linker-compatible" => codegen.incremental_linker = true,
        "-mnoexecstack" => codegen.no_executable_stack = true,
        "-mrelax-all" => codegen.relax_all = true,
        "-mrelax-relocations" => codegen.no_relaxed_relocations = one_of("no").map(|_| true)?,
        "-msave-temp-labels" => codegen.temporary_labels = true,
        "--crel" => codegen.compact_relocations = true,
        "-I" | "-iquote" | "-isystem" | "-internal-isystem" => codegen.include_folders.push(value.into()),

        "-debug-info-kind" => codegen.describes_variables = !value.starts_with("line-"),
        "-debugger-tuning" => codegen.debugger_tuning = one_of("gdb lldb sce dbx")?,
        "-gcall-site-info" => codegen.no_call_site_info = false,
        "-gno-call-site-info" => codegen.no_call_site_info = true,
        "-gstrict-dwarf" => codegen.strict_dwarf = true,
        "-gdwarf64" => codegen.dwarf64 = true,
        "--gsframe" => codegen.sframe = true,
        "-fforce-dwarf-frame" => codegen.force_dwarf_frame = true,
        "-fno-dwarf-directory-asm" => codegen.no_dwarf_directory = true,
        "--compress-debug-sections" | "-compress-debug-sections" => {
            codegen.debug_compression = one_of("none zlib zstd")?;
        }
        "-split-dwarf-file" => codegen.split_dwarf.get_or_insert_with(SplitDwarf::default).name = value.into(),
        "-split-dwarf-output" => codegen.split_dwarf.get_or_insert_with(SplitDwarf::default).is_own_file = true,
        "-mllvm" if LLVM_OPTIONS.contains(&value.split('=').next()?) => codegen.llvm_options.push(value.into()),
        _ => return None,
    }
    Some(())
}
