//! Compiles one source under many settings, as `irgym cc` would under each, with one run of the front end.

use irgym_protocol::{Level, Result};

use crate::compiler::{Compiler, front_end};
use crate::workers::Workers;
use crate::{Settings, Source};

/// For differential tests. It keeps its workers from one source to the next.
#[doc(hidden)]
pub struct Replayer {
    workers: Workers,
    settings: irgym::Settings,
}

impl Replayer {
    pub fn new(settings: irgym::Settings, jobs: usize) -> Self {
        Self { workers: Workers::new(&settings, jobs, Default::default()), settings }
    }

    /// An object for each of `recipes`. Where there is an error instead, `irgym cc` would have clang compile.
    pub fn objects(&self, source: &Source, level: Level, recipes: &[Settings]) -> Result<Vec<Result<Vec<u8>>>> {
        let program = front_end(std::slice::from_ref(source), level, self.settings.timeout)?;
        let compiler = Compiler::new(&self.workers, program, level, None)?;
        let object = |settings: &Settings| {
            settings.check()?;
            Ok(compiler.replay(&self.workers, &compiler.admitted(settings))?.to_vec())
        };
        Ok(recipes.iter().map(object).collect())
    }
}
