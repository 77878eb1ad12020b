//! Blocks, control flow, and statements that work on memory.

use super::writer::{INTEGERS, Writer};

/// Writes a statement, unless the present function cannot have one of its kind.
type Kind = fn(&mut Writer) -> Option<String>;

/// Each kind, with its usual weight.
const KINDS: &[(u32, Kind)] = &[
    (6, Writer::assignment),
    (5, Writer::branch),
    (4, Writer::repetition),
    (2, Writer::switch),
    (1, Writer::early_return),
    (3, Writer::wrapping_indices),
    (2, Writer::block_memory),
    (1, Writer::local_array),
    (2, Writer::inline_assembly),
    (6, Writer::port_access),
    (2, Writer::atomic_access),
    (2, Writer::send),
    (2, Writer::receive),
    (3, Writer::trace),
    (9, Writer::call),
    (2, Writer::indirect_call),
    (2, Writer::own_address),
    (2, Writer::variadic_call),
    (2, Writer::real_call),
    (2, Writer::escape),
    (2, Writer::guarded_call),
    (4, Writer::checks),
    (3, Writer::placed_data),
];

impl Writer {
    pub fn choose_weights(&mut self) {
        self.weights = KINDS.iter().map(|(weight, _)| weight * self.pick(&[0, 1, 1, 3])).collect();
        // An assignment is possible anywhere.
        self.weights[0] += 1;
    }

    pub fn statement(&mut self) -> String {
        self.scope.cost += self.scope.repeats;
        loop {
            let mut left = self.number(0..self.weights.iter().sum());
            let is_drawn = |weight: &u32| left.checked_sub(*weight).map(|rest| left = rest).is_none();
            let index = self.weights.iter().position(is_drawn).expect("the number is below the sum");
            if let Some(statement) = KINDS[index].1(self) {
                return statement;
            }
        }
    }

    pub fn block(&mut self) -> String {
        self.scope.depth += 1;
        let statements = self.several(1..3, Self::statement);
        self.scope.depth -= 1;
        statements.join("\n")
    }

    fn may_nest(&mut self) -> Option<()> {
        (self.scope.depth == 0 || (self.scope.depth == 1 && self.one_in(3))).then_some(())
    }

    fn assignment(&mut self) -> Option<String> {
        let place = match self.number(0..6) {
            0..3 => self.variable(),
            3..5 => self.global(),
            _ => format!("cursor[(u8){}]", self.operand()),
        };
        let value = self.expression();
        Some(match self.number(0..5) {
            0 => format!("{place} = {value};"),
            1 => format!("{place} = (u64){place} * 5 + ((u64){value} << {});", self.detail(0..33)),
            _ => format!("{place} = (u32){place} {} {value};", self.pick(&["+", "^", "-"])),
        })
    }

    fn branch(&mut self) -> Option<String> {
        self.may_nest()?;
        let condition = self.condition();
        let arms = match self.number(0..3) {
            0 => vec![self.block()],
            1 => vec![self.block(), self.block()],
            _ => self.alike(2, Self::block),
        };
        Some(format!("if ({condition}) {{\n{}\n}}", arms.join("\n} else {\n")))
    }

    fn repetition(&mut self) -> Option<String> {
        self.may_nest()?;
        let (counter, most) = (self.name("n"), self.pick(&[2, 4, 8]));
        let count = if self.one_in(3) { most.to_string() } else { format!("({} & {})", self.operand(), most - 1) };
        let head = match self.number(0..3) {
            0 => format!("u32 {counter} = 0, end = {count}; {counter} < end; {counter}++"),
            1 => format!("i32 {counter} = {count}; {counter} > 0; {counter}--"),
            _ => format!("u8 {counter} = {}, end = {counter} + {count}; {counter} != end; {counter}++", self.operand()),
        };
        self.scope.counters.push(counter.clone());
        self.scope.repeats *= most;
        let mut body = self.block();
        if self.one_in(3) {
            body = format!("if ({}) {};\n{body}", self.condition(), self.pick(&["break", "continue"]));
        }
        if self.one_in(2) {
            body += &format!("\ncursor[{counter}] += {};", self.operand());
        }
        self.scope.repeats /= most;
        self.scope.counters.pop();
        Some(format!("for ({head}) {{\n{body}\n}}"))
    }

    fn switch(&mut self) -> Option<String> {
        self.may_nest()?;
        let (count, stride, result) = (self.number(3..8), self.pick(&[1, 1, 2, 5]), self.variable());
        self.scope.depth += 2;
        let arms = match self.number(0..3) {
            0 => (0..count).map(|_| format!("{result} = {};", self.constant())).collect(),
            1 => self.alike(count.min(4), Self::statement),
            _ => (0..count).map(|_| self.statement()).collect(),
        };
        self.scope.depth -= 2;
        let mut text = format!("switch ({} % {}) {{\n", self.expression(), count * stride + 1);
        for (index, arm) in (0..).zip(arms) {
            let label =
                if index == 2 && self.one_in(2) { "default".into() } else { format!("case {}", index * stride) };
            text += &format!("{label}: {{ {arm} }}{}\n", if self.one_in(5) { "" } else { " break;" });
        }
        Some(text + "}")
    }

    fn early_return(&mut self) -> Option<String> {
        let value = if self.scope.is_handler { String::new() } else { self.expression() };
        Some(format!("if ({} && {}) return {value};", self.condition(), self.condition()))
    }

    /// Neighbouring elements of a ring, which stop being neighbours where the index wraps.
    fn wrapping_indices(&mut self) -> Option<String> {
        let source = if self.scope.is_leaf || self.one_in(3) { self.operand() } else { "input()".into() };
        let (narrow, mask) = (self.pick(&["u8", "i8"]), self.pick(&["", " & 127", " & 255"]));
        let head = self.pick(&[narrow, "i32", "u32"]);
        let mut text = format!("{{ {head} head = (u16){source}{mask}; u32 *ring = cursor, sum = 0;\n");
        let (first, is_store) = (self.number(0..5), self.one_in(3));
        for offset in first..first + self.number(1..5) {
            text += &format!("{{ i32 next = head + {offset}; {narrow} at = next; ");
            if self.one_in(3) {
                text += &format!("{} = next; {} = at; ", self.global(), self.global());
            }
            text +=
                &if is_store { format!("ring[at] = {}; }}\n", self.operand()) } else { "sum += ring[at]; }\n".into() };
        }
        let result = self.variable();
        Some(format!("{text}{result} = (u32){result} + sum; }}"))
    }

    /// What a back end may turn into a call of a `mem*` routine.
    fn block_memory(&mut self) -> Option<String> {
        let size = if self.one_in(2) { self.number(1..64).to_string() } else { format!("{} & 63", self.operand()) };
        let (low, high) = (format!("bytes + ({} & 31)", self.operand()), format!("bytes + {}", self.detail(96..128)));
        Some(match self.number(0..6) {
            0 => format!("__builtin_memset({low}, (u8){}, {size});", self.operand()),
            1 => format!("__builtin_memcpy({high}, {low}, {size});"),
            2 => format!("__builtin_memmove({low}, bytes + {}, {size});", self.detail(0..32)),
            3 => format!("{} = __builtin_memcmp({low}, {high}, {size}) < 0;", self.variable()),
            4 => format!("{{ u8 *to = {high}; for (u32 left = {size}; left > 0; left--) *to++ = 0; }}"),
            _ => format!("{{ Frame copy = frames[{} & 1]; copy.words[1]++; frames[2] = copy; }}", self.operand()),
        })
    }

    fn local_array(&mut self) -> Option<String> {
        let (element, length) = (self.pick(&INTEGERS), self.pick(&[4, 16, 64, 512]));
        let declaration = match self.number(0..4) {
            0 if !self.scope.is_handler => {
                format!(
                    "{element} local[{length} + ({} & 3)]; __builtin_memset(local, 1, sizeof local)",
                    self.operand()
                )
            }
            1 => format!("{element} local[{length}] __attribute__((aligned(32))) = {{0}}"),
            _ => format!("{element} local[{length}] = {{1, 2, 3}}"),
        };
        let (at, from, value) = (self.operand(), self.operand(), self.expression());
        let result = self.variable();
        Some(format!("{{ {declaration}; local[{at} & 3] = {value}; {result} = local[{from} % {length}]; }}"))
    }
}
