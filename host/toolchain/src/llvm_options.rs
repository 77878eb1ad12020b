//! The words that a program's flags hand to LLVM's own command line.

use irgym_protocol::{Origin, ProgramData, Result};

use crate::Arguments;

/// What follows each `-mllvm`, in the flags and in the files of flags that they name.
pub fn llvm_options(program: &ProgramData) -> Result<Vec<String>> {
    match &program.origin {
        // The driver adds that one for `-fenable-matrix`, where nobody would think to give it to stock `opt`.
        Origin::Source(job) => Ok(after_mllvm(job.iter()).into_iter().filter(|it| it != "-enable-matrix").collect()),
        Origin::Ir(_) => {
            let given = Arguments::from_text(&program.flags, &program.directory)?;
            let all = given.with_configs(&program.directory).unwrap_or(given);
            let words = all.without(|flag| !flag.is("-mllvm -mllvm=* -Xclang")).to_text();
            Ok(after_mllvm(words.iter().filter(|word| *word != "-Xclang")))
        }
    }
}

fn after_mllvm<'a>(mut words: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix("-mllvm") {
            Some("") => options.extend(words.next().cloned()),
            Some(joined) => options.extend(joined.strip_prefix('=').map(String::from)),
            None => {}
        }
    }
    options
}
