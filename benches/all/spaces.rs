//! Whether each space is linear in the module, and how Autophase and ProGraML compare with CompilerGym's.

#[path = "../../tests/all/spaces/graph_form.rs"]
mod graph_form;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use graph_form::comparable;
use irgym::{Env, Program};
use serde_json::{Value as Json, json};

use crate::harness::{Folder, Ran, corpus, files_in, integer, root, settings};
use crate::ratio::{Target, medians, report, report_times, time};

/// One for each way of reading the module. The others share their work with one of these.
const SPACES: [&str; 11] = [
    "Autophase",
    "ProgramlArrays",
    "ProgramlPyg",
    "ProgramlJson",
    "ProgramlDot",
    "Ir2VecSymbolic",
    "Ir2VecFlowAwareFunctions",
    "Ir",
    "IrSha1",
    "Bitcode",
    "LexedIr",
];

pub fn run() {
    let folder = Folder::new();
    match std::env::var("PEER").ok().filter(|peer| !peer.is_empty()) {
        Some(peer) => beside_compilergym(&folder, &peer),
        None => println!("  give PEER=FOLDER to compare with CompilerGym"),
    }
    growth(&folder);
}

/// SQLite against Lua, which is a fifth of its size: a quadratic cost would give a ratio near 5.
fn growth(folder: &Folder) {
    let vectors = |names: &[&str]| names.iter().map(|&name| (name, vec![0.01; 75])).collect::<Json>();
    let vocabulary = json!({
        "Opcodes": vectors(&["Load", "Store", "Call", "Br"]),
        "Types": vectors(&["IntegerTy", "PointerTy"]),
        "Arguments": vectors(&["Constant", "Variable"]),
    });
    folder.write("vocabulary/seed.json", vocabulary.to_string());
    let programs = [vec![format!("{}/sqlite3.c", corpus("sqlite"))], files_in(&corpus("lua"), "c")].map(|sources| {
        let sources: Vec<&str> = sources.iter().map(|source| &**source).collect();
        folder.irgym(&[&["opt", "-o", "program.bc"], &sources[..]].concat()).ok();
        Program::open(&folder.path("program.bc")).unwrap()
    });

    for space in SPACES {
        let [large, small] = programs.each_ref().map(|program| cost(folder, program, space));
        let scale = large.instructions / small.instructions;
        let (time, memory) = (large.time.div_duration_f64(small.time), large.mebibytes / small.mebibytes);
        let detail = format!("{:.0?} on {} instructions", large.time, large.instructions);
        report(&format!("{space}: time an instruction, SQLite / Lua"), time / scale, Target::AtMost(2.0), &detail);
        let detail = format!("{:.0} MiB in the worker", large.mebibytes);
        report(&format!("{space}: memory an instruction, SQLite / Lua"), memory / scale, Target::AtMost(2.0), &detail);
    }
}

struct Cost {
    instructions: f64,
    time: Duration,
    mebibytes: f64,
}

/// Under the default limits, in a new worker: the best of three times, and the worker's peak memory.
fn cost(folder: &Folder, program: &Program, space: &str) -> Cost {
    let mut settings = settings();
    settings.allow_read.insert("ir2vec".into(), folder.path("vocabulary").into());
    let mut env = Env::new(program.clone(), settings).unwrap();
    let instructions = integer(&mut env, "IrInstructionCount") as f64;
    let times = (0..3).map(|_| {
        env.reset();
        assert!(env.step("break-crit-edges").unwrap());
        time(|| env.observe(space).unwrap())
    });
    let time = times.min().unwrap();
    let status = std::fs::read_to_string(format!("/proc/{}/status", env.engine().worker_id().unwrap())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
    Cost { instructions, time, mebibytes: peak.map(|kibibytes: f64| kibibytes / 1024.0).unwrap() }
}

fn beside_compilergym(folder: &Folder, peer: &str) {
    let sources =
        [("lua", "lstrlib"), ("lua", "lparser"), ("zlib", "deflate"), ("zlib", "inflate"), ("bzip2", "bzlib")];
    let compile = |label: &str, extra: &[&str]| {
        let levels = [&["-O1", "-Xclang", "-disable-llvm-passes"][..], &["-O2"]];
        let one = |(name, file): (&str, &str), level: &[&str]| {
            let output = folder.path(&format!("{file}-{label}{}.bc", level[0]));
            let source = format!("{}/{file}.c", corpus(name));
            let arguments = [level, extra, &["-w", "-c", "-emit-llvm", &source, "-o", &output]].concat();
            Ran::of(&mut folder.command(&format!("{peer}/llvm/bin/clang"), &arguments)).ok();
            output
        };
        sources.iter().flat_map(|&source| levels.map(|level| one(source, level))).collect::<Vec<_>>()
    };
    // LLVM 22 rewrites lifetime markers as it reads them, so only without any do both sides see one module.
    let modules = compile("marked", &[]);
    let unmarked = compile("unmarked", &["-Xclang", "-disable-lifetime-markers", "-fno-inline"]);

    let (script, first) = (root("benches/all/spaces_peer.py"), &*modules[0]);
    let mut peer = Command::new(format!("{peer}/run"));
    let mut theirs = Side::start(peer.args(["python", &script, "compiler_gym", first]).env_remove("CXX"));
    let python = std::env::var("PYTHON").unwrap_or_else(|_| root(".venv/bin/python"));
    let mut ours = Side::start(Command::new(python).args([&script, "irgym.compat", first]));

    let instructions = ours.ask("value", first, "IrInstructionCount");
    for (their_space, our_space, rounds, target) in
        [("Autophase", "Autophase", 41, 1.5), ("Programl", "ProgramlArrays", 11, 50.0)]
    {
        let times = medians(rounds, || theirs.time(first, their_space), || ours.time(first, our_space));
        let what = format!("CompilerGym's {their_space} / {our_space}, {instructions} instructions");
        report_times(&what, times, Target::AtLeast(target));
    }

    let mut both = |module: &String, space| [&mut theirs, &mut ours].map(|side| side.ask("value", module, space));
    let mut differing = |module| {
        let [left, right] = both(module, "AutophaseDict");
        let features = left.as_object().unwrap().iter();
        features.filter(|&(name, count)| right[name] != *count).map(|(name, _)| name.clone()).collect::<Vec<_>>()
    };
    let with_markers: BTreeSet<String> = modules.iter().flat_map(&mut differing).collect();
    let same_features = unmarked.iter().filter(|module| differing(module).is_empty()).count();
    let same_graphs = unmarked.iter().map(|module| both(module, "ProgramlJson"));
    let same_graphs = same_graphs.filter(|[left, right]| comparable(left) == comparable(right)).count();
    for (space, same) in [("Autophase", same_features), ("ProGraML graph", same_graphs)] {
        let (what, all) = (format!("modules whose {space} equals CompilerGym's"), unmarked.len());
        report(&what, same as f64 / all as f64, Target::AtLeast(1.0), &format!("{same} of {all}"));
    }
    println!("  Autophase features that differ in modules with lifetime markers: {with_markers:?}");
}

/// A Python process that runs `spaces_peer.py`.
struct Side {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Side {
    fn start(command: &mut Command) -> Self {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
        Self { answers: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn ask(&mut self, verb: &str, module: &str, space: &str) -> Json {
        writeln!(self.child.stdin.as_ref().unwrap(), "{}", json!([verb, module, space])).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).expect("Python answers, or has printed why not")
    }

    fn time(&mut self, module: &str, space: &str) -> Duration {
        Duration::from_secs_f64(self.ask("time", module, space).as_f64().unwrap())
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.child.wait().unwrap();
    }
}
