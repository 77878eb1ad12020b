//! A recipe as commands for stock `clang` and `opt`, where it can be said so.

use irgym_process::text::shell_join;
use irgym_protocol::choices::{Choice, Choices};

use crate::evaluate::unit::Unit;

pub(crate) fn commands(unit: &Unit, choices: &Choices) -> Option<Vec<String>> {
    let ([source], None) = (&unit.sources[..], &unit.compiler.setup.whole) else { return None };
    let can_say = |choice: &Choice| unit.compiler.applies_everywhere(choice) && choice.is_stock();
    if !choices.functions.is_empty() || !choices.module.iter().all(can_say) {
        return None;
    }
    let (input, object) = (source.clang_input()?, &*unit.object_name);
    let clang = |arguments: &[&str]| {
        let flags = unit.compiler.program.flags().iter().map(String::as_str);
        shell_join(["clang-22"].into_iter().chain(flags).chain(arguments.iter().copied()))
    };
    let back_end: Vec<_> = choices.texts("llc").flat_map(|option| ["-mllvm", option]).collect();
    if choices.is_empty() {
        return Some(vec![clang(&["-c", &input, "-o", object])]);
    }

    let module = format!("{}.bc", object.trim_end_matches(".o"));
    let opt = |kind, passes: &str| {
        let passes = format!("-passes={passes}");
        shell_join(["opt-22"].into_iter().chain(choices.texts(kind)).chain([&*passes, &module, "-o", &module]))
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
