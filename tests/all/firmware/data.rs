//! The objects that a program's functions work on.

use super::writer::{INTEGERS, Writer};

/// Each table that no live code reads starts with this, so that it can be found in an image.
pub const UNUSED_MARK: &str = "an unused table";

impl Writer {
    pub fn objects(&mut self) {
        let device = self.pick(&["device", "device", "((Register *)0x40000000)"]);
        self.line(format!("#define REGISTER(index) (*(volatile Register *)&{device}[index])"));
        // A wrong index still lands in `words`, and so gives a wrong value that repeats.
        self.line("u32 words[768], *cursor = words + 256, shared;\nu8 bytes[192];\nCallback *armed;");
        let length = self.number(2..24);
        self.line(format!("typedef struct {{ u32 words[{length}]; }} Frame;\nFrame frames[3] = {{{{{{1, 2}}}}}};"));
        self.line(match self.features.cxx {
            true => "struct Failure { u32 code; };\nstruct Guard { u32 mark; ~Guard() { trace(mark); } };",
            false => "static Context *rescue;",
        });
        self.own_objects();
    }

    /// Those that no other file declares.
    pub fn own_objects(&mut self) {
        for _ in 0..self.number(2..6) {
            let (name, linkage, integer) = (self.name("g"), self.pick(&["", "static "]), self.pick(&INTEGERS));
            let value = self.pick(&[0, 1, 100]);
            self.line(format!("{linkage}{integer} {name} = {value};"));
            self.globals.push(name);
        }
        self.structure("", |writer| (writer.pick(&["u32", "i32"]), format!(" : {}", writer.number(2..20))));
        self.structure("__attribute__((packed))", |writer| (writer.pick(&INTEGERS), String::new()));
        if self.features.sections {
            self.line("static __attribute__((section(\".retained\"))) u32 boots = 7;");
            self.globals.push("boots".into());
        }
        for _ in 0..self.number(1..4) {
            self.table();
        }
    }

    /// `member` gives a member's type, and what follows its name.
    fn structure(&mut self, attribute: &str, member: impl Fn(&mut Self) -> (&'static str, String)) {
        let (name, linkage) = (self.name("s"), self.pick(&["", "static "]));
        let members = self.several(2..5, |writer| {
            let (field, (integer, width)) = (writer.name("m"), member(writer));
            writer.globals.push(format!("{name}.{field}"));
            format!("{integer} {field}{width};")
        });
        self.line(format!("{linkage}struct {attribute} Of_{name} {{ {} }} {name};", members.join(" ")));
    }

    fn table(&mut self) {
        let (name, element, length) = (self.name("table"), self.pick(&["u8", "u16", "u32"]), self.pick(&[4, 8, 16]));
        let is_placed = self.features.sections && self.one_in(2);
        let section = if is_placed { "__attribute__((section(\".calibration\"))) " } else { "" };
        let values: Vec<_> = (0..length).map(|_| self.number(0..256).to_string()).collect();
        self.line(format!("static {section}const {element} {name}[] = {{{}}};", values.join(", ")));
        self.tables.push((name, length));
    }

    /// A part of a library that the program does not call, and that shares a table with a part that it may.
    pub fn unused_function(&mut self) {
        let (name, (shared, length)) = (self.name("unused"), self.pick(&self.tables.clone()));
        self.line(format!("static const u8 {name}_table[64] = \"{UNUSED_MARK}\";"));
        self.define("u32", &name, "u32 a, u32 b", &format!("return {name}_table[a & 63] * {shared}[b % {length}];"));
    }

    /// Entries that only `__start_` and `__stop_` symbols lead to. The result is a statement that reads them.
    pub fn linker_table(&mut self) -> String {
        for _ in 0..self.number(1..4) {
            let (name, value) = (self.name("command"), self.constant());
            self.line(format!("static const __attribute__((used, section(\"commands\"))) u32 {name} = {value};"));
        }
        self.line("extern const u32 __start_commands[], __stop_commands[];");
        "for (word at = (word)__start_commands; at < (word)__stop_commands; at += 4) shared += *(const u32 *)at;".into()
    }
}
