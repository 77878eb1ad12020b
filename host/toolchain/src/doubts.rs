//! A build command runs as typed. These are the ways in which that may not be what its author meant.

use std::path::Path;

use crate::{Argument, Arguments, Language, Template};

/// The targets that a command's own is held against.
pub struct Targets<'a> {
    pub module: &'a str,
    pub host: &'a str,
    /// Whether two triples mean one target, which only LLVM can say.
    pub are_same: fn(&str, &str) -> bool,
}

/// One warning for each doubt. The command runs in `directory`.
pub fn about(command: &Template, directory: &Path, targets: &Targets) -> Vec<String> {
    let words = command.all_words();
    let arguments = Arguments::from_text(&words, directory).unwrap_or_else(|_| Arguments::divide(&words));
    let is_clang = words.iter().any(|it| matches!(&**it, "$CC" | "$CXX" | "${CC}" | "${CXX}") || it.contains("clang"));
    let lowers_ir = is_clang && command.mentions("IN");
    let (target, mut warnings) = (targets.module, Vec::new());

    let compiles_source = arguments.inputs().any(|(place, input)| {
        Language::of(input, arguments.language_at(place)).is_source()
            || Path::new(input).extension().is_some_and(|ending| ending == "S" || ending == "m")
    });
    if let Some(define) = arguments.iter().find_map(Argument::define).filter(|_| !compiles_source) {
        warnings.push(format!(
            "-D{} in the build command has no effect, since the program is already IR: put it after `--`",
            define.display()
        ));
    }

    match arguments.target().map(|named| named.to_string_lossy()) {
        Some(named) if is_clang && !(targets.are_same)(&named, target) => warnings.push(format!(
            "the build command targets {named}, but the module is for {target}: \
             to compile source for that target, put --target={named} after `--`"
        )),
        None if lowers_ir && !(targets.are_same)(targets.host, target) => warnings.push(format!(
            "the module is for {target}, but the build command names no target, so clang lowers it for this \
             machine: flags after `--` don't reach the command, so add --target={target} to it, or use $OBJ"
        )),
        _ => {}
    }

    if let Some(level) = arguments.level().filter(|level| lowers_ir && !level.is("-O0"))
        && !arguments.for_cc1().any(|word| word == "-disable-llvm-passes" || word == "-disable-llvm-optzns")
    {
        warnings.push(format!(
            "{} in the build command optimises $IN again, which hides the effect of your passes: \
             use $OBJ, which is already lowered",
            level.words()[0].display()
        ));
    }
    warnings
}
