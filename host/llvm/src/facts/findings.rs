use std::collections::BTreeMap;

use irgym_protocol::choices::{Finding, Findings, Name};

use crate::Module;
use crate::ffi;

impl Module {
    /// The constructs that the file and its functions have. It takes one scan.
    pub fn findings(&self) -> Findings {
        let (mut file, mut functions) = (Vec::<String>::new(), Vec::<String>::new());
        // SAFETY: the module is live.
        unsafe { ffi::irgym_findings(self.raw(), (&mut file).into(), (&mut functions).into()) };
        let finding = |construct: &mut String, reason: &mut String| Finding {
            construct: std::mem::take(construct),
            reason: std::mem::take(reason),
        };
        // Functions with no name share an entry, and so each is taken to have the constructs of all.
        let mut by_name = BTreeMap::<Name, Vec<Finding>>::new();
        for [name, construct, reason] in functions.as_chunks_mut().0 {
            by_name.entry(name.as_str().into()).or_default().push(finding(construct, reason));
        }
        Findings {
            file: file.as_chunks_mut().0.iter_mut().map(|[construct, reason]| finding(construct, reason)).collect(),
            functions: by_name.into_iter().collect(),
        }
    }
}
