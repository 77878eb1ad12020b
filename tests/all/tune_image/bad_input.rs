use super::*;
use crate::harness::assert_says;

const TUNE: &str = "irgym tune recorded -o tuned --evaluations 1";

fn recorded() -> Folder {
    let folder = native();
    assert_quiet(
        folder.shell(&format!("CC='irgym cc {RECORD} gcc'; $CC -Os -c main.c sum.c; $CC main.o sum.o -o app")),
    );
    folder
}

#[test]
fn a_record_without_a_link_or_a_compile_says_what_to_wrap() {
    let folder = native();
    folder.shell(&format!("irgym cc {RECORD} gcc -c main.c sum.c; gcc main.o sum.o -o app")).ok();
    folder.shell(TUNE).fails(1, &["has no link", "LD, LINK", "CMAKE_C_LINKER_LAUNCHER"]);
    folder.shell(&format!("rm -r recorded; irgym cc {RECORD} gcc main.o sum.o -o app")).ok();
    folder.shell(TUNE).fails(1, &["no compile", "make clean"]);
    folder.shell("mkdir empty; irgym tune empty -o tuned").fails(1, &["empty", "irgym cc --record"]);
}

#[test]
fn a_failed_command_is_not_recorded_and_keeps_its_status() {
    let folder = native();
    let ran = folder.shell(&format!("irgym cc {RECORD} gcc main.c -o app"));
    ran.fails(1, &["undefined reference to `sum'"]);
    folder.shell(TUNE).fails(1, &["has no link"]);
}

#[test]
fn a_damaged_record_is_an_error_that_names_the_file() {
    let folder = recorded();
    folder.shell("cp -r recorded sound").ok();
    for (damage, says) in [
        ("for it in files/*; do echo >> $it; done", "has been changed"),
        ("rm files/*", "recorded/files/"),
        ("rm -r links", "links/"),
        ("truncate -s 40 links/*", "recorded/links/"),
        ("truncate -s 40 compiles/*", "recorded/compiles/"),
        ("echo '{\"version\": 9}' > record.json", "version 9"),
        ("sed -i 's#\"directory\": \"#&/../..#' links/*", "it has the path"),
        ("sed -i 's#\"compiler\": \"#&/gone#' links/*", "the toolchain's file /gone"),
    ] {
        folder.shell(&format!("rm -r recorded; cp -r sound recorded; cd recorded; {damage}")).ok();
        folder.shell(TUNE).fails(1, &["cannot use the record", says]);
        assert!(!folder.names().contains(&"tuned".into()) || folder.shell("ls tuned").ok().is_empty());
    }
}

#[test]
fn a_source_that_has_gone_is_an_error_unless_it_was_cleaned_with_its_object() {
    let folder = recorded();
    folder.shell("rm sum.c").ok();
    folder.shell(TUNE).fails(1, &["sum.c has gone"]);
    let cleaned = folder.shell(&format!("rm *.o; {TUNE}"));
    assert_says(&(cleaned.ok() + &cleaned.stderr), &["sum.c has gone with its object", "own (as built)"]);
    folder.shell(&format!("rm main.c; {TUNE}")).fails(1, &["main.c has gone"]);
}

#[test]
fn options_that_do_not_suit_are_refused() {
    let folder = recorded();
    folder.shell(&format!("irgym cc {RECORD} gcc main.o sum.o -o other")).ok();
    folder.shell(TUNE).fails(2, &["several images: app, other", "--image"]);
    for (more, says) in [
        ("--image third", "no image called third"),
        ("--image app --keep nothing", "matches no file"),
        ("--image app --keep '['", "--keep ["),
        ("--image app --build 'cc $OBJ'", "--build"),
        ("--image app --cost IrInstructionCount", "a size of its image"),
        ("--image app --limit RamBytes", "such as RamBytes=8192"),
        ("--image app --run true --limit Runtime=4", "not measured on the image"),
        ("main.c", "tuned alone"),
    ] {
        folder.shell(&format!("{TUNE} {more}")).fails(2, &[says]);
    }
    folder.shell("irgym tune sum.c -o tuned --keep sum").fails(2, &["irgym cc --record"]);
    folder.shell("irgym tune sum.c -o tuned --limit RamBytes=1").fails(2, &["cannot limit RamBytes"]);
}
