//! What kind of file a file is, by how it starts.

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) fn is_bitcode(path: &Path) -> bool {
    start_of(path).starts_with(b"BC\xc0\xde")
}

pub(crate) fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
    start
}
