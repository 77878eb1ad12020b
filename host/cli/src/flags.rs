//! The flags that several subcommands share.

use std::num::NonZero;

use clap::Args;
pub use irgym::flags::{EngineFlags, clang_flag, pair};
use irgym::{Commands, ProgramSpec, Settings};

/// Which program, and how to compile, build and run it.
#[derive(Args)]
pub struct ProgramFlags {
    /// A .c, .cc, .cpp, .ll or .bc file, or DATASET/NAME such as builtin/crc32
    #[arg(value_name = "PROGRAM", required_unless_present = "project", value_parser = clang_flag())]
    pub inputs: Vec<String>,

    /// How to lower and link the module, such as '$CC $OBJ -T link.ld -o $OUT'
    ///
    /// It is split into words and run without a shell. $IN is the module as bitcode, $OBJ is the module already
    /// lowered, $CC and $CXX are clang, and $OUT is the file that is measured.
    #[arg(long, value_name = "COMMAND", help_heading = "Commands", allow_hyphen_values = true, value_parser = clang_flag())]
    pub build: Option<String>,

    /// How to run what the build made, such as '$BIN input.txt'
    #[arg(long, value_name = "COMMAND", help_heading = "Commands", allow_hyphen_values = true, value_parser = clang_flag())]
    pub run: Option<String>,

    /// Flags for clang: the target, defines and code generation, such as --target=thumbv7m-none-eabi -DN=4
    #[arg(last = true, value_name = "CLANG_FLAGS", value_parser = clang_flag())]
    pub flags: Vec<String>,
}

impl ProgramFlags {
    pub fn spec(&self, settings: &Settings) -> ProgramSpec {
        let commands = Commands { build: self.build.clone(), run: self.run.clone() };
        irgym::flags::program(settings, &self.inputs, &self.flags, commands)
    }
}

/// What `-j` says, or else the number of cores.
pub fn jobs(given: Option<NonZero<usize>>) -> NonZero<usize> {
    given.or(std::thread::available_parallelism().ok()).unwrap_or(NonZero::<usize>::MIN)
}
