//! The tables of `wit/deps/symbols.wit`.

use crate::Module;
use crate::ffi::{self, Name, collect};

pub const SYMBOL_KINDS: [&str; ffi::SYMBOL_KIND_COUNT as usize] = {
    let mut kinds = [""; _];
    kinds[ffi::SYMBOL_VARIABLE as usize] = "variable";
    kinds[ffi::SYMBOL_FUNCTION as usize] = "function";
    kinds[ffi::SYMBOL_ALIAS as usize] = "alias";
    kinds[ffi::SYMBOL_IFUNC as usize] = "ifunc";
    kinds
};

/// Each kind's name, and for those that LLVM cannot part, what the source is to the target.
pub const REFERENCE_KINDS: [(&str, Option<&str>); ffi::REFERENCE_KIND_COUNT as usize] = {
    let mut kinds = [("", None); _];
    kinds[ffi::REFERENCE_CALL as usize] = ("call", None);
    kinds[ffi::REFERENCE_ADDRESS as usize] = ("address", None);
    kinds[ffi::REFERENCE_ALIASEE as usize] = ("aliasee", Some("is an alias of"));
    kinds[ffi::REFERENCE_RESOLVER as usize] = ("resolver", Some("is an ifunc resolved by"));
    kinds[ffi::REFERENCE_BLOCK_ADDRESS as usize] = ("blockaddress", Some("takes the address of a block in"));
    kinds[ffi::REFERENCE_COMDAT as usize] = ("comdat", Some("is in one comdat with"));
    kinds[ffi::REFERENCE_INTRINSIC as usize] = ("intrinsic", Some("calls an intrinsic that needs the definition of"));
    kinds
};

pub fn linkage_names() -> Vec<String> {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    collect(|sink| unsafe { ffi::irgym_linkage_names(sink) })
}

pub struct Symbol {
    pub name: String,
    /// An index into [`SYMBOL_KINDS`].
    pub kind: u8,
    /// An index into [`linkage_names`].
    pub linkage: u8,
    pub defined: bool,
    pub instructions: u32,
    /// The lowest row of the symbols that are tied to this one.
    pub group: u32,
}

pub struct Reference {
    pub source: u32,
    pub target: u32,
    /// An index into [`REFERENCE_KINDS`].
    pub kind: u8,
}

impl Reference {
    /// Why its two ends must be in one piece, if they must.
    pub fn tie(&self) -> Option<&'static str> {
        REFERENCE_KINDS[usize::from(self.kind)].1
    }
}

pub struct SymbolTable {
    pub symbols: Vec<Symbol>,
    pub references: Vec<Reference>,
}

impl SymbolTable {
    pub fn of(module: &Module) -> Self {
        let (mut names, mut symbols, mut references) = (Vec::<Name>::new(), Vec::<u32>::new(), Vec::<u32>::new());
        // SAFETY: the module is live.
        unsafe {
            ffi::irgym_symbols(module.raw(), (&mut names).into(), (&mut symbols).into(), (&mut references).into())
        };
        let symbol = |(name, &[kind, linkage, defined, instructions, group]): (Name, &[u32; 5])| Symbol {
            name: name.into(),
            kind: kind as u8,
            linkage: linkage as u8,
            defined: defined != 0,
            instructions,
            group,
        };
        let reference = |&[source, target, kind]: &[u32; 3]| Reference { source, target, kind: kind as u8 };
        Self {
            symbols: names.into_iter().zip(symbols.as_chunks().0).map(symbol).collect(),
            references: references.as_chunks().0.iter().map(reference).collect(),
        }
    }
}
