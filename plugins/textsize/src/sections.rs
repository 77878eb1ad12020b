//! Section sizes, and the columns that `llvm-size` sorts them into. Each format has its own rule.

use object::read::elf::{ElfFile, FileHeader, SectionHeader};
use object::{File, Object, ObjectKind, ObjectSection, ObjectSegment, Section, SectionFlags, elf, pe};

use crate::Sizes;

/// The first two columns of `llvm-size`'s Berkeley format.
#[derive(Default)]
pub struct Columns {
    pub text: u64,
    pub data: u64,
}

#[derive(Clone, Copy)]
enum Column {
    Text,
    Data,
    Neither,
}

struct Row {
    name: String,
    size: u64,
    column: Column,
}

pub fn columns(file: &File) -> Columns {
    let parts: Vec<_> = match file {
        // A linked Mach-O file counts whole segments, headers and page padding included.
        File::MachO32(_) | File::MachO64(_) if file.kind() != ObjectKind::Relocatable => {
            file.segments().map(|segment| (macho_column(segment.name_bytes()), segment.size())).collect()
        }
        _ => rows(file).into_iter().map(|row| (row.column, row.size)).collect(),
    };
    let mut columns = Columns::default();
    for (column, size) in parts {
        match column {
            Column::Text => columns.text = columns.text.saturating_add(size),
            Column::Data => columns.data = columns.data.saturating_add(size),
            Column::Neither => {}
        }
    }
    columns
}

/// What `llvm-size -A` lists.
pub fn sizes(file: &File) -> Sizes {
    rows(file).into_iter().map(|row| (row.name, row.size)).collect()
}

fn rows(file: &File) -> Vec<Row> {
    let row: fn(Section) -> Row = match file {
        File::Elf32(file) => return elf_rows(file),
        File::Elf64(file) => return elf_rows(file),
        File::MachO32(_) | File::MachO64(_) => macho_row,
        File::Pe32(_) | File::Pe64(_) => pe_row,
        File::Wasm(_) => wasm_row,
        _ => coff_row,
    };
    file.sections().map(row).collect()
}

fn name<'data>(section: &impl ObjectSection<'data>) -> String {
    irgym_plugin::name_of(section.name_bytes().unwrap_or_default())
}

fn elf_rows<Elf: FileHeader>(file: &ElfFile<Elf>) -> Vec<Row> {
    let rows = file.sections().filter_map(|section| {
        let header = section.elf_section_header();
        let flags: u64 = header.sh_flags(file.endian()).into();
        let has = |flag: u32| flags & u64::from(flag) != 0;
        let column = match header.sh_type(file.endian()) {
            elf::SHT_NULL | elf::SHT_SYMTAB => return None,
            elf::SHT_STRTAB | elf::SHT_REL | elf::SHT_RELA if !has(elf::SHF_ALLOC) => return None,
            _ if !has(elf::SHF_ALLOC) => Column::Neither,
            _ if has(elf::SHF_EXECINSTR) || !has(elf::SHF_WRITE) => Column::Text,
            elf::SHT_NOBITS => Column::Neither,
            _ => Column::Data,
        };
        Some(Row { name: name(&section), size: section.size(), column })
    });
    rows.collect()
}

fn macho_row(section: Section) -> Row {
    Row { name: name(&section), size: section.size(), column: macho_column(section.segment_name_bytes()) }
}

fn macho_column(segment: object::Result<Option<&[u8]>>) -> Column {
    match segment {
        Ok(Some(b"__TEXT")) => Column::Text,
        Ok(Some(b"__DATA")) => Column::Data,
        _ => Column::Neither,
    }
}

fn coff_row(section: Section) -> Row {
    let column = match section.flags() {
        SectionFlags::Coff { characteristics } if characteristics & pe::IMAGE_SCN_CNT_CODE != 0 => Column::Text,
        SectionFlags::Coff { characteristics } if characteristics & pe::IMAGE_SCN_CNT_INITIALIZED_DATA != 0 => {
            Column::Data
        }
        _ => Column::Neither,
    };
    Row { name: name(&section), size: section.size(), column }
}

/// The zeros that a loader adds to a section don't count, nor does the padding in the file.
fn pe_row(section: Section) -> Row {
    Row { size: section.file_range().map_or(0, |(_, size)| size), ..coff_row(section) }
}

fn wasm_row(section: Section) -> Row {
    // The `object` crate calls the standard sections `<code>` and so on. Other names are those of custom sections.
    let (name, column) = match name(&section).as_str() {
        "<code>" => ("CODE".into(), Column::Text),
        "<data>" => ("DATA".into(), Column::Data),
        "<element>" => ("ELEM".into(), Column::Neither),
        standard if standard.starts_with('<') => {
            (standard.replace(['<', '_', '>'], "").to_uppercase(), Column::Neither)
        }
        custom => (custom.into(), Column::Neither),
    };
    Row { name, size: section.size(), column }
}
