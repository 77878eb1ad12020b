//! The tables `routines` and `routine-calls` of `wit/deps/machine.wit`: how much stack machine code takes.
//!
//! They are read off the instructions, since a back end knows nothing of libraries and assembly, and its frames leave
//! out what outlined code, pushed arguments and a red zone take. Whatever is not understood makes a gap, never a guess.

mod code;
mod decoder;
mod registers;
mod walk;

use std::collections::HashMap;

use irgym_protocol::Result;

use self::code::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Absent,
    Dynamic,
    Unreadable,
}

pub struct Routine {
    pub name: String,
    pub bytes: u64,
    pub gap: Option<Gap>,
}

pub struct Call {
    pub caller: u32,
    /// `None` for a call through a pointer.
    pub callee: Option<u32>,
    pub bytes: u64,
}

pub struct StackUse {
    pub routines: Vec<Routine>,
    pub calls: Vec<Call>,
}

impl StackUse {
    /// Of an ELF object or image.
    pub fn of(file: &[u8]) -> Result<Self> {
        let code = Code::read(file)?;
        let mut starts = code.entries();
        let mut rows: HashMap<u64, u32> = starts.iter().copied().zip(0..).collect();
        let (mut routines, mut calls) = (Vec::new(), Vec::new());
        while let Some(&start) = starts.get(routines.len()) {
            let found = walk::routine(&code, start);
            for (target, bytes) in found.calls {
                let row_of = |target| {
                    *rows.entry(target).or_insert_with(|| {
                        starts.push(target);
                        starts.len() as u32 - 1
                    })
                };
                calls.push(Call { caller: routines.len() as u32, callee: target.map(row_of), bytes });
            }
            routines.push(Routine { name: code.name_at(start), bytes: found.bytes, gap: found.gap });
        }
        Ok(Self { routines, calls })
    }
}

impl Gap {
    pub fn name(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Dynamic => "dynamic",
            Self::Unreadable => "unreadable",
        }
    }
}
