//! Recording a build, tuning its image and rebuilding it, with real compilers, build systems and QEMU.

mod bad_input;
mod build_systems;
mod firmware;
mod links;
mod options;
mod room;
mod routines;

use serde_json::Value as Json;

use crate::harness::{Folder, IRGYM, Ran, case, llvm};

const GCC: &str = "arm-none-eabi-gcc";
const QEMU: &str = "qemu-system-arm -M mps2-an385 -display none -serial none -monitor none -chardev stdio,id=out \
    -semihosting-config enable=on,target=native,chardev=out -kernel";
/// What `tests/cases/image` prints.
const PRINTED: &str = "version 7\norder 123\nchecksum 982177364\nsums 1084\ndivider 143\nram 1\nwrapped 1012\n\
    assembly 12\nscript 42\n";
const RECORD: &str = "--record recorded";
const STRICT: &str = "--strict --recipe tuned/recipe.json";
const LENIENT: &str = "--recipe tuned/recipe.json";

/// A copy of `tests/cases/image`.
fn firmware() -> Folder {
    let folder = Folder::new();
    Ran::of(&mut folder.command("cp", &["-r", &case("image/."), "."])).ok();
    folder
}

/// A program for this machine, of `main.c` and `sum.c`. It prints 285.
fn native() -> Folder {
    let folder = Folder::new();
    folder.write("main.c", "#include <stdio.h>\nint sum(int);\nint main(void) { printf(\"%d\\n\", sum(10)); }\n");
    folder.write("sum.c", "int sum(int n) { int s = 0; while (n--) s += n * n; return s; }\n");
    folder
}

impl Folder {
    /// A line of the shell, in which `irgym` and LLVM's tools are on the path.
    fn shell(&self, line: &str) -> Ran {
        let folders = [IRGYM, &llvm("ld.lld")].map(|tool| tool.rsplit_once('/').unwrap().0.to_owned());
        let path = format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap());
        let mut command = self.command("bash", &["-ec", line]);
        command.env("PATH", path).env("CCACHE_DIR", self.path("ccache")).env_remove("MAKEFLAGS");
        let ran = Ran::of(command.env_remove("CC").env_remove("CXX"));
        assert!(!ran.stderr.contains("panicked") && !self.has_temporaries(), "{line}: {}", ran.stderr);
        ran
    }

    fn make(&self, task: &str, compiler: &str, variables: &str) -> Ran {
        self.shell(&format!("make -s -j2 CC='irgym cc {task} {compiler}' {variables}"))
    }

    #[track_caller]
    fn tune_record(&self, more: &str) -> Json {
        let budget = if more.contains("--evaluations") { "" } else { "--evaluations 1" };
        self.shell(&format!("irgym tune recorded -o tuned --json --no-prune -j 2 {budget} {more}")).json()
    }

    fn edit_recipe(&self, edit: impl FnOnce(&mut Json)) {
        let mut recipe = serde_json::from_slice(&self.read("tuned/recipe.json")).unwrap();
        edit(&mut recipe);
        self.write("tuned/recipe.json", recipe.to_string());
    }

    /// Has the recipe merge the files, whether or not a short search found that to win.
    fn insist_on_merging(&self) {
        self.edit_recipe(|recipe| recipe["files"][0]["best"] = 0.into());
    }

    #[track_caller]
    fn emulate(&self) -> String {
        self.shell(&format!("timeout 60 {QEMU} app.elf")).ok()
    }

    fn flash(&self, image: &str) -> i64 {
        let (text, data) = self.llvm_size(image);
        text + data
    }

    /// Whether an image has the symbol as a global one.
    fn exports(&self, image: &str, name: &str) -> bool {
        self.llvm("llvm-nm", &["-gj", "--defined-only", image]).lines().any(|line| line == name)
    }
}

#[track_caller]
fn assert_quiet(ran: Ran) {
    assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{}", ran.stdout);
}

#[track_caller]
fn why_untuned<'a>(outcome: &'a Json, source: &str) -> &'a str {
    let untuned = outcome["image"]["untuned"].as_array().unwrap().iter().find(|file| file["source"] == source);
    untuned.unwrap_or_else(|| panic!("{source} is tuned: {outcome:#}"))["why"].as_str().unwrap()
}

fn is_tuned(outcome: &Json, source: &str) -> bool {
    outcome["image"]["tuned"].as_array().unwrap().contains(&source.into())
}
