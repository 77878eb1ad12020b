//! The user's build command, or the one that stands in for it.

use irgym_protocol::Result;

pub use crate::site::{Inputs, Site};
use crate::{Argument, Arguments, Template};

/// A build command, made to write to `$OUT`.
pub fn command(text: &str) -> Result<Template> {
    Ok(Template::parse("the build command", text)?.writing_to_out())
}

/// Whether some symbols of a program show that it needs C++'s libraries.
pub fn are_cxx<'a>(mut symbols: impl Iterator<Item = &'a str>) -> bool {
    symbols.any(|name| ["_Z", "__cxa_", "__gxx_"].iter().any(|prefix| name.starts_with(prefix)))
}

/// The build of a program that has only a run command.
pub fn default_link(triple: &str, flags: &Arguments, is_cxx: bool) -> String {
    let is_idle = |flag: &Argument| flag.only_parses() || flag.is_level() || flag.language().is_some();
    let flags = irgym_process::text::shell_join(flags.without_outputs().without(is_idle).to_text());
    format!("{} --target={triple} -Qunused-arguments $OBJ {flags} -lm -o $OUT", if is_cxx { "$CXX" } else { "$CC" })
}
