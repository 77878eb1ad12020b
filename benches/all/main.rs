//! `make bench`: each ratio beside its target. Both sides of a ratio are measured in turns, in this one run.
//!
//! Arguments name the topics to run. With none, all run.

mod advisor;
mod audit;
mod baselines;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/all/firmware/mod.rs"]
mod firmware;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/all/harness.rs"]
mod harness;
mod images;
mod measuring;
mod preset;
mod priors;
#[path = "../../tests/all/probes.rs"]
mod probes;
#[path = "../../tests/all/random_episodes.rs"]
mod random_episodes;
mod ratio;
mod score;
mod scripts;
mod soak;
mod spaces;
mod split;
mod tune;
mod tune_firmware;
mod tune_programs;
#[path = "../../tests/all/tune_targets.rs"]
mod tune_targets;

#[rustfmt::skip]
const TOPICS: &[(&str, fn())] = &[
    ("measuring", measuring::run),
    ("spaces", spaces::run),
    ("split", split::run),
    ("score", score::run),
    ("scripts", scripts::run),
    ("advisor", advisor::run),
    ("preset", preset::run),
    ("tune-search", tune::search),
    ("tune-x86", tune::x86),
    ("tune-thumb", tune::thumb),
    ("tune-thumb-quickly", tune::thumb_quickly),
    ("tune-rv32", tune::rv32),
    ("tune-builds", tune_programs::builds),
    ("tune-zlib", tune_programs::zlib),
    ("tune-csmith", tune_programs::csmith),
];

/// These take many minutes, and run only when named.
const LONG_RUNS: &[(&str, fn())] = &[
    ("audit", audit::run),
    ("baselines", baselines::run),
    ("images", images::run),
    ("soak", soak::run),
    ("tune-earned", tune::earned),
    ("tune-firmware", tune_firmware::run),
    ("tune-priors", priors::run),
    ("tune-projects", tune_firmware::projects),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let topics = TOPICS.iter().chain(LONG_RUNS.iter().filter(|_| !wanted.is_empty()));
    for (name, run) in topics.filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        println!("\n{name}");
        run();
    }
}
