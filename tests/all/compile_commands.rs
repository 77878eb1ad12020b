//! Programs from a `compile_commands.json`.

use std::path::Path;

use irgym::{CompileCommand, Env};
use serde_json::{Value as Json, json};

use crate::harness::*;

fn parse(entry: Json) -> irgym::Result<CompileCommand> {
    CompileCommand::from_json(&entry.to_string())
}

#[track_caller]
fn check(command: &str, flags: &str) {
    let parsed = parse(json!({ "directory": "/project/build", "file": "/project/a.c", "command": command })).unwrap();
    assert_eq!(parsed.flags.join(" "), flags);
}

#[test]
fn only_flags_that_shape_the_program_are_kept() {
    check("clang -DA -I inc -Os -c ../a.c -o a.o", "-DA -I inc -Os");
    check("clang -MD -MP -MT a.o -MF a.d -MQa.o -MJ a.json -Wp,-MMD,a.d -g -oa.o -c /project/./a.c", "-g");
    check(
        "clang -Wall -Werror -Werror=vla -save-temps=obj -fstack-usage -Wa,-ahl=a.lst --output=a.o -- ../a.c",
        "-Wall",
    );
    check(
        "clang -include ../a.c -Xclang -MT -mllvm -outline=1 ../a.c ../b.c b.o",
        "-include ../a.c -Xclang -MT -mllvm -outline=1",
    );
    check("/usr/bin/ccache clang-22 -target riscv32 ../a.c", "-target riscv32");
    check("/opt/avr-gcc-13.2 -mmcu=attiny85 -fno-ipa-sra -Wall ../a.c", "--target=avr -mmcu=attiny85");
    check("irgym cc --recipe r.json -DA ../a.c", "-DA");
    check("irgym cc --strict --recipe=r.json ccache clang++ -DA ../a.c", "-xc++ -DA");
    check("afl-clang++ ../a.c", "-xc++");
    check("clang -x assembler b.s -x c ../a.c -x none c.o", "-x c");
    check(
        "clang --include-directory inc.c -fdebug-compilation-dir . ../a.c",
        "--include-directory inc.c -fdebug-compilation-dir .",
    );
    check("clang -g -gsplit-dwarf ../a.c", "-g -gsplit-dwarf");
}

#[test]
fn a_cross_compiler_is_never_taken_for_this_machines() {
    let folder = Folder::new();
    folder.write("a.c", "long f(long n) { return n + 1; }");
    std::os::unix::fs::symlink(folder.write("riscv32-unknown-elf-gcc", ""), folder.path("cc")).unwrap();
    let spec = |compiler: &str| {
        let entry = json!({ "directory": folder.path(""), "file": "a.c", "arguments": [compiler, "-c", "a.c"] });
        parse(entry).unwrap().spec()
    };
    for (compiler, triple) in [
        ("emcc", "wasm32-unknown-emscripten"),
        ("x86_64-w64-mingw32-gcc-posix", "x86_64-w64-mingw32"),
        (r"C:\tools\arm-none-eabi-gcc.exe", "arm-none-eabi"),
        ("aarch64-linux-android21-clang", "aarch64-linux-android21"),
        ("avr-gcc", "avr"),
        ("./cc", "riscv32-unknown-elf"),
    ] {
        assert_eq!(spec(compiler).flags[0], format!("--target={triple}"));
    }
    for compiler in ["iccarm", "xc32-gcc", "sdcc", "cl.exe"] {
        let mut spec = spec(compiler);
        assert_says(&spec.load().unwrap_err().message, &["a.c", compiler, "--target="]);
        spec.flags.push(THUMB[0].into());
        spec.load().unwrap();
    }
    folder.write("compile_commands.json", json!([{ "file": "a.c", "command": "iccarm a.c" }]).to_string());
    folder.irgym(&["tune", "compile_commands.json", "-o", "out"]).fails(1, &["a.c", "iccarm", "--target="]);
    assert_says(&folder.irgym(&["observe", "--each", "compile_commands.json"]).stdout, &["iccarm"]);
}

#[test]
fn a_file_of_any_name_loads_in_its_language_from_a_database_in_utf_16() {
    let folder = Folder::new();
    let source = folder.write("table.inc", "int f(int x) { return x + 1; }");
    let text = format!("\u{feff}{}", json!([{ "file": "table.inc", "command": "cc -x c -c table.inc" }]));
    let path = folder.write("db.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    std::os::unix::fs::symlink(source, folder.path("alias.inc")).unwrap();
    let entry = CompileCommand::find(Path::new(&path), Path::new(&folder.path("alias.inc"))).unwrap();
    assert!(integer(&mut Env::new(entry.spec().load().unwrap(), settings()).unwrap(), "TextSizeOz") > 0);
    folder.write("db.json", b"[\"\xfc\"]");
    assert_says(&CompileCommand::read_all(Path::new(&path)).unwrap_err().message, &["db.json", "not UTF-8"]);
}

#[test]
fn a_bad_entry_says_what_is_wrong() {
    for (entry, cause) in [
        (json!(3), "expected an object"),
        (json!({ "command": "cc a.c" }), "missing field `file`"),
        (json!({ "file": "a.c" }), "a.c has neither `arguments` nor `command`"),
        (json!({ "file": "a.c", "arguments": [] }), "has an empty command"),
        (json!({ "file": "a.c", "command": "cc 'a.c" }), "never closed"),
    ] {
        assert_says(&parse(entry).unwrap_err().message, &[cause]);
    }
    let folder = Folder::new();
    folder.write("flags", "@flags");
    let looping = parse(json!({ "directory": folder.path(""), "file": "a.c", "command": "cc @flags" }));
    assert_says(&looping.unwrap_err().message, &["flags names itself"]);
    let path = folder.write("compile_commands.json", "[{");
    assert_says(&CompileCommand::read_all(Path::new(&path)).unwrap_err().message, &[&path, "line 1"]);
}

#[test]
fn an_entry_gives_the_object_that_its_command_does_and_writes_nothing() {
    let folder = Folder::new();
    let source = folder.write("src/a b.c", "#include <n.h>\nconst char *f(void) { return N ? NAME __FILE__ : 0; }");
    folder.write("include/n.h", "#define N 1");
    folder.write("build/flags", "\u{feff}-I../include\r\n-MD -MF a.d\r\n");
    let arguments = ["clang", "-Oz", "@flags", "-DNAME=\"x y\"", "-c", "../src/a b.c", "-o", "a.o"];
    let database = json!([
        { "directory": ".", "file": source, "command": r#"clang -Oz @flags "-DNAME=\"x y\"" -c ../src/a\ b.c -o a.o"# },
        { "directory": folder.path("build"), "file": "../src/a b.c", "arguments": arguments },
    ]);
    folder.write("build/compile_commands.json", format!("\u{feff}{database}"));

    let all = CompileCommand::read_all(Path::new(&folder.path("build"))).unwrap();
    assert_eq!((&all[0], all[0].output.as_deref()), (&all[1], Some("a.o")));
    let find = |source: &str| CompileCommand::find(Path::new(&folder.path("build")), Path::new(source));
    assert_eq!(find(&source).unwrap(), all[0]);
    assert_says(&find("other.c").unwrap_err().message, &["has no entry for other.c"]);

    let size = integer(&mut Env::new(all[0].spec().load().unwrap(), settings()).unwrap(), "TextSizeOz");
    let rows = folder.irgym(&["observe", "--each", "build/compile_commands.json", "-s", "TextSizeOz"]).ok();
    assert_eq!(rows.matches(&format!("\"TextSizeOz\":{size},")).count(), 2);
    assert_eq!(std::fs::read_dir(folder.path("build")).unwrap().count(), 2);
    Ran::of(folder.command(&llvm("clang"), &arguments[1..]).current_dir(folder.path("build"))).ok();
    assert_eq!(size, folder.llvm_size("build/a.o").0);
}

#[test]
fn a_missing_response_file_fails_only_its_own_entry() {
    let folder = Folder::new();
    folder.write("a.c", "int a;");
    let entry = |command| json!({ "file": "a.c", "command": command });
    let path = folder.write("db.json", json!([entry("cc @later.rsp -c a.c"), entry("cc -c a.c")]).to_string());
    let all = CompileCommand::read_all(Path::new(&path)).unwrap();
    assert_says(&all[0].spec().load().unwrap_err().message, &["later.rsp", "missing"]);
    all[1].spec().load().unwrap();
    folder.irgym(&["tune", "db.json", "-o", "out"]).fails(1, &["a.c", "later.rsp"]);
}
