//! An interrupt handler saves the registers that clang's saves, and returns as clang's does.
//!
//! The code that it interrupts expects every register back, even those that the ABI lets a call or a jump spoil.

use object::elf::*;

use super::elf::{Elf, Symbol};
use super::pair::{Pair, Verdict};

/// A machine, a name, and the bytes of a return from an interrupt. On Cortex-M a plain return is one.
const EXITS: [(u16, &str, &[u8]); 11] = [
    (EM_X86_64, "iretq", &[0x48, 0xcf]),
    (EM_386, "iret", &[0xcf]),
    (EM_RISCV, "mret", &[0x73, 0x00, 0x20, 0x30]),
    (EM_RISCV, "sret", &[0x73, 0x00, 0x20, 0x10]),
    (EM_RISCV, "mnret", &[0x73, 0x00, 0x20, 0x70]),
    (EM_ARM, "subs pc, lr", &[0xf0, 0x5e, 0xe2]),
    (EM_ARM, "subs pc, lr", &[0xde, 0xf3, 0x04, 0x8f]),
    (EM_AVR, "reti", &[0x18, 0x95]),
    (EM_MSP430, "reti", &[0x00, 0x13]),
    (EM_MIPS, "eret", &[0x18, 0x00, 0x00, 0x42]),
    (EM_MIPS, "eret", &[0x42, 0x00, 0x00, 0x18]),
];

pub fn check(&Pair { clang, candidate, special, .. }: &Pair) -> Verdict {
    for name in special.iter().filter(|function| function.is_handler).map(|function| &function.name) {
        let Some(old) = clang.definition(name) else { continue };
        let new = candidate.definition(name).ok_or_else(|| format!("`{name}` is gone"))?;
        if let Some(register) = first(at_risk(candidate, new) & (!at_risk(clang, old) | saved_by_outlined_code(clang)))
        {
            return Err(format!("`{name}` does not save {}, which clang's preserves", register_name(clang, register)));
        }
        for (_, exit, bytes) in EXITS.iter().filter(|(machine, ..)| *machine == clang.header.machine) {
            let has = |code: &[u8]| code.windows(bytes.len()).any(|window| window == *bytes);
            if has(clang.bytes_of(old)) && !has(candidate.bytes_of(new)) {
                return Err(format!("`{name}` has no `{exit}`, and clang's has"));
            }
        }
    }
    Ok(())
}

fn first(registers: u32) -> Option<usize> {
    (registers != 0).then(|| registers.trailing_zeros() as usize)
}

/// A bit for each general register that the handler may lose.
///
/// RISC-V's code is simple enough to see which it writes. Elsewhere any counts that the entry does not push.
fn at_risk(elf: &Elf, handler: &Symbol) -> u32 {
    let code = elf.bytes_of(handler);
    match elf.header.machine {
        EM_RISCV => {
            let (written, saved) = riscv_effects(code, elf.header.is_64);
            written & !saved
        }
        EM_X86_64 | EM_386 => !x86_pushed(code),
        // Clang pushes lr for the sake of outlined code too.
        EM_ARM => !(arm_pushed(code, handler.is_thumb) | 1 << 14),
        _ => 0,
    }
}

/// Clang outlines a RISC-V handler's saves like any other repeat.
fn saved_by_outlined_code(elf: &Elf) -> u32 {
    let outlined = elf.symbols.iter().filter(|symbol| symbol.is_outlined && elf.header.machine == EM_RISCV);
    outlined.fold(0, |saved, symbol| saved | riscv_effects(elf.bytes_of(symbol), elf.header.is_64).1)
}

fn register_name(elf: &Elf, number: usize) -> String {
    let names = match elf.header.machine {
        EM_RISCV => {
            "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6"
        }
        EM_X86_64 => "rax rcx rdx rbx rsp rbp rsi rdi",
        EM_386 => "eax ecx edx ebx esp ebp esi edi",
        _ => "",
    };
    names.split_whitespace().nth(number).map_or_else(|| format!("r{number}"), String::from)
}

fn x86_pushed(mut code: &[u8]) -> u32 {
    let mut pushed = 0;
    loop {
        code = match code {
            [push @ 0x50..=0x57, rest @ ..] => {
                pushed |= 1 << (push - 0x50);
                rest
            }
            [0x41, push @ 0x50..=0x57, rest @ ..] => {
                pushed |= 0x100 << (push - 0x50);
                rest
            }
            // `endbr`, and the move that sets the frame pointer.
            [0xf3, 0x0f, 0x1e, _, rest @ ..] | [0x48, 0x89, 0xe5, rest @ ..] | [0x89, 0xe5, rest @ ..] => rest,
            _ => return pushed,
        }
    }
}

fn arm_pushed(code: &[u8], is_thumb: bool) -> u32 {
    match (is_thumb, code) {
        (true, &[low, 0xb4 | 0xb5, ..]) => low.into(),
        (true, &[0x2d, 0xe9, low, high, ..]) | (false, &[low, high, 0x2d, 0xe9, ..]) => {
            u16::from_le_bytes([low, high]).into()
        }
        _ => 0,
    }
}

/// The registers that are written, and those that are stored on the stack before that.
fn riscv_effects(mut code: &[u8], is_64: bool) -> (u32, u32) {
    const SP: u32 = 2;
    // An instruction that writes or stores no general register gives x0.
    let (mut written, mut saved) = (0, 1 | 1 << SP);
    while let &[low, high, ref rest @ ..] = code {
        let (writes, stores);
        if let (3, Some((word, rest))) = (low & 3, code.split_first_chunk()) {
            let word = u32::from_le_bytes(*word);
            let register = |at: u32| word >> at & 31;
            (writes, stores) = match word & 0x7f {
                0x03 | 0x13 | 0x17 | 0x1b | 0x2f | 0x33 | 0x37 | 0x3b | 0x67 | 0x6f | 0x73 => (register(7), 0),
                0x23 if register(15) == SP => (0, register(20)),
                _ => (0, 0),
            };
            code = rest;
        } else {
            (writes, stores) = compressed_effect(u16::from_le_bytes([low, high]).into(), is_64);
            code = rest;
        }
        written |= 1 << writes;
        saved |= (1 << stores) & !written;
    }
    (written, saved)
}

/// The register that a compressed instruction writes, and the one that it stores on the stack.
fn compressed_effect(half: u32, is_64: bool) -> (u32, u32) {
    const RA: u32 = 1;
    let (first, second, has_bit_12) = (half >> 7 & 31, half >> 2 & 31, half >> 12 & 1 != 0);
    // By quadrant and `funct3`.
    match (half & 3, half >> 13) {
        (0, 0 | 2) => (8 + (second & 7), 0),
        (0, 3) if is_64 => (8 + (second & 7), 0),
        (0, 4) if half >> 11 & 3 == 0 => (8 + (second & 7), 0),
        (1, 1) if !is_64 => (RA, 0),
        (1, 0..=3) | (2, 0 | 2) => (first, 0),
        (1, 4) => (8 + (first & 7), 0),
        (2, 3) if is_64 => (first, 0),
        (2, 4) if second != 0 => (first, 0),
        (2, 4) if has_bit_12 && first != 0 => (RA, 0),
        (2, 6) => (0, second),
        (2, 7) if is_64 => (0, second),
        _ => (0, 0),
    }
}
