//! Fetches a file over HTTP, and takes checksums.

use std::cell::Cell;
use std::error::Error as Cause;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use irgym_process::interrupt;
use irgym_protocol::{Digest, Error, Result};
use reqwest::StatusCode;
use reqwest::blocking::Client;
use sha2::{Digest as _, Sha256};

use crate::address::{Address, conceal};
use crate::progress::Progress;

pub(crate) const MAX_BYTES: u64 = 16 << 30;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
const CHUNK_BYTES: usize = 1 << 16;
/// The first wait is this long, and each later one twice the last. A server may ask for more, up to the longest.
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const RETRIES: usize = 3;

enum Event {
    /// An attempt has begun, for a body of this length. What came before is void.
    Start(Option<u64>),
    Chunk(Vec<u8>),
    End(Result<(), Failure>),
}

struct Failure {
    why: String,
    /// Whether another attempt may well succeed.
    is_passing: bool,
}

/// Writes the body to `file`, which is in `folder`, and returns its digest.
pub(crate) fn download(url: &Address, mut file: &File, folder: &Path, name: &str) -> Result<Digest> {
    let failure = |cause: &dyn std::fmt::Display| Error::system(format_args!("cannot download {url}: {cause}"));
    let too_large = || failure(&format_args!("it is over the limit of {} GiB", MAX_BYTES >> 30));
    let unwritable = |cause| Error::io("write in", folder, cause);

    // The client cannot be interrupted, so it blocks on a thread that can be left behind.
    let (sender, events) = mpsc::sync_channel(16);
    let address = url.reveal().to_owned();
    let receiver = move || drop(sender.send(Event::End(receive(&address, &sender))));
    std::thread::Builder::new().spawn(receiver).map_err(|cause| failure(&cause))?;

    let mut progress = Progress::new(format!("downloading {name}"));
    let (mut hasher, mut size) = (Sha256::new(), 0);
    loop {
        interrupt::check()?;
        match events.recv_timeout(interrupt::INTERVAL) {
            Ok(Event::Start(Some(length))) if length > MAX_BYTES => return Err(too_large()),
            Ok(Event::Start(length)) => {
                length.into_iter().for_each(|length| progress.set_total(length));
                file.set_len(0).and_then(|()| file.rewind()).map_err(unwritable)?;
                (hasher, size) = (Sha256::new(), 0);
            }
            Ok(Event::Chunk(chunk)) => {
                size += chunk.len() as u64;
                if size > MAX_BYTES {
                    return Err(too_large());
                }
                file.write_all(&chunk).map_err(unwritable)?;
                hasher.update(&chunk);
                progress.set(size);
            }
            Ok(Event::End(Ok(()))) => return Ok(Digest(hasher.finalize().into())),
            Ok(Event::End(Err(Failure { why, .. }))) => return Err(failure(&why)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(cause) => return Err(failure(&cause)),
        }
    }
}

fn receive(url: &str, sender: &SyncSender<Event>) -> Result<(), Failure> {
    let client = Client::builder().connect_timeout(CONNECT_TIMEOUT).timeout(SILENCE_TIMEOUT).referer(false);
    let client = client.user_agent(concat!("irgym/", env!("CARGO_PKG_VERSION"))).build()?;
    let asked_for = std::rc::Rc::new(Cell::new(Duration::ZERO));
    let wait = asked_for.clone();
    (|| attempt(&client, url, sender, &asked_for))
        .retry(ExponentialBuilder::new().with_min_delay(FIRST_WAIT).with_max_times(RETRIES))
        .sleep(move |usual| std::thread::sleep(wait.take().clamp(usual, LONGEST_WAIT)))
        .when(|failure| failure.is_passing && sender.send(Event::Start(None)).is_ok())
        .call()
}

/// Stops early once nobody listens. `wait` gets the time after which the server wants to be asked again.
fn attempt(client: &Client, url: &str, sender: &SyncSender<Event>, wait: &Cell<Duration>) -> Result<(), Failure> {
    let mut response = client.get(url).send()?;
    let status = response.status();
    if !status.is_success() {
        let seconds = response.headers().get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
        wait.set(Duration::from_secs(seconds.unwrap_or(0)));
        let is_busy = [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(&status);
        return Err(Failure {
            why: format!("the answer is {status}"),
            is_passing: is_busy || status.is_server_error(),
        });
    }
    let _ = sender.send(Event::Start(response.content_length()));
    loop {
        let mut chunk = vec![0; CHUNK_BYTES];
        let length = response.read(&mut chunk).map_err(|cause| Failure { why: describe(&cause), is_passing: true })?;
        chunk.truncate(length);
        if length == 0 || sender.send(Event::Chunk(chunk)).is_err() {
            return Ok(());
        }
    }
}

impl From<reqwest::Error> for Failure {
    /// A machine with no network should hear so at once.
    fn from(error: reqwest::Error) -> Self {
        let is_passing = error.is_request() && !error.is_connect() && !error.is_timeout();
        Self { why: describe(&error.without_url()), is_passing }
    }
}

/// The innermost cause says the most. It may quote an address, which may have a token.
fn describe(error: &(dyn Cause + 'static)) -> String {
    conceal(&std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string())
}

pub(crate) fn digest(mut file: &File, path: &Path) -> Result<Digest> {
    let (mut hasher, mut chunk) = (Sha256::new(), vec![0; CHUNK_BYTES]);
    loop {
        interrupt::check()?;
        match file.read(&mut chunk).map_err(|cause| Error::io("read", path, cause))? {
            0 => return Ok(Digest(hasher.finalize().into())),
            length => hasher.update(&chunk[..length]),
        }
    }
}
