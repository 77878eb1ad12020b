//! `--fit`, `--limit`, the cost of a link that drops code, and going on from an earlier run.

use super::*;
use crate::harness::{THUMB, assert_says};

#[test]
fn fit_stops_the_search_or_fails_and_a_later_run_goes_on() {
    let folder = firmware();
    assert_quiet(folder.make(RECORD, GCC, ""));
    let loose = folder.tune_record("--keep startup.c --evaluations 100 --fit 5000");
    assert_eq!((&loose["evaluations"], &loose["fits"]), (&0.into(), &true.into()));

    let below = loose["best"].as_i64().unwrap() - 1;
    let close = folder.tune_record(&format!("--keep startup.c --evaluations 100 --fit {below}"));
    assert!(close["best"].as_i64().unwrap() <= below && close["evaluations"].as_i64().unwrap() < 100);

    let tight =
        folder.shell("irgym tune recorded -o tuned --keep startup.c --evaluations 1 --no-prune --fit 10 --json");
    assert_eq!(tight.status, Some(1));
    assert_says(&tight.stderr, &["does not fit in 10"]);
    let resumed: Json = serde_json::from_str(&tight.stdout).unwrap();
    assert!(resumed["best"].as_i64() <= close["best"].as_i64() && resumed["won_by"].to_string().contains("esumed"));
}

#[test]
fn a_limit_refuses_candidates_and_stock_builds() {
    let folder = firmware();
    assert_quiet(folder.make(RECORD, GCC, ""));
    let outcome = folder.tune_record("--evaluations 4 --limit RamBytes=1");
    assert_eq!((&outcome["best"], &outcome["over_limit"]), (&folder.flash("app.elf").into(), &4.into()));
    assert_says(outcome["image"]["builds"][2]["uncounted"].as_str().unwrap(), &["RamBytes", "limit of 1"]);
}

#[test]
fn a_limit_holds_for_plain_sources() {
    let (folder, source) = (Folder::new(), case("tune/ledger.c"));
    let tune = |limit| {
        let words =
            ["tune", &source, "-o", limit, "--evaluations", "24", "--no-prune", "--json", "--limit", limit, "--"];
        folder.irgym(&[&words[..], THUMB].concat()).json()
    };
    let (loose, tight) = (tune("IrInstructionCount=100000"), tune("IrInstructionCount=1"));
    assert!(loose["best"].as_i64() < loose["baseline"].as_i64(), "{loose:#}");
    // Only a candidate that is compiled whole can be held to a limit.
    assert!(tight["best"] == tight["baseline"] && tight["over_limit"] == 12, "{tight:#}");
}

#[test]
fn a_build_that_drops_code_claims_no_gain_in_that_code() {
    let (folder, source) = (Folder::new(), case("tune/ledger.c"));
    folder.write("start.c", "volatile int io; void _start(void) { for (;;) io++; }\n");
    let build = "$CC -nostdlib -fuse-ld=lld -Wl,--gc-sections $OBJ -o $OUT";
    let words = ["tune", &source, "start.c", "-o", "tuned", "--evaluations", "8", "--json", "--build", build, "--"];
    let outcome = folder.irgym(&[&words[..], THUMB, &["-ffunction-sections", "-fdata-sections"]].concat()).json();
    assert_eq!(outcome["cost"], "ImageBytes");
    assert_eq!(outcome["files"][0]["best"], outcome["baseline"]);
    assert!(outcome["baseline"].as_i64().unwrap() < 64);
}
