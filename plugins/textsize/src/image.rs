//! What a linked ELF image takes of flash and of RAM.
//!
//! `llvm-size` cannot say. It counts a read-only section with no contents as text, which is what lld makes of a `NOLOAD`
//! stack, and it takes a function that is copied to RAM for flash alone.

use object::read::elf::{ElfFile, FileHeader, ProgramHeader, SectionHeader};
use object::{File, Object, ObjectKind, elf};

use crate::artifact::Problem;

/// The sections that have a place in the target's memory.
pub struct Image(Vec<Section>);

struct Section {
    size: u64,
    has_contents: bool,
    /// It is stored at one address and used at another.
    is_copied: bool,
    is_variables: bool,
}

impl Image {
    pub fn of(files: &[File]) -> Result<Self, Problem> {
        match files {
            [file, ..] if file.kind() == ObjectKind::Relocatable => Err(Problem::NotLinked),
            [File::Elf32(file)] => Self::of_elf(file),
            [File::Elf64(file)] => Self::of_elf(file),
            _ => Err(Problem::NotElf),
        }
    }

    fn of_elf<Elf: FileHeader>(file: &ElfFile<Elf>) -> Result<Self, Problem> {
        let (endian, headers) = (file.endian(), file.elf_section_table());
        if headers.is_empty() {
            return Err(Problem::NoSections);
        }
        let is_copied = |offset: u64| {
            file.elf_program_headers().iter().any(|segment| {
                let (start, size) = segment.file_range(endian);
                segment.p_type(endian) == elf::PT_LOAD
                    && (start..start.saturating_add(size)).contains(&offset)
                    && segment.p_paddr(endian).into() != segment.p_vaddr(endian).into()
            })
        };
        let sections = headers.iter().filter_map(|header| {
            let (flags, size): (u64, u64) = (header.sh_flags(endian).into(), header.sh_size(endian).into());
            let has = |flag: u32| flags & u64::from(flag) != 0;
            let has_contents = header.sh_type(endian) != elf::SHT_NOBITS;
            // `.tbss` only describes a thread's storage, which some other section provides.
            let takes_room = has(elf::SHF_ALLOC) && size > 0 && (has_contents || !has(elf::SHF_TLS));
            takes_room.then(|| Section {
                size,
                has_contents,
                is_copied: has_contents && is_copied(header.sh_offset(endian).into()),
                is_variables: header.sh_type(endian) == elf::SHT_PROGBITS
                    && has(elf::SHF_WRITE)
                    && !has(elf::SHF_EXECINSTR),
            })
        });
        Ok(Self(sections.collect()))
    }

    pub fn flash(&self) -> impl Iterator<Item = u64> {
        self.0.iter().filter(|section| section.has_contents).map(|section| section.size)
    }

    /// ELF does not say which addresses are RAM. Where start-up code copies some sections, the others are in flash, even
    /// if they are marked writable. Where it copies none, a loader has put the variables in place.
    pub fn ram(&self) -> impl Iterator<Item = u64> {
        let copies = self.0.iter().any(|section| section.is_copied);
        let is_in_ram = move |it: &&Section| !it.has_contents || if copies { it.is_copied } else { it.is_variables };
        self.0.iter().filter(is_in_ram).map(|section| section.size)
    }
}
