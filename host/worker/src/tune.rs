//! Compiles and measures the tuner's candidates.

use std::rc::Rc;
use std::sync::Arc;

use irgym_llvm::{Machine, Module, targets, tune};
use irgym_protocol::tune::{Lowered, Reply, Request, Survey};
use irgym_protocol::{Error, Level, Limits, Result, StateId};

use crate::Session;
use crate::program::Program;
use crate::state::State;
use crate::watchdog;

pub fn answer(session: &mut Session, state: StateId, request: Request, limits: Limits) -> Result<Reply> {
    let program = session.state(state)?.program.clone();
    match request {
        Request::Survey { level } => survey(&program, level).map(Reply::Survey),
        Request::Parse { pipeline } => {
            let optimiser = program.optimiser()?;
            let empty = irgym_protocol::Input { name: "empty.ll".into(), bytes: b"source_filename = \"empty\"".into() };
            watchdog::in_llvm("the optimiser", || optimiser.run(&mut Module::link([&empty])?, &pipeline))?;
            Ok(Reply::Parsed)
        }
        Request::Optimise { level, pipeline, plan, whole, with_stand_ins } => {
            let optimiser = program.lowering()?.optimiser(level)?.ok_or_else(needs_clang)?;
            let machine = optimiser.machine().expect("clang always has a target");
            watchdog::in_llvm("the optimiser", || {
                let mut module = Module::from_bitcode(&program.name, &program.start)?;
                match &whole {
                    Some(whole) => {
                        tune::optimise_whole(machine, &mut module, &pipeline, &plan, (whole, with_stand_ins))?
                    }
                    None => tune::optimise(machine, &mut module, &pipeline, &plan)?,
                }
                Ok(Reply::Optimised(Arc::new(module.to_bitcode().into())))
            })
        }
        Request::Lower { level, module, plan, keep_module } => {
            let machine = fresh_machine(&program, level)?;
            watchdog::in_llvm("code generation", || {
                let mut module = Module::from_bitcode(&program.name, &module)?;
                tune::prepare(&machine, &mut module, &plan)?;
                let kept = keep_module.then(|| Arc::new(module.to_bitcode().into()));
                let (object, prices) = tune::lower(machine, module, &plan)?;
                Ok(Reply::Lowered(Lowered { object: Arc::new(object.into()), module: kept, prices }))
            })
        }
        Request::Measure { module, object, queries } => {
            let linkage = watchdog::in_llvm("its object reader", || tune::linkage(&object))?;
            let bitcode = module.map_or_else(|| program.start.clone(), |module| Rc::new(module.to_vec()));
            let state = Rc::new(State::from_bitcode(bitcode, program).with_object(object.to_vec()));
            let values = queries.iter().map(|query| session.plugins.observe(&state, query, limits));
            Ok(Reply::Measured { values: values.collect::<Result<_>>()?, linkage })
        }
        Request::Linkage { object } => {
            watchdog::in_llvm("its object reader", || tune::linkage(&object)).map(Reply::Linkage)
        }
        Request::Localise { object, names } => {
            let object = watchdog::in_llvm("its object writer", || tune::localise(&object, &names))?;
            Ok(Reply::Localised(Arc::new(object.into())))
        }
        Request::Image { image } => Ok(Reply::Image(watchdog::in_llvm("its object reader", || tune::image(&image)))),
    }
}

fn survey(program: &Program, level: Level) -> Result<Survey> {
    let lowering = program.lowering()?;
    let (triple, pipeline) = match lowering.codegen() {
        Some(codegen) => (codegen.triple().into(), Some(lowering.pipeline(level)?)),
        None => (program.target(), None),
    };
    program.warn_of_optnone();
    watchdog::in_llvm("its reader", || {
        let module = Module::from_bitcode(&program.name, &program.start)?;
        Ok(Survey {
            llvm: targets::llvm_version(),
            triple,
            pipeline,
            recorded_flags: lowering.recorded_flags().into(),
            identity: tune::identity(&module),
            restraint: tune::restraint(&module),
            needs: tune::needed_symbols(&module),
            functions: tune::functions(&module),
        })
    })
}

fn needs_clang() -> Error {
    Error::input("its flags need clang's own back end")
}

/// A machine keeps what it read from the back end's options, so a used one could give other bytes than `irgym cc` will.
fn fresh_machine(program: &Program, level: Level) -> Result<Machine> {
    let codegen = program.lowering()?.codegen().ok_or_else(needs_clang)?;
    watchdog::in_llvm("setting up the target", || Machine::like_clang(codegen, level))
}
