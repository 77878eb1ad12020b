//! The steps of a compile, each done afresh.

use std::sync::Arc;

use irgym_llvm::{Job, Machine, Module, Optimiser, Passes, Tuned, slot, targets};
use irgym_protocol::choices::{Choices, Finding, Findings, Plan};
use irgym_protocol::compile::{Lowered, Outline, Scrutiny, Setup, Sketch, Visibility};
use irgym_protocol::{Error, Level, Pipeline, Result};

use crate::program::Program;
use crate::watchdog;

/// `None` if the start module has the level's attributes already.
pub fn at_level(program: &Program, level: Level) -> Result<Option<Vec<u8>>> {
    watchdog::in_llvm("its reader", || {
        let mut module = Module::from_bitcode(&program.name, &program.start)?;
        Ok(module.set_level(level).then(|| module.to_bitcode()))
    })
}

pub fn outline(program: &Program, level: Level, whole: Option<&Visibility>) -> Result<Outline> {
    let lowering = program.lowering()?;
    let (triple, pipeline) = match lowering.codegen() {
        Some(codegen) => (codegen.triple.clone(), Ok(lowering.pipeline(level)?)),
        None => (program.target(), Err(needs_clang().message)),
    };
    program.warn_of_optnone();
    watchdog::in_llvm("its reader", || {
        let mut module = Module::from_bitcode(&program.name, &program.start)?;
        let (identity, findings, needs) = (module.identity(), module.findings(), module.needed_symbols());
        let functions = module.functions();
        let live = whole
            .filter(|_| pipeline.is_ok())
            .map(|whole| drop_dead_code(&mut module, optimiser(program, level)?, whole).map(|()| module.functions()));
        Ok(Outline {
            llvm: targets::llvm_version(),
            triple,
            pipeline,
            recorded_flags: lowering.recorded_flags().into(),
            identity,
            findings,
            needs,
            functions,
            live: live.transpose()?,
        })
    })
}

pub fn start_findings(program: &Program) -> Result<Findings> {
    watchdog::in_llvm("its reader", || Ok(Module::from_bitcode(&program.name, &program.start)?.findings()))
}

/// The middle end's result.
pub struct Optimised {
    pub bitcode: Vec<u8>,
    /// Those of the start module's file, and those of the functions as they now are.
    pub findings: Findings,
}

fn drop_dead_code(module: &mut Module, optimiser: &Optimiser, whole: &Visibility) -> Result<()> {
    module.as_whole(whole, false, |module| optimiser.optimise(module, Passes::Text("globaldce"), &Plan::default()))
}

/// The start module of a sketch.
pub fn sketched(program: &Program, setup: &Setup, sketch: &Sketch) -> Result<Vec<u8>> {
    let (optimiser, whole) = (optimiser(program, setup.level)?, setup.whole.clone().unwrap_or_default());
    watchdog::in_llvm("the optimiser", || {
        let mut module = Module::from_bitcode(&program.name, &program.start)?;
        module.sketch(sketch);
        drop_dead_code(&mut module, optimiser, &whole)?;
        Ok(module.to_bitcode())
    })
}

/// With `with_stand_ins`, each symbol that a whole program hides gets an empty definition.
pub fn optimise(
    (program, start): (&Program, &[u8]),
    setup: &Setup,
    (plan, file): (&Plan, &[Finding]),
    with_stand_ins: bool,
) -> Result<Optimised> {
    let lowering = program.lowering()?;
    let mut module = watchdog::in_llvm("its reader", || Module::from_bitcode(&program.name, start))?;
    if plan.is_empty() && setup.whole.is_none() {
        lowering.optimise(&program.name, &mut module, setup.level)?;
    } else {
        let optimiser = optimiser(program, setup.level)?;
        let pipeline = pipeline(&lowering.pipeline(setup.level)?.parse()?, setup, plan)?;
        let run = |module: &mut Module| optimiser.optimise(module, Passes::Tree(&pipeline), plan);
        watchdog::in_llvm("the optimiser", || {
            machine(optimiser).retarget(&mut module);
            match &setup.whole {
                Some(whole) => module.as_whole(whole, with_stand_ins, run),
                None => run(&mut module).map(drop),
            }
        })?;
    }
    watchdog::in_llvm("its writer", || {
        let findings = Findings { file: file.into(), ..module.findings() };
        Ok(Optimised { bitcode: module.to_bitcode(), findings })
    })
}

fn pipeline(clang: &Pipeline, setup: &Setup, plan: &Plan) -> Result<Pipeline> {
    let pipeline = Choices::for_module(plan.module().into()).pipeline(clang, |kind| slot(plan, kind))?;
    let hides_symbols = setup.whole.as_ref().is_some_and(|whole| !whole.exports.is_empty());
    Ok(if hides_symbols { ["globaldce".parse()?, pipeline].into_iter().collect() } else { pipeline })
}

/// The module as the back end receives it.
pub fn prepared(program: &Program, level: Level, optimised: &Optimised, plan: &Plan) -> Result<Vec<u8>> {
    let machine = machine_of(program, level)?;
    watchdog::in_llvm("the optimiser", || {
        let mut module = Module::from_bitcode(&program.name, &optimised.bitcode)?;
        machine.run_late_passes(&mut module, plan)?;
        Ok(module.to_bitcode())
    })
}

/// `scrutiny` is `None` only where the object is to be clang's own.
pub fn lower(
    program: &Program,
    level: Level,
    optimised: &Optimised,
    plan: &Plan,
    scrutiny: Option<Scrutiny>,
) -> Result<Lowered> {
    let lowering = program.lowering()?;
    if scrutiny.is_none() && lowering.codegen().is_none() {
        let object = lowering.object(&program.name, &optimised.bitcode, None)?;
        return Ok(Lowered { object: Arc::new(object.into()), ..Lowered::default() });
    }
    let machine = machine_of(program, level)?;
    let tuned = scrutiny.map(|scrutiny| Tuned { plan, findings: &optimised.findings, scrutiny });
    watchdog::in_llvm("code generation", || {
        machine.lower(Module::from_bitcode(&program.name, &optimised.bitcode)?, Job { tuned, with_prices: true })
    })
}

fn needs_clang() -> Error {
    Error::input("one of its flags needs clang's own back end")
}

fn optimiser(program: &Program, level: Level) -> Result<&Optimiser> {
    program.lowering()?.optimiser(level)?.ok_or_else(needs_clang)
}

pub fn machine_of(program: &Program, level: Level) -> Result<&Machine> {
    optimiser(program, level).map(machine)
}

fn machine(optimiser: &Optimiser) -> &Machine {
    optimiser.machine().expect("clang always has a target")
}
