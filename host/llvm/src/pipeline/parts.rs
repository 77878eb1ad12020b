//! Lowers a few functions of a module without the rest. `cpp/pipeline/parts.cpp` says how.

use irgym_protocol::Result;
use irgym_protocol::choices::{Name, Plan};
use irgym_protocol::compile::{Body, Code, Step};

use super::lower::Extra;
use super::lower::{Job, Tuned};
use super::machine::Machine;
use super::plan::encode;
use crate::Module;
use crate::ffi::{self, Receiver};

impl Machine {
    /// Does to an optimised module what the back end does to it as a whole, and lists its functions.
    ///
    /// [`Module::part_of`] can then read its bitcode.
    pub fn ready_for_parts(&self, module: &mut Module, plan: &Plan) -> Result<Vec<(Name, Body)>> {
        let (machine, plan) = (self.for_parts()?, encode(plan)?);
        let (mut names, mut bodies) = (Vec::<String>::new(), Vec::<Body>::new());
        machine.retarget(module);
        let (raw, to_names, to_bodies) = (module.raw_mut(), (&mut names).into(), (&mut bodies).into());
        // SAFETY: both are live, and the module is ours to change.
        unsafe { ffi::irgym_ready_for_parts(machine.raw(), raw, (&plan).into(), to_names, to_bodies) };
        module.check_diagnostics()?;
        Ok(names.into_iter().map(Name::from).zip(bodies).collect())
    }

    pub fn lower_part(&self, part: Module, tuned: Tuned) -> Result<Vec<(Name, Code)>> {
        let mut words = Vec::new();
        let lowered =
            self.for_parts()?.emit(part, Job { tuned: Some(tuned), with_prices: true }, Extra::Steps(&mut words))?;
        let code = |((name, price), words): (_, Vec<u32>)| match &words[..] {
            &[call_bytes, overhead, ref steps @ ..] => {
                (name, Code { price, call_bytes, overhead, steps: steps.iter().copied().map(Step).collect() })
            }
            _ => (name, Code { price, ..Code::default() }),
        };
        Ok(lowered.prices.into_iter().zip(words).map(code).collect())
    }
}

impl Receiver for Vec<Body> {
    fn receive(&mut self, bytes: &[u8]) {
        assert_eq!(bytes.len(), size_of::<ffi::Body>());
        // SAFETY: the shim sends the bytes of one such struct.
        let ffi::Body { hash, instructions, has_branch, has_loop, has_switch } =
            unsafe { bytes.as_ptr().cast::<ffi::Body>().read_unaligned() };
        self.push(Body { hash, instructions, has_branch, has_loop, has_switch });
    }
}

/// One list for each call.
impl Receiver for Vec<Vec<u32>> {
    fn receive(&mut self, bytes: &[u8]) {
        let mut words = Vec::<u32>::new();
        words.receive(bytes);
        self.push(words);
    }
}
