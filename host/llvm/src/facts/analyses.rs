//! The columns of `wit/deps/analysis.wit`, built when first asked for.

use std::cell::OnceCell;

use super::tables::{columns, fill};
use crate::ffi::{self, CostSinks, FlowSinks, LabelSinks, LocationSinks, Name, Receiver, RemarkSinks, Sink, TripSinks};
use crate::{Machine, Module};

/// A copy of a module, and what LLVM has worked out on it. An analysis may leave constants behind in a module, which
/// later passes would see.
pub struct Analyses {
    copy: Module,
    flow: OnceCell<Flow>,
    trips: OnceCell<Trips>,
    costs: OnceCell<Costs>,
    labels: OnceCell<Labels>,
    locations: OnceCell<Locations>,
}

columns! {
    /// The last two have a row for each loop, and the others for each block.
    Flow, FlowSinks {
        dominators: Option<u32>,
        post_dominators: Option<u32>,
        loops: Option<u32>,
        loop_depths: u32,
        frequencies: f64,
        headers: u32,
        parents: Option<u32>,
    }
}

columns! {
    Trips, TripSinks {
        exact: Option<u32>,
        most: Option<u32>,
    }
}

columns! {
    Costs, CostSinks {
        throughputs: Option<u32>,
        latencies: Option<u32>,
        sizes: Option<u32>,
    }
}

columns! {
    /// The last three have a row for each attribute, and the others for each function.
    Labels, LabelSinks {
        sections: Name,
        use_counts: u32,
        address_taken: bool,
        owners: u32,
        names: Name,
        values: Name,
    }
}

columns! {
    Locations, LocationSinks {
        files: Option<u32>,
        file_names: Name,
        lines: u32,
        columns: u32,
    }
}

columns! {
    /// The last two have a row for each argument, and the others for each remark.
    Remarks, RemarkSinks {
        kinds: Name,
        passes: Name,
        names: Name,
        functions: Name,
        messages: Name,
        files: Name,
        lines: u32,
        columns: u32,
        argument_counts: u32,
        keys: Name,
        values: Name,
    }
}

impl Analyses {
    pub fn of(copy: Module) -> Self {
        let (flow, trips, costs, labels, locations) = Default::default();
        Self { copy, flow, trips, costs, labels, locations }
    }

    pub fn flow(&self) -> &Flow {
        // SAFETY: the module is live and only ever analysed, the machine may be null, and the columns outlive the call.
        fill(&self.flow, |flow| unsafe { ffi::irgym_flow(std::ptr::null_mut(), self.copy.raw(), &flow.sinks()) })
    }

    pub fn trips(&self) -> &Trips {
        // SAFETY: as in `flow`.
        fill(&self.trips, |trips| unsafe { ffi::irgym_trips(std::ptr::null_mut(), self.copy.raw(), &trips.sinks()) })
    }

    /// The first call's machine decides.
    pub fn costs(&self, machine: &Machine) -> &Costs {
        // SAFETY: as in `flow`, and the machine is live.
        fill(&self.costs, |costs| unsafe { ffi::irgym_costs(machine.raw(), self.copy.raw(), &costs.sinks()) })
    }

    pub fn labels(&self) -> &Labels {
        // SAFETY: the module is live, and the columns outlive the call.
        fill(&self.labels, |labels| unsafe { ffi::irgym_labels(self.copy.raw(), &labels.sinks()) })
    }

    pub fn locations(&self) -> &Locations {
        // SAFETY: the module is live, and the columns outlive the call.
        fill(&self.locations, |locations| unsafe { ffi::irgym_locations(self.copy.raw(), &locations.sinks()) })
    }
}

impl Remarks {
    /// Those of the passes that the work runs. Some passes then look further, so it should be work on a copy.
    pub fn of<T>(work: impl FnOnce() -> T) -> (Self, T) {
        struct Listening;
        impl Drop for Listening {
            fn drop(&mut self) {
                // SAFETY: null is allowed.
                unsafe { ffi::irgym_listen_for_remarks(std::ptr::null()) }
            }
        }
        let mut remarks = Self::default();
        let (sinks, listening) = (remarks.sinks(), Listening);
        // SAFETY: the sinks and their columns stay in place until `listening` is dropped, even by a panic.
        unsafe { ffi::irgym_listen_for_remarks(&sinks) };
        let result = work();
        drop(listening);
        (remarks, result)
    }
}

impl Receiver for Vec<f64> {
    fn receive(&mut self, bytes: &[u8]) {
        self.extend(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes));
    }
}

impl Receiver for Vec<bool> {
    fn receive(&mut self, bytes: &[u8]) {
        self.extend(bytes.iter().map(|&byte| byte != 0));
    }
}
