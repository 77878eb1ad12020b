//! A recipe as commands for stock `clang` and `opt`, where it can be said so.

use irgym_process::text::shell_join;

use crate::choice::Choice;
use crate::settings::Settings;
use crate::unit::Unit;

pub(crate) fn can_say(choice: &Choice) -> bool {
    matches!(choice.kind(), "opt" | "llc" | "before" | "after" | "try" | "early" | "mid" | "late")
}

pub(crate) fn commands(unit: &Unit, settings: &Settings) -> Option<Vec<String>> {
    let ([source], None) = (&unit.sources[..], &unit.compiler.whole) else { return None };
    let can_spare = settings.is_empty() || !unit.compiler.spares_code();
    if !settings.functions.is_empty() || !settings.module.iter().all(can_say) || !can_spare {
        return None;
    }
    let (input, object) = (source.clang_input()?, &*unit.object_name);
    let clang = |arguments: &[&str]| {
        let flags = unit.compiler.program.flags().iter().map(String::as_str);
        shell_join(["clang-22"].into_iter().chain(flags).chain(arguments.iter().copied()))
    };
    let back_end: Vec<_> = settings.texts("llc").flat_map(|option| ["-mllvm", option]).collect();
    if settings.is_empty() {
        return Some(vec![clang(&["-c", &input, "-o", object])]);
    }

    let module = format!("{}.bc", object.trim_end_matches(".o"));
    let opt = |kind, passes: &str| {
        let passes = format!("-passes={passes}");
        shell_join(["opt-22"].into_iter().chain(settings.texts(kind)).chain([&*passes, &module, "-o", &module]))
    };
    let slot = |kind: &str| settings.texts(kind).collect::<Vec<_>>().join(",");
    let no_passes = ["-Xclang", "-disable-llvm-passes", "-Qunused-arguments", "-c"];
    let mut commands = vec![clang(&[&no_passes[..], &["-emit-llvm", &input, "-o", &module]].concat())];
    commands.push(opt("opt", &unit.compiler.pipeline(settings, slot)?));
    commands.extend(
        Some(slot("late"))
            .filter(|late| !late.is_empty())
            .map(|late| opt("llc", &format!("function({late}),globaldce"))),
    );
    commands.push(clang(&[&no_passes[..], &back_end, &["-x", "ir", &module, "-o", object]].concat()));
    Some(commands)
}
