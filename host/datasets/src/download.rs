//! Fetches a file over HTTP, and takes checksums.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use irgym_process::interrupt;
use irgym_protocol::{Digest, Error, Result};
use sha2::{Digest as _, Sha256};

use crate::address::{Address, conceal};
use crate::progress::Progress;

const MAX_BYTES: u64 = 16 << 30;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
const CHUNK_BYTES: usize = 1 << 16;

enum Event {
    Length(u64),
    Chunk(Vec<u8>),
    End(Result<(), ureq::Error>),
}

/// Writes the body to `file`, which is in `folder`, and returns its digest.
pub(crate) fn download(url: &Address, mut file: &File, folder: &Path, name: &str) -> Result<Digest> {
    let failure = |cause: &dyn std::fmt::Display| Error::system(format_args!("cannot download {url}: {cause}"));
    let too_large = || failure(&format_args!("it is over the limit of {} GiB", MAX_BYTES >> 30));

    // ureq can neither be interrupted nor time a single read, so it blocks on a thread that can be left behind.
    let (sender, events) = mpsc::sync_channel(16);
    let address = url.reveal().to_owned();
    let receiver = move || drop(sender.send(Event::End(receive(&address, &sender))));
    std::thread::Builder::new().spawn(receiver).map_err(|cause| failure(&cause))?;

    let mut progress = Progress::new(format!("downloading {name}"));
    let (mut hasher, mut size, mut last_heard) = (Sha256::new(), 0, Instant::now());
    loop {
        interrupt::check()?;
        match events.recv_timeout(interrupt::INTERVAL) {
            Ok(Event::Length(length)) if length > MAX_BYTES => return Err(too_large()),
            Ok(Event::Length(length)) => progress.set_total(length),
            Ok(Event::Chunk(chunk)) => {
                size += chunk.len() as u64;
                if size > MAX_BYTES {
                    return Err(too_large());
                }
                file.write_all(&chunk).map_err(|cause| Error::io("write in", folder, cause))?;
                hasher.update(&chunk);
                progress.set(size);
                last_heard = Instant::now();
            }
            Ok(Event::End(Ok(()))) => return Ok(Digest(hasher.finalize().into())),
            Ok(Event::End(Err(cause))) => return Err(failure(&describe(cause))),
            Err(RecvTimeoutError::Timeout) if last_heard.elapsed() < SILENCE_TIMEOUT => {}
            Err(_) => return Err(failure(&format_args!("nothing came for {} s", SILENCE_TIMEOUT.as_secs()))),
        }
    }
}

/// Some of ureq's errors quote an address, a redirect or a proxy's answer, any of which may have a token.
fn describe(cause: ureq::Error) -> String {
    match cause {
        ureq::Error::Io(cause) => conceal(&cause.to_string()),
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
            "it, or where it redirects, is not a valid HTTP address".into()
        }
        ureq::Error::Protocol(_) => "the server's answer, or its redirect, is not valid HTTP".into(),
        ureq::Error::ConnectProxyFailed(_) => "the proxy refused the connection".into(),
        cause => conceal(&cause.to_string()),
    }
}

/// Stops early once nobody listens.
fn receive(url: &str, sender: &SyncSender<Event>) -> Result<(), ureq::Error> {
    let config = ureq::Agent::config_builder()
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .user_agent(concat!("irgym/", env!("CARGO_PKG_VERSION")));
    let body = config.build().new_agent().get(url).call()?.into_body();
    if let Some(length) = body.content_length() {
        let _ = sender.send(Event::Length(length));
    }
    let mut reader = body.into_reader();
    loop {
        let mut chunk = vec![0; CHUNK_BYTES];
        let length = reader.read(&mut chunk)?;
        chunk.truncate(length);
        if length == 0 || sender.send(Event::Chunk(chunk)).is_err() {
            return Ok(());
        }
    }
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
