//! The guards, on pairs of objects that stock clang makes, and the checker of the register pass.

use std::collections::BTreeMap;

use irgym_llvm::guards::Reference;
use irgym_protocol::choices::{Finding, Findings};
use irgym_protocol::{ErrorKind, Result};
use serde_json::json;

use crate::forced::force;
use crate::harness::{Folder, assert_says, case, root};

const X86: &str = "--target=x86_64-linux-gnu";
const THUMB: &str = "--target=thumbv7em-none-eabi";
const RV32: &str = "--target=riscv32-unknown-elf -march=rv32imac";
const AARCH64: &str = "--target=aarch64-none-elf";
const NOT_ELF: [&str; 3] = ["--target=arm64-apple-macos", "--target=x86_64-pc-windows-msvc", "--target=wasm32"];
const SECTIONS: &str = "-ffunction-sections -fdata-sections";
const INLINE_ALL: &str = "-mllvm -inline-threshold=5000";
const INLINE_NONE: &str = "-fno-inline-functions";

/// A source, and clang's own object of it.
struct Subject {
    folder: Folder,
    flags: String,
    findings: Findings,
    object: Vec<u8>,
}

impl Subject {
    fn new(flags: &[&str], source: &str) -> Self {
        let (folder, findings) = (Folder::new(), Findings::default());
        folder.write("a.c", source);
        let subject = Self { folder, flags: flags.join(" "), findings, object: Vec::new() };
        Self { object: subject.compile(""), ..subject }
    }

    fn of_case(flags: &[&str], path: &str) -> Self {
        Self::new(flags, &std::fs::read_to_string(case(path)).unwrap())
    }

    fn with(mut self, function: &str, construct: &str) -> Self {
        let finding = Finding { construct: construct.into(), reason: String::new() };
        self.findings.functions.push((function.into(), vec![finding]));
        self
    }

    fn compile(&self, more: &str) -> Vec<u8> {
        let words = format!("-Oz -w {} {more} -c a.c -o a.o", self.flags);
        self.folder.llvm("clang", &words.split_whitespace().collect::<Vec<_>>());
        self.folder.read("a.o")
    }

    fn verdict(&self, candidate: &[u8]) -> Result<()> {
        Reference::new(&self.object, &self.findings).unwrap().admit(candidate)
    }

    /// The candidate is what clang makes with more flags.
    #[track_caller]
    fn refuses(&self, more: &str, guard: &str, seen: &str) {
        self.refuses_object(&self.compile(more), guard, seen);
    }

    #[track_caller]
    fn refuses_object(&self, candidate: &[u8], guard: &str, seen: &str) {
        let Err(error) = self.verdict(candidate) else { panic!("{}: nothing saw `{seen}`", self.flags) };
        assert_eq!(error.kind, ErrorKind::Refused);
        assert_says(&error.message, &[&format!("the guard on {guard}: "), seen]);
    }

    #[track_caller]
    fn admits(&self, more: &str) {
        let candidate = self.compile(more);
        assert!(candidate != self.object, "{}: `{more}` changes nothing", self.flags);
        assert_eq!(self.verdict(&candidate), Ok(()), "{} {more}", self.flags);
    }
}

#[test]
fn what_choices_rightly_change_is_admitted() {
    let no_tables = "-fno-jump-tables -mllvm -switch-to-lookup=0";
    let speed = "-Os -fno-omit-frame-pointer -mllvm -min-jump-table-entries=2";
    for target in [X86, THUMB, RV32, AARCH64] {
        for layout in ["", "-g -fPIC", SECTIONS, "-ffunction-sections -fdata-sections -fno-unique-section-names -g"] {
            let subject = Subject::of_case(&[target, layout], "guards/ordinary.c");
            let outlined = format!("{INLINE_ALL} -mllvm -enable-machine-outliner=always");
            for more in [INLINE_ALL, &outlined, no_tables, speed] {
                subject.admits(more);
            }
            // Here the helper, the tables and the outlined code are new.
            let bare = Subject::of_case(&[target, layout, INLINE_ALL, no_tables], "guards/ordinary.c");
            assert_eq!(bare.verdict(&subject.object), Ok(()), "{target} {layout}");
        }
    }
    for target in NOT_ELF {
        Subject::of_case(&[target], "guards/ordinary.c").admits(INLINE_ALL);
    }
}

#[test]
fn a_local_constant_may_join_or_leave_the_linkers_pool() {
    // It is pooled unless its address gets out.
    let source = "
        void use(int, const int *, const int *);
        static const int few[4] = {3, 1, 4, 1}, many[20] = {2, 3};
        void both(int at) { use(few[at], many, SHOWN); }";
    for layout in ["", SECTIONS] {
        Subject::new(&[X86, layout, "-DSHOWN=few"], source).admits("-DSHOWN=0");
        let pooled = Subject::new(&[X86, layout, "-DSHOWN=0"], source);
        assert_says(&pooled.folder.llvm("llvm-objdump", &["-h", "a.o"]), &[".rodata.cst16"]);
        pooled.admits("-DSHOWN=few");
    }
}

#[test]
fn global_symbols_stay_as_they_are_in_every_format() {
    let source = "
        #ifndef KIND
        #define KIND
        #endif
        void wipe(void *), other(void *);
        KIND void clear(void *block) { wipe(block); }";
    for target in [X86, THUMB].into_iter().chain(NOT_ELF) {
        let subject = Subject::new(&[target], source);
        subject.refuses("-Dwipe=other", "symbols", "other`, and clang's object does not");
        subject.refuses("-DKIND=static", "symbols", "it does not define `");
        subject.refuses("-Dclear=clean", "symbols", "it defines `");
        subject.refuses("-DKIND=__attribute__((weak))", "symbols", "clear` is (weak, ");
    }
    let subject = Subject::new(&[THUMB, "-DSIZE=4"], "char buffer[SIZE];");
    subject.refuses("-DSIZE=8", "symbols", "variable, 8 bytes), and in clang's object (strong, visible, variable, 4");
    subject.refuses("-fvisibility=hidden", "symbols", "`buffer` is (strong, hidden");
}

#[test]
fn a_call_that_the_back_end_adds_is_refused() {
    let source = "void copy(char *to, const char *from) { __builtin_memcpy(to, from, 64); }";
    Subject::new(&[X86], source).refuses("-mno-sse -O0", "symbols", "it needs `memcpy`");
    let source = "int f(int); int g(int a, int b, int c) { return f(a) + MORE; }";
    Subject::new(&[RV32, SECTIONS, "-msave-restore -DMORE=1"], source).admits("-DMORE=f(b)*c*a*b");
}

#[test]
fn two_functions_keep_two_addresses() {
    let source = "
        int first(int x) { return x + 1; }
        #ifdef MERGED
        int second(int) __attribute__((alias(\"first\")));
        #else
        int second(int x) { return x + 1; }
        #endif";
    Subject::new(&[X86], source).refuses("-DMERGED", "symbols", "at the address of `first`");
}

#[test]
fn the_isa_and_the_abi_stay() {
    let source = "int next(int x) { return x + 1; }";
    let subject = Subject::new(&[RV32, "-march=rv32im"], source);
    subject.refuses("-march=rv32imc", "the target", "the ELF flags are 0x1, and clang's are 0x0");
    subject.refuses("-march=rv32im_zbb", "the target", ".riscv.attributes");
    subject.refuses("--target=riscv64-unknown-elf -march=rv64im", "the target", "another machine");
    Subject::new(&[THUMB], source).refuses("-fshort-enums", "the target", ".ARM.attributes");
    Subject::new(&[X86, "-fcf-protection"], source).refuses("-fcf-protection=none", "the target", ".note.gnu.property");
    Subject::new(&[X86], source).refuses(NOT_ELF[0], "the target", "another format");
}

#[test]
fn a_damaged_object_is_an_error() {
    let subject = Subject::of_case(&[THUMB, SECTIONS], "guards/ordinary.c");
    subject.refuses_object(&subject.object[..200], "the target", "cannot be read");
    assert_eq!(Reference::new(b"text", &Findings::default()).err().unwrap().kind, ErrorKind::Input);
    let (reference, mut random) =
        (Reference::new(&subject.object, &subject.findings).unwrap(), fastrand::Rng::with_seed(1));
    let mut is_refused = || {
        let mut damaged = subject.object.clone();
        damaged[random.usize(4..subject.object.len())] = random.u8(..);
        reference.admit(&damaged).is_err()
    };
    assert!((0..3000).filter(|_| is_refused()).count() > 300);
}

#[test]
fn a_handler_keeps_its_entry_and_its_exit() {
    // Once the helper is inlined, the outliner ends each handler with a jump through t1.
    let uart =
        Subject::of_case(&[RV32, "-mno-relax"], "wrong_code/outliner_interrupt_t1/uart.c").with("uart0", "handler");
    uart.refuses(INLINE_ALL, "handlers", "`uart0` does not save t1");
    // Clang outlines the saves, which irgym does not.
    uart.admits("-mno-outline");

    let source = "void serve(void); __attribute__((interrupt)) void tick(FRAME) { BODY; }";
    for (target, register) in [(X86, "rax"), ("--target=armv7a-none-eabi", "r0"), (RV32, "")] {
        let frame = if target == X86 { "-mgeneral-regs-only -DFRAME=void*frame" } else { "-DFRAME=void" };
        let subject = Subject::new(&[target, frame, "-DBODY=serve()"], source).with("tick", "handler");
        subject.refuses("-Dinterrupt=used", "handlers", &format!("`tick` does not save {register}"));
        let subject = Subject::new(&[target, frame, "-DBODY="], source).with("tick", "handler");
        subject.refuses("-Dinterrupt=used", "handlers", "`tick` has no `");
    }
}

#[test]
fn a_global_function_keeps_its_landing_pad() {
    let source = "__attribute__((MARK)) int next(int x) { return x + 1; }";
    let subject = Subject::new(&[X86, "-fcf-protection -DMARK=nothrow"], source);
    subject.refuses("-DMARK=nocf_check", "landing pads", "`next` starts with none");
    // The module's own record of its features stays, since the attribute is for one function.
    let subject =
        Subject::new(&[AARCH64, "-mbranch-protection=bti -DMARK=nothrow"], &format!("{source} void f() {{}}"));
    subject.refuses("-DMARK=target(\"branch-protection=none\")", "landing pads", "`next` starts with none");
}

#[test]
fn a_symbol_stays_in_its_section() {
    let source = "__attribute__((section(\".ramdata\"))) const int table[2] = {1, 2};";
    let seen = "`table` is in .rodata, and clang puts it in .ramdata";
    Subject::new(&[THUMB], source).refuses("-Dsection(x)=used", "sections", seen);
    Subject::new(&[NOT_ELF[1]], source).refuses("-Dsection(x)=used", "symbols", "in .ramdata)");

    let inlined = Subject::of_case(&[THUMB], "wrong_code/ramfunc_inlining/inlined.c");
    inlined.refuses(INLINE_ALL, "sections", "`run` is gone, and clang puts it in .ramfunc");
    // This name is the source's, though it looks like one of `-ffunction-sections`.
    let inlined =
        Subject::of_case(&[THUMB, "-Dsection(x)=section(\".text.fast\")"], "wrong_code/ramfunc_inlining/inlined.c");
    inlined.refuses(INLINE_ALL, "sections", "`run` is gone, and clang puts it in .text.fast");
    let gains = Subject::of_case(&[THUMB], "wrong_code/promote_section/gains.c");
    gains.refuses("-mllvm -arm-promote-constant", "sections", "`gains` is ");

    let code_only = Subject::new(&[THUMB, "-mexecute-only"], "int next(int x) { return x + 1; }");
    code_only.refuses("-mno-execute-only", "sections", ".text has another type or other flags");
}

#[test]
fn a_named_section_refers_to_what_it_did() {
    let kept = Subject::of_case(&[THUMB], "wrong_code/ramfunc_inlining/kept.c");
    kept.refuses(INLINE_NONE, "references", ".ramfunc refers to .text, and in clang's object it does not");
    let setup = Subject::of_case(&[THUMB], "wrong_code/promote_section/setup.c");
    setup.refuses("-mllvm -arm-promote-constant", "references", ".init.text does not refer to .rodata");

    // Only the findings tell that this function is meant for RAM.
    let kept = Subject::of_case(&[THUMB, "-Dsection(x)=section(\".data\")"], "wrong_code/ramfunc_inlining/kept.c");
    kept.with("flash_erase", "named-section").refuses(INLINE_NONE, "references", "`flash_erase` refers to `unlock`");
}

#[test]
fn a_special_function_keeps_its_calls() {
    let checks =
        Subject::of_case(&[THUMB], "wrong_code/nomerge_calls_merged/checks.c").with("check", "unmergeable-call");
    checks.refuses("-Dnomerge=nothrow", "references", "`check` has 1 of the 4 references to `fault`");

    let source = "
        void *memset(void *to, int byte, __SIZE_TYPE__ size) {
          for (volatile char *at = to; size > 0; size--) *at++ = byte;
          return to;
        }
        void clear(char *to, __SIZE_TYPE__ size) { while (size--) *to++ = 0; }";
    let subject = Subject::new(&[X86, "-fno-builtin-memset -fno-inline -Os"], source).with("memset", "runtime-routine");
    let candidate = Subject::new(&[X86, "-fno-inline -Os"], source).object;
    subject.refuses_object(&candidate, "references", "it calls its own `memset`");
}

#[test]
fn special_code_in_another_format_stays_clangs() {
    let source = "__attribute__((section(\"__TEXT,__fast\"))) int next(int x) { return x + STEP; }";
    let subject = Subject::new(&[NOT_ELF[0], "-DSTEP=1"], source).with("next", "named-section");
    subject.refuses("-DSTEP=2", "special code", "`next` is in a named section");
    assert_eq!(subject.verdict(&subject.compile("")), Ok(()));
}

#[test]
fn constructors_and_other_tables_keep_their_entries() {
    let source = "
        extern volatile int port;
        void before(void) { PAD; }
        __attribute__((constructor)) static void FIRST(void) { port = 1; }
        __attribute__((constructor)) static void SECOND(void) { port = 2; }
        __attribute__((section(\"settings\"), used)) static const int baud = BAUD;";
    for target in [X86, THUMB, RV32, "--target=i686-linux-gnu"] {
        let subject = Subject::new(&[target, "-DFIRST=clock -DSECOND=uart -DBAUD=9600 -DPAD="], source);
        subject.refuses("-DFIRST=uart -DSECOND=clock", "tables", ".init_array points to `uart` at offset 0");
        subject.refuses("-DBAUD=300", "tables", "settings has other contents");
        subject.refuses("-Dconstructor=used", "sections", ".init_array is gone");
        subject.admits("-DPAD=port=3");
    }
}

#[test]
fn the_linker_can_drop_what_it_could() {
    let guard = "dropping unused code";
    let tables = Subject::of_case(&[RV32, SECTIONS], "wrong_code/merged_constants_defeat_gc/tables.c");
    tables.refuses("-mllvm -global-merge-on-const", guard, "share a section, and clang keeps them apart");
    tables.refuses("-fno-function-sections", guard, "`pixel` and `blend` share a section");

    let source = "
        int first(int at) { const short table[] = {3, 1, 4, 1, 5, 9}; return table[at]; }
        int second(int at) { const short table[] = {2, 7, 1, 8, 2, 8}; return table[at]; }";
    Subject::new(&[RV32, SECTIONS], source).refuses(
        "-mllvm -global-merge-on-const -mllvm -global-merge-group-by-use=0",
        guard,
        "24 bytes of variables are merged",
    );

    // Inlining folds the test away, so an image that calls only `quiet` needs no `trace`.
    let source = "
        void trace(int);
        static inline int step(int x, int is_loud) { if (is_loud) trace(x); return x + 1; }
        int quiet(int x) { return step(x, 0); }
        int loud(int x) { return step(x, 1); }";
    Subject::new(&[THUMB, SECTIONS], source).refuses(INLINE_NONE, guard, "`quiet` keeps `trace` in the image");
    Subject::new(&[THUMB], source).admits(INLINE_NONE);
}

#[test]
fn a_whole_program_may_merge_its_local_variables_in_another_way() {
    let source = "static int low, high; int step(int by) { return (low += by) + (high += low); }";
    let subject = Subject::new(&[THUMB, SECTIONS, "-mllvm -arm-global-merge=0"], source);
    let merged = Subject::new(&[THUMB, SECTIONS], source).object;
    subject.refuses_object(&merged, "dropping unused code", "share a section");
    let whole = Reference::new(&subject.object, &subject.findings).unwrap().of_whole_program();
    assert_eq!(whole.admit(&merged), Ok(()));
    assert_says(&whole.admit(&subject.compile("-fno-function-sections")).unwrap_err().message, &["`step` is in .text"]);
}

#[test]
fn a_group_keeps_its_members() {
    let source = "KIND int next(int x) { return x + 1; } int (*pointer)(int) = next;";
    let subject = Subject::new(&[X86, "-xc++ -DKIND=inline"], source);
    subject.refuses("-DKIND=__attribute__((weak))", "groups", "`_Z4nexti` is in no group, and clang puts it in the");

    let source = r#"
        asm(".section .text.shared,\"axG\",@progbits,shared,comdat\n .weak shared\n shared: nop\n .Linside: ret\n"
            ".text\n jmp " TO);"#;
    let subject = Subject::new(&[X86, "-DTO=\"shared\""], source);
    subject.refuses("-DTO=\".Linside\"", "groups", "outside the group `shared` refers to a local part");
}

#[test]
fn unwind_tables_debug_information_and_the_stack_note_stay() {
    let subject = Subject::new(&[X86, "-g"], "int next(int x) { return x + 1; }");
    subject.refuses("-g0", "metadata", ".debug_info is gone");
    subject.refuses("-fno-asynchronous-unwind-tables", "metadata", ".eh_frame is gone");
    for (edit, seen) in
        [("--remove-section=.note.GNU-stack", "is gone"), ("--set-section-flags=.note.GNU-stack=code", "executable")]
    {
        subject.folder.llvm("llvm-objcopy", &[edit, &subject.folder.write("b.o", &subject.object)]);
        subject.refuses_object(&subject.folder.read("b.o"), "metadata", seen);
    }
}

#[test]
fn cc_gives_clangs_own_object_when_a_guard_fails_and_names_the_guard() {
    // It is codegenprepare that puts a cold function in `.text.unlikely`.
    let source = "void stop(int); __attribute__((cold)) void panic(int code) { stop(code + 1); }";
    let Subject { folder, object, .. } = Subject::new(&[THUMB, SECTIONS], source);
    force(&folder, &["a.c"], "thumbv7em-unknown-none-eabi", json!(["llc-skip:codegenprepare"]), json!({}));
    let words = format!("cc --recipe recipe.json {THUMB} {SECTIONS} -Oz -c a.c -o tuned.o");
    let ran = folder.irgym(&words.split(' ').collect::<Vec<_>>());
    ran.ok();
    let seen = "the guard on sections: `panic` is in .text.panic, and clang puts it in .text.unlikely.panic";
    assert_says(&ran.stderr, &[seen, "a.c"]);
    assert!(folder.read("tuned.o") == object);
}

/// A normalised triple, and the flags that give it tuples or a second round of allocation.
const ALLOCATORS: [(&str, &str); 6] = [
    ("x86_64-unknown-linux-gnu", "--target=x86_64-linux-gnu -mamx-int8 -ffreestanding"),
    ("i686-pc-windows-msvc19.33.0", "--target=i686-pc-windows-msvc19.33.0"),
    ("thumbv6m-unknown-none-eabi", "--target=thumbv6m-none-eabi"),
    ("thumbv7-unknown-none-eabihf", "--target=armv7a-none-eabihf -mthumb -mfpu=neon"),
    ("riscv32-unknown-unknown-elf", "--target=riscv32-unknown-elf -march=rv32gcv -mabi=ilp32d"),
    ("aarch64-unknown-none-elf", AARCH64),
];

#[test]
fn the_register_pass_satisfies_its_checker() {
    let folder = Folder::new();
    folder.write("a.cpp", std::fs::read(case("guards/registers/subject.cpp")).unwrap());
    for ((triple, flags), seed) in ALLOCATORS.into_iter().flat_map(|target| (1..4).map(move |seed| (target, seed))) {
        force(&folder, &["a.cpp"], triple, json!([format!("registers:{seed}")]), json!({}));
        let words = format!("cc --recipe recipe.json {flags} -c a.cpp");
        let ran = folder.irgym(&words.split(' ').collect::<Vec<_>>());
        ran.ok();
        assert!(!ran.stderr.contains("so clang compiles it"), "{flags}, seed {seed}: {}", ran.stderr);
    }
}

/// irgym has no way to make a wrong assignment, so the checker is built into a plugin for `llc` that does.
#[test]
fn the_checker_of_registers_refuses_each_wrong_move_and_no_other() {
    let folder = Folder::new();
    let flags = folder.llvm("llvm-config", &["--cxxflags"]);
    let (checker, include) = (root("host/llvm/cpp/guards/assignment.cpp"), format!("-I{}", root("host/llvm/cpp")));
    let build = [
        "-O1",
        "-DNDEBUG",
        "-shared",
        "-fPIC",
        &include,
        &checker,
        &case("guards/registers/corrupt.cpp"),
        "-o",
        "corrupt.so",
    ];
    folder.llvm("clang++", &[&flags.split_whitespace().collect::<Vec<_>>()[..], &build].concat());

    let mut counts = BTreeMap::<String, usize>::new();
    for (seed, (_, target)) in ALLOCATORS.into_iter().enumerate() {
        let compile = ["-Oz", "-emit-llvm", "-c", &case("guards/registers/subject.cpp"), "-o", "a.bc"];
        folder.llvm("clang", &[&target.split(' ').collect::<Vec<_>>()[..], &compile].concat());
        let (plugin, seed) = (format!("-load={}", folder.path("corrupt.so")), format!("-corrupt-seed={seed}"));
        for line in folder.llvm("llc", &[&plugin, &seed, "-corrupt-moves=1000", "-filetype=null", "a.bc"]).lines() {
            let (truth, is_admitted) = (line.split('\t').next().unwrap(), line.ends_with('\t'));
            match truth {
                "allocated" | "free" => assert!(is_admitted, "{target}: {line}"),
                // Here LLVM's answer is only cautious.
                "copy" | "part" => {}
                _ => assert!(!is_admitted, "{target}: {line}"),
            }
            *counts.entry(truth.into()).or_default() += 1;
        }
    }
    for truth in ["free", "virtual", "physical", "call", "reserved", "class", "tile"] {
        assert!(counts.get(truth) > Some(&100), "{counts:?}");
    }
}
