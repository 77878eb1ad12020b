//! Which library routines the choice `routines:short` must leave alone.

use std::collections::{BTreeSet, HashSet};

use super::inputs::Inputs;
use super::layout::Layout;

/// How the archives that come with GCC and clang, and with their C libraries, start their names.
const TOOLCHAINS: [&str; 6] = ["libc.a", "libc_nano.a", "libg.a", "libg_nano.a", "libgcc.a", "libclang_rt.builtins"];
/// What a division by zero calls. Only the library's own division uses these.
const HOOKS: [&str; 2] = ["__aeabi_idiv0", "__aeabi_ldiv0"];

/// IR that lists each routine which the project defines, wraps or places, or which the image has for other code too.
pub(super) fn claims(inputs: &Inputs, layout: &Layout) -> String {
    let linked = inputs.image.iter().flat_map(|image| image.offers());
    let linked: HashSet<_> = linked.map(|symbol| &symbol.name).collect();
    let mut claimed: BTreeSet<_> = inputs.wrapped.iter().chain(&inputs.scripts.names).collect();
    for (index, (object, loaded)) in inputs.objects.iter().zip(&inputs.trace.loaded).enumerate() {
        let (elf, file) = (object.elf(), loaded.path.file_name().unwrap_or_default().to_string_lossy());
        if !TOOLCHAINS.iter().any(|start| file.starts_with(start)) || inputs.is_placed_by_file(index) {
            claimed.extend(elf.offers().map(|symbol| &symbol.name));
        }
        if !layout.merged.contains_key(&index) && elf.offers().any(|symbol| linked.contains(&symbol.name)) {
            let used = elf.globals().filter(|symbol| !symbol.is_defined).map(|symbol| &symbol.name);
            claimed.extend(used.filter(|name| !HOOKS.contains(&name.as_str())));
        }
    }
    let may_be_routine = |name: &&String| {
        ["__", "mem", "str"].iter().any(|start| name.starts_with(start))
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let names: Vec<_> = claimed.into_iter().filter(may_be_routine).map(|name| format!("!\"{name}\"")).collect();
    format!("!irgym.claimed = !{{!0}}\n!0 = !{{{}}}\n", names.join(", "))
}
