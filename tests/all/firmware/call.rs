//! Statements that call a function or leave one. A function calls only those before it, so every program ends.

use super::writer::{Callee, Writer};

/// About the most statements that one call may run, with its repeats.
const BUDGET: u32 = 120;

impl Writer {
    fn may_call(&self) -> Option<()> {
        (!self.scope.is_leaf).then_some(())
    }

    fn callee(&mut self, is_wanted: impl Fn(&Callee) -> bool) -> Option<Callee> {
        self.may_call()?;
        let scope = &self.scope;
        let fits = |callee: &&Callee| callee.cost * scope.repeats <= BUDGET && !(callee.escapes && scope.is_handler);
        let callees: Vec<_> = self.callees.iter().filter(fits).filter(|callee| is_wanted(callee)).cloned().collect();
        let callee = (!callees.is_empty()).then(|| self.pick(&callees))?;
        self.scope.cost += callee.cost * self.scope.repeats;
        self.scope.escapes |= callee.escapes;
        Some(callee)
    }

    fn invocation(&mut self, callee: &Callee) -> String {
        let arguments: Vec<_> = (0..callee.arity).map(|_| self.operand()).collect();
        format!("{}({})", callee.name, arguments.join(", "))
    }

    /// Adds the result of a call to a variable, whose old value has to survive the call.
    fn accumulate(&mut self, call: &str) -> String {
        let result = self.variable();
        format!("{result} = (u32){result} + (u32){call};")
    }

    pub fn trace(&mut self) -> Option<String> {
        self.may_call()?;
        Some(format!("trace({});", self.expression()))
    }

    pub fn call(&mut self) -> Option<String> {
        let callee = self.callee(|_| true)?;
        let call = self.invocation(&callee);
        Some(match self.number(0..8) {
            0 => format!("{call};"),
            1 if !self.scope.is_handler => format!("if ({}) return {call};", self.condition()),
            2 | 3 if self.features.cxx => {
                format!("{{ Guard guard = {{{}}}; {} }}", self.operand(), self.accumulate(&call))
            }
            _ => self.accumulate(&call),
        })
    }

    pub fn indirect_call(&mut self) -> Option<String> {
        let first = self.callee(|callee| callee.is_callback)?.name;
        let second = self.callee(|callee| callee.is_callback)?.name;
        let (condition, a, b) = (self.condition(), self.operand(), self.operand());
        let choice = match self.number(0..2) {
            0 => format!("Callback *chosen = {condition} ? {first} : {second};"),
            _ => format!("static Callback *const both[] = {{{first}, {second}}}; Callback *chosen = both[{a} & 1];"),
        };
        let call = if self.one_in(2) { format!("chosen({a}, {b})") } else { format!("call_back(chosen, {a}, {b})") };
        Some(format!("{{ {choice} trace((chosen == {first}) + 2 * (chosen == armed)); {} }}", self.accumulate(&call)))
    }

    /// What a timer's callback does to arm itself again.
    pub fn own_address(&mut self) -> Option<String> {
        self.may_call()?;
        let itself = self.scope.itself.clone()?;
        Some(match self.number(0..3) {
            0 => format!("trace(armed == {itself}); armed = {itself};"),
            _ => format!("trace_identity({itself});"),
        })
    }

    pub fn variadic_call(&mut self) -> Option<String> {
        self.may_call().filter(|()| self.functions.iter().any(|name| name == "format"))?;
        let (mut letters, mut arguments) = (String::new(), String::new());
        for _ in 0..self.number(1..9) {
            let (letter, argument) = match self.number(0..5) {
                0 => ('q', format!("(u64){} << 9", self.operand())),
                1 => ('r', self.real()),
                2 => ('p', format!("cursor + (u8){}", self.operand())),
                _ => ('u', self.operand()),
            };
            letters.push(letter);
            arguments += &format!(", {argument}");
        }
        Some(self.accumulate(&format!("format(\"{letters}\"{arguments})")))
    }

    pub fn real_call(&mut self) -> Option<String> {
        self.may_call().filter(|()| self.functions.iter().any(|name| name == "measure"))?;
        let call = |writer: &mut Self| format!("total += measure({}, {});", writer.real(), writer.operand());
        let calls = self.several(1..3, call).join(" ");
        Some(format!("{{ long double total = {}; {calls} {} }}", self.real(), self.accumulate("(i32)total")))
    }

    pub fn escape(&mut self) -> Option<String> {
        self.may_call().filter(|()| !self.scope.is_handler)?;
        self.scope.escapes = true;
        let (condition, value) = (format!("{} && {}", self.condition(), self.condition()), self.operand());
        Some(match self.features.cxx {
            true => format!("if ({condition}) throw {}{{{value}}};", self.pick(&["u32", "Failure"])),
            false => format!("if ({condition}) longjmp(rescue, 1 + ({value} & 1));"),
        })
    }

    pub fn guarded_call(&mut self) -> Option<String> {
        let callee = self.callee(|callee| callee.escapes)?;
        let call = self.invocation(&callee);
        if !self.features.cxx {
            // No variable changes between `setjmp` and `longjmp`, so each keeps its value.
            return Some(format!(
                "{{ Context here, *outer = rescue; rescue = &here;\n\
                 switch (setjmp(&here)) {{ case 0: trace({call}); break; case 1: trace({}); }}\nrescue = outer; }}",
                self.expression()
            ));
        }
        let mut text = format!("try {{ {} }}", self.accumulate(&call));
        text += &match self.number(0..2) {
            0 => format!(" catch (u32 code) {{ {} }}", self.accumulate("code")),
            _ => format!(" catch (Failure failure) {{ {} }}", self.accumulate("failure.code")),
        };
        if self.one_in(2) {
            text += &format!(" catch (...) {{ trace({}); {} }}", self.expression(), self.pick(&["", "throw;"]));
        }
        Some(text)
    }

    /// Checks whose failures must each have a call of their own.
    pub fn checks(&mut self) -> Option<String> {
        self.may_call().filter(|()| self.features.nomerge)?;
        let count = self.number(2..5);
        let arms =
            self.alike(count, |writer| format!("{{ trace({}); fault({}); }}", writer.operand(), writer.serial()));
        let (last, others) = arms.split_last()?;
        let guarded: Vec<_> = others.iter().map(|arm| format!("if ({}) {arm} else", self.condition())).collect();
        Some(format!("{} {last}", guarded.join("\n")))
    }

    pub fn placed_data(&mut self) -> Option<String> {
        self.may_call().filter(|()| self.features.sections)?;
        Some(match self.number(0..4) {
            0 => "trace_place(&boots);".into(),
            _ => format!("trace_place(\"{}\");", self.name("device")),
        })
    }
}
