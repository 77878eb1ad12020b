//! The worker's arguments: its memory limit in bytes, then the variables that were set for its allocator alone.

/// Returns the memory limit. It must be called while there is one thread.
#[allow(unsafe_code, reason = "the allocator takes its settings only from the environment")]
pub fn read_arguments() -> u64 {
    let mut arguments = std::env::args_os().skip(1);
    let limit = arguments.next().and_then(|word| word.to_str()?.parse().ok());
    // The allocator read them as it was loaded, and the user's commands must not inherit them.
    for name in arguments {
        // SAFETY: no other thread has been started, so none is reading the environment.
        unsafe { std::env::remove_var(name) };
    }
    limit.unwrap_or(u64::MAX)
}
