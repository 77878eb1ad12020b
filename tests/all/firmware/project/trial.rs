//! Takes a project through its stock build and through irgym's three commands.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::build::Toolchain;
use super::report::{Finding, Report};
use super::sources::{Project, generate};
use crate::firmware::check::compare_images;
use crate::firmware::machine::{Build, RUNTIME, assembly, emulate, succeed};
use crate::firmware::runner::each_seed;
use crate::firmware::{Check, Level, Recipe, offered};

/// A search keeps only what wins, so it is short, and the random recipe does the rest.
const SEARCH: [&str; 4] = ["--evaluations", "4", "--jobs", "1"];

pub struct Tools {
    irgym: PathBuf,
    home: PathBuf,
    /// LLVM's `bin` folder.
    llvm: PathBuf,
    runtimes: Mutex<HashMap<String, TempDir>>,
}

impl Tools {
    pub fn new(irgym: &Path, home: &Path, llvm: &Path) -> Self {
        Self { irgym: irgym.into(), home: home.into(), llvm: llvm.into(), runtimes: Mutex::default() }
    }

    /// Puts the runtime in a project's folder, as objects that irgym has not seen compiled.
    fn add_runtime(&self, toolchain: Toolchain, folder: &Path) {
        let compile = |compiler: &String| {
            let folder = TempDir::new().expect("a temporary folder can be made");
            write(folder.path(), "board.c", RUNTIME[..4].concat());
            write(folder.path(), "kernel.S", assembly(toolchain.target));
            let line = format!("{compiler} -w -O1 -ffreestanding -DHAS_LIBGCC -c board.c kernel.S");
            succeed(Command::new("sh").args(["-c", &line]).current_dir(&folder))
                .unwrap_or_else(|error| panic!("cannot compile the runtime with {toolchain}: {error}"));
            folder
        };
        let mut runtimes = self.runtimes.lock().unwrap();
        let runtime = runtimes.entry(toolchain.compiler(&self.llvm)).or_insert_with_key(compile);
        for name in ["board.o", "kernel.o"] {
            fs::copy(runtime.path().join(name), folder.join(name)).expect("the folder is writable");
        }
    }
}

fn write(folder: &Path, name: &str, text: impl AsRef<[u8]>) {
    fs::write(folder.join(name), text).expect("the folder is writable");
}

/// A seed that fails is printed at once, and leaves its folder behind.
pub fn run(tools: &Tools, seeds: impl IntoIterator<Item = u64>, threads: usize) -> Report {
    Report(each_seed(seeds, threads, |seed| {
        let (trial, mut finding) = (Trial::new(tools, seed), Finding { seed, ..Finding::default() });
        if let Err(failure) = trial.check(&mut finding) {
            eprintln!("seed {seed} fails, and is kept in {}: {failure}", trial.root.keep().display());
            finding.failure = Some(failure);
        }
        finding
    }))
}

/// How a project's stock build differs once one of its files is edited. This shows that the checks can fail.
pub fn after_edit(tools: &Tools, seed: u64, file: &str, edit: impl Fn(&str) -> String) -> Option<(Check, String)> {
    let mut trial = Trial::new(tools, seed);
    let (stock, _) = trial.build("stock", "").unwrap();
    trial.project.files.insert(file.into(), edit(&trial.project.files[file]));
    compare_images(&stock, &trial.build("edited", "").unwrap().0)
}

struct Trial<'a> {
    tools: &'a Tools,
    project: Project,
    root: TempDir,
}

impl<'a> Trial<'a> {
    fn new(tools: &'a Tools, seed: u64) -> Self {
        let root = TempDir::with_prefix(format!("irgym-project-{seed}-")).expect("a temporary folder can be made");
        Self { tools, project: generate(seed, &tools.llvm), root }
    }

    fn command(&self, program: impl AsRef<Path>, folder: &Path) -> Command {
        let mut command = Command::new(program.as_ref());
        // An outer make would hand down its variables and its job server.
        command.current_dir(folder).env("IRGYM_HOME", &self.tools.home).env_remove("MAKEFLAGS");
        command
    }

    /// Builds in a folder of this name, or links again if it has been built in. `options` are those of `irgym cc`.
    ///
    /// The text is what the build said.
    fn build(&self, name: &str, options: &str) -> Result<(Build, String), String> {
        let (folder, toolchain) = (self.root.path().join(name), self.project.plan.toolchain);
        if fs::create_dir(&folder).is_ok() {
            self.project.files.iter().for_each(|(name, text)| write(&folder, name, text));
            self.tools.add_runtime(toolchain, &folder);
        } else {
            fs::remove_file(folder.join("image")).ok();
        }
        let launcher = (!options.is_empty()).then(|| format!("LAUNCHER='{}' cc {options}", self.tools.irgym.display()));
        let said = succeed(self.command("make", &folder).arg("-s").args(launcher))
            .map_err(|error| format!("the build in `{name}` fails: {error}"))?;
        let image = fs::read(folder.join("image")).expect("make built the image");
        Ok((Build { object: Vec::new(), image, log: emulate(&folder, toolchain.target) }, said))
    }

    fn check(&self, finding: &mut Finding) -> Result<(), String> {
        let (stock, _) = self.build("stock", "")?;
        if !stock.log.contains("output ends") {
            finding.is_unusable = true;
            return Ok(());
        }
        let same = |what: &str, build: &Build| match compare_images(&stock, build) {
            Some((check, seen)) => Err(format!("{what} differs in {check:?}: {seen}")),
            None => Ok(()),
        };
        same("the recorded image", &self.build("recorded", "--record ../record")?.0)?;

        let outcome = self.tune()?;
        let count = |list: &str| outcome["image"][list].as_array().map_or(0, Vec::len);
        (finding.merged, finding.apart) = (count("tuned"), count("untuned"));
        finding.is_tuned = outcome["image"]["is_tuned"] == true;
        finding.refusal = outcome["image"]["obstacle"].as_str().map(|why| format!("no file could be tuned: {why}"));
        let (rebuilt, _) = self.build("rebuilt", "--strict --recipe ../tuned/recipe.json")?;
        let made = if finding.is_tuned { "tuned" } else { outcome["image"]["baseline"].as_str().unwrap_or_default() };
        same(&format!("the rebuilt image ({made})"), &rebuilt)?;
        let (before, after) = (self.flash("stock"), self.flash("rebuilt"));
        let typed = &outcome["stock"][outcome["image"]["typed"].as_str().unwrap_or_default()];
        if *typed != before || outcome["best"] != after || after > before {
            return Err(format!("{before} bytes became {after}, and the report has {typed} and {}", outcome["best"]));
        }
        if finding.refusal.is_some() { Ok(()) } else { self.check_random_recipe(&stock, finding) }
    }

    fn tune(&self) -> Result<Json, String> {
        let mut command = self.command(&self.tools.irgym, self.root.path());
        let output = command.args(["tune", "record", "-o", "tuned", "--json"]).args(SEARCH).output();
        let output = output.expect("irgym starts");
        let outcome = serde_json::from_slice(&output.stdout).ok().filter(|_| output.status.success());
        outcome.ok_or_else(|| format!("irgym tune fails: {}", String::from_utf8_lossy(&output.stderr).trim()))
    }

    /// The text and data of a folder's image, by stock `llvm-size`.
    fn flash(&self, name: &str) -> u64 {
        let mut command = self.command(self.tools.llvm.join("llvm-size"), &self.root.path().join(name));
        let table = String::from_utf8(command.arg("image").output().expect("llvm-size starts").stdout).unwrap();
        table.split_whitespace().filter_map(|word| word.parse::<u64>().ok()).take(2).sum()
    }

    fn check_random_recipe(&self, stock: &Build, finding: &mut Finding) -> Result<(), String> {
        let tuned = fs::read(self.root.path().join("tuned/recipe.json")).expect("irgym tune wrote a recipe");
        let mut stored: Json = serde_json::from_slice(&tuned).expect("a recipe is JSON");
        let choices = offered(stored["files"][0]["target"].as_str().expect("a recipe has a target"), Level::Oz);
        let recipe = Recipe::random(&self.project.functions, &choices, &mut Rng::with_seed(!finding.seed));
        let mut link = |recipe: &Recipe| {
            let ((module, functions), file) = (recipe.grouped(), &mut stored["files"][0]);
            // Choices are applied only if they are said to beat the baseline.
            (file["module"], file["functions"], file["best"]) = (json!(module), json!(functions), json!(0));
            write(self.root.path(), "random.json", stored.to_string());
            self.build("rebuilt", "--recipe ../random.json")
        };
        let (build, said) = link(&recipe)?;
        let Some((check, mut seen)) = compare_images(stock, &build) else {
            finding.refusal = said.split_once("built as without irgym: ").map(|(_, why)| why.trim().into());
            finding.has_random_image = finding.refusal.is_none() && build.image != stock.image;
            return Ok(());
        };
        let recipe = recipe.shrunk(|smaller| {
            let found = link(smaller).ok().and_then(|(build, _)| compare_images(stock, &build));
            found.filter(|(failed, _)| *failed == check).map(|(_, now)| seen = now).is_some()
        });
        link(&recipe)?;
        Err(format!("the image differs in {check:?}: {seen}, with {recipe}"))
    }
}
