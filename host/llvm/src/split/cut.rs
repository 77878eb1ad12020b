//! Checks a plan, and cuts a module by it.

use irgym_protocol::split::Piece;
use irgym_protocol::{Error, Result};

use crate::Module;
use crate::ffi::{self, Receiver};
use crate::symbols::SymbolTable;

/// A module with a plan that fits it.
pub struct Cut {
    module: Module,
    plan: Vec<Vec<u32>>,
}

impl Cut {
    /// `plan` lists, for each piece, rows of the module's [`SymbolTable`]. The error says what is wrong with it.
    pub fn new(module: Module, plan: Vec<Vec<u32>>) -> Result<Self> {
        check(&SymbolTable::of(&module), &plan).map_err(Error::plugin)?;
        Ok(Self { module, plan })
    }

    /// Bodies are moved into the pieces rather than copied, so this uses the module up.
    pub fn into_pieces(self) -> Vec<Piece> {
        let (rows, lengths) = (self.plan.concat(), self.plan.iter().map(Vec::len).collect::<Vec<_>>());
        let (mut labels, mut files) = (Vec::<String>::new(), Files::default());
        let (labels_sink, files_sink) = ((&mut labels).into(), (&mut files).into());
        // SAFETY: the module is live, `lengths` sums to the length of `rows`, and `new` checked each row.
        unsafe {
            ffi::irgym_cut(self.module.raw(), rows.as_ptr(), lengths.as_ptr(), lengths.len(), labels_sink, files_sink)
        };
        labels.into_iter().zip(files.0).map(|(label, bitcode)| Piece { label, bitcode }).collect()
    }
}

#[derive(Default)]
struct Files(Vec<Vec<u8>>);

impl Receiver for Files {
    fn receive(&mut self, bytes: &[u8]) {
        self.0.push(bytes.to_vec());
    }
}

fn check(table: &SymbolTable, plan: &[Vec<u32>]) -> Result<(), String> {
    let named = |row: u32| match table.symbols[row as usize].name.as_str() {
        "" => format!("the unnamed symbol in row {row}"),
        name => format!("`{name:.200}`"),
    };
    if plan.is_empty() {
        return Err("it has no pieces, and there must be a first one even if that is empty".into());
    }
    let mut homes = vec![None; table.symbols.len()];
    for (piece, rows) in plan.iter().enumerate() {
        if piece > 0 && rows.is_empty() {
            return Err(format!("piece {piece} is empty, and only the first may be"));
        }
        for &row in rows {
            let Some(symbol) = table.symbols.get(row as usize) else {
                return Err(format!("piece {piece} has row {row}, and there are only {} symbols", homes.len()));
            };
            if !symbol.defined {
                return Err(format!("piece {piece} has {}, which is only declared", named(row)));
            }
            if let Some(earlier) = homes[row as usize].replace(piece) {
                return Err(format!("{} is placed twice: in piece {earlier} and in piece {piece}", named(row)));
            }
        }
    }
    let home = |row: u32| homes[row as usize].ok_or_else(|| format!("{} is in no piece", named(row)));
    for (row, _) in (0..).zip(&table.symbols).filter(|(_, symbol)| symbol.defined) {
        home(row)?;
    }
    for reference in &table.references {
        let Some(why) = reference.tie() else { continue };
        let (here, there) = (home(reference.source)?, home(reference.target)?);
        if here != there {
            let (source, target) = (named(reference.source), named(reference.target));
            return Err(format!("{source} in piece {here} {why} {target} in piece {there}, and they cannot be parted"));
        }
    }
    Ok(())
}
