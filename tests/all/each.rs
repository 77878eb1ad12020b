//! `irgym observe --each`, and the engine under it.

use std::io::{BufRead, BufReader};
use std::num::NonZero;
use std::process::Stdio;

use irgym::{Batch, Engine, ProgramSpec, Task};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value as Json, json};

use crate::harness::*;

/// A module with this many instructions.
fn module(instructions: usize) -> String {
    format!("define i32 @f(i32 %x) {{\n{}  ret i32 %x\n}}\n", "  add i32 %x, 1\n".repeat(instructions - 1))
}

fn each(folder: &Folder, arguments: &[&str]) -> Ran {
    folder.irgym(&[&["observe", "--each"], arguments].concat())
}

fn rows(lines: &str) -> Vec<Json> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_row_is_what_observe_gives_for_that_program() {
    let folder = Folder::new();
    folder.write("src/a.c", "int a[N]; int f(int i) { int x = a[i]; return x + x; }");
    let flags = ["-s", "InstCountDict", "-s", "TextSizeOz", "--passes", "sroa", "--", "-DN=4"];
    let rows = rows(
        &each(&folder, &[&["builtin", "src/", "llvm-stress-v0", "builtin/vm", "--limit", "2"], &flags[..]].concat())
            .ok(),
    );
    let names: Vec<_> = rows.iter().map(|row| row["program"].as_str().unwrap()).collect();
    assert_eq!(
        names,
        ["builtin/avl", "builtin/base64", "src/a.c", "llvm-stress-v0/0", "llvm-stress-v0/1", "builtin/vm"]
    );
    for (name, row) in names.iter().zip(&rows) {
        let mut alone = folder.observe(&[&[*name], &flags[..]].concat());
        alone["program"] = json!(name);
        alone["error"] = Json::Null;
        assert_eq!(*row, alone);
    }
}

#[test]
fn rows_keep_their_order_on_any_number_of_threads() {
    let folder = Folder::new();
    let sizes: Vec<_> = (0..400).map(|index| if index % 50 == 0 { 5000 } else { index }).collect();
    for (index, &size) in sizes.iter().enumerate() {
        folder.write(&format!("set/{index:03}.ll"), module(size));
    }
    for jobs in ["1", "4"] {
        let rows = rows(&each(&folder, &["set", "-s", "IrInstructionCount", "-j", jobs]).ok());
        assert_eq!(rows.iter().map(|row| row["IrInstructionCount"].clone()).collect::<Vec<_>>(), sizes);
    }
}

#[test]
fn a_bad_program_is_a_row_with_an_error() {
    let folder = Folder::new();
    folder.write("set/1.c", "int f( {");
    folder.write("set/2.bc", "");
    folder.write("set/3.ll", std::fs::read(case("crash/scalarizer_segv.ll")).unwrap());
    folder.write("set/4.ll", "define void @f() {\n  call void asm \"no such instruction\", \"\"()\n  ret void\n}");
    std::os::unix::fs::symlink("nowhere", folder.path("set/5.c")).unwrap();
    folder.write("set/6.ll", module(1));
    let crashing = String::from_utf8(folder.read("set/3.ll")).unwrap();
    let passes = crashing.lines().next().unwrap().split_once(':').unwrap().1.trim();

    let ran = each(&folder, &["set", "-s", "IrInstructionCount", "-s", "TextSizeBytes", "--passes", passes, "-j", "1"]);
    let rows = rows(&ran.ok());
    let causes =
        ["cannot compile set/1.c", "empty", "LLVM crashed", "cannot measure TextSizeBytes", "cannot read set/5.c"];
    for (row, cause) in rows.iter().zip(causes) {
        assert_says(row["error"].as_str().unwrap(), &[cause]);
        assert_eq!(row["TextSizeBytes"], Json::Null);
    }
    assert_eq!(rows[3]["IrInstructionCount"], 2);
    assert_eq!((&rows[5]["IrInstructionCount"], &rows[5]["error"]), (&json!(1), &Json::Null));
    assert_says(&ran.stderr, &["5 of 6 programs failed"]);
    assert_eq!(each(&folder, &["set/1.c", "set/2.bc"]).status, Some(1));
}

#[test]
fn a_mistake_that_concerns_every_program_ends_the_run_with_no_file() {
    let folder = Folder::new();
    folder.write("empty/notes.txt", "");
    let fails = |arguments: &[&str], status, text| {
        each(&folder, &[arguments, &["-o", "rows.csv"]].concat()).fails(status, &[text]);
        assert_eq!(folder.names(), ["empty"]);
    };
    fails(&["builtin", "-s", "InstCont"], 2, "did you mean InstCount?");
    fails(&["builtin", "--passes", "no-such-pass"], 2, "no-such-pass");
    fails(&["csmith-v0"], 2, "give a limit");
    fails(&["bultin"], 1, "did you mean builtin?");
    fails(&["no/such/folder"], 1, "no dataset or folder named no/such/folder");
    fails(&["empty"], 1, "empty has no programs");
    each(&folder, &["builtin", "-o", "missing/rows.csv"]).fails(1, &["cannot write missing/rows.csv"]);
    each(&folder, &["builtin", "-o", "/dev/full"]).fails(1, &["cannot write /dev/full"]);
}

#[test]
fn csv_has_a_column_a_label_and_no_formula() {
    let folder = Folder::new();
    let names = [" =1.ll", "+1.ll", "-1.ll", "=1+1.ll", "@x.ll", "a\u{1b}[2J\r.ll", "b\",;=1\n.ll"];
    names.iter().for_each(|name| drop(folder.write(name, module(3))));
    folder.write("bad.ll", "nonsense");
    let spaces = ["-s", "InstCount", "-s", "InstCountNormDict", "-s", "SectionSizes", "-s", "IrInstructionCount"];
    // Only a name that starts with a dash needs its folder, and only because this is a command line.
    let inputs = names.map(|name| if name.starts_with('-') { format!("./{name}") } else { name.into() });
    let inputs: Vec<_> = inputs.iter().map(String::as_str).chain(["bad.ll"]).collect();
    assert_eq!(each(&folder, &[&inputs, &spaces[..], &["-o", "rows.CSV"]].concat()).ok(), "");

    let mut reader = csv::Reader::from_path(folder.path("rows.CSV")).unwrap();
    let header = reader.headers().unwrap().clone();
    assert_eq!(header.len(), 1 + 70 + 69 + 1 + 1 + 1);
    assert_eq!((&header[1], &header[71]), ("InstCount.TotalInstsCount", "InstCountNormDict.TotalBlocksDensity"));
    let records: Vec<_> = reader.records().map(Result::unwrap).collect();
    let programs: Vec<_> = records.iter().map(|record| &record[0]).collect();
    let safe = ["' =1.ll", "'+1.ll", "./-1.ll", "'=1+1.ll", "'@x.ll", "a\\u{1b}[2J\\r.ll", "b\",;=1\n.ll", "bad.ll"];
    assert_eq!(programs, safe);
    assert_eq!((&records[0][1], &records[0][141], &records[0][142]), ("3", "3", ""));
    assert!((records[0][71].parse::<f64>().unwrap() - 1.0 / 3.0).abs() < 1e-6);
    assert!(serde_json::from_str::<Json>(&records[0][140]).unwrap()[".text"].is_i64());
    assert_eq!((&records[7][1], records[7][142].is_empty()), ("", false));
}

#[test]
fn tasks_are_taken_only_a_little_ahead_of_rows() {
    let batch = Batch::new(&Engine::new(settings()).unwrap(), &["IrInstructionCount"], &[]).unwrap();
    let mut taken = 0;
    let endless = std::iter::repeat_with(|| {
        taken += 1;
        Task { name: taken.to_string(), spec: Ok(ProgramSpec::new(["builtin/crc32"])) }
    });
    let rows: Vec<_> = batch.run(endless, NonZero::new(2).unwrap()).take(5).map(|row| row.unwrap().program).collect();
    assert_eq!(rows, ["1", "2", "3", "4", "5"]);
    assert!(taken < 200, "{taken}");
}

#[test]
fn a_closed_pipe_or_ctrl_c_ends_the_run_cleanly() {
    let folder = Folder::new();
    let endless = ["observe", "--each", "llvm-stress-v0", "--limit", "100000000", "-s", "IrInstructionCount"];
    let mut child = folder.command(IRGYM, &endless).stdout(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(rows(&first)[0]["program"], "llvm-stress-v0/0");
    assert!(child.wait().unwrap().success());

    let mut child = folder.command(IRGYM, &endless).args(["-o", "rows.jsonl"]).stderr(Stdio::null()).spawn().unwrap();
    // The file has no name yet.
    let open = || std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten().map(|entry| entry.path());
    let is_here = |path: &std::path::PathBuf| path.read_link().is_ok_and(|it| it.starts_with(folder.directory()));
    eventually("rows were written", || open().filter(is_here).any(|path| path.metadata().is_ok_and(|it| it.len() > 0)));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(folder.names().is_empty() && !folder.has_temporaries());
}
