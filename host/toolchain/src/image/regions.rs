//! The memory regions of a link's script, as the linker tells of them.

use std::collections::BTreeMap;

use irgym_process::Scratch;
use irgym_protocol::Result;
use serde::Serialize;

use super::LinkCommand;

/// By how many bytes an image is too large for each region. It is 0 where only an assertion of the script says so.
pub type Overflows = BTreeMap<String, u64>;

/// What GNU ld, lld and their drivers say beside an overflow.
const CONSEQUENCES: [&str; 8] = [
    "will not fit in region",
    "is not within region",
    " overlaps ",
    "ld returned",
    "command failed",
    "too many errors",
    "warning: ",
    "note: ",
];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Region {
    pub name: String,
    pub used: u64,
    pub size: u64,
}

/// The regions that a failed link has overflowed. There are none if anything else is wrong with it too.
pub(super) fn overflows(said: &str) -> Overflows {
    let mut all = Overflows::new();
    for line in said.lines() {
        if let Some((before, after)) = line.split_once(" overflowed")
            && let Some((_, name)) = before.rsplit_once("region ")
        {
            let bytes = after.strip_prefix(" by ").and_then(|rest| rest.split(' ').next()?.parse().ok());
            let most = all.entry(name.trim_matches(['`', '\'', ':']).into()).or_default();
            *most = bytes.unwrap_or(0).max(*most);
            continue;
        }
        // A line that ends in a colon says where the next one applies.
        let is_context = line.is_empty() || line.ends_with(':') || line.starts_with(">>>");
        if !is_context && !CONSEQUENCES.iter().any(|words| line.contains(words)) {
            return Overflows::new();
        }
    }
    all
}

impl LinkCommand {
    /// Those that the image uses. There are none if the linker cannot list them, as lld before 17 cannot.
    pub fn regions(&self) -> Result<Vec<Region>> {
        let scratch = Scratch::new()?;
        let mut command = self.quiet(&["-Wl,--print-memory-usage"], &scratch.word("image"), &scratch);
        let bytes = |number: &str, unit: &str| {
            let power = ["B", "KB", "MB", "GB"].iter().position(|known| *known == unit)?;
            number.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
        };
        let region = |line: &str| {
            let (name, rest) = line.split_once(':')?;
            let [used, used_unit, size, size_unit, _] = rest.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Region { name: name.trim().into(), used: bytes(used, used_unit)?, size: bytes(size, size_unit)? })
        };
        Ok(command.finish(self.timeout)?.stdout.text().lines().filter_map(region).filter(|it| it.used > 0).collect())
    }
}
