//! Inline assembly, naked functions and assembly at file scope.

use super::Target;
use super::writer::{Callee, Writer};

/// How one instruction set says the few things that programs need.
struct Dialect {
    /// Adds operand 1 to operand 0.
    add: &'static str,
    /// The constraint for an operand of `add`.
    class: &'static str,
    /// Puts the sum of a `Callback`'s arguments where its result goes.
    sum: &'static str,
    /// Sets register `R` to `N`.
    set: &'static str,
    /// Registers that a callee may change, apart from the result's.
    scratch: &'static [&'static str],
    /// Registers that a callee must preserve, and that hold no frame or base pointer.
    saved: &'static [&'static str],
    leave: &'static str,
    /// Hands a call on to `F`, and leaves no frame for an exception to meet.
    forward: &'static str,
}

fn dialect(target: Target) -> Dialect {
    match target {
        Target::X86_64 => Dialect {
            add: "addl %1, %0",
            class: "r",
            sum: "leal (%rdi,%rsi), %eax",
            set: "movq $N, %R",
            scratch: &["rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"],
            saved: &["r12", "r13", "r14", "r15"],
            leave: "ret",
            forward: "jmp F",
        },
        Target::CortexM0 | Target::CortexM4 => Dialect {
            add: "adds %0, %0, %1",
            class: "l",
            sum: "adds r0, r0, r1",
            set: "movs R, #N",
            scratch: &["r1", "r2", "r3"],
            saved: &["r4", "r5"],
            leave: "mov r12, r0; bx lr",
            forward: "ldr r2, =F; bx r2; .ltorg",
        },
        Target::Rv32 => Dialect {
            add: "add %0, %0, %1",
            class: "r",
            sum: "add a0, a0, a1",
            set: "li R, N",
            scratch: &["a1", "a2", "a3", "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3"],
            saved: &["s2", "s3", "s11"],
            leave: "ret",
            forward: "tail F",
        },
        Target::AArch64 => Dialect {
            add: "add %w0, %w0, %w1",
            class: "r",
            sum: "add w0, w0, w1",
            set: "mov R, N",
            scratch: &["x1", "x2", "x3", "x4", "x8", "x9", "x10", "x11", "x16"],
            saved: &["x20", "x21", "x28"],
            leave: "ret",
            forward: "b F",
        },
    }
}

impl Dialect {
    fn set(&self, register: &str, value: u32) -> String {
        self.set.replace('N', &value.to_string()).replace('R', register)
    }
}

impl Writer {
    pub fn inline_assembly(&mut self) -> Option<String> {
        let dialect = dialect(self.target);
        let Dialect { add, class, .. } = dialect;
        Some(match self.number(0..4) {
            0 => "__asm__ volatile(\"\" ::: \"memory\");".into(),
            1 => {
                let register = self.pick(&[dialect.scratch, dialect.saved].concat());
                let set = dialect.set(register, self.detail(0..100)).replace('%', "%%");
                format!("__asm__ volatile(\"{set}\" ::: \"{register}\", \"cc\");")
            }
            _ => {
                let (result, other, volatile) = (self.variable(), self.expression(), self.pick(&["", "volatile"]));
                let operands = format!("\"+{class}\"(sum) : \"{class}\"({other}) : \"cc\"");
                format!("{{ u32 sum = {result}; __asm__ {volatile}(\"{add}\" : {operands}); {result} = sum; }}")
            }
        })
    }

    /// Defines a naked `Callback`, which changes registers without telling the compiler.
    pub fn naked_function(&mut self) -> String {
        let (dialect, name) = (dialect(self.target), self.name("naked"));
        let changes: Vec<_> =
            dialect.scratch.iter().map(|register| dialect.set(register, self.detail(0..100))).collect();
        let body = format!("__asm__(\"{}; {}; {}\");", dialect.sum, changes.join("; "), dialect.leave);
        let head = format!("{}__attribute__((naked)) u32", self.pick(&["", "static "]));
        self.define(&head, &name, "u32 a, u32 b", &body);
        name
    }

    /// Defines a `Callback` at file scope, which is the only caller of a static function.
    pub fn assembly_function(&mut self) {
        let (name, inner) = (self.name("veneer"), self.name("behind"));
        let callee = self.function(&inner, "static __attribute__((used))", 2, true);
        let forward = dialect(self.target).forward.replace('F', &inner);
        let start = format!(".pushsection .text; .p2align 2; .globl {name}; .type {name}, %function");
        self.line(format!("__asm__(\"{start}; {name}: {forward}; .popsection\");\nCallback {name};"));
        self.callees.push(Callee { name, ..callee });
    }
}
