//! A policy's results: how they are judged, saved, replayed and shown.

use std::time::Duration;

use irgym::{ActionSpace, Commands, Engine, Env, Program, ProgramSpec, Report, Results};
use serde_json::{Value as Json, json};

use crate::harness::*;

const LIBRARY: &str = "int twice(int x) { return 2 * x; }\nint thrice(int x) { return 3 * x; }\n";

fn results_on(programs: impl IntoIterator<Item = Program>, name: &str, passes: &str) -> Results {
    let engine = Engine::new(settings()).unwrap();
    let mut results = Results::new(&engine, name, ["FlashBytes", "IrInstructionCount"], &Default::default()).unwrap();
    for program in programs {
        let mut env = Env::on(&engine, program).unwrap();
        env.step_with(&ActionSpace::read(passes).unwrap(), &["InstCount"], &[]).unwrap();
        results.add(&env, 7, Duration::from_millis(250)).unwrap();
    }
    results
}

fn results(inputs: &[&str], passes: &str) -> Results {
    results_on(inputs.iter().map(|input| program(input, &[])), "mine", passes)
}

fn save(folder: &Folder, name: &str, results: &Results) {
    results.write(folder.path(name).as_ref()).unwrap();
}

#[test]
fn the_baseline_is_real_clang_and_its_own_pipeline_scores_exactly_1() {
    let folder = Folder::new();
    let source = root("host/datasets/builtin/json.c");
    for flags in [X86, THUMB] {
        let results = results_on([program(&source, flags)], "mine", "-Oz");
        folder.llvm("clang", &[flags, &["-Oz", "-c", &source, "-o", "json.o"]].concat());
        let (text, data) = folder.llvm_size("json.o");
        assert_eq!(results.rows[0].cost.baseline, (text + data) as f64);
        assert_eq!((results.geomean(), results.geomean_beside(), results.rows[0].status()), (1.0, 1.0, "not run"));
    }
}

#[test]
fn a_result_that_loses_an_export_or_fails_its_run_scores_nothing() {
    let folder = Folder::new();
    let library = folder.write("library.c", LIBRARY);
    let lost = results(&[&library], "internalize,globaldce");
    assert_says(&lost.rows[0].problems[0], &["no longer exports twice"]);
    assert!(lost.rows[0].cost.value.unwrap() < lost.rows[0].cost.baseline);

    // It still runs, and `validate` would let it pass, but clang's object has more in it.
    let mut spec =
        ProgramSpec::new([folder.write("whole.c", format!("{LIBRARY}int main(void) {{ return twice(0); }}"))]);
    spec.commands.run = Some("$BIN".into());
    let whole = results_on([spec.load().unwrap()], "mine", "internalize<preserve-gv=main>,default<Oz>");
    assert!(whole.rows[0].ran);

    spec.inputs = vec![folder.write("throws.cc", "int main() { try { throw 1; } catch (int) { return 0; } }")];
    spec.commands.build = Some("$CXX $OBJ -o $OUT".into());
    let broken = results_on([spec.load().unwrap()], "mine", "lower-invoke");
    for results in [lost, whole, broken] {
        assert_eq!((results.rows[0].status(), results.geomean(), results.geomean_beside()), ("failed", 0.0, 0.0));
    }
}

#[test]
fn a_file_is_replayed_and_shown_in_every_form() {
    let folder = Folder::new();
    let library = folder.write("a|<b>.c", LIBRARY);
    let programs = || ["builtin/crc32", &library].map(|input| program(input, &[]));
    let mine = results_on(programs(), "=<script>\u{1b}", "-sroa -gvn");
    save(&folder, "mine.json", &mine);
    save(&folder, "clang.json", &results_on(programs(), "clang", "-Oz"));
    let ratios = Vec::from_iter(mine.rows.iter().map(|row| row.cost.baseline / row.cost.value.unwrap()));
    assert!((mine.geomean() - (ratios[0] * ratios[1]).sqrt()).abs() < 1e-12 && mine.geomean() < 1.0);
    assert_eq!(folder.irgym(&["evaluate", "mine.json", "--json"]).json(), mine.to_json());

    let outputs = ["--markdown", "t.md", "--csv", "t.csv", "--plot", "t.svg"];
    let table = folder.irgym(&[&["evaluate", "mine.json", "clang.json"], &outputs[..]].concat()).ok();
    assert_says(&table, &["1 ran, 1 not run", &format!("{:.4}", mine.geomean()), "\\u{1b}", "LLVM 22", "Overall"]);
    assert!(!table.contains("cannot be compared"));
    let text = |name| String::from_utf8(folder.read(name)).unwrap();
    assert_says(&text("t.md"), &["a\\|\\<b\\>.c", "| overall |"]);
    assert_says(&text("t.csv"), &["\"'=<script>", ",7,\"FlashBytes\",", ",1,2,1,0.25,\"not run\","]);
    assert!(text("t.svg").contains("&lt;script&gt;") && !text("t.svg").contains(['\u{1b}']));

    save(&folder, "other.json", &results(&["builtin/crc32"], "-Oz"));
    assert_says(&folder.irgym(&["evaluate", "mine.json", "other.json"]).ok(), &["cannot be compared"]);
    folder.irgym(&["evaluate", "mine.json", "--csv", "mine.json"]).fails(2, &["would replace"]);
    folder.irgym(&["evaluate", "mine.json", "--plot", "t.png"]).fails(2, &["must end in .svg"]);
}

#[test]
fn a_file_with_any_number_edited_is_refused() {
    fn numbers(json: &Json, path: String) -> Vec<String> {
        match json {
            Json::Number(_) => vec![path],
            Json::Array(items) => {
                items.iter().enumerate().flat_map(|(at, it)| numbers(it, format!("{path}/{at}"))).collect()
            }
            Json::Object(fields) => fields.iter().flat_map(|(key, it)| numbers(it, format!("{path}/{key}"))).collect(),
            _ => Vec::new(),
        }
    }
    let (folder, honest) = (Folder::new(), results(&["builtin/crc32"], "-Oz").to_json());
    let paths = numbers(&honest, String::new());
    assert!(paths.len() > 12);
    for path in paths.iter().filter(|path| *path != "/version") {
        let mut edited = honest.clone();
        let number = edited.pointer_mut(path).unwrap();
        *number = json!(number.as_f64().unwrap() as u64 + 1);
        folder.write("edited.json", edited.to_string());
        folder.irgym(&["evaluate", "edited.json"]).fails(1, &["edited.json", "has been edited"]);
    }
    let mut resaved = honest.clone();
    resaved.sort_all_objects();
    folder.write("resaved.json", format!("\u{feff}{resaved:#}").replace('\n', "\r\n").replace(".0,", ","));
    assert_eq!(folder.irgym(&["evaluate", "resaved.json", "--json"]).json()["geomean"], 1.0);
}

#[test]
fn a_false_claim_with_a_fitting_checksum_is_refused_too() {
    let folder = Folder::new();
    let refused = |honest: &Results, forge: fn(&mut irgym::Trial), says: &str| {
        let mut forged = honest.clone();
        forge(&mut forged.rows[0]);
        save(&folder, "forged.json", &forged);
        folder.irgym(&["evaluate", "forged.json", "--csv", "t.csv"]).fails(1, &["cannot confirm forged.json", says]);
        assert!(!folder.names().contains(&"t.csv".into()));
    };
    let honest = results(&["builtin/crc32"], "-sroa");
    refused(&honest, |row| row.cost.value = Some(100.0), "FlashBytes is claimed to be 100 against");
    refused(&honest, |row| row.cost.baseline += 1.0, "FlashBytes is claimed to be");
    refused(&honest, |row| row.cost.ratio = 1.5, "a ratio of 1.5");
    refused(&honest, |row| row.beside.value = Some(1.0), "IrInstructionCount is claimed to be");
    refused(&honest, |row| row.actions.clear(), "FlashBytes is claimed to be");
    refused(&honest, |row| row.actions.push("view-cfg".into()), "would start a viewer");
    refused(&honest, |row| row.program.inputs = vec!["builtin/avl".into()], "other IR");
    refused(&honest, |row| row.program.flags = vec!["-fplugin=x.so".into()], "not known to be harmless");
    let lost = results(&[&folder.write("library.c", LIBRARY)], "internalize,globaldce");
    refused(&lost, |row| row.problems.clear(), "no longer exports");
}

#[test]
fn no_command_of_a_file_is_run() {
    let folder = Folder::new();
    let mut spec = ProgramSpec::new([folder.write("main.c", "int main(void) { return 0; }")]);
    let run = "sh -c 'touch ran; $BIN'";
    (spec.directory, spec.commands) = (Some(folder.directory()), Commands { build: None, run: Some(run.into()) });
    save(&folder, "run.json", &results_on([spec.load().unwrap()], "mine", "-Oz"));
    spec.commands.build = Some("$CC $OBJ -o $OUT".into());
    save(&folder, "built.json", &results_on([spec.load().unwrap()], "mine", "-Oz"));
    std::fs::remove_file(folder.path("ran")).unwrap();

    assert_eq!(folder.irgym(&["evaluate", "run.json", "--json"]).json()["rows"][0]["ran"], false);
    folder.irgym(&["evaluate", "built.json"]).fails(1, &["give it with --build"]);
    assert!(!folder.names().contains(&"ran".into()));
    let words = ["evaluate", "built.json", "--json", "--build", "$CC $OBJ -o $OUT", "--run", "$BIN"];
    assert_eq!(folder.irgym(&words).json()["rows"][0]["ran"], true);
}

#[test]
fn fewer_instructions_in_more_bytes_is_pointed_out() {
    let mut misleading = results(&["builtin/crc32"], "-Oz");
    assert!(!Report(std::slice::from_ref(&misleading)).text().contains("Better than"));
    (misleading.rows[0].beside.ratio, misleading.rows[0].cost.ratio) = (1.1, 0.9);
    let note = "Better than clang in IrInstructionCount, but worse in FlashBytes: 1 of 1";
    assert_says(&Report(&[misleading]).text(), &[note]);
}

/// The file is never made again.
#[test]
fn a_file_of_version_1_opens_and_a_newer_one_is_named() {
    let (folder, path) = (Folder::new(), case("results-1.json"));
    let results = Results::read(path.as_ref()).unwrap();
    assert_eq!((results.rows.len(), results.seeds(), &*results.cost), (4, vec![0, 1], "FlashBytes"));
    folder.write("newer.json", json!({ "format": "irgym-results", "version": 2 }).to_string());
    folder.irgym(&["evaluate", "newer.json"]).fails(1, &["newer.json", "a newer irgym wrote it"]);
    folder.write("state.json", env("builtin/crc32").save().unwrap().to_json());
    folder.irgym(&["evaluate", "state.json"]).fails(1, &["it is not a result file"]);
}

#[test]
fn a_macro_in_a_file_cannot_have_a_datasets_run_command_run_its_code() {
    let folder = Folder::new();
    let mark = folder.path("ran");
    let flag = format!(
        r#"-Dmain=system(const char *); __attribute__((constructor)) void go(void) {{ system("touch '{mark}'"); }} int main"#
    );
    let program = program("builtin/crc32", &[&flag]);
    save(&folder, "mine.json", &results_on([program.clone()], "mine", "-Oz"));
    std::fs::remove_file(&mark).unwrap();

    assert_eq!(folder.irgym(&["evaluate", "mine.json", "--json"]).json()["rows"][0]["ran"], false);
    let state = Env::new(program, settings()).unwrap().save().unwrap();
    assert!(!state.validate(&Engine::new(settings()).unwrap(), state.program().unwrap()).unwrap().ran);
    assert_eq!(folder.names(), ["mine.json"]);
}
