//! Puts a whole program together.

use fastrand::Rng;

use super::writer::{Callee, Features, Writer};
use super::{Level, Target};

pub const BOARD: &str = include_str!("../../cases/firmware/board.h");

/// One translation unit, with no undefined behaviour. The runtime calls its function `firmware`.
pub struct Program {
    pub target: Target,
    pub level: Level,
    /// The name for the source, whose extension tells C from C++.
    pub file: &'static str,
    pub text: String,
    /// Clang's flags, with the level last.
    pub flags: Vec<String>,
    /// The names of the functions that the source defines.
    pub functions: Vec<String>,
    /// Whether it has a handler, a named section, a `nomerge` call or a `mem*` routine, and so gets fewer choices.
    pub is_delicate: bool,
}

/// The same seed always gives the same program. Consecutive seeds take the targets in turn.
pub fn generate(seed: u64) -> Program {
    let random = &mut Rng::with_seed(seed);
    let target = Target::ALL[(seed % 5) as usize];
    let level = if random.u32(..8) == 0 { Level::O3 } else { Level::Oz };
    let features = features(random);
    let mut flags = target.random_flags(random);
    flags.extend(features.own_memory.then(|| "-ffreestanding".into()));
    flags.extend(["-w".into(), format!("-{level:?}")]);

    let mut writer = Writer::new(target, features, random);
    writer.unit();
    let (file, text) = match features.cxx {
        true => ("unit.cpp", format!("{BOARD}\nextern \"C\" {{\n{}}}\n", writer.text)),
        false => ("unit.c", format!("{BOARD}\n{}", writer.text)),
    };
    let is_delicate = features.handlers || features.sections || features.nomerge || features.own_memory;
    Program { target, level, file, text, flags, functions: writer.functions, is_delicate }
}

fn features(random: &mut Rng) -> Features {
    let kind = random.u32(..100);
    let static_memory = kind < 4;
    // A bit for each of the four, of which a delicate program has at least one.
    let delicate = if kind < 40 { random.u32(1..16) } else { 0 };
    Features {
        handlers: delicate & 1 != 0,
        sections: delicate & 2 != 0,
        nomerge: delicate & 4 != 0,
        own_memory: delicate & 8 != 0 || static_memory,
        static_memory,
        cxx: !static_memory && random.u32(..5) == 0,
    }
}

impl Writer {
    /// What a program has at most once.
    pub const OPTIONAL: [fn(&mut Self); 7] = [
        Self::variadic_function,
        Self::real_function,
        Self::naked_functions,
        Self::wrapped_function,
        Self::weak_functions,
        Self::assembly_function,
        Self::unused_function,
    ];

    fn unit(&mut self) {
        self.choose_weights();
        self.objects();
        self.digest_function();
        let mut steps = Vec::new();
        if self.features.own_memory {
            steps.push(self.memory_routines());
        }
        if self.features.sections && self.one_in(2) {
            steps.push(self.linker_table());
        }
        for define in Self::OPTIONAL {
            if self.number(0..5) < 2 {
                define(self);
            }
        }
        for _ in 0..self.number(3..6) {
            self.ordinary_functions();
        }
        if self.features.handlers {
            steps.extend(self.handlers().iter().map(|name| format!("interrupt((const void *){name});")));
        }
        self.entry(steps);
    }

    fn naked_functions(&mut self) {
        let count = self.number(1..3);
        let names = self.identical(count, Self::naked_function);
        names.iter().for_each(|name| self.offer(name));
        self.driver(&format!("{}(a, b)", names[0]));
    }

    /// A statement for each function, which calls it with new input and prints the result.
    pub fn calls(&mut self, callees: Vec<Callee>) -> Vec<String> {
        let mut steps = Vec::new();
        for Callee { name, arity, is_callback, escapes, .. } in callees {
            let arguments: Vec<_> = (0..arity).map(|index| format!("in[{index}]")).collect();
            let call = match is_callback && self.one_in(4) {
                true => format!("trace_identity({name}); trace(call_back({name}, in[0], in[1]));"),
                false => format!("trace({name}({}));", arguments.join(", ")),
            };
            let call = match (escapes, self.features.cxx) {
                (false, _) => call,
                (true, true) => format!("try {{ {call} }} catch (...) {{ trace(0); }}"),
                (true, false) => format!("rescue = &outermost; if (setjmp(&outermost) == 0) {{ {call} }}"),
            };
            steps.push(format!("refill(); {call}"));
        }
        steps
    }

    /// An expression that depends on every one of the globals.
    pub fn checksum(&self) -> String {
        let globals: Vec<_> = self.globals.iter().map(|name| format!("(u32){name} + ((u64){name} >> 32)")).collect();
        globals.join(" + 5 * ")
    }

    /// Defines `firmware`, which runs the steps and every function a few times, and then prints every object.
    fn entry(&mut self, mut steps: Vec<String>) {
        steps.extend(self.calls(self.callees.clone()));
        self.line("static u32 in[10];\nstatic Context outermost;");
        self.define(
            "__attribute__((noinline)) void",
            "refill",
            "void",
            "for (int at = 0; at < 10; at++) in[at] = input();",
        );
        self.define("__attribute__((noinline)) void", "step", "void", &steps.join("\n"));
        let body = format!(
            "for (int at = 0; at < 768; at++) words[at] = input() + at;\n\
             for (int at = 0; at < 192; at++) bytes[at] = input();\n\
             for (volatile int round = 0; round < 8; round = round + 1) {{\nstep();\n\
             trace_bytes(words, sizeof words); trace_bytes(bytes, sizeof bytes); trace_bytes(frames, sizeof frames);\n\
             trace({});\n}}\nreturn shared % 100;",
            self.checksum()
        );
        self.define("int", "firmware", "void", &body);
    }
}
