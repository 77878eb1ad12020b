//! Workers that many threads share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use irgym_process::interrupt;
use irgym_protocol::{Error, Result};

use super::Engine;
use super::threads::{InOrder, in_parallel};

/// Engines with the same settings and plugins, each with its own worker. One starts only when all the others are busy.
pub struct Pool {
    first: Engine,
    jobs: usize,
    stock: Mutex<Stock>,
    returned: Condvar,
    stop: Arc<AtomicBool>,
}

struct Stock {
    idle: Vec<Engine>,
    made: usize,
}

impl Pool {
    /// `first` is one of the `jobs` engines.
    pub fn new(first: &Engine, jobs: usize) -> Self {
        let stock = Stock { idle: vec![first.clone()], made: 1 }.into();
        Self { first: first.clone(), jobs, stock, returned: Condvar::new(), stop: Arc::default() }
    }

    /// Setting the flag then does what Ctrl-C does.
    pub fn stopped_by(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    pub fn jobs(&self) -> usize {
        self.jobs
    }

    pub fn check_interrupt(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::interrupted()) } else { interrupt::check() }
    }

    /// Lends an engine, and waits for one if all are busy. It is the last that came back, whose caches are the warmest.
    pub fn with<T>(&self, work: impl FnOnce(&Engine) -> Result<T>) -> Result<T> {
        self.check_interrupt()?;
        let stock = || self.stock.lock().unwrap_or_else(PoisonError::into_inner);
        let engine = {
            let is_empty = |stock: &mut Stock| stock.idle.is_empty() && stock.made >= self.jobs;
            let mut stock = self.returned.wait_while(stock(), is_empty).unwrap_or_else(PoisonError::into_inner);
            stock.made += usize::from(stock.idle.is_empty());
            stock.idle.pop().unwrap_or_else(|| self.first.sibling())
        };
        let result = work(&engine);
        stock().idle.push(engine);
        self.returned.notify_one();
        result
    }

    /// Maps on as many threads as there are engines, and keeps the order.
    pub fn each<J: Send, T: Send>(&self, jobs: impl IntoIterator<Item = J>, work: impl Fn(J) -> T + Sync) -> Vec<T> {
        in_parallel(self.jobs, jobs, work)
    }

    /// As [`Pool::each`] with an engine for each job, for jobs that are too many to hold at once.
    pub fn stream<I: Iterator<Item: Send + 'static>, T: Send + 'static>(
        self,
        jobs: I,
        work: impl Fn(&Engine, I::Item) -> Result<T> + Send + Sync + 'static,
    ) -> InOrder<I, T> {
        InOrder::new(self.jobs, jobs, move |job| self.with(|engine| work(engine, job)))
    }
}
