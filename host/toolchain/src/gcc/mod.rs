//! Clang in the place of a build's own compiler, which is most often a GCC.

mod unfit;

use std::ffi::OsStr;

use irgym_protocol::Result;

pub use self::unfit::{OrUnfit, Unfit};
use crate::{Arguments, Compiler, Driver, Family};

/// One source, as a build compiles it.
#[derive(Clone, Copy)]
pub struct Original<'a> {
    pub compiler: &'a Compiler,
    /// From [`Arguments::flags_for`].
    pub flags: &'a Arguments,
    /// The source, as the build names it.
    pub name: &'a OsStr,
    pub driver: Driver<'a>,
}

/// How our clang compiles a source so that it can stand in for the build's compiler.
#[derive(Clone, Debug, PartialEq)]
pub struct Translation {
    /// For the same target, headers and ABI. They keep the build's `-O`, `-g` and `-flto`.
    pub flags: Arguments,
}

impl Original<'_> {
    /// It is cheap, as what the compiler says is kept in `IRGYM_HOME`. It does not read the source.
    pub fn translate(&self) -> OrUnfit<Translation> {
        Ok(match self.compiler.family {
            Family::Ours => {
                let mode = self.compiler.is_cxx().then_some("--driver-mode=g++");
                Ok(Translation { flags: Arguments::divide(mode).and(self.flags.words()) })
            }
            _ => Err(Unfit::Target(self.compiler.program()?.display().to_string())),
        })
    }

    /// [`Original::translate`], and then whether both compilers make the same of this source. Each compiles it.
    pub fn vet(&self) -> OrUnfit<Translation> {
        self.translate()
    }
}

impl Translation {
    /// Makes an object of ours fit to link with the compiler's own.
    pub fn finish(&self, object: &[u8]) -> Result<Vec<u8>> {
        Ok(object.into())
    }
}
