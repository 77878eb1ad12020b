//! The state of a program that is being written, and its source of chance.

use std::ops::Range;

use fastrand::Rng;

use super::Target;

pub const INTEGERS: [&str; 10] = ["u8", "i8", "u16", "i16", "u32", "u32", "u32", "i32", "u64", "i64"];

/// What only some programs have. irgym applies fewer choices to a file with any of the first four.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub handlers: bool,
    pub sections: bool,
    pub nomerge: bool,
    pub own_memory: bool,
    pub static_memory: bool,
    pub cxx: bool,
}

/// A function that later ones may call. It takes and returns integers.
#[derive(Clone)]
pub struct Callee {
    pub name: String,
    pub arity: usize,
    /// Whether it has the type `Callback`.
    pub is_callback: bool,
    /// About how many statements a call runs.
    pub cost: u32,
    /// Whether it may throw or `longjmp`.
    pub escapes: bool,
}

/// The function that is being written.
#[derive(Clone, Default)]
pub struct Scope {
    /// Its name, if it is a `Callback`.
    pub itself: Option<String>,
    pub variables: Vec<String>,
    /// Loop counters, which may only be read.
    pub counters: Vec<String>,
    pub depth: u32,
    /// How often the present statement may run in one call.
    pub repeats: u32,
    pub cost: u32,
    pub is_leaf: bool,
    pub is_handler: bool,
    pub escapes: bool,
}

pub struct Writer {
    pub target: Target,
    pub features: Features,
    pub text: String,
    /// Every function defined so far.
    pub functions: Vec<String>,
    /// The name and the declaration of each that is not static.
    pub prototypes: Vec<(String, String)>,
    pub callees: Vec<Callee>,
    /// Integer objects and members that any function may read and write.
    pub globals: Vec<String>,
    /// Constant arrays, with their lengths, which are powers of two.
    pub tables: Vec<(String, u32)>,
    /// How often to write each kind of statement. Programs that leave some kinds out have more of the others.
    pub weights: Vec<u32>,
    pub scope: Scope,
    shape: Rng,
    noise: Rng,
    names: u32,
}

impl Writer {
    pub fn new(target: Target, features: Features, random: &mut Rng) -> Self {
        Self {
            target,
            features,
            text: String::new(),
            functions: Vec::new(),
            prototypes: Vec::new(),
            callees: Vec::new(),
            globals: Vec::new(),
            tables: Vec::new(),
            weights: Vec::new(),
            scope: Scope::default(),
            shape: random.fork(),
            noise: random.fork(),
            names: 0,
        }
    }

    pub fn number(&mut self, range: Range<u32>) -> u32 {
        self.shape.u32(range)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.number(0..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.shape.usize(..items.len())].clone()
    }

    /// A number that sometimes differs between the copies of [`Self::alike`]. No later draw may depend on it.
    pub fn detail(&mut self, range: Range<u32>) -> u32 {
        let usual = self.number(range.clone());
        if self.noise.u32(..4) == 0 { self.noise.u32(range) } else { usual }
    }

    /// Copies that differ only in details, which is what passes that merge, sink and outline code look for.
    pub fn alike<T>(&mut self, count: u32, mut write: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let shape = self.shape.clone();
        let copy = |_| {
            self.shape = shape.clone();
            write(self)
        };
        (0..count).map(copy).collect()
    }

    /// Copies that differ only in names.
    pub fn identical<T>(&mut self, count: u32, mut write: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let noise = self.noise.clone();
        self.alike(count, |writer| {
            writer.noise = noise.clone();
            write(writer)
        })
    }

    pub fn several(&mut self, count: Range<u32>, mut write: impl FnMut(&mut Self) -> String) -> Vec<String> {
        (0..self.number(count)).map(|_| write(self)).collect()
    }

    /// A number that the program has not used yet.
    pub fn serial(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    pub fn name(&mut self, stem: &str) -> String {
        format!("{stem}{}", self.serial())
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text += text.as_ref();
        self.text.push('\n');
    }

    /// Defines a function. `head` is all that comes before its name.
    pub fn define(&mut self, head: &str, name: &str, parameters: &str, body: &str) {
        // C++ would mangle a static function's name, and recipes name functions.
        if self.features.cxx && head.contains("static") {
            self.line(format!("{head} {name}({parameters}) __asm__(\"{name}\");"));
        }
        self.line(format!("{head} {name}({parameters}) {{\n{body}\n}}"));
        self.functions.push(name.into());
        if !head.contains("static") {
            let result: Vec<_> = head.split_whitespace().filter(|word| !word.starts_with("__attribute__")).collect();
            self.prototypes.push((name.into(), format!("{} {name}({parameters});", result.join(" "))));
        }
    }

    /// Offers a short `Callback` that does not escape to later functions.
    pub fn offer(&mut self, name: &str) {
        self.callees.push(Callee { name: name.into(), arity: 2, is_callback: true, cost: 4, escapes: false });
    }
}
