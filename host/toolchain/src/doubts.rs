//! The ways in which a build command may not do what its author meant, once the program is a module.

use std::ffi::OsStr;

use irgym_protocol::{Error, Result};

use crate::stage::WHERE_FLAGS_GO;
use crate::{Argument, Arguments, Stage};

/// The module that a command is given.
pub struct Subject<'a> {
    pub flags: &'a Arguments,
    pub target: &'a str,
    pub host: &'a str,
    /// Whether two triples mean one kind of machine, which only LLVM can say.
    pub are_akin: fn(&str, &str) -> bool,
}

/// For a program from source. Such a command is one that was given after the source had been compiled, or a script.
pub fn refuse(stage: &Stage, subject: &Subject) -> Result<()> {
    if let Some(define) = idle_define(stage, subject) {
        let why = format_args!("-D{} in the build command comes after the source was compiled", define.display());
        return Err(Error::usage(why).note(WHERE_FLAGS_GO));
    }
    other_target(stage, subject).map_or(Ok(()), |why| Err(Error::usage(why)))
}

/// One warning for each doubt, for a program that was given as IR. Its command runs as typed.
pub fn about(stage: &Stage, subject: &Subject) -> impl Iterator<Item = String> {
    let define = idle_define(stage, subject)
        .map(|define| format!("-D{} in the build command has no effect, since the program is IR", define.display()));
    define.into_iter().chain(other_target(stage, subject))
}

/// The warning for a command that runs passes of its own.
pub fn optimising(stage: &Stage) -> Option<String> {
    let arguments = stage.arguments();
    let is_off = arguments.for_cc1().any(|word| word == "-disable-llvm-passes" || word == "-disable-llvm-optzns");
    let level = arguments.level().filter(|level| stage.lowers_ir() && !level.is("-O0") && !is_off)?;
    Some(format!(
        "{} in the build command optimises $IN again after your passes: to measure them alone, use $OBJ",
        level.words()[0].display()
    ))
}

fn idle_define<'a>(stage: &'a Stage, subject: &Subject) -> Option<&'a OsStr> {
    let name = |define: &OsStr| define.as_encoded_bytes().split(|&byte| byte == b'=').next().map(<[u8]>::to_vec);
    let is_given = |define: &&OsStr| {
        let is_unknown = define.as_encoded_bytes().iter().any(|byte| b"$`".contains(byte));
        let mut given = subject.flags.iter().filter_map(Argument::define);
        given.any(|it| it == *define || (name(it) == name(define) && (is_unknown || is_one(it) && is_one(define))))
    };
    stage.arguments().iter().filter_map(Argument::define).find(|define| !is_given(define) && !stage.has_sources())
}

fn is_one(define: &OsStr) -> bool {
    define.to_string_lossy().split_once('=').is_none_or(|(_, value)| value == "1")
}

fn other_target(stage: &Stage, Subject { target, host, are_akin, .. }: &Subject) -> Option<String> {
    // These pick a neighbour of the target, which only the driver can name.
    let is_moved = stage.arguments().has("-m32 -m64 -mx32 -march=rv* -mbig-endian -mlittle-endian");
    match stage.target() {
        _ if is_moved => None,
        Some(named) if !are_akin(&named, target) => {
            Some(format!("the build command targets {named}, but the module is for {target}"))
        }
        None if stage.lowers_ir() && !are_akin(host, target) => Some(format!(
            "the module is for {target}, but the build command names no target, so clang lowers it for this machine: \
             add --target={target} to the command, or use $OBJ"
        )),
        _ => None,
    }
}
