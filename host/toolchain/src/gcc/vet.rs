//! Has both compilers compile a source, and compares what they make of it.

use std::ffi::OsStr;
use std::path::Path;

use irgym_process::{Command, Scratch, tools};
use irgym_protocol::Result;

use super::ask::{Answer, failure, real};
use super::constructs::Constructs;
use super::layout::Layouts;
use super::unfit::Stop;
use super::{Original, Unfit, objects};
use crate::words::to_text;
use crate::{Argument, Arguments};

const MAX_OUTPUT_BYTES: u64 = 1 << 30;

/// With these an object describes every type, in a form that both compilers can write.
const DESCRIBING: [&str; 5] = ["-c", "-fno-lto", "-g", "-gdwarf-4", "-fno-eliminate-unused-debug-types"];

/// Each is clang's warning that it does not do what GCC would. The last is for a local variable that reads a register.
const FATAL: [&str; 4] =
    ["-Werror=ignored-attributes", "-Werror=ignored-pragmas", "-Werror=inline-asm", "-Werror=uninitialized"];

/// A compiler, and its flags for the source.
pub(super) struct Side<'a> {
    pub program: &'a Path,
    pub flags: &'a Arguments,
}

impl Side<'_> {
    /// What the compiler makes of the source under some more flags.
    pub fn output(&self, original: &Original, more: &[&str]) -> Result<Vec<u8>> {
        let scratch = Scratch::new()?;
        let arguments =
            self.flags.and(more).and(["-o", &scratch.word("output")]).and(Argument::file(original.name).words());
        let words: Vec<_> = [self.program.as_os_str()].into_iter().chain(arguments.words()).collect();
        let command = Command::new("the compiler", &words).directory(original.driver.directory);
        let mut command = command.temporaries_in(&scratch).variable("LC_ALL", "C").variable("CCACHE_DISABLE", "1");
        let finished = command.finish(original.driver.timeout)?;
        if !finished.status.success() {
            return Err(failure(&command, &finished));
        }
        scratch.size("output").map_or(Ok(Vec::new()), |_| scratch.read("output", MAX_OUTPUT_BYTES))
    }
}

/// `flags` are clang's, and `answer` is that of the other compiler.
pub(super) fn compare(original: &Original, theirs: &Side, flags: &Arguments, answer: &Answer) -> Result<(), Stop> {
    let plain = |flags: &Arguments| flags.without(|flag| flag.is("-g* -fdebug-types-section -fstack-usage"));
    let (their_flags, our_flags) =
        (plain(theirs.flags).and(["-w"]), plain(flags).and(["-Oz", "-fno-color-diagnostics"]));
    let clang = tools::clang()?;
    let (theirs, ours) = (Side { flags: &their_flags, ..*theirs }, Side { program: clang.as_ref(), flags: &our_flags });
    let from_theirs = |more: &[&str]| theirs.output(original, more).map_err(Stop::unless_fault(Unfit::Uncompiled));
    let from_ours = |more: &[&str]| ours.output(original, more).map_err(Stop::unless_fault(Unfit::Rejected));

    let mut seen = Constructs::default();
    if !answer.defines("__clang__") {
        let is_toolchains = |file: &str| {
            let path = real(&to_text(original.driver.directory.join(file).as_os_str()));
            answer.folders.iter().any(|folder| Path::new(&path).starts_with(folder))
        };
        let read = |text: Vec<u8>| Constructs::of(&String::from_utf8_lossy(&text), is_toolchains);
        // Under `-E`, GCC passes over a file that it takes to be preprocessed already.
        let is_preprocessed = |ending: &OsStr| ending == "i" || ending == "ii";
        if Path::new(original.name).extension().is_some_and(is_preprocessed) || flags.has("-xcpp-output") {
            return Err(Unfit::Construct("been through GCC's preprocessor".into()).into());
        }
        seen = read(from_theirs(&["-E"])?);
        seen.check()?;
        seen.check_seen_by(&read(from_ours(&["-E"])?))?;
    }

    let our_bytes = from_ours(&[&DESCRIBING[..], &FATAL, &["-fstandalone-debug"]].concat())?;
    let their_bytes = from_theirs(&DESCRIBING)?;
    let (their_object, our_object) = (objects::parse(&their_bytes)?, objects::parse(&our_bytes)?);
    let layouts = Layouts::of(&our_object)?;
    layouts.check(&Layouts::of(&their_object)?)?;
    objects::check_symbols(&their_object, &our_object, &seen.sections)?;

    // A device's register must be reached at one width, and only Arm's ABI says which.
    let width_is_agreed = answer.defines("__clang__")
        || answer.defines("__ARM_ARCH") && !original.flags.has("-fno-strict-volatile-bitfields");
    if layouts.has_bit_fields && !width_is_agreed {
        let ir = from_ours(&[
            "-S",
            "-emit-llvm",
            "-fno-lto",
            "-fno-discard-value-names",
            "-Xclang",
            "-disable-llvm-passes",
        ])?;
        let is_access = |line: &str| line.trim_start().starts_with("%bf.load") && line.contains("= load volatile");
        if String::from_utf8_lossy(&ir).lines().any(is_access) {
            return Err(Unfit::Construct("a volatile bit-field, which clang may reach at another width".into()).into());
        }
    }
    Ok(())
}
