//! What decides whether a module can be linked with others into one object.

use std::ffi::{CStr, c_char};
use std::iter::successors;

use irgym_protocol::compile::Traits;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::target::LLVMCopyStringRepOfTargetData;
use llvm_sys::target::LLVMGetModuleDataLayout;

use crate::Module;
use crate::symbols::{SymbolTable, linkage_names};

/// LLVM's linker refuses two modules that differ in one of these flags.
const ABI_FLAGS: [&str; 3] = ["wchar_size", "min_enum_size", "target-abi"];

impl Module {
    pub fn traits(&self) -> Traits {
        let (linkages, mut traits) = (linkage_names(), Traits { limits: self.findings().file, ..Traits::default() });
        for symbol in SymbolTable::of(self).symbols.into_iter().filter(|symbol| symbol.defined) {
            let name = symbol.name.trim_start_matches('\x01').to_owned();
            match &*linkages[usize::from(symbol.linkage)] {
                "internal" | "private" => traits.locals.push(name),
                "available_externally" | "appending" => {}
                _ => traits.offers.push(name),
            }
        }
        let module = self.raw();
        // SAFETY: the module is live and is only read. Each value is one of its own, and each text is copied at once.
        unsafe {
            let layout = message(LLVMCopyStringRepOfTargetData(LLVMGetModuleDataLayout(module)));
            traits.header = format!("target datalayout = \"{layout}\"\ntarget triple = \"{}\"\n", self.triple());
            for key in ABI_FLAGS {
                let flag = LLVMGetModuleFlag(module, key.as_ptr().cast(), key.len());
                let shown = || LLVMPrintValueToString(LLVMMetadataAsValue(LLVMGetModuleContext(module), flag));
                traits.abi.extend((!flag.is_null()).then(|| message(shown())));
            }
            let mut length = 0;
            LLVMGetModuleInlineAsm(module, &mut length);
            traits.has_outer_assembly = length > 0;

            let functions = chain(LLVMGetFirstFunction(module), |it| LLVMGetNextFunction(it));
            let blocks = functions.flat_map(|it| chain(LLVMGetFirstBasicBlock(it), |it| LLVMGetNextBasicBlock(it)));
            let all = blocks.flat_map(|it| chain(LLVMGetFirstInstruction(it), |it| LLVMGetNextInstruction(it)));
            // What an instruction calls is its last operand.
            let last = |it: LLVMValueRef| Some(LLVMGetOperand(it, (LLVMGetNumOperands(it) as u32).checked_sub(1)?));
            for assembly in all.filter_map(last).filter(|it| !LLVMIsAInlineAsm(*it).is_null()) {
                let start = LLVMGetInlineAsmAsmString(assembly, &mut length);
                let text = if length == 0 { &[] } else { std::slice::from_raw_parts(start.cast(), length) };
                let text = String::from_utf8_lossy(text);
                let words = text.split(|c: char| !(c.is_alphanumeric() || "_.".contains(c)));
                traits.assembly_words.extend(words.filter(|word| !word.is_empty()).map(String::from));
            }
        }
        traits
    }
}

/// A list that a null pointer ends.
fn chain<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let live = |pointer: *mut T| (!pointer.is_null()).then_some(pointer);
    successors(live(first), move |&last| live(next(last)))
}

/// # Safety
/// The text must be one that LLVM has made for the caller to free.
unsafe fn message(text: *mut c_char) -> String {
    // SAFETY: it ends in a NUL, and is freed once, after the copy.
    unsafe {
        let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
        LLVMDisposeMessage(text);
        copy
    }
}
