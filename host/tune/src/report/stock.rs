//! A recipe as commands for stock `clang` and `opt`, where it can be said so.

use std::ffi::OsStr;
use std::path::Path;

use irgym_process::files;
use irgym_protocol::choices::{Choice, Choices};
use irgym_toolchain::Argument;
use irgym_toolchain::words::shell_line;

use crate::evaluate::unit::Unit;

/// They start where `tune` did, and clang runs where the build has it run.
pub(crate) fn commands(unit: &Unit, choices: &Choices) -> Option<Vec<String>> {
    let (source, here) = (&unit.sources[0], files::current_directory().ok()?);
    let folder = if source.directory == here { Path::new("") } else { &here };
    let clang = |arguments: &[&str]| {
        let line = format!("clang-22 {}", shell_line(source.flags.and(arguments).words()));
        if source.directory == here { line } else { format!("(cd {} && {line})", shell_line([&source.directory])) }
    };
    spelled(unit, choices, (&source.clang_input()?, folder.join(&unit.object_name).as_ref()), clang)
}

/// With `$FLAGS` for the user's flags, and the source named as the recipe names it.
pub(crate) fn shareable(unit: &Unit, choices: &Choices) -> Option<Vec<String>> {
    let clang = |words: &[&str]| format!("clang-22 $FLAGS -{} {}", unit.compiler.setup.level, shell_line(words));
    unit.sources[0].clang_input()?;
    spelled(unit, choices, (unit.records[0].file().as_ref(), unit.object_name.as_ref()), clang)
}

fn spelled(
    unit: &Unit,
    choices: &Choices,
    (input, object): (&OsStr, &OsStr),
    clang: impl Fn(&[&str]) -> String,
) -> Option<Vec<String>> {
    let can_say = |choice: &Choice| unit.compiler.applies_everywhere(choice) && choice.is_stock();
    if unit.compiler.setup.whole.is_some() || !choices.functions.is_empty() || !choices.module.iter().all(can_say) {
        return None;
    }
    let word = |name: &OsStr| Argument::file(name).words()[0].to_string_lossy().into_owned();
    let (input, object) = (word(input), &*word(object));
    let back_end: Vec<_> = choices.texts("llc").flat_map(|option| ["-mllvm", option]).collect();
    if choices.is_empty() {
        return Some(vec![clang(&["-c", &input, "-o", object])]);
    }

    let module = format!("{}.bc", object.trim_end_matches(".o"));
    let opt = |kind, passes: &str| {
        let passes = format!("-passes={passes}");
        shell_line(["opt-22"].into_iter().chain(choices.texts(kind)).chain([&*passes, &module, "-o", &module]))
    };
    let slot = |kind: &str| choices.texts(kind).collect::<Vec<_>>().join(",");
    let clangs = unit.compiler.outline.pipeline.as_ref().ok()?.parse().ok()?;
    let pipeline = choices.pipeline(&clangs, |kind| slot(kind).parse()).ok()?;
    let no_passes = ["-Xclang", "-disable-llvm-passes", "-Qunused-arguments", "-c"];
    let mut commands = vec![clang(&[&no_passes[..], &["-emit-llvm", &input, "-o", &module]].concat())];
    commands.push(opt("opt", &pipeline.to_string()));
    commands.extend(
        Some(slot("late"))
            .filter(|late| !late.is_empty())
            .map(|late| opt("llc", &format!("function({late}),globaldce"))),
    );
    commands.push(clang(&[&no_passes[..], &back_end, &["-x", "ir", &module, "-o", object]].concat()));
    Some(commands)
}
