//! Splitters: plugins that decide which definitions `irgym split` puts in which piece.
//!
//! ```ignore
//! use irgym_plugin::split::{Plan, Splitter, Symbols};
//! use irgym_plugin::{Options, Result};
//!
//! /// Data in the first piece, and all code in a second.
//! struct DataAndCode;
//!
//! impl Splitter for DataAndCode {
//!     fn plan(symbols: &Symbols, _: &Options) -> Result<Plan> {
//!         let (code, data): (Vec<_>, Vec<_>) = symbols.groups().into_iter().partition(|group| group.has_code());
//!         let mut plan = vec![data.into_iter().flat_map(|group| group.rows).collect()];
//!         if !code.is_empty() {
//!             plan.push(code.into_iter().flat_map(|group| group.rows).collect());
//!         }
//!         Ok(plan)
//!     }
//! }
//!
//! irgym_plugin::export!(splitter DataAndCode);
//! ```

use std::collections::HashMap;
use std::ops::{Deref, Index};

use crate::bindings::irgym::symbols::{references, symbols};
use crate::{Options, Result, Setting};

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package irgym:sdk-splitter; world splitting { export irgym:split/planning@0.1.0; }",
        world: "irgym:sdk-splitter/splitting",
        with: { "irgym:core/types@0.1.0": crate::bindings::irgym::core::types },
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_planning",
    });
}

/// The pieces in order, each as the rows of [`Symbols`] that it defines.
///
/// Each [`Group`] goes whole into exactly one piece. Only the first piece, the globals piece, may be empty.
pub type Plan = Vec<Vec<u32>>;

pub trait Splitter {
    /// The options that the user may set.
    fn settings() -> Vec<Setting> {
        Vec::new()
    }

    fn plan(symbols: &Symbols, options: &Options) -> Result<Plan>;
}

/// A global variable, function, alias or ifunc.
pub struct Symbol {
    /// Empty if it has none.
    pub name: String,
    /// `variable`, `function`, `alias` or `ifunc`.
    pub kind: String,
    /// As IR text spells it, such as `internal`.
    pub linkage: String,
    pub defined: bool,
    pub instructions: u32,
    /// The lowest row of the symbols that cannot be parted from this one.
    pub group: u32,
}

/// The definition in row `source` refers to the symbol in row `target`.
pub struct Reference {
    pub source: u32,
    pub target: u32,
    /// `call`, `address`, or one of the kinds that make a group.
    pub kind: String,
}

/// Definitions that LLVM cannot part. Most groups have one.
#[derive(Default)]
pub struct Group {
    pub rows: Vec<u32>,
    pub instructions: u64,
}

impl Group {
    /// Whether it defines a function.
    pub fn has_code(&self) -> bool {
        self.instructions > 0
    }
}

/// The module's symbols, by row.
pub struct Symbols(Vec<Symbol>);

impl Symbols {
    #[doc(hidden)]
    pub fn current() -> Self {
        let (kinds, kind_names) = (symbols::kinds(), symbols::kind_names());
        let (linkages, linkage_names) = (symbols::linkages(), symbols::linkage_names());
        let (defined, instructions, groups) = (symbols::defined(), symbols::instruction_counts(), symbols::groups());
        let symbol = |(row, name)| Symbol {
            name,
            kind: name_of(&kind_names, &kinds, row),
            linkage: name_of(&linkage_names, &linkages, row),
            defined: defined[row],
            instructions: instructions[row],
            group: groups[row],
        };
        Self(symbols::names().into_iter().enumerate().map(symbol).collect())
    }

    /// Every definition, in groups. Those with code come first, in the order of their first functions.
    pub fn groups(&self) -> Vec<Group> {
        let definitions = || (0..).zip(&self.0).filter(|(_, symbol)| symbol.defined);
        let code = definitions().filter(|(_, symbol)| symbol.instructions > 0);
        let data = definitions().filter(|(_, symbol)| symbol.instructions == 0);
        let mut groups = Vec::new();
        let mut positions = HashMap::new();
        for (row, symbol) in code.chain(data) {
            let position = *positions.entry(symbol.group).or_insert_with(|| {
                groups.push(Group::default());
                groups.len() - 1
            });
            groups[position].rows.push(row);
            groups[position].instructions += u64::from(symbol.instructions);
        }
        groups
    }

    /// Each call copies the table from the host.
    pub fn references(&self) -> Vec<Reference> {
        let (targets, kinds, kind_names) = (references::targets(), references::kinds(), references::kind_names());
        let reference =
            |(row, source)| Reference { source, target: targets[row], kind: name_of(&kind_names, &kinds, row) };
        references::sources().into_iter().enumerate().map(reference).collect()
    }
}

fn name_of(names: &[String], column: &[u8], row: usize) -> String {
    names[usize::from(column[row])].clone()
}

impl Deref for Symbols {
    type Target = [Symbol];

    fn deref(&self) -> &[Symbol] {
        &self.0
    }
}

impl Index<u32> for Symbols {
    type Output = Symbol;

    fn index(&self, row: u32) -> &Symbol {
        &self.0[row as usize]
    }
}

/// What `export!(splitter Type)` expands to.
#[doc(hidden)]
#[macro_export]
macro_rules! export_splitter {
    ($plugin:ty) => {
        const _: () = {
            use $crate::split::bindings::exports::irgym::split::planning;

            struct Exports;

            $crate::declare!(Exports, settings, <$plugin as $crate::split::Splitter>::settings());

            impl planning::Guest for Exports {
                fn plan(options: Vec<(String, String)>) -> $crate::Result<$crate::split::Plan> {
                    $crate::report_panics();
                    <$plugin as $crate::split::Splitter>::plan(&$crate::split::Symbols::current(), &options.into())
                }
            }

    $crate::split::bindings::export_planning!(Exports with_types_in $crate::split::bindings);
        };
    };
}
