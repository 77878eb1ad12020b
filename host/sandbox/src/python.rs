//! Reads the frames of a stopped Python plugin from its memory, as a debugger does. Its own backtrace would show only
//! the interpreter.
//!
//! CPython starts its runtime's state with a table of where its structs have their fields (PEP 768). The memory is the
//! plugin's, so every read may fail, and nothing in it is trusted.

use crate::backtrace::{Frame, KEPT_FRAMES};

/// What the table starts with, and the places in it of the offsets that are needed, for Python 3.14.
const COOKIE: &[u8] = b"xdebugpy";
const VERSION: (usize, usize) = (0, 0x030e);
const FIRST_INTERPRETER: usize = 4;
const FIRST_THREAD: usize = 8;
const CURRENT_FRAME: usize = 25;
const PREVIOUS_FRAME: usize = 31;
const CODE: usize = 32;
const INSTRUCTION: usize = 33;
const FILE: usize = 39;
const NAME: usize = 40;
const LINE_TABLE: usize = 42;
const FIRST_LINE: usize = 43;
const BYTECODE: usize = 47;
const BYTES_LENGTH: usize = 74;
const BYTES_DATA: usize = 75;
const TEXT_LENGTH: usize = 78;
const TEXT_DATA: usize = 79;

/// The interpreter's static data comes early in its memory.
const SEARCHED_BYTES: usize = 32 << 20;
const LONGEST_NAME: usize = 200;
const LONGEST_LINE_TABLE: usize = 1 << 20;
/// Where componentize-py mounts the SDK, and the author's folder.
const SDK: &str = "/0/";
const OWN: &str = "/1/";

struct Runtime<'a> {
    memory: &'a [u8],
    start: usize,
}

/// `None` unless the memory is that of a Python which was running.
pub fn frames(memory: &[u8]) -> Option<Vec<Frame>> {
    let words = memory[..memory.len().min(SEARCHED_BYTES)].as_chunks::<8>().0.iter().enumerate();
    let mut runtimes = words.filter(|(_, word)| *word == COOKIE).map(|(index, _)| Runtime { memory, start: 8 * index });
    let runtime = runtimes.find(|runtime| runtime.offset(VERSION.0).is_some_and(|it| it >> 16 == VERSION.1))?;
    let thread = runtime.field(runtime.field(runtime.start, FIRST_INTERPRETER)?, FIRST_THREAD)?;
    let all = std::iter::successors(runtime.field(thread, CURRENT_FRAME), |&it| runtime.field(it, PREVIOUS_FRAME));
    let frames = all.take_while(|&it| it != 0).take(KEPT_FRAMES).filter_map(|it| runtime.frame(it));
    Some(frames.collect::<Vec<_>>()).filter(|frames| !frames.is_empty())
}

impl Runtime<'_> {
    fn word(&self, address: usize) -> Option<usize> {
        Some(u32::from_le_bytes(*self.memory.get(address..)?.first_chunk()?) as usize)
    }

    fn offset(&self, place: usize) -> Option<usize> {
        self.word(self.start + COOKIE.len() + 8 * place)
    }

    fn field(&self, object: usize, place: usize) -> Option<usize> {
        self.word(object + self.offset(place)?)
    }

    fn contents(&self, object: usize, (length, data): (usize, usize), most: usize) -> Option<&[u8]> {
        let length = self.field(object, length).filter(|&length| length <= most)?;
        self.memory.get(object + self.offset(data)?..)?.get(..length)
    }

    /// Only a string of ASCII has its text right after it.
    fn text(&self, object: usize) -> Option<&str> {
        let bytes = self.contents(object, (TEXT_LENGTH, TEXT_DATA), LONGEST_NAME)?;
        str::from_utf8(bytes).ok().filter(|text| !text.is_empty() && text.chars().all(|c| matches!(c, ' '..='~')))
    }

    /// `None` for one of the SDK's or of the interpreter's own.
    fn frame(&self, frame: usize) -> Option<Frame> {
        // The lowest bits say whether the reference is counted.
        let code = self.field(frame, CODE)? & !3;
        let instruction = self.field(frame, INSTRUCTION)?.checked_sub(code + self.offset(BYTECODE)?)? / 2;
        let table = self.contents(self.field(code, LINE_TABLE)?, (BYTES_LENGTH, BYTES_DATA), LONGEST_LINE_TABLE)?;
        let line = self.field(code, FIRST_LINE)? as i64 + lines_before(table, instruction)?;
        let file = Some(self.text(self.field(code, FILE)?).unwrap_or("?")).filter(|file| !file.starts_with(SDK))?;
        let function = self.text(self.field(code, NAME)?).unwrap_or("?").into();
        Some(Frame { function, place: Some((file.trim_start_matches(OWN).into(), line.try_into().ok()?)) })
    }
}

/// How far an instruction's line is from its function's first, by a table as `InternalDocs/code_objects.md` has it.
fn lines_before(table: &[u8], instruction: usize) -> Option<i64> {
    let (mut line, mut covered) = (0, 0);
    for entry in table.chunk_by(|_, next| next & 0x80 == 0) {
        line += match entry[0] >> 3 & 15 {
            form @ 10..=12 => i64::from(form - 10),
            13 | 14 => {
                let length = entry[1..].iter().position(|byte| byte & 0x40 == 0).filter(|&last| last < 5)? + 1;
                let number = entry[1..=length].iter().rev().fold(0, |high, byte| high << 6 | i64::from(byte & 0x3f));
                if number & 1 == 1 { -(number >> 1) } else { number >> 1 }
            }
            _ => 0,
        };
        covered += usize::from(entry[0] & 7) + 1;
        if covered > instruction {
            return Some(line);
        }
    }
    None
}
