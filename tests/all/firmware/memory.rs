//! A program's own `mem*` routines, which the back end calls too.

use super::writer::Writer;

impl Writer {
    /// Defines some of the routines. The result is statements that reach each, by its name and through the back end.
    pub fn memory_routines(&mut self) -> String {
        let is_static = self.features.static_memory;
        let head = if is_static { "static __attribute__((noinline)) void *" } else { "void *" };
        let mut uses = Vec::new();
        let (has_set, chunk) = (is_static || self.one_in(2), self.pick(&[2, 4, 8]));
        if has_set {
            let body = "for (u8 *out = (u8 *)to; size > 0; size--) *out++ = byte;\nreturn to;";
            self.define(head, "memset", "void *to, int byte, word size", body);
            uses.push("memset(bytes + (seed & 7), seed, seed & 63)");
            uses.push("memset(bytes + 64, seed >> 8, seed >> 4 & 31)");
            uses.push("__builtin_memset(bytes + 9, seed >> 3, seed >> 2 & 15)");
        }
        if !has_set || !self.one_in(3) {
            // Clang turns a copy of a few bytes into a load and a store, so this one does not call itself.
            let step = format!("size >= {chunk}; size -= {chunk}, out += {chunk}, in += {chunk}");
            let chunks = format!("for (; {step}) __builtin_memcpy(out, in, {chunk});\n");
            let body = format!(
                "u8 *out = (u8 *)to;\nconst u8 *in = (const u8 *)from;\n\
                 {}while (size-- > 0) *out++ = *in++;\nreturn to;",
                if self.one_in(4) { "" } else { &chunks }
            );
            self.define(head, "memcpy", "void *to, const void *from, word size", &body);
            uses.push("memcpy(bytes + 96, bytes + (seed & 7), 8 + (seed & 31))");
            uses.push("memcpy(bytes + (seed & 3), bytes + 100, seed >> 3 & 31)");
            uses.push("__builtin_memcpy(bytes + 128, bytes + 1, seed >> 1 & 63)");
        }
        if !is_static && self.one_in(3) {
            let body = "const u8 *x = (const u8 *)a, *y = (const u8 *)b;\n\
                        for (; size > 0; size--, x++, y++) if (*x != *y) return *x - *y;\nreturn 0;";
            self.define("int", "memcmp", "const void *a, const void *b, word size", body);
        }
        // Clang would change a static routine whose result was unused, or whose arguments were always the same.
        let traced: Vec<_> = uses.iter().map(|call| format!("trace_bytes({call}, 8);")).collect();
        format!("{{ u32 seed = input();\n{} }}", traced.join("\n"))
    }
}
