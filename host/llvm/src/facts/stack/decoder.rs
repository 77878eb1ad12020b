//! LLVM's disassembler. Its text puts the destination first on every target, so one reader serves them all.

use std::ptr::NonNull;

use irgym_protocol::{Error, Result};

use crate::ffi::{self, Decoded, Receiver};
use crate::targets;

const ALWAYS: u8 = 14;
/// What x86 writes before a mnemonic.
const PREFIXES: [&str; 7] = ["notrack", "rep", "repne", "bnd", "lock", "data16", "cs"];

pub(super) struct Instruction {
    pub address: u64,
    pub size: u64,
    /// Without Arm's condition and width.
    pub mnemonic: String,
    pub operands: Vec<String>,
    /// Arm's condition. Its opposite differs in the lowest bit.
    pub condition: Option<u8>,
    pub is_call: bool,
    /// Where it branches to.
    pub target: Option<u64>,
    /// Where it loads from, if that is fixed.
    pub literal: Option<u64>,
    written: String,
}

pub(super) struct Decoder(NonNull<ffi::Disassembler>);

impl Decoder {
    pub fn new(file: &[u8], is_thumb: bool) -> Result<Self> {
        targets::initialize();
        let mut error = String::new();
        // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
        let raw = unsafe { ffi::irgym_disassembler(file.into(), is_thumb, (&mut error).into()) };
        NonNull::new(raw).map(Self).ok_or_else(|| Error::input(error))
    }

    /// What is no instruction is left out.
    pub fn decode(&self, code: &[u8], address: u64) -> Vec<Instruction> {
        let (mut rows, mut texts) = (Vec::<Decoded>::new(), Vec::<String>::new());
        // SAFETY: the disassembler is live.
        unsafe {
            ffi::irgym_disassemble(self.0.as_ptr(), code.into(), address, (&mut rows).into(), (&mut texts).into())
        };
        rows.iter()
            .zip(texts.as_chunks().0)
            .map(|(row, [text, written])| Instruction::new(row, text, written))
            .collect()
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        unsafe { ffi::irgym_dispose_disassembler(self.0.as_ptr()) }
    }
}

impl Instruction {
    fn new(row: &Decoded, text: &str, written: &str) -> Self {
        let (mut mnemonic, mut rest) = first_word(text);
        while PREFIXES.contains(&mnemonic) {
            (mnemonic, rest) = first_word(rest);
        }
        let condition = Some(row.condition).filter(|&it| it < ALWAYS);
        let mnemonic = mnemonic.strip_suffix(".w").unwrap_or(mnemonic);
        let mnemonic = &mnemonic[..mnemonic.len().saturating_sub(if condition.is_some() { 2 } else { 0 })];
        let mut depth = 0;
        let operands = rest.split(|c| {
            depth += i32::from(matches!(c, '[' | '{')) - i32::from(matches!(c, ']' | '}'));
            c == ',' && depth == 0
        });
        Self {
            address: row.address,
            size: row.size.into(),
            mnemonic: mnemonic.into(),
            operands: operands.map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect(),
            condition,
            is_call: row.is_call,
            target: row.has_target.then_some(row.target),
            literal: row.has_literal.then_some(row.target),
            written: written.into(),
        }
    }

    pub fn end(&self) -> u64 {
        self.address + self.size
    }

    /// Empty past the last.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", String::as_str)
    }

    pub fn last_operand(&self) -> &str {
        self.operands.last().map_or("", String::as_str)
    }

    /// The registers between braces.
    pub fn list(&self) -> impl Iterator<Item = &str> {
        let list = self.last_operand().strip_prefix('{').and_then(|list| list.split('}').next());
        list.into_iter().flat_map(|list| list.split(", "))
    }

    pub fn pops(&self) -> bool {
        self.mnemonic == "pop" || (self.mnemonic == "ldm" && self.operand(0) == "sp!")
    }

    pub fn written(&self) -> impl Iterator<Item = &str> {
        let is_loaded = self.mnemonic == "pop" || self.mnemonic.starts_with("ldm");
        self.written.split_whitespace().chain(self.list().filter(move |_| is_loaded))
    }

    pub fn traps(&self) -> bool {
        matches!(&*self.mnemonic, "udf" | "trap" | "ud2" | "ud1l" | "ud1" | "int3" | "brk" | "unimp")
    }

    /// Whether an assembler or a linker fills gaps with it.
    pub fn pads(&self) -> bool {
        let moves_nothing = matches!(&*self.mnemonic, "mov" | "movs" | "xchg") && self.operand(0) == self.operand(1);
        self.mnemonic == "nop" || moves_nothing || self.traps()
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""))
}

impl Receiver for Vec<Decoded> {
    fn receive(&mut self, bytes: &[u8]) {
        assert_eq!(bytes.len(), size_of::<Decoded>());
        // SAFETY: these are the bytes of one such struct, which C++ has just made.
        self.push(unsafe { bytes.as_ptr().cast::<Decoded>().read_unaligned() });
    }
}
