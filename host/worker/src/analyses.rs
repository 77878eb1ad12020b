//! The host's side of `wit/deps/analysis.wit`.

use irgym_llvm::Name;
use irgym_llvm::analyses::{Costs, Flow, Labels, Locations, Remarks, Trips};
use irgym_llvm::symbols::{SYMBOL_KINDS, linkage_names};
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Result, format_err};

use crate::facts::Facts;
use crate::facts::irgym::analysis::{attributes, costs, flow, linkage, locations, loops, remarks};
use crate::watchdog::in_llvm;

/// Implements a table whose columns are all fields of what one method gives.
macro_rules! table {
    ($table:ident { $($column:ident: $cell:ty = $source:ident.$field:ident,)* } $($rest:item)*) => {
        impl $table::Host for Facts {
            $(fn $column(&mut self) -> Result<Vec<$cell>> {
                self.$source(|columns| columns.$field.iter().cloned().map(Into::into).collect())
            })*
            $($rest)*
        }
    };
}

pub fn add_to_linker(linker: &mut Linker<irgym_sandbox::Guest<Facts>>) -> Result<()> {
    macro_rules! add {
        ($($table:ident),*) => { $($table::add_to_linker::<_, HasSelf<_>>(linker, |guest| &mut guest.host)?;)* };
    }
    add!(flow, loops, costs, linkage, attributes, locations, remarks);
    Ok(())
}

impl Facts {
    fn of_flow<T>(&mut self, column: fn(&Flow) -> T) -> Result<T> {
        self.worked_out(|state| state.analyses().map(|it| column(in_llvm("its analyses", || it.flow()))))
    }

    fn of_trips<T>(&mut self, column: fn(&Trips) -> T) -> Result<T> {
        self.worked_out(|state| state.analyses().map(|it| column(in_llvm("its analyses", || it.trips()))))
    }

    fn of_costs<T>(&mut self, column: fn(&Costs) -> T) -> Result<T> {
        self.worked_out(|state| {
            let (analyses, machine) = (state.analyses()?, state.program.lowering()?.machine()?);
            Ok(column(in_llvm("its cost model", || analyses.costs(machine))))
        })
    }

    fn of_labels<T>(&mut self, column: fn(&Labels) -> T) -> Result<T> {
        self.worked_out(|state| Ok(column(state.analyses()?.labels())))
    }

    fn of_locations<T>(&mut self, column: fn(&Locations) -> T) -> Result<T> {
        self.worked_out(|state| Ok(column(state.analyses()?.locations())))
    }

    fn of_remarks<T>(&mut self, column: fn(&Remarks) -> T) -> Result<T> {
        let missing =
            || format_err!("it asked for remarks, which only a space with the hint per-step has, in an episode");
        self.visit()?.state.remarks.as_ref().map(column).ok_or_else(missing)
    }
}

table!(flow {
    dominators: Option<u32> = of_flow.dominators,
    post_dominators: Option<u32> = of_flow.post_dominators,
    loops: Option<u32> = of_flow.loops,
    loop_depths: u32 = of_flow.loop_depths,
    frequencies: f64 = of_flow.frequencies,
});

table!(loops {
    headers: u32 = of_flow.headers,
    parents: Option<u32> = of_flow.parents,
    trip_counts: Option<u32> = of_trips.exact,
    max_trip_counts: Option<u32> = of_trips.most,
});

table!(costs {
    throughputs: Option<u32> = of_costs.throughputs,
    latencies: Option<u32> = of_costs.latencies,
    sizes: Option<u32> = of_costs.sizes,
});

table!(linkage {
    sections: String = of_labels.sections,
    use_counts: u32 = of_labels.use_counts,
    address_taken: bool = of_labels.address_taken,
}
    fn linkages(&mut self) -> Result<Vec<String>> {
        let (symbols, names) = (&self.visit()?.state.symbols()?.symbols, linkage_names());
        let functions = symbols.iter().filter(|symbol| SYMBOL_KINDS[usize::from(symbol.kind)] == "function");
        Ok(functions.map(|symbol| names[usize::from(symbol.linkage)].clone()).collect())
    }
);

table!(attributes {
    functions: u32 = of_labels.owners,
    names: String = of_labels.names,
    values: String = of_labels.values,
});

table!(locations {
    files: Option<u32> = of_locations.files,
    file_names: String = of_locations.file_names,
    lines: u32 = of_locations.lines,
    columns: u32 = of_locations.columns,
});

table!(remarks {
    kinds: String = of_remarks.kinds,
    passes: String = of_remarks.passes,
    names: String = of_remarks.names,
    functions: String = of_remarks.functions,
    messages: String = of_remarks.messages,
    files: String = of_remarks.files,
    lines: u32 = of_remarks.lines,
    columns: u32 = of_remarks.columns,
}
    fn arguments(&mut self) -> Result<Vec<Vec<(String, String)>>> {
        self.of_remarks(|remarks| {
            let mut pairs = Name::texts(&remarks.keys).into_iter().zip(Name::texts(&remarks.values));
            remarks.argument_counts.iter().map(|&count| pairs.by_ref().take(count as usize).collect()).collect()
        })
    }
);
