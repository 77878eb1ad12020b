//! What `irgym tune` wins on files that its choices and its portfolio were not drawn from.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use irgym::Level;
use irgym_protocol::choices::table::{Rule, TABLE};
use irgym_tune::{Choice, Options, Source, Strategy};
use serde_json::Value as Json;

use crate::harness::{Folder, Ran, corpus, llvm};
use crate::ratio::{Target, report};
use crate::tune_targets::{MACHINES, Machine};

pub const HELD_OUT: [(&str, &[&str]); 4] = [
    ("zlib", &["deflate", "inflate", "trees"]),
    ("bzip2", &["blocksort", "compress", "decompress"]),
    ("lz4", &["lz4frame"]),
    ("lua", &["lcode", "lgc", "lparser", "lstrlib", "ltable"]),
];
/// The files that the choices and the portfolio were drawn from.
pub const TRAINING: [(&str, &[&str]); 3] = [
    ("zlib", &["gzread", "inffast", "inftrees"]),
    ("bzip2", &["bzlib", "huffman"]),
    ("lua", &["lapi", "lauxlib", "ldebug", "ldo", "llex", "lobject", "ltablib", "lundump", "lvm"]),
];
pub const TRAINING_FLAGS: [&str; 2] = ["-w", "-DHAVE_UNISTD_H"];
pub const JOBS: usize = 2;
/// The loop over stock tools runs for this long before each search, and again after it.
const STOCK_LOOP: Duration = Duration::from_millis(1500);

pub fn paths(libraries: &[(&str, &[&str])]) -> Vec<String> {
    let of_library = |(library, names): &(&str, &[&str])| {
        let folder = corpus(library);
        names.iter().map(|name| format!("{folder}/{name}.c")).collect::<Vec<_>>()
    };
    libraries.iter().flat_map(of_library).collect()
}

/// The `irgym` beside the worker, so that `IRGYM_WORKER` can point a long run at a copy of both.
pub fn irgym() -> String {
    irgym::worker_path().unwrap().with_file_name("irgym").display().to_string()
}

/// Tunes into `out`.
pub fn tune(folder: &Folder, arguments: &[&[&str]]) -> Json {
    let start = ["tune", "--json", "--fresh", "-j", &JOBS.to_string(), "-o", "out"];
    Ran::of(folder.command(&irgym(), &start).args(arguments.concat())).json()
}

pub fn flash(folder: &Folder, file: &str) -> f64 {
    let (text, data) = folder.llvm_size(file);
    (text + data) as f64
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// The geometric mean of the ratios, as a percentage under 1.
pub fn percent_under(ratios: &[f64]) -> f64 {
    100.0 * (1.0 - geometric_mean(ratios))
}

pub fn candidates_a_second(outcome: &Json) -> f64 {
    let figure = |name: &str| outcome[name].as_f64().unwrap();
    (figure("evaluations") + figure("pruning_evaluations")) / figure("seconds")
}

pub fn x86() {
    sizes(&MACHINES[0], "60s", 21.0);
}

pub fn thumb() {
    sizes(&MACHINES[1], "60s", 14.0);
}

pub fn thumb_quickly() {
    sizes(&MACHINES[1], "15s", 15.8);
}

pub fn rv32() {
    sizes(&MACHINES[2], "60s", 14.0);
}

fn sizes(machine: &Machine, budget: &str, target: f64) {
    let (folder, paths) = (Folder::new(), paths(&HELD_OUT));
    let (mut ratios, mut speeds, mut parts) = (Vec::new(), Vec::new(), BTreeMap::<String, f64>::new());
    for path in &paths {
        let stock_before = stock_rate(&folder, path, machine);
        let outcome = tune(&folder, &[&[path, "--budget", budget, "--"], machine.flags]);
        let stock = (stock_before + stock_rate(&folder, path, machine)) / 2.0;
        let rate = candidates_a_second(&outcome);
        speeds.push(rate / stock);
        let name = Path::new(path).file_stem().unwrap().display().to_string();
        let compile = [machine.flags, &["-Oz", "-w", "-c", path, "-o"]].concat();
        folder.llvm("clang", &[&compile[..], &["clang.o"]].concat());
        Ran::of(
            &mut folder
                .command(&irgym(), &[&["cc", "--recipe", "out/recipe.json"], &compile[..], &["again.o"]].concat()),
        )
        .ok();
        assert!(
            folder.read("again.o") == folder.read(&format!("out/{name}.o")),
            "irgym cc gives other bytes for {name}"
        );

        let (before, after) = (flash(&folder, "clang.o"), flash(&folder, "again.o"));
        let (evaluations, pruned) =
            (&outcome["evaluations"], if outcome["pruned"] == true { "" } else { ", not fully pruned" });
        println!(
            "    {name:<12} {before:>6} to {after:>6} bytes, {:>4.1}% under, {evaluations} evaluations{pruned}, \
             {rate:.1} a second to the stock loop's {stock:.1}",
            percent_under(&[after / before])
        );
        ratios.push(after / before);
        for (part, won) in outcome["won_by"].as_object().unwrap() {
            *parts.entry(part.clone()).or_default() += 100.0 * won.as_f64().unwrap() / before / paths.len() as f64;
        }
    }
    let parts: Vec<_> = parts.iter().map(|(part, points)| format!("{part} {points:.1}")).collect();
    let what = format!("{}: percent under clang -Oz in {budget}, geometric mean", machine.name);
    report(
        &what,
        percent_under(&ratios),
        Target::AtLeast(target),
        &format!("mean points by part: {}", parts.join(", ")),
    );
    let what = format!("{}: candidates a second / a loop over stock opt and clang", machine.name);
    report(&what, geometric_mean(&speeds), Target::AtLeast(4.0), "geometric mean");
}

/// What each choice that clang leaves off earns: the bytes that pruning finds are lost without it.
pub fn earned() {
    let (folder, paths) = (Folder::new(), paths(&TRAINING));
    let is_earned =
        |choice: &Choice| TABLE.kind(choice.kind()).unwrap().values[choice.text()].rule == Some(Rule::Earned);
    for machine in &MACHINES {
        let mut points = BTreeMap::<String, f64>::new();
        for path in &paths {
            let outcome = tune(&folder, &[&[path, "--evaluations", "300", "--"], &TRAINING_FLAGS, machine.flags]);
            for earning in outcome["files"][0]["earnings"].as_array().unwrap() {
                let share = earning["gain"].as_f64().unwrap_or(0.0) / outcome["baseline"].as_f64().unwrap();
                *points.entry(earning["choice"].as_str().unwrap().into()).or_default() +=
                    100.0 * share / paths.len() as f64;
            }
        }
        for choice in searched(machine).into_iter().filter(is_earned) {
            let earned = points.get(choice.as_str()).copied().unwrap_or(0.0);
            report(&format!("{}: points from {choice}", machine.name), earned, Target::AtLeast(0.2), "mean");
        }
    }
}

pub fn triple_of(machine: &Machine) -> &'static str {
    machine.flags[0].trim_start_matches("--target=")
}

pub fn searched(machine: &Machine) -> Vec<Choice> {
    irgym_tune::searched_choices(triple_of(machine), Level::Oz)
}

/// The search beside random search.
pub fn search() {
    const EVALUATIONS: u64 = 150;
    let (folder, machine) = (Folder::new(), &MACHINES[0]);
    let (mut guided, mut random) = (Vec::new(), Vec::new());
    let flags: Vec<String> = machine.flags.iter().map(|&flag| flag.into()).collect();
    for path in paths(&HELD_OUT).iter().step_by(3) {
        for (strategy, ratios) in [(Strategy::Guided, &mut guided), (Strategy::Random, &mut random)] {
            let mut options = Options::new(folder.path("out"));
            (options.strategy, options.evaluations, options.jobs, options.resume, options.prune) =
                (strategy, Some(EVALUATIONS), JOBS, false, false);
            let outcome = irgym_tune::tune(&[Source::new(path, &flags).unwrap()], &options, &|_| {}).unwrap();
            ratios.push(outcome.best / outcome.baseline);
        }
    }
    let (guided, random) = (percent_under(&guided), percent_under(&random));
    let what = format!("bytes won in {EVALUATIONS} evaluations / by random search");
    report(&what, guided / random, Target::AtLeast(1.0), &format!("{guided:.1}% / {random:.1}%"));
}

/// Candidates a second on as many cores. The front end runs once, and no size is read.
fn stock_rate(folder: &Folder, path: &str, machine: &Machine) -> f64 {
    let no_passes = [machine.flags, &["-Oz", "-w", "-Xclang", "-disable-llvm-passes", "-c"]].concat();
    folder.llvm("clang", &[&no_passes[..], &["-emit-llvm", path, "-o", "start.bc"]].concat());
    let choices = searched(machine);
    let options =
        |kind| choices.iter().filter(|choice| choice.kind() == kind).map(|choice| choice.text()).collect::<Vec<_>>();
    let (middle, back, opt, clang) = (options("opt"), options("llc"), llvm("opt"), llvm("clang"));
    let started = Instant::now();
    let work = |job: usize| {
        let (mut random, module, object) =
            (fastrand::Rng::with_seed(job as u64), format!("{job}.bc"), format!("{job}.o"));
        let mut done = 0.0;
        while started.elapsed() < STOCK_LOOP {
            let passes = ["-passes=default<Oz>", random.choice(&middle).unwrap(), "start.bc", "-o", &module];
            Ran::of(&mut folder.command(&opt, &passes)).ok();
            let lower = ["-mllvm", random.choice(&back).unwrap(), &module, "-o", &object];
            Ran::of(&mut folder.command(&clang, &[&no_passes[..], &lower].concat())).ok();
            done += 1.0;
        }
        done / started.elapsed().as_secs_f64()
    };
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..JOBS).map(|job| scope.spawn(move || work(job))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}
