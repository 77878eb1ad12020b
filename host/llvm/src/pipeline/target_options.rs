//! The target machine that clang makes for its flags.

use irgym_protocol::Level;
use irgym_protocol::codegen::Codegen;

use crate::ffi::{self, Sink, Slice};

/// Null, with the reason in `error`, if LLVM has no such target.
pub(super) fn clang_machine(codegen: &Codegen, level: Level, error: Sink) -> *mut ffi::TargetMachine {
    let lend = |text: &str| Slice::from(text).raw();
    let (features, include_folders) = (codegen.features.join(","), codegen.include_folders.join("\n"));
    let include_folders = irgym_protocol::os_text::from_text(&include_folders);
    let raw = ffi::Codegen {
        triple: lend(&codegen.triple),
        cpu: lend(&codegen.cpu),
        abi: lend(&codegen.abi),
        float_abi: lend(&codegen.float_abi),
        eabi: lend(&codegen.eabi),
        relocation_model: lend(&codegen.relocation_model),
        code_model: lend(&codegen.code_model),
        exception_model: lend(&codegen.exception_model),
        debugger_tuning: lend(&codegen.debugger_tuning),
        debug_compression: lend(&codegen.debug_compression),
        binutils_version: lend(&codegen.binutils_version),
        split_dwarf_name: lend(codegen.split_dwarf.as_ref().map_or("", |split| &split.name)),
        features: lend(&features),
        include_folders: Slice::from(include_folders.as_encoded_bytes()).raw(),
        level: match level {
            Level::O0 => 0,
            Level::O1 => 1,
            Level::O2 | Level::Os | Level::Oz => 2,
            Level::O3 => 3,
        },
        large_data_threshold: codegen.large_data_threshold,
        tls_size: codegen.tls_size,
        loop_alignment: codegen.loop_alignment,
        single_threaded: codegen.single_threaded,
        tls_descriptors: codegen.tls_descriptors,
        emulated_tls: codegen.emulated_tls,
        fuse_freely: codegen.fuse_freely,
        no_infinities: codegen.no_infinities,
        no_nans: codegen.no_nans,
        no_signed_zeros: codegen.no_signed_zeros,
        function_sections: codegen.function_sections,
        data_sections: codegen.data_sections,
        no_unique_section_names: codegen.no_unique_section_names,
        separate_named_sections: codegen.separate_named_sections,
        no_init_array: codegen.no_init_array,
        no_zeros_in_bss: codegen.no_zeros_in_bss,
        address_significance: codegen.address_significance,
        stack_size_section: codegen.stack_size_section,
        stack_usage: codegen.stack_usage,
        incremental_linker: codegen.incremental_linker,
        no_executable_stack: codegen.no_executable_stack,
        relax_all: codegen.relax_all,
        no_relaxed_relocations: codegen.no_relaxed_relocations,
        temporary_labels: codegen.temporary_labels,
        compact_relocations: codegen.compact_relocations,
        strict_dwarf: codegen.strict_dwarf,
        dwarf64: codegen.dwarf64,
        sframe: codegen.sframe,
        force_dwarf_frame: codegen.force_dwarf_frame,
        no_dwarf_directory: codegen.no_dwarf_directory,
        call_site_info: codegen.describes_variables && !codegen.no_call_site_info,
    };
    // SAFETY: the texts outlive the call, and the machine copies what it keeps.
    unsafe { ffi::irgym_clang_machine(&raw, error) }
}
