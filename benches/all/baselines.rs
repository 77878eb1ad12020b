//! `make bench ONLY=baselines`: on every file of the corpus, at every level of loading, the baselines are clang's.

use std::time::Duration;

use irgym::{Engine, Env, ProgramSpec};

use crate::harness::{Folder, THUMB, X86, corpus, files_in, integer, settings};

/// What the corpus needs of a libc that has no operating system.
const FLAGS: [&str; 6] = [
    "-w",
    "-DHAVE_UNISTD_H",
    "-Wno-implicit-function-declaration",
    "-DSQLITE_OS_OTHER",
    "-DSQLITE_THREADSAFE=0",
    "-DSQLITE_OMIT_LOAD_EXTENSION",
];

pub fn run() {
    let libraries = ["zlib", "bzip2", "lz4", "lua", "sqlite"];
    let sources: Vec<_> = libraries.iter().flat_map(|library| files_in(&corpus(library), "c")).collect();
    let wrong = std::thread::scope(|scope| {
        let sources = &sources;
        [X86, THUMB].map(|target| scope.spawn(move || differences(sources, target))).map(|it| it.join().unwrap())
    });
    let wrong: usize = wrong.iter().sum();
    println!("  {wrong} of {} baselines differ from clang's, on {} files", sources.len() * 12, sources.len());
    assert_eq!(wrong, 0);
}

fn differences(sources: &[String], target: &[&str]) -> usize {
    let (mut settings, folder, flags) = (settings(), Folder::new(), [target, &FLAGS].concat());
    // SQLite is one file.
    settings.timeout = Duration::from_secs(600);
    let (engine, mut wrong) = (Engine::new(settings).unwrap(), 0);
    for source in sources {
        let stock = ["Oz", "O3"].map(|level| {
            folder.llvm("clang", &[&flags[..], &[&format!("-{level}"), "-c", source, "-o", "stock.o"]].concat());
            (format!("TextSize{level}"), folder.llvm_size("stock.o").0)
        });
        for loaded in ["-O0", "-O2", "-Oz"] {
            let mut spec = ProgramSpec::new([source]);
            spec.flags = flags.iter().chain([&loaded]).map(|&flag| flag.into()).collect();
            let mut env = Env::on(&engine, spec.load().unwrap()).unwrap();
            for (space, expected) in &stock {
                let got = integer(&mut env, space);
                if got != *expected {
                    wrong += 1;
                    println!("  {space} of {source} with {} {loaded} is {got}, and clang gives {expected}", target[0]);
                }
            }
        }
    }
    wrong
}
