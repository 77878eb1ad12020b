//! What a module's IR records of the flags that it was compiled with.

use crate::Module;
use crate::ffi::{self, collect};

/// A flag of `clang -cc1`, and how the user's own flags start where they decide the same thing.
const OVERRIDES: [(&str, &str); 5] = [
    ("-target-cpu", "-march= -mcpu="),
    ("-target-feature", "-march= -mcpu= -mfpu= -mfloat-abi="),
    ("-target-abi", "-mabi="),
    ("-mcmodel=", "-mcmodel="),
    ("-mrelocation-model", "-fpic -fPIC -fpie -fPIE -fno-pic -fno-PIC -fno-pie -fno-PIE -fropi -frwpi"),
];

/// Words for `clang -cc1` that give the module's ISA, ABI and code model, as far as `flags` leave those open.
pub fn recorded_flags(module: &Module, flags: &[String]) -> Vec<String> {
    // SAFETY: the module is live.
    let recorded: Vec<String> = collect(|sink| unsafe { ffi::irgym_recorded_flags(module.raw(), sink) });
    let is_given = |start: &str| flags.iter().any(|flag| flag.starts_with(start));
    let is_overridden =
        |word: &str| OVERRIDES.iter().any(|(flag, starts)| word.starts_with(flag) && starts.split(' ').any(is_given));
    let (mut words, mut kept) = (recorded.into_iter(), Vec::new());
    while let Some(flag) = words.next() {
        let value = (!flag.contains('=')).then(|| words.next()).flatten();
        if !is_overridden(&flag) {
            kept.extend([flag].into_iter().chain(value));
        }
    }
    kept
}
