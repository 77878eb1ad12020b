//! Runs clang as the user's build would: in this folder, on this process's own streams, and with no time limit.

use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus};

use irgym_process::{Scratch, run_in_foreground as run, tools};
use irgym_protocol::Result;

use crate::{Arguments, Driver, Job};

pub fn clang<'a>(words: impl IntoIterator<Item = &'a OsStr>) -> Result<ExitStatus> {
    run(Command::new(tools::clang()?).args(words))
}

/// Also returns the jobs that clang ran. Standard output goes to `stdout`, if there is one.
pub fn clang_with_jobs(driver: Driver, arguments: &Arguments, stdout: Option<File>) -> Result<(ExitStatus, Vec<Job>)> {
    let (mut command, scratch) = (Command::new(tools::clang()?), Scratch::new()?);
    command.args(arguments.words());
    if let Some(stdout) = stdout {
        command.stdout(stdout);
    }
    // Our log would take the lines that the user has asked for.
    if arguments.has("-v --verbose") || std::env::var_os("CC_PRINT_OPTIONS").is_some() {
        let jobs = driver.jobs(arguments, &scratch)?;
        return Ok((run(&mut command)?, jobs));
    }
    Ok((run(command.envs(Driver::logging(&scratch)))?, Driver::logged(&scratch)?))
}

/// Runs a [chain](Job::chain) of jobs until one fails. The last writes to `output`.
pub fn jobs(chain: &[&Job], output: &Path) -> Result<ExitStatus> {
    for (index, &job) in chain.iter().enumerate() {
        let mut job = job.clone();
        if index + 1 == chain.len() {
            job.set("-o", output);
        }
        let status = run(Command::new(&job.words()[0]).args(&job.words()[1..]))?;
        if !status.success() {
            return Ok(status);
        }
    }
    Ok(ExitStatus::default())
}

/// Whether a command's output is a file that can be read back. What went to a device or a stream is gone.
pub fn is_kept(output: &Path) -> bool {
    output.is_file() && !["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| output.starts_with(it))
}
