//! The host's side of `wit/deps/symbols.wit`.

use irgym_llvm::symbols::{REFERENCE_KINDS, Reference, SYMBOL_KINDS, Symbol, linkage_names};
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};

use crate::facts::Facts;
use crate::facts::irgym::symbols::{references, symbols};

pub fn add_to_linker(linker: &mut Linker<irgym_sandbox::Guest<Facts>>) -> Result<()> {
    symbols::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;
    references::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)
}

impl Facts {
    fn symbol_column<T>(&mut self, cell: impl Fn(&Symbol) -> T) -> Result<Vec<T>> {
        Ok(self.visit()?.state.symbols()?.symbols.iter().map(cell).collect())
    }

    fn reference_column<T>(&mut self, cell: impl Fn(&Reference) -> T) -> Result<Vec<T>> {
        Ok(self.visit()?.state.symbols()?.references.iter().map(cell).collect())
    }
}

impl symbols::Host for Facts {
    fn names(&mut self) -> Result<Vec<String>> {
        self.symbol_column(|symbol| symbol.name.clone())
    }

    fn kinds(&mut self) -> Result<Vec<u8>> {
        self.symbol_column(|symbol| symbol.kind)
    }

    fn kind_names(&mut self) -> Result<Vec<String>> {
        Ok(SYMBOL_KINDS.map(String::from).into())
    }

    fn linkages(&mut self) -> Result<Vec<u8>> {
        self.symbol_column(|symbol| symbol.linkage)
    }

    fn linkage_names(&mut self) -> Result<Vec<String>> {
        Ok(linkage_names())
    }

    fn defined(&mut self) -> Result<Vec<bool>> {
        self.symbol_column(|symbol| symbol.defined)
    }

    fn instruction_counts(&mut self) -> Result<Vec<u32>> {
        self.symbol_column(|symbol| symbol.instructions)
    }

    fn groups(&mut self) -> Result<Vec<u32>> {
        self.symbol_column(|symbol| symbol.group)
    }
}

impl references::Host for Facts {
    fn sources(&mut self) -> Result<Vec<u32>> {
        self.reference_column(|reference| reference.source)
    }

    fn targets(&mut self) -> Result<Vec<u32>> {
        self.reference_column(|reference| reference.target)
    }

    fn kinds(&mut self) -> Result<Vec<u8>> {
        self.reference_column(|reference| reference.kind)
    }

    fn kind_names(&mut self) -> Result<Vec<String>> {
        Ok(REFERENCE_KINDS.map(|(name, _)| name.to_owned()).into())
    }
}
