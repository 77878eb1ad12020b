//! The words that a command hands to LLVM's own command line.

use std::path::Path;

use irgym_protocol::Result;

use crate::Arguments;

/// What follows each `-mllvm`, in these flags and in the files of flags that they name.
pub fn llvm_options(flags: &[String], directory: &Path) -> Result<Vec<String>> {
    let given = Arguments::from_text(flags, directory)?;
    let all = given.with_configs(directory).unwrap_or(given);
    let words = all.without(|flag| !flag.is("-mllvm -mllvm=* -Xclang")).to_text();
    let mut words = words.iter().filter(|word| *word != "-Xclang");
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix("-mllvm") {
            Some("") => options.extend(words.next().cloned()),
            Some(joined) => options.extend(joined.strip_prefix('=').map(String::from)),
            None => {}
        }
    }
    Ok(options)
}
