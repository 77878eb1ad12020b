//! Runs irgym and the stock tools in a folder of their own, whose path has a space and an accent.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use irgym::{Env, Level, Notice, Program, ProgramSpec, Settings, State};
use irgym_process::tools;
use irgym_protocol::ask;
use irgym_protocol::choices::Choices;
use irgym_protocol::compile::{Lowered, Scrutiny, Setup};
use serde_json::Value as Json;

pub const IRGYM: &str = env!("CARGO_BIN_EXE_irgym");
pub const WORKER: &str = env!("CARGO_BIN_EXE_irgym-worker");

pub const X86: &[&str] = &["--target=x86_64-linux-gnu"];
pub const THUMB: &[&str] = &["--target=thumbv7m-none-eabi", "-isystem", "/usr/lib/picolibc/arm-none-eabi/include"];
/// picolibc's headers are portable, so the Arm package serves here too.
pub const RV32: &[&str] = &["--target=riscv32-unknown-elf", "-isystem", "/usr/lib/picolibc/arm-none-eabi/include"];

/// A path in the checkout.
pub fn root(path: &str) -> String {
    static ROOT: LazyLock<PathBuf> =
        LazyLock::new(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap());
    ROOT.join(path).display().to_string()
}

/// A path under `tests/cases`.
pub fn case(path: &str) -> String {
    root(&format!("tests/cases/{path}"))
}

/// The files in a folder that end in `.extension`, sorted. There must be some.
pub fn files_in(folder: &str, extension: &str) -> Vec<String> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let mut paths: Vec<_> = paths.filter(|path| path.ends_with(&format!(".{extension}"))).collect();
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no .{extension} file");
    paths
}

/// The source folder of zlib, bzip2, lz4, lua or sqlite.
pub fn corpus(name: &str) -> String {
    Ran::of(Command::new(root("scripts/corpus")).arg(name)).ok().trim().into()
}

/// A program of LLVM 22, such as `opt`.
pub fn llvm(tool: &str) -> String {
    tools::llvm_tool(tool).unwrap()
}

/// The `IRGYM_HOME` that tests share, so that plugins are compiled once.
pub fn shared_home() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("home")
}

pub fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.worker = Some(WORKER.into());
    settings
}

/// Settings whose notices are kept, not printed.
pub fn listening_settings() -> (Settings, Arc<Mutex<Vec<Notice>>>) {
    let (mut settings, notices) = (settings(), Arc::<Mutex<Vec<Notice>>>::default());
    let heard = notices.clone();
    settings.notify = Arc::new(move |notice| heard.lock().unwrap().push(notice.clone()));
    (settings, notices)
}

pub fn program(input: &str, flags: &[&str]) -> Program {
    let mut spec = ProgramSpec::new([input]);
    spec.flags = flags.iter().map(|&flag| flag.into()).collect();
    spec.load().unwrap()
}

pub fn env(input: &str) -> Env {
    Env::new(program(input, &[]), settings()).unwrap()
}

#[track_caller]
pub fn integer(env: &mut Env, space: &str) -> i64 {
    env.observe(space).unwrap().as_integer().unwrap()
}

/// Waits for something that another process does.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came true that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether a process exists and is no zombie.
pub fn is_alive(id: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// A user's folder, with a `TMPDIR` of its own.
pub struct Folder {
    root: tempfile::TempDir,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self { root: tempfile::tempdir().unwrap() };
        for path in [folder.directory(), folder.temporaries()] {
            std::fs::create_dir(path).unwrap();
        }
        folder
    }

    pub fn directory(&self) -> PathBuf {
        self.root.path().join("my café")
    }

    pub fn temporaries(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    pub fn path(&self, name: &str) -> String {
        self.directory().join(name).display().to_string()
    }

    /// Writes a file, and returns its absolute path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The names in the folder, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.directory()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn has_temporaries(&self) -> bool {
        std::fs::read_dir(self.temporaries()).unwrap().next().is_some()
    }

    /// Any program, set up to run here.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.directory()).stdin(Stdio::null());
        command.env("TMPDIR", self.temporaries()).env("IRGYM_HOME", shared_home());
        command
    }

    /// Runs irgym, which must neither panic nor leave a temporary file.
    #[track_caller]
    pub fn irgym(&self, arguments: &[&str]) -> Ran {
        let ran = Ran::of(&mut self.command(IRGYM, arguments));
        assert!(ran.status != Some(101), "irgym panicked: {}", ran.stderr);
        assert!(!self.has_temporaries(), "irgym left temporary files: {arguments:?}");
        ran
    }

    /// `irgym observe --json`, which must succeed.
    #[track_caller]
    pub fn observe(&self, arguments: &[&str]) -> Json {
        self.irgym(&[&["observe", "--json"], arguments].concat()).json()
    }

    /// Runs a program of LLVM 22, which must succeed, and returns its output.
    #[track_caller]
    pub fn llvm(&self, tool: &str, arguments: &[&str]) -> String {
        Ran::of(&mut self.command(&llvm(tool), arguments)).ok()
    }

    /// The text and data columns of stock `llvm-size`, summed over an archive's members.
    #[track_caller]
    pub fn llvm_size(&self, file: &str) -> (i64, i64) {
        let table = self.llvm("llvm-size", &["--format=berkeley", file]);
        let rows = table.lines().filter_map(|line| {
            let mut columns = line.split_whitespace().map(|column| column.parse::<i64>().ok());
            columns.next()?.zip(columns.next()?)
        });
        rows.reduce(|sum, row| (sum.0 + row.0, sum.1 + row.1)).unwrap()
    }
}

/// A finished process.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code(), stdout, stderr }
    }

    /// Standard output, after checking for success.
    #[track_caller]
    pub fn ok(&self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout.clone()
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Checks for this exit status, no result, and each of these texts on standard error.
    #[track_caller]
    pub fn fails(&self, status: i32, texts: &[&str]) {
        assert_eq!((self.status, &*self.stdout), (Some(status), ""), "{}", self.stderr);
        assert_says(&self.stderr, texts);
    }
}

#[track_caller]
pub fn assert_says(message: &str, texts: &[&str]) {
    for text in texts {
        assert!(message.contains(text), "`{text}` is not in:\n{message}");
    }
}

/// Compares a generated page of the manual with the committed one, which `make reference` first replaces.
#[track_caller]
pub fn assert_page_is_current(path: &str, page: &str) {
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(root(path), page).unwrap();
    }
    assert!(std::fs::read_to_string(root(path)).unwrap() == page, "{path} is out of date: run `make reference`");
}

pub fn resident_bytes(id: u32) -> u64 {
    let pages = std::fs::read_to_string(format!("/proc/{id}/statm")).unwrap_or_default();
    pages.split(' ').nth(1).map_or(0, |pages| pages.parse::<u64>().unwrap() * 4096)
}

/// Asks a worker directly for an object at `-Oz`, past whatever `tune` and `cc` do first.
pub fn compile_under(state: &mut State, choices: &Choices) -> irgym::Result<Lowered> {
    let compiled = state.request(|state| ask::Compile {
        state,
        setup: Setup { level: Level::Oz, whole: None, reference: None, sketch: None },
        choices: choices.clone(),
        scrutiny: Scrutiny::Quick,
        afresh: false,
        queries: Vec::new(),
    });
    Ok(compiled?.lowered)
}
