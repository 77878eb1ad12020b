//! Expressions. None can overflow or has a side effect, so the order of evaluation cannot matter.

use super::writer::Writer;

impl Writer {
    /// An expression of type `u32`.
    pub fn expression(&mut self) -> String {
        let depth = self.number(0..3);
        self.nested(depth)
    }

    fn nested(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.operand();
        }
        let (a, b) = (self.nested(depth - 1), self.nested(depth / 2));
        match self.number(0..20) {
            0..8 => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "&", "|", "^"])),
            8 => format!("({a} {} ({b} & 31))", self.pick(&["<<", ">>"])),
            9 => format!("(u32)((i32){a} >> {})", self.detail(1..32)),
            10 => format!("({a} {} ({b} | 1))", self.pick(&["/", "%"])),
            11 => format!("(u32)((i32){a} {} {})", self.pick(&["/", "%"]), self.detail(2..20)),
            12 => format!("(u32)((i16){a} {} (i8){b})", self.pick(&["+", "-", "*"])),
            13 => format!("(u32)({})({a} + {b})", self.pick(&["u8", "i8", "u16", "i16"])),
            14 => format!("(u32)((u64){a} * {b} >> {})", self.detail(1..40)),
            15 => format!("({} ? {a} : {b})", self.condition()),
            16 => format!("({a} << 5 | {a} >> 27)"),
            17 => format!("__builtin_bswap32({a})"),
            18 => format!("cursor[{}]", self.narrow(&a)),
            _ => {
                let (table, length) = self.pick(&self.tables.clone());
                format!("(u32){table}[{a} & {}]", length - 1)
            }
        }
    }

    pub fn operand(&mut self) -> String {
        match self.number(0..10) {
            0..2 => self.constant(),
            2..4 => format!("(u32){}", self.global()),
            _ => format!("(u32){}", self.pick(&[&self.scope.variables[..], &self.scope.counters].concat())),
        }
    }

    pub fn constant(&mut self) -> String {
        let value = match self.number(0..5) {
            0 => self.detail(0..u32::MAX),
            1 => 1 << self.detail(0..32),
            2 => u32::MAX >> self.detail(0..32),
            _ => self.detail(0..20),
        };
        format!("{value:#x}u")
    }

    pub fn variable(&mut self) -> String {
        self.pick(&self.scope.variables.clone())
    }

    pub fn global(&mut self) -> String {
        self.pick(&self.globals.clone())
    }

    /// A condition that is neither always true nor always false, as far as chance allows.
    pub fn condition(&mut self) -> String {
        let value = self.variable();
        match self.number(0..8) {
            0..3 => format!("((u32){value} & {})", 1 << self.detail(0..8)),
            3 => format!("((u8){value} < {})", self.detail(40..220)),
            4 => format!("((u32){value} {} {})", self.pick(&["<", ">=", "!="]), self.operand()),
            5 => format!("((i32){value} {} (i32){})", self.pick(&["<", ">", "<="]), self.operand()),
            6 => format!("__builtin_expect(((u32){value} & 3) == 3, {})", self.number(0..2)),
            _ => format!("({} {} {})", self.condition(), self.pick(&["&&", "||"]), self.condition()),
        }
    }

    /// An index from -128 to 255, made by a sum that wraps.
    fn narrow(&mut self, value: &str) -> String {
        format!("({})({value} + {})", self.pick(&["u8", "i8"]), self.detail(1..8))
    }

    /// A `long double` that is whole and below 2^29 in size, so that no format rounds it.
    pub fn real(&mut self) -> String {
        let term = |writer: &mut Self| format!("(long double)(i8){}", writer.operand());
        let (a, b, c) = (term(self), term(self), term(self));
        match self.number(0..3) {
            0 => format!("({a} * {b} + {c})"),
            1 => format!("({a} < {b} ? {c} : {a} - {}.0L)", self.detail(1..999)),
            _ => format!("(({a} + {}.0L) * {b})", self.detail(1..999)),
        }
    }
}
