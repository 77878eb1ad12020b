//! Programs that `tune` and `cc` once miscompiled. Each test asks the same of clang's object as of irgym's.

use serde_json::{Value as Json, json};

use crate::forced::force;
use crate::harness::{Folder, RV32, Ran, THUMB, X86, assert_says, case};
use crate::tune::{flash, tune};
use crate::tune_targets::MACHINES;

const CORTEX_M4: &[&str] = &["--target=thumbv7em-none-eabi"];

/// A folder with the files of one case.
fn project(name: &str) -> Folder {
    let folder = Folder::new();
    for entry in std::fs::read_dir(case(&format!("wrong_code/{name}"))).unwrap() {
        let entry = entry.unwrap();
        folder.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    folder
}

/// Tunes into `out`, from nothing, and returns the recipe.
#[track_caller]
fn search(folder: &Folder, arguments: &[&str], flags: &[&str]) -> Json {
    tune(folder, &[arguments, &["--fresh", "--evaluations", "20", "--no-prune", "--"], flags]);
    serde_json::from_slice(&folder.read("out/recipe.json")).unwrap()
}

/// The objects of one source: clang's, a short search's, and one for each pair of module's and functions' choices.
#[track_caller]
fn objects(folder: &Folder, source: &str, flags: &[&str], forced: &[(Json, Json)]) -> Vec<String> {
    folder.llvm("clang", &[flags, &["-Oz", "-c", source, "-o", "clang.o"]].concat());
    let searched = &search(folder, &[source], flags)["files"][0];
    let mut objects = vec!["clang.o".into(), format!("out/{}", searched["object"].as_str().unwrap())];
    for (index, (module, functions)) in forced.iter().enumerate() {
        let object = format!("forced-{index}.o");
        force(folder, &[source], searched["target"].as_str().unwrap(), module.clone(), functions.clone());
        folder.irgym(&[&["cc", "--recipe", "recipe.json", "-c", source, "-o", &object], flags].concat()).ok();
        objects.push(object);
    }
    objects
}

fn for_module(choice: &str) -> (Json, Json) {
    (json!([choice]), json!({}))
}

fn for_function(name: &str, choices: &[&str]) -> (Json, Json) {
    (json!([]), json!({ name: choices }))
}

/// Links each object with the case's `main.c`. The program must succeed, and print `output`.
#[track_caller]
fn assert_each_runs(folder: &Folder, flags: &[&str], objects: &[String], output: &str) {
    let machine = MACHINES.iter().find(|machine| machine.flags == flags).unwrap();
    folder.llvm("clang", &[flags, &["-Oz", "-c", "main.c"]].concat());
    for object in objects {
        assert_eq!(
            machine.run(folder, &["main.o", object], 20),
            (Some(0), output.into()),
            "{}: {object}",
            machine.name
        );
    }
}

fn disassembly(folder: &Folder, file: &str) -> String {
    folder.llvm("llvm-objdump", &["-d", file])
}

fn functions_in(folder: &Folder, object: &str, section: &str) -> Vec<String> {
    let symbols = folder.llvm("llvm-objdump", &["-t", object]);
    let rows = symbols.lines().filter(|row| row.contains(&format!(" F {section}\t")));
    rows.map(|row| row.split_whitespace().next_back().unwrap().into()).collect()
}

#[test]
fn a_naked_callee_may_change_any_scratch_register() {
    for flags in [X86, RV32] {
        let folder = project("ipra_naked");
        let objects = objects(&folder, "send.c", flags, &[for_module("llc:-enable-ipra=1")]);
        assert_each_runs(&folder, flags, &objects, "");
    }
}

#[test]
fn a_long_double_result_reaches_its_caller() {
    let folder = project("ipra_long_double");
    let objects = objects(&folder, "total.c", X86, &[for_module("llc:-enable-ipra=1")]);
    assert_each_runs(&folder, X86, &objects, "7.5\n");
}

#[test]
fn twin_functions_each_pass_their_own_address() {
    let folder = project("mergefunc_self_address");
    let objects = objects(&folder, "poll.c", THUMB, &[for_module("after:mergefunc")]);
    assert_each_runs(&folder, THUMB, &objects, "");
}

#[test]
fn the_back_ends_own_call_reaches_a_static_memset() {
    let folder = project("convention_static_memset");
    let forced = for_function("memset", &["inline:never", "convention:preserve_none"]);
    let objects = objects(&folder, "boot.c", &[X86, &["-ffreestanding"]].concat(), &[forced]);
    assert_each_runs(&folder, X86, &objects, "");
}

#[test]
fn a_narrow_index_still_wraps_when_an_old_recipe_is_replayed_or_resumed() {
    let folder = project("gep_offset_wrap");
    let mut objects = objects(&folder, "ring.c", X86, &[for_module("late:separate-const-offset-from-gep")]);
    folder.write("resumed/recipe.json", folder.read("recipe.json"));
    folder.irgym(&[&["tune", "ring.c", "-o", "resumed", "--evaluations", "4", "--no-prune", "--"], X86].concat()).ok();
    objects.push("resumed/ring.o".into());
    assert_each_runs(&folder, X86, &objects, "143 3 36 256\n");
}

#[test]
fn an_interrupt_handler_restores_the_scratch_register_of_a_tail_call() {
    let (folder, flags) = (project("outliner_interrupt_t1"), [RV32, &["-mno-relax"]].concat());
    for object in objects(
        &folder,
        "uart.c",
        &flags,
        &[for_module("opt:-inline-threshold=40"), for_module("llc:-outliner-benefit-threshold=2")],
    ) {
        let code = disassembly(&folder, &object);
        assert!(!code.contains("auipc\tt1") || code.contains("lw\tt1"), "{code}");
    }
}

#[test]
fn a_tail_call_to_outlined_code_overwrites_nothing_that_it_reads() {
    let (folder, flags) = (project("outliner_tail_call_t1"), [RV32, &["-mno-relax"]].concat());
    let forced = for_function("relay", &["inline:always"]);
    for object in objects(&folder, "relay.c", &flags, &[forced]) {
        folder.llvm("clang", &[&flags[..], &["-Oz", "-c", "main.c"]].concat());
        assert_eq!(MACHINES[2].run(&folder, &["main.o", &object], 20).0, Some(0), "{object}");
    }
}

#[test]
fn nomerge_calls_stay_apart() {
    for flags in [THUMB, RV32] {
        let folder = project("nomerge_calls_merged");
        for object in objects(&folder, "checks.c", flags, &[for_module("late:stable-gvn-sink")]) {
            let relocations = folder.llvm("llvm-objdump", &["-r", &object]);
            assert_eq!(relocations.matches(" fault\n").count(), 4, "{relocations}");
        }
    }
}

#[test]
fn a_constant_neither_leaves_a_named_section_nor_enters_one() {
    let (folder, forced) = (project("promote_section"), [for_module("llc:-arm-promote-constant=1")]);
    for object in objects(&folder, "gains.c", CORTEX_M4, &forced) {
        let sections = folder.llvm("llvm-size", &["-A", &object]);
        assert!(sections.lines().any(|row| row.split_whitespace().take(2).eq([".calibration", "16"])), "{sections}");
    }
    for object in objects(&folder, "setup.c", CORTEX_M4, &forced) {
        assert!(!folder.llvm("llvm-readelf", &["-p", ".init.text", &object]).contains("uart0"), "{object}");
    }
}

#[test]
fn the_linker_can_still_drop_unused_tables() {
    let folder = project("merged_constants_defeat_gc");
    let flags = [RV32, &["-ffunction-sections", "-fdata-sections"]].concat();
    let linked = |object: &String| {
        folder.llvm("ld.lld", &["--gc-sections", "-e", "pixel", object, "-o", "image"]);
        flash(&folder, "image")
    };
    let objects = objects(&folder, "tables.c", &flags, &[for_module("llc:-global-merge-on-const=1")]);
    let sizes: Vec<_> = objects.iter().map(linked).collect();
    assert!(sizes.iter().all(|&size| size <= sizes[0]), "{objects:?} link to {sizes:?} bytes");
}

#[test]
fn code_for_ram_is_not_inlined_into_flash() {
    let folder = project("ramfunc_inlining");
    let forced = [
        for_function("run", &["inline:always"]),
        (json!([]), json!({ "flash_erase": ["inline-call:run"], "flash_mass_erase": ["inline-call:run"] })),
        for_module("opt:-inline-threshold=120"),
    ];
    for object in objects(&folder, "inlined.c", CORTEX_M4, &forced) {
        assert_eq!(functions_in(&folder, &object, ".ramfunc"), ["run"], "{object}");
    }
}

#[test]
fn code_for_ram_gains_no_call_into_flash() {
    let folder = project("ramfunc_inlining");
    let forced = [
        for_function("unlock", &["inline:never"]),
        for_function("flash_write", &["keep-call:unlock"]),
        for_module("opt:-inline-threshold=-10"),
    ];
    for object in objects(&folder, "kept.c", CORTEX_M4, &forced) {
        assert_eq!(functions_in(&folder, &object, ".text"), [""; 0], "{object}");
    }
}

#[test]
fn bitcode_for_a_core_without_compressed_instructions_links_to_none() {
    let (folder, flags) = (project("bitcode_gains_rvc"), ["--target=riscv32-unknown-elf", "-march=rv32im"]);
    folder.llvm("clang", &[&flags[..], &["-Oz", "-c", "lib.s", "app.c"]].concat());
    folder.llvm("clang", &[&flags[..], &["-Oz", "-emit-llvm", "-c", "app.c"]].concat());
    // Only the bitcode says which core it is for.
    let triple = &search(&folder, &["app.bc"], &[])["files"][0]["target"];
    force(&folder, &["app.bc"], triple.as_str().unwrap(), json!(["registers:0"]), json!({}));
    folder.irgym(&["cc", "--recipe", "recipe.json", "-c", "app.bc", "-o", "forced.o"]).ok();
    for object in ["app.o", "out/app.o", "forced.o"] {
        folder.llvm("ld.lld", &[object, "lib.o", "-o", "image"]);
        let code = disassembly(&folder, "image");
        let encodings = code.lines().filter_map(|line| line.strip_prefix(' ')?.split_whitespace().nth(1));
        assert_eq!(encodings.map(str::len).min(), Some(8), "{object}: {code}");
    }
}

#[test]
fn a_tried_pass_is_not_applied_after_a_header_changes_the_code() {
    let folder = project("stale_recipe_unnoticed");
    let mut recipe = search(&folder, &["publish.c"], THUMB);
    // This pass is right for a relaxed store.
    recipe["files"][0]["module"] = json!(["try:function(lower-atomic)"]);
    folder.write("recipe.json", recipe.to_string());
    folder.write("config.h", "#define ORDER __ATOMIC_SEQ_CST\n");
    folder.llvm("clang", &[THUMB, &["-Oz", "-c", "publish.c", "-o", "clang.o"]].concat());
    folder.irgym(&[&["cc", "--recipe", "recipe.json", "-c", "publish.c"], THUMB].concat()).ok();
    for object in ["clang.o", "publish.o"] {
        assert_eq!(disassembly(&folder, object).matches("dmb").count(), 2, "{object}");
    }
}

#[test]
fn a_whole_program_keeps_a_handler_that_overrides_a_weak_one() {
    let (folder, flags) =
        (project("whole_program_drops_handler"), ["--target=thumbv7m-none-eabi", "-ffunction-sections"]);
    let link = [&flags[..], &["-nostdlib", "-fuse-ld=lld", "-Wl,--gc-sections,-e,main", "startup.s"]].concat();
    let build = format!("$CC {} $OBJ -o $OUT", link.join(" "));
    search(&folder, &["app.c", "--whole-program", "--export", "main", "--build", &build], &flags);
    for inputs in [&["-Oz", "-flto", "app.c"][..], &["out/program.o"]] {
        folder.llvm("clang", &[&link, inputs, &["-o", "image"]].concat());
        assert_says(&folder.llvm("llvm-nm", &["image"]), &["T SysTick_Handler"]);
    }
}

#[test]
fn a_whole_program_keeps_its_own_memcpy_for_the_back_end() {
    for define in ["-DCALLS", "-UCALLS"] {
        let (folder, flags) = (project("whole_program_memcpy"), [RV32, &["-ffreestanding", define]].concat());
        search(&folder, &["main.c", "string.c", "--whole-program", "--export", "main"], &flags);
        for inputs in [&["-Oz", "-flto", "main.c", "string.c"][..], &["out/program.o"]] {
            folder.llvm("clang", &[&flags, inputs, &["-nostdlib", "-fuse-ld=lld", "start.s", "-o", "image"]].concat());
            let ran = Ran::of(&mut folder.command("timeout", &["20", "qemu-riscv32", "./image"]));
            assert_eq!(ran.status, Some(0), "{define} {inputs:?}");
        }
    }
}

#[test]
fn a_whole_program_keeps_a_table_that_it_reaches_through_start_and_stop() {
    let folder = project("whole_program_section_table");
    search(&folder, &["main.c", "cmds.c", "--whole-program", "--export", "main"], X86);
    for inputs in [&["-Oz", "-flto", "main.c", "cmds.c"][..], &["out/program.o"]] {
        assert_eq!(MACHINES[0].run(&folder, inputs, 20), (Some(0), "2 commands\n".into()), "{inputs:?}");
    }
}
