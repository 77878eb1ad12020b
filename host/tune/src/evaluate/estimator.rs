//! Prices a candidate function by function, and lowers only those that it has not seen before.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Arc;

use irgym::State;
use irgym_protocol::choices::{Choice, Choices, Name};
use irgym_protocol::compile::{Body, Code, Price, Scrutiny, Setup};
use irgym_protocol::{Digest, Result, ask};
use lru::LruCache;

use super::compiler::Compiler;
use super::memo::Memo;

/// How many results are kept for each function of the file.
const KEPT_CODES: usize = 48;
const KEPT_LISTS: usize = 32;

/// What each function of a candidate comes to by itself. No object has been made of it.
#[derive(Debug)]
pub(crate) struct Estimate {
    pub choices: Choices,
    pub functions: BTreeMap<Name, Made>,
    pub prices: BTreeMap<Name, Price>,
    /// The share of the module's code generation that it took.
    pub lowered: f64,
}

#[derive(Debug)]
pub(crate) struct Made {
    pub body: Body,
    pub code: Arc<Code>,
    /// Of the body and the choices for the back end, which decide the code.
    key: Digest,
}

/// About how long a function takes to lower, in the time that one instruction of a small function does.
pub(crate) fn weight(body: &Body) -> f64 {
    let instructions = f64::from(body.instructions);
    25.0 + instructions * (1.0 + instructions / 4000.0)
}

pub(super) struct Estimator {
    compiler: Compiler,
    bodies: Memo<Arc<Vec<(Name, Body)>>>,
    /// It changes only between batches, so no result depends on which worker was first.
    codes: LruCache<Digest, Arc<Code>>,
}

impl Estimator {
    pub fn new(compiler: &Compiler) -> Self {
        let kept = NonZero::new(KEPT_CODES * (compiler.outline.searched().len() + 8)).expect("it is a sum with 8");
        let compiler = Compiler { setup: Setup { reference: None, ..compiler.setup.clone() }, ..compiler.clone() };
        Self { compiler, bodies: Memo::new(KEPT_LISTS), codes: LruCache::sparse(kept) }
    }

    pub fn estimate(&self, choices: &Choices) -> Result<Estimate> {
        let Compiler { pool, program, setup, .. } = &self.compiler;
        // The worker that has just optimised the module goes on to lower from it.
        pool.with(|engine| {
            let mut state = State::new(engine, program);
            let shared = choices.keeping(Choice::comes_before_parts);
            let list = |state| ask::ListBodies { state, setup: setup.clone(), choices: shared.clone() };
            let bodies = self.bodies.get(&shared, || state.request(list).map(Arc::new))?;

            let late = choices.keeping(|choice| !choice.stage().optimises());
            let module = Digest::of_value(&late.module);
            let key = |(name, body): &(Name, Body)| Digest::of_value(&(body.hash, module, late.functions.get(name)));
            let keyed: Vec<_> = bodies.iter().zip(bodies.iter().map(key)).collect();
            let unknown = || keyed.iter().filter(|(_, key)| !self.codes.contains(key)).map(|(listed, _)| listed);
            let names: Vec<_> = unknown().map(|(name, _)| name.clone()).collect();
            let lower =
                |state| ask::LowerPart { state, setup: setup.clone(), choices: choices.clone(), names: names.clone() };
            let mut fresh = BTreeMap::from_iter(if names.is_empty() { Vec::new() } else { state.request(lower)? });

            let made = |&((name, body), key): &(&(Name, Body), Digest)| {
                let code = self.codes.peek(&key).cloned();
                let code = code.unwrap_or_else(|| fresh.remove(name).unwrap_or_default().into());
                (name.clone(), Made { body: *body, code, key })
            };
            let functions: BTreeMap<_, _> = keyed.iter().map(made).collect();
            let all: f64 = bodies.iter().map(|(_, body)| weight(body)).sum();
            Ok(Estimate {
                choices: choices.clone(),
                prices: functions.iter().map(|(name, made)| (name.clone(), made.code.price)).collect(),
                lowered: unknown().map(|(_, body)| weight(body)).sum::<f64>() / all.max(1.0),
                functions,
            })
        })
    }

    pub fn remember(&mut self, estimate: &Estimate) {
        for made in estimate.functions.values() {
            self.codes.get_or_insert(made.key, || made.code.clone());
        }
    }

    /// The functions that have other machine code before outlining when the candidate is compiled whole.
    pub fn check(&self, estimate: &Estimate) -> Result<Vec<Name>> {
        let whole = self.compiler.compile_and_observe(&estimate.choices, Scrutiny::Quick, &[])?.lowered.prices;
        let whole = BTreeMap::from_iter(whole);
        let differs = |(name, price): &(&Name, &Price)| whole.get(*name).is_none_or(|it| it.hash != price.hash);
        Ok(estimate.prices.iter().filter(differs).map(|(name, _)| name.clone()).collect())
    }
}
