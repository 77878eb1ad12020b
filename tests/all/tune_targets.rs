//! The targets on which tuned programs are run: the host, and bare-metal Arm and RISC-V under qemu-user.

use std::process::Command;

use irgym::Level;
use serde_json::{Value as Json, json};

use crate::harness::{Folder, RV32, Ran, THUMB, X86, case, llvm};

pub struct Machine {
    pub name: &'static str,
    pub flags: &'static [&'static str],
    emulator: Option<&'static str>,
}

pub const MACHINES: [Machine; 3] = [
    Machine { name: "x86-64", flags: X86, emulator: None },
    Machine { name: "Thumb", flags: THUMB, emulator: Some("qemu-arm") },
    Machine { name: "RV32", flags: RV32, emulator: Some("qemu-riscv32") },
];

impl Machine {
    /// Links the objects and runs them. The result is the exit status, which is 124 after `seconds`, and the output.
    pub fn run(&self, folder: &Folder, objects: &[&str], seconds: u32) -> (Option<i32>, String) {
        let runtime = format!("bare-{}.o", self.name);
        if self.emulator.is_some() && !folder.names().contains(&runtime) {
            let flags = ["-O1", "-ffreestanding", "-fomit-frame-pointer", "-c", &case("tune/bare.c"), "-o", &runtime];
            folder.llvm("clang", &[self.flags, &flags].concat());
        }
        match self.emulator {
            Some(_) => folder.llvm("ld.lld", &[objects, &[&runtime, "-o", "program"]].concat()),
            None => folder.llvm("clang", &[objects, &["-fuse-ld=lld", "-o", "program"]].concat()),
        };
        let seconds = seconds.to_string();
        let words: Vec<_> = [&*seconds].into_iter().chain(self.emulator).chain(["./program"]).collect();
        let ran = Ran::of(&mut folder.command("timeout", &words));
        (ran.status, ran.stdout)
    }
}

/// Replaces a recipe's choices with random ones of those that the search may try, whatever they do to the size.
pub fn scramble(folder: &Folder, recipe: &str, random: &mut fastrand::Rng) {
    let mut json: Json = serde_json::from_slice(&folder.read(recipe)).unwrap();
    let objects = std::path::Path::new(&folder.path(recipe)).with_file_name("");
    for file in json["files"].as_array_mut().unwrap() {
        let choices = irgym_tune::searched_choices(file["target"].as_str().unwrap(), Level::Oz);
        let own = |choice: &&irgym_tune::Choice| !matches!(choice.kind(), "before" | "after");
        let ours = ["registers", "layout", "frequencies", "rebase", "constants"];
        let mut draw = |is_module: bool| -> Vec<String> {
            let allowed = choices.iter().filter(|choice| is_module || own(choice));
            let mut drawn = Vec::new();
            for choice in allowed {
                // irgym's own passes have no other users to find their faults, so they are drawn more often.
                let is_ours = ours.contains(&choice.kind());
                if random.u32(..if is_ours { 3 } else { 40 }) == 0 {
                    drawn.push(choice.to_string().replace('*', &random.u32(1..1000).to_string()));
                }
            }
            let inlining = ["inline:always", "inline:never"].get(random.usize(..5)).filter(|_| !is_module);
            drawn.extend(inlining.map(ToString::to_string));
            drawn
        };
        let mut symbols = Command::new(llvm("llvm-nm"));
        symbols.args(["--defined-only", "-j"]).arg(objects.join(file["object"].as_str().unwrap()));
        file["functions"] = Ran::of(&mut symbols).ok().lines().map(|name| (name, json!(draw(false)))).collect();
        file["module"] = json!(draw(true));
    }
    folder.write(recipe, json.to_string());
}
