//! Response files (`@FILE`) and configuration files, which clang splits by rules that are not a shell's.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use irgym_process::files;
use irgym_protocol::{Error, Result};

use crate::words::strip_prefix;

const MAX_FILE_BYTES: u64 = 16 << 20;
/// Files that name each other many times over would otherwise take for ever.
const MAX_FILES: usize = 1024;

#[derive(Default)]
pub(crate) struct Expansion {
    pub words: Vec<OsString>,
    /// The files that are being read, outermost first.
    open: Vec<PathBuf>,
    files_read: usize,
}

impl Expansion {
    /// Adds words, with those of each `@FILE` in its place. A word that names no file stays, as it does for clang.
    pub fn add(&mut self, words: impl IntoIterator<Item = OsString>, directory: &Path) -> Result<()> {
        for word in words {
            match strip_prefix(&word, "@").map(|name| directory.join(name)).filter(|path| path.exists()) {
                Some(path) => self.within(&path, |this, bytes| this.add(split(bytes), directory))?,
                None => self.words.push(word),
            }
        }
        Ok(())
    }

    /// Adds a configuration file. It has comments, and names other files from its own folder.
    pub fn add_config(&mut self, path: &Path) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        self.within(path, |this, bytes| {
            let joined = replaced(&replaced(bytes, b"\\\r\n", b""), b"\\\n", b"");
            let lines = joined.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii_start().starts_with(b"#"));
            for word in lines.flat_map(split) {
                let word = OsString::from_vec(replaced(word.as_bytes(), b"<CFGDIR>", folder.as_os_str().as_bytes()));
                let named = strip_prefix(&word, "@").or(strip_prefix(&word, "--config="));
                match named.map(|name| folder.join(name)).filter(|path| path.exists()) {
                    Some(nested) => this.add_config(&nested)?,
                    // `$` marks an option that is for links alone.
                    None => this.words.push(strip_prefix(&word, "$").unwrap_or(&word).into()),
                }
            }
            Ok(())
        })
    }

    fn within(&mut self, path: &Path, read: impl FnOnce(&mut Self, &[u8]) -> Result<()>) -> Result<()> {
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if self.open.contains(&real) {
            return Err(Error::input(format_args!("the response file {} names itself", path.display())));
        }
        self.files_read += 1;
        if self.files_read > MAX_FILES {
            return Err(Error::input(format_args!("a command reads over {MAX_FILES} response files")));
        }
        let bytes = files::read_unmarked(path, MAX_FILE_BYTES)?;
        self.open.push(real);
        read(self, &bytes)?;
        self.open.pop();
        Ok(())
    }
}

/// A backslash escapes the next byte within either kind of quote too, and the end of the text closes a quote.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if byte == open => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}

fn replaced(mut text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut result = Vec::new();
    while let Some(at) = text.windows(old.len()).position(|window| window == old) {
        result.extend([&text[..at], new].concat());
        text = &text[at + old.len()..];
    }
    [&result, text].concat()
}
