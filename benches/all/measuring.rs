//! What the sandbox, the worker and the command line cost.

use irgym::{Engine, Format};
use irgym_llvm::Module;
use irgym_protocol::{Call, Query, ask};
use irgym_worker::Session;

use crate::harness::{Folder, IRGYM, Ran, corpus, env, integer, llvm, program, root, settings};
use crate::ratio::{Target, medians, peak_memory, report, report_times, time};

pub fn run() {
    let folder = Folder::new();
    sandboxed_count();
    warm_start(&folder);
    object_size(&folder);
    sqlite_memory(&folder);
}

/// Runs the worker's own code in this process, so that the pipe is left out on both sides.
fn sandboxed_count() {
    let program = program(&format!("{}/lvm.c", corpus("lua")), &[]);
    let engine = Engine::new(settings()).unwrap();
    let plugin = engine.catalog().unwrap().plugin("instcount").unwrap().source.clone();
    let query = std::sync::Arc::new(Query::new(plugin, "InstCount"));
    let mut session = Session::default();
    let (timeout, limits) = (engine.settings().timeout, engine.settings().limits);
    let mut call = |request| session.handle(Call { release: Vec::new(), timeout, limits, request }).unwrap();
    call(ask::Open { state: 0, program: program.digest(), data: Some(program.data().clone()) }.into());
    let bitcode = &program.data().inputs[0].bytes;
    let instructions: u32 = Module::from_bitcode("lvm", bitcode).unwrap().walk().iter().sum();
    assert!(instructions >= 10_000);

    // Each side gets a module that was just parsed, so no column is left from an earlier round.
    let sandboxed = || {
        call(ask::Open { state: 1, program: program.digest(), data: None }.into());
        call(ask::Export { state: 1, format: Format::Text }.into());
        time(|| {
            let queries = vec![query.clone()];
            let reply = call(ask::Step::plain(1, Vec::new(), queries).into());
            assert!(matches!(reply, ask::Reply::Step((_, _, values)) if values[0].is_ok()));
        })
    };
    let native = || {
        let module = Module::from_bitcode("lvm", bitcode).unwrap();
        module.verify().unwrap();
        module.to_text();
        time(|| module.walk())
    };
    let what = format!("sandboxed InstCount / native walk, {instructions} instructions");
    report_times(&what, medians(41, sandboxed, native), Target::AtMost(2.0));
}

fn warm_start(folder: &Folder) {
    let small = root("host/datasets/builtin/crc32.bc");
    let run = |program: &str, arguments: &[&str]| time(|| Ran::of(&mut folder.command(program, arguments)).ok());
    let opt = llvm("opt");
    let times =
        medians(41, || run(IRGYM, &["observe", &small, "-s", "InstCount"]), || run(&opt, &["-disable-output", &small]));
    report_times("warm `irgym observe` / `opt -disable-output`", times, Target::AtMost(2.0));
}

fn object_size(folder: &Folder) {
    let small = root("host/datasets/builtin/crc32.bc");
    let mut env = env(&small);
    let stock = || {
        time(|| {
            folder.llvm("clang", &["-c", &small, "-o", "small.o"]);
            folder.llvm_size("small.o")
        })
    };
    // After a reset nothing is known of the module, so each round lowers it.
    let ours = || {
        env.reset();
        time(|| integer(&mut env, "ObjectTextSizeBytes"))
    };
    report_times(
        "`clang -c` and `llvm-size` / ObjectTextSizeBytes in an Env",
        medians(41, stock, ours),
        Target::AtLeast(8.0),
    );
}

fn sqlite_memory(folder: &Folder) {
    folder.irgym(&["opt", &format!("{}/sqlite3.c", corpus("sqlite")), "-o", "sqlite.bc"]).ok();
    let passes = "default<Oz>";
    let ours = peak_memory(&mut folder.command(IRGYM, &["observe", "sqlite.bc", "--passes", passes]));
    let stock = peak_memory(&mut folder.command(&llvm("opt"), &["sqlite.bc", "-passes", passes, "-disable-output"]));
    let detail = format!("{} MiB / {} MiB", ours >> 20, stock >> 20);
    report(
        "peak memory on SQLite, `observe --passes default<Oz>` / `opt`",
        ours as f64 / stock as f64,
        Target::AtMost(1.5),
        &detail,
    );
}
