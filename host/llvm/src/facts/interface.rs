//! A module's symbols, as the other files of a program see them.

use std::ffi::{CStr, c_char};

use irgym_protocol::{Binding, Global};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMTargetDataRef};
use llvm_sys::{LLVMLinkage, LLVMTypeKind, LLVMVisibility};

use crate::Module;

type Next = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

impl Module {
    /// Every named symbol but LLVM's own, and but the declarations that nothing uses.
    pub fn interface(&self) -> Vec<Global> {
        let module = self.raw();
        // SAFETY: the module is live, and each list is walked with its own function until that gives null.
        unsafe {
            let lists: [(LLVMValueRef, Next); 4] = [
                (LLVMGetFirstFunction(module), LLVMGetNextFunction),
                (LLVMGetFirstGlobal(module), LLVMGetNextGlobal),
                (LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias),
                (LLVMGetFirstGlobalIFunc(module), LLVMGetNextGlobalIFunc),
            ];
            let some = |value: LLVMValueRef| (!value.is_null()).then_some(value);
            let walk = |(first, next): (_, Next)| std::iter::successors(some(first), move |&value| some(next(value)));
            lists
                .into_iter()
                .flat_map(walk)
                .filter_map(|value| global(value, LLVMGetModuleDataLayout(module)))
                .collect()
        }
    }
}

/// `value` must be a live global value of the module that has this layout.
unsafe fn global(value: LLVMValueRef, layout: LLVMTargetDataRef) -> Option<Global> {
    use LLVMLinkage::*;
    // SAFETY: as the caller promises. The name is read before anything can change it.
    unsafe {
        let mut length = 0;
        let name = LLVMGetValueName2(value, &mut length);
        let name = String::from_utf8_lossy((length > 0).then(|| std::slice::from_raw_parts(name.cast(), length))?);
        let (linkage, is_declared) = (LLVMGetLinkage(value), LLVMIsDeclaration(value) != 0);
        if name.starts_with("llvm.") || (is_declared && LLVMGetFirstUse(value).is_null()) {
            return None;
        }
        let binding = match linkage {
            LLVMExternalWeakLinkage | LLVMAvailableExternallyLinkage => Binding::Elsewhere,
            _ if is_declared => Binding::Needed,
            LLVMExternalLinkage | LLVMWeakAnyLinkage | LLVMWeakODRLinkage | LLVMCommonLinkage => Binding::Exported,
            _ => Binding::Own,
        };
        let strength = if linkage == LLVMExternalLinkage { "strong" } else { "weak" };
        let visibility = match LLVMGetVisibility(value) {
            LLVMVisibility::LLVMDefaultVisibility => "visible",
            LLVMVisibility::LLVMHiddenVisibility => "hidden",
            LLVMVisibility::LLVMProtectedVisibility => "protected",
        };
        let shape = (binding == Binding::Exported).then(|| shape(value, layout)).flatten();
        Some(Global { name: name.into(), binding, traits: format!("{strength} and {visibility}"), shape })
    }
}

/// As for [`global`]. An alias has no shape of its own, and a pass may swap one with what it stands for.
unsafe fn shape(value: LLVMValueRef, layout: LLVMTargetDataRef) -> Option<String> {
    // SAFETY: as the caller promises. Each call is made only on the kind of value that it takes.
    unsafe {
        let kind = LLVMGlobalGetValueType(value);
        let shape = if !LLVMIsAFunction(value).is_null() {
            let mut parameters = vec![std::ptr::null_mut(); LLVMCountParamTypes(kind) as usize];
            LLVMGetParamTypes(kind, parameters.as_mut_ptr());
            let mut parameters: Vec<_> = parameters.into_iter().map(|kind| type_name(kind, layout)).collect();
            parameters.extend((LLVMIsFunctionVarArg(kind) != 0).then(|| "...".into()));
            let convention = match LLVMGetFunctionCallConv(value) {
                0 => String::new(),
                number => format!("cc{number} "),
            };
            format!(
                "the function {convention}{} ({})",
                type_name(LLVMGetReturnType(kind), layout),
                parameters.join(", ")
            )
        } else if !LLVMIsAGlobalVariable(value).is_null() {
            let owner = if LLVMIsThreadLocal(value) != 0 { "thread-local " } else { "" };
            format!("a {owner}variable of {}", size(kind, layout))
        } else {
            return None;
        };
        Some(match text(LLVMGetSection(value)) {
            section if section.is_empty() => shape,
            section => format!("{shape} in {section}"),
        })
    }
}

/// Both must be live. A structure goes by its size, since a pass may rename it.
unsafe fn type_name(kind: LLVMTypeRef, layout: LLVMTargetDataRef) -> String {
    // SAFETY: as the caller promises. The printed text is ours to free.
    unsafe {
        if matches!(LLVMGetTypeKind(kind), LLVMTypeKind::LLVMStructTypeKind | LLVMTypeKind::LLVMArrayTypeKind) {
            return format!("{{{}}}", size(kind, layout));
        }
        let printed = LLVMPrintTypeToString(kind);
        let name = text(printed);
        LLVMDisposeMessage(printed);
        name
    }
}

/// Both must be live.
unsafe fn size(kind: LLVMTypeRef, layout: LLVMTargetDataRef) -> String {
    // SAFETY: as the caller promises. LLVM aborts if it is asked for the size of a scalable vector, so none is asked.
    unsafe {
        let is_scalable = LLVMGetTypeKind(kind) == LLVMTypeKind::LLVMStructTypeKind
            && LLVMCountStructElementTypes(kind) > 0
            && LLVMGetTypeKind(LLVMStructGetTypeAtIndex(kind, 0)) == LLVMTypeKind::LLVMScalableVectorTypeKind;
        match is_scalable || LLVMTypeIsSized(kind) == 0 {
            true => "no fixed size".into(),
            false => format!("{} bytes", LLVMABISizeOfType(layout, kind)),
        }
    }
}

/// It must be null, or end in a NUL.
unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: as the caller promises.
    if pointer.is_null() { String::new() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned() }
}
