//! How much memory this process has, and how much it can get. All sizes are in bytes.

use std::fs;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// What it has allocated and touched, in memory or in swap. Address space that is only reserved is not counted.
pub fn used() -> u64 {
    let status = fs::read("/proc/self/status").unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    ["RssAnon:", "VmSwap:"].iter().filter_map(|key| kibibytes(&status, key)).sum()
}

/// The least of the machine's memory, the limits of its control groups, and [`address_limit`].
pub fn available() -> u64 {
    let machine = fs::read_to_string("/proc/meminfo").ok().and_then(|text| kibibytes(&text, "MemTotal:"));
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    groups.lines().filter_map(group_limit).chain(machine).chain(address_limit()).min().unwrap_or(u64::MAX)
}

/// What `ulimit -v` and `ulimit -d` allow. They count what is reserved too.
pub fn address_limit() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

/// For a line of `/proc/self/cgroup`. A group is bound by each above it, and a container sees its own as the root.
fn group_limit(line: &str) -> Option<u64> {
    let (root, file, group) = match line.split_once(':')?.1.split_once(":/")? {
        ("", group) => ("/sys/fs/cgroup", "memory.max", group),
        ("memory", group) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
        _ => return None,
    };
    let limit = |group: &Path| fs::read_to_string(Path::new(root).join(group).join(file)).ok()?.trim().parse().ok();
    Path::new(group).ancestors().filter_map(limit).min()
}

fn kibibytes(table: &str, key: &str) -> Option<u64> {
    let number = table.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?;
    Some(number.parse::<u64>().ok()? << 10)
}
