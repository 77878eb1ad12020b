//! Whether tuned programs work: real ones rebuilt by `make`, and random ones on each target.

use crate::harness::{Folder, Ran, case, corpus, files_in, llvm};
use crate::ratio::{Target, report};
use crate::tune::{flash, irgym, tune};
use crate::tune_targets::{MACHINES, Machine, scramble};

const SECTIONS: [&str; 3] = ["-w", "-ffunction-sections", "-fdata-sections"];
const MAKEFILE: &str =
    "program: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) $(CFLAGS) -fuse-ld=lld -Wl,--gc-sections $^ -lm -o $@\n";
const CSMITH_PROGRAMS: usize = 200;
/// Random recipes for each program, beside the one that the search found.
const SCRAMBLES: usize = 2;
const TIMED_OUT: i32 = 124;

pub fn builds() {
    let bzip2 = ["blocksort", "huffman", "crctable", "randtable", "compress", "decompress", "bzlib", "bzip2"];
    let bzip2 = bzip2.map(|name| format!("{}/{name}.c", corpus("bzip2")));
    rebuild(
        "bzip2",
        &bzip2,
        "cat *.c > text; ./program < text > packed && ./program -d < packed | cmp - text && cksum packed",
    );
    let mut lua = files_in(&corpus("lua"), "c");
    lua.retain(|path| !["/lua.c", "/luac.c", "/onelua.c"].iter().any(|name| path.ends_with(name)));
    lua.push(case("tune/run_lua.c"));
    rebuild("lua", &lua, "./program");
}

fn rebuild(library: &str, sources: &[String], check: &str) {
    let folder = Folder::new();
    for path in sources.iter().chain(&files_in(&corpus(library), "h")) {
        folder.write(path.rsplit('/').next().unwrap(), std::fs::read(path).unwrap());
    }
    folder.write("Makefile", MAKEFILE);
    let names: Vec<_> = sources.iter().map(|path| path.rsplit('/').next().unwrap()).collect();
    let outcome = tune(&folder, &[&names, &["--budget", "120s", "--"], &SECTIONS]);
    let make = |compiler: &str, flags: &str| {
        let (compiler, flags) = (format!("CC={compiler}"), format!("CFLAGS={flags} {}", SECTIONS.join(" ")));
        Ran::of(&mut folder.command("make", &["-B", &compiler, &flags])).ok();
        (flash(&folder, "program"), Ran::of(&mut folder.command("sh", &["-c", check])).ok())
    };
    let (plain, lto) = (make(&llvm("clang"), "-Oz"), make(&llvm("clang"), "-Oz -flto"));
    let tuned = make(&format!("{} cc --recipe out/recipe.json", irgym()), "-Oz");
    assert_eq!(tuned.1, plain.1, "the tuned {library} gives other output");
    let objects: f64 = names.iter().map(|name| flash(&folder, &name.replace(".c", ".o"))).sum();
    assert_eq!(Some(objects), outcome["best"].as_f64(), "make gives other sizes than were reported");
    let detail = format!(
        "{} tuned, {} -Oz, {} -Oz -flto; objects {objects} from {}",
        tuned.0, plain.0, lto.0, outcome["baseline"]
    );
    report(&format!("{library}, linked: tuned / -Oz"), tuned.0 / plain.0, Target::AtMost(1.0), &detail);
}

/// The search is given no run command, so nothing hides a miscompile that it finds.
pub fn csmith() {
    let (folder, mut seeds) = (Folder::new(), 1_u64..);
    let (mut programs, mut changed) = (0, 0);
    while programs < CSMITH_PROGRAMS {
        let (seed, machine) = (seeds.next().unwrap(), &MACHINES[programs % MACHINES.len()]);
        let options = ["--seed", &seed.to_string(), "--max-funcs", "5", "-o", "random.c"];
        Ran::of(&mut folder.command("csmith", &options)).ok();
        // Csmith takes pointers to packed fields, and Arm needs some accesses aligned.
        let source = String::from_utf8(folder.read("random.c")).unwrap().replace("#pragma pack", "// ");
        folder.write("random.c", source);
        if let Some(count) = changed_runs(&folder, machine, &["random.c"], &["-I/usr/include/csmith"], 40, seed) {
            programs += 1;
            changed += count;
        }
    }
    let detail = format!("{programs} programs over three targets, each also under {SCRAMBLES} random recipes");
    report("Csmith: changed checksums", changed as f64, Target::AtMost(0.0), &detail);
}

/// Csmith writes no switch, and little that looks like real code.
pub fn zlib() {
    let zlib = corpus("zlib");
    let mut sources = ["adler32", "crc32", "deflate", "inffast", "inflate", "inftrees", "trees", "zutil"]
        .map(|name| format!("{zlib}/{name}.c"))
        .to_vec();
    sources.push(case("tune/round_trip.c"));
    let sources: Vec<_> = sources.iter().map(String::as_str).collect();
    let runs = (1..=3).flat_map(|seed| MACHINES.iter().map(move |machine| (seed, machine)));
    let changed = runs.map(|(seed, machine)| {
        changed_runs(&Folder::new(), machine, &sources, &["-DZ_SOLO", "-I", &zlib], 300, seed).unwrap()
    });
    report(
        "zlib: changed round trips",
        changed.sum::<usize>() as f64,
        Target::AtMost(0.0),
        "three seeds on three targets",
    );
}

/// How many of the tuned and the scrambled builds differ from clang's, or `None` if that takes too long to run.
fn changed_runs(
    folder: &Folder,
    machine: &Machine,
    sources: &[&str],
    flags: &[&str],
    evaluations: u32,
    seed: u64,
) -> Option<usize> {
    let flags = [machine.flags, flags, &["-w"]].concat();
    let objects: Vec<_> = sources.iter().map(|path| path.rsplit('/').next().unwrap().replace(".c", ".o")).collect();
    let objects: Vec<_> = objects.iter().map(String::as_str).collect();
    folder.llvm("clang", &[&flags, sources, &["-Oz", "-c"]].concat());
    let expected = Some(machine.run(folder, &objects, 2)).filter(|(status, _)| *status == Some(0))?;

    tune(
        folder,
        &[
            sources,
            &["--evaluations", &evaluations.to_string(), "--seed", &seed.to_string(), "--no-prune", "--"],
            &flags,
        ],
    );
    // C lets a compiler drop an endless loop that has no effect, and `clang -Oz` may have.
    let is_endless = || {
        folder.llvm("clang", &[&flags, sources, &["-O0", "-c"]].concat());
        machine.run(folder, &objects, 30).0 == Some(TIMED_OUT)
    };
    let (mut changed, mut random) = (0, fastrand::Rng::with_seed(seed));
    for round in 0..=SCRAMBLES {
        if round > 0 {
            scramble(folder, "out/recipe.json", &mut random);
        }
        Ran::of(
            &mut folder.command(&irgym(), &[&["cc", "--recipe", "out/recipe.json", "-c"], sources, &flags].concat()),
        )
        .ok();
        let ran = machine.run(folder, &objects, 30);
        if ran.0 == Some(TIMED_OUT) && is_endless() {
            println!("    seed {seed} on {} never ends unoptimised either, so it may do anything", machine.name);
        } else if ran != expected {
            changed += 1;
            let recipe: serde_json::Value = serde_json::from_slice(&folder.read("out/recipe.json")).unwrap();
            println!("    seed {seed} on {} changed under {recipe}", machine.name);
        }
    }
    Some(changed)
}
