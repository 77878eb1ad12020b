//! The two ways in which work is shared among threads: a list at once, or a stream a little ahead of its reader.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use irgym_process::interrupt;
use irgym_protocol::{Error, Result};

/// How many results each thread may run ahead of a slow one. This is what bounds a stream's memory.
const AHEAD: usize = 64;

/// Maps on up to `threads` threads, this one among them, and keeps the order. Jobs differ widely in cost, so each
/// thread takes the next when it is free. No thread outlasts the call, which keeps `fork` safe.
pub fn in_parallel<J: Send, T: Send>(
    threads: usize,
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> T + Sync,
) -> Vec<T> {
    let jobs: Vec<_> = jobs.into_iter().collect();
    let followers = threads.min(jobs.len()).saturating_sub(1);
    let (queue, interrupted) = (Mutex::new(jobs.into_iter().enumerate()), Arc::new(AtomicBool::new(false)));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let share = || std::iter::from_fn(next).map(|(index, job)| (index, work(job))).collect::<Vec<_>>();
    let mut done = thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 0..followers {
            let (sender, interrupted) = (sender.clone(), interrupted.clone());
            // If no thread can be had, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                interrupt::follow(interrupted);
                sender.send(share()).is_ok()
            });
        }
        drop(sender);
        let mut done = share();
        loop {
            match receiver.recv_timeout(interrupt::INTERVAL) {
                Ok(more) => done.extend(more),
                Err(RecvTimeoutError::Timeout) => interrupted.store(interrupt::check().is_err(), Ordering::Relaxed),
                Err(RecvTimeoutError::Disconnected) => return done,
            }
        }
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

type Job<J, T> = (J, Sender<Result<T>>);
type Queue<J, T> = Arc<Mutex<Receiver<Job<J, T>>>>;

/// Results in their jobs' order. It ends after an error. Dropping it waits for the jobs under way, and no others.
pub struct InOrder<I: Iterator, T> {
    jobs: I,
    work: Arc<dyn Fn(I::Item) -> Result<T> + Send + Sync>,
    most_threads: usize,
    /// `None` once the stream is over.
    sender: Option<Sender<Job<I::Item, T>>>,
    queue: Queue<I::Item, T>,
    threads: Vec<JoinHandle<()>>,
    awaited: VecDeque<Receiver<Result<T>>>,
}

impl<I: Iterator<Item: Send + 'static>, T: Send + 'static> InOrder<I, T> {
    pub(crate) fn new(threads: usize, jobs: I, work: impl Fn(I::Item) -> Result<T> + Send + Sync + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            jobs,
            work: Arc::new(work),
            most_threads: threads,
            sender: Some(sender),
            queue: Arc::new(Mutex::new(receiver)),
            threads: Vec::new(),
            awaited: VecDeque::new(),
        }
    }

    fn top_up(&mut self) -> Result<()> {
        while let Some(sender) = &self.sender
            && self.awaited.len() < self.most_threads.saturating_mul(AHEAD)
            && let Some(job) = self.jobs.next()
        {
            let (reply, result) = mpsc::channel();
            sender.send((job, reply)).expect("this holds the receiver");
            self.awaited.push_back(result);
            if self.threads.len() < self.most_threads {
                self.add_thread()?;
            }
        }
        Ok(())
    }

    fn add_thread(&mut self) -> Result<()> {
        let (work, queue) = (self.work.clone(), self.queue.clone());
        let thread = thread::Builder::new().spawn(move || {
            while let Some((job, reply)) = queue.lock().ok().and_then(|queue| queue.recv().ok()) {
                let _ = reply.send(work(job));
            }
        });
        self.threads.push(thread.map_err(|cause| Error::system(format_args!("cannot start a thread: {cause}")))?);
        Ok(())
    }
}

impl<I: Iterator<Item: Send + 'static>, T: Send + 'static> Iterator for InOrder<I, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let result = self.top_up().and_then(|()| self.awaited.pop_front().map(wait).transpose()).transpose();
        if !matches!(result, Some(Ok(_))) {
            self.stop();
        }
        result
    }
}

impl<I: Iterator, T> InOrder<I, T> {
    fn stop(&mut self) {
        // This also wakes a thread that waits with the queue locked.
        self.sender = None;
        self.awaited.clear();
        if let Ok(queue) = self.queue.lock() {
            queue.try_iter().for_each(drop);
        }
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

impl<I: Iterator, T> Drop for InOrder<I, T> {
    fn drop(&mut self) {
        self.stop();
    }
}

fn wait<T>(result: Receiver<Result<T>>) -> Result<T> {
    loop {
        interrupt::check()?;
        match result.recv_timeout(interrupt::INTERVAL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(Error::system("a thread of irgym's has died")),
        }
    }
}
