//! Links an object with the runtime, and runs it under qemu-user.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use tempfile::TempDir;

use super::program::BOARD;
use super::{Program, Target};

const SCRIPT: &str = include_str!("../../cases/firmware/image.ld");
/// Only C++ needs the last.
pub const RUNTIME: [&str; 5] = [
    BOARD,
    include_str!("../../cases/firmware/runtime.h"),
    include_str!("../../cases/firmware/board.c"),
    include_str!("../../cases/firmware/helpers.c"),
    include_str!("../../cases/firmware/unwind.c"),
];

pub fn assembly(target: Target) -> &'static str {
    match target {
        Target::X86_64 => include_str!("../../cases/firmware/x86_64.S"),
        Target::CortexM0 | Target::CortexM4 => include_str!("../../cases/firmware/thumb.S"),
        Target::Rv32 => include_str!("../../cases/firmware/riscv32.S"),
        Target::AArch64 => include_str!("../../cases/firmware/aarch64.S"),
    }
}

/// Runs a tool, and gives its standard error either way.
pub fn succeed(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() { Ok(errors) } else { Err(format!("{} ({})", errors.trim(), output.status)) }
}

pub fn clang_object(llvm: &Path, folder: &Path, program: &Program, more: &[&str]) -> Result<Vec<u8>, String> {
    let mut clang = Command::new(llvm.join("clang"));
    succeed(clang.args(&program.flags).args(more).args(["-c", program.file, "-o", "clang.o"]).current_dir(folder))?;
    Ok(fs::read(folder.join("clang.o")).expect("clang wrote its object"))
}

/// An object, and what came of it.
pub struct Build {
    pub object: Vec<u8>,
    pub image: Vec<u8>,
    /// What the runtime printed, and then a line for the exit status.
    pub log: String,
}

pub struct Machine {
    llvm: PathBuf,
    folder: TempDir,
    runtimes: [OnceLock<[PathBuf; 2]>; Target::ALL.len()],
}

impl Machine {
    pub fn new(llvm: &Path) -> Self {
        let folder = TempDir::new().expect("a temporary folder can be made");
        fs::write(folder.path().join("image.ld"), SCRIPT).expect("the folder is writable");
        Self { llvm: llvm.into(), folder, runtimes: Default::default() }
    }

    pub fn llvm(&self) -> &Path {
        &self.llvm
    }

    fn runtime(&self, target: Target) -> &[PathBuf; 2] {
        let compile = |(extension, text): (&str, &str)| {
            let source = self.folder.path().join(format!("{target}.{extension}"));
            let object = source.with_added_extension("o");
            fs::write(&source, text).expect("the folder is writable");
            let mut clang = Command::new(self.llvm.join("clang"));
            clang.args(target.abi_flags()).args(["-O1", "-ffreestanding", "-fno-pic", "-funwind-tables", "-c"]);
            succeed(clang.arg(&source).arg("-o").arg(&object))
                .unwrap_or_else(|error| panic!("cannot compile the runtime for {target}: {error}"));
            object
        };
        self.runtimes[target as usize].get_or_init(|| [("c", &*RUNTIME.concat()), ("S", assembly(target))].map(compile))
    }

    /// Leaves `unit.o` and `image` in the folder. It fails if the link does.
    pub fn build(&self, folder: &Path, target: Target, object: Vec<u8>) -> Result<Build, String> {
        fs::write(folder.join("unit.o"), &object).expect("the folder is writable");
        let mut linker = Command::new(self.llvm.join("ld.lld"));
        linker.args(["--threads=1", "--gc-sections", "--wrap=wrapped", "--target2=abs", "-z", "norelro", "-T"]);
        linker.arg(self.folder.path().join("image.ld")).arg("unit.o").args(self.runtime(target));
        succeed(linker.args(["-o", "image"]).current_dir(folder))?;
        let log = emulate(folder, target);
        Ok(Build { object, image: fs::read(folder.join("image")).expect("the linker wrote its image"), log })
    }
}

/// Runs the folder's `image`, and gives its [log](Build::log).
pub fn emulate(folder: &Path, target: Target) -> String {
    let (emulator, processor) = target.emulator();
    let ran = Command::new(emulator).args(["-cpu", processor, "./image"]).current_dir(folder).output();
    let ran = ran.unwrap_or_else(|error| panic!("cannot start {emulator}, which comes with qemu-user: {error}"));
    format!("{}output has {}\n", String::from_utf8_lossy(&ran.stdout), ran.status)
}
