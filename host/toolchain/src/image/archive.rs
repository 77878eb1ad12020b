//! Static libraries in the format of GNU `ar`, thin ones too.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use irgym_process::files;
use irgym_protocol::{Error, Result};

use super::MAX_FILE_BYTES;
use super::elf::Elf;
use crate::database::normalised;

const MAGIC: &[u8] = b"!<arch>\n";
const THIN_MAGIC: &[u8] = b"!<thin>\n";
const HEADER_BYTES: usize = 60;

#[derive(Clone)]
pub struct Member {
    /// In a thin archive, its path from the folder where the archive's own path starts.
    pub name: PathBuf,
    pub bytes: Vec<u8>,
    /// What the index is to list for it, if that cannot be read from its bytes.
    pub offers: Option<Vec<String>>,
}

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || is_thin(bytes)
}

pub fn is_thin(bytes: &[u8]) -> bool {
    bytes.starts_with(THIN_MAGIC)
}

/// `bytes` are those of `path`, which starts at `directory`.
pub fn read(bytes: &[u8], path: &Path, directory: &Path) -> Result<Vec<Member>> {
    let damaged = || Error::input(format_args!("cannot read {}: the archive is damaged", path.display()));
    let number = |text: &[u8]| str::from_utf8(text).ok()?.trim_end().parse::<usize>().ok();
    let (mut rest, mut long_names, mut members) = (bytes.get(MAGIC.len()..).ok_or_else(damaged)?, &[][..], Vec::new());
    while !rest.is_empty() {
        let header = rest.split_off(..HEADER_BYTES).ok_or_else(damaged)?;
        let (name, size) = (header[..16].trim_ascii_end(), number(&header[48..58]).ok_or_else(damaged)?);
        let is_table = matches!(name, b"/" | b"//" | b"/SYM64/");
        let stored = if is_thin(bytes) && !is_table { 0 } else { size };
        let contents = rest.split_off(..stored).ok_or_else(damaged)?;
        rest = rest.get(stored % 2..).unwrap_or_default();
        let name = match name {
            b"//" => {
                long_names = contents;
                continue;
            }
            _ if is_table => continue,
            [b'/', offset @ ..] => {
                // GNU ar leaves a short name's `/` behind the offset in a thin archive.
                let offset = number(offset.strip_suffix(b"/").unwrap_or(offset));
                let tail = offset.and_then(|offset| long_names.get(offset..)).ok_or_else(damaged)?;
                tail.split(|&byte| byte == b'\n').next().unwrap_or(tail)
            }
            short => short,
        };
        let name = Path::new(OsStr::from_bytes(name.strip_suffix(b"/").unwrap_or(name)));
        members.push(if is_thin(bytes) {
            let name = path.with_file_name(name);
            Member { bytes: files::read(&directory.join(&name), MAX_FILE_BYTES)?, name, offers: None }
        } else {
            Member { name: name.into(), bytes: contents.into(), offers: None }
        });
    }
    Ok(members)
}

/// Whether a member of a thin archive is the file at `path`.
pub(super) fn is_at(member: &Member, path: &Path, directory: &Path) -> bool {
    member.name.file_name() == path.file_name()
        && normalised(&directory.join(&member.name)) == normalised(&directory.join(path))
}

/// The global symbols that an object defines.
pub fn offers(object: &[u8]) -> Vec<String> {
    Elf::read(object).map(|elf| elf.offers().map(|symbol| symbol.name.clone()).collect()).unwrap_or_default()
}

/// An archive that holds its members, with an index.
pub fn write(members: &[Member]) -> Vec<u8> {
    let (mut long_names, mut body, mut symbols) = (Vec::new(), Vec::new(), Vec::new());
    for member in members {
        let offers = member.offers.clone().unwrap_or_else(|| offers(&member.bytes));
        symbols.extend(offers.into_iter().map(|name| (name, body.len())));
        append(&mut body, &format!("/{}", long_names.len()), &member.bytes);
        long_names.extend([member.name.as_os_str().as_bytes(), b"/\n"].concat());
    }
    let names: Vec<u8> = symbols.iter().flat_map(|(name, _)| name.bytes().chain([0])).collect();
    let taken = |size: usize| HEADER_BYTES + size.next_multiple_of(2);
    let start = MAGIC.len() + taken(4 * (symbols.len() + 1) + names.len()) + taken(long_names.len());
    let numbers = [symbols.len()].into_iter().chain(symbols.iter().map(|(_, offset)| start + offset));
    let index: Vec<u8> = numbers.flat_map(|number| (number as u32).to_be_bytes()).chain(names).collect();

    let mut archive = MAGIC.to_vec();
    if !members.is_empty() {
        append(&mut archive, "/", &index);
        append(&mut archive, "//", &long_names);
    }
    [archive, body].concat()
}

fn append(archive: &mut Vec<u8>, name: &str, contents: &[u8]) {
    archive.extend(format!("{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, contents.len()).bytes());
    archive.extend(contents);
    archive.extend((contents.len() % 2 == 1).then_some(b'\n'));
}
