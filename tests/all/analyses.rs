//! What plugins are told of a module, against the printers of stock `opt`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use irgym::{Env, Format};
use serde_json::{Value as Json, json};

use crate::harness::{Folder, RV32, Ran, THUMB, X86, assert_says, corpus, files_in, llvm, program, root, settings};
use crate::probes::built;

pub static FACTS: LazyLock<String> = LazyLock::new(|| built("facts", "cost", include_str!("../cases/facts/probe.rs")));

/// The built-in programs and these files of the corpus. `IRGYM_TEST_WHOLE_CORPUS=1` takes all of it but SQLite.
pub fn sources() -> Vec<String> {
    let all = ["zlib", "bzip2", "lz4", "lua"].into_iter().flat_map(|name| files_in(&corpus(name), "c"));
    let some = ["/inflate.c", "/huffman.c", "/lcode.c", "/lz4frame.c"];
    let is_wanted = |path: &String| {
        std::env::var_os("IRGYM_TEST_WHOLE_CORPUS").is_some() || some.iter().any(|it| path.ends_with(it))
    };
    let builtin = ["json", "vm", "matrix"].map(|name| root(&format!("host/datasets/builtin/{name}.c")));
    let compiles = |path: &String| {
        let mut clang = std::process::Command::new(llvm("clang"));
        Ran::of(clang.args(THUMB).args(["-w", "-fsyntax-only", path])).status == Some(0)
    };
    all.filter(is_wanted).filter(compiles).chain(builtin).collect()
}

/// Each source as `module.ll`, before and after optimising, with every block named.
fn each_module(check: impl Fn(&Folder, &str)) {
    let folder = Folder::new();
    for (source, target) in sources().iter().zip([THUMB, X86, RV32].into_iter().cycle()) {
        for passes in ["no-op-module", "clang<O3>"] {
            folder.irgym(&[&["opt", source, "--passes", passes, "-o", "plain.bc", "--", "-w"], target].concat()).ok();
            folder.llvm("opt", &["-passes=instnamer", "plain.bc", "-S", "-o", "module.ll"]);
            check(&folder, &format!("{source} after {passes}"));
        }
    }
}

fn printed(folder: &Folder, words: &[&str]) -> String {
    let ran = Ran::of(&mut folder.command(&llvm("opt"), &[&["-disable-output", "module.ll"], words].concat()));
    ran.ok();
    ran.stderr
}

/// What a printer says of each function, which it names on a line that starts so.
fn by_function<'a>(text: &'a str, start: &str) -> Vec<(&'a str, Vec<&'a str>)> {
    let part = |part: &'a str| {
        let mut lines = part.lines().map(str::trim).filter(|line| !line.is_empty());
        (lines.next().unwrap().trim_matches(['\'', ':', ' ']), lines.collect())
    };
    text.split(start).skip(1).map(part).collect()
}

struct Facts(Json);

impl Facts {
    fn of(folder: &Folder, module: &str) -> Self {
        Self(folder.observe(&[module, "--plugin", &FACTS, "-s", "Facts"])["Facts"].take())
    }

    fn numbers(&self, column: &str) -> Vec<i64> {
        self.0[column].as_array().unwrap().iter().map(|cell| cell.as_i64().unwrap()).collect()
    }

    /// Each block as `FUNCTION %NAME`.
    fn blocks(&self) -> Vec<String> {
        let functions = self.0["functions"].as_array().unwrap().iter().zip(self.numbers("block_counts"));
        let owners = functions.flat_map(|(name, count)| std::iter::repeat_n(name.as_str().unwrap(), count as usize));
        let names = self.0["blocks"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        owners.zip(names).map(|(function, name)| format!("{function} {name}")).collect()
    }
}

fn check_loops(folder: &Folder, facts: &Facts, what: &str) {
    let (blocks, headers, parents) = (facts.blocks(), facts.numbers("headers"), facts.numbers("parents"));
    let mut ours = BTreeMap::<_, (i64, BTreeSet<_>)>::new();
    for (block, innermost) in blocks.iter().zip(facts.numbers("loops")) {
        for row in std::iter::successors(Some(innermost), |&it| parents.get(it as usize).copied()).filter(|it| *it >= 0)
        {
            let header = headers[row as usize] as usize;
            let depth = facts.0["depths"][header].as_i64().unwrap();
            ours.entry(blocks[header].clone()).or_insert((depth, BTreeSet::new())).1.insert(block.clone());
        }
    }
    let (text, mut theirs) = (printed(folder, &["-passes=print<loops>"]), BTreeMap::new());
    for (function, lines) in by_function(&text, "Loop info for function") {
        for line in lines {
            let (depth, members) = line.split_once("at depth ").unwrap().1.split_once(" containing: ").unwrap();
            let members: Vec<_> =
                members.split(',').map(|it| format!("{function} {}", it.split('<').next().unwrap())).collect();
            theirs.insert(members[0].clone(), (depth.parse().unwrap(), members.into_iter().collect()));
        }
    }
    assert_eq!(ours, theirs, "{what}");
}

fn check_frequencies(folder: &Folder, facts: &Facts, what: &str) {
    let (text, mut theirs) = (printed(folder, &["-passes=print<block-freq>"]), Vec::new());
    for (_, lines) in by_function(&text, "Printing analysis results of BFI for function") {
        let counts = lines.iter().filter_map(|line| line.split_once("int = ")?.1.parse::<f64>().ok());
        let counts: Vec<_> = counts.collect();
        theirs.extend(counts.iter().map(|count| count / counts[0]));
    }
    assert_eq!(facts.0["frequencies"], json!(theirs), "{what}");
}

fn check_dominators(folder: &Folder, facts: &Facts, what: &str) {
    let kinds = [("dominators", "domtree", "DominatorTree"), ("post_dominators", "postdomtree", "PostDominatorTree")];
    for (column, printer, title) in kinds {
        let (blocks, text) = (facts.blocks(), printed(folder, &[&format!("-passes=print<{printer}>")]));
        let above = facts.numbers(column).into_iter().map(|row| blocks.get(row as usize).cloned());
        let ours: BTreeMap<_, _> =
            blocks.iter().cloned().zip(above).filter_map(|(it, above)| Some((it, above?))).collect();
        let mut theirs = BTreeMap::new();
        for (function, lines) in by_function(&text, &format!("{title} for function")) {
            let mut path: Vec<String> = Vec::new();
            for (level, rest) in lines.iter().filter_map(|line| line.strip_prefix('[')?.split_once("] ")) {
                path.truncate(level.parse::<usize>().unwrap() - 1);
                let block = format!("{function} {}", rest.split(' ').next().unwrap());
                theirs.extend(path.last().filter(|it| it.contains('%')).map(|above| (block.clone(), above.clone())));
                path.push(block);
            }
        }
        assert_eq!(ours, theirs, "{column} of {what}");
    }
}

fn check_costs(folder: &Folder, facts: &Facts, what: &str) {
    // `opt` does not read this from the module, and the cost of an address depends on it.
    let is_pic = String::from_utf8(folder.read("module.ll")).unwrap().contains("\"PIC Level\"");
    let model = if is_pic { "-relocation-model=pic" } else { "-relocation-model=static" };
    for kind in ["throughput", "latency", "code-size"] {
        let text = printed(folder, &["-passes=print<cost-model>", model, &format!("-cost-kind={kind}")]);
        let cost =
            |line: &str| line.split_once("cost of ").map_or(-1, |it| it.1.split(' ').next().unwrap().parse().unwrap());
        let theirs: Vec<i64> = text.lines().filter(|line| line.starts_with("Cost Model: ")).map(cost).collect();
        assert_eq!(facts.numbers(kind), theirs, "{kind} of {what}");
    }
}

fn check_properties(folder: &Folder, what: &str) {
    let text = printed(folder, &["-passes=print<func-properties>"]);
    let counts = |lines: Vec<&str>| -> Json {
        lines
            .iter()
            .map(|line| line.split_once(": ").unwrap())
            .map(|(name, count)| (name, count.parse::<i64>().unwrap()))
            .collect()
    };
    let functions = by_function(&text, "Printing analysis results of CFA for function");
    let theirs: Json = functions.into_iter().map(|(name, lines)| (name, counts(lines))).collect();
    assert_eq!(folder.observe(&["module.ll", "-s", "FunctionProperties"])["FunctionProperties"], theirs, "{what}");
}

#[test]
fn on_the_corpus_the_analyses_are_those_that_opt_prints() {
    each_module(|folder, what| {
        let facts = Facts::of(folder, "module.ll");
        for check in [check_loops, check_frequencies, check_dominators, check_costs] {
            check(folder, &facts, what);
        }
        check_properties(folder, what);
    });
}

#[test]
fn blocks_that_nothing_reaches_count_as_they_do_for_opt() {
    let folder = Folder::new();
    let module = "target triple = \"x86_64-pc-linux-gnu\"\n@table = global ptr @f\n\
        define internal i32 @f(ptr %p, i32 %n) {\nentry:\n switch i32 %n, label %a [i32 1, label %a  i32 2, label %b]\n\
        a:\n ret i32 0\nb:\n br label %b\ndead:\n %x = load i32, ptr %p\n %y = call i32 @f(ptr %p, i32 %x)\n br label %a\n}";
    folder.write("module.ll", module);
    let facts = Facts::of(&folder, "module.ll");
    [check_loops, check_frequencies, check_dominators].iter().for_each(|check| check(&folder, &facts, module));
    check_properties(&folder, module);
}

#[test]
fn trip_counts_linkage_attributes_and_lines_are_the_sources() {
    let folder = Folder::new();
    let source = "volatile int port;\n\
        __attribute__((section(\".fast\"), noinline)) static void run(unsigned char n) {\n\
          for (int i = 0; i < 12; i++)\n    for (int j = 0; j < n; j++)\n      port = j;\n}\n\
        void (*hook)(unsigned char) = run;\nint abs(int);\n__attribute__((weak)) int other(int x) { return x; }";
    folder.write("a.c", source);
    let passes = "function(sroa,loop(loop-rotate))";
    folder.irgym(&[&["opt", "a.c", "--passes", passes, "-o", "a.bc", "--", "-g", "-O1"], THUMB].concat()).ok();
    let Facts(facts) = Facts::of(&folder, "a.bc");
    assert_eq!(
        [&facts["trips"], &facts["most_trips"], &facts["parents"]],
        [&json!([12, -1]), &json!([12, 255]), &json!([-1, 0])]
    );
    let row = |name: &str| facts["functions"].as_array().unwrap().iter().position(|it| it == name).unwrap();
    let labels = |name| json!(["linkages", "sections", "taken"].map(|column| &facts[column][row(name)]));
    assert_eq!([labels("run"), labels("other")], [json!(["internal", ".fast", true]), json!(["weak", "", false])]);
    assert_says(&facts["attributes"][row("run")].to_string(), &["\"noinline=\"", "\"target-cpu=cortex-m3\""]);
    assert_says(&facts["places"].to_string(), &["\"a.c:5:12\""]);
}

#[test]
fn observing_changes_nothing_that_a_later_pass_does() {
    let mut settings = settings();
    settings.plugins.push(FACTS.clone().into());
    let spaces = ["Facts", "EstimatedCycles", "FunctionProperties", "Remarks", "StackReport", "FrameSizes"];
    let actions =
        ["sroa", "function(loop(loop-rotate))", "cgscc(inline)", "globalopt", "gvn", "instcombine", "clang<O3>"];
    for name in ["builtin/json", "builtin/matrix"] {
        let [watched, alone] = [&spaces[..], &[]].map(|spaces| {
            let mut env = Env::new(program(name, &[]), settings.clone()).unwrap();
            for action in actions {
                env.step_with(&[action.into()], spaces, &[])
                    .unwrap()
                    .observations
                    .into_iter()
                    .for_each(|it| drop(it.unwrap()));
            }
            [Format::Bitcode, Format::Object].map(|format| env.export(format).unwrap())
        });
        assert!(watched == alone, "{name}");
    }
}

#[test]
fn cycles_weigh_a_callee_by_how_often_it_is_called() {
    let folder = Folder::new();
    let module = |times: &str| {
        format!(
            "target triple = \"riscv32-unknown-elf\"\n\
             define internal i32 @twice(i32 %x) {{\n %y = add i32 %x, %x\n ret i32 %y\n}}\n\
             define i32 @run(i32 %n) {{\nentry:\n br label %loop\nloop:\n %x = phi i32 [1, %entry], [%y, %loop]\n\
             %y = call i32 @twice(i32 %x)\n %more = icmp ult i32 %y, %n\n br i1 %more, label %loop, label %end, !prof !0\n\
             end:\n ret i32 %y\n}}\n!0 = !{{!\"branch_weights\", i32 {times}, i32 1}}"
        )
    };
    let cycles = |passes| {
        folder.observe(&["module.ll", "--passes", passes, "-s", "EstimatedCycles"])["EstimatedCycles"].as_f64().unwrap()
    };
    folder.write("module.ll", module("9"));
    let costs = Facts::of(&folder, "module.ll").numbers("throughput");
    let sum = |rows: std::ops::Range<usize>| costs[rows].iter().sum::<i64>() as f64;
    let expected = sum(2..3) + 10.0 * (sum(3..7) + sum(0..2)) + sum(7..8);
    assert!((cycles("no-op-module") - expected).abs() < 1e-3 * expected, "{} and {expected}", cycles("no-op-module"));
    assert!(cycles("cgscc(inline),function(simplifycfg)") < expected);
}
