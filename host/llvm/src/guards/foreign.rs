//! Mach-O, COFF and WebAssembly objects. LLVM reads their global symbols and the sections of those, and nothing else.

use super::pair::{Special, Verdict};
use super::symbols::Global;
use crate::ffi;

pub fn globals(object: &[u8]) -> Result<Vec<Global>, String> {
    let (mut defined, mut needed, mut error) = (Vec::<String>::new(), Vec::<String>::new(), String::new());
    let (defined_sink, needed_sink) = ((&mut defined).into(), (&mut needed).into());
    // SAFETY: the slice and the sinks borrow what they point to.
    if !unsafe { ffi::irgym_global_symbols(object.into(), defined_sink, needed_sink, (&mut error).into()) } {
        return Err(error);
    }
    let lists = [(defined, true), (needed, false)];
    let globals = lists.iter().flat_map(|(texts, is_defined)| {
        let global = |[name, traits]: &[String; 2]| Global {
            name: name.clone(),
            is_defined: *is_defined,
            traits: traits.clone(),
        };
        texts.as_chunks().0.iter().map(global)
    });
    Ok(globals.collect())
}

/// Where only the guards for ELF could vouch for a function, nothing but clang's own bytes will do.
pub fn check(special: &[Special]) -> Verdict {
    match special.iter().find(|function| function.is_handler || function.is_placed) {
        Some(function) => {
            let what = if function.is_handler { "an interrupt handler" } else { "in a named section" };
            Err(format!("`{}` is {what}, which irgym can check only in an ELF object", function.name))
        }
        None => Ok(()),
    }
}
