//! The action spaces, their marks, and the passes that plugins may ask for.

use irgym::{ActionSpace, Digest, Env, ErrorKind, Level, Notice, allowed_action};

use crate::harness::{Folder, assert_says, case, env, listening_settings, program, settings};
use crate::stock::{assert_opt_agrees, ir};

#[test]
fn the_default_space_has_compilergyms_flags_at_its_indices() {
    let space = ActionSpace::default();
    let flags: Vec<_> = space.entries().iter().map(|entry| &*entry.flag).collect();
    assert_eq!(
        [flags[0], flags[10], flags[103], flags[123]],
        ["-add-discriminators", "-simplifycfg", "-mem2reg", "-mergereturn"]
    );
    // Of `" ".join(env.action_space.flags)` in CompilerGym 0.2.5.
    assert_eq!(Digest::of(flags.join(" ").as_bytes()).short(), "954335c327eb");
    assert_eq!(["-mem2reg", "mem2reg", "function(mem2reg)"].map(|name| space.position(name)), [Some(103); 3]);
    assert_says(&space.get(124).unwrap_err().message, &["124", "0 to 123"]);
}

#[test]
fn every_action_runs_and_says_truly_whether_it_had_an_effect() {
    // The guard of a C++ static is an atomic load, which `lower-atomic` changes without saying so.
    let with_guard = case("split/templates_comdat.cpp");
    for (input, flags) in [(&*with_guard, &[][..]), ("builtin/crc32", &["-O2", "-g", "-fno-discard-value-names"])] {
        let mut env = Env::new(program(input, flags), settings()).unwrap();
        env.step("sroa").unwrap();
        let before = ir(&mut env);
        for space in ActionSpace::NAMES.map(|name| ActionSpace::named(name).unwrap()) {
            for entry in space.entries() {
                let mut fork = env.fork().unwrap();
                let changed = fork.step(&entry.action).unwrap();
                assert!(changed || ir(&mut fork) == before, "{} changed the IR unnoticed", entry.flag);
            }
        }
    }
}

/// The worker skips a pass when a module lacks what it acts on, so here each finds it.
#[test]
fn passes_for_rare_constructs_still_act_on_them() {
    let coroutine = ["coro-early", "cgscc(coro-split)", "function(coro-elide)", "coro-cleanup"];
    let rare = [
        "function(add-discriminators)",
        "function(sroa)",
        "function(alignment-from-assumptions)",
        "function(lower-constant-intrinsics)",
        "function(lower-expect)",
        "function(ee-instrument)",
        "function(lower-matrix-intrinsics)",
        "function(lower-invoke)",
    ];
    let odd = [
        "canonicalize-aliases",
        "cross-dso-cfi",
        "elim-avail-extern",
        "name-anon-globals",
        "function(loop-distribute)",
        "function(partially-inline-libcalls)",
    ];
    let cases = [
        ("episodes/rare.ll", &[][..], &odd[..]),
        ("episodes/rare_gpu.ll", &[], &["function(infer-address-spaces)"]),
        ("split/coroutine.cpp", &["-std=c++20"], &coroutine),
        ("episodes/rare.cpp", &["-g", "-fenable-matrix", "-finstrument-functions"], &rare),
    ];
    for (path, flags, passes) in cases {
        let mut env = Env::new(program(&case(path), flags), settings()).unwrap();
        for &pass in passes {
            assert!(env.step(pass).unwrap() || pass.contains("elide"), "{pass} did nothing");
        }
        assert_opt_agrees(&mut env);
    }
}

#[test]
fn the_command_lists_actions_with_their_marks() {
    let folder = Folder::new();
    let listed = folder.irgym(&["actions", "--json"]).json();
    assert_eq!((listed.as_array().unwrap().len(), &listed[45]["pipeline"]), (124, &"ipsccp".into()));
    assert_eq!([&listed[6]["safe"], &listed[6]["guarded"], &listed[103]["guarded"]], [true, true, false]);
    assert_says(&folder.irgym(&["actions"]).ok(), &["-lowerinvoke", "guarded: runs only if no `invoke` can unwind"]);
    let listed = folder.irgym(&["actions", "compilergym", "--json"]).json();
    assert_eq!([&listed[6]["safe"], &listed[6]["deterministic"], &listed[103]["safe"]], [false, false, true]);
    assert_says(&folder.irgym(&["actions", "compilergym"]).ok(), &["unsafe: removes exception handling"]);
    let size = folder.irgym(&["actions", "size"]).ok();
    assert!(size.contains("constraint-elimination") && !size.contains("unsafe") && !size.contains("not deterministic"));
    folder.irgym(&["actions", "speed"]).fails(2, &["speed", "size"]);
}

#[test]
fn a_users_list_is_marked_and_checked() {
    let space = ActionSpace::custom(["-sroa", "globaldce,function(newgvn,lower-invoke)"]).unwrap();
    let marks = space.entries().iter().map(|it| (it.unsafe_because.is_some(), it.nondeterministic_because.is_some()));
    assert_eq!(marks.collect::<Vec<_>>(), [(false, false), (true, true)]);
    for texts in [&[][..], &[" "], &["-sroa -Oz"]] {
        assert_eq!(ActionSpace::custom(texts).unwrap_err().kind, ErrorKind::Usage);
    }
    let mistyped = env("builtin/crc32").check_actions(&ActionSpace::custom(["-sora"]).unwrap());
    assert_says(&mistyped.unwrap_err().message, &["did you mean sroa?"]);
}

/// `make bench ONLY=audit` is the long form of this.
#[test]
fn programs_still_work_after_random_size_actions() {
    let (space, mut random) = (ActionSpace::named("size").unwrap(), fastrand::Rng::with_seed(1));
    for name in ["builtin/lzss", "builtin/calculator", "builtin/avl", "builtin/fft"] {
        let mut env = env(name);
        for _ in 0..100 {
            env.step(&random.choice(space.entries()).unwrap().action).unwrap();
        }
        let validation = env.validate().unwrap();
        assert!(validation.ran && validation.is_ok(), "{name}: {validation:?}");
    }
}

#[test]
fn no_action_writes_into_the_users_folder() {
    let folder = Folder::new();
    let source = folder.write("a.c", "int f(int x) { return x ? 1 : 2; }");
    for flags in [&["-g"][..], &["-g", "--coverage"]] {
        for passes in ["insert-gcov-profiling", "function(dot-cfg)"] {
            folder.observe(&[&["a.c", "-s", "InstCount", "--passes", passes, "--"], flags].concat());
            assert_eq!(folder.names(), ["a.c"], "{passes} {flags:?}");
        }
    }

    // This is how clang tells the pass where to write.
    let notes = format!("!llvm.gcov = !{{!9999}}\n!9999 = !{{!\"{0}.gcno\", !\"{0}.gcda\", !0}}\n", folder.path("a"));
    let text = folder.llvm("clang", &["-g", "-S", "-emit-llvm", "-o", "-", &source]) + &notes;
    let (settings, notices) = listening_settings();
    let mut env = Env::new(irgym::Program::from_ir("a.ll", text).unwrap(), settings).unwrap();
    assert!(!env.step("insert-gcov-profiling").unwrap());
    assert_eq!(folder.names(), ["a.c"]);
    assert!(notices.lock().unwrap().iter().any(|it| matches!(it, Notice::Warning(text) if text.contains("skipped"))));
}

#[test]
fn plugins_may_run_optimisations_and_no_pass_that_touches_a_file() {
    let mut state = env("builtin/crc32").state().unwrap();
    let mut allowed = [Level::Oz, Level::O3].map(|level| state.clang_pipeline(level).unwrap()).to_vec();
    allowed.extend(["clang<Oz>", "default<O2>", "sroa, instcombine"].map(String::from));
    for space in ActionSpace::NAMES.map(|name| ActionSpace::named(name).unwrap()) {
        let entries = space.entries().iter().filter(|entry| entry.flag != "-insert-gcov-profiling");
        allowed.extend(entries.map(|entry| entry.action.to_string()));
    }
    for text in allowed {
        assert_eq!(allowed_action(&text).unwrap(), text.as_str().into());
    }
    let nested = format!("{}dce{}", "function(".repeat(1000), ")".repeat(1000));
    for text in [
        "insert-gcov-profiling",
        "sroa,function(dce,dot-cfg)",
        "view-cfg",
        "print",
        "memprof-use<profile-filename=notes>",
        "require<ir2vec-vocab>",
        "internalize<preserve-gv=/etc>",
        "sroa<a,dot-cfg,b>",
        "sroa<",
        &nested,
    ] {
        assert_eq!(allowed_action(text).unwrap_err().kind, ErrorKind::Denied, "{text}");
    }
}
