//! The part of a build command that takes the program. On source, its flags and the program's are one set.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use irgym_process::text;
use irgym_protocol::{Error, Level, Result};

use crate::names::{Name, Target, base_name};
use crate::words::{shell_line, to_text};
use crate::{Argument, Arguments, Driver, Language, Template, cc1};

const PREPROCESSING: &str = "-D* -U* --define-macro* --undefine-macro* -Wp,-D* -Wp,-U* -Wp,-I* -std=* -ansi \
    -nostdinc -nostdinc++ -nostdlibinc --sysroot* -isysroot* -stdlib=*";
/// The options for the machine that clang and GCC read alike.
const MACHINE: &str = "-march=* -mcpu=* -mfpu=* -mfloat-abi=* -mabi=* -mcmodel=* -mmcu=* -mthumb -marm -m32 -m64 -mx32 \
    -mbig-endian -mlittle-endian";
/// The options for the code that they read alike.
const CODE: &str = "-ffunction-sections -fdata-sections -ffreestanding -fshort-enums -fno-short-enums -fshort-wchar \
    -fsigned-char -funsigned-char -fno-exceptions -fno-rtti -fno-builtin -fpic -fPIC -fpie -fPIE -fno-pic -fno-PIC \
    -fno-pie -fno-PIE";
/// Of clang's `-f` and `-m` options, those that are for the link, or would be given twice.
const NOT_CODE: &str = "-fuse-ld=* -flto* -fno-lto -fthinlto* -ffat-lto-objects -fwhole-program* -filelist -framework \
    -force_* -flat_namespace -mllvm -multi* -fcrash-* -fno-crash-*";
/// In each, the last of the words overrules the others.
const RIVALS: [&str; 5] = [
    "-m16 -m32 -m64 -mx32",
    "-marm -mthumb",
    "-mbig-endian -mlittle-endian",
    "-fsigned-char -funsigned-char",
    "-fpic -fPIC -fpie -fPIE -fno-pic -fno-PIC -fno-pie -fno-PIE",
];
const ONE_VALUE: &str = "-std=* -march=* -mcpu=* -mfpu=* -mfloat-abi=* -mabi=* -mcmodel=* -mmcu=* -fvisibility=*";

/// One compiler or linker driver, with its arguments.
pub struct Stage {
    is_clang: bool,
    /// The triple in the name of a cross compiler.
    named_target: Option<String>,
    arguments: Arguments,
    /// The command's words and the compiler's place in them, unless it is in a shell's script.
    direct: Option<(Vec<String>, usize)>,
}

impl Stage {
    /// `None` if no compiler that irgym knows is given `$IN` or `$OBJ`. The command runs in `directory`.
    pub fn of(command: &Template, directory: &Path) -> Option<Self> {
        let (all, typed) = (command.all_words(), text::shell_split(&command.to_string())?);
        let ends = |word: &String| matches!(&**word, "&&" | "||" | "|" | "&") || word.ends_with(';');
        let takes_program =
            |word: &String| ["IN", "OBJ"].iter().any(|name| is_variable(word.trim_end_matches(';'), name));
        let part = all.split_inclusive(ends).find(|part| part.iter().any(takes_program))?;
        let (at, compiler) = part.iter().enumerate().find_map(|(at, word)| Some((at, compiler(word, directory)?)))?;
        let rest = part[at + 1..].iter().map(|word| if all == typed { word } else { word.trim_end_matches(';') });
        // `llc` has its own name for the target.
        let rest: Vec<_> =
            rest.map(|word| word.replace("--mtriple=", "--target=").replace("-mtriple=", "--target=")).collect();
        let (is_clang, named_target) = compiler;
        Some(Self {
            is_clang,
            named_target,
            arguments: Arguments::from_text(&rest, directory).unwrap_or_else(|_| Arguments::divide(&rest)),
            direct: (part == typed).then_some((typed, at)),
        })
    }

    pub fn arguments(&self) -> &Arguments {
        &self.arguments
    }

    /// Whether it is clang, and is given the module as bitcode.
    pub fn lowers_ir(&self) -> bool {
        self.is_clang && self.arguments.inputs().any(|(_, input)| is_variable(&to_text(input), "IN"))
    }

    pub fn target(&self) -> Option<String> {
        self.arguments.target().map(to_text).or(self.named_target.clone().filter(|_| self.is_clang))
    }

    /// Whether it compiles other files beside the program.
    pub fn has_sources(&self) -> bool {
        self.arguments.inputs().any(|(place, input)| {
            Language::of(input, self.arguments.language_at(place)).is_source()
                || Path::new(input).extension().is_some_and(|ending| ending == "S" || ending == "m")
        })
    }

    /// Those of its flags that bear on compiling a source.
    pub fn source_flags(&self, directory: &Path) -> Arguments {
        let all = self.arguments.with_configs(directory).unwrap_or_else(|_| self.arguments.clone());
        all.without(|flag| !(self.shapes_source(flag) || flag.target().is_some() || flag.is_level()))
    }

    /// The flags to compile source with: those of the command that bear on it, and then `flags`.
    pub fn with_flags(&self, flags: &[String], driver: Driver) -> Result<Vec<String>> {
        let given = Arguments::from_text(flags, driver.directory)?;
        let given = given.with_configs(driver.directory).unwrap_or(given);
        let own = self.source_flags(driver.directory);
        let (theirs, mut taken) = (decisions(&given), Vec::new());
        let ours = decisions(&own);
        for argument in own.iter().filter(|argument| self.shapes_source(argument)) {
            let decided = decision(argument).and_then(|(what, _)| Some((ours.get(&what)?, theirs.get(&what)?)));
            match decided {
                _ if self.is_left_to_the_shell(argument) => {
                    if decided.is_none() && argument.define().is_some() && !self.has_sources() {
                        let why = format!("only the shell knows the value of {}", shell_line(argument.words()));
                        return Err(Error::usage(format!("{why} in the build command")).note(WHERE_FLAGS_GO));
                    }
                }
                // In GCC's link it only picks the libraries.
                Some(_) if !self.is_clang && argument.is("-march=*") => {}
                Some(((one, here), (other, there))) if one != other => {
                    return Err(contradiction(here.words(), there.words()));
                }
                Some(_) => {}
                None => taken.extend(Some(argument.clone()).filter(|_| given.iter().all(|known| known != argument))),
            }
        }
        let mut taken: Arguments = taken.into_iter().collect();
        match (own.target().map(to_text).or(self.named_target.clone()), given.target()) {
            (Some(target), None) => taken = Arguments::divide([format!("--target={target}")]).and(taken.words()),
            (Some(target), Some(_)) if own.target().is_some() => {
                check_target(&target, &taken.and(given.words()), driver)?
            }
            _ => {}
        }
        let level = own.level().filter(|level| self.lowers_ir() && given.level().is_none() && !level.is("-O0"));
        Ok([taken.and(level.into_iter().flat_map(Argument::words)).to_text(), flags.into()].concat())
    }

    /// The text of the command for a program from source, or `None` where it runs as typed.
    ///
    /// It gains the `flags` for the code that it lacks. `target` is the module's, if that is not this machine's. With a
    /// `level`, the module is a baseline: it is lowered at that level, and is not optimised again.
    pub fn completed(&self, flags: &Arguments, target: Option<&str>, level: Option<Level>) -> Option<String> {
        let (mut words, at) = self.direct.clone().filter(|_| self.is_clang)?;
        let is_lacking = |flag: &&Argument| self.arguments.iter().all(|own| own != *flag);
        let needs_target = target.is_some() && self.target().is_none();
        let is_needed = |flag: &&Argument| {
            (self.lowers_ir() && is_for_code(flag) && !flag.is("-g*")) || (needs_target && flag.is(MACHINE))
        };
        let target = flags.target().map(to_text).or(target.map(Into::into)).filter(|_| needs_target);
        let lacking =
            flags.iter().filter(is_needed).filter(is_lacking).flat_map(Argument::words).map(|word| to_text(word));
        let added: Vec<_> = target.map(|target| format!("--target={target}")).into_iter().chain(lacking).collect();
        let level = level.filter(|_| self.lowers_ir());
        // Clang has no use for `-I` and the like on bitcode, and says so.
        let is_strict = self.lowers_ir() && self.arguments.has("-Werror*");
        if added.is_empty() && level.is_none() && !is_strict {
            return None;
        }
        words.splice(at + 1..at + 1, added.into_iter().chain(["-Qunused-arguments".into()]));
        match level {
            // The other files are compiled as typed.
            Some(_) if self.has_sources() => {
                words.iter_mut().filter(|word| is_variable(word, "IN")).for_each(|word| *word = "$OBJ".into());
            }
            Some(level) => words.extend([format!("-{level}"), "-Xclang".into(), "-disable-llvm-passes".into()]),
            None => {}
        }
        let is_plain = |word: &str| word.strip_prefix('$').is_some_and(|name| name.chars().all(char::is_alphabetic));
        let shown = |word: &String| if is_plain(word) { word.clone() } else { text::shell_join([word]) };
        Some(words.iter().map(shown).collect::<Vec<_>>().join(" "))
    }

    fn shapes_source(&self, argument: &Argument) -> bool {
        let is_common = [PREPROCESSING, MACHINE, CODE].iter().any(|list| argument.is(list));
        // Clang would not find its own headers in GCC's root.
        let is_gcc_only = !self.is_clang && argument.is("--sysroot*");
        (is_common && !is_gcc_only) || argument.path_read().is_some() || (self.is_clang && is_for_code(argument))
    }

    fn is_left_to_the_shell(&self, argument: &Argument) -> bool {
        self.direct.is_none() && argument.words().iter().any(|word| to_text(word).contains(['$', '`']))
    }
}

pub(crate) const WHERE_FLAGS_GO: &str = "give the flag after `--` (`copt=` in Python)";

/// Whether a word names clang, and the triple in its name. `None` if it names no compiler.
fn compiler(word: &str, directory: &Path) -> Option<(bool, Option<String>)> {
    if is_variable(word, "CC") || is_variable(word, "CXX") {
        return Some((true, None));
    }
    let name = base_name(word);
    if name == "llc" || name.starts_with("llc-") {
        return Some((false, None));
    }
    let target = match Name::of(word, directory).target {
        _ if word.starts_with('-') || word.contains('=') => return None,
        Target::Native => None,
        Target::Cross(triple) => Some(triple),
        Target::Unknown => return None,
    };
    Some((name.contains("clang"), target))
}

fn is_variable(word: &str, name: &str) -> bool {
    word.strip_prefix('$').is_some_and(|rest| rest.trim_start_matches('{').trim_end_matches('}') == name)
}

fn is_for_code(argument: &Argument) -> bool {
    argument.is("-f* -m* -g* -pthread")
        && !(argument.is(NOT_CODE) || argument.only_writes() || argument.only_diagnoses() || argument.stops_early())
}

/// What a flag decides, and how. `None` if no other flag can contradict it.
fn decision(argument: &Argument) -> Option<(String, String)> {
    let word = to_text(&argument.words()[0]);
    if let Some(define) = argument.define().map(to_text) {
        let (name, value) = define.split_once('=').unwrap_or((&define, "1"));
        return Some((format!("-D{name}"), format!("={value}")));
    }
    if let Some(name) = argument.value("-U").or(argument.value("--undefine-macro")) {
        return Some((format!("-D{}", to_text(name)), String::new()));
    }
    if let Some(rivals) = RIVALS.iter().find(|rivals| argument.is(rivals)) {
        // `-fno-pic` and `-fno-pie` agree, and code under `-fPIC` serves where `-fpie` is asked for.
        let value = if rivals.starts_with("-fpic") { word.contains("no-").to_string() } else { word };
        return Some(((*rivals).into(), value));
    }
    match word.split_once('=') {
        Some((name, value)) => argument.is(ONE_VALUE).then(|| (name.into(), value.into())),
        None if argument.is("-f* -m*") && argument.words().len() == 1 => {
            let (kind, name) = word.split_at(2);
            Some((format!("{kind}{}", name.trim_start_matches("no-")), name.starts_with("no-").to_string()))
        }
        None => None,
    }
}

/// The last word on each thing that the flags decide.
fn decisions(flags: &Arguments) -> BTreeMap<String, (String, &Argument)> {
    flags.iter().filter_map(|flag| decision(flag).map(|(what, value)| (what, (value, flag)))).collect()
}

/// Two names may mean one target, as `thumbv7m-none-eabi` does and `arm-none-eabi` with `-mcpu=cortex-m3`.
fn check_target(target: &str, flags: &Arguments, driver: Driver) -> Result<()> {
    let given = flags.target().map(to_text).unwrap_or_default();
    let meaning = |name: &str| {
        let job = driver.back_end(&flags.and([format!("--target={name}")]))?;
        let mut parts: Vec<String> = cc1::value(&job, "-triple").unwrap_or(name).split('-').map(Into::into).collect();
        // The vendor changes no code.
        parts.get_mut(1).map(std::mem::take);
        Ok::<_, Error>(parts)
    };
    if given == target || meaning(&given)? == meaning(target)? {
        return Ok(());
    }
    Err(contradiction(&[format!("--target={target}")], &[format!("--target={given}")]))
}

fn contradiction(in_command: &[impl AsRef<OsStr>], in_flags: &[impl AsRef<OsStr>]) -> Error {
    let (here, there) = (shell_line(in_command), shell_line(in_flags));
    Error::usage(format_args!("{here} in the build command contradicts {there} in the program's flags"))
        .note("the source is compiled with both: take one away")
}
