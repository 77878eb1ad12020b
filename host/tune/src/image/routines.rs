//! Which library routines the choice `routines:short` must leave alone.

use std::collections::{BTreeSet, HashSet};

use irgym_toolchain::cc1;

use super::inputs::Inputs;
use super::layout::Layout;

/// How the archives that come with GCC and clang, and with their C libraries, start their names.
const TOOLCHAINS: [&str; 6] = ["libc.a", "libc_nano.a", "libg.a", "libg_nano.a", "libgcc.a", "libclang_rt.builtins"];
/// What a division by zero calls. Only the library's own division uses these.
const HOOKS: [&str; 2] = ["__aeabi_idiv0", "__aeabi_ldiv0"];

/// Unless it stands in for GCC, clang for Arm reaches these through the library's own `__aeabi_memcpy` and the like.
const COVERED: [&str; 3] = ["memcpy", "memmove", "memset"];

/// A routine of the C library that is shorter than this was built for size.
const SHORT_BYTES: u64 = 48;

/// IR that lists each routine which the project defines, wraps or places, which the image has for other code too, or
/// which is short already.
pub(super) fn claims(inputs: &Inputs, layout: &Layout, job: &[String]) -> String {
    let linked = inputs.image.iter().flat_map(|image| image.offers());
    let linked: HashSet<_> = linked.map(|symbol| &symbol.name).collect();
    let mut claimed: BTreeSet<_> = inputs.wrapped.iter().chain(&inputs.scripts.names).collect();
    for (index, (object, loaded)) in inputs.objects.iter().zip(&inputs.trace.loaded).enumerate() {
        let (elf, file) = (object.elf(), loaded.path.file_name().unwrap_or_default().to_string_lossy());
        let is_placed = inputs.is_placed_by_file(index) || elf.sections.iter().any(|it| inputs.scripts.single_out(it));
        if is_placed || !TOOLCHAINS.iter().any(|start| file.starts_with(start)) {
            claimed.extend(elf.offers().map(|symbol| &symbol.name));
        }
        if elf.sections.iter().filter(|section| section.is_code).map(|section| section.bytes).sum::<u64>() < SHORT_BYTES
        {
            claimed.extend(elf.offers().map(|symbol| &symbol.name).filter(|name| !name.starts_with("__")));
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
    let is_arm = cc1::value(job, "-triple").is_some_and(|triple| triple.starts_with("thumb"));
    let covered = COVERED.into_iter().filter(|_| is_arm && cc1::value(job, "-meabi") != Some("gnu"));
    let names = claimed.into_iter().filter(may_be_routine).map(String::as_str).chain(covered);
    let names: Vec<_> = names.map(|name| format!("!\"{name}\"")).collect();
    format!("!irgym.claimed = !{{!0}}\n!0 = !{{{}}}\n", names.join(", "))
}
