//! Asks a splitter for a plan and cuts by it. Merges pieces.

use std::rc::Rc;
use std::sync::Arc;

use irgym_llvm::{Cut, Merge, Module};
use irgym_protocol::split::{Piece, Planner};
use irgym_protocol::{Input, Limits, Result};
use irgym_sandbox::Guest;
use wasmtime::Store;
use wasmtime::component::{Component, Linker};

use crate::facts::{Facts, Visit};
use crate::plugins::{Plugins, World};
use crate::state::State;
use crate::{link, watchdog};

// The rest of the world `splitter` is bound where observers' tables are.
wasmtime::component::bindgen!({
    path: "../../wit",
    inline: "
        package irgym:worker-split;
        world splitter {
            export irgym:split/planning@0.1.0;
        }
    ",
    world: "irgym:worker-split/splitter",
    with: { "irgym:core/types": irgym_sandbox::bindings::irgym::core::types },
});

pub fn split(plugins: &Plugins, state: &Rc<State>, planner: &Planner, limits: Limits) -> Result<Vec<Piece>> {
    let mut splitter = plugins.load::<Splitter>(&planner.plugin, limits)?;
    // Passes can leave a module invalid, and the cut relies on the verifier's rules.
    let module = state.module()?;
    watchdog::in_llvm("the verifier", || module.verify())?;
    let plan = splitter.call(Visit::new(state.clone()), limits, |store, splitter| {
        splitter.irgym_split_planning().call_plan(store, &planner.options)
    })?;

    let bitcode = state.bitcode()?;
    let copy = watchdog::in_llvm("its reader", || Module::from_bitcode(&state.program.name, bitcode))?;
    watchdog::in_llvm("cutting the module", || Cut::new(copy, plan).map(Cut::into_pieces))
        .map_err(|error| error.context(format_args!("the plugin {} returned a wrong plan", splitter.manifest())))
}

impl World for Splitter {
    fn instantiate(
        store: &mut Store<Guest<Facts>>,
        component: &Component,
        linker: &mut Linker<Guest<Facts>>,
    ) -> wasmtime::Result<Self> {
        Self::instantiate(store, component, linker)
    }
}

/// The merged module, as bitcode.
pub fn merge(pieces: &[Arc<Input>]) -> Result<Vec<u8>> {
    let mut merge = Merge::new()?;
    for piece in pieces {
        watchdog::in_llvm(&format!("reading {}", piece.name), || merge.add(piece))?;
    }
    let whole = watchdog::in_llvm("merging the pieces", || merge.finish())?;
    whole.take_warnings().into_iter().for_each(link::warn);
    Ok(watchdog::in_llvm("its writer", || whole.to_bitcode()))
}
