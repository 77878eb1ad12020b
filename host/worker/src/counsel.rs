//! Puts the inliner's questions to an advisor. This is the host's side of `wit/deps/advice.wit`.

use std::rc::Rc;

use irgym_llvm::advice::{Question, Rows, feature_names};
use irgym_protocol::{Advisor, Error, Limits, Result};
use wasmtime::component::HasSelf;
use wasmtime::format_err;

use crate::facts::{Facts, Visit};
use crate::plugins::{Plugins, World};
use crate::program::Program;
use crate::state::State;
use crate::watchdog;

// The rest of the world `advisor` is bound where observers' tables are.
wasmtime::component::bindgen!({
    path: "../../wit",
    inline: "
        package irgym:worker-advice;
        world adviser {
            import irgym:advice/call-site@0.1.0;
            export irgym:advice/inlining@0.1.0;
        }
    ",
    world: "irgym:worker-advice/adviser",
    imports: { default: trappable },
    with: { "irgym:core/types": irgym_sandbox::bindings::irgym::core::types },
});

use irgym::advice::call_site;

/// An advisor at work on one program.
pub struct Counsel<'a> {
    plugins: &'a mut Plugins,
    advisor: &'a Advisor,
    program: Rc<Program>,
    limits: Limits,
    /// The module at the last question, with its version. It is copied only if the advisor reads it.
    view: Option<(u64, Rc<State>)>,
    failure: Option<Error>,
}

impl<'a> Counsel<'a> {
    pub fn new(plugins: &'a mut Plugins, advisor: &'a Advisor, program: Rc<Program>, limits: Limits) -> Self {
        Self { plugins, advisor, program, limits, view: None, failure: None }
    }

    /// A pass cannot be stopped halfway, so after a failure LLVM decides, and [`Counsel::finish`] fails.
    pub fn decide(&mut self, question: Question) -> bool {
        let stock = question.stock;
        if self.failure.is_some() {
            return stock;
        }
        let (caller, callee) = (question.caller.clone(), question.callee.clone());
        watchdog::outside_llvm("the optimiser", || self.ask(question)).unwrap_or_else(|error| {
            let context = format_args!("the advisor cannot decide about a call of {callee:.200} in {caller:.200}");
            self.failure = Some(error.context(context));
            stock
        })
    }

    /// Ends one run of passes.
    pub fn finish(&mut self) -> Result<()> {
        self.view = None;
        self.failure.take().map_or(Ok(()), Err)
    }

    fn ask(&mut self, question: Question) -> Result<bool> {
        self.view.take_if(|(version, _)| *version != question.version);
        let (_, view) = self.view.get_or_insert_with(|| {
            let site = question.site.clone();
            let bitcode = move || watchdog::in_llvm("its writer", || site.bitcode()).ok_or_else(no_question);
            (question.version, State::made_by(self.program.clone(), bitcode).into())
        });
        let (stock, mut visit) = (question.stock, Visit::new(view.clone()));
        visit.question = Some(question);
        self.plugins.advisor(&self.advisor.plugin, self.limits)?.call(visit, self.limits, |store, adviser| {
            adviser.irgym_advice_inlining().call_decide(store, stock, &self.advisor.options)
        })
    }
}

fn no_question() -> Error {
    Error::system("the inliner is not asking")
}

impl World for Adviser {
    fn instantiate(
        store: &mut wasmtime::Store<irgym_sandbox::Guest<Facts>>,
        component: &wasmtime::component::Component,
        linker: &mut wasmtime::component::Linker<irgym_sandbox::Guest<Facts>>,
    ) -> wasmtime::Result<Self> {
        call_site::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;
        Self::instantiate(store, component, linker)
    }
}

impl Facts {
    fn question(&mut self) -> wasmtime::Result<&Question> {
        self.visit()?.question.as_ref().ok_or_else(|| format_err!("it asked about a call, and there is none"))
    }

    fn rows(&mut self) -> wasmtime::Result<Rows> {
        Ok(self.question()?.site.rows().ok_or_else(no_question)?)
    }
}

impl call_site::Host for Facts {
    fn features(&mut self) -> wasmtime::Result<Vec<i64>> {
        let site = &self.question()?.site;
        Ok(watchdog::in_llvm("the inliner's cost model", || site.features()).ok_or_else(no_question)?)
    }

    fn feature_names(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(feature_names())
    }

    fn caller_name(&mut self) -> wasmtime::Result<String> {
        Ok(self.question()?.caller.clone())
    }

    fn callee_name(&mut self) -> wasmtime::Result<String> {
        Ok(self.question()?.callee.clone())
    }

    fn caller(&mut self) -> wasmtime::Result<u32> {
        Ok(self.rows()?.caller)
    }

    fn callee(&mut self) -> wasmtime::Result<u32> {
        Ok(self.rows()?.callee)
    }

    fn block(&mut self) -> wasmtime::Result<u32> {
        Ok(self.rows()?.block)
    }

    fn instruction(&mut self) -> wasmtime::Result<u32> {
        Ok(self.rows()?.instruction)
    }
}
