//! Installing datasets, from archives made here and served on loopback. No test may reach a public address.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use irgym::Digest;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tar::EntryType::{self, Link, Regular, Symlink};

use crate::harness::*;

const IR: &str = "define i32 @main() {\n  ret i32 0\n}\n";

/// A link's contents are its target. Headers are filled in directly, since the builder refuses bad paths.
fn tar(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for &(kind, path, contents) in entries {
        let mut header = tar::Header::new_gnu();
        let (data, target) = if kind == Regular { (contents, "") } else { ("", contents) };
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_size(data.len() as u64);
        header.set_cksum();
        builder.append(&header, data.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn sample() -> Vec<u8> {
    tar(&[
        (Regular, "top/set/crc32.ll", IR),
        (Regular, "./top/set/deep/é x.ll", IR),
        (Link, "top/set/twin.ll", "top/set/crc32.ll"),
        (Regular, "top/set/LICENCE", "none"),
        (Regular, "top/other/unlisted.ll", IR),
    ])
}

const SAMPLE_LISTING: &str = "mine/crc32\nmine/deep/é x\nmine/twin\n";

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn send(stream: &mut TcpStream, length: usize, body: &[u8]) {
    let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}

/// A user with a home of their own, whose every download goes to one loopback server.
struct User {
    folder: Folder,
    address: String,
    requests: Arc<AtomicUsize>,
}

impl User {
    /// `respond` gets the number of earlier requests.
    fn served_by(respond: impl Fn(usize, &mut TcpStream) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<AtomicUsize>::default();
        let counter = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                respond(counter.fetch_add(1, Ordering::SeqCst), &mut stream);
            }
        });
        Self { folder: Folder::new(), address, requests }
    }

    fn with(archive: Vec<u8>) -> Self {
        let body = archive.clone();
        Self::served_by(move |_, stream| send(stream, body.len(), &body)).declaring(
            "mine",
            &archive,
            "extension = 'll'",
        )
    }

    fn offline() -> Self {
        Self::served_by(|_, _| {})
    }

    fn declaring(self, name: &str, archive: &[u8], rest: &str) -> Self {
        let (url, sha256) = (format!("{}/set.tar", self.address), Digest::of(archive));
        let entry = format!("name = '{name}'\nurl = '{url}'\nsha256 = '{sha256}'\nfolder = 'top/set'\n{rest}\n");
        let table = format!("\u{feff}version = 1\n[[dataset]]\n{entry}");
        self.folder.write("home/datasets.toml", table.replace('\n', "\r\n"));
        self
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.folder.command(IRGYM, arguments);
        command.env("IRGYM_HOME", self.folder.path("home")).env("IRGYM_DATASET_MIRROR", &self.address);
        for proxy in ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"] {
            command.env_remove(proxy).env_remove(proxy.to_lowercase());
        }
        command
    }

    fn irgym(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// What is in the datasets folder, but for locks.
    fn kept(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.folder.path("home/datasets")).into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| !name.ends_with(".lock")).collect()
    }

    #[track_caller]
    fn cannot_install(&self, texts: &[&str]) {
        self.irgym(&["datasets", "install", "mine"]).fails(1, &[&["cannot install mine"], texts].concat());
        assert_eq!(self.kept(), [""; 0]);
    }
}

#[test]
fn an_archive_is_downloaded_once_whatever_its_compression() {
    for archive in [sample(), gzip(&sample()), bzip2(&sample())] {
        let user = User::with(archive);
        let installing = user.irgym(&["datasets", "install", "mine", "--json"]);
        assert_eq!(installing.json()[0]["size"], 3);
        assert_says(&installing.stderr, &["downloading mine", "unpacking mine"]);
        let listing = user.irgym(&["datasets", "mine"]);
        assert_eq!((&*listing.ok(), &*listing.stderr), (SAMPLE_LISTING, ""));
        assert_eq!((user.requests.load(Ordering::SeqCst), user.kept().len()), (1, 1));
    }
}

#[test]
fn naming_a_program_installs_its_archive() {
    let user = User::with(sample());
    for name in ["cBench-v0", "cbench-v1"] {
        let user = User::with(sample()).declaring(name, &sample(), "extension = 'll'");
        let observed = user.irgym(&["observe", &format!("{name}/crc32"), "-s", "IrInstructionCount", "--json"]);
        assert_eq!(observed.json(), json!({ "IrInstructionCount": 1 }));
    }
    user.irgym(&["observe", "mine/crc23"]).fails(1, &["did you mean mine/crc32?"]);
    user.irgym(&["observe", "benchmark://mine/../programs/crc32"]).fails(1, &["has no program named"]);
}

#[test]
fn a_subfolder_may_be_one_program_in_old_c() {
    let archive = tar(&[
        (Regular, "top/set/aes/aes.c", "#include \"key.c\"\nmain() { return undeclared(key); }"),
        (Regular, "top/set/aes/key.c", "int *key = 7;"),
        (Regular, "top/set/sha/driver.c", "int main(void) { return 0; }"),
        (Regular, "top/set/common/unused.c", ""),
    ]);
    let layout = "extension = 'c'\nlenient = true\nmain-files = { sha = 'driver' }";
    let user = User::with(archive.clone()).declaring("mine", &archive, layout);
    assert_eq!(user.irgym(&["datasets", "mine"]).ok(), "mine/aes\nmine/sha\n");
    let rows = user.irgym(&["observe", "--each", "mine", "-s", "IrInstructionCount"]);
    assert_eq!((rows.ok().matches("\"error\":null").count(), &*rows.stderr), (2, ""));
}

#[test]
fn offline_every_public_archive_says_where_to_put_it() {
    let user = User::offline();
    let all = user.irgym(&["datasets", "--json"]).json();
    let archives = &all.as_array().unwrap()[3..];
    irgym::in_parallel(archives.len(), archives, |dataset| {
        let installing = user.irgym(&["datasets", "install", dataset["name"].as_str().unwrap()]);
        let place = format!("save it as {}/", user.folder.path("home/datasets/archives"));
        installing.fails(1, &[&format!("cannot download {}/", user.address), "fetch https://", &place]);
    });
    assert_eq!((user.requests.load(Ordering::SeqCst), user.kept().len()), (15 * 4, 0));
}

#[test]
fn a_download_outlives_a_busy_server_and_a_dropped_connection_but_not_a_refusal() {
    let user = User::served_by(|earlier, stream| match earlier {
        0 => drop(stream.write_all(b"HTTP/1.1 429 Busy\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n")),
        1 => drop(stream.write_all(b"HTTP/1.1 503 Down\r\nContent-Length: 0\r\n\r\n")),
        2 => send(stream, sample().len(), &sample()[..700]),
        _ => send(stream, sample().len(), &sample()),
    });
    let user = user.declaring("mine", &sample(), "extension = 'll'");
    assert_eq!((&*user.irgym(&["datasets", "mine"]).ok(), user.requests.load(Ordering::SeqCst)), (SAMPLE_LISTING, 4));

    let user = User::served_by(|_, stream| drop(stream.write_all(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")));
    let user = user.declaring("mine", &sample(), "extension = 'll'");
    user.cannot_install(&["403"]);
    assert_eq!(user.requests.load(Ordering::SeqCst), 1);
}

#[test]
fn each_proxy_variable_is_for_its_own_scheme() {
    let proxy = User::served_by(|_, stream| drop(stream.write_all(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")));
    let is_proxied = |scheme: &str, variables: &[(&str, &str)]| {
        let (user, before) = (User::with(sample()), proxy.requests.load(Ordering::SeqCst));
        // The server speaks no TLS, so an address where nothing listens does as well.
        let mirror = if scheme == "http" { user.address.clone() } else { "https://127.0.0.1:1".into() };
        let mut command = user.command(&["datasets", "install", "mine"]);
        Ran::of(command.env("IRGYM_DATASET_MIRROR", mirror).envs(variables.iter().copied()));
        proxy.requests.load(Ordering::SeqCst) > before
    };
    let (http, https) = (("http_proxy", &*proxy.address), ("HTTPS_PROXY", &*proxy.address));
    assert!(is_proxied("http", &[http]) && !is_proxied("http", &[https]));
    assert!(is_proxied("https", &[https, ("ALL_PROXY", "socks5://127.0.0.1:1")]));
    assert!(!is_proxied("http", &[http, ("NO_PROXY", "localhost, 127.0.0.1")]));
}

#[test]
fn a_mirror_may_be_a_folder() {
    let user = User::offline().declaring("mine", &sample(), "extension = 'll'");
    let mirror = format!("file://{}", user.folder.path("mirror").replace(' ', "%20"));
    let list = || Ran::of(user.command(&["datasets", "mine"]).env("IRGYM_DATASET_MIRROR", &mirror));
    list().fails(1, &["cannot read", "mirror/set.tar"]);
    user.folder.write("mirror/set.tar", sample());
    assert_eq!((&*list().ok(), user.requests.load(Ordering::SeqCst)), (SAMPLE_LISTING, 0));
}

/// The public entry, with the checksum of an archive of its layout.
fn as_public(name: &str, archive: Vec<u8>) -> User {
    let table = std::fs::read_to_string(root("host/datasets/archives.toml")).unwrap();
    let entry = table.split("[[dataset]]").find(|entry| entry.contains(&format!("name = \"{name}\""))).unwrap();
    let checksum = &entry.split("sha256 = \"").nth(1).unwrap()[..64];
    let (entry, user) = (entry.replace(checksum, &Digest::of(&archive).to_string()), User::with(archive));
    user.folder.write("home/datasets.toml", format!("version = 1\n[[dataset]]{entry}"));
    user
}

#[test]
fn sources_in_the_style_of_poj104_and_clgen_load() {
    let user = as_public(
        "poj104-v1",
        tar(&[
            (
                Regular,
                "ProgramData/1/1.txt",
                "void main()\r\n{ int a[MAX]; cin >> a[0]; printf(\"%d\", a[0]); return; }",
            ),
            (Regular, "ProgramData/1/2.txt", "main () { char line[LEN]; gets(line); }"),
            (Link, "ProgramData/2/3.txt", "ProgramData/1/2.txt"),
            (Regular, "ProgramData/2/4.txt", "int\nmain() { return maintain(); }\n"),
        ]),
    );
    let rows = user.irgym(&["observe", "--each", "poj104-v1", "-s", "IrInstructionCountOz"]).ok();
    assert_eq!(rows.matches("\"error\":null").count(), 3, "{rows}");
    assert_says(&rows, &["undeclared identifier 'maintain'"]);
    let one = |name| user.irgym(&["observe", name, "-s", "FlashBytes"]).ok();
    assert_eq!(one("benchmark://poj104-v1/1/2?dataset=3"), one("poj104-v1/1/2"));

    let kernel =
        "__kernel void A(__global float* a, const int b) { int c = get_global_id(0); if (c < b) a[c] = sqrt(a[c]); }";
    let user = as_public("clgen-v0", tar(&[(Regular, "clgen-1000/kernels/ab.cl", kernel)]));
    let counts = user
        .irgym(&["observe", "clgen-v0/ab", "-s", "IrInstructionCount", "-s", "IrInstructionCountO3", "--json"])
        .json();
    assert!(counts["IrInstructionCountO3"].as_i64().unwrap() < counts["IrInstructionCount"].as_i64().unwrap());
    user.irgym(&["observe", "clgen-v0/ab", "-s", "FlashBytes"]).fails(1, &["cannot measure FlashBytes"]);
}

#[test]
fn an_archive_put_in_place_is_checked_and_needs_no_network() {
    let user = User::offline().declaring("mine", &sample(), "extension = 'll'");
    let path = user.folder.write("home/datasets/archives/set.tar", "something else");
    user.irgym(&["datasets", "install", "mine"]).fails(1, &[&format!("{path} has the wrong checksum")]);
    std::fs::write(&path, sample()).unwrap();
    assert_eq!(user.irgym(&["datasets", "mine"]).ok(), SAMPLE_LISTING);
    assert_eq!((user.requests.load(Ordering::SeqCst), std::fs::read(path).unwrap()), (0, sample()));
}

#[test]
fn a_bad_download_installs_nothing() {
    let served = |respond: fn(&mut TcpStream)| {
        User::served_by(move |_, stream| respond(stream)).declaring("mine", &sample(), "extension = 'll'")
    };
    let (expected, found) = (Digest::of(&sample()).to_string(), Digest::of(b"other").to_string());
    served(|stream| send(stream, 5, b"other")).cannot_install(&["wrong checksum", &expected, &found]);
    served(|stream| send(stream, sample().len(), &sample()[..700])).cannot_install(&["cannot download"]);
    served(|stream| send(stream, 17 << 30, b"x")).cannot_install(&["over the limit of 16 GiB"]);
    served(|stream| drop(stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")))
        .cannot_install(&["404"]);
}

#[test]
fn a_bad_archive_installs_nothing() {
    User::with(vec![b'x'; 2000]).cannot_install(&["cannot read the archive"]);
    User::with(sample()[..520].to_vec()).cannot_install(&["cut short"]);
    User::with(tar(&[(Regular, "elsewhere/a.ll", IR)])).cannot_install(&["no .ll programs in `top/set/`"]);
}

#[test]
fn nothing_is_unpacked_outside_the_folder() {
    let outside = Folder::new();
    let kept = outside.write("kept.ll", "mine");
    for entry in [(Regular, "top/set/../../../x.ll", IR), (Regular, &kept, IR), (Link, "top/set/x.ll", &kept)] {
        User::with(tar(&[(Regular, "top/set/a.ll", IR), entry])).cannot_install(&["leads outside"]);
    }
    let user = User::with(tar(&[
        (Symlink, "top/set/folder", &outside.path("")),
        (Regular, "top/set/folder/new.ll", IR),
        (Symlink, "top/set/over.ll", &kept),
        (Regular, "top/set/over.ll", IR),
        (Symlink, "top/set/peek.ll", &kept),
    ]));
    assert_eq!(user.irgym(&["datasets", "mine"]).ok(), "mine/folder/new\nmine/over\n");
    assert_eq!((outside.names(), outside.read("kept.ll")), (vec!["kept.ll".into()], b"mine".into()));
}

#[test]
fn installs_at_once_download_once() {
    let user = User::with(bzip2(&sample()));
    std::thread::scope(|scope| {
        let listings: Vec<_> = (0..16).map(|_| scope.spawn(|| user.irgym(&["datasets", "mine"]).ok())).collect();
        listings.into_iter().for_each(|listing| assert_eq!(listing.join().unwrap(), SAMPLE_LISTING));
    });
    assert_eq!((user.requests.load(Ordering::SeqCst), user.kept().len()), (1, 1));
}

#[test]
fn an_install_that_is_stopped_midway_can_be_done_again() {
    for signal in [Signal::INT, Signal::KILL] {
        let user = User::served_by(|earlier, stream| {
            send(stream, sample().len(), &sample()[..if earlier == 0 { 700 } else { sample().len() }]);
            let _ = std::io::copy(stream, &mut std::io::sink());
        });
        let user = user.declaring("mine", &sample(), "extension = 'll'");
        let mut child = user.command(&["datasets", "install", "mine"]).stderr(Stdio::null()).spawn().unwrap();
        eventually("the download began", || user.requests.load(Ordering::SeqCst) == 1);
        kill_process(Pid::from_child(&child), signal).unwrap();
        if child.wait().unwrap().code() == Some(130) {
            assert_eq!((signal, user.kept().len()), (Signal::INT, 0));
        }
        assert_eq!(user.irgym(&["datasets", "--json"]).json()[18]["installed"], false);
        assert_eq!(user.irgym(&["datasets", "mine"]).ok(), SAMPLE_LISTING);
        assert_eq!(user.kept().len(), 1);
    }
}

#[test]
fn the_index_is_read_in_its_first_format_and_survives_damage() {
    let user = User::with(sample());
    user.irgym(&["datasets", "install", "mine"]).ok();
    let index = format!("home/datasets/{}/index", user.kept()[0]);
    let stored = std::fs::read(case("datasets/index-v1")).unwrap();
    user.folder.write(&index, &stored);
    assert_eq!(user.irgym(&["datasets", "mine"]).ok(), "mine/first\nmine/second\n");
    for length in [0, 12, 30, stored.len() - 1] {
        user.folder.write(&index, &stored[..length]);
        assert_eq!(user.irgym(&["datasets", "mine"]).ok(), SAMPLE_LISTING);
    }
    user.folder.write(&index, [&stored[..8], &[2], &stored[9..]].concat());
    user.irgym(&["datasets", "mine"]).fails(1, &["format 2, from a newer irgym"]);
}

#[test]
fn a_table_is_read_in_its_first_format_and_a_bad_one_is_named() {
    let user = User::offline();
    let stored = std::fs::read_to_string(case("datasets/datasets-v1.toml")).unwrap();
    let path = user.folder.write("home/datasets.toml", &stored);
    assert_eq!(user.irgym(&["datasets", "--json"]).json()[18]["description"], "Our drivers");
    for (from, to, cause) in [
        ("version = 1", "version = 2\nnew = true", "it has version 2"),
        ("name = \"drivers-v1\"", "name = \"../up\"", "cannot be a dataset's name"),
        ("sha256 = \"00", "sha256 = \"", "is not a SHA-256"),
        ("folder =", "foldr =", "unknown field `foldr`"),
    ] {
        user.folder.write("home/datasets.toml", stored.replace(from, to));
        user.irgym(&["datasets"]).fails(1, &[&path, cause]);
        assert_says(&user.irgym(&["datasets", "builtin"]).ok(), &["builtin/crc32"]);
    }
}
