//! A baseline is what clang ships at its level. `make bench ONLY=baselines` checks the whole corpus.

use irgym::{Baselines, Dataset, Engine, Env, ErrorKind, Format, Program, ProgramSpec};

use crate::harness::{Folder, IRGYM, Ran, THUMB, X86, assert_says, corpus, integer, program, root, settings};
use crate::sizes::SAMPLE;
use crate::stock::ir;

const LEVELS: [&str; 2] = ["Oz", "O3"];

/// The preprocessor sees the level, so no change of attributes could stand in for compiling again.
const BY_LEVEL: &str = "#include \"table.h\"\n\
    const char *where(void) { return __FILE__; }\n\
    #ifdef __OPTIMIZE_SIZE__\nconst char table[SMALL] = {1};\n#else\nconst char table[LARGE] = {1};\n#endif\n";

const PRODUCT: &str = "static int at(const int *m, int row, int column) { return m[row * 8 + column]; }
void product(int *restrict out, const int *a, const int *b) {
  for (int i = 0; i < 64; i++) {
    int sum = 0;
    for (int k = 0; k < 8; k++) sum += at(a, i / 8, k) * at(b, k, i % 8);
    out[i] = sum;
  }
}";

/// The text size of stock clang's object at each level.
fn shipped(folder: &Folder, arguments: &[&str]) -> [i64; 2] {
    LEVELS.map(|level| {
        folder.llvm("clang", &[arguments, &["-w", "-c", "-o", "stock.o", &format!("-{level}")]].concat());
        folder.llvm_size("stock.o").0
    })
}

fn baselines(env: &mut Env) -> [i64; 2] {
    LEVELS.map(|level| integer(env, &format!("TextSize{level}")))
}

fn loaded_in(folder: &Folder, inputs: &[&str], flags: &[&str]) -> Program {
    let mut spec = ProgramSpec::new(inputs.iter().copied());
    (spec.flags, spec.directory) = (flags.iter().map(|&flag| flag.into()).collect(), Some(folder.directory()));
    spec.load().unwrap()
}

#[test]
fn source_has_clangs_baselines_whatever_level_it_was_loaded_at() {
    let (engine, folder) = (Engine::new(settings()).unwrap(), Folder::new());
    let cpp = "struct S { virtual ~S(); virtual int f(int n) { return n ? n * f(n - 1) : 1; } };\n\
        int g(S &s) { try { return s.f(4); } catch (...) { S t; return t.f(2); } }";
    let sources = [folder.write("a.c", SAMPLE), folder.write("a.cpp", cpp), format!("{}/crc32.c", corpus("zlib"))];
    for flags in [X86, THUMB, &["-g", "-ffunction-sections"], &["-mllvm", "-disable-lsr"]] {
        for source in &sources[..if flags == X86 || flags == THUMB { 3 } else { 1 }] {
            let expected = shipped(&folder, &[flags, &[source]].concat());
            for level in ["-O0", "-Og", "-O2", "-O3", "-Os", "-Oz"] {
                let mut env = Env::on(&engine, program(source, &[flags, &[level]].concat())).unwrap();
                assert_eq!(baselines(&mut env), expected, "{source} with {flags:?} {level}");
            }
        }
    }
}

#[test]
fn the_builtin_programs_have_clangs_baselines_with_no_clang_installed() {
    let folder = Folder::new();
    let mut observe = folder.command(IRGYM, &["observe", "--each", "builtin", "-s", "TextSizeOz", "-s", "TextSizeO3"]);
    let rows = Ran::of(observe.env("IRGYM_CLANG", "/nonexistent").env("PATH", "")).ok();
    let names: Vec<_> = Dataset::open("builtin").unwrap().names().unwrap().map(Result::unwrap).collect();
    assert_eq!(rows.lines().count(), names.len());
    for (name, row) in names.iter().zip(rows.lines()) {
        let (row, source): (serde_json::Value, _) =
            (serde_json::from_str(row).unwrap(), root(&format!("host/datasets/builtin/{name}.c")));
        assert_eq!([&row["TextSizeOz"], &row["TextSizeO3"]], shipped(&folder, &[X86[0], &source]), "{name}");
    }
}

#[test]
fn a_baseline_is_of_the_source_as_it_was_loaded() {
    let changes: [fn(&Folder); 4] = [
        |folder| drop(folder.write("src/a.c", "#error edited")),
        |folder| drop(folder.write("include/table.h", "#define SMALL 1\n#define LARGE 2")),
        |folder| std::fs::remove_dir_all(folder.path("src")).unwrap(),
        |folder| std::fs::remove_dir_all(folder.directory()).unwrap(),
    ];
    for (change, is_relative) in changes.into_iter().flat_map(|change| [(change, true), (change, false)]) {
        let folder = Folder::new();
        folder.write("src/a.c", BY_LEVEL);
        folder.write("include/table.h", "#define SMALL 100\n#define LARGE 7000");
        let [source, include] = ["src/a.c", "include"].map(|it| if is_relative { it.into() } else { folder.path(it) });
        folder.write("flags.rsp", format!("-isystem '{include}'"));
        let expected = shipped(&folder, &[&source, "@flags.rsp"]);
        assert!(expected[1] > expected[0] + 6000);
        let mut env = Env::new(loaded_in(&folder, &[&source], &["-O1", "@flags.rsp"]), settings()).unwrap();
        change(&folder);
        assert_eq!(baselines(&mut env), expected);
    }
}

#[test]
fn flags_that_name_a_file_in_the_code_name_none_of_irgyms() {
    let folder = Folder::new();
    folder.write("a.c", SAMPLE);
    for flags in ["-g -gsplit-dwarf", "-g -gsplit-dwarf=single", "--coverage", "-fprofile-arcs", "-fsanitize=address"] {
        let flags: Vec<_> = flags.split(' ').collect();
        for passes in ["no-op-module", "clang<Oz>", "baseline<O3>"] {
            let ir = folder.irgym(&[&["opt", "a.c", "-o", "-", "--passes", passes, "--"], &flags[..]].concat()).ok();
            assert!(!ir.contains(folder.temporaries().to_str().unwrap()), "{flags:?} {passes}");
        }
        let got = folder.observe(&[&["a.c", "-s", "TextSizeOz", "-s", "TextSizeO3", "--"], &flags[..]].concat());
        assert_eq!(folder.names(), ["a.c"]);
        // The object's name is in the code of `--coverage`.
        let expected = LEVELS.map(|level| {
            folder.llvm("clang", &[&["-c", "a.c", &format!("-{level}")], &flags[..]].concat());
            folder.llvm_size("a.o").0
        });
        assert_eq!([&got["TextSizeOz"], &got["TextSizeO3"]], expected, "{flags:?}");
        folder
            .names()
            .iter()
            .filter(|name| *name != "a.c")
            .for_each(|it| std::fs::remove_file(folder.path(it)).unwrap());
    }
}

#[test]
fn ir_is_given_the_attributes_of_the_level() {
    let folder = Folder::new();
    folder.write("a.c", PRODUCT);
    let [small, fast] = shipped(&folder, &["a.c"]);
    let as_ir = |flags: &str| {
        let words = format!("a.c -S -emit-llvm -o a.ll {flags}");
        folder.llvm("clang", &words.split(' ').collect::<Vec<_>>());
        baselines(&mut Env::new(program(&folder.path("a.ll"), &[]), settings()).unwrap())
    };
    for level in ["-O2", "-O3", "-Oz"] {
        assert_eq!(as_ir(&format!("{level} -Xclang -disable-llvm-passes")), [small, fast], "{level}");
    }
    // Nothing brings back what `-O0` left out, such as the types of memory accesses.
    for flags in ["-O0", "-O0 -Xclang -disable-O0-optnone"] {
        let [got, _] = as_ir(flags);
        assert!(got * 10 <= small * 12, "{got} for IR from {flags}, and {small} for its source");
    }
}

#[test]
fn ir_keeps_the_attributes_that_its_author_asked_for() {
    let folder = Folder::new();
    let source = "__attribute__((optnone)) int kept(int x) { int y = x + 0; return y * 1; }\n\
        __attribute__((noinline)) static int apart(int x) { return x + 1; }\n\
        __attribute__((cold)) void rare(int *p, int n) { for (int i = 0; i < n; i++) p[i] += apart(i); }\n\
        int plain(int x) { return apart(x); }";
    folder.write("a.c", source);
    folder.llvm("clang", &["a.c", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm"]);
    let mut env = Env::new(program(&folder.path("a.bc"), &[]), settings()).unwrap();
    assert_eq!(baselines(&mut env), shipped(&folder, &["a.c"]));
}

#[test]
fn source_linked_with_ir_has_the_level_in_both() {
    let folder = Folder::new();
    folder.write("a.c", PRODUCT);
    folder.write("b.c", SAMPLE);
    folder.llvm("clang", &["a.c", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm"]);
    let [mut mixed, mut sources] =
        ["a.bc", "a.c"].map(|first| Env::new(loaded_in(&folder, &[first, "b.c"], &["-O2"]), settings()).unwrap());
    assert_eq!(baselines(&mut mixed), baselines(&mut sources));
}

#[test]
fn an_action_reaches_each_baseline_from_any_state_and_replays() {
    let (engine, folder) = (Engine::new(settings()).unwrap(), Folder::new());
    let source = folder.write("a.c", PRODUCT);
    folder.llvm("clang", &["a.c", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm"]);
    for program in [program(&source, &["-O0"]), program(&folder.path("a.bc"), &[]), program("builtin/crc32", &[])] {
        let mut env = Env::on(&engine, program.clone()).unwrap();
        let start = ir(&mut env);
        for level in ["Oz", "O3", "Oz"] {
            env.step(&*format!("baseline<{level}>")).unwrap();
            for (cost, stem) in [("TextSizeBytes", "TextSize"), ("IrInstructionCount", "IrInstructionCount")] {
                assert_eq!(integer(&mut env, cost), integer(&mut env, &format!("{stem}{level}")));
            }
            env.step("function(reg2mem)").unwrap();
            let mut fork = env.fork().unwrap();
            let mut replayed = env.save().unwrap().replay(&engine, program.clone()).unwrap();
            let objects = [&mut env, &mut fork, &mut replayed].map(|it| {
                it.step("function(sroa)").unwrap();
                (ir(it), it.export(Format::Object).unwrap())
            });
            assert!(objects[0] == objects[1] && objects[0] == objects[2]);
        }
        env.step("baseline<O0>").unwrap();
        assert_eq!((ir(&mut env), integer(&mut env, "TextSizeBytes")), (start, integer(&mut env, "TextSizeO0")));
    }
    let mut env = Env::on(&engine, program(&source, &["-O2"])).unwrap();
    assert_eq!(
        *env.step_with(&["baseline<Oz>".into()], &[], &["TextSizeOz"]).unwrap().rewards[0].as_ref().unwrap(),
        1.0
    );
}

#[test]
fn stock_opt_is_given_a_baseline_only_where_it_can_repeat_it() {
    let pipeline = |actions: &[&str]| {
        let mut env = Env::new(program("builtin/crc32", &[]), settings()).unwrap();
        env.step_with(&Vec::from_iter(actions.iter().map(|&action| action.into())), &[], &[]).unwrap();
        env.pipeline()
    };
    assert_eq!(pipeline(&["gvn", "baseline<Oz>", "sroa"]).unwrap(), pipeline(&["clang<Oz>", "sroa"]).unwrap());
    let error = pipeline(&["baseline<O3>"]).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Usage);
    assert_says(&error.message, &["baseline<O3>", "load the source with -O3"]);
}

#[test]
fn compilergyms_baselines_are_the_pipelines_on_the_module_as_it_is() {
    let mut env = Env::new(program("builtin/crc32", &[]), settings()).unwrap();
    let shipped = integer(&mut env, "TextSizeO3");
    env.set_baselines(Baselines::Pipeline);
    env.step("clang<O3>").unwrap();
    assert_eq!(env.reward("TextSizeO3").unwrap(), 1.0);
    assert!(integer(&mut env, "TextSizeO3") < shipped);
    let saved = env.save().unwrap();
    assert!(saved.validate(env.engine(), saved.program().unwrap()).unwrap().is_ok());
}
