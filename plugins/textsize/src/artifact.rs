//! Finds the object files in what a build made.

use std::fmt;

use object::read::archive::ArchiveFile;
use object::{File, FileKind};

/// Why an artifact cannot be measured. It reads as the rest of a sentence about the artifact.
pub enum Problem {
    Empty,
    Text,
    Bitcode,
    Unknown,
    Universal,
    ThinArchive,
    NoMembers,
    NotLinked,
    NotElf,
    NoSections,
    Damaged(object::Error),
    Member(String, Box<Problem>),
}

impl From<object::Error> for Problem {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let what = match self {
            Self::Empty => "it is empty",
            Self::Text => "it is text, such as -S and -E write",
            Self::Bitcode => "it is LLVM bitcode, which has no machine code yet. Link it, or drop -flto and -emit-llvm",
            Self::Unknown => "it is not ELF, Mach-O, COFF, PE or WebAssembly, nor an archive of those",
            Self::Universal => "it is a universal binary. Build for one architecture",
            Self::ThinArchive => "it is a thin archive, which holds only its members' paths. Make an ordinary one",
            Self::NoMembers => "it is an archive with no object in it",
            Self::NotLinked => return write!(out, "is not an image: it has not been linked"),
            Self::NotElf => return write!(out, "is not an ELF image"),
            Self::NoSections => return write!(out, "is an image whose section headers have been stripped"),
            Self::Damaged(error) => return write!(out, "is not a valid object file: {error}"),
            Self::Member(name, problem) => return write!(out, "is an archive whose member {name} {problem}"),
        };
        write!(out, "is not an object file: {what}")
    }
}

/// The artifact itself, or the members of an archive.
pub fn object_files(bytes: &[u8]) -> Result<Vec<File<'_>>, Problem> {
    if !matches!(FileKind::parse(bytes), Ok(FileKind::Archive)) && bytes != b"!<arch>\n" {
        return Ok(vec![object_file(bytes)?]);
    }
    let archive = ArchiveFile::parse(bytes)?;
    if archive.is_thin() {
        return Err(Problem::ThinArchive);
    }
    let mut files = Vec::new();
    for member in archive.members() {
        let member = member?;
        match object_file(member.data(bytes)?) {
            Ok(file) => files.push(file),
            // llvm-size passes over these too. It also passes over bitcode, but that would hide code.
            Err(Problem::Empty | Problem::Text | Problem::Unknown) => {}
            Err(problem) => return Err(Problem::Member(String::from_utf8_lossy(member.name()).into(), problem.into())),
        }
    }
    if files.is_empty() { Err(Problem::NoMembers) } else { Ok(files) }
}

fn object_file(bytes: &[u8]) -> Result<File<'_>, Problem> {
    const BITCODE: &[u8] = b"BC\xc0\xde";
    const WRAPPED_BITCODE: &[u8] = b"\xde\xc0\x17\x0b";
    const EMPTY_WASM: &[u8] = b"\0asm\x01\0\0\0";
    match FileKind::parse(bytes) {
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => Err(Problem::Universal),
        Ok(FileKind::Archive | FileKind::CoffImport) => Err(Problem::Unknown),
        Ok(_) => Ok(File::parse(bytes)?),
        // A linker may leave a module too short for `FileKind`, which reads 16 bytes.
        Err(_) if bytes.starts_with(EMPTY_WASM) => Ok(File::Wasm(object::read::wasm::WasmFile::parse(bytes)?)),
        Err(_) if bytes.is_empty() => Err(Problem::Empty),
        Err(_) if bytes.starts_with(BITCODE) || bytes.starts_with(WRAPPED_BITCODE) => Err(Problem::Bitcode),
        Err(_) if is_text(bytes) => Err(Problem::Text),
        Err(_) => Err(Problem::Unknown),
    }
}

fn is_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| text.chars().all(|letter| letter.is_whitespace() || !letter.is_control()))
}
