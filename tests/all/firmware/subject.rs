//! The compilers under test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::machine::{clang_object, succeed};
use super::{Choice, Level, Program, Recipe, offered};

pub trait Subject: Sync {
    /// What random recipes are drawn from.
    fn choices(&self, triple: &str, level: Level) -> Vec<Choice>;

    /// An object for each recipe, or the reason why there is none. `folder` has the source, as `program.file`.
    fn compile(&self, folder: &Path, program: &Program, recipes: &[Recipe]) -> Vec<Result<Vec<u8>, String>>;
}

/// `irgym cc`.
pub struct Executable {
    pub path: PathBuf,
}

impl Subject for Executable {
    fn choices(&self, triple: &str, level: Level) -> Vec<Choice> {
        offered(triple, level)
    }

    fn compile(&self, folder: &Path, program: &Program, recipes: &[Recipe]) -> Vec<Result<Vec<u8>, String>> {
        let compile = |recipe: &Recipe| {
            fs::write(folder.join("recipe.json"), recipe.to_json(program)).map_err(|error| error.to_string())?;
            let mut command = Command::new(&self.path);
            command.args(["cc", "--recipe", "recipe.json"]).args(&program.flags);
            let notes = succeed(command.args(["-c", program.file, "-o", "subject.o"]).current_dir(folder))?;
            // The object is then clang's, which would pass every check.
            if let Some((_, why)) = notes.split_once("so clang compiles it") {
                return Err(why.trim_start_matches(':').trim().into());
            }
            fs::read(folder.join("subject.o")).map_err(|error| error.to_string())
        };
        recipes.iter().map(compile).collect()
    }
}

/// Stock clang, whose choices are flags. With flags that change a program's meaning, it shows that checks can fail.
pub struct Clang {
    /// LLVM's `bin` folder.
    pub llvm: PathBuf,
    /// Each is one choice, of one or more words.
    pub options: Vec<String>,
}

impl Subject for Clang {
    fn choices(&self, _: &str, _: Level) -> Vec<Choice> {
        self.options.iter().map(|option| Choice { text: option.clone(), for_function: false }).collect()
    }

    fn compile(&self, folder: &Path, program: &Program, recipes: &[Recipe]) -> Vec<Result<Vec<u8>, String>> {
        let compile = |recipe: &Recipe| {
            let options = recipe.0.iter().filter(|part| part.function.is_none());
            let words: Vec<_> = options.flat_map(|part| part.choice.split(' ')).collect();
            clang_object(&self.llvm, folder, program, &words)
        };
        recipes.iter().map(compile).collect()
    }
}
