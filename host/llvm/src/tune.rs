//! Compiling under a recipe's choices. Options are process-wide, so only one thread may be in here.

use std::ffi::c_void;
use std::sync::Arc;

use irgym_protocol::tune::{Function, Linkage, Plan, Price};
use irgym_protocol::{Error, Result};
use llvm_sys::prelude::LLVMModuleRef;

use crate::ffi::{Sink, Slice};
use crate::{Machine, Module};

unsafe extern "C" {
    fn irgym_tune_structure(module: LLVMModuleRef) -> u64;
    fn irgym_tune_calls(module: LLVMModuleRef, names: Sink, numbers: Sink);
    fn irgym_tune_optimise(
        machine: *mut c_void,
        module: LLVMModuleRef,
        passes: Slice,
        plan: Slice,
        error: Sink,
    ) -> bool;
    fn irgym_tune_prepare(machine: *mut c_void, module: LLVMModuleRef, plan: Slice, error: Sink) -> bool;
    fn irgym_tune_lower(
        machine: *mut c_void,
        module: LLVMModuleRef,
        plan: Slice,
        object: Sink,
        names: Sink,
        numbers: Sink,
        error: Sink,
    ) -> bool;
    safe fn irgym_tune_linkage(object: Slice, defined: Sink, undefined: Sink, error: Sink) -> bool;
}

/// A hash of the code that is the same for any copy of the module, wherever its source lay.
pub fn structure(module: &Module) -> u64 {
    // SAFETY: the module is live.
    unsafe { irgym_tune_structure(module.raw()) }
}

pub fn functions(module: &Module) -> Vec<Function> {
    let (mut names, mut numbers) = (Vec::<String>::new(), Vec::<u32>::new());
    // SAFETY: the module is live.
    unsafe { irgym_tune_calls(module.raw(), (&mut names).into(), (&mut numbers).into()) };
    let mut rest = &numbers[..];
    let function = |name: String| {
        let (row, next) = rest.split_at(3 + rest[2] as usize);
        rest = next;
        Function { name: name.into(), instructions: row[0], is_local: row[1] != 0, calls: row[3..].into() }
    };
    names.into_iter().map(function).collect()
}

/// Runs `pipeline`, in which `slot-early` and `slot-mid` stand for the passes that the plan adds to each function.
pub fn optimise(machine: &Machine, module: &mut Module, pipeline: &str, plan: &Plan) -> Result<()> {
    machine.retarget(module);
    let plan = encode(plan);
    // SAFETY: both are live, and the module is ours to change.
    checked(|error| unsafe {
        irgym_tune_optimise(machine.raw(), module.raw_mut(), pipeline.into(), (&plan).into(), error)
    })?;
    module.check_diagnostics()
}

/// Applies the choices that edit optimised IR.
pub fn prepare(machine: &Machine, module: &mut Module, plan: &Plan) -> Result<()> {
    let plan = encode(plan);
    // SAFETY: both are live, and the module is ours to change.
    checked(|error| unsafe { irgym_tune_prepare(machine.raw(), module.raw_mut(), (&plan).into(), error) })
}

pub type Prices = Vec<(Arc<str>, Price)>;

/// The machine is spent too, as it remembers some of the options that it has seen.
pub fn lower(machine: Machine, module: Module, plan: &Plan) -> Result<(Vec<u8>, Prices)> {
    let plan = encode(plan);
    let (mut object, mut names, mut numbers) = (Vec::<u8>::new(), Vec::<String>::new(), Vec::<u32>::new());
    let (object_sink, name_sink, number_sink) = ((&mut object).into(), (&mut names).into(), (&mut numbers).into());
    // SAFETY: both are live, and the module is ours to change.
    checked(|error| unsafe {
        irgym_tune_lower(machine.raw(), module.raw(), (&plan).into(), object_sink, name_sink, number_sink, error)
    })?;
    module.check_diagnostics()?;
    let prices =
        numbers.as_chunks().0.iter().map(|&[sixteenths, hash]| Price { bytes: f64::from(sixteenths) / 16.0, hash });
    Ok((object, names.into_iter().map(Arc::from).zip(prices).collect()))
}

pub fn linkage(object: &[u8]) -> Result<Linkage> {
    let mut names = Linkage::default();
    checked(|error| {
        irgym_tune_linkage(object.into(), (&mut names.defined).into(), (&mut names.undefined).into(), error)
    })?;
    Ok(names)
}

fn encode(plan: &Plan) -> String {
    plan.iter().flat_map(|(function, choice)| [function, "\0", choice, "\0"]).collect()
}

fn checked(call: impl FnOnce(Sink) -> bool) -> Result<()> {
    let mut error = String::new();
    if call((&mut error).into()) { Ok(()) } else { Err(Error::input(error)) }
}
