//! Compiles the C++ shims against the LLVM that llvm-sys found, and declares them to Rust.

use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    println!("cargo:rerun-if-changed=cpp");
    let Ok(config) = std::env::var("DEP_LLVM_22_CONFIG_PATH") else {
        // After `cargo install --git`, only cargo knows where the checkout is.
        let script = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default() + "/../../scripts/toolchain";
        println!("cargo::error=LLVM 22 was not found. Install it and name it with one command:");
        println!("cargo::error=export LLVM_SYS_221_PREFIX=\"$('{script}' llvm)\"");
        return;
    };
    let ask = |flag| {
        let output = Command::new(&config).arg(flag).output().expect("llvm-config runs");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    };

    // For the executables' rpath.
    println!("cargo:libdir={}", ask("--libdir"));

    write_bindings(&ask("--libdir"), &ask("--bindir"));

    let mut sources = sources_in(Path::new("cpp"));
    sources.sort();

    let mut build = cc::Build::new();
    build.cpp(true).files(sources).include("cpp").define("NDEBUG", None).flag("-isystem").flag(ask("--includedir"));
    for flag in ask("--cxxflags").split_whitespace().filter(|flag| flag.starts_with('-') && !flag.starts_with("-I")) {
        build.flag(flag);
    }
    // Nothing refers to a pass that registers itself, so the linker would leave it out.
    build.link_lib_modifier("+whole-archive").compile("irgym_shims");
}

fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).expect("cpp/ is in the package").flatten().map(|entry| entry.path());
    let files = paths.flat_map(|path| if path.is_dir() { sources_in(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "cpp")).collect()
}

#[allow(unsafe_code, reason = "bindgen takes the place of libclang only from the environment")]
fn write_bindings(libraries: &str, programs: &str) {
    // SAFETY: no other thread has been started.
    unsafe {
        std::env::set_var("LIBCLANG_PATH", libraries);
        std::env::set_var("CLANG_PATH", Path::new(programs).join("clang"));
    }
    let bindings = bindgen::builder()
        .header("cpp/bindings.h")
        .clang_arg("-ffreestanding")
        .allowlist_file("cpp/bindings.h")
        // ffi.rs has these with lifetimes, and llvm-sys has LLVM's own.
        .blocklist_type("Slice|Sink|LLVM.*")
        .prepend_enum_name(false)
        .enable_function_attribute_detection()
        .formatter(bindgen::Formatter::None)
        .generate()
        .expect("cpp/bindings.h is valid C");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    bindings.write_to_file(folder.join("bindings.rs")).expect("OUT_DIR can be written to");
}
