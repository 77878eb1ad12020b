//! Writes the files of a project. A function calls only those that were written before it, whatever the link's order.

use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;

use fastrand::Rng;

use super::build::Plan;
use crate::firmware::Target;
use crate::firmware::program::BOARD;
use crate::firmware::writer::{Callee, Features, INTEGERS, Writer};

const COMMON: &str = r#"
#define REGISTER(index) (*(volatile Register *)&device[index])
extern u32 words[768], *cursor, shared, in[10], order, crossings;
extern u8 bytes[192];
extern Callback *armed;
extern Frame frames[3];
extern Context *rescue, outermost;
extern Record record;
extern const u16 common_table[8];
Callback bridge, scaled, scripted, narrow, wide;

static inline u32 digest(const u32 *message, u32 a) { return (message[0] ^ message[a & 3] << 3) - message[3]; }

// Prints which named section the code is running in.
#ifdef __arm__
#define TRACE_HERE() { const void *here; __asm__ volatile("mov %0, pc" : "=r"(here)); trace_place(here); }
#else
#define TRACE_HERE() { const void *here; __asm__ volatile("auipc %0, 0" : "=r"(here)); trace_place(here); }
#endif
"#;

const OBJECTS: &str = "u32 words[768], *cursor = words + 256, shared, in[10], crossings;\nu8 bytes[192];\n\
                       Callback *armed;\nFrame frames[3] = {{{1, 2}}};\nContext *rescue, outermost;\nRecord record;\n\
                       const u16 common_table[8] = {3, 1, 4, 1, 5, 9, 2, 6};";

/// `bridge` counts its calls in a variable that C only reads, and calls a function that C does not.
const THUMB_BRIDGE: &str = ".syntax unified\n.thumb\n.text\n.globl bridge\n.thumb_func\n\
                            bridge: push {r4, lr}\nldr r4, =crossings\nldr r2, [r4]\nadds r2, #1\nstr r2, [r4]\n\
                            bl behind_bridge\nldr r2, [r4]\nadds r0, r0, r2\npop {r4, pc}\n";
const RISCV_BRIDGE: &str = ".text\n.globl bridge\n.type bridge, %function\n\
                            bridge: addi sp, sp, -16\nsw ra, 12(sp)\nlw t0, crossings\naddi t0, t0, 1\n\
                            sw t0, crossings, t1\ncall behind_bridge\nlw t0, crossings\nadd a0, a0, t0\n\
                            lw ra, 12(sp)\naddi sp, sp, 16\nret\n";

pub struct Project {
    pub plan: Plan,
    /// Each file's text, by its name.
    pub files: BTreeMap<String, String>,
    pub functions: Vec<String>,
}

/// Writes something into the open file, and gives statements that exercise it.
type Piece = fn(&mut Author) -> String;

struct Author {
    plan: Plan,
    writer: Writer,
    files: BTreeMap<String, String>,
    functions: Vec<String>,
    objects: Vec<String>,
    members: Vec<String>,
    /// What `firmware` runs in each round.
    steps: Vec<String>,
}

/// The same seed always gives the same project.
pub fn generate(seed: u64, llvm: &Path) -> Project {
    let random = &mut Rng::with_seed(seed);
    let plan = Plan::new(seed, random);
    let writer = Writer::new(plan.toolchain.target, Features::default(), random);
    let (files, functions, objects, members, steps) = Default::default();
    let mut author = Author { plan, writer, files, functions, objects, members, steps };
    let types = author.shared_objects();
    author.parts(random);
    author.small_files();
    author.main();

    let Author { writer, mut files, functions, mut objects, mut members, .. } = author;
    let prototypes: Vec<_> = writer.prototypes.into_iter().map(|(_, prototype)| prototype).collect();
    // GCC ignores these attributes and clang does not, so they would keep every file with GCC.
    let board = BOARD.replace("__attribute__((nomerge, not_tail_called)) ", "");
    files.insert("project.h".into(), format!("{board}\n{types}{COMMON}\n{}\n", prototypes.join("\n")));
    random.shuffle(&mut objects);
    random.shuffle(&mut members);
    files.insert("Makefile".into(), plan.makefile(llvm, &objects, &members, random));
    files.insert("image.ld".into(), plan.script(random));
    Project { plan, files, functions }
}

impl Author {
    /// Opens the first file with what all share. The result declares it.
    fn shared_objects(&mut self) -> String {
        let writer = &mut self.writer;
        writer.choose_weights();
        writer.line(OBJECTS);
        writer.tables.push(("common_table".into(), 8));
        // The compilers' own defaults differ in the size of an enum, and a flag may change the sign of `char`.
        let mut members = vec!["Mode mode;".into(), "char letter;".into()];
        writer.globals.push("record.letter".into());
        members.extend(writer.several(1..5, |writer| {
            let name = writer.name("m");
            writer.globals.push(format!("record.{name}"));
            match writer.one_in(3) {
                true => format!("{} {name} : {};", writer.pick(&["u32", "i32"]), writer.number(2..20)),
                false => format!("{} {name};", writer.pick(&INTEGERS)),
            }
        }));
        let variables = writer.several(2..5, |writer| {
            let (name, integer, value) = (writer.name("common"), writer.pick(&INTEGERS), writer.pick(&[0, 1, 100]));
            writer.line(format!("{integer} {name} = {value};"));
            writer.globals.push(name.clone());
            format!("extern {integer} {name};")
        });
        format!(
            "typedef struct {{ u32 words[{}]; }} Frame;\ntypedef enum {{ IDLE, BUSY, DONE = {} }} Mode;\n\
             typedef struct {{ {} }} Record;\n{}\n",
            writer.number(2..24),
            writer.pick(&[2, 200, 300]),
            members.join(" "),
            variables.join("\n")
        )
    }

    fn parts(&mut self, random: &mut Rng) {
        let count = random.usize(3..6);
        let mut pieces = vec![Vec::<Piece>::new(); count];
        let mut anywhere: Vec<Piece> = vec![Self::behind_bridge, Self::named_by_script, Self::wrapper, Self::by_value];
        anywhere.extend([Self::weak_call as Piece, Self::dead_call]);
        anywhere.into_iter().for_each(|piece| pieces[random.usize(..count)].push(piece));
        let strong = random.usize(..count - 1);
        pieces[strong].push(Self::strong_hook);
        pieces[random.usize(strong + 1..count)].push(Self::weak_hooks);
        // Each of these keeps its file from being merged, so they gather in one.
        let (special, placed) = (random.usize(..count), random.usize(..2 * count));
        pieces[special].extend(self.plan.own_memory.then_some::<Piece>(|author| author.writer.memory_routines()));
        let mut optional = vec![Vec::new(); count];
        for define in Writer::OPTIONAL {
            if random.u32(..4) == 0 && !self.plan.uses_lto {
                optional[if random.bool() { special } else { random.usize(..count) }].push(define);
            }
        }
        let mut own_files = Vec::new();
        for (name, piece) in [("fast", Self::fast as Piece), ("singled", Self::singled_out)] {
            if random.u32(..3) == 0 { pieces[special].push(piece) } else { own_files.push((name, piece)) }
        }
        match pieces.get_mut(placed) {
            Some(pieces) => pieces.push(Self::placed),
            None => own_files.push(("placed", Self::placed)),
        }

        for (index, (pieces, optional)) in pieces.into_iter().zip(optional).enumerate() {
            let mut sometimes = || index == special && random.u32(..3) == 0;
            self.writer.features = Features { handlers: sometimes(), sections: sometimes(), ..Features::default() };
            let name = if index == placed { "placed".into() } else { format!("part{index}") };
            self.part(&name, &pieces, &optional);
        }
        for (name, piece) in own_files {
            let step = piece(self);
            self.steps.push(step);
            let is_member = self.writer.one_in(4);
            self.close(name, is_member);
        }
    }

    fn part(&mut self, name: &str, pieces: &[Piece], optional: &[fn(&mut Writer)]) {
        let writer = &mut self.writer;
        let (globals, tables, known) = (writer.globals.len(), writer.tables.len(), writer.callees.len());
        writer.own_objects();
        // Every part has statics of these names.
        let first = writer.constant();
        writer.line(format!("static u32 count = {first};"));
        writer.globals.push("count".into());
        let helper = writer.function("helper", "static __attribute__((noinline))", 2, true);
        writer.callees.push(helper);
        optional.iter().for_each(|define| define(writer));
        let mut steps: Vec<_> = pieces.iter().map(|piece| piece(self)).collect();
        if self.writer.one_in(2) {
            self.constructor();
        }

        let writer = &mut self.writer;
        for _ in 0..writer.number(1..3) {
            writer.ordinary_functions();
        }
        if writer.features.sections && writer.one_in(2) {
            steps.push(writer.linker_table());
        }
        if writer.features.handlers {
            steps.extend(writer.handlers().iter().map(|name| format!("interrupt((const void *){name});")));
        }
        steps.extend(writer.calls(writer.callees[known..].to_vec()));
        steps.push(format!("trace({});", writer.checksum()));
        writer.define("void", &format!("run_{name}"), "void", &steps.join("\n"));
        self.steps.push(format!("run_{name}();"));
        writer.globals.truncate(globals);
        writer.tables.truncate(tables);
        let is_member = writer.one_in(3);
        self.close(name, is_member);
    }

    /// Ends the open file, and forgets the functions that the header does not declare.
    fn close(&mut self, name: &str, is_member: bool) {
        let Writer { text, functions, callees, prototypes, .. } = &mut self.writer;
        self.files.insert(format!("{name}.c"), format!("#include \"project.h\"\n\n{}", take(text)));
        if is_member { &mut self.members } else { &mut self.objects }.push(format!("{name}.o"));
        let new: Vec<_> = functions.iter().filter(|name| !self.functions.contains(name)).cloned().collect();
        self.functions.extend(new);
        let is_declared = |name: &String| {
            ["bridge", "scaled"].contains(&&**name) || prototypes.iter().any(|(known, _)| known == name)
        };
        functions.retain(is_declared);
        callees.retain(|callee| is_declared(&callee.name));
    }

    /// One that prints nothing can be run by an optimiser, which must then keep to the order of the rest.
    fn constructor(&mut self) {
        let writer = &mut self.writer;
        let serial = writer.serial();
        let priority = if self.plan.uses_lto || writer.one_in(4) { format!("({})", 9999 - serial) } else { "".into() };
        let body = format!("order = order * 31 + {serial}; {}", writer.pick(&["", "trace(order);"]));
        writer.define(&format!("static __attribute__((constructor{priority})) void"), "set_up", "void", &body);
    }

    fn behind_bridge(&mut self) -> String {
        let callee = self.writer.function("behind_bridge", "", 2, true);
        self.writer.callees.push(Callee { name: "bridge".into(), ..callee });
        String::new()
    }

    fn named_by_script(&mut self) -> String {
        self.writer.define("u32", "named_by_script", "u32 a, u32 b", "return a * 7 - b + shared;");
        // Not every linker gives a script's symbol the type of a Thumb function, so no branch names it.
        let thumb = u32::from(self.plan.toolchain.target != Target::Rv32);
        format!("{{ volatile word at = (word)scripted; trace(call_back((Callback *)(at | {thumb}), input(), 2)); }}")
    }

    fn wrapper(&mut self) -> String {
        self.writer.line("Callback __real_scaled;");
        self.writer.define("u32", "__wrap_scaled", "u32 a, u32 b", "return __real_scaled(b, a) + ++order;");
        self.writer.callees.push(Callee {
            name: "scaled".into(),
            arity: 2,
            is_callback: false,
            cost: 2,
            escapes: false,
        });
        String::new()
    }

    fn by_value(&mut self) -> String {
        let body = "old.mode = old.mode == mode ? BUSY : mode;\nold.letter += sizeof old;\nreturn old;";
        self.writer.define("Record", "advanced", "Record old, Mode mode", body);
        self.steps.push("record = advanced(record, input() & 1 ? DONE : IDLE); trace(record.mode);".into());
        String::new()
    }

    /// A weak reference draws no member in.
    fn weak_call(&mut self) -> String {
        self.writer.line("__attribute__((weak)) Callback idle_option;");
        "trace(idle_option ? idle_option(1, 2) : 5);".into()
    }

    /// Dead code draws one in, and its constructor then runs.
    fn dead_call(&mut self) -> String {
        self.writer.define("u32", "never_called", "u32 a", "return quiet(a) + 1;");
        String::new()
    }

    fn strong_hook(&mut self) -> String {
        let callee = self.writer.function("on_event", "", 2, true);
        self.writer.callees.push(callee);
        self.writer.line("const u32 setting = 77;");
        String::new()
    }

    /// Defaults that another file replaces, and one that only an idle member would.
    fn weak_hooks(&mut self) -> String {
        self.writer.define("__attribute__((weak)) u32", "on_event", "u32 a, u32 b", "return 0;");
        self.writer.define("__attribute__((weak)) u32", "on_idle", "u32 a, u32 b", "return a - b;");
        self.writer.offer("on_idle");
        self.writer.line("extern const u32 setting;\n__attribute__((weak)) const u32 setting = 1;");
        let events = self.writer.callees.iter().filter(|callee| callee.name == "on_event").cloned().collect();
        // GCC reads the value of a weak constant that it can see, so only the address is taken.
        self.writer.calls(events).concat() + "trace_bytes(&setting, 4);"
    }

    /// Defines a function that says where it runs, and that only `firmware` calls.
    fn probe(&mut self, head: &str, name: &str, more: &str) -> String {
        self.writer.define(head, name, "u32 a", &format!("TRACE_HERE();\n{more}return a * 5 + shared;"));
        self.steps.push(format!("trace({name}(input()));"));
        String::new()
    }

    fn placed(&mut self) -> String {
        self.probe("u32", "placed_by_file", "")
    }

    fn fast(&mut self) -> String {
        self.probe("__attribute__((noinline)) __attribute__((section(\".ramfunc\"))) u32", "fast", "")
    }

    fn singled_out(&mut self) -> String {
        self.writer.line("u32 kept = 3;");
        self.probe("u32", "singled_out", "a += kept++;\ntrace_place(&kept);\n")
    }

    fn small_files(&mut self) {
        // Clang would run a constructor in this file as it compiled, and so before those of all other files.
        self.writer.line("u32 order = 1;");
        self.close("order", false);

        self.writer.line("u32 scaled(u32 a, u32 b) { return a * 9 + (b >> 3); }");
        let is_member = self.writer.one_in(2);
        self.close("scaled", is_member);

        self.constructor();
        self.writer.define("u32", "quiet", "u32 a", "return a ^ order;");
        self.close("quiet", true);

        self.constructor();
        self.writer.line("u32 idle(void) { return 1; }\nu32 idle_option(u32 a, u32 b) { return 6; }");
        self.writer.line("u32 on_idle(u32 a, u32 b) { return 7; }");
        self.close("idle", true);

        let twice = "#include \"project.h\"\n\nstatic TYPE sum;\nu32 NAME(u32 a, u32 b) { return sum += a ^ b; }\n";
        let bridge = if self.plan.toolchain.target == Target::Rv32 { RISCV_BRIDGE } else { THUMB_BRIDGE };
        self.files.extend([("twice.c".into(), twice.into()), ("bridge.S".into(), bridge.into())]);
        self.objects.extend(["narrow.o", "wide.o", "bridge.o"].map(String::from));
        self.steps.push("trace(narrow(input(), 1)); trace(wide(input(), 2)); trace(crossings);".into());
    }

    fn main(&mut self) {
        self.constructor();
        let writer = &mut self.writer;
        writer.line("extern void (*const init_start[])(void), (*const init_end[])(void);\nextern const char limit[];");
        writer.define("void", "refill", "void", "for (int at = 0; at < 10; at++) in[at] = input();");
        let body = format!(
            "for (word at = (word)init_start; at < (word)init_end; at += 4) (*(void (**)(void))at)();\n\
             trace(order); trace((word)limit);\n\
             for (int at = 0; at < 768; at++) words[at] = input() + at;\n\
             for (int at = 0; at < 192; at++) bytes[at] = input();\n\
             for (volatile int round = 0; round < 4; round = round + 1) {{\n{}\n\
             trace_bytes(words, sizeof words); trace_bytes(bytes, sizeof bytes); trace_bytes(frames, sizeof frames);\n\
             }}\nreturn shared % 100;",
            self.steps.join("\n")
        );
        writer.define("int", "firmware", "void", &body);
        self.close("main", false);
    }
}
