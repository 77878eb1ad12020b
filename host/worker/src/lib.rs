//! The process that holds LLVM. It answers one call at a time, and may die at any of them.

mod analyses;
mod baseline;
mod build;
mod builtins;
mod compile;
mod counsel;
mod facts;
mod functions;
mod gauge;
mod interview;
mod launch;
mod link;
mod lowering;
mod machine;
mod nesting;
mod once;
mod pipeline;
mod plugins;
mod printing;
mod program;
mod session;
mod shelf;
mod split;
mod state;
mod step;
mod symbols;
mod tables;
mod watchdog;

use std::process::ExitCode;

use irgym_llvm::lifeline;
use irgym_process::{Scratch, files};
use irgym_protocol::Event;

pub use builtins::builtin_component;
pub use session::Session;

/// Serves the supervisor at the other end of standard input until it hangs up.
pub fn main() -> ExitCode {
    if let Some(status) = irgym_sandbox::run_as_compiler() {
        return status;
    }
    if link::connect().is_none() {
        eprintln!("irgym-worker is started by irgym. Try `irgym --help`.");
        return ExitCode::from(2);
    }
    let memory_limit = launch::read_arguments();
    // A session of its own keeps Ctrl-C away, and lets the supervisor find what a killed worker had started.
    let _ = rustix::process::setsid();
    lifeline::install();
    // Some passes write files into the current folder, which must not be the user's.
    let folder = Scratch::new();
    files::leave_for(folder.as_ref().map_or("/proc".as_ref(), Scratch::path));
    watchdog::start(memory_limit);

    let mut session = Session::default();
    while let Some(call) = link::next_call() {
        let reply = watchdog::while_busy(|| session.handle(call));
        // A call that has read the next one has had its reply.
        if !link::has_call_waiting() {
            link::send(&Event::Reply(reply));
        }
    }
    watchdog::exit(0)
}
