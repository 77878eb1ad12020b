//! The passes that LLVM has names for, and what they print.

use std::os::fd::{AsRawFd, BorrowedFd};

use irgym_protocol::PassInfo;

use crate::ffi::{self, collect};

/// In LLVM's order. A name can be at several levels, as `verify` is. Those of one target alone are not listed.
pub fn passes() -> Vec<PassInfo> {
    // SAFETY: it takes only a sink.
    let listing: String = collect(|sink| unsafe { ffi::irgym_pass_names(sink) });
    let (mut passes, mut heading) = (Vec::new(), "");
    for line in listing.lines() {
        let Some(entry) = line.strip_prefix("  ") else {
            heading = line;
            continue;
        };
        let Some((level, rest)) = heading.split_once(" passes") else { continue };
        let (name, parameters) = if rest.contains("params") { divide(entry) } else { (entry, "") };
        passes.push(PassInfo {
            name: name.into(),
            level: level.replace("LoopNest", "loop nest").to_lowercase().replace(' ', "-"),
            parameters: parameters.split(';').filter(|it| !it.is_empty()).map(String::from).collect(),
        });
    }
    passes
}

/// A name may have brackets of its own, as in `print<structural-hash><detailed>`, and so may a parameter.
fn divide(entry: &str) -> (&str, &str) {
    let start = entry.find("><").map(|end| end + 1).or_else(|| entry.find('<'));
    start.map_or((entry, ""), |start| (&entry[..start], &entry[start + 1..entry.len() - 1]))
}

/// Does some work, in which passes print to this file.
pub fn printing_to<T>(file: BorrowedFd, work: impl FnOnce() -> T) -> T {
    // SAFETY: LLVM has the descriptor only while it is borrowed, since a panic ends the worker.
    let print_to = |descriptor| unsafe { ffi::irgym_print_to(descriptor) };
    print_to(file.as_raw_fd());
    let result = work();
    print_to(std::io::stderr().as_raw_fd());
    result
}
