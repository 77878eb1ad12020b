//! Results that are kept for as long as there is room.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use irgym_protocol::{Digest, Result};
use lru::LruCache;

/// What an entry costs beside its contents.
const OVERHEAD_BYTES: usize = 256;

pub struct Shelf<T> {
    entries: RefCell<LruCache<Digest, (Rc<T>, usize)>>,
    bytes: Cell<usize>,
    most_bytes: usize,
    size_of: fn(&T) -> usize,
}

impl<T> Shelf<T> {
    /// The last two entries stay whatever their size, so that a candidate never pushes out the best.
    pub fn new(most_bytes: usize, size_of: fn(&T) -> usize) -> Self {
        Self { entries: LruCache::unbounded().into(), bytes: Cell::new(0), most_bytes, size_of }
    }

    pub fn get(&self, key: Digest, make: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        self.find(key).map_or_else(|| make().map(|made| self.put(key, made)), Ok)
    }

    pub fn find(&self, key: Digest) -> Option<Rc<T>> {
        self.entries.borrow_mut().get(&key).map(|(known, _)| known.clone())
    }

    /// The key must be a new one.
    pub fn put(&self, key: Digest, made: T) -> Rc<T> {
        let made = Rc::new(made);
        let (mut entries, size) = (self.entries.borrow_mut(), (self.size_of)(&made) + OVERHEAD_BYTES);
        entries.put(key, (made.clone(), size));
        self.bytes.update(|bytes| bytes + size);
        while self.bytes.get() > self.most_bytes
            && entries.len() > 2
            && let Some((_, (_, size))) = entries.pop_lru()
        {
            self.bytes.update(|bytes| bytes - size);
        }
        made
    }
}
