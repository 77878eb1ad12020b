//! Tells a command that the machine failed from one that failed by itself.

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::Signal;

use crate::Finished;

const OF_DISK: [Errno; 3] = [Errno::NOSPC, Errno::DQUOT, Errno::FBIG];
const OF_OTHER_RESOURCES: [Errno; 4] = [Errno::NOMEM, Errno::MFILE, Errno::NFILE, Errno::AGAIN];
/// How compilers and linkers end a line that reports such a fault, where they don't quote the C library.
const COMPLAINTS: [&str; 7] = [
    "out of memory",
    "memory exhausted",
    "std::bad_alloc",
    "unable to execute command: Killed",
    "terminated with signal 9 [Killed]",
    "File size limit exceeded",
    "posix_spawn failed: No such file or directory",
];
/// A disk with less room than this counts as full.
const ROOM: usize = 256 << 10;

/// Whether a command could not be started because something ran out, or because its program is not there.
pub(crate) fn stopped_start(cause: &io::Error, program: &Path) -> bool {
    // A program that is there gives the same error if its loader is not.
    let is_missing = cause.kind() == io::ErrorKind::NotFound && !(program.is_absolute() && program.exists());
    is_missing || Errno::from_io_error(cause).is_some_and(|errno| OF_OTHER_RESOURCES.contains(&errno))
}

/// What the machine lacked, if that is why a compiler, a linker or another tool failed. `folder` is where it wrote.
///
/// A child's `errno` reaches us only as text, and a linker removes its output as it fails, so the disk may have room
/// again. The text is read first, then, and the disk is tried for a tool that dies without a word or in another language.
pub fn of_tool(finished: &Finished, folder: Option<&Path>) -> Option<String> {
    let known = OF_DISK.into_iter().chain(OF_OTHER_RESOURCES).map(words_for).chain(COMPLAINTS.map(String::from));
    let ending = match (finished.status.code(), finished.status.signal().and_then(Signal::from_named_raw)) {
        (Some(126 | 127), _) => Some("a program that it needs is missing, or cannot be started"),
        (_, Some(Signal::KILL)) => Some("it was killed, as happens when memory runs out"),
        (_, Some(Signal::XFSZ)) => Some("a file is over the size that `ulimit -f` allows"),
        _ => None,
    };
    // A linker that maps its output into memory learns of a full disk only by this signal.
    let has_bus_error = finished.status.signal() == Some(Signal::BUS.as_raw())
        || finished.stderr.text().contains("unable to execute command: Bus error");
    let ending = ending.or(has_bus_error.then_some("a bus error, which is how a full disk ends a linker"));
    reported(finished, known).or(ending.map(String::from)).or_else(|| lack_of_room(folder?))
}

/// As [`of_tool`], for the user's program. Only the disk counts, since a miscompiled program may use up anything else.
pub fn of_program(finished: &Finished) -> Option<String> {
    reported(finished, [Errno::NOSPC, Errno::DQUOT].into_iter().map(words_for))
}

/// Why little or nothing more can be written in a folder. Only writing shows a quota.
pub fn lack_of_room(folder: &Path) -> Option<String> {
    let cause = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&vec![1; ROOM])).err()?;
    OF_DISK.contains(&Errno::from_io_error(&cause)?).then(|| format!("cannot write in {}: {cause}", folder.display()))
}

/// A compiler also quotes source, so the words count only at the end of a line.
fn reported(finished: &Finished, mut known: impl Iterator<Item = String>) -> Option<String> {
    let text = finished.stderr.text();
    let lines = text.lines().filter(|line| !line.contains(" | ")).map(|line| line.trim_end_matches(['\'', '.', ' ']));
    known.find(|words| lines.clone().any(|line| line.ends_with(words)))
}

fn words_for(errno: Errno) -> String {
    let text = io::Error::from(errno).to_string();
    text.split_once(" (os error").map_or(&*text, |(words, _)| words).into()
}
