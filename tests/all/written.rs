//! Passes as people write them, the list of passes, what they print, and actions on some functions.

use irgym::{Action, ActionSpace, Env, ErrorKind, Format, Notice};

use crate::harness::*;

fn read(text: &str) -> String {
    Vec::from_iter(ActionSpace::read(text).unwrap().iter().map(Action::to_string)).join(" | ")
}

/// Without the first line, which names the file.
fn body(ir: &str) -> String {
    ir.split_once('\n').unwrap().1.into()
}

fn ours(folder: &Folder, passes: &str) -> String {
    body(&folder.irgym(&["opt", "start.bc", "--passes", passes, "-o", "-"]).ok())
}

fn stock(folder: &Folder, passes: &str) -> String {
    folder.llvm("opt", &["start.bc", &format!("-passes={passes}"), "-o", "stock.bc"]);
    body(&folder.llvm("llvm-dis", &["stock.bc", "-o", "-"]))
}

fn with_start(program: &str) -> Folder {
    let folder = Folder::new();
    folder.irgym(&["opt", program, "-o", "start.bc"]).ok();
    folder
}

#[test]
fn each_way_of_writing_passes_is_read() {
    for (text, meant) in [
        ("-Oz", "clang<Oz>"),
        ("-sroa -O2", "function(sroa) | default<O2>"),
        ("-sroa -gvn", "function(sroa) | function(gvn)"),
        ("--sroa, --gvn", "function(sroa) | function(gvn)"),
        (r#"["-sroa", "-gvn"]"#, "function(sroa) | function(gvn)"),
        ("-passes=sroa", "sroa"),
        ("`--passes 'sroa, gvn'`", "sroa,gvn"),
        ("simple-loop-unswitch", "simple-loop-unswitch"),
        ("sroa gvn", "sroa,gvn"),
        ("function (sroa, gvn<no-pre>)", "function(sroa,gvn<no-pre>)"),
        (r#"opt-22 -S -passes="default<Oz>" in.ll -o out"#, "default<Oz>"),
        ("opt -functionattrs input.bc -o output.bc", "cgscc(function-attrs)"),
        ("-lowerinvoke -vector-combine<x>", "guarded(function(lower-invoke)) | vector-combine<x>"),
        ("O3 -os", "clang<O3> | default<Os>"),
        ("only<f>(-sroa -licm)", "only<f>(function(sroa),invalidate<all>,function(loop-mssa(licm)))"),
        ("-passes=mergefunc", "mergefunc"),
        (
            "sroa,only<f, @g>(instcombine),clang<Oz>,gvn",
            "sroa | only<f,g>(instcombine<no-verify-fixpoint>) | clang<Oz> | gvn",
        ),
        (" \r\n", ""),
    ] {
        assert_eq!(read(text), meant, "{text}");
    }
    for (text, says) in [
        ("-passes=sroa -passes=gvn", "twice"),
        ("-inline -inline-threshold=9", "after -mllvm"),
        ("sroa -", "no pass after it"),
        ("[]", "empty"),
        ("only<f>(-lowerinvoke)", "must be an action by itself"),
    ] {
        assert_says(&ActionSpace::read(text).unwrap_err().message, &[says]);
    }
}

#[test]
fn text_that_stock_opt_runs_keeps_its_meaning_and_the_rest_is_nested() {
    let folder = with_start("builtin/matrix");
    for text in
        ["sroa,loop-rotate,gvn", "licm,indvars", "globaldce,sroa", "inline,sroa", "function(sroa,loop-mssa(licm))"]
    {
        assert_eq!(ours(&folder, text), stock(&folder, text), "{text}");
    }
    for (text, nested) in [
        ("mem2reg,inline", "function(mem2reg),cgscc(inline)"),
        ("sroa,licm", "function(sroa,loop-mssa(licm))"),
        ("licm,sroa,globaldce", "function(loop-mssa(licm)),function(sroa),globaldce"),
        ("globalopt,sroa,lnicm", "globalopt,function(sroa),function(loop-mssa(lnicm))"),
        ("function(sroa,loop(loop-rotate,licm))", "function(sroa,loop-mssa(loop-rotate,licm))"),
        ("cgscc(inline,sroa,licm)", "cgscc(inline,sroa,function(loop-mssa(licm)))"),
        ("sroa,loop(indvars),inline", "function(sroa),function(loop(indvars)),cgscc(inline)"),
    ] {
        assert_eq!(ours(&folder, text), stock(&folder, nested), "{text}");
        let mut env = env(&folder.path("start.bc"));
        env.step(text).unwrap();
        assert_eq!(stock(&folder, &env.pipeline().unwrap()), stock(&folder, nested), "{text}");
    }
}

#[test]
fn any_list_of_the_size_spaces_passes_runs_and_stock_opt_repeats_it() {
    let (folder, mut random) = (with_start("builtin/sorts"), fastrand::Rng::with_seed(18));
    let space = ActionSpace::named("size").unwrap();
    let bare = space.entries().iter().filter(|it| it.guard.is_none() && it.nondeterministic_because.is_none());
    let bare = Vec::from_iter(bare.map(|it| it.action.elements().last().map(|(a, b)| format!("{a}{b}")).unwrap()));
    for _ in 0..12 {
        let text = Vec::from_iter((0..6).map(|_| &*bare[random.usize(..bare.len())])).join(",");
        let mut env = env(&folder.path("start.bc"));
        env.step(&*text).unwrap();
        let ir = String::from_utf8(env.export(Format::Text).unwrap()).unwrap();
        assert_eq!(body(&ir), stock(&folder, &env.pipeline().unwrap()), "{text}");
    }
}

#[test]
fn a_typo_gets_a_suggestion() {
    let folder = Folder::new();
    for (text, says) in [
        ("sroa,instcombin", "did you mean instcombine?"),
        ("-sroa -simplifycgf", "did you mean simplifycfg?"),
        ("function(loop(indvar))", "did you mean indvars?"),
        ("functoin(sroa)", "did you mean function?"),
        ("print<loop>", "did you mean print<loops>?"),
        ("zzz", "`irgym passes` lists"),
        ("function(globaldce)", "level and parameters"),
        ("only<mian>(sroa)", "did you mean main?"),
        ("only<main>(sroa,inline)", "works across functions"),
    ] {
        folder.irgym(&["observe", "builtin/crc32", "--passes", text]).fails(2, &[says]);
    }
}

#[test]
fn the_passes_are_those_that_stock_opt_lists() {
    let folder = Folder::new();
    let (mut listed, listing) = (Vec::new(), folder.llvm("opt", &["--print-passes"]));
    let mut is_pass = false;
    for line in listing.lines() {
        match line.strip_prefix("  ") {
            Some(entry) => listed.extend(is_pass.then_some(entry)),
            None => is_pass = line.contains("passes"),
        }
    }
    let passes = folder.irgym(&["passes", "--json"]).json();
    let passes = passes.as_array().unwrap();
    assert_eq!(passes.len(), listed.len());
    assert!(passes.iter().zip(&listed).all(|(pass, entry)| entry.starts_with(pass["name"].as_str().unwrap())));

    let of = |name: &str| passes.iter().find(|pass| pass["name"] == name).unwrap();
    assert_eq!(
        ["sroa", "inline", "licm", "loop-flatten"].map(|it| &of(it)["level"]),
        ["function", "cgscc", "loop", "loop-nest"]
    );
    assert_eq!(of("sroa")["parameters"], serde_json::json!(["preserve-cfg", "modify-cfg"]));
    assert_eq!(of("print<structural-hash>")["parameters"][0], "detailed");
    assert_eq!([&of("attributor")["safe"], &of("newgvn")["deterministic"], &of("sroa")["prints"]], [false; 3]);
    assert_says(&folder.irgym(&["passes"]).ok(), &["unsafe: removes exception handling", "<preserve-cfg;modify-cfg>"]);
}

#[test]
fn a_printing_pass_shows_what_it_does_under_stock_opt() {
    let folder = with_start("builtin/queens");
    for passes in ["print<loops>", "function(sroa,print<scalar-evolution>)", "print<func-properties>", "helloworld"] {
        let stock =
            Ran::of(&mut folder.command(&llvm("opt"), &["start.bc", "-disable-output", &format!("-passes={passes}")]));
        let ran = folder.irgym(&["opt", "start.bc", "--passes", passes, "-o", "out.ll"]);
        assert!(!stock.stderr.is_empty());
        assert_eq!((ran.ok(), ran.stderr), (String::new(), stock.stderr), "{passes}");
    }
}

#[test]
fn it_prints_each_time_that_it_is_asked_and_never_in_a_replay() {
    let (settings, notices) = listening_settings();
    let mut env = Env::new(program("builtin/queens", &[]), settings).unwrap();
    for _ in 0..2 {
        assert!(!env.step("print<loops>").unwrap());
    }
    env.step("sroa").unwrap();
    env.observe("Remarks").unwrap();
    let worker = rustix::process::Pid::from_raw(env.engine().worker_id().unwrap() as i32).unwrap();
    rustix::process::kill_process(worker, rustix::process::Signal::KILL).unwrap();
    env.step("gvn").unwrap();
    let notices = notices.lock().unwrap();
    assert!(matches!(&notices[..], [Notice::Printed(a), Notice::Printed(b)] if a == b && a.contains("Loop at depth")));
}

#[test]
fn an_action_on_some_functions_does_to_each_what_it_does_to_all_and_leaves_the_others() {
    let (mut start, mut all, mut some) = (env("builtin/json"), env("builtin/json"), env("builtin/json"));
    let names = start.functions().unwrap();
    all.step("sroa,licm,simplifycfg").unwrap();
    let action = format!("only<{},{}>(sroa,licm,simplifycfg)", names[0], names[2]);
    assert!(some.step(&*action).unwrap());
    // Metadata is numbered through the whole module.
    let text = |env: &mut Env, name| env.function_ir(name).unwrap().replace(|c: char| c.is_ascii_digit(), "");
    for (place, name) in names.iter().enumerate() {
        let like = if [0, 2].contains(&place) { &mut all } else { &mut start };
        assert_eq!(text(&mut some, name), text(like, name), "{name}");
    }
    assert_ne!(text(&mut some, &names[0]), text(&mut start, &names[0]));

    let whole = String::from_utf8(some.export(Format::Text).unwrap()).unwrap();
    assert!(names.iter().all(|name| whole.contains(&some.function_ir(name).unwrap())));
    let saved = irgym::SavedState::from_json(&some.save().unwrap().to_json()).unwrap();
    let mut again = saved.replay(some.engine(), some.program().clone()).unwrap();
    assert_eq!(again.export(Format::Text).unwrap(), whole.as_bytes());
    assert_says(&some.pipeline().unwrap_err().message, &["stock opt has nothing like only<"]);
}

#[test]
fn a_function_that_has_been_inlined_away_is_no_typo() {
    let mut env = env("builtin/json");
    let before = env.functions().unwrap();
    env.step("clang<Oz>").unwrap();
    let after = env.functions().unwrap();
    let gone = before.iter().find(|name| !after.contains(name)).unwrap();
    let actions = ActionSpace::read(&format!("only<{gone}>(-sroa -licm)")).unwrap();
    assert!(!env.step_with(&actions, &[], &[]).unwrap().changed);
    assert_eq!(env.function_ir(gone).unwrap_err().kind, ErrorKind::Usage);
    assert_eq!(env.function_ir("printf").unwrap_err().kind, ErrorKind::Usage);
}
