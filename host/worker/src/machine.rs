//! The host's side of `wit/deps/machine.wit`.

use irgym_llvm::stack::{Call, Gap, Routine, StackUse};
use wasmtime::component::{HasSelf, Linker};

use crate::facts::irgym::machine::routines::Origin;
use crate::facts::irgym::machine::{frames, routine_calls, routines};
use crate::facts::{Answer, Facts};

pub fn add_to_linker(linker: &mut Linker<irgym_sandbox::Guest<Facts>>) -> wasmtime::Result<()> {
    frames::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;
    routines::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;
    routine_calls::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)
}

impl Facts {
    fn frame_column<T>(&mut self, cell: fn(&(String, u64)) -> T) -> Answer<Vec<T>> {
        self.spend_table()?;
        self.answer(|visit| Ok(visit.state.frames()?.iter().map(cell).collect()))
    }

    fn stack_use<T>(&mut self, origin: Origin, column: impl FnOnce(&StackUse) -> T) -> Answer<T> {
        self.spend_table()?;
        self.answer(|visit| match origin {
            Origin::Object => visit.state.stack_use().map(column),
            Origin::Build => visit.start_build().and_then(|()| visit.state.artifact()?.stack_use().map(column)),
        })
    }

    fn routine_column<T>(&mut self, origin: Origin, cell: fn(&Routine) -> T) -> Answer<Vec<T>> {
        self.stack_use(origin, |found| found.routines.iter().map(cell).collect())
    }

    fn call_column<T>(&mut self, origin: Origin, cell: fn(&Call) -> T) -> Answer<Vec<T>> {
        self.stack_use(origin, |found| found.calls.iter().map(cell).collect())
    }
}

impl frames::Host for Facts {
    fn names(&mut self) -> Answer<Vec<String>> {
        self.frame_column(|(name, _)| name.clone())
    }

    fn sizes(&mut self) -> Answer<Vec<u64>> {
        self.frame_column(|(_, bytes)| *bytes)
    }
}

impl routines::Host for Facts {
    fn names(&mut self, origin: Origin) -> Answer<Vec<String>> {
        self.routine_column(origin, |routine| routine.name.clone())
    }

    fn sizes(&mut self, origin: Origin) -> Answer<Vec<u64>> {
        self.routine_column(origin, |routine| routine.bytes)
    }

    fn gaps(&mut self, origin: Origin) -> Answer<Vec<String>> {
        self.routine_column(origin, |routine| routine.gap.map_or("", Gap::name).into())
    }
}

impl routine_calls::Host for Facts {
    fn callers(&mut self, origin: Origin) -> Answer<Vec<u32>> {
        self.call_column(origin, |call| call.caller)
    }

    fn callees(&mut self, origin: Origin) -> Answer<Vec<Option<u32>>> {
        self.call_column(origin, |call| call.callee)
    }

    fn depths(&mut self, origin: Origin) -> Answer<Vec<u64>> {
        self.call_column(origin, |call| call.bytes)
    }
}
