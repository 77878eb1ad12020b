//! The choice `routines:short`, against the toolchains' own routines.

use super::*;

const M0: (&str, &str) = ("arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb", "qemu-arm");
const M4: (&str, &str) = ("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard", "qemu-arm");
const RV32: (&str, &str) = (
    "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -isystem /usr/lib/picolibc/riscv64-unknown-elf/include \
     -L/usr/lib/picolibc/riscv64-unknown-elf/lib/rv32imac/ilp32",
    "qemu-riscv32",
);

/// Builds `tests/cases/routines` with every choice for links, checks its output, and returns its local functions.
fn rebuilt((compiler, qemu): (&str, &str), more: &str, source: &str) -> Vec<String> {
    let folder = Folder::new();
    Ran::of(&mut folder.command("cp", &["-r", &case("routines/."), "."])).ok();
    folder.write("more.c", source);
    let flags = "-Os -g -ffunction-sections -nostdlib -Wl,--gc-sections,--no-warn-rwx-segments";
    let script = format!("{compiler} {flags} main.c finish.S more.c {more} -lc -lgcc -o app; {qemu} app | od -An -tx4");
    let expected = folder.shell(&format!("irgym cc {RECORD} {script}")).ok();
    assert_eq!(expected.trim().len(), 8);
    folder.tune_record("");
    let offered =
        irgym_tune::searched_choices(if qemu == "qemu-arm" { "thumbv6m" } else { "riscv32" }, irgym::Level::Oz);
    let linked: Vec<_> = offered.into_iter().filter(|it| it.needs_link() && it.kind() != "outline").collect();
    folder.edit_recipe(|recipe| recipe["files"][0]["module"] = serde_json::json!(linked));
    folder.insist_on_merging();
    assert_eq!(folder.shell(&format!("irgym cc {STRICT} {script}")).ok(), expected);
    let symbols = folder.llvm("llvm-nm", &["app"]);
    symbols.lines().filter_map(|line| Some(line.split_once(" t ")?.1.into())).collect()
}

#[test]
fn they_give_what_the_toolchains_routines_give() {
    for (core, names) in [
        (M0, "__aeabi_uidivmod __aeabi_idivmod __aeabi_uldivmod __aeabi_ldivmod __aeabi_fsub __aeabi_dsub memcpy"),
        (M4, "__aeabi_uldivmod __aeabi_ldivmod memcpy memmove memset memchr memcmp strchr strcmp strncmp strlen"),
        (RV32, "__udivdi3 __umoddi3 __divdi3 __moddi3 __subsf3 __subdf3"),
    ] {
        let locals = rebuilt(core, "", "");
        for name in names.split(' ') {
            assert!(locals.contains(&name.into()), "{} has no {name}: {locals:?}", core.0);
        }
        // picolibc's is 22 bytes long.
        assert_eq!(locals.contains(&"memcpy".into()), core != RV32);
    }
}

#[test]
fn a_routine_that_the_project_defines_wraps_or_hooks_stays() {
    let source = "unsigned __real_strlen(const char *);\n\
        unsigned __wrap_strlen(const char *text) { return __real_strlen(text) + 1; }\n\
        int strcmp(const char *a, const char *b) { return *a - *b; }\n\
        long long __aeabi_ldiv0(long long result) { return result; }\n";
    let locals = rebuilt(M4, "-fno-builtin -Wl,--wrap=strlen", source);
    assert!(locals.contains(&"memchr".into()), "{locals:?}");
    assert!(["strlen", "strcmp", "__aeabi_uldivmod"].iter().all(|name| !locals.contains(&name.to_string())));
}
