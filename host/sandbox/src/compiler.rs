//! Compiles a stranger's component in a child process. Cranelift cannot be interrupted, and a small file can be made
//! to cost it any amount of time or memory.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use irgym_process::{Command, Scratch, text};
use irgym_protocol::{Error, Limits, Result};
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use wasmtime::{Config, Engine, WasmBacktraceDetails};

use crate::backtrace::KEPT_FRAMES;

/// The first argument with which the worker executable compiles a component and exits.
const VERB: &str = "compile-plugin";
const MAX_CODE_BYTES: u64 = 512 << 20;
/// The compiler may use this many times the plugin's own memory limit, but never less than the floor.
const MEMORY_FACTOR: u64 = 2;
const MEMORY_FLOOR: u64 = 256 << 20;
/// Each thread's stack and heap count towards the memory limit.
const MAX_THREADS: usize = 8;
/// The limit is on processor time, so that a busy machine refuses nothing. This only catches a compiler that is stuck.
const WALL_CLOCK_FACTOR: u32 = 20;
/// An instance reserves over 4 GiB of addresses, which spares it bounds checks. This leaves room for all that are kept.
const ROOMY_ADDRESS_SPACE: u64 = 1 << 40;
/// In less, an instance reserves only this much beyond its size, and is moved when it outgrows that.
const ROOM_TO_GROW: u64 = 32 << 20;
const SMALL_GUARD: u64 = 64 << 10;

pub fn new_engine() -> Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true).relaxed_simd_deterministic(true);
    config.wasm_backtrace_max_frames(KEPT_FRAMES.try_into().ok()).wasm_backtrace_details(WasmBacktraceDetails::Enable);
    // This copies nothing. It lets an error name the memories, where Python keeps its frames.
    config.coredump_on_trap(true);
    if getrlimit(Resource::As).current.is_some_and(|it| it < ROOMY_ADDRESS_SPACE) {
        // Each access is then checked by an instruction. Each thread of the compiler would take addresses too.
        config.memory_reservation(0).memory_reservation_for_growth(ROOM_TO_GROW).memory_guard_size(SMALL_GUARD);
        config.parallel_compilation(false);
    }
    Engine::new(&config).map_err(|cause| Error::system(format_args!("no sandbox: {cause:#}")))
}

/// The component's machine code, as `Component::serialize` gives it.
pub fn compile(worker: &Path, component: &[u8], limits: Limits) -> Result<Vec<u8>> {
    let seconds = (limits.time.as_secs_f64() * (1 + (component.len() >> 20)) as f64).ceil().clamp(1.0, 86_400.0) as u64;
    let memory = (limits.memory as u64).saturating_mul(MEMORY_FACTOR).max(MEMORY_FLOOR);
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let scratch = Scratch::new()?;
    let (input, output) = (scratch.write("plugin.wasm", component)?, scratch.word("code"));
    let arguments = [VERB.into(), input, output, seconds.to_string(), memory.to_string()];
    let words: Vec<_> = [worker.as_os_str()].into_iter().chain(arguments.iter().map(AsRef::as_ref)).collect();
    let mut command =
        Command::new("compiling it", &words).shown_as(VERB).variable("RAYON_NUM_THREADS", threads.to_string());
    // What the allocator reserves ahead would count towards the memory limit.
    command = command.variable("MIMALLOC_ARENA_RESERVE", "0");
    let finished = command.finish(Duration::from_secs(seconds) * WALL_CLOCK_FACTOR)?;
    if !finished.status.success() {
        irgym_process::fault::lack_of_room(scratch.path()).map(Error::system).map_or(Ok(()), Err)?;
    }
    let said = finished.stderr.text();
    Err(Error::plugin(match (finished.status.code(), finished.status.signal()) {
        (Some(0), _) => return scratch.read("code", MAX_CODE_BYTES),
        (_, Some(signal)) if signal == Signal::XCPU.as_raw() => {
            format!("compiling it went past the time limit of {seconds} s")
        }
        _ if ["memory allocation", "out of memory", "allocate memory"].iter().any(|words| said.contains(words)) => {
            format!("compiling it went past the memory limit of {} MiB", memory >> 20)
        }
        (Some(1), _) => format!("it is not a valid component: {:.1000}", said.trim()),
        _ => format!("the compiler {}: {:.1000}", text::ending(finished.status), said.trim()),
    }))
}

/// If this process was started as the compiler, does that work and returns its exit status.
pub fn run_as_compiler() -> Option<ExitCode> {
    let arguments: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let [VERB, input, output, seconds, memory] = arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] else {
        return None;
    };
    let work = || -> wasmtime::Result<()> {
        lower(Resource::Core, 0)?;
        lower(Resource::Cpu, seconds.parse()?)?;
        lower(Resource::Data, memory.parse()?)?;
        Ok(std::fs::write(output, new_engine()?.precompile_component(&std::fs::read(input)?)?)?)
    };
    Some(work().map_or_else(
        |cause| {
            eprintln!("{cause:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    ))
}

fn lower(resource: Resource, limit: u64) -> rustix::io::Result<()> {
    let Rlimit { current, maximum } = getrlimit(resource);
    setrlimit(resource, Rlimit { current: Some(current.map_or(limit, |current| current.min(limit))), maximum })
}
