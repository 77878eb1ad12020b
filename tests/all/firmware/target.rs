//! The processors that programs are written for, and the flags that a build might give each.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    X86_64,
    CortexM0,
    CortexM4,
    Rv32,
    AArch64,
}

/// The levels that a recipe can have. Either replaces the `-O` of the build's own flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Oz,
    O3,
}

impl Target {
    pub const ALL: [Self; 5] = [Self::X86_64, Self::CortexM0, Self::CortexM4, Self::Rv32, Self::AArch64];

    /// The normalised triple, as a recipe records it.
    pub fn triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::CortexM0 => "thumbv6m-unknown-none-eabi",
            Self::CortexM4 => "thumbv7em-unknown-none-eabihf",
            Self::Rv32 => "riscv32-unknown-unknown-elf",
            Self::AArch64 => "aarch64-unknown-none-elf",
        }
    }

    /// The flags that a program and the runtime must agree on.
    pub(super) fn abi_flags(self) -> Vec<String> {
        let processor = match self {
            Self::X86_64 => "-march=x86-64",
            Self::CortexM0 => "-mcpu=cortex-m0",
            Self::CortexM4 => "-mcpu=cortex-m4",
            Self::Rv32 => "-march=rv32imac",
            Self::AArch64 => "-march=armv8-a",
        };
        vec![format!("--target={}", self.triple()), processor.into()]
    }

    /// qemu-user has signals only for A-profile Arm cores, which run a Cortex-M's instructions too.
    pub(super) fn emulator(self) -> (&'static str, &'static str) {
        match self {
            Self::X86_64 => ("qemu-x86_64", "Nehalem"),
            Self::CortexM0 | Self::CortexM4 => ("qemu-arm", "cortex-a15"),
            Self::Rv32 => ("qemu-riscv32", "rv32"),
            Self::AArch64 => ("qemu-aarch64", "cortex-a76"),
        }
    }

    /// Each group gives one of its entries, and an empty entry gives nothing.
    fn flag_groups(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::X86_64 => &[
                &["", "-fno-pic", "-fPIC"],
                // The driver's own `-mcmodel` adds a flag that makes irgym leave the file to clang.
                &["", "", "", "-Xclang -mcmodel=large"],
                &["", "-fcf-protection"],
                &["", "", "-mno-red-zone"],
                &["", "", "-march=x86-64-v2"],
            ],
            Self::CortexM0 => &[&["", "", "", "", "-fPIC", "-mlong-calls", "-mexecute-only"]],
            Self::CortexM4 => {
                &[&["", "", "", "", "-fPIC", "-mlong-calls", "-mexecute-only"], &["", "", "-mno-unaligned-access"]]
            }
            Self::Rv32 => &[
                &["", "", "-mcmodel=medany", "-fPIC"],
                &["", "", "-march=rv32imc", "-march=rv32ima", "-march=rv32imac_zba_zbb"],
                &["", "", "-mno-relax"],
            ],
            Self::AArch64 => {
                &[&["", "", "-fPIC", "-mcmodel=large"], &["", "", "-march=armv8.1-a"], &["", "", "-mstrict-align"]]
            }
        }
    }

    pub(super) fn random_flags(self, random: &mut Rng) -> Vec<String> {
        const EVERYWHERE: &[&[&str]] = &[
            &["-Os", "-Oz", "-O2"],
            &["", "-ffunction-sections", "-ffunction-sections -fdata-sections", "-ffunction-sections -fdata-sections"],
            &["", "-fomit-frame-pointer", "-fno-omit-frame-pointer"],
            &["", "", "-funwind-tables", "-fno-asynchronous-unwind-tables"],
            &["", "", "", "", "-g"],
            &["", "-ffreestanding"],
            &["", "", "", "-fwrapv", "-fno-strict-aliasing", "-fno-jump-tables", "-fvisibility=hidden"],
        ];
        let entries = EVERYWHERE.iter().chain(self.flag_groups()).map(|group| group[random.usize(..group.len())]);
        self.abi_flags().into_iter().chain(entries.flat_map(str::split_whitespace).map(String::from)).collect()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::X86_64 => "x86-64",
            Self::CortexM0 => "Cortex-M0",
            Self::CortexM4 => "Cortex-M4",
            Self::Rv32 => "RV32",
            Self::AArch64 => "AArch64",
        })
    }
}
