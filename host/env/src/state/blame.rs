//! Says which step failed, and how to repeat a crash with stock tools.

use irgym_process::cache::BoundedFolder;
use irgym_protocol::{Action, Digest, Error, Format};
use irgym_toolchain::llvm_options;
use irgym_toolchain::words::shell_line;

use super::State;
use crate::actions::has_pass;

const REPRODUCER_BYTES: u64 = 256 << 20;

impl State {
    pub(super) fn blame(&mut self, actions: &[Action], error: Error) -> Error {
        let error = self.with_reproducer(error, actions);
        self.cannot_apply(actions, error)
    }

    pub(super) fn cannot_apply(&self, actions: &[Action], error: Error) -> Error {
        let text = actions.iter().map(Action::to_string).collect::<Vec<_>>().join(",");
        let ellipsis = if text.chars().count() > 200 { "…" } else { "" };
        if actions.is_empty() {
            return error;
        }
        error.context(format_args!("cannot apply {text:.200}{ellipsis} to {}", self.program.name()))
    }

    /// Saves this state, on which `actions` or else lowering took LLVM down, and adds the command that shows it.
    pub(super) fn with_reproducer(&mut self, error: Error, actions: &[Action]) -> Error {
        let mut save = || {
            let bitcode = self.export(Format::Bitcode)?;
            let tool = match actions {
                [] => vec!["llc-22".into(), "-filetype=null".into()],
                _ => {
                    let ran = self.that_ran_of(actions, error.pass.as_deref());
                    let ran = Vec::from_iter(ran.iter().map(Action::everywhere));
                    vec!["opt-22".into(), "-disable-output".into(), format!("-passes={}", self.pipeline_of(&ran)?)]
                }
            };
            let tool = [tool, llvm_options(self.program.data())?].concat();
            let name = format!("{}.bc", Digest::of(&bitcode).short());
            let path = BoundedFolder::new("crashes", REPRODUCER_BYTES).write(&name, &bitcode)?;
            Ok::<_, Error>((shell_line(tool.iter().map(AsRef::as_ref).chain([path.as_os_str()])), path))
        };
        match save() {
            Ok((command, path)) => {
                Error { reproducer: Some(path), ..error }.note(format_args!("reproducer: {command}"))
            }
            Err(why) => error.note(why.context("no reproducer could be saved")),
        }
    }

    /// Those that a guard lets run, as far as can be told without running the pass that took LLVM down.
    fn that_ran_of(&mut self, actions: &[Action], fatal: Option<&str>) -> Vec<Action> {
        let end = fatal.and_then(|pass| actions.iter().position(|action| has_pass(action, pass))).unwrap_or(0);
        let guarded = actions[..end].iter().rposition(|action| matches!(action, Action::Guarded(_)));
        let ran = guarded.and_then(|last| {
            let mut copy = self.fork().ok()?;
            copy.apply(&actions[..=last]).ok()?;
            Some([&copy.history.ran_since(self.history.len()), &actions[last + 1..]].concat())
        });
        ran.unwrap_or_else(|| actions.into())
    }
}
