//! The target machine that clang makes for its flags.

use irgym_protocol::Level;

use super::codegen::Codegen;
use crate::ffi::{self, Sink, Slice};

/// Null, with the reason in `error`, if LLVM has no such target.
pub(super) fn clang_machine(codegen: &Codegen, level: Level, error: Sink) -> *mut ffi::TargetMachine {
    let lend = |text: &str| Slice::from(text).raw();
    let (features, include_folders) = (codegen.features.join(","), codegen.include_folders.join("\n"));
    let raw = ffi::Codegen {
        triple: lend(codegen.triple()),
        cpu: lend(codegen.value("-target-cpu")),
        features: lend(&features),
        abi: lend(codegen.value("-target-abi")),
        float_abi: lend(codegen.value("-mfloat-abi")),
        relocation_model: lend(codegen.value("-mrelocation-model")),
        code_model: lend(codegen.value("-mcmodel=")),
        exception_model: lend(codegen.value("-exception-model=")),
        debugger_tuning: lend(codegen.value("-debugger-tuning=")),
        include_folders: lend(&include_folders),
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
        call_site_info: !matches!(codegen.value("-debug-info-kind="), "" | "line-tables-only" | "line-directives-only"),
        fuse_freely: codegen.value("-ffp-contract=") == "fast",
        no_infinities: codegen.has("-menable-no-infs"),
        no_nans: codegen.has("-menable-no-nans"),
        no_signed_zeros: codegen.has("-fno-signed-zeros"),
    };
    // SAFETY: the texts outlive the call, and the machine copies what it keeps.
    unsafe { ffi::irgym_clang_machine(&raw, error) }
}
