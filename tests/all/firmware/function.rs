//! Functions with random bodies: ordinary ones, interrupt handlers, and those that the linker treats specially.

use super::Target;
use super::writer::{Callee, INTEGERS, Scope, Writer};

impl Writer {
    fn enter(&mut self, variables: &[&str]) {
        self.scope =
            Scope { variables: variables.iter().map(|&name| name.into()).collect(), repeats: 1, ..Scope::default() };
    }

    /// Defines a function of `arity` integers. A `Callback` has two.
    pub fn function(&mut self, name: &str, attributes: &str, arity: usize, is_callback: bool) -> Callee {
        let names = &["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"][..arity];
        let integer = |writer: &mut Self| if is_callback { "u32" } else { writer.pick(&INTEGERS) };
        let parameters: Vec<_> = names.iter().map(|name| format!("{} {name}", integer(self))).collect();
        self.enter(names);
        self.scope.itself = is_callback.then(|| name.into());
        self.scope.is_leaf = self.one_in(5);
        let mut body = self.several(0..4, |writer| {
            let (local, integer, value) = (writer.name("v"), writer.pick(&INTEGERS), writer.expression());
            writer.scope.variables.push(local.clone());
            format!("{integer} {local} = {value};")
        });
        let most = self.pick(&[2, 4, 6]);
        body.extend(self.several(1..most, Self::statement));
        let all: Vec<_> = self.scope.variables.iter().map(|variable| format!("(u32){variable}")).collect();
        body.push(format!("return {};", all.join(" + 3 * ")));
        let head = format!("{attributes} {}", integer(self));
        self.define(&head, name, &parameters.join(", "), &body.join("\n"));
        Callee { name: name.into(), arity, is_callback, cost: self.scope.cost + 1, escapes: self.scope.escapes }
    }

    fn ordinary_function(&mut self) -> Callee {
        let linkage = self.pick(&["", "", "static", "static", "static inline"]);
        let mut attributes = linkage.to_owned();
        attributes += self.pick(&["", "", "", "", " __attribute__((noinline))", " __attribute__((cold))"]);
        if self.features.sections && self.one_in(3) {
            attributes += &format!(" __attribute__((section(\"{}\")))", self.pick(&[".ramfunc", ".ramfunc", ".boot"]));
        }
        let (name, is_callback) = (self.name("task"), !self.one_in(3));
        let arity = if is_callback { 2 } else { self.pick(&[1, 3, 4, 6, 10]) };
        self.function(&name, &attributes, arity, is_callback)
    }

    /// Adds a function, or a few that resemble each other, as those for the instances of a peripheral do.
    pub fn ordinary_functions(&mut self) {
        let callees = match self.number(0..6) {
            0 => self.identical(2, Self::ordinary_function),
            1 => self.alike(2, Self::ordinary_function),
            _ => vec![self.ordinary_function()],
        };
        self.callees.extend(callees);
    }

    /// Adds a function whose loop makes no call but `call`, so that its variables need survive no other.
    /// `call` is an integer expression of `a` and `b` that does not escape.
    pub fn driver(&mut self, call: &str) {
        self.enter(&["a", "b", "sum"]);
        self.scope.is_leaf = true;
        self.scope.depth = 2;
        let (name, work) = (self.name("drive"), self.block());
        let head = "u32 sum = 1;\nfor (u32 left = 1 + (b & 3); left > 0; left--)";
        self.define("u32", &name, "u32 a, u32 b", &format!("{head} {{\n{work}\nsum += {call};\n}}\nreturn sum + a;"));
        self.callees.push(Callee { name, arity: 2, is_callback: true, cost: 16, escapes: false });
    }

    /// Defines handlers for the instances of a peripheral, and gives their names.
    pub fn handlers(&mut self) -> Vec<String> {
        let begin = |writer: &mut Self| {
            writer.enter(&["a", "b"]);
            writer.scope.is_handler = true;
            writer.scope.is_leaf = !writer.one_in(4);
            writer.several(1..4, Self::statement).join("\n")
        };
        let helper = self.one_in(2).then(|| self.name("service"));
        if let Some(helper) = &helper {
            let body = begin(self);
            self.define("static void", helper, "u32 a, u32 b", &body);
        }
        let handler = |writer: &mut Self| {
            let (name, a, b) = (writer.name("handler"), writer.global(), writer.detail(0..16));
            let body = match &helper {
                Some(helper) => format!("{helper}({}, {b});", writer.detail(0..6)),
                None => format!("u32 a = {a}, b = {b};\n{}", begin(writer)),
            };
            match writer.target {
                Target::X86_64 => writer.define("__attribute__((interrupt)) void", &name, "void *frame", &body),
                Target::AArch64 => writer.define("void", &name, "void", &body),
                _ => writer.define("__attribute__((interrupt)) void", &name, "void", &body),
            }
            name
        };
        let count = self.number(1..5);
        if self.one_in(3) { self.identical(count, handler) } else { self.alike(count, handler) }
    }

    /// A weak function that stays, one that the runtime replaces, one that nothing defines, and an alias.
    pub fn weak_functions(&mut self) {
        let (name, alias) = (self.name("fallback"), self.name("alias"));
        let attributes = self.pick(&["", "__attribute__((weak))"]);
        let callee = self.function(&name, attributes, 2, true);
        let weak = self.pick(&["", "weak, "]);
        self.line(format!("u32 {alias}(u32, u32) __attribute__(({weak}alias(\"{name}\")));"));
        // Compilers take two names for two addresses when they can see both, so the alias's is never compared.
        self.callees.extend([Callee { name: alias, is_callback: false, ..callee.clone() }, callee]);
        self.define("__attribute__((weak)) u32", "overridden", "u32 a, u32 b", "return a;");
        self.line("__attribute__((weak)) Callback absent;");
        self.define("static u32", "hook", "u32 a, u32 b", "return absent ? absent(a, b) : overridden(b, a);");
        self.offer("overridden");
        self.offer("hook");
    }

    /// The link has `--wrap=wrapped`. The wrapper only changes registers, so a call may skip it, as inlining does.
    pub fn wrapped_function(&mut self) {
        self.enter(&["a", "b"]);
        let body = format!("return {} + a;", self.expression());
        self.define("__attribute__((noinline)) u32", "wrapped", "u32 a, u32 b", &body);
        self.callees.push(Callee { name: "wrapped".into(), arity: 2, is_callback: false, cost: 1, escapes: false });
        self.driver("wrapped(a, b)");
    }

    /// Defines `measure`, whose result is at most 2^16 larger in size than its argument.
    pub fn real_function(&mut self) {
        self.enter(&["a"]);
        let (first, second) = (self.detail(1..200), self.detail(1..200));
        let body = format!(
            "for (u32 left = a & 3; left > 0; left--) value += (i8)(a >> left) * {first} % 999;\n\
             return {} ? value - {second} : -value;",
            self.condition()
        );
        let head = self.pick(&["", "static ", "__attribute__((noinline)) ", "static __attribute__((noinline)) "]);
        self.define(&format!("{head}long double"), "measure", "long double value, u32 a", &body);
        self.driver("(i32)(measure((i8)a, b) + measure((i8)b, a))");
    }

    /// Defines `format`, whose first argument has a letter for the type of each of the others.
    pub fn variadic_function(&mut self) {
        let body = "__builtin_va_list list;\n__builtin_va_start(list, letters);\nu32 sum = 0;\n\
                    for (; *letters; letters++, sum *= 3) switch (*letters) {\n\
                    case 'q': sum += __builtin_va_arg(list, u64) >> 7; break;\n\
                    case 'r': sum += (i32)__builtin_va_arg(list, long double); break;\n\
                    case 'p': sum += *__builtin_va_arg(list, u32 *); break;\n\
                    default: sum += __builtin_va_arg(list, u32);\n}\n__builtin_va_end(list);\nreturn sum;";
        let head = self.pick(&["u32", "static u32"]);
        self.define(head, "format", "const char *letters, ...", body);
    }
}
