use std::path::PathBuf;

use anyhow::{Result, ensure};
use irgym_authoring::{Cases, Verdict};
use irgym_process::Scratch;

use crate::flags::EngineFlags;
use crate::plugin::{compile, print};

/// Build a plugin, and run its own cases in tests/cases.toml
///
/// Building is not sandboxed, and a case may have commands: test only source that you trust.
#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    #[command(flatten)]
    engine: EngineFlags,
}

pub fn run(Arguments { folder, engine }: Arguments) -> Result<()> {
    irgym_authoring::Language::of(&folder)?;
    let (cases, scratch) = (Cases::read(&folder)?, Scratch::new()?);
    let (_, plugin) = compile(&folder, &scratch)?;
    let (mut count, mut failures) = (0, 0);
    for verdict in cases.run(&plugin, &engine.settings()) {
        let Verdict { title, failure } = verdict?;
        (count, failures) = (count + 1, failures + usize::from(failure.is_some()));
        match failure {
            None => print(format_args!("ok      {count}: {title}")),
            Some(why) => print(format_args!("FAILED  {count}: {title}\n  {}", why.replace('\n', "\n  "))),
        }?;
    }
    ensure!(failures == 0, "{failures} of the {count} cases of {} failed", plugin.manifest);
    Ok(())
}
