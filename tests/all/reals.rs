//! Reals keep their digits wherever they are printed.

use crate::harness::{Folder, Ran};

const VALUES: [f64; 4] = [9.36e-9, -4.26e-300, 0.1 + 0.2, 1.5e25];

const PLUGIN: &str = r#"
#include <irgym.h>
static void joules(double *v) { v[0] = 9.36e-9; v[1] = -4.26e-300; v[2] = 0.1 + 0.2; v[3] = 1.5e25; }
IRGYM_EXPORT("energy", "0.1.0", "", {"Joules", "", .reals = joules, .labels = IRGYM_LABELS("a", "b", "c", "d")});
"#;

const PRINTING: &str = r#"
#include <stdio.h>
static void print(double *unused) {
  static const double all[] = {0, 1, -0.5, 2.5, 9.36e-9, 0.0001, 0.00009999999, 999999.5, 100000, 1234567, 0.1 + 0.2,
                               5e-324, 1.7976931348623157e308, 2.2250738585072009e-308, 120.5, __builtin_inf()};
  for (int i = 0; i < 16; i++) printf("%e %.0e %g %.0g %.17g %12.3g\n", all[i], all[i], all[i], all[i], all[i], all[i]);
}
#ifdef __wasm__
#include <irgym.h>
IRGYM_EXPORT("p", "0.1.0", "", {"Print", "", .reals = print, .labels = IRGYM_LABELS("a")});
#else
int main(void) { print(0); }
#endif
"#;

fn built(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("p/plugin.c", source);
    folder.irgym(&["plugin", "build", "p", "-o", "p.wasm"]).ok();
    folder
}

#[test]
fn tables_rows_and_json_read_back_as_the_same_numbers() {
    let folder = built(PLUGIN);
    for form in [&[][..], &["--json"], &["--each"], &["--each", "--format", "csv"]] {
        let text =
            folder.irgym(&[&["observe", "builtin/crc32", "--plugin", "p.wasm", "-s", "Joules"], form].concat()).ok();
        let numbers: Vec<f64> = text.split([' ', '\n', ',', '[', ']']).filter_map(|word| word.parse().ok()).collect();
        assert_eq!(numbers, VALUES, "{text}");
    }
}

#[test]
fn the_tuner_shows_the_digits_of_a_small_cost() {
    assert_eq!([9.36e-9, 4.26e-15, 0.25, 0.0].map(irgym_tune::Outcome::show), ["9.360e-9", "4.260e-15", "0.2500", "0"]);
}

#[test]
fn a_c_plugin_prints_reals_as_the_c_library_does() {
    let folder = built(PRINTING);
    folder.llvm("clang", &["p/plugin.c", "-o", "native"]);
    let logged = folder.irgym(&["observe", "builtin/crc32", "--plugin", "p.wasm", "-s", "Print"]).stderr;
    let lines: String = logged.lines().map(|line| format!("{}\n", line.split_once("] ").unwrap().1)).collect();
    assert_eq!(lines, Ran::of(&mut folder.command("./native", &[])).ok());
}
