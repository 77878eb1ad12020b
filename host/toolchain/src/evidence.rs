//! Whether a run command started the program that was built.
//!
//! A command that starts nothing, or an older file, gives the same result for every build, and would pass them all. So
//! it is run once more with the program taken away. That is the control, and a real run must differ from it.

use std::fs::File;
use std::os::unix::fs::FileExt;

use irgym_process::Finished;
use irgym_protocol::Digest;

/// What a shell, `env`, `timeout` and the dynamic loader exit with if they cannot start a program.
pub(crate) const UNSTARTED: [i32; 2] = [126, 127];
/// For another machine's program there are also those of a shell that read it as a script, and of an emulator.
const UNSTARTED_FOREIGN: [i32; 4] = [2, 126, 127, 255];

/// What is compared of a run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Trace {
    /// `None` if it never got as far as exiting.
    status: Option<i32>,
    stdout: Option<Digest>,
    stderr: Option<Digest>,
}

/// What the command does without the program.
#[derive(Clone, Copy)]
pub(crate) struct Control {
    pub trace: Trace,
    /// Whether its standard output changes from one run to the next, so that a difference there shows nothing.
    pub varies: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Finding {
    Started,
    /// It failed in the very same way without the program, as when an emulator is not installed.
    LauncherFailed,
    /// It tried, as with a program for another architecture.
    ProgramRefused,
    /// Nothing that it does depends on the program.
    Unrelated,
}

impl From<&Finished> for Trace {
    fn from(run: &Finished) -> Self {
        let [stdout, stderr] = [&run.stdout, &run.stderr].map(|it| (!it.bytes().is_empty()).then(|| it.digest()));
        Self { status: run.status.code(), stdout, stderr }
    }
}

impl Trace {
    /// Of a command that hung, died, or could not be started at all.
    pub fn of_failure() -> Self {
        Self { status: None, stdout: None, stderr: Some(Digest::of(b"")) }
    }

    pub fn differs_only_in_output(self, other: Self) -> bool {
        self.has_ending_of(other) && self.stdout != other.stdout
    }

    /// A complaint's words vary with its cause, so only whether there is one counts.
    fn has_ending_of(self, other: Self) -> bool {
        self.status == other.status && self.stderr.is_some() == other.stderr.is_some()
    }

    pub fn against(self, Control { trace: control, varies }: Control, is_native: bool) -> Finding {
        let unstarted: &[i32] = if is_native { &UNSTARTED } else { &UNSTARTED_FOREIGN };
        if self.status.is_some_and(|status| unstarted.contains(&status)) {
            // A program may exit so by itself. Then it prints what no launcher would, or keeps quiet where one would not.
            let is_own = (self.stdout.is_some() && control.stdout.is_none())
                || (self.stderr.is_none() && control.stderr.is_some());
            match (is_own, self == control) {
                (true, _) => Finding::Started,
                (false, true) => Finding::LauncherFailed,
                (false, false) => Finding::ProgramRefused,
            }
        } else if self.has_ending_of(control) && (varies || self.stdout == control.stdout) {
            Finding::Unrelated
        } else {
            Finding::Started
        }
    }
}

/// Whether a file is ELF for this process's architecture.
pub(crate) fn is_native(program: &File) -> bool {
    let kind_of = |file: &File| {
        let mut header = [0; 20];
        file.read_exact_at(&mut header, 0).ok()?;
        // The magic number, the word size and the byte order, and then `e_machine`.
        Some([&header[..6], &header[18..]].concat())
    };
    File::open("/proc/self/exe").is_ok_and(|own| kind_of(&own) == kind_of(program))
}
