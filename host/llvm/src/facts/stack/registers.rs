//! What is known of the registers at one point: enough to follow the stack pointer, and calls through a constant.

use super::code::{Code, Isa};
use super::decoder::Instruction;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value {
    Number(i64),
    /// An offset from the stack pointer of before the call. Once it has been aligned, the lowest that it can be.
    Stack(i64),
    /// Where the routine returns to.
    Return,
    /// Where a subroutine inside the routine returns to, which was called with the stack pointer here.
    Resume(i64),
}

#[derive(Clone, PartialEq)]
pub(super) struct Registers<'a> {
    /// The stack pointer, as in [`Value::Stack`].
    pub stack: i64,
    known: Vec<(&'a str, Value)>,
}

/// What an instruction has done to the stack pointer.
#[derive(PartialEq)]
pub(super) enum Change {
    /// Nothing, or a step of a known size.
    Known,
    /// It has been set from another register, as from a frame pointer.
    Restored,
    Unknown,
}

impl<'a> Registers<'a> {
    pub fn at(stack: i64) -> Self {
        Self { stack, known: Vec::new() }
    }

    /// A register or an immediate.
    pub fn value(&self, operand: &str) -> Option<Value> {
        if is_stack_pointer(operand) {
            return Some(Value::Stack(self.stack));
        }
        number(operand).map(Value::Number).or_else(|| Some(self.known.iter().find(|it| it.0 == operand)?.1))
    }

    pub fn set(&mut self, name: &'a str, value: Value) {
        self.known.retain(|it| it.0 != name);
        self.known.push((name, value));
    }

    /// Keeps what holds on both paths, and says whether that is less than before.
    pub fn meet(&mut self, other: &Self) -> bool {
        let before = self.known.len();
        self.known.retain(|it| other.known.contains(it));
        self.known.len() < before
    }

    /// Forgets all that a callee may change.
    pub fn after_call(&mut self, isa: Isa) {
        let index = |name: &str, prefix| name.strip_prefix(prefix).and_then(|it| it.parse::<u8>().ok());
        self.known.retain(|(name, _)| match isa {
            Isa::Arm => matches!(index(name, 'r'), Some(4..=11)),
            Isa::Arm64 => matches!(index(name, 'x'), Some(19..=29)),
            Isa::Riscv => index(name, 's').is_some(),
            Isa::X86 => true,
        });
    }

    pub fn execute(&mut self, code: &Code, it: &'a Instruction) -> Change {
        let (destination, result) = (it.operand(0), self.result(code, it));
        let is_stepped = it.written().any(is_stack_pointer) || it.mnemonic.starts_with("cm.p");
        let (stack, is_restored) = match result {
            _ if !is_stepped => (Some(self.stack), false),
            Some(Value::Stack(offset)) if is_stack_pointer(destination) => {
                let sources = &it.operands[1..];
                (Some(offset), sources.iter().any(|it| !is_stack_pointer(it) && self.is_frame_pointer(it)))
            }
            // Start-up code sets up a stack. It is counted as if it lay below this one.
            Some(Value::Number(_)) if is_stack_pointer(destination) => (Some(self.stack), false),
            _ if it.mnemonic == "leave" => match self.value("rbp").or(self.value("ebp")) {
                Some(Value::Stack(offset)) => (offset.checked_add(code.word), true),
                _ => (None, false),
            },
            _ => (step(code, it).and_then(|step| self.stack.checked_add(step)), false),
        };
        for written in it.written() {
            self.known.retain(|(name, _)| !overlap(code.isa, name, written));
        }
        let is_followed = code.isa != Isa::X86 || matches!(destination, "rbp" | "ebp");
        if let Some(value) = result.filter(|_| is_followed && !is_stack_pointer(destination)) {
            self.set(destination, value);
        }
        // Thumb cannot always pop into `pc`.
        it.list().filter(|_| it.pops()).for_each(|name| self.set(name, Value::Return));
        self.stack = stack.unwrap_or(self.stack);
        match stack {
            None => Change::Unknown,
            Some(_) if is_restored => Change::Restored,
            Some(_) => Change::Known,
        }
    }

    fn is_frame_pointer(&self, operand: &str) -> bool {
        matches!(self.value(operand), Some(Value::Stack(_))) || operand.contains("bp ")
    }

    /// What the first operand gets.
    fn result(&self, code: &Code, it: &Instruction) -> Option<Value> {
        let upper = || number(it.operand(1)).map(|bits| i64::from((bits << 12) as i32));
        let constant = |index| self.number(it.operand(index));
        let value = match (&*it.mnemonic, code.relocated(it)) {
            ("movw" | "auipc", Some(symbol)) => Value::Number(symbol as i64),
            ("movt", Some(_)) => self.value(it.operand(0))?,
            (_, Some(_)) => return None,
            ("mov" | "movs" | "movw" | "mv" | "li", _) if it.operands.len() == 2 => self.value(it.operand(1))?,
            ("mvn" | "mvns", _) if it.operands.len() == 2 => Value::Number(!constant(1)?),
            ("movt", _) => Value::Number(constant(0)? & 0xffff | constant(1)? << 16),
            ("lui", _) => Value::Number(upper()?),
            ("auipc", _) => Value::Number(upper()?.wrapping_add_unsigned(it.address)),
            ("ldr", _) => Value::Number(code.number_at(it.literal?, 4)? as i64),
            ("bfc", _) if constant(1)? == 0 => aligned(self.value(it.operand(0))?, power(constant(2)?)? - 1)?,
            ("lea", _) => {
                let place = it.operand(1).strip_prefix('[')?.strip_suffix(']')?;
                let (base, offset) = place.split_once(' ').unwrap_or((place, "+ 0"));
                sum(self.value(base)?, Value::Number(offset.replace(' ', "").parse().ok()?))?
            }
            _ => self.arithmetic(it)?,
        };
        Some(match value {
            Value::Number(number) if code.word == 4 => Value::Number((number as i32).into()),
            value => value,
        })
    }

    fn arithmetic(&self, it: &Instruction) -> Option<Value> {
        let (left, right) = match &it.operands[..] {
            [left, right] | [_, left, right] => (self.value(left)?, self.value(right)?),
            [_, left, right, shift] => {
                let factor = power(number(shift.strip_prefix("lsl ")?)?)?;
                (self.value(left)?, Value::Number(self.number(right)?.checked_mul(factor)?))
            }
            _ => return None,
        };
        match (&*it.mnemonic, left, right) {
            ("add" | "adds" | "addw" | "addi" | "addiw", ..) => sum(left, right),
            ("sub" | "subs" | "subw", _, Value::Number(right)) => sum(left, Value::Number(right.checked_neg()?)),
            ("rsb" | "rsbs", Value::Number(left), _) => sum(right, Value::Number(left.checked_neg()?)),
            ("and" | "andi", _, Value::Number(mask)) => aligned(left, !mask),
            ("bic", _, Value::Number(mask)) => aligned(left, mask),
            ("lsl" | "lsls" | "slli", Value::Number(left), Value::Number(bits)) => {
                left.checked_mul(power(bits)?).map(Value::Number)
            }
            _ => None,
        }
    }

    fn number(&self, operand: &str) -> Option<i64> {
        if let Value::Number(number) = self.value(operand)? { Some(number) } else { None }
    }
}

pub(super) fn is_stack_pointer(name: &str) -> bool {
    matches!(name, "sp" | "rsp" | "esp" | "wsp" | "spl")
}

pub(super) fn number(operand: &str) -> Option<i64> {
    let text = operand.trim_start_matches('#');
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let size = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    size.ok().map(|size| (size as i64).wrapping_mul(sign))
}

fn power(bits: i64) -> Option<i64> {
    (0..32).contains(&bits).then(|| 1 << bits)
}

fn sum(left: Value, right: Value) -> Option<Value> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => Some(Value::Number(left.wrapping_add(right))),
        (Value::Stack(offset), Value::Number(step)) | (Value::Number(step), Value::Stack(offset)) => {
            // Arm prints a large immediate with no sign.
            let step = i32::try_from(step).ok().or(u32::try_from(step).ok().map(u32::cast_signed))?;
            offset.checked_add(step.into()).map(Value::Stack)
        }
        _ => None,
    }
}

/// A place on the stack with these bits cleared.
fn aligned(place: Value, bits: i64) -> Option<Value> {
    let Value::Stack(offset) = place else { return None };
    let bits = i64::from(bits as u32);
    (bits < 1 << 24).then(|| Value::Stack(offset.saturating_sub(bits)))
}

/// How far a push, a pop or an access that writes its address back moves the stack pointer.
fn step(code: &Code, it: &Instruction) -> Option<i64> {
    let listed = || it.list().map(|name| if name.starts_with('d') { 8 } else { 4 }).sum::<i64>();
    let size = || if code.isa == Isa::X86 { code.word } else { listed() };
    match (&*it.mnemonic, &it.operands[..]) {
        ("pop", [only]) if is_stack_pointer(only) => None,
        ("pop" | "ldm", _) if it.list().any(is_stack_pointer) => None,
        ("push" | "vpush" | "pushfq" | "pushfd", _) => Some(-size()),
        ("pop" | "vpop" | "popfq" | "popfd", _) => Some(size()),
        ("stmdb" | "vstmdb", [base, _]) if base == "sp!" => Some(-listed()),
        ("ldm" | "vldmia", [base, _]) if base == "sp!" => Some(listed()),
        ("cm.push" | "cm.pop" | "cm.popret" | "cm.popretz", [.., size]) => number(size),
        _ if is_stack_pointer(it.operand(0)) => None,
        (_, [.., place, after]) if place == "[sp]" => number(after),
        _ => number(it.last_operand().strip_prefix("[sp, ")?.strip_suffix("]!")?),
    }
}

fn overlap(isa: Isa, known: &str, written: &str) -> bool {
    match isa {
        Isa::X86 => written.contains("bp"),
        Isa::Arm64 => written.split('_').any(|written| written.get(1..) == known.get(1..)),
        Isa::Arm | Isa::Riscv => written.split('_').any(|written| written == known),
    }
}
