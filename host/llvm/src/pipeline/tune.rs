//! Compiling under a recipe's choices. Options are process-wide, so only one thread may be in here.

use std::sync::Arc;

use irgym_protocol::choices::{Finding, Findings, Plan};
use irgym_protocol::compile::{Function, Identity, Linkage, Price, Visibility};
use irgym_protocol::{Digest, Error, Result};

use crate::ffi::{self, Sink, Slice, collect};
use crate::{Machine, Module};

pub fn identity(module: &Module) -> Identity {
    let (mut code, mut strings) = (Vec::<u8>::new(), Vec::<u8>::new());
    // SAFETY: the module is live.
    let structure = unsafe {
        ffi::irgym_tune_code(module.raw(), (&mut code).into(), (&mut strings).into());
        ffi::irgym_tune_structure(module.raw())
    };
    Identity { structure, code: Digest::of(&code), strings: Digest::of(&strings) }
}

pub fn findings(module: &Module) -> Findings {
    let mut reason = String::new();
    // SAFETY: the module is live.
    let extent = unsafe { ffi::irgym_tune_restraint(module.raw(), (&mut reason).into()) };
    let construct = [None, Some("special-function"), Some("static-routine")][usize::from(extent)];
    let sealed = || vec![Finding { construct: "sealed".into(), reason: String::new() }];
    let special = rows(module).into_iter().filter(|(_, is_special)| *is_special);
    Findings {
        file: construct.map(|construct| Finding { construct: construct.into(), reason }).into_iter().collect(),
        functions: special.map(|(function, _)| (function.name, sealed())).collect(),
    }
}

/// The symbols that a whole program keeps whatever it exports.
pub fn needed_symbols(module: &Module) -> Vec<String> {
    // SAFETY: the module is live.
    collect(|names| unsafe { ffi::irgym_tune_needed(module.raw(), names) })
}

pub fn functions(module: &Module) -> Vec<Function> {
    rows(module).into_iter().map(|(function, _)| function).collect()
}

fn rows(module: &Module) -> Vec<(Function, bool)> {
    let (mut names, mut numbers) = (Vec::<String>::new(), Vec::<u32>::new());
    // SAFETY: the module is live.
    unsafe { ffi::irgym_tune_calls(module.raw(), (&mut names).into(), (&mut numbers).into()) };
    let mut rest = &numbers[..];
    let function = |name: String| {
        let (row, next) = rest.split_at(4 + rest[3] as usize);
        rest = next;
        (
            Function { name: name.into(), instructions: row[0], is_local: row[1] != 0, calls: row[4..].into() },
            row[2] != 0,
        )
    };
    names.into_iter().map(function).collect()
}

/// Runs `pipeline`, in which `slot-early` and `slot-mid` stand for the passes that the plan adds to each function.
pub fn optimise(machine: &Machine, module: &mut Module, pipeline: &str, plan: &Plan) -> Result<()> {
    machine.retarget(module);
    let plan = encode(plan);
    // SAFETY: both are live, and the module is ours to change.
    checked(|error| unsafe {
        ffi::irgym_tune_optimise(machine.raw(), module.raw_mut(), pipeline.into(), (&plan).into(), error)
    })?;
    module.check_diagnostics()
}

/// As [`optimise`], after hiding the symbols that the link does not need.
pub fn optimise_whole(
    machine: &Machine,
    module: &mut Module,
    pipeline: &str,
    plan: &Plan,
    (visibility, with_stand_ins): (&Visibility, bool),
) -> Result<()> {
    machine.retarget(module);
    let (plan, exports, wrapped) = (encode(plan), visibility.exports.join("\0"), visibility.wrapped.join("\0"));
    let [pipeline, plan, exports, wrapped] = [pipeline, &plan, &exports, &wrapped].map(Slice::from);
    // SAFETY: both are live, and the module is ours to change.
    checked(|error| unsafe {
        let module = module.raw_mut();
        ffi::irgym_tune_optimise_whole(machine.raw(), module, pipeline, plan, exports, wrapped, with_stand_ins, error)
    })?;
    module.check_diagnostics()
}

/// Applies the choices that edit optimised IR.
pub fn prepare(machine: &Machine, module: &mut Module, plan: &Plan, is_tuned: bool) -> Result<()> {
    let plan = encode(plan) + if is_tuned { "\0guards:on\0" } else { "" };
    // SAFETY: both are live, and the module is ours to change.
    checked(|error| unsafe { ffi::irgym_tune_prepare(machine.raw(), module.raw_mut(), (&plan).into(), error) })
}

pub type Prices = Vec<(Arc<str>, Price)>;

/// The machine is spent too, as it remembers some of the options that it has seen.
pub fn lower(machine: Machine, module: Module, plan: &Plan, is_tuned: bool) -> Result<(Vec<u8>, Prices)> {
    let plan = encode(plan) + if is_tuned { "\0guards:on\0" } else { "" };
    let (mut object, mut names, mut numbers) = (Vec::<u8>::new(), Vec::<String>::new(), Vec::<u32>::new());
    let (object_sink, name_sink, number_sink) = ((&mut object).into(), (&mut names).into(), (&mut numbers).into());
    // SAFETY: both are live, and the module is ours to change.
    checked(|error| unsafe {
        ffi::irgym_tune_lower(machine.raw(), module.raw(), (&plan).into(), object_sink, name_sink, number_sink, error)
    })?;
    module.check_diagnostics()?;
    let prices =
        numbers.as_chunks().0.iter().map(|&[sixteenths, hash]| Price { bytes: f64::from(sixteenths) / 16.0, hash });
    Ok((object, names.into_iter().map(Arc::from).zip(prices).collect()))
}

pub fn linkage(object: &[u8]) -> Result<Linkage> {
    let mut names = Linkage::default();
    checked(|error| {
        // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
        unsafe {
            ffi::irgym_tune_linkage(object.into(), (&mut names.defined).into(), (&mut names.undefined).into(), error)
        }
    })?;
    Ok(names)
}

/// The object with these symbols made local.
pub fn localise(object: &[u8], names: &[String]) -> Result<Vec<u8>> {
    let mut result = Vec::<u8>::new();
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    checked(|error| unsafe {
        ffi::irgym_tune_localise(object.into(), (&names.join("\0")).into(), (&mut result).into(), error)
    })?;
    Ok(result)
}

/// A hash of what a linked image loads.
pub fn image(image: &[u8]) -> Digest {
    // SAFETY: it takes no pointer but in slices and sinks, which are valid for the call.
    Digest::of(&collect::<Vec<u8>>(|description| unsafe { ffi::irgym_tune_image(image.into(), description) }))
}

fn encode(plan: &Plan) -> String {
    let shared = plan.module().iter().map(|choice| format!("\0{choice}\0"));
    let own = plan.functions().iter().flat_map(|(name, choices)| {
        let all = plan.module().iter().map(|choice| choice.cancelled()).chain(choices.iter().cloned());
        all.map(move |choice| format!("{name}\0{choice}\0"))
    });
    shared.chain(own).collect()
}

fn checked(call: impl FnOnce(Sink) -> bool) -> Result<()> {
    let mut error = String::new();
    if call((&mut error).into()) { Ok(()) } else { Err(Error::input(error)) }
}
