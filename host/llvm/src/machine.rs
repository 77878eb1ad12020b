use std::ffi::c_void;
use std::ptr::NonNull;

use irgym_protocol::{Error, Level, Result};
use llvm_sys::prelude::LLVMModuleRef;

use crate::ffi::{Sink, Slice};
use crate::{Codegen, Module, targets};

/// Mirrors `Codegen` in machine.cpp.
#[repr(C)]
struct RawCodegen<'a> {
    triple: Slice<'a>,
    cpu: Slice<'a>,
    features: Slice<'a>,
    abi: Slice<'a>,
    float_abi: Slice<'a>,
    relocation_model: Slice<'a>,
    code_model: Slice<'a>,
    exception_model: Slice<'a>,
    debugger_tuning: Slice<'a>,
    include_folders: Slice<'a>,
    level: u32,
    function_sections: bool,
    data_sections: bool,
    unique_section_names: bool,
    init_array: bool,
    address_significance: bool,
    tls_descriptors: bool,
    emulated_tls: bool,
    single_threaded: bool,
    zeros_in_bss: bool,
    stack_size_section: bool,
    incremental_linker: bool,
    call_site_info: bool,
    fuse_freely: bool,
    no_infinities: bool,
    no_nans: bool,
    no_signed_zeros: bool,
}

unsafe extern "C" {
    safe fn irgym_clang_machine(codegen: &RawCodegen, error: Sink) -> *mut c_void;
    safe fn irgym_opt_machine(triple: Slice, error: Sink) -> *mut c_void;
    fn irgym_dispose_machine(machine: *mut c_void);
    fn irgym_retarget(machine: *mut c_void, module: LLVMModuleRef);
    fn irgym_lower(machine: *mut c_void, module: LLVMModuleRef, object: Sink) -> bool;
}

/// An `llvm::TargetMachine`.
pub struct Machine(NonNull<c_void>);

impl Machine {
    /// The machine that clang makes for these flags at this level.
    pub fn like_clang(codegen: &Codegen, level: Level) -> Result<Self> {
        let (features, include_folders) = (codegen.features.join(","), codegen.include_folders.join("\n"));
        let raw = RawCodegen {
            triple: codegen.triple().into(),
            cpu: codegen.value("-target-cpu").into(),
            features: (&features).into(),
            abi: codegen.value("-target-abi").into(),
            float_abi: codegen.value("-mfloat-abi").into(),
            relocation_model: codegen.value("-mrelocation-model").into(),
            code_model: codegen.value("-mcmodel=").into(),
            exception_model: codegen.value("-exception-model=").into(),
            debugger_tuning: codegen.value("-debugger-tuning=").into(),
            include_folders: (&include_folders).into(),
            level: match level {
                Level::O0 => 0,
                Level::Oz => 2,
                Level::O3 => 3,
            },
            function_sections: codegen.has("-ffunction-sections"),
            data_sections: codegen.has("-fdata-sections"),
            unique_section_names: !codegen.has("-fno-unique-section-names"),
            init_array: !codegen.has("-fno-use-init-array"),
            address_significance: codegen.has("-faddrsig"),
            tls_descriptors: codegen.has("-enable-tlsdesc"),
            emulated_tls: codegen.has("-femulated-tls"),
            single_threaded: codegen.value("-mthread-model") == "single",
            zeros_in_bss: !codegen.has("-fno-zero-initialized-in-bss"),
            stack_size_section: codegen.has("-fstack-size-section"),
            incremental_linker: codegen.has("-mincremental-linker-compatible"),
            call_site_info: !matches!(
                codegen.value("-debug-info-kind="),
                "" | "line-tables-only" | "line-directives-only"
            ),
            fuse_freely: codegen.value("-ffp-contract=") == "fast",
            no_infinities: codegen.has("-menable-no-infs"),
            no_nans: codegen.has("-menable-no-nans"),
            no_signed_zeros: codegen.has("-fno-signed-zeros"),
        };
        Self::create(|error| irgym_clang_machine(&raw, error))
    }

    /// The machine that stock `opt` makes when it is given no flags.
    pub fn like_opt(triple: &str) -> Result<Self> {
        Self::create(|error| irgym_opt_machine(triple.into(), error))
    }

    fn create(make: impl FnOnce(Sink) -> *mut c_void) -> Result<Self> {
        targets::initialize();
        let mut error = String::new();
        NonNull::new(make((&mut error).into())).map(Self).ok_or_else(|| Error::input(error))
    }

    /// Gives the module this machine's triple and data layout, as clang does with IR input.
    pub fn retarget(&self, module: &mut Module) {
        // SAFETY: both are live.
        unsafe { irgym_retarget(self.raw(), module.raw_mut()) }
    }

    /// Emits an object. Code generation rewrites the IR, so the module is of no further use.
    pub fn lower(&self, mut module: Module) -> Result<Vec<u8>> {
        self.retarget(&mut module);
        let mut object = Vec::new();
        // SAFETY: both are live, and the module is ours to change.
        if !unsafe { irgym_lower(self.raw(), module.raw(), (&mut object).into()) } {
            return Err(Error::input(format_args!("LLVM cannot write objects for {}", module.triple())));
        }
        module.check_diagnostics()?;
        Ok(object)
    }

    pub(crate) fn raw(&self) -> *mut c_void {
        self.0.as_ptr()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: the machine is ours, and whatever borrowed it is gone.
        unsafe { irgym_dispose_machine(self.raw()) }
    }
}
