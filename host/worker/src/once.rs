use std::cell::OnceCell;

use irgym_protocol::Result;

/// `OnceCell::get_or_try_init`, which is not stable yet.
pub fn try_init<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
