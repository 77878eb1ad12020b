//! The two ends of tuning a linked image: recording a build, and rebuilding it under the recipe.

use std::path::Path;
use std::process::ExitStatus;

use irgym_protocol::{Error, Result};

use super::Call;

/// Every command under `--record` comes here, but for one that the compiler itself would refuse to read.
pub(super) fn record(_call: &Call, folder: &Path) -> Result<ExitStatus> {
    Err(Error::usage(format_args!("cannot record to {}: this irgym records no builds", folder.display())))
}

/// `None` if the recipe is not an image's. The caller lists the recipe in the dependency files.
pub(super) fn rebuild(_call: &Call, _recipe: &Path) -> Result<Option<ExitStatus>> {
    Ok(None)
}
