//! Asks a splitter for a plan and cuts by it. Merges pieces.

use std::rc::Rc;
use std::sync::Arc;

use irgym_llvm::{Cut, Merge, Module};
use irgym_protocol::split::{Piece, Planner};
use irgym_protocol::{Input, Limits, Manifest, Result};
use irgym_sandbox::Instance;
use wasmtime::component::Component;

use crate::facts::{Facts, Visit};
use crate::plugins::Plugins;
use crate::state::State;
use crate::{link, symbols, tables, watchdog};

// The rest of the world `splitter` is bound where observers' tables are.
wasmtime::component::bindgen!({
    path: "../../wit",
    inline: "
        package irgym:worker-split;
        world splitter {
            import irgym:symbols/symbols@0.1.0;
            import irgym:symbols/references@0.1.0;
            export irgym:split/planning@0.1.0;
        }
    ",
    world: "irgym:worker-split/splitter",
    imports: { default: trappable },
    with: { "irgym:core/types": irgym_sandbox::bindings::irgym::core::types },
});

pub fn split(plugins: &Plugins, state: &Rc<State>, planner: &Planner, limits: Limits) -> Result<Vec<Piece>> {
    let (manifest, component) = plugins.load(&planner.plugin, limits)?;
    // Passes can leave a module invalid, and the cut relies on the verifier's rules.
    let module = state.module()?;
    watchdog::in_llvm("the verifier", || module.verify())?;
    let plan = plan(&manifest, &component, state, &planner.options, limits)?;

    let bitcode = state.bitcode()?;
    let copy = watchdog::in_llvm("its reader", || Module::from_bitcode(&state.program.name, bitcode))?;
    watchdog::in_llvm("cutting the module", || Cut::new(copy, plan).map(Cut::into_pieces))
        .map_err(|error| error.context(format_args!("the plugin {manifest} returned a wrong plan")))
}

fn plan(
    manifest: &Manifest,
    component: &Component,
    state: &Rc<State>,
    options: &Vec<(String, String)>,
    limits: Limits,
) -> Result<Vec<Vec<u32>>> {
    let name = manifest.to_string();
    let mut linker = irgym_sandbox::linker(component.engine())?;
    let mut instance = Instance::new(component, &name, Facts::default(), limits, |store| {
        tables::add_to_linker(&mut linker)?;
        symbols::add_to_linker(&mut linker)?;
        Splitter::instantiate(store, component, &linker)
    })?;
    instance.host().begin(Visit::new(state.clone()));
    let plan = instance.call(limits, |store, splitter| splitter.irgym_split_planning().call_plan(store, options))?;
    plan.map_err(|error| error.reported_by(&name))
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
