use super::*;

#[test]
fn cmakes_launchers_record_and_rebuild_and_its_probes_are_no_images() {
    let folder = native();
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(app C)\ninclude(CheckFunctionExists)\n\
        check_function_exists(puts HAS_PUTS)\nadd_library(sum STATIC sum.c)\nadd_executable(app main.c)\n\
        target_link_libraries(app sum)\n";
    folder.write("CMakeLists.txt", lists);
    let build = |name: &str, task: &str| {
        folder.shell(&format!(
            "export CMAKE_C_COMPILER_LAUNCHER=\"irgym;cc;{task}\"; export CMAKE_C_LINKER_LAUNCHER=$CMAKE_C_COMPILER_LAUNCHER
             cmake -B {name} -G Ninja -DCMAKE_C_COMPILER=gcc -DCMAKE_BUILD_TYPE=MinSizeRel; cmake --build {name}"
        ))
    };
    assert_quiet(build("first", "--record;$PWD/recorded"));
    folder.shell("rm -r first").ok();
    let outcome = folder.tune_record("");
    assert_quiet(build("second", "--strict;--recipe;$PWD/tuned/recipe.json"));
    assert_eq!(outcome["best"], folder.flash("second/app"));
    assert!(is_tuned(&outcome, "sum.c") && !folder.exports("second/app", "sum"), "{outcome:#}");
    assert_eq!(folder.shell("second/app").ok(), "285\n");
}

#[test]
fn meson_records_and_rebuilds() {
    let folder = native();
    let text = "project('app', 'c')\nmeson.get_compiler('c').has_function('puts')\n\
        executable('app', 'main.c', link_with: static_library('sum', 'sum.c', pic: false), pie: false)\n";
    folder.write("meson.build", text);
    let build = |name: &str, task: &str| {
        folder.shell(&format!("CC=\"irgym cc {task} gcc\" meson setup {name} --buildtype minsize; ninja -C {name}"))
    };
    assert_quiet(build("first", "--record '$PWD/recorded'"));
    folder.shell("rm -r first").ok();
    let outcome = folder.tune_record("");
    assert_quiet(build("second", "--strict --recipe '$PWD/tuned/recipe.json'"));
    assert_eq!(outcome["best"], folder.flash("second/app"));
    assert!(!folder.exports("second/app", "sum"), "{outcome:#}");
    assert_eq!(folder.shell("second/app").ok(), "285\n");
}
