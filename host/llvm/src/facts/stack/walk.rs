//! Follows every path through one routine, and notes how deep the stack gets and what is called at which depth.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::Gap;
use super::code::{Code, Isa};
use super::decoder::Instruction;
use super::registers::{Change, Registers, Value, is_stack_pointer, number};

/// What an x86-64 function that makes no call may use below the stack pointer.
const RED_ZONE: u64 = 128;
/// Outlined code can call outlined code, but not this deep.
const MAX_NESTING: usize = 8;

#[derive(Default)]
pub(super) struct Found {
    pub bytes: u64,
    pub gap: Option<Gap>,
    /// By where each goes, or `None` through a pointer: the most that is held meanwhile.
    pub calls: BTreeMap<Option<u64>, u64>,
    has_call: bool,
    touches_stack: bool,
    restores_stack: bool,
    /// Whether a call was taken not to return, since the code after it is reached at another depth.
    has_dead_end: bool,
}

/// Where an instruction leads.
enum Flow {
    Next,
    Stop,
    Return,
    Jump {
        target: u64,
        may_fall: bool,
    },
    Call(Option<u64>),
    /// Through a table, or as a tail call through a pointer.
    Computed,
    /// Through a table that follows the instruction, with entries of this size.
    Table(usize),
}

struct Walk<'a, 'f> {
    code: &'a Code<'a>,
    found: &'f mut Found,
    extent: Range<u64>,
    /// 0 in the routine itself, and more in outlined code.
    nesting: usize,
    /// The stack pointer at the first instruction.
    start: i64,
    seen: HashMap<u64, Registers<'a>>,
    reached: HashSet<u64>,
    /// The last is the Arm condition that the path has taken to hold.
    pending: Vec<(u64, Registers<'a>, Option<u8>)>,
    /// What follows a call and has a label. It waits, since the call may never return.
    after_calls: Vec<(u64, Registers<'a>)>,
    /// With the return address taken off.
    exits: Vec<Registers<'a>>,
    /// The state at the deepest jump whose table cannot be read, and at the deepest call.
    at_table: Option<Registers<'a>>,
    at_call: Option<Registers<'a>>,
    /// Each computed jump, and whether it could be a tail call.
    computed: HashMap<u64, bool>,
    /// The deepest call to a constant in a register.
    through_register: Option<u64>,
    /// Set in code that nothing is known to reach, where the depth is only the most that it could be.
    is_guessing: bool,
}

pub(super) fn routine(code: &Code, start: u64) -> Found {
    let mut found = Found::default();
    if !code.instructions.contains_key(&start) {
        return Found { gap: Some(if code.extent(start).is_empty() { Gap::Absent } else { Gap::Unreadable }), ..found };
    }
    let exits = Walk::new(code, &mut found, start, Registers::at(-return_address(code)), 0).run();
    // A frame pointer would hide an `alloca` of a fixed size on one path.
    if exits.iter().any(|exit| exit.stack < 0) || (found.has_dead_end && found.restores_stack) {
        found.gap.get_or_insert(Gap::Dynamic);
    }
    if code.isa == Isa::X86 && code.word == 8 && found.touches_stack && !found.has_call {
        found.bytes += RED_ZONE;
    }
    found
}

/// What a call pushes.
fn return_address(code: &Code) -> i64 {
    if code.isa == Isa::X86 { code.word } else { 0 }
}

fn depth(stack: i64) -> u64 {
    stack.min(0).unsigned_abs()
}

fn keep_deepest<'a>(kept: &mut Option<Registers<'a>>, state: &Registers<'a>) {
    let kept = kept.get_or_insert_with(|| state.clone());
    kept.meet(state);
    kept.stack = kept.stack.min(state.stack);
}

impl<'a, 'f> Walk<'a, 'f> {
    fn new(code: &'a Code, found: &'f mut Found, entry: u64, mut state: Registers<'a>, nesting: usize) -> Self {
        // RISC-V calls outlined code with its second link register.
        state.set("t0", Value::Return);
        let (seen, reached, after_calls, exits, at_table, at_call, computed, through_register) = Default::default();
        Self {
            extent: code.extent(entry),
            start: state.stack,
            pending: vec![(entry, state, None)],
            is_guessing: false,
            code,
            found,
            nesting,
            seen,
            reached,
            after_calls,
            exits,
            at_table,
            at_call,
            computed,
            through_register,
        }
    }

    fn run(mut self) -> Vec<Registers<'a>> {
        self.drain();
        // What is left is reached through a table, or else by unwinding from a call.
        let mut has_cases = false;
        for (&address, instruction) in self.code.instructions.range(self.extent.clone()) {
            if self.reached.contains(&address) || instruction.pads() || self.nesting > 0 {
                continue;
            }
            let Some(state) = self.at_table.as_ref().or(self.at_call.as_ref()).cloned() else { break };
            (has_cases, self.is_guessing) = (true, self.at_table.is_none());
            self.pending.push((address, state, None));
            self.drain();
        }
        // Cases must be reached somehow, so a jump that is alone in being computed goes to them.
        if self.computed.values().any(|may_leave| *may_leave) && !(has_cases && self.computed.len() == 1) {
            self.note_call(None, 0);
        }
        // A case that another falls into may have come with another constant.
        if let Some(bytes) = self.through_register.filter(|_| self.code.isa == Isa::Arm && self.at_table.is_some()) {
            self.note_call(None, bytes);
        }
        self.exits
    }

    fn drain(&mut self) {
        loop {
            while let Some((address, state, taken)) = self.pending.pop() {
                self.visit(address, state, taken);
            }
            let Some((address, state)) = self.after_calls.pop() else { return };
            match self.seen.get(&address) {
                Some(seen) if seen.stack != state.stack => self.found.has_dead_end |= !self.is_guessing,
                _ => self.pending.push((address, state, None)),
            }
        }
    }

    fn visit(&mut self, address: u64, mut state: Registers<'a>, taken: Option<u8>) {
        let Some(instruction) = self.code.instructions.get(&address) else {
            self.found.gap.get_or_insert(Gap::Unreadable);
            return;
        };
        self.reached.insert(address);
        let holds = instruction.condition.zip(taken).filter(|(own, taken)| own | 1 == taken | 1).map(|(a, b)| a == b);
        if holds.is_none() {
            match self.seen.entry(address) {
                Entry::Vacant(slot) => drop(slot.insert(state.clone())),
                Entry::Occupied(seen) if seen.get().stack != state.stack => {
                    self.found.gap = self.found.gap.or((!self.is_guessing).then_some(Gap::Dynamic));
                    return;
                }
                Entry::Occupied(mut seen) => match seen.get_mut().meet(&state) {
                    true => state = seen.get().clone(),
                    false => return,
                },
            }
        }
        if let Some(condition) = instruction.condition.filter(|_| holds != Some(true)) {
            self.fall(instruction, state.clone(), Some(condition ^ 1));
        }
        if holds != Some(false) {
            self.execute(instruction, state);
        }
    }

    fn execute(&mut self, it: &'a Instruction, mut state: Registers<'a>) {
        let flow = self.flow(it, &state);
        self.found.bytes = self.found.bytes.max(depth(state.stack));
        // What x86's calls and returns do to the stack is counted apart.
        if !(self.code.isa == Isa::X86 && matches!(flow, Flow::Call(_) | Flow::Return)) {
            let change = state.execute(self.code, it);
            self.found.restores_stack |= change == Change::Restored;
            self.found.gap = self.found.gap.or((change == Change::Unknown).then_some(Gap::Dynamic));
            let names_stack = |operand: &String| operand.contains("rsp") || operand.contains("[rbp");
            self.found.touches_stack |= it.operands.iter().any(|it| names_stack(it) && !is_stack_pointer(it))
                || (is_stack_pointer(it.operand(1)) && it.operand(0) != "rbp");
        }
        self.found.bytes = self.found.bytes.max(depth(state.stack));
        match flow {
            Flow::Next => {
                let sets_flags = it.written().any(|name| name.contains("psr"));
                self.fall(it, state, it.condition.filter(|_| !sets_flags));
            }
            Flow::Stop => {}
            Flow::Return => self.exit(state),
            Flow::Jump { target, may_fall } => {
                if may_fall {
                    self.fall(it, state.clone(), None);
                }
                self.jump(target, state);
            }
            Flow::Call(target) => self.call(it, target, state),
            Flow::Computed => self.jump_somewhere(it, state),
            Flow::Table(size) => self.jump_through_table(it, size, state),
        }
    }

    fn flow(&mut self, it: &Instruction, state: &Registers) -> Flow {
        let (isa, mnemonic) = (self.code.isa, &*it.mnemonic);
        let sets_pc = isa == Isa::Arm && (it.operand(0) == "pc" || it.list().any(|name| name == "pc"));
        let sets_pc = sets_pc && it.written().any(|name| name == "pc");
        // RISC-V writes `8(t1)`.
        let (offset, register) =
            it.last_operand().trim_end_matches(')').split_once('(').unwrap_or(("0", it.last_operand()));
        let pointer = match it.literal.filter(|_| sets_pc) {
            Some(literal) => self.code.number_at(literal, 4).map(|pointer| Value::Number(pointer as i64)),
            None => state.value(register).filter(|_| !sets_pc || mnemonic == "mov"),
        };
        let constant = match pointer.zip(number(offset)) {
            Some((Value::Number(pointer), offset)) => Some(self.code.aligned(pointer.wrapping_add(offset) as u64)),
            _ => None,
        };
        let is_computed = sets_pc || matches!(mnemonic, "jmp" | "jr" | "bx" | "bxns" | "br" | "braa" | "braaz");
        if it.target.is_none() && constant.is_some() && it.literal.is_none() && (is_computed || it.is_call) {
            self.through_register = self.through_register.max(Some(depth(state.stack)));
        }
        match it.target {
            _ if it.traps() => Flow::Stop,
            _ if mnemonic.contains("ret") && !it.is_call => Flow::Return,
            target if it.is_call => Flow::Call(target.or(constant)),
            Some(target) => Flow::Jump { target, may_fall: !matches!(mnemonic, "b" | "j" | "jmp") },
            None if mnemonic == "tbb" || mnemonic == "tbh" => Flow::Table(if mnemonic == "tbb" { 1 } else { 2 }),
            None if !is_computed => Flow::Next,
            // What follows its call is walked anyway.
            None if pointer == Some(Value::Resume(state.stack)) => Flow::Stop,
            None if it.pops() || it.operand(1) == "[sp]" || matches!(it.operand(1), "lr") => Flow::Return,
            None if matches!(register, "lr" | "ra" | "x30") || pointer == Some(Value::Return) => Flow::Return,
            None => match (constant, self.thumb_table(it)) {
                (Some(target), _) => Flow::Jump { target, may_fall: false },
                (None, Some(size)) => Flow::Table(size),
                (None, None) => Flow::Computed,
            },
        }
    }

    /// Cortex-M0 has no `tbb`, so LLVM loads an entry, doubles it and adds it to `pc`.
    fn thumb_table(&self, jump: &Instruction) -> Option<usize> {
        let before: Vec<_> =
            self.code.instructions.range(..jump.address).rev().take(2).map(|it| &*it.1.mnemonic).collect();
        match (&*jump.mnemonic, &before[..]) {
            ("add", ["lsls", "ldrb"]) => Some(1),
            ("add", ["lsls", "ldrh"]) => Some(2),
            _ => None,
        }
    }

    fn fall(&mut self, from: &Instruction, state: Registers<'a>, taken: Option<u8>) {
        match from.end() {
            // Only a call that never returns leads to the padding after a function, or before its data.
            next if from.pads() && (!self.extent.contains(&next) || self.code.is_data(next)) => {}
            // So ends a function whose last statement cannot be reached.
            next if next == self.extent.end && !self.code.is_entry(next) && !self.code.labels.contains(&next) => {}
            next if self.code.is_entry(next) => self.jump(next, state),
            next => self.pending.push((next, state, taken)),
        }
    }

    fn jump(&mut self, target: u64, state: Registers<'a>) {
        let is_elsewhere = self.code.is_entry(target) || !self.code.instructions.contains_key(&target);
        if is_elsewhere && (target != self.extent.start || self.nesting > 0) {
            self.tail_call(Some(target), state);
        } else {
            self.pending.push((target, state, None));
        }
    }

    fn tail_call(&mut self, target: Option<u64>, mut state: Registers<'a>) {
        self.note_call(target, depth(state.stack + return_address(self.code)));
        // Outlined code that ends in one goes on in its caller.
        if self.nesting > 0 {
            state.after_call(self.code.isa);
            self.exit(state);
        }
    }

    fn exit(&mut self, mut state: Registers<'a>) {
        state.stack += return_address(self.code);
        self.exits.extend((!self.is_guessing).then_some(state));
    }

    fn jump_somewhere(&mut self, it: &Instruction, state: Registers<'a>) {
        // Old Arm code calls with `bx`, after it has set `lr` itself.
        let is_own = self.nesting == 0 && self.extent.contains(&it.address);
        if !is_own || it.mnemonic.starts_with("bx") || state.stack > self.start {
            self.tail_call(None, state.clone());
        }
        if is_own {
            self.computed.insert(it.address, state.stack == self.start);
            keep_deepest(&mut self.at_table, &state);
        }
    }

    fn jump_through_table(&mut self, it: &Instruction, size: usize, state: Registers<'a>) {
        let (code, base) = (self.code, it.address + 4);
        let first = (it.end()..base + 4).find(|&place| code.is_data(place));
        let Some(first) = first.filter(|_| !it.operand(0).starts_with('[') || it.operand(0).starts_with("[pc")) else {
            return self.jump_somewhere(it, state);
        };
        // Padding or literals may follow the entries. What seems to be more of them can only add paths.
        for place in (first..self.extent.end).step_by(size).take_while(|&place| code.is_data(place)) {
            let target = code.number_at(place, size).map(|entry| base + 2 * entry);
            let target =
                target.filter(|it| *it > first && self.extent.contains(it) && code.instructions.contains_key(it));
            self.pending.extend(target.map(|target| (target, state.clone(), None)));
        }
    }

    fn call(&mut self, it: &Instruction, target: Option<u64>, mut state: Registers<'a>) {
        let (code, pushed) = (self.code, return_address(self.code));
        let is_inside = |target: &u64| self.extent.contains(target) && *target != self.extent.start;
        let returned = match target {
            Some(target) if code.is_fragment(target) => self.enter_fragment(target, state),
            // Thumb has no other far branch, 32-bit x86 no other way to learn where it is, and libgcc has subroutines.
            Some(target) if is_inside(&target) && !code.is_entry(target) => {
                let mut inside = state.clone();
                inside.stack -= pushed;
                inside.set("lr", Value::Resume(state.stack));
                self.pending.push((target, inside, None));
                state.after_call(code.isa);
                Vec::from_iter((target != it.end()).then_some(state))
            }
            _ => {
                self.note_call(target, depth(state.stack));
                self.found.has_call = true;
                state.after_call(code.isa);
                keep_deepest(&mut self.at_call, &state);
                vec![state]
            }
        };
        for state in returned {
            match it.end() {
                // GCC's helpers for `switch` on Cortex-M0 read a table that follows the call.
                next if code.is_data(next) && target.is_some_and(|it| code.name_at(it).contains("thumb1_case")) => {
                    keep_deepest(&mut self.at_table, &state);
                }
                next if next == self.extent.end || code.is_data(next) || code.is_entry(next) => {}
                next if code.labels.contains(&next) => self.after_calls.push((next, state)),
                next => self.pending.push((next, state, None)),
            }
        }
    }

    fn enter_fragment(&mut self, start: u64, mut state: Registers<'a>) -> Vec<Registers<'a>> {
        if self.nesting == MAX_NESTING || !self.code.instructions.contains_key(&start) {
            self.found.gap.get_or_insert(Gap::Dynamic);
            return vec![state];
        }
        state.stack -= return_address(self.code);
        Walk::new(self.code, self.found, start, state, self.nesting + 1).run()
    }

    fn note_call(&mut self, target: Option<u64>, bytes: u64) {
        let held = self.found.calls.entry(target).or_default();
        *held = bytes.max(*held);
    }
}
