//! How a project is built: its compiler, its flags, its Makefile and its linker script.

use std::fmt;
use std::path::Path;

use fastrand::Rng;

use crate::firmware::Target;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Toolchain {
    pub target: Target,
    pub is_gcc: bool,
}

impl Toolchain {
    /// Consecutive seeds take them in turn.
    pub fn of(seed: u64) -> Self {
        let target = [Target::CortexM0, Target::CortexM4, Target::Rv32][(seed % 3) as usize];
        Self { target, is_gcc: seed % 6 < 3 }
    }

    /// The target's GCC, with the flags that choose its libgcc. A build by clang links that too.
    pub fn gcc(self) -> &'static str {
        match self.target {
            Target::CortexM0 => "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -masm-syntax-unified",
            Target::CortexM4 => "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16",
            _ => "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32",
        }
    }

    pub fn compiler(self, llvm: &Path) -> String {
        match self.is_gcc {
            true => self.gcc().into(),
            false => format!("{} {}", llvm.join("clang").display(), self.target.abi_flags().join(" ")),
        }
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} for {}", if self.is_gcc { "GCC" } else { "clang" }, self.target)
    }
}

/// What the sources and the build must agree on.
#[derive(Clone, Copy)]
pub struct Plan {
    pub toolchain: Toolchain,
    /// LTO has no files to place and no order for constructors, and loses what only assembly or a back end names.
    pub uses_lto: bool,
    /// Whether each function and variable has a section, by which the script may place it.
    pub has_sections: bool,
    pub own_memory: bool,
}

impl Plan {
    pub fn new(seed: u64, random: &mut Rng) -> Self {
        // Seven has no factor in common with the number of toolchains.
        let uses_lto = seed % 7 == 5;
        let (has_sections, own_memory) = (random.u32(..5) > 0, random.u32(..6) == 0 && !uses_lto);
        Self { toolchain: Toolchain::of(seed), uses_lto, has_sections, own_memory }
    }

    fn flags(self, random: &mut Rng) -> String {
        const GROUPS: &[&[&str]] = &[
            &["-Os", "-Os", "-O2", "-O1"],
            &["", "", "-g"],
            &["", "-ffreestanding"],
            &["", "", "", "-fno-omit-frame-pointer", "-fwrapv", "-fno-strict-aliasing", "-fno-jump-tables"],
            &["", "", "", "-fshort-enums", "-fno-short-enums", "-fsigned-char", "-fcommon"],
        ];
        let mut flags: Vec<_> = GROUPS.iter().map(|group| group[random.usize(..group.len())]).collect();
        flags.extend(self.has_sections.then_some("-ffunction-sections -fdata-sections"));
        flags.extend(self.own_memory.then_some("-ffreestanding"));
        flags.extend(self.uses_lto.then_some("-flto"));
        // GCC 12 has one of two equal handlers call the other, whose `mret` then never returns to it.
        flags.extend((self.toolchain.is_gcc && self.toolchain.target == Target::Rv32).then_some("-fno-ipa-icf"));
        flags.retain(|flag| !flag.is_empty());
        flags.join(" ")
    }

    /// `LAUNCHER` goes before the compiler. `board.o` and `kernel.o` are the runtime, which the build does not make.
    ///
    /// GCC's LTO would call `scaled` past its wrapper, and the stock build would then be the wrong one.
    pub fn makefile(self, llvm: &Path, objects: &[String], members: &[String], random: &mut Rng) -> String {
        let Toolchain { is_gcc, .. } = self.toolchain;
        let (compiler, gcc, flags) = (self.toolchain.compiler(llvm), self.toolchain.gcc(), self.flags(random));
        let archiver = match is_gcc {
            true => format!("{}-ar", gcc.split(' ').next().unwrap_or_default()),
            false => llvm.join("llvm-ar").display().to_string(),
        };
        let linker = if is_gcc { "" } else { " -fuse-ld=lld -Wl,-z,norelro" };
        let collection = if random.u32(..6) > 0 { ",--gc-sections" } else { "" };
        let (objects, members) = (objects.join(" "), members.join(" "));
        format!(
            "CC = $(LAUNCHER) {compiler}\nCFLAGS = -w {flags}\n\
             LIBGCC = $(dir $(shell {gcc} -print-libgcc-file-name))\n\
             LDFLAGS = -nostdlib -T image.ld -Wl,--wrap=wrapped,--wrap=scaled{collection}{linker}\n\
             OBJECTS = {objects}\nMEMBERS = {members}\n\n\
             image: $(OBJECTS) libparts.a\n\
             \t$(CC) $(CFLAGS) $(LDFLAGS) $(OBJECTS) board.o kernel.o libparts.a -L$(LIBGCC) -lgcc -o $@\n\
             libparts.a: $(MEMBERS)\n\t{archiver} rcs $@ $^\n\
             scaled.o: CFLAGS += -fno-lto\n\
             bridge.o: bridge.S\n\t$(CC) $(CFLAGS) -c $< -o $@\n\
             narrow.o: twice.c\n\t$(CC) $(CFLAGS) -DNAME=narrow -DTYPE=u8 -c $< -o $@\n\
             wide.o: twice.c\n\t$(CC) $(CFLAGS) -DNAME=wide -DTYPE=u32 -c $< -o $@\n"
        )
    }

    /// The first rule that matches a section takes it, so the named sections come first.
    pub fn script(self, random: &mut Rng) -> String {
        let file = if self.uses_lto { "" } else { "*placed.o(.text .text.*)" };
        let (function, variable) = match self.has_sections && !self.uses_lto {
            true => ("*(.text.singled_out)", "*(.data.kept .sdata.kept)"),
            false => ("", ""),
        };
        let limit = random.u32(1..0x4000) * 4;
        format!(
            "ENTRY(_start)\ndevice = 0x40000000;\nlimit = {limit};\nscripted = named_by_script;\n\
             PHDRS {{ flash PT_LOAD FLAGS(5); ram PT_LOAD FLAGS(6); }}\n\
             SECTIONS {{\n  . = 0x200000;\n\
             .ramfunc : {{ named_sections = .; *(.ramfunc) {function} ramfunc_end = .; }} :flash\n\
             .boot : {{ {file} *(.boot) boot_end = .; }}\n\
             .calibration : {{ *(.calibration) calibration_end = .; }}\n\
             .text : {{ *(.text .text.*) }}\n\
             .rodata : {{ *(.rodata .rodata.* .srodata .srodata.*) }}\n\
             .ARM.exidx : {{ *(.ARM.exidx .ARM.exidx.*) }}\n\
             .eh_frame : {{ *(.eh_frame) }}\n\
             commands : {{ KEEP(*(commands)) }}\n\
             . = ALIGN(0x10000);\n\
             .retained : {{ retained_start = .; LONG(0) *(.retained) {variable} retained_end = .; }} :ram\n\
             .init_array : ALIGN(4) {{\n\
             init_start = .; KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array)) init_end = .;\n}}\n\
             .data : {{ *(.data .data.* .sdata .sdata.*) }}\n\
             .bss : {{ *(.bss .bss.* .sbss .sbss.* COMMON) }}\n}}\n"
        )
    }
}
