//! `tests/cases/image`, whose output shows whether each thing that it leaves to the link still holds.

use super::*;
use crate::harness::assert_says;

#[test]
fn a_gcc_build_is_rebuilt_elsewhere_to_the_reported_size_and_still_runs() {
    let folder = firmware();
    folder.shell("make -s MORE=-DKEY=hunter2; mv app.elf stock; make -s clean").ok();
    assert_quiet(folder.make(RECORD, GCC, "MORE=-DKEY=hunter2"));
    assert!(folder.read("app.elf") == folder.read("stock"));
    folder.shell("make -s clean").ok();

    // In so small an image, LTO wins more by merging the start-up code than a short search does.
    let outcome = folder.tune_record(&format!("--keep startup.c --evaluations 24 --run '{QEMU} $BIN'"));
    let least = outcome["stock"].as_object().unwrap().values().map(|cost| cost.as_i64().unwrap()).min().unwrap();
    assert_eq!((&outcome["cost"], &outcome["validated"]), (&"ImageBytes".into(), &true.into()));
    assert_eq!(outcome["stock"]["own"], folder.flash("stock"));
    assert!(outcome["baseline"] == least && outcome["best"].as_i64().unwrap() < least, "{outcome:#}");
    for source in ["main.c", "early.c", "sum.c", "lib/util.c", "drivers/util.c", "drivers/timer.c"] {
        assert!(is_tuned(&outcome, source), "{outcome:#}");
    }
    assert_says(why_untuned(&outcome, "flash.c"), &["by the name of its file"]);
    assert_says(why_untuned(&outcome, "late.c"), &["constructors", "flash.o"]);
    assert_says(why_untuned(&outcome, "scale.c"), &["--wrap"]);
    for shared in ["tuned/recipe.json", "tuned/report.html"] {
        let text = String::from_utf8(folder.read(shared)).unwrap();
        assert!(!text.contains("hunter2") && !text.contains("my caf"), "{text}");
    }

    let elsewhere = firmware();
    elsewhere.write("tuned/recipe.json", folder.read("tuned/recipe.json"));
    assert_quiet(elsewhere.make(STRICT, GCC, "MORE=-DKEY=hunter2"));
    assert_eq!(outcome["best"], elsewhere.flash("app.elf"));
    assert_eq!(outcome["best"], folder.flash("tuned/image.elf"));
    assert_eq!(elsewhere.emulate(), PRINTED);
    assert_says(&String::from_utf8_lossy(&elsewhere.read("app.map")), &["whole.o", "flash.o"]);
    assert_says(&elsewhere.llvm("llvm-symbolizer", &["-e", "app.elf", "on_tick"]), &["drivers/timer.c:4"]);
    // The objects are still what other tools expect.
    assert_says(&elsewhere.shell("arm-none-eabi-nm libboard.a main.o").ok(), &["T checksum", "T main"]);
}

#[test]
fn each_compiler_linker_and_kind_of_archive_keeps_the_meaning() {
    let clang = "clang --target=thumbv7m-none-eabi";
    for (compiler, variables) in [
        (&*format!("ccache {GCC}"), "ARFLAGS=csrT"),
        (clang, "MORE_LINK=-fuse-ld=lld"),
        (clang, "MORE_LINK=-fuse-ld=lld ARFLAGS=csrT"),
    ] {
        let folder = firmware();
        assert_quiet(folder.make(RECORD, compiler, variables));
        folder.tune_record("");
        folder.insist_on_merging();
        // With dependency files, tuning has outdated the recorded objects.
        assert_quiet(folder.make(STRICT, compiler, variables));
        assert_eq!(folder.emulate(), PRINTED, "{compiler} {variables}");
        assert!(!folder.exports("app.elf", "checksum") && folder.exports("app.elf", "on_tick"));
    }
}

#[test]
fn a_recipe_can_make_each_stock_build_that_counts() {
    let folder = firmware();
    assert_quiet(folder.make(RECORD, GCC, ""));
    let outcome = folder.tune_record("");
    assert_eq!(outcome["stock"].as_object().unwrap().len(), 4, "{outcome:#}");
    for (name, cost) in outcome["stock"].as_object().unwrap() {
        folder.edit_recipe(|recipe| {
            recipe["image"]["baseline"] = name.as_str().into();
            recipe["files"][0]["best"] = recipe["files"][0]["baseline"].clone();
        });
        assert_quiet(folder.make(STRICT, GCC, "-B"));
        assert_eq!((cost.as_i64().unwrap(), &*folder.emulate()), (folder.flash("app.elf"), PRINTED), "{name}");
    }
}

#[test]
fn a_stock_build_that_drops_the_vector_table_does_not_count() {
    let folder = firmware();
    folder.shell("sed -i 's/, used))/))/' startup.c").ok();
    assert_quiet(folder.make(RECORD, GCC, ""));
    let outcome = folder.tune_record("");
    assert!(outcome["stock"].get("own -flto").is_none(), "{outcome:#}");
    assert_says(outcome["image"]["builds"][1]["uncounted"].as_str().unwrap(), &["does not keep vectors"]);
    assert_says(why_untuned(&outcome, "startup.c"), &[".vectors"]);
    assert_quiet(folder.make(STRICT, GCC, ""));
    assert_eq!(folder.emulate(), PRINTED);
}

#[test]
fn a_handler_in_a_library_outlives_the_dead_code_that_drew_it_in() {
    let folder = firmware();
    assert_quiet(folder.make(RECORD, GCC, ""));
    assert_eq!(why_untuned(&folder.tune_record("--keep calibrate"), "drivers/timer.c"), "--keep names it");
    folder.insist_on_merging();
    assert_quiet(folder.make(STRICT, GCC, ""));
    assert_eq!(folder.emulate(), PRINTED);
}

#[test]
fn a_function_that_the_script_places_by_name_stays_there() {
    let folder = firmware();
    folder.shell("sed -i 's/KEEP(\\*(.vectors))/& first = .; *(.text.divider)/' link.ld").ok();
    assert_quiet(folder.make(RECORD, GCC, ""));
    assert_says(why_untuned(&folder.tune_record(""), "drivers/util.c"), &[".text.divider"]);
    folder.insist_on_merging();
    assert_quiet(folder.make(STRICT, GCC, ""));
    assert_says(&folder.llvm("llvm-nm", &["app.elf"]), &["00000040 T first", "00000040 T divider"]);
}

#[test]
fn a_file_that_clang_cannot_compile_stays_gccs() {
    let folder = firmware();
    let nested =
        "int divider(int clock, int rate) { int over(int it) { return it / rate; } return over(clock) / 16 + 1; }";
    folder.write("drivers/util.c", nested);
    assert_quiet(folder.make(RECORD, GCC, ""));
    assert_says(why_untuned(&folder.tune_record(""), "drivers/util.c"), &["clang cannot compile it"]);
    folder.insist_on_merging();
    assert_quiet(folder.make(STRICT, GCC, ""));
    assert_eq!(folder.emulate(), PRINTED);
}

#[test]
fn after_an_edit_the_build_is_right_and_says_that_it_is_stale() {
    let folder = firmware();
    assert_quiet(folder.make(RECORD, GCC, ""));
    folder.tune_record("");
    folder.insist_on_merging();
    assert_quiet(folder.make(STRICT, GCC, ""));

    // The assembly comes to need a function that was hidden.
    folder.shell("echo '#define VERSION 8' > version.h; sed -i 's/lsls.*/&; mov r1, #1; bl divider/' twice.S").ok();
    let strict = folder.make(STRICT, GCC, "");
    assert_says(&strict.stderr, &["--strict", "stale", "main.c"]);
    assert!(strict.status != Some(0) && !folder.names().contains(&"app.elf".into()));
    let lenient = folder.make(LENIENT, GCC, "");
    assert_says(&lenient.stderr, &["the recipe for app.elf is stale", "main.c"]);
    assert_eq!(folder.emulate(), PRINTED.replace("version 7", "version 8").replace("assembly 12", "assembly 32770"));
    assert!(folder.exports("app.elf", "divider") && !folder.exports("app.elf", "checksum"));

    folder.shell("echo 'int absent(void); int scale(int it) { return absent(); }' > scale.c").ok();
    let broken = folder.make(LENIENT, GCC, "");
    assert_says(&broken.stderr, &["undefined reference to `absent'"]);
    assert!(broken.status != Some(0) && !folder.names().contains(&"app.elf".into()));
}

/// It is kept as it was written, so under another GCC or LLVM it is stale.
#[test]
fn a_stored_recipe_of_version_2_still_applies() {
    let folder = firmware();
    folder.write("tuned/recipe.json", std::fs::read(case("image-recipe-2.json")).unwrap());
    folder.make(LENIENT, GCC, "").ok();
    assert_eq!(folder.emulate(), PRINTED);
    assert!(!folder.exports("app.elf", "checksum"));
}
