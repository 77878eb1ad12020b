//! The flags of a module in a corpus of MLGO's. Its tool writes `NAME.bc`, and clang's `-cc1` job in `NAME.cmd`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use irgym_process::files;
use irgym_protocol::Result;
use irgym_protocol::os_text::to_text;
use irgym_toolchain::cc1::{self, Obstacle};

const MAX_BYTES: u64 = 16 << 20;

/// The job that is beside a module, if there is one, and a warning of what had to be left out of it.
///
/// A corpus may be a stranger's, so no word of it goes to clang: it keeps only the options that irgym reads itself.
pub(crate) fn job_beside(module: &Path) -> Result<Option<(Vec<String>, Option<String>)>> {
    let path = module.with_extension("cmd");
    let has_job = module.extension().is_some_and(|it| it == "bc") && path.is_file();
    if !has_job || !crate::sniff::start_of(&path).starts_with(b"-cc1\0") {
        return Ok(None);
    }
    let bytes = files::read(&path, MAX_BYTES)?;
    let words = bytes.split(|&byte| byte == 0).map(|word| to_text(OsStr::from_bytes(word)));
    // That flag is how the corpus was made, and no part of the real build.
    let (job, left_out) = cc1::honoured(&Vec::from_iter(words.filter(|word| !word.starts_with("-fembed-bitcode"))));
    let left_out = Vec::from_iter(left_out.into_iter().map(|Obstacle(option)| option)).join(" ");
    let warning =
        format!("{}: irgym's back end lacks these options, so sizes are without them: {left_out}", path.display());
    Ok(Some((job, (!left_out.is_empty()).then_some(warning))))
}
