//! `ImageBytes` and `RamBytes` of real links, against GNU binutils.

use serde_json::Value as Json;

use crate::harness::{Folder, Ran, llvm};

const PROGRAM: &str = r#"
int counter[3] = {5, 6, 7}, zeros[100];
__attribute__((section(".noinit"))) int survives[8] = {1};
const char greeting[16] = "hello, world";
__attribute__((section(".ramfunc"), noinline)) int quick(int x) { return x * counter[x & 1] + survives[x & 7]; }
int start(int x) { return zeros[x] = quick(greeting[x]); }
__attribute__((section(".vectors"), used)) void *vectors[2] = {0, start};
"#;

/// lld gives `.reserved`, which has no input, the flags of the code before it. `.vectors` is writable, but in flash.
const SCRIPT: &str = "
MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 64K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 16K }
ENTRY(start)
SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > FLASH
  .text : { *(.text*) *(.rodata*) . = ALIGN(4); } > FLASH
  .ramfunc : { *(.ramfunc) . = ALIGN(4); } > RAM AT > FLASH
  .reserved (NOLOAD) : { . += 2048; } > RAM
  .data : { *(.data*) } > RAM AT > FLASH
  .bss (NOLOAD) : { *(.bss*) } > RAM
  .noinit (NOLOAD) : { *(.noinit) } > RAM
  /DISCARD/ : { *(.ARM.exidx*) }
}
";

fn observe(folder: &Folder, script: &str, target: &str, spaces: &[&str]) -> Ran {
    let build = format!("sh -c '{script} && cp made \"$OUT\"'");
    let spaces: Vec<_> = spaces.iter().flat_map(|space| ["-s", space]).collect();
    folder.irgym(&[&["observe", "--json", "program.c", "--build", &build], &spaces[..], &["--", "-g", target]].concat())
}

/// The total size of the sections of `made` that start at these addresses, as `readelf` lists them.
fn bytes_at(folder: &Folder, addresses: std::ops::Range<u64>) -> u64 {
    let table = Ran::of(&mut folder.command("arm-none-eabi-readelf", &["-SW", "made"])).ok();
    let rows =
        table.lines().filter_map(|line| match line.split_once(']')?.1.split_whitespace().collect::<Vec<_>>()[..] {
            [_, _, address, _, size, _, flags, _, _, _] if flags.contains('A') => {
                u64::from_str_radix(address, 16).ok().zip(u64::from_str_radix(size, 16).ok())
            }
            _ => None,
        });
    rows.filter(|(address, _)| addresses.contains(address)).map(|(_, size)| size).sum()
}

#[test]
fn flash_is_what_objcopy_writes_and_ram_is_what_lies_in_ram_with_either_linker() {
    let folder = Folder::new();
    folder.write("program.c", PROGRAM);
    folder.write("link.ld", SCRIPT);
    let [_, lld] = ["arm-none-eabi-ld".into(), llvm("ld.lld")].map(|linker| -> Json {
        let link = format!(r#""{linker}" -T link.ld "$OBJ" -o made"#);
        let got =
            observe(&folder, &link, "--target=thumbv7m-none-eabi", &["ImageBytes", "RamBytes", "FlashBytes"]).json();
        Ran::of(&mut folder.command("arm-none-eabi-objcopy", &["-O", "binary", "made", "made.bin"])).ok();
        assert_eq!(got["ImageBytes"], folder.read("made.bin").len(), "{linker}");
        let ram = bytes_at(&folder, 0x2000_0000..0x2000_4000);
        assert!(ram > 2048 + 12 + 400 + 32, "{linker}");
        assert_eq!(got["RamBytes"], ram, "{linker}");
        got
    });
    assert!(lld["FlashBytes"].as_i64() >= lld["ImageBytes"].as_i64().map(|bytes| bytes + 2048), "{lld}");
}

#[test]
fn an_image_that_a_loader_places_has_its_variables_in_ram() {
    let folder = Folder::new();
    folder
        .write("program.c", "int counter[3] = {5}, zeros[100];\nint start(int x) { return zeros[x] + counter[x]++; }");
    let link = format!(r#""{}" -e start "$OBJ" -o made"#, llvm("ld.lld"));
    for target in ["--target=aarch64_be-none-elf", "--target=riscv32-unknown-elf"] {
        let got = observe(&folder, &link, target, &["ImageBytes", "RamBytes"]).json();
        let (text, data) = folder.llvm_size("made");
        assert_eq!([&got["ImageBytes"], &got["RamBytes"]], [text + data, 412], "{target}");
    }
}

#[test]
fn what_is_no_linked_elf_image_is_refused() {
    let folder = Folder::new();
    folder.write("program.c", "int start(void) { return 1; }");
    let (thumb, lld) = ("--target=thumbv7m-none-eabi", llvm("ld.lld"));
    for (script, target, says) in [
        (r#"cp "$OBJ" made"#.into(), thumb, "it has not been linked"),
        (format!(r#""{lld}" -e start "$OBJ" -o made -z nosectionheader"#), thumb, "section headers have been stripped"),
        (format!(r#""{lld}" -e start "$OBJ" -o made --oformat binary"#), thumb, "is not an object file"),
        (format!(r#""{}" -e start "$OBJ" -o made"#, llvm("wasm-ld")), "--target=wasm32", "is not an ELF image"),
    ] {
        observe(&folder, &script, target, &["ImageBytes"]).fails(1, &["ImageBytes", says]);
    }
}
