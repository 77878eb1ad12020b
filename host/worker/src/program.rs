use std::cell::{OnceCell, RefCell};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;

use irgym_llvm::{Module, Optimiser, targets};
use irgym_protocol::{Commands, Digest, Origin, ProgramData, Result};
use lru::LruCache;

use crate::lowering::{Basis, Lowering};
use crate::once::try_init;
use crate::{link, watchdog};

/// A program that has been linked and verified.
pub struct Program {
    /// Of its [`ProgramData`].
    pub digest: Digest,
    pub name: String,
    /// Bitcode does not hold a module's identifier, and IR text shows it, so every copy is given this one.
    pub module_id: String,
    /// The start module. Every episode begins with a parse of these same bytes.
    pub start: Rc<Vec<u8>>,
    /// Empty if the module names no target.
    pub triple: String,
    pub flags: Vec<String>,
    pub directory: PathBuf,
    pub commands: Commands,
    basis: Basis,
    optnone_functions: usize,
    optimiser: OnceCell<Rc<Optimiser>>,
    lowering: OnceCell<Rc<Lowering>>,
}

impl Program {
    /// Also returns the start module, where loading happened to make it.
    pub fn load(data: &ProgramData, digest: Digest) -> Result<(Self, Option<Module>)> {
        let module = watchdog::in_llvm("its reader", || Module::link(data.inputs.iter().map(|input| &**input)))?;
        module.take_warnings().into_iter().for_each(|text| link::warn(format_args!("{}: {text}", data.name)));
        let given = match &data.inputs[..] {
            [only] if Module::is_bitcode(&only.bytes) => Some(&only.bytes),
            _ => None,
        };
        let triple = module.triple();
        let basis = match &data.origin {
            Origin::Source(job) => Basis::Job(job.clone()),
            Origin::Ir(_) => {
                Basis::Ir { defaults: module.default_job(&target_of(&triple)), recorded: module.recorded_job() }
            }
        };
        let program = Self {
            digest,
            name: data.name.clone(),
            module_id: data.inputs.first().map_or(&data.name, |input| &input.name).clone(),
            start: given.cloned().unwrap_or_else(|| watchdog::in_llvm("its writer", || module.to_bitcode())).into(),
            basis,
            triple,
            flags: data.flags.clone(),
            directory: data.directory.clone(),
            commands: data.commands.clone(),
            optnone_functions: module.optnone_functions(),
            optimiser: OnceCell::new(),
            lowering: OnceCell::new(),
        };
        Ok((program, given.map(|_| module)))
    }

    /// The triple that objects are made for, unless the flags give another.
    pub fn target(&self) -> String {
        target_of(&self.triple)
    }

    /// What runs this program's actions.
    pub fn optimiser(&self) -> Result<&Optimiser> {
        thread_local! {
            static BY_TRIPLE: RefCell<LruCache<String, Rc<Optimiser>>> =
                LruCache::new(const { NonZero::new(8).unwrap() }).into();
        }
        let optimiser = try_init(&self.optimiser, || {
            self.warn_of_optnone();
            let make = || watchdog::in_llvm("setting up the target", || Optimiser::like_opt(&self.triple)).map(Rc::new);
            BY_TRIPLE.with_borrow_mut(|known| known.try_get_or_insert(self.triple.clone(), make).cloned())
        });
        optimiser.map(Rc::as_ref)
    }

    pub fn lowering(&self) -> Result<&Lowering> {
        let make = || {
            let lowering = Lowering::of(&self.basis, &self.target(), &self.flags, &self.directory)?;
            if let Some(triple) = lowering.codegen().map(|codegen| &codegen.triple)
                && !self.triple.is_empty()
                && !targets::same(triple, &self.triple)
            {
                link::warn(format_args!(
                    "{} is IR for {}, and the flags lower it for {triple}",
                    self.name, self.triple
                ));
            }
            Ok(lowering)
        };
        try_init(&self.lowering, make).map(Rc::as_ref)
    }

    pub fn warn_of_optnone(&self) {
        if self.optnone_functions > 0 {
            link::warn(format_args!(
                "{}: passes skip the {} function(s) marked optnone, as `clang -O0` marks them all. \
                 Give irgym the source, or compile with `-Xclang -disable-O0-optnone`",
                self.name, self.optnone_functions
            ));
        }
    }
}

fn target_of(triple: &str) -> String {
    if triple.is_empty() { targets::host_triple() } else { triple.into() }
}
