//! Images that do not fit their linker script's regions, and the flags that would make more room.

use super::*;
use crate::harness::assert_says;

const FLAGS: &str = "-O0 -ffunction-sections -nostdlib -Wl,--gc-sections -T link.ld";

fn project(flash: i64) -> Folder {
    let folder = native();
    folder.write("main.c", "int sum(int);\nvolatile int io;\nvoid reset(void) { for (;;) io = sum(io) + sum(3); }\n");
    set_flash(&folder, flash);
    folder
}

fn set_flash(folder: &Folder, bytes: i64) {
    let regions = format!("MEMORY {{ FLASH : ORIGIN = 0, LENGTH = {bytes} RAM : ORIGIN = 0x20000000, LENGTH = 1K }}");
    let sections =
        "SECTIONS { .text : { *(.text*) } > FLASH .bss : { *(.bss*) } > RAM /DISCARD/ : { *(.ARM.exidx*) } }";
    folder.write("link.ld", format!("ENTRY(reset)\n{regions}\n{sections}\n"));
}

#[test]
fn a_link_that_overflows_is_recorded_and_made_to_fit() {
    let apart = format!("$CC {FLAGS} -w -c main.c sum.c; $CC {FLAGS} main.o sum.o -o app.elf");
    let compiler = format!("{GCC} -mcpu=cortex-m3");
    for script in [format!("$CC {FLAGS} main.c sum.c -o app.elf"), apart] {
        let folder = project(80);
        let recorded = folder.shell(&format!("CC='irgym cc {RECORD} {compiler}'; {script}"));
        assert_says(&recorded.stderr, &["overflowed", "is recorded all the same"]);
        assert!(recorded.status != Some(0) && !folder.names().contains(&"app.elf".into()));

        let outcome = folder.tune_record("");
        assert!(outcome["image"]["builds"][0]["overflows"]["FLASH"].as_i64().unwrap() > 0, "{outcome:#}");
        assert_eq!(outcome["fits"], true);
        let flash = serde_json::json!({ "name": "FLASH", "used": outcome["best"], "size": 80 });
        assert_eq!(outcome["image"]["regions"][0], flash);
        folder.shell(&format!("CC='irgym cc {STRICT} {compiler}'; {script}")).ok();
        assert_eq!(outcome["best"], folder.flash("app.elf"));
    }
}

#[test]
fn an_image_that_still_overflows_is_a_failure_and_is_never_built() {
    let (folder, command) = (project(8), format!("{GCC} -mcpu=cortex-m3 {FLAGS} main.c sum.c -o app.elf"));
    folder.shell(&format!("irgym cc {RECORD} {command}"));
    let tuned = folder.shell("irgym tune recorded -o tuned --evaluations 1");
    assert_eq!(tuned.status, Some(1));
    assert_says(&tuned.stdout, &["fits", "It overflows FLASH by"]);
    let rebuilt = folder.shell(&format!("irgym cc {STRICT} {command}"));
    assert!(rebuilt.status != Some(0) && !folder.names().contains(&"app.elf".into()));
}

#[test]
fn a_link_that_fails_for_another_reason_too_is_not_recorded() {
    let folder = project(8);
    let recorded = folder.shell(&format!("irgym cc {RECORD} {GCC} -mcpu=cortex-m3 {FLAGS} main.c -o app.elf"));
    assert!(recorded.status != Some(0) && !recorded.stderr.contains("recorded"), "{}", recorded.stderr);
    assert_says(&folder.shell("irgym tune recorded -o tuned").stderr, &["has no link"]);
}

#[test]
fn a_flag_that_changes_meaning_is_priced_and_not_applied() {
    let folder = Folder::new();
    folder.write("main.c", "float sqrtf(float);\nvolatile float io;\nvoid _start(void) { for (;;) io = sqrtf(io); }\n");
    let command =
        format!("{GCC} -mcpu=cortex-m4 -mfloat-abi=hard -Os -nostartfiles -Wl,--gc-sections main.c -lm -o app");
    assert_quiet(folder.shell(&format!("irgym cc {RECORD} {command}")));
    let outcome = folder.tune_record("");
    assert_quiet(folder.shell(&format!("irgym cc {STRICT} {command}")));
    assert!(folder.exports("app", "sqrtf"));

    let advice = outcome["image"]["advice"].as_array().unwrap().iter().find(|it| it["flag"] == "-fno-math-errno");
    folder.shell(&format!("{command} -fno-math-errno")).ok();
    let saved = outcome["best"].as_i64().unwrap() - folder.flash("app");
    assert!(saved > 100 && (advice.unwrap()["saves"].as_i64().unwrap() - saved).abs() <= 8, "{saved}: {outcome:#}");
}
