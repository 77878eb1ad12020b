//! The host's side of `wit/deps/ir.wit`.

use irgym_llvm::Module;
use irgym_llvm::tables;
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};

use crate::facts::Facts;
use crate::facts::irgym::ir::{
    allocas, blocks, calls, functions, globals, immediates, instructions, integer_uses, integers, operands, successors,
    value_types, values, whole,
};

/// Adds the world `reader`.
pub fn add_to_linker(linker: &mut Linker<irgym_sandbox::Guest<Facts>>) -> Result<()> {
    macro_rules! add {
        ($($table:ident),*) => { $($table::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;)* };
    }
    add!(instructions, blocks, functions, globals, operands, immediates, successors, calls);
    add!(allocas, values, integers, integer_uses, value_types, whole);
    crate::symbols::add_to_linker(linker)?;
    crate::analyses::add_to_linker(linker)
}

impl Facts {
    /// Columns that the module keeps.
    fn kept<T>(&mut self, columns: fn(&Module) -> &T) -> Result<&T> {
        self.module().map(columns)
    }

    fn built<T>(&mut self, column: fn(&Module) -> T) -> Result<T> {
        self.module().map(column)
    }
}

impl instructions::Host for Facts {
    fn opcodes(&mut self) -> Result<Vec<u8>> {
        Ok(self.kept(Module::outline)?.opcodes.clone())
    }

    fn opcode_names(&mut self) -> Result<Vec<String>> {
        Ok(tables::opcode_names())
    }

    fn operand_counts(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::shapes)?.operand_counts.clone())
    }

    fn constant_counts(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::shapes)?.constant_counts.clone())
    }

    fn type_kinds(&mut self) -> Result<Vec<u8>> {
        Ok(self.kept(Module::shapes)?.type_kinds.clone())
    }

    fn immediate_counts(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::values)?.immediate_counts.clone())
    }

    fn predicates(&mut self) -> Result<Vec<u8>> {
        self.built(tables::predicates)
    }

    fn predicate_names(&mut self) -> Result<Vec<String>> {
        Ok(tables::predicate_names())
    }

    fn texts(&mut self) -> Result<Vec<String>> {
        Ok(self.kept(Module::lines)?.instructions.clone())
    }
}

impl blocks::Host for Facts {
    fn instruction_counts(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::outline)?.instruction_counts.clone())
    }

    fn successor_counts(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::successors)?.counts.clone())
    }
}

impl functions::Host for Facts {
    fn block_counts(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::outline)?.block_counts.clone())
    }

    fn names(&mut self) -> Result<Vec<String>> {
        self.built(tables::function_names)
    }

    fn argument_counts(&mut self) -> Result<Vec<u32>> {
        self.built(tables::argument_counts)
    }
}

impl globals::Host for Facts {
    fn values(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::values)?.globals.clone())
    }

    fn texts(&mut self) -> Result<Vec<String>> {
        Ok(self.kept(Module::lines)?.globals.clone())
    }
}

impl operands::Host for Facts {
    fn values(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::values)?.operands.clone())
    }
}

impl immediates::Host for Facts {
    fn values(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::values)?.immediates.clone())
    }
}

impl successors::Host for Facts {
    fn blocks(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::successors)?.blocks.clone())
    }
}

impl calls::Host for Facts {
    fn instructions(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::calls)?.instructions.clone())
    }

    fn callees(&mut self) -> Result<Vec<Option<u32>>> {
        Ok(self.kept(Module::calls)?.callees.clone())
    }
}

impl allocas::Host for Facts {
    fn instructions(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::allocas)?.instructions.clone())
    }

    fn bytes(&mut self) -> Result<Vec<Option<u64>>> {
        Ok(self.kept(Module::allocas)?.bytes.clone())
    }

    fn marker_counts(&mut self) -> Result<Vec<u32>> {
        self.built(tables::marker_counts)
    }
}

impl values::Host for Facts {
    fn kinds(&mut self) -> Result<Vec<u8>> {
        Ok(self.kept(Module::values)?.kinds.clone())
    }

    fn kind_names(&mut self) -> Result<Vec<String>> {
        Ok(tables::value_kinds().0)
    }

    fn constant_kinds(&mut self) -> Result<Vec<bool>> {
        Ok(tables::value_kinds().1)
    }

    fn types(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::values)?.types.clone())
    }

    fn texts(&mut self) -> Result<Vec<String>> {
        self.built(tables::value_texts)
    }
}

impl integers::Host for Facts {
    fn values(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::values)?.integers.clone())
    }

    fn signed(&mut self) -> Result<Vec<i64>> {
        Ok(self.kept(Module::values)?.signed_integers.clone())
    }

    fn unsigned(&mut self) -> Result<Vec<u64>> {
        Ok(self.kept(Module::values)?.unsigned_integers.clone())
    }
}

impl integer_uses::Host for Facts {
    fn instructions(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::shapes)?.integer_users.clone())
    }

    fn bits(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::shapes)?.integer_bits.clone())
    }

    fn unsigned(&mut self) -> Result<Vec<u64>> {
        Ok(self.kept(Module::shapes)?.unsigned_integers.clone())
    }
}

impl value_types::Host for Facts {
    fn kinds(&mut self) -> Result<Vec<u8>> {
        Ok(self.kept(Module::values)?.type_kinds.clone())
    }

    fn kind_names(&mut self) -> Result<Vec<String>> {
        Ok(tables::type_kind_names())
    }

    fn bits(&mut self) -> Result<Vec<u32>> {
        Ok(self.kept(Module::values)?.type_bits.clone())
    }

    fn texts(&mut self) -> Result<Vec<String>> {
        self.built(tables::type_texts)
    }
}

impl whole::Host for Facts {
    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8(self.visit()?.state.text()?)?)
    }

    fn bitcode(&mut self) -> Result<Vec<u8>> {
        Ok(self.visit()?.state.bitcode()?.to_vec())
    }

    fn triple(&mut self) -> Result<String> {
        self.built(Module::triple)
    }

    fn data_layout(&mut self) -> Result<String> {
        self.built(tables::data_layout)
    }
}
