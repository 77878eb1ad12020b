//! What a compiler command asks of everything after the front end.

use serde::{Deserialize, Serialize};

use crate::Level;

/// How clang would optimise and lower a module. The default is that of `clang -cc1` with no options.
///
/// A text is spelt as `-cc1` spells it, and is empty if it was not given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Codegen {
    pub triple: String,
    pub cpu: String,
    pub features: Vec<String>,
    pub abi: String,
    pub float_abi: String,
    pub eabi: String,
    pub relocation_model: String,
    pub code_model: String,
    pub large_data_threshold: u64,
    pub exception_model: String,
    pub single_threaded: bool,
    pub tls_size: u32,
    pub tls_descriptors: bool,
    pub emulated_tls: bool,

    /// The level that the flags were for, if it is one of ours. What they say of vectorising holds only for it.
    pub level: Option<Level>,
    /// The flags have `-O3` or `-Ofast`.
    pub lowers_for_speed: bool,
    pub vectorize_loops: bool,
    pub vectorize_slp: bool,
    pub no_unrolling: bool,
    pub loop_alignment: u32,
    pub fuse_freely: bool,
    pub no_infinities: bool,
    pub no_nans: bool,
    pub no_signed_zeros: bool,

    pub function_sections: bool,
    pub data_sections: bool,
    pub no_unique_section_names: bool,
    pub separate_named_sections: bool,
    pub no_init_array: bool,
    pub no_zeros_in_bss: bool,
    pub address_significance: bool,
    pub stack_size_section: bool,
    /// Lowering also gives the text that `-fstack-usage` writes.
    pub stack_usage: bool,
    pub binutils_version: String,
    pub incremental_linker: bool,
    pub no_executable_stack: bool,
    pub relax_all: bool,
    pub no_relaxed_relocations: bool,
    pub temporary_labels: bool,
    pub compact_relocations: bool,
    /// Where `.include` and `.incbin` in inline assembly look.
    pub include_folders: Vec<String>,

    /// There is more debug information than line tables.
    pub describes_variables: bool,
    pub debugger_tuning: String,
    pub no_call_site_info: bool,
    pub strict_dwarf: bool,
    pub dwarf64: bool,
    pub sframe: bool,
    pub force_dwarf_frame: bool,
    pub no_dwarf_directory: bool,
    pub debug_compression: String,
    pub split_dwarf: Option<SplitDwarf>,
    /// Options of LLVM's command line, such as `-generate-arange-section`, that hold while a module is lowered.
    pub llvm_options: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SplitDwarf {
    /// The file that the object sends a debugger to.
    pub name: String,
    /// Otherwise the split sections stay in the object, as with `-gsplit-dwarf=single`.
    pub is_own_file: bool,
}

impl Codegen {
    /// The level at which `$OBJ` is lowered: `O3` if the flags ask for it, and otherwise `Oz`.
    pub fn lowering_level(&self) -> Level {
        if self.lowers_for_speed { Level::O3 } else { Level::Oz }
    }
}
