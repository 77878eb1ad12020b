//! Compares what two modules offer to the other files of a program, and what they ask of them.

use std::collections::HashMap;

use irgym_protocol::{Binding, Global};

/// How many symbols a problem names.
const NAMED: usize = 5;
/// The symbols of the libraries that instrumented code calls. A link has one only if a flag asks for it.
const RUNTIMES: &str = "__asan_ __hwasan_ __tsan_ __msan_ __dfsan_ __nsan_ __tysan_ __rtsan_ __ubsan_ __memprof_ \
    __sanitizer_ __sancov_ __llvm_profile_ __llvm_ctx_profile_ llvm_gcda_ llvm_gcov_ __cyg_profile_";
const RUNTIME_FLAGS: &str = "-fsanitize -fprofile -fmemory-profile -finstrument-function --coverage";

/// The symbols of the start module and of a later state.
pub(crate) struct Change<'a> {
    pub start: &'a [Global],
    pub state: &'a [Global],
}

impl Change<'_> {
    pub fn starts_with_main(&self) -> bool {
        exports(self.start).any(|global| global.name == "main")
    }

    /// A problem for the exports that are gone or have become local, if any have.
    pub fn lost(&self) -> Option<String> {
        let kept = by_name(exports(self.state));
        let lost = listed(exports(self.start).filter(|old| !kept.contains_key(&*old.name)))?;
        Some(format!("it no longer exports {lost}, which another file may use"))
    }

    /// A problem for each of the first exports that another file would have to use in another way.
    pub fn altered(&self) -> Vec<String> {
        let now = by_name(exports(self.state));
        let altered = |old: &Global| {
            let new = now.get(&*old.name)?;
            let shapes = old.shape.as_ref().zip(new.shape.as_ref());
            let (was, is) = [(&old.traits, &new.traits)].into_iter().chain(shapes).find(|(was, is)| was != is)?;
            Some(format!("the export {} is {is}, and was {was}", old.name))
        };
        exports(self.start).filter_map(altered).take(NAMED).collect()
    }

    /// A problem for the new needs that no link can meet. A pass may well add a call into the C library, so that is none.
    pub fn unmet(&self, flags: &[String]) -> Option<String> {
        let is_among = |text: &str, prefixes: &str| prefixes.split(' ').any(|prefix| text.starts_with(prefix));
        let (before, has_runtime) = (by_name(self.start.iter()), flags.iter().any(|it| is_among(it, RUNTIME_FLAGS)));
        let is_unmet = |new: &&Global| match before.get(&*new.name) {
            _ if new.binding != Binding::Needed => false,
            Some(old) => old.binding == Binding::Own,
            None => !has_runtime && is_among(&new.name, RUNTIMES),
        };
        let unmet = listed(self.state.iter().filter(is_unmet))?;
        Some(format!("it needs {unmet}, which the unoptimised program did not, and no ordinary link supplies"))
    }
}

fn exports(globals: &[Global]) -> impl Iterator<Item = &Global> {
    globals.iter().filter(|global| global.binding == Binding::Exported)
}

fn by_name<'a>(globals: impl Iterator<Item = &'a Global>) -> HashMap<&'a str, &'a Global> {
    globals.map(|global| (&*global.name, global)).collect()
}

fn listed<'a>(globals: impl Iterator<Item = &'a Global>) -> Option<String> {
    let names: Vec<_> = globals.map(|global| &*global.name).collect();
    match names.len() {
        0 => None,
        1..=NAMED => Some(names.join(", ")),
        count => Some(format!("{} and {} more", names[..NAMED].join(", "), count - NAMED)),
    }
}
