//! Real firmware images, recorded, tuned and rebuilt, against the best of four stock builds.
//!
//! `IMAGES` names the ones to build, and `BUDGET` is the time for tuning each. `BUDGET=0` makes only the stock builds.
//! No portfolio, and no weight of a choice, may be drawn from these images.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::harness::{Ran, llvm, root};
use crate::ratio::{Target, medians, report, report_times, time};
use crate::tune::{JOBS, candidates_a_second, irgym, percent_under};

const STOCK: [&str; 4] = ["gcc", "gcc-lto", "clang", "clang-lto"];
/// The cores that have a target of their own.
const CORES: [&str; 3] = ["Cortex-M0", "Cortex-M4", "RV32"];
const TIMED_BUILDS: usize = 3;
/// From this size on, the search's speed is compared with a loop of links.
const LARGE_BYTES: u64 = 50_000;

struct Image<'a> {
    name: &'a str,
    /// Build tools split a launcher at spaces, so this is no `Folder`.
    scratch: tempfile::TempDir,
}

impl Image<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn step(&self, step: &str, launcher: &[&str]) -> String {
        let mut command = Command::new(root("scripts/image"));
        Ran::of(command.args([step, self.name]).arg(self.path("project")).args(launcher)).ok()
    }

    /// Builds from fresh sources. The time leaves out fetching and configuring.
    fn build(&self, launcher: &[&str]) -> Duration {
        if self.path("project").exists() {
            std::fs::remove_dir_all(self.path("project")).unwrap();
        }
        self.step("prepare", launcher);
        time(|| self.step("build", launcher))
    }

    fn build_stock(&self, build: &str) -> Duration {
        self.build(&[&root("benches/images/stock"), build])
    }

    /// On every core, if links scaled perfectly. The project must have been built with clang's LTO.
    fn links_a_second(&self) -> f64 {
        let build = || time(|| self.step("build", &[&root("benches/images/stock"), "clang-lto"]));
        let link = || {
            let images = ["project/image.elf", "project/build/image.elf"].map(|name| self.path(name));
            images.iter().filter(|image| image.exists()).for_each(|image| std::fs::remove_file(image).unwrap());
            build()
        };
        let [linking, idle] = medians(TIMED_BUILDS, link, build);
        JOBS as f64 / (linking - idle).as_secs_f64()
    }

    /// The allocated sections that have contents, as `llvm-readobj` lists them.
    fn flash(&self) -> u64 {
        let mut list = Command::new(llvm("llvm-readobj"));
        let files = Ran::of(list.args(["-S", "--elf-output-style=JSON"]).arg(self.path("project/image.elf"))).json();
        let sections = files[0]["Sections"].as_array().unwrap().iter().map(|entry| &entry["Section"]);
        let stored = sections.filter(|it| it["Flags"]["Value"].as_u64().unwrap() & 2 != 0 && it["Type"]["Value"] != 8);
        stored.map(|section| section["Size"].as_u64().unwrap()).sum()
    }

    /// The least flash of the stock builds, and what they all print when checked.
    fn stock(&self) -> (u64, String) {
        let builds = STOCK.map(|build| {
            self.build_stock(build);
            (self.flash(), self.step("check", &[]))
        });
        let sizes: Vec<_> = STOCK.iter().zip(&builds).map(|(build, (bytes, _))| format!("{build} {bytes}")).collect();
        println!("  {}: {}", self.name, sizes.join(", "));
        assert!(builds.iter().all(|build| build.1 == builds[0].1), "the stock builds differ: {builds:?}");
        builds.into_iter().min().unwrap()
    }

    /// The flash of the rebuilt image, which must have the reported size and print `expected`.
    fn tuned(&self, budget: &str, expected: &str) -> u64 {
        let [record, tuned, recipe] =
            ["record", "tuned", "tuned/recipe.json"].map(|name| self.path(name).display().to_string());
        let (irgym, options) = (irgym(), ["--json", "-j", "2", "--budget", budget]);
        self.build(&[&irgym, "cc", "--record", &record]);
        let outcome = Ran::of(Command::new(&irgym).args(["tune", &record, "-o", &tuned]).args(options)).json();
        println!("    irgym's own stock builds: {}", outcome["stock"]);
        println!("    {} evaluations, fully pruned: {}", outcome["evaluations"], outcome["pruned"]);

        let rebuild = || self.build(&[&irgym, "cc", "--recipe", &recipe]);
        rebuild();
        let bytes = self.flash();
        assert_eq!(outcome["best"].as_f64(), Some(bytes as f64), "the rebuilt {} is not as reported", self.name);
        assert_eq!(self.step("check", &[]), expected, "the tuned {} behaves differently", self.name);
        let times = medians(TIMED_BUILDS, rebuild, || self.build_stock("clang-lto"));
        report_times(&format!("{}: rebuild / clang -Oz -flto", self.name), times, Target::AtMost(2.0));
        if bytes >= LARGE_BYTES {
            let (ours, stock) = (candidates_a_second(&outcome), self.links_a_second());
            let what = format!("{}: candidates a second / a loop of -flto links", self.name);
            report(&what, ours / stock, Target::AtLeast(10.0), &format!("{ours:.1} / {stock:.2}"));
        }
        bytes
    }
}

pub fn run() {
    Ran::of(Command::new(root("scripts/toolchain")).arg("boards")).ok();
    let budget = std::env::var("BUDGET").unwrap_or_else(|_| "5m".into());
    let list = Ran::of(Command::new(root("scripts/image")).arg("list")).ok();
    let mut images: Vec<_> = list.lines().map(|line| line.split(' ').collect::<Vec<_>>()).collect();
    if let Ok(wanted) = std::env::var("IMAGES") {
        let find = |name| images.iter().find(|row| row[0] == name).unwrap_or_else(|| panic!("no image is {name}"));
        images = wanted.split_whitespace().map(find).cloned().collect();
    }

    let mut by_core = BTreeMap::<_, Vec<_>>::new();
    for row in &images {
        let (image, core) = (Image { name: row[0], scratch: tempfile::tempdir().unwrap() }, row[1]);
        let (stock, expected) = image.stock();
        if budget != "0" {
            let tuned = image.tuned(&budget, &expected);
            let ratio = tuned as f64 / stock as f64;
            let what = format!("{}, {core}, {}: percent under the best stock build", image.name, row[2]);
            report(&what, percent_under(&[ratio]), Target::AtLeast(0.0), &format!("{tuned} from {stock}"));
            by_core.entry(core).or_default().push(ratio);
        }
    }
    let mean = |of: &str, ratios: &[f64], least| {
        let detail = format!("{} images, {budget} each", ratios.len());
        report(&format!("{of}: percent under, geometric mean"), percent_under(ratios), Target::AtLeast(least), &detail);
    };
    for (core, ratios) in by_core.iter().filter(|(core, _)| CORES.contains(core)) {
        mean(core, ratios, 5.0);
    }
    if !by_core.is_empty() {
        mean("all images", &by_core.into_values().flatten().collect::<Vec<_>>(), 8.0);
    }
}
