//! Statements with volatile and atomic accesses. They reach the runtime's device, which prints their order.

use super::writer::Writer;

/// `REGISTER` is a macro, since firmware names its registers by symbol or by address.
fn register(index: impl std::fmt::Display) -> String {
    format!("REGISTER({index})")
}

impl Writer {
    fn port(&mut self) -> String {
        if self.one_in(6) { register(format!("{} % PORTS", self.operand())) } else { register(self.detail(0..6)) }
    }

    pub fn port_access(&mut self) -> Option<String> {
        let access = |writer: &mut Self| {
            let port = format!("{}.{}", writer.port(), writer.pick(&["full", "full", "full", "half", "byte"]));
            match writer.number(0..8) {
                0..3 => format!("{port} = {};", writer.expression()),
                3..5 => format!("{} = {port};", writer.variable()),
                5 => format!("{port} = {port} {} {};", writer.pick(&["|", "&", "^"]), writer.constant()),
                6 => format!("{{ u32 unused = {port}; }}"),
                _ => {
                    format!("for (u32 tries = 0; tries < 3 && !({port} & {}); tries++) {{}}", 1 << writer.detail(0..8))
                }
            }
        };
        Some(self.several(1..4, access).join("\n"))
    }

    pub fn atomic_access(&mut self) -> Option<String> {
        let address = if self.one_in(3) { "&shared".into() } else { format!("&{}.full", self.port()) };
        let (result, value) = (self.variable(), self.expression());
        let order = self.pick(&["__ATOMIC_RELAXED", "__ATOMIC_SEQ_CST"]);
        Some(match self.number(0..4) {
            0 => format!("{result} = __atomic_load_n({address}, {order});"),
            1 => format!("__atomic_store_n({address}, {value}, {order});"),
            // An update that changes nothing may become a load, so each operand is odd.
            2 => {
                let update = self.pick(&["fetch_add", "fetch_xor", "exchange_n"]);
                format!("{result} = __atomic_{update}({address}, {value} | 1, {order});")
            }
            _ => format!(
                "{{ u32 old = __atomic_load_n({address}, __ATOMIC_ACQUIRE) ^ ({} & 1);\n\
                 {result} = __atomic_compare_exchange_n({address}, &old, {value}, 0, {order}, __ATOMIC_RELAXED); }}",
                self.operand()
            ),
        })
    }

    fn acquire(&mut self, flag: &str) -> String {
        let order = self.pick(&["ACQUIRE", "ACQUIRE", "SEQ_CST"]);
        format!("__atomic_load_n((u32 *)&{}.full, __ATOMIC_{order});", register(flag))
    }

    fn release(&mut self, flag: &str) -> String {
        let order = self.pick(&["RELEASE", "RELEASE", "SEQ_CST"]);
        format!("__atomic_store_n((u32 *)&{}.full, {}, __ATOMIC_{order});", register(flag), self.detail(1..3))
    }

    /// Defines `digest`, a function that only reads a message.
    pub fn digest_function(&mut self) {
        let head = self.pick(&["u32", "__attribute__((noinline)) u32", "static __attribute__((noinline)) u32"]);
        let body =
            format!("return (message[0] ^ message[a & 3] << 3) + message[2] * {} - message[3];", self.constant());
        self.define(head, "digest", "const u32 *message, u32 a", &body);
    }

    /// Plain stores, which must be done before a release store.
    pub fn send(&mut self) -> Option<String> {
        let message = |writer: &mut Self| {
            let store = |writer: &mut Self| format!("outbox[{}] = {};", writer.number(0..4), writer.expression());
            writer.several(1..4, store).join(" ") + &writer.release("SENT")
        };
        let (start, condition) = (self.acquire("EMPTY"), self.condition());
        let arms = match self.number(0..3) {
            0 => return Some(start + &message(self)),
            1 => vec![message(self), message(self)],
            _ => self.alike(2, message),
        };
        Some(format!("{start}\nif ({condition}) {{ {} }}", arms.join(" } else { ")))
    }

    /// Plain loads, which must be done between an acquire load and a release store, wherever their values are used.
    pub fn receive(&mut self) -> Option<String> {
        let (start, end, index) = (self.acquire("FULL"), self.release("TAKEN"), self.detail(0..4));
        let read = match self.scope.is_leaf || self.one_in(2) {
            true => format!("inbox[{index}]"),
            false => format!("digest(inbox, {})", self.operand()),
        };
        let usage = match self.number(0..3) {
            0 => format!("{} = {} + message;", self.global(), self.operand()),
            1 if !self.scope.is_leaf => "trace(message);".into(),
            _ => format!("{}.full = message;", self.port()),
        };
        Some(format!("{{ {start} u32 message = {read}; {end}\nif ({}) {usage} }}", self.condition()))
    }
}
