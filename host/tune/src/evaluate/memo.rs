//! Results by content, for threads that share them.

use std::num::NonZero;
use std::sync::{Arc, Mutex, OnceLock};

use irgym_protocol::{Digest, Result};
use lru::LruCache;
use serde::Serialize;

/// A thread that asks for what another is working on waits for it.
pub(crate) struct Memo<T>(Mutex<LruCache<Digest, Arc<OnceLock<Result<T>>>>>);

impl<T: Clone> Memo<T> {
    pub fn new(entries: usize) -> Self {
        Self(LruCache::sparse(NonZero::new(entries.clamp(16, 1 << 14)).expect("it is clamped")).into())
    }

    pub fn get(&self, key: &impl Serialize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let key = Digest::of_value(key);
        let cell = self.0.lock().expect("no holder panics").get_or_insert(key, Arc::default).clone();
        cell.get_or_init(work).clone()
    }
}
