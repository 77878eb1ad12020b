//! The columns of `wit/deps/ir.wit`, built when first asked for.

use std::cell::OnceCell;

use llvm_sys::prelude::LLVMModuleRef;

use crate::Module;
use crate::ffi::{self, Listing, Name, Receiver, ShapeSinks, Sink, ValueSinks, collect};

/// The columns built so far for one module.
///
/// Columns that one walk gives are kept together. One that has a walk to itself is built each time, by a function.
#[derive(Default)]
pub(crate) struct Tables {
    outline: OnceCell<Outline>,
    successors: OnceCell<Successors>,
    calls: OnceCell<Calls>,
    allocas: OnceCell<Allocas>,
    shapes: OnceCell<Shapes>,
    values: OnceCell<Values>,
    lines: OnceCell<Lines>,
}

#[derive(Default)]
pub struct Outline {
    addresses: Vec<usize>,
    pub opcodes: Vec<u8>,
    pub instruction_counts: Vec<u32>,
    pub block_counts: Vec<u32>,
}

#[derive(Default)]
pub struct Successors {
    pub counts: Vec<u32>,
    pub blocks: Vec<u32>,
}

#[derive(Default)]
pub struct Calls {
    pub instructions: Vec<u32>,
    pub callees: Vec<Option<u32>>,
}

#[derive(Default)]
pub struct Allocas {
    pub instructions: Vec<u32>,
    pub bytes: Vec<Option<u64>>,
}

/// The text of each instruction and global.
#[derive(Default)]
pub struct Lines {
    pub instructions: Vec<String>,
    pub globals: Vec<String>,
}

macro_rules! columns {
    ($(#[$doc:meta])* $name:ident, $sinks:ident { $($column:ident: $element:ty,)* }) => {
        $(#[$doc])*
        #[derive(Default)]
        pub struct $name { $(pub $column: Vec<$element>,)* }

        impl $name {
            fn sinks(&mut self) -> $sinks {
                $sinks { $($column: Sink::from(&mut self.$column).raw(),)* }
            }
        }
    };
}
pub(super) use columns;

columns! {
    /// Every column that needs the values numbered.
    Values, ValueSinks {
        kinds: u8,
        types: u32,
        globals: u32,
        operands: u32,
        immediate_counts: u32,
        immediates: u32,
        integers: u32,
        signed_integers: i64,
        unsigned_integers: u64,
        type_kinds: u8,
        type_bits: u32,
    }
}

columns! {
    /// What each instruction's operands and result are like, and each use of an integer.
    Shapes, ShapeSinks {
        operand_counts: u32,
        constant_counts: u32,
        type_kinds: u8,
        integer_users: u32,
        integer_bits: u32,
        unsigned_integers: u64,
    }
}

impl Module {
    pub fn outline(&self) -> &Outline {
        // SAFETY: the module is live.
        fill(&self.tables.outline, |Outline { addresses, opcodes, instruction_counts, block_counts }| unsafe {
            ffi::irgym_outline(
                self.raw(),
                addresses.into(),
                opcodes.into(),
                instruction_counts.into(),
                block_counts.into(),
            )
        })
    }

    /// It is valid while the module is borrowed, since whatever may change a module empties its tables.
    fn listing(&self) -> Listing {
        let Outline { addresses, opcodes, .. } = self.outline();
        Listing {
            module: self.raw(),
            instructions: addresses.as_ptr().cast(),
            opcodes: opcodes.as_ptr(),
            size: opcodes.len(),
        }
    }

    pub fn successors(&self) -> &Successors {
        // SAFETY: the module is live.
        fill(&self.tables.successors, |Successors { counts, blocks }| unsafe {
            ffi::irgym_successors(self.raw(), counts.into(), blocks.into())
        })
    }

    pub fn calls(&self) -> &Calls {
        // SAFETY: the listing is valid.
        fill(&self.tables.calls, |Calls { instructions, callees }| unsafe {
            ffi::irgym_calls(&self.listing(), instructions.into(), callees.into())
        })
    }

    pub fn allocas(&self) -> &Allocas {
        // SAFETY: the listing is valid.
        fill(&self.tables.allocas, |Allocas { instructions, bytes }| unsafe {
            ffi::irgym_allocas(&self.listing(), instructions.into(), bytes.into())
        })
    }

    pub fn shapes(&self) -> &Shapes {
        // SAFETY: the listing is valid, and the columns outlive the call.
        fill(&self.tables.shapes, |shapes| unsafe { ffi::irgym_shapes(&self.listing(), &shapes.sinks()) })
    }

    pub fn values(&self) -> &Values {
        // SAFETY: the listing is valid, and the columns outlive the call.
        fill(&self.tables.values, |values| unsafe { ffi::irgym_values(&self.listing(), &values.sinks()) })
    }

    pub fn lines(&self) -> &Lines {
        // SAFETY: the module is live.
        fill(&self.tables.lines, |Lines { instructions, globals }| unsafe {
            ffi::irgym_line_texts(self.raw(), instructions.into(), globals.into())
        })
    }
}

pub(super) fn fill<T: Default>(cell: &OnceCell<T>, walk: impl FnOnce(&mut T)) -> &T {
    cell.get_or_init(|| {
        let mut columns = T::default();
        walk(&mut columns);
        columns
    })
}

pub fn opcode_names() -> Vec<String> {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    collect(|sink| unsafe { ffi::irgym_opcode_names(sink) })
}

pub fn predicate_names() -> Vec<String> {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    collect(|sink| unsafe { ffi::irgym_predicate_names(sink) })
}

/// Each kind of value, and whether it is a constant.
pub fn value_kinds() -> (Vec<String>, Vec<bool>) {
    let mut names = Vec::new();
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    let flags: Vec<u8> = collect(|sink| unsafe { ffi::irgym_value_kind_names((&mut names).into(), sink) });
    (names, flags.into_iter().map(|flag| flag != 0).collect())
}

pub fn type_kind_names() -> Vec<String> {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    collect(|sink| unsafe { ffi::irgym_type_kind_names(sink) })
}

pub fn function_names(module: &Module) -> Vec<String> {
    Name::texts(&column::<Vec<_>>(module, ffi::irgym_function_names))
}

pub fn argument_counts(module: &Module) -> Vec<u32> {
    column(module, ffi::irgym_argument_counts)
}

pub fn predicates(module: &Module) -> Vec<u8> {
    listed_column(module, ffi::irgym_predicates)
}

pub fn marker_counts(module: &Module) -> Vec<u32> {
    listed_column(module, ffi::irgym_marker_counts)
}

pub fn value_texts(module: &Module) -> Vec<String> {
    listed_column(module, ffi::irgym_value_texts)
}

pub fn type_texts(module: &Module) -> Vec<String> {
    listed_column(module, ffi::irgym_type_texts)
}

pub fn data_layout(module: &Module) -> String {
    column(module, ffi::irgym_data_layout)
}

fn column<R: Receiver + Default>(module: &Module, shim: unsafe extern "C" fn(LLVMModuleRef, Sink)) -> R {
    // SAFETY: each shim of this type needs only that the module is live.
    collect(|sink| unsafe { shim(module.raw(), sink) })
}

fn listed_column<R: Receiver + Default>(module: &Module, shim: unsafe extern "C" fn(*const Listing, Sink)) -> R {
    // SAFETY: each shim of this type needs only that the listing is valid.
    collect(|sink| unsafe { shim(&module.listing(), sink) })
}

impl Receiver for Vec<usize> {
    fn receive(&mut self, bytes: &[u8]) {
        self.extend(bytes.as_chunks().0.iter().copied().map(usize::from_ne_bytes));
    }
}

impl Receiver for Vec<i64> {
    fn receive(&mut self, bytes: &[u8]) {
        self.extend(bytes.as_chunks().0.iter().copied().map(i64::from_ne_bytes));
    }
}

impl Receiver for Vec<u64> {
    fn receive(&mut self, bytes: &[u8]) {
        self.extend(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes));
    }
}

/// `UINT32_MAX` stands for none.
impl Receiver for Vec<Option<u32>> {
    fn receive(&mut self, bytes: &[u8]) {
        let rows = bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes);
        self.extend(rows.map(|row| (row != u32::MAX).then_some(row)));
    }
}

/// `UINT64_MAX` stands for none.
impl Receiver for Vec<Option<u64>> {
    fn receive(&mut self, bytes: &[u8]) {
        let numbers = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        self.extend(numbers.map(|number| (number != u64::MAX).then_some(number)));
    }
}
