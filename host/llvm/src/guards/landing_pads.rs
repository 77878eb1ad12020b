//! A global function starts with a landing pad if clang's does. Without one, a call through a pointer traps.
//!
//! A local function rightly loses its pad when nothing takes its address any more.

use object::elf::*;

use super::pair::{Pair, Verdict};

pub fn check(pair: &Pair) -> Verdict {
    let Pair { clang, candidate, .. } = pair;
    for (old, new) in pair.survivors().filter(|(old, _)| old.is_global() && old.is_function()) {
        let machine = clang.header.machine;
        if has_pad(machine, clang.bytes_of(old)) && !has_pad(machine, candidate.bytes_of(new)) {
            return Err(format!("`{}` starts with none, and clang's does", old.name));
        }
    }
    Ok(())
}

fn has_pad(machine: u16, code: &[u8]) -> bool {
    match (machine, code) {
        // `endbr64` and `endbr32`.
        (EM_X86_64 | EM_386, [0xf3, 0x0f, 0x1e, 0xfa | 0xfb, ..]) => true,
        // `bti c` and `bti jc`, and `paciasp` and `pacibsp`, which serve as one.
        (EM_AARCH64, [0x5f | 0xdf, 0x24, 0x03, 0xd5, ..] | [0x3f | 0x7f, 0x23, 0x03, 0xd5, ..]) => true,
        // `bti` and `pacbti`.
        (EM_ARM, [0xaf, 0xf3, 0x0f | 0x0d, 0x80, ..]) => true,
        // `lpad`, which is `auipc zero`.
        (EM_RISCV, [0x17, second, ..]) => second & 0x0f == 0,
        _ => false,
    }
}
