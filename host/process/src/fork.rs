//! Locks that a process can use after `fork`.
//!
//! A child has only the thread that forked, so a lock that any other held is never released there.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

/// How many forks lie between the first process and this one. Unlike the process id, it takes no system call to read.
static DEPTH: AtomicU32 = AtomicU32::new(0);

/// A mutex that is free in a forked child. If it was held at the fork, the child starts with a new value.
pub struct Lock<T> {
    first: Slot<T>,
    fresh: fn() -> T,
}

/// The value of one process. A descendant adds its own, and leaves a held one untouched, as it may be half changed.
struct Slot<T> {
    depth: u32,
    value: Mutex<T>,
    next: OnceLock<Box<Slot<T>>>,
}

impl<T> Lock<T> {
    /// `fresh` makes the value for a child that cannot have its parent's.
    pub const fn new(value: T, fresh: fn() -> T) -> Self {
        Self { first: Slot { depth: 0, value: Mutex::new(value), next: OnceLock::new() }, fresh }
    }

    /// A panic of an earlier holder is ignored.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.own().lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if a thread of this process holds it.
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.own().try_lock() {
            Ok(value) => Some(value),
            Err(TryLockError::Poisoned(value)) => Some(value.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    fn own(&self) -> &Mutex<T> {
        let (depth, mut slot) = (depth(), &self.first);
        while slot.depth != depth {
            slot = slot.next.get_or_init(|| {
                let inherited = slot.value.try_lock().map(|mut value| std::mem::replace(&mut *value, (self.fresh)()));
                let value = inherited.unwrap_or_else(|_| (self.fresh)()).into();
                Box::new(Slot { depth, value, next: OnceLock::new() })
            });
        }
        &slot.value
    }
}

impl<T: Default> Default for Lock<T> {
    fn default() -> Self {
        Self::new(T::default(), T::default)
    }
}

/// As `LazyLock`, but no lock is held while the value is made. So two threads may each make one.
pub struct Lazy<T> {
    value: OnceLock<T>,
    make: fn() -> T,
}

impl<T> Lazy<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self { value: OnceLock::new(), make }
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get().unwrap_or_else(|| {
            let made = (self.make)();
            self.value.get_or_init(|| made)
        })
    }
}

/// A number that differs between a process and each of its forked descendants.
#[allow(unsafe_code, reason = "only libc tells of a fork")]
pub fn depth() -> u32 {
    static IS_COUNTING: AtomicBool = AtomicBool::new(false);
    extern "C" fn count() {
        DEPTH.fetch_add(1, Ordering::Relaxed);
    }
    // Two threads may both get here, and then a fork counts twice, which does no harm.
    if !IS_COUNTING.load(Ordering::Acquire) {
        // SAFETY: the handler only adds to an atomic, which is safe between `fork` and `exec`.
        unsafe { libc::pthread_atfork(None, None, Some(count)) };
        IS_COUNTING.store(true, Ordering::Release);
    }
    DEPTH.load(Ordering::Relaxed)
}
