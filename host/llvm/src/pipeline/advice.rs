//! Lets Rust decide what LLVM's inliner inlines.

use std::cell::Cell;
use std::ffi::c_void;
use std::rc::Rc;

use crate::ffi::{self, Name, RawSlice, collect};

/// A call that may be inlined or kept.
pub struct Question {
    pub caller: String,
    pub callee: String,
    /// What LLVM would do.
    pub stock: bool,
    /// Two questions of one consultation that have the same are about the same module.
    pub version: u64,
    pub site: Site,
}

/// Whichever call a consultation is asking about. Between its questions, each method gives `None`.
#[derive(Clone, Default)]
pub struct Site(Rc<Cell<*const ffi::CallSite>>);

/// A call's rows in the module's tables.
pub type Rows = ffi::SiteRows;

struct Consultation<'a> {
    decide: &'a mut dyn FnMut(Question) -> bool,
    site: Site,
}

/// Does some work, in which `decide` answers for every inliner that runs. It must run no passes itself.
pub fn consulting<T>(decide: &mut dyn FnMut(Question) -> bool, work: impl FnOnce() -> T) -> T {
    let mut consultation = Consultation { decide, site: Site::default() };
    let consultant = ffi::Consultant { context: std::ptr::from_mut(&mut consultation).cast(), decide: Some(answer) };
    // SAFETY: the consultation stays in place until it is dropped, which ends this.
    unsafe { ffi::irgym_consult(&consultant) };
    work()
}

impl Drop for Consultation<'_> {
    fn drop(&mut self) {
        // SAFETY: null is allowed.
        unsafe { ffi::irgym_consult(std::ptr::null()) }
    }
}

unsafe extern "C" fn answer(context: *mut c_void, question: *const ffi::Question) -> bool {
    // SAFETY: `context` is the consultation that `consulting` holds, and the question is live until it is answered.
    let (Consultation { decide, site }, asked) = unsafe { (&mut *context.cast::<Consultation>(), &*question) };
    let name = |RawSlice { data, size }| match size {
        0 => String::new(),
        // SAFETY: it is a function's name, which is as live as the question.
        _ => Name::of(unsafe { std::slice::from_raw_parts(data.cast(), size) }).into(),
    };
    let (caller, callee) = (name(asked.caller), name(asked.callee));
    site.0.set(asked.site);
    let answer = decide(Question { caller, callee, stock: asked.stock, version: asked.version, site: site.clone() });
    site.0.set(std::ptr::null());
    answer
}

pub fn feature_names() -> Vec<String> {
    // SAFETY: it takes only a sink.
    collect(|sink| unsafe { ffi::irgym_feature_names(sink) })
}

impl Site {
    pub fn features(&self) -> Option<Vec<i64>> {
        // SAFETY: the site is live.
        self.live().map(|site| collect(|sink| unsafe { ffi::irgym_site_features(site, sink) }))
    }

    pub fn rows(&self) -> Option<Rows> {
        // SAFETY: the site is live.
        self.live().map(|site| unsafe { ffi::irgym_site_rows(site) })
    }

    /// The module as it is now.
    pub fn bitcode(&self) -> Option<Vec<u8>> {
        // SAFETY: the site is live.
        self.live().map(|site| collect(|sink| unsafe { ffi::irgym_site_bitcode(site, sink) }))
    }

    fn live(&self) -> Option<*const ffi::CallSite> {
        Some(self.0.get()).filter(|site| !site.is_null())
    }
}
